"""Sensors of a body's own motion. Each replaces its part of the true state.

Noises and biases are standard deviations. A bias is drawn once, at the first reading.
"""

import math
from dataclasses import dataclass, fields
from statistics import NormalDist

import numpy as np

from pybullet_hydro.core.checks import at_least, named_options, positive
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields, positive_up_to
from pybullet_hydro.sensors.base import Moment, Sensor
from pybullet_hydro.sensors.rays import DEEPEST, MOST_RANGE
from pybullet_hydro.sensors.state import GRAVITY, State, times


@dataclass(frozen=True, kw_only=True)
class _MotionSensor(Sensor):
    def __post_init__(self) -> None:
        names = [field.name for field in fields(self)]
        check_fields(self, at_least, *names, minimum=0.0)
        check_fields(self, positive, *(name for name in names if name in ("rate", "correlation_time")))


@named_options
@dataclass(frozen=True, kw_only=True)
class Imu(_MotionSensor):
    """Attitude [rad], angular velocity [rad/s] and acceleration [m/s^2]; by default a MEMS unit's."""

    attitude_noise: float = 0.005
    heading_bias: float = 0.03
    gyro_noise: float = 0.002
    gyro_bias: float = 0.002
    accelerometer_noise: float = 0.02
    accelerometer_bias: float = 0.03

    _width = 9

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        from scipy.spatial.transform import Rotation

        noise, bias = moment.noise, moment.kept
        error = self.attitude_noise * noise[:, :3]
        error[:, 2] += self.heading_bias * bias[:, 2]
        seen.rotation[:] = times(Rotation.from_rotvec(error).as_matrix(), truth.rotation)
        seen.angular_velocity[:] += self.gyro_noise * noise[:, 3:6] + self.gyro_bias * bias[:, 3:6]
        seen.load[:] += (
            self.accelerometer_noise * noise[:, 6:] + self.accelerometer_bias * bias[:, 6:]
        ) / GRAVITY


@named_options
@dataclass(frozen=True, kw_only=True)
class DepthSensor(_MotionSensor):
    """Depth under the still level [m]. The default bias is two millibars of weather."""

    noise: float = 0.005
    bias: float = 0.02

    _width = 1

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        seen.position[:, 2:] += self.noise * moment.noise + self.bias * moment.kept


@named_options
@dataclass(frozen=True, kw_only=True)
class Dvl(_MotionSensor):
    """A Doppler velocity log: velocity over the ground [m/s], `rate` times a second.

    A share `dropout` of its pings is lost. Between good ones it repeats the last. Where there is a bottom
    under the body, a ping also needs its echo: along the base's -z axis, within `max_range` (at most 500 m).
    Until the first such echo it reads zero.
    """

    noise: float = 0.01
    rate: float = 4.0
    dropout: float = 0.02
    max_range: float = 50.0  # A small vehicle's log's.

    _width = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_fields(self, positive_up_to, "max_range", maximum=MOST_RANGE)
        if self.dropout >= 1.0:
            raise InputError(f"Dvl.dropout is a share of the pings, under 1, not {self.dropout:g}.")

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        is_heard = moment.noise[:, 3] > (NormalDist().inv_cdf(self.dropout) if self.dropout else -math.inf)
        beam, around = -truth.rotation[:, None, :, 2], moment.around
        seen.has_bottom_lock = np.isfinite(around.distances(truth.position, beam, self.max_range)[:, 0])
        if not seen.has_bottom_lock.all():  # In a world with no bottom, one is taken to be in range.
            down = np.zeros_like(beam) + np.array([0.0, 0.0, -1.0])
            seen.has_bottom_lock |= np.isinf(around.distances(truth.position, down, DEEPEST)[:, 0])
        moment.kept[moment.time == 0.0] = 0.0
        is_new = ((moment.is_due(self.rate) & is_heard) | (moment.time == 0.0)) & seen.has_bottom_lock
        np.copyto(
            moment.kept[:, :3], truth.velocity + self.noise * moment.noise[:, :3], where=is_new[:, None]
        )
        seen.velocity[:] = moment.kept[:, :3]


@named_options
@dataclass(frozen=True, kw_only=True)
class Gnss(_MotionSensor):
    """A satellite receiver: x and y, `rate` times a second, with an error that wanders.

    Attributes:
        noise: Along each axis [m]. By default a receiver's with satellite corrections.
        correlation_time: Of the error [s].
        antenna_height: Over the centre of mass [m]. With that under the still level, it repeats its last fix.
    """

    noise: float = 0.5
    rate: float = 4.0
    correlation_time: float = 60.0
    antenna_height: float = 0.5

    _width = 4

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        error, fix = moment.kept[:, :2], moment.kept[:, 2:]
        fading = math.exp(-moment.seconds / self.correlation_time)
        error[:] = fading * error + math.sqrt(1.0 - fading**2) * moment.noise[:, :2]
        is_up = truth.position[:, 2] + self.antenna_height > 0.0
        is_new = (moment.is_due(self.rate) & is_up) | (moment.time == 0.0)
        np.copyto(fix, truth.position[:, :2] + self.noise * error, where=is_new[:, None])
        seen.position[:, :2] = fix
