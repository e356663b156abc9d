"""Writes a body's evaluated parts out for a report, in PyBullet's axes."""

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    add,
    add_scaled,
    get3,
    get6,
    put6,
    scale,
    sub,
    wrench_from,
)
from pybullet_hydro.engine.coupling.bullet_limits import was_cut_short
from pybullet_hydro.engine.coupling.resets import keeps_history
from pybullet_hydro.engine.devices.dispatch import apply_devices
from pybullet_hydro.engine.dynamics.equations import added_mass_bias_wrench, to_body
from pybullet_hydro.engine.dynamics.kinematics import center_twist, find_bias_accelerations, read_state
from pybullet_hydro.engine.dynamics.up_axis import six_out
from pybullet_hydro.engine.loads.hull import evaluate_loads
from pybullet_hydro.engine.tables.guards import SPEED_LIMIT
from pybullet_hydro.engine.tables.records import DRY, Body, Link, Tables, time_of
from pybullet_hydro.forces.layout import SLAMMING
from pybullet_hydro.wetting.part import NO_MASS, Part

# The rows of a report: two of totals, then for each active part these three and one for each of its models.
TOTALS = 2
PART_COMPONENTS = ("buoyancy", "wave_pressure", "added_mass")


@unit
def report_body(tables: Tables, body: Body) -> int:
    """Evaluate the body where it is now, write its report to `output`, and return the number of rows."""
    clock, row = tables.clock[0], body.row[0]
    read_state(body, tables.readings[row.first_reading :], clock.y_up)
    has_history, time = keeps_history(body, clock), time_of(body, clock)
    evaluate_loads(
        tables, body, time, row.last_substep if has_history else clock.step, has_history, clock.step
    )
    find_bias_accelerations(body)
    if row.devices > 0:
        apply_devices(tables, body, time, 0.0)
    return _write_report(tables, body)


@inline
def _write_report(tables: Tables, body: Body) -> int:
    """Write the report's rows to `output`, and return their number.

    The first row holds volume, wetted area, displaced mass and the guards' bits. The second holds the centre
    of buoyancy and the velocity through the water.
    """
    about, y_up = body.links[tables.clock[0].report_link], tables.clock[0].y_up
    count, volume, area, mass, weight = TOTALS, 0.0, 0.0, 0.0, 0.0
    moment, flow = ZERO, ZERO
    for index in range(len(body.parts)):
        part = body.parts[index]
        if not part.is_active:
            continue
        slam = load(part.slam, 0) if part.has_history else load(part.entry_wrench, 0)
        inertial = splat(0.0)
        if part.is_wet:
            link = body.links[part.link]
            if part.has_history:
                inertial = added_mass_bias_wrench(part, link, get6(link.acceleration))
                inertial += _reshaping_wrench(part, body.row[0].last_substep)
            else:
                inertial = _coasting_wrench(part, link)
            inertial += times(part.added_mass, load(part.fluid_acceleration, 0)) + load(part.exit_wrench, 0)
            displaces = part.lifts * part.solidity
            volume, mass = volume + displaces * part.wet_volume, mass + displaces * part.displaced_mass
            moment = add_scaled(
                moment, displaces, add_scaled(get3(part.wet_moment), part.wet_volume, get3(part.arm))
            )
            area += part.wet_area if part.has_surface else 0.0
            weight, flow = weight + part.flow_weight, add_scaled(flow, part.flow_weight, get3(part.mean_flow))
        else:
            slam = splat(0.0)
        for wrench in (
            load(part.buoyancy, 0),
            load(part.wave_pressure, 0),
            inertial if part.slams else inertial + slam,
        ):
            count = _write(tables, part, about, wrench, count)
        for k in range(part.models):
            model = tables.models[body.row[0].first_model + part.first_model + k]
            count = _write(
                tables, part, about, slam if model.role == SLAMMING else load(model.wrench, 0), count
            )
    center = add(get3(body.links[0].position), scale(1.0 / (volume + TINY), moment))
    row, clock = body.row[0], tables.clock[0]
    guards = 0 if row.is_reset else row.guards
    if row.phase != DRY and not row.is_reset and was_cut_short(body, clock.last_step / clock.bullet_substeps):
        guards |= SPEED_LIMIT
    put6(tables.output[0].wrench, ((volume, area, mass), (float(guards), 0.0, 0.0)))
    put6(
        tables.output[1].wrench,
        six_out(y_up, (center, sub(center_twist(about)[0], scale(1.0 / (weight + TINY), flow)))),
    )
    return count


@inline
def _reshaping_wrench(part: Part, interval: float) -> Lanes:
    """Return what the step applies for a change of added mass, beyond the entry and exit of its area."""
    if part.mass_source == NO_MASS or not part.was_wet:  # A link's own part is not stepped, so never was.
        return splat(0.0)
    twist = load(part.relative_twist, 0)
    change = times(part.added_mass, twist) - times(part.previous_added_mass, twist)
    entering = load(part.entry_wrench, 0) * (1.0 / (1.0 + part.abruptness * part.pile_up))  # With no loss.
    return -0.5 / (interval + TINY) * (change + load(part.drying, 0)) - entering


@inline
def _coasting_wrench(part: Part, link: Link) -> Lanes:
    """Return the added mass's wrench where no last step tells the acceleration.

    It is the bias wrench from which the step starts, with the course kept in the world's axes and not the
    link's. The speed is taken to change just so that the added mass keeps its energy, and does no work.
    """
    wrench, twist = (
        added_mass_bias_wrench(part, link, get6(link.bias_acceleration)),
        load(part.relative_twist, 0),
    )
    momentum = times(part.added_mass, twist)
    energy = total(momentum * twist)
    return wrench - total(wrench * twist) / energy * momentum if energy > TINY else wrench


@inline
def _write(tables: Tables, part: Part, about: Link, wrench: Lanes, count: int) -> int:
    moved = wrench_from(as_six(to_body(part, wrench)), scale(-1.0, get3(about.arm)))
    put6(tables.output[count].wrench, six_out(tables.clock[0].y_up, moved))
    return count + 1
