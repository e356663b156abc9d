"""Tasks for boats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, positive
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields
from pybullet_hydro.envs.state import State, lengths
from pybullet_hydro.envs.task import (
    PRIZE,
    Mark,
    Range,
    Start,
    Task,
    Verdict,
    any_angle,
    checked_range,
    drawn,
    ends,
)
from pybullet_hydro.vehicles import Vehicle
from pybullet_hydro.vehicles.batches import judge_approaches, sight_points

_HURRY = 0.2  # The cost of a second, in metres of progress.
_plain = np.ascontiguousarray  # As compiled code takes its arrays.
_FLOAT, _BYTE, _FLAG = map(np.dtype, "dB?")  # NumPy would look each up in every call.
_RING = 24  # Floats that outline a goal.


@named_options
@dataclass(frozen=True, kw_only=True)
class Waypoint(Task):
    """Come within `radius` of a point that lies `distance` off, at any bearing [m].

    It fails by capsizing, or at twice the greatest distance.
    """

    distance: Range = (15.0, 30.0)
    radius: float = 1.5

    observation_names = ("bearing_cos", "bearing_sin", "distance")

    def __post_init__(self) -> None:
        check_fields(self, positive, "radius")
        check_fields(self, checked_range, "distance", minimum=self.radius, may_equal=False)

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        return Start(any_angle(random)), point_at(random, self.distance)

    def observe(self, state: State, goals: Floats) -> Floats:
        return sighting(state, goals, 0.5 * self._farthest)

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        return approach(before, after, goals, self.radius, 2.0 * self._farthest, 1.0, _HURRY * seconds)

    def steer(self, vehicle: Vehicle, goal: Floats) -> Floats:
        x, y = goal - vehicle.position[:2]
        course = math.atan2(y, x)
        # It turns before it runs, and slows as it nears, so the point never lies within its turning circle.
        facing = max(math.cos(course - vehicle.heading), 0.0) ** 4
        return vehicle.steer(course, 0.5 * math.hypot(x, y) * (0.05 + 0.95 * facing))

    def marks(self, goal: Floats) -> list[Mark]:
        return _buoys(goal, self.radius)

    @cached_property
    def _farthest(self) -> float:
        return ends(self.distance)[1]


@named_options
@dataclass(frozen=True, kw_only=True)
class StationKeeping(Task):
    """Stay within `radius` of a point that lies `distance` off at first [m].

    It is a success whenever the boat has been there for the last `hold` seconds. It ends early only by
    capsizing, or `lost_distance` off.
    """

    distance: Range = (2.0, 6.0)
    radius: float = 2.0
    hold: float = 30.0
    lost_distance: float = 20.0

    observation_names = ("bearing_cos", "bearing_sin", "distance")

    def __post_init__(self) -> None:
        check_fields(self, positive, "radius", "hold", "lost_distance")
        check_fields(self, checked_range, "distance")
        if self.lost_distance <= max(self.radius, ends(self.distance)[1]):
            raise InputError("StationKeeping.lost_distance must be beyond both radius and distance.")

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the point, then the time spent there."""
        return Start(any_angle(random)), (*point_at(random, self.distance), 0.0)

    def observe(self, state: State, goals: Floats) -> Floats:
        return sighting(state, goals, self.radius)

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        now = _distance(after, goals)
        is_lost = after.is_capsized | (now > self.lost_distance)
        goals[:, 2] = (goals[:, 2] + seconds) * ((now <= self.radius) & ~is_lost)
        reward = seconds / (1.0 + (now / self.radius) ** 2) - PRIZE * is_lost
        return Verdict(reward, is_lost, goals[:, 2] >= self.hold, now)

    def steer(self, vehicle: Vehicle, goal: Floats) -> Floats:
        return vehicle.keep_station(goal[:2])

    def marks(self, goal: Floats) -> list[Mark]:
        return _buoys(goal, self.radius)


def point_at(random: np.random.Generator, distance: Range) -> tuple[float, float]:
    reach, bearing = drawn(random, distance), any_angle(random)
    return reach * math.cos(bearing), reach * math.sin(bearing)


def _distance(state: State, goals: Floats) -> Floats:
    return lengths(goals[:, :2] - state.position[:, :2])


def sighting(state: State, goals: Floats, unit: float) -> Floats:
    """Return the cosine and sine of the bearing of each goal's point, and its distance over `unit`."""
    found = np.empty((len(goals), 3))
    if not sight_points(
        _plain(state.position, _FLOAT), _plain(state.rotation, _FLOAT), _plain(goals, _FLOAT), unit, found
    ):
        raise _misshapen(goals)
    return found


def approach(
    before: State, after: State, goals: Floats, radius: float, farthest: float, pay: float, cost: float
) -> Verdict:
    """Judge a step toward each goal's point. `pay` is for a metre gained, and `cost` for the step."""
    count = len(goals)
    reward, error = np.empty(count), np.empty(count)
    terminated, is_there = np.empty(count, _BYTE), np.empty(count, _BYTE)
    was, now = _plain(before.position, _FLOAT), _plain(after.position, _FLOAT)
    rotation, points = _plain(after.rotation, _FLOAT), _plain(goals, _FLOAT)
    if not judge_approaches(
        was, now, rotation, points, radius, farthest, pay, cost, PRIZE, reward, terminated, is_there, error
    ):
        raise _misshapen(goals)
    return Verdict(reward, terminated.view(_FLAG), is_there.view(_FLAG), error)


def _misshapen(goals: Floats) -> InputError:
    return InputError(
        f"Each vehicle needs a goal that begins with x and y, and these have shape {goals.shape}."
    )


def _buoys(goal: Floats, radius: float) -> list[Mark]:
    x, y, turns = goal[0], goal[1], np.arange(_RING) * math.tau / _RING
    ring = [Mark((x + radius * math.cos(a), y + radius * math.sin(a), 0.1), 0.05 * radius) for a in turns]
    return [Mark((x, y, 0.3 * radius), (0.03 * radius, 0.03 * radius, 0.5 * radius)), *ring]
