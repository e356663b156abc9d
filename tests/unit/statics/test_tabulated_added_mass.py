"""The tables of primitives' added mass, against published values and against the panel method."""

import numpy as np
import pytest
import tabulate_added_mass
from reference import data_table
from scipy.spatial.transform import Rotation

from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.bem import added_mass as module
from pybullet_hydro.geometry.bem.added_mass import added_mass, solved_added_mass
from pybullet_hydro.geometry.bem.tabulated import ROUND, tabulated_added_mass
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.subdivide import subdivide


def diagonal(solid):
    return tabulated_added_mass(solid).diagonal()


def test_a_cube_and_a_thin_disc_follow_theory():
    assert diagonal(primitives.box((2, 2, 2)))[:3] == pytest.approx([0.64 * 8] * 3, rel=0.01)
    assert diagonal(primitives.cylinder(1.0, 0.002))[2:5] == pytest.approx(
        [8 / 3, 16 / 45, 16 / 45], rel=0.015
    )


def test_long_bars_approach_their_sections():
    # Per length, a square of side 2a carries 4.754 a^2 and 0.725 a^4 (Newman), and a circle pi a^2.
    roll, sway = diagonal(primitives.box((400, 2, 2)))[[3, 1]] / 400
    assert (sway, roll) == pytest.approx((4.754, 0.725), rel=0.015)
    for make in ROUND.values():
        assert diagonal(make(1.0, 400.0))[0] / 400 == pytest.approx(np.pi, rel=0.01)


def test_thin_plates_follow_the_handbook():
    for ratio, coefficient in data_table("reference/added_mass_tables/rectangular_plate.csv")[:-1]:
        heave = diagonal(primitives.box((1, ratio, 0.001)))[2]
        assert heave == pytest.approx(coefficient * np.pi / 4 * ratio, rel=0.015)


@pytest.mark.parametrize(
    ("kind", "ratios"),
    [
        *(("box", each) for each in [(1.15, 1.3), (3.0, 2.5), (9.0, 1.1), (2.0, 300.0)]),
        *(("cylinder", (each,)) for each in (0.03, 0.7, 1.05, 40.0)),
        *(("capsule", (each,)) for each in (0.2, 7.0)),
    ],
)
def test_between_the_nodes_it_is_nearer_a_fine_solve_than_a_load_could_come(kind, ratios):
    solid = primitives.box((ratios[0], 1, 1 / ratios[1])) if kind == "box" else ROUND[kind](0.5, ratios[0])
    fine, ours = tabulate_added_mass.solved(kind, ratios), diagonal(solid)
    assert ours == pytest.approx(fine, rel=0.002)
    # The method gives a lower bound, but for its quadrature. A round shape's spin moves next to no water.
    terms = slice(6 if kind == "box" else 5)
    shortfall = 1.0 - solved_added_mass(solid).diagonal()[terms] / ours[terms]
    assert -0.002 < shortfall.min() <= shortfall.max() < 0.1


@pytest.mark.parametrize(
    "solid",
    [subdivide(primitives.box((1, 3, 2)), 1.0, 200)[0], primitives.cylinder(1, 3), primitives.capsule(1, 3)],
)
def test_a_turned_and_scaled_primitive_needs_no_solve(solid, monkeypatch):
    upright, turn = solved_added_mass(solid), Rotation.random(random_state=1).as_matrix()
    monkeypatch.delattr(module, "solved_added_mass")
    both = np.kron(np.diag([2**1.5, 2**2.5]), turn)
    found = added_mass(solid.transformed(2 * turn, np.array([5.0, 6.0, 7.0])))
    np.testing.assert_allclose(
        found, both @ upright @ both.T, atol=0.04 * found.max()
    )  # The solve is 3% low.


def test_other_shapes_and_extreme_proportions_are_left_to_the_solver():
    box, cylinder = primitives.box((1, 2, 3)), primitives.cylinder(1, 3)
    sheared = box.transformed(np.array([[1, 0.01, 0], [0, 1, 0], [0, 0, 1]]), np.zeros(3))
    oval = Solid(cylinder.vertices * (1, 1.01, 1), cylinder.faces)
    for solid in (sheared, oval, primitives.box((1, 1, 1e-4)), primitives.cylinder(1, 1e3)):
        assert tabulated_added_mass(solid) is None
