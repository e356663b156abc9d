"""Whole steps of this checkout over those of another, each on one thread in processes of its own."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from benchmarking import steps
from benchmarking.processes import ROOT, environment_of
from benchmarking.tables import at_most, micros, print_table

ROUNDS_PER_PAIR = 4
TURNS = 12  # Of each worker, in each world.

Turns = list[tuple[float, float]]  # Seconds for a step, here and there, in batches that ran back to back.


class Worker:
    def __init__(self, checkout: Path, process: "subprocess.Popen[str]", log: IO[str]) -> None:
        self._checkout, self._process, self._log = checkout, process, log
        ready = self._answer()
        if not Path(ready["package"]).is_relative_to(checkout / "pybullet_hydro"):
            sys.exit(f"The worker for {checkout} imported {ready['package']}, and not that checkout's.")
        self.sizes: list[int] = ready["sizes"]

    def time(self, world: int, calls: int, processors: list[int]) -> float:
        with contextlib.suppress(OSError):  # If it has died, the missing answer tells.
            os.write(self._process.stdin.fileno(), f"{[world, calls, processors]}\n".encode())
        return self._answer()

    def _answer(self) -> Any:
        if line := self._process.stdout.readline():
            return json.loads(line)
        self._process.wait()
        self._log.seek(0)
        sys.exit(f"The worker for {self._checkout} failed:\n{self._log.read()}")


@contextlib.contextmanager
def _worker(checkout: Path, only: str) -> Iterator[Worker]:
    """It has made its worlds on return, and sleeps between requests."""
    words = [sys.executable, "-m", "benchmarking.step_worker", only]
    environment = environment_of(checkout) | {"PYBULLET_HYDRO_THREADS": "1"}
    options = {"cwd": ROOT / "scripts", "env": environment, "text": True}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, **options
        ) as process,
    ):
        try:
            yield Worker(checkout, process, log)
        finally:
            process.kill()


def _time_pair(pair: int, other: Path, only: str) -> list[Turns]:
    """Return the turns of each world. Neither checkout is always first, to start or to be timed."""
    every = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_setaffinity") else []
    one = [every[pair % len(every)]] if every else []
    checkouts, chosen = (ROOT, other), steps.rows(only)
    found: list[Turns] = [[] for _ in chosen]
    with contextlib.ExitStack() as stack:
        workers = {side: stack.enter_context(_worker(checkouts[side], only)) for side in _order(pair)}
        for turn in range(TURNS):
            for world in range(len(chosen)):
                calls = min(worker.sizes[world] for worker in workers.values())
                request = world, calls, one
                seconds = {side: workers[side].time(*request) for side in _order(turn)}
                found[world].append((seconds[0], seconds[1]))
    return found


def _order(number: int) -> tuple[int, int]:
    return (1, 0) if number % 2 else (0, 1)


def _cells(row: steps.Row, pairs: list[Turns]) -> list[str]:
    """A process keeps the luck of its memory's layout for life, so each pair of them has one vote."""
    ratios = [statistics.median(here / there for here, there in turns) for turns in pairs]
    ratio = statistics.median(ratios)
    quickest = [min(turn[side] for turns in pairs for turn in turns) for side in (0, 1)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    return [row.name, *map(micros, quickest), f"{ratio:.2f}", at_most(ratio, row.limit_against), spread]


def run(rounds: int, other: Path, only: str = "") -> None:
    pairs = [_time_pair(pair, other, only) for pair in range(max(rounds // ROUNDS_PER_PAIR, 1))]
    print_table(
        ["World", "This checkout", "The other", "Ratio", "At most", "The pairs' ratios"],
        (_cells(row, [pair[world] for pair in pairs]) for world, row in enumerate(steps.rows(only))),
    )
