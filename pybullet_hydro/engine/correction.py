"""After PyBullet's step: solves the contacts and constraints that it met again, with the true inertia.

PyBullet had only the bodies' own masses, and may have met contacts that were not forecast. Its impulses are
taken back out of the momentum that it gave, and ours are put in their place. Where its result then differs
from ours, it is given our poses and velocities.
"""

import math

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import entry, unit
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.core.vectors import (
    TINY,
    add6,
    add_scaled,
    add_scaled6,
    compose,
    get3,
    get4,
    get6,
    norm,
    put3,
    put4,
    put6,
    scale,
    turn_by,
    twist_at,
)
from pybullet_hydro.engine.coupling.bullet_limits import FAR_BEYOND, SPEED_CAP, is_past_cap, share_turned
from pybullet_hydro.engine.coupling.observer import lasting
from pybullet_hydro.engine.coupling.resets import find_resets
from pybullet_hydro.engine.dynamics.articulated_body import momentum_of, reaction_along, sum_reactions
from pybullet_hydro.engine.dynamics.equations import set_own_inertia
from pybullet_hydro.engine.dynamics.kinematics import go_back, move, propagate_changes, read_state
from pybullet_hydro.engine.dynamics.up_axis import orientation_out, six_out, vector_out
from pybullet_hydro.engine.rows.contacts import add_bounce
from pybullet_hydro.engine.rows.ends import add_to_links
from pybullet_hydro.engine.rows.groups import fill_rows, forecast_contacts, is_whirling, sort_into_groups
from pybullet_hydro.engine.rows.joints import add_joint_rows, keep_joint_impulse
from pybullet_hydro.engine.rows.mobility import apply_impulse, find_mobility, find_responses, row_velocity
from pybullet_hydro.engine.rows.preload import learn_preloads
from pybullet_hydro.engine.rows.solver import solve_rows
from pybullet_hydro.engine.tables.guards import NOTICEABLE, SPEED_LIMIT, note
from pybullet_hydro.engine.tables.records import (
    DRY,
    Body,
    Tables,
    body_at,
    is_finite,
    tables_at,
)
from pybullet_hydro.engine.tables.rows import CONSTRAINT, NORMAL

# PyBullet's result stands if it is within this share of a body's size, or this angle [rad], after the step.
# Its solver stops at about that error, and the next wrench makes up the velocity.
_NEAR = 1e-5
# A miss is judged over at least a hundredth of sqrt(radius / g) [s / sqrt(m)]. Over a ship's short step even
# 1 m/s would be near.
_BRIEFEST = 0.01 / math.sqrt(9.81)
_UNMET = 3e-3  # Ten times the change of velocity [m/s or rad/s] at which PyBullet's solver stops.
_AT_LIMIT = 0.999  # Of a constraint's `maxForce`, at which it gives way.


@entry
def correct(handle: int) -> int:
    """Return how many bodies PyBullet must be given anew. `output` then has the index of each as its id.

    Their bases' `readings` are the new ones, and each joint's `change` is what its velocity lacks.
    """
    return _correct(tables_at(handle))


@entry
def went_as_forecast(handle: int) -> bool:
    """Return whether each body that we drove is so near its predicted velocities as to need no correction."""
    return _went_as_forecast(tables_at(handle))


@inline
def _went_as_forecast(tables: Tables) -> bool:
    clock = tables.clock[0]
    for index in range(len(tables.bodies)):
        body = body_at(tables, index)
        if body.row[0].phase != DRY:
            read_state(body, tables.readings[body.row[0].first_reading :], clock.y_up)
            for k in range(len(body.dofs)):
                if _misses(body, k, body.dofs[k].predicted_velocity, clock.last_step):
                    return False
    return True


@inline
def _misses(body: Body, k: int, velocity: float, step: float) -> bool:
    """Return whether PyBullet's velocity of a dof is too far from this one."""
    base, dof = body.links[0], body.dofs[k]
    radius = math.sqrt(max(base.inertia[0], base.inertia[1], base.inertia[2]) / (base.mass + TINY))
    moved = abs(velocity - dof.measured_velocity) * max(step, _BRIEFEST * math.sqrt(radius))
    return not (dof.is_fixed or moved <= _NEAR * (radius if k < 3 else 1.0))


