"""The wave and transom drag of a body whose flow is not solved: one that is blunt, sunk, adrift or tumbling.

It is read from a table of resistance over displaced weight, which `wave_table` makes.
A course is one principal axis pointing up or down, and another along the motion. The table begins with a
header for each of the twelve. Their blocks follow, each (trim, immersion, astern, speed).
"""

import math
from typing import TypeAlias

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.matrices import add_outer, as_lanes
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, total
from pybullet_hydro.core.vectors import TINY, Vec, add_scaled, cross, dot, force_at, scale
from pybullet_hydro.wetting.layout import HullState
from pybullet_hydro.wetting.part import Part

Pair: TypeAlias = tuple[float, float]

START, LENGTH, SIDE_TRIMS, PER_SLOPE, HEADER = range(5)  # A header's entries, and their count.
SPEEDS = 24  # Evenly spaced in Fn^2 / (Fn^2 + HUMP), from rest to infinity,
HUMP = 0.2  # which puts them closest around the main hump.
AFLOAT = 8  # Steps of immersion, even in the root of the wet share of the volume,
SUNK = 5  # then in the root of the depth of its top,
REACH = 3.0  # down to this many times its size.
IMMERSIONS = AFLOAT + SUNK + 1

# An axis counts as upright within 60 degrees. One of the three always is, and near level only one.
_UPRIGHT = 0.25
_NEARLY_ALL = 0.9


@inline
def estimated_drag(table: Floats, part: Part, hull: HullState, center: Vec, share: float) -> Lanes:
    """Return this share of the wrench, level through `center`, and add its slope to the damping."""
    up, wrench = hull.axes[2], splat(0.0)
    immersion = _immersion(part, up)
    if not 0.0 < immersion < IMMERSIONS - 1:
        return wrench
    twist, hump = load(part.relative_twist, 0), HUMP * hull.gravity * part.diameter
    shares = _uprightness(up[0]), _uprightness(up[1]), _uprightness(up[2])
    weight = share * part.solidity * part.displaced_mass * hull.gravity / (shares[0] + shares[1] + shares[2])
    for vertical in range(3):
        if shares[vertical] > 0.0:
            level_axes = 1 if vertical == 0 else 0, 1 if vertical == 2 else 2
            modes = _level_modes(up, level_axes, center)
            speeds = total(modes[0] * twist), total(modes[1] * twist)
            header = HEADER * (4 * vertical + (2 if up[vertical] < 0.0 else 0))
            per_up = 1.0 / abs(up[vertical])
            tilts = up[level_axes[0]] * per_up, up[level_axes[1]] * per_up
            slopes = _slopes(table, header, tilts, immersion, speeds, hump)
            for k in range(2):
                slope = weight * shares[vertical] * slopes[k]
                wrench -= slope * speeds[k] * modes[k]
                add_outer(part.damping, slope, modes[k])
    return wrench


@inline
def _slopes(table: Floats, header: int, tilts: Pair, immersion: float, speeds: Pair, hump: float) -> Pair:
    """Return resistance over weight and speed along the two level axes, whose headers are neighbours.

    Across a slender hull only the cross-flow makes waves; a round one feels all its speed both ways.
    The drag of the long axis opposes the whole motion, leeway included.
    """
    lengths = table[header + LENGTH], table[header + HEADER + LENGTH]
    per_longer = 1.0 / max(lengths[0], lengths[1])
    first_share, second_share = lengths[0] * per_longer, lengths[1] * per_longer
    squares = (
        speeds[0] ** 2 + (first_share * speeds[1]) ** 2,
        speeds[1] ** 2 + (second_share * speeds[0]) ** 2,
    )
    first = _look_up(table, header, (tilts[0], immersion), speeds[0] < 0.0, squares[0], hump)
    second = _look_up(table, header + HEADER, (tilts[1], immersion), speeds[1] < 0.0, squares[1], hump)
    return first + (1.0 - first_share) * second, second + (1.0 - second_share) * first


@inline
def _uprightness(cosine: float) -> float:
    return max(cosine * cosine - _UPRIGHT, 0.0)


@inline
def _level_modes(up: Vec, level_axes: tuple[int, int], center: Vec) -> tuple[Lanes, Lanes]:
    """Return unit forces through `center`, level and square to each other, the ways that two axes point."""
    first, second = level_axes
    ahead = add_scaled((0.0, 1.0, 0.0) if first else (1.0, 0.0, 0.0), -up[first], up)
    ahead = scale(1.0 / math.sqrt(dot(ahead, ahead)), ahead)
    abeam = cross(up, ahead)
    abeam = scale(math.copysign(1.0, abeam[second]), abeam)
    return as_lanes(force_at(ahead, center)), as_lanes(force_at(abeam, center))


@inline
def _immersion(part: Part, up: Vec) -> float:
    """Return the hull's immersion, as a fractional index into the table."""
    height = 0.0
    for axis in range(3):
        height += abs(up[axis]) * (part.ends[1, axis] - part.ends[0, axis])
    wet_share = min(max(part.wet_volume / part.volume, 0.0), 1.0)
    cover = part.deepest - min(height, 2.0 * part.radius)
    # Beside a higher pool or under a steep crest, a hull that is far from all wet can seem covered.
    if cover <= 0.0 or wet_share <= _NEARLY_ALL:
        return AFLOAT * math.sqrt(wet_share)
    cover *= (wet_share - _NEARLY_ALL) / (1.0 - _NEARLY_ALL)
    return AFLOAT * math.sqrt(wet_share) + SUNK * math.sqrt(cover / (REACH * part.diameter))


@inline
def _look_up(table: Floats, header: int, lie: Pair, astern: bool, squared: float, hump: float) -> float:
    """Return a course's entry over the speed, given the hull's (tilt, immersion) and that speed squared."""
    (tilt, immersion), side = lie, table[header + SIDE_TRIMS]
    trim = side + min(max(tilt * table[header + PER_SLOPE], -side), side)
    speed = (SPEEDS - 1) * squared / (squared + hump * table[header + LENGTH] + TINY)
    speed = speed if speed >= 0.0 else 0.0  # A NaN must not become an index.
    i, j, k = int(trim), int(immersion), min(int(speed), SPEEDS - 2)
    at = int(table[header + START]) + ((i * IMMERSIONS + j) * 2 + (1 if astern else 0)) * SPEEDS + k
    ratio = _between(table, at, immersion - j, speed - k)
    if trim > i:
        ratio += (trim - i) * (
            _between(table, at + IMMERSIONS * 2 * SPEEDS, immersion - j, speed - k) - ratio
        )
    return ratio / (math.sqrt(squared) + TINY)


@inline
def _between(table: Floats, at: int, deeper: float, faster: float) -> float:
    above = table[at] + faster * (table[at + 1] - table[at])
    below = table[at + 2 * SPEEDS] + faster * (table[at + 2 * SPEEDS + 1] - table[at + 2 * SPEEDS])
    return above + deeper * (below - above)
