"""A few threads that sleep between jobs, and that a forked process makes anew."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pybullet_hydro.core.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

_USUAL = 4  # With more, a step is nearly all PyBullet's calls, which only one thread can make.


def thread_count() -> int:
    """Return `PYBULLET_HYDRO_THREADS`; or else the processors at hand, within `OMP_NUM_THREADS`."""
    if chosen := os.environ.get("PYBULLET_HYDRO_THREADS", "").strip():
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"PYBULLET_HYDRO_THREADS is {chosen!r}. Set it to 1 or more, or unset it.")
        return int(chosen)
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "").strip()
    return max(min(processors, _USUAL, int(allowed) if allowed.isdecimal() else _USUAL), 1)


@functools.cache
def _helpers(process: int, count: int) -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(count, "pybullet-hydro")


def run_together(jobs: Sequence[Callable[[], int]]) -> list[int]:
    """Return each job's result. The caller does the first, and any that no thread has begun by then."""
    helpers = _helpers(os.getpid(), len(jobs) - 1)
    try:
        futures = [helpers.submit(job) for job in jobs[1:]]
    except RuntimeError:  # No thread can start, as while Python exits.
        return [job() for job in jobs]
    try:
        results = [jobs[0]()]
        for job, future in zip(jobs[1:], futures, strict=True):
            results.append(job() if future.cancel() else future.result())
    except BaseException:  # After Ctrl-C, none may go on writing.
        for future in futures:
            if not future.cancel():
                future.exception()
        raise
    return results
