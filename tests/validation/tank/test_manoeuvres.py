"""Turning circles and zigzags, against a boat whose motion has a closed form."""

import math

import numpy as np
import pytest
import trimesh
from scipy.integrate import quad

import pybullet_hydro as hydro

THRUST, ARM, INERTIA, YAW_DAMPING, SPEED = 100.0, 0.4, 100.0, 100.0, 1.0
LAG = INERTIA / YAW_DAMPING


def nomoto(water, heading=0.0):
    """A boat that hardly slips, whose yaw rate follows its helm with a first-order lag, at half throttle."""
    damping = hydro.Damping(linear=[THRUST / SPEED, 1e6, 1e4, 1e3, 1e3, YAW_DAMPING])
    turn = (0, 0, math.sin(heading / 2), math.cos(heading / 2))
    settings = {"inertia": (50, 100, INERTIA), "forces": [damping], "added_mass": None}
    body = water.hull(trimesh.creation.box((2, 1, 0.2)), 200, (3, 4, 0), turn, **settings)
    for y in (ARM, -ARM):
        place = {"position": (-0.5, y, 0), "direction": (1, 0, 0)}
        water.sim.mount(body, hydro.Thruster(**place, curve=((-1, 1), (-THRUST, THRUST)), lag=0))
    boat = hydro.vehicles.Vehicle(water.sim, body)
    boat.drive([0.5, 0.5])
    return boat


def yaw_rate(boat, angle):
    """The steady one, from the thrusters' moment under that helm."""
    shift = angle / math.radians(35)
    boat.drive([0.5 - shift, 0.5 + shift])
    boat.sim.step()
    port, starboard = (each.thrust for each in boat.actuators)
    return ARM * (starboard - port) / YAW_DAMPING


@pytest.mark.parametrize(("side", "heading"), [(1, 0.0), (-1, 2.5)])
def test_a_turning_circle_has_the_measures_of_its_exact_track(tank, side, heading):
    boat, angle = nomoto(tank(rate=60), heading), math.radians(14)
    found = hydro.tank.turning_circle(boat, angle=side * angle, speed=None)
    rate, speed = yaw_rate(boat, angle), found.approach_speed

    def reach(turn, part):
        times = np.linspace(0, 60, 6001)
        until = np.interp(turn, rate * (times - LAG * (1 - np.exp(-times / LAG))), times)
        return quad(lambda t: speed * part(rate * (t - LAG * (1 - math.exp(-t / LAG)))), 0, until)[0]

    expected = reach(math.pi / 2, math.cos), reach(math.pi / 2, math.sin), reach(math.pi, math.sin)
    assert (found.advance, found.transfer, found.tactical_diameter) == pytest.approx(expected, rel=0.02)
    assert found.steady_diameter == pytest.approx(2 * speed / rate, rel=0.02)
    assert side * found.track[:, 1].mean() > 0


def test_a_zigzag_overshoots_as_nomotos_equation_says(tank):
    boat, angle = nomoto(tank(rate=120)), math.radians(10)
    found = hydro.tank.zigzag(boat, speed=None)
    rate, times = yaw_rate(boat, angle), np.linspace(0, 20, 20001)
    first = np.interp(angle, rate * (times - LAG * (1 - np.exp(-times / LAG))), times)
    swing = rate * (1 - math.exp(-first / LAG))
    check = LAG * math.log(1 + swing / rate)
    assert found.first_overshoot == pytest.approx(LAG * swing - rate * check, rel=0.06)
    assert (found.initial_turning_time, found.time_to_check_yaw) == pytest.approx((first, check), rel=0.03)
    assert found.first_overshoot < found.second_overshoot < LAG * rate * (1 - math.log(2)) * 1.05


def test_the_remus_turns_by_its_rudder_and_its_results_print_plot_and_save(tank, tmp_path):
    auv = hydro.vehicles.remus100(tank(rate=60).sim)
    circle, zigzag = hydro.tank.turning_circle(auv, speed=1.5), hydro.tank.zigzag(auv, angle=-0.1, speed=1.5)
    assert circle.approach_speed == pytest.approx(1.5, rel=0.02) and circle.angle == math.radians(15)
    assert circle.track[:, 1].mean() > 0 and circle.drift_angle > 0 and circle.steady_speed < 1.5
    assert zigzag.headings[np.argmax(np.abs(zigzag.headings) > 0.1)] < 0
    assert "tactical diameter" in str(circle) and "to starboard" in str(zigzag)
    for result in (circle, zigzag):
        assert len(result.plot().axes) == 2
        result.save_csv(tmp_path / "track.csv")
        assert len(np.loadtxt(tmp_path / "track.csv", delimiter=",", skiprows=1)) == len(result.time)


def test_a_manoeuvre_that_cannot_be_run_is_refused(tank):
    sim = tank(rate=30).sim
    otter = hydro.vehicles.otter(sim)
    for vehicle, options, cause in (
        (0, {}, "takes a Vehicle"),
        (otter, {"angle": 35}, "radians"),
        (otter, {"speed": -1}, "speed"),
        (otter, {"speed": None}, "does not get under way"),
        (hydro.vehicles.moored_buoy(sim, position=(50, 0, 0)), {}, "Nothing turns"),
    ):
        with pytest.raises(hydro.HydroError, match=cause):
            hydro.tank.turning_circle(vehicle, **options)
