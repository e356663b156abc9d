"""`sweep`: from a grid to its cases, and from their outcomes to one table."""

import contextlib
import inspect
import itertools
import math
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence, Set
from typing import Any

from tqdm import tqdm

from pybullet_hydro.core import limits
from pybullet_hydro.core.checks import named_options, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.sweeps.case import Outcome, run_here

Row = dict[str, Any]
Scenario = Callable[..., Mapping[str, Any]]
Grid = Mapping[str, Iterable[Any]]


class SweepError(HydroError):
    """A case failed. `rows` holds those that had finished, in the grid's order."""

    rows: list[Row]


@named_options
def sweep(
    scenario: Scenario,
    grid: Grid,
    *,
    workers: int | None = None,
    address: str | None = None,
) -> list[Row]:
    """Run a scenario for every combination of a grid's values, and return a row for each.

    Args:
        scenario: Takes one value of each axis by keyword, and returns a dict of results.
        grid: The values of each axis. Give an axis as a dict, and the table shows its keys.
        workers: How many cases run at once; by default, one on each core. With 0 they run in this process.
        address: Of a Ray cluster, as `ray.init` takes it. By default the workers are local processes.

    Returns:
        Dicts of the axes' values and the results, with the last axis changing fastest.
    """
    axes = _checked_axes(grid)
    _check_scenario(scenario, axes)
    workers = None if workers is None else whole_number("sweep's workers", workers, 0)
    if address is None and workers is not None:
        limits.LOCAL_WORKERS.check("sweep's workers", workers)
    if address is not None and (not isinstance(address, str) or not address or workers == 0):
        raise InputError(
            f'sweep\'s address is that of a Ray cluster, such as "auto" or "head:6379", with at least one '
            f"worker; not {address!r:.80} with workers={workers}."
        )
    combinations = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    labels = [{name: label for name, (label, _) in each.items()} for each in combinations]
    cases = [{name: value for name, (_, value) in each.items()} for each in combinations]
    rows, warned = dict[int, Row](), set()
    with contextlib.closing(_outcomes(scenario, cases, workers, address)) as outcomes:
        for index, outcome in tqdm(outcomes, total=len(cases), unit="case", delay=3.0, disable=None):
            if outcome.results is None:
                error = SweepError(f"The sweep stopped at {labels[index]!r:.300}: {outcome.failure}")
                error.rows = [rows[each] for each in sorted(rows)]
                raise error
            rows[index] = labels[index] | outcome.results
            for category, message in outcome.warnings:
                if message not in warned:
                    warned.add(message)
                    warnings.warn(message, category, stacklevel=3)
    return [rows[index] for index in range(len(cases))]


def _outcomes(
    scenario: Scenario, cases: Sequence[Row], workers: int | None, address: str | None
) -> Generator[tuple[int, Outcome], None, None]:
    if workers == 0:
        return ((index, Outcome(run_here(scenario, case))) for index, case in enumerate(cases))
    job, pickled = _pickled("scenario", scenario), [_pickled("grid", case) for case in cases]
    if address is None:
        from pybullet_hydro.sweeps import local

        return local.outcomes(job, pickled, workers)
    from pybullet_hydro.sweeps import cluster

    return cluster.outcomes(job, pickled, workers, address)


def _pickled(name: str, value: Scenario | Row) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(
            f"sweep's {name} cannot be sent to another process ({error}). Make controllers, clients and "
            "files inside the scenario, or give workers=0."
        ) from error


def _checked_axes(grid: Grid) -> dict[str, list[tuple[Any, Any]]]:
    """Return each axis as pairs of what the table shows and what the scenario gets."""
    if not isinstance(grid, Mapping) or not grid or not all(isinstance(name, str) for name in grid):
        raise InputError(f'sweep\'s grid names its axes, as in {{"seed": range(10)}}, not {grid!r:.80}.')
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
            raise InputError(
                f"The grid's {name!r} must be a list or a dict of values, not {values!r:.80}. Put a single "
                "one in brackets."
            )
        pairs = values.items() if isinstance(values, Mapping) else ((v, v) for v in values)
        axes[name] = list(itertools.islice(pairs, int(limits.SWEEP_CASES.most) + 1))  # It may have no end.
        if not axes[name]:
            raise InputError(f"The grid's {name!r} has no values, so there would be no case to run.")
        cases = math.prod(map(len, axes.values()))
        limits.SWEEP_CASES.check(f"The number of the sweep's cases, counted up to its axis {name!r},", cases)
    return axes


def _check_scenario(scenario: Scenario, names: Iterable[str]) -> None:
    if not callable(scenario):
        raise InputError(f"sweep's scenario must be a function, not {scenario!r:.80}.")
    try:
        inspect.signature(scenario).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise InputError(
            f"The scenario must take the grid's axes, {list(names)}, by name: {error}."
        ) from None
    except ValueError:  # A compiled function may have no signature.
        pass
