"""The kinetic energy of ideal flow around a moving solid, by a symmetric Galerkin panel method.

Green's identity writes the flow as sources of strength g, the hull's normal velocity, plus doublets whose
strength is the potential. With the potential linear over each panel, the added mass is

    A = <g, V g> + r^T W^-1 r

where V is the sources' potential, r the flux through the hull that the sources alone leave uncancelled, and
W the energy of the doublets. Both terms are positive, and a thin plate loses nothing to cancellation: its
flow is all in the second. Taken as vortex sheets, W and r need only integrals of 1 / r.
"""

import contextlib

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.bem.panel_integrals import add_stiffness, potentials
from pybullet_hydro.geometry.solid import Solid, crossed
from pybullet_hydro.geometry.topology import compact

# Dunavant's six points, exact to degree four: barycentric coordinates and weights.
_POINTS = np.concatenate([a + (1.0 - 3.0 * a) * np.eye(3) for a in (0.445948490915965, 0.091576213509771)])
_WEIGHTS = np.repeat([0.223381589678011, 0.109951743655322], 3)
_NARROWEST = 1e-7  # Of the solid's size: the closed-form integrals lose their digits on a thinner panel.
_STIFFENING = 1e-4  # Of W's diagonal; hides the modes that a thin part leaves to quadrature error.


def panel_added_mass(panels: Solid) -> Floats:
    """Return the 6 x 6 added mass at unit density, about the origin, of a surface of about unit size."""
    panels = _without_degenerate_faces(panels)
    corners, vectors = panels.triangles, panels.area_vectors
    points = _POINTS @ corners
    means, fields = potentials(corners, points, _WEIGHTS)

    # A motion's velocity is e or e x r, so its product with any vector v is that of (v, r x v).
    def with_motions(each: Floats) -> Floats:
        moments = crossed(points.reshape(-1, 3), each.reshape(-1, 3)).reshape(points.shape)
        return np.concatenate([each, moments], axis=2)

    fluxes = with_motions(vectors[:, None] * _WEIGHTS[:, None])  # (panel, point, motion)
    source_potentials = with_motions(fields) / (4.0 * np.pi)
    # The sources' flow is the curl of velocity x field, so their flux through a patch is a sum along its rim.
    weighted = fields * (_WEIGHTS[:, None] / (4.0 * np.pi))
    outer = weighted.swapaxes(1, 2) @ points
    turning = outer - np.trace(outer, axis1=1, axis2=2)[:, None, None] * np.eye(3)
    stream = np.concatenate([np.cross(np.eye(3), weighted.sum(axis=1)[:, None]), turning], axis=1)

    curls = 0.5 * (corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]])
    residual = np.zeros((len(panels.vertices), 6))
    np.add.at(residual, panels.faces, _POINTS.T @ fluxes - curls @ stream.swapaxes(1, 2))
    sources = fluxes.reshape(-1, 6).T @ source_potentials.reshape(-1, 6)
    return 0.5 * (sources + sources.T) + _doublet_energy(_stiffness(panels, means, curls), residual)


def _without_degenerate_faces(solid: Solid) -> Solid:
    """Nudge the corners of faces with no width: dropping them would leave a slit in the potential."""
    faces = solid.faces[(solid.faces != solid.faces[:, [1, 2, 0]]).all(axis=1)]
    solid = compact(solid.vertices, faces)
    longest = np.linalg.norm(solid.triangles - solid.triangles[:, [1, 2, 0]], axis=2).max(axis=1)
    narrow = np.unique(solid.faces[np.linalg.norm(solid.area_vectors, axis=1) <= _NARROWEST * longest])
    vertices = solid.vertices.copy()
    vertices[narrow] += 10.0 * _NARROWEST * np.random.default_rng(0).normal(size=(len(narrow), 3))
    return Solid(vertices, solid.faces)


def _stiffness(panels: Solid, means: Floats, curls: Floats) -> Floats:
    """Return W. A few points describe a small panel better than a large one, so its integral is preferred."""
    trust = (curls**2).sum(axis=(1, 2)) ** -2.0
    half = np.zeros((len(panels.vertices),) * 2)
    faces = np.ascontiguousarray(panels.faces, np.int64)
    add_stiffness(means, trust, faces, np.ascontiguousarray(curls), half)
    return (half + half.T) / (4.0 * np.pi)


def _doublet_energy(stiffness: Floats, residual: Floats) -> Floats:
    """Return r^T W^-1 r, with W's diagonal raised until it is safely positive definite.

    The Cholesky factor of W bordered by r holds L^-1 r in its last rows, which saves a second solve.
    """
    count, diagonal = len(stiffness), np.abs(stiffness.diagonal())
    diagonal = np.maximum(diagonal, 1e-6 * diagonal.mean())  # A vertex amid collapsed faces has none.
    bordered = np.block([[stiffness, residual], [residual.T, 1e100 * np.eye(6)]])
    for raised in _STIFFENING * 4.0 ** np.arange(12):  # The last makes any W diagonally dominant.
        bordered[np.arange(count), np.arange(count)] = (1.0 + raised) * diagonal
        with contextlib.suppress(np.linalg.LinAlgError):
            solved = np.linalg.cholesky(bordered)[count:, :count]
            return solved @ solved.T
    raise MeshError("The added mass of this shape cannot be computed. Pass added_mass=None, or a matrix.")
