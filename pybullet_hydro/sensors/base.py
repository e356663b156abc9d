"""What all sensors share, and the sensors of a batch of bodies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.sensors.rays import Surroundings
from pybullet_hydro.sensors.state import Bools, Rows, State, copied


class Moment(NamedTuple):
    """What a sensor has to work with, with a row for each body."""

    noise: Floats  # Standard normal draws.
    kept: Floats  # As wide. It is the sensor's to write, and starts each episode as more such draws.
    time: Floats  # Since the first reading [s].
    seconds: float  # Since the last reading.
    around: Surroundings

    def is_due(self, rate: float) -> Bools:
        """Whether a sensor that updates at this rate has done so since the last reading."""
        return np.floor(self.time * rate + 1e-9) > np.floor((self.time - self.seconds) * rate + 1e-9)


@dataclass(frozen=True, kw_only=True)
class Sensor(ABC):
    @property
    @abstractmethod
    def _width(self) -> int:
        """How many random numbers a reading takes."""

    @abstractmethod
    def _measure(self, truth: State, seen: State, moment: Moment) -> None:
        """Write into `seen`."""

    @property
    def _names(self) -> tuple[str, ...]:
        """Of what it adds to an environment's observations."""
        return ()

    def _observed(self, seen: State) -> list[Floats]:
        return []


def checked_sensors(sensors: Sensor | Iterable[Sensor]) -> tuple[Sensor, ...]:
    listed = tuple(sensors) if isinstance(sensors, Iterable) else (sensors,)
    if not all(isinstance(each, Sensor) for each in listed):
        raise InputError(f"sensors must be a list such as [Imu(), Gnss()], not {sensors!r:.80}.")
    if len(set(map(type, listed))) < len(listed):
        raise InputError("sensors holds two of one kind, and they would measure the same. Give one.")
    return listed


class SensorBank:
    """The same sensors on each of some bodies. Each body has its own stream of noise."""

    def __init__(self, sensors: Sequence[Sensor], around: Surroundings) -> None:
        self.sensors, self._around = sensors, around
        self._kept = np.zeros((len(around.bodies), sum(each._width for each in sensors)))
        self._streams: dict[int, np.random.Generator] = {}

    def restart(self, index: int, seed: int) -> None:
        if self.sensors:
            self._streams[index] = np.random.default_rng(seed)
            self._streams[index].standard_normal(out=self._kept[index])

    def read(self, truth: State, rows: Rows, elapsed: Floats, seconds: float) -> State:
        """`truth` and `elapsed` are of the bodies in `rows` alone."""
        seen, kept, start, whole = copied(truth), self._kept[rows], 0, self._around
        around = whole._replace(bodies=whole.bodies[rows], origins=whole.origins[rows], beds=whole.beds[rows])
        chosen = np.arange(len(self._kept))[rows].tolist()
        noise = np.array([self._streams[index].standard_normal(kept.shape[1]) for index in chosen])
        for sensor in self.sensors:
            own = slice(start, start := start + sensor._width)
            sensor._measure(truth, seen, Moment(noise[:, own], kept[:, own], elapsed, seconds, around))
        self._kept[rows] = kept
        return seen
