"""Builds each link's equation for one substep: system * change of twist = impulse."""

import math

from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import (
    accumulate,
    add_matrix,
    add_outer,
    add_transformed,
    as_lanes,
    as_six,
    assign,
    clear,
    times,
)
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    Six,
    add,
    add6,
    cross,
    force_at,
    get3,
    get6,
    get33,
    put6,
    rotate,
    rotate6,
    scale,
    sub,
    twist_at,
    unrotate,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.devices.layout import BALLAST
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, inertia_times
from pybullet_hydro.engine.dynamics.kinematics import carried_acceleration, find_drifts, spread_rates
from pybullet_hydro.engine.tables.records import NO_MASS, Body
from pybullet_hydro.forces.pressure_suction import grow_wake


@inline
def to_body(part: Row, wrench: Lanes) -> Lanes:
    """Return a wrench in the part's frame, in world axes about the body's origin."""
    return as_lanes(wrench_from(rotate6(get33(part.rotation), as_six(wrench)), get3(part.arm)))


@inline
def to_part(part: Row, twist: Lanes) -> Lanes:
    return as_lanes(unrotate6(get33(part.rotation), twist_at(as_six(twist), get3(part.arm))))


@kernel
def own_turning(link: Row) -> Lanes:
    """Return minus the wrench that the link alone needs to keep its axes' rates."""
    spin, (linear, angular) = as_six(load(link.twist, 0))[1], get6(link.drift)
    torque = add(inertia_times(link, angular), cross(spin, inertia_times(link, spin)))
    return -at_origin(link, (scale(link.mass, linear), torque))


@inline
def known_wrench(link: Row, gravity: float) -> Lanes:
    """Return the weight and the user's push, both of which PyBullet applies itself."""
    return at_origin(link, add6(get6(link.push), ((0.0, 0.0, -gravity * link.mass), ZERO)))


@kernel
def water_turning(part: Row, link: Row, acceleration: Six) -> Lanes:
    """Return the carried water's reaction to an acceleration of the link, with Kirchhoff's terms."""
    axes, twist = get33(part.rotation), as_six(load(link.twist, 0))
    linear = carried_acceleration(acceleration, twist[1], sub(get3(part.arm), get3(link.arm)))
    velocity = unrotate(axes, sub(twist_at(twist, get3(part.arm))[0], get6(part.water)[0]))
    spin, (linear, angular) = unrotate(axes, twist[1]), unrotate6(axes, (linear, acceleration[1]))
    momentum, moment = as_six(times(part.carried, as_lanes((velocity, spin))))
    carried_round = cross(spin, momentum), add(cross(spin, moment), cross(velocity, momentum))
    return times(
        part.carried, as_lanes((sub(cross(spin, velocity), linear), scale(-1.0, angular)))
    ) - as_lanes(carried_round)


@inline
def set_own_inertia(link: Row) -> None:
    clear(link.system)
    rotation = get33(link.rotation)
    for i in range(3):
        own_axis = rotation[0][i], rotation[1][i], rotation[2][i]
        add_outer(link.system, link.mass, as_lanes(force_at(own_axis, get3(link.arm))))
        add_outer(link.system, link.inertia[i], as_lanes((ZERO, own_axis)))


@kernel
def assemble(body: Body, scratch: Row, gravity: float, duration: float, look: float, lag: float) -> None:
    """`lag` is the time by which PyBullet's own substeps make a stiffness act late."""
    share = body.row[0].turning_share
    find_drifts(body)
    for index in range(len(body.links)):
        link = body.links[index]
        set_own_inertia(link)
        store(link.turning, 0, share * own_turning(link))
        store(link.impulse, 0, duration * (load(link.turning, 0) + known_wrench(link, gravity)))
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            link, system = body.links[part.link], scratch.matrix
            turning = share * water_turning(part, link, get6(link.drift))
            force = load(part.force, 0) + turning + times(part.carried, load(part.fluid_acceleration, 0))
            assign(system, duration, part.damping)
            impulse = duration * (force + _steady_the_stiffness(part, system, duration, lag))
            impulse += _carry_water(part, system, duration, look)
            accumulate(link.impulse, to_body(part, impulse))
            accumulate(link.turning, to_body(part, turning))
            axes = get33(part.rotation)
            for i in range(3):
                own_axis = axes[0][i], axes[1][i], axes[2][i]
                store(scratch.transform, i, as_lanes(force_at(own_axis, get3(part.arm))))
                store(scratch.transform, 3 + i, as_lanes((ZERO, own_axis)))
            add_transformed(link.system, 1.0, scratch.transform, system)


