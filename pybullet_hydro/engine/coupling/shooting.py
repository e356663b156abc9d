"""Plays through PyBullet's own substeps (`numSubSteps`), and corrects the wrenches until they end as meant.

A wrench keeps its direction through those substeps while the links turn under it. On a slender link a
torque across it then becomes one about it, and what PyBullet gains so would pass for a contact's blow.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.matrices import as_six, assign
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import (
    TINY,
    add_scaled6,
    dot,
    get3,
    get6,
    norm,
    put6,
    scale,
    twist_at,
)
from pybullet_hydro.engine.coupling.bullet_limits import MOST_TURN, cap_of, reach_of, share_turned
from pybullet_hydro.engine.dynamics.articulated_body import at_origin, inertia_times, solve
from pybullet_hydro.engine.dynamics.equations import known_wrench, own_turning, set_own_inertia
from pybullet_hydro.engine.dynamics.kinematics import (
    fastest_spin,
    find_drifts,
    move,
    net_turn,
    read_state,
    spread_changes,
    spread_rates,
)
from pybullet_hydro.engine.tables.records import Body

_TRIES = 6  # Where the corrections converge at all, each gains about a digit.
_CLOSE, _NEAR = 1e-4, 0.3  # Misses, as shares of the motion: one not worth correcting, and one to settle for.


@kernel
def rehearse(body: Body, clock: Row, readings: Floats, to_pose: bool) -> bool:
    """Correct each link's `given` until PyBullet makes each axis's `travel`, or else ends at its `aim`.

    Set `expected` to the rate at which it then ends, and return whether that will do. The links must be as
    PyBullet has them now.
    """
    reach, is_tame = reach_of(clock.host_substeps), False
    for index in range(len(body.links)):
        assign(body.links[index].kept, 1.0, body.links[index].system)
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.kept_rate, axis.change = axis.rate, axis.aim
    size, least, gain = _size_of_change(body), math.inf, 1.0
    for _ in range(_TRIES):
        _play(body, clock)
        for k in range(len(body.axes)):
            axis = body.axes[k]
            is_steered = to_pose and not (axis.is_gripped or axis.is_fixed)
            lack = reach * (axis.travel - axis.played) / clock.step if is_steered else axis.aim - axis.rate
            axis.change = 0.0 if axis.is_fixed else lack
        miss = _size_of_change(body)
        if miss < least or least == math.inf:
            least = miss if miss < math.inf else 1.0 / TINY
            is_tame = not to_pose or fastest_spin(body) * clock.step < MOST_TURN * clock.host_substeps
            _keep_as_best(body, clock.step)
        else:
            gain *= 0.5
        read_state(body, readings, clock.y_up)
        if least <= _CLOSE * size:
            break
        for index in range(len(body.links)):
            link = body.links[index]
            put6(link.given, add_scaled6(get6(link.best), gain, get6(link.amends)))
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.system, 1.0, link.kept)
        put6(link.given, get6(link.best))
    for k in range(len(body.axes)):
        body.axes[k].rate = body.axes[k].kept_rate
    return is_tame and least <= _NEAR * size


@kernel
def _size_of_change(body: Body) -> float:
    """Weigh a spin by the link's greatest moment, since it is that about the least which runs away."""
    spread_changes(body)
    squared = 0.0
    for index in range(len(body.links)):
        link = body.links[index]
        linear, angular = twist_at(as_six(load(link.change, 0)), get3(link.arm))
        moment = max(link.inertia[0], link.inertia[1], link.inertia[2])
        squared += link.mass * dot(linear, linear) + moment * dot(angular, angular)
    return math.sqrt(squared)


@inline
def _keep_as_best(body: Body, step: float) -> None:
    """The amends are the momentum that each link lacks at the end, spread over the step."""
    for index in range(len(body.links)):
        link = body.links[index]
        linear, angular = twist_at(as_six(load(link.change, 0)), get3(link.arm))
        put6(link.best, get6(link.given))
        put6(link.amends, (scale(link.mass / step, linear), scale(1.0 / step, inertia_times(link, angular))))
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.expected, axis.best_played = axis.rate, axis.played
        axis.sway = abs(axis.played / step - axis.rate)


@kernel
def _play(body: Body, clock: Row) -> None:
    """Leave the links and the axes' rates as PyBullet's step would, if nothing touches the body."""
    duration = clock.step / clock.host_substeps
    for k in range(len(body.axes)):
        body.axes[k].rate, body.axes[k].played = body.axes[k].observed, 0.0
    for _ in range(clock.host_substeps):
        find_drifts(body)
        for index in range(len(body.links)):
            link = body.links[index]
            set_own_inertia(link)
            wrench = own_turning(link) + known_wrench(link, clock.gravity) + at_origin(link, get6(link.given))
            store(link.impulse, 0, duration * wrench)
        for k in range(len(body.axes)):
            axis = body.axes[k]
            force = axis.unseen + axis.pushed / axis.gearing + axis.motor_assumed - axis.withheld
            axis.impulse, axis.is_locked = duration * force, axis.is_fixed or axis.is_gripped
            axis.change = axis.aim - axis.rate if axis.is_gripped else 0.0
        solve(body)
        for k in range(len(body.axes)):
            axis = body.axes[k]
            most = cap_of(axis)
            axis.rate = axis.change = min(max(axis.rate + axis.change, -most), most)
        _cut_turns_short(body, duration)
        move(body, duration)
        for k in range(len(body.axes)):
            axis = body.axes[k]
            axis.played, axis.rate = axis.played + duration * axis.rate, axis.change
        spread_rates(body)
    x, y, z = body.axes[3], body.axes[4], body.axes[5]
    x.played, y.played, z.played = net_turn(body, (x.played, y.played, z.played))


@inline
def _cut_turns_short(body: Body, duration: float) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        first = link.first_axis + link.axes - 3
        if link.axes >= 3 and not (body.axes[first].slides or body.axes[first + 2].slides):
            x, y, z = body.axes[first], body.axes[first + 1], body.axes[first + 2]
            share = share_turned(duration * norm((x.rate, y.rate, z.rate)))
            x.rate, y.rate, z.rate = share * x.rate, share * y.rate, share * z.rate
