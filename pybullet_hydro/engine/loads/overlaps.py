"""Finds how much of each hull lies in a larger one of its own body, or in an open boat that is afloat.

The inner hull's cells are looked up in the outer one's distance grid. A cell is covered gradually as the
surface passes through it, so the shares change smoothly. They hold for a step.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    Lanes3,
    highest,
    lane,
    load,
    load3,
    maximum,
    minimum,
    splat,
    splat3,
    sqrt,
    total,
    total3,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    Rotation,
    Vec,
    add,
    add_scaled,
    compose,
    dot,
    get3,
    get4,
    get33,
    put3,
    put6,
    put33,
    rotate,
    rotation_of,
    scale,
    sub,
    unrotate,
)
from pybullet_hydro.engine.dynamics.up_axis import orientation_in, vector_in
from pybullet_hydro.engine.loads.cell_cover import covered_cells
from pybullet_hydro.engine.loads.seals import Cuts, add_cuts, load_seals
from pybullet_hydro.engine.tables.overlaps import InnerHull, OuterHull, VoxelBlock
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, BodyRow, Tables
from pybullet_hydro.fluids.layout import NO_SURFACE, drop_focus
from pybullet_hydro.fluids.sampling import surface_height
from pybullet_hydro.wetting.cells import is_near
from pybullet_hydro.wetting.part import Part

_MARGIN = 3e-3  # A share this close to all or nothing is the grids' error, as where two hulls only touch.


class _Moments(NamedTuple):
    """Sums over cells of a weight, and of that weight times their centres."""

    weight: Lanes
    moment: Lanes3


@unit(when=Feature.OVERLAPS)
def find_overlaps(tables: Tables, first: int, last: int) -> None:
    """Set the covered shares of the parts of the bodies from `first` to before `last`, from the readings."""
    for index in range(len(tables.outer_hulls)):
        outer = tables.outer_hulls[index]
        origin, axes = _pose(tables, tables.bodies[outer.body], tables.parts[outer.part])
        put3(outer.origin, origin)
        put33(outer.rotation, axes)
        _clear_seal(tables, outer.body, outer.part)
    for index in range(len(tables.inner_hulls)):
        _clear_seal(tables, tables.inner_hulls[index].body, tables.inner_hulls[index].part)
    for index in range(len(tables.inner_hulls)):
        inner = tables.inner_hulls[index]
        part = tables.parts[inner.part]
        if first <= inner.body < last and (part.is_active or part.sensed_set > 0):
            part.covered_volume = part.covered_area = part.covered_in_air = 0.0
            put3(part.volume_shift, ZERO)
            put3(part.flow_shift, ZERO)
            origin, axes = _pose(tables, tables.bodies[inner.body], part)
            near = _find_near(tables, inner, origin, axes)
            if near >= 0:
                _set_shares(tables, inner, near, origin, axes)
            part.has_seal = part.has_seal and part.covered_volume > 0.0  # A hull that has come out is open.


@inline
def _clear_seal(tables: Tables, body: int, part: int) -> None:
    put6(tables.links[tables.bodies[body].first_link + tables.parts[part].link].seal_wrench, ZERO6)


@kernel
def _pose(tables: Tables, row: BodyRow, part: Part) -> tuple[Vec, Rotation]:
    reading, y_up = tables.readings[row.first_reading + READINGS_PER_LINK * part.link :], tables.clock[0].y_up
    orientation = orientation_in(y_up, get4(reading[3:]))
    origin = add(vector_in(y_up, get3(reading)), rotate(rotation_of(orientation), get3(part.mount_position)))
    return origin, rotation_of(compose(orientation, get4(part.mount_orientation)))


@inline
def _find_near(tables: Tables, inner: InnerHull, origin: Vec, axes: Rotation) -> int:
    """Chain together the outer hulls that the inner one may reach now. Return the first, or -1."""
    near, row, part = -1, tables.bodies[inner.body], tables.parts[inner.part]
    for k in range(inner.first_outer, inner.first_outer + inner.outers):
        outer = tables.outer_hulls[tables.outer_lists[k]]
        apart, other = sub(origin, get3(outer.origin)), tables.bodies[outer.body]
        if not dot(apart, apart) < (part.radius + outer.radius) ** 2 or tables.parts[outer.part].is_swamped:
            continue
        if (row.has_own_clock or other.has_own_clock) and row.first_fluid != other.first_fluid:
            continue  # Bodies with waters of their own only share coordinates.
        turn = get33(outer.rotation)
        x, y, z = (  # The outer hull's axes, in the inner one's frame.
            unrotate(axes, (turn[0][0], turn[1][0], turn[2][0])),
            unrotate(axes, (turn[0][1], turn[1][1], turn[2][1])),
            unrotate(axes, (turn[0][2], turn[1][2], turn[2][2])),
        )
        place = unrotate(turn, apart)
        if _may_reach(part, outer, place, (x, y, z)):
            put3(outer.inner_origin, place)
            put33(outer.inner_rotation, (x, y, z))
            outer.takes_volume = outer.body != inner.body or not inner.keeps_volume
            put6(outer.seal_wrench, ZERO6)
            outer.next_near, near = near, tables.outer_lists[k]
    return near


@inline
def _may_reach(part: Part, outer: OuterHull, place: Vec, turn: Rotation) -> bool:
    """Return False if a side of the outer hull's box has the inner one's wholly beyond it."""
    low, high = get3(part.ends[0]), get3(part.ends[1])
    middle, half = add(place, rotate(turn, scale(0.5, add(low, high)))), scale(0.5, sub(high, low))
    reaches = True
    for axis in range(3):
        reach = dot(half, (abs(turn[axis][0]), abs(turn[axis][1]), abs(turn[axis][2])))
        reaches = reaches and outer.low[axis] - reach < middle[axis] < outer.high[axis] + reach
    return reaches


@inline
def _set_shares(tables: Tables, inner: InnerHull, near: int, origin: Vec, axes: Rotation) -> None:
    """Set the part's covered shares, and how far the centres of what is left lie from those of the whole."""
    part, blocks = tables.parts[inner.part], tables.voxels[inner.first_block :][: inner.blocks]
    surface, density, has_air = _water_at(tables, tables.bodies[inner.body], origin, part.radius)
    up, cuts = axes[2], Cuts(0.0, 0.0)
    level = _wet_level(blocks, up, surface, part.radius)
    volume = free_volume = area = free_area = _Moments(splat(0.0), splat3(ZERO))
    dry_area, free_dry_area = splat(0.0), splat(0.0)
    for index in range(len(blocks)):
        block, k = blocks[index], near
        from_flow, from_volume = splat(0.0), splat(0.0)
        while k >= 0:
            outer = tables.outer_hulls[k]
            covered = covered_cells(block, outer, tables.distances[outer.first_node :])
            from_flow, k = from_flow + covered, outer.next_near
            if outer.takes_volume:
                from_volume = from_volume + covered
        center, wet, free = load3(block.center), splat(1.0), maximum(1.0 - from_flow, 0.0)
        depths = maximum(surface - dot(up, center), 0.0)
        cuts = add_cuts(tables, inner, near, center, depths, from_volume, cuts)
        if level < math.inf:
            x, y, z = load3(block.sides)
            height = sqrt((up[0] * x) * (up[0] * x) + (up[1] * y) * (up[1] * y) + (up[2] * z) * (up[2] * z))
            wet = minimum(maximum(0.5 + (level - dot(up, center)) / height, 0.0), 1.0)
        wet_volume, wet_area = wet * load(block.volume, 0), wet * load(block.area, 0)
        volume, area = _plus(volume, wet_volume, center), _plus(area, wet_area, center)
        free_volume = _plus(free_volume, maximum(1.0 - from_volume, 0.0) * wet_volume, center)
        free_area = _plus(free_area, free * wet_area, center)
        dry = load(block.area, 0) - wet_area
        dry_area, free_dry_area = dry_area + dry, free_dry_area + free * dry
    part.covered_volume = _covered_share(total(free_volume.weight), total(volume.weight))
    part.covered_area = part.covered_in_air = _covered_share(total(free_area.weight), total(area.weight))
    if part.is_active and 0.0 < part.covered_volume < 1.0:
        load_seals(tables, inner, near, axes, density, cuts)
    put3(part.volume_shift, _shift(free_volume, volume, part.covered_volume))
    put3(part.flow_shift, _shift(free_area, area, part.covered_area))
    if has_air and total(dry_area) > 0.0:  # The wind's load must stay where it is, and there is one shift.
        part.covered_in_air = _covered_share(total(free_dry_area), total(dry_area))
        in_water = total(free_area.weight) / (total(free_area.weight + free_dry_area) + TINY)
        put3(part.flow_shift, scale(in_water, get3(part.flow_shift)))


