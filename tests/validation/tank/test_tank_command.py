import json
import math

import numpy as np
import pytest
import trimesh
from PIL import Image

import pybullet_hydro as hydro
from pybullet_hydro.cli.main import main

URDF = """<robot name="raft">
<link name="hull">
  <inertial><mass value="400"/><inertia ixx="40" iyy="140" izz="170" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><geometry><box size="2 1 0.5"/></geometry></collision>
</link>
<link name="ballast">
  <inertial><mass value="100"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><geometry><box size="0.2 0.2 0.05"/></geometry></collision>
</link>
<joint name="bolt" type="fixed"><parent link="hull"/><child link="ballast"/><origin xyz="0 0 -0.2"/></joint>
</robot>
"""
BOX = trimesh.creation.box((2, 1, 0.5))


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BOX.export("barge.stl")

    def run(line):
        capfd.readouterr()
        return main(f"tank {line}".split()), *capfd.readouterr()

    return run


def test_decay_prints_and_writes_all_three_motions(command, tmp_path):
    status, out, _ = command(
        "decay barge.stl --mass 500 --forces default --cycles 1 --csv d.csv --plot d.png"
    )
    assert status == 0 and all(f"{motion}, from" in out for motion in ("Heave", "Roll", "Pitch"))
    assert "Roll, from 10 deg" in out and "Wrote d.csv, d.png" in out
    assert (tmp_path / "d.csv").read_text().startswith("heave time [s],heave [m],roll time [s],roll [rad]")
    assert Image.open("d.png").height > 800


def test_a_urdf_brings_its_own_mass_centre_and_inertia(command, tmp_path):
    (tmp_path / "raft.urdf").write_text(URDF)
    _, out, _ = command("decay raft.urdf --motion roll --angle 5 --cycles 1 --forces default --json")
    offsets = 400 * 0.04**2 + 100 * 0.16**2
    loading = {"mass": 500, "center_of_mass": (0, 0, -0.04), "inertia": (41 + offsets, 141 + offsets, 171)}
    same = hydro.tank.decay(
        BOX, motion="roll", offset=math.radians(5), cycles=1, forces=hydro.DEFAULT_FORCES, **loading
    )
    assert json.loads(out)["roll"]["period"] == pytest.approx(same.period, rel=1e-3)


def test_tow_and_waves_give_json_in_si_units(command):
    found = json.loads(command("--json tow barge.stl --mass 500 --froude 0.2")[1])
    assert found["speeds"] == pytest.approx([0.2 * math.sqrt(2 * 9.81)])
    assert sum(np.array(part) for part in found["components"].values()) == pytest.approx(
        found["resistance"], 0.01
    )
    line = "waves barge.stl --mass 500 --periods 8 --direction 90 --free roll --forces default"
    found = json.loads(command(f"{line} --plot w.svg --json")[1])
    assert list(found["ratios"]) == ["roll"] and found["phases"]["roll"] == pytest.approx(
        [-math.pi / 2], abs=0.1
    )


def test_a_hull_that_lies_along_y_is_towed_lengthwise_unless_it_is_turned_by_hand(command):
    trimesh.creation.box((1, 2, 0.5)).export("across.stl")
    line = "tow across.stl --mass 500 --speeds 1"
    status, out, err = command(f"{line} --center-of-mass 0 -0.1 0 --json")
    same = hydro.tank.tow(BOX, mass=500, speeds=[1], center_of_mass=(0.1, 0, 0))
    assert (status, err, json.loads(out)["turn"]) == (0, "", pytest.approx(math.pi / 2))
    assert json.loads(out)["resistance"] == pytest.approx(same.resistance, rel=0.02)
    out = command(f"{line} --turn 0")[1]
    assert "Waterline length 1 m" in out and "along the file's +x" in out


def test_gyradii_are_about_the_hulls_own_axes_and_an_inertia_about_the_meshs(command):
    across = trimesh.creation.box((1, 2, 0.5))
    across.export("across.stl")
    line = "decay across.stl --mass 500 --motion roll --cycles 1 --forces default --gyradii 0.3 0.6 0.6"
    test = {"mass": 500, "motion": "roll", "cycles": 1, "forces": hydro.DEFAULT_FORCES}
    period = pytest.approx(hydro.tank.decay(BOX, inertia=(45, 180, 180), **test).period, rel=0.01)
    assert json.loads(command(f"{line} --json")[1])["roll"]["period"] == period
    assert hydro.tank.decay(across, inertia=(180, 45, 180), **test).period == period


def test_a_ball_has_only_its_heave(command):
    trimesh.creation.icosphere(3, 0.5).export("ball.stl")
    status, out, _ = command("decay ball.stl --mass 260 --forces default --cycles 1")
    assert status == 0 and "Heave, from" in out and "Roll: nothing restores it" in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required"),
        ("decay barge.stl", "--mass"),
        ("decay absent.stl --mass 1", "no file"),
        ("decay barge.stl --mass 500 --motion heave --angle 3", "--angle does nothing"),
        ("decay barge.stl --mass 500 --gyradii 1 0.1 0.1", "--gyradii"),
        ("tow barge.stl --mass 5000", "sink"),
        ("tow barge.stl --mass 500 --speeds 0", "greater than zero"),
        ("waves barge.stl --mass 500 --csv barge.stl", "overwrite"),
    ],
)
def test_a_mistake_gets_one_line(command, line, cause):
    status, out, err = command(line)
    assert status and not out and cause in err and len(err.splitlines()) == 1
