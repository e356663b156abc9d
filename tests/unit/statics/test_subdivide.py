import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.subdivide import subdivide


def edge_lengths(solid):
    return np.linalg.norm(solid.triangles - np.roll(solid.triangles, 1, axis=1), axis=2)


@pytest.mark.parametrize("seed", range(8))
def test_the_surface_stays_the_same_and_closed(seed):
    rng = np.random.default_rng(seed)
    shapes = [convex_hull(rng.normal(size=(12, 3))), primitives.cylinder(0.3, 2.0), primitives.box((3, 1, 1))]
    solid, budget = shapes[seed % 3], int(rng.integers(300, 1500))

    fine, parents = subdivide(solid, 0.05, budget)

    assert len(solid.faces) < len(fine.faces) <= budget
    summed = np.zeros_like(solid.area_vectors)
    np.add.at(summed, parents, fine.area_vectors)
    np.testing.assert_allclose(summed, solid.area_vectors, atol=1e-12)
    assert (np.einsum("ij,ij->i", fine.area_vectors, solid.area_vectors[parents]) > 0).all()
    assert fine.volume == pytest.approx(solid.volume, rel=1e-12)
    sides = {(a, b) for face in fine.faces.tolist() for a, b in zip(face, face[1:] + face[:1], strict=True)}
    assert len(sides) == 3 * len(fine.faces)
    assert sides == {(b, a) for a, b in sides}


def test_no_edge_is_left_over_the_limit():
    fine, _ = subdivide(primitives.box((2, 1, 0.5)), 0.2, 100_000)
    assert 0.1 < edge_lengths(fine).max() <= 0.2


def test_a_tight_budget_goes_to_the_longest_edges():
    # The four new faces halve the diagonals of the deck and the bottom; next longest are the sides'.
    fine, _ = subdivide(primitives.box((2, 1, 0.5)), 0.01, 17)
    assert len(fine.faces) == 16
    assert edge_lengths(fine).max() == pytest.approx(np.hypot(2, 0.5))


@pytest.mark.parametrize("extents", [(2, 1, 0.5), (1, 1, 1), (4, 1, 1), (1.3, 0.7, 0.6)])
@pytest.mark.parametrize("budget", [200, 333, 600])
def test_a_box_gets_patches_with_its_own_symmetry(extents, budget):
    turn = Rotation.random(random_state=0).as_matrix()
    fine, _ = subdivide(primitives.box(extents).transformed(turn, np.zeros(3)), 0.01, budget)
    centers = fine.triangles.mean(axis=1) @ turn
    for mirror in 1 - 2 * np.eye(3):
        assert KDTree(centers).query(centers * mirror)[0].max() < 1e-12


@pytest.mark.parametrize(("max_edge", "budget"), [(np.inf, 1000), (0.01, 5)])
def test_a_solid_with_nothing_to_split_is_returned_itself(max_edge, budget):
    box = primitives.box((1, 1, 1))
    same, parents = subdivide(box, max_edge, budget)
    assert same is box
    assert parents.tolist() == list(range(12))
