"""Stability, fading, saved state, the cache, and what goes wrong."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pybullet as p
import pytest
import trimesh
from afloat import BARGE, BARGE_CENTER, BARGE_MASS, RADIATION, barge, barge_hull
from rig import turned

import pybullet_hydro as hydro
from pybullet_hydro.radiation.state_space_fit import fit_memory

ESTIMATE = (hydro.WaveDamping(),)
SEA = hydro.Waves.jonswap(0.3, 2.0, spreading=4, components=16)


def test_the_tank_forces_are_the_defaults_with_radiation_for_wave_damping():
    changed = [
        pair for pair in zip(hydro.DEFAULT_FORCES, hydro.TANK_FORCES, strict=True) if pair[0] != pair[1]
    ]
    assert changed == [(hydro.WaveDamping(), hydro.Radiation())]


@pytest.mark.parametrize("others", [hydro.DEFAULT_FORCES, hydro.TANK_FORCES])
def test_a_radiation_added_to_other_forces_damps_the_waves_once(tank, others):
    basin = tank()
    bodies = [
        barge(basin, (0, y, 0.02), forces=forces)
        for y, forces in ((0, hydro.TANK_FORCES), (8, (*others, hydro.Radiation(waterline=0))))
    ]
    heights = basin.run(1.0, lambda: [basin.position(body)[2] for body in bodies])
    assert heights[:, 1] == pytest.approx(heights[:, 0], abs=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_the_memory_never_gives_energy_whatever_it_is_fitted_to(seed):
    random, frequencies = np.random.default_rng(seed), np.linspace(0.1, 5.0, 30)
    noise = random.normal(size=(30, 6, 6)) + 1j * random.normal(size=(30, 6, 6))
    memory = fit_memory(frequencies, noise + noise.swapaxes(1, 2) + 5.0 * np.eye(6), None)
    assert np.linalg.eigvalsh(memory.at(np.geomspace(1e-3, 1e3, 5000)).imag).min() >= 0.0
    assert np.linalg.eigvalsh(memory.limit).min() >= -1e-12


@pytest.mark.parametrize(("rate", "scale"), [(30, 0.01), (30, 1.0), (240, 1.0), (30, 100.0)])
def test_a_thrown_hull_comes_to_rest_at_any_size_and_step(tank, rate, scale):
    basin = tank(rate=rate)
    mesh, center = trimesh.creation.box(np.multiply(BARGE, scale)), np.multiply(BARGE_CENTER, scale)
    body = basin.hull(
        mesh, BARGE_MASS * scale**3, (0, 0, 0.5 * scale), turned(15, 10), center=center, forces=RADIATION
    )
    heights = basin.run(45.0 * scale**0.5, lambda: basin.position(body)[2] / scale)
    assert heights.max() < 0.5
    assert heights[-len(heights) // 10 :] == pytest.approx(BARGE_CENTER[2], abs=1e-3)


def test_steady_motion_feels_nothing(tank):
    basin = tank()
    body = barge(basin)
    basin.sim.hold(body, velocity=(1.0, 0.3, 0.0))
    assert basin.run(0.5, lambda: basin.force(body, "radiation")) == pytest.approx(0.0, abs=1e-6)


@pytest.mark.parametrize(
    ("height", "roll", "speed"), [(1.0, 0, 0), (-1.0, 0, 0), (0.0, 180, 0), (0.0, 90, 0), (0.0, 0, 5.0)]
)
def test_far_from_its_equilibrium_a_hull_has_the_default_estimate(tank, height, roll, speed):
    reports = []
    for forces in (RADIATION, ESTIMATE):
        basin = tank(hydro.Water(SEA))
        body = barge(basin, forces=forces)
        basin.run(0.1)
        basin.call(p.resetBasePositionAndOrientation, body, (0, 0, height), turned(roll))
        basin.launch(body, (speed, 0, -0.2), (0.1, 0.2, 0))
        basin.run(0.05)
        reports.append(basin.sim.report(body))
    assert reports[0].force == pytest.approx(reports[1].force, rel=1e-6)
    assert reports[0].torque == pytest.approx(reports[1].torque, rel=1e-6)


def test_a_restored_run_repeats_and_reports_leave_it_alone(tank):
    basin = tank(hydro.Water(SEA))
    body = barge(basin, forces=hydro.TANK_FORCES)
    basin.run(1.0)
    saved, ours = basin.call(p.saveState), basin.sim.save()
    first = basin.run(0.5, lambda: basin.position(body))
    basin.call(p.restoreState, saved)
    basin.sim.restore(ours)
    again = basin.run(0.5, lambda: basin.position(body), before=lambda: basin.sim.report(body))
    assert again == pytest.approx(first, abs=1e-12)


def test_a_reset_forgets_the_waves_that_were_made(tank):
    basin = tank()
    body = barge(basin, (0, 0, 0.1))
    start = basin.call(p.getBasePositionAndOrientation, body)
    first = basin.run(0.4, lambda: basin.position(body))
    basin.call(p.resetBasePositionAndOrientation, body, *start)
    basin.sim.reset()
    assert basin.run(0.4, lambda: basin.position(body)) == pytest.approx(first, abs=1e-12)


def test_a_hull_on_a_slider_heaves_as_a_free_one(tank):
    basin = tank()
    shape = basin.shape(p.GEOM_BOX, halfExtents=np.divide(BARGE, 2))
    slider = (BARGE_MASS, shape, -1, p.JOINT_PRISMATIC, (0, 0, 1), (0, 0, 0), (0, 0, 0))
    rig = basin.jointed((0.0, -1), [slider], (0, 9, 0.05))
    basin.sim.add(rig, 0, mesh=barge_hull(), forces=RADIATION)
    free = basin.box(BARGE, BARGE_MASS, (0, 0, 0.05), mesh=barge_hull(), forces=RADIATION)
    heights = basin.run(
        2.0, lambda: (basin.call(p.getLinkState, rig, 0, 0, 1)[0][2], basin.position(free)[2])
    )
    assert heights[:, 0] == pytest.approx(heights[:, 1], abs=2e-4)


def test_a_hull_that_cannot_float_warns_once_and_has_the_default_forces(tank):
    basin = tank()
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", ".*Radiation")
        bodies = [
            barge(basin, (0, y, 0), mass=1500.0, forces=forces)
            for y, forces in ((0, hydro.TANK_FORCES), (8, hydro.DEFAULT_FORCES))
        ]
        heights = basin.run(0.3, lambda: [basin.position(body)[2] for body in bodies])
        basin.sim.waters = [hydro.Water(density=1025.0)]
        basin.run(0.1)
    assert ["cannot float" in str(each.message) for each in caught] == [True]
    assert heights[:, 0] == pytest.approx(heights[:, 1], abs=1e-12)


def test_a_new_mass_is_a_new_equilibrium(tank):
    basin = tank()
    body = barge(basin, mass=2000.0)
    with pytest.warns(hydro.HydroWarning, match="cannot float"):
        basin.run(0.01)
    basin.call(p.changeDynamics, body, -1, mass=BARGE_MASS)
    basin.run(0.2, before=lambda: basin.push(body, (0, 500, 0)))
    assert basin.force(body, "radiation")[1] < -20.0  # The estimate has no force in sway.


def test_a_waterline_must_cut_the_hull(tank):
    basin = tank()
    with pytest.raises(hydro.HydroError, match="waterline does not cut"):
        barge(basin, forces=[hydro.Radiation(waterline=0.4)])
        basin.run(0.01)
    with pytest.raises(hydro.HydroError, match="finite number"):
        hydro.Radiation(waterline="deck")


def test_without_capytaine_a_cached_hull_runs_and_a_new_one_names_the_extra(tank):
    basin = tank()
    barge(basin)
    basin.run(0.01)
    script = """
import sys
sys.modules["capytaine"] = sys.modules["xarray"] = None
import pybullet as p, pybullet_hydro as hydro, trimesh
p.connect(p.DIRECT)
p.setGravity(0, 0, -9.81)
sim = hydro.attach()
for half_length in (1.0, 1.2345):
    body = hydro.spawn(trimesh.creation.box((2 * half_length, 1.0, 0.5)), mass=500)
    sim.add(body, forces=hydro.TANK_FORCES)
    p.stepSimulation()
    print("stepped", half_length)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert done.stdout.count("stepped") == 1
    assert 'pip install "capytaine>=' in done.stderr
