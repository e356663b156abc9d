"""Links a control in the browser to a function on the stepping thread."""

import functools
import math
from collections.abc import Callable
from typing import TypeVar

import viser

from pybullet_hydro.viewer.pacing import Pacer

Value = TypeVar("Value")
_POSITIONS = 200  # Of a slider, at least.


def on_change(pacer: Pacer, control: viser.GuiInputHandle[Value], act: Callable[[Value], None]) -> None:
    """Only a browser's changes count, and not those that we make to show the simulation's state."""

    async def changed(event: viser.GuiEvent) -> None:  # As a coroutine it keeps its place among the others.
        if event.client is not None:
            pacer.ask(functools.partial(act, control.value))

    control.on_update(changed)


def on_click(pacer: Pacer, button: viser.GuiButtonHandle, act: Callable[[], None]) -> None:
    async def clicked(_: viser.GuiEvent) -> None:
        pacer.ask(act)

    button.on_click(clicked)


class Slider:
    """`act` gets only numbers within the range, whatever a browser sends."""

    def __init__(
        self,
        gui: viser.GuiApi,
        pacer: Pacer,
        label: str,
        span: tuple[float, float],
        act: Callable[[float], None],
    ) -> None:
        self._digits = -math.floor(math.log10((span[1] - span[0]) / _POSITIONS))
        self._low, self._high = (round(float(each), self._digits) for each in span)
        self.handle = gui.add_slider(label, self._low, self._high, 10.0**-self._digits, self._low)
        on_change(pacer, self.handle, lambda value: None if math.isnan(value) else act(self._within(value)))

    def show(self, value: float) -> None:
        if not math.isnan(value):
            show(self.handle, round(self._within(value), self._digits))

    def _within(self, value: float) -> float:
        return float(min(max(value, self._low), self._high))


def show(control: viser.GuiInputHandle[Value], value: Value) -> None:
    """viser would send a value even if it has not changed."""
    if control.value != value:
        control.value = value  # type: ignore[misc]  # mypy misses the setter.
