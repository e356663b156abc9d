"""A body's energies in a substep, and the work that is done on it from outside."""

from typing import TypeAlias

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, total
from pybullet_hydro.core.vectors import (
    ZERO,
    Vec,
    dot,
    force_at,
    get3,
    get6,
    get33,
    put3,
    scale,
    sub,
    twist_at,
    unrotate6,
)
from pybullet_hydro.devices.layout import CARRIAGE, LINE, as_carriage, as_line
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, inertia_times
from pybullet_hydro.engine.dynamics.equations import to_body, to_part
from pybullet_hydro.engine.dynamics.kinematics import mount_frame
from pybullet_hydro.engine.tables.records import Body, Link
from pybullet_hydro.wetting.part import Part

_TOLERANCE = 1e-5  # Of weight times size, and of buoyancy's potential energy. It exceeds their rounding.

# A motion, as weights on a link's `twist`, `change` and `unmoored_change`. The twist is that at the substep's
# end. UNMOORED is what it would be with no mooring line.
Blend: TypeAlias = tuple[float, float, float]
BEFORE, AFTER, CHANGE = (1.0, -1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
UNMOORED, _GAINED = (1.0, -1.0, 1.0), (0.0, 0.0, 1.0)


@inline
def _twist(link: Link, blend: Blend) -> Lanes:
    return (
        blend[0] * load(link.twist, 0)
        + blend[1] * load(link.change, 0)
        + blend[2] * load(link.unmoored_change, 0)
    )


@kernel
def kinetic_energy(
    body: Body, blend: Blend, frame: Vec, pivot: Vec, as_evaluated: bool
) -> tuple[float, float]:
    """Return the kinetic energy [J] of a motion, in a frame moving at the velocity `frame`, and its slope.

    The slope is dE/ds at s = 1, where s scales all motion relative to the translation `pivot`. The energy is
    that of the links, their added mass and the devices' point masses. With `as_evaluated` the added mass is
    that found at the substep's start; otherwise it is the last substep's, rotated with its link to the
    present pose.
    """
    energy, slope = 0.0, 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        velocity, spin = twist_at(as_six(_twist(link, blend)), get3(link.arm))
        rotational, relative = dot(spin, inertia_times(link, spin)), sub(velocity, frame)
        energy += 0.5 * (link.mass * dot(relative, relative) + rotational)
        slope += link.mass * dot(relative, sub(velocity, pivot)) + rotational
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and (part.is_wet if as_evaluated else part.was_wet):
            link, mass = body.links[part.link], part.added_mass if as_evaluated else part.previous_added_mass
            hull_twist = _in_hull_frame(
                part, link, _twist(link, blend) - as_lanes((frame, ZERO)), as_evaluated
            )
            kept = _in_hull_frame(part, link, as_lanes((sub(pivot, frame), ZERO)), as_evaluated)
            momentum = times(mass, hull_twist)
            energy += 0.5 * total(momentum * hull_twist)
            slope += total(momentum * (hull_twist - kept))
    for index in range(len(body.devices)):
        device = body.devices[index]
        if device.point_mass > 0.0:
            velocity = twist_at(
                as_six(_twist(body.links[device.link], blend)), mount_frame(body, device).arm
            )[0]
            relative = sub(velocity, frame)
            energy += 0.5 * device.point_mass * dot(relative, relative)
            slope += device.point_mass * dot(relative, sub(velocity, pivot))
    return energy, slope


@inline
def blend_energy(body: Body, blend: Blend) -> float:
    """Return a motion's kinetic energy over the ground [J], with the present substep's added mass."""
    return kinetic_energy(body, blend, ZERO, ZERO, True)[0]


@kernel
def jacobi_integral(body: Body, frame: Vec, pivot: Vec) -> tuple[float, float]:
    """Return the present kinetic energy, less that of the added mass at the water's velocity, and its slope.

    This is what the velocity-product terms conserve in a flow that is not uniform. See `kinetic_energy`.
    """
    energy, slope = kinetic_energy(body, AFTER, frame, pivot, False)
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.was_wet:
            water = as_lanes((sub(get6(part.fluid_twist)[0], frame), ZERO))
            flow = _in_hull_frame(part, body.links[part.link], water, False)
            energy -= 0.5 * total(times(part.previous_added_mass, flow) * flow)
    return energy, slope


@inline
def _in_hull_frame(part: Part, link: Link, twist: Lanes, as_evaluated: bool) -> Lanes:
    if as_evaluated:
        return to_part(part, twist)
    in_link = as_lanes(unrotate6(get33(link.rotation), twist_at(as_six(twist), get3(link.arm))))
    return as_lanes(twist_at(as_six(times(part.from_link, in_link)), get3(part.flow_shift)))


@inline
def energy_of_flow(body: Body) -> float:
    """Return roughly the kinetic energy [J] of drifting with the flow, plus that of one substep from rest."""
    mass, squared = body.row[0].mass, 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            mass += max(part.added_mass[0, 0], part.added_mass[1, 1], part.added_mass[2, 2])
            squared = max(squared, dot(get3(part.mean_flow), get3(part.mean_flow)))
    return 0.5 * mass * squared + blend_energy(body, _GAINED)


@inline
def potential_energy(body: Body, level: float, gravity: float) -> tuple[float, float, float]:
    """Return the potential energy of weight and buoyancy [J], their power [W], and a tolerance on energy [J].

    Heights are measured from the still surface at `level`.
    """
    depth = level - body.links[0].position[2]
    potential, power, lifted, size = 0.0, 0.0, 0.0, 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        potential += gravity * link.mass * (link.arm[2] - depth)
        power -= gravity * link.mass * twist_at(as_six(load(link.twist, 0)), get3(link.arm))[0][2]
    for index in range(len(body.parts)):
        part = body.parts[index]
        size = max(size, part.radius if part.is_active else 0.0)
        if part.is_active and part.is_wet:
            shift = dot(get33(part.rotation)[2], get3(part.volume_shift))
            moment = _depth_moment(part, depth) - part.displaced_mass * shift
            lifted += gravity * part.lifts * part.solidity * moment
            power += total(to_body(part, load(part.buoyancy, 0)) * load(body.links[part.link].twist, 0))
    for index in range(len(body.devices)):
        device = body.devices[index]
        if device.point_mass > 0.0:
            mount = mount_frame(body, device)
            potential += gravity * device.point_mass * (mount.arm[2] - depth)
            power -= gravity * device.point_mass * mount.twist[0][2]
    return potential + lifted, power, _TOLERANCE * (gravity * body.row[0].mass * size + 0.1 * abs(lifted))


@inline
def _depth_moment(part: Part, depth: float) -> float:
    """Return the mass that the whole hull displaces times its depth, given that of the body's origin."""
    height = part.arm[2] - dot(get33(part.rotation)[2], get3(part.flow_shift))
    return part.displaced_mass * (depth - height) - part.displaced_moment[2]


@inline
def cover_work(body: Body, level: float, gravity: float) -> float:
    """Return the potential energy [J] added since the last call by hulls that came out of others.

    What the body pays for that is the work of its seals, which `work_given` counts.
    """
    depth, work = level - body.links[0].position[2], 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        moment = scale(1.0 - part.covered_volume, get3(part.volume_shift))
        if part.is_active and part.is_wet:
            gained = (part.counted_cover[3] - part.covered_volume) * _depth_moment(part, depth)
            gained -= part.displaced_mass * dot(
                get33(part.rotation)[2], sub(moment, get3(part.counted_cover))
            )
            work += gravity * part.lifts * part.solidities[1 if part.is_swamped else 0] * gained
        put3(part.counted_cover, moment)
        part.counted_cover[3] = part.covered_volume
    return work


@inline
def elastic_energy(body: Body) -> float:
    """Return the energy [J] of the stretch of stiff lines to fixed points."""
    elastic = 0.0
    for index in range(len(body.devices)):
        line = as_line(body.devices[index])
        if line.role == LINE and line.is_stiff:
            elastic += line.elastic
    return elastic


@inline
def _most_power(link: Link, wrench: Lanes) -> float:
    return max(total(wrench * load(link.twist, 0)), total(wrench * _twist(link, BEFORE)), 0.0)


@inline
def work_given(body: Body, duration: float) -> float:
    """Return the positive work [J] of user forces, disturbances, motors, seals, devices and own waves."""
    work, of_seals = 0.0, 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        of_seals += duration * total(at_origin(link, get6(link.seal_wrench)) * load(link.twist, 0))
        work += duration * _most_power(link, at_origin(link, get6(link.external_wrench)))
        work += _most_power(link, load(link.row_impulse, 0))
    work += max(of_seals, 0.0)
    for index in range(len(body.parts)):
        work += duration * body.parts[index].returned_power if body.parts[index].is_active else 0.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        force, before = (
            dof.disturbance_estimate + dof.external_force / dof.axis_scale + dof.drivetrain_force,
            dof.velocity - dof.change,
        )
        work += duration * max(force * dof.velocity, force * before, 0.0)
        # A motor's work is bounded by the speed of PyBullet's joint, however fast ours moves.
        work += min(
            max(dof.motor_impulse * dof.velocity, dof.motor_impulse * before, 0.0),
            abs(dof.motor_impulse) * (abs(dof.motor_velocity) if dof.is_told else dof.speed_bound),
        )
    for index in range(len(body.devices)):
        device = body.devices[index]
        link, wrench = body.links[device.link], load(device.wrench, 0)
        if device.is_powered:
            work += duration * _most_power(link, wrench)
        elif device.meets_slipstream:
            work += duration * max(total(wrench * _twist(link, BEFORE)), 0.0)
        elif device.role == LINE and as_line(device).is_stiff:
            work += max(as_line(device).released, 0.0)
        elif device.role == LINE:
            pull = as_lanes(force_at(get3(as_line(device).pull), mount_frame(body, device).arm))
            work += duration * _most_power(link, pull)
        elif device.role == CARRIAGE:
            work += as_carriage(device).work
    return work
