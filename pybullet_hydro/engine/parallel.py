"""Divides a big world's bodies among threads.

No body reads what another writes in a step, so the number of threads changes no result.
"""

import functools
import itertools
import time
from collections.abc import Callable

import numpy as np

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.compiler.records import Table, aligned_zeros, table
from pybullet_hydro.core.compiler.table_pointer import TablePointer
from pybullet_hydro.core.threads import run_together, thread_count
from pybullet_hydro.engine.run import OPEN, SHARE, STEP
from pybullet_hydro.engine.tables.records import BodyRow, Tables
from pybullet_hydro.wetting.layout import Patch
from pybullet_hydro.wetting.part import Part, Scratch

# Work is counted in blocks of triangles, each some 50 ns in calm water.
_PER_PART = 100
_WORTH_A_THREAD = 4000  # Four times the cost of waking a thread and waiting for it.
_TRIAL = 32  # Once in this many steps the slower mode is timed, for two: the first finds the caches cold.
_MOST_RISE = 1.25  # A mode's cost may grow by this factor in a step, so an interruption cannot decide.


def _work(bodies: Table[BodyRow], parts: Table[Part]) -> Ints:
    """Return the cumulative work before each body, followed by the total."""
    faces = parts["faces"].copy()  # A part whose body has left has none.
    before = np.append(0, np.cumsum(faces + _PER_PART * (faces > 0)))
    return before[np.append(bodies["first_part"], len(parts))]


def shares_of(bodies: Table[BodyRow], parts: Table[Part]) -> Ints:
    """Return for each body the index of its share: the run of bodies that one thread steps."""
    work = _work(bodies, parts)
    if (count := min(thread_count(), work[-1] // _WORTH_A_THREAD)) <= 1:
        return np.zeros(len(bodies), np.int64)
    middles = np.minimum(count * (work[:-1] + work[1:]) // max(2 * work[-1], 1), count - 1)
    return np.cumsum(np.diff(middles, prepend=middles[0]) > 0)  # A very large body leaves some shares empty.


def _takes_threads(seconds: list[float], steps: int) -> bool:
    return (seconds[True] < seconds[False]) != (steps % _TRIAL < 2)


class SharedStep:
    """A step that uses threads while enough bodies are wet and threads are measured to be quicker.

    They are not quicker when other processes occupy the cores, or when two processors share one core.
    """

    def __init__(self, tables: Tables, shares: Ints, run: Callable[[int, int], int], handle: int) -> None:
        self._whole, self._open = (functools.partial(run, task, handle) for task in (STEP, OPEN))
        self._clock, self._output = (
            tables.clock[0],
            tables.output.view(np.uint8).reshape(len(tables.output), -1),
        )
        self._pointers, self._first_rows = [], []
        for first, end in itertools.pairwise([*np.unique(shares, return_index=True)[1], len(shares)]):
            scratch, row = table(1, Scratch), int(tables.bodies["first_link"][first])
            scratch["first_body"], scratch["end_body"] = first, end
            own = tables._replace(
                scratch=scratch,
                sheets=aligned_zeros(tables.sheets.size, tables.sheets.dtype).reshape(tables.sheets.shape),
                patches=table(len(tables.patches), Patch),
                output=tables.output[row:],
            )
            self._pointers.append(TablePointer(own))
            self._first_rows.append(row)
        self._jobs = [functools.partial(run, SHARE, each.handle) for each in self._pointers]
        self._least_rows = len(tables.links) * 2 * _WORTH_A_THREAD / _work(tables.bodies, tables.parts)[-1]
        self._rows = 0  # Of wrenches, in the last step.
        self._steps, self._seconds = 0, [0.0, 0.0]  # Alone, and with threads.

    def __call__(self) -> int:
        if self._rows < self._least_rows:
            self._rows = self._whole()
            return self._rows
        is_shared = _takes_threads(self._seconds, self._steps + 1)
        start = time.perf_counter()
        rows = (self._open() or self._in_shares()) if is_shared else self._whole()
        if rows < 0:  # No step was taken, so its time says nothing.
            return rows
        self._steps, self._rows, seconds = self._steps + 1, rows, time.perf_counter() - start
        self._seconds[is_shared] = min(seconds, _MOST_RISE * self._seconds[is_shared] or seconds)
        return self._rows

    def _in_shares(self) -> int:
        rows = 0
        for first, count in zip(self._first_rows, run_together(self._jobs), strict=True):
            if count < 0:
                return count
            if first > rows:
                self._output[rows : rows + count] = self._output[first : first + count]
            rows += count
        self._clock["time"] += self._clock["step"]
        self._clock["last_step"] = self._clock["step"]
        return rows
