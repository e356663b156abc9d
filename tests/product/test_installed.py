"""The package as a user gets it. Dependencies and compiled kernels are borrowed from this environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from model_files import sdf, sdf_box, sdf_link, urdf, urdf_link, write
from reference import data_file

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_project(folder):
    """The files as they are now, committed or not."""
    for name in ("pybullet_hydro", "scenes"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def from_wheel(source):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("*.whl"))


def from_git(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for words in (("init",), ("add", "."), (*author, "commit", "-m", "All")):
        call("git", *words, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[from_wheel, from_git])
def installed(request, tmp_path_factory):
    """Returns a function that runs the installed command, outside the checkout."""
    home = tmp_path_factory.mktemp("installed").resolve()
    site, source = home / "site", copy_project(home / "source")
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--target",
        site,
        request.param(source),
    )
    shutil.rmtree(source, ignore_errors=True)
    environment = {**os.environ, "PYTHONPATH": str(site)}

    def run(*words):
        return json.loads(call(site / "bin" / "pybullet-hydro", *words, "--json", cwd=home, env=environment))

    assert Path(run("demo", "--list")["folder"]) == site / "pybullet_hydro" / "scenes"
    assert (site / "pybullet_hydro" / "py.typed").exists()
    assert (site / "pybullet_hydro" / "geometry" / "bem" / "tables.json").exists()
    return run


def test_the_boat_and_the_buoy_run(installed):
    for scene in ("boat", "buoy"):
        assert installed("demo", scene, "--seconds", 2)["bodies"][scene]["state"] == "afloat"


def test_the_samples_come_with_it(installed):
    assert installed("samples")["files"] == ["launch.stl", "rov.sdf", "duck.py"]
    assert installed("hydrostatics", "launch.stl", "--mass", 2200)["volume"] == pytest.approx(2.2)


def test_a_xacro_and_an_sdf_float(installed, tmp_path):
    macros = urdf(
        '<xacro:property name="length" value="2"/>', urdf_link(geometry='<box size="${length} 1 0.5"/>')
    )
    for name, text in (("boat.xacro", macros), ("boat.sdf", sdf(sdf_link("hull", sdf_box(), mass=300)))):
        assert installed("float", write(tmp_path / name, text))["draft"] == pytest.approx(0.15, rel=1e-3)


def test_dtmb_5415_settles_upright_at_its_design_waterline(installed):
    loading = ("--mass", 8595650, "--density", 1025, "--center-of-mass", 70.28, 0, 7.555)
    found = installed("float", data_file("reference/dtmb5415/hull.stl"), *loading)
    assert found["waterline"] == pytest.approx(6.15, rel=0.01)
    assert [found["heel"], found["trim"]] == pytest.approx([0, 0], abs=2e-3)
