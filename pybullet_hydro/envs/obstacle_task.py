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
from pybullet_hydro.envs.state import State, lengths, unturned, wrapped
from pybullet_hydro.envs.task import PRIZE, Mark, Start, Task, Verdict, any_angle, drawn
from pybullet_hydro.sensors import RangeFan
from pybullet_hydro.sensors.base import Sensor
from pybullet_hydro.vehicles import Vehicle

_PAY, _HURRY = 0.5, 0.1  # For a metre of progress, and against a second.
_CROWDING, _BERTH = (
    4.0,
    1.25,
)  # A second at a buoy or a bank costs the first, and nothing beyond the second [m].
_LEAD_IN = 5.0  # Clear water before the first buoy [m].
_MOST_BUOYS, _TRIES = 200, 30  # The second is for each buoy.
_HALF_HEIGHT = 1.0  # Of a buoy, about the still level, so that no usual wave lifts a boat over it [m].
_FAN = RangeFan(rays=17, field=math.pi, max_range=8.0, level=True)
_COLORS = (0.85, 0.12, 0.1), (0.1, 0.6, 0.25)

# The baseline's figures are the best of a cross-entropy search for success, in the registered environment.
# It looks this far ahead [m] along courses about the channel's, for a lane of this half width [m].
_COURSES = np.linspace(-1.2, 1.2, 33)
_LOOK, _LANE = 3.8, 1.0
_DETOUR, _SWERVE = 1.1, 0.4  # The metres of clear water that a radian off the channel, or off the bow, costs.
_SPEED, _SLOWEST, _FACING = 1.3, 0.4, 1.6  # [m/s]. It slows by the cosine of the last times its turn.
# Actions for a radian of course, for 1 rad/s of turn, and to hold 1 m/s; and the share of its drift
# that it allows for.
_HELM, _COUNTER_HELM, _CRUISE, _SLIP = 3.0, 0.9, 0.2, 0.7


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

    length: float = 25.0
    width: float = 12.0
    buoys: int = 12
    buoy_radius: float = 0.5
    gap: float = 2.5

    observation_names = ("course_cos", "course_sin", "off_center", "remaining")

    def __post_init__(self) -> None:
        check_fields(self, positive_up_to, "length", "width", "buoy_radius", "gap", maximum=0.5 * EXTENT)
        check_fields(self, count_between, "buoys", minimum=0, maximum=_MOST_BUOYS)
        spacing, reach = self._spacing, self.length - _LEAD_IN - self.buoy_radius
        # Discs that are dropped at random jam when they cover 55% of an area; at 40% they still fall quickly.
        room = 0.4 * (reach + spacing) * (self.width + spacing) / (0.25 * math.pi * spacing**2)
        if self.buoys > (room if reach > 0.0 else 0):
            raise InputError(
                f"Obstacles has room for {int(room) * (reach > 0.0)} buoys, not {self.buoys}. "
                "Lessen the gap, or "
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
        place = np.column_stack([along, across])[:, None]
        to_buoy = lengths(goals[:, 1:].reshape(len(goals), -1, 2) - place).min(axis=1, initial=np.inf)
        room = np.minimum(to_buoy - self.buoy_radius, 0.5 * self.width - np.abs(across))
        cost = _HURRY + _CROWDING * np.maximum(1.0 - room / _BERTH, 0.0)
        reward = _PAY * (along - was) - cost * seconds + PRIZE * is_through - PRIZE * is_lost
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
        facing = np.cos(np.minimum(_FACING * swerves[rows, best], math.pi))
        speeds = np.maximum(_SPEED * facing * clear[rows, best] / _LOOK, _SLOWEST)
        if vehicles[0].action_names == ("port", "starboard"):
            return _twin_screws(state, _COURSES[best] - bow, speeds)
        orders = zip(vehicles, goals[:, 0] + _COURSES[best], speeds, strict=True)
        return np.array([vehicle.steer(course, speed) for vehicle, course, speed in orders])

    def marks(self, goal: Floats) -> list[Mark]:
        banks = [(x, side * 0.5 * self.width) for x in np.linspace(0.0, self.length, 16) for side in (-1, 1)]
        places = unturned(np.array([(self.length, 0.0), *banks]), -goal[:1])
        return [Mark((x, y, 0.1), 0.12) for x, y in places]


def _twin_screws(state: State, turns: Floats, speeds: Floats) -> Floats:
    """Return the port and starboard actions. This turns harder than the autopilot, made to cruise."""
    surge, sway = state.velocity[:, 0], state.velocity[:, 1]
    miss = turns - _SLIP * np.arctan2(sway, np.maximum(surge, 0.5))
    turn = np.clip(_HELM * miss - _COUNTER_HELM * state.angular_velocity[:, 2], -1.0, 1.0)
    push = np.clip(_CRUISE * speeds + speeds - surge, np.abs(turn) - 1.0, 1.0 - np.abs(turn))
    return np.column_stack([push - turn, push + turn])
