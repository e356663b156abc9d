"""Finds the rows' impulses: a linear complementarity problem, with Coulomb's cone for friction.

Projected Gauss-Seidel sweeps find which rows are at their bounds. Alone they converge too slowly where a
light body is held far from its centre or bears a heavy one, so conjugate gradients then solve the other rows.
This is the subspace minimisation of Morales, Nocedal and Smelyanskiy (2008).
"""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.engine.rows.mobility import apply_impulse, row_velocity
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.engine.tables.rows import FRICTION, NORMAL, Row

_CLOSE = 1e-6  # A velocity error that needs no mending [m/s or rad/s].
_TOUCHING, _SLIPPING = 1e-3, 1e-5  # The greatest speed of parting, and the least of sliding [m/s].
_RUNAWAY = 3e3  # Times the first sweep's change. Rows that agree need less, up to a mass ratio of that size.
_FURTHER = 30.0  # That much more is allowed where the rows are thereby solved, as on a long lever.
_COMPLIANCE, _COMPLIANT_ROUNDS = 1e-2, 3  # Of a row's mobility. Together they act like 300 sweeps.
_LONGEST = 1e8  # Of a gradient step, in sweeps. A longer one could not be taken back to rounding.
_ROUNDS = 24  # Each settles at least one bound. Fifty sweeps in all are also PyBullet's default.
_MOST_GRADIENTS = 64  # In a round. A rigid body needs at most six, so this serves a chain of ten.
_INSIDE = 1.0 - 1e-9  # Of the cone's radius: a friction within this sticks.


@unit(when=Feature.ROWS)
def solve_rows(tables: Tables, count: int, duration: float) -> None:
    """Change so many rows' impulses, and the first line of `velocities`, which holds their effect."""
    _iterate(tables, count, duration)
    if _spread_loads(tables, count, duration):
        _iterate(tables, count, duration)


@kernel
def _iterate(tables: Tables, count: int, duration: float) -> None:
    """Rows may contradict each other, as a contact does a constraint that holds a part too near.

    Their exact solution is then a fight with no bound. So if the impulses run away, start again, and let each
    round's change be only that of slightly compliant rows.
    """
    for index in range(count):
        tables.rows[index].first_impulse = tables.rows[index].impulse
    most, compliance, rounds = _RUNAWAY * _sweep(tables, count, duration), 0.0, _ROUNDS
    while rounds > 0 and most > _RUNAWAY * _CLOSE:
        if not _sweep(tables, count, duration) > _CLOSE:
            return
        is_solved = _solve_free_rows(tables, count, duration, compliance)
        rounds -= 1
        if compliance == 0.0 and _has_run_away(tables, count, most * (_FURTHER if is_solved else 1.0)):
            for index in range(count):
                _set_impulse(tables, index, tables.rows[index].first_impulse)
            compliance, rounds = _COMPLIANCE, _COMPLIANT_ROUNDS
        if not _sweep(tables, count, duration) > _CLOSE:
            return


@inline
def _has_run_away(tables: Tables, count: int, most: float) -> bool:
    for index in range(count):
        row = tables.rows[index]
        if not abs(row.impulse - row.first_impulse) * row.mobility <= most:
            return True
    return False


@inline
def _spread_loads(tables: Tables, count: int, duration: float) -> bool:
    """Where two faces slip, share their load evenly as a new start. Return whether any do.

    Rigid bodies leave the shares open. The sweeps may load one corner, and let a gripped part pivot on it.
    """
    rows, first, found = tables.rows, 0, False
    while first < count and rows[first].kind == NORMAL:
        end, touching, load, slips = first, 0, 0.0, False
        while end < count and rows[end].kind == NORMAL and rows[end].pair == rows[first].pair:
            rows[end].is_free = _error(tables, end, duration) > -_TOUCHING
            if rows[end].is_free:
                slip = abs(_error(tables, end + 1, duration)) + abs(_error(tables, end + 2, duration))
                slips = slips or (slip > _SLIPPING and rows[end].friction > 0.0)
                touching, load = touching + 1, load + rows[end].impulse
            end += 3
        is_spread = slips and touching > 2 and load > 0.0
        for index in range(first, end, 3):
            row = rows[index]
            row.shared_impulse = load / touching if is_spread and row.is_free else row.impulse
        first, found = end, found or is_spread
    for index in range(0, first if found else 0, 3):
        _set_impulse(tables, index, rows[index].shared_impulse)
    return found


@inline
def _softness(tables: Tables, row: Row, duration: float) -> float:
    return row.softness * tables.clock[0].step / duration


