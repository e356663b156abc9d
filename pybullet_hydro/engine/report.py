"""Writes a body's evaluated parts out for a report, in PyBullet's axes."""

from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    add,
    add_scaled,
    cross,
    get3,
    get6,
    put6,
    scale,
    sub,
    wrench_from,
)
from pybullet_hydro.engine.coupling.observer import was_cut_short
from pybullet_hydro.engine.dynamics.equations import to_body, water_turning
from pybullet_hydro.engine.dynamics.kinematics import center_twist
from pybullet_hydro.engine.dynamics.up_axis import six_out
from pybullet_hydro.engine.tables.guards import SPEED_LIMIT
from pybullet_hydro.engine.tables.records import Body, Tables
from pybullet_hydro.forces.base import SLAMMING

# The rows of a report: two of totals, then for each active part these three and one for each of its models.
TOTALS = 2
PART_COMPONENTS = ("buoyancy", "wave_pressure", "added_mass")


@kernel
def write_report(tables: Tables, body: Body, is_fresh: bool) -> int:
    """The totals are volume, wetted area, displaced mass and guards; then the centre of buoyancy and flow."""
    about, y_up = body.links[tables.clock[0].report_link], tables.clock[0].y_up
    count, volume, area, mass, weight = TOTALS, 0.0, 0.0, 0.0, 0.0
    moment, flow = ZERO, ZERO
    for index in range(len(body.parts)):
        part = body.parts[index]
        if not part.is_active:
            continue
        slam = load(part.entry, 0) if is_fresh else load(part.slam, 0)
        inertial = splat(0.0)
        if part.is_wet:
            link = body.links[part.link]
            # With no last step, the motion is taken as steady in the link's axes: Fossen's Coriolis terms.
            velocity, spin = center_twist(link)
            steady = cross(spin, sub(velocity, get3(part.mean_flow))), ZERO
            inertial = water_turning(part, link, steady if is_fresh else get6(link.acceleration))
            inertial += times(part.carried, load(part.fluid_acceleration, 0)) + load(part.exit, 0)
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
                tables, part, about, slam if model.kind == SLAMMING else load(model.wrench, 0), count
            )
    center = add(get3(body.links[0].position), scale(1.0 / (volume + TINY), moment))
    row, clock = body.row[0], tables.clock[0]
    guards = 0 if row.is_fresh else row.guards
    if row.is_engaged and not row.is_fresh and was_cut_short(body, clock.last_step / clock.host_substeps):
        guards |= SPEED_LIMIT
    put6(tables.output[0].wrench, ((volume, area, mass), (float(guards), 0.0, 0.0)))
    put6(
        tables.output[1].wrench,
        six_out(y_up, (center, sub(center_twist(about)[0], scale(1.0 / (weight + TINY), flow)))),
    )
    return count


@inline
def _write(tables: Tables, part: Row, about: Row, wrench: Lanes, count: int) -> int:
    moved = wrench_from(as_six(to_body(part, wrench)), scale(-1.0, get3(about.arm)))
    put6(tables.output[count].wrench, six_out(tables.clock[0].y_up, moved))
    return count + 1
