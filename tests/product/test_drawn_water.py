import os
import sys

import numpy as np
import pybullet as p
import pytest
import trimesh
from pybullet_utils.bullet_client import BulletClient

import pybullet_hydro as hydro

pytestmark = pytest.mark.usefixtures("world")
SWELL = hydro.Waves.regular(0.6, 3, direction=0.5)
SEA = hydro.Waves.jonswap(0.6, 4, spreading=10)
BARGE = trimesh.creation.box((2, 1, 0.5))
ALL_MARKS = {"waterline": True, "centers": True, "forces": True}


def drawn_height(x, y, *, up="z", bullet=p):
    """Look straight down through a narrow lens, from 5 m up. Returns -inf where nothing is seen."""
    order = [1, 2, 0] if up == "y" else [0, 1, 2]
    eye, target, top = np.array([(x, y, 5), (x, y, 0), (0, 1, 0)])[:, order]
    near, far = 1, 10
    view, lens = p.computeViewMatrix(eye, target, top), p.computeProjectionMatrixFOV(1, 1, near, far)
    depth = np.reshape(bullet.getCameraImage(8, 8, view, lens)[3], (8, 8))[3, 4]
    return 5 - far * near / (far - (far - near) * depth) if depth < 0.9999 else -np.inf


def shoot(eye, target=(0, 0, 0), *, top=(0, 0, 1), lens=None, size=(96, 64)):
    """Return the colours, the segmentation mask, and each pixel's point in the world, or NaN."""
    view = p.computeViewMatrix(eye, target, top)
    lens = lens or p.computeProjectionMatrixFOV(50, size[0] / size[1], 0.5, 500)
    width, height, colors, depths, mask = p.getCameraImage(*size, view, lens)
    # A PyBullet that pip has built from source gives flat tuples.
    colors = np.reshape(colors, (height, width, 4))
    depths, mask = np.reshape(depths, (height, width)), np.reshape(mask, (height, width))
    x, y = np.meshgrid(np.arange(width) / width, np.arange(height)[::-1] / height)
    clip = np.dstack([2 * x - 1, 2 * y - 1, 2 * depths.astype(float) - 1, np.ones_like(x)])
    points = clip @ np.linalg.inv(np.reshape(view, (4, 4)) @ np.reshape(lens, (4, 4)))
    points = np.where(depths[..., None] < 0.999999, points[..., :3] / points[..., 3:], np.nan)
    return colors[..., :3].astype(int), mask, points


def test_this_files_unprojection_agrees_with_pybullets_own_renderer():
    p.createMultiBody(0, p.createCollisionShape(p.GEOM_BOX, halfExtents=(30, 30, 1)), basePosition=(0, 0, -1))
    assert np.nanmax(np.abs(shoot((6, -8, 3))[2][..., 2])) < 0.002


@pytest.mark.parametrize("waves", [SWELL, SEA], ids=["swell", "sea"])
@pytest.mark.parametrize("start", [0, 10_000])
def test_every_drawn_point_lies_within_2_percent_of_the_wave_height(waves, start):
    sim, middle = hydro.attach(hydro.Water(waves)), np.array([start, start, 0.0])
    sim.show()
    for _ in range(2):
        p.resetSimulation()
        p.setGravity(0, 0, -9.81)
        barge = hydro.spawn(BARGE, mass=500, position=middle)
        for eye, top in [((6, -8, 3), (0, 0, 1)), ((0, 0, 20), (1, 1, 0)), ((-5, 2, -3), (0.5, 0.5, 1))]:
            for _ in range(50):
                p.stepSimulation()
            _, mask, points = shoot(middle + eye, middle, top=top)
            is_water = (mask != barge) & (mask >= 0)
            assert is_water.mean() > 0.5
            assert np.array_equal(mask >= 0, np.isfinite(points[..., 2]))
            errors = points[is_water, 2] - sim.waters[0].height(points[is_water], sim.time)
            assert np.abs(errors).max() < 0.02 * 0.6


def test_open_water_fills_any_view_from_above_with_no_hole():
    hydro.attach(hydro.Water(SEA)).show()
    random = np.random.default_rng(0)
    parallel = (0.1, 0, 0, 0, 0, 0.1, 0, 0, 0, 0, -0.02, 0, 0, 0, -1, 1)
    for lens in [None] * 8 + [parallel]:
        eye = (*random.uniform(-4, 4, 2), 12 if lens else random.uniform(5, 15))
        assert (shoot(eye, top=(*random.normal(size=2), 0), lens=lens, size=(32, 32))[1] >= 0).all()


