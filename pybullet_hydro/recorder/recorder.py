"""Follows bodies through a simulation."""

import array
import math
import os
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.bullet.stepping.timer import Timer
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, named_options, positive
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.files import PLOT_FORMATS, kind_of, writable_path, write_atomically
from pybullet_hydro.recorder.csv_file import as_csv
from pybullet_hydro.recorder.plot import draw
from pybullet_hydro.recorder.quantities import Quantity, Targets, measure, sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@named_options
class Recorder:
    """Takes a sample now and after each step, until `stop` or the end of a `with` block.

    `recorder["boat.position"]` is an array with a row for each sample, and `units` lists the names.

    Args:
        sim: The controller.
        bodies: A body, a (body, link) pair, a list of these, or a dict that names them. By default every
            free body there is now. One that has no name here goes by its name in PyBullet.
        interval: Simulated seconds between samples. Zero means every step.
    """

    def __init__(self, sim: Controller, bodies: Targets | None = None, *, interval: float = 0.0) -> None:
        if not isinstance(sim, Controller):
            raise InputError(f"A Recorder takes the controller that attach returned, not {sim!r:.80}.")
        interval = at_least("Recorder: interval", interval, 0.0) and positive("Recorder: interval", interval)
        self._sim, self._sources = sim, sources(sim, bodies)
        self._times = array.array("d")
        self._series: dict[str, tuple[Quantity, array.array[float]]] = {}
        self.sample()
        self._timer = Timer(world_of(sim), interval, lambda count: self.sample())

    def sample(self) -> None:
        """Take a sample now. Steps do that by themselves."""
        found = [each for source in self._sources for each in measure(self._sim, source)]
        count = len(self._times)
        for quantity, values in found:
            _, series = self._series.setdefault(quantity.name, (quantity, array.array("d")))
            _fit(series, count * quantity.width)
            series.extend(values)
        self._times.append(self._sim.time)

    def stop(self) -> None:
        self._timer.stop()

    @property
    def units(self) -> dict[str, str]:
        """The unit of each name."""
        return {"time": "s"} | {name: quantity.unit for name, (quantity, _) in self._series.items()}

    def __len__(self) -> int:
        return len(self._times)

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __getitem__(self, name: str) -> Floats:
        """Return a copy, (samples,) or (samples, components), with NaN where the quantity did not exist."""
        if name == "time":
            return np.array(self._times)
        if name not in self._series:
            raise _NotRecorded(f"Nothing called {name!r} was recorded. There are: {', '.join(self):.600}.")
        quantity, series = self._series[name]
        _fit(series, len(self) * quantity.width)
        return np.array(series).reshape(len(self), quantity.width) if quantity.axes else np.array(series)

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each sample, under a header with units."""
        write_atomically(writable_path(path), as_csv(self["time"], self._columns()))

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Return a matplotlib `Figure` of the record, and save it to any path given: PNG, SVG, PDF or JPG."""
        file = None if path is None else writable_path(path, PLOT_FORMATS)
        figure, content = draw(self["time"], self._columns(), None if file is None else kind_of(file))
        if file is not None:
            write_atomically(file, content)
        return figure

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.stop()

    def _columns(self) -> dict[Quantity, Floats]:
        return {each: self[name].reshape(len(self), -1) for name, (each, _) in self._series.items()}


class _NotRecorded(InputError, KeyError):
    __str__ = InputError.__str__


def _fit(series: "array.array[float]", length: int) -> None:
    """Pad with NaN, or cut off the rest of a sample that Ctrl-C broke into."""
    if len(series) != length:
        del series[length:]
        series.extend([math.nan] * (length - len(series)))
