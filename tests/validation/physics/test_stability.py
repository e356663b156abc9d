import os

import numpy as np
import pybullet as p
import pybullet_data
import pytest
import trimesh
from rig import RHO, G, turned
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

CASES = int(os.environ.get("PYBULLET_HYDRO_DROPS", 16))  # More, for a longer search.
RATES = (30, 60, 240, 1000)


def random_drop(seed, water_at, **options):
    """Drop a random shape from clear of the water. Return the tank, body, size, volume and density."""
    generator = np.random.default_rng(seed)
    size, density = 10.0 ** generator.uniform((-2, 0), np.log10((300, 20_000)))
    water = water_at(rate=RATES[seed % 4 if size < 3 else seed % 2], **options)
    extents = size * np.append(1.0, 10.0 ** generator.uniform(-1.5, 0, 2))
    mesh = [
        trimesh.creation.box(),
        trimesh.creation.icosphere(2, 0.5),
        trimesh.creation.cylinder(0.5, 1.0, sections=12),
        trimesh.creation.cone(0.5, 1.0, sections=12),
        trimesh.convex.convex_hull(generator.uniform(-0.5, 0.5, (15, 3))),
    ][generator.integers(5)].apply_scale(generator.permutation(extents))
    mesh.apply_translation(-mesh.center_mass)
    turn = Rotation.random(None, generator) if generator.random() < 0.6 else Rotation.identity()
    height = -turn.apply(np.array(mesh.vertices))[:, 2].min() + size * generator.uniform(0.01, 1)
    body = water.hull(mesh, density * mesh.volume, (0, 0, height), turn.as_quat())
    return water, body, size, mesh.volume, density


@pytest.mark.parametrize("seed", range(CASES))
def test_dropped_body_never_rises_above_its_release_and_a_floater_settles(tank, seed):
    water, body, size, volume, density = random_drop(seed, tank)
    release, limit = water.position(body)[2], 500 * np.sqrt(size / G)
    heights = water.run(0.1 * limit, lambda: water.position(body)[2])
    assert heights.max() <= release
    if density < RHO:
        wanted = volume * density / RHO
        for _ in range(9):  # Most have settled long before the limit.
            wet = [water.run(0.002 * limit) is None or water.sim.report(body).volume for _ in range(50)]
            if (error := np.abs(np.array(wet[25:]) - wanted).max()) < 0.01 * wanted:
                break
        assert error < max(0.02 * wanted, 0.002 * volume)


@pytest.mark.parametrize("density", [950, 990])
def test_flat_cone_with_only_its_tip_in_the_air_settles(tank, density):
    water, mesh = tank(rate=60), trimesh.creation.cone(0.5, 0.05, sections=12)
    cone = water.hull(mesh, density * mesh.volume, (0, 0, 0.8))
    water.run(475 / np.sqrt(G))
    volumes = water.run(25 / np.sqrt(G), lambda: water.sim.report(cone).volume)
    np.testing.assert_allclose(volumes, mesh.volume * density / RHO, rtol=0.01)


@pytest.mark.parametrize("seed", range(1000, 1000 + CASES))
def test_all_stays_finite_with_pybullets_own_substeps(tank, seed):
    water, body, size, _, density = random_drop(seed, tank, substeps=(2, 4, 10)[seed % 3])
    heights = water.run(50 * np.sqrt(size / G), lambda: water.position(body)[2])
    assert np.isfinite(heights).all()
    assert density > RHO or abs(heights[-1]) < 2 * size


@pytest.mark.parametrize("rate", [30, 60, 240])
@pytest.mark.parametrize("added_mass", ["auto", None])
def test_stock_cube_of_one_kilogram_floats_calmly(tank, rate, added_mass):
    water = tank(rate=rate)
    cube = water.call(p.loadURDF, os.path.join(pybullet_data.getDataPath(), "cube.urdf"), (0, 0, 1.0))
    water.sim.add(cube, added_mass=added_mass)
    heights = water.run(15, lambda: water.position(cube)[2])
    assert heights.max() <= 1.0
    np.testing.assert_allclose(heights[-rate:], 0.499, atol=2e-5)
    np.testing.assert_allclose(water.spin(cube), 0, atol=1e-3)


