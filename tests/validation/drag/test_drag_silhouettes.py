"""Drag follows the silhouette of the wet part."""

import numpy as np
import pybullet as p
import pytest
import shapely
import trimesh
from drag_rig import AXES, DEEP, block, box, box_silhouette, directions, drag_area, link, load, shape
from rig import RHO, G, turned
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

UNIT = {"forces": [hydro.Drag(1.0)], "added_mass": None}
ANY_WAY = np.vstack([AXES, directions(40)])


def outline(meshes, direction, below=None):
    """The silhouette's area, by shapely, of all or of what lies below a level."""
    mesh = trimesh.util.concatenate(meshes)
    triangles = mesh.triangles
    if below is not None:
        vertices, faces, _ = trimesh.intersections.slice_faces_plane(
            mesh.vertices, mesh.faces, np.array([0.0, 0.0, -1.0]), np.array([0.0, 0.0, below])
        )
        triangles = vertices[faces]
    flat = shapely.polygons(triangles @ np.linalg.svd([direction])[2][1:].T)
    return shapely.union_all(flat[shapely.area(flat) > 1e-12], grid_size=1e-8).area


@pytest.mark.parametrize("kind", ["box", "sphere", "capsule", "cylinder"])
def test_primitives_show_their_closed_form_silhouettes(tank, kind):
    water, r, length = tank(), 0.2, 1.1
    cosine = np.abs(ANY_WAY[:, 2])
    side = 2 * r * length * np.sqrt(1 - cosine**2)
    made, expected = {
        "box": (
            water.shape(p.GEOM_BOX, halfExtents=(0.5, 0.2, 0.1)),
            box_silhouette((1.0, 0.4, 0.2), ANY_WAY),
        ),
        "sphere": (water.shape(p.GEOM_SPHERE, radius=r), np.pi * r**2),
        "capsule": (water.shape(p.GEOM_CAPSULE, radius=r, height=length), np.pi * r**2 + side),
        "cylinder": (water.shape(p.GEOM_CYLINDER, radius=r, height=length), np.pi * r**2 * cosine + side),
    }[kind]
    body = water.body(made, 50, DEEP, **UNIT)
    found = [drag_area(water, body, way) for way in ANY_WAY]
    np.testing.assert_allclose(found, expected, rtol=1e-9 if kind == "box" else 0.01)


@pytest.mark.parametrize("build", ["one link", "fixed links", "mesh"])
@pytest.mark.parametrize("spacing", [1.0, 1.2, 3.0])
def test_two_boxes_in_line_count_as_one(tank, tmp_path, build, spacing):
    water, size = tank(), (1.0, 0.8, 0.6)
    meshes, first = [block(size), block(size, (spacing, 0, 0))], shape(box(*size))
    if build == "mesh":
        body = water.hull(trimesh.boolean.union(meshes), 500, DEEP, **UNIT)
    elif build == "one link":
        body = load(water, tmp_path, [link(first, shape(box(*size), (spacing, 0, 0)))], **UNIT)
    else:
        body = load(water, tmp_path, [link(first), link(first, xyz=(spacing, 0, 0))], **UNIT)
    for way in AXES:
        assert drag_area(water, body, way) == pytest.approx(outline(meshes, way), rel=1e-3)
    for way in directions(12):
        assert drag_area(water, body, way) == pytest.approx(outline(meshes, way), rel=0.02)


def test_the_leading_link_takes_the_drag(tank, tmp_path):
    water, cube = tank(), shape(box(1, 1, 1))
    body = load(water, tmp_path, [link(cube), link(cube, xyz=(0, 0, 1.2), inertial=(0.4, 0.2, 1))], **UNIT)
    water.launch(body, (0, 0, 1))
    behind, ahead = (water.sim.report(body, index).components["drag"][0][2] for index in (-1, 0))
    assert (behind, ahead) == pytest.approx((0.0, -0.5 * RHO), abs=0.5)


def test_links_flush_across_a_hinge_count_as_one(tank, tmp_path):
    water, cube = tank(), shape(box(1, 1, 1))
    body = load(water, tmp_path, [link(cube), link(cube, xyz=(1, 0, 0), joint="continuous")], **UNIT)
    assert drag_area(water, body, AXES[0]) == pytest.approx(1.0, rel=0.01)


def test_a_partly_buried_face_is_shaded_only_where_it_is_exposed(tank, tmp_path):
    water, parts = (
        tank(),
        [((0.2, 1, 1), (0, 0, 0)), ((0.6, 0.3, 0.3), (0.4, 0, 0)), ((0.2, 0.6, 0.6), (0.8, 0, 0))],
    )
    body = load(water, tmp_path, [link(shape(box(*size)), xyz=at) for size, at in parts], **UNIT)
    assert drag_area(water, body, AXES[0]) == pytest.approx(1.0, rel=0.01)


def test_a_tube_drawn_askew_hides_its_own_far_wall(tank):
    water, turn = tank(), Rotation.from_rotvec((0.3, -0.5, 0.8))
    tube = trimesh.creation.annulus(0.3, 0.5, 1.0, sections=16)
    tube.vertices = turn.apply(tube.vertices.copy())
    body = water.hull(tube, 300, DEEP, **UNIT)
    for way in np.vstack([turn.apply(AXES[:3]), directions(10)]):
        assert drag_area(water, body, way) == pytest.approx(outline([tube], way), rel=0.02)


