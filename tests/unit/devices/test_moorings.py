import math

import numpy as np
import pybullet as p
import pytest
from device_rig import DEEP, bare_ball, neutral_ball, wrench
from rig import G, kinetic_energy, period_of
from soaking.ledger import line_kinetic_energy, line_potentials

import pybullet_hydro as hydro

ORIGIN = (0, 0, 0)


def held_line(tank, reach, *waters, **line):
    water = tank(*waters)
    body = water.box((1, 1, 1), 0, (0, 0, -5))
    return water, body, water.sim.mount(body, hydro.Mooring(anchor=np.subtract((0, 0, -5), reach), **line))


@pytest.mark.parametrize(
    ("length", "weight", "stiffness", "depth", "seabed"),
    [
        (100, 200, 5e7, 30, True),
        (60, 0.5, 1e5, 45, True),
        (900, 1000, 4e8, 186, True),
        (50, 20, 1e6, 20, False),
        (100, 80, 4e7, 10, True),
    ],
)
def test_tensions_are_moorpys_from_slack_to_taut(tank, length, weight, stiffness, depth, seabed):
    from moorpy.Catenary import catenary

    taut = np.sqrt(length**2 - depth**2)
    for x in taut * np.array([0.2, 0.6, 0.8, 0.9, 0.96, 0.99, 1.0, 1.002, 1.02, 1.1]):
        line = {"length": length, "weight": weight, "stiffness": stiffness, "seabed": seabed}
        water, body, handle = held_line(tank, (0.6 * x, 0.8 * x, depth), **line)
        floor = 0 if seabed else -1e4
        *foot, horizontal, vertical, more = catenary(x, depth, length, stiffness, weight, CB=floor, Tol=1e-8)
        expected, slack = (
            [0.6 * horizontal, 0.8 * horizontal, vertical],
            0.01 * np.hypot(horizontal, vertical),
        )
        np.testing.assert_allclose(wrench(water, body, "mooring")[:3], expected, atol=slack)
        assert handle.tension == pytest.approx(np.hypot(horizontal, vertical), rel=0.01)
        assert handle.anchor_tension == pytest.approx(np.hypot(*foot), abs=slack)
        assert handle.grounded == pytest.approx(more["LBot"], abs=0.005 * length)


@pytest.mark.parametrize("seed", range(4))
def test_any_line_pulls_harder_the_farther_it_reaches(tank, seed):
    random, water = np.random.default_rng(seed), tank()
    for _ in range(12):
        length, weight = 10 ** random.uniform(-1, 3), random.choice([-1, 1, 1]) * 10 ** random.uniform(-6, 3)
        line = {
            "length": length,
            "weight": weight,
            "stiffness": abs(weight) * length * 10 ** random.uniform(1, 9),
        }
        body, height = neutral_ball(water, ORIGIN), length * random.choice([0, 1e-9, 0.3, 0.9, 1.0, 1.1])
        handle = water.sim.mount(body, hydro.Mooring(anchor=(0, 0, -height), seabed=seed < 2, **line))
        tensions = []
        for x in length * np.array([0, 1e-7, 0.1, 0.4, 0.7, 0.95, 0.999999, 1, 1.000001, 1.3]):
            water.call(p.resetBasePositionAndOrientation, body, (x, 0, 0), (0, 0, 0, 1))
            tensions.append(-wrench(water, body, "mooring")[0])
            np.testing.assert_allclose(
                handle.points()[[0, -1]], [(0, 0, -height), (x, 0, 0)], atol=1e-6 * length
            )
        assert (np.diff(tensions) >= -1e-6 * np.abs(tensions[1:]) - 0.01 * abs(weight) * length).all()
        stretch = np.hypot(x, height) / length - 1
        assert handle.tension == pytest.approx(line["stiffness"] * stretch, rel=0.2)
        water.call(p.removeBody, body)


def test_the_drawn_line_has_its_length_and_lies_on_the_bed(tank):
    handle = held_line(tank, (85, 0, 30), length=100, weight=200, stiffness=1e9)[2]
    points = handle.points(201)
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() == pytest.approx(100, rel=2e-3)
    assert 0.5 * np.count_nonzero(points[1:, 2] < -34.999) == pytest.approx(handle.grounded, abs=2)
    assert points[:, 2].min() > -35.001


def test_half_of_a_taut_lines_drag_reaches_the_fairlead(tank):
    line = {"length": 20, "weight": 0, "stiffness": 1e8, "diameter": 0.05}
    water, body, _ = held_line(tank, (0, 0, 20.1), hydro.Water(current=(2, 0, 0)), **line)
    np.testing.assert_allclose(
        wrench(water, body, "mooring")[:3], [0.5 * 500 * 1.2 * 0.05 * 20 * 4, 0, -5e5], rtol=1e-3
    )


def test_a_mass_on_an_elastic_line_has_its_period(tank):
    water = tank()
    body = neutral_ball(water, (0, 0, -10), mass=100, displaced_volume=0.05)
    handle = water.sim.mount(body, hydro.Mooring(anchor=(0, 0, -0.4), length=9, weight=0, stiffness=9e3))
    pulls = water.run(8, lambda: handle.tension) - 50 * G
    assert period_of(water.times(pulls), pulls) == pytest.approx(2 * np.pi * np.sqrt(0.1), rel=0.002)


