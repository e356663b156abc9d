"""The grid on the water's surface, on one side of a hull. Axes and lengths are those of `Lines`."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.forces.wave_resistance.flow.lines import Lines

_BEFORE, _ALONG, _PAST = 2, 40, 4  # Rows of one length: ahead of the hull, beside it and behind it.
# Then rows grow, to about two lengths each way. Waves die in long rows, so none comes back from the end.
_GROWING, _GROWTH = 10, 1.35
_STRIPS, _FIRST_WIDTH, _WIDENING = 9, 0.7, 1.6  # They reach two lengths out. The first is in rows.
_MOST_IN_WAKE = 4
_STEEPEST = 0.7  # Strips pass a blunt end at no greater slope.


class Patch(NamedTuple):
    """Strips that run with the flow."""

    x: Floats  # Of the rows' ends.
    edges: Floats  # Of the strips, in y: (row, strip + 1).

    @property
    def middles(self) -> Floats:
        return 0.5 * (self.x[1:] + self.x[:-1])

    @property
    def points(self) -> Floats:
        """The middle of each cell, row by row."""
        y = 0.5 * (self.edges[:, 1:] + self.edges[:, :-1])
        return np.dstack(np.broadcast_arrays(self.middles[:, None], y, 0.0)).reshape(-1, 3)


class Surface:
    """One patch beside the hull, and one in the wake of its stern, which has no strips if that is pointed."""

    def __init__(self, lines: Lines) -> None:
        stations, waterline = lines.points[:, -1, 0], lines.points[:, -1, 1]
        self.step = step = stations[-1] / _ALONG
        growing = _GROWTH ** np.arange(1, _GROWING + 1)
        x = np.cumsum(np.r_[0.0, growing[::-1], np.ones(_BEFORE + _ALONG + _PAST), growing])
        x = step * (x - growing.sum() - _BEFORE)
        middles, stern = 0.5 * (x[1:] + x[:-1]), _GROWING + _BEFORE + _ALONG
        breadths = np.maximum(
            np.interp(middles, stations, waterline, left=0.0),
            (waterline - _STEEPEST * np.abs(middles[:, None] - stations)).max(axis=1),
        )
        strips = min(round(breadths[stern] / (_FIRST_WIDTH * step)), _MOST_IN_WAKE)
        breadths[stern:] = breadths[stern] if strips else 0.0
        offsets = np.append(0.0, np.cumsum(_FIRST_WIDTH * step * _WIDENING ** np.arange(_STRIPS)))
        # Like streamlines, the strips straighten within a beam or so.
        edges = offsets + breadths[:, None] * np.exp(-offsets / (2.0 * (waterline.max() + step)))
        self.beside = Patch(x, edges)
        self.wake = Patch(x[stern:], np.outer(breadths[stern:], np.linspace(0.0, 1.0, strips + 1)))
        self.points = np.vstack([self.beside.points, self.wake.points])
        self.first_in_wake, self.wake_strips = len(self.beside.points), strips
        self._beside = _upstream_differences(self.beside.middles)
        self._wake = _upstream_differences(np.r_[x[stern] - step, x[stern], self.wake.middles])[2:]

    def slopes(self, values: Floats) -> Floats:
        """Return d/dx along the strips of values (point, ...), less the share of `inflow_slopes`."""
        beside, wake = values[: self.first_in_wake], values[self.first_in_wake :]
        parts = [
            (matrix.astype(values.dtype) @ each.reshape(len(matrix), -1)).reshape(each.shape)
            for matrix, each in ((self._beside, beside), (self._wake[:, 2:], wake))
        ]
        return np.concatenate(parts)

    def inflow_slopes(self, values: Floats) -> Floats:
        """Return the share of d/dx that comes from the wake's values a row ahead of the stern, and at it."""
        return np.append(np.zeros(self.first_in_wake), self._wake[:, :2] @ values)


def _upstream_differences(x: Floats) -> Floats:
    """Return the matrix of d/dx from each point and the two before it. It lets no wave run ahead."""
    matrix = np.zeros((len(x), len(x)))
    for row in range(1, len(x)):
        first = max(row - 2, 0)
        powers = np.vander(x[first : row + 1] - x[row], increasing=True)
        matrix[row, first : row + 1] = np.linalg.inv(powers)[1]
    return matrix
