"""Clips a hull's triangles against a surface into wet patches, one patch for each triangle."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    Lanes3,
    any_lane,
    load,
    load3,
    maximum,
    minimum,
    splat,
    store,
    store3,
    where,
    where3,
)
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    Strip,
    Strip3,
    put,
    put_strips,
    strip_of,
    strips_of,
    take,
    take3,
    take6,
)
from pybullet_hydro.core.vectors import TINY, Vec, add, add_scaled, cross, dot, get3, norm, scale, sub
from pybullet_hydro.wetting.depths import (
    at_corners,
    corner_depths,
    deepest_of,
    positive_share,
    shallowest_of,
    under_plane,
)
from pybullet_hydro.wetting.layout import Face, HullState, Patch, Surface, time_offset

_SLIVER = 1e-13  # A smaller wet share of a triangle, left by cutting off a dry tip, is only rounding.
_BEYOND_ROUNDING = 1.0 + 1e-6  # Of a radius. A hull that just touches the surface takes the exact test.
_ROUNDING = 1e-9  # A difference of two areas under this share of them counts as zero.


@unit
def clip(faces: Table[Face], sheet: Floats, shares: Floats, hull: HullState, patches: Table[Patch]) -> int:
    """Write what lies below the surface in `sheet` to `patches`, and return the number of blocks."""
    count, shift = 0, _shift_of(hull)
    for block in range(len(faces)):
        depths, inside = corner_depths(sheet, block), load(shares, block)
        count += _clip_block(faces[block], block, depths, inside, shift, time_offset(hull), patches[count])
    return count


@kernel
def clip_in_the_open(
    faces: Table[Face],
    surface: Surface,
    at_points: Floats,
    hull: HullState,
    radius: float,
    patches: Table[Patch],
) -> int:
    """Like `clip`, but with no sheet: a block's bounding box tells whether it lies clear of the surface.

    If the surface is not a plane, `at_points` holds the depths of the vertices. If it is, the depths of
    wholly wet blocks are not written.
    """
    count, shift, (is_plane, at_origin, gradient) = 0, _shift_of(hull), surface
    spans, most_shift = (
        (abs(gradient[0]), abs(gradient[1]), abs(gradient[2])),
        abs(shift[0]) + radius * norm(shift[1]),
    )
    if is_plane and at_origin > _BEYOND_ROUNDING * radius * norm(gradient) + most_shift:
        for block in range(len(faces)):
            _keep_whole(faces[block], block, patches[block])
        return len(faces)
    for block in range(len(faces)):
        face, patch = faces[block], patches[count]
        middle, reach = (
            at_origin + dot(gradient, get3(face.middle)),
            dot(spans, get3(face.extent)) + most_shift,
        )
        if is_plane and middle > reach:
            _keep_whole(face, block, patch)
            count += 1
        elif middle > -reach:
            depths = under_plane(face, at_origin, gradient) if is_plane else at_corners(face, at_points)
            count += _clip_block(face, block, depths, splat(1.0), shift, time_offset(hull), patch)
    return count


@inline
def _keep_whole(face: Face, block: int, patch: Patch) -> None:
    if patch.copy_of != face.serial:
        _copy_whole(face, splat(1.0), patch)
    patch.block, patch.copy_of, patch.is_cut = block, face.serial, False


@kernel
def supply_depths(patches: Table[Patch], surface: Surface) -> None:
    """Fill in the patches' depths that `clip_in_the_open` leaves out."""
    for index in range(len(patches) if surface.is_plane else 0):
        store(
            patches[index].depth, 0, surface.at_origin + dot(surface.gradient, load3(patches[index].center))
        )


@inline
def _shift_of(hull: HullState) -> tuple[float, Vec]:
    """Return how much deeper the hull's origin is at the time `time_offset`, and that shift's gradient."""
    up = hull.axes[2]
    return -time_offset(hull) * dot(up, hull.entry_twist[0]), scale(
        -time_offset(hull), cross(up, hull.entry_twist[1])
    )


