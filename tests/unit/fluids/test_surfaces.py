"""Planes, heightfields, meshes and pools."""

import numpy as np
import pytest
import trimesh
from fluid_probes import sample, sample_packed
from scipy.interpolate import LinearNDInterpolator, RegularGridInterpolator
from scipy.spatial import Delaunay

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.heightfield import Heightfield
from pybullet_hydro.fluids.mesh_surface import MeshSurface
from pybullet_hydro.fluids.plane import Plane
from pybullet_hydro.fluids.tables import pack, refresh, revision
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

X, Y = np.meshgrid(0.1 * np.arange(13) - 0.7, 0.3 * np.arange(5) + 0.2, indexing="ij")
NODES = np.column_stack([X.ravel(), Y.ravel()])
POINTS = np.random.default_rng(0).uniform((-0.7, 0.2, -3), (0.5, 1.4, -2), (200, 3))


def field_of(heights, shift=0.0):
    return Heightfield(heights, spacing=(0.1, 0.3), origin=(shift - 0.7, shift + 0.2))


def mesh_of(heights, shift=0.0):
    return MeshSurface((np.column_stack([NODES + shift, heights.ravel()]), Delaunay(NODES).simplices))


@pytest.mark.parametrize("shift", [0.0, 1e4])
@pytest.mark.parametrize("slope", [(0.0, 0.0), (0.05, -0.02)])
@pytest.mark.parametrize("build", [field_of, mesh_of])
def test_planar_samples_give_the_plane_up_to_their_edges(build, slope, shift):
    water = Water(build(0.3 + slope[0] * X + slope[1] * Y, shift))
    plane = Water(Plane((shift, shift, 0.3), (-2 * slope[0], -2 * slope[1], 2)))
    points = np.vstack([POINTS, np.column_stack([NODES, np.zeros(len(NODES))])])
    expected, points = 0.3 + points[:, :2] @ slope, points + np.array([shift, shift, 0])

    for each in (water, plane):
        found, row = sample(each, points), pack([each], "z")[0][0]
        np.testing.assert_allclose(found.height, expected, rtol=0, atol=1e-12)
        np.testing.assert_allclose(found.head + row["level"], expected, rtol=0, atol=1e-12)
        np.testing.assert_allclose(found.acceleration + np.append(slope, 0), 0, atol=1e-11)
        assert (row["feature_length"], row["steepest"]) == pytest.approx((np.inf, np.hypot(*slope)))


def test_level_plane_is_plain_level_water():
    row = pack([Water(Plane((4, 5, 6), (0, 0, 3)))], "z")[0][0]

    assert (row["surface"], row["level"], row["lowest"], row["highest"]) == (layout.LEVEL, 6, 6, 6)


