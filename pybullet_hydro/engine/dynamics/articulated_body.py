"""Solves for the change in every axis's rate, by the articulated-body algorithm (Featherstone).

Each link brings a full 6 x 6 `system` and an `impulse`. The cost is linear in the number of axes, and a
single rigid body is the case of six.
"""

import math

from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import accumulate, add_matrix, add_outer, as_lanes, as_six, assign, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    Six,
    Vec,
    dot,
    get3,
    get33,
    rotate,
    scale,
    twist_at,
    unrotate,
    wrench_from,
)
from pybullet_hydro.engine.dynamics.kinematics import direction_of, group_of
from pybullet_hydro.engine.tables.guards import MOTOR_FORCE, note
from pybullet_hydro.engine.tables.records import Body

_MOTOR_HEADROOM = 2.0  # A motor of unknown limit is trusted with this many times the most that it has given.
_SLIP = 0.05  # But if it fails, its joint may slip only this far in the step [rad or m].
SAME_FORCE = 1e-9  # A motor at its limit repeats its force to rounding.


@inline
def inertia_times(link: Row, a: Vec) -> Vec:
    rotation, inertia = get33(link.rotation), get3(link.inertia)
    x, y, z = unrotate(rotation, a)
    return rotate(rotation, (inertia[0] * x, inertia[1] * y, inertia[2] * z))


@inline
def at_origin(link: Row, wrench: Six) -> Lanes:
    """Return a wrench at the link's centre of mass, about the body's origin."""
    return as_lanes(wrench_from(wrench, get3(link.arm)))


@kernel
def momentum_of(link: Row, twist: Lanes) -> Lanes:
    """Return the momentum of the link alone, with no water."""
    linear, angular = twist_at(as_six(twist), get3(link.arm))
    return at_origin(link, (scale(link.mass, linear), inertia_times(link, angular)))


@kernel
def solve(body: Body) -> None:
    """Set each link's `change`, and each axis's but for the locked ones, where it is given."""
    links, axes = body.links, body.axes
    for index in range(len(links)):
        assign(links[index].folded, 1.0, links[index].system)
        store(links[index].carried_impulse, 0, load(links[index].impulse, 0))
    for index in range(len(links) - 1, -1, -1):
        link = links[index]
        impulse = load(link.carried_impulse, 0)
        for k in range(link.first_axis + link.axes - 1, link.first_axis - 1, -1):
            axis, motion = axes[k], load(axes[k].motion, 0)
            momentum = times(link.folded, motion)
            inertia = total(momentum * motion)
            store(axis.response, 0, splat(0.0))
            if not axis.is_locked:
                mobility = 1.0 / inertia if inertia > TINY else 0.0
                axis.change = mobility * (total(motion * impulse) + axis.impulse)
                store(axis.response, 0, mobility * momentum)
                add_outer(link.folded, -mobility, momentum)
            impulse -= axis.change * momentum
        if index > 0:
            add_matrix(links[link.parent].folded, 1.0, link.folded)
            accumulate(links[link.parent].carried_impulse, impulse)
    for index in range(len(links)):
        link = links[index]
        change = load(links[link.parent].change, 0) if index > 0 else splat(0.0)
        for k in range(link.first_axis, link.first_axis + link.axes):
            axes[k].change -= total(load(axes[k].response, 0) * change)
            change += axes[k].change * load(axes[k].motion, 0)
        store(link.change, 0, change)


@kernel
def sum_reactions(body: Body) -> None:
    """Add to each link's `reaction` those of all the links that hang from it."""
    for index in range(len(body.links) - 1, 0, -1):
        accumulate(body.links[body.links[index].parent].reaction, load(body.links[index].reaction, 0))


@inline
def reaction_along(body: Body, axis: Row) -> float:
    return total(load(axis.motion, 0) * load(body.links[axis.link].reaction, 0))


@inline
def is_held(axis: Row) -> bool:
    """Return whether a motor sets the joint's rate, rather than a force on it.

    PyBullet tells only the force that a motor gave. One that gave none is off, and one that repeats its
    greatest is at its limit.
    """
    is_at_limit = axis.is_limit_known and abs(axis.motor) >= axis.strongest * (1.0 - SAME_FORCE)
    return axis.motor != 0.0 and not is_at_limit


