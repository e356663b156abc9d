import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro
from pybullet_hydro.cli.scenes import load_scene, scene_path
from pybullet_hydro.vehicles import boat_mesh, buoy_mesh, sheet

SCENES = sorted(path.stem for path in (Path(__file__).parents[2] / "scenes").glob("*.py"))
ENDURANCE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "endurance.py"))


@pytest.mark.parametrize("mesh", [boat_mesh(), boat_mesh(length=0.5, beam=0.3, depth=0.1), buoy_mesh()])
def test_generated_hulls_are_closed_and_need_no_repair(mesh):
    assert mesh.is_volume
    assert hydro.Hull(mesh).changes == ()
    assert mesh.center_mass[1] == pytest.approx(0, abs=1e-12)


def test_generated_meshes_have_the_size_asked_for():
    assert boat_mesh(length=9, beam=2.5).extents[:2] == pytest.approx([9, 2.5], rel=0.01)
    assert buoy_mesh(diameter=3).extents[0] == pytest.approx(3)
    flat = sheet(np.stack(np.meshgrid([0, 1, 3], [0, 2], [0], indexing="ij"), -1)[:, :, 0])
    assert flat.area_faces @ flat.face_normals == pytest.approx([0, 0, 6])
    with pytest.raises(hydro.HydroError, match="beam"):
        boat_mesh(beam=-1)
    with pytest.raises(hydro.HydroError, match="shape"):
        sheet([[0, 0, 0]])


def test_the_list_names_every_scene_and_its_script(findings):
    found = findings("demo --list")
    assert list(found["scenes"]) == SCENES
    assert {"boat", "buoy", "glider", "pool", "river", "rov", "sailboat", "snake"} <= set(SCENES)
    assert all((Path(found["folder"]) / f"{name}.py").is_file() for name in SCENES)


def play(name, seconds, rate=30, **sea):
    """Build a scene and run it. Return its position and attitude after each step."""
    p.setTimeStep(1 / rate)
    scene = load_scene(name)
    sim, bodies = scene.build(**sea)
    return follow(bodies[name], seconds, lambda: scene.control(sim, bodies))


def follow(body, seconds, control=lambda: None):
    rows = []
    for _ in range(round(seconds / p.getPhysicsEngineParameters()["fixedTimeStep"])):
        control()
        p.stepSimulation()
        position, orientation = p.getBasePositionAndOrientation(body)
        rows.append([*position, *p.getEulerFromQuaternion(orientation)])
    return np.hstack([np.array(rows)[:, :3], np.unwrap(np.array(rows)[:, 3:], axis=0)])


@pytest.fixture
def launch(world):
    """The boat scene in a calm."""
    p.setTimeStep(1 / 30)
    scene = load_scene("boat")
    sim, bodies = scene.build(wave_height=0)
    return SimpleNamespace(
        sim=sim,
        body=bodies["boat"],
        propeller=sim.mounts[0],
        rudder=sim.mounts[1],
        control=lambda: scene.control(sim, bodies),
    )


def test_the_boat_drives_into_its_sea_and_holds_its_course(world):
    x, y, _, _, pitch, _ = play("boat", 15).T
    assert x[-1] > 20
    assert abs(y[-1]) < 0.05 * x[-1]
    assert np.radians(1) < np.ptp(pitch) < np.radians(30)


def test_the_boat_runs_straight_with_its_rudder_amidships_even_after_a_kick(launch):
    x, y, *_, heading = follow(launch.body, 25).T
    assert x[-1] > 8 * 6
    assert abs(y[-1]) < 0.02 * x[-1]
    assert abs(heading[-1]) < np.radians(2)
    p.resetBaseVelocity(launch.body, p.getBaseVelocity(launch.body)[0], (0, 0, 0.2))
    assert np.ptp(follow(launch.body, 20)[-150:, 5]) < np.radians(0.5)


