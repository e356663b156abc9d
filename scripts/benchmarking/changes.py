"""What it costs to change a world: a body among many, a new shape, and a known robot at a new scale."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarking.processes import ROOT, environment_of
from benchmarking.tables import at_most, print_table

Ask = Callable[[str], float]


class Row(NamedTuple):
    name: str
    request: str  # See `change_worker`.
    limit: float | None
    repeats: bool = True  # A shape is new only once.


IN_CROWD = [
    Row("Replacing one body among 1,000", "crowd replace", 1.0),
    Row("New forces for one of them", "crowd forces", 1.0),
    Row("New water for one of them", "crowd water", 1.0),
]
SHAPES = [
    Row("A box of new proportions", "box", 0.2),
    Row("A cylinder of new proportions", "cylinder", None),
    Row("A new mesh: the duck", "mesh duck.obj", 1.3, repeats=False),
    Row("A new mesh: the bunny", "mesh bunny.obj", 1.3, repeats=False),
    Row("A new robot: R2D2", "robot r2d2.urdf", 1.3, repeats=False),
    Row("A new robot: the Kuka arm", "robot kuka_iiwa/model.urdf", 1.3, repeats=False),
    Row("A new robot: the racecar", "robot racecar/racecar.urdf", 1.3, repeats=False),
    Row("R2D2 at a new scale", "scaled r2d2.urdf", 0.1),
    Row("The Kuka arm at a new scale", "scaled kuka_iiwa/model.urdf", 0.1),
]
# Shapes that are not timed, which load the libraries and the kernels.
_WARM_UP = (
    "box",
    "mesh teddy2_VHACD_CHs.obj",
    "robot cartpole.urdf",
    "robot TwoJointRobot_wo_fixedJoints.urdf",
)


@contextlib.contextmanager
def _worker(checkout: Path) -> Iterator[Ask]:
    def ask(request: str) -> float:
        with contextlib.suppress(OSError):  # If it has died, the missing answer tells.
            print(request, file=process.stdin, flush=True)
        if answer := process.stdout.readline():
            return float(answer)
        log.seek(0)
        sys.exit(f"The worker for {checkout} failed:\n{log.read()}")

    words = [sys.executable, "-m", "benchmarking.change_worker"]
    environment = environment_of(checkout) | {"PYBULLET_HYDRO_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(words, cwd=ROOT / "scripts", env=environment, stderr=log, **pipes) as process,
    ):
        for request in (*_WARM_UP, "forget"):
            ask(request)
        yield ask


def _millis(seconds: float) -> str:
    return f"{1e3 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def _crowd_cells(row: Row, ask: Ask, turns: int) -> list[str]:
    pairs = [(ask("crowd step"), ask(row.request)) for _ in range(turns)]
    steps = statistics.median(changed / plain - 1.0 for plain, changed in pairs)
    times = (_millis(statistics.median(each)) for each in zip(*pairs, strict=True))
    return [row.name, *times, f"{steps:.2f}", at_most(steps, row.limit)]


def _shape_cells(row: Row, workers: list[Ask], turns: int) -> list[str]:
    found = [[ask(row.request) for ask in workers] for _ in range(turns if row.repeats else 1)]
    cells = [row.name, *(_millis(statistics.median(each)) for each in zip(*found, strict=True))]
    if len(workers) == 1:
        return cells
    ratio = statistics.median(here / there for here, there in found)
    return [*cells, f"{ratio:.2f}", at_most(ratio, row.limit)]


def run(rounds: int, other: Path | None = None) -> None:
    turns = max(rounds // 4, 1)
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(_worker(each)) for each in (ROOT, other) if each]
        print_table(
            ["Change", "A step", "The change and a step", "Further steps", "At most"],
            (_crowd_cells(row, workers[0], turns) for row in IN_CROWD),
        )
        print_table(
            [
                "Reset, load and one step",
                "This checkout",
                *(["The other", "Ratio", "At most"] if other else []),
            ],
            (_shape_cells(row, workers, turns) for row in SHAPES),
        )
