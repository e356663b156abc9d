"""The same solid, described to PyBullet in any way, is read as the same solid."""

import contextlib
import os

import numpy as np
import pybullet as p
import pybullet_data
import pytest
import shape_models as m
import trimesh
from scipy.spatial.transform import Rotation

from pybullet_hydro.bullet.shapes.inertial_frames import inertial_frame
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.core.errors import HydroWarning
from pybullet_hydro.geometry import primitives

maximal_or_not = pytest.mark.parametrize("maximal", [False, True])
OFFSET, TURN = (1.0, 2.0, 3.0), (0.4, 0.2, -0.7)
INERTIAL = ((0.1, -0.2, 0.3), (0.2, 0.3, -0.1))


def long_axis(solid):
    return np.linalg.eigh(solid.covariance)[1][:, 2]


@maximal_or_not
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [p.GEOM_BOX, p.GEOM_SPHERE, p.GEOM_CYLINDER, p.GEOM_CAPSULE])
def test_primitives_are_exact_at_any_size_offset_and_distance(kind, seed, maximal):
    random = np.random.default_rng(seed)
    r = (0.005, 0.7, 60.0)[seed]
    frame, inertial, body_turn = Rotation.random(3, random_state=seed)
    offset, position = r * random.normal(size=3), (1e4, -3.0, 2.0)
    shape = p.createCollisionShape(
        kind,
        radius=r,
        height=5 * r,
        halfExtents=(r, 2 * r, 3 * r),
        collisionFramePosition=offset,
        collisionFrameOrientation=frame.as_quat(),
    )
    body = p.createMultiBody(
        1.0, shape, -1, position, body_turn.as_quat(), r * random.normal(size=3), inertial.as_quat(),
        useMaximalCoordinates=maximal,
    )  # fmt: skip

    solid = m.in_world(body, -1, m.base_solid(body))

    volumes = {p.GEOM_BOX: 48, p.GEOM_SPHERE: 4 / 3 * np.pi, p.GEOM_CYLINDER: 5 * np.pi}
    assert solid.volume == pytest.approx(volumes.get(kind, (5 + 4 / 3) * np.pi) * r**3, rel=1e-6)
    np.testing.assert_allclose(solid.centroid, position + body_turn.apply(offset), rtol=0, atol=1e-6 * r)
    if kind != p.GEOM_SPHERE:
        assert abs(long_axis(solid) @ (body_turn * frame).apply((0, 0, 1))) == pytest.approx(1.0, abs=1e-6)


@maximal_or_not
@pytest.mark.parametrize(
    ("radius", "length"), [(0.25, 2.0), (0.123, 0.77), (0.035, 0.1), (0.07, 0.29), (0.011, 0.57)]
)
def test_urdf_cylinder_is_round_whatever_its_visual(tmp_path, radius, length, maximal):
    cylinder = m.collision(f'<cylinder radius="{radius}" length="{length}"/>', OFFSET, (0, np.pi / 2, 0))
    content = m.link("log", cylinder, m.visual(m.box(1, 1, 1)), inertial=INERTIAL)
    body = m.load_urdf(tmp_path, content, useMaximalCoordinates=maximal)

    solid = m.in_world(body, -1, m.base_solid(body))

    assert solid.volume == pytest.approx(np.pi * radius**2 * length, rel=1e-7)
    np.testing.assert_allclose(solid.centroid, OFFSET, atol=1e-6)
    assert abs(long_axis(solid)[0]) == pytest.approx(1.0)


@maximal_or_not
def test_a_prism_given_by_its_corners_stays_a_prism(maximal):
    prism = trimesh.creation.cylinder(radius=1.0, height=1.0, sections=32)
    shape = p.createCollisionShape(p.GEOM_MESH, vertices=prism.vertices.tolist())
    body = p.createMultiBody(1.0, shape, useMaximalCoordinates=maximal)
    assert m.base_solid(body).volume == pytest.approx(16 * np.sin(np.pi / 16), rel=1e-3)