@inline
def _plus(sums: _Moments, weight: Lanes, center: Lanes3) -> _Moments:
    return _Moments(sums.weight + weight, add_scaled(sums.moment, weight, center))


@inline
def _covered_share(free: float, whole: float) -> float:
    return min(max(((whole - free) / (whole + TINY) - _MARGIN) / (1.0 - 2.0 * _MARGIN), 0.0), 1.0)


@inline
def _shift(free: _Moments, whole: _Moments, covered: float) -> Vec:
    if not 0.0 < covered < 1.0:
        return ZERO
    center = scale(1.0 / total(free.weight), total3(free.moment))
    return add_scaled(center, -1.0 / total(whole.weight), total3(whole.moment))


@inline
def _water_at(tables: Tables, row: BodyRow, origin: Vec, radius: float) -> tuple[float, float, bool]:
    """Return the top surface's height above the hull's origin, its density, and whether there is air."""
    level, density, has_air = -math.inf, 0.0, False
    time = row.own_time if row.has_own_clock else tables.clock[0].time
    for index in range(row.first_fluid, row.first_fluid + row.fluids):
        fluid = tables.fluids[index]
        if fluid.surface == NO_SURFACE:
            has_air = True
        elif is_near(fluid, origin, radius):
            height = fluid.lowest
            if height < origin[2] + radius:
                drop_focus(fluid, tables.data)
                height = lane(surface_height(fluid, tables.data, time, splat(origin[0]), splat(origin[1])), 0)
            height = min(height, fluid.high[2]) - origin[2]
            if height > level:
                level, density = height, fluid.density
    return level, density, has_air


@inline
def _wet_level(blocks: Table[VoxelBlock], up: Vec, surface: float, radius: float) -> float:
    """Return the height up to which cells count as wet: at least the lowest. Far from the surface all do."""
    if not abs(surface) < radius:
        return math.inf
    deepest = splat(-math.inf)
    for index in range(len(blocks)):
        deepest = maximum(deepest, -dot(up, load3(blocks[index].center)))
    return max(surface, -highest(deepest))
