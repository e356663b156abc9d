"""The controls beside the picture.

Names from a model's file go only into labels and drop-down lists, which the browser shows as plain text, and
escaped into the legend. Nothing here uses viser's Markdown.
"""

import functools
import html
import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import pybullet as p
import viser

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.render.strokes import Color
from pybullet_hydro.viewer.controls import on_change, on_click, show
from pybullet_hydro.viewer.device_sliders import DeviceSliders
from pybullet_hydro.viewer.pacing import Pacer
from pybullet_hydro.viewer.plots import Plots
from pybullet_hydro.viewer.scene import Scene
from pybullet_hydro.viewer.sea_sliders import SeaSliders

_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, math.inf)
_NOTHING = "none"
_LONGEST_NAME = 60  # Characters.


class Panel:
    """`record` starts a recording, or ends the one that the panel started."""

    def __init__(
        self, gui: viser.GuiApi, sim: Controller, scene: Scene, pacer: Pacer, record: Callable[[], None]
    ) -> None:
        self._scene, self._pacer, self._draws = scene, pacer, 0
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(20, 110, 160))
        gui.set_panel_label("pybullet-hydro")
        gui.main_panel.dock_right()
        self._time = gui.add_text("Time [s]", "", disabled=True)
        self._pause = gui.add_button("Pause")
        on_click(pacer, self._pause, lambda: setattr(pacer, "is_paused", not pacer.is_paused))
        on_click(pacer, gui.add_button("Step"), pacer.allow_step)
        self._speeds = {_speed_label(each): each for each in _SPEEDS}
        self._speed = gui.add_dropdown("Speed", list(self._speeds))
        on_change(pacer, self._speed, lambda label: setattr(pacer, "speed", self._speeds.get(label, 1.0)))
        self._bodies: dict[str, TrackedBody] = {}
        self._names: dict[int, str] = {}
        self._body = gui.add_dropdown("Body", [_NOTHING])
        on_change(pacer, self._body, self._choose)
        on_change(pacer, gui.add_checkbox("Follow", True), functools.partial(setattr, scene, "follows"))
        self._marks = {name: gui.add_checkbox(name.capitalize(), False) for name in ("forces", "waterline")}
        for name, box in self._marks.items():
            on_change(pacer, box, functools.partial(self._mark, name))
        self._legend = gui.add_html("")
        self._devices = DeviceSliders(gui, pacer, scene.subject.world.mounts)
        self._sea, self._plots = SeaSliders(gui, pacer, sim), Plots(gui, sim)
        self._record = gui.add_button("Record")
        on_click(pacer, self._record, record)

    def draw(self, *, is_recording: bool) -> None:
        scene, pacer, subject = self._scene, self._pacer, self._scene.subject
        show(self._time, f"{subject.waters()[1]:.3f}")
        self._pause.label = "Resume" if pacer.is_paused else "Pause"
        self._record.label = "Stop and save" if is_recording else "Record"
        if (label := _speed_label(pacer.speed)) not in self._speeds:
            self._speeds[label] = pacer.speed
            self._speed.options = tuple(self._speeds)
        show(self._speed, label)
        self._list_bodies()
        for name, box in self._marks.items():
            show(box, getattr(scene.marks, name))
        self._legend.content = _legend(scene.legend)
        self._devices.draw(subject.tracked)
        self._sea.draw(subject)
        self._plots.sample(subject)
        self._draws += 1
        if pacer.is_paused or self._draws % 2:  # A chart costs the browser as much as a frame.
            self._plots.draw()

    def name_bodies(self, bodies: Mapping[str, int]) -> None:
        """List these under other names than PyBullet has for them."""
        self._names, self._bodies = {body: name for name, body in bodies.items()}, {}

    def _list_bodies(self) -> None:
        subject = self._scene.subject
        movers = [
            each
            for each in subject.world.registry.bodies.values()
            if each.is_wanted or each is subject.tracked
        ]
        if movers != list(self._bodies.values()):
            self._bodies = {_body_label(each, self._names.get(each.body)): each for each in movers}
            self._body.options = (*self._bodies, _NOTHING)
        show(self._body, next((k for k, each in self._bodies.items() if each is subject.tracked), _NOTHING))

    def _choose(self, label: str) -> None:
        if label in self._bodies:
            self._scene.choose(self._bodies[label].body)

    def _mark(self, name: str, is_on: bool) -> None:
        self._scene.marks = replace(self._scene.marks, **{name: is_on})


def _legend(colors: dict[str, Color]) -> str:
    entries = "".join(
        f'<span><span style="color:rgb({r:.0%},{g:.0%},{b:.0%})">&#9632;</span> {html.escape(name)}</span>'
        for name, (r, g, b) in sorted(colors.items())
    )
    style = "display:flex;flex-wrap:wrap;gap:0 1em;margin:0 1em 1em;font-size:0.75em"
    return f'<div style="{style}">{entries}</div>'


def _speed_label(speed: float) -> str:
    return {1.0: "real time", math.inf: "unlimited"}.get(speed, f"{speed:g} x")


def _body_label(tracked: TrackedBody, name: str | None) -> str:
    try:
        name = name or p.getBodyInfo(tracked.body, tracked.client)[1].decode(errors="replace")
    except p.error:  # One in maximal coordinates has no name.
        name = ""
    return f"{tracked.body}: {name[:_LONGEST_NAME] or 'body'}"
