"""The added mass of a solid in unbounded ideal fluid."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import cached_arrays
from pybullet_hydro.geometry.bem.panels import lay_panels
from pybullet_hydro.geometry.bem.tabulated import tabulated_added_mass
from pybullet_hydro.geometry.mirrors import mirror_normals
from pybullet_hydro.geometry.solid import Solid

_METHOD_VERSION = 3
# The solve's cost goes as the square of the count, and a thousand triangles hold a boat's result to 2%.
_USUAL_TRIANGLES, _MOST_TRIANGLES = 1000, 2500
_MOST_SEARCHED = 50_000  # Triangles to search for mirrors in; beyond this it would take seconds.
_LOST_AREA = 0.03  # Facets alone lose less than this share.
_GRID = 2.0**-30  # Coordinates at unit size are rounded to this, so that scaled copies get one cache key.
_MESH_ERROR = 0.1  # A coupling above this share of its diagonal terms is real, whatever the moments say.


def added_mass(solid: Solid) -> Floats:
    """Return the 6 x 6 added mass at unit density, deeply submerged, about the centroid, in the solid's axes.

    It is symmetric and positive semi-definite, and has every mirror symmetry that the shape has.
    """
    if not (solid.volume > 0.0 and np.trace(solid.covariance) > 0.0):
        return np.zeros((6, 6))
    tabulated = tabulated_added_mass(solid)
    return solved_added_mass(solid) if tabulated is None else tabulated


def solved_added_mass(solid: Solid) -> Floats:
    """Return the same by the panel method, for any solid that has a volume."""
    size = float(np.sqrt(np.trace(solid.covariance)))
    unit = Solid(np.rint((solid.vertices - solid.centroid) / (size * _GRID)) * _GRID + 0.0, solid.faces)
    stored = cached_arrays("added_mass", f"{_METHOD_VERSION} {unit.key}", lambda: {"matrix": _solve(unit)})
    levers = np.repeat([1.0, size], 3)
    return size**3 * np.outer(levers, levers) * stored["matrix"]


def link_added_mass(link: Solid, stretch: Floats, free: Floats) -> Floats:
    """Return a link's share of the added mass of its chain, which is `stretch` times as long on each axis.

    The chain is taken as the link drawn out to that length, so that each metre of it carries the same water
    however it is cut. What moves along the chain goes with the ends that are `free`, (2, 3).
    """
    share = 1.0 / stretch.prod()
    linear = np.where(stretch > 1.0, free.mean(axis=0) * stretch, 1.0) * share
    scales = np.sqrt(np.append(linear, share * (share * stretch) ** 2))
    return np.outer(scales, scales) * added_mass(Solid(link.vertices * stretch, link.faces))


def _solve(unit: Solid) -> Floats:
    from pybullet_hydro.geometry.bem.potential_flow import panel_added_mass

    coarse = _coarsened(unit)
    mirrors = mirror_normals(unit if len(unit.faces) <= _MOST_SEARCHED else coarse)
    matrix = _mirrored(panel_added_mass(lay_panels(coarse)), mirrors)
    values, vectors = np.linalg.eigh(matrix)
    matrix -= (vectors * np.minimum(values, 0.0)) @ vectors.T
    matrix = 0.5 * (matrix + matrix.T)
    matrix[(np.abs(matrix) < 1e-14 * values[-1]) & ~np.eye(6, dtype=bool)] = 0.0
    return matrix


def _coarsened(unit: Solid) -> Solid:
    """Drop detail that costs panels and moves little water, unless a thin fin or wall would go with it."""
    if len(unit.faces) <= 1.5 * _USUAL_TRIANGLES:
        return unit
    from pybullet_hydro.geometry.decimate.reduce import reduce

    reduced = reduce(unit, _USUAL_TRIANGLES)
    before, after = (np.linalg.norm(solid.area_vectors, axis=1).sum() for solid in (unit, reduced))
    return reduced if after > (1.0 - _LOST_AREA) * before else reduce(unit, _MOST_TRIANGLES)


def _mirrored(matrix: Floats, normals: list[Floats]) -> Floats:
    """Return the nearest matrix that the mirrors leave unchanged: the rest came from the triangles."""
    sizes = np.sqrt(np.abs(matrix.diagonal()) + 0.01 * matrix.trace())
    change = np.zeros((36, 36))
    for normal in normals:
        # A rotation is an axial vector, so it mirrors with the opposite sign.
        mirror = np.kron(np.diag([1.0, -1.0]), np.eye(3) - 2.0 * np.outer(normal, normal))
        if (np.abs(mirror @ matrix @ mirror - matrix) < 2.0 * _MESH_ERROR * np.outer(sizes, sizes)).all():
            change += np.eye(36) - np.kron(mirror, mirror)
    values, vectors = np.linalg.eigh(change)
    kept = vectors[:, values < 1e-3]
    return (kept @ (kept.T @ matrix.ravel())).reshape(6, 6)