@inline
def _error(tables: Tables, index: int, duration: float) -> float:
    row = tables.rows[index]
    return (
        row.target
        - row_velocity(tables, index, tables.velocities[0])
        - _softness(tables, row, duration) * row.impulse
    )


@kernel
def _set_impulse(tables: Tables, index: int, impulse: float) -> float:
    """Return the size of the change of velocity along the row."""
    row = tables.rows[index]
    change, row.impulse = impulse - row.impulse, impulse
    if change != 0.0:
        apply_impulse(tables, index, change, tables.velocities[0])
    return abs(change) * row.mobility


@kernel
def _sweep(tables: Tables, count: int, duration: float) -> float:
    """Visit each row once, and return the greatest change of velocity."""
    rows, worst = tables.rows, 0.0
    for index in range(count):
        row = rows[index]
        if row.kind == FRICTION:
            continue
        wanted = row.impulse
        if row.mobility > TINY:
            wanted += _error(tables, index, duration) / (row.mobility + _softness(tables, row, duration))
        low, high = duration * row.low, duration * row.high
        row.is_free = low < wanted < high and row.mobility > TINY
        worst = max(worst, _set_impulse(tables, index, min(max(wanted, low), high)))
        if row.kind == NORMAL:
            worst = max(worst, _update_friction(tables, index + 1, row.friction * row.impulse, duration))
    return worst


@inline
def _update_friction(tables: Tables, index: int, most: float, duration: float) -> float:
    """Both tangents take the same step length. Only then does a sliding contact's force oppose its slip."""
    first, second = tables.rows[index], tables.rows[index + 1]
    mobility, x, y = max(first.mobility, second.mobility), 0.0, 0.0
    if most > 0.0 and mobility > TINY:
        x = first.impulse + _error(tables, index, duration) / mobility
        y = second.impulse + _error(tables, index + 1, duration) / mobility
    size = math.sqrt(x * x + y * y)
    share = most / size if size > most else 1.0
    for row in (first, second):
        row.is_free, row.low, row.high = (
            size < _INSIDE * most and row.mobility > TINY,
            -most / duration,
            most / duration,
        )
    return max(_set_impulse(tables, index, share * x), _set_impulse(tables, index + 1, share * y))


@kernel
def _solve_free_rows(tables: Tables, count: int, duration: float, compliance: float) -> bool:
    """Conjugate gradients on the free rows, until one meets a bound. Return whether they were solved."""
    rows, squared = tables.rows, 0.0
    for index in range(count):
        row = rows[index]
        if row.is_free:
            row.residual = _error(tables, index, duration)
            row.direction = row.residual / (row.mobility + _softness(tables, row, duration))
            squared += row.residual * row.direction
    for _ in range(_MOST_GRADIENTS):
        curvature, room = _multiply(tables, count, duration, compliance)
        length = min(squared / (curvature + TINY), room) if curvature > 0.0 else room
        length = min(length, _LONGEST)
        if not 0.0 < length < math.inf:
            return False
        before, squared, worst = squared, 0.0, 0.0
        for index in range(count):
            row = rows[index]
            if row.is_free:
                _set_impulse(tables, index, row.impulse + length * row.direction)
                row.residual -= length * row.product
                squared += row.residual**2 / (row.mobility + _softness(tables, row, duration))
                worst = max(worst, abs(row.residual))
        if length == room or worst < 0.1 * _CLOSE:
            return length < room
        for index in range(count):
            row = rows[index]
            if row.is_free:
                row.direction *= squared / before
                row.direction += row.residual / (row.mobility + _softness(tables, row, duration))
    return False


@inline
def _multiply(tables: Tables, count: int, duration: float, compliance: float) -> tuple[float, float]:
    """Set each free row's `product`. Return the direction's curvature, and the room within the bounds."""
    rows, change, curvature, room = tables.rows, tables.velocities[1], 0.0, math.inf
    for index in range(count):
        row = rows[index]
        for end in range(2):
            for k in range(row.first_dof[end], row.first_dof[end] + row.dofs[end]):
                change[k] = 0.0
    for index in range(count):
        if rows[index].is_free:
            apply_impulse(tables, index, rows[index].direction, change)
    for index in range(count):
        row = rows[index]
        if row.is_free:
            row.product = (
                row_velocity(tables, index, change)
                + (_softness(tables, row, duration) + compliance * row.mobility) * row.direction
            )
            curvature += row.direction * row.product
            if row.direction != 0.0:
                room = min(
                    room,
                    (duration * (row.high if row.direction > 0.0 else row.low) - row.impulse) / row.direction,
                )
    return curvature, room
