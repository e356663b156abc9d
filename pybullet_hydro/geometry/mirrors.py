"""Find a solid's planes of symmetry from its shape, whatever its triangles."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.solid import Solid

_HIGHEST_ORDER = 6
_TOLERANCE = 0.004  # On the scaled moments: passes a reduced or unevenly meshed hull, but not one odd fin.
_SAME_PLANE = np.cos(np.radians(3.0))
_MOST_CORNERS = 12
_PROBES = np.random.default_rng(0).normal(size=(12, 3))  # Any directions in general position serve.


def mirror_normals(solid: Solid) -> list[Floats]:
    """Return the unit normals of some planes through the centroid that mirror the solid."""
    variances, axes = np.linalg.eigh(solid.covariance)
    # Stretched so that a slender shape's short axes count as much as its long one.
    probes = _PROBES / np.sqrt(np.maximum(variances, 1e-12 * variances[-1])) @ axes.T
    corners, areas = solid.triangles - solid.centroid, np.linalg.norm(solid.area_vectors, axis=1)
    moments = _surface_moments(corners, areas, probes)
    orders = np.arange(1, _HIGHEST_ORDER + 1)[:, None]
    allowed = _TOLERANCE * moments[-1] ** (orders / _HIGHEST_ORDER)

    # Equal moments leave the principal axes open, as for a cube or a finned torpedo. Corners then decide.
    arms = solid.vertices - solid.centroid
    odd_axis = axes[:, 0 if variances[1] ** 2 > variances[0] * variances[2] else 2]
    across = arms - np.outer(arms @ odd_axis, odd_axis)
    found: list[Floats] = []
    for normal in np.concatenate([axes.T, _corner_bisectors(arms), _corner_bisectors(across)]):
        if all(abs(normal @ other) < _SAME_PLANE for other in found):
            mirrored = probes - 2.0 * np.outer(probes @ normal, normal)
            if (np.abs(_surface_moments(corners, areas, mirrored) - moments) < allowed).all():
                found.append(normal)
    return found


def _corner_bisectors(arms: Floats) -> Floats:
    """Return the normals of planes that swap one of the farthest points with others as far."""
    reach = np.linalg.norm(arms, axis=1)
    farthest = arms[reach > (1.0 - 1e-5) * reach.max()]
    steps = farthest[1:] - farthest[0]
    lengths = np.linalg.norm(steps, axis=1)
    nearest = np.argsort(lengths)[np.count_nonzero(lengths < 1e-3 * reach.max()) :][:_MOST_CORNERS]
    return steps[nearest] / lengths[nearest, None]


def _surface_moments(corners: Floats, areas: Floats, probes: Floats) -> Floats:
    """Return the exact surface mean of (probe . x)^p, with a row for each order p from one up."""
    a, b, c = (corners[:, k] @ probes.T for k in range(3))
    of_a = of_ab = of_abc = np.ones_like(a)  # Complete homogeneous polynomials of degree p.
    rows = []
    for order in range(1, _HIGHEST_ORDER + 1):
        of_a = of_a * a
        of_ab = of_ab * b + of_a
        of_abc = of_abc * c + of_ab
        rows.append(areas @ of_abc * 2.0 / ((order + 1) * (order + 2)))
    return np.array(rows) / areas.sum()
