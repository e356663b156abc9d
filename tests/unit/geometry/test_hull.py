import time
import tracemalloc

import numpy as np
import pytest
import trimesh
from mesh_samples import cuboid, inside_out, mesh_of, together, unshared

from pybullet_hydro.core.cache import disk
from pybullet_hydro.core.errors import HydroError, MeshError
from pybullet_hydro.geometry import prepare
from pybullet_hydro.geometry.hull import Hull

pytestmark = pytest.mark.usefixtures("fresh_caches")


@pytest.mark.parametrize("scale", [(2, 3, 0.5), (-2, 3, 0.5), (-2, -3, 0.5), -(3 ** (1 / 3))])
def test_a_scaled_cube_displaces_the_product_mirrored_or_not(scale):
    hull = Hull(cuboid(at=(1, 1, 1)), scale=scale)
    assert hull.volume == pytest.approx(3.0)
    assert hull.mesh.center_mass == pytest.approx(np.ones(3) * scale)
    assert hull.changes == ()


@pytest.mark.parametrize(("up", "height"), [("x", 2.0), ("Y", 6.0), ("z", 12.0)])
def test_scale_is_along_the_files_axes_and_up_turns_afterwards(up, height):
    hull = Hull(cuboid(at=(1, 2, 3)), scale=(2, 3, 4), up=up)
    assert hull.mesh.center_mass[2] == pytest.approx(height)
    assert hull.changes == ()


def test_the_users_mesh_and_the_hull_share_nothing():
    mesh = inside_out(cuboid())
    vertices, faces = mesh.vertices.copy(), mesh.faces.copy()
    hull = Hull(mesh)
    np.testing.assert_array_equal(mesh.vertices, vertices)
    np.testing.assert_array_equal(mesh.faces, faces)
    mesh.vertices *= 2
    hull.mesh.vertices[:] = 0
    assert hull.mesh.volume == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"scale": 0}, "none of them zero"),
        ({"scale": (1, 2)}, "one number or three"),
        ({"scale": np.nan}, "finite"),
        ({"scale": 1e19}, "Check its scale"),
        ({"up": "north"}, '"x", "y", "z"'),
        ({"open_top": "no"}, "True or False"),
        ({"max_triangles": 0}, "at least 4"),
        ({"opentop": True}, "Did you mean 'open_top'"),
    ],
)
def test_bad_options_say_what_to_do(options, cure):
    with pytest.raises(HydroError, match=cure):
        Hull(cuboid(), **options)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (trimesh.Trimesh(), "no triangles"),
        (mesh_of(cuboid().vertices * (1, 1, 0), cuboid().faces), "flat"),
        (mesh_of(cuboid().vertices * 0, cuboid().faces), "flat"),
        (mesh_of(cuboid().vertices * (1, 1, np.nan), cuboid().faces), "NaN"),
        (mesh_of(np.vstack([np.eye(3), -np.eye(3)]), [(0, 1, 2), (3, 4, 5)]), "encloses no volume"),
    ],
)
def test_a_mesh_of_no_volume_is_refused(mesh, cause):
    with pytest.raises(MeshError, match=cause):
        Hull(mesh)


def test_something_that_is_no_mesh_is_refused():
    with pytest.raises(HydroError, match="path of a mesh file"):
        Hull([1, 2, 3])


def test_a_spheres_added_mass_about_a_point_on_its_side():
    # Half the displaced mass acts at the centre, 2 m along -x: yawing moves it toward -y.
    ball = Hull(trimesh.creation.icosphere(2))
    matrix = ball.added_mass(density=1025, about=(2, 0, 0)) / (0.5 * 1025 * ball.volume)
    assert [matrix[1, 1], matrix[1, 5], matrix[2, 4], matrix[5, 5]] == pytest.approx([1, -2, 2, 4], rel=0.03)
    with pytest.raises(HydroError, match="density"):
        ball.added_mass(density=-1)


def test_a_catamarans_floats_hide_each_other_from_the_side():
    hull = Hull(together(cuboid((2, 0.2, 0.3), (0, -0.5, 0)), cuboid((2, 0.2, 0.3), (0, 0.5, 0))))
    assert hull.projected_area((0, -7, 0)) == pytest.approx(0.6, rel=1e-3)
    with pytest.raises(HydroError, match="must not be zero"):
        hull.projected_area((0, 0, 0))


@pytest.fixture
def repairs(monkeypatch):
    """Counts the repairs made, and has every one of them count as slow."""
    calls, repair = [], prepare.repair
    monkeypatch.setattr(prepare, "repair", lambda *args: calls.append(1) or repair(*args))
    monkeypatch.setattr(disk, "_SLOW_SECONDS", -1.0)
    return calls


def test_equal_shapes_are_prepared_once_even_across_runs(repairs):
    first = Hull(inside_out(cuboid()))
    Hull(inside_out(cuboid()))
    disk.forget()
    again = Hull(inside_out(cuboid()))
    assert len(repairs) == 1
    assert again.changes == first.changes != ()
    assert Hull(inside_out(cuboid()), scale=2).volume == pytest.approx(8.0)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:300], lambda data: data.replace(b"\xe0?", b"\xf0?")]
)
def test_a_damaged_cache_costs_only_time(fresh_caches, repairs, damage):
    Hull(cuboid())
    for path in fresh_caches.rglob("*.npz"):
        path.write_bytes(damage(path.read_bytes()))
    disk.forget()
    assert Hull(cuboid()).volume == pytest.approx(1.0)
    assert len(repairs) == 2


def test_an_unwritable_cache_costs_only_time(fresh_caches, repairs):
    fresh_caches.write_text("a file where the folder should be")
    assert Hull(cuboid()).volume == pytest.approx(1.0)


def test_both_caches_are_bounded(fresh_caches, repairs, monkeypatch):
    monkeypatch.setattr(disk, "_MEMORY_BYTES", 10_000)
    monkeypatch.setattr(disk, "_DISK_BYTES", 10_000)
    for side in (*range(1, 21), 1):
        Hull(cuboid(), scale=side)
    assert len(repairs) == 21
    assert sum(path.stat().st_size for path in fresh_caches.rglob("*.npz")) <= 10_000


def test_time_and_memory_grow_about_linearly():
    costs = []
    for rings in (20, 70, 220):  # The first only loads the libraries.
        torus = unshared(trimesh.creation.torus(1.0, 0.3, rings, rings))
        holed = mesh_of(torus.vertices, torus.faces[5:])
        tracemalloc.start()
        start = time.process_time()
        Hull(holed)
        costs.append(np.array([time.process_time() - start, tracemalloc.get_traced_memory()[1]]) / rings**2)
        tracemalloc.stop()
    assert (costs[2] < 2.5 * costs[1]).all()
