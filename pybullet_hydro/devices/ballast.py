"""A tank that floods and empties."""

from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, named_options, positive, vector
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device, DeviceKernels, Slot, clipped, limit, slewed
from pybullet_hydro.devices.layout import DeviceRow, DeviceSite, carry_mass
from pybullet_hydro.fluids.layout import NO_SURFACE

_FRESH_WATER = 1000.0  # [kg/m^3], in the tank of a body that has no water.


class BallastRow(DeviceRow):
    volume: float


@named_options
@dataclass(frozen=True, kw_only=True)
class Ballast(Device):
    """Its command is the share to flood, from 0 to 1. The hull's shape must include the tank.

    Attributes:
        position: Of the water in it, in the link frame.
        volume, rate: Its size [m^3], and the flow in or out [m^3/s].
        flooded: The share, and the command, at the start and after a reset.
    """

    position: VectorLike
    volume: float
    rate: float
    flooded: float = 0.0

    _name: ClassVar[str] = "ballast"
    _is_powered: ClassVar[bool] = False  # Pumping changes the mass, which restarts the energy limiter.
    _row: ClassVar[type[DeviceRow]] = BallastRow
    _units: ClassVar[dict[str, str]] = {"flooded": ""}

    def __post_init__(self) -> None:
        for name, check in (("position", vector), ("volume", positive), ("rate", limit)):
            self._check(name, check)
        self._check("flooded", at_least, 0.0)
        if self.flooded > 1.0:
            raise InputError(f"Ballast.flooded is a share, from 0 to 1, not {self.flooded}.")

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(command=command_ballast, apply=apply_ballast)

    def _slots(self) -> tuple[Slot, ...]:
        return (Slot("command", 0.0, 1.0, self.flooded),)

    def _fields(self) -> dict[str, object]:
        rate = self.rate / self.volume
        return {"position": self.position, "volume": self.volume, "max_rate": rate, "actuation": self.flooded}


@unit
def command_ballast(device: BallastRow, commands: Floats, pool: Floats, duration: float) -> None:
    goal = clipped(commands[device.command], 0.0, 1.0)
    device.actuation = slewed(device.actuation, goal, device.max_rate, duration)


@unit
def apply_ballast(device: BallastRow, site: DeviceSite) -> None:
    """Put the tank's water on the link as a point mass. It floods with the densest water."""
    has_water = len(site.fluids) > 0 and site.fluids[0].surface != NO_SURFACE
    density = site.fluids[0].density if has_water else _FRESH_WATER
    carry_mass(device, site, density * device.volume * device.actuation)
    device.readouts[0] = device.actuation