@pytest.mark.parametrize(
    "water",
    [
        hydro.Water(0.7, bounds=((0, 0, -1), (3, 2, 1))),
        hydro.Water(SWELL, bounds=((-np.inf, 0, -np.inf), (3, np.inf, 0.1))),
        hydro.Water(hydro.Plane((0, 0, 0.2), (0.1, -0.2, 1))),
        hydro.Water(hydro.Heightfield([[0, 0.2], [0.5, 0.3]], spacing=(3, 2))),
        hydro.Water(hydro.MeshSurface(([(0, 0, 0), (0, 4, 0.4), (5, 0, 1)], [(0, 1, 2)]))),
        hydro.Water(SWELL, up="y"),
    ],
)
def test_each_kind_of_surface_is_drawn_where_it_is_and_nowhere_else(water):
    order = [1, 2, 0] if water.up == "y" else [0, 1, 2]
    p.setGravity(*np.array([0, 0, -9.81])[order])
    hydro.attach(water).show()
    for point in np.array([(2.1, 0.7, 0), (3.4, 3.1, 0)]):
        expected = water.height(point[order], 0)
        assert drawn_height(*point[:2], up=water.up) == pytest.approx(expected, abs=0.002)


def test_a_pool_is_a_block_of_water_from_the_side():
    hydro.attach(hydro.Water(0.5, bounds=((-1, -2, -1), (1, 2, 3)))).show()
    points = shoot((6, 0, 0))[2].reshape(-1, 3)
    assert np.nanmin(points, axis=0) == pytest.approx((1, -2, -1), abs=0.08)
    assert np.nanmax(points, axis=0) == pytest.approx((1, 2, 0.5), abs=0.08)


def test_a_sunken_body_shows_through_the_water_and_fades_with_depth():
    hydro.attach().show()
    cube = p.createMultiBody(0, p.createCollisionShape(p.GEOM_BOX, halfExtents=(3, 3, 0.1)))
    p.changeVisualShape(cube, -1, rgbaColor=(1, 0, 0, 1))
    reds = []
    for z in (0.2, -0.5, -4, -40):
        p.resetBasePositionAndOrientation(cube, (0, 0, z), (0, 0, 0, 1))
        reds.append(shoot((0, -1, 5), size=(8, 8))[0][4, 4, 0])
    assert reds[0] > reds[1] > 0.5 * reds[0] > reds[2] > reds[3]


def test_the_waters_drawn_are_the_followed_bodys_at_its_own_time():
    first, second = (hydro.spawn(BARGE, mass=500, position=(x, 0, 0)) for x in (0, 10))
    sim = hydro.attach(hydro.Water(0.1))
    sim.time = 100.7
    sim.add(second, waters=hydro.Water(SWELL))
    for _ in range(120):
        p.stepSimulation()
    sim.show(follow=second)
    assert drawn_height(5, 3) == pytest.approx(hydro.Water(SWELL).height((5, 3, 0), 0.5), abs=0.002)
    sim.show(follow=first)
    assert drawn_height(5, 3) == pytest.approx(0.1, abs=0.002)


def test_the_marks_lie_where_hydrostatics_puts_them():
    hydro.spawn(BARGE, mass=400, center_of_mass=(0.4, 0, 0.1), position=(0, 0, 0.05))
    sim, side = hydro.attach(), {"eye": (0, -5, 0.001), "size": (400, 400)}
    side["lens"] = (0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, -0.2, 0, 0, 0, -1, 1)  # A pixel is 1 cm.

    def marked(color, **marks):
        sim.show(**marks)
        rows, columns = np.nonzero((shoot(**side)[0] == color).all(axis=-1))
        return np.column_stack([columns - 200, 199 - rows]) / 100

    red, cyan = (217, 26, 26), (26, 242, 242)
    assert len(marked(red)) == 0
    assert marked(red, centers=True).mean(axis=0) == pytest.approx((0.4, 0.15), abs=0.015)
    assert marked(cyan, centers=True).mean(axis=0) == pytest.approx((0, -0.1), abs=0.015)
    # Buoyancy equals the weight, whose arrow is half the hull's length.
    assert marked(red, forces=True)[:, 1].min() == pytest.approx(0.15 - 1, abs=0.015)
    assert marked(cyan, forces=True)[:, 1].max() == pytest.approx(-0.1 + 1, abs=0.015)
    side = {"eye": (0, -5, 1), "size": (200, 200)}
    sim.show()
    before = shoot(**side)[0]
    sim.show(waterline=True)
    after, _, points = shoot(**side)
    line = points[(before != after).any(axis=-1)]
    assert np.abs(line[:, 2]).max() < 0.04
    assert np.ptp(line[:, 0]) == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("hook", [True, False])
