"""What all devices share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import positive, vector
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import Vec, add_scaled, cross, dot, scale
from pybullet_hydro.devices.layout import PLAIN, DeviceRow

_NOTHING = 1e-30  # A first-order lag snaps to its goal within this, before squares and roots underflow.


class Slot(NamedTuple):
    """One of a device's commands."""

    name: str  # On its handle.
    low: float
    high: float
    initial: float = 0.0


class DeviceKernels(NamedTuple):
    """A device's kernels, with the parameters of `layout.command_device` and `layout.apply_device`."""

    command: Callable[..., None] | None = None
    apply: Callable[..., None] | None = None


@dataclass(frozen=True, kw_only=True)
class Device:
    """Settings for something that `Controller.mount` takes. See docs/develop/extending.md to add one."""

    _name: ClassVar[str]  # In a report's components, and its kind in a `SavedState`.
    _units: ClassVar[dict[str, str]]  # Of its read-outs, in the order of the row's.
    # Whether it can add energy to the body. If False, the energy limiter removes any that it adds.
    _is_powered: ClassVar[bool]
    _row: ClassVar[type[DeviceRow]] = DeviceRow  # Its fields, and among them its state.
    _role: ClassVar[int] = PLAIN

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels()

    def _slots(self) -> tuple[Slot, ...]:
        return ()

    def _fields(self) -> dict[str, object]:
        """Return the first values of its row, with vectors in the link frame."""
        return {}

    def _table(self) -> Floats:
        """Return the numbers that are too many for a row."""
        return np.zeros((0, 0))

    def _check(self, name: str, check: Callable[..., object], *limits: float) -> None:
        """Replace a setting with its checked form."""
        object.__setattr__(self, name, check(f"{type(self).__name__}.{name}", getattr(self, name), *limits))


def unit_vector(name: str, value: object) -> tuple[float, ...]:
    given = vector(name, value)
    if (length := math.hypot(*given)) == 0.0:
        raise InputError(f"{name} is zero, so it points nowhere. Give a direction, such as (1, 0, 0).")
    return tuple(each / length for each in given)


def limit(name: str, value: object) -> float:
    """A positive number, or infinity for no limit."""
    return math.inf if isinstance(value, float) and value == math.inf else positive(name, value)


def angle_limit(name: str, value: object) -> float:
    angle = 0.0 if np.array_equal(np.array(value, object), 0) else limit(name, value)
    if math.pi * (1.0 + 1e-3) < angle < math.inf:
        raise InputError(f"{name} is in radians, at most pi, not {value!r}. Try math.radians({value!r}).")
    return angle


@inline
def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def lagged(value: float, goal: float, lag: float, duration: float) -> float:
    left = (value - goal) * math.exp(-duration / lag) if lag > 0.0 else 0.0
    return goal + left if abs(left) > _NOTHING else goal


@inline
def slewed(value: float, goal: float, rate: float, duration: float) -> float:
    return clipped(goal, value - rate * duration, value + rate * duration) if rate < math.inf else goal


@inline
def steer(device: DeviceRow, command: float, duration: float) -> None:
    goal = clipped(command, -device.max_angle, device.max_angle)
    if device.max_angle == math.inf and max(device.max_rate, abs(goal)) < math.inf:
        goal -= math.tau * np.rint((goal - device.angle) / math.tau)  # With no stops, the shorter way.
    angle = slewed(device.angle, goal, device.max_rate, duration)
    device.angle = angle if abs(angle) < math.inf else device.angle


@kernel
def turned(direction: Vec, axis: Vec, angle: float) -> Vec:
    if angle == 0.0:
        return direction
    cosine = math.cos(angle)
    swung = add_scaled(scale(cosine, direction), math.sin(angle), cross(axis, direction))
    return add_scaled(swung, (1.0 - cosine) * dot(axis, direction), axis)
