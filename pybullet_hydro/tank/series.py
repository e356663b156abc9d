"""A series of runs, and the reading of one run once it is steady."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.sweeps.sweep import sweep

_WORTH_WORKERS = 4.0  # Seconds of work: about twice what a process takes to start.


def positive_values(name: str, values: ArrayLike) -> Floats:
    array = np.atleast_1d(finite_array(name, values))
    if array.ndim != 1 or not len(array) or array.min() <= 0.0:
        raise InputError(f"{name} must be one or more numbers greater than zero, not {values!r:.80}.")
    limits.TANK_RUNS.check(f"The number of {name}", len(array))
    return array


def checked_workers(workers: int | None) -> int | None:
    return (
        None
        if workers is None
        else limits.LOCAL_WORKERS.check("workers", whole_number("workers", workers, 0))
    )


def each_run(
    scenario: Callable[..., dict[str, Any]], name: str, values: Sequence[float], workers: int | None
) -> list[dict[str, Any]]:
    """Return a row for each value. By default a short series stays in this process."""
    rows = []
    if workers is None:
        start = time.process_time()
        rows, values = [scenario(**{name: values[0]})], values[1:]
        if len(values) < 2 or (time.process_time() - start) * len(values) < _WORTH_WORKERS:
            workers = 0
    return rows + (sweep(scenario, {name: values}, workers=workers) if values else [])


def until_steady(
    sample: Callable[[], Floats], read: Callable[[Floats], tuple[Any, Any]], first: int, doublings: int
) -> tuple[Any, bool]:
    """Lengthen a run until its later half reads as it did before; return that, and whether it came to be.

    Args:
        sample: Advances the run, and returns a row of figures.
        read: Takes rows, and returns its findings and how closely each must repeat.
        first: The number of rows to begin with.
    """
    rows: list[Floats] = []
    before = None
    for count in first * 2 ** np.arange(doublings + 1):
        rows += [sample() for _ in range(count - len(rows))]
        found, tolerance = read(np.array(rows[count // 2 :]))
        if before is not None and np.all(np.abs(found - before) <= tolerance):
            return found, True
        before = found
    return found, False


def window(count: int) -> Floats:
    """Return Hann's weights, which keep out what still rings at another frequency."""
    return np.hanning(count + 2)[1:-1]