def test_shadows_move_smoothly_with_the_direction(tank):
    water, size = tank(), (1.0, 0.8, 0.6)
    body = water.hull(block(size) + block(size, (1.2, 0, 0)), 500, DEEP, **UNIT)
    angles = np.linspace(0.0, 2.0 * np.pi, 1500)
    circle = np.outer(np.cos(angles), (1, 0, 0)) + np.outer(np.sin(angles), (0, 0.8, 0.6))
    steps = np.diff([drag_area(water, body, way) for way in circle])
    # No silhouette changes faster than by half of the surface's area in a radian.
    assert np.abs(steps).max() < 3.76 * angles[1]


@pytest.mark.parametrize("build", ["barge", "catamaran with a deck", "hull and pod"])
def test_a_floating_body_shows_the_silhouette_of_its_wet_part(tank, build):
    meshes = {
        "barge": [block((2, 1, 0.5))],
        "catamaran with a deck": [
            *(block((2, 0.3, 0.6), (0, y, 0)) for y in (-0.6, 0.6)),
            block((1.5, 1.4, 0.1), (0, 0, 0.3)),
        ],
        "hull and pod": [block((2, 0.6, 0.6)), block((0.8, 0.3, 0.3), (0, 0.3, -0.9))],
    }[build]
    water = tank()
    body = water.hull(trimesh.boolean.union(meshes), 300, **UNIT)
    for way in np.vstack([AXES, directions(14), [(0.9998, 0, 0.02)]]):
        way = way / np.linalg.norm(way)
        expected = outline(meshes, way, below=0.0)
        assert drag_area(water, body, way) == pytest.approx(expected, rel=1e-6 if build == "barge" else 0.03)


def test_drag_acts_at_the_middle_of_the_wet_silhouette(tank):
    water = tank()
    body = water.barge(**UNIT)
    for way in directions(8):
        water.launch(body, way)
        force, torque = water.sim.report(body).components["drag"]
        np.testing.assert_allclose(torque, np.cross((0, 0, -0.125), force), atol=1e-6)


def test_wind_meets_the_dry_part_and_a_current_the_wet(tank):
    water = tank(hydro.Water(current=(0, 0.5, 0)), air=hydro.Air(wind=(10, 0, 0)))
    body = water.barge((0, 0, 0.1), **UNIT)
    expected = (0.5 * 1.225 * 1.0 * 0.35 * 10**2, 0.5 * RHO * 2.0 * 0.15 * 0.5**2, 0.0)
    np.testing.assert_allclose(water.force(body, "drag"), expected, atol=1e-6)


def test_a_ball_under_a_wave_is_dragged_along_the_orbit(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.2, 4.0)))
    body = water.sphere(0.05, RHO, (0, 0, -2), **UNIT)
    omega = 2 * np.pi / 4.0
    speed = 0.1 * omega * np.exp(-2 * omega**2 / G)
    expected = 0.5 * RHO * np.pi * 0.05**2 * speed**2
    np.testing.assert_allclose(water.force(body, "drag"), (expected, 0, 0), atol=0.03 * expected)


def test_a_spinning_plate_is_resisted_strip_by_strip(tank):
    water = tank()
    body = water.box((2.0, 0.3, 0.002), 1.0, DEEP, **UNIT)
    water.launch(body, (0, 0, 0), (0, 3.0, 0))
    force, torque = water.sim.report(body).components["drag"]
    # Twice the integral of rho/2 b (omega x)^2 x, from 0 to 1 m.
    np.testing.assert_allclose(torque, (0, -RHO * 0.3 * 3.0**2 / 4, 0), rtol=0.01, atol=1e-6)
    np.testing.assert_allclose(force, 0.0, atol=1e-6)


def test_drag_never_does_work_on_a_body(tank):
    water, random = tank(), np.random.default_rng(1)
    body = water.hull(block((1, 0.8, 0.6)) + block((1, 0.8, 0.6), (1.2, 0, 0)), 500, DEEP, **UNIT)
    for _ in range(40):
        pose = (0, 0, random.uniform(-1, 0.2)), turned(*random.uniform(-180, 180, 3))
        water.call(p.resetBasePositionAndOrientation, body, *pose)
        twist = random.normal(size=(2, 3)) * 10.0 ** random.uniform(-2, 1, (2, 1))
        water.launch(body, *twist)
        assert np.vdot(water.sim.report(body).components["drag"], twist) < 0.0


@pytest.mark.parametrize("rate", [30, 1000])
@pytest.mark.parametrize(("radius", "added_mass"), [(0.1, "auto"), (0.002, None)])
def test_a_sphere_sinks_at_its_terminal_speed(tank, rate, radius, added_mass):
    water = tank(rate=rate)
    body = water.sphere(radius, 2 * RHO, DEEP, forces=[hydro.Drag(0.47)], added_mass=added_mass)
    speeds = water.run(3.0, lambda: -water.velocity(body)[2])
    terminal = np.sqrt(8 / 3 * radius * G / 0.47)
    assert speeds[-1] == pytest.approx(terminal, rel=0.01)
    assert speeds.max() < 1.01 * terminal


def test_shadows_are_tabled_only_when_needed_and_once_for_all_copies(tank):
    water, hull = tank(), hydro.Hull(block((1, 0.8, 0.6)) + block((1, 0.8, 0.6), (1.2, 0, 0)))

    def pool_after(body):
        water.sim.report(body)
        return water.sim._world.packed.tables.data.nbytes

    assert pool_after(water.hull(hull, 500, DEEP, forces=[hydro.Lift(1.0)])) < 10_000
    assert pool_after(water.sphere(0.1, 500, DEEP, **UNIT)) < 10_000
    once = pool_after(water.hull(hull, 500, DEEP, **UNIT))
    assert 100_000 < once <= pool_after(water.hull(hull, 500, DEEP, forces=[hydro.Drag(2.0)])) < once + 1000
