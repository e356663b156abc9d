"""Live plots of the chosen body: any of the quantities that a `Recorder` keeps."""

import collections
from collections.abc import Sequence

import numpy as np
import viser
from viser import uplot

from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.recorder.quantities import Quantity, Source, measure

_SAMPLES = 200  # At ten a second, some five waves.
_COLORS = ("#d9480f", "#2b8a3e", "#1971c2", "#868e96")
_FIRST = ("velocity [m/s]", "angles [rad]")

_Sample = tuple[float, dict[str, tuple[Quantity, Sequence[float]]]]  # A time, and the values by their label.


class Plots:
    def __init__(self, gui: viser.GuiApi, sim: Controller) -> None:
        self._sim, self._folder = sim, gui.add_folder("Plots")
        self._samples: collections.deque[_Sample] = collections.deque(maxlen=_SAMPLES)
        self._tracked: TrackedBody | None = None
        with self._folder:
            self._plots = [_Plot(gui, label) for label in _FIRST]

    def sample(self, subject: Subject) -> None:
        tracked, time = subject.tracked, subject.waters()[1]
        if tracked is not self._tracked or (self._samples and time < self._samples[-1][0]):
            self._samples.clear()
        self._tracked, self._folder.visible = tracked, tracked is not None and tracked.is_wanted
        if tracked and tracked.is_wanted and not (self._samples and time == self._samples[-1][0]):
            found = measure(self._sim, Source("", tracked, None))
            self._samples.append((time, {f"{each[0].name} [{each[0].unit}]": each for each in found}))

    def draw(self) -> None:
        if self._samples and self._samples[-1][1]:
            for plot in self._plots:
                plot.draw(self._samples)


class _Plot:
    def __init__(self, gui: viser.GuiApi, label: str) -> None:
        self._choice = gui.add_dropdown("Plot", [label])
        self._chart = gui.add_uplot(
            (np.zeros(0), np.zeros(0)),
            (uplot.Series(), uplot.Series()),
            scales={"x": uplot.Scale(time=False)},
            height=130,
        )

    def draw(self, samples: Sequence[_Sample]) -> None:
        latest = samples[-1][1]
        if self._choice.options != tuple(latest):
            self._choice.options = tuple(latest)
        label = self._choice.value if self._choice.value in latest else next(iter(latest))
        names = latest[label][0].axes or ("value",)
        lines = [uplot.Series(label=name, stroke=color) for name, color in zip(names, _COLORS, strict=False)]
        rows = [(time, *values[label][1]) for time, values in samples if label in values]
        if self._chart.series != (series := (uplot.Series(label="time [s]"), *lines)):
            self._chart.series = series
        self._chart.data = tuple(np.array(rows).T.copy())
