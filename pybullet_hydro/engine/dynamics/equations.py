"""Builds each link's equation for one substep: effective inertia * change of twist = impulse."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import (
    Matrix,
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
    Six,
    add,
    add6,
    cross,
    force_at,
    get3,
    get6,
    get33,
    rotate,
    rotate6,
    scale,
    sub,
    twist_at,
    unrotate,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, inertia_times
from pybullet_hydro.engine.dynamics.kinematics import (
    find_bias_accelerations,
    point_acceleration,
    propagate_velocities,
)
from pybullet_hydro.engine.tables.records import Body, Clock, Link, Substep
from pybullet_hydro.forces.form.wake import grow_wake
from pybullet_hydro.wetting.part import NO_MASS, Part, Scratch, clear_part_history


@inline
def to_body(part: Part, wrench: Lanes) -> Lanes:
    """Take a wrench from the hull's frame to world axes, about the body's origin."""
    return as_lanes(wrench_from(rotate6(get33(part.rotation), as_six(wrench)), get3(part.arm)))


@inline
def to_part(part: Part, twist: Lanes) -> Lanes:
    """Take a twist from world axes, about the body's origin, to the hull's frame."""
    return as_lanes(unrotate6(get33(part.rotation), twist_at(as_six(twist), get3(part.arm))))


@kernel
def rigid_bias_wrench(link: Link) -> Lanes:
    """Return the link's velocity-product wrench, without added mass, about the body's origin.

    It is minus the wrench that the link needs for every dof's velocity to stay constant.
    """
    spin, (linear, angular) = as_six(load(link.twist, 0))[1], get6(link.bias_acceleration)
    torque = add(inertia_times(link, angular), cross(spin, inertia_times(link, spin)))
    return -at_origin(link, (scale(link.mass, linear), torque))


@inline
def known_wrench(link: Link, gravity: float) -> Lanes:
    """Return the link's weight and the user's wrench, about the body's origin. PyBullet applies both."""
    return at_origin(link, add6(get6(link.external_wrench), ((0.0, 0.0, -gravity * link.mass), ZERO)))


@kernel
def added_mass_bias_wrench(part: Part, link: Link, acceleration: Six) -> Lanes:
    """Return the added mass's reaction to the link's acceleration, with Kirchhoff's velocity-product terms.

    `acceleration` is at the link's centre of mass, in world axes. The result is in the hull's frame.
    """
    axes, twist = get33(part.rotation), as_six(load(link.twist, 0))
    linear = point_acceleration(acceleration, twist[1], sub(get3(part.arm), get3(link.arm)))
    velocity = unrotate(axes, sub(twist_at(twist, get3(part.arm))[0], get6(part.fluid_twist)[0]))
    spin, (linear, angular) = unrotate(axes, twist[1]), unrotate6(axes, (linear, acceleration[1]))
    momentum, moment = as_six(times(part.added_mass, as_lanes((velocity, spin))))
    kirchhoff = cross(spin, momentum), add(cross(spin, moment), cross(velocity, momentum))
    return times(
        part.added_mass, as_lanes((sub(cross(spin, velocity), linear), scale(-1.0, angular)))
    ) - as_lanes(kirchhoff)


@inline
def set_own_inertia(link: Link) -> None:
    """Set the link's `effective_inertia` to its rigid-body inertia alone, about the body's origin."""
    clear(link.effective_inertia)
    rotation = get33(link.rotation)
    for i in range(3):
        own_axis = rotation[0][i], rotation[1][i], rotation[2][i]
        add_outer(link.effective_inertia, link.mass, as_lanes(force_at(own_axis, get3(link.arm))))
        add_outer(link.effective_inertia, link.inertia[i], as_lanes((ZERO, own_axis)))


@kernel
def assemble(body: Body, scratch: Scratch, clock: Clock, substep: Substep) -> None:
    """Set each link's effective inertia and impulse, from its own mass and the loads on its parts."""
    share, gravity, duration = body.row[0].bias_share, clock.gravity, substep.duration
    find_bias_accelerations(body)
    for index in range(len(body.links)):
        link = body.links[index]
        set_own_inertia(link)
        store(link.bias_wrench, 0, share * rigid_bias_wrench(link))
        store(link.impulse, 0, duration * (load(link.bias_wrench, 0) + known_wrench(link, gravity)))
        if len(body.links) > 1:
            accumulate(link.impulse, duration * at_origin(link, get6(link.seal_wrench)))
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            link, inertia = body.links[part.link], scratch.matrix
            impulse, bias = part_equation(body, part, inertia, clock, substep)
            accumulate(link.impulse, to_body(part, impulse))
            accumulate(link.bias_wrench, to_body(part, bias))
            axes = get33(part.rotation)
            for i in range(3):
                own_axis = axes[0][i], axes[1][i], axes[2][i]
                store(scratch.transform, i, as_lanes(force_at(own_axis, get3(part.arm))))
                store(scratch.transform, 3 + i, as_lanes((ZERO, own_axis)))
            add_transformed(link.effective_inertia, 1.0, scratch.transform, inertia)


@inline
def part_equation(
    body: Body, part: Part, inertia: Matrix, clock: Clock, substep: Substep
) -> tuple[Lanes, Lanes]:
    """Set a wet part's effective `inertia`, and return its impulse and bias wrench, in the hull's frame."""
    link, share, duration = body.links[part.link], body.row[0].bias_share, substep.duration
    # PyBullet's own substeps delay a restoring force by this time [s].
    lag = 0.0 if substep.matches_pose else 0.5 * duration * (1.0 - 1.0 / clock.bullet_substeps)
    bias = share * added_mass_bias_wrench(part, link, get6(link.bias_acceleration))
    force = load(part.force, 0) + bias + times(part.added_mass, load(part.fluid_acceleration, 0))
    assign(inertia, duration, part.damping)
    impulse = duration * (force + _damp_stiffness(part, inertia, duration, lag))
    impulse += _add_added_mass(part, inertia, substep)
    return impulse, bias


