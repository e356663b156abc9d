"""Fast entries, where water piles up against a sloping bottom."""

import numpy as np
import pytest
import trimesh
from rig import RHO
from validation.cones import peak_force

import pybullet_hydro as hydro

# Boom, Truscott, Fish and Habtour (2025): deadrise, speed, peak force coefficient, and our tolerance.
CONES = [
    (65, 4.429, 0.402, 0.3),
    (50, 4.429, 0.915, 0.3),
    (45, 2.215, 1.331, 0.3),
    (30, 3.132, 2.68, 0.3),
    (10, 2.215, 7.686, 0.5),
    (10, 4.429, 7.74, 0.5),
]


@pytest.mark.parametrize(("deadrise", "speed", "measured", "tolerance"), CONES)
def test_a_cones_peak_force_is_the_measured_one(deadrise, speed, measured, tolerance):
    assert peak_force(deadrise, speed, 0.589) == pytest.approx(measured, rel=tolerance)


@pytest.mark.parametrize("deadrise", [10, 20, 30])
def test_a_long_wedge_feels_wagners_force(tank, deadrise):
    """At a steady speed V: pi (pi / 2b - 1)^2 rho V^2 h for each metre, at the depth h (Wagner, 1932)."""
    water, angle = tank(), np.radians(deadrise)
    outline = [(0, 0), (0.5, 0.5 * np.tan(angle)), (0.5, 0.5)]
    points = [(x, side * y, z) for x in (-5, 5) for side in (-1, 1) for y, z in outline]
    depth = 0.2 * np.tan(angle)
    wedge = water.hull(trimesh.convex.convex_hull(points), 1e5, (0, 0, -depth))
    water.launch(wedge, (0, 0, -3))
    expected = 10 * np.pi * (0.5 * np.pi / angle - 1) ** 2 * RHO * 3**2 * depth
    assert water.force(wedge, "slamming")[2] == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("rate", [30, 1000])
@pytest.mark.parametrize("nose", [0.03, 0.1, 0.3])
def test_pile_up_moves_the_momentum_in_time_and_does_not_count_it_twice(tank, rate, nose):
    water = tank(rate=rate, gravity=0)
    hull = hydro.Hull(trimesh.creation.revolve([(0, 0), (0.2, nose), (0.2, 0.4), (0, 0.4)], sections=16))
    carried = hull.added_mass()[2, 2]
    cone = water.hull(hull, 2 * carried, (0, 0, 0.01), forces=[hydro.Slamming()])
    water.launch(cone, (0, 0, -3))
    water.run(0.4)
    assert water.velocity(cone)[2] == pytest.approx(-2, rel=0.06)


def test_a_float_that_starts_at_the_surface_raises_no_pile(tank):
    water, without = tank(), [force for force in hydro.DEFAULT_FORCES if force != hydro.Slamming()]
    balls = water.sphere(0.15, 500, (0, 0, 0.1)), water.sphere(0.15, 500, (1, 0, 0.1), forces=without)
    heights = water.run(1, lambda: [water.position(ball)[2] for ball in balls])
    np.testing.assert_allclose(*heights.T, atol=1e-9)
