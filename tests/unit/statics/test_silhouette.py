import numpy as np
import pytest
import shapely
import trimesh

from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.booleans import union
from pybullet_hydro.geometry.silhouette import projected_area
from pybullet_hydro.geometry.solid import Solid

RANDOM = np.random.default_rng(0).normal(size=(40, 3))
DIRECTIONS = np.vstack([np.eye(3), RANDOM / np.linalg.norm(RANDOM, axis=1, keepdims=True)])
COS, SIN = np.abs(DIRECTIONS[:, 2]), np.hypot(DIRECTIONS[:, 0], DIRECTIONS[:, 1])


@pytest.mark.parametrize(
    ("solid", "exact", "tolerance"),
    [
        (primitives.box((2, 1, 0.5)), np.abs(DIRECTIONS) @ [0.5, 1, 2], 1e-6),
        (primitives.box((0.01, 0.01, 1e-6)), np.abs(DIRECTIONS) @ [1e-8, 1e-8, 1e-4], 1e-6),
        (primitives.sphere(0.3), np.pi * 0.09, 0.01),
        (primitives.capsule(0.3, 2), np.pi * 0.09 + 1.2 * SIN, 0.01),
        (primitives.cylinder(0.3, 2), np.pi * 0.09 * COS + 1.2 * SIN, 0.01),
    ],
    ids=["box", "foil", "sphere", "capsule", "cylinder"],
)
def test_primitives_cast_their_closed_form_shadows(solid, exact, tolerance):
    np.testing.assert_allclose([projected_area(solid, each) for each in DIRECTIONS], exact, rtol=tolerance)


def test_two_boxes_in_line_count_as_one():
    box = primitives.box((1, 1, 1))
    pair = union([box.transformed(np.eye(3), np.array([x, 1e4, 0])) for x in (0, 3)])
    assert [projected_area(pair, axis) for axis in np.eye(3)] == pytest.approx([1, 2, 2])


def test_a_ring_keeps_its_hole_and_hides_its_far_side():
    ring = trimesh.creation.torus(1.0, 0.3, major_sections=20, minor_sections=10)
    solid = Solid(np.array(ring.vertices), np.array(ring.faces))
    for direction in DIRECTIONS[:12]:
        flat = solid.triangles @ np.linalg.svd(direction[None])[2][1:].T
        exact = shapely.union_all(shapely.make_valid(shapely.polygons(flat)), grid_size=1e-9).area
        assert projected_area(solid, direction) == pytest.approx(exact, rel=1e-6)
