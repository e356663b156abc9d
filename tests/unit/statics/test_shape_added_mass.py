import subprocess
import sys

import numpy as np
import pytest
import trimesh
from reference import data_table
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from pybullet_hydro.core.cache.disk import forget
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.bem import potential_flow
from pybullet_hydro.geometry.bem.added_mass import solved_added_mass
from pybullet_hydro.geometry.booleans import convex_hull, union
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import edges_of, split_edges

ORIGIN = np.zeros(3)


@pytest.fixture(autouse=True)
def no_stored_results(tmp_path, monkeypatch):
    """The shape cache gets an empty folder; compiled kernels stay where they were at import."""
    monkeypatch.setenv("PYBULLET_HYDRO_CACHE", str(tmp_path))
    forget()


def moved(solid, *offset):
    return solid.transformed(np.eye(3), np.array(offset, float))


def lamb_spheroid(ratio):
    """Lamb's closed forms, for semi-axes (ratio, 1, 1)."""
    e = np.sqrt(1 - ratio**-2.0)
    log = np.log((1 + e) / (1 - e))
    alpha, beta = 2 * (1 - e**2) / e**3 * (log / 2 - e), 1 / e**2 - (1 - e**2) / (2 * e**3) * log
    pitch = (
        e**4 * (beta - alpha) / ((2 - e**2) * (2 * e**2 - (2 - e**2) * (beta - alpha))) * (1 + ratio**2) / 5
    )
    across = beta / (2 - beta)
    return 4 / 3 * np.pi * ratio * np.array([alpha / (2 - alpha), across, across, 0, pitch, pitch])


def unevenly_split(solid, seed):
    rng = np.random.default_rng(seed)
    for _ in range(3):
        edges = edges_of(solid.vertices, solid.faces)
        chosen = np.flatnonzero(rng.random(len(edges.ends)) < 0.3)
        shares = rng.uniform(0.05, 0.95, len(chosen))
        solid = Solid(*split_edges(solid.vertices, solid.faces, edges, chosen, shares=shares)[:2])
    return solid


@pytest.mark.parametrize("radius", [0.005, 150.0])
def test_a_sphere_carries_half_its_displacement_and_spins_freely(radius):
    matrix = solved_added_mass(primitives.sphere(radius)) / (4 / 3 * np.pi * radius**3)
    np.testing.assert_allclose(matrix[:3, :3], 0.5 * np.eye(3), atol=0.002)
    assert np.abs(matrix[3:, 3:]).max() < 1e-3 * 0.4 * radius**2


@pytest.mark.parametrize("ratio", [2, 6])
def test_spheroids_follow_lamb(ratio):
    matrix = solved_added_mass(primitives.sphere(1.0).transformed(np.diag([ratio, 1.0, 1.0]), ORIGIN))
    np.testing.assert_allclose(matrix, np.diag(lamb_spheroid(ratio)), rtol=0.01, atol=5e-4 * 4.19 * ratio)


def test_a_mesh_too_fine_to_solve_is_reduced():
    ball = trimesh.creation.icosphere(5)
    matrix = solved_added_mass(Solid(ball.vertices * [2, 1, 1], np.array(ball.faces)))
    np.testing.assert_allclose(matrix, np.diag(lamb_spheroid(2)), rtol=0.01, atol=0.005)


def test_a_cube_carries_the_same_in_every_direction():
    np.testing.assert_allclose(
        solved_added_mass(primitives.box((1, 1, 1)))[:3, :3], 0.64 * np.eye(3), atol=0.01
    )


@pytest.mark.parametrize("thickness", [1e-2, 1e-3, 1e-5])
def test_a_thin_disc_follows_lamb(thickness):
    heave, roll, pitch = solved_added_mass(primitives.cylinder(1.0, 2 * thickness)).diagonal()[2:5]
    assert 0.97 < heave / (8 / 3) < 1.08
    assert [roll, pitch] == pytest.approx([16 / 45] * 2, rel=0.04)


def test_thin_plates_follow_the_handbook():
    for ratio, coefficient in data_table("reference/added_mass_tables/rectangular_plate.csv")[:-1]:
        matrix = solved_added_mass(primitives.box((1, ratio, 0.01)))
        assert 0.97 < matrix[2, 2] / (coefficient * np.pi / 4 * ratio) < 1.08
        assert matrix[0, 0] < 0.05 * 0.01 * ratio


@pytest.mark.parametrize("thickness", [1e-2, 1e-4])
def test_a_disc_whose_two_sides_are_meshed_differently_does_not_leak(thickness):
    rng, count = np.random.default_rng(0), 40
    rim = np.exp(2j * np.pi * np.arange(count) / count)
    vertices, faces = [], []
    for side, start in ((1, 0), (-1, 2 * count)):
        points = np.append(rim, 0.9 * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count)))
        vertices.append(np.column_stack([points.real, points.imag, np.full(2 * count, side * thickness)]))
        faces.append(Delaunay(vertices[-1][:, :2]).simplices[:, ::side] + start)
    here, after = np.arange(count), (np.arange(count) + 1) % count
    faces += [np.c_[after, here, here + 2 * count], np.c_[after, here + 2 * count, after + 2 * count]]
    assert 0.97 < solved_added_mass(Solid(np.vstack(vertices), np.vstack(faces)))[2, 2] / (8 / 3) < 1.08


