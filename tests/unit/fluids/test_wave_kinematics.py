"""Waves against linear theory, and their second-order means against particles released in them."""

import numpy as np
import pytest
from fluid_probes import GRAVITY, focus_on, sample, sample_packed, trace
from scipy.optimize import brentq

from pybullet_hydro.fluids.layout import FOCUS_TIME
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water, wave_gravity
from pybullet_hydro.fluids.waves.waves import Waves

DEPTHS = np.array([0.1, 0.3, 0.6, 1.0, 2.0, 3.0, 4.0, 4.9])
STARTS = np.outer(DEPTHS, (0, 0, -1))


def wavenumber(period, depth):
    return brentq(
        lambda k: GRAVITY * k * np.tanh(k * depth) - (2 * np.pi / period) ** 2, 1e-9, 1e4, xtol=1e-15
    )


def profiles(k, z, depth):
    """cosh k(z + h) and sinh k(z + h) over cosh kh."""
    direct, mirrored = np.exp(k * z), np.exp(-k * (z + 2 * depth))
    return (direct + np.array([mirrored, -mirrored])) / (1 + np.exp(-2 * k * depth))


def scatter(count=64, seed=0):
    return np.random.default_rng(seed).uniform((-50, -50, -3), (50, 50, -0.5), (count, 3))


def test_four_second_wave_has_the_textbook_length_speed_and_orbit():
    water = Water(Waves.regular(0.2, 4.0))

    assert water.surface.wavelengths[0] == pytest.approx(24.98, abs=0.005)
    assert Waves.regular(0.2, 4.0, depth=2.0).wavelengths[0] == pytest.approx(16.23, abs=0.005)
    assert water.height((6.245 * 7, 3, 0), 7.0) == pytest.approx(0.1, abs=1e-6)
    # Linear theory is good to the order of ka, 2.5%.
    np.testing.assert_allclose(
        water.velocity([(0, 0, 0), (0, 0, -2)], 0), [(0.157, 0, 0), (0.095, 0, 0)], 0.015
    )


@pytest.mark.parametrize("depth", [0.05, 2.0, 40.0, 5000.0, np.inf])
def test_lengths_obey_the_dispersion_relation(depth):
    waves = Waves.jonswap(0.01, 6.0, depth=depth)

    expected = [2 * np.pi / wavenumber(period, depth) for period in waves.periods]

    np.testing.assert_allclose(waves.wavelengths, expected, rtol=1e-10)


def test_waves_on_the_moon_are_shorter_in_proportion():
    water = Water(Waves.regular(0.1, 4.0, gravity=1.62))

    assert water.surface.wavelengths[0] == pytest.approx(1.62 * 16 / (2 * np.pi))
    assert (wave_gravity(water), wave_gravity(Water())) == (1.62, None)


@pytest.mark.parametrize("far", [0.0, 1e4])
def test_elevation_is_the_stated_cosine_for_queries_and_forces_alike(far):
    water = Water(Waves.regular(0.6, 5.0, direction=2.0, phase=0.7, depth=6.0, level=3.0))
    points, time = scatter() + far, 3600.0
    along = points[:, :2] @ (np.cos(2.0), np.sin(2.0))

    expected = 3.0 + 0.3 * np.cos(wavenumber(5.0, 6.0) * along - 2 * np.pi / 5.0 * time + 0.7)

    np.testing.assert_allclose(water.height(points, time), expected, rtol=0, atol=3e-10)
    np.testing.assert_allclose(sample(water, points, time).height, expected, rtol=0, atol=3e-10)


@pytest.mark.parametrize("depth", [3.0, 30.0, np.inf])
def test_tiny_sea_has_the_fields_of_linear_theory(depth):
    waves, points, time = Waves.jonswap(1e-5, 5.0, spreading=2, depth=depth), scatter(), 12.3
    k = np.array([wavenumber(period, depth) for period in waves.periods])
    a, omega = waves.amplitudes, 2 * np.pi / waves.periods
    heading = np.array([np.cos(waves.directions), np.sin(waves.directions)])
    theta = k * (points[:, :2] @ heading) - omega * time + waves.phases
    (cosh, sinh), sin, cos = profiles(k, points[:, 2:], depth), np.sin(theta), np.cos(theta)

    def field(size, horizontal, vertical):
        return np.column_stack([size * horizontal @ heading.T, vertical @ size])

    found = sample(Water(waves), points, time)

    for value, expected in [
        (found.head, cosh * cos @ a),
        (found.velocity, field(GRAVITY * k * a / omega, cosh * cos, sinh * sin)),
        (found.acceleration, field(k * a, cosh * sin, -sinh * cos)),
    ]:
        np.testing.assert_allclose(value, expected, rtol=0, atol=2e-5 * np.abs(expected).max())


