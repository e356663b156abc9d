"""The step of bodies that contacts or constraints join. They take their substeps together."""

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.dynamics.motors import motor_limit
from pybullet_hydro.engine.integrate import (
    LIMITER_STEPS,
    Outcome,
    count_pieces,
    integrate,
    refine_substep,
    solve_substep,
    take_substep,
)
from pybullet_hydro.engine.loads.hull import evaluate_loads
from pybullet_hydro.engine.rows.contacts import add_bounce
from pybullet_hydro.engine.rows.ends import add_to_links, set_joint_end, start_row
from pybullet_hydro.engine.rows.groups import fill_rows, forecast_contacts, is_whirling, sort_into_groups
from pybullet_hydro.engine.rows.mobility import apply_impulse, find_mobility, find_responses, row_velocity
from pybullet_hydro.engine.rows.preload import apply_preloads, clear_preloads
from pybullet_hydro.engine.rows.solver import solve_rows
from pybullet_hydro.engine.stability.step_size import MOST_SUBSTEPS, device_rate, turning_rate
from pybullet_hydro.engine.step import begin_step, finish_step
from pybullet_hydro.engine.tables.guards import SUBSTEPS, note
from pybullet_hydro.engine.tables.records import (
    POSE_MATCHED,
    Body,
    Clock,
    Substep,
    Tables,
    body_at,
    drop_foci,
    time_of,
)
from pybullet_hydro.engine.tables.rows import MOTOR

# Which solve of the rows it is: the step's first, in which contacts bounce; a later substep's first; a
# further one with new inertias; or a further one with the same.
_BOUNCE, _START, _RENEWED, _AGAIN = range(4)


@unit(when=Feature.ROWS)
def integrate_groups(tables: Tables) -> None:
    """Begin the step of each group's bodies and integrate them. Each must then get `finish_coupled`."""
    step = tables.clock[0].step
    sort_into_groups(tables)
    for place in range(tables.coupling[0].groups):
        group = tables.groups[place]
        if group.first_contact >= 0 or group.first_constraint >= 0:
            members = tables.members[group.first_member : group.first_member + group.members]
            for index in members:
                _begin(tables, body_at(tables, index))
            rows = 0 if is_whirling(tables, members, step) else fill_rows(tables, group, step, False)
            if rows > 0:
                forecast_contacts(tables, group, _integrate(tables, members, rows), step)
            else:
                for index in members:
                    _integrate_alone(tables, body_at(tables, index))


@unit(when=Feature.ROWS)
def finish_coupled(tables: Tables, body: Body, count: int) -> int:
    """As the end of `step_body`."""
    row = body.row[0]
    outcome = Outcome(row.is_wet, row.is_group_loaded, row.matches_pose, row.last_substep)
    apply_preloads(body, tables.clock[0].step)
    count = finish_step(tables, body, outcome, count)
    row.is_coupled = False
    return count


@unit(when=Feature.ROWS)
def _begin(tables: Tables, body: Body) -> None:
    row = body.row[0]
    row.is_coupled, row.is_wet, row.is_group_loaded, row.matches_pose = True, False, False, False
    row.has_history = begin_step(tables, body)
    if not row.has_history:
        clear_preloads(body)


@inline
def _integrate_alone(tables: Tables, body: Body) -> None:
    row = body.row[0]
    drop_foci(tables, body)
    clear_preloads(body)
    row.is_wet, row.is_group_loaded, row.matches_pose, row.last_substep = integrate(
        tables, body, row.has_history
    )


@inline
def _integrate(tables: Tables, members: Ints, rows: int) -> float:
    """As `integrate`, with substeps that suit every body. Return the length of the last.

    The rows keep their directions of the step's start.
    """
    clock = tables.clock[0]
    remaining, substeps, duration, has_lines = clock.step, 0, clock.step, False
    while remaining > 0.0:
        elapsed = clock.step - remaining
        pieces, is_loaded, is_owed = _evaluate(tables, members, remaining, substeps)
        if substeps == 0 and pieces == 1 and not (is_loaded or is_owed):
            for index in range(rows):  # PyBullet moves them by itself, so nothing is forecast.
                row = tables.rows[index]
                row.impulse, row.dofs[0], row.dofs[1] = 0.0, 0, 0
            break
        for index in range(rows):  # The last impulses are the first guess.
            tables.rows[index].impulse *= remaining / pieces / duration
        duration, matches_pose = remaining / pieces, substeps > 0 or pieces > 1
        for index in members:
            body = body_at(tables, index)
            body.row[0].is_group_loaded, body.row[0].matches_pose = is_loaded, matches_pose
            has_lines = has_lines or body.row[0].has_lines
            for k in range(len(body.links)):
                store(body.links[k].row_impulse, 0, splat(0.0))
            _solve(tables, body, _substep(body, clock, elapsed, duration))
        _solve_rows(tables, members, rows, duration, _BOUNCE if substeps == 0 else _START)
        if has_lines:  # Each was solved for a motion that its end would have had with no rows.
            for index in members:
                body = body_at(tables, index)
                if body.row[0].has_lines:
                    _solve(tables, body, _substep(body, clock, elapsed, duration))
            _solve_rows(tables, members, rows, duration, _RENEWED)
        is_refined = False
        for index in members:
            body = body_at(tables, index)
            is_refined = _refine(tables, body, _substep(body, clock, elapsed, duration)) or is_refined
        if is_refined:
            _solve_rows(tables, members, rows, duration, _AGAIN)
        for index in members:
            body = body_at(tables, index)
            _take(tables, body, _substep(body, clock, elapsed, duration))
            body.row[0].last_substep, body.row[0].has_history = duration, True
        remaining, substeps = (remaining - duration if pieces > 1 else 0.0), substeps + 1
    return duration