@inline
def _correct(tables: Tables) -> int:
    count, step = 0, tables.clock[0].last_step
    sort_into_groups(tables)
    for place in range(tables.coupling[0].groups):
        group = tables.groups[place]
        members = tables.members[group.first_member : group.first_member + group.members]
        if not _read_group(tables, members) or is_whirling(tables, members, step):
            continue
        for index in members:
            _rewind(tables, body_at(tables, index), step)
        rows = fill_rows(tables, group, step, True)
        _solve_again(tables, members, rows, step)
        forecast_contacts(tables, group, step, step)
        for index in members:
            if _adopt(tables, body_at(tables, index), step):
                tables.output[count].bullet_id[0] = index
                count += 1
    return count


@kernel
def _read_group(tables: Tables, members: Ints) -> bool:
    """Read the bodies. Return whether we drove any, and all are finite and have not been reset."""
    clock, is_driven = tables.clock[0], False
    for index in members:
        body = body_at(tables, index)
        row = body.row[0]
        if not is_finite(tables.readings, row):
            return False
        read_state(body, tables.readings[row.first_reading :], clock.y_up)
        if row.phase != DRY:
            if row.is_reset or row.was_moved or find_resets(body, clock):
                return False
            is_driven = True
    return is_driven


@unit(when=Feature.ROWS)
def _rewind(tables: Tables, body: Body, step: float) -> None:
    """Put the body at its pose of the step's start, and find its velocities by PyBullet's impulses.

    Each dof's `impulse` is then the momentum that PyBullet gave it beyond what we expected.
    """
    row, links, dofs = body.row[0], body.links, body.dofs
    if row.phase == DRY:  # It has no added mass, so PyBullet's result is right for those impulses.
        for k in range(len(dofs)):
            dofs[k].velocity = dofs[k].predicted_velocity = dofs[k].measured_velocity
        move(body, -step)
        for index in range(len(links)):
            set_own_inertia(links[index])
    else:
        put3(links[0].position, get3(links[0].last_pivot))
        go_back(body, 0.0)
    for k in range(len(dofs)):
        dofs[k].change = dofs[k].measured_velocity - dofs[k].predicted_velocity
    propagate_changes(body)
    for index in range(len(links)):
        link = links[index]
        withheld = load(link.row_withheld, 0) if row.phase != DRY else splat(0.0)
        store(link.reaction, 0, momentum_of(link, load(link.change, 0)) - withheld)
    sum_reactions(body)
    for k in range(len(dofs)):
        dofs[k].impulse = reaction_along(body, dofs[k])
    find_mobility(body, tables.mobilities[row.first_dof :])
    for i in range(len(dofs)):
        velocity = dofs[i].predicted_velocity
        for j in range(len(dofs)):
            velocity += tables.mobilities[row.first_dof + i, j] * dofs[j].impulse
        tables.velocities[0, row.first_dof + i] = velocity


@unit(when=Feature.ROWS)
def _solve_again(tables: Tables, members: Ints, rows: int, step: float) -> None:
    """The rows start at PyBullet's impulses, whose effect the velocities hold."""
    velocities, free = tables.velocities[0], tables.velocities[1]
    for index in members:
        body = body_at(tables, index)
        for k in range(len(body.links)):
            store(body.links[k].row_impulse, 0, splat(0.0))
    for index in range(rows):
        add_to_links(tables, tables.rows[index])
    find_responses(tables, 0, rows)
    count, is_settled = rows, _has_met_rows(tables, members, rows, step)
    for index in members:
        body = body_at(tables, index)
        _find_unexplained(body)
        for k in range(len(body.links)):
            link = body.links[k]
            store(link.impulse, 0, load(link.row_impulse, 0))
            store(link.row_impulse, 0, splat(0.0))
        for k in range(len(body.dofs)):
            free[body.row[0].first_dof + k] = velocities[body.row[0].first_dof + k]
            if k >= 6:
                count = add_joint_rows(tables, index, k, count, step, is_settled)
    find_responses(tables, rows, count)
    for index in range(rows):
        apply_impulse(tables, index, -tables.rows[index].impulse, free)
    for index in range(rows):
        if tables.rows[index].restitution > 0.0:
            add_bounce(tables.rows[index], row_velocity(tables, index, free), tables.coupling[0])
    solve_rows(tables, count, step)
    for index in range(rows):
        add_to_links(tables, tables.rows[index])
    for index in range(rows, count):
        keep_joint_impulse(tables, tables.rows[index], step)
    learn_preloads(tables, members, step)


