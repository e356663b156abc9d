"""Solves a substep with PyBullet's joint motors: each holds its joint's velocity, within its force limit."""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import times
from pybullet_hydro.core.simd.lanes import load, store, total
from pybullet_hydro.core.vectors import TINY, dot
from pybullet_hydro.engine.dynamics.articulated_body import (
    inertia_times,
    momentum_of,
    reaction_along,
    solve,
    sum_reactions,
)
from pybullet_hydro.engine.dynamics.kinematics import direction_of, group_of
from pybullet_hydro.engine.dynamics.motors import is_held, motor_limit, steady_force
from pybullet_hydro.engine.tables.guards import MOTOR_FORCE, note
from pybullet_hydro.engine.tables.records import Body, Dof

_OVERSPEED = 2.0  # With no command to go by, our joint may go this many times as fast as PyBullet's.
_SLIP = (
    0.05  # Should a motor not give what it is trusted with, its joint may slip this far in a step [rad or m].
)
_ROUNDS = 4  # Of releasing motors and letting them hold again. That can cycle, but seldom needs a second.


@unit
def solve_with_motors(body: Body, duration: float, step: float) -> None:
    """Solve one substep. Each motor drives its joint to its `motor_velocity`, within its force limit."""
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.motor_impulse = 0.0 if is_held(dof) else duration * steady_force(dof)
        dof.impulse = (
            duration * (dof.disturbance_estimate + dof.external_force / dof.axis_scale + dof.drivetrain_force)
            + dof.motor_impulse
        )
        dof.is_locked, dof.is_at_dummy_limit = dof.is_fixed or is_held(dof), False
        dof.change = (dof.measured_velocity if k < 6 else dof.motor_velocity) - dof.velocity
        if not (dof.is_fixed or dof.is_told):
            dof.change *= 1.0 - body.row[0].chatter
    solve(body)
    if len(body.links) > 1:
        _limit_motors(body, duration, step)


@unit(when=Feature.JOINTS)
def _limit_motors(body: Body, duration: float, step: float) -> None:
    """Solve again until no motor exceeds its force limit, and find each joint's reaction."""
    has_arrived = _hold_arrived(body)
    if _limit_overspeed(body, step) or has_arrived:
        solve(body)
    may_release, rounds = True, 1  # Once no motor is overloaded, the joints that were released may overspeed.
    while True:
        _find_holding_impulses(body)
        may_release = may_release and (_release_overloaded(body, duration, step) or _close_driven_lags(body))
        if not may_release:
            if _hold_arrived(body):
                may_release, rounds = rounds < _ROUNDS, rounds + 1
            elif not (_limit_overspeed(body, step) or _limit_dummies(body)):
                return
        solve(body)


@inline
def _is_locked_by_motor(dof: Dof) -> bool:
    return dof.is_locked and not (dof.is_fixed or dof.is_at_dummy_limit)


@inline
def _limit_dummies(body: Body) -> bool:
    """Lock the dummies' joints that would pass their `dummy_limit`. Return whether any."""
    found = False
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        velocity = dof.velocity + dof.change
        if abs(velocity) > dof.dummy_limit and not dof.is_locked:
            dof.change = math.copysign(dof.dummy_limit, velocity) - dof.velocity
            dof.is_locked = dof.is_at_dummy_limit = found = True
    return found


@inline
def _find_holding_impulses(body: Body) -> None:
    """Set each link's `reaction`, and the `motor_impulse` that each locked joint needs."""
    for index in range(len(body.links)):
        link = body.links[index]
        store(link.reaction, 0, times(link.effective_inertia, load(link.change, 0)) - load(link.impulse, 0))
    sum_reactions(body)
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if _is_locked_by_motor(dof):
            dof.motor_impulse = reaction_along(body, dof) - dof.impulse


