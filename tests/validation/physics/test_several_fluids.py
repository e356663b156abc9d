import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, turned

from pybullet_hydro import Air, Heightfield, MeshSurface, Plane, Water, Waves

GRID = np.arange(21) * 0.5 - 5
SQUARE = [(-5, -5), (5, -5), (5, 5), (-5, 5)]


def sheet(heights):
    return MeshSurface(trimesh.Trimesh([(*xy, heights(*xy)) for xy in SQUARE], [(0, 1, 2), (0, 2, 3)]))


def moving_barge_report(tank, surface):
    water = tank(Water(surface))
    barge = water.barge((0.3, -0.2, 0.25), turned(15, 10, 30))
    water.launch(barge, (1, 0.3, -0.5), (0.2, -0.4, 0.3))
    return water.sim.report(barge)


@pytest.mark.parametrize(
    "surface", [Heightfield(np.full((21, 21), 0.2), spacing=0.5, origin=(-5, -5)), sheet(lambda x, y: 0.2)]
)
def test_flat_heightfield_and_mesh_give_the_planes_forces(tank, surface):
    level, other = moving_barge_report(tank, 0.2), moving_barge_report(tank, surface)
    for name, wrench in level.components.items():
        np.testing.assert_allclose(other.components[name], wrench, rtol=1e-9, atol=1e-9, err_msg=name)


@pytest.mark.parametrize(
    "surface",
    [
        Plane((0, 0, 0.2), (-0.05, 0.02, 1)),
        Heightfield(0.2 + 0.05 * GRID[:, None] - 0.02 * GRID, spacing=0.5, origin=(-5, -5)),
        sheet(lambda x, y: 0.2 + 0.05 * x - 0.02 * y),
    ],
)
def test_sloping_surfaces_give_the_sliced_volume_and_push_downhill(tank, surface):
    report = moving_barge_report(tank, surface)
    turn = np.eye(4)
    turn[:3, :3] = np.reshape(p.getMatrixFromQuaternion(report.orientation), (3, 3))
    turn[:3, 3] = report.position
    wet = trimesh.creation.box((2, 1, 0.5), turn).slice_plane((0, 0, 0.2), (0.05, -0.02, -1), cap=True)
    assert report.volume == pytest.approx(wet.volume, rel=1e-9)
    force, torque = np.add(report.components["buoyancy"], report.components["wave_pressure"])
    np.testing.assert_allclose(force, RHO * G * wet.volume * np.array([-0.05, 0.02, 1]), rtol=1e-9)
    np.testing.assert_allclose(torque, np.cross(wet.center_mass - report.position, force), atol=1e-6)


def test_updated_heightfield_lifts_a_barge(tank):
    field = Heightfield(np.zeros((21, 21)), spacing=0.5, origin=(-5, -5))
    water = tank(Water(field))
    barge = water.barge()
    water.run(20, before=lambda: field.update(np.full((21, 21), min(0.1 * water.sim.time, 0.5))))
    assert water.position(barge)[2] == pytest.approx(0.5, abs=1e-3)


def test_block_floats_half_in_oil_and_half_in_water(tank):
    water = tank(Water(0.0), Water(2.0, density=800, kinematic_viscosity=5e-5))
    block = water.box((0.4, 0.4, 0.1), 900 * 0.016, (0, 0, 0.3))
    water.run(55)
    heights = water.run(5, lambda: water.position(block)[2])  # Two periods of its slowly fading bob.
    assert heights.max() + heights.min() == pytest.approx(0, abs=5e-4) and np.ptp(heights) < 0.02
    assert water.sim.report(block).volume == pytest.approx(0.016)
    assert water.sim.report(block).wetted_area == pytest.approx(0.48)


def test_waves_press_on_a_body_that_lies_across_a_deep_interface_as_on_one_in_a_single_water(tank):
    forces = []
    for brine in ((), (Water(-2.0, density=1200),)):
        water = tank(Water(Waves.regular(0.2, 4)), *brine)
        forces.append(water.force(water.box((0.4, 0.4, 0.4), 0, (3, 0, -2)), "wave_pressure"))
    assert np.abs(forces[0]).max() > 5
    np.testing.assert_allclose(forces[1], forces[0], rtol=1e-9, atol=1e-9)


