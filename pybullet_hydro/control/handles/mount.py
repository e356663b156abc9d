"""The handle of a mounted device."""

import difflib
import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pybullet_hydro.bullet.stepping.evaluate import evaluate_devices
from pybullet_hydro.bullet.world.mounts import Mounted
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.devices.device import Device

Refresh = Callable[[int], World]  # Brings the world up to date for one body.


class Handle:
    def __init__(self, world: World, mounted: Mounted, refresh: Refresh) -> None:
        vars(self).update(_world=world, _mounted=mounted, _refresh=refresh)
        mounted.handle = self

    _world: World
    _mounted: Mounted
    _refresh: Refresh

    @property
    def body(self) -> int:
        return self._mounted.tracked.body

    def _require_mounted(self) -> None:
        if not self._mounted.is_mounted:
            raise HydroError(
                f"{self!r} is no longer on its body: it was taken off, or its body or the water is gone."
            )


class Mount(Handle):
    """A mounted device. Its commands and its read-outs are attributes.

    Read-outs are for the present pose, velocity and command, as a report is.
    """

    device: Device
    _slots: dict[str, int]

    def __init__(self, world: World, mounted: Mounted, refresh: Refresh, device: Device) -> None:
        super().__init__(world, mounted, refresh)
        vars(self).update(device=device, _slots={slot.name: k for k, slot in enumerate(mounted.tables.slots)})

    @property
    def name(self) -> str:
        return self._mounted.name

    @property
    def link(self) -> int:
        return self._mounted.tables.link - 1

    @property
    def units(self) -> dict[str, str]:
        """The unit of each read-out."""
        return dict(self.device._units)

    @property
    def readouts(self) -> dict[str, float]:
        return dict(zip(self.device._units, self._evaluated()["readouts"].tolist(), strict=False))

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)  # Raises the error that led here.
        if name in self._slots:
            self._require_mounted()
            index, tables = self._slots[name], self._mounted.tables
            slot, value = tables.slots[index], float(self._world.mounts.commands[tables.first_slot + index])
            return min(max(value, slot.low), slot.high)
        if name not in self.device._units:
            raise AttributeError(self._lacks(name, [*self._slots, *self.device._units]))
        return self.readouts[name]

    def __setattr__(self, name: str, value: Any) -> None:
        slots, tables = self._slots, self._mounted.tables
        if name not in slots:
            raise InputError(self._lacks(f"{name} to set", slots))
        self._require_mounted()
        if type(value) is not float:
            value = value.item() if isinstance(value, np.ndarray | np.generic) and value.size == 1 else value
        if not isinstance(value, float | numbers.Real) or math.isnan(value):
            raise InputError(f"The {name} of {self!r} must be a number, not {value!r:.80}.")
        slot = tables.slots[slots[name]]
        self._world.mounts.commands[tables.first_slot + slots[name]] = min(max(value, slot.low), slot.high)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._slots, *self.device._units]

    def __repr__(self) -> str:
        return f"<{self.name} on body {self.body}>"

    def _lacks(self, what: str, known: Iterable[str]) -> str:
        close = difflib.get_close_matches(what.split()[0], list(known), n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has: {', '.join(known) or 'nothing'}."
        return f"{self!r} has no {what}. {hint}"

    def _evaluated(self) -> Any:
        self._require_mounted()
        world = self._refresh(self.body)
        self._require_mounted()
        evaluate_devices(world, self._mounted.tracked)
        return self._mounted.tables.row[0]


def checked_commands(value: Any, count: int) -> Floats:
    try:
        commands = np.broadcast_to(np.asarray(value, np.float64), count)
    except (TypeError, ValueError):
        raise InputError(f"commands must be {count} numbers, one for each, not {value!r:.80}.") from None
    if np.isnan(commands).any():
        raise InputError(f"commands[{np.isnan(commands).argmax()}] would be NaN; each must be a number.")
    return commands
