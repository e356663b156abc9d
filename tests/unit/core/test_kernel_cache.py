"""The cache of compiled kernels, tried in fresh processes on a copy of `core` with an entry and a unit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import loky
import numba
import pytest
from benchmarking.start import BOX
from filelock import FileLock

import pybullet_hydro
from pybullet_hydro.core.compiler import link_time_optimisation

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing compiles.")

PACKAGE = Path(pybullet_hydro.__file__).parent
# An entry that calls a unit in another file, which takes a constant from a package by a relative import.
MODULES = {
    "__init__": "",
    "numbers/__init__": "from .factor import FACTOR",
    "numbers/factor": "FACTOR = 2",
    "inner": """
from pybullet_hydro.core.compiler.units import unit
from .numbers import FACTOR

@unit
def times(x: int) -> int:
    return FACTOR * x
""",
    "small": """
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.inner import times

@entry
def scaled(x: int) -> int:
    return times(x)
""",
}
CALL = """
from numba.core import event
from pybullet_hydro.small import scaled
with event.install_recorder("numba:compile") as compiles:
    result = scaled(10)
print(result, "compiled" if compiles.buffer else "loaded")
"""
# Permissions do not bind root, as whom tests often run. So writes under a folder are refused by a hook.
READ_ONLY = """
import os, sys
def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event == "os.mkdir") and str(arguments[0]).startswith({folder!r}):
        raise PermissionError(13, "Permission denied")
sys.addaudithook(refuse)
"""


class Install:
    def __init__(self, home):
        self.home, self.package, self.cache = home, home / "site" / "pybullet_hydro", home / "cache"

    def start(self, before="", **variables):
        paths = {"PYTHONPATH": str(self.package.parent), "PYBULLET_HYDRO_CACHE": str(self.cache)}
        environment = os.environ | paths | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", before + CALL], cwd=self.home, env=environment, **pipes
        )

    def run(self, before="", **variables):
        return finish(self.start(before, **variables))

    def read_only(self, folder):
        return READ_ONLY.format(folder=str(folder))


def finish(process):
    printed, said = process.communicate()
    assert process.returncode == 0, said
    return printed.strip(), said


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A read-only install, and what three processes that started together on an empty cache printed."""
    for _ in range(3):  # On a busy machine, two may rarely both compile a unit. With no locks, all always do.
        made = Install(tmp_path_factory.mktemp("first"))
        shutil.copytree(PACKAGE / "core", made.package / "core", ignore=shutil.ignore_patterns("__pycache__"))
        (made.package / "numbers").mkdir()
        for name, text in MODULES.items():
            (made.package / f"{name}.py").write_text(text)
        outputs = list(map(finish, [made.start(made.read_only(made.package)) for _ in range(3)]))
        if any(printed == "20 loaded" for printed, _ in outputs):
            break
    return made, outputs


@pytest.fixture
def install(first, tmp_path):
    """That install and its filled cache, moved elsewhere."""
    shutil.copytree(first[0].home, tmp_path, dirs_exist_ok=True)
    return Install(tmp_path)


def test_parallel_starts_from_a_read_only_install_compile_each_unit_once_and_say_so(first):
    printed = sorted(printed for printed, _ in first[1])
    assert (
        printed[0] == "20 compiled" and printed[2] == "20 loaded"
    )  # There are two units for three processes.
    assert all("compiling its kernels" in said for each, said in first[1] if each == "20 compiled")


def test_a_filled_cache_serves_in_silence_even_if_it_is_read_only(install):
    assert install.run(install.read_only(install.home)) == ("20 loaded", "")


def test_a_read_only_cache_is_warned_of_only_when_it_lacks_something_that_is_needed(install):
    (install.package / "spare.py").write_text(MODULES["small"])
    before = install.read_only(install.home) + "from pybullet_hydro import spare\n"
    assert install.run(before) == ("20 loaded", "")
    assert "Set PYBULLET_HYDRO_CACHE" in install.run(before + "spare.scaled(1)")[1]


def test_the_cache_may_be_named_from_the_home_folder(install):
    home = {"HOME": str(install.home), "USERPROFILE": str(install.home)}
    assert install.run(PYBULLET_HYDRO_CACHE="~/cache", **home) == ("20 loaded", "")


def test_a_cache_that_cannot_be_made_is_warned_of_with_the_cure(install):
    printed, said = install.run(PYBULLET_HYDRO_CACHE=str(install.package / "small.py" / "cache"))
    assert printed == "20 compiled"
    assert "Set PYBULLET_HYDRO_CACHE" in said
    assert "compiling its kernels" in said


def test_a_compile_for_another_processor_is_announced_too(install):
    printed, said = install.run(NUMBA_CPU_NAME="generic")
    assert printed == "20 compiled"
    assert "compiling its kernels" in said


def test_a_damaged_cache_is_compiled_again(install):
    for file in install.cache.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert [install.run()[0] for _ in range(2)] == ["20 compiled", "20 loaded"]