@pytest.mark.parametrize("depth", [9.0, np.inf])
def test_pressure_is_zero_on_the_surface_of_a_storm(depth):
    water, points = Water(Waves.jonswap(4.0, 7.0, depth=depth, spreading=3, level=2.0)), scatter()
    points[:, 2] = water.height(points, 5.0)

    np.testing.assert_allclose(sample(water, points, 5.0).head, points[:, 2] - 2.0, rtol=0, atol=1e-5)


def gradient(field, points, step):
    """Return a field's derivatives along x, y and z, in the last axis."""
    return np.stack([field(points + e) - field(points - e) for e in step * np.eye(3)], axis=-1) / (2 * step)


@pytest.mark.parametrize("depth", [8.0, np.inf])
@pytest.mark.parametrize("time", [4.0, 9.0, 40.0])
def test_flow_at_depth_obeys_eulers_equations_while_it_grows_and_after(depth, time):
    sea = Waves.jonswap(1.5, 6.0, spreading=2, depth=depth, ramp=12)
    water = Water(sea + Waves.regular(0.5, 9.0, direction=2.0, depth=depth, ramp=20), current=(0.4, -0.3, 0))
    points = scatter() - (0, 0, 2)
    found, strain = sample(water, points, time), gradient(lambda x: water.velocity(x, time), points, 0.05)
    local = (water.velocity(points, time + 0.01) - water.velocity(points, time - 0.01)) / 0.02
    material = local + np.einsum("nij,nj->ni", strain, found.velocity)
    fall = -gradient(lambda x: sample(water, x, time).head, points, 0.05)

    # The convective term is about 3% of the acceleration, and that of the ramp up to a half.
    error = 1e-3 * np.abs(material).max()
    np.testing.assert_allclose(GRAVITY * found.acceleration, material, rtol=0, atol=error)
    np.testing.assert_allclose(GRAVITY * fall, material, rtol=0, atol=error)
    np.testing.assert_allclose(np.trace(strain, axis1=1, axis2=2), 0, atol=1e-3 * np.abs(strain).max())


@pytest.mark.parametrize("depth", [4.0, np.inf])
def test_acceleration_on_a_floating_hull_is_minus_the_gradient_of_the_head(depth):
    packed, points = pack([Water(Waves.regular(0.6, 5.0, direction=0.5, depth=depth))], "z"), scatter()
    steepness = 0.3 * wavenumber(5.0, depth)
    focus_on(packed[0], 0, packed[1], 0.0, (0.0, 0.0, 0.0), 60.0)

    fall = -gradient(lambda x: sample_packed(packed, x, of_hull=True).head, points, 0.05)
    error = np.abs(sample_packed(packed, points, of_hull=True).acceleration - fall).max(axis=0)

    assert error[2] < 3e-4 * steepness
    assert error[:2].max() < 1.2 * steepness**2  # Second-order terms with no mean are left out.


@pytest.mark.parametrize("depth", [5.0, np.inf])
@pytest.mark.parametrize("twice", [False, True])
def test_mean_pressure_varies_as_minus_the_mean_square_vertical_velocity(depth, twice):
    # Longuet-Higgins and Stewart's balance. Two equal waves in phase must act as one of twice the height.
    half = Waves.regular(0.05, 5.0, depth=depth)
    water, k = Water(half + half if twice else Waves.regular(0.1, 5.0, depth=depth)), wavenumber(5.0, depth)
    w = 0.05 * 2 * np.pi / 5.0 * profiles(k, -DEPTHS, depth)[1] / np.tanh(k * depth)
    set_down = 0.5 * k * 0.05**2 / np.sinh(min(2 * k * depth, 700))

    mean = np.mean([sample(water, STARTS, time).head for time in np.arange(50) / 10], axis=0)

    np.testing.assert_allclose(mean, -0.5 * w**2 / GRAVITY - set_down, rtol=0.01, atol=2e-7)


