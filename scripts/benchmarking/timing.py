"""Times loops in turns, so that a busy spell of the machine falls on all of them alike."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

BATCH_SECONDS = 0.01  # Short, so that some batch runs undisturbed.
_FEWEST_CALLS = 10


@dataclass(frozen=True)
class Loop:
    run: Callable[[int], None]  # Takes the number of calls.
    restart: Callable[[], None] = lambda: None


class Cost(NamedTuple):
    """Seconds for one call."""

    wall: float  # In the quickest batch.
    cpu: float  # Of all threads, in the median batch: systems count it too coarsely for the least.


def batch(loop: Loop, calls: int) -> Cost:
    loop.restart()
    loop.run(2)  # The first step after a reset starts afresh, and the processor's caches are cold.
    cpu, wall = time.process_time(), time.perf_counter()
    loop.run(calls)
    return Cost((time.perf_counter() - wall) / calls, (time.process_time() - cpu) / calls)


def batch_size(loop: Loop) -> int:
    quickest = min(batch(loop, _FEWEST_CALLS).wall for _ in range(3))
    return max(_FEWEST_CALLS, round(BATCH_SECONDS / quickest))


def in_turns(loops: Sequence[Loop], sizes: Sequence[int], rounds: int) -> list[Cost]:
    table = [[batch(loop, calls) for loop, calls in zip(loops, sizes, strict=True)] for _ in range(rounds)]
    return [
        Cost(min(each.wall for each in column), statistics.median(each.cpu for each in column))
        for column in zip(*table, strict=True)
    ]
