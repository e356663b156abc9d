"""What `mount` returns for a drivetrain."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pybullet_hydro.control.handles.mount import Mount, checked_commands
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.drivetrain.device import Drivetrain, readouts_of, units_of
from pybullet_hydro.engine.packing.device_rows import DrivetrainTables


class MountedDrivetrain(Mount):
    """A mounted drivetrain. `handle["engine"]` is one part, with its own command and read-outs.

    On this handle those have names such as "engine.speed".
    """

    device: Drivetrain

    @property
    def command(self) -> Floats:
        """The commands of all its parts, in their order. To change one, set that part's."""
        commands = np.array([getattr(self, slot) for slot in self._slots])
        commands.flags.writeable = False
        return commands

    @property
    def readouts(self) -> dict[str, float]:
        self._evaluated()
        tables, values = self._mounted.tables, []
        assert isinstance(tables, DrivetrainTables)
        for name, part in self.device.parts.items():
            values += readouts_of(part, tables.network.rows, tables.network.places[name])
            if name in tables.screws:
                values += tables.screws[name].row["readouts"][0].tolist()
        return dict(zip(self.device._units, values, strict=True))

    def __getitem__(self, name: str) -> "MountedPart":
        if name not in self.device.parts:
            raise InputError(f"{self!r} has no part {name!r}. It has: {', '.join(self.device.parts)}.")
        return MountedPart(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.device.parts)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "command":
            return super().__setattr__(name, value)
        if np.isscalar(value) and len(self._slots) > 1:
            raise InputError(
                f"{self!r} has {len(self._slots)} commands: {', '.join(self._slots)}. Give one number for "
                "each, or set one part's by handle[name].command."
            )
        for slot, command in zip(
            self._slots, checked_commands(value, len(self._slots)).tolist(), strict=True
        ):
            super().__setattr__(slot, command)


class MountedPart:
    """One part of a mounted drivetrain. Its command, if it takes one, and its read-outs are attributes."""

    name: str
    _whole: MountedDrivetrain

    def __init__(self, whole: MountedDrivetrain, name: str) -> None:
        vars(self).update(_whole=whole, name=name)

    @property
    def units(self) -> dict[str, str]:
        return units_of(self._whole.device.parts[self.name])

    @property
    def readouts(self) -> dict[str, float]:
        readouts = self._whole.readouts
        return {key: readouts[f"{self.name}.{key}"] for key in self.units}

    def __getattr__(self, name: str) -> float:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._whole, f"{self.name}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._whole, f"{self.name}.{name}", value)

    def __dir__(self) -> list[str]:
        return [
            *super().__dir__(),
            *self.units,
            *["command"] * (f"{self.name}.command" in self._whole._slots),
        ]

    def __repr__(self) -> str:
        return f"<{self.name} of {self._whole!r}>"