@kernel
def solve_with_motors(body: Body, duration: float, step: float) -> None:
    """Solve one substep. A motor draws its joint to the rate that PyBullet's has, as hard as it is able."""
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.supplied = 0.0 if is_held(axis) else duration * axis.motor
        axis.impulse = duration * (axis.unseen + axis.pushed / axis.gearing + axis.driven) + axis.supplied
        axis.is_locked = axis.is_fixed or is_held(axis)
        axis.change = (axis.observed - axis.rate) * (1.0 if axis.is_fixed else 1.0 - body.row[0].chatter)
    solve(body)
    if len(body.links) == 1:
        return
    if _stop_racing(body, step):
        solve(body)
    may_let_go = True  # Once none need, those that were let go may in turn be found to race.
    while True:
        _find_holding_impulses(body)
        may_let_go = may_let_go and (_release_weakest(body, duration, step) or _stop_feeding_lag(body))
        if not (may_let_go or _stop_racing(body, step)):
            return
        solve(body)


@inline
def _find_holding_impulses(body: Body) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        store(link.reaction, 0, times(link.system, load(link.change, 0)) - load(link.impulse, 0))
    sum_reactions(body)
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        if axis.is_locked:
            axis.supplied = reaction_along(body, axis) - axis.impulse


@inline
def _stop_racing(body: Body, step: float) -> bool:
    """Hold the joints that motors at their limits would take far beyond PyBullet's, and return if any.

    Such a motor lets up as it nears its goal, which we cannot know. A light link would be there at once.
    """
    found = False
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        if axis.supplied != 0.0 and not axis.is_locked:
            sense, most = math.copysign(1.0, axis.supplied), _MOTOR_HEADROOM * axis.pace + _SLIP / step
            if sense * (axis.rate + axis.change) > most:
                axis.is_locked, axis.change = True, sense * most - axis.rate
                axis.impulse, found = axis.impulse - axis.supplied, True
    note(body, MOTOR_FORCE, found)
    return found


@inline
def _release_weakest(body: Body, duration: float, step: float) -> bool:
    """Let the most overloaded of the motors that hold go, and return if there is one.

    Only one, since the others may be overloaded merely by trying to help it.
    """
    weakest, overload = -1, 1.0
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        if axis.is_locked:
            most = axis.strongest
            if abs(axis.supplied) > most * duration and not axis.is_limit_known:
                most += min((_MOTOR_HEADROOM - 1.0) * most, _harmless_force(body, axis, step))
            if abs(axis.supplied) > overload * most * duration:
                weakest, overload = k, abs(axis.supplied) / (most * duration + TINY)
    if weakest >= 0:
        axis = body.axes[weakest]
        axis.is_locked, axis.supplied = False, axis.supplied / overload
        axis.impulse += axis.supplied
        note(body, MOTOR_FORCE, not axis.is_limit_known)
    return weakest >= 0


@inline
def _stop_feeding_lag(body: Body) -> bool:
    """Close the joints' lags if their motors would keep them up, and return whether they would.

    While motors chatter, the water lags behind their joints. That motion is not real, so motors that fed it
    would drive the body with energy from nothing. All close together: one alone would feed the others.
    """
    if body.row[0].chatter == 0.0:
        return False
    power = 0.0
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        if axis.is_locked:
            power += axis.supplied * (axis.change - (axis.observed - axis.rate))
    if power > 0.0:
        for k in range(6, len(body.axes)):
            axis = body.axes[k]
            if axis.is_locked:
                axis.change = axis.observed - axis.rate
    return power > 0.0


@inline
def _harmless_force(body: Body, axis: Row, step: float) -> float:
    """What a motor does not bear acts, in PyBullet, on the first link that has mass, and on no water.

    A free base yields to it too.
    """
    index, motion = axis.link, load(axis.motion, 0)
    while (
        body.links[index].mass == 0.0
        and index + 1 < len(body.links)
        and body.links[index + 1].parent == index
    ):
        index += 1
    mobility = 1.0 / (total(momentum_of(body.links[index], motion) * motion) + TINY)
    if body.row[0].floats_free and group_of(body.links, body.links[axis.link].parent) == 0:
        mobility += 1.0 / (_base_inertia(body, axis) + TINY)
    return _SLIP / (mobility * step * step)


@inline
def _base_inertia(body: Body, axis: Row) -> float:
    """Return a bound from below on that of the base, and what is fixed to it, along the axis."""
    inertia, along = 0.0, direction_of(axis)
    for index in range(len(body.links)):
        link = body.links[index]
        if group_of(body.links, index) == 0:
            inertia += link.mass if axis.slides else dot(along, inertia_times(link, along))
    return inertia
