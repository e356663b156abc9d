"""A slider for each command of the chosen body's devices."""

import functools
import math

import viser

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.mounts import Mounted, Mounts
from pybullet_hydro.viewer.controls import Slider, on_click
from pybullet_hydro.viewer.pacing import Pacer

_UNLIMITED = {"steering": math.pi, "command": 50.0}  # A slider's ends where a command has none [rad, 1/s].


class DeviceSliders:
    """A slider shows what the program commands. Once moved, it overrules the program until it is released."""

    def __init__(self, gui: viser.GuiApi, pacer: Pacer, mounts: Mounts) -> None:
        self._gui, self._pacer, self._mounts = gui, pacer, mounts
        self._sliders: dict[tuple[Mounted, int], Slider] = {}
        self._folder = gui.add_folder("Devices")
        with self._folder:
            self._release = gui.add_button("Release to the program", order=math.inf)
        on_click(pacer, self._release, mounts.overrides.clear)

    def draw(self, tracked: TrackedBody | None) -> None:
        mounts = self._mounts
        slots = [
            (each, k)
            for each in (mounts.on(tracked) if tracked else [])
            for k, slot in enumerate(each.tables.slots)
            if slot.low < slot.high
        ]
        if slots != list(self._sliders):
            for slider in self._sliders.values():
                slider.handle.remove()
            with self._folder:
                self._sliders = {each: self._add(*each) for each in slots}
        for (mounted, k), slider in self._sliders.items():
            slider.show(mounts.overrides.get((mounted, k), mounts.commands[mounted.tables.first_slot + k]))
        self._folder.visible, self._release.disabled = bool(slots), not mounts.overrides

    def _add(self, mounted: Mounted, k: int) -> Slider:
        name, low, high, _ = mounted.tables.slots[k]
        most = _UNLIMITED["steering" if name == "steering" or "angle" in mounted.handle.units else "command"]
        span = (
            low if low > -math.inf else min(-most, high - most),
            high if high < math.inf else max(most, low + most),
        )
        label = f"{mounted.name} {name.removesuffix('command').rstrip('.')}".rstrip()
        return Slider(self._gui, self._pacer, label, span, functools.partial(self._take_over, mounted, k))

    def _take_over(self, mounted: Mounted, k: int, value: float) -> None:
        if mounted.is_mounted:
            slot = mounted.tables.slots[k]
            self._mounts.overrides[mounted, k] = min(max(value, slot.low), slot.high)
            self._mounts.impose_overrides()
