"""Sensors that measure distances along rays. They see collision shapes and the bed, but not the surface."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import between, check_fields, count_between, flag, positive_up_to
from pybullet_hydro.sensors.base import Moment, Sensor
from pybullet_hydro.sensors.rays import MOST_RANGE
from pybullet_hydro.sensors.state import State, times

MOST_RAYS = 4096  # Twice what a spinning lidar has in a turn.
_FARTHEST_MOUNT = 250.0  # Half the longest ship [m].


@named_options
@dataclass(frozen=True, kw_only=True)
class Altimeter(Sensor):
    """An echo sounder: the distance to what lies along the base's -z axis [m]. With no echo, `max_range`.

    Attributes:
        noise: Its standard deviation [m].
        max_range: At most 500 [m]. By default a small vehicle's sounder's.
        position: From the base's centre of mass, in link axes [m].
    """

    noise: float = 0.02
    max_range: float = 50.0
    position: VectorLike = (0.0, 0.0, 0.0)

    _width = 1
    _names = ("altitude",)

    def __post_init__(self) -> None:
        _check_ranging(self)

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        seen.altitude = _ranges(self, truth, -truth.rotation[:, None, :, 2], moment)[:, 0]

    def _observed(self, seen: State) -> list[Floats]:
        return [seen.altitude[:, None] / self.max_range]


@named_options
@dataclass(frozen=True, kw_only=True)
class RangeFan(Sensor):
    """A scanning sonar or a lidar: distances along thin rays, from starboard to port [m].

    A ray that meets nothing gives `max_range`. Rays pass through the body that carries them.

    Attributes:
        rays: From 1 to 4,096.
        field: The angle from the first ray to the last, about the bow; a whole turn is shared evenly [rad].
        max_range: At most 500 [m].
        noise: Its standard deviation [m].
        position: From the base's centre of mass, in link axes [m].
        tilt: Of every ray, upward [rad].
        level: Whether a gimbal takes out roll and pitch.
    """

    rays: int = 17
    field: float = math.pi
    max_range: float = 20.0
    noise: float = 0.02
    position: VectorLike = (0.0, 0.0, 0.0)
    tilt: float = 0.0
    level: bool = False

    def __post_init__(self) -> None:
        _check_ranging(self)
        check_fields(self, count_between, "rays", minimum=1, maximum=MOST_RAYS)
        check_fields(self, flag, "level")
        try:
            check_fields(self, positive_up_to, "field", maximum=1.001 * math.tau)
            check_fields(self, between, "tilt", minimum=-0.5 * math.pi, maximum=0.5 * math.pi)
        except InputError as error:
            raise InputError(f"{error} Angles are in radians.") from None

    @property
    def angles(self) -> Floats:
        """Of each ray, from the bow toward port [rad]."""
        field = min(self.field, math.tau * (1.0 - 1.0 / self.rays))
        return np.linspace(-0.5 * field, 0.5 * field, self.rays)

    @property
    def _width(self) -> int:
        return self.rays

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(f"range_{index}" for index in range(self.rays))

    @cached_property
    def _directions(self) -> Floats:
        level, rise = math.cos(self.tilt), np.full(self.rays, math.sin(self.tilt))
        return np.column_stack([level * np.cos(self.angles), level * np.sin(self.angles), rise])

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        axes = truth.rotation.swapaxes(1, 2)
        if self.level:
            axes, heading = np.zeros_like(axes), truth.heading
            axes[:, 0, 0], axes[:, 0, 1], axes[:, 2, 2] = np.cos(heading), np.sin(heading), 1.0
            axes[:, 1, 0], axes[:, 1, 1] = -axes[:, 0, 1], axes[:, 0, 0]
        seen.ranges = _ranges(self, truth, times(self._directions, axes), moment)

    def _observed(self, seen: State) -> list[Floats]:
        return [seen.ranges / self.max_range]


def _check_ranging(sensor: Altimeter | RangeFan) -> None:
    check_fields(sensor, at_least, "noise", minimum=0.0)
    check_fields(sensor, positive_up_to, "max_range", maximum=MOST_RANGE)
    check_fields(sensor, vector, "position")
    between(f"{type(sensor).__name__}.position's length", math.hypot(*sensor.position), 0.0, _FARTHEST_MOUNT)


def _ranges(sensor: Altimeter | RangeFan, truth: State, directions: Floats, moment: Moment) -> Floats:
    starts = truth.position + (truth.rotation * np.asarray(sensor.position)).sum(axis=2)
    found = moment.around.distances(starts, directions, sensor.max_range)
    return (found + sensor.noise * moment.noise).clip(0.0, sensor.max_range)
