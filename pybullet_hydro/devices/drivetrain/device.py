"""A drivetrain as a device: its parts, their commands and their read-outs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device, Slot
from pybullet_hydro.devices.drivetrain.layout import DriveRow, DrivetrainRow
from pybullet_hydro.devices.drivetrain.parts import Clutch, Differential, Gear, Part, Screw, Shaft
from pybullet_hydro.devices.drivetrain.tables import command_range
from pybullet_hydro.devices.drivetrain.topology import check_tree
from pybullet_hydro.devices.layout import DRIVETRAIN, DeviceRow
from pybullet_hydro.devices.propeller import Propeller

_SPEED, _TORQUE = "rad/s", "N m"


@named_options
@dataclass(frozen=True)
class Drivetrain(Device):
    """Sources, gears, clutches, differentials and loads, joined wherever they name the same shaft.

    Attributes:
        parts: By name. Their order sets only that of their commands.
    """

    parts: Mapping[str, Part] = field(hash=False)

    _name: ClassVar[str] = "drivetrain"
    _is_powered: ClassVar[bool] = False  # Its screws and joints are.
    _row: ClassVar[type[DeviceRow]] = DrivetrainRow
    _role: ClassVar[int] = DRIVETRAIN

    def __post_init__(self) -> None:
        if not isinstance(self.parts, Mapping) or not self.parts:
            raise InputError(
                'Drivetrain takes its parts by name, such as {"motor": Motor(...), "port": Screw(...)}, not '
                f"{self.parts!r:.80}."
            )
        for name, part in self.parts.items():
            if not isinstance(name, str) or not name or "." in name:
                raise InputError(f"A drivetrain part's name must be some text with no dot, not {name!r:.80}.")
            if not isinstance(part, Part):
                raise InputError(
                    f"The drivetrain's {name!r} must be a part from hydro.drivetrain, not {part!r:.80}. A "
                    "Propeller goes in a Screw."
                )
        object.__setattr__(self, "parts", dict(self.parts))
        check_tree(self.parts)

    @property
    def _units(self) -> dict[str, str]:  # type: ignore[override]
        return {
            f"{name}.{key}": unit for name, part in self.parts.items() for key, unit in units_of(part).items()
        }

    def _slots(self) -> tuple[Slot, ...]:
        ranges = {name: command_range(part) for name, part in self.parts.items()}
        return tuple(Slot(f"{name}.command", *limits) for name, limits in ranges.items() if limits)


def units_of(part: Part) -> dict[str, str]:
    if isinstance(part, Shaft):
        return {"speed": _SPEED}
    if isinstance(part, Gear):
        return {"speed": _SPEED, "torque": _TORQUE}
    if isinstance(part, Clutch):
        return {"slip": _SPEED, "torque": _TORQUE}
    if isinstance(part, Differential):
        return {"speed": _SPEED, "slip": _SPEED, "first_torque": _TORQUE, "second_torque": _TORQUE}
    if isinstance(part, Screw):
        return {"speed": _SPEED, **Propeller._units}
    return {"speed": _SPEED, "torque": _TORQUE, "power": "W"}


def readouts_of(part: Part, rows: Table[DriveRow], place: int) -> list[float]:
    """Return a part's read-outs in the order of `units_of`, without those of a screw's propeller."""
    speeds, torque = rows["speed"][rows["shafts"][place]].tolist(), float(rows["torque"][place])
    if isinstance(part, Shaft | Screw):
        return speeds[:1]
    if isinstance(part, Gear):
        return [speeds[1], float(rows["ratio"][place]) * torque]
    if isinstance(part, Clutch):
        return [speeds[0] - speeds[1], torque]
    if isinstance(part, Differential):
        first = part.split * torque - float(rows["torque"][place + 1])
        return [speeds[0], speeds[1] - speeds[2], first, torque - first]
    return [speeds[0], torque, speeds[0] * torque]
