"""Samples a fluid that is not level and uniform: its surface at a hull's points, its flow at the patches."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    Lanes3,
    highest,
    load,
    load3,
    maximum,
    minimum,
    splat,
    splat3,
    store,
    store3,
    where,
)
from pybullet_hydro.core.simd.pairs import load_pairs, store_pairs
from pybullet_hydro.core.vectors import ZERO, Vec, add, dot, get3, rotate, scale, sub, unrotate, velocity_at
from pybullet_hydro.fluids.flow_kernels import gusting_wind, wind_share
from pybullet_hydro.fluids.layout import UNIFORM, WIND, Fluid
from pybullet_hydro.fluids.sampling import sample_current, sample_hull_flow, surface_height
from pybullet_hydro.fluids.waves.direct_sum import series_share
from pybullet_hydro.fluids.waves.flow import Flow, hull_arm, is_all_in_series, series_flow
from pybullet_hydro.fluids.waves.series_evaluation import near_elevation, paired
from pybullet_hydro.fluids.waves.stretching import cover_of
from pybullet_hydro.wetting.depths import NO_WATER
from pybullet_hydro.wetting.layout import HullState, Patch, Points


@unit(when=Feature.SAMPLED_FLUID)
def point_depths(points: Table[Points], hull: HullState, fluid: Fluid, data: Floats, depths: Floats) -> Vec:
    """Fill `depths` with those of `points` below any surface.

    Return the greatest, the crest's height, and for waves the least `cover_of` the points.
    """
    extremes, grown, done = splat3((NO_WATER, NO_WATER, NO_WATER)), series_share(fluid, data, hull.time), 0
    drifted = scale(hull.time, get3(fluid.current))
    # A loop with no direct sums in it keeps its numbers in registers.
    while grown > 0.0 and done < len(points):
        x, y, z = _within_walls(points[done], hull, fluid)
        count, elevation = near_elevation(fluid, data, hull.time, x - drifted[0], y - drifted[1])
        if count == 0:
            break
        extremes = _set_depths(depths, done, fluid, (z, fluid.level + grown * elevation), extremes)
        done += 1
    for row in range(done, len(points)):
        x, y, z = _within_walls(points[row], hull, fluid)
        extremes = _set_depths(
            depths, row, fluid, (z, surface_height(fluid, data, hull.time, x, y)), extremes
        )
    return highest(extremes[0]), highest(extremes[1]), -highest(extremes[2])


@inline
def _within_walls(points: Points, hull: HullState, fluid: Fluid) -> Lanes3:
    """The fluid's walls cut the hull exactly, so the surface goes on level beyond them."""
    x, y, z = add(hull.origin, rotate(hull.axes, load3(points.position)))
    return (
        minimum(maximum(x, fluid.low[0]), fluid.high[0]),
        minimum(maximum(y, fluid.low[1]), fluid.high[1]),
        z,
    )


@inline
def _set_depths(
    depths: Floats, row: int, fluid: Fluid, heights: tuple[Lanes, Lanes], extremes: Lanes3
) -> Lanes3:
    """`heights` are the points' and the surface's. `extremes` are the most depth, height and minus cover."""
    z, height = heights
    depth = maximum(height - z, NO_WATER)
    store(depths, row, depth)
    return (
        maximum(extremes[0], depth),
        maximum(extremes[1], height),
        maximum(extremes[2], -cover_of(fluid, z, height)),
    )


@unit(when=Feature.SAMPLED_FLUID)
def set_sampled_flow(
    patches: Table[Patch], hull: HullState, fluid: Fluid, data: Floats, lattice: int, capped: bool
) -> None:
    """Sample the fluid at each patch. If `capped`, their depths are not those below its true surface."""
    for index in range(len(patches) if capped else 0):
        x, y, z = _center_of(patches[index], hull)
        height = surface_height(fluid, data, hull.time, x, y)
        store(patches[index].depth, 0, where(abs(height) < math.inf, height - z, 0.0))
    if fluid.flow == WIND:
        _set_wind(patches, hull, data, fluid.flow_start)
    elif is_all_in_series(fluid, data, hull.time) and _place_in_series(patches, hull, fluid, data):
        _set_series_flow(patches, hull, fluid, data)
        _subtract_current(patches if fluid.flow != UNIFORM else patches[:0], hull, fluid, data, lattice)
    else:
        for index in range(len(patches)):
            patch = patches[index]
            point = _center_of(patch, hull)
            height = point[2] + load(patch.depth, 0)
            _set_flow(patch, hull, sample_hull_flow(fluid, data, hull.time, point, height, lattice))


@inline
def _center_of(patch: Patch, hull: HullState) -> Lanes3:
    return add(hull.origin, rotate(hull.axes, load3(patch.center)))


@inline
def _set_flow(patch: Patch, hull: HullState, flow: Flow) -> None:
    velocity, head, acceleration = flow
    store3(patch.velocity, sub(velocity_at(hull.twist, load3(patch.center)), unrotate(hull.axes, velocity)))
    store(patch.head, 0, head)
    store3(patch.fluid_acceleration, unrotate(hull.axes, acceleration))


@inline
def _set_wind(patches: Table[Patch], hull: HullState, data: Floats, start: int) -> None:
    wind = gusting_wind(data, start, hull.time)
    for index in range(len(patches)):
        share = wind_share(data, start, _center_of(patches[index], hull)[2])
        _set_flow(patches[index], hull, (scale(share, wind), splat(0.0), splat3(ZERO)))


@inline
def _place_in_series(patches: Table[Patch], hull: HullState, fluid: Fluid, data: Floats) -> bool:
    """Keep each patch's `Arm` in place of its velocity. Return whether all are within the series' reach.

    As a pass of its own, this keeps the sums from waiting for their input.
    """
    farthest = splat(0.0)
    for index in range(len(patches)):
        patch = patches[index]
        point = _center_of(patch, hull)
        arm = hull_arm(fluid, data, hull.time, point, point[2] + load(patch.depth, 0))
        farthest, (level, upright) = maximum(dot(arm, arm), farthest), paired(arm)
        store_pairs(patch.velocity, 0, level)
        store_pairs(patch.velocity, 1, upright)
    return highest(farthest) <= 1.0


@inline
def _set_series_flow(patches: Table[Patch], hull: HullState, fluid: Fluid, data: Floats) -> None:
    """Set the flow of the waves and of a uniform current."""
    current = get3(fluid.current)
    for index in range(len(patches)):
        patch = patches[index]
        arm, z = (load_pairs(patch.velocity, 0), load_pairs(patch.velocity, 1)), _center_of(patch, hull)[2]
        velocity, head, acceleration = series_flow(fluid, data, arm, z, z + load(patch.depth, 0))
        _set_flow(patch, hull, (add(velocity, current), head, acceleration))


@inline
def _subtract_current(
    patches: Table[Patch], hull: HullState, fluid: Fluid, data: Floats, lattice: int
) -> None:
    for index in range(len(patches)):
        patch = patches[index]
        point = _center_of(patch, hull)
        current = sample_current(fluid, data, hull.time, point, point[2] + load(patch.depth, 0), lattice)
        store3(patch.velocity, sub(load3(patch.velocity), unrotate(hull.axes, current)))
