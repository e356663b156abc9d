import warnings

import numpy as np
import pytest
import trimesh
from mesh_samples import (
    as_manifold,
    as_trimesh,
    cuboid,
    deckless,
    inside_out,
    mesh_of,
    random_pose,
    together,
    tub,
    unshared,
)
from reference import data_file

from pybullet_hydro.core.errors import HydroWarning
from pybullet_hydro.geometry.hull import Hull

pytestmark = pytest.mark.usefixtures("fresh_caches")
CUBE = cuboid()


def square(*corners):
    return mesh_of(corners, [(0, 1, 2), (0, 2, 3)])


def quietly(mesh, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HydroWarning)
        return Hull(mesh, **options)


def finer_on_top():
    top = CUBE.face_normals[:, 2] > 0.5
    return together(deckless(CUBE), mesh_of(CUBE.vertices, CUBE.faces[top]).subdivide().subdivide())


BULKHEAD = square((0, -0.5, -0.5), (0, 0.5, -0.5), (0, 0.5, 0.5), (0, -0.5, 0.5))
HALVES = [cuboid((0.5, 1, 1), (x, 0, 0)) for x in (-0.25, 0.25)]
SKINS = [mesh_of(h.vertices, h.faces[np.abs(h.triangles_center[:, 0]) > 0.01]) for h in HALVES]
SHEETS = [cuboid(np.where(side, 0.1, 1.0), 0.45 * side) for side in (*np.eye(3), *-np.eye(3))]
# Each with its volume and the area that water reaches.
MEANT = {
    "inside out": (inside_out(CUBE), 1, 6),
    "one face flipped": (mesh_of(CUBE.vertices, [CUBE.faces[0, ::-1], *CUBE.faces[1:]]), 1, 6),
    "listed twice": (mesh_of(CUBE.vertices, np.tile(CUBE.faces, (2, 1))), 1, 6),
    "two-sided": (together(CUBE, inside_out(CUBE)), 1, 6),
    "twice, with other diagonals": (together(CUBE, mesh_of(CUBE.vertices * (-1, 1, 1), CUBE.faces)), 1, 6),
    "unshared vertices": (unshared(CUBE), 1, 6),
    "collapsed triangle": (mesh_of(CUBE.vertices, [*CUBE.faces, (0, 1, 1)]), 1, 6),
    "collinear triangle": (
        mesh_of([*CUBE.vertices, CUBE.vertices[:2].mean(0)], [*CUBE.faces, (0, 1, 8)]),
        1,
        6,
    ),
    "T-junctions": (finer_on_top(), 1, 6),
    "overlapping by half": (together(CUBE, cuboid(at=(0.5, 0, 0))), 1.5, 8),
    "apart, one inside out": (together(CUBE, inside_out(cuboid(at=(3, 0, 0)))), 2, 12),
    "touching at an edge": (together(CUBE, cuboid(at=(1, 1, 0))), 2, 12),
    "sealed cavity": (together(CUBE, inside_out(cuboid((0.9, 0.9, 0.9)))), 1, 6),
    "loose bulkhead": (together(CUBE, BULKHEAD), 1, 6),
    "joined bulkhead": (together(*SKINS, BULKHEAD), 1, 6),
    "two rooms": (together(*HALVES), 1, 6),
    "six plates round a loose part": (together(*SHEETS, cuboid((0.2, 0.2, 0.2))), 1, 6),
}


@pytest.mark.parametrize("as_stl", [False, True])
@pytest.mark.parametrize("name", MEANT)
def test_a_mesh_displaces_what_the_user_means_wherever_its_origin_is(name, as_stl):
    mesh, volume, area = MEANT[name]
    mesh = unshared(mesh) if as_stl else mesh
    for offset in (0.0, 10.0, 1e4):
        solid = Hull(mesh_of(mesh.vertices + np.array([offset, 0, 0]), mesh.faces)).mesh
        solid.vertices -= (offset, 0, 0)
        assert solid.is_volume
        assert (solid.volume, solid.area) == pytest.approx((volume, area), rel=1e-9)
    assert Hull(mesh.copy().apply_transform(random_pose(np.random.default_rng(1)))).volume == pytest.approx(
        volume
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["twice, with other diagonals", "two rooms", "touching at an edge"])
def test_parts_that_share_edges_are_told_apart_in_any_order(name, seed):
    rng = np.random.default_rng(seed)
    mesh, volume, area = MEANT[name]
    shuffled = unshared(mesh_of(mesh.vertices, rng.permutation(mesh.faces))).apply_transform(random_pose(rng))
    hull = Hull(shuffled)
    assert (hull.volume, hull.mesh.area) == pytest.approx((volume, area))


def bottle():
    return as_trimesh(
        as_manifold(CUBE)
        - as_manifold(cuboid((0.9,) * 3))
        - as_manifold(cuboid((1, 0.02, 0.02), (0.5, 0, 0)))
    )


CLEAN = {
    "box": cuboid((2, 1, 0.5), (10, 0, 0)),
    "torus": trimesh.creation.torus(1.0, 0.3, 24, 12),
    "two floats": together(cuboid((2, 0.2, 0.3), (0, -0.5, 0)), cuboid((2, 0.2, 0.3), (0, 0.5, 0))),
    "ball in a ring": together(trimesh.creation.torus(1.0, 0.3, 12, 8), trimesh.creation.icosphere(1, 0.5)),
    "thin tub": tub(0.001),
    "bottle": bottle(),
    "foil": cuboid((1, 1, 1e-5)),
}


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_mesh_passes_untouched(name):
    hull = Hull(CLEAN[name])
    assert hull.changes == ()
    np.testing.assert_array_equal(hull.mesh.vertices, CLEAN[name].vertices)
    np.testing.assert_array_equal(hull.mesh.faces, CLEAN[name].faces)


