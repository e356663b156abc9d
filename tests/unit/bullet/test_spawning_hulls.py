"""A spawned body has the stated mass properties in PyBullet, and the true solid for the water."""

import numpy as np
import pybullet as p
import pytest
import shape_models as m
import trimesh
from scipy.spatial.transform import Rotation

from pybullet_hydro.bullet.shapes import spawn_registry
from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.geometry.hull import Hull


def barge():
    return trimesh.creation.box(bounds=[(0, 0, 0), (2, 1, 0.5)])


def test_defaults_are_the_uniform_solid_and_position_places_the_mesh_origin():
    body = spawn(barge(), mass=500, position=(1, 2, 3), orientation=m.TILT)

    position, quaternion = p.getBasePositionAndOrientation(body)
    mass, _, moments, *_ = p.getDynamicsInfo(body, -1)
    assert mass == 500
    np.testing.assert_allclose(moments, 500 / 12 * np.array([1.25, 4.25, 5.0]), rtol=1e-12)
    np.testing.assert_allclose(
        position, Rotation.from_quat(m.TILT).apply((1, 0.5, 0.25)) + np.array([1, 2, 3])
    )
    np.testing.assert_allclose(quaternion, m.TILT, atol=1e-12)
    np.testing.assert_allclose(m.base_solid(body).centroid, 0.0, atol=1e-12)


@pytest.mark.parametrize("inertia", [(30, 40, 50), [[30, -4, 2], [-4, 40, 3], [2, 3, 50]]])
def test_a_torque_turns_the_body_as_its_inertia_says(inertia):
    body = spawn(barge(), mass=500, center_of_mass=(0.7, 0.4, 0.1), inertia=inertia)
    np.testing.assert_allclose(p.getBasePositionAndOrientation(body)[0], (0.7, 0.4, 0.1), atol=1e-12)
    np.testing.assert_allclose(m.in_world(body, -1, m.base_solid(body)).centroid, (1, 0.5, 0.25), atol=1e-12)

    p.applyExternalTorque(body, -1, (1, 2, 3), p.WORLD_FRAME)
    p.stepSimulation()

    tensor = np.diag(inertia) if np.ndim(inertia) == 1 else inertia
    np.testing.assert_allclose(
        p.getBaseVelocity(body)[1], np.linalg.solve(tensor, (1, 2, 3)) / 240, rtol=1e-9
    )


@pytest.mark.parametrize("subdivisions", [2, 6])
def test_it_rests_on_the_floor_at_any_mesh_size(subdivisions):
    p.setGravity(0, 0, -9.81)
    p.loadURDF("plane.urdf")
    pebble = trimesh.creation.icosphere(subdivisions).apply_scale((1.0, 0.6, 0.2))
    body = spawn(Hull(pebble, max_triangles=None), mass=50, position=(0, 0, 0.25))
    for _ in range(240):
        p.stepSimulation()
    assert p.getBasePositionAndOrientation(body)[0][2] == pytest.approx(0.2, abs=0.005)
    assert len(m.base_solid(body, max_triangles=100).faces) == len(pebble.faces)


def test_a_catamaran_is_known_and_drawn_with_its_gap(tmp_path):
    body = spawn(m.save(tmp_path, m.catamaran()), mass=80, center_of_mass=(0.2, 0.3, 0))

    view = p.computeViewMatrix((0, 0, 5), (0, 0, 0), (0, 1, 0))
    image = p.getCameraImage(
        41, 41, view, p.computeProjectionMatrixFOV(np.degrees(2 * np.arctan(0.2)), 1, 1, 9)
    )
    column = np.reshape(image[4], (41, 41))[:, 20]  # From y = 1 m to -1 m.
    assert column[[3, 10, 20, 30, 37]].tolist() == [-1, body, -1, body, -1]
    assert m.base_solid(body).volume == pytest.approx(m.CATAMARAN_VOLUME)


def test_an_open_boat_keeps_its_rim():
    shell = barge()
    shell.update_faces(shell.face_normals[:, 2] < 0.5)
    body = spawn(Hull(shell, open_top=True), mass=100, center_of_mass=(1, 0.5, 0.1))
    np.testing.assert_allclose(m.base_solid(body).opening.rim[:, 2], 0.4, atol=0.01)


def test_copies_share_shapes_and_nothing_outlives_its_world():
    hull = Hull(m.catamaran())
    bodies = [spawn(hull, mass=1, position=(3 * i, 0, 0)) for i in range(3)]
    assert m.base_solid(bodies[0]) is m.base_solid(bodies[2])
    assert p.createCollisionShape(p.GEOM_SPHERE) == 1

    def reconnect():
        p.disconnect()
        p.connect(p.DIRECT)

    for clear in (p.resetSimulation, reconnect):
        clear()
        ball = p.createMultiBody(1, p.createCollisionShape(p.GEOM_SPHERE, radius=1))
        body = spawn(hull, mass=1)
        assert m.base_solid(ball).volume == pytest.approx(4 / 3 * np.pi)
        np.testing.assert_allclose(p.getAABB(body)[1], (1, 0.6, 0.15), atol=0.005)
    p.removeBody(body)
    assert p.createMultiBody(1, p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 1, 1))) == body
    assert m.base_solid(body).volume == pytest.approx(8.0)


def test_the_record_keeps_every_living_hull_and_few_dead_ones():
    survivor = spawn(m.catamaran(), mass=1)
    for size in range(1, 100):
        p.removeBody(spawn(trimesh.creation.box((size, 1, 1)), mass=1))
    assert len(spawn_registry._moulds.by_token) < 25
    assert m.base_solid(survivor).volume == pytest.approx(m.CATAMARAN_VOLUME)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mass": -1}, "mass"),
        ({"mass": float("nan")}, "mass"),
        ({"center_of_mass": (0, 0)}, "center_of_mass"),
        ({"position": (0, 0, float("inf"))}, "position"),
        ({"orientation": (0, 0, 0, 0)}, "orientation"),
        ({"orientation": (0, 0, 1)}, "quaternion"),
        ({"inertia": (1, 1)}, "three moments"),
        ({"inertia": (1, 1, 0)}, "above zero"),
        ({"inertia": (1, 1, 5)}, "other two"),
        ({"inertia": [[2, 1, 0], [0, 2, 0], [0, 0, 2]]}, "symmetric"),
        ({"inertia": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "above zero"),
        ({"client": 5}, "not connected"),
        ({"centre_of_mass": (0, 0, 0)}, "center_of_mass"),
        ({"hull": "missing.stl"}, "missing.stl"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_the_world_empty(options, cause):
    with pytest.raises(HydroError, match=cause):
        spawn(**{"hull": barge(), "mass": 1, **options})
    assert (p.getNumBodies(), p.createCollisionShape(p.GEOM_SPHERE), p.createVisualShape(p.GEOM_SPHERE)) == (
        0,
        0,
        0,
    )
