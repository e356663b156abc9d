import numpy as np
import pytest
import trimesh
from mesh_samples import below, cuboid, mesh_of, together
from reference import data_file
from scipy.spatial import KDTree

from pybullet_hydro.geometry.hull import Hull, as_hull

pytestmark = pytest.mark.usefixtures("fresh_caches")


def statics(mesh, level):
    """Return the volume, wetted area, buoyancy centre and metacentre's height at a waterline."""
    wet = below(mesh, level)
    lid = wet.triangles[:, :, 2].min(axis=1) > level - 1e-9
    y = wet.triangles[lid][:, :, 1]
    inertia = wet.area_faces[lid] @ (y.sum(axis=1) ** 2 + (y**2).sum(axis=1)) / 12
    return wet.volume, wet.area_faces[~lid].sum(), wet.center_mass, wet.center_mass[2] + inertia / wet.volume


@pytest.mark.parametrize(("limit", "share", "metres"), [(2000, 0.001, 0.02), (500, 0.005, 0.1)])
def test_a_reduced_destroyer_keeps_its_hydrostatics_and_floats_upright(limit, share, metres):
    path = data_file("reference/dtmb5415/hull.stl")
    full, reduced = trimesh.load(path), Hull(path, max_triangles=limit).mesh
    assert 0.85 * limit < len(reduced.faces) <= limit
    for level in (4.0, 6.15, 8.0):
        before, after = statics(full, level), statics(reduced, level)
        assert after[0] == pytest.approx(before[0], rel=share)
        assert after[1] == pytest.approx(before[1], rel=2 * share)
        assert after[3] == pytest.approx(before[3], abs=metres)
        assert after[2][1] == pytest.approx(full.center_mass[1], abs=1e-9)


def egg():
    """Symmetric about y = 0 alone."""
    ball = trimesh.creation.icosphere(4)
    x, y, z = ball.vertices.T
    return mesh_of(np.column_stack([4 * x, y * (1 + 0.3 * x + 0.2 * z), 0.7 * z + 0.2 * x**2]), ball.faces)


@pytest.mark.parametrize("yaw", [0.0, 0.5])
def test_mirror_symmetry_survives_however_the_hull_lies_in_its_file(yaw):
    pose = trimesh.transformations.rotation_matrix(yaw, (0, 0, 1), (5, 2, 0))
    reduced = Hull(egg().apply_transform(pose), max_triangles=400).mesh.apply_transform(np.linalg.inv(pose))
    centres = reduced.triangles_center
    assert KDTree(centres).query(centres * (1, -1, 1))[0].max() < 1e-9


@pytest.mark.parametrize("limit", [4, 12, 60, 500])
def test_volume_and_centroid_are_kept_exactly(limit):
    lopsided = egg()
    lopsided.vertices[:, 1] += 0.05 * lopsided.vertices[:, 0] ** 2
    reduced = Hull(lopsided, max_triangles=limit).mesh
    assert reduced.is_volume
    assert len(reduced.faces) <= max(limit, 12)
    assert reduced.volume == pytest.approx(lopsided.volume, rel=1e-12)
    assert reduced.center_mass == pytest.approx(lopsided.center_mass, abs=1e-12)


def test_a_reduced_sphere_stays_smooth():
    reduced = Hull(trimesh.creation.icosphere(5)).mesh
    radial = trimesh.unitize(reduced.triangles_center)
    tilt = np.arccos(np.clip((reduced.face_normals * radial).sum(axis=1), -1, 1))
    assert np.sqrt(np.average(tilt**2, weights=reduced.area_faces)) < np.radians(2.0)
    assert reduced.area == pytest.approx(4 * np.pi, rel=0.002)


def test_a_finely_divided_box_stays_the_very_box():
    reduced = Hull(cuboid((2, 1, 0.5)).subdivide(iterations=4)).mesh
    assert len(reduced.faces) <= 2000
    assert reduced.extents == pytest.approx([2, 1, 0.5], rel=1e-6)


def test_many_parts_are_not_thrown_away_to_meet_the_limit():
    hull = Hull(together(*(cuboid(at=(2 * i, 0, 0)) for i in range(40))), max_triangles=50)
    assert hull.volume == pytest.approx(40.0)
    assert len(hull.mesh.split()) == 40
    assert "the fewest that hold its shape" in hull.changes[-1]


def test_a_hull_is_never_reduced_again():
    hull = Hull(egg(), max_triangles=None)
    assert as_hull(hull, max_triangles=100) is hull
    assert len(hull.mesh.faces) == 5120
