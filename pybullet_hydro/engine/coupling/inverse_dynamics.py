"""Finds the wrenches with which PyBullet's own step ends where ours did."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six, assign
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    dot6,
    force_at,
    get3,
    get6,
    get33,
    norm,
    put6,
    scale,
    sub,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP, cap_of, is_past_cap, reach_of
from pybullet_hydro.engine.coupling.shooting import rehearse
from pybullet_hydro.engine.devices.carriage import is_carried
from pybullet_hydro.engine.dynamics.articulated_body import is_held, momentum_of, solve
from pybullet_hydro.engine.dynamics.equations import known_wrench, own_turning, set_own_inertia
from pybullet_hydro.engine.dynamics.kinematics import (
    direction_of,
    find_drifts,
    net_turn,
    pivot_of,
    spread_changes,
)
from pybullet_hydro.engine.tables.guards import JOINT_LOAD, LANDING, MOTOR_LOAD, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import Body

_BRISK_SWING = 0.3  # In a step [rad].
_SETTLING = 16  # Steps. With ten substeps, the swing of PyBullet's velocity falls to 4% in as many.
_ROOM, _LEAST_ROOM = 0.9 * SPEED_CAP, 0.1 * SPEED_CAP
_PROBE = 1.01  # Of PyBullet's limit: asking its substeps for this much shows whether the user has raised it.
_SLIGHT_TURN = 1e-4  # In a step [rad]. Wrenches then do in PyBullet's substeps what they would in one step.
_RETREATS = 3  # Each halves the spins that are asked of those substeps.
_NEGLIGIBLE = 1e-11  # An acceleration [m/s^2] that is only the rounding of a dry link's balance.


@inline
def aim_at_orientation(body: Body) -> None:
    axes = body.axes
    axes[3].travel, axes[4].travel, axes[5].travel = net_turn(
        body, (axes[3].travel, axes[4].travel, axes[5].travel)
    )


@inline
def keep_aiming(body: Body, has_substeps: bool) -> bool:
    """Return whether PyBullet's own substeps are to end at our pose, rather than at our velocity.

    That leaves its velocity swinging about ours, and to stop the swing at once would miss a pose. A carriage
    would do work to make up a miss, so it always aims.
    """
    if has_substeps or is_carried(body):
        body.row[0].aiming = _SETTLING
    return body.row[0].aiming > 0


@kernel
def land(body: Body, clock: Row, readings: Floats, output: Table, count: int) -> int:
    """Append a wrench for each link that needs one, and return the new count of rows in `output`.

    The links must be at their poses and twists of the step's start. After one substep PyBullet is given
    our final velocity. After several it is given the one that takes it to our final pose.
    """
    step, host = clock.step, clock.host_substeps
    reach = reach_of(host)
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.aim, axis.is_gripped, axis.sway = axis.rate, k >= 6 and axis.is_locked, 0.0
        if body.row[0].is_owed and not axis.is_gripped:  # A motor keeps its own rate, whatever we ask.
            axis.aim = axis.observed + reach * (axis.travel / step - axis.observed)
        if host > 1 and not is_past_cap(axis):
            most = _PROBE * SPEED_CAP * axis.gearing
            axis.aim = min(max(axis.aim, -most), most)
    _find_wrenches(body, clock, 1.0)
    if host > 1 and _most_turn(body, step) > _SLIGHT_TURN:
        _fit_to_substeps(body, clock, readings)
    for index in range(0 if body.row[0].floats_free else 1, len(body.links)):
        link = body.links[index]
        wrench = get6(link.given)
        size = dot6(wrench, wrench)
        if not size < math.inf:
            return -1
        if len(body.links) == 1 or size > (_NEGLIGIBLE * link.mass) ** 2:
            put6(output[count].wrench, unrotate6(get33(link.rotation), wrench))
            output[count].host[0], output[count].host[1] = link.host[0], link.host[1]
            count += 1
    return count


@kernel
def _find_wrenches(body: Body, clock: Row, turning: float) -> None:
    """Find those that reach each axis's `aim` in one step. They undo this share of the turning terms."""
    step, host = clock.step, clock.host_substeps
    for k in range(len(body.axes)):
        body.axes[k].expected, body.axes[k].withheld = body.axes[k].aim, 0.0
    if len(body.axes) > 6 and _may_strain(body, step / host):
        _spare_motors(body, step / host)
    for k in range(len(body.axes)):
        body.axes[k].change = body.axes[k].expected - body.axes[k].observed
    spread_changes(body)
    find_drifts(body)
    for index in range(len(body.links)):
        link = body.links[index]
        needed = momentum_of(link, load(link.change, 0)) * (1.0 / step) - turning * own_turning(link)
        joint = _joint_wrench(body, link, step, host)
        store(link.impulse, 0, needed - known_wrench(link, clock.gravity) - joint)
        if index > 0:
            accumulate(body.links[link.parent].impulse, joint)
    for index in range(len(body.links)):
        link = body.links[index]
        put6(link.given, wrench_from(as_six(load(link.impulse, 0)), scale(-1.0, get3(link.arm))))


