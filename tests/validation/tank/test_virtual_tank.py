"""`hydro.tank`, on floats whose answers are known in closed form."""

import csv
import math

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G

import pybullet_hydro as hydro
from pybullet_hydro.tank import model

BARGE = hydro.Hull(trimesh.creation.box((2, 1, 0.5)))
QUICK = {"mass": 500, "forces": hydro.DEFAULT_FORCES}


@pytest.fixture
def bare(monkeypatch):
    """Take away the added mass, so that a float is a mass on a spring with the user's damper."""
    add = hydro.Controller.add
    monkeypatch.setattr(hydro.Controller, "add", lambda *a, **options: add(*a, added_mass=None, **options))


def dampers(**by_motion):
    return [by_motion.get(name, 0.0) for name in ("surge", "sway", "heave", "roll", "pitch", "yaw")]


@pytest.mark.parametrize("ratio", [0.02, 0.3, 0.7])
def test_decay_finds_a_linear_oscillators_period_and_damping(bare, ratio):
    omega = math.sqrt(G / 0.25)
    damping = hydro.Damping(linear=dampers(heave=2 * ratio * omega * 500))
    found = hydro.tank.decay(BARGE, mass=500, forces=[damping], cycles=3)
    assert found.period == pytest.approx(math.tau / omega / math.sqrt(1 - ratio**2), rel=0.01)
    assert found.damping_ratio == pytest.approx(ratio, abs=0.002)  # The solver's own is 0.001.
    assert found.displacement[0] == 0.025


def test_decay_parts_linear_from_quadratic_damping(bare):
    inertia, gm = 50.0, 1 / 3 - 0.125
    omega = math.sqrt(500 * G * gm / inertia)
    damping = hydro.Damping(linear=dampers(roll=0.02 * omega * inertia), quadratic=dampers(roll=inertia))
    found = hydro.tank.decay(
        BARGE, mass=500, inertia=(inertia, 170, 200), motion="roll", offset=0.05, forces=[damping]
    )
    assert found.period == pytest.approx(math.tau / omega, rel=0.005)
    assert found.linear_damping == pytest.approx(0.011, abs=0.001)
    assert found.quadratic_damping == pytest.approx(4 / (3 * math.pi), rel=0.05)


def test_a_float_that_creeps_back_has_no_period(bare):
    found = hydro.tank.decay(BARGE, mass=500, forces=[hydro.Damping(linear=dampers(heave=2e4))])
    assert found.period is None and found.damping_ratio is None
    assert "does not swing" in str(found)


def test_defaults_follow_froudes_law_from_a_toy_to_a_ship():
    found = {
        scale: hydro.tank.decay(
            hydro.Hull(BARGE.mesh, scale=scale),
            mass=500 * scale**3,
            motion="pitch",
            cycles=1,
            kinematic_viscosity=1e-6 * scale**1.5,
            forces=hydro.DEFAULT_FORCES,
        )
        for scale in (1 / 64, 64)
    }
    assert found[64].period == pytest.approx(64 * found[1 / 64].period, rel=1e-3)
    assert found[64].damping_ratio == pytest.approx(found[1 / 64].damping_ratio, rel=1e-2)


def test_a_round_spar_decays_alike_in_roll_and_pitch():
    spar = hydro.Hull(trimesh.creation.cylinder(0.5, 10, sections=24))
    loading = {"mass": 6200, "center_of_mass": (0, 0, -2), "forces": hydro.DEFAULT_FORCES}
    roll, pitch = (hydro.tank.decay(spar, motion=each, cycles=1, **loading) for each in ("roll", "pitch"))
    assert roll.damping_ratio == pytest.approx(pitch.damping_ratio, rel=0.01)


def test_a_tow_gives_the_ittc_line_and_the_trim_that_its_lever_makes(bare):
    speeds = np.array([1.0, 2.0])
    found = hydro.tank.tow(BARGE, mass=500, speeds=speeds, forces=[hydro.Friction()])
    friction = 0.5 * RHO * speeds**2 * 3.0 * 0.075 / (np.log10(2e6 * speeds) - 2) ** 2
    np.testing.assert_allclose(found.resistance, friction, rtol=0.01)
    np.testing.assert_allclose(found.components["friction"], found.resistance, rtol=1e-3)
    np.testing.assert_allclose(found.froude_numbers, speeds / math.sqrt(2 * G))
    np.testing.assert_allclose(found.coefficients, friction / (0.5 * RHO * speeds**2 * 3.5), rtol=0.01)
    lever = (2 * 0.25 + 1 * 0.125) / 3  # Of the bottom and the sides, below the centre of mass.
    np.testing.assert_allclose(found.trim, friction * lever / (500 * G * (4 / 3 - 0.125)), rtol=0.05)
    assert found.steady.all() and np.abs(found.sinkage).max() < 1e-4


