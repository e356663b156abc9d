import numpy as np
import pytest
from mesh_samples import as_manifold, mesh_of, random_pose
from scipy.spatial import KDTree

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import contains, convex_hull, difference, union
from pybullet_hydro.geometry.primitives import box, capsule, cylinder, sphere


def slice_of_cylinder(radius, length, normal, level):
    """Volume under a plane, by summing the circular segments of thin discs."""
    z = (np.arange(4000) + 0.5) / 4000 * length - length / 2
    return segments(np.full(z.shape, radius), z, normal, level).mean() * length


def slice_of_capsule(radius, length, normal, level):
    z = ((np.arange(4000) + 0.5) / 4000 - 0.5) * (length + 2 * radius)
    radii = np.sqrt(radius**2 - np.maximum(np.abs(z) - length / 2, 0) ** 2)
    return segments(radii, z, normal, level).mean() * (length + 2 * radius)


def segments(radii, z, normal, level):
    height = np.clip((level - normal[2] * z) / np.hypot(*normal[:2]) / radii, -1, 1)
    return radii**2 * (np.arccos(-height) + height * np.sqrt(1 - height**2))


ROUND = {
    "sphere": (sphere(0.3), 4 / 3 * np.pi * 0.3**3, lambda *plane: slice_of_capsule(0.3, 0.0, *plane)),
    "log": (cylinder(0.25, 2.0), np.pi * 0.25**2 * 2, lambda *plane: slice_of_cylinder(0.25, 2.0, *plane)),
    "disc": (cylinder(1.0, 0.1), np.pi * 0.1, lambda *plane: slice_of_cylinder(1.0, 0.1, *plane)),
    "capsule": (capsule(1.0, 0.5), np.pi * (0.5 + 4 / 3), lambda *plane: slice_of_capsule(1.0, 0.5, *plane)),
}


@pytest.mark.parametrize("name", ROUND)
def test_round_shapes_have_their_volume_at_any_draft_and_attitude(name):
    solid, volume, wet_volume = ROUND[name]
    assert solid.volume == pytest.approx(volume, rel=1e-12)
    whole, rng = as_manifold(solid), np.random.default_rng(0)
    for _ in range(40):
        normal = random_pose(rng)[2, :3]
        level = rng.uniform(-1, 1) * (solid.vertices @ normal).max()
        wet = whole.trim_by_plane(-normal, -level).volume()
        assert wet == pytest.approx(wet_volume(normal, level), abs=0.002 * volume)


@pytest.mark.parametrize("name", ROUND)
def test_round_shapes_mirror_triangle_for_triangle(name):
    solid = ROUND[name][0]
    assert mesh_of(solid.vertices, solid.faces).is_volume
    centres = solid.triangles.mean(axis=1)
    for mirror in 1 - 2 * np.eye(3):
        assert KDTree(centres).query(centres * mirror)[0].max() < 1e-12


def cube_at(x):
    return box((1, 1, 1)).transformed(np.eye(3), np.array([x, 0.0, 0.0]))


def test_overlap_counts_once_in_a_union_and_is_gone_from_a_difference():
    assert union([cube_at(0), cube_at(0.3)]).volume == pytest.approx(1.3, rel=1e-12)
    assert difference(cube_at(0), [cube_at(0.3), cube_at(5)]).volume == pytest.approx(0.3, rel=1e-12)
    assert difference(cube_at(0), [box((2, 2, 2))]) is None
    cube = cube_at(0)
    assert difference(cube, [cube_at(1)]) is cube


def test_a_concave_solid_does_not_contain_its_hollow():
    ring = difference(box((3, 3, 1)), [box((1, 1, 2))])
    assert contains(ring, [(0, 0, 0), (1, 0, 0), (2, 0, 0)]).tolist() == [False, True, False]
    assert convex_hull(ring.vertices).volume == pytest.approx(9.0)


def test_flat_points_have_no_convex_hull():
    with pytest.raises(MeshError, match="no volume"):
        convex_hull([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])