@inline
def _hold_arrived(body: Body) -> bool:
    """Lock the joints that a motor's whole force would take past its goal velocity. Return whether any."""
    found = False
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        lack = dof.motor_velocity - dof.velocity
        if dof.is_told and not dof.is_locked and dof.motor_impulse * (dof.change - lack) > 0.0:
            dof.is_locked, dof.change = True, lack
            dof.impulse, found = dof.impulse - dof.motor_impulse, True
    return found


@inline
def _limit_overspeed(body: Body, step: float) -> bool:
    """Lock the joints that saturated motors would drive far beyond PyBullet's speed. Return whether any.

    Such a motor eases off near its target. Where we are not told that, a light link would reach that at once.
    """
    found = False
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if dof.motor_impulse != 0.0 and not (dof.is_locked or dof.is_told):
            sense, most = (
                math.copysign(1.0, dof.motor_impulse),
                _OVERSPEED * dof.speed_bound + _SLIP / step,
            )
            if sense * (dof.velocity + dof.change) > most:
                dof.is_locked, dof.change = True, sense * most - dof.velocity
                dof.impulse, found = dof.impulse - dof.motor_impulse, True
    note(body, MOTOR_FORCE, found)
    return found


@inline
def _release_overloaded(body: Body, duration: float, step: float) -> bool:
    """Unlock the joint whose motor is most overloaded, at its force limit. Return whether there is one.

    Only one is unlocked, since the others may be overloaded merely by sharing its load.
    """
    worst, overload = -1, 1.0
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if _is_locked_by_motor(dof):
            most, shown = motor_limit(dof), dof.peak_motor_force
            if abs(dof.motor_impulse) > shown * duration and not (dof.is_told or dof.is_limit_known):
                most = min(most, shown + _harmless_force(body, dof, step))
            if abs(dof.motor_impulse) > overload * most * duration:
                worst, overload = k, abs(dof.motor_impulse) / (most * duration + TINY)
    if worst >= 0:
        dof = body.dofs[worst]
        dof.is_locked, dof.motor_impulse = False, dof.motor_impulse / overload
        dof.impulse += dof.motor_impulse
        note(body, MOTOR_FORCE, not (dof.is_told or dof.is_limit_known))
    return worst >= 0


@inline
def _close_driven_lags(body: Body) -> bool:
    """Remove the joints' velocity lags if the motors would do work to sustain them. Return whether so.

    While motors chatter, our joint velocities lag behind PyBullet's. That difference is not real motion, so
    work done on it would be spurious energy. All lags close together: closing one alone would drive the
    others.
    """
    if body.row[0].chatter == 0.0:
        return False
    power = 0.0
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if _is_locked_by_motor(dof):
            power += dof.motor_impulse * (dof.change - (dof.motor_velocity - dof.velocity))
    if power > 0.0:
        for k in range(6, len(body.dofs)):
            dof = body.dofs[k]
            if _is_locked_by_motor(dof):
                dof.change = dof.motor_velocity - dof.velocity
    return power > 0.0


@inline
def _harmless_force(body: Body, dof: Dof, step: float) -> float:
    """Return the shortfall of motor force at which the joint would slip by `_SLIP` in one step.

    In PyBullet that force acts on the first link that has mass, with no added mass. A free base yields to it
    too.
    """
    index, motion = dof.link, load(dof.motion, 0)
    while (
        body.links[index].mass == 0.0
        and index + 1 < len(body.links)
        and body.links[index + 1].parent == index
    ):
        index += 1
    mobility = 1.0 / (total(momentum_of(body.links[index], motion) * motion) + TINY)
    if body.row[0].floats_free and group_of(body.links, body.links[dof.link].parent) == 0:
        mobility += 1.0 / (_base_inertia(body, dof) + TINY)
    return _SLIP / (mobility * step * step)


@inline
def _base_inertia(body: Body, dof: Dof) -> float:
    """Return a lower bound on the inertia, along the dof, of the base and the links fixed to it."""
    inertia, along = 0.0, direction_of(dof)
    for index in range(len(body.links)):
        link = body.links[index]
        if group_of(body.links, index) == 0:
            inertia += link.mass if dof.slides else dot(along, inertia_times(link, along))
    return inertia
