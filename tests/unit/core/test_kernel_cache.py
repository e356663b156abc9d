"""The cache of compiled kernels, tried in fresh processes on a copy of `core` with one small entry."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from benchmarking.start import BOX

import pybullet_hydro
from pybullet_hydro.core.compiler import jit

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing compiles.")

PACKAGE = Path(pybullet_hydro.__file__).parent
ENTRY = """
from pybullet_hydro.core.compiler.jit import entry
from pybullet_hydro.factor import FACTOR

@entry
def scaled(x):
    return FACTOR * x
"""
CALL = """
from pybullet_hydro.core.compiler.compile_lock import announce_compile
from pybullet_hydro.small import scaled
announce_compile(scaled)
print(scaled(10), "loaded" if scaled.stats.cache_hits else "compiled")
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
    made = Install(tmp_path_factory.mktemp("first"))
    shutil.copytree(PACKAGE / "core", made.package / "core", ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in {"__init__": "", "factor": "FACTOR = 2", "small": ENTRY}.items():
        (made.package / f"{name}.py").write_text(text)
    return made, list(map(finish, [made.start(made.read_only(made.package)) for _ in range(3)]))


@pytest.fixture
def install(first, tmp_path):
    """That install and its filled cache, moved elsewhere."""
    shutil.copytree(first[0].home, tmp_path, dirs_exist_ok=True)
    return Install(tmp_path)


def test_of_parallel_starts_from_a_read_only_install_one_compiles_and_says_so(first):
    (compiled, said), *others = sorted(first[1])
    assert [compiled, *(printed for printed, _ in others)] == ["20 compiled", "20 loaded", "20 loaded"]
    assert "compiling its kernels" in said


def test_a_filled_cache_serves_in_silence_even_if_it_is_read_only(install):
    assert install.run(install.read_only(install.home)) == ("20 loaded", "")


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


def test_an_upgrade_is_never_served_old_code_even_if_it_came_under_a_running_program(install):
    upgrade = """
import pathlib, time
from pybullet_hydro import factor
from pybullet_hydro.core.compiler import jit
time.sleep(0.05)  # Files' clocks are coarse.
pathlib.Path(factor.__file__).write_text("FACTOR = 3")
"""
    assert install.run(upgrade)[0] == "20 compiled"
    assert install.run()[0] == "30 compiled"


def test_the_hash_of_each_entry_follows_every_import_of_its_sources():
    files = [file for file in PACKAGE.rglob("*.py") if "\n@entry\n" in file.read_text(encoding="utf-8")]
    entries = [".".join(file.relative_to(PACKAGE).with_suffix("").parts) for file in files]
    assert "engine.step" in entries
    for name in {name for entry in entries for name in jit._sources(entry)}:
        source, followed = jit._read_module(name)
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import):
                assert "pybullet_hydro" not in ast.unparse(node), name
            elif isinstance(node, ast.ImportFrom) and (node.level or "pybullet_hydro" in node.module):
                assert str(node.module).removeprefix("pybullet_hydro.") in followed, name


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