def test_a_finned_section_follows_slender_body_theory():
    # Per length, a circle of radius a with fins out to s carries pi (s^2 - a^2 + a^4 / s^2) across them.
    a, s, length = 0.1, 0.2, 12.0
    matrix = solved_added_mass(
        union([primitives.cylinder(a, length), primitives.box((2 * s, 0.001, length))])
    )
    assert matrix[1, 1] == pytest.approx(np.pi * (s**2 - a**2 + a**4 / s**2) * length, rel=0.06)
    assert matrix[0, 0] == pytest.approx(np.pi * a**2 * length, rel=0.03)


def test_two_spheres_shelter_each_other_in_line_and_not_abreast():
    # Each sits in the other's dipole field: exact to the first order in (radius / distance)^3.
    pair = union([moved(primitives.sphere(1.0), x, 0, 0) for x in (0, 4)])
    in_line, abreast = solved_added_mass(pair).diagonal()[:2] / (4 / 3 * np.pi)
    assert [in_line, abreast] == pytest.approx([1 - 3 / 64, 1 + 1.5 / 64], abs=0.002)


def test_unequal_parts_far_apart_couple_as_point_masses_do():
    pair = union([primitives.sphere(1.0), moved(primitives.cylinder(1.0, 0.002), 20, 0, 0)])
    sphere, disc = -pair.centroid[0], 20 - pair.centroid[0]
    heave_pitch = -(2 / 3 * np.pi * sphere + 8 / 3 * disc)  # Pitching about +y lowers the +x end.
    assert solved_added_mass(pair)[2, 4] == pytest.approx(heave_pitch, rel=0.02)


@pytest.mark.parametrize("extents", [(2, 1, 0.5), (1, 1, 1), (4, 1, 1), (1, 2, 0.01)])
def test_a_box_has_no_couplings_however_it_is_meshed_or_turned(extents):
    turn = Rotation.random(random_state=3).as_matrix()
    matrix = solved_added_mass(
        unevenly_split(primitives.box(extents), 0).transformed(turn, np.array([1e3, 2, 3]))
    )
    matrix = np.kron(np.eye(2), turn.T) @ matrix @ np.kron(np.eye(2), turn)
    np.testing.assert_allclose(matrix, np.diag(matrix.diagonal()), atol=1e-8 * matrix.max())
    np.testing.assert_allclose(matrix, solved_added_mass(primitives.box(extents)), atol=0.01 * matrix.max())


def test_a_propeller_keeps_the_coupling_of_surge_and_roll():
    # Small blades pitched at 45 degrees and far apart: each has added mass along its own normal only.
    blade = primitives.box((0.1, 0.1, 0.001))
    turns = [Rotation.from_euler("yx", [np.pi / 4, k * np.pi / 4]).as_matrix() for k in range(8)]
    matrix = solved_added_mass(union([blade.transformed(turn, turn[:, 1]) for turn in turns]))
    assert matrix[0, 3] == pytest.approx(8 * 0.5 * 0.579 * np.pi / 4 * 0.1**3, rel=0.08)


@pytest.mark.parametrize("seed", range(6))
def test_any_solid_gets_a_matrix_that_stores_energy_and_turns_with_it(seed):
    rng = np.random.default_rng(seed)
    solid = convex_hull(rng.normal(size=(rng.integers(4, 30), 3)) * 10 ** rng.uniform(-2, 1, 3))
    turn = Rotation.random(random_state=seed).as_matrix()
    matrix, both = solved_added_mass(solid), np.kron(np.eye(2), turn)

    assert (matrix == matrix.T).all()
    assert np.linalg.eigvalsh(matrix).min() > -1e-12 * matrix.max()
    turned = both.T @ solved_added_mass(solid.transformed(turn, rng.normal(size=3))) @ both
    assert (np.abs(turned - matrix) < 0.01 * np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))).all()


@pytest.mark.parametrize("share", [0.0, 1e-12, 1e-6])
def test_faces_with_no_area_change_nothing(share):
    box = primitives.box((2, 1, 0.5))
    edges = edges_of(box.vertices, box.faces)
    slivered = Solid(*split_edges(box.vertices, box.faces, edges, np.arange(0, 18, 3), shares=share)[:2])
    np.testing.assert_allclose(solved_added_mass(slivered), solved_added_mass(box), rtol=0.02, atol=1e-9)


def test_scaled_and_moved_copies_share_one_solve(monkeypatch):
    small = solved_added_mass(primitives.box((0.3, 0.7, 1.1)))
    monkeypatch.delattr(potential_flow, "panel_added_mass")
    large = solved_added_mass(moved(primitives.box((3, 7, 11)), 5, 6, 7))
    np.testing.assert_allclose(large.diagonal(), small.diagonal() * np.repeat([1e3, 1e5], 3))


def test_a_stored_result_needs_no_solver_and_no_heavy_import(monkeypatch):
    monkeypatch.setattr("pybullet_hydro.core.cache.disk._SLOW_SECONDS", 0.0)
    solved_added_mass(primitives.box((1, 2, 3)))
    script = (
        "import sys; from pybullet_hydro.geometry import primitives;"
        "from pybullet_hydro.geometry.bem import added_mass;"
        "before = set(sys.modules); added_mass.solved_added_mass(primitives.box((1, 2, 3)));"
        "print([name for name in set(sys.modules) - before if name.startswith(('scipy', 'pybullet_hydro'))],"
        "'trimesh' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[] False"
