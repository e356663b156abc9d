"""The bottom that a fast hull wets above the still surface, where the water piles up against it."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    any_lane,
    load,
    load3,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    total,
    where,
)
from pybullet_hydro.core.vectors import TINY, Vec, add, cross, dot, scale
from pybullet_hydro.wetting.depths import corner, corner_depths, deepest_of, positive_share
from pybullet_hydro.wetting.layout import Face, HullState, Patch, time_offset

# Water follows a face that rises at under 53 degrees, and leaves one steeper than 70 (as cosines).
_TOPSIDE, _BOTTOM = 0.35, 0.6


@inline
def bottom_share(downward: Lanes) -> Lanes:
    """Return how far a face counts as bottom and not as side, given its normal's downward part."""
    return minimum(maximum((downward - _TOPSIDE) * (1.0 / (_BOTTOM - _TOPSIDE)), 0.0), 1.0)


@kernel
def raise_surface(
    faces: Table[Face], sheet: Floats, rise: float, at_origin: float, gradient: Vec, raised: Floats
) -> None:
    """Fill `raised` with the depths in `sheet`, plus a share of `rise` that is linear in position."""
    for block in range(len(faces)):
        for index in range(3):
            share = minimum(maximum(at_origin + dot(gradient, corner(faces[block], index)), 0.0), 1.0)
            store(raised, 3 * block + index, load(sheet, 3 * block + index) + rise * share)


@kernel
def span_at(
    faces: Table[Face], patches: Table[Patch], sheet: Floats, directions: tuple[Vec, Vec], station: float
) -> tuple[float, float]:
    """Return the wet bottom's width across one station, and its variance. `directions` are ahead and up."""
    (ahead, up), width, first, second = directions, splat(0.0), splat(0.0), splat(0.0)
    abeam = cross(up, ahead)
    for index in range(len(patches)):
        face, depths = faces[patches[index].block], corner_depths(sheet, patches[index].block)
        a, b, c = corner(face, 0), corner(face, 1), corner(face, 2)
        x = dot(ahead, a) - station, dot(ahead, b) - station, dot(ahead, c) - station
        if not any_lane(((x[0] > 0.0) ^ (x[1] > 0.0)) | ((x[0] > 0.0) ^ (x[2] > 0.0))):
            continue
        y = dot(abeam, a), dot(abeam, b), dot(abeam, c)
        # Round a triangle one edge crosses the station going forward, and one going aft.
        start, end, start_depth, end_depth = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
        for i in range(3):
            j = (i + 1) % 3
            forward, aft = (x[i] <= 0.0) & (x[j] > 0.0), (x[i] > 0.0) & (x[j] <= 0.0)
            along = x[i] / where(forward | aft, x[i] - x[j], 1.0)
            place, depth = y[i] + along * (y[j] - y[i]), depths[i] + along * (depths[j] - depths[i])
            start, start_depth = where(forward, place, start), where(forward, depth, start_depth)
            end, end_depth = where(aft, place, end), where(aft, depth, end_depth)
        wet = (maximum(start_depth, 0.0) + maximum(end_depth, 0.0)) / (
            abs(start_depth) + abs(end_depth) + TINY
        )
        length = wet * (end - start)
        middle = where(start_depth > end_depth, start + 0.5 * length, end - 0.5 * length)
        counted = abs(length) * bottom_share(-dot(up, load3(face.normal))) * _exposed_share(face)
        width += counted
        first += counted * middle
        second += counted * (middle * middle + length * length * (1.0 / 12.0))
    per_width = 1.0 / (total(width) + TINY)
    return total(width), total(second) * per_width - (total(first) * per_width) ** 2


@inline
def _exposed_share(face: Face) -> Lanes:
    return load(face.exposed, 0) / (load(face.area, 0) + TINY)


@kernel
def shadow_below(
    faces: Table[Face], sheet: Floats, shares: Floats, hull: HullState, rise: float, haste: float
) -> tuple[float, float, float]:
    """Return the underside's plan area below the surface raised by `rise`, a second area, and its slope.

    The second result is the area at the time `time_offset`, if the raised surface climbs the hull `haste`
    times as fast as the still one. The third is the tangent of the mean slope.
    """
    up, travel = hull.axes[2], -haste * time_offset(hull)
    shift_at_origin = travel * dot(up, hull.entry_twist[0])
    shift_gradient = scale(travel, cross(up, hull.entry_twist[1]))
    now, other, sines, cosines = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
    for block in range(len(faces)):
        face, depths = faces[block], add(corner_depths(sheet, block), (rise, rise, rise))
        shift = shift_at_origin + dot(shift_gradient, load3(face.center))
        if any_lane(deepest_of(depths) + maximum(shift, 0.0) > 0.0):
            downward = maximum(-dot(up, load3(face.normal)), 0.0)
            shadow = downward * load(face.exposed, 0) * load(shares, block)
            wet = shadow * positive_share(depths)
            now += wet
            other += shadow * positive_share(add(depths, (shift, shift, shift)))
            sines += wet * sqrt(maximum(1.0 - downward * downward, 0.0))
            cosines += wet * downward
    return total(now), total(other), total(sines) / (total(cosines) + TINY)
