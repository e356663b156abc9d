"""The added mass of a long floating hull, from its wet shape alone.

The hull has half the added mass of its wet part joined to its mirror image: the surface is a wall to slow
level motion, and gives way to quick vertical motion. That is taken as the added mass of an ellipsoid with the
same three silhouettes, corrected for fullness.
"""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import Matrix, add_outer
from pybullet_hydro.core.simd.lanes import Lanes, lane, load, with_lane
from pybullet_hydro.core.vectors import TINY, Vec, scale
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.waterplane import Waterplane

_AWASH = 0.92  # From this wet share of its volume on, a hull passes to the added mass that it has deep down.
_LONG = 1.1, 1.5  # The waterplane's length over its width, between which a float comes to be a hull.
_ALIGNED = 0.6, 0.85  # The squared cosines between which a principal axis comes to stand for a direction.
_SKEWED = 0.002, 0.01  # A waterplane that lies less far off that axis does so by its triangles alone [rad].
# These are fitted to the panel method, on boxes, spheroids and the wet parts of six ships.
_CORNERS, _FLATNESS, _BLUNTNESS = 1.5, 0.45, 0.6


@inline
def afloat_share(part: Part) -> float:
    """Return 1 for a hull with some freeboard, and 0 for one that is wholly in one fluid."""
    return 1.0 - _eased(part.wet_volume / part.volume, (_AWASH, 1.0)) if part.wet_volume > 0.0 else 0.0


@inline
def side_spread(shape: Matrix, across: int, about: int) -> float:
    """Return the variance of the area that is seen from `across`, about an axis. `shape` sums S N N^T."""
    per_area = 1.0 / (shape[across, across] + TINY)
    return shape[3 + about, 3 + about] * per_area - (shape[across, 3 + about] * per_area) ** 2


@unit
def set_floating_mass(part: Part, plane: Waterplane, up: Vec, scratch: Scratch) -> None:
    """Replace all but roll in the part's `mesh_mass`, as far as it is a long hull afloat."""
    along, vertical = _nearest_axis(plane.directions[0]), _nearest_axis(up)
    share = (
        afloat_share(part) * (1.0 - part.planing) * min(part.free_ends[0, along], part.free_ends[1, along])
    )
    share *= _eased(math.sqrt(plane.variances[0] / (plane.variances[1] + TINY)), _LONG)
    share *= _eased(plane.directions[0][along] ** 2, _ALIGNED) * _eased(up[vertical] ** 2, _ALIGNED)
    if not share > 0.0:
        return
    across, shadows, shape, mass = 3 - along - vertical, scratch.shadows, scratch.wet_shape, part.mesh_mass
    # A trim shows the bottom to one end, and a heel to one side, so the lesser silhouette is taken.
    ahead, abeam = shadows[along] - abs(shadows[3 + along]), shadows[across] - abs(shadows[3 + across])
    # But a shallow hull's trim also hides much of one end. Its waterplane's proportions tell how much.
    narrowness = math.sqrt(plane.variances[1] / plane.variances[0])
    ahead = min(max(ahead, narrowness * abeam), ahead + 2.0 * abs(shadows[3 + along]))
    below = 0.5 * (shadows[vertical] + abs(shadows[3 + vertical]))
    if not min(ahead, abeam, below, mass[along, along], mass[across, across]) > 1e-12 * below:
        return
    surge, sway, heave = scale(
        0.5 * part.displaced_mass / part.wet_volume,
        _double_body(2.0 * part.wet_volume, (ahead, abeam, below), shape[along, along] / ahead),
    )
    # The dry part moves the centroid and turns the axes, so the wet part tells its own centre and heading.
    skew = plane.directions[0][across] / plane.directions[0][along]
    mode = _without_side(mass, shape, (across, vertical), share, sway)
    add_outer(mass, share * sway, with_lane(mode, along, -skew * _eased(abs(skew), _SKEWED)))
    add_outer(mass, share * surge, _taken_out(mass, along, share)[1])
    add_outer(mass, share * heave, _without_side(mass, shape, (vertical, across), share, heave))