@pytest.mark.parametrize(("density", "substeps"), [(1, 0), (50, 0), (600, 0), (50, 4), (600, 4)])
def test_plank_of_one_centimetre_settles_at_thirty_hertz(tank, density, substeps):
    water = tank(rate=30, substeps=substeps)
    plank = water.box((0.01, 0.004, 0.001), density * 4e-8, (0, 0, 0.02), turned(20, 30))
    water.run(16)
    assert water.sim.report(plank).volume == pytest.approx(4e-8 * density / RHO, rel=0.02)


@pytest.mark.parametrize("density", [1050, 2500, 20_000])
@pytest.mark.parametrize("extents", [(0.03, 0.03, 0.03), (1, 1, 0.03), (0.3, 0.2, 0.1)])
def test_sunk_body_rests_on_the_floor(tank, extents, density):
    water = tank()
    water.body(water.shape(p.GEOM_PLANE), 0, (0, 0, -1.5))
    body = water.box(extents, density * np.prod(extents), (0, 0, -0.9), turned(20, 10))
    water.run(25)
    path = water.run(2, lambda: water.position(body))
    assert np.ptp(path, axis=0).max() < 1e-4
    assert np.abs(path[-1, 2] + 1.5 - np.divide(extents, 2)).min() < 1e-3


@pytest.mark.parametrize("density", [50, 300, 900])
@pytest.mark.parametrize(
    ("mesh", "attitude"),
    [
        (trimesh.creation.box((0.3, 0.3, 0.3)), turned()),
        (trimesh.creation.box((0.3, 0.2, 0.05)), turned()),
        (trimesh.creation.box((0.3, 0.3, 0.3)), turned(20, 10)),
        (trimesh.creation.icosphere(2, 0.15), turned()),
    ],
    ids=["cube", "slab", "tilted", "sphere"],
)
def test_peak_depth_depends_on_neither_step_nor_mesh(tank, mesh, attitude, density):
    def peak_depth(rate, shape):
        water = tank(rate=rate)
        body = water.hull(shape, density * mesh.volume, (0, 0, 0.45), attitude)
        lowest = water.run(2, lambda: water.position(body)[2]).min()
        return -Rotation.from_quat(attitude).apply(np.array(mesh.vertices))[:, 2].min() - lowest

    plain = peak_depth(240, mesh)
    assert peak_depth(960, mesh) == pytest.approx(plain, rel=0.03)
    assert peak_depth(240, mesh.subdivide()) == pytest.approx(plain, rel=0.03)


@pytest.mark.parametrize("rate", [30, 240])
def test_thin_plate_fluttering_down_with_no_drag_gains_no_energy(tank, rate):
    water = tank(rate=rate)
    plate = water.box((0.5, 1, 0.001), 1, (0, 0, 0.5), turned(10, 30), forces=())
    water.launch(plate, (3, 0, 0), (0, 1, 0))
    height, speed = water.run(10, lambda: (water.position(plate)[2], np.linalg.norm(water.velocity(plate)))).T
    assert height[-1] < -1
    assert (0.5 * speed**2 <= 1.05 * (4.6 + 0.5 * G - np.where(height < 0, 0.5, 1) * G * height)).all()


@pytest.mark.parametrize(("rate", "cargo"), [(240, 150), (240, 400), (60, 50), (60, 150)])
def test_light_raft_settles_under_a_heavy_crate(tank, rate, cargo):
    water = tank(rate=rate)
    raft = water.box((2, 2, 0.2), 16, (0, 0, 0.096))
    crate = water.box((0.4, 0.4, 0.4), cargo, (0, 0, 0.42))
    water.run(25)
    volumes = water.run(2, lambda: water.sim.report(raft).volume)
    np.testing.assert_allclose(volumes, (16 + cargo) / RHO, rtol=0.02)
    assert np.linalg.norm(water.position(crate) - water.position(raft)) < 0.4


def test_slow_body_in_maximal_coordinates_does_not_fall_asleep(tank):
    water = tank(hydro.Water(current=(0.3, 0, 0)))
    shape = water.shape(p.GEOM_BOX, halfExtents=(0.5, 0.3, 0.15))
    box = water.call(p.createMultiBody, 54, shape, basePosition=(0, 0, 0.06), useMaximalCoordinates=True)
    water.run(20)
    assert water.velocity(box)[0] > 0.2
