"""Sliders for the waves and the current of the world's first water."""

import cmath
import functools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import viser

from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.viewer.controls import Slider, show
from pybullet_hydro.viewer.pacing import Pacer

_SPREADING = 10  # Usual for a wind sea.
_FIRST_PERIOD = 4.0  # [s] For water that had no waves.

_Spans = tuple[tuple[float, float], ...]  # The ends of each slider.


class _State(NamedTuple):
    """Directions are those travelled toward, in degrees from +x."""

    height: float  # Significant; or of a regular wave, from trough to crest.
    period: float  # The mean, weighted by energy.
    direction: float
    current: float
    course: float


_LABELS = (
    _State._fields,
    ("Wave height [m]", "Mean period [s]", "Waves to [deg]", "Current [m/s]", "Current to [deg]"),
)


class SeaSliders:
    """They scale and turn the waves that are there, so a sea keeps its spectrum and its phases."""

    def __init__(self, gui: viser.GuiApi, pacer: Pacer, sim: Controller) -> None:
        self._gui, self._pacer, self._sim = gui, pacer, sim
        self._folder = gui.add_folder("Sea", expand_by_default=False)
        with self._folder:
            self._problem = gui.add_text(
                "Refused", "", multiline=True, disabled=True, visible=False, order=math.inf
            )
        self._sliders: list[Slider] = []
        self._spans: _Spans = ()
        self._water: Water | None = None  # As we last saw or set it.
        self._waves: Waves  # What the sliders scale; never flat.
        self._state: _State
        self._wanted: dict[str, float] = {}

    def draw(self, subject: Subject) -> None:
        waters = subject.world.waters
        # A body's own water belongs to the program that gave it, such as an environment.
        self._folder.visible = is_shared = bool(waters) and subject.waters()[0] is waters
        if is_shared:
            if waters[0] is not self._water:
                self._start_from(waters[0], subject)
            if self._wanted:
                self._change(waters, float(subject.world.clock["gravity"][0]))
            for slider, value in zip(self._sliders, self._state, strict=True):
                slider.show(value)
        self._wanted.clear()

    def _start_from(self, water: Water, subject: Subject) -> None:
        surface = water.surface
        is_wavy = isinstance(surface, Waves) and surface.amplitudes.any()
        if is_wavy:
            self._waves = surface
        else:
            level = surface if isinstance(surface, float) else getattr(surface, "level", 0.0)
            depth = getattr(surface, "depth", math.inf)
            self._waves = Waves.jonswap(1e-6, _FIRST_PERIOD, spreading=_SPREADING, level=level, depth=depth)
        flow = complex(*to_fluid(water.current, water.up)[:2]) if isinstance(water.current, tuple) else 0j
        height, period, direction = _describe(self._waves)
        self._water = water
        self._state = _State(height * is_wavy, period, direction, abs(flow), math.degrees(cmath.phase(flow)))
        spans = (
            (0.0, max(3.0 * self._state.height, 0.5 * subject.size, 1.0)),
            (0.25 * period, 3.0 * period),
            (-180.0, 180.0),
            (0.0, max(2.0 * abs(flow), 2.0)),
            (-180.0, 180.0),
        )
        if spans != self._spans:
            self._make_sliders(spans)
        usable = [isinstance(surface, Waves | float)] * 3 + [isinstance(water.current, tuple)] * 2
        for slider, is_usable in zip(self._sliders, usable, strict=True):
            slider.handle.visible = is_usable

    def _make_sliders(self, spans: _Spans) -> None:
        self._spans = spans
        for slider in self._sliders:
            slider.handle.remove()
        with self._folder:
            self._sliders = [
                Slider(self._gui, self._pacer, label, span, functools.partial(self._wanted.__setitem__, name))
                for name, label, span in zip(*_LABELS, spans, strict=True)
            ]

    def _change(self, waters: tuple[Water, ...], gravity: float) -> None:
        water, state, waves = waters[0], self._state._replace(**self._wanted), self._waves
        try:
            if state[:3] != self._state[:3] and isinstance(water.surface, Waves | float):
                height, period, direction = _describe(waves)
                surface = replace(
                    waves,
                    amplitudes=waves.amplitudes * state.height / height,
                    periods=waves.periods * state.period / period,
                    directions=waves.directions + math.radians(state.direction - direction),
                    gravity=gravity or waves.gravity,
                )
                water = replace(water, surface=surface)
            if state[3:] != self._state[3:] and isinstance(water.current, tuple):
                flow = cmath.rect(state.current, math.radians(state.course))
                rise = to_fluid(water.current, water.up)[2]
                water = replace(water, current=to_world((flow.real, flow.imag, rise), water.up))
            self._sim.waters = (water, *waters[1:])
        except InputError as error:  # Such as waves that would break.
            show(self._problem, str(error))
            self._problem.visible = True
        else:
            self._water, self._state, self._problem.visible = water, state, False


def _describe(waves: Waves) -> tuple[float, float, float]:
    """Return the height, the period and the mean direction."""
    energies = waves.amplitudes**2
    height = 2.0 * waves.amplitudes[0] if len(energies) == 1 else math.sqrt(8.0 * energies.sum())
    direction = cmath.phase(energies @ np.exp(1j * waves.directions))
    return float(height), float(np.average(waves.periods, weights=energies)), math.degrees(direction)
