"""Takes a network through one substep by backward Euler, so that no inertia is too small for the step."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.devices.drivetrain.couplings import solve_couplings
from pybullet_hydro.devices.drivetrain.layout import CLUTCH, DAMPER, GEAR, LOCK, SHAFT, Drive, DriveRow
from pybullet_hydro.devices.drivetrain.torques import torque_at

_MISFIT = 1e-4  # The share by which a torque that is taken as linear may miss the true one.
_ITERATIONS = 30
_HALVINGS = 60
_NEAR_ENOUGH = 0.25  # A line search ends once the imbalance is down to this share of its first value.


@inline
def take_commands(rows: Table[DriveRow], numbers: Floats, commands: Floats) -> None:
    for index in range(len(rows)):
        row = rows[index]
        if row.slot >= 0:
            row.command = min(max(commands[row.slot], row.lowest), row.highest)
        if row.kind == GEAR:
            ratio = numbers[row.numbers + int(row.command + 0.5)]
            row.weights[1], row.capacity = -ratio, (math.inf if ratio != 0.0 else 0.0)
            row.ratio, row.sliding = ratio, 0.0
        elif row.kind == CLUTCH or row.kind == LOCK:
            row.capacity = row.preload + row.command * row.strength


@inline
def advance(drive: Drive, duration: float) -> None:
    """Newton's method on the torques of sources and loads. While all runs smoothly it takes one solve."""
    rows, shafts, size = drive.rows, 0, 0
    for index in range(len(rows)):
        rows[index].trial = rows[index].speed
        shafts, size = shafts + (rows[index].kind == SHAFT), size + (rows[index].kind < DAMPER)
    for iteration in range(_ITERATIONS):
        for index in range(size, len(rows)):
            row = rows[index]
            row.torque, slope = torque_at(drive, row, rows[row.shafts[0]].trial)
            row.slope = max(slope, 0.0)  # A torque that rises with speed could cancel a small inertia.
        solve_couplings(rows, drive.numbers, shafts, size, duration)
        share = _share_of_step(drive, shafts, size, duration)
        if share == 0.0 or iteration == _ITERATIONS - 1:
            break
        for index in range(shafts):
            rows[index].trial += share * _step(rows, index)
    for index in range(size, len(rows)):
        row, shaft = rows[index], rows[rows[index].shafts[0]]
        row.torque -= row.slope * _step(rows, row.shafts[0])
        row.speed = shaft.speed + shaft.change
    for index in range(shafts):
        rows[index].speed += rows[index].change


@inline
def _step(rows: Table[DriveRow], shaft: int) -> float:
    return rows[shaft].speed + rows[shaft].change - rows[shaft].trial


@inline
def _share_of_step(drive: Drive, shafts: int, size: int, duration: float) -> float:
    """Return how far to move the trial speeds toward those just solved for; 0 if those are the answer.

    A full Newton step could jump to and fro over a governor's narrow band. So a line search ends it about
    where the impulses along it balance.
    """
    rows, stiffness = drive.rows, 0.0
    for index in range(shafts):
        stiffness += rows[index].inertia * _step(rows, index) ** 2
    for index in range(size, len(rows)):
        stiffness += duration * rows[index].slope * _step(rows, rows[index].shafts[0]) ** 2
    low, high, share = 0.0, 1.0, 1.0
    for _ in range(_HALVINGS):
        imbalance, fits = (share - 1.0) * stiffness, share == 1.0
        for index in range(size, len(rows)):
            row, step = rows[index], _step(rows, rows[index].shafts[0])
            speed = rows[row.shafts[0]].trial + share * step
            torque = torque_at(drive, row, speed)[0]
            misfit = torque - (row.torque - row.slope * share * step)
            fits = fits and abs(misfit) <= _MISFIT * (abs(torque) + _MISFIT * row.slope * abs(speed))
            imbalance -= duration * step * misfit
        if fits:
            return 0.0
        if imbalance > _NEAR_ENOUGH * stiffness:
            high = share
        elif imbalance < -_NEAR_ENOUGH * stiffness and share < 1.0:
            low = share
        else:
            break
        share = 0.5 * (low + high)
    return share
