"""Captive tests give matrices that are right, that `sim.add` takes, and that Gazebo reads the same way."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from rig import RHO, spheroid
from scipy.spatial.transform import Rotation
from validation.spheroids import lamb

import pybullet_hydro as hydro
from pybullet_hydro.cli.main import main

BOX = trimesh.creation.box((0.6, 0.4, 0.2))


def damping_of(water, body, twist):
    water.launch(body, twist[:3], twist[3:])
    components = water.sim.report(body).components
    return sum(
        np.append(*each) for name, each in components.items() if name not in ("buoyancy", "added_mass")
    )


@pytest.mark.parametrize(("length", "speed"), [(0.8, 0.0), (2.0, 1.5), (4.0, 0.3)])
def test_spheroids_have_lambs_added_mass(length, speed):
    found = hydro.tank.derivatives(spheroid(length, 0.4), mass=1000, speed=speed, depth=20)
    expected = lamb(length, 0.4)
    np.testing.assert_allclose(found.added_mass, np.diag(expected), rtol=0.03, atol=1e-4 * expected[4])


def test_a_hull_drawn_along_y_gets_its_matrices_in_the_files_axes():
    turn, along_x = Rotation.from_euler("z", 90, degrees=True), spheroid(2.0, 0.4)
    along_y, center = trimesh.Trimesh(turn.apply(np.array(along_x.vertices)), along_x.faces), (0, 0, -0.05)
    first, second = (
        hydro.tank.derivatives(mesh, mass=100, speed=1, depth=20, center_of_mass=center)
        for mesh in (along_x, along_y)
    )
    swapped = [1, 0, 2, 4, 3, 5]
    for name in ("added_mass", "linear", "quadratic"):
        expected = np.diag(getattr(first, name))[swapped]
        np.testing.assert_allclose(np.diag(getattr(second, name)), expected, rtol=0.01, atol=1e-6)
    assert second.gazebo["yDotV"] == pytest.approx(-lamb(2.0, 0.4)[0], rel=0.03)
    assert "bow is taken to be along the file's -y" in str(second)


def test_matrices_that_a_body_was_given_come_back():
    random = np.random.default_rng(0)
    root = np.eye(6) + 0.2 * random.normal(size=(6, 6))
    linear, quadratic = 10 * root @ root.T, np.diag(random.uniform(5, 50, 6))
    quadratic[1, 5] = 3.0
    forces = [hydro.Damping(linear=linear, quadratic=quadratic)]
    found = hydro.tank.derivatives(BOX, mass=48, speed=0, depth=3, center_of_mass=(0.1, 0, 0), forces=forces)
    np.testing.assert_allclose(found.linear, linear, atol=0.05)
    np.testing.assert_allclose(found.quadratic, quadratic, atol=1e-6)
    assert found.errors.max() < 0.005


def test_a_hovering_cube_has_a_cubes_drag_and_next_to_no_linear_damping():
    found = hydro.tank.derivatives(trimesh.creation.box(), mass=1000, speed=0, depth=9, amplitude=1)
    np.testing.assert_allclose(np.diag(found.quadratic)[:3], 0.5 * RHO * 1.1, rtol=0.07)
    assert np.abs(found.linear).max() < 5


@pytest.mark.parametrize("depth", [None, 5.0])
def test_a_body_with_the_matrices_feels_what_the_hull_does_near_that_speed(tank, depth):
    mesh, center = spheroid(2.0, 0.4), np.array([0.0, 0.0, -0.08])
    mass = RHO * mesh.volume / (1 if depth else 2)
    found = hydro.tank.derivatives(mesh, mass=mass, speed=1, center_of_mass=center, depth=depth)
    water, place = tank(), (0, 0, 0.08 - depth if depth else 0)
    damping = hydro.Damping(linear=found.linear, quadratic=found.quadratic)
    hull = water.hull(mesh, mass, place, center=center)
    model = water.hull(mesh, mass, place, center=center, added_mass=found.added_mass, forces=[damping])
    ahead = np.eye(6)[0]
    assert damping_of(water, model, ahead)[0] == pytest.approx(damping_of(water, hull, ahead)[0], rel=0.01)
    for change in ((0, 0.2, 0, 0, 0, 0), (0, 0, 0, 0, 0, -0.2)):
        ours, true = (damping_of(water, body, ahead + change)[[1, 5]] for body in (model, hull))
        np.testing.assert_allclose(ours, true, atol=0.1 * np.abs(true).max())


def test_any_shape_gives_matrices_that_create_no_energy(tank):
    water, random = tank(), np.random.default_rng(4)
    for speed in (0.0, 0.5, 3.0, 1.0):
        points = Rotation.random(rng=random).apply(random.normal(size=(9, 3)) * (1.0, 0.4, 0.05))
        mesh = trimesh.convex.convex_hull(points)
        found = hydro.tank.derivatives(
            mesh, mass=9, speed=speed, depth=9, center_of_mass=random.normal(size=3)
        )
        damping = hydro.Damping(linear=found.linear, quadratic=found.quadratic)
        water.hull(mesh, 1, added_mass=found.added_mass, forces=[damping])
        twists = random.normal(size=(2000, 6)) * 10 ** random.uniform(-2, 0, (2000, 6))
        assert (np.sum(twists * (twists @ found.linear.T), axis=1) >= 0).all()
        assert (np.sum(twists * ((twists * abs(twists)) @ found.quadratic.T), axis=1) >= 0).all()


def test_gazebos_tags_are_negative_and_about_the_links_origin():
    mesh = spheroid(2.0, 0.4).apply_translation((0.5, 0, 0))
    found = hydro.tank.derivatives(mesh, mass=200, speed=0, depth=9, center_of_mass=(0.3, 0, -0.1))
    plugin = ElementTree.fromstring(found.gazebo_plugin("a <b>"))
    assert (plugin.get("name"), plugin.findtext("link_name")) == ("gz::sim::systems::Hydrodynamics", "a <b>")
    tags, (surge, sway, *_, yaw) = {each.tag: float(each.text) for each in plugin[1:]}, lamb(2.0, 0.4)
    expected = {"xDotU": -surge, "yDotR": -0.5 * sway, "zDotQ": 0.5 * sway, "nDotR": -yaw - 0.25 * sway}
    assert {name: tags[name] for name in expected} == pytest.approx(expected, rel=0.03)
    assert tags["yVabsV"] == pytest.approx(-found.quadratic[1, 1], rel=1e-5)
    assert tags["nVabsV"] == pytest.approx(0.5 * tags["yVabsV"], rel=0.02)
    assert tags["xU"] == pytest.approx(-found.linear[0, 0], rel=1e-5) and tags["xU"] < 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mass": 50}, "Give a depth"),
        ({"depth": 0.05}, "more than 0.1 m"),
        ({"depth": -3}, "depth"),
        ({"speed": -1}, "speed"),
        ({"speed": 200}, "PyBullet moves nothing"),
        ({"amplitude": 0}, "amplitude"),
        ({"forces": hydro.TANK_FORCES}, "frequency"),
    ],
)
def test_a_bad_test_is_refused(options, cause):
    with pytest.raises(hydro.HydroError, match=cause):
        hydro.tank.derivatives(BOX, **{"mass": 20, "speed": 1, **options})


def test_the_command_gives_a_table_json_and_gazebos_element(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BOX.export("rov.stl")
    outputs = []
    for more in ("--csv d.csv --plot d.png", "--json", "--gazebo --link hull"):
        assert main(f"tank derivatives rov.stl --mass 50 --depth 2 --speed 0.5 {more}".split()) == 0
        outputs.append(capfd.readouterr().out)
    table, data, plugin = outputs[0], json.loads(outputs[1]), ElementTree.fromstring(outputs[2])
    assert "Added mass, A" in table and f"{data['added_mass'][2][2]:.4g}" in table and "d.png" in table
    assert np.loadtxt("d.csv", delimiter=",", skiprows=1)[:, 12:] == pytest.approx(
        np.array(data["quadratic"])
    )
    assert plugin.findtext("link_name") == "hull"
    assert float(plugin.findtext("zDotW")) == pytest.approx(-data["added_mass"][2][2], rel=1e-5)
