"""The torque that a source or a load puts on its shaft at a given speed."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.devices.drivetrain.layout import ENGINE, MOTOR, SCREW, Drive, DriveRow
from pybullet_hydro.devices.propeller import as_propeller, screw_loads

# A governor cuts the fuel over this share of the top speed: the usual droop of a mechanical one.
_DROOP = 0.05


@kernel
def torque_at(drive: Drive, row: DriveRow, speed: float) -> tuple[float, float]:
    """Return the torque, and by how much it falls for each rad/s more."""
    if row.kind == ENGINE:
        return _engine_torque(row, drive.numbers, speed)
    if row.kind == SCREW:
        screw = as_propeller(drive.devices[row.target])
        loads = screw_loads(screw, drive.pool, speed / math.tau, screw.advance, screw.density)
        return -loads.torque, loads.torque_slope / math.tau
    torque = row.command * row.strength - row.damping * speed
    if row.kind == MOTOR and abs(torque) > row.limit:
        return (row.limit if torque > 0.0 else -row.limit), 0.0
    return torque, row.damping


@inline
def _engine_torque(row: DriveRow, numbers: Floats, speed: float) -> tuple[float, float]:
    """The throttle scales what the cylinders give, which is the curve and the engine's own friction."""
    speeds, torques, last = row.numbers, row.numbers + row.count, row.count - 1
    top, gross, rise = numbers[speeds + last], numbers[torques] + row.damping * speed, row.damping
    if speed >= top:
        full = numbers[torques + last] + row.damping * top
        fuel = 1.0 - (speed - top) / (_DROOP * top)
        gross, rise = (fuel * full, -full / (_DROOP * top)) if fuel > 0.0 else (0.0, 0.0)
    elif speed > numbers[speeds]:
        k = 0
        while numbers[speeds + k + 1] < speed:
            k += 1
        rise = (numbers[torques + k + 1] - numbers[torques + k]) / (
            numbers[speeds + k + 1] - numbers[speeds + k]
        )
        gross = numbers[torques + k] + rise * (speed - numbers[speeds + k]) + row.damping * speed
        rise += row.damping
    return row.command * gross - row.damping * speed, row.damping - row.command * rise
