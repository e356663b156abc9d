"""Lift acts across the flow, and does no work at any step."""

import numpy as np
import pybullet as p
import pytest
from drag_rig import DEEP, block, directions
from rig import RHO, G, kinetic_energy, turned
from trimesh.transformations import rotation_matrix

import pybullet_hydro as hydro

PLATE = (0.5, 1.0, 0.0005)
ONLY_LIFT = {"forces": [hydro.Lift(2.0)], "added_mass": None}


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, -20])
@pytest.mark.parametrize("coefficients", [1.2, (3.0, 9.0, 0.5)])
def test_a_thin_plate_follows_the_formula(tank, degrees, coefficients):
    water, a = tank(), np.radians(degrees)
    body = water.box(PLATE, 1.0, DEEP, turned(pitch=-degrees), forces=[hydro.Lift(coefficients)])
    water.launch(body, (3, 0, 0))
    coefficient = np.sum(np.multiply(coefficients, [np.cos(a) ** 2, 0.0, np.sin(a) ** 2]))
    expected = 0.5 * RHO * coefficient * 0.5 * 3**2 * np.sin(a) * np.cos(a)
    np.testing.assert_allclose(water.force(body, "lift"), (0, 0, expected), rtol=0.002, atol=1e-3)


def test_a_sphere_has_none_and_flies_straight(tank):
    water = tank(gravity=0, rate=30)
    body = water.sphere(0.2, 100, DEEP, **ONLY_LIFT)
    for way in directions(10):
        water.launch(body, 2 * way, (1, -4, 2))
        np.testing.assert_allclose(water.sim.report(body).components["lift"], 0.0, atol=1e-6)
    water.run(1.0)
    np.testing.assert_allclose(water.velocity(body), 2 * way, atol=1e-6)


def test_a_rod_that_slides_sideways_is_not_set_rolling(tank):
    water = tank(gravity=0)
    body = water.body(water.shape(p.GEOM_CYLINDER, radius=0.1, height=1.0), 5.0, DEEP, **ONLY_LIFT)
    water.launch(body, (2, 0, 0), (0, 0, 0.1))
    water.run(0.3)
    assert water.spin(body)[2] == pytest.approx(0.1)


def test_the_blades_of_a_rotor_lift(tank):
    water, a = tank(), np.radians(5)
    blade = block((1.0, 0.1, 0.0001), (0.7, 0, 0)).apply_transform(rotation_matrix(a, (1, 0, 0)))
    rotor = blade + blade.copy().apply_transform(rotation_matrix(np.pi, (0, 0, 1)))
    body = water.hull(rotor + block((0.38, 0.05, 0.0001)), 1.0, DEEP, **ONLY_LIFT)
    water.launch(body, (0, 0, 0), (0, 0, 4))
    # Twice the integral of rho/2 Cl c (omega r)^2 sin a cos a, from 0.2 to 1.2 m.
    expected = RHO * 2.0 * 0.1 * 4**2 * (1.2**3 - 0.2**3) / 3 * np.sin(a) * np.cos(a)
    assert water.force(body, "lift")[2] == pytest.approx(expected, rel=0.02)


def test_only_the_wet_part_of_a_rudder_lifts(tank):
    water = tank(hydro.Water(current=(-3, 0, 0)))
    body = water.box((0.5, 0.0005, 1.0), 0.1, (0, 0, 0.2), turned(yaw=20), **ONLY_LIFT)
    expected = 0.5 * RHO * 2.0 * 0.5 * 0.3 * 3**2 * np.sin(np.radians(40)) / 2
    np.testing.assert_allclose(water.force(body, "lift"), (0, expected, 0), rtol=0.002, atol=1e-3)


def test_a_fin_behind_another_still_lifts(tank):
    water, a = tank(), np.radians(20)
    fins = block(PLATE) + block(PLATE, (-2 * np.cos(a), 0, 2 * np.sin(a)))
    body = water.hull(fins, 1.0, DEEP, turned(pitch=-20), **ONLY_LIFT)
    water.launch(body, (1, 0, 0))
    assert water.force(body, "lift")[2] == pytest.approx(RHO * np.sin(a) * np.cos(a), rel=0.002)