@kernel
def update_bias_at_midpoint(body: Body, duration: float, is_abrupt: bool) -> None:
    """Evaluate the velocity-product terms again, at the midpoint of the velocity change just solved for.

    Evaluated at the substep's start, they would let a tumbling body's momentum drift by tens of percent in
    seconds. Each velocity lasts for a whole substep, so where the change is abrupt, the mean of the terms at
    its two ends is taken instead. Otherwise a paddle that moves in jerks would swim in an ideal fluid.
    """
    reach, weight = (1.0, 0.5) if is_abrupt else (0.5, 1.0)
    share = weight * body.row[0].bias_share
    for index in range(len(body.links)):
        accumulate(body.links[index].twist, reach * load(body.links[index].change, 0))
    find_bias_accelerations(body)
    for index in range(len(body.links)):
        link = body.links[index]
        bias = share * rigid_bias_wrench(link) + (1.0 - weight) * load(link.bias_wrench, 0)
        accumulate(link.impulse, duration * (bias - load(link.bias_wrench, 0)))
        store(link.bias_wrench, 0, bias)
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            link = body.links[part.link]
            bias = share * to_body(part, added_mass_bias_wrench(part, link, get6(link.bias_acceleration)))
            accumulate(link.impulse, duration * bias)
            accumulate(link.bias_wrench, bias)
    if len(body.devices) > 0:
        add_point_mass_bias(body, duration, share)
    propagate_velocities(body)


@kernel
def add_point_mass_bias(body: Body, duration: float, share: float) -> None:
    """Add the velocity-product terms of the devices' point masses, such as the water in ballast tanks."""
    for index in range(len(body.devices)):
        device = body.devices[index]
        if device.point_mass > 0.0:
            link = body.links[device.link]
            lever, spin = rotate(get33(link.rotation), get3(device.position)), as_six(load(link.twist, 0))[1]
            force = scale(
                -share * device.point_mass,
                point_acceleration(get6(link.bias_acceleration), spin, lever),
            )
            bias = as_lanes(force_at(force, add(get3(link.arm), lever)))
            accumulate(link.impulse, duration * bias)
            accumulate(link.bias_wrench, bias)


@inline
def _damp_stiffness(part: Part, inertia: Matrix, duration: float, lag: float) -> Lanes:
    """Give each hydrostatic mode a damping of at least K h / 2, and return the wrench of the damping added.

    K is the mode's stiffness and h the substep. With that damping a step of any length is stable and never
    gains energy. Real wave damping counts toward it, so where there is enough of that, none is added.
    """
    twist, force = load(part.relative_twist, 0), splat(0.0)
    for mode in range(3):
        stiffness, shape = max(part.stiffness[mode], 0.0), load(part.modes, mode)
        slope = max(0.5 * duration * stiffness - part.wave_damping[mode], 0.0) + lag * stiffness
        add_outer(inertia, duration * slope, shape)
        force -= slope * total(shape * twist) * shape
    return force


@inline
def _add_added_mass(part: Part, inertia: Matrix, substep: Substep) -> Lanes:
    """Add the added mass to `inertia`, and return the impulse of its change, in the hull's frame.

    Half of the change, applied at the new velocity, conserves energy. The other half is the loss in an abrupt
    entry or exit.
    """
    if not part.has_history or part.mass_source == NO_MASS:  # Only its rate of change is known.
        add_matrix(inertia, 1.0, part.added_mass)
        lasting = _change_time(part, substep)
        loss, impulse = -lasting * load(part.entry_wrench, 0), lasting * load(part.exit_wrench, 0)
    else:
        add_matrix(inertia, 0.5, part.added_mass)
        add_matrix(inertia, 0.5, part.previous_added_mass)
        twist = load(part.relative_twist, 0)
        impulse = -0.5 * (times(part.added_mass, twist) - times(part.previous_added_mass, twist))
        loss = 0.5 * part.abruptness * (load(part.wetting, 0) + load(part.drying, 0))
    energy = total(loss * load(part.entry_twist, 0))
    if energy <= TINY:
        return impulse
    add_outer(inertia, 1.0 / energy, loss)
    return impulse - loss


@kernel
def keep_part_history(body: Body, substep: Substep, step: float) -> None:
    """After a solve, store each part's added mass, wake and slamming force for the next substep."""
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            entry, entry_twist = load(part.entry_wrench, 0), load(part.entry_twist, 0)
            after = total(entry * (entry_twist + to_part(part, load(body.links[part.link].change, 0))))
            eased = min(max(after / (total(entry * entry_twist) - TINY), 0.0), 1.0)
            accumulate(part.slam, eased * _change_time(part, substep) / step * entry)
            assign(part.previous_added_mass, 1.0, part.added_mass)
            store(part.previous_relative_twist, 0, load(part.relative_twist, 0))
            grow_wake(part, get33(part.rotation), substep.duration if part.has_history else math.inf)
            part.previous_share, part.was_wet = part.share, True
        elif part.is_active:
            clear_part_history(part)


@inline
def _change_time(part: Part, substep: Substep) -> float:
    """Return how long the force of a changing added mass acts [s].

    The change was measured over the previous substep, if there was one.
    """
    return part.interval if part.has_history else substep.duration