@inline
def _clip_block(
    face: Face,
    block: int,
    depths: Lanes3,
    inside: Lanes,
    depth_shift: tuple[float, Vec],
    offset: float,
    patch: Patch,
) -> int:
    """Write the block's wet part to `patch` and return 1; or 0 if it is dry now and at `time_offset`."""
    shift = depth_shift[0] + dot(depth_shift[1], load3(face.center))
    if not any_lane(deepest_of(depths) + maximum(shift, 0.0) > 0.0):
        return 0
    patch.block, patch.is_cut = block, any_lane(shallowest_of(depths) + minimum(shift, 0.0) <= 0.0)
    serial = 0 if patch.is_cut or any_lane(inside < 1.0) else face.serial
    if patch.is_cut:
        for strip in range(STRIPS):
            own, within, moved = strips_of(depths, strip), strip_of(inside, strip), strip_of(shift, strip)
            exposed = take(face.exposed, 0, strip)
            is_crossed = (deepest_of(own) + maximum(moved, 0.0) > 0.0) & (
                shallowest_of(own) + minimum(moved, 0.0) <= 0.0
            )
            if STRIPS == 1 or any_lane(is_crossed):
                wet = _cut(face, strip, own, within, patch)
                other = positive_share(add(own, (moved, moved, moved))) * within
            else:
                wet = other = _keep_or_drop(face, strip, own, within, patch)
            put_strips(patch.normal, strip, take3(face.normal, strip))
            put(patch.gain, 0, strip, math.copysign(1.0, offset) * (other - wet) * exposed)
            put(patch.area, 0, strip, wet * take(face.area, 0, strip))
            put(patch.exposed, 0, strip, wet * exposed)
    else:
        store(patch.depth, 0, (depths[0] + depths[1] + depths[2]) * (1.0 / 3.0))
        if serial == 0 or patch.copy_of != serial:  # Else it is there from the last step or an equal hull.
            _copy_whole(face, inside, patch)
    patch.copy_of = serial
    return 1


@inline
def _copy_whole(face: Face, inside: Lanes, patch: Patch) -> None:
    store3(patch.normal, load3(face.normal))
    store3(patch.center, load3(face.center))
    store(patch.gain, 0, splat(0.0))
    for i in range(6):
        store(patch.spread, i, inside * load(face.spread, i))
    store(patch.area, 0, inside * load(face.area, 0))
    store(patch.exposed, 0, inside * load(face.exposed, 0))


@inline
def _keep_or_drop(face: Face, strip: int, depths: Strip3, inside: Strip, patch: Patch) -> Strip:
    """Like `_cut`, for triangles that are each wholly wet or wholly dry."""
    whole = where(depths[0] > 0.0, 1.0, 0.0)
    put_strips(patch.center, strip, take3(face.center, strip))
    put(patch.depth, 0, strip, whole * (depths[0] + depths[1] + depths[2]) * (1.0 / 3.0))
    for k in range(6):
        put(patch.spread, k, strip, whole * inside * take(face.spread, k, strip))
    return whole * inside


