"""Tells when the user has set a pose or a velocity, and how much of the body's history that makes void."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import Six, dot, get3, get4, get33, norm, rotate6, sub, turn_between
from pybullet_hydro.engine.dynamics.kinematics import direction_of
from pybullet_hydro.engine.tables.records import Body, Clock, Dof, Link

_FAITHFUL_TURN = 0.7  # Safely less than the turn in a step that PyBullet cuts short.
NEAR_POSE = 0.01  # Of a hull's size: a smaller move changes its wet shape no more than a brisk step does.
_NEAR_SPEED = 0.1  # A change by this share of a speed turns the course by under 6 degrees.
_SLOW = 0.01  # A Froude number at which a hull leaves no wake or wave worth remembering.
_JOLT = 0.02  # A turn [rad] that contacts may make and unmake between PyBullet's own substeps.


@unit
def find_resets(body: Body, clock: Clock) -> bool:
    """Mark each link that `was_set`: its joint moved otherwise than its velocity says. Return whether any."""
    found = False
    for index in range(len(body.links)):
        link = body.links[index]
        link.was_set = link.dofs > 0 and _was_set(body, link, clock)
        found = found or link.was_set
    return found


@inline
def _was_set(body: Body, link: Link, clock: Clock) -> bool:
    step, substeps, moved, spin = clock.last_step, clock.bullet_substeps, _travel(body, link), 0.0
    blur = 1e-7 + 1e-14 * norm(get3(link.position)) / step
    for k in range(link.first_dof, link.first_dof + link.dofs):
        spin += 0.0 if body.dofs[k].slides else body.dofs[k].measured_velocity ** 2
    for k in range(link.first_dof, link.first_dof + link.dofs):
        dof = body.dofs[k]
        is_told_by_travel = dof.is_checked and (dof.slides or spin * step * step < _FAITHFUL_TURN**2)
        if body.row[0].was_moved and (substeps > 1 or not is_told_by_travel):
            return True
        if is_told_by_travel:
            slack = blur + 1e-6 * abs(dof.measured_velocity)
            if substeps > 1:  # The velocity then varied within the step, by unknown amounts.
                slack += abs(dof.measured_velocity - dof.last_measured_velocity) + dof.velocity_spread
                slack += abs(dof.measured_velocity - dof.predicted_velocity)
                slack += (
                    0.05 * abs(dof.measured_velocity) + clock.gravity * step if dof.slides else _JOLT / step
                )
            if abs(_along(dof, moved) / step - dof.measured_velocity) > slack:
                return True
    return False


@inline
def _travel(body: Body, link: Link) -> Six:
    """Return the shift and the turn of a link on its parent since the last step's start, in world axes."""
    moved = (
        sub(get3(link.local_pivot), get3(link.last_pivot)),
        turn_between(get4(link.last_orientation), get4(link.local_orientation)),
    )
    return rotate6(get33(body.links[link.parent].rotation), moved) if link.parent >= 0 else moved


@inline
def _along(dof: Dof, travel: Six) -> float:
    return dot(direction_of(dof), travel[0] if dof.slides else travel[1])


@inline
def keeps_history(body: Body, clock: Clock) -> bool:
    """Return whether the body's history holds. It does unless its base has jumped. No state changes."""
    was_set = find_resets(body, clock)
    return not body.row[0].is_reset and not (was_set and _find_jumps(body, clock))


@unit
def _find_jumps(body: Body, clock: Clock) -> bool:
    """Return whether the base has jumped. A joint that has voids only the history of the hulls beyond it."""
    size = 0.0
    for index in range(len(body.parts)):
        size = max(size, body.parts[index].diameter)
    for index in range(len(body.links)):
        link = body.links[index]
        link.has_jumped = link.was_set and _has_jumped(body, link, clock, size)
        link.has_jumped = link.has_jumped or (index > 0 and body.links[link.parent].has_jumped)
    for index in range(len(body.parts)):
        body.parts[index].is_reset = body.links[body.parts[index].link].has_jumped
    return body.links[0].has_jumped


@inline
def take_resets(body: Body) -> None:
    """Take the velocities that the user has set as given, and not as momentum."""
    for index in range(len(body.links)):
        link = body.links[index]
        if link.was_set:
            body.row[0].has_energy_limit, body.row[0].final_energy = False, math.inf
            for k in range(link.first_dof, link.first_dof + link.dofs):
                dof = body.dofs[k]
                lead = 0.0 if link.has_jumped else dof.velocity - dof.predicted_velocity
                dof.velocity, dof.predicted_velocity = dof.measured_velocity + lead, dof.measured_velocity


@kernel
def _has_jumped(body: Body, link: Link, clock: Clock, size: float) -> bool:
    """Return whether the link's dofs are far from where, or how fast, the last step left them."""
    step, moved = clock.last_step, _travel(body, link)
    shift = change = speed = 0.0
    for k in range(link.first_dof, link.first_dof + link.dofs):
        dof = body.dofs[k]
        travel, lever = _along(dof, moved), 1.0 if dof.slides else size
        miss = min(abs(travel - step * dof.measured_velocity), abs(travel - step * dof.predicted_velocity))
        shift += (lever * miss) ** 2
        change += (lever * (dof.measured_velocity - dof.predicted_velocity)) ** 2
        speed += (lever * dof.predicted_velocity) ** 2
    return not (
        math.sqrt(shift) <= NEAR_POSE * size
        and is_near_speed(math.sqrt(change), math.sqrt(speed), size, clock.gravity)
    )


@kernel
def is_near_speed(change: float, speed: float, size: float, gravity: float) -> bool:
    """Return whether a hull of this size keeps its wake when its velocity changes by so much [m/s]."""
    return change <= _NEAR_SPEED * speed + _SLOW * math.sqrt(gravity * size)
