"""A body's energies in a substep, and the work that is done on it from outside."""

from typing import TypeAlias

from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, total
from pybullet_hydro.core.vectors import (
    dot,
    force_at,
    get3,
    get6,
    twist_at,
)
from pybullet_hydro.devices.layout import BALLAST, CARRIAGE, FOIL, LINE, LINE_END
from pybullet_hydro.devices.slipstream import is_screw
from pybullet_hydro.engine.devices.moorings import mount_frame
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, momentum_of
from pybullet_hydro.engine.dynamics.equations import to_body, to_part
from pybullet_hydro.engine.tables.records import Body

_HAIR = 1e-5  # Of the weight times the size, and of buoyancy's potential: above their rounding.

# A motion, as shares of a link's twist, of its change in the substep, and of that change with no line.
Blend: TypeAlias = tuple[float, float, float]
BEFORE, AFTER, CHANGE = (1.0, -1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
UNMOORED, _GAINED = (1.0, -1.0, 1.0), (0.0, 0.0, 1.0)


@inline
def _twist(link: Row, blend: Blend) -> Lanes:
    return (
        blend[0] * load(link.twist, 0) + blend[1] * load(link.change, 0) + blend[2] * load(link.unmoored, 0)
    )


@kernel
def kinetic_of(body: Body, blend: Blend) -> float:
    doubled = 0.0
    for index in range(len(body.links)):
        twist = _twist(body.links[index], blend)
        doubled += total(twist * momentum_of(body.links[index], twist))
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            twist = to_part(part, _twist(body.links[part.link], blend))
            doubled += total(twist * times(part.carried, twist))
    for index in range(len(body.devices)):
        tank = body.devices[index]
        if tank.kind == BALLAST:
            twist = _twist(body.links[tank.link], blend)
            velocity = twist_at(as_six(twist), mount_frame(body, tank).arm)[0]
            doubled += tank.mass * dot(velocity, velocity)
    return 0.5 * doubled


@inline
def energy_of_flow(body: Body) -> float:
    """Return about the most that a body has if it moves with its water, or from rest for a substep."""
    mass, squared = body.row[0].mass, 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet:
            mass += max(part.carried[0, 0], part.carried[1, 1], part.carried[2, 2])
            squared = max(squared, dot(get3(part.mean_flow), get3(part.mean_flow)))
    return 0.5 * mass * squared + kinetic_of(body, _GAINED)


@inline
def potential_of(body: Body, level: float, gravity: float) -> tuple[float, float, float]:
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
        tank = body.devices[index]
        if tank.kind == BALLAST:
            mount = mount_frame(body, tank)
            potential += gravity * tank.mass * (mount.arm[2] - depth)
            power -= gravity * tank.mass * mount.twist[0][2]
    return potential + lifted, power, _HAIR * (gravity * body.row[0].mass * size + 0.1 * abs(lifted))


@inline
def line_potentials(body: Body) -> tuple[float, float, float]:
    hanging, elastic, released = 0.0, 0.0, 0.0
    for index in range(len(body.devices)):
        line = body.devices[index]
        if (line.kind == LINE or line.kind == LINE_END) and not line.is_shared:
            hanging += line.hanging
            elastic += line.elastic
            released += line.released
    return hanging, elastic, released


@inline
def _most_power(link: Row, wrench: Lanes) -> float:
    return max(total(wrench * load(link.twist, 0)), total(wrench * _twist(link, BEFORE)), 0.0)


@inline
def work_given(body: Body, duration: float) -> float:
    """Return what the user's forces, motors and devices give in the substep, and none of what they take."""
    work = 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        work += duration * _most_power(link, at_origin(link, get6(link.push)))
    for k in range(len(body.axes)):
        axis = body.axes[k]
        force, before = axis.unseen + axis.pushed / axis.gearing + axis.driven, axis.rate - axis.change
        work += duration * max(force * axis.rate, force * before, 0.0)
        # A motor works only as fast as PyBullet's joint moves, whatever its force does to ours.
        work += min(
            max(axis.supplied * axis.rate, axis.supplied * before, 0.0), abs(axis.supplied) * axis.pace
        )
    for index in range(len(body.devices)):
        device = body.devices[index]
        link, wrench = body.links[device.link], load(device.wrench, 0)
        if is_screw(device) and device.level != 0.0:
            work += duration * _most_power(link, wrench)
        elif is_screw(device) or device.kind == FOIL:  # Only a slipstream makes this more than nothing.
            work += duration * max(total(wrench * _twist(link, BEFORE)), 0.0)
        elif device.is_shared:
            pull = as_lanes(force_at(get3(device.pull), mount_frame(body, device).arm))
            work += duration * _most_power(link, pull)
        elif device.kind == CARRIAGE:
            work += device.released
    return work