@pytest.mark.parametrize("scale", [(2, 3, 0.5), (-2, 3, 0.5)])
@pytest.mark.parametrize("kind", ["stl", "obj"])
def test_mesh_scales_and_global_scaling_multiply(tmp_path, kind, scale):
    cube = m.save(tmp_path, trimesh.creation.box(bounds=[(0, 0, 0), (1, 1, 1)]), kind)
    content = m.link("cube", m.collision(m.mesh(cube, scale), OFFSET), inertial=INERTIAL)
    body = m.load_urdf(tmp_path, content, globalScaling=2.0)

    solid = m.in_world(body, -1, m.base_solid(body))

    assert solid.volume == pytest.approx(3.0 * 8)
    np.testing.assert_allclose(solid.centroid, 2 * np.array(OFFSET) + scale, atol=1e-6)


@pytest.mark.parametrize("concave", [False, True])
@pytest.mark.parametrize("kind", ["stl", "obj", "dae", "stl_ascii"])
def test_urdf_catamaran_keeps_its_gap(tmp_path, kind, concave):
    hull = m.collision(m.mesh(m.save(tmp_path, m.catamaran(), kind)), OFFSET, TURN, concave=concave)
    body = m.load_urdf(tmp_path, m.link("cat", hull, inertial=INERTIAL))

    solid = m.in_world(body, -1, m.base_solid(body))

    assert solid.volume == pytest.approx(m.CATAMARAN_VOLUME, rel=1e-6)
    np.testing.assert_allclose(solid.centroid, OFFSET, atol=1e-6)


@maximal_or_not
@pytest.mark.parametrize("flags", [0, p.GEOM_FORCE_CONCAVE_TRIMESH])
@pytest.mark.parametrize("kind", ["stl", "obj"])
def test_catamaran_made_by_create_collision_shape_keeps_its_gap(tmp_path, kind, flags, maximal):
    path = m.save(tmp_path, m.catamaran(), kind)
    shape = p.createCollisionShape(
        p.GEOM_MESH, fileName=path, meshScale=(1, 2, 1), flags=flags, collisionFramePosition=OFFSET
    )
    body = p.createMultiBody(1, shape, baseInertialFramePosition=(0.3, 0, 0), useMaximalCoordinates=maximal)

    solid = m.in_world(body, -1, m.base_solid(body))

    assert solid.volume == pytest.approx(2 * m.CATAMARAN_VOLUME, rel=1e-5)
    np.testing.assert_allclose(solid.centroid, OFFSET, atol=1e-3)


def test_a_file_on_the_search_path_is_found():
    body = p.createMultiBody(1.0, p.createCollisionShape(p.GEOM_MESH, fileName="duck.obj"))
    duck = trimesh.load(os.path.join(pybullet_data.getDataPath(), "duck.obj"), force="mesh")
    assert m.base_solid(body).volume == pytest.approx(duck.volume, rel=0.01)


def test_a_visual_of_another_shape_is_not_taken_for_the_collider(tmp_path):
    shape = p.createCollisionShape(
        p.GEOM_MESH, vertices=trimesh.creation.box((2, 1.2, 0.5)).vertices.tolist()
    )
    look = p.createVisualShape(p.GEOM_MESH, fileName=m.save(tmp_path, m.catamaran()))
    with pytest.warns(HydroWarning, match="convex collider"):
        assert m.base_solid(p.createMultiBody(1.0, shape, look)).volume == pytest.approx(1.2, rel=1e-3)


@maximal_or_not
def test_concave_mesh_in_memory_is_recovered(maximal):
    ring = trimesh.creation.torus(1.0, 0.3, major_sections=16, minor_sections=8).apply_translation(OFFSET)
    volumes = []
    for scale in (1, 2):
        shape = p.createCollisionShape(
            p.GEOM_MESH, vertices=(scale * ring.vertices).tolist(), indices=ring.faces.ravel().tolist()
        )
        body = p.createMultiBody(1.0, shape, baseOrientation=m.TILT, useMaximalCoordinates=maximal)
        volumes.append(m.base_solid(body).volume)
    np.testing.assert_allclose(volumes, [ring.volume, 8 * ring.volume], rtol=1e-6)


@maximal_or_not
def test_parts_of_a_shape_array_count_once(tmp_path, maximal):
    cube = m.save(tmp_path, trimesh.creation.box())
    shape = p.createCollisionShapeArray(
        [p.GEOM_BOX, p.GEOM_MESH, p.GEOM_SPHERE, p.GEOM_MESH],
        radii=[0, 0, 0.5, 0],
        halfExtents=[(0.5, 0.5, 0.5)] * 4,
        fileNames=["", cube, "", cube],
        collisionFramePositions=[(0, 0, 0), (0.5, 0, 0), (0, 3, 0), (0, -3, 0)],
    )
    body = p.createMultiBody(1.0, shape, useMaximalCoordinates=maximal)
    assert m.base_solid(body).volume == pytest.approx(2.5 + np.pi / 6, rel=1e-3)


