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

_TOLERANCE = 1e-5  # Of the weight times the size, and of buoyancy's potential: above their rounding.

# A motion, as shares of a link's twist, of its change in the substep, and of that change with no line.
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
    """Return the kinetic energy of a motion seen from `frame`, and its slope as all beyond `pivot` is scaled.

    Both are velocities. The energy is that of the links, their added mass and the devices' point masses.
    The added mass is taken `as_evaluated` at a substep's start; or else it is that of the last substep,
    turned with its link to the present pose.
    """
    energy, slope = 0.0, 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        velocity, spin = twist_at(as_six(_twist(link, blend)), get3(link.arm))
        turning, seen = dot(spin, inertia_times(link, spin)), sub(velocity, frame)
        energy += 0.5 * (link.mass * dot(seen, seen) + turning)
        slope += link.mass * dot(seen, sub(velocity, pivot)) + turning
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and (part.is_wet if as_evaluated else part.was_wet):
            link, mass = body.links[part.link], part.added_mass if as_evaluated else part.previous_added_mass
            seen_twist = _in_hull_frame(
                part, link, _twist(link, blend) - as_lanes((frame, ZERO)), as_evaluated
            )
            kept = _in_hull_frame(part, link, as_lanes((sub(pivot, frame), ZERO)), as_evaluated)
            momentum = times(mass, seen_twist)
            energy += 0.5 * total(momentum * seen_twist)
            slope += total(momentum * (seen_twist - kept))
    for index in range(len(body.devices)):
        device = body.devices[index]
        if device.point_mass > 0.0:
            velocity = twist_at(
                as_six(_twist(body.links[device.link], blend)), mount_frame(body, device).arm
            )[0]
            seen = sub(velocity, frame)
            energy += 0.5 * device.point_mass * dot(seen, seen)
            slope += device.point_mass * dot(seen, sub(velocity, pivot))
    return energy, slope


@inline
def blend_energy(body: Body, blend: Blend) -> float:
    """Return the kinetic energy of a motion over the ground, with the added mass of the substep just solved."""
    return kinetic_energy(body, blend, ZERO, ZERO, True)[0]


@kernel
def jacobi_integral(body: Body, frame: Vec, pivot: Vec) -> tuple[float, float]:
    """Return the present `kinetic_energy` and its slope, less the energy of the added mass at the water's speed.

    In water that moves unevenly, it is this that the velocity-product terms conserve.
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
    return times(
        part.from_link, as_lanes(unrotate6(get33(link.rotation), twist_at(as_six(twist), get3(link.arm))))
    )


@inline
def energy_of_flow(body: Body) -> float:
    """Return about the most that a body has if it moves with its water, or from rest for a substep."""
    mass, squared = body.row[0].mass, 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            mass += max(part.added_mass[0, 0], part.added_mass[1, 1], part.added_mass[2, 2])
            squared = max(squared, dot(get3(part.mean_flow), get3(part.mean_flow)))
    return 0.5 * mass * squared + blend_energy(body, _GAINED)


@inline
def potential_energy(body: Body, level: float, gravity: float) -> tuple[float, float, float]:
    """Return that of weight and buoyancy, their power, and an energy too slight to judge."""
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
            moment = part.displaced_mass * (depth - part.arm[2]) - part.displaced_moment[2]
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
def line_potentials(body: Body) -> tuple[float, float, float]:
    hanging, elastic, released = 0.0, 0.0, 0.0
    for index in range(len(body.devices)):
        line = as_line(body.devices[index])
        if line.role == LINE and not line.is_shared:
            hanging += line.hanging
            elastic += line.elastic
            released += line.released
    return hanging, elastic, released


@inline
def _most_power(link: Link, wrench: Lanes) -> float:
    return max(total(wrench * load(link.twist, 0)), total(wrench * _twist(link, BEFORE)), 0.0)


@inline
def work_given(body: Body, duration: float) -> float:
    """Return what the user's forces, motors and devices give in the substep, and none of what they take."""
    work = 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        work += duration * _most_power(link, at_origin(link, get6(link.external_wrench)))
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        force, before = (
            dof.disturbance_estimate + dof.external_force / dof.axis_scale + dof.drivetrain_force,
            dof.velocity - dof.change,
        )
        work += duration * max(force * dof.velocity, force * before, 0.0)
        # A motor works only as fast as PyBullet's joint moves, whatever its force does to ours.
        work += min(
            max(dof.motor_impulse * dof.velocity, dof.motor_impulse * before, 0.0),
            abs(dof.motor_impulse) * dof.speed_bound,
        )
    for index in range(len(body.devices)):
        device = body.devices[index]
        link, wrench = body.links[device.link], load(device.wrench, 0)
        if device.is_powered:
            work += duration * _most_power(link, wrench)
        elif device.meets_slipstream:
            work += duration * max(total(wrench * _twist(link, BEFORE)), 0.0)
        elif device.role == LINE and as_line(device).is_shared:
            pull = as_lanes(force_at(get3(as_line(device).pull), mount_frame(body, device).arm))
            work += duration * _most_power(link, pull)
        elif device.role == CARRIAGE:
            work += as_carriage(device).work
    return work
