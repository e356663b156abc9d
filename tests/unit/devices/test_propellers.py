import itertools

import numpy as np
import pytest
from device_rig import AHEAD, neutral_ball, propeller, wrench
from reference import data_table

import pybullet_hydro as hydro


def open_water(tank, screw):
    """Return a function from revolutions a second and speed to thrust and torque."""
    water = tank()
    body = neutral_ball(water)
    handle = water.sim.mount(body, screw)

    def loads(rate, speed):
        handle.command = rate
        water.launch(body, (speed, 0, 0))
        found = handle.readouts
        return np.array([found["thrust"], found["torque"]])

    return loads


def coefficients(loads, advance):
    return loads(10, advance * 10 * 0.3) / (1000 * 10**2 * np.array([0.3**4, 0.3**5]))


def test_b4_70_has_the_tabled_coefficients(tank):
    loads = open_water(tank, propeller())
    np.testing.assert_allclose(coefficients(loads, 0.0), (0.4547, 0.06754), rtol=3e-4)
    np.testing.assert_allclose(coefficients(loads, 0.5), (0.2710, 0.04343), rtol=3e-4)


@pytest.mark.parametrize(("pitch", "area", "blades"), [(0.6, 0.35, 3), (1.4, 1.05, 5), (0.9, 0.85, 7)])
def test_other_screws_follow_the_published_polynomial(tank, pitch, area, blades):
    terms = data_table("reference/wageningen_b_series/kt_kq_polynomial.csv", has_text=True).tolist()
    loads = open_water(tank, propeller(pitch_ratio=pitch, area_ratio=area, blades=blades))
    for advance in np.linspace(0, 0.9 * pitch, 7):
        expected = [
            sum(c * advance**j * pitch**s * area**a * blades**z for q, c, j, s, a, z in terms if q == name)
            for name in ("KT", "KQ")
        ]
        np.testing.assert_allclose(coefficients(loads, advance), expected, rtol=1e-3)


@pytest.mark.parametrize("geometry", [(1.0, 0.7, 4), *itertools.product((0.5, 1.4), (0.3, 1.05), (2, 7))])
def test_loads_are_continuous_and_make_no_energy_in_any_quadrant(tank, geometry):
    pitch, area, blades = geometry
    loads = open_water(tank, propeller(pitch_ratio=pitch, area_ratio=area, blades=blades))
    angles = np.radians(np.arange(-180, 183, 1.5))
    rates, speeds = 5 * np.cos(angles) / (0.7 * np.pi * 0.3), 5 * np.sin(angles)
    found = np.array([loads(rate, speed) for rate, speed in zip(rates, speeds, strict=True)])
    assert (2 * np.pi * rates * found[:, 1] > speeds * found[:, 0]).all()
    assert (np.abs(np.diff(found, axis=0)) < 0.08 * np.abs(found).max(axis=0)).all()


def test_astern_stopped_and_windmilling(tank):
    loads = open_water(tank, propeller())
    assert 0.6 < -loads(-10, 0)[0] / loads(10, 0)[0] < 0.9
    # Van Lammeren and others (1969) measured about 0.8 on the disc of a locked B4-70.
    assert -loads(0, 2)[0] / (500 * 2**2 * np.pi * 0.15**2) == pytest.approx(0.8, abs=0.15)
    assert (loads(3, 3) < 0).all()
    assert not loads(0, 0).any()


def test_own_curves_and_a_wake_fraction(tank):
    curves = (0, 0.4, 0.8), (0.4, 0.25, 0.05), (0.05, 0.035, 0.012)
    own = hydro.Propeller(position=(0, 0, 0), direction=AHEAD, diameter=0.3, curves=curves, wake_fraction=0.2)
    np.testing.assert_allclose(coefficients(open_water(tank, own), 0.25), (0.325, 0.0425), rtol=1e-3)


@pytest.mark.parametrize("handedness", [1, -1])
def test_the_hull_is_twisted_against_the_screw(tank, handedness):
    water = tank()
    body = neutral_ball(water)
    handle = water.sim.mount(body, propeller(handedness=handedness, max_rate=10))
    handle.command = 99
    expected = [0.4547 * 1e5 * 0.3**4, 0, 0, -handedness * 0.06754 * 1e5 * 0.3**5, 0, 0]
    np.testing.assert_allclose(wrench(water, body, "propeller"), expected, rtol=1e-3, atol=1e-9)
    assert handle.power == pytest.approx(2 * np.pi * 10 * handle.torque)


def test_a_huge_screw_on_a_light_body_settles_at_its_speed_of_no_thrust(tank):
    water = tank(rate=30)
    body = neutral_ball(water, mass=0.1)
    water.sim.hold(body, free=["surge"])
    handle = water.sim.mount(body, propeller(diameter=1.0))
    handle.command = 2
    speeds = water.run(1, lambda: water.velocity(body)[0])
    assert speeds[-1] == pytest.approx(2 * 1.06, rel=0.02)
    assert speeds.max() < 1.5 * speeds[-1]
    handle.command = 0
    assert (np.diff(water.run(1, lambda: abs(water.velocity(body)[0]))) <= 0).all()