@maximal_or_not
@pytest.mark.parametrize("file_kept", [True, False])
def test_convex_decomposition_beside_a_cylinder(tmp_path, file_kept, maximal):
    beam = trimesh.creation.box((0.2, 1.0, 0.1))  # Adds 0.8 m between the floats.
    path = m.save_groups(tmp_path, [*m.floats(), beam])
    mast = m.collision(
        '<cylinder radius="0.05" length="1"/>', (0, 0, 0.5)
    )  # Its lowest 0.05 m are in the beam.
    content = m.link("cat", m.collision(m.mesh(path)), mast, inertial=INERTIAL)
    body = m.load_urdf(tmp_path, content, useMaximalCoordinates=maximal)
    if not file_kept:
        os.remove(path)

    with (
        pytest.warns(HydroWarning, match="is gone")
        if not (file_kept or maximal)
        else contextlib.nullcontext()
    ):
        volume = m.base_solid(body).volume

    assert volume == pytest.approx(m.CATAMARAN_VOLUME + 0.016 + np.pi * 0.05**2 * 0.95, rel=1e-3)


@pytest.mark.parametrize(("concave", "held"), [(False, 2 * 1.2 * 0.3), (True, m.CATAMARAN_VOLUME)])
@pytest.mark.parametrize("replacement", ["bigger", "one float", "rubbish"])
def test_a_file_changed_since_loading_is_not_believed(tmp_path, replacement, concave, held):
    path = m.save(tmp_path, m.catamaran())
    body = m.load_urdf(tmp_path, m.link("cat", m.collision(m.mesh(path), concave=concave)))
    assert m.base_solid(body).volume == pytest.approx(m.CATAMARAN_VOLUME)
    shapes = {"bigger": m.catamaran().apply_scale(1.01), "one float": m.floats()[0]}
    with open(path, "wb") as file:
        file.write(shapes[replacement].export(file_type="stl") if replacement in shapes else b"rubbish")

    with pytest.warns(HydroWarning, match="not the mesh that PyBullet holds"):
        assert m.base_solid(body).volume == pytest.approx(held, rel=1e-3)


def test_ascii_stl_beside_a_box_is_added(tmp_path):
    path = m.save(tmp_path, m.catamaran(), "stl_ascii")
    body = m.load_urdf(
        tmp_path, m.link("cat", m.collision(m.mesh(path)), m.collision(m.box(1, 1, 1), OFFSET))
    )
    assert m.base_solid(body).volume == pytest.approx(1.0 + m.CATAMARAN_VOLUME)


@pytest.mark.parametrize("radius", [0.002, 0.01, 0.039, 0.1])
@pytest.mark.parametrize("flags", [0, p.URDF_USE_IMPLICIT_CYLINDER])
def test_mjcf_fromto_capsules_are_exact_however_thin(tmp_path, radius, flags):
    text = f"""<mujoco><worldbody>
      <body name="arm"><joint type="free"/>
        <geom type="capsule" size="{radius}" fromto="0 0 0 0.25 0.25 0.125"/>
        <geom type="capsule" size="{radius}" fromto="0 1 0 0 1.0078125 0"/>
        <body name="hand" pos="0 0 2"><joint name="wrist" type="hinge" axis="0 1 0"/>
          <geom type="capsule" size="{radius}" fromto="0 0 0 0.5 0 0"/>
        </body>
      </body></worldbody></mujoco>"""
    (body,) = p.loadMJCF(m.write(tmp_path, ".xml", text), flags=flags)
    p.resetJointState(body, 0, np.pi / 2)

    (_, arm), (index, hand) = read_shapes(0, body).items()

    def volume(length):
        return np.pi * radius**2 * (length + 4 / 3 * radius)

    assert arm.solid.volume == pytest.approx(volume(0.375) + volume(0.0078125), rel=1e-5)
    assert hand.solid.volume == pytest.approx(volume(0.5), rel=1e-5)
    origin = np.subtract(p.getBasePositionAndOrientation(body)[0], p.getDynamicsInfo(body, -1)[3])
    np.testing.assert_allclose(m.in_world(body, index, hand.solid).centroid - origin, (0, 0, 1.75), atol=1e-7)


