"""The settings of a towing carriage. It has no kernels: the engine locks the body's base to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.devices.device import Device
from pybullet_hydro.devices.layout import CARRIAGE, CarriageRow, DeviceRow


@dataclass(frozen=True, kw_only=True)
class CarriageSettings(Device):
    is_free: Sequence[bool]  # For surge, sway, heave, roll, pitch and yaw.
    velocity: Sequence[float]  # In PyBullet's axes.

    _name: ClassVar[str] = "carriage"
    _is_powered: ClassVar[bool] = False  # The energy limiter reads its work from `CarriageRow.work`.
    _row: ClassVar[type[DeviceRow]] = CarriageRow
    _role: ClassVar[int] = CARRIAGE

    def _fields(self) -> dict[str, object]:
        twist = (*self.velocity, 0, 0, 0)
        return {"is_free": self.is_free, "twist": twist, "direction": (1, 0, 0), "axis": (0, 1, 0)}
