"""The last guard: a body may have no more energy than it had, and has since been given.

It is kept only while a body's steps are rough, and scales a substep's motion before that moves the body. In
still water all has a potential, so the energy is known at the pose that PyBullet really reached, and every
gain shows whatever its cause. Water that moves gives energy by any force, so there only lines are checked.

A substep's velocity belongs to its middle, so the energy lies between those with the potentials at its two
ends. The lower bound may not pass an earlier upper one, which in a linear oscillation it never does.
"""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import load
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    get3,
    get6,
    norm,
    put3,
)
from pybullet_hydro.devices.layout import LINE, as_carriage, as_line
from pybullet_hydro.engine.dynamics.motors import may_drive
from pybullet_hydro.engine.stability.energy import (
    AFTER,
    BEFORE,
    UNMOORED,
    blend_energy,
    energy_of_flow,
    line_potentials,
    potential_energy,
    work_given,
)
from pybullet_hydro.engine.stability.energy_projection import bias_power, slow_down
from pybullet_hydro.engine.tables.guards import BUDGET, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import Body, Clock, Tables, has_carriage
from pybullet_hydro.fluids.layout import LEVEL, UNIFORM, Fluid

_SLACK = 0.01  # Of the kinetic energy: the errors of a substep that is resolved are well within it.
_LINE_SLACK = 0.25  # Of what the flow could give a body: a line that turns the body changes that.
_LEAST_KEPT = 0.25  # Turning terms that are resolved leave far more of the energy than this.
_WORK_MARGIN = 2.0  # Work is credited this many times over. What is not used is taken back a substep later.
_SLIGHT = 1e-6  # A surprise with this share of the body's energy is the rounding of PyBullet's solver.
_INNER = 0.1  # A surprise with less than this share in the base's own momentum has come from the joints.


@kernel
def credit_residual(body: Body, clock: Clock, energy: float, has_motors: bool) -> None:
    """Allow for a surprise of this energy. Each axis holds its impulse, and the change that it made."""
    row, outer, driven = body.row[0], 0.0, 0.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        outer += 0.5 * abs(dof.impulse * dof.change) if k < 6 else 0.0
        if may_drive(dof, dof.measured_velocity, clock.bullet_substeps):
            driven += abs(dof.motor_force * dof.measured_velocity) * clock.last_step
    if has_motors and row.floats_free and max(outer, driven) < _INNER * energy:
        work = _WORK_MARGIN * driven  # Brakes have held or slipped otherwise than we thought.
    elif energy > _SLIGHT * row.kinetic_energy:
        work, row.has_energy_limit = 0.0, False  # It may have lifted the body too, so start anew.
    else:
        work = 2.0 * _WORK_MARGIN * math.sqrt(max(energy * row.kinetic_energy, 0.0))
    row.energy_limit, row.kinetic_energy = row.energy_limit + work, row.kinetic_energy + work