@pytest.mark.parametrize("depth", [5.0, np.inf])
def test_particle_under_the_pressure_keeps_its_depth(depth):
    # Without Bernoulli's term there is a mean acceleration of about 2e-4 m/s^2: a metre in this time.
    path = trace(Water(Waves.regular(0.1, 5.0, depth=depth, ramp=20)), STARTS, 120, 0.125, pushed=True)

    np.testing.assert_allclose(path[-40:, :, 2].mean(axis=0), -DEPTHS, rtol=0, atol=0.005)


def test_wave_groups_do_not_drive_a_particle_from_its_depth():
    # A correction that is steady in time leaves these groups to move it by decimetres.
    groups = Waves.regular(0.1, 5.0, ramp=30) + Waves.regular(0.1, 5.05, ramp=30, phase=2.0)

    path = trace(Water(groups), STARTS - (0, 0, 0.2), 120, 0.125, pushed=True)

    np.testing.assert_allclose(path[-40:, :, 2].mean(axis=0), path[0, :, 2], rtol=0, atol=0.005)


def test_flow_has_no_jump_where_stretching_fades():
    water, heights = Water(Waves.jonswap(2.0, 7.0, spreading=4)), np.arange(-4.0, 2.0, 0.002)

    for time in np.arange(0.0, 60.0, 3.0):
        found = sample(water, np.outer(heights, (0, 0, 1)), time)
        assert np.abs(np.diff(found.velocity, axis=0)).max() < 0.005
        assert np.abs(np.diff(found.head)).max() < 0.002


def test_ripples_do_not_grow_under_the_crest_of_a_swell():
    # Unstretched, these ripples would be e^30 times as strong at the crest as at the still level.
    swell, heights = Waves.regular(4.0, 10.0), np.linspace(-2, 2, 401)
    points = np.outer(heights, (0, 0, 1))

    extra = Water(swell + Waves.regular(0.01, 0.5)).velocity(points, 0.0) - Water(swell).velocity(points, 0.0)

    assert np.abs(extra).max() < 0.3  # The swell's own speed is 1.26 m/s.


@pytest.mark.parametrize("depth", [5.0, np.inf])
def test_particle_in_the_flow_moves_at_stokes_drift(depth):
    k = wavenumber(5.0, depth)
    shape = (np.exp(-2 * k * DEPTHS) + np.exp(2 * k * (DEPTHS - 2 * depth))) / (
        1 - np.exp(-2 * k * depth)
    ) ** 2

    path = trace(Water(Waves.regular(0.2, 5.0, depth=depth, ramp=15)), STARTS, 80, 0.125, pushed=False)

    speed = (path[-40:].mean(axis=0) - path[-480:-440].mean(axis=0)) / 55.0
    np.testing.assert_allclose(speed[:, 0], 2 * np.pi / 5.0 * k * 0.1**2 * shape, rtol=0.01)
    np.testing.assert_allclose(speed[:, 1:], 0.0, atol=1e-5)


def test_no_water_crosses_the_bed():
    bed = scatter() * (1, 1, 0) + (0, 0, -4.0)

    found = sample(Water(Waves.jonswap(1.0, 8.0, depth=4.0)), bed, 3.0)

    assert np.abs(found.velocity[:, 0]).max() > 0.3
    np.testing.assert_allclose([found.velocity[:, 2], found.acceleration[:, 2]], 0.0, atol=1e-9)


def test_waves_ride_on_a_uniform_current():
    waves, points, current = Waves.jonswap(1.0, 6.0, spreading=4), scatter(), np.array([1.5, -0.5, 0.0])
    still, carried = sample(Water(waves), points, 9.0), Water(waves, current=current)

    moved = sample(carried, points + 9.0 * current, 9.0)

    np.testing.assert_allclose(moved.velocity, still.velocity + current, atol=1e-12)
    np.testing.assert_allclose([moved.height, moved.head], [still.height, still.head], atol=1e-12)