def clean_solid(rng):
    """Return a mesh of one or two overlapping parts, and the volume of their union."""
    shapes = [
        cuboid().subdivide().subdivide(),
        trimesh.creation.icosphere(2, 0.6),
        trimesh.creation.torus(0.6, 0.25, 24, 12),
        trimesh.creation.cylinder(0.4, 1.0, sections=16).subdivide(),
        tub(0.1).subdivide().subdivide(),
    ]
    parts = [shapes[i].copy() for i in rng.integers(len(shapes), size=rng.integers(1, 3))]
    for part in parts:
        part.apply_scale(rng.uniform(0.5, 2.0, 3)).apply_transform(random_pose(rng, 0.5))
    united = sum(map(as_manifold, parts[1:]), as_manifold(parts[0]))
    return together(*parts), sum(shell.volume for shell in as_trimesh(united).split() if shell.volume > 0)


def damaged(mesh, rng, missing):
    faces = mesh.faces[rng.random(len(mesh.faces)) >= missing]
    faces = np.vstack([faces, faces[rng.random(len(faces)) < rng.choice([0, 0.2, 1])]])
    faces = np.where(rng.random((len(faces), 1)) < rng.choice([0, 0.3, 1]), faces[:, ::-1], faces)
    broken = mesh_of(mesh.vertices, rng.permutation(faces)).apply_transform(random_pose(rng))
    if rng.random() < 0.6:
        broken = unshared(broken)
        broken.vertices += rng.choice([0, 1e-7]) * rng.normal(size=broken.vertices.shape)
    return broken


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("missing", "tolerance"), [(0.0, 1e-5), (0.03, 5e-3)])
def test_damaged_solids_get_their_volume_back(seed, missing, tolerance):
    rng = np.random.default_rng(seed)
    mesh, volume = clean_solid(rng)
    scale = 10.0 ** rng.uniform(-2, 2)
    hull = quietly(damaged(mesh, rng, missing), scale=scale, max_triangles=None)
    assert hull.mesh.is_watertight and hull.mesh.is_winding_consistent
    assert hull.volume == pytest.approx(volume * scale**3, rel=tolerance)


def test_a_box_that_lost_any_two_triangles_gets_its_corners_back():
    for first in range(12):
        for second in range(first):
            faces = np.delete(CUBE.faces, [first, second], axis=0)
            assert quietly(mesh_of(CUBE.vertices, faces)).volume == pytest.approx(1.0), (first, second)


@pytest.mark.parametrize(
    ("skin", "volume"),
    [
        (deckless(cuboid((2, 1, 0.5))), 1.0),
        (deckless(cuboid((10, 5, 0.1))), 5.0),
        (deckless(together(*SKINS, BULKHEAD)), 1.0),
        (deckless(as_trimesh(as_manifold(cuboid((3, 3, 1))) - as_manifold(cuboid((1, 1, 2))))), 8.0),
    ],
    ids=["barge", "raft", "with a bulkhead", "with a moonpool"],
)
def test_a_missing_deck_is_capped_with_one_warning(skin, volume):
    with pytest.warns(HydroWarning, match="capped.*open_top=True"):
        hull = Hull(unshared(skin))
    assert hull.volume == pytest.approx(volume)
    deck = hull.mesh.area_faces[hull.mesh.triangles_center[:, 2] > hull.mesh.bounds[1, 2] - 1e-9].sum()
    assert deck == pytest.approx(volume / hull.mesh.extents[2])
    assert any("capped" in change for change in hull.changes)
    assert Hull(unshared(skin)).changes == hull.changes


def test_a_sail_displaces_nothing_and_is_named():
    sail = trimesh.creation.icosphere(3, 2.0)
    sail = mesh_of(sail.vertices + np.array([-1.9, 0, 2]), sail.faces[sail.triangles_center[:, 0] > 1.8])
    with pytest.warns(HydroWarning, match="sheets with no thickness"):
        assert Hull(together(CUBE, sail)).volume == pytest.approx(1.0)


def test_sheets_that_cross_without_meeting_are_rebuilt_around_the_room_they_wall_in():
    walls = [
        mesh_of(CUBE.vertices * np.where(n, 1, 1.1), CUBE.faces[CUBE.face_normals @ n > 0.5])
        for n in (*np.eye(3), *-np.eye(3))
    ]
    crate = together(*walls).apply_scale((4, 2, 1)).apply_transform(random_pose(np.random.default_rng(0)))
    with pytest.warns(HydroWarning, match="rebuilt on a grid"):
        hull = Hull(crate)
    assert hull.mesh.is_volume
    assert hull.volume == pytest.approx(8.0, rel=0.03)


# The space hidden from outside, found by casting 32 rays from each of 262,144 points [m^3].
REAL_FILES = {
    "dinghy.glb": 1.414,
    "eca_a9.stl": 0.07603,
    "fpso.stl": 548_600,
    "heron_base.stl": 0.07115,
    "heron_collision.stl": 0.1628,
    "rexrov.stl": 2.06,
    "rm3_float.stl": 1298,
    "roboboat01.dae": 0.08532,
    "rowboat.gltf": 0.3013,
    "sailing_ship.gltf": 26.13,
    "ship.stl": 266_900,
    "wamv.dae": 1.461,
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_hull_files_become_closed_solids_of_the_right_volume(name):
    hull = quietly(data_file(f"hulls/{name}"))
    assert hull.mesh.is_volume
    assert len(hull.mesh.faces) <= 2000
    # With its open hold, the sailing ship's reference is itself in doubt by -4 to +8%.
    assert hull.volume == pytest.approx(REAL_FILES[name], rel=0.08 if "sailing" in name else 0.03)
