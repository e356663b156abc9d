"""What further copies of a hull cost in memory and in time to make. Each world grows in its own process."""

import gc
import json
import mmap
import sys
import time
import tracemalloc
from collections.abc import Iterable
from pathlib import Path

import pybullet as p

import pybullet_hydro as hydro
from benchmarking.processes import run_python
from benchmarking.tables import at_most, print_table
from benchmarking.worlds import icosphere, spawn_copy
from pybullet_hydro.core.heap import give_back

COPIES = 1000
_MORE = 5
LIMIT = 100  # [kB]
_STATM = Path("/proc/self/statm")


def _resident() -> int:
    return int(_STATM.read_text().split()[1]) * mmap.PAGESIZE if _STATM.exists() else 0


def _grow(copies: int, *, is_wet: bool, is_traced: bool) -> dict[str, float]:
    """Give a world of one body its copies, and then a few more one by one. Return bytes and seconds."""
    client, hull = p.connect(p.DIRECT), hydro.Hull(icosphere(2))
    p.setGravity(0, 0, -9.81, client)
    if is_wet:
        hydro.attach(client=client)

    def add(indices: Iterable[int]) -> float:
        start = time.perf_counter()
        for index in indices:
            spawn_copy(hull, index, client)
        p.stepSimulation(client)
        return time.perf_counter() - start

    add([0])
    gc.collect()
    give_back(sys.maxsize)  # Else the copies would move, unseen, into what the start freed.
    if is_traced:
        tracemalloc.start()
    before, making = _resident(), add(range(1, 1 + copies))
    for _ in range(10):
        p.stepSimulation(client)
    held = tracemalloc.get_traced_memory()[0] if is_traced else _resident() - before
    tracemalloc.stop()
    one_more = min(add([1 + copies + k]) for k in range(_MORE))
    later = (_resident() - before) / (copies + _MORE)
    return {"bytes": held / copies, "later": later, "making": making / copies, "one more": one_more}


def grown(*flags: str, copies: int = COPIES) -> dict[str, float]:
    """Return the figures of a world that is "wet" or not, and "traced" or not."""
    return json.loads(run_python("-m", __name__, str(copies), *flags))


def run(rounds: int) -> None:
    """Memory does not vary from run to run, so there is one round."""
    bare, wet, bare_traced, wet_traced = grown(), grown("wet"), grown("traced"), grown("wet", "traced")

    def memory(
        name: str, without: dict[str, float], within: dict[str, float], key: str = "bytes"
    ) -> list[str]:
        low, high = without[key] / 1e3, within[key] / 1e3
        return [
            name,
            *(f"{each:.1f} kB" for each in (low, high, high - low)),
            at_most(high - low, LIMIT, " kB"),
        ]

    def duration(name: str, key: str) -> list[str]:
        return [name, *(f"{1e3 * each:.2f} ms" for each in (bare[key], wet[key], wet[key] - bare[key])), ""]

    resident = [
        memory("Resident memory, each", bare, wet),
        memory(f"The same after {_MORE} more were added singly", bare, wet, "later"),
    ]
    print_table(
        [
            f"{COPIES:,} further copies of 320 triangles",
            "Without water",
            "With water",
            "The water's",
            "At most",
        ],
        [
            *(resident if _STATM.exists() else []),
            memory("Memory that `tracemalloc` sees, each", bare_traced, wet_traced),
            duration("Spawning and the first step, each", "making"),
            duration("One more body then, and its first step", "one more"),
        ],
    )


if __name__ == "__main__":
    print(json.dumps(_grow(int(sys.argv[1]), is_wet="wet" in sys.argv, is_traced="traced" in sys.argv)))
