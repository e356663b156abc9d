"""The energy limiter: a body's energy may not exceed what it had, plus the work done on it since.

This last guard, named "budget", runs only after poorly resolved steps. It scales a substep's velocities
before they move the body. In still water weight and buoyancy have a potential, so the energy is known at the
pose that PyBullet really reached, and every gain shows whatever its cause. Moving water can add energy
through any force, so there only mooring lines are checked.

A substep's velocity belongs to its midpoint, so the true energy is bracketed by using the potential energy at
either end. The lower bound may not exceed an earlier upper one, which in a linear oscillation it never does.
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
    put3,
)
from pybullet_hydro.devices.layout import LINE, as_carriage, as_line
from pybullet_hydro.engine.dynamics.motors import may_drive
from pybullet_hydro.engine.stability.energy import (
    AFTER,
    BEFORE,
    UNMOORED,
    blend_energy,
    cover_work,
    elastic_energy,
    energy_of_flow,
    potential_energy,
    work_given,
)
from pybullet_hydro.engine.stability.energy_projection import bias_power, slow_down
from pybullet_hydro.engine.tables.guards import BUDGET, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import Body, Clock, Tables, has_carriage
from pybullet_hydro.fluids.layout import LEVEL, UNIFORM, Fluid

_SLACK = 0.01  # Of the kinetic energy: the errors of a substep that is resolved are well within it.
_LINE_SLACK = 0.25  # Of `energy_of_flow`: a line that turns the body changes what the flow gives it.
_LEAST_KEPT = 0.25  # Of the kinetic energy. Resolved velocity-product terms leave far more than this.
_WORK_MARGIN = 2.0  # Work raises the limit by this many times itself. The unused part lapses a substep later.
_SLIGHT = 1e-6  # A residual with this share of the kinetic energy is the rounding of PyBullet's solver.
_INNER = 0.1  # A residual with less than this share of its energy in the base's dofs comes from the joints.


@kernel
def credit_residual(body: Body, clock: Clock, energy: float, has_motors: bool) -> None:
    """Raise the energy limit by the work that contacts and motors did in the last step, or restart it.

    `energy` is the kinetic energy of the momentum residual [J]. Each dof's `impulse` must hold that residual,
    and its `change` the velocity residual.
    """
    row, outer, driven = body.row[0], 0.0, 0.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        outer += 0.5 * abs(dof.impulse * dof.change) if k < 6 else 0.0
        if may_drive(dof, dof.measured_velocity, clock.bullet_substeps):
            driven += abs(dof.motor_force * dof.measured_velocity) * clock.last_step
    if has_motors and row.floats_free and max(outer, driven) < _INNER * energy:
        work = _WORK_MARGIN * driven  # Joint brakes held or slipped otherwise than predicted.
    elif energy > _SLIGHT * row.kinetic_energy:
        work, row.has_energy_limit = 0.0, False  # It may have lifted the body too, so restart.
    else:
        work = 2.0 * _WORK_MARGIN * math.sqrt(max(energy * row.kinetic_energy, 0.0))
    row.energy_limit, row.kinetic_energy = row.energy_limit + work, row.kinetic_energy + work


@unit
def limit_energy(tables: Tables, body: Body, duration: float) -> None:
    """Scale the body's velocities down if the substep just solved would take its energy over the limit.

    The links must have the poses of the substep's start, and the twists of its end.
    """
    row, gravity = body.row[0], tables.clock[0].gravity
    fluids = tables.fluids[row.first_fluid : row.first_fluid + row.fluids]
    is_still = _is_still(body, fluids)
    if not (is_still or row.is_moored):
        row.has_energy_limit = False
        return
    found = blend_energy(body, AFTER)
    # `move_keeping_energy` will remove the work of the velocity-product terms, unless it is far too great.
    kinetic = max(found - duration * bias_power(body, ZERO), _LEAST_KEPT * found)
    given = _WORK_MARGIN * work_given(body, duration)
    elastic = elastic_energy(body)
    potential, power, energy_tolerance = potential_energy(body, fluids[0].level if is_still else 0.0, gravity)
    uncovered = cover_work(body, fluids[0].level if is_still else 0.0, gravity)
    row.energy_limit, row.potential_energy = row.energy_limit + uncovered, row.potential_energy + uncovered
    is_unchanged = _is_unchanged(body, fluids, gravity)
    # Stretch beyond the work done on the lines comes from PyBullet missing our pose, and counts as no energy.
    elastic = min(elastic, row.line_energy) if is_unchanged else elastic
    for_lines = _moored_energy_limit(body, duration / tables.clock[0].step) + elastic
    if is_still and is_unchanged and row.has_energy_limit:
        row.energy_limit = min(
            row.energy_limit, row.kinetic_energy + max(row.potential_energy, potential + elastic)
        )
        row.energy_limit = max(row.energy_limit, potential)  # A lower limit would freeze the body.
        gained = max(duration * power, 0.0) + given
        factor = _allowed_scale(
            kinetic / (1.0 + _SLACK), row.energy_limit - potential + energy_tolerance, gained
        )
        row.energy_limit += factor * given
    else:
        row.energy_limit, factor = math.inf, _allowed_scale(found, for_lines + energy_tolerance, given)
    row.line_energy = max(for_lines + factor * given - factor * factor * found, 0.0)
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
def _moored_energy_limit(body: Body, share_of_step: float) -> float:
    """Return the most kinetic energy [J] that a body can have after the substep if its lines do no work."""
    if not body.row[0].is_moored:
        return math.inf
    unmoored = max(blend_energy(body, BEFORE), blend_energy(body, UNMOORED))
    return unmoored * (1.0 + _SLACK * share_of_step) + _LINE_SLACK * min(unmoored, energy_of_flow(body))


@inline
def _allowed_scale(kinetic: float, room: float, gained: float) -> float:
    """Return the greatest velocity scale f, at most 1, for which f^2 kinetic <= room + f gained."""
    if kinetic <= room + gained:
        return 1.0
    return (gained + math.sqrt(gained * gained + 4.0 * kinetic * room)) / (2.0 * kinetic)


@inline
def _is_still(body: Body, fluids: Table[Fluid]) -> bool:
    """Return whether buoyancy has a potential, and the water's other forces can only dissipate energy."""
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
    """Store the body's `energy_signature`, and return whether it is the same as last time.

    If not, the two energies cannot be compared. The user, a ballast pump or swamping can change it.
    """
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
            places += as_line(device).extent
    signature = weights * (1.0 + gravity), moments, places
    is_unchanged = signature == get3(row.energy_signature)
    put3(row.energy_signature, signature)
    return is_unchanged
