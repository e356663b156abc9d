"""What PyBullet's readings tell of each joint's motor: its force, its limit, and whether it rings."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.engine.tables.guards import MOTOR_CHATTER, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Body, Dof

_SAME_FORCE = 1e-9  # A motor at its limit repeats its force to rounding.
_LEAST_TRACKING = 0.01  # The least share of its lag behind PyBullet that a joint makes up in a substep.
_STILL = 1e-5  # A joint velocity that is too slight to matter [rad/s or m/s].
_ABSENT = 0.25  # A motor is off if its joint got less than this share of the force that is read.


@kernel
def read_motors(body: Body, readings: Floats, bullet_substeps: int) -> None:
    """Set each joint's `motor_force` from the readings, and update what is known of its force limit.

    PyBullet divides the impulse of its last substep by the length of the whole step.
    """
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        force = bullet_substeps * readings[READINGS_PER_LINK * len(body.links) + k - 6] / dof.axis_scale
        dof.is_repeated, dof.motor_reading = force == dof.motor_reading, force
        dof.is_stale = dof.is_stale and dof.is_repeated
        force = force + dof.withheld_force if force != 0.0 and not dof.is_stale else 0.0
        repeats = force != 0.0 and abs(abs(force) - abs(dof.motor_force)) <= _SAME_FORCE * abs(force)
        if abs(force) > dof.peak_motor_force * (1.0 + _SAME_FORCE):
            dof.peak_motor_force, dof.is_limit_known = abs(force), False
        elif repeats or (force != 0.0 and abs(force) >= dof.peak_motor_force * (1.0 - _SAME_FORCE)):
            dof.peak_motor_force, dof.is_limit_known = abs(force), True
        dof.motor_force = force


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
        gap = dof.change if dof.motor_force != 0.0 else 0.0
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

    PyBullet reports only the force that a motor gave. One that gave none is off, and one that repeats its
    greatest is at its limit.
    """
    is_at_limit = dof.is_limit_known and abs(dof.motor_force) >= dof.peak_motor_force * (1.0 - _SAME_FORCE)
    return dof.motor_force != 0.0 and not is_at_limit


@inline
def motor_limit(dof: Dof) -> float:
    return dof.peak_motor_force * (1.0 if dof.is_limit_known else 2.0)