@inline
def _cut(face: Face, strip: int, depths: Strip3, inside: Strip, patch: Patch) -> Strip:
    """Write the centre, depth and spread of each triangle's wet part, and return its share of the area.

    The waterline cuts a tip off at the corner that is alone on its side. The wet part is that tip,
    or the whole less the tip.
    """
    wet0, wet1, wet2 = depths[0] > 0.0, depths[1] > 0.0, depths[2] > 0.0
    first, second = (wet0 ^ wet1) & (wet0 ^ wet2), (wet1 ^ wet0) & (wet1 ^ wet2)
    crossed = (wet0 ^ wet1) | (wet0 ^ wet2)
    (a, b), c = take6(face.corners, strip), take3(face.corners[6:], strip)
    center = take3(face.center, strip)
    apex = where3(first, a, where3(second, b, c))
    depth = where(first, depths[0], where(second, depths[1], depths[2]))
    fall_left = where(crossed, depth - where(first, depths[1], depths[0]), 1.0)
    fall_right = where(crossed, depth - where(first | second, depths[2], depths[1]), 1.0)
    depth, whole = where(crossed, depth, 0.0), where((wet0 & wet1) | (wet2 & (wet0 | wet1)), 1.0, 0.0)

    # Shares are over the product of the two falls, so that no division waits for another.
    falls, squared = fall_left * fall_right + TINY, (1.0 - 2.0 * whole) * depth * depth
    per_falls, kept_falls = 1.0 / falls, whole * falls + squared
    is_wet = kept_falls > (_SLIVER * whole + TINY) * falls
    share, per_share = where(is_wet, kept_falls * per_falls, 0.0), where(is_wet, falls / kept_falls, 0.0)
    tip = squared * per_falls  # Negative where the tip is dry.
    left = scale(depth * fall_right * per_falls, sub(where3(first, b, a), apex))
    right = scale(depth * fall_left * per_falls, sub(where3(first | second, c, b), apex))
    tip_center = add_scaled(sub(apex, center), 1.0 / 3.0, add(left, right))
    put_strips(patch.center, strip, add_scaled(center, tip * per_share, tip_center))
    thrice = whole * (depths[0] + depths[1] + depths[2]) + tip * depth
    put(patch.depth, 0, strip, thrice * (1.0 / 3.0) * per_share)

    # A triangle's covariance is the sum of e e^T over its three edges, divided by 36.
    tip_area = tip * inside * take(face.area, 0, strip)
    edges, kept = tip_area * (1.0 / 36.0), whole * inside
    by_left = scale(edges, add_scaled(scale(2.0, left), -1.0, right))
    by_right = scale(edges, add_scaled(scale(2.0, right), -1.0, left))
    # The parallel-axis terms of the tip and of the wet part together.
    by_center = scale(tip_area * whole * per_share, tip_center)
    for k, (i, j) in enumerate(((0, 0), (1, 1), (2, 2), (1, 2), (2, 0), (0, 1))):
        spread = kept * take(face.spread, k, strip) + left[i] * by_left[j] + right[i] * by_right[j]
        put(patch.spread, k, strip, spread + tip_center[i] * by_center[j])
    return share * inside


@kernel
def subtract(
    patches: Table[Patch], count: int, lower: Table[Patch], lower_count: int, hull: HullState
) -> None:
    """Take from `patches` those below a lower surface, which leaves the layer between the two."""
    index = 0
    for lower_index in range(lower_count):
        under = lower[lower_index]
        while index < count - 1 and patches[index].block < under.block:
            index += 1
        patch = patches[index]
        area, taken, center = load(patch.area, 0), load(under.area, 0), load3(patch.center)
        left = where(area - taken > _ROUNDING * area, area - taken, 0.0)
        moved = scale(where(left > 0.0, taken / (left + TINY), 0.0), sub(center, load3(under.center)))
        store3(patch.center, add(center, moved))
        store3(patch.velocity, add(load3(patch.velocity), cross(hull.twist[1], moved)))
        store(patch.depth, 0, load(patch.depth, 0) - dot(hull.axes[2], moved))
        kept = left / (area + TINY)
        store(patch.area, 0, left)
        store(patch.exposed, 0, kept * load(patch.exposed, 0))
        for i in range(6):
            store(patch.spread, i, kept * load(patch.spread, i))
        store(patch.gain, 0, load(patch.gain, 0) - load(under.gain, 0))
        patch.is_cut, patch.copy_of = patch.is_cut or under.is_cut, 0


@inline
def symmetric_times(rows: tuple[Lanes3, Lanes3], a: Lanes3) -> Lanes3:
    """Multiply by a symmetric 3 x 3 matrix given as (xx, yy, zz), (yz, zx, xy), like a patch's spread."""
    (xx, yy, zz), (yz, zx, xy) = rows
    return dot((xx, xy, zx), a), dot((xy, yy, yz), a), dot((zx, yz, zz), a)
