import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, turned
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro


def test_barge_settles_at_its_draft(tank):
    water = tank()
    barge = water.barge((0, 0, 0.1))
    water.run(30)
    assert 0.25 - water.position(barge)[2] == pytest.approx(0.25, abs=1e-5)


def test_barge_heeled_ten_degrees_rights_itself(tank):
    # Wall-sided: GZ = (GM + BM tan^2 / 2) sin, with GM = 0.2083 and BM = 0.3333.
    water = tank()
    report = water.sim.report(water.barge((0, 0, 0), turned(roll=10)))
    np.testing.assert_allclose(report.force, (0, 0, 500 * G), atol=1e-8)
    np.testing.assert_allclose(report.torque, (-181.86, 0, 0), atol=0.005)


@pytest.mark.parametrize(
    "mesh",
    [trimesh.creation.box((2, 1, 0.5)), trimesh.creation.torus(1.0, 0.3), trimesh.creation.cone(0.5, 1.0)],
    ids=["box", "torus", "cone"],
)
def test_volume_and_centre_match_trimesh_at_random_poses(tank, mesh):
    water, generator = tank(), np.random.default_rng(1)
    body = water.hull(hydro.Hull(mesh, max_triangles=None), 100, center=(0, 0, 0), inertia=(1, 1, 1))
    for _ in range(15):
        turn, position = Rotation.random(None, generator), generator.uniform(-1, 1, 3) * (5, 5, 0.2)
        position -= turn.apply(np.array(mesh.center_mass))
        water.call(p.resetBasePositionAndOrientation, body, position, turn.as_quat())
        placed = trimesh.Trimesh(turn.apply(np.array(mesh.vertices)) + position, mesh.faces)
        wet, report = placed.slice_plane((0, 0, 0), (0, 0, -1), cap=True), water.sim.report(body)
        assert report.volume == pytest.approx(wet.volume, rel=1e-9)
        np.testing.assert_allclose(report.center_of_buoyancy, wet.center_mass, atol=1e-9)
        assert report.wetted_area == pytest.approx(placed.slice_plane((0, 0, 0), (0, 0, -1)).area, rel=1e-9)
        # Still water pushes only upward, at every pose.
        np.testing.assert_allclose(report.force, (0, 0, RHO * G * wet.volume), rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose(
            report.torque, np.cross(wet.center_mass - position, report.force), atol=1e-6
        )


def cap(radius, depth):
    return np.pi * depth**2 * (radius - depth / 3)


def segment(radius, depth):
    return radius**2 * np.arccos(1 - depth / radius) - (radius - depth) * np.sqrt(
        depth * (2 * radius - depth)
    )


@pytest.mark.parametrize(
    ("kind", "size", "volume_to"),
    [
        (p.GEOM_SPHERE, {}, lambda depth: cap(0.3, depth)),
        (p.GEOM_CYLINDER, {"height": 1.0}, lambda depth: segment(0.3, depth)),
        (p.GEOM_CAPSULE, {"height": 1.0}, lambda depth: segment(0.3, depth) + cap(0.3, depth)),
    ],
    ids=["sphere", "cylinder", "capsule"],
)
def test_round_primitives_displace_their_true_volume(tank, kind, size, volume_to):
    water = tank()
    body = water.body(water.shape(kind, radius=0.3, **size), 10, (0, 0, -5))
    assert water.sim.report(body).volume == pytest.approx(volume_to(0.6), rel=1e-9)
    for depth in np.linspace(0.01, 0.59, 20):
        water.call(p.resetBasePositionAndOrientation, body, (0, 0, 0.3 - depth), turned(90, 1000 * depth))
        assert water.sim.report(body).volume == pytest.approx(volume_to(depth), abs=0.005 * volume_to(0.6))


@pytest.mark.parametrize("rate", [30, 240])
def test_lopsided_mesh_at_rest_stays_at_rest_for_ten_minutes(tank, rate):
    box = trimesh.creation.box((2, 1, 0.5))
    lopsided = box.subdivide([0, 3, 7])
    water = tank(rate=rate)
    barge = water.hull(lopsided, 500, (3, -2, 0), turned(yaw=25))
    water.run(600)
    np.testing.assert_allclose(water.position(barge), (3, -2, 0), atol=1e-7)
    np.testing.assert_allclose(water.angles(barge), np.radians((0, 0, 25)), atol=1e-7)


@pytest.mark.parametrize("settings", [{}, {"forces": ()}, {"forces": (), "added_mass": None}])
def test_released_barge_gains_no_energy_and_no_headway(tank, settings):
    water = tank()
    barge = water.barge((0, 0, 0.1), **settings)

    def energy():
        return 0.5 * RHO * G * 2 * water.position(barge)[2] ** 2 + 250 * water.velocity(barge)[2] ** 2

    start, energies = energy(), water.run(10, energy)
    assert energies.max() <= start
    if "added_mass" in settings:  # Otherwise the water holds some of it for a while.
        assert np.diff(energies).max() <= 0.0
    np.testing.assert_allclose(water.position(barge)[:2], 0, atol=1e-4)
    np.testing.assert_allclose(water.angles(barge), 0, atol=1e-4)
