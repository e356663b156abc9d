"""Whether the inner loops are vectorised, from the machine code in which a step spends its time.

The compiler merges kernels, so their names say little. Instead the running step is sampled, the compiled
code is disassembled from memory, and each sample is split as the floating-point arithmetic of its basic block
is: packed against scalar. Calls of the C library's mathematics count as scalar.
"""

import itertools
import platform
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import string_at
from pathlib import Path

import numpy as np

from benchmarking.sampler import sampled_addresses
from benchmarking.tables import at_most, print_table
from benchmarking.timing import BATCH_SECONDS, batch, batch_size
from benchmarking.worlds import Case, copies, even_ball, sea, spheres, with_water

# Per cent of the arithmetic's time. In these worlds the loops are nearly all of the work, and one that is
# left scalar is four to eight times slower: so one that should take a twentieth of the time passes this.
LIMIT = 20
_LINE = re.compile(r"^ *([0-9a-f]+):\t(\S+) *(?:0x([0-9a-f]+)$)?", re.MULTILINE)
_ARITHMETIC = re.compile(
    r"v?(?:add|sub|mul|div|sqrt|min|max|round|rndscale|cmp\w*|u?comi|fn?m(?:add|sub)\d+)([ps])[sd]"
)


def is_possible() -> bool:
    return (platform.system(), platform.machine()) == ("Linux", "x86_64") and bool(shutil.which("objdump"))


def _executable_memory() -> Iterator[tuple[int, int, str]]:
    """Yield each range and its file. What numba compiled has no file."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, rights, _, _, _, *file = line.split()
        if rights[0] + rights[2] == "rx":
            start, end = (int(each, 16) for each in span.split("-"))
            yield start, end, " ".join(file)


def _blocks(start: int, end: int) -> tuple[list[int], list[Counter[str]]]:
    """Return where the basic blocks begin, from `start`, and their counts of packed and scalar arithmetic."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(string_at(start, end - start))
        words = ["objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "--no-show-raw-insn", file.name]
        lines = _LINE.findall(subprocess.run(words, capture_output=True, text=True, check=True).stdout)
    firsts = {0}
    for (_, name, target), (following, _, _) in itertools.pairwise(lines):
        if name.startswith(("j", "ret")):
            firsts |= {int(following, 16), int(target or following, 16)}
    starts, counts = [], []
    for place, name, _ in lines:
        if int(place, 16) in firsts or not starts:
            starts.append(int(place, 16) if starts else 0)
            counts.append(Counter[str]())
        if found := _ARITHMETIC.fullmatch(name):
            counts[-1]["packed" if found[1] == "p" else "scalar"] += 1
    return starts, counts


def time_by_kind(work: Callable[[], None]) -> Counter[str]:
    """Return the samples of compiled code that are "packed", "scalar", or in blocks of "no arithmetic"."""
    addresses, kinds = sampled_addresses(work), Counter[str]()
    for start, end, file in _executable_memory():
        inside = addresses[(start <= addresses) & (addresses < end)] - start
        if re.search(r"/libm[.-]", file):
            kinds["scalar"] += len(inside)
        elif not file and len(inside):
            starts, counts = _blocks(start, end)
            for index in np.searchsorted(starts, inside, "right") - 1:
                block = counts[index] or Counter(["no arithmetic"])
                kinds.update({kind: count / block.total() for kind, count in block.items()})
    return kinds


def _row(name: str, case: Case, rounds: int) -> list[str]:
    with with_water(case) as loop:
        steps = batch_size(loop)

        def work() -> None:
            end = time.perf_counter() + 2 * rounds * BATCH_SECONDS
            while time.perf_counter() < end:
                batch(loop, steps)

        kinds = time_by_kind(work)
    scalar = 100 * kinds["scalar"] / (kinds["scalar"] + kinds["packed"])
    shares = (f"{kinds[kind] / kinds.total():.0%}" for kind in ("packed", "scalar", "no arithmetic"))
    return [name, *shares, f"{scalar:.0f}%", at_most(scalar, LIMIT, "%")]


def run(rounds: int) -> None:
    if not is_possible():
        print("Skipped: reading the machine code needs Linux on x86-64, and objdump from GNU binutils.\n")
        return
    fine = copies(1, even_ball(12_800))
    cases = {
        "Triangles: 12,800, calm": Case(fine),
        "Points: the same in a 64-component sea": Case(fine, sea(64)),
        "Waves: 6,400 components, 320 triangles": Case(spheres(1, 2), sea(6400)),
    }
    print_table(
        ["Loops over", "Packed", "Scalar", "No arithmetic", "Scalar share of arithmetic", "At most"],
        (_row(name, case, rounds) for name, case in cases.items()),
    )