def test_ramp_starts_calm_grows_smoothly_and_ends_at_full_height():
    times = np.linspace(-1, 12, 261)
    crests = np.outer(times * GRAVITY * 4.0 / (2 * np.pi), (1, 0, 0))
    water = Water(Waves.regular(2.0, 4.0, ramp=10.0))

    share = water.height(crests, times)

    assert not share[times <= 0].any() and not water.velocity((0, 0, -1), 0.0).any()
    np.testing.assert_allclose(share[times >= 10], 1.0)
    assert np.diff(share).min() > -1e-9 and np.abs(np.diff(share, 2)).max() < 7 * (0.05 / 10) ** 2


def test_added_waves_add_their_elevations_and_keep_their_own_ramps():
    swell, sea, points = Waves.regular(1.0, 12.0, ramp=40), Waves.jonswap(0.5, 4.0, ramp=8), scatter()

    for time in (3.0, 20.0, 50.0):
        parts = Water(swell).height(points, time) + Water(sea).height(points, time)
        np.testing.assert_allclose(Water(swell + sea).height(points, time), parts, atol=1e-12)


@pytest.mark.parametrize("seed", range(24))
def test_focus_changes_no_value_inside_its_sphere_or_outside(seed):
    random = np.random.default_rng(seed)
    depth, period = random.choice([4.0, 25.0, np.inf]), random.uniform(3, 10)
    sea = Waves.jonswap(1.0, period, depth=depth, spreading=2, seed=seed, ramp=20, level=1.0)
    water = Water(Waves.regular(0.1, 9.0, depth=depth, level=1.0) + sea, current=(0.4, 0.2, 0))
    center, radius = np.array([1e4, -30.0, random.uniform(-2, 1)]), 10 ** random.uniform(-3, 0.3)
    arms = random.normal(size=(64, 3))
    arms *= (
        np.repeat([1.0, 1.0, 1.0, 1.0, 0.5, 0.5, 3.0, 500.0], 8)[:, None]
        / np.linalg.norm(arms, axis=1)[:, None]
    )
    packed, points = pack([Water(), water], "z"), center + radius * arms
    cover = [0.0, 0.1, 5.0][seed % 3]  # Stretched, partly so, and not at all.

    focus_on(packed[0], 1, packed[1], 15.0, tuple(center.tolist()), float(radius), cover=cover)
    now, later = (sample_packed(packed, points, time, index=1, of_hull=True) for time in (15.0, 16.0))
    packed[1][packed[0][1]["surface_start"] + FOCUS_TIME] = np.nan
    direct = [sample_packed(packed, points, time, index=1, of_hull=True) for time in (15.0, 16.0)]

    assert (now.height != direct[0].height).any() and (now.head != direct[0].head).any()  # The series ran.
    for name, error in {"height": 2e-7, "head": 1e-5, "velocity": 3e-5, "acceleration": 1e-5}.items():
        np.testing.assert_allclose(getattr(now, name), getattr(direct[0], name), rtol=0, atol=error)
        np.testing.assert_array_equal(getattr(later, name), getattr(direct[1], name))


@pytest.mark.parametrize("depth", [12.0, np.inf])
@pytest.mark.parametrize("cover", [0.0, 3.0])
def test_focus_changes_no_value_at_lone_points_whatever_the_hulls_stretching(depth, cover):
    packed = pack([Water(Waves.jonswap(2.0, 7.0, depth=depth, spreading=2))], "z")
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (64, 3)) + np.repeat(
        [(0, 0, -3), (0, 0, -0.5)], 32, axis=0
    )
    direct = sample_packed(packed, points, 5.0)

    for center in (-3.0, -0.5):
        focus_on(packed[0], 0, packed[1], 5.0, (0.0, 0.0, center), 1.5, cover=cover)
        found = sample_packed(packed, points, 5.0)

        for name in ("head", "velocity", "acceleration"):
            np.testing.assert_allclose(getattr(found, name), getattr(direct, name), rtol=0, atol=5e-5)


def test_focus_leaves_no_history():
    water, points = Water(Waves.jonswap(1.0, 6.0, depth=20.0)), scatter() / 200
    fresh, used = pack([water], "z"), pack([water], "z")
    focus_on(used[0], 0, used[1], 1.0, (5.0, 0.0, -1.0), 2.0)

    for rows, data in (fresh, used):
        focus_on(rows, 0, data, 1.0, (0.0, 0.0, 0.0), 0.5)

    np.testing.assert_equal(vars(sample_packed(used, points, 1.0)), vars(sample_packed(fresh, points, 1.0)))
