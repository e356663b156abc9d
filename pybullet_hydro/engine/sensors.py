"""Puts the water's load on the links that bear it, so that force sensors on fixed joints read it.

The step loads a hull of several links on one of them, and skips links that cannot move. For the motion that
is enough. Here each link of a sensed set of parts is evaluated by itself, and what only the whole hull has is
shared by displaced volume, as in a link's report. Loads move only among links that are fixed together.
"""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    Vec,
    add,
    add6,
    add_scaled,
    cross,
    dot6,
    get3,
    get6,
    get33,
    put6,
    scale,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.dynamics.equations import added_mass_bias_wrench, part_equation, to_body, to_part
from pybullet_hydro.engine.dynamics.kinematics import group_of, read_state
from pybullet_hydro.engine.loads.hull import evaluate_loads
from pybullet_hydro.engine.tables.records import Body, Substep, Tables, time_of


@unit(when=Feature.SENSORS)
def share_moving_loads(tables: Tables, body: Body, substep: Substep) -> None:
    """Correct the `joint_impulse` of fixed joints within hulls, for the substep just solved."""
    _find_sensed_wrenches(tables, body, substep, True)
    for index in range(len(body.links) - 1, 0, -1):
        link = body.links[index]
        if link.dofs == 0:
            accumulate(link.joint_impulse, -substep.duration * load(link.sensed_wrench, 0))
            accumulate(body.links[link.parent].sensed_wrench, load(link.sensed_wrench, 0))


@unit(when=Feature.SENSORS)
def load_fixed_links(tables: Tables, body: Body, first: int, count: int) -> int:
    """Add the loads on links that cannot move to the body's rows of `output`, from `first` to `count`.

    Return the new count, or -1 if a wrench is not finite. As in a report, their wake is fully grown.
    """
    clock = tables.clock[0]
    read_state(body, tables.readings[body.row[0].first_reading :], clock.y_up)
    whole_step = Substep(time_of(body, clock), 0.0, clock.step, clock.step, False, False)
    _find_sensed_wrenches(tables, body, whole_step, False)
    for index in range(1, len(body.links)):
        link = body.links[index]
        wrench = wrench_from(as_six(load(link.sensed_wrench, 0)), scale(-1.0, get3(link.arm)))
        if not dot6(wrench, wrench) < math.inf:
            return -1
        if dot6(wrench, wrench) > 0.0:
            at = first  # `output` has room for only one row a link.
            while at < count and tables.output[at].bullet_id[1] != link.bullet_id[1]:
                at += 1
            row = tables.output[at]
            before = get6(row.wrench) if at < count else ZERO6
            put6(row.wrench, add6(before, unrotate6(get33(link.rotation), wrench)))
            row.bullet_id[0], row.bullet_id[1] = link.bullet_id[0], link.bullet_id[1]
            count = max(count, at + 1)
    return count


@kernel
def _find_sensed_wrenches(tables: Tables, body: Body, substep: Substep, of_moving: bool) -> None:
    """Set each link's `sensed_wrench`, from the sets that can move or else from those that cannot."""
    for index in range(len(body.links)):
        store(body.links[index].sensed_wrench, 0, splat(0.0))
    for number in range(1, body.row[0].sensed_sets + 1):
        rest, last = splat(0.0), -1
        for index in range(len(body.parts)):
            part = body.parts[index]
            moves = body.row[0].floats_free or group_of(body.links, part.link) != 0
            if part.sensed_set != number or moves != of_moving:
                continue
            link, last = body.links[part.link], part.link
            if part.is_active:  # The solve has put its load on this link.
                wrench = _solved_load(tables, body, index, substep)
                accumulate(link.sensed_wrench, -wrench)
                rest += wrench
            elif part.holder == index:
                rest += _evaluated_load(tables, body, index, substep)
            else:
                wrench = _evaluated_load(tables, body, index, substep)
                accumulate(link.sensed_wrench, wrench)
                rest -= wrench
        if last >= 0 and not _share_out(body, number, rest):  # As where the set is one link.
            accumulate(body.links[last].sensed_wrench, rest)


@inline
def _share_out(body: Body, number: int, rest: Lanes) -> bool:
    """Divide a wrench among a set's links, at their centres of buoyancy. Return whether any has one."""
    volume, moment = 0.0, ZERO
    for index in range(len(body.parts)):
        own_volume, own_moment = _displacement(body, index, number)
        volume, moment = volume + own_volume, add(moment, own_moment)
    if volume <= TINY:
        return False
    force, torque = wrench_from(as_six(rest), scale(-1.0 / volume, moment))
    for index in range(len(body.parts)):
        own_volume, own_moment = _displacement(body, index, number)
        own = scale(own_volume, force), add_scaled(cross(own_moment, force), own_volume, torque)
        accumulate(body.links[body.parts[index].link].sensed_wrench, as_lanes(own) * (1.0 / volume))
    return True


@inline
def _solved_load(tables: Tables, body: Body, index: int, substep: Substep) -> Lanes:
    """Return the water's wrench on a stepped part, with its implicit terms, about the body's origin."""
    part, inertia = body.parts[index], tables.scratch[0].matrix
    if not part.is_wet:
        return splat(0.0)
    impulse = part_equation(body, part, inertia, tables.clock[0], substep)[0]
    impulse -= times(inertia, to_part(part, load(body.links[part.link].change, 0)))
    return to_body(part, impulse * (1.0 / substep.duration))


@kernel
def _evaluated_load(tables: Tables, body: Body, index: int, substep: Substep) -> Lanes:
    """Return the same for a part that the step leaves out, in the wake of the hull that holds it."""
    part = body.parts[index]
    link, holder = body.links[part.link], body.parts[part.holder]
    put6(part.wake, get6(holder.wake))
    part.is_swamped, part.previous_share, part.is_active = holder.is_swamped, part.share, True
    alone = Body(body.row, body.links, body.dofs, body.parts[index : index + 1], body.devices)
    evaluate_loads(tables, alone, substep.time, substep.interval, substep.has_history, substep.duration)
    part.is_active = False
    if not part.is_wet:
        return splat(0.0)
    wrench = load(part.force, 0) + load(part.entry_wrench, 0) + load(part.exit_wrench, 0)
    wrench += added_mass_bias_wrench(part, link, get6(link.bias_acceleration))
    change = to_part(part, load(link.change, 0)) * (1.0 / substep.duration)
    return to_body(part, wrench + times(part.added_mass, load(part.fluid_acceleration, 0) - change))


@inline
def _displacement(body: Body, index: int, number: int) -> tuple[float, Vec]:
    """Return the volume that a single link's part in this set displaces, and its moment about the origin."""
    part = body.parts[index]
    if part.sensed_set != number or part.holder == index or not part.is_wet:
        return 0.0, ZERO
    displaces = part.lifts * part.solidity
    moment = add_scaled(get3(part.wet_moment), part.wet_volume, get3(part.arm))
    return displaces * part.wet_volume, scale(displaces, moment)
