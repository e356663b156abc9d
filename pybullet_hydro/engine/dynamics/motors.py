"""What PyBullet's readings tell of each joint's motor: its force, its limit, and whether it rings."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.engine.dynamics.articulated_body import SAME_FORCE, is_held
from pybullet_hydro.engine.tables.guards import MOTOR_CHATTER, NOTICEABLE, note
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Body

_LEAST_GRIP = 0.01
_STILL = 1e-5  # A joint's rate that is too slight to matter [rad/s or m/s].
_ABSENT = 0.25  # A motor is off if its joint got less than this share of the force that is read.


@kernel
def read_motors(body: Body, readings: Floats, host_substeps: int) -> None:
    """PyBullet divides the impulse of its last substep by the length of the whole step."""
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        force = host_substeps * readings[READINGS_PER_LINK * len(body.links) + k - 6] / axis.gearing
        axis.is_repeated, axis.reading = force == axis.reading, force
        axis.is_stale = axis.is_stale and axis.is_repeated
        force = force + axis.withheld if force != 0.0 and not axis.is_stale else 0.0
        repeats = force != 0.0 and abs(abs(force) - abs(axis.motor)) <= SAME_FORCE * abs(force)
        if abs(force) > axis.strongest * (1.0 + SAME_FORCE):
            axis.strongest, axis.is_limit_known = abs(force), False
        elif repeats or (force != 0.0 and abs(force) >= axis.strongest * (1.0 - SAME_FORCE)):
            axis.strongest, axis.is_limit_known = abs(force), True
        axis.motor = force


@inline
def may_drive(axis: Row, rate: float, host_substeps: int) -> bool:
    """Return whether the motor may do work on its joint at this rate.

    PyBullet tells only of its last substep, in which a servo brakes what it sped up in the first.
    """
    return axis.motor * rate > 0.0 or (host_substeps > 1 and is_held(axis))


@inline
def find_stale_motors(body: Body, step: float) -> None:
    """PyBullet goes on giving the last force of a motor that is switched off, just as of one at its limit.

    The joint's momentum tells them apart. Each axis holds its unseen impulse.
    """
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        if axis.is_repeated and axis.reading != 0.0:
            share = (axis.motor_assumed - axis.withheld + axis.unseen + axis.impulse / step) / axis.reading
            if abs(share) < _ABSENT:
                axis.is_stale, axis.motor = True, 0.0
            elif axis.is_stale and abs(share - 1.0) < _ABSENT:  # It was only pressing on something.
                axis.is_stale, axis.motor, axis.motor_assumed = False, axis.reading, axis.unseen
                axis.unseen = axis.felt = 0.0


@inline
def watch_for_chatter(body: Body) -> None:
    """Loosen the water's hold on the motors while their joints' rates swing from step to step.

    Where PyBullet's solver has not converged a motor yields to its load, and the load of following that
    at once, with much water on a light link, would make it yield more the other way.
    """
    row, swing, size = body.row[0], 0.0, 0.0
    for k in range(6, len(body.axes)):
        axis = body.axes[k]
        gap = axis.change if axis.motor != 0.0 else 0.0
        swing, size, axis.gap = swing + gap * axis.gap, size + axis.gap * axis.gap, gap
    grip = 1.0 - row.chatter
    grip = max(0.5 * grip, _LEAST_GRIP) if swing < -0.5 * size and size > _STILL**2 else min(1.05 * grip, 1.0)
    row.chatter = 1.0 - grip
    note(body, MOTOR_CHATTER, row.chatter > NOTICEABLE)
