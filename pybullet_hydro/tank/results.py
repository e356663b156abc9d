"""What every test's result can do: print as a table, save as CSV, and plot."""

import csv
import io
import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.files import PLOT_FORMATS, kind_of, writable_path, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANE = (4.6, 3.0)  # Inches.

Panes: TypeAlias = NDArray[Any]  # A 2-D array of matplotlib `Axes`.


class Column(NamedTuple):
    name: str
    unit: str
    values: Floats

    def for_people(self) -> "Column":
        return Column(self.name, "deg", np.degrees(self.values)) if self.unit == "rad" else self

    @property
    def label(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name


class Findings:
    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the figures in SI units and radians, under a header with units."""
        write_csv(path, self._columns())

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Return a matplotlib `Figure`, and save it to any path given: PNG, SVG, PDF or JPG."""
        return plot_rows([self], path)

    def _columns(self) -> list[Column]:
        raise NotImplementedError

    def _grid(self) -> tuple[int, int]:
        """Return the rows and columns of its panes."""
        raise NotImplementedError

    def _draw(self, panes: Panes) -> None:
        raise NotImplementedError


def write_csv(path: str | os.PathLike[str], columns: list[Column]) -> None:
    """A column that is shorter than the others ends in empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([column.label for column in columns])
    for row in range(max(len(column.values) for column in columns)):
        writer.writerow([float(each.values[row]) if row < len(each.values) else "" for each in columns])
    write_atomically(writable_path(path), text.getvalue().encode())


def plot_rows(results: Sequence[Findings], path: str | os.PathLike[str] | None) -> "Figure":
    """Draw results of one kind, one under another."""
    from matplotlib.figure import Figure

    file = None if path is None else writable_path(path, PLOT_FORMATS)
    down, across = results[0]._grid()
    figure = Figure(figsize=(_PANE[0] * across, _PANE[1] * down * len(results)), layout="constrained")
    panes = figure.subplots(down * len(results), across, squeeze=False)
    for result, own in zip(results, np.split(panes, len(results)), strict=True):
        result._draw(own)
    for pane in panes.ravel():
        pane.grid(alpha=0.3)
    if file is not None:
        content = io.BytesIO()
        figure.savefig(content, format=kind_of(file), dpi=100)
        write_atomically(file, content.getvalue())
    return figure


def as_table(columns: list[Column], is_steady: NDArray[np.bool_] | None = None) -> str:
    """Return aligned text, with four digits in each column's greatest figure, and angles in degrees."""
    cells = []
    for name, unit, values in (column.for_people() for column in columns):
        greatest = float(np.abs(values).max(initial=0.0)) or 1.0
        decimals = min(max(3 - math.floor(math.log10(greatest)), 0), 2 if unit == "deg" else 99)
        form = f",.{decimals}f" if decimals < 8 else ".2e"
        own = [name, unit, *(format(round(value, decimals) + 0.0, form) for value in values.tolist())]
        cells.append([cell.rjust(max(map(len, own))) for cell in own])
    lines = ["  " + "  ".join(row) for row in zip(*cells, strict=True)]
    if is_steady is not None and not np.all(is_steady):
        lines[2:] = [
            line + ("" if steady else " *") for line, steady in zip(lines[2:], is_steady, strict=True)
        ]
        lines.append("  * It did not become steady, and these are means.")
    return "\n".join(line.rstrip() for line in lines)


def as_matrix(title: str, names: Sequence[str], matrix: Floats) -> str:
    """Return aligned text, with four digits in each entry, and the names on both rows and columns."""
    lines = [title, " " * 8 + "".join(f"{name:>12}" for name in names)]
    for name, row in zip(names, matrix.tolist(), strict=True):
        lines.append(f"  {name:<6}" + "".join(f"{value:>12.4g}" for value in row))
    return "\n".join(lines)