def test_workers_give_the_same_figures():
    here, there = (
        hydro.tank.tow(BARGE, mass=500, froude_numbers=[0.2, 0.3], workers=workers) for workers in (0, 1)
    )
    np.testing.assert_array_equal(here.resistance, there.resistance)


@pytest.mark.parametrize("speed", [0.0, 1.0])
def test_waves_drive_a_linear_oscillator_as_theory_says(bare, speed):
    periods, damping = np.array([1.2, 2.0]), 1500.0
    found = hydro.tank.waves(
        BARGE,
        mass=500,
        periods=periods,
        height=0.004,
        speed=speed,
        free=["heave"],
        forces=[hydro.Damping(linear=dampers(heave=damping))],
    )
    omega = math.tau / periods
    k = omega**2 / G
    met, bottom = omega + k * speed, np.exp(-0.25 * k) * np.sin(k) / k
    # The damper acts on the velocity through the water under the bottom.
    expected = (
        bottom * (2 * RHO * G + 1j * omega * damping) / (2 * RHO * G - 500 * met**2 + 1j * met * damping)
    )
    np.testing.assert_allclose(found.encounter_periods, math.tau / met)
    np.testing.assert_allclose(
        found.ratios["heave"] * np.exp(1j * found.phases["heave"]), expected, atol=0.04
    )


def test_a_free_hull_follows_long_waves_from_the_quarter():
    found = hydro.tank.waves(BARGE, periods=[6.0], direction=math.radians(30), **QUICK)
    along, across = math.cos(math.radians(30)), 0.5
    # The water is displaced a quarter period after its crest, and the slope leads it by as much.
    expected = {
        "surge": -1j * along,
        "sway": -1j * across,
        "heave": 1,
        "roll": -1j * across,
        "pitch": 1j * along,
    }
    for motion, value in expected.items():
        assert found.ratios[motion][0] * np.exp(1j * found.phases[motion][0]) == pytest.approx(
            value, abs=0.05
        )
    assert found.steady.all()


def test_the_default_periods_find_the_peak_of_roll(monkeypatch):
    steady = {"found": np.zeros(7), "steady": True}
    monkeypatch.setattr("pybullet_hydro.tank.seakeeping._run", lambda *rig, period: steady)
    tried = hydro.tank.waves(BARGE, direction=math.pi / 2, **QUICK).periods
    natural = hydro.tank.decay(BARGE, motion="roll", offset=0.03, cycles=1, **QUICK).period
    assert np.abs(tried / natural - 1).min() < 0.012 and tried[0] < 0.6 * natural < 1.4 * natural < tried[-1]


def test_a_result_is_saved_and_drawn(tmp_path):
    found = hydro.tank.tow(BARGE, mass=500, speeds=[1.0])
    found.save_csv(tmp_path / "tow.csv")
    (row,) = csv.DictReader((tmp_path / "tow.csv").read_text().splitlines())
    assert float(row["resistance [N]"]) == found.resistance[0] and float(row["trim [rad]"]) == found.trim[0]
    assert found.plot().axes[0].lines[0].get_ydata() == found.resistance


def test_without_capytaine_the_default_forces_stand_in(monkeypatch):
    monkeypatch.setattr(model.importlib.util, "find_spec", lambda name: None)
    with pytest.warns(hydro.HydroWarning, match=r"pip install .capytaine"):
        assert model.chosen_forces(None) is hydro.DEFAULT_FORCES


@pytest.mark.parametrize(
    ("test", "options", "cause"),
    [
        ("decay", {"motion": "yaw"}, "heave"),
        ("decay", {"motion": "roll", "offset": 10}, "radians"),
        ("decay", {"motion": "roll", "offset": 1.3, "center_of_mass": (0, 0, 0.15)}, "capsizes"),
        ("decay", {"offset": 0}, "zero"),
        ("decay", {"free": ["roll"]}, "held in heave"),
        ("decay", {"mass": 2000}, "sink"),
        ("decay", {"inertia": (1, 2)}, "inertia"),
        ("decay", {"forces": [3]}, "force"),
        ("tow", {"speeds": []}, "speeds"),
        ("tow", {"speeds": [1, math.nan]}, "NaN"),
        ("tow", {"speeds": [150]}, "100 m/s"),
        ("tow", {"speeds": [1], "froude_numbers": [1]}, "not both"),
        ("tow", {"free": ["surge"]}, "cannot be towed"),
        ("tow", {"speed": 1}, "speeds"),
        ("tow", {"workers": -1}, "workers"),
        ("waves", {"periods": [1], "height": 1}, "break"),
        ("waves", {"periods": [2], "speed": G / math.pi, "direction": 0}, "keeps pace"),
        ("waves", {"free": []}, "every motion"),
    ],
)
def test_bad_input_is_named_and_leaves_no_client(test, options, cause):
    with pytest.raises(hydro.HydroError, match=cause):
        getattr(hydro.tank, test)(BARGE, **(QUICK | options))
    assert not p.isConnected(0)
