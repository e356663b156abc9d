"""The default estimate of a hull's own waves, against exact theory and tank tests."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G
from validation import hulme, planing, ships_in_waves, wigley_waves
from validation._rigs.seakeeping import basin, record

import pybullet_hydro as hydro


@pytest.mark.parametrize(
    ("ka", "exact"), [(0.3, 0.7157 + 0.3254j), (1.0, 0.4284 + 0.2484j), (2.5, 0.3988 + 0.0674j)]
)
def test_a_heaving_hemisphere_has_hulmes_added_mass_and_damping_at_each_frequency(ka, exact):
    assert hulme.coefficients(ka, 2, hydro.DEFAULT_FORCES) == pytest.approx(exact, abs=0.03)


def test_wigley_iii_under_way_has_journees_peaks_of_heave_and_pitch():
    hull = hydro.Hull(wigley_waves.wigley_iii())
    found = wigley_waves.response(hull, 0.3, 1.25, 0.018, hydro.DEFAULT_FORCES)
    np.testing.assert_allclose(found, (1.38, 1.75), rtol=0.25)


@pytest.mark.parametrize(("froude", "measured"), [(0.2, 22.2), (0.3, 23.2)])
def test_wigley_iii_has_journees_peak_of_added_resistance(froude, measured):
    found = ships_in_waves.added_resistance(froude, np.array([1.0, 1.108]), hydro.DEFAULT_FORCES)
    assert found.max() == pytest.approx(measured, rel=0.3)


def test_a_towed_planing_hull_has_fridsmas_peaks():
    found = planing.in_head_waves(planing.B, 4.0, hydro.DEFAULT_FORCES)
    np.testing.assert_allclose(found, (1.75, 2.39), rtol=0.2)


def push(mesh, wavelength, direction, speed=0.0):
    """Return the mean level force of `WaveDamping` on a held hull, over rho g a^2 / 2."""
    period, amplitude = np.sqrt(2 * np.pi * wavelength / G), 0.002
    met = 1 / (1 / period - speed * np.cos(direction) / wavelength)
    sea = hydro.Waves.regular(2 * amplitude, period, direction=direction, ramp=0)
    with basin(hydro.Water(sea), met / 32) as sim:
        body = hydro.spawn(mesh, mass=0.5 * RHO * mesh.volume, client=sim.client)
        sim.add(body)
        sim.hold(body, velocity=(speed, 0, 0))
        forces = record(sim, 160, lambda: sim.report(body).components["wave_damping"][0][:2])
    return forces[-32:].mean(axis=0) / (0.5 * RHO * G * amplitude**2)


@pytest.mark.parametrize("direction", [np.pi, 0.5 * np.pi, 0.6])
def test_each_wall_of_a_box_reflects_short_waves(direction):
    along = np.array([np.cos(direction), np.sin(direction)])
    found = push(trimesh.creation.box((3, 2, 1.6)), 0.6, direction)
    np.testing.assert_allclose(found, (2, 3) * along * np.abs(along), rtol=0.1, atol=0.02)


def test_a_thick_pile_feels_two_thirds_of_a_walls_push_and_a_thin_one_almost_none():
    for radius, share in ((1.0, 2 / 3), (0.005, 0.0)):
        found = push(trimesh.creation.cylinder(radius, 1.6), 0.6, 0.6) / (2 * radius)
        np.testing.assert_allclose(found, share * np.array([np.cos(0.6), np.sin(0.6)]), rtol=0.1, atol=0.01)


def test_headway_strengthens_the_reflection_as_faltinsen_has_it():
    box, omega = trimesh.creation.box((3, 2, 1.6)), np.sqrt(2 * np.pi * G / 0.6)
    gain = push(box, 0.6, np.pi, 0.5)[0] / push(box, 0.6, np.pi)[0]
    assert gain == pytest.approx(1 + 2 * omega * 0.5 / G, rel=0.05)


@pytest.mark.parametrize(
    ("size", "draft", "wavelengths", "exact"),
    [
        ((2, 1), 0.075, (1, 2, 4, 6), (0.892, 0.564, 0.0, 0.0)),
        ((1, 2), 0.075, (1, 3, 4), (0.952, 0.010, 0.002)),
        ((2, 1), 0.25, (1.5, 2, 6), (0.949, 0.766, 0.009)),
    ],
    ids=["raft", "raft abeam", "barge"],
)
def test_a_free_box_is_pushed_as_maruos_far_field_has_it(size, draft, wavelengths, exact):
    # The figures are from Capytaine 3.0's sources, over the push rho g a^2 B / 2 of full reflection.
    found = hydro.tank.waves(
        trimesh.creation.box((*size, 0.5)),
        mass=RHO * size[0] * size[1] * draft,
        center_of_mass=(0, 0, -0.1 if draft > 0.1 else 0),
        periods=np.sqrt(2 * np.pi * np.array(wavelengths) / G),
        height=0.01,
        turn=0,
        free=("surge", "heave", "pitch"),
        forces=hydro.DEFAULT_FORCES,
        workers=0,
    )
    np.testing.assert_allclose(found.resistance / (0.5 * RHO * G * 0.005**2 * size[1]), exact, atol=0.27)


@pytest.mark.parametrize("seed", range(6))
def test_the_memory_never_returns_more_than_it_took(seed):
    # A carriage shakes the hull at random, so the engine's energy limiter has no part in this.
    random, step = np.random.default_rng(seed), (1 / 240, 1 / 30)[seed % 2]
    box = trimesh.creation.box(random.uniform((0.5, 0.3, 0.3), (4, 1, 1)))
    with basin(hydro.Water(), step) as sim:
        body = hydro.spawn(box, mass=0.5 * RHO * box.volume, center_of_mass=(0, 0, -0.1), client=sim.client)
        sim.add(body, forces=[hydro.WaveDamping()])
        carriage, work, before = sim.hold(body), 0.0, np.zeros(6)
        p.stepSimulation(sim.client)
        rates, phases = random.uniform(1, 15, (2, 6)), random.uniform(0, 7, (2, 6))
        for time in step * np.arange(200):
            twist = 0.03 * np.sin(rates * time + phases).sum(axis=0)
            carriage.velocity, carriage.angular_velocity = twist[:3], twist[3:]
            p.stepSimulation(sim.client)
            after = np.ravel(sim.report(body).components["wave_damping"])
            work, before = work + 0.5 * step * (before + after) @ twist, after
            assert work < 0.0
