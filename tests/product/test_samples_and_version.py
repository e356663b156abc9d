import re
from pathlib import Path

import pytest

import pybullet_hydro as hydro

ROOT = Path(__file__).parents[2]


def test_the_command_and_the_citation_give_the_packages_version(command):
    assert re.fullmatch(r"\d+\.\d+\.\d+\S*", hydro.__version__)
    assert command("--version") == (0, f"pybullet-hydro {hydro.__version__}\n", "")
    assert f"\nversion: {hydro.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_sample_hull_is_the_tutorials_and_needs_no_repair(findings, tmp_path):
    folder = tmp_path / "new" / "folder"
    assert findings(f"samples {folder}") == findings(f"samples {folder}")  # A second time does no harm.
    hull = hydro.Hull(folder / "launch.stl")
    assert hull.changes == ()
    assert hull.volume == pytest.approx(hydro.vehicles.boat_mesh().volume, rel=1e-5)


def test_a_users_file_of_the_same_name_is_left_alone(command, tmp_path):
    (tmp_path / "duck.py").write_text("mine")
    status, _, err = command(["samples", tmp_path])
    assert status == 1 and "duck.py" in err and "another folder" in err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("duck.py", "mine")]