def test_sdf_links_are_read(tmp_path):
    inertia = "<inertia><ixx>1</ixx><iyy>1</iyy><izz>1</izz></inertia>"

    def link(name, x, geometry):
        inertial = f"<inertial><pose>0.1 0 0 0 0 0.5</pose><mass>1</mass>{inertia}</inertial>"
        shape = f'<collision name="c"><pose>0 0 1 0 0 0</pose><geometry>{geometry}</geometry></collision>'
        return f'<link name="{name}">\n<pose>{x} 0 0 0 0 0</pose>{inertial}\n{shape}</link>\n'

    cube = "<box><size>1 1 1</size></box>"
    weld = '<joint name="j" type="fixed"><parent>a</parent><child>b</child></joint>'
    text = (
        f'<sdf version="1.6">\n<model name="m">{link("a", 0, cube)}{link("b", 0.5, cube)}{weld}</model></sdf>'
    )
    (body,) = p.loadSDF(m.write(tmp_path, ".sdf", text))

    shapes = read_shapes(0, body)

    assert [shape.solid.volume for shape in shapes.values()] == pytest.approx([1.0, 0.5])
    np.testing.assert_allclose(m.in_world(body, 0, shapes[0].solid).centroid, (0.75, 0, 1), atol=1e-6)


@maximal_or_not
@pytest.mark.parametrize("geometry", ["box", "mesh"])
def test_inertial_frame_is_known_and_places_a_given_solid(tmp_path, geometry, maximal):
    shape = m.box(2, 1, 0.5) if geometry == "box" else m.mesh(m.save(tmp_path, m.catamaran()))
    content = m.link("barge", m.collision(shape, OFFSET, TURN), inertial=INERTIAL)
    body = m.load_urdf(tmp_path, content, useMaximalCoordinates=maximal)
    given = primitives.box((3, 2, 1)).transformed(np.eye(3), np.array([0.0, 0.0, 1.0]))

    position, quaternion = inertial_frame(0, body, -1)
    solid = m.in_world(body, -1, m.base_solid(body, given={-1: given}))

    np.testing.assert_allclose(position, INERTIAL[0], atol=2e-3)
    assert (Rotation.from_quat(quaternion) * Rotation.from_euler("xyz", INERTIAL[1]).inv()).magnitude() < 1e-3
    np.testing.assert_allclose(solid.vertices, given.vertices, atol=2e-3)


def test_links_are_kept_within_max_triangles_but_given_solids_are_not(tmp_path):
    ball = trimesh.creation.icosphere(3)
    parts = [m.collision(m.mesh(m.save(tmp_path, ball))), m.collision('<sphere radius="1"/>', (3, 0, 0))]
    body = m.load_urdf(tmp_path, m.link("balls", *parts))

    reduced = m.base_solid(body, max_triangles=300)

    assert len(reduced.faces) <= 300
    assert reduced.volume == pytest.approx(ball.volume + 4 / 3 * np.pi, rel=0.01)
    assert len(m.base_solid(body, max_triangles=None).faces) > len(ball.faces)
    given = primitives.sphere(1.0)
    assert len(m.base_solid(body, max_triangles=50, given={-1: given}).faces) == len(given.faces)


@pytest.mark.parametrize("from_file", [True, False])
def test_a_concave_mesh_too_large_for_one_query_is_read_from_its_file_or_named(
    tmp_path, monkeypatch, from_file
):
    ring = trimesh.creation.torus(1.0, 0.3, major_sections=250, minor_sections=100)
    source = (
        {"fileName": m.save(tmp_path, ring), "flags": p.GEOM_FORCE_CONCAVE_TRIMESH}
        if from_file
        else {"vertices": ring.vertices.tolist(), "indices": ring.faces.ravel().tolist()}
    )
    body = p.createMultiBody(1.0, p.createCollisionShape(p.GEOM_MESH, **source))
    ask = p.getClosestPoints

    def within_one_message(*args, **options):
        points = ask(*args, **options)
        assert len(points) < 47_661
        return points

    monkeypatch.setattr(p, "getClosestPoints", within_one_message)
    if from_file:
        assert m.base_solid(body).volume == pytest.approx(ring.volume, rel=1e-3)
    else:
        with pytest.warns(HydroWarning, match="no file to read"):
            assert read_shapes(0, body) == {}
