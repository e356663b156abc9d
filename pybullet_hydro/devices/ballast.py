"""A tank that floods and empties."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, named_options, positive, vector
from pybullet_hydro.core.compiler.jit import Row, inline
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.devices.device import Device, Slot, clipped, limit, slewed
from pybullet_hydro.devices.layout import BALLAST, push, resist


@named_options
@dataclass(frozen=True, kw_only=True)
class Ballast(Device):
    """Its command is the share to flood, from 0 to 1. The hull's shape must include the tank.

    Attributes:
        position: Of the water in it, in the link frame.
        volume, rate: Its size [m^3], and the flow in or out [m^3/s].
        flooded: The share, and the command, at the start and after a reset.
    """

    position: Sequence[float]
    volume: float
    rate: float
    flooded: float = 0.0

    _name: ClassVar[str] = "ballast"
    _kind: ClassVar[int] = BALLAST
    _units: ClassVar[dict[str, str]] = {"flooded": ""}

    def __post_init__(self) -> None:
        for name, check in (("position", vector), ("volume", positive), ("rate", limit)):
            self._check(name, check)
        self._check("flooded", at_least, 0.0)
        if self.flooded > 1.0:
            raise InputError(f"Ballast.flooded is a share, from 0 to 1, not {self.flooded}.")

    def _slots(self) -> tuple[Slot, ...]:
        return (Slot("command", 0.0, 1.0, self.flooded),)

    def _fields(self) -> dict[str, Any]:
        rate = self.rate / self.volume
        return {"position": self.position, "volume": self.volume, "max_rate": rate, "level": self.flooded}


@inline
def command_ballast(device: Row, commands: Floats, duration: float) -> None:
    goal = clipped(commands[device.command], 0.0, 1.0)
    device.level = slewed(device.level, goal, device.max_rate, duration)


@inline
def ballast(device: Row, arm: Vec, density: float, gravity: float, system: Row, duration: float) -> None:
    """The water in it has weight and inertia."""
    mass = density * device.volume * device.level
    if duration > 0.0:
        device.mass = mass
    push(device, (0.0, 0.0, -mass * gravity), arm)
    for direction in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        resist(system, mass, direction, arm)
    device.readouts[0] = device.level