@pytest.mark.parametrize("stiffness", [1e5, 1e8, 1e11])
@pytest.mark.parametrize("rate", [30, 240])
@pytest.mark.parametrize("mass", [0.5, 200])
def test_a_snap_stops_a_float_at_the_lines_reach_and_adds_no_energy(tank, stiffness, rate, mass):
    water = tank(rate=rate)
    body = neutral_ball(water, (1, 0, -17), mass=mass, displaced_volume=2e-3 * mass)
    line = hydro.Mooring(anchor=(0, 0, -20), fairlead=(0, 0.1, -0.2), length=5, weight=0, stiffness=stiffness)
    handle = water.sim.mount(body, line)

    def watch():
        speed, spin = water.velocity(body), water.spin(body)
        energy = 0.5 * (speed @ speed + 0.016 * spin @ spin) - G * (water.position(body)[2] + 17)
        return np.linalg.norm(handle.points(2)[1] - line.anchor), energy

    reaches, energies = water.run(3, watch).T
    assert energies.max() < 0.02 * G * 2
    assert 4.95 < reaches.max() < 5.1 + 2 * np.sqrt(2 * mass * G * 2.5 * 5 / stiffness)


@pytest.mark.parametrize("stiffness", [1e4, 1e10])
@pytest.mark.parametrize("lines", [1, 3])
def test_a_tow_keeps_momentum_and_bears_the_drag_of_what_is_towed(tank, stiffness, lines):
    water = tank(rate=60)
    tug, barge = neutral_ball(water, (4, 0, -20), mass=50), neutral_ball(water, (0, 0, -20), mass=5)
    tow = hydro.Mooring(anchor=ORIGIN, anchor_body=barge, length=5, weight=0, stiffness=stiffness)
    handles = [water.sim.mount(tug, tow, name=f"tow {k}") for k in range(lines)]
    water.launch(tug, (2, 0, 0))
    water.run(0.8)
    assert water.velocity(barge)[0] > 1.5
    assert 50 * water.velocity(tug)[0] + 5 * water.velocity(barge)[0] == pytest.approx(100, rel=1e-9)
    water.sim.add(barge, forces=[hydro.Damping(linear=[40] * 6)], added_mass=None, displaced_volume=0.005)
    carriage = water.sim.hold(tug, velocity=(2, 0, 0))
    water.run(4)
    assert sum(each.tension for each in handles) == pytest.approx(80, rel=1e-3)
    assert carriage.force[0] == pytest.approx(80, rel=1e-3)
    assert wrench(water, barge, "tow 0")[0] == pytest.approx(80 / lines, rel=1e-3)


def test_a_line_is_cast_off_with_the_body_at_its_other_end(tank):
    water = tank()
    tug, barge = neutral_ball(water, (4, 0, -20)), neutral_ball(water, (0, 0, -20))
    tow = water.sim.mount(
        tug, hydro.Mooring(anchor=ORIGIN, anchor_body=barge, length=3.9, weight=1, stiffness=1e4)
    )
    water.call(p.removeBody, barge)
    neutral_ball(water, (0, 0, -20))
    water.run(0.1)
    assert water.sim.mounts == ()
    np.testing.assert_allclose(water.velocity(tug), 0, atol=1e-9)
    with pytest.raises(hydro.HydroError, match="no longer on its body"):
        _ = tow.tension


@pytest.mark.parametrize("weight", [0.0, 5.0, -5.0])
@pytest.mark.parametrize("rate", [60, 240])
def test_a_body_that_whirls_on_a_stiff_line_gains_no_energy(tank, rate, weight):
    water = tank(rate=rate)
    ball = bare_ball(water, volume=0.002)
    anchor, fairlead = np.array([0, 0, -19.4]), np.array([0.1, 0.1, 0.1])
    length = math.dist(anchor, DEEP + fairlead)
    line = water.sim.mount(
        ball, hydro.Mooring(anchor=anchor, fairlead=fairlead, length=length, weight=weight, stiffness=1e10)
    )
    water.launch(ball, (1.5, -1.5, 0), (3, 2, 8))

    def energy():
        own = line_potentials(line)[0] + line_kinetic_energy(line)
        return kinetic_energy(water, ball) + 8 * G * water.position(ball)[2] + own

    start = kinetic_energy(water, ball)
    energies = water.run(3, energy)
    # A step's velocity belongs to its middle, which is worth up to m g v h / 2 either way.
    assert (energies - np.minimum.accumulate(energies)).max() < 8 * G * 2.5 / rate
    assert kinetic_energy(water, ball) > 1e-3 * start


def test_a_body_that_falls_onto_a_stiff_line_never_passes_its_reach(tank):
    water = tank(rate=30)
    ball = bare_ball(water, volume=1e-6)
    line = water.sim.mount(ball, hydro.Mooring(anchor=(0, 0, -19.5), length=0.501, weight=0, stiffness=1e9))
    heights = water.run(1, lambda: water.position(ball)[2])
    np.testing.assert_allclose(heights, -20.001, atol=1e-6)
    assert line.tension == pytest.approx(10 * G, rel=0.01)


def test_a_stiff_line_takes_up_its_stretch_over_a_step_and_not_a_substep(tank):
    water = tank(rate=30)
    ball = bare_ball(water)
    water.launch(ball, (0, 0, 0), (0, 0, 90))  # It needs eight substeps.
    water.sim.mount(ball, hydro.Mooring(anchor=(1.01, 0, -20), length=1, weight=0, stiffness=1e10))
    assert 0 < water.run(0.2, lambda: water.velocity(ball)[0]).max() < 1.1 * 0.01 / water.dt
