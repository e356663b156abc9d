import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import trimesh
from model_files import sdf, sdf_box, sdf_link, urdf, urdf_link, write

URDF = """<robot name="raft">
<link name="hull">
  <inertial><origin xyz="0 0 0.1" rpy="0.3 0 0.2"/><mass value="{mass}"/>
  <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><origin xyz="0 0 0.25"/><geometry><box size="2 1 0.5"/></geometry></collision>
</link>
<link name="boom">
  <inertial><origin xyz="0 0.1 0"/><mass value="100"/>
  <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><geometry><box size="0.1 0.4 0.1"/></geometry></collision>
</link>
<joint name="hinge" type="continuous">
  <parent link="hull"/><child link="boom"/><origin xyz="0 -0.1 0.6"/><axis xyz="1 0 0"/>
</joint>
</robot>
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    boxes = {"barge": (2, 1, 0.5), "mm": (2000, 1000, 500), "y_up": (2, 0.5, 2), "log": (4, 1, 1)}
    for name, extents in (boxes | {"cube": (1, 1, 1)}).items():
        trimesh.creation.box(extents).export(f"{name}.stl")
    tray = trimesh.creation.box((2, 1, 0.5))
    tray.update_faces(tray.face_normals[:, 2] < 0.5)
    tray.export("tray.stl")
    Path("raft.urdf").write_text(URDF.format(mass=400))
    Path("anchored.urdf").write_text(URDF.format(mass=0))
    Path("broken.urdf").write_text(URDF.format(mass=1).replace('child link="boom"', 'child link="mast"'))


@pytest.mark.parametrize("scale", [0.005, 1, 150])
def test_a_barge_of_any_size_settles_at_archimedes_draft(findings, scale):
    found = findings(f"float barge.stl --scale {scale} --mass {300 * scale**3}")
    assert (found["outcome"], found["settled"], found["stable_upright"]) == ("floats", True, True)
    assert found["draft"] == pytest.approx(0.15 * scale, rel=1e-4)
    assert found["waterline"] == pytest.approx(-0.1 * scale, rel=1e-4)
    assert found["volume"] == pytest.approx(0.3 * scale**3, rel=1e-4)
    assert [found["heel"], found["trim"]] == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("line", "heel", "draft"),
    [
        ("log.stl --mass 2000", math.pi / 4, math.sqrt(0.5)),  # Edge down.
        ("cube.stl --mass 500", math.pi / 4, math.sqrt(0.75)),  # Corner down.
        # Wall-sided loll: tan^2 = -2 GM / BM, with BM = 1/3 and GM = 5/24 - 0.23.
        ("barge.stl --mass 500 --center-of-mass 0 0 0.23", math.atan(math.sqrt(0.13)), None),
    ],
)
def test_an_unstable_upright_attitude_is_left(findings, line, heel, draft):
    found = findings(f"float {line}")
    assert not found["stable_upright"]
    assert found["heel"] == pytest.approx(heel, abs=2e-3)
    assert draft is None or found["draft"] == pytest.approx(draft, rel=1e-3)


@pytest.mark.parametrize(
    "line",
    [
        "barge.stl --mass 600 --density 1025 --center-of-mass 0.1 0.03 -0.05",
        "y_up.stl --up y --mass 700 --center-of-mass -0.2 0.1 0",
        "tray.stl --open-top --mass 800 --center-of-mass 0.02 0 -0.1",
    ],
)
def test_it_agrees_with_hydrostatics(findings, line):
    simulated, computed = findings(f"float {line}"), findings(f"hydrostatics {line}")
    for field in ("waterline", "draft", "volume", "heel", "trim"):
        assert simulated[field] == pytest.approx(computed[field], abs=1e-4), field


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("raft.urdf", {"draft": 0.25, "waterline": 0.25, "heel": 0, "trim": 0, "mass": 500}),
        ("raft.urdf --mass 200", {"draft": 0.1, "heel": 0}),
        ("raft.urdf --scale 2", {"draft": 0.0625, "volume": 0.5}),
        # Wall-sided: tan(heel) (GM + BM tan^2 / 2) = 0.02, with GM = 11/24 - 0.2.
        ("raft.urdf --center-of-mass 0 -0.02 0.2", {"heel": math.atan(0.077124), "volume": 0.5}),
        ("anchored.urdf", {"draft": 0.05, "mass": 100}),
    ],
)
def test_a_urdf_floats_by_its_own_masses_or_the_given_ones(findings, line, expected):
    found = findings(f"float {line}")
    assert {field: found[field] for field in expected} == pytest.approx(expected, abs=5e-4)


FOSSEN = """<gazebo><plugin name="uuv" filename="libuuv_underwater_object_plugin.so"><link name="hull">
<volume>0.8</volume><center_of_buoyancy>0 0 0.6</center_of_buoyancy>
<box><length>2</length><width>2</width><height>1</height></box>
</link></plugin></gazebo>"""
MODELS = {
    "m.sdf": sdf(sdf_link("hull", sdf_box(), mass=300)),
    "m.xml": '<mujoco><worldbody><body><freejoint/><geom type="box" size="1 .5 .25" mass="300"/></body>'
    "</worldbody></mujoco>",
    "m.xacro": urdf(urdf_link(geometry='<box size="$(arg length) 1 0.5"/>')),
    "bare/m.urdf": urdf(urdf_link(mass=None)),
    "tagged.urdf": urdf(urdf_link(mass=411.2), FOSSEN),
}


@pytest.mark.parametrize(
    ("line", "volume", "waterline"),
    [
        ("m.sdf", 0.3, -0.1),
        ("m.xml", 0.3, -0.1),
        ("m.xacro --argument length:=3", 0.3, -0.15),
        ("bare --mass 300", 0.3, -0.1),
        ("tagged.urdf", 0.4, 0),  # In UUV Simulator's water, of 1028 kg/m^3.
        ("tagged.urdf --density 1285", 0.32, -0.1),
        ("tagged.urdf --hydrodynamics collision", 0.4, -0.05),
    ],
)
def test_every_kind_of_model_floats(findings, line, volume, waterline):
    for name, text in MODELS.items():
        write(Path(name), text)
    found = findings(f"float {line}")
    assert (found["outcome"], found["stable_upright"]) == ("floats", True)
    assert (found["volume"], found["waterline"]) == pytest.approx((volume, waterline), abs=2e-4)
    if line != "tagged.urdf" and "--density" not in line:
        assert findings(f"hydrostatics {line}")["waterline"] == pytest.approx(waterline, abs=1e-6)


def test_hydrostatics_says_that_it_goes_by_the_shapes_and_not_the_tags(command):
    write(Path("tagged.urdf"), MODELS["tagged.urdf"])
    assert "which give it 0.8 m^3" in command("hydrostatics tagged.urdf")[1]


def test_a_model_with_no_mass_asks_for_one(command):
    write(Path("bare.urdf"), MODELS["bare/m.urdf"])
    status, _, said = command("float bare.urdf")
    assert (status, "has no mass" in said, "--mass" in said) == (1, True, True)


def test_a_urdf_is_turned_as_a_mesh_is(findings):
    text = Path("raft.urdf").read_text().replace('"0 0 0.25"', '"0 0.25 0"').replace("2 1 0.5", "2 0.5 1")
    hull = text[: text.index('<link name="boom">')].replace('"0 0 0.1"', '"0 0.1 0"')
    Path("y_up.urdf").write_text(hull + "</robot>\n")
    found = findings("float y_up.urdf --up y")
    assert [found["waterline"], found["heel"]] == pytest.approx([0.2, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("line", "outcome", "words"),
    [
        ("barge.stl --mass 1100", "sinks", "can displace only 1000 kg"),
        ("barge.stl --mass 500 --center-of-mass 0 0 0.6", "capsizes", "It capsizes"),
        ("tray.stl --open-top --mass 900 --center-of-mass 0 0.05 0", "swamped", "It is swamped"),
        ("barge.stl --mass 300 --center-of-mass -350 0 500", "capsizes", "millimetres"),
        ("mm.stl --mass 500", "floats", "millimetres"),
    ],
)
def test_a_bad_end_is_named(command, findings, line, outcome, words):
    assert words in "".join(command(f"float {line}")[1:])
    found = findings(f"float {line}")
    assert found["outcome"] == outcome
    assert (found["waterline"] is None) == (outcome in ("sinks", "swamped"))


def test_a_run_that_is_too_short_says_so(command):
    _, out, err = command("float log.stl --mass 2000 --seconds 0.5 --json")
    assert json.loads(out)["seconds"] == pytest.approx(0.5, abs=0.02)
    assert not json.loads(out)["settled"]
    assert "still moving" in err


def test_a_small_barge_follows_long_waves(command, findings):
    found = findings("float barge.stl --mass 500 --waves 0.4 6")
    assert found["draft"] == pytest.approx(0.25)
    assert found["waves"]["heave_std"] == pytest.approx(0.4 / 4, rel=0.2)
    assert 0 < found["waves"]["heel_std"] < found["waves"]["trim_std"] < np.radians(3)
    assert "it stays afloat" in command("float barge.stl --mass 500 --waves 0.4 6 --seconds 3")[1]


def test_a_low_open_boat_is_swamped_by_a_short_sea(command):
    assert "it is swamped" in command("float tray.stl --open-top --mass 900 --waves 0.5 2.5 --seconds 20")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("barge.stl", "--mass"),
        ("nothing.urdf", "no file"),
        ("broken.urdf", "child link"),
        ("raft.urdf --open-top", "for a mesh"),
        ("barge.stl --mass 500 --waves 9 2", "would break"),
    ],
)
def test_a_mistake_ends_in_one_line(command, line, cause):
    status, out, err = command(f"float {line}")
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert cause in err


def test_pybullets_own_printing_stays_out_of_the_json():
    husky = Path(pybullet_data.getDataPath()) / "husky" / "husky.urdf"  # Loading it prints warnings.
    line = [sys.executable, "-m", "pybullet_hydro", "float", husky, "--json"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    assert found["volume"] == pytest.approx(found["mass"] / 1000, rel=1e-3)
    assert "build time" not in done.stderr