def test_lift_does_no_work_in_any_motion(tank):
    water, random = tank(), np.random.default_rng(2)
    body = water.barge((0, 0, 0), turned(20, 10, 0), forces=[hydro.Lift((1, 2, 3))])
    for twist in random.normal(size=(20, 2, 3)):
        water.launch(body, *twist)
        wrench = np.array(water.sim.report(body).components["lift"])
        assert abs(np.vdot(wrench, twist)) < 1e-9 * np.linalg.norm(wrench)


@pytest.mark.parametrize("rate", [30, 240])
@pytest.mark.parametrize("mass", [0.005, 0.5, 50.0])
@pytest.mark.parametrize(("degrees", "spin"), [(20, 0.0), (80, 0.0), (45, 3.0)])
def test_a_plate_of_any_mass_gains_no_energy(tank, rate, mass, degrees, spin):
    water = tank(gravity=0, rate=rate)
    body = water.box(PLATE, mass, DEEP, turned(pitch=-degrees), **ONLY_LIFT)
    water.launch(body, (3, 0, 0), spin * np.array([0.6, 0.48, 0.64]))
    start, later = kinetic_energy(water, body), water.run(2.0, lambda: kinetic_energy(water, body))
    assert later.max() < 1.001 * start
    assert later[-1] > (0.5 if spin else 0.999) * start
    if not spin:  # It ends up sliding along its own plane.
        assert abs(water.velocity(body) @ water.rotation(body)[:, 2]) < 0.01


def test_a_light_plate_thrown_any_way_gains_no_energy(tank):
    water, random = tank(gravity=0, rate=30), np.random.default_rng(0)
    for _ in range(30):
        attitude = turned(*random.uniform(-180, 180, 3))
        body = water.box(
            PLATE, 10 ** random.uniform(-3, 0), DEEP, attitude, forces=[hydro.Lift(6)], added_mass=None
        )
        water.launch(body, *(3 * random.normal(size=(2, 3))))
        start = kinetic_energy(water, body)
        water.run(1.0)
        assert kinetic_energy(water, body) < 1.002 * start
        water.call(p.removeBody, body)


@pytest.mark.parametrize("added_mass", [None, "auto"])
@pytest.mark.parametrize("rate", [30, 1000])
def test_a_light_plate_glides_at_its_ratio_of_lift_to_drag(tank, rate, added_mass):
    water = tank(rate=rate)
    forces = [hydro.Lift(3.0), hydro.Drag(1.0)]
    body = water.box(PLATE, 0.5, DEEP, turned(pitch=40), forces=forces, added_mass=added_mass)
    water.call(p.changeDynamics, body, -1, localInertiaDiagonal=(1e9, 1e9, 1e9))
    water.run(10.0)
    # The forces of the formulas balance its weight in water.
    velocity, (edge, _, face) = water.velocity(body), water.rotation(body).T
    way, pressure = velocity / np.linalg.norm(velocity), 0.5 * RHO * velocity @ velocity
    force = np.zeros(3)
    for normal, area in ((face, 0.5), (edge, 0.0005)):
        sine = normal @ way
        force -= pressure * area * (abs(sine) * way + 3.0 * sine * (normal - sine * way))
    np.testing.assert_allclose(force, (0, 0, 0.25 * G), atol=0.01 * 0.25 * G)


def test_a_light_vane_on_a_post_swings_into_the_current(tank):
    water = tank(hydro.Water(current=(np.cos(0.5), np.sin(0.5), 0)), rate=30)
    vane = (0.01, water.shape(p.GEOM_BOX, halfExtents=(0.1, 0.0005, 0.1), collisionFramePosition=(0.3, 0, 0)))
    hinge = (-1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0, 0), (0.3, 0, 0))
    body = water.jointed((0, -1), [(*vane, *hinge)], DEEP, **ONLY_LIFT)
    angles = water.run(4.0, lambda: p.getJointState(body, 0, water.client)[0])
    assert angles[-1] == pytest.approx(0.5, abs=0.005)
    assert angles.max() < 0.505
