"""What a task is: where episodes start, what is observed, and how steps are judged."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, finite_array, named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.state import Bools, State
from pybullet_hydro.sensors.base import Sensor
from pybullet_hydro.vehicles import Vehicle

if TYPE_CHECKING:
    from pybullet_hydro.envs.scenery import Prop

Range = float | VectorLike  # A fixed value, or the ends of a uniform draw.
PRIZE = 10.0  # For success, and against failure: about a third of what progress earns in an episode.
MARKER = (1.0, 0.35, 0.05)


@named_options
@dataclass(frozen=True)
class Start:
    """A vehicle starts over its origin, upright.

    Attributes:
        heading: From +x toward +y [rad].
        z: Of its centre of mass. None leaves it as it was launched, but on the wave that is there.
        speed: Ahead, through the water [m/s].
    """

    heading: float
    _: KW_ONLY
    z: float | None = None
    speed: float = 0.0


@dataclass(frozen=True, eq=False)
class Verdict:
    """Arrays with one entry for each vehicle. `error` is how far it is from where it should be [m]."""

    reward: Floats
    terminated: Bools
    is_success: Bools
    error: Floats


@named_options
@dataclass(frozen=True, eq=False)
class Mark:
    """A thing to draw, which nothing touches: a ball of this radius, or a box of these three half sides."""

    position: VectorLike
    size: float | VectorLike
    _: KW_ONLY
    heading: float = 0.0
    color: VectorLike = MARKER


class Task(ABC):
    """It holds only settings. An episode's own numbers are its goal, and `goals` has a row for each."""

    observation_names: ClassVar[tuple[str, ...]]

    @abstractmethod
    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """Return a new episode's start and its goal, which always has as many numbers."""

    @abstractmethod
    def observe(self, state: State, goals: Floats) -> Floats:
        """Return a column for each of `observation_names`. `state` is as the sensors tell it."""

    @abstractmethod
    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        """Judge a step of this duration by the true states. It may keep count of things in `goals`."""

    def steer(self, vehicle: Vehicle, goal: Floats) -> Floats:
        """Return the scripted baseline's actions for one vehicle."""
        raise InputError(f"{type(self).__name__} has no baseline. Give it a steer(vehicle, goal) method.")

    def steer_all(self, vehicles: Sequence[Vehicle], state: State, goals: Floats) -> Floats:
        """Return the baseline's actions for all, by `steer`. Replace it to use what the sensors tell."""
        return np.array([self.steer(vehicle, goal) for vehicle, goal in zip(vehicles, goals, strict=True)])

    def props(self, goal: Floats) -> "list[Prop]":
        """Return an episode's scenery, in which as many props are always loose."""
        return []

    def own_sensors(self) -> Sequence[Sensor]:
        """Return the sensors that it cannot do without."""
        return ()

    def check_vehicle(self, vehicle: Vehicle) -> None:  # noqa: B027 (most tasks take any)
        """Raise an error if it lacks what the task needs."""

    def marks(self, goal: Floats) -> list[Mark]:
        """Return what to draw. The camera looks toward the first."""
        return []


def checked_range(
    name: str, value: Range, minimum: float = 0.0, *, maximum: float = math.inf, may_equal: bool = True
) -> Range:
    ends = finite_array(name, value)
    if ends.shape not in ((), (2,)) or ends.flat[0] > ends.flat[-1]:
        raise InputError(f"{name} must be a number or a range, (low, high), not {value!r:.80}.")
    if at_least(name, float(ends.flat[0]), minimum) == minimum and not may_equal:
        raise InputError(f"{name} must be greater than {minimum:g}, not {value!r}.")
    if ends.flat[-1] > maximum:
        raise InputError(f"{name} can be at most {maximum:g}, not {value!r}.")
    return float(ends.flat[0]), float(ends.flat[-1])


def ends(span: Range) -> tuple[float, float]:
    values = span if isinstance(span, tuple) else np.ravel(span)
    return float(values[0]), float(values[-1])


def drawn(random: np.random.Generator, span: Range) -> float:
    """A fixed value takes a draw too, so that fixing one thing leaves a seed's others as they were."""
    low, high = ends(span)
    return low + (high - low) * random.random()


def any_angle(random: np.random.Generator) -> float:
    return drawn(random, (-np.pi, np.pi))
