"""Installs exactly the lowest version of each dependency that pyproject.toml allows, and runs tests on them.

It takes some minutes. Run it with Python 3.10 or 3.11, for which those versions have wheels.
"""

import argparse
import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MARK = "check_floors.stamp"  # So that no environment in other use is downgraded.
# For the sample.
TOOLS = ["pytest", "mypy", "shapely", "rtree", "mapbox-earcut", "gymnasium", "capytaine", "pycollada"]
# The tests that use each dependency.
SAMPLE = {
    "pybullet": ["unit/bullet/test_reading_bodies.py", "unit/control/test_hooking.py"],
    "numpy": ["unit/control/test_stored_state.py", "unit/fluids/test_random_seas.py"],
    "numba": ["unit/core", "unit/engine", "validation/physics/test_in_waves.py"],
    "scipy": [
        "unit/devices/test_thrusters.py",
        "unit/geometry/test_reduction.py",
        "unit/radiation/test_radiation_dataset.py",
    ],
    "trimesh": ["unit/geometry/test_hull.py", "unit/bullet/test_link_solids.py"],
    "manifold3d": ["unit/geometry/test_primitives_and_booleans.py", "unit/geometry/test_open_top.py"],
    "scikit-image": ["unit/geometry/test_repair.py"],
    "webencodings": ["unit/geometry/test_mesh_files.py"],
    "DracoPy": ["unit/geometry/test_mesh_files.py"],
    "matplotlib": ["product/test_recorder.py", "unit/statics/test_hydrostatics_command.py"],
    "pillow": ["product/test_camera.py"],
    "platformdirs": ["validation/physics/test_in_waves.py"],
    "tqdm": ["unit/envs/test_sweeps.py"],
    "loky": ["unit/envs/test_sweeps.py"],
    "cloudpickle": ["unit/envs/test_sweeps.py"],
    "xacro": ["unit/models/test_urdf_and_xacro.py"],
    "filelock": ["unit/core/test_kernel_cache.py"],
}


def floors(project: str) -> dict[str, str]:
    """Return each dependency's lowest version, from the text of pyproject.toml."""
    # Python 3.10 has no TOML reader, and this array is also a Python list.
    listed = ast.literal_eval(re.search(r"^dependencies = (\[.*?^\])", project, re.MULTILINE | re.DOTALL)[1])
    found = {}
    for requirement in listed:
        if not (bound := re.match(r"([\w.-]+).*?>=\s*([\w.]+)", requirement)):
            sys.exit(f"check_floors: {requirement!r} in pyproject.toml has no floor. Give it one with >=.")
        found[bound[1]] = bound[2]
    return found


def sample(names: list[str]) -> list[str]:
    if missing := [name for name in names if name not in SAMPLE]:
        sys.exit(f"check_floors: name a test that uses {' and '.join(missing)} in SAMPLE.")
    paths = {Path("tests", path) for name in names for path in SAMPLE[name]}
    return sorted(str(path) for path in paths if paths.isdisjoint(path.parents))


def check(venv: Path, pytest_words: list[str]) -> int:
    lowest = floors((ROOT / "pyproject.toml").read_text("utf-8"))
    tests, pins = sample(list(lowest)), [f"{name}=={version}" for name, version in lowest.items()]
    python = str(venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    if not Path(python).exists() and subprocess.call([sys.executable, "-m", "venv", venv]):
        sys.exit(f"check_floors: could not make a virtual environment in {venv}.")
    print("check_floors:", *pins, flush=True)
    if subprocess.call([python, "-m", "pip", "install", "--quiet", "--no-compile", *pins, *TOOLS]):
        sys.exit("check_floors: pip could not install the floors together, as it says above.")

    # A shape that other versions had prepared would hide a fault. Kernels are kept for each numba apart.
    for folder in (venv / "cache" / "pybullet-hydro").glob("*/"):
        if folder.name != "kernels":
            shutil.rmtree(folder, ignore_errors=True)
    # The package is not installed, so a kept environment serves any checkout. platformdirs finds the cache.
    environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(venv / "cache")}
    for name in ("PYBULLET_HYDRO_CACHE", "NUMBA_DISABLE_JIT", "PYTHONDONTWRITEBYTECODE"):
        environment.pop(name, None)
    return subprocess.call([python, "-m", "pytest", "-q", *tests, *pytest_words], cwd=ROOT, env=environment)


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further arguments go to pytest.")
    parser.add_argument("--venv", type=Path, metavar="PATH", help="keep the environment here, and reuse it")
    options, pytest_words = parser.parse_known_args(words)
    if options.venv is None:
        with tempfile.TemporaryDirectory(prefix="floors-") as folder:
            return check(Path(folder), pytest_words)
    venv = options.venv.resolve()
    is_free = not venv.exists() or (venv.is_dir() and not any(venv.iterdir()))
    if not is_free and not (venv / MARK).exists():
        parser.error(f"--venv {options.venv} holds something that this script did not make. Give a new path.")
    venv.mkdir(parents=True, exist_ok=True)
    (venv / MARK).touch()
    return check(venv, pytest_words)


if __name__ == "__main__":
    sys.exit(main())
