"""The rows of a joint's motor and of its stops, in the correction that follows PyBullet's step."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.engine.dynamics.motors import has_obeyed, is_held, motor_limit
from pybullet_hydro.engine.rows.ends import set_joint_end, start_row
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK, Dof, Tables, body_at
from pybullet_hydro.engine.tables.rows import MOTOR, STOP, Row

_SAME_FORCE = 1e-9  # A motor at its limit repeats its force to rounding.
_UNCONVERGED = 0.1  # What a hard contact leaves of a motor's error after PyBullet's sweeps [rad/s or m/s].


@kernel
def add_joint_rows(tables: Tables, index: int, k: int, count: int, step: float, is_settled: bool) -> int:
    """Add a row if the dof's motor was on, and one if it was at a stop. Return the new count.

    The dof's `impulse` must be what contacts and constraints do not explain. The motor's is taken from it.
    `is_settled` says that PyBullet's solver met those rows. If not, no motor is blamed for its joint's error.
    """
    body = body_at(tables, index)
    row, dof = body.row[0], body.dofs[k]
    readings = tables.readings[row.first_reading + READINGS_PER_LINK * row.links + k - 6 :]
    reading, position, is_driven = readings[0] / dof.axis_scale, readings[row.dofs - 6], row.phase != DRY
    _check_command(dof, reading, is_settled)
    # PyBullet repeats the force of a motor that is at its limit, or that has been switched off.
    is_repeated = abs(abs(reading) - abs(dof.motor_reading)) <= _SAME_FORCE * abs(reading)
    is_on = dof.told_limit > 0.0 if dof.is_told else reading != 0.0 and not (dof.is_stale and is_repeated)
    force = (reading if is_on else 0.0) + (dof.withheld_force if is_driven else 0.0)
    dof.impulse -= step * (force - dof.assumed_motor_force)
    dof.motor_impulse = 0.0
    if is_on and (dof.is_told or is_held(dof) or not is_repeated):
        most = motor_limit(dof) if dof.is_told else max(motor_limit(dof), abs(force))
        goal = dof.motor_velocity if dof.is_told else dof.measured_velocity
        start_row(tables.rows[count], MOTOR, goal, -most, most, step * force)
        set_joint_end(tables, tables.rows[count], 0, index, k, 1.0)
        dof.motor_impulse, count = -step * reading if dof.is_told else 0.0, count + 1
    start = position - step * dof.measured_velocity / dof.axis_scale
    inward = 1.0 if start <= dof.lower_stop else -1.0 if start >= dof.upper_stop else 0.0
    # PyBullet does not report a stop's impulse, so it is all that is unexplained. A dry body's is unknown.
    given = inward * (dof.impulse + step * dof.disturbance_estimate) if is_driven else 0.0
    if dof.lower_stop < dof.upper_stop and inward != 0.0 and (given > 0.0 or not is_driven):
        start_row(tables.rows[count], STOP, max(inward * dof.measured_velocity, 0.0), 0.0, math.inf, given)
        set_joint_end(tables, tables.rows[count], 0, index, k, inward)
        count += 1
    return count


@inline
def _check_command(dof: Dof, reading: float, is_settled: bool) -> None:
    """Judge the motor by PyBullet's own result, before we change that.

    PyBullet's solver ends with the contacts, so may leave a motor that pushes toward its goal short of it.
    Through a light link, little of a load may even reach the motor.
    """
    if dof.has_command and dof.commanded_limit > 0.0:
        is_trying = reading * (dof.commanded_velocity - dof.measured_velocity) > 0.0
        is_unreached = abs(reading) < 0.5 * abs(dof.assumed_motor_force)
        is_near = reading != 0.0 and abs(dof.commanded_velocity - dof.measured_velocity) < _UNCONVERGED
        is_excused = (is_trying or is_unreached or is_near) and abs(reading) < dof.commanded_limit
        if is_excused or has_obeyed(dof, reading):
            dof.doubt, dof.has_command = max(dof.doubt - 1, 0), False
        elif is_settled:
            dof.is_told = False
    dof.has_command = dof.has_command and is_settled


@inline
def keep_joint_impulse(tables: Tables, row: Row, step: float) -> None:
    """After the solve. A told motor's `motor_impulse` becomes what PyBullet's fell short by."""
    dof = tables.dofs[row.first_dof[0] + row.joint[0]]
    if row.kind == STOP:  # Its impulse is one that we are not told of.
        dof.impulse = row.gain[0] * row.impulse - step * dof.disturbance_estimate
    elif dof.is_told:
        dof.motor_impulse += row.impulse
        dof.assumed_motor_force, dof.withheld_force = row.impulse / step, dof.motor_impulse / step