def test_heightfield_is_bilinear():
    heights = np.random.default_rng(1).normal(size=X.shape)
    reference = RegularGridInterpolator((X[:, 0], Y[0]), heights)

    found = sample(Water(field_of(heights)), POINTS)

    np.testing.assert_allclose(found.height, reference(POINTS[:, :2]), atol=1e-12)
    for axis, step in enumerate(1e-7 * np.eye(2)):
        rise = reference(POINTS[:, :2] + step) - reference(POINTS[:, :2] - step)
        np.testing.assert_allclose(found.acceleration[:, axis], -rise / 2e-7, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_mesh_is_linear_on_each_triangle_with_no_cracks(seed):
    random = np.random.default_rng(seed)
    vertices = random.normal(size=(300, 3)) * (100, 1, 1)
    plan = Delaunay(vertices[:, :2])
    faces = np.where(random.random((len(plan.simplices), 1)) < 0.5, plan.simplices, plan.simplices[:, ::-1])
    water, share = Water(MeshSurface((vertices, faces))), random.random((len(faces), 1))
    on_edges = np.vstack([vertices, share * vertices[faces[:, 0]] + (1 - share) * vertices[faces[:, 1]]])
    anywhere = random.normal(size=(2000, 3)) * (150, 1.5, 1)

    expected = LinearNDInterpolator(plan, vertices[:, 2], fill_value=-np.inf)(anywhere[:, :2])

    np.testing.assert_allclose(water.height(anywhere), expected, atol=1e-8)
    np.testing.assert_allclose(water.height(on_edges), on_edges[:, 2], atol=1e-8)


def test_highest_face_of_a_closed_mesh_is_the_surface(tmp_path):
    box = trimesh.creation.box((2, 4, 6))
    box.export(tmp_path / "pond.stl")

    for mesh in (box, tmp_path / "pond.stl"):
        assert Water(MeshSurface(mesh)).height([(0, 0, -9), (1, 2, 9), (1.01, 0, 0)]).tolist() == [
            3,
            3,
            -np.inf,
        ]
    assert Water(MeshSurface(box), up="y").height([(1, 0, 3), (3, 0, 1)]).tolist() == [2, -np.inf]


def test_fan_of_slivers_stays_small_and_whole():
    angles = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    vertices = np.vstack([np.column_stack([np.cos(angles), np.sin(angles), np.ones(4000)]), (0, 0, 1)])
    water = Water(MeshSurface((vertices, [(4000, i, (i + 1) % 4000) for i in range(4000)])))

    assert pack([water], "z")[1].size < 100 * 4000
    assert (water.height(POINTS / 2) == 1.0).all()


@pytest.mark.parametrize("build", [field_of, mesh_of])
def test_there_is_no_water_beyond_the_edge_however_far(build):
    wild = [np.nan, np.inf, -np.inf, 1e300, -1e300, 1e19, 1.4001, -0.7001]
    points = [(each, 1.0, -1.0) for each in wild] + [(0.0, each, -1.0) for each in wild]
    water = Water(build(X * Y), current=(1, 0, 0))

    found = sample(water, points)

    assert (found.height == -np.inf).all() and not found.head.any() and not found.acceleration.any()
    assert water.velocity([(0, 1, -1), (2, 1, -1)]).tolist() == [[1, 0, 0], [0, 0, 0]]


def test_update_reaches_queries_and_packed_tables():
    field = field_of(np.zeros(X.shape))
    water = Water(field)
    packed, before, heights = pack([Water(Waves.regular(1, 8)), water], "z"), revision(water), 2.0 + X * Y

    field.update(heights)
    heights[:] = 0.0  # The caller's array is not ours.
    refresh(water, packed[0][1], packed[1])

    expected = 2.0 + POINTS[:, 0] * POINTS[:, 1]
    assert revision(water) != before
    np.testing.assert_allclose(water.height(POINTS), expected)
    np.testing.assert_allclose(sample_packed(packed, POINTS, index=1).height, expected)
    assert (packed[0]["lowest"][1], packed[0]["highest"][1]) == pytest.approx((2 - 0.7 * 1.4, 2 + 0.5 * 1.4))


@pytest.mark.parametrize("heights", [np.where(X > 0, np.nan, 0), np.zeros((5, 13)), [[1, 2], [3]], "high"])
def test_refused_update_changes_nothing(heights):
    water = Water(field_of(np.ones(X.shape)))

    with pytest.raises(InputError, match=r"Heightfield\.update: heights"):
        water.surface.update(heights)

    assert revision(water) == 0 and (water.height(POINTS) == 1.0).all()


def test_pool_holds_water_only_within_its_bounds():
    pool = Water(1.0, current=(0.5, 0, 0), bounds=((-1, -2, -3), (1, 2, 3)))
    points = [(0, 0, 0), (1, -2, 1), (0, 0, 1.1), (0, 0, -3.1), (1.1, 0, 0)]

    assert pool.height(points).tolist() == [1, 1, 1, 1, -np.inf]
    assert pool.velocity(points)[:, 0].tolist() == [0.5, 0.5, 0, 0, 0]
    assert Water(9.0, bounds=((-np.inf, -np.inf, 0), (np.inf, np.inf, 2))).height((1e6, 0, 0)) == 2.0


def test_velocity_reaches_the_surface_and_the_still_level_but_no_higher():
    water = Water(Waves.regular(0.2, 4.0, phase=np.pi))

    u = water.velocity([(0, 0, -0.1), (0, 0, 0), (0, 0, 0.01)], 0.0)[:, 0]

    np.testing.assert_allclose(u, [-0.157, -0.157, 0.0], rtol=0.015)


def test_queries_keep_the_shape_of_points_and_times():
    water, times = Water(Waves.jonswap(1.0, 5.0)), np.array([[0.0], [2.5]])

    heights, velocities = water.height(POINTS[:11], times), water.velocity(POINTS[:11], times)

    assert isinstance(water.height((0, 0, 0), 1), float) and water.velocity((0, 0, 0), 1).shape == (3,)
    assert water.height(np.zeros((0, 3)), 1).shape == (0,) and water.velocity(np.zeros((0, 3))).shape == (
        0,
        3,
    )
    np.testing.assert_array_equal(heights, [water.height(POINTS[:11], time) for time in (0.0, 2.5)])
    np.testing.assert_allclose(
        velocities, [water.velocity(POINTS[:11], time) for time in (0.0, 2.5)], atol=1e-6
    )


@pytest.mark.parametrize("kind", ["waves", "plane", "field"])
def test_y_up_world_is_the_z_up_world_turned(kind):
    def build(order, up):
        def turn(vectors):
            return np.take(vectors, order, axis=-1)

        surface = {
            "waves": Waves.regular(0.5, 4.0, direction=0.3),
            "plane": Plane(turn((1, 2, 0)), turn((0.1, 0.2, 1))),
            "field": field_of(X * Y),
        }[kind]
        water = Water(surface, current=turn((1, 2, 0)), bounds=turn([(-0.5, 0, -2.8), (3, 1, 4)]), up=up)
        return water.height(turn(POINTS), 2.0), water.velocity(turn(POINTS), 2.0)

    (heights, velocities), (turned_heights, turned_velocities) = build((0, 1, 2), "z"), build((1, 2, 0), "y")

    assert 50 < np.isfinite(heights).sum() < 150
    np.testing.assert_array_equal(turned_heights, heights)
    np.testing.assert_array_equal(turned_velocities, velocities[:, (1, 2, 0)])
