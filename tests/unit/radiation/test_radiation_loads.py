"""Other hulls, against Capytaine's own interface on its own meshes, and against theory."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from afloat import BARGE, BARGE_CENTER, RADIATION, barge, barge_hull, capytaine_results, wave_load, waves
from rig import RHO, G, harmonic, turned

import pybullet_hydro as hydro

OBLIQUE = np.radians(125.0)


def excitation(results):
    return results["excitation_force"].squeeze().transpose(..., "influenced_dof").values


def assert_like(ours, theirs, share):
    for part in (slice(0, 3), slice(3, 6)):
        assert np.linalg.norm((ours - theirs)[part]) < share * np.linalg.norm(theirs[part])


@pytest.fixture
def few_panels(monkeypatch):
    """Spares the slow solves four fifths of their time."""
    monkeypatch.setattr("pybullet_hydro.radiation.panels.PANELS", (160, 200, 260))


@pytest.fixture(scope="module")
def oblique_loads():
    return dict(
        zip(
            (2.5, 5.5),
            excitation(capytaine_results([(BARGE, 0)], BARGE_CENTER, [2.5, 5.5], [OBLIQUE])),
            strict=True,
        )
    )


@pytest.mark.parametrize("omega", [2.5, 5.5])
def test_a_held_barge_feels_the_whole_wave_force_once(tank, oblique_loads, omega):
    basin = tank(hydro.Water(waves(omega, OBLIQUE)))
    assert_like(wave_load(basin, barge(basin), omega)[0], oblique_loads[omega], 0.04)


def test_the_force_is_the_same_far_off_on_another_heading_and_in_its_own_water(tank, oblique_loads):
    omega, yaw, place = 5.5, 70.0, np.array([40.0, -25.0, 3.0])
    direction = OBLIQUE + np.radians(yaw)
    phase = -(omega**2) / G * (place[0] * np.cos(direction) + place[1] * np.sin(direction))
    basin = tank(hydro.Water(-10.0))
    own = hydro.Water(waves(omega, direction, level=3.0, phase=phase), density=1025.0)
    body = barge(basin, place, turned(yaw=yaw), mass=512.5, waters=[own])
    load = wave_load(basin, body, omega)[0].reshape(2, 3) @ basin.rotation(body)
    assert_like(load.ravel() / 1.025, oblique_loads[omega], 0.04)


def test_it_is_the_same_with_y_up(tank, oblique_loads):
    basin = tank(hydro.Water(waves(5.5, OBLIQUE), up="y"))
    basin.call(p.setGravity, 0, -G, 0)
    load = wave_load(basin, barge(basin, (0, 0, 0), (-0.5, -0.5, -0.5, 0.5)), 5.5)[0]
    assert_like(load[[2, 0, 1, 5, 3, 4]], oblique_loads[5.5], 0.04)


def test_a_fixed_body_reports_it_too(tank, oblique_loads):
    omega, basin = 5.5, tank(hydro.Water(waves(5.5, OBLIQUE)))
    pier = basin.box(BARGE, 0.0, forces=RADIATION, mesh=barge_hull())
    times, forces = 10.0 + np.arange(8) * 0.15, []
    for basin.sim.time in times:
        forces.append(basin.sim.report(pier).force)
    ours = harmonic(times, np.array(forces), 2 * np.pi / omega) / 0.002
    assert np.linalg.norm(ours - oblique_loads[omega][:3]) < 0.04 * np.linalg.norm(ours)


def test_a_catamarans_hulls_shelter_each_other(tank, few_panels):
    size, omega = (2.0, 0.3, 0.4), 5.0
    pair = trimesh.util.concatenate(
        [trimesh.creation.box(size).apply_translation((0, y, 0)) for y in (-0.5, 0.5)]
    )
    basin = tank(hydro.Water(waves(omega, np.pi / 2)))
    ours = wave_load(basin, basin.hull(pair, 240.0, forces=RADIATION), omega)[0]
    theirs = capytaine_results([(size, -0.5), (size, 0.5)], (0, 0, 0), [omega], [np.pi / 2], panel=0.1)
    assert_like(ours, excitation(theirs), 0.06)


def test_shallow_water_is_felt(tank, few_panels):
    omega, depth = 3.0, 0.6
    basin = tank(hydro.Water(waves(omega, OBLIQUE, depth=depth)))
    theirs = capytaine_results([(BARGE, 0)], BARGE_CENTER, [omega], [OBLIQUE], depth)
    assert_like(wave_load(basin, barge(basin), omega)[0], excitation(theirs), 0.04)


def test_short_waves_push_a_wall_with_the_momentum_that_it_reflects(tank):
    basin = tank(hydro.Water(waves(3 * np.pi, np.pi / 2)))
    drift = wave_load(basin, barge(basin), 3 * np.pi)[1]
    assert drift[:2] == pytest.approx((0.0, 0.5 * RHO * G * BARGE[0]), rel=0.15, abs=1.0)


def test_oblique_drift_and_its_moment_are_those_of_the_far_field(tank):
    import xarray
    from capytaine.post_pro.mean_drift_force import far_field_mean_drift_force

    omega, around = 4.2, np.radians(np.arange(-4, 365, 2))
    results = capytaine_results([(BARGE, 0)], BARGE_CENTER, [omega], [OBLIQUE], theta=around)
    still = xarray.zeros_like(results["excitation_force"]).rename(influenced_dof="radiating_dof")
    theirs = [each.real.item() for each in far_field_mean_drift_force(still, results).data_vars.values()]
    basin = tank(hydro.Water(waves(omega, OBLIQUE)))
    ours = wave_load(basin, barge(basin), omega)[1][[0, 1, 5]]
    assert ours == pytest.approx(theirs, abs=0.03 * np.hypot(*theirs[:2]))  # Half its length is a metre.


def test_in_long_waves_a_small_float_rides_the_surface(tank):
    water = hydro.Water(hydro.Waves.regular(2.0, 12.0, ramp=12.0))
    basin = tank(water, rate=60)
    body = basin.hull(barge_hull(), 500.0, center=BARGE_CENTER, forces=hydro.TANK_FORCES)
    gaps = basin.run(
        20.0, lambda: basin.position(body)[2] - water.height(basin.position(body), basin.sim.time)
    )
    assert gaps == pytest.approx(BARGE_CENTER[2], abs=0.015)