@unit
def limit_energy(tables: Tables, body: Body, duration: float) -> None:
    """The links must have the poses of the substep's start, and the twists of its end."""
    row, gravity = body.row[0], tables.clock[0].gravity
    fluids = tables.fluids[row.first_fluid : row.first_fluid + row.fluids]
    is_still = _is_still(body, fluids)
    if not (is_still or row.is_moored):
        row.has_energy_limit = False
        return
    found = blend_energy(body, AFTER)
    # The move to the new pose takes back the work of the turning terms, if that is not out of all measure.
    kinetic = max(found - duration * bias_power(body, ZERO), _LEAST_KEPT * found)
    given = _WORK_MARGIN * work_given(body, duration)
    hanging, elastic, released = line_potentials(body)
    potential, power, energy_tolerance = potential_energy(body, fluids[0].level if is_still else 0.0, gravity)
    is_unchanged = _is_unchanged(body, fluids, gravity)
    # A stretch that nothing has paid for is PyBullet's miss of our pose, and holds no energy.
    elastic = min(elastic, row.line_energy) if is_unchanged else elastic
    potential, for_lines = (
        potential + hanging,
        _room_with_lines(body, duration / tables.clock[0].step) + elastic,
    )
    if is_still and is_unchanged and row.has_energy_limit:
        row.energy_limit = min(
            row.energy_limit, row.kinetic_energy + max(row.potential_energy, potential + elastic)
        )
        row.energy_limit = max(row.energy_limit, potential)  # A debt would hold the body still.
        gained = max(duration * power + released, 0.0) + given
        factor = _affordable(
            kinetic / (1.0 + _SLACK), row.energy_limit - potential + energy_tolerance, gained
        )
        row.energy_limit += factor * given
    else:
        row.energy_limit, factor = (
            math.inf,
            _affordable(found, for_lines + energy_tolerance, max(released, 0.0) + given),
        )
    row.line_energy = max(for_lines + factor * (max(released, 0.0) + given) - factor * factor * found, 0.0)
    if factor < 1.0:
        note(body, BUDGET, factor * factor < 1.0 - NOTICEABLE)
        slow_down(body, ZERO, factor)
        for index in range(len(body.devices)):
            if body.devices[index].role == LINE:
                as_line(body.devices[index]).tension *= factor + TINY
    row.has_energy_limit, row.kinetic_energy, row.potential_energy = (
        is_still,
        factor * factor * kinetic,
        potential + elastic,
    )


@inline
def _room_with_lines(body: Body, share_of_step: float) -> float:
    """Return the kinetic energy that a moored body could have after the substep if its lines gave none."""
    if not body.row[0].is_moored:
        return math.inf
    unmoored = max(blend_energy(body, BEFORE), blend_energy(body, UNMOORED))
    return unmoored * (1.0 + _SLACK * share_of_step) + _LINE_SLACK * min(unmoored, energy_of_flow(body))


@inline
def _affordable(kinetic: float, room: float, gained: float) -> float:
    """Return the share of the motion whose energy is the room, and what that share of the way gains."""
    if kinetic <= room + gained:
        return 1.0
    return (gained + math.sqrt(gained * gained + 4.0 * kinetic * room)) / (2.0 * kinetic)


@inline
def _is_still(body: Body, fluids: Table[Fluid]) -> bool:
    """Return whether buoyancy has a potential, and the water's other forces can only take energy."""
    row = body.row[0]
    if len(fluids) != 1:
        return False
    water = fluids[0]
    is_still = water.surface == LEVEL and water.flow == UNIFORM and get3(water.current) == ZERO
    for k in range(3):
        is_still = is_still and water.low[k] == -math.inf and water.high[k] == math.inf
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active:
            is_still = is_still and get3(part.shifts[1 if part.is_swamped else 0]) == ZERO
            is_still = is_still and not part.gives_energy
    if has_carriage(body):
        is_still = is_still and get6(as_carriage(body.devices[0]).twist) == ZERO6
    return is_still and (row.floats_free or as_six(load(body.links[0].twist, 0)) == ZERO6)


@inline
def _is_unchanged(body: Body, fluids: Table[Fluid], gravity: float) -> bool:
    """Return whether the energy is measured as it last was. The user, a pump or a swamping changes that."""
    level, density = (fluids[0].level, fluids[0].density) if len(fluids) == 1 else (0.0, 0.0)
    row, weights, moments, places = body.row[0], 0.0, 0.0, level + len(body.devices)
    for index in range(len(body.links)):
        link = body.links[index]
        weights, moments = weights + link.mass, moments + link.inertia[0] + link.inertia[1] + link.inertia[2]
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active:
            weights += part.lifts * part.solidities[1 if part.is_swamped else 0] * part.volume * density
    for index in range(len(body.devices)):
        device = body.devices[index]
        weights += device.point_mass
        if device.role == LINE:
            line = as_line(device)
            weights += abs(line.weight) * line.length
            places += line.length + (0.0 if line.is_shared else norm(get3(line.far)))
    signature = weights * (1.0 + gravity), moments, places
    is_unchanged = signature == get3(row.energy_signature)
    put3(row.energy_signature, signature)
    return is_unchanged