def test_drawing_changes_no_motion_ray_or_saved_state(hook):
    paths = []
    for is_shown in (False, True):
        p.resetSimulation()
        p.setGravity(0, 0, -9.81)
        barge = hydro.spawn(BARGE, mass=500, position=(0, 0, 1))
        with hydro.attach(hydro.Water(SWELL), hook=hook) as sim:
            saved = p.saveState()
            for step in range(400):
                if is_shown and step % 50 == 20:
                    sim.show(**ALL_MARKS)
                    shoot((6, -8, 3), size=(16, 16))
                    hydro.Camera(sim, size=(16, 16), **ALL_MARKS).image()
                sim.step()
                assert not p.getContactPoints()
            assert p.rayTest((6, 6, 3), (6, 6, -3))[0][0] == -1
            paths.append(p.getBasePositionAndOrientation(barge) + p.getBaseVelocity(barge))
            p.restoreState(saved)
        assert p.getNumBodies() == 1
    assert paths[0] == paths[1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_frames_leak_no_memory():
    def resident():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    hydro.spawn(BARGE, mass=500)
    sim = hydro.attach(hydro.Water(SWELL))
    sim.show(waterline=True)
    view, lens = (
        p.computeViewMatrix((3, 4, 5), (0, 0, 0), (0, 0, 1)),
        p.computeProjectionMatrixFOV(50, 1, 1, 50),
    )
    for frame in range(1050):
        if frame == 50:
            before = resident()
        p.stepSimulation()
        p.getCameraImage(24, 24, view, lens)
    assert resident() - before < 2e6  # A frame that was kept would be 7 kB, and its surface 200 kB.
    assert p.getNumBodies() == 2


def test_the_drawing_follows_new_waters_a_reset_and_a_detach():
    plain = p.getCameraImage
    sim = hydro.attach()
    sim.show()
    sim.waters = hydro.Water(1.0)
    assert drawn_height(3.1, 2.3) == pytest.approx(1.0, abs=0.01)
    p.resetSimulation()
    barge = hydro.spawn(BARGE, mass=500)  # It gets the id that the water had.
    assert drawn_height(3.1, 2.3) == pytest.approx(1.0, abs=0.01)
    assert p.getCameraImage(4, 4)[:2] == (4, 4)
    sim.detach()
    assert p.getCameraImage is plain
    assert p.getBasePositionAndOrientation(barge)[0] == pytest.approx((0, 0, 0))


def test_another_clients_camera_sees_its_own_water():
    other = BulletClient(p.DIRECT)
    try:
        sim = hydro.attach(client=other)
        sim.show()
        sim.waters = hydro.Water(-0.5)
        assert drawn_height(1.1, 2.3, bullet=other) == pytest.approx(-0.5, abs=0.01)
        assert drawn_height(1.1, 2.3) == -np.inf
    finally:
        other.disconnect()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"follow": 7}, "7"), ({"centres": True}, "centers"), ({"forces": "all"}, "True or")],
)
def test_a_bad_option_is_refused(options, cause):
    with pytest.raises(hydro.HydroError, match=cause):
        hydro.attach().show(**options)


def test_a_taut_line_is_drawn_from_its_anchor_to_its_fairlead():
    barge = hydro.spawn(BARGE, mass=500)
    sim = hydro.attach()
    sim.show()
    side = {"eye": (0, -2, -0.5), "target": (0, 0, -0.5), "size": (100, 100)}
    side["lens"] = (0.2, 0, 0, 0, 0, 0.2, 0, 0, 0, 0, -0.2, 0, 0, 0, -1, 1)  # A pixel is 0.1 m.
    before = shoot(**side)[0]
    sim.mount(
        barge,
        hydro.Mooring(anchor=(4, 0, -4.25), fairlead=(1, 0, -0.25), length=4.99, weight=1, stiffness=1e6),
    )
    rows, columns = np.nonzero((shoot(**side)[0] != before).any(axis=-1))
    x, z = (columns - 50) / 10, (49 - rows) / 10 - 0.5
    assert (x.min(), x.max()) == pytest.approx((1, 4), abs=0.15)
    assert z == pytest.approx(-0.25 - (x - 1) * 4 / 3, abs=0.2)


def test_of_oil_on_water_the_nearer_surface_is_in_the_depth_image():
    hydro.attach(hydro.Water(0), hydro.Water(1, density=800)).show()
    for eye, target, level in [(4, 0, 1), (0.8, -1, 0), (-3, 0, 0)]:
        assert shoot((0, 0.01, eye), (0, 0, target), size=(8, 8))[2][..., 2] == pytest.approx(level, abs=1e-3)
