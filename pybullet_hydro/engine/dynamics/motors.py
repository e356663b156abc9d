"""What each joint's motor will do: by its command, or else by what the readings show of it."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.engine.tables.guards import MOTOR_CHATTER, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Body, Clock, Dof

_SAME_FORCE = 1e-9  # A motor at its limit repeats its force to rounding.
_LEAST_TRACKING = 0.01  # The least share of its lag behind PyBullet that a joint makes up in a substep.
_STILL = 1e-5  # A joint velocity that is too slight to matter [rad/s or m/s].
_ABSENT = 0.25  # A motor is off if its joint got less than this share of the force that is read.
_HEADROOM = 2.0  # A motor of unknown limit is trusted with this many times the most that it has given.
_SAME_LIMIT = 1e-6
_STRONGEST = 1e30  # In place of an infinite force.
# A motor may miss its velocity by this [rad/s or m/s], and by this share of it. PyBullet's solver stops once
# a sweep changes no velocity by 3e-4, which leaves a few times that.
_MISS, _MISS_SHARE = 3e-3, 0.02
_DOUBT = 8  # Steps. A joint that merely passes through its commanded velocity agrees for fewer.


@kernel
def read_motors(body: Body, readings: Floats, clock: Clock) -> None:
    """Set each joint's `motor_force` from the readings, and find what its motor will do in this step.

    PyBullet divides the impulse of its last substep by the length of the whole step.
    """
    first, joints = READINGS_PER_LINK * len(body.links) - 6, len(body.dofs) - 6
    for k in range(6, len(body.dofs)):
        dof, position = body.dofs[k], readings[first + joints + k]
        force = clock.bullet_substeps * readings[first + k] / dof.axis_scale
        dof.is_repeated, dof.motor_reading = force == dof.motor_reading, force
        dof.is_stale = dof.is_repeated and (dof.is_stale or _was_told_off(dof))
        # After a change of step, the reading is the last impulse over the new step.
        is_telling = clock.step == clock.last_step and not (
            body.row[0].is_reset or body.links[dof.link].was_set
        )
        if dof.has_command and is_telling:
            dof.doubt = max(dof.doubt - 1, 0) if has_obeyed(dof, force) else _DOUBT
        force = force + dof.withheld_force if force != 0.0 and not dof.is_stale else 0.0
        repeats = force != 0.0 and abs(abs(force) - abs(dof.motor_force)) <= _SAME_FORCE * abs(force)
        if abs(force) > dof.peak_motor_force * (1.0 + _SAME_FORCE):
            dof.peak_motor_force, dof.is_limit_known = abs(force), False
        elif repeats or (force != 0.0 and abs(force) >= dof.peak_motor_force * (1.0 - _SAME_FORCE)):
            dof.peak_motor_force, dof.is_limit_known = abs(force), True
        dof.motor_force = force
        dof.external_force = dof.user_force + _force_of_settings(dof, position)
        dof.is_commanded = _can_follow(dof)
        _take_command(dof, position, clock)


@inline
def _can_follow(dof: Dof) -> bool:
    """With a velocity gain other than 1, the goal depends on what the step's forces do to the bare link."""
    is_finite = abs(dof.goal_position + dof.goal_velocity + dof.position_gain) < math.inf
    is_plain = dof.goal_force > 0.0 and dof.velocity_gain == 1.0 and is_finite
    return dof.command_step > 0.0 and (dof.goal_force == 0.0 or is_plain)


@inline
def _within_stops(dof: Dof, position: float) -> float:
    return min(max(position, dof.lower_stop), dof.upper_stop)


@inline
def _was_told_off(dof: Dof) -> bool:
    return dof.has_command and dof.doubt == 0 and dof.commanded_limit == 0.0


@inline
def has_obeyed(dof: Dof, force: float) -> bool:
    """Return whether the motor reached its commanded velocity in the last step, or gave all it had for it."""
    limit = dof.commanded_limit
    if limit == 0.0:
        return force == 0.0 or dof.is_stale
    lack, slack = (
        dof.commanded_velocity - dof.measured_velocity,
        _MISS + _MISS_SHARE * abs(dof.commanded_velocity),
    )
    if abs(abs(force) - limit) <= _SAME_LIMIT * limit:
        return not dof.is_stale and math.copysign(1.0, force) * lack >= -slack
    # A motor that is off lets a heavy link drift too slowly to show in one step.
    is_absent = (force == 0.0 or dof.is_stale) and abs(lack) > _STILL
    return abs(force) < limit and abs(lack) <= slack and not is_absent


@inline
def _force_of_settings(dof: Dof, position: float) -> float:
    """Return the force that PyBullet adds to the joint before each step, by `PD_CONTROL` and by damping."""
    rate = dof.measured_velocity / dof.axis_scale
    force = -dof.joint_damping * rate
    if dof.pd_limit > 0.0:
        error = _within_stops(dof, dof.pd_position) - position
        law = dof.pd_stiffness * error + dof.pd_damping * (dof.pd_velocity - rate)
        force += min(max(law, -dof.pd_limit), dof.pd_limit)
    return force