@inline
def _substep(body: Body, clock: Clock, elapsed: float, duration: float) -> Substep:
    row = body.row[0]
    interval = row.last_substep if row.has_history else clock.step
    return Substep(
        time_of(body, clock) + elapsed, elapsed, duration, interval, row.has_history, row.matches_pose
    )


@kernel
def _evaluate(tables: Tables, members: Ints, remaining: float, substeps: int) -> tuple[int, bool, bool]:
    """Find the loads.

    Return the substeps still needed, whether any body is loaded, and whether any is POSE_MATCHED.
    """
    clock, pieces, is_loaded, is_owed, is_any_wet = tables.clock[0], 1, False, False, False
    for index in members:
        body = body_at(tables, index)
        row, substep = body.row[0], _substep(body, clock, clock.step - remaining, remaining)
        drop_foci(tables, body)
        rate, is_wet = evaluate_loads(
            tables, body, substep.time, substep.interval, row.has_history, remaining
        )
        row.is_wet = row.is_wet or is_wet
        is_any_wet = is_any_wet or row.is_wet
        is_loaded, is_owed = is_loaded or row.is_wet or row.devices > 0, is_owed or row.phase == POSE_MATCHED
        rate = max(
            rate,
            device_rate(body, clock.gravity),
            turning_rate(body) if is_wet or row.devices > 0 else 0.0,
        )
        most = MOST_SUBSTEPS if is_wet or substeps >= MOST_SUBSTEPS else MOST_SUBSTEPS**2
        note(body, SUBSTEPS, is_wet and rate * clock.step > most)
        pieces = max(pieces, count_pieces(remaining, rate, most / clock.step))
    for index in members:  # PyBullet's damping of a dry cargo would brake its boat, so it is taken away too.
        tables.bodies[index].is_wet = is_any_wet
    return pieces, is_loaded, is_owed


@unit(when=Feature.ROWS)
def _solve(tables: Tables, body: Body, substep: Substep) -> None:
    body.row[0].bias_share = 1.0 / max(turning_rate(body) * substep.duration, 1.0)
    drop_foci(tables, body)
    solve_substep(tables, body, substep)


@unit(when=Feature.ROWS)
def _refine(tables: Tables, body: Body, substep: Substep) -> bool:
    return refine_substep(tables, body, substep)


@unit(when=Feature.ROWS)
def _take(tables: Tables, body: Body, substep: Substep) -> None:
    if substep.matches_pose or body.row[0].is_moored:
        body.row[0].limiter_steps_left = LIMITER_STEPS
    take_substep(tables, body, substep)


@unit(when=Feature.ROWS)
def _solve_rows(tables: Tables, members: Ints, rows: int, duration: float, stage: int) -> None:
    """Find the rows' impulses on bodies that are solved, add them to their equations, and solve again."""
    velocities, count = tables.velocities[0], rows
    for index in members:
        body = body_at(tables, index)
        first = body.row[0].first_dof
        if stage != _AGAIN:
            find_mobility(body, tables.mobilities[first:])
        for k in range(len(body.dofs)):
            velocities[first + k] = body.dofs[k].velocity + body.dofs[k].change
        count = _add_motor_rows(tables, index, count, duration)
        if stage >= _RENEWED:
            _add_row_impulses(body, -1.0)
        for k in range(len(body.links)):
            store(body.links[k].row_impulse, 0, splat(0.0))
    find_responses(tables, rows if stage == _AGAIN else 0, count)
    for index in range(rows if stage == _BOUNCE else 0):
        if tables.rows[index].restitution > 0.0:
            add_bounce(tables.rows[index], row_velocity(tables, index, velocities), tables.coupling[0])
    for index in range(0 if stage >= _RENEWED else rows):
        apply_impulse(tables, index, tables.rows[index].impulse, velocities)
    solve_rows(tables, count, duration)
    for index in range(rows):
        add_to_links(tables, tables.rows[index])
    for index in members:
        body = body_at(tables, index)
        _add_row_impulses(body, 1.0)
        solve_with_motors(body, duration, tables.clock[0].step)


@inline
def _add_motor_rows(tables: Tables, index: int, count: int, duration: float) -> int:
    """Each starts at the impulse that its motor has in the body's solve. Return the new count of rows."""
    body = body_at(tables, index)
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if not dof.is_fixed and (dof.is_locked or (dof.is_told and dof.told_limit > 0.0)):
            most = max(motor_limit(dof), abs(dof.motor_impulse) / duration)
            goal = dof.motor_velocity if dof.is_told else dof.velocity + dof.change
            start_row(tables.rows[count], MOTOR, goal, -most, most, dof.motor_impulse)
            set_joint_end(tables, tables.rows[count], 0, index, k, 1.0)
            count += 1
    return count


@inline
def _add_row_impulses(body: Body, sign: float) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        accumulate(link.impulse, sign * load(link.row_impulse, 0))
        accumulate(link.row_total, sign * load(link.row_impulse, 0))
