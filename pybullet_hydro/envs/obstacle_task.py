"""A task for a boat that must see its way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields, count_between, positive_up_to
from pybullet_hydro.envs.placement import EXTENT
from pybullet_hydro.envs.scenery import Prop
from pybullet_hydro.envs.state import State, unturned, wrapped
from pybullet_hydro.envs.task import PRIZE, Mark, Start, Task, Verdict, any_angle, drawn
from pybullet_hydro.sensors import RangeFan
from pybullet_hydro.sensors.base import Sensor
from pybullet_hydro.vehicles import Vehicle

_HURRY = 0.2  # The cost of a second, in metres of progress.
_LEAD_IN = 5.0  # Clear water before the first buoy [m].
_MOST_BUOYS, _TRIES = 200, 30  # The second is for each buoy.
_HALF_HEIGHT = 1.0  # Of a buoy, about the still level, so that no usual wave lifts a boat over it [m].
_FAN = RangeFan(rays=17, field=math.pi, max_range=8.0, level=True)
_COLORS = (0.85, 0.12, 0.1), (0.1, 0.6, 0.25)

# The baseline looks this far ahead [m] along courses about the channel's, for a lane of this half width [m].
_COURSES = np.linspace(-1.2, 1.2, 33)
_LOOK, _LANE = 6.0, 0.8
_DETOUR, _SWERVE = 1.0, 1.0  # The metres of clear water that a radian off the channel, or off the bow, costs.
_SPEED, _SLOWEST = 1.6, 0.4


@named_options
@dataclass(frozen=True, kw_only=True)
class Obstacles(Task):
    """Run the length of a channel that is strewn with fixed buoys, known only by a `RangeFan`.

    It fails by touching one, capsizing, or leaving the channel.

    Attributes:
        length, width: Of the channel, each at most 250 [m].
        buoys: How many; at most 200.
        buoy_radius: [m].
        gap: The least clear water between two buoys [m].
    """

    length: float = 30.0
    width: float = 12.0
    buoys: int = 16
    buoy_radius: float = 0.5
    gap: float = 2.0

    observation_names = ("course_cos", "course_sin", "off_center", "remaining")

    def __post_init__(self) -> None:
        check_fields(self, positive_up_to, "length", "width", "buoy_radius", "gap", maximum=0.5 * EXTENT)
        check_fields(self, count_between, "buoys", minimum=0, maximum=_MOST_BUOYS)
        spacing, reach = self._spacing, self.length - _LEAD_IN - self.buoy_radius
        # Discs that are dropped at random jam when they cover 55% of an area; at 40% they still fall quickly.
        room = 0.4 * (reach + spacing) * (self.width + spacing) / (0.25 * math.pi * spacing**2)
        if self.buoys > (room if reach > 0.0 else 0):
            raise InputError(
                f"Obstacles has room for {int(room) * (reach > 0.0)} buoys, not {self.buoys}. Lessen the gap, or "
                "enlarge the channel."
            )

    @property
    def _spacing(self) -> float:
        return 2.0 * self.buoy_radius + self.gap

    def own_sensors(self) -> Sequence[Sensor]:
        return (_FAN,)

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the channel's heading, then each buoy's distance along it and to port."""
        heading, places = any_angle(random), list[list[float]]()
        corners = (_LEAD_IN + self.buoy_radius, -0.5 * self.width), (self.length, 0.5 * self.width)
        while len(places) < self.buoys:
            places = []
            for place in random.uniform(*corners, (_TRIES * self.buoys, 2)).tolist():
                if all(math.dist(place, other) >= self._spacing for other in places):
                    places.append(place)
                    if len(places) == self.buoys:
                        break
        return Start(heading + drawn(random, (-0.5, 0.5))), (heading, *np.ravel(places))

    def props(self, goal: Floats) -> list[Prop]:
        places, size = unturned(goal[1:].reshape(-1, 2), -goal[:1]).tolist(), (self.buoy_radius, _HALF_HEIGHT)
        return [Prop((x, y, 0.0), size, color=_COLORS[k % 2]) for k, (x, y) in enumerate(places)]

    def observe(self, state: State, goals: Floats) -> Floats:
        (along, across), turn = unturned(state.position[:, :2], goals[:, 0]).T, goals[:, 0] - state.heading
        return np.column_stack(
            [np.cos(turn), np.sin(turn), 2.0 * across / self.width, 1.0 - along / self.length]
        )

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        was = unturned(before.position[:, :2], goals[:, 0])[:, 0]
        along, across = unturned(after.position[:, :2], goals[:, 0]).T
        is_lost = (
            after.is_touching | after.is_capsized | (np.abs(across) > 0.5 * self.width) | (along < -_LEAD_IN)
        )
        is_through = (along >= self.length) & ~is_lost
        reward = along - was - _HURRY * seconds + PRIZE * is_through - PRIZE * is_lost
        return Verdict(reward, is_through | is_lost, is_through, np.maximum(self.length - along, 0.0))

    def steer_all(self, vehicles: Sequence[Vehicle], state: State, goals: Floats) -> Floats:
        """It takes the course with the longest clear lane among the echoes, and slows if that is short."""
        if state.ranges.shape[1] != _FAN.rays:
            raise InputError(f"Obstacles' baseline needs a RangeFan of {_FAN.rays} rays over half a turn.")
        bow, across = wrapped(state.heading - goals[:, 0]), unturned(state.position[:, :2], goals[:, 0])[:, 1]
        angles = bow[:, None, None] + _FAN.angles - _COURSES[:, None]  # Of each ray, from each course.
        ranges = state.ranges[:, None]
        ahead, aside = ranges * np.cos(angles), np.abs(ranges * np.sin(angles))
        blocked = ahead - np.sqrt(np.maximum(_LANE**2 - aside**2, 0.0))
        clear = np.where((aside < _LANE) & (ahead > 0.0), blocked, _LOOK).min(axis=2)
        to_bank = (0.5 * self.width - _LANE - np.sign(_COURSES) * across[:, None]) / (
            np.abs(np.sin(_COURSES)) + 1e-9
        )
        clear = np.minimum(np.minimum(clear, to_bank), _LOOK)
        swerves = np.abs(_COURSES - bow[:, None])
        best = (clear - _DETOUR * np.abs(_COURSES) - _SWERVE * swerves).argmax(axis=1)
        rows = np.arange(len(best))
        facing = np.maximum(np.cos(np.minimum(_FACING * swerves[rows, best], math.pi)), 0.0)
        speeds = np.maximum(_SPEED * facing * clear[rows, best] / _LOOK, _SLOWEST)
        courses = goals[:, 0] + _COURSES[best]
        return np.array([each.steer(*order) for each, *order in zip(vehicles, courses, speeds, strict=True)])

    def marks(self, goal: Floats) -> list[Mark]:
        banks = [(x, side * 0.5 * self.width) for x in np.linspace(0.0, self.length, 16) for side in (-1, 1)]
        places = unturned(np.array([(self.length, 0.0), *banks]), -goal[:1])
        return [Mark((x, y, 0.1), 0.12) for x, y in places]


_FACING = 2.0
