"""What an environment does for all of its vehicles in each step. Each array has a row for each vehicle.

These are compiled since a NumPy call on one row costs a microsecond, and a step would make a hundred.
"""

import math
from typing import Annotated, TypeAlias

from pybullet_hydro.core.arrays import Bytes, Floats, Floats2D, Floats3D, Floats32, Ints2D
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import entry

Observations: TypeAlias = Annotated[Floats32, (-1, -1)]


@entry
def take_actions(given: Floats, taken: Floats2D, cost: float, costs: Floats) -> bool:
    """Clip the flat actions into `taken`, and charge for their squares. Return False for one not finite."""
    for action in given:
        if not math.isfinite(action):
            return False
    count, width = taken.shape
    for row in range(count):
        squares = 0.0
        for column in range(width):
            taken[row, column] = min(max(given[row * width + column], -1.0), 1.0)
            squares += taken[row, column] ** 2
        costs[row] = cost * squares
    return True


@entry
def write_commands(
    actions: Floats2D, slots: Ints2D, middle: Floats2D, reach: Floats2D, commands: Floats
) -> None:
    for row in range(len(slots)):
        for column in range(slots.shape[1]):
            commands[slots[row, column]] = middle[row, column] + reach[row, column] * actions[row, column]


@entry
def join_observations(
    first: Floats2D,
    velocity: Floats2D,
    spin: Floats2D,
    rotation: Floats3D,
    load: Floats2D,
    last: Floats2D,
    bound: float,
    joined: Observations,
) -> bool:
    """Write these side by side, with the upward direction for `rotation`. Return whether none is NaN."""
    is_valid = True
    for row in range(len(joined)):
        column = 0
        for values in (first[row], velocity[row], spin[row], rotation[row, 2], load[row], last[row]):
            for value in values:
                joined[row, column], column = min(max(value, -bound), bound), column + 1
                is_valid = is_valid and not math.isnan(value)
    return is_valid


@entry
def sight_points(
    position: Floats2D, rotation: Floats3D, points: Floats2D, unit: float, found: Floats2D
) -> bool:
    """Write the cosine and sine of each point's bearing from the bow, and its level distance over `unit`.

    Return whether the shapes agree.
    """
    if not _has_points(len(found), position, rotation, points):
        return False
    for row in range(len(found)):
        x, y = points[row, 0] - position[row, 0], points[row, 1] - position[row, 1]
        cosine, sine = rotation[row, 0, 0], rotation[row, 1, 0]
        distance = math.sqrt(x * x + y * y)
        size = max(distance * math.sqrt(cosine * cosine + sine * sine), 1e-9)
        found[row, 0], found[row, 1] = (cosine * x + sine * y) / size, (cosine * y - sine * x) / size
        found[row, 2] = distance / unit
    return True


@entry
def judge_approaches(
    before: Floats2D,
    after: Floats2D,
    rotation: Floats3D,
    points: Floats2D,
    radius: float,
    farthest: float,
    pay: float,
    cost: float,
    prize: float,
    reward: Floats,
    terminated: Bytes,
    is_there: Bytes,
    error: Floats,
) -> bool:
    """`pay` is for a metre gained, and `cost` for the step. Return whether the shapes agree."""
    if not (_has_points(len(reward), after, rotation, points) and before.shape == after.shape):
        return False
    for row in range(len(reward)):
        was = math.hypot(points[row, 0] - before[row, 0], points[row, 1] - before[row, 1])
        now = math.hypot(points[row, 0] - after[row, 0], points[row, 1] - after[row, 1])
        is_lost = rotation[row, 2, 2] < 0.0 or now > farthest
        is_there[row], error[row] = now <= radius and not is_lost, now
        terminated[row] = now <= radius or is_lost
        reward[row] = pay * (was - now) - cost + (-prize if is_lost else prize if is_there[row] else 0.0)
    return True


@inline
def _has_points(count: int, position: Floats2D, rotation: Floats3D, points: Floats2D) -> bool:
    """Compiled code does not check its indices."""
    is_state = position.shape == (count, 3) and rotation.shape == (count, 3, 3)
    return is_state and len(points) == count and points.shape[1] >= 2