@inline
def _most_turn(body: Body, step: float) -> float:
    fastest = 0.0
    for k in range(3, len(body.axes)):
        axis = body.axes[k]
        fastest = fastest if axis.slides else max(fastest, abs(axis.aim), abs(axis.observed))
    return fastest * step


@kernel
def _fit_to_substeps(body: Body, clock: Row, readings: Floats) -> None:
    """Where no steady wrench takes PyBullet's own substeps to our pose, ask for our spins, then for less."""
    is_owed = body.row[0].is_owed
    for retreat in range(_RETREATS + 2):
        if rehearse(body, clock, readings, is_owed and retreat == 0):
            return
        if retreat > _RETREATS:
            _land_base(body, clock)
            return
        note(body, LANDING, is_owed or retreat > 0)
        for k in range(3, len(body.axes)):
            axis = body.axes[k]
            if not (axis.slides or axis.is_gripped or axis.is_fixed):
                mean = axis.travel / clock.step if is_owed else axis.rate
                most = cap_of(axis)
                axis.aim = min(max(mean, -most), most) * 0.5**retreat
        # Over a wide turn the turning terms average out, and to undo those of its start is a poor guess.
        _find_wrenches(body, clock, 0.0)


@inline
def _land_base(body: Body, clock: Row) -> None:
    """Bring at least the base to its place. An even acceleration, like gravity's, disturbs no link's turn."""
    step, reach = clock.step, reach_of(clock.host_substeps)
    for k in range(3):
        axis = body.axes[k]
        if not axis.is_fixed:
            change = reach * (axis.travel - axis.best_played) / step
            axis.expected += change
            axis.sway = abs(axis.travel / step - axis.expected)
            for index in range(len(body.links)):
                body.links[index].given[k] += body.links[index].mass * change / step


@inline
def _may_strain(body: Body, step: float) -> bool:
    """A quick bound for `_spare_motors`, as if each joint's two links were free."""
    change = 0.0
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        link = body.links[axis.link]
        for end in (link, body.links[link.parent]):
            least = end.mass if axis.slides else min(end.inertia[0], end.inertia[1], end.inertia[2])
            change = max(change, abs(axis.motor_assumed) * step / (least + TINY))
    return change > _LEAST_ROOM


@kernel
def _spare_motors(body: Body, step: float) -> None:
    """Withhold from motors that hold their joints what load would take a rate past PyBullet's limit.

    PyBullet moves the links by our wrenches, cuts each rate to that limit, and only then lets the motors
    answer. With much water on a light link, the cut would be a kick from nowhere.
    """
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.kept, 1.0, link.system)
        set_own_inertia(link)
        store(link.impulse, 0, splat(0.0))
    for k in range(len(body.axes)):
        axis = body.axes[k]
        axis.impulse = axis.motor_assumed * step if is_held(axis) else 0.0
        axis.is_locked, axis.change = axis.is_fixed, 0.0
    solve(body)
    share = 1.0
    for k in range(len(body.axes)):
        axis = body.axes[k]
        room = max(_ROOM * axis.gearing - abs(axis.expected), _LEAST_ROOM)
        share = min(share, room / (abs(axis.change) + TINY))
    note(body, MOTOR_LOAD, share < 1.0 - NOTICEABLE)
    for k in range(6, len(body.axes)):
        body.axes[k].withheld = (1.0 - share) * body.axes[k].impulse / step
    for index in range(len(body.links)):
        assign(body.links[index].system, 1.0, body.links[index].kept)


@inline
def _joint_wrench(body: Body, link: Row, step: float, host_substeps: int) -> Lanes:
    """Return what the link's joint bears: as solved, but along its axes just what PyBullet will supply."""
    wrench = load(link.joint_impulse, 0) * (1.0 / step)
    if host_substeps > 1 and link.parent >= 0:
        share = _bearable_share(body, link, wrench, step)
        note(body, JOINT_LOAD, share < 1.0 - NOTICEABLE)
        wrench = share * wrench
    for k in range(link.first_axis, link.first_axis + link.axes):
        axis = body.axes[k]
        direction = direction_of(axis)
        along = as_lanes(force_at(direction, pivot_of(link)) if axis.slides else (ZERO, direction))
        supplied = axis.unseen + axis.pushed / axis.gearing + axis.motor_assumed - axis.withheld
        wrench += (supplied - total(load(axis.motion, 0) * wrench)) * along
    return wrench


@inline
def _bearable_share(body: Body, link: Row, wrench: Lanes, step: float) -> float:
    """Return the share of a joint's load that PyBullet's own substeps can be given.

    The load moves nothing, and is passed on only for force sensors. But through those substeps it keeps its
    direction while the links turn, and so would whirl links that are light for it.
    """
    pivot, squared = pivot_of(link), 0.0
    force, torque = wrench_from(as_six(wrench), scale(-1.0, pivot))
    for index in (link.parent, link.host[1] + 1):
        end = body.links[index]
        least = min(end.inertia[0], end.inertia[1], end.inertia[2])
        if end.mass > 0.0 and least > 0.0:
            squared = max(squared, (norm(torque) + norm(force) * norm(sub(pivot, get3(end.arm)))) / least)
    return min(1.0, _BRISK_SWING**2 / (squared * step * step + TINY))
