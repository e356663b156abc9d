"""Tells when the user has moved a body, and how much of its history that makes void."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import dot, get3, get4, get6, get33, norm, rotate6, sub, turn_between
from pybullet_hydro.engine.dynamics.kinematics import direction_of, read_state
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Body, Clock, Tables
from pybullet_hydro.forces.wake import is_near_twist

_FAITHFUL_TURN = 0.7  # Safely less than the turn in a step that PyBullet cuts short.
_NEAR_POSE = 0.01  # Of a hull's size: a smaller move changes its wet shape no more than a brisk step does.
_JOLT = 0.02  # A turn [rad] that contacts may make and unmake between PyBullet's own substeps.


@unit
def was_reset(body: Body, clock: Clock) -> bool:
    """Return whether the poses moved otherwise than the velocities say."""
    step, substeps = clock.last_step, clock.bullet_substeps
    for index in range(len(body.links)):
        link = body.links[index]
        if link.dofs == 0:
            continue
        moved = (
            sub(get3(link.local_pivot), get3(link.last_pivot)),
            turn_between(get4(link.last_orientation), get4(link.local_orientation)),
        )
        if index > 0:
            moved = rotate6(get33(body.links[link.parent].rotation), moved)
        blur = 1e-7 + 1e-14 * norm(get3(link.position)) / step
        spin = 0.0
        for k in range(link.first_dof, link.first_dof + link.dofs):
            spin += 0.0 if body.dofs[k].slides else body.dofs[k].measured_velocity ** 2
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dof = body.dofs[k]
            if dof.is_checked and (dof.slides or spin * step * step < _FAITHFUL_TURN**2):
                mean = dot(direction_of(dof), moved[0] if dof.slides else moved[1]) / step
                slack = blur + 1e-6 * abs(dof.measured_velocity)
                # With substeps, now or in a longer step before, the velocity varied by unknown amounts.
                if substeps > 1 or step > 1.5 * clock.step:
                    slack += abs(dof.measured_velocity - dof.last_measured_velocity) + abs(
                        dof.measured_velocity - dof.predicted_velocity
                    )
                    slack += dof.velocity_spread
                    slack += (
                        0.05 * abs(dof.measured_velocity) + clock.gravity * step
                        if dof.slides
                        else _JOLT / step
                    )
                if abs(mean - dof.measured_velocity) > slack:
                    return True
    return False


@inline
def read_history(tables: Tables, body: Body) -> bool:
    """Read the body's state, and return whether its history holds.

    If so and it `was_moved`, the state that is read is that from before the user's reset.
    """
    clock, row = tables.clock[0], body.row[0]
    readings = tables.readings[row.first_reading :]
    if row.was_moved and not row.is_reset:
        earlier = tables.earlier_readings[row.first_reading :]
        read_state(body, earlier, clock.y_up)
        if not was_reset(body, clock) and _mark_jumps(body, readings, earlier, clock.gravity):
            return True
    read_state(body, readings, clock.y_up)
    return not (row.is_reset or row.was_moved or was_reset(body, clock))


@unit
def _mark_jumps(body: Body, readings: Floats, earlier: Floats, gravity: float) -> bool:
    """Void the history of each part that the reset has moved. Return whether the base is nearly as it was."""
    size = 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        first = READINGS_PER_LINK * part.link
        part.is_reset = _has_jumped(readings[first:], earlier[first:], part.diameter, gravity)
        size = max(size, part.diameter)
    return not _has_jumped(readings, earlier, size, gravity)


@kernel
def _has_jumped(reading: Floats, earlier: Floats, size: float, gravity: float) -> bool:
    moved = norm(sub(get3(reading), get3(earlier))) + size * norm(
        turn_between(get4(earlier[3:]), get4(reading[3:]))
    )
    return not (
        moved <= _NEAR_POSE * size and is_near_twist(get6(reading[7:]), get6(earlier[7:]), size, gravity)
    )


@unit
def take_reset(body: Body, clock: Clock, readings: Floats) -> None:
    """Go from the state before a reset to that after it. What the user set is given, and is no momentum."""
    for k in range(len(body.dofs)):
        body.dofs[k].change = body.dofs[k].measured_velocity
    read_state(body, readings, clock.y_up)
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.velocity += dof.measured_velocity - dof.change
    body.row[0].has_energy_limit = False