@pytest.mark.parametrize("place", ["cache", "read-only cache", "NUMBA_CACHE_DIR"])
def test_machine_code_that_is_damaged_in_a_file_of_the_right_length_is_never_run(install, place):
    before = install.read_only(install.home) if place == "read-only cache" else ""
    variables = {place: str(install.home / "numbas")} if place == "NUMBA_CACHE_DIR" else {}
    if variables:
        install.run(**variables)
    for file in install.home.rglob("*.nbc"):
        content = bytearray(file.read_bytes())
        start = max(content.find(b"\x7fELF"), 200) + 64  # The instructions follow that header.
        content[start : start + 64] = b"\xcc" * 64
        file.write_bytes(content)
    assert install.run(before, **variables)[0] == "20 compiled"
    if not before:
        assert install.run(**variables)[0] == "20 loaded"


def test_an_upgrade_is_never_served_old_code_even_if_it_came_under_a_running_program(install):
    upgrade = """
import pathlib, time
from pybullet_hydro.numbers import factor
from pybullet_hydro.core.compiler import sources
time.sleep(0.05)  # Files' clocks are coarse.
pathlib.Path(factor.__file__).write_text("FACTOR = 3")
"""
    assert install.run(upgrade)[0] == "20 compiled"
    assert install.run()[0] == "30 compiled"


def test_an_edit_to_a_unit_leaves_its_caller_cached_unless_its_types_change(install):
    inner = install.package / "inner.py"
    inner.write_text(MODULES["inner"].replace("FACTOR * x", "FACTOR + x"))
    printed, said = install.run()
    assert printed == "12 compiled" and "1/1" in said and "scaled" not in said
    inner.write_text(MODULES["inner"].replace("-> int", "-> bool"))
    printed, said = install.run()
    assert printed == "True compiled" and "2/2" in said


def test_a_unit_that_nothing_foresaw_compiles_when_it_is_called_and_says_so(install):
    header = "from pybullet_hydro.core.compiler.features import Feature"
    (install.package / "inner.py").write_text(
        header + MODULES["inner"].replace("@unit", "@unit(when=Feature.WAVES)")
    )
    printed, said = install.run()
    assert printed == "20 compiled" and "times" in said


MANY = """
from pybullet_hydro.core.compiler.units import unit
""" + "".join(f"\n@unit\ndef add_{k}(x: int) -> int:\n    return x + {k}\n" for k in range(6))
# Holds this process back until a helper has stored a unit.
FILL = """
import os, pathlib, time
from pybullet_hydro.core.compiler import build, targets
def after_a_helper(self, build=targets.Target.build, cache=pathlib.Path(os.environ["PYBULLET_HYDRO_CACHE"])):
    end = time.time() + 60
    while not list(cache.rglob("many.*.nbc")):
        assert time.time() < end, "No helper has compiled anything."
        time.sleep(0.1)
    build(self)
targets.Target.build = after_a_helper
print(*build.fill_cache(), end=" ")
"""


@pytest.mark.skipif(loky.cpu_count() < 2, reason="There is no core for a helper.")
def test_helper_processes_share_the_filling_of_the_cache(install):
    (install.package / "many.py").write_text(MANY)
    assert install.run(FILL)[0] == "8 6 20 loaded"
    assert install.run(FILL) == ("8 0 20 loaded", "")


# A helper that imports this takes a lock, and is busy for a minute.
BUSY = """
import os, time, filelock
with filelock.FileLock("busy.lock"):
    open("started", "w").close()
    time.sleep(60)
"""
KILLED = """
import os, signal, time
from pybullet_hydro.core.compiler import build
helper = build._start_helper(["pybullet_hydro.busy:anything"])
while not os.path.exists("started") and helper.poll() is None:
    time.sleep(0.05)
os.kill(os.getpid(), signal.SIGTERM)
"""


def test_a_helper_process_ends_when_its_parent_is_killed(install):
    (install.package / "busy.py").write_text(BUSY)
    install.start(KILLED).communicate()
    assert (install.home / "started").exists()
    with FileLock(install.home / "busy.lock", timeout=20):
        pass


def test_filling_a_cache_that_cannot_be_written_is_an_error(install):
    cache = str(install.package / "small.py" / "cache")
    process = install.start(FILL, PYBULLET_HYDRO_CACHE=cache)
    assert "HydroError: Cannot write to" in process.communicate()[1]


def test_numba_optimises_each_unit_once_as_a_whole():
    """This leans on its internals, and without it a compile takes several times as long."""
    assert "pipeline_class" in link_time_optimisation.WHOLE_OPTIONS


def test_a_box_takes_its_first_step_with_no_heavy_library_that_numba_does_not_import():
    numbas = "import sys, numba.np.arraymath; before = set(sys.modules)"
    words = [sys.executable, "-c", f"{numbas}{BOX}print(*set(sys.modules) - before)"]
    loaded = subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()
    heavy = {
        "scipy",
        "trimesh",
        "skimage",
        "matplotlib",
        "PIL",
        "gymnasium",
        "capytaine",
        "loky",
        "ray",
        "torch",
    }
    assert "pybullet_hydro.engine.step" in loaded
    assert not heavy & {name.partition(".")[0] for name in loaded}


def test_a_start_waits_for_the_process_that_is_compiling_a_unit(install):
    (compiled,) = install.cache.rglob("inner.times*.nbi")
    stored = compiled.read_bytes()
    compiled.unlink()
    with FileLock(compiled.parents[1] / "times.lock"):
        process = install.start()
        assert process.stderr.read(10)  # It has found the unit missing.
        compiled.write_bytes(stored)
    assert finish(process)[0] == "20 loaded"