POOL = Water(0.0, bounds=((-2, -2, -3), (2, 2, 0.5)))


@pytest.mark.parametrize(
    ("position", "volume", "center"),
    [
        ((3, 0, -1), 0, None),
        ((0, 0, -4), 0, None),
        ((0, 0, -1), 1, (0, 0, -1)),
        ((2.2, 0, -1), 0.3, (1.85, 0, -1)),
        ((2.2, -2, 0), 0.075, (1.85, -1.75, -0.25)),
        ((0, 0, -3.1), 0.4, (0, 0, -2.8)),
    ],
    ids=["beside", "below", "inside", "wall", "corner", "floor"],
)
def test_pool_counts_only_what_is_inside_it(tank, position, volume, center):
    water = tank(POOL)
    report = water.sim.report(water.box((1, 1, 1), 500, position))
    assert report.volume == pytest.approx(volume, rel=1e-6)
    np.testing.assert_allclose(report.force, (0, 0, RHO * G * report.volume), atol=1e-8)
    assert (
        report.center_of_buoyancy is None
        if center is None
        else np.allclose(report.center_of_buoyancy, center, atol=0.025)
    )


def test_tilted_body_through_a_wall_has_the_sliced_volume(tank):
    water = tank(POOL)
    report = water.sim.report(water.box((1, 1, 1), 500, (2.1, 0, -0.1), turned(20, 30, 40)))
    turn = np.eye(4)
    turn[:3, :3], turn[:3, 3] = (
        np.reshape(p.getMatrixFromQuaternion(report.orientation), (3, 3)),
        report.position,
    )
    wet = trimesh.creation.box(transform=turn).slice_plane((0, 0, 0), (0, 0, -1), cap=True)
    assert report.volume == pytest.approx(wet.slice_plane((2, 0, 0), (-1, 0, 0), cap=True).volume, rel=0.02)


def test_dense_pool_inside_a_sea_fills_the_overlap(tank):
    water = tank(Water(0.0), Water(-1.0, density=1200, bounds=((0, -5, -2), (5, 5, -1))))
    force = water.sim.report(water.box((2, 2, 2), 500, (0, 0, -1.5))).force
    np.testing.assert_allclose(force, (0, 0, G * (8 * 1000 + 2 * 200)), atol=1e-6)


def test_paddle_feels_water_on_its_blade_and_air_on_its_shaft(tank):
    def drag(*waters, air):
        water = tank(*waters, air=air)
        paddle = water.box((0.02, 0.2, 2), 2, (0, 0, 0.5))
        return water.force(paddle, "pressure_suction")[0]

    stream, wind = Water(current=(1, 0, 0)), Air(wind=(-20, 0, 0))
    on_blade, on_shaft = drag(stream, air=None), drag(Water(), air=wind)
    # With their mirror images they are plates 5 and 15 widths long, whose Cd is 1.2 and 1.4 (Hoerner).
    assert on_blade == pytest.approx(0.5 * RHO * 1.2 * 0.1, rel=0.05)
    assert on_shaft == pytest.approx(-0.5 * 1.225 * 1.4 * 0.3 * 400, rel=0.05)
    assert drag(stream, air=wind) == pytest.approx(on_blade + on_shaft, abs=0.5)


def test_helium_balloon_rises_and_carries_air(tank):
    water = tank(air=Air())
    balloon = water.sphere(0.5, 0.4, (0, 0, 5))
    speeds = water.run(10, lambda: water.velocity(balloon)[2])
    assert speeds[0] / water.dt == pytest.approx(G * (1.225 - 0.4) / (0.4 + 1.225 / 2), rel=0.01)
    assert 0.35 < (1.225 - 0.4) * G * (4 / 3 * 0.5) / (0.5 * 1.225 * speeds[-1] ** 2) < 0.6


def test_wind_drives_a_float_at_the_speed_where_the_drags_balance(tank):
    water = tank(air=Air(wind=(10, 0, 0)), rate=60)
    box = water.box((1, 3, 0.5), 300, (0, 0, 0.15))
    water.run(60)
    ratio = np.sqrt(1.225 * 0.4 / (RHO * 0.1))
    assert water.velocity(box)[0] == pytest.approx(10 * ratio / (1 + ratio), rel=0.05)