@kernel
def retake_turning(body: Body, duration: float) -> None:
    """Take the velocity-product terms anew, midway through the change just solved for.

    Taken at its start, they would let the momentum of a tumbling body drift by tens of percent in seconds.
    """
    share = body.row[0].turning_share
    for index in range(len(body.links)):
        accumulate(body.links[index].twist, 0.5 * load(body.links[index].change, 0))
    find_drifts(body)
    for index in range(len(body.links)):
        link = body.links[index]
        turning = share * own_turning(link)
        accumulate(link.impulse, duration * (turning - load(link.turning, 0)))
        store(link.turning, 0, turning)
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            link = body.links[part.link]
            turning = share * to_body(part, water_turning(part, link, get6(link.drift)))
            accumulate(link.impulse, duration * turning)
            accumulate(link.turning, turning)
    if len(body.devices) > 0:
        swing_tanks(body, duration)
    spread_rates(body)


@kernel
def swing_tanks(body: Body, duration: float) -> None:
    """Add the velocity-product terms of the water in ballast tanks."""
    for index in range(len(body.devices)):
        tank = body.devices[index]
        if tank.kind == BALLAST:
            link = body.links[tank.link]
            lever, spin = rotate(get33(link.rotation), get3(tank.position)), as_six(load(link.twist, 0))[1]
            force = scale(
                -body.row[0].turning_share * tank.mass, carried_acceleration(get6(link.drift), spin, lever)
            )
            turning = as_lanes(force_at(force, add(get3(link.arm), lever)))
            accumulate(link.impulse, duration * turning)
            accumulate(link.turning, turning)


@inline
def _steady_the_stiffness(part: Row, system: Row, duration: float, lag: float) -> Lanes:
    """Give each stiff mode at least the damping K h / 2, and return the force of what that adds.

    With it a step of any length is stable and never gains energy. Real wave damping counts toward it, so
    where there is enough of that, none is added.
    """
    twist, force = load(part.relative, 0), splat(0.0)
    for mode in range(3):
        stiffness, shape = max(part.stiffness[mode], 0.0), load(part.modes, mode)
        slope = max(0.5 * duration * stiffness - part.wave_damping[mode], 0.0) + lag * stiffness
        add_outer(system, duration * slope, shape)
        force -= slope * total(shape * twist) * shape
    return force


@inline
def _carry_water(part: Row, system: Row, duration: float, look: float) -> Lanes:
    """Add the added mass to the system, and return the impulse of its change.

    Half of the change, taken at the new velocity, keeps the energy. The rest is what an abrupt one loses.
    """
    if look > 0.0 or part.mass_source == NO_MASS:  # Its rate is known, but not its last value.
        add_matrix(system, 1.0, part.carried)
        lasting = duration if look > 0.0 else -look
        loss, impulse = -lasting * load(part.entry, 0), lasting * load(part.exit, 0)
    else:
        add_matrix(system, 0.5, part.carried)
        add_matrix(system, 0.5, part.carried_before)
        twist = load(part.relative, 0)
        impulse = -0.5 * (times(part.carried, twist) - times(part.carried_before, twist))
        loss = 0.5 * part.abruptness * (load(part.wetting, 0) + load(part.drying, 0))
    energy = total(loss * load(part.sinking, 0))
    if energy <= TINY:
        return impulse
    add_outer(system, 1.0 / energy, loss)
    return impulse - loss


@kernel
def remember_parts(body: Body, duration: float, look: float, step: float) -> None:
    """Keep what the next substep needs of this one, once it is solved."""
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            entry, sinking = load(part.entry, 0), load(part.sinking, 0)
            after = total(entry * (sinking + to_part(part, load(body.links[part.link].change, 0))))
            eased = min(max(after / (total(entry * sinking) - TINY), 0.0), 1.0)
            accumulate(part.slam, eased * (duration if look > 0.0 else -look) / step * entry)
            assign(part.carried_before, 1.0, part.carried)
            store(part.relative_before, 0, load(part.relative, 0))
            grow_wake(part, get33(part.rotation), math.inf if look > 0.0 else duration)
            part.share_before, part.was_wet = part.share, True
        elif part.is_active:
            forget_water(part)


@inline
def forget_water(part: Row) -> None:
    if part.was_wet:
        clear(part.carried_before)
        put6(part.wake, ZERO6)
        store(part.relative_before, 0, splat(0.0))
        part.share_before, part.was_wet = 0.0, False