@inline
def _take_command(dof: Dof, position: float, clock: Clock) -> None:
    """Find the velocity that the motor aims at in this step. A servo's would vary through `numSubSteps`."""
    is_steady = clock.bullet_substeps == 1 or dof.position_gain == 0.0
    dof.has_command = dof.is_commanded and is_steady and not dof.is_fixed
    dof.is_told, dof.motor_velocity = dof.has_command and dof.doubt == 0, dof.measured_velocity
    if not dof.has_command:
        return
    error, force = _within_stops(dof, dof.goal_position) - position, min(dof.goal_force, _STRONGEST)
    goal = dof.goal_velocity + dof.position_gain * error / clock.step if force > 0.0 else 0.0
    goal = dof.axis_scale * min(max(goal, -dof.most_velocity), dof.most_velocity)
    limit = force * dof.command_step * clock.bullet_substeps / (clock.step * dof.axis_scale)
    dof.commanded_velocity, dof.commanded_limit = goal, limit
    if dof.is_told:
        is_at_stop = position >= dof.upper_stop if goal > 0.0 else position <= dof.lower_stop
        is_stopped = is_at_stop and limit > 0.0 and goal * dof.measured_velocity < _MISS * abs(goal)
        # A motor that presses its joint against a stop moves no water, and the stop bears any load.
        dof.motor_velocity, dof.told_limit = (0.0, math.inf) if is_stopped else (goal, limit)
        dof.is_saturated = (
            abs(dof.motor_force) >= dof.told_limit * (1.0 - _SAME_LIMIT)
            and dof.motor_force * (goal - dof.measured_velocity) > 0.0
        )


@inline
def may_drive(dof: Dof, rate: float, bullet_substeps: int) -> bool:
    """Return whether the motor may do work on its joint at this velocity.

    PyBullet tells only of its last substep, in which a servo brakes what it sped up in the first.
    """
    return dof.motor_force * rate > 0.0 or (bullet_substeps > 1 and is_held(dof))


@inline
def find_stale_motors(body: Body, step: float) -> None:
    """Find the motors that are switched off, though PyBullet still reports their last force.

    A saturated motor repeats its force too. The joint's momentum tells the two apart, so each dof's `impulse`
    must hold its momentum residual.
    """
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if dof.is_repeated and dof.motor_reading != 0.0:
            share = (
                dof.assumed_motor_force - dof.withheld_force + dof.disturbance_estimate + dof.impulse / step
            ) / dof.motor_reading
            if abs(share) < _ABSENT:
                dof.is_stale, dof.motor_force = True, 0.0
            elif dof.is_stale and abs(share - 1.0) < _ABSENT:  # It is on, and was stalled.
                dof.is_stale, dof.motor_force, dof.assumed_motor_force = (
                    False,
                    dof.motor_reading,
                    dof.disturbance_estimate,
                )
                dof.disturbance_estimate = dof.disturbance_measured = 0.0


@inline
def watch_for_chatter(body: Body) -> None:
    """Raise `chatter`, our joints' lag behind PyBullet's, while their velocities alternate from step to step.

    Where PyBullet's solver has not converged, a motor yields to its load. With a large added mass on a light
    link, the load of following that at once would make it yield further the other way. Each dof's `change`
    must hold its velocity residual.
    """
    row, swing, size = body.row[0], 0.0, 0.0
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        gap = dof.change if dof.motor_force != 0.0 and not dof.is_told else 0.0
        swing, size, dof.motor_residual = (
            swing + gap * dof.motor_residual,
            size + dof.motor_residual * dof.motor_residual,
            gap,
        )
    tracking = 1.0 - row.chatter
    tracking = (
        max(0.5 * tracking, _LEAST_TRACKING)
        if swing < -0.5 * size and size > _STILL**2
        else min(1.05 * tracking, 1.0)
    )
    row.chatter = 1.0 - tracking
    note(body, MOTOR_CHATTER, row.chatter > NOTICEABLE)


@inline
def is_held(dof: Dof) -> bool:
    """Return whether a motor prescribes the joint's velocity, rather than a force on it.

    With no command to go by, there is only the force that it gave. One that gave none is off, and one that
    repeats its greatest is at its limit.
    """
    if dof.is_told:
        return dof.told_limit > 0.0 and not dof.is_saturated
    is_at_limit = dof.is_limit_known and abs(dof.motor_force) >= dof.peak_motor_force * (1.0 - _SAME_FORCE)
    return dof.motor_force != 0.0 and not is_at_limit


@inline
def steady_force(dof: Dof) -> float:
    """Return the force of a motor that does not hold its joint: its limit, or none."""
    return math.copysign(dof.told_limit, dof.motor_force) if dof.is_told else dof.motor_force


@inline
def motor_limit(dof: Dof) -> float:
    """Return the most force that the motor is trusted with. It is infinite where a joint's stop helps."""
    if dof.is_told:
        return dof.told_limit
    return dof.peak_motor_force * (1.0 if dof.is_limit_known else _HEADROOM)


@inline
def greatest_motor_change(body: Body) -> float:
    """Return the greatest change of velocity of a driven joint but a dummy's, in the substep just solved."""
    most = 0.0
    for k in range(6, len(body.dofs)):
        if body.dofs[k].motor_impulse != 0.0 and not body.links[body.dofs[k].link].is_dummy:
            most = max(most, abs(body.dofs[k].change))
    return most


@inline
def commanded_work(body: Body) -> float:
    """Return the work that the commanded motors gave or took in the substep just taken [J]."""
    work = 0.0
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        if dof.is_told:
            work += abs(dof.motor_impulse * (dof.velocity - 0.5 * dof.change))
    return work


@inline
def lift_cap(body: Body, clock: Clock) -> bool:
    """Ask for PyBullet's limit on velocity to be lifted for this step, if that is safe. Return whether so.

    It is safe if every loaded motor is known to take back the velocity that its load gives the bare link.
    """
    row = body.row[0]
    row.is_strained = row.may_lift_cap and clock.bullet_substeps == 1
    for k in range(6, len(body.dofs)):
        row.is_strained = row.is_strained and (
            body.dofs[k].is_told or body.dofs[k].assumed_motor_force == 0.0
        )
    if row.is_strained:
        clock.strained = 1
    return row.is_strained
