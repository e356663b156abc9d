"""The flow past the wet patches, and the sums of it from which added mass follows.

A patch's N = (n, r x n) turns a twist into the patch's velocity along its normal.
"""

import math

from pybullet_hydro.core.checks import Floats
from pybullet_hydro.core.jit import Row, Table, inline, kernel
from pybullet_hydro.core.lanes import (
    Lanes,
    Lanes3,
    load,
    load3,
    splat,
    splat3,
    store,
    store3,
    total,
    total3,
    where,
)
from pybullet_hydro.core.matrices import as_lanes
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Six,
    add,
    add_scaled,
    add_scaled6,
    dot,
    force_at,
    rotate,
    scale,
    sub,
    unrotate,
    velocity_at,
)
from pybullet_hydro.fluids.layout import NO_SURFACE
from pybullet_hydro.fluids.sampling import sample_flow, surface_height
from pybullet_hydro.wetting.layout import Layer, Placed


@inline
def no_sum() -> tuple[Lanes3, Lanes3]:
    return splat3(ZERO), splat3(ZERO)


@inline
def total6(lanes: tuple[Lanes3, Lanes3]) -> Six:
    return total3(lanes[0]), total3(lanes[1])


@inline
def normal_motion(patch: Row) -> tuple[Lanes3, Lanes3]:
    return force_at(load3(patch.normal), load3(patch.center))


@kernel
def set_sampled_flow(
    patches: Table, placed: Placed, fluid: Row, data: Floats, lattice: int, capped: bool
) -> None:
    """Sample the fluid at each patch. If `capped`, their depths are not those below its true surface."""
    for index in range(len(patches)):
        patch = patches[index]
        center = load3(patch.center)
        x, y, z = add(placed.origin, rotate(placed.axes, center))
        if capped:
            height = surface_height(fluid, data, placed.time, x, y)
            store(patch.depth, 0, where(abs(height) < math.inf, height - z, 0.0))
        height = z + load(patch.depth, 0)
        velocity, head, acceleration = sample_flow(fluid, data, placed.time, (x, y, z), height, lattice)
        store3(patch.velocity, sub(velocity_at(placed.twist, center), unrotate(placed.axes, velocity)))
        store(patch.head, 0, head)
        store3(patch.fluid_acceleration, unrotate(placed.axes, acceleration))


@kernel
def describe_layer(patches: Table, count: int, fluid: Row, is_uniform: bool, relative: Six) -> Layer:
    """In a flow that `is_uniform`, first set the patches' velocities from the hull's twist through it."""
    area, squares, velocities = splat(0.0), splat(0.0), splat3(ZERO)
    for index in range(count):
        patch = patches[index]
        if is_uniform:
            store3(patch.velocity, velocity_at(relative, load3(patch.center)))
        exposed, velocity = load(patch.exposed, 0), load3(patch.velocity)
        area += exposed
        squares += exposed * dot(velocity, velocity)
        velocities = add_scaled(velocities, exposed, velocity)
    per_area = 1.0 / (total(area) + TINY)
    mean, speed = scale(per_area, total3(velocities)), math.sqrt(per_area * total(squares))
    return Layer(
        count,
        fluid.surface != NO_SURFACE,
        fluid.density,
        fluid.viscosity,
        total(area),
        mean,
        speed,
        fluid.lowest,
    )


@kernel
def normal_flow(patches: Table, count: int) -> tuple[Lanes, Lanes, Six]:
    """Return the sums of S N (n . x) for x the relative velocity and the fluid's acceleration over g.

    The third result holds the sums of S times that acceleration and of S times the patches' centres.
    """
    velocities, accelerations, plain = no_sum(), no_sum(), no_sum()
    for index in range(count):
        patch = patches[index]
        exposed, motion, acceleration = (
            load(patch.exposed, 0),
            normal_motion(patch),
            load3(patch.fluid_acceleration),
        )
        velocities = add_scaled6(velocities, exposed * dot(motion[0], load3(patch.velocity)), motion)
        accelerations = add_scaled6(accelerations, exposed * dot(motion[0], acceleration), motion)
        plain = add_scaled6(plain, exposed, (acceleration, load3(patch.center)))
    return as_lanes(total6(velocities)), as_lanes(total6(accelerations)), total6(plain)


@kernel
def wetting_flux(patches: Table, count: int, twist: Six) -> tuple[Lanes, Lanes, float]:
    """Return the sums of |dS| N (N . twist) over the area that gets wet and over that which dries, and dS."""
    wetting, drying, gained = no_sum(), no_sum(), splat(0.0)
    for index in range(count):
        patch = patches[index]
        if patch.is_cut:
            gain, motion = load(patch.gain, 0), normal_motion(patch)
            flux = gain * (dot(motion[0], twist[0]) + dot(motion[1], twist[1]))
            wetting = add_scaled6(wetting, where(gain > 0.0, flux, 0.0), motion)
            drying = add_scaled6(drying, where(gain > 0.0, 0.0, -flux), motion)
            gained += gain
    return as_lanes(total6(wetting)), as_lanes(total6(drying)), total(gained)
