"""Warping a solid slightly until it has another's moments of volume.

Displacement, buoyancy centre and waterplane at every draft and attitude follow from how the volume is spread,
which the moments up to the fourth degree pin down closely.
"""

import itertools

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid

_POWERS = np.array([powers for powers in itertools.product(range(5), repeat=3) if sum(powers) <= 4])
# Dunavant's six-point rule on a triangle, exact to the fourth degree.
_RULE = ((0.445948490915965, 0.223381589678011), (0.091576213509771, 0.109951743655322))
_NODES = np.vstack([near + (1.0 - 3.0 * near) * np.eye(3) for near, _ in _RULE])
_WEIGHTS = np.repeat([weight for _, weight in _RULE], 3)
_BATCH = 4096  # Faces.
_STEPS = 3
_STIFFNESS = 1e-3  # Moments that only a large warp could change are left as they are.


def moments(solid: Solid) -> Floats:
    """Return the integral of each x^a y^b z^c over the volume. The solid should be of about unit size."""
    total = np.zeros(len(_POWERS))
    for start in range(0, len(solid.faces), _BATCH):
        part = Solid(solid.vertices, solid.faces[start : start + _BATCH])
        corners = part.triangles
        # For f of degree d, div(f r) = (d + 3) f; and r . n is the same all over a face.
        flux = np.einsum("ij,ij->i", corners[:, 0], part.area_vectors)
        total += _monomials((_NODES @ corners).reshape(-1, 3)) @ np.outer(flux, _WEIGHTS).ravel()
    return total / (_POWERS.sum(axis=1) + 3.0)


def match_moments(solid: Solid, wanted: Floats, mirrors: list[int]) -> Solid:
    """Return the solid under the least cubic warp of space that gives it the wanted moments.

    A smooth warp cannot fold the surface, nor push one side of a thin part through the other. The solid
    stays symmetric in the coordinate planes across the axes in `mirrors`.
    """
    even, cubic = (_POWERS[:, mirrors] % 2 == 0).all(axis=1), _POWERS.sum(axis=1) <= 3
    areas = solid.area_vectors
    weights = np.outer(np.linalg.norm(areas, axis=1), _WEIGHTS).ravel()
    at_nodes = _monomials((_NODES @ solid.triangles).reshape(-1, 3))
    at_vertices = _monomials(solid.vertices)[cubic]
    # Both sets of polynomials are made orthonormal over the surface, so that misses and warps are lengths.
    to_lengths = _whitening(at_nodes[even], weights)
    warps = _whitening(at_nodes[cubic], weights) @ at_vertices
    swept = (warps[:, solid.faces] @ _NODES.T * _WEIGHTS)[:, None] * areas.T[:, :, None]
    gain = to_lengths @ at_nodes[even] @ swept.reshape(3 * len(warps), -1).T
    remedy = np.linalg.solve(gain @ gain.T + _STIFFNESS * np.eye(len(gain)), gain).T

    miss = to_lengths @ (wanted - moments(solid))[even]
    for _ in range(_STEPS):
        moved = Solid(solid.vertices + warps.T @ (remedy @ miss).reshape(-1, 3), solid.faces)
        left = to_lengths @ (wanted - moments(moved))[even]
        if left @ left >= miss @ miss:  # Too few vertices for so many moments.
            break
        solid, miss = moved, left
    return solid


def _whitening(functions: Floats, weights: Floats) -> Floats:
    gram = (functions * weights) @ functions.T
    return np.linalg.inv(np.linalg.cholesky(gram + 1e-7 * np.diag(np.diag(gram) + gram[0, 0])))


def _monomials(points: Floats) -> Floats:
    powers = np.ones((5, 3, len(points)))
    for degree in range(1, 5):
        powers[degree] = powers[degree - 1] * points.T
    return powers[_POWERS[:, 0], 0] * powers[_POWERS[:, 1], 1] * powers[_POWERS[:, 2], 2]