@inline
def _without_side(mass: Matrix, shape: Matrix, axes: tuple[int, int], share: float, wanted: float) -> Lanes:
    """Take out a share of the motion along one axis, and scale the turn about another to the mass wanted.

    Return the momentum of a unit of that mass, at the centre of the wet area that faces that way.
    """
    axis, turn = axes[0], 3 + axes[1]
    was, mode = _taken_out(mass, axis, share)
    inertia, turning = _taken_out_rest(mass, turn, share, was, mode)
    add_outer(mass, share * inertia * wanted / (was + TINY), turning)
    return with_lane(mode, turn, shape[axis, turn] / (shape[axis, axis] + TINY))


@inline
def _taken_out(mass: Matrix, axis: int, share: float) -> tuple[float, Lanes]:
    """Take a share of all that goes with one motion out of the matrix, which stays positive.

    Return the motion's mass, and its momentum for a unit of that.
    """
    was = mass[axis, axis]
    mode = load(mass, axis) * (1.0 / (was + TINY))
    add_outer(mass, -share * was, mode)
    return was, mode


@inline
def _taken_out_rest(mass: Matrix, axis: int, share: float, first: float, mode: Lanes) -> tuple[float, Lanes]:
    """Do so for a second motion, apart from what is left of the first, whose mass and momentum are given."""
    column = load(mass, axis) - (1.0 - share) * first * lane(mode, axis) * mode
    was = max(lane(column, axis), 0.0)
    column = column * (1.0 / (was + 1e-9 * mass[axis, axis] + TINY))
    add_outer(mass, -share * was, column)
    return was, column


@kernel
def _double_body(volume: float, shadows: Vec, bluntness: float) -> Vec:
    """Return the added mass over rho in surge, sway and heave of a body that has these three silhouettes.

    `bluntness` is the mean cosine of the faces that are seen from ahead.
    """
    ahead, abeam, below = shadows
    ellipsoid = 4.0 / 3.0 * math.sqrt(ahead * abeam * below / math.pi)
    along, upright = _depolarisations(below / ahead, below / abeam)
    fullness, root = min(volume / ellipsoid, 1.5), math.sqrt(along)
    surge = along / (1.0 - along) * fullness * (bluntness / (root * (1.0 + 0.27 * root))) ** _BLUNTNESS
    # Square bilges carry more water, the more so the longer the section is along the motion.
    corners = max(fullness - 1.0, 0.0) * _CORNERS
    flatness, sideways = (below / abeam) ** _FLATNESS, max(1.0 - along - upright, 0.0)
    sway = sideways / (along + upright) * (math.sqrt(min(fullness, 1.0)) + corners * flatness)
    heave = upright / max(along + sideways, 1e-6) * (1.0 + corners / flatness)
    return ellipsoid * surge, ellipsoid * sway, ellipsoid * heave


@inline
def _depolarisations(a: float, b: float) -> tuple[float, float]:
    """Return half Lamb's alpha and gamma for the semi-axes (a, b, 1), by Carlson's duplication."""
    x, y, z, first, third, weight = a * a, b * b, 1.0, 0.0, 0.0, 1.0
    for _ in range(5):
        root_x, root_y, root_z = math.sqrt(x), math.sqrt(y), math.sqrt(z)
        shift = root_x * root_y + root_y * root_z + root_z * root_x
        first, third = first + weight / (root_x * (x + shift)), third + weight / (root_z * (z + shift))
        x, y, z, weight = 0.25 * (x + shift), 0.25 * (y + shift), 0.25 * (z + shift), 0.25 * weight
    mean = (x + y + z) / 3.0
    rest = weight / (3.0 * mean * math.sqrt(mean))
    return a * b * (first + rest), a * b * (third + rest)


@inline
def _nearest_axis(direction: Vec) -> int:
    x, y, z = abs(direction[0]), abs(direction[1]), abs(direction[2])
    return 0 if x >= max(y, z) else (1 if y >= z else 2)


@inline
def _eased(value: float, limits: tuple[float, float]) -> float:
    share = min(max((value - limits[0]) / (limits[1] - limits[0]), 0.0), 1.0)
    return share * share * (3.0 - 2.0 * share)