@pytest.mark.parametrize("helm", [35, -35])
def test_hard_over_the_boat_turns_in_two_to_six_lengths(launch, helm):
    follow(launch.body, 10)
    launch.rudder.command = np.radians(helm)
    path = follow(launch.body, 30)
    turned = -np.sign(helm) * path[:, 5]
    assert turned[-1] > 2 * np.pi
    assert 2 < abs(path[np.argmax(turned > np.pi), 1]) / 6 < 6  # The tactical diameter.
    assert 2 < np.ptp(path[turned > turned[-1] - 2 * np.pi, 0]) / 6 < 6  # The steady one.


def test_the_slipstream_turns_the_boat_from_rest_though_it_is_held_from_going_ahead(launch):
    launch.rudder.command = np.radians(35)
    launch.sim.hold(launch.body, free=("sway", "heave", "roll", "pitch", "yaw"))
    assert follow(launch.body, 3)[-1, 5] < -np.radians(5)


def test_the_arrow_keys_steer_the_boat_and_it_then_keeps_its_new_course(launch, monkeypatch):
    keys = dict.fromkeys([p.B3G_LEFT_ARROW, p.B3G_UP_ARROW], p.KEY_IS_DOWN)
    monkeypatch.setattr(p, "getKeyboardEvents", lambda: keys)
    cruise, heading = launch.propeller.command, follow(launch.body, 5, launch.control)[-1, 5]
    assert heading > 0.5
    assert launch.propeller.command > cruise
    keys.clear()
    assert follow(launch.body, 8, launch.control)[-1, 5] == pytest.approx(heading + 0.3, abs=0.3)


def test_the_sailing_boat_makes_ground_to_windward_on_both_tacks(world):
    x, y, _, heel, _, _ = play("sailboat", 60).T
    for leg, side in ((slice(450, 900), 1), (slice(1350, 1800), -1)):
        assert np.diff(x[leg]).mean() * 30 > 0.7
        assert side * np.diff(y[leg]).mean() > 0
        assert np.radians(2) < -side * heel[leg].mean() < np.radians(30)  # Away from the wind.


def test_the_glider_goes_ahead_both_sinking_and_rising(world):
    x, _, z, _, pitch, _ = play("glider", 110, rate=20).T
    ahead, climb = np.diff(x) * 20, np.diff(z) * 20
    assert -11 < z.min() < -8
    for gliding, sign in ((climb < -0.08, 1), (climb > 0.08, -1)):
        assert gliding.mean() > 0.2
        assert ahead[gliding].mean() > 1.5 * abs(climb[gliding].mean())
        assert sign * pitch[1:][gliding].mean() > np.radians(10)


def test_the_rov_circles_the_pile_and_faces_it(world):
    x, y, z, _, _, heading = play("rov", 15).T
    assert np.hypot(x, y) == pytest.approx(1.2, abs=0.15)
    assert heading == pytest.approx(np.unwrap(np.arctan2(-y, -x)), abs=0.25)
    assert heading[-1] > 2
    assert z[-1] < -1.4


def test_in_the_pool_the_light_float_the_heavy_sink_and_the_outsider_stays_dry(command, findings):
    bodies = findings("demo pool --seconds 6")["bodies"]
    assert {name: body["state"] for name, body in bodies.items()} == {
        **dict.fromkeys(["cork ball", "pine plank", "ice cube"], "afloat"),
        **dict.fromkeys(["rubber ring", "stone"], "under water"),
        "dry ball": "dry",
    }
    assert bodies["stone"]["position"][2] == pytest.approx(-1 + 0.35 / 2, abs=0.005)
    status, out, err = command("demo pool --seconds 0.1")
    assert (status, err) == (0, "")
    assert "cork ball" in out


def test_the_river_carries_its_load_downstream_at_about_its_own_speed(findings):
    for body in findings("demo river --seconds 12")["bodies"].values():
        assert 0.4 * 1.2 < body["mean_speed"] < 1.2 * 1.2
        assert body["position"][0] > 3
        assert body["state"] == "afloat"


def test_the_fish_swims_round_its_first_two_marks_upright(world):
    path = play("fish", 14, rate=120)
    x, y, z, roll, _, heading = path.T
    assert x.max() > 1.6 and y.max() > 1.6 and heading[-1] > np.pi / 2
    assert np.abs(roll).max() < 0.3 and np.ptp(z) < 0.25  # Half its length: nothing steers its depth.


