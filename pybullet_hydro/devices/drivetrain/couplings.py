"""Solves a network's momentum balance together with its couplings, for torques that are linear in speed.

The unknowns are each shaft's change of speed and each coupling's impulse. Given which couplings slide, and
which way, the equations are linear; so the last step's set is tried first, and corrected until it fits.
Nothing is smoothed: a coupling that holds has no slip at all, and so cannot chatter.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.devices.drivetrain.layout import JOINT, LOCK, DriveRow

_ROUNDING = 1e-11  # A share of the impulses or the speeds at hand that is no reason to change a guess.
_GUESSES = 16  # For each coupling; far more than random trees need.


@kernel
def solve_couplings(rows: Table[DriveRow], numbers: Floats, shafts: int, size: int, duration: float) -> None:
    """Set each shaft's `change`, and each coupling's `torque` and slip.

    The first `size` rows are the shafts and couplings. The equations are built at the start of `numbers`.
    """
    last = _GUESSES * (size - shafts)
    for guess in range(last + 1):
        if guess == last:  # Locking every coupling can only lose energy.
            for index in range(shafts, size):
                rows[index].sliding = 0.0
        impulses = _build(rows, numbers, shafts, size, duration)
        _eliminate(numbers, size)
        speeds = 0.0
        for index in range(size):
            row, found = rows[index], numbers[index * (size + 1) + size]
            if index < shafts:
                row.change, speeds = found, speeds + abs(row.speed) + abs(row.speed + found)
            else:
                row.torque, row.speed = found / duration, 0.0
                for k in range(3):
                    shaft = rows[row.shafts[k]]
                    row.speed += row.weights[k] * (shaft.speed + shaft.change)
        if not _mend_guess(rows, shafts, size, _ROUNDING * impulses / duration, _ROUNDING * speeds):
            return


@inline
def _bias(rows: Table[DriveRow], index: int, direction: float, sense: float) -> float:
    """Return the share of its differential's input torque that a lock can pass in the given direction."""
    row = rows[index]
    if row.kind != LOCK:
        return 0.0
    is_coasting = sense * rows[rows[index - 1].shafts[0]].speed < 0.0
    return row.bias[1 if is_coasting else 0, 1 if direction * sense > 0.0 else 0]


@inline
def _is_open(row: DriveRow) -> bool:
    return row.capacity == 0.0 and row.bias[0, 0] + row.bias[1, 0] == 0.0


@inline
def _build(rows: Table[DriveRow], numbers: Floats, shafts: int, size: int, duration: float) -> float:
    """Write the equations, each followed by its right side. Return the size of the impulses in them."""
    width, impulses = size + 1, 0.0
    for k in range(size * width):
        numbers[k] = 0.0
    for index in range(shafts):
        numbers[index * width + index] = rows[index].inertia
        impulses += rows[index].inertia * abs(rows[index].speed)
    for index in range(size, len(rows)):
        row, own = rows[index], rows[index].shafts[0]
        numbers[own * width + own] += duration * row.slope
        numbers[own * width + size] += duration * (
            row.torque + row.slope * (rows[own].trial - rows[own].speed)
        )
        impulses += duration * abs(row.torque)
    for index in range(shafts, size):
        row, start = rows[index], index * width
        holds = row.sliding == 0.0 and not _is_open(row)
        for k in range(3):
            numbers[row.shafts[k] * width + index] += row.weights[k]
            if holds:
                numbers[start + row.shafts[k]] += row.weights[k]
                numbers[start + size] -= row.weights[k] * rows[row.shafts[k]].speed
        if not holds:
            numbers[start + index], numbers[start + size] = 1.0, duration * row.sliding * row.capacity
            numbers[start + index - 1] -= row.sliding * row.sense * _bias(rows, index, row.sliding, row.sense)
        elif row.kind == JOINT:  # Joints are the last couplings, and each yields to the torques of all.
            numbers[start + size] += row.idle_speed
            for k in range(row.count):
                numbers[start + size - row.count + k] = -numbers[row.numbers + k]
    return impulses


@inline
def _eliminate(numbers: Floats, size: int) -> None:
    """Gaussian elimination with row pivoting, which leaves the answers in place of the right sides.

    Nearly all entries are zero, and are skipped; a shaft with no inertia needs no special care.
    """
    width = size + 1
    for k in range(size):
        best = k
        for i in range(k + 1, size):
            if abs(numbers[i * width + k]) > abs(numbers[best * width + k]):
                best = i
        scale = 1.0 / numbers[best * width + k]
        for j in range(k, width):
            value = numbers[best * width + j]
            numbers[best * width + j] = numbers[k * width + j]
            numbers[k * width + j] = scale * value
        for i in range(k + 1, size):
            factor = numbers[i * width + k]
            if factor != 0.0:
                for j in range(k, width):
                    numbers[i * width + j] -= factor * numbers[k * width + j]
    for k in range(size - 1, 0, -1):
        for i in range(k):
            numbers[i * width + size] -= numbers[i * width + k] * numbers[k * width + size]


@inline
def _mend_guess(
    rows: Table[DriveRow], shafts: int, size: int, slight_torque: float, slight_speed: float
) -> bool:
    """Correct the first coupling that is wrongly taken to hold or slide, and return whether there was one.

    Correcting only the first cannot cycle, as correcting all can (Murty's least-index rule).
    """
    for index in range(shafts, size):
        row = rows[index]
        if row.capacity == math.inf or _is_open(row):
            row.sliding = 0.0 if row.capacity > 0.0 else math.copysign(1.0, row.speed)
            continue
        input_torque = rows[index - 1].torque if row.kind == LOCK else 0.0
        sense, direction = math.copysign(1.0, input_torque), math.copysign(1.0, row.torque)
        if row.sliding == 0.0:
            if (
                abs(row.torque)
                > row.capacity + _bias(rows, index, direction, sense) * abs(input_torque) + slight_torque
            ):
                row.sliding, row.sense = direction, sense
                return True
        elif row.sense * input_torque < -slight_torque:
            row.sense = sense
            return True
        elif row.sliding * row.speed < -slight_speed:
            row.sliding = 0.0
            return True
    return False
