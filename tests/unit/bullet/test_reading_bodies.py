"""Reading a body is harmless and cheap, and says what it could not read."""

import ctypes
import subprocess
import sys

import numpy as np
import pybullet as p
import pytest
import shape_models as m
from pybullet_utils.bullet_client import BulletClient

from pybullet_hydro.bullet.api.clients import client_id
from pybullet_hydro.bullet.shapes.inertial_frames import inertial_frame
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.core.cache import memory
from pybullet_hydro.core.errors import HydroWarning, InputError
from pybullet_hydro.geometry import primitives

CUBE = m.collision(m.box(1, 1, 1))


def busy_scene():
    p.resetSimulation()
    p.setGravity(0, 0, -9.81)
    p.loadURDF("plane.urdf")
    rod = p.createCollisionShape(p.GEOM_CAPSULE, radius=0.1, height=0.5)
    return [
        p.loadMJCF("mjcf/hopper.xml")[-1],
        p.loadURDF("duck_vhacd.urdf", (0, 1, 0.1), useMaximalCoordinates=True),
        p.createMultiBody(1, rod, basePosition=(0, -1, 0.3), baseOrientation=m.TILT),
    ]


@pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")
def test_reading_changes_no_motion_no_id_and_no_saved_state_and_prints_nothing(capfd):
    runs = []
    for reading in (False, True):
        bodies = busy_scene()
        saved = p.saveState()
        for step in range(200):
            if reading and step % 50 == 20:
                ctypes.CDLL(None).fflush(None)
                capfd.readouterr()
                assert all(read_shapes(0, body) for body in bodies)
                ctypes.CDLL(None).fflush(None)
                assert capfd.readouterr().out == ""
            p.applyExternalForce(bodies[0], 5, (30, 0, 0), (0, 0, 1), p.WORLD_FRAME)
            p.stepSimulation()
        states = [p.getBasePositionAndOrientation(body) for body in bodies], p.getLinkState(bodies[0], 5)
        p.restoreState(saved)
        shapes = [p.createCollisionShape(p.GEOM_SPHERE) for _ in range(3)]
        runs.append((states, shapes, p.createMultiBody(1, shapes[0])))
    assert runs[0] == runs[1]


def test_mjcf_capsules_are_safe_when_pybullet_shows_no_visuals(monkeypatch):
    body = p.loadMJCF("mjcf/reacher.xml")[-2]
    monkeypatch.setattr(p, "getVisualShapeData", lambda *_: ())  # As after loading another renderer.
    assert read_shapes(0, body)[1].solid.volume == pytest.approx(np.pi * 0.01**2 * (0.1 + 0.04 / 3), rel=1e-5)


@pytest.mark.parametrize("maximal", [False, True])
@pytest.mark.parametrize("name", ["duck_vhacd.urdf", "sphere2.urdf", "cube.urdf"])
def test_copies_share_their_shapes_across_resets(name, maximal):
    first = read_shapes(0, p.loadURDF(name, useMaximalCoordinates=maximal))
    p.resetSimulation()
    second = read_shapes(0, p.loadURDF(name, (5, 6, 7), m.TILT, useMaximalCoordinates=maximal))
    assert second[-1].solid is first[-1].solid


def test_a_probed_robot_has_the_same_shapes_in_motion_and_after_a_restore():
    body = p.loadMJCF("mjcf/hopper.xml")[-1]
    first, saved = read_shapes(0, body), p.saveState()
    for joint in range(p.getNumJoints(body)):
        p.setJointMotorControl2(body, joint, p.VELOCITY_CONTROL, targetVelocity=-3, force=1000)
    for change in (lambda: [p.stepSimulation() for _ in range(20)], lambda: p.restoreState(saved)):
        change()
        for link, shape in read_shapes(0, body).items():
            np.testing.assert_allclose(shape.solid.vertices, first[link].solid.vertices, atol=1e-8)


@pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")
@pytest.mark.parametrize("x", [float("nan"), 1e9, 1e30])
def test_mjcf_capsules_that_have_blown_up_are_not_listed(monkeypatch, x):
    body = p.loadMJCF("mjcf/ant.xml")[-1]
    p.resetBasePositionAndOrientation(body, (x, 0, 0), m.TILT)
    asked = []
    monkeypatch.setattr(p, "getCollisionShapeData", lambda _, link, client: asked.append(link) or ())
    read_shapes(0, body)
    assert set(asked) <= {-1}  # The torso is a plain sphere.


