"""A task for a swimmer that has only its joints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields, positive_up_to
from pybullet_hydro.envs.placement import EXTENT
from pybullet_hydro.envs.state import State
from pybullet_hydro.envs.surface_tasks import approach, point_at, sighting
from pybullet_hydro.envs.task import Mark, Range, Start, Task, Verdict, any_angle, checked_range, ends
from pybullet_hydro.vehicles import Vehicle

_PAY, _HURRY = 4.0, 0.2  # For a metre of progress, and against a second.
_FASTEST_BEAT = 4.0  # Half the rate of actions [Hz].
# The baseline's figures are the best of a cross-entropy search, in the registered environment. Its gait: the
# swing of the first and of the last joint, in actions, and the wave's lag between them [rad].
_SWINGS, _LAG = (0.8, 0.95), 1.0
# Its steering: the bend for a radian of bearing, the most bend, and the share of the swing that a bend takes.
_STEERING, _MOST_BEND, _EASING = 1.1, 0.65, 0.1
# Its head wags, so it steers by a smoothed course: that one's rate in beats, and the weight of 1 m/s over the
# ground in it, against the heading.
_SMOOTHING, _DRIFT = 2.5, 0.43


@named_options
@dataclass(frozen=True, kw_only=True)
class Swimming(Task):
    """Swim to within `radius` of an upright line that lies `distance` off, at any bearing [m].

    It fails by capsizing, or at twice the greatest distance. Each length can be at most 500 m.

    Attributes:
        depth: At the start [m].
        beat: Of the clock that is observed, so that a policy with no memory keeps a rhythm; at most 4 [Hz].
    """

    distance: Range = (3.0, 6.0)
    radius: float = 0.2
    depth: float = 4.0
    beat: float = 4.0 / 3.0

    observation_names = ("bearing_cos", "bearing_sin", "distance", "clock_cos", "clock_sin")

    def __post_init__(self) -> None:
        check_fields(self, positive_up_to, "radius", "depth", maximum=EXTENT)
        check_fields(self, positive_up_to, "beat", maximum=_FASTEST_BEAT)
        check_fields(self, checked_range, "distance", minimum=self.radius, maximum=EXTENT, may_equal=False)

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the point, the clock's phase, and the baseline's smoothed course."""
        start, (x, y) = Start(any_angle(random), z=-self.depth), point_at(random, self.distance)
        return start, (x, y, 0.0, math.cos(start.heading), math.sin(start.heading))

    def observe(self, state: State, goals: Floats) -> Floats:
        sight = sighting(state, goals, 0.5 * ends(self.distance)[1])
        return np.column_stack([sight, np.cos(goals[:, 2]), np.sin(goals[:, 2])])

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        goals[:, 2] += math.tau * self.beat * seconds
        over_ground = (after.position - before.position)[:, :2] / seconds
        course = (1.0 - _DRIFT) * after.rotation[:, :2, 0] + _DRIFT * over_ground
        goals[:, 3:5] -= math.expm1(-_SMOOTHING * self.beat * seconds) * (course - goals[:, 3:5])
        return approach(
            before, after, goals, self.radius, 2.0 * ends(self.distance)[1], _PAY, _HURRY * seconds
        )

    def steer_all(self, vehicles: Sequence[Vehicle], state: State, goals: Floats) -> Floats:
        """A wave runs down the joints, from head to tail, and all of them bend toward the goal."""
        if vehicles[0].actuators or vehicles[0].gripper:
            raise InputError(
                "Swimming's baseline is a gait, for a vehicle whose only actions are its motors."
            )
        offset, ahead = (goals[:, :2] - state.position[:, :2]) @ (1, 1j), goals[:, 3:5] @ (1, 1j)
        bend = np.clip(-_STEERING * np.angle(offset / ahead), -_MOST_BEND, _MOST_BEND)[:, None]
        along = np.linspace(0.0, 1.0, len(vehicles[0].action_names))
        swings = np.interp(along, (0.0, 1.0), _SWINGS) * (1.0 - _EASING * np.abs(bend))
        return bend + swings * np.sin(goals[:, 2:3] - _LAG * along)

    def marks(self, goal: Floats) -> list[Mark]:
        return [Mark((goal[0], goal[1], -self.depth), (0.1 * self.radius, 0.1 * self.radius, self.depth))]