@inline
def _has_met_rows(tables: Tables, members: Ints, rows: int, step: float) -> bool:
    """Return whether PyBullet's own velocities keep to each constraint and each contact that bears a load.

    Its sweeps do not converge where light links bear a great load.
    """
    measured = tables.velocities[1]
    for index in members:
        body = body_at(tables, index)
        for k in range(len(body.dofs)):
            measured[body.row[0].first_dof + k] = body.dofs[k].measured_velocity
    for index in range(rows):
        row = tables.rows[index]
        lack = row.target - row_velocity(tables, index, measured)
        is_bound = row.kind == CONSTRAINT and abs(row.impulse) < _AT_LIMIT * step * row.high
        if (is_bound and abs(lack) > _UNMET) or (
            row.kind == NORMAL and row.softness == 0.0 and lack > _UNMET
        ):
            return False
    return True


@inline
def _find_unexplained(body: Body) -> None:
    """Leave in each dof's `impulse` only what the rows do not explain. `row_impulse` must be PyBullet's."""
    if body.row[0].phase == DRY:
        return
    for index in range(len(body.links)):
        link = body.links[index]
        expected = load(link.row_total, 0) + load(link.row_withheld, 0)
        store(link.reaction, 0, expected - load(link.row_impulse, 0))
    sum_reactions(body)
    for k in range(len(body.dofs)):
        body.dofs[k].impulse += reaction_along(body, body.dofs[k])


@unit(when=Feature.ROWS)
def _adopt(tables: Tables, body: Body, step: float) -> bool:
    """Take on the solved velocities, and return whether PyBullet must be given them."""
    row, base, y_up = body.row[0], body.links[0], tables.clock[0].y_up
    solved = tables.velocities[0][row.first_dof : row.first_dof + row.dofs]
    is_cut = _keep_within_cap(body, solved)
    base_misses = joint_misses = False
    for k in range(len(body.dofs)):
        dof, misses = body.dofs[k], _misses(body, k, solved[k], step)
        base_misses, joint_misses = base_misses or (misses and k < 6), joint_misses or (misses and k >= 6)
        dof.change = solved[k] - (dof.velocity if is_cut else dof.predicted_velocity)
    if row.phase != DRY:
        _keep_correction(body, step, is_cut)
    for k in range(len(body.dofs)):
        dof, misses = body.dofs[k], base_misses if k < 6 else joint_misses
        dof.predicted_velocity = solved[k] if misses and not dof.is_fixed else dof.measured_velocity
        dof.change = dof.predicted_velocity - dof.measured_velocity
    if base_misses:
        reading, (velocity, spin) = tables.readings[row.first_reading :], get6(solved)
        turn = scale(step * share_turned(step * norm(spin)), spin)
        put3(reading, vector_out(y_up, add_scaled(get3(base.position), step, velocity)))
        put4(reading[3:], orientation_out(y_up, compose(turn_by(turn), get4(base.orientation))))
        put6(reading[7:], six_out(y_up, (velocity, spin)))
    return base_misses or joint_misses


@inline
def _keep_within_cap(body: Body, solved: Floats) -> bool:
    """Slow the body as a whole to PyBullet's limit on velocity, which our result must not get round.

    Return whether it was slowed, or whether our own velocities have run far beyond that limit.
    """
    share, has_run_away = 1.0, False
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        most = SPEED_CAP * dof.axis_scale
        if is_past_cap(dof):  # The user has raised the limit; or we have, for this step.
            most = max(most, min(abs(dof.measured_velocity), 2.0 * abs(dof.last_measured_velocity)))
        if not abs(solved[k]) < math.inf:
            solved[k], has_run_away = 0.0, True
        elif body.links[dof.link].is_dummy:
            solved[k] = min(max(solved[k], -most), most)
        elif abs(solved[k]) > most:
            share = min(share, most / abs(solved[k]))
        has_run_away = has_run_away or not abs(dof.velocity) < FAR_BEYOND * most
    for k in range(len(solved)):
        solved[k] *= share
    note(body, SPEED_LIMIT, share < 1.0 - NOTICEABLE)
    return has_run_away or share < 1.0


@inline
def _keep_correction(body: Body, step: float, is_cut: bool) -> None:
    """Add each dof's `change` to our own state, and update the disturbance estimate."""
    row = body.row[0]
    row.has_energy_limit, row.final_energy = False, math.inf  # Its group's bodies pass energy among them.
    propagate_changes(body)
    for index in range(len(body.links)):
        link = body.links[index]
        change = twist_at(as_six(load(link.change, 0)), get3(link.arm))
        put6(link.last_twist, add6(get6(link.last_twist), change))
        put6(link.acceleration, add_scaled6(get6(link.acceleration), 1.0 / step, change))
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.velocity += dof.change
        measured = 0.0 if dof.is_fixed or is_cut else dof.disturbance_estimate + dof.impulse / step
        dof.disturbance_estimate, dof.disturbance_measured = (
            lasting(measured, measured, dof.disturbance_measured),
            measured,
        )
