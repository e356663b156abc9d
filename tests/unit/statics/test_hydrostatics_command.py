import dataclasses
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import trimesh

from pybullet_hydro.cli.main import main
from pybullet_hydro.statics.hydrostatics import Hydrostatics


@pytest.fixture(autouse=True)
def barge_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trimesh.creation.box((2, 1, 0.5)).export("barge.stl")
    trimesh.creation.box((2000, 1000, 500)).export("mm.stl")
    trimesh.creation.box((2, 0.5, 2)).export("y_up.stl")


@pytest.fixture
def run(capsys):
    return lambda line: (main(["hydrostatics", *line.split()]), *capsys.readouterr())


def test_stdout_holds_only_json_with_the_results_fields():
    line = ["-m", "pybullet_hydro", "hydrostatics", "barge.stl", "--mass", "500", "--json"]
    done = subprocess.run([sys.executable, *line], capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    assert list(found) == [field.name for field in dataclasses.fields(Hydrostatics)]
    assert found["center_of_buoyancy"] == pytest.approx([0, 0, -0.125])
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        ("barge.stl --waterline -1e-1", "draft", 0.15),
        ("barge.stl --mass 500 --density 1250", "draft", 0.2),
        ("barge.stl --mass 500 --center-of-mass 0 0 -0.125", "gm_transverse", 1 / 3),
        ("mm.stl --mass 500 --scale 0.001", "draft", 0.25),
        ("y_up.stl --waterline 0 --up y", "waterplane_area", 4),
        ("barge.stl --mass 500 --turn 90", "gm_transverse", 2**2 / (12 * 0.25) - 0.125),
    ],
)
def test_each_option_takes_effect(run, line, field, expected):
    status, out, _ = run(f"{line} --json")
    assert status == 0
    assert json.loads(out)[field] == pytest.approx(expected)


def test_the_table_reads_as_a_stability_booklet(run):
    _, out, _ = run("barge.stl --mass 500 --gz")
    for row in (
        r"KB +0.12500 m",
        r"GM transverse +0.20833 m",
        r"\(Cb\) +1.000",
        r"1 cm +20.00 kg",
        r"10 +0.0371 ",
    ):
        assert re.search(row, out), row
    assert "vanishes at 90 degrees" in out


def test_a_hull_along_y_is_said_to_be_and_keeps_its_centres_in_the_files_frame(run):
    trimesh.creation.box((1, 2, 0.5)).apply_translation((3, 4, 0)).export("across.stl")
    _, out, _ = run("across.stl --mass 500 --gz")
    for row in (r"GM transverse +0.20833", r"\(Lwl\) +2.0", r"\(G\) +3.0+ +4.0", r"10 +0.0371 ", "file's -y"):
        assert re.search(row, out), row


def test_righting_arms_join_the_json_in_radians(run):
    curve = json.loads(run("barge.stl --waterline 0 --gz --json")[1])["gz"]
    assert np.interp(np.radians(10), curve["angles"], curve["arms"]) * 500 * 9.81 == pytest.approx(
        181.86, abs=0.01
    )


def test_a_listing_hull_gets_the_same_curve_on_either_side(run):
    lines = (f"barge.stl --mass 500 --center-of-mass 0 {y} 0 --gz --json" for y in (0.03, -0.03))
    port, starboard = (json.loads(run(line)[1])["gz"] for line in lines)
    assert port["angles"][1] < 0 < starboard["angles"][1]
    assert port["arms"] == pytest.approx(starboard["arms"], abs=1e-9)
    assert port["arms"][0] == pytest.approx(-0.03)


def test_the_plot_replaces_an_older_file_and_leaves_nothing_else(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/gz.png").write_text("old")
    assert run("barge.stl --mass 500 --plot out/gz.png")[0] == 0
    assert [file.read_bytes()[:4] for file in (tmp_path / "out").iterdir()] == [b"\x89PNG"]


def test_a_plot_that_cannot_be_written_leaves_no_litter(run, tmp_path):
    (tmp_path / "out/gz.png").mkdir(parents=True)
    status, _, err = run("barge.stl --mass 500 --plot out/gz.png")
    assert status != 0 and "Cannot write" in err
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["gz.png"]


def test_a_warning_is_one_line_on_stderr(run):
    status, out, err = run("mm.stl --mass 500 --gz --json")
    assert status == 0 and json.loads(out)
    assert re.fullmatch(r"pybullet-hydro: warning: .*millimetres.*\n", err)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("barge.stl", "one of --mass and --waterline"),
        ("barge.stl --mass 1 --waterline 0", "not allowed with"),
        ("barge.stl --mass nan", "finite number"),
        ("barge.stl --mass 500 --density -3", "greater than zero"),
        ("barge.stl --mass 1100", "will sink"),
        ("barge.stl --mass 500 --plot nowhere/gz.png", "does not exist"),
        ("barge.stl --mass 500 --plot barge.stl", "must end in .png"),
        ("barge.stl --mass 500 --sale 2", "--sale"),
        ("missing.stl --mass 500", "missing.stl"),
    ],
)
def test_a_mistake_ends_in_one_line_and_a_failing_status(run, line, words):
    status, out, err = run(line)
    assert status != 0 and out == ""
    assert words in err and err.count("\n") == 1
