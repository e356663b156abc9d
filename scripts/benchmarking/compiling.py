"""First runs, from launch to exit with an empty cache: nearly all of that is compiling."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarking.processes import ROOT, environment_of
from benchmarking.tables import at_most, print_table

_RUNS = [
    ("The README's duck", ["duck.py"], 0.45),
    ("`pybullet-hydro demo boat`", ["-m", "pybullet_hydro", "demo", "boat"], 0.55),
]


def duck() -> str:
    return re.search(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.M | re.DOTALL)[1]


def _seconds(checkout: Path, words: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "duck.py").write_text(duck(), "utf-8")
        environment = environment_of(checkout) | {"PYBULLET_HYDRO_CACHE": str(Path(folder, "cache"))}
        options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
        launch = time.perf_counter()
        done = subprocess.run([sys.executable, *words], **options)
        seconds = time.perf_counter() - launch
    if done.returncode:
        sys.exit(f"`python {' '.join(words)}` failed with the package of {checkout}:\n{done.stderr}")
    return seconds


def _measure(checkouts: list[Path]) -> Iterator[list[str]]:
    for name, words, limit in _RUNS:
        times = [_seconds(checkout, words) for checkout in checkouts]
        cells = [name, *(f"{each:.1f} s" for each in times)]
        if len(times) == 2:
            ratio = times[0] / times[1]
            cells += [f"{ratio:.2f}", at_most(ratio, limit)]
        yield cells


def run(rounds: int, other: Path | None = None) -> None:
    """Each is timed once, whatever the rounds."""
    checkouts = [ROOT, other] if other else [ROOT]
    for checkout in checkouts:  # Caches its bytecode, and finds a broken one before minutes are spent.
        _seconds(checkout, ["-m", "pybullet_hydro", "--help"])
    heads = ["With an empty cache", "This checkout", *(["The other", "Ratio", "At most"] if other else [])]
    print_table(heads, _measure(checkouts))
