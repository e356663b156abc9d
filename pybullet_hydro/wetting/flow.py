"""The flow past the wet patches, and the sums of it from which added mass follows.

A patch's N = (n, r x n) turns a twist into the patch's velocity along its normal.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    Lanes3,
    load,
    load3,
    splat3,
    total,
    total3,
    where,
)
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    Strip,
    Strip3,
    take,
    take3,
    uniform,
    zeros3,
    zeros6,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Six,
    Vec,
    add,
    add_scaled,
    add_scaled6,
    cross,
    dot,
    force_at,
    scale,
    velocity_at,
)
from pybullet_hydro.fluids.layout import NO_SURFACE, Fluid
from pybullet_hydro.wetting.clip import symmetric_times
from pybullet_hydro.wetting.layout import EXPOSED_ROWS, Layer, Patch, Surface


@inline
def no_sum() -> tuple[Lanes3, Lanes3]:
    return splat3(ZERO), splat3(ZERO)


@inline
def total6(lanes: tuple[Lanes3, Lanes3]) -> Six:
    return total3(lanes[0]), total3(lanes[1])


@inline
def normal_motion(patch: Patch, strip: int) -> tuple[Strip3, Strip3]:
    return force_at(take3(patch.normal, strip), take3(patch.center, strip))


@inline
def velocity_of(layer: Layer, patch: Patch) -> Lanes3:
    """Return the patch centres' velocities through the fluid. In a uniform flow, computing beats storing."""
    return velocity_at(layer.twist, load3(patch.center)) if layer.is_uniform else load3(patch.velocity)


@inline
def strip_velocity(layer: Layer, patch: Patch, strip: int) -> Strip3:
    if layer.is_uniform:
        return velocity_at(layer.twist, take3(patch.center, strip))
    return take3(patch.velocity, strip)


@inline
def strip_depth(layer: Layer, patch: Patch, strip: int) -> Strip:
    if layer.is_uniform and layer.surface.is_plane:
        return layer.surface.at_origin + dot(layer.surface.gradient, take3(patch.center, strip))
    return take(patch.depth, 0, strip)


@kernel
def describe_layer(
    patches: Table[Patch],
    summed: tuple[Floats, bool],
    fluid: Fluid,
    density: float,
    surface: Surface,
    is_uniform: bool,
    twist: Six,
) -> Layer:
    """Return the wet area in one fluid, and the mean and RMS relative velocity over it, as a `Layer`.

    `twist` is the hull's through a flow that `is_uniform`. `summed` holds both results of `sum_whole_blocks`.
    """
    is_water, viscosity = fluid.surface != NO_SURFACE, fluid.viscosity
    whole, unsummed = summed[0], 0 if summed[1] else len(patches)
    bare = Layer(
        len(patches), unsummed, is_water, density, viscosity, 0.0, ZERO, 0.0, 0.0, is_uniform, twist, surface
    )
    areas, squares, velocities = uniform(0.0), uniform(0.0), zeros3()
    for index in range(unsummed if is_uniform else len(patches)):
        patch = patches[index]
        for strip in range(0 if is_uniform and patch.copy_of != 0 else STRIPS):
            exposed, velocity = take(patch.exposed, 0, strip), strip_velocity(bare, patch, strip)
            areas += exposed
            squares += exposed * dot(velocity, velocity)
            velocities = add_scaled(velocities, exposed, velocity)
    area, flux, square = _whole_flow(whole, twist) if is_uniform else (0.0, ZERO, 0.0)
    area += total(areas)
    mean = scale(1.0 / (area + TINY), add(flux, total3(velocities)))
    speed = math.sqrt(max((square + total(squares)) / (area + TINY), dot(mean, mean)))
    return Layer(
        len(patches),
        unsummed,
        is_water,
        density,
        viscosity,
        area,
        mean,
        speed,
        fluid.lowest,
        is_uniform,
        twist,
        surface,
    )


@inline
def _whole_flow(whole: Floats, twist: Six) -> tuple[float, Vec, float]:
    """Return the sums of S, S v and S v^2 over the wholly wet blocks."""
    (velocity, spin), first, second = twist, whole[EXPOSED_ROWS], as_six(load(whole, EXPOSED_ROWS + 1))
    area, swept = first[0], cross(spin, (first[1], first[2], first[3]))
    flux = add_scaled(swept, area, velocity)
    rotational = dot(spin, spin) * dot(second[0], (1.0, 1.0, 1.0)) - dot(spin, symmetric_times(second, spin))
    return area, flux, dot(velocity, add(flux, swept)) + rotational


@unit(when=Feature.SAMPLED_FLUID)
def normal_flow(patches: Table[Patch], count: int) -> tuple[Lanes, Lanes, Six]:
    """Return the sums of S N (n . x) for x the relative velocity and the fluid's acceleration over g.

    The third result holds the sums of S times that acceleration and of S times the patches' centres.
    """
    velocities, accelerations, plain = zeros6(), zeros6(), zeros6()
    for index in range(count):
        patch = patches[index]
        for strip in range(STRIPS):
            exposed, motion = take(patch.exposed, 0, strip), normal_motion(patch, strip)
            velocity, acceleration = take3(patch.velocity, strip), take3(patch.fluid_acceleration, strip)
            velocities = add_scaled6(velocities, exposed * dot(motion[0], velocity), motion)
            accelerations = add_scaled6(accelerations, exposed * dot(motion[0], acceleration), motion)
            plain = add_scaled6(plain, exposed, (acceleration, take3(patch.center, strip)))
    return as_lanes(total6(velocities)), as_lanes(total6(accelerations)), total6(plain)


@kernel
def wetting_flux(patches: Table[Patch], count: int, twist: Six) -> tuple[Lanes, Lanes, float]:
    """Return the sums of |dS| N (N . twist) over the area that gets wet and over that which dries, and dS."""
    wetting, drying, gained = zeros6(), zeros6(), uniform(0.0)
    for index in range(count):
        patch = patches[index]
        for strip in range(STRIPS if patch.is_cut else 0):
            gain, motion = take(patch.gain, 0, strip), normal_motion(patch, strip)
            flux = gain * (dot(motion[0], twist[0]) + dot(motion[1], twist[1]))
            wetting = add_scaled6(wetting, where(gain > 0.0, flux, 0.0), motion)
            drying = add_scaled6(drying, where(gain > 0.0, 0.0, -flux), motion)
            gained += gain
    return as_lanes(total6(wetting)), as_lanes(total6(drying)), total(gained)
