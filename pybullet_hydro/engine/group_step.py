"""The step of bodies that contacts or constraints join. They take their substeps together, and share one solve."""

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.dynamics.motors import motor_limit
from pybullet_hydro.engine.integrate import LIMITER_STEPS, Outcome, count_pieces, solve_substep, take_substep
from pybullet_hydro.engine.loads.hull import evaluate_loads
from pybullet_hydro.engine.rows.contacts import add_bounce
from pybullet_hydro.engine.rows.ends import add_to_links, set_joint_end, start_row
from pybullet_hydro.engine.rows.groups import fill_rows, sort_into_groups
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


@unit(when=Feature.ROWS)
def integrate_groups(tables: Tables) -> None:
    """Begin the step of each group's bodies and integrate them, leaving `finish_coupled` to be called on each."""
    sort_into_groups(tables)
    for place in range(tables.coupling[0].groups):
        group = tables.groups[place]
        if group.first_contact >= 0 or group.first_constraint >= 0:
            members = tables.members[group.first_member : group.first_member + group.members]
            for index in members:
                _begin(tables, body_at(tables, index))
            _integrate(tables, members, fill_rows(tables, group, tables.clock[0].step, False))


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
    row.has_history, row.is_coupled, row.is_wet = begin_step(tables, body), True, False
    row.is_group_loaded = row.matches_pose = False
    if not row.has_history:
        clear_preloads(body)


@inline
def _integrate(tables: Tables, members: Ints, rows: int) -> None:
    """As `integrate`, with substeps that suit every body. The rows keep the directions of the step's start."""
    clock = tables.clock[0]
    remaining, substeps, duration = clock.step, 0, clock.step
    while remaining > 0.0:
        elapsed = clock.step - remaining
        pieces, is_loaded, is_owed = _evaluate(tables, members, remaining, substeps)
        if substeps == 0 and pieces == 1 and not (is_loaded or is_owed):
            return
        for index in range(rows):  # The last impulses are the first guess.
            tables.rows[index].impulse *= remaining / pieces / duration
        duration, matches_pose = remaining / pieces, substeps > 0 or pieces > 1
        for index in members:
            body = body_at(tables, index)
            body.row[0].is_group_loaded, body.row[0].matches_pose = is_loaded, matches_pose
            _solve(tables, body, _substep(body, clock, elapsed, duration))
        _solve_rows(tables, members, rows, duration, substeps == 0)
        for index in members:
            body = body_at(tables, index)
            _take(tables, body, _substep(body, clock, elapsed, duration))
            body.row[0].last_substep, body.row[0].has_history = duration, True
        remaining, substeps = (remaining - duration if pieces > 1 else 0.0), substeps + 1


@inline
def _substep(body: Body, clock: Clock, elapsed: float, duration: float) -> Substep:
    row = body.row[0]
    interval = row.last_substep if row.has_history else clock.step
    return Substep(
        time_of(body, clock) + elapsed, elapsed, duration, interval, row.has_history, row.matches_pose
    )


@kernel
def _evaluate(tables: Tables, members: Ints, remaining: float, substeps: int) -> tuple[int, bool, bool]:
    """Find the loads. Return the pieces that the rest of the step needs, and whether any body is loaded, or any
    is POSE_MATCHED."""
    clock, pieces, is_loaded, is_owed = tables.clock[0], 1, False, False
    for index in members:
        body = body_at(tables, index)
        row, substep = body.row[0], _substep(body, clock, clock.step - remaining, remaining)
        drop_foci(tables, body)
        rate, is_wet = evaluate_loads(
            tables, body, substep.time, substep.interval, row.has_history, remaining
        )
        row.is_wet = row.is_wet or is_wet
        is_loaded, is_owed = is_loaded or row.is_wet or row.devices > 0, is_owed or row.phase == POSE_MATCHED
        rate = max(
            rate,
            device_rate(body, clock.gravity),
            turning_rate(body) if row.is_wet or row.devices > 0 else 0.0,
        )
        most = MOST_SUBSTEPS if is_wet or substeps >= MOST_SUBSTEPS else MOST_SUBSTEPS**2
        note(body, SUBSTEPS, is_wet and rate * clock.step > most)
        pieces = max(pieces, count_pieces(remaining, rate, most / clock.step))
    return pieces, is_loaded, is_owed


@unit(when=Feature.ROWS)
def _solve(tables: Tables, body: Body, substep: Substep) -> None:
    body.row[0].bias_share = 1.0 / max(turning_rate(body) * substep.duration, 1.0)
    drop_foci(tables, body)
    solve_substep(tables, body, substep)


@unit(when=Feature.ROWS)
def _take(tables: Tables, body: Body, substep: Substep) -> None:
    if substep.matches_pose or body.row[0].is_moored:
        body.row[0].limiter_steps_left = LIMITER_STEPS
    take_substep(tables, body, substep)


@unit(when=Feature.ROWS)
def _solve_rows(tables: Tables, members: Ints, rows: int, duration: float, is_first: bool) -> None:
    """Add the rows' impulses to the equations of bodies that have been solved without them, and solve again."""
    velocities, count = tables.velocities[0], rows
    for index in members:
        body = body_at(tables, index)
        first = body.row[0].first_dof
        find_mobility(body, tables.mobilities[first:])
        for k in range(len(body.dofs)):
            dof = body.dofs[k]
            velocities[first + k] = dof.velocity + dof.change
            if k >= 6 and (dof.is_locked or (dof.is_told and dof.told_limit > 0.0)):
                # A motor is a row too. Its impulse so far has acted already.
                most = max(motor_limit(dof), abs(dof.motor_impulse) / duration)
                goal = dof.motor_velocity if dof.is_told else velocities[first + k]
                start_row(tables.rows[count], MOTOR, goal, -most, most, dof.motor_impulse)
                set_joint_end(tables, tables.rows[count], 0, index, k, 1.0)
                count += 1
        for k in range(len(body.links)):
            store(body.links[k].row_impulse, 0, splat(0.0))
    find_responses(tables, count)
    for index in range(rows if is_first else 0):
        if tables.rows[index].restitution > 0.0:
            add_bounce(tables.rows[index], row_velocity(tables, index, velocities), tables.coupling[0])
    for index in range(rows):
        apply_impulse(tables, index, tables.rows[index].impulse, velocities)
    solve_rows(tables, count, duration)
    for index in range(rows):
        add_to_links(tables, tables.rows[index])
    for index in members:
        body = body_at(tables, index)
        for k in range(len(body.links)):
            link = body.links[k]
            accumulate(link.impulse, load(link.row_impulse, 0))
            accumulate(link.row_total, load(link.row_impulse, 0))
        solve_with_motors(body, duration, tables.clock[0].step)
