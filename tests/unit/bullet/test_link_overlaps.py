"""Shared volume counts once across fixed joints, and buried faces are known across any joint."""

import numpy as np
import pybullet as p
import pytest
import shape_models as m
from scipy.spatial.transform import Rotation

from pybullet_hydro.bullet.shapes.link_poses import read_joints, rest_placements, world_placements
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.solid import Opening, Solid

CUBE = m.collision(m.box(1, 1, 1))


def pair(folder, kind, second, *pose):
    return m.load_urdf(
        folder,
        m.link("a", CUBE, inertial=((0.1, 0.2, 0), (0.3, 0, 0.2))),
        m.link("b", second, inertial=((0, -0.3, 0.1), (0, 0.5, 0.1))),
        m.joint(kind, "a", "b", *pose),
    )


def test_welded_cubes_that_overlap_by_half_are_one_bar(tmp_path):
    body = pair(tmp_path, "fixed", CUBE, (0.5, 0, 0))

    shapes = read_shapes(0, body)

    assert sum(shape.solid.volume for shape in shapes.values()) == pytest.approx(1.5)
    assert sum(map(m.exposed_area, shapes.values())) == pytest.approx(8.0, rel=1e-3)
    assert shapes[-1].group is shapes[0].group
    for index, shape in shapes.items():
        bar = m.in_world(body, index, shape.group.transformed(shape.group_rotation, shape.group_offset))
        assert bar.volume == pytest.approx(1.5)
        np.testing.assert_allclose(bar.centroid, (0.25, 0, 0), atol=1e-6)


@pytest.mark.parametrize("kind", ["fixed", "revolute", "prismatic"])
def test_flush_faces_are_hidden_at_the_rest_pose_whatever_the_joint(tmp_path, kind):
    body = pair(tmp_path, kind, CUBE, (1.0005, 0, 0), (0, 1.57, 0))  # A wedge-shaped gap, under 1 mm.
    p.resetJointState(body, 0, 2.0)

    for shape in read_shapes(0, body).values():
        assert shape.solid.volume == pytest.approx(1.0)
        assert m.exposed_area(shape) == pytest.approx(5.0, rel=0.005)
        assert (shape.group is shape.solid) == (kind != "fixed")


def test_a_partly_buried_face_loses_its_area_in_the_right_place(tmp_path):
    # A 0.4 m square post, sunk 0.2 m into the cube's top, off its centre.
    body = pair(tmp_path, "revolute", m.collision(m.box(0.4, 0.4, 1.0)), (0.25, 0.1, 0.8))

    cube, post = read_shapes(0, body).values()

    assert post.solid.volume == pytest.approx(0.16)
    assert m.exposed_area(post) == pytest.approx(0.16 + 4 * 0.4 * 0.8, rel=0.01)
    placed = m.in_world(body, -1, cube.solid)
    buried = np.linalg.norm(placed.area_vectors, axis=1) * (1.0 - cube.exposed)
    assert buried.sum() == pytest.approx(0.16, rel=0.05)
    np.testing.assert_allclose(
        buried @ placed.triangles.mean(axis=1) / buried.sum(), (0.25, 0.1, 0.5), atol=0.02
    )


def test_a_real_gap_hides_nothing(tmp_path):
    for shape in read_shapes(0, pair(tmp_path, "fixed", CUBE, (1.02, 0, 0))).values():
        assert (shape.exposed == 1.0).all()


def test_a_link_wholly_inside_its_group_has_no_shape_and_no_warning(tmp_path):
    assert list(read_shapes(0, pair(tmp_path, "fixed", m.collision('<sphere radius="0.2"/>')))) == [-1]


def test_links_are_welded_through_a_bare_frame(tmp_path):
    links = m.link("a", CUBE), m.link("frame", mass=0), m.link("b", CUBE)
    joints = (
        m.joint("fixed", "a", "frame", (0, 0, 2), (0, 0, np.pi / 2)),
        m.joint("fixed", "frame", "b", (0.25, 0, -2)),
    )

    shapes = read_shapes(0, m.load_urdf(tmp_path, *links, *joints))

    assert {index: shape.solid.volume for index, shape in shapes.items()} == pytest.approx({-1: 1.0, 1: 0.25})


def test_an_open_boat_is_never_cut(tmp_path):
    cube = primitives.box((1, 1, 1))
    boat = Solid(cube.vertices, cube.faces, Opening(cube.vertices[1::2], 0.05, np.zeros(3)))

    shapes = read_shapes(0, pair(tmp_path, "fixed", CUBE, (0.5, 0, 0)), given={0: boat})

    assert [shape.solid.volume for shape in shapes.values()] == pytest.approx([0.5, 1.0])
    assert shapes[0].solid.opening.swamped_volume == pytest.approx(0.05 + 0.5)  # With the half cube in it.


@pytest.mark.parametrize("seed", range(4))
def test_link_placements_agree_with_pybullet_for_every_joint(tmp_path, seed):
    random = np.random.default_rng(seed)
    kinds = random.permutation(["fixed", "revolute", "prismatic", "spherical", "planar", "continuous"])
    content = [m.link(f"l{i}", CUBE, inertial=random.normal(size=(2, 3))) for i in range(7)]
    for i, kind in enumerate(kinds, 1):
        content.append(m.joint(kind, f"l{random.integers(i)}", f"l{i}", *random.normal(size=(2, 3))))
    body = m.load_urdf(tmp_path, *content)
    p.resetBasePositionAndOrientation(body, (0, 0, 0), (0, 0, 0, 1))
    joints = read_joints(0, body)

    def check(placements):
        for index in range(6):
            position, quaternion = p.getLinkState(body, index, computeForwardKinematics=1)[:2]
            np.testing.assert_allclose(placements[index].offset, position, atol=1e-9)
            np.testing.assert_allclose(
                placements[index].rotation, Rotation.from_quat(quaternion).as_matrix(), atol=1e-9
            )

    check(rest_placements(joints))
    for index, joint in enumerate(joints):
        if joint.kind != p.JOINT_FIXED:
            positions = {p.JOINT_SPHERICAL: m.TILT, p.JOINT_PLANAR: (0.1, 0.2, 0.3)}.get(joint.kind, (0.7,))
            p.resetJointStateMultiDof(body, index, positions)
    check(world_placements(0, body, joints))