def test_a_reused_id_is_read_afresh():
    for radius in (1.0, 2.0):
        body = p.createMultiBody(1, p.createCollisionShape(p.GEOM_SPHERE, radius=radius))
        assert (body, m.base_solid(body).volume) == (0, pytest.approx(4 / 3 * np.pi * radius**3))
        p.removeBody(body)


def test_memo_forgets_the_least_recently_used():
    kept = memory.Memo(lambda _: 400_000)
    first, second = kept.get("a", object), kept.get("b", object)
    assert kept.get("a", object) is first
    kept.get("c", object)
    assert kept.get("a", object) is first
    assert kept.get("b", object) is not second


def test_lone_primitives_import_no_heavy_library():
    script = """
import sys, pybullet as p
from pybullet_hydro.bullet.shapes.read import read_shapes
p.connect(p.DIRECT)
for kind in (p.GEOM_BOX, p.GEOM_SPHERE, p.GEOM_CYLINDER, p.GEOM_CAPSULE):
    for maximal in (False, True):
        shape = p.createCollisionShape(kind, halfExtents=(1, 2, 3))
        body = p.createMultiBody(1, shape, useMaximalCoordinates=maximal)
        assert read_shapes(0, body)
print(sorted({"trimesh", "scipy.spatial", "scipy.sparse", "manifold3d"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "[]"


@pytest.mark.parametrize("maximal", [False, True])
def test_planes_and_heightfields_are_skipped_without_a_word(maximal):
    field = {"heightfieldData": [0, 1, 0, 0] * 4, "numHeightfieldRows": 4, "numHeightfieldColumns": 4}
    for shape in (p.createCollisionShape(p.GEOM_PLANE), p.createCollisionShape(p.GEOM_HEIGHTFIELD, **field)):
        assert read_shapes(0, p.createMultiBody(0, shape, useMaximalCoordinates=maximal)) == {}


def test_soft_bodies_are_skipped():
    p.resetSimulation(p.RESET_USE_DEFORMABLE_WORLD)
    assert read_shapes(0, p.loadSoftBody("cloth_z_up.obj", mass=1)) == {}


@pytest.mark.parametrize("maximal", [False, True])
def test_a_body_with_no_shape_warns_once_with_the_cure(maximal):
    look = p.createVisualShape(p.GEOM_SPHERE)
    body = p.createMultiBody(1, baseVisualShapeIndex=look, useMaximalCoordinates=maximal)
    with pytest.warns(HydroWarning, match=r"(?s)Body 0.*link -1.*sim\.add\(0, -1, mesh=") as caught:
        assert read_shapes(0, body) == {}
    assert len(caught) == 1
    assert m.base_solid(body, given={-1: primitives.box((1, 2, 3))}).volume == pytest.approx(6.0)


def test_one_warning_names_flat_colliders_and_heavy_bare_links_but_no_frames(tmp_path):
    links = {
        "fin": m.link("fin", m.collision(m.box(1, 1, 0)), mass=0.01),
        "keel": m.link("keel", mass=5),
        "camera": m.link("camera", mass=0.01),
    }
    joints = [m.joint("fixed", "hull", name, (0, 0, -2)) for name in links]
    body = m.load_urdf(tmp_path, m.link("hull", CUBE, mass=10), *links.values(), *joints)

    with pytest.warns(HydroWarning, match='(?s)"fin".*flat.*"keel".*5 kg') as caught:
        assert list(read_shapes(0, body)) == [-1]

    assert len(caught) == 1
    assert "camera" not in str(caught[0].message)


@pytest.mark.parametrize(("body", "link"), [(7, -1), (-1, -1), (0, 0), (0, -2), ("boat", -1)])
def test_unknown_bodies_and_links_raise_where_pybullet_would_crash(body, link):
    p.loadURDF("cube.urdf")
    with pytest.raises(InputError, match=r"no (body|link)"):
        inertial_frame(0, body, link)
    with pytest.raises(InputError, match=r"no (body|link)"):
        read_shapes(0, body, given={link: primitives.box((1, 1, 1))})


def test_clients_are_ids_or_bullet_clients_and_must_be_connected():
    other = BulletClient(p.DIRECT)
    body = other.createMultiBody(1, other.createCollisionShape(p.GEOM_CAPSULE, radius=1, height=2))
    assert (client_id(np.int64(0)), client_id(other)) == (0, 1)
    assert read_shapes(1, body)[-1].solid.volume == pytest.approx(np.pi * 10 / 3)
    other.disconnect()
    for client in (other, 1, -1, 10**12):
        with pytest.raises(InputError, match="not connected"):
            client_id(client)
    for client in ("0", None, 0.0, p):
        with pytest.raises(InputError, match="BulletClient"):
            client_id(client)
