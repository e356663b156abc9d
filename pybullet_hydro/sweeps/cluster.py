"""Runs cases on a Ray cluster."""

from collections import deque
from collections.abc import Generator, Sequence

from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.sweeps.case import ATTEMPTS, DIED, Outcome, run_pickled

try:
    import ray
except ImportError:
    raise HydroError(f"A sweep on a cluster needs Ray. {install_hint('ray')}") from None

_MOST_PENDING = 1000  # Enough to fill a large cluster, and few enough for `ray.wait` to stay quick.


def outcomes(
    scenario: bytes, cases: Sequence[bytes], workers: int | None, address: str
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each case's index and outcome as it ends. A connection that the caller made is used, and kept."""
    is_ours = not ray.is_initialized()
    if is_ours:
        try:
            ray.init(address=address)
        except (ConnectionError, ValueError) as error:
            raise HydroError(f"No Ray cluster answers at {address!r}: {error}") from error
    waiting, running = deque(range(len(cases))), dict[ray.ObjectRef, int]()
    try:
        task, shared = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(run_pickled), ray.put(scenario)
        while waiting or running:
            while waiting and len(running) < (workers or _MOST_PENDING):
                index = waiting.popleft()
                running[task.remote(shared, cases[index])] = index
            done = ray.wait(list(running))[0][0]
            yield running.pop(done), _outcome(done)
    finally:
        for reference in running:
            ray.cancel(reference, force=True)
        if is_ours:
            ray.shutdown()


def _outcome(reference: ray.ObjectRef) -> Outcome:
    try:
        return ray.get(reference)
    except ray.exceptions.WorkerCrashedError:
        return DIED
    except ray.exceptions.RayError as error:
        return Outcome(None, f"Ray could not run it. Is pybullet-hydro installed on every node?\n\n{error}")