def test_the_snake_advances_and_faster_with_a_faster_gait(world):
    scene, advances = load_scene("snake"), []
    for frequency in (0.0, 0.5, 1.0):
        p.resetSimulation()
        sim, bodies = scene.build()
        start = p.getLinkState(bodies["snake"], 4)[0][0]
        with sim:
            while sim.time < (5 if frequency else 0.5):
                scene.control(sim, bodies, frequency)
                p.stepSimulation()
        advances.append(p.getLinkState(bodies["snake"], 4)[0][0] - start)
    still, slow, fast = advances
    assert abs(still) < 0.01
    assert slow > 2 * scene.PITCH
    assert fast > 1.5 * slow


@pytest.mark.parametrize(("name", "seconds"), [("boat", 60), ("buoy", 120)])
def test_a_storm_is_ridden_out_and_its_seed_decides_the_path(name, seconds):
    path, pulls = ENDURANCE["sail"](name, seconds, 3)
    assert ENDURANCE["stays_afloat"](path)
    assert name == "boat" or ENDURANCE["stays_moored"](pulls)
    assert path[:, 2].std() > 0.5  # The surface's own is Hs / 4 = 1 m.
    assert np.array_equal(ENDURANCE["sail"](name, 5, 3)[0], path[:5])
    assert not np.allclose(ENDURANCE["sail"](name, 5, 4)[0], path[:5], atol=0.01)


def test_the_tethered_rov_goes_out_and_comes_back_as_its_winch_turns(world):
    p.setTimeStep(1 / 30)
    scene = load_scene("tether")
    sim, bodies = scene.build()
    (tether,) = (each for each in sim.mounts if each.name == "tether")
    for station, lengths in (((-4, 0, -5), (7, 10)), ((-2, 0, -1), (2, 4.5))):
        path = follow(bodies["rov"], 45, lambda: scene.control(sim, bodies))
        assert path[-1, :3] == pytest.approx(station, abs=0.5)
        assert lengths[0] < tether.length < lengths[1]


@pytest.mark.parametrize("name", SCENES)
def test_a_copied_scene_runs_by_itself(name, tmp_path, monkeypatch, capsys):
    copy = tmp_path / "mine.py"
    copy.write_text(scene_path(name).read_text().replace("\nSECONDS = ", "\nSECONDS = 0.05  # "))
    monkeypatch.setattr(sys, "argv", [str(copy), "--gui"])
    monkeypatch.setattr(p, "GUI", p.DIRECT)
    try:
        runpy.run_path(str(copy), run_name="__main__")
    finally:
        p.disconnect()
    assert "ends at" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("demo", "required"),
        ("demo yacht", "boat"),
        ("demo --list --gui", "runs nothing"),
        ("demo boat --seconds 0", "greater than zero"),
        ("demo boat --waves 1 -4", "TP greater than zero"),
        ("demo boat --waves 9 2", "would break"),
        ("demo river --waves 1 4", "Leave out --waves"),
        pytest.param(
            "demo boat --gui", "display", marks=pytest.mark.skipif(sys.platform != "linux", reason="X11")
        ),
    ],
)
def test_a_mistake_ends_in_one_line(command, monkeypatch, line, cause):
    monkeypatch.delenv("DISPLAY", raising=False)
    status, out, err = command(line)
    assert status != 0
    assert out == ""
    assert len(err.splitlines()) == 1
    assert cause in err
    assert not p.isConnected()


def test_the_rov_lifts_the_panel_and_leaves_it_on_the_seabed(world):
    p.setTimeStep(1 / 60)
    scene = load_scene("salvage")
    sim, bodies = scene.build()
    path = follow(bodies["panel"], scene.SECONDS, lambda: scene.control(sim, bodies))
    assert path[:, 2].max() > scene.SEABED + scene.STAND + 0.5
    assert path[-1, :3] == pytest.approx((1.5, 0, scene.SEABED + scene.PANEL[2]), abs=0.05)
    assert sim.report(bodies["rov"]).position[2] > scene.SEABED + 0.7
