"""A warm start, from launch to the first step of a box, over that of any program of numba and PyBullet."""

import tempfile
import time
from pathlib import Path

from benchmarking.processes import run_python
from benchmarking.tables import at_most, print_table

LIMIT = 2
BARE = """
import numpy, numba, pybullet

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(3))
"""
BOX = """
import pybullet as p
import pybullet_hydro as hydro

p.connect(p.DIRECT)
p.setGravity(0, 0, -9.81)
box = p.createMultiBody(500, p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25)))
hydro.attach()
p.stepSimulation()
"""
_STAMP = "import time; print(time.time())"  # So that the interpreter's shutdown is not counted.


def _seconds(script: Path) -> float:
    launch = time.time()
    return float(run_python(str(script))) - launch


def run(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scripts = [Path(folder, "bare.py"), Path(folder, "box.py")]
        for script, text in zip(scripts, (BARE, BOX), strict=True):
            script.write_text(text + _STAMP)
        # A launch takes as long as a hundred batches. The first fills the caches.
        times = [[_seconds(script) for script in scripts] for _ in range(2 + rounds // 5)][1:]
    bare, box = map(min, zip(*times, strict=True))
    print_table(
        ["Imports and one cached kernel", "Launch to a box's first step", "Ratio", "At most"],
        [[f"{bare:.2f} s", f"{box:.2f} s", f"{box / bare:.2f}", at_most(box / bare, LIMIT)]],
    )
