"""Noisy instruments. Each replaces its own part of the true state; what none measures stays true.

Noises and biases are standard deviations. A bias is drawn once for each episode.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import ClassVar, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import at_least, named_options, positive
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.state import GRAVITY, Bools, Rows, State, arrays_of, times
from pybullet_hydro.envs.task import check_fields


class Moment(NamedTuple):
    """What a sensor has to work with, with a row for each vehicle."""

    noise: Floats  # Standard normal draws.
    kept: Floats  # As wide. It is the sensor's to write, and starts each episode as more such draws.
    time: Floats  # Since the episode began [s].
    seconds: float  # Since the last reading.

    def is_due(self, rate: float) -> Bools:
        """Whether a sensor that updates at this rate has done so since the last reading."""
        return np.floor(self.time * rate + 1e-9) > np.floor((self.time - self.seconds) * rate + 1e-9)


@dataclass(frozen=True, kw_only=True)
class Sensor(ABC):
    _width: ClassVar[int]

    def __post_init__(self) -> None:
        names = [field.name for field in fields(self)]
        check_fields(self, at_least, *names, minimum=0.0)
        check_fields(self, positive, *(name for name in names if name in ("rate", "correlation_time")))

    @abstractmethod
    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        """Write into `seen`."""


@named_options
@dataclass(frozen=True, kw_only=True)
class Imu(Sensor):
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
class DepthSensor(Sensor):
    """Depth under the still level [m]. The default bias is two millibars of weather."""

    noise: float = 0.005
    bias: float = 0.02

    _width = 1

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        seen.position[:, 2:] += self.noise * moment.noise + self.bias * moment.kept


@named_options
@dataclass(frozen=True, kw_only=True)
class Dvl(Sensor):
    """A Doppler velocity log: velocity over the ground [m/s], `rate` times a second.

    A share `dropout` of its pings is lost. Between good ones it repeats the last.
    """

    noise: float = 0.01
    rate: float = 4.0
    dropout: float = 0.02

    _width = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dropout >= 1.0:
            raise InputError(f"Dvl.dropout is a share of the pings, under 1, not {self.dropout:g}.")

    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        is_heard = moment.noise[:, 3] > (NormalDist().inv_cdf(self.dropout) if self.dropout else -math.inf)
        is_new = (moment.is_due(self.rate) & is_heard) | (moment.time == 0.0)
        np.copyto(
            moment.kept[:, :3], truth.velocity + self.noise * moment.noise[:, :3], where=is_new[:, None]
        )
        seen.velocity[:] = moment.kept[:, :3]


@named_options
@dataclass(frozen=True, kw_only=True)
class Gnss(Sensor):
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


class Instruments:
    """The sensors of a fleet. Each vehicle has its own stream of noise."""

    def __init__(self, sensors: Sensor | Iterable[Sensor], count: int, seconds: float) -> None:
        self._sensors = tuple(sensors) if isinstance(sensors, Iterable) else (sensors,)
        if not all(isinstance(each, Sensor) for each in self._sensors):
            raise InputError(f"sensors must be a list such as [Imu(), Gnss()], not {sensors!r:.80}.")
        if len(set(map(type, self._sensors))) < len(self._sensors):
            raise InputError("sensors holds two of one kind, and they would measure the same. Give one.")
        self._kept, self._seconds = np.zeros((count, sum(each._width for each in self._sensors))), seconds
        self._streams: dict[int, np.random.Generator] = {}

    def restart(self, index: int, seed: int) -> None:
        if self._sensors:
            self._streams[index] = np.random.default_rng(seed)
            self._streams[index].standard_normal(out=self._kept[index])

    def read(self, truth: State, rows: Rows, steps: Ints) -> State:
        """`truth` and `steps` are of the vehicles in `rows` alone."""
        if not self._sensors:
            return truth
        seen, kept, start = State(*(each.copy() for each in arrays_of(truth))), self._kept[rows], 0
        chosen = np.arange(len(self._kept))[rows].tolist()
        noise = np.array([self._streams[index].standard_normal(kept.shape[1]) for index in chosen])
        elapsed = np.multiply(steps, self._seconds)
        for sensor in self._sensors:
            own = slice(start, start := start + sensor._width)
            sensor._measure(truth, seen, Moment(noise[:, own], kept[:, own], elapsed, self._seconds))
        self._kept[rows] = kept
        return seen
