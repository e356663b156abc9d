import numpy as np
import pybullet as p
import pytest
from reference import data_table
from rig import RHO, G, harmonic, turned
from scipy.integrate import solve_ivp
from validation._rigs.wigley import wigley

import pybullet_hydro as hydro
from pybullet_hydro import Water, Waves


def period_for(wavelength):
    return np.sqrt(2 * np.pi * wavelength / G)


@pytest.mark.parametrize("shape", ["sphere", "box"])
@pytest.mark.parametrize(("height", "period"), [(0.2, 4.0), (0.1, 2.5)])
def test_small_float_follows_the_surface_and_drifts_with_stokes(tank, shape, height, period):
    sea = Water(Waves.regular(height, period, ramp=3 * period))
    water = tank(sea)
    body = water.sphere(0.05, 500) if shape == "sphere" else water.box((0.1, 0.1, 0.04), 0.2)
    water.run(20 * period)
    path = water.run(5 * period, lambda: (*water.position(body), water.sim.time))
    surface = sea.height(path[:, :3], path[:, 3])
    stokes = (2 * np.pi / period) ** 3 / G * (height / 2) ** 2
    drift = (path[-1, 0] - path[0, 0]) / (5 * period)
    assert np.abs(path[:, 2] - surface).max() < 0.03 * height / 2
    assert drift == pytest.approx(stokes, rel=0.1)


@pytest.mark.parametrize("ramp", [4, 12])
def test_neutral_sphere_traces_the_orbit_and_keeps_its_depth(tank, ramp):
    water = tank(Water(Waves.regular(0.2, 4, ramp=ramp)))
    ball = water.sphere(0.1, RHO, (0, 0, -2))
    water.run(16)
    path = water.run(40, lambda: water.position(ball))
    radius = 0.1 * np.exp(-2 * (np.pi / 2) ** 2 / G)
    surge, heave = (harmonic(water.times(path), path[:, axis], 4) for axis in (0, 2))
    assert abs(surge) == pytest.approx(radius, rel=0.05) and abs(heave) == pytest.approx(radius, rel=0.05)
    # A ramp of one period leaves the water itself half a radius off, and one of three periods leaves it none.
    assert abs(path[-960:, 2].mean() + 2) == pytest.approx(radius / 2 if ramp == 4 else 0, abs=0.003)


@pytest.mark.parametrize(
    ("height", "period", "options"),
    [(1, 6, {"seed": 0}), (2, 7, {"seed": 1}), (2, 7, {"seed": 2, "depth": 12})],
)
def test_neutral_ball_keeps_its_depth_for_five_minutes_under_a_sea(tank, height, period, options):
    water = tank(Water(Waves.jonswap(height, period, spreading=8, ramp=20, **options)), rate=60)
    ball = water.sphere(0.2, RHO, (0, 0, -3))
    heights = water.run(300, lambda: water.position(ball)[2])
    np.testing.assert_allclose(heights.reshape(10, -1).mean(axis=1), -3, atol=0.3)


def test_neutral_ball_goes_where_the_water_goes(tank):
    sea = Water(Waves.jonswap(2, 7, spreading=4, ramp=10), current=(0.3, 0, 0))
    water = tank(sea, rate=120)
    ball = water.sphere(0.1, RHO, (0, 0, -2.5))
    water.launch(ball, (0.3, 0, 0))
    water.run(60)
    particle = solve_ivp(lambda t, x: sea.velocity(x, t), (0, 60), (0, 0, -2.5), rtol=1e-7, atol=1e-7).y[
        :, -1
    ]
    np.testing.assert_allclose(water.position(ball), particle, atol=0.02)


@pytest.mark.parametrize(
    "surface",
    [Waves.regular(1.0, 6.0), hydro.Plane((0, 0, 0), (0.1, 0, 1))],
    ids=["waves", "slope"],
)
@pytest.mark.parametrize("height", [0.0, -3.0])
def test_buoyancy_is_the_weight_of_the_water_displaced_and_upright(tank, surface, height):
    water = tank(Water(surface))
    box = water.box((2, 1, 1.5), 0, (0, 0, height), turned(10, 20, 30))
    for water.sim.time in np.arange(6.0):
        report = water.sim.report(box)
        force, torque = report.components["buoyancy"]
        np.testing.assert_allclose(force, (0, 0, RHO * G * report.volume), atol=1e-6)
        np.testing.assert_allclose(
            torque, np.cross(report.center_of_buoyancy - (0, 0, height), force), atol=1e-6
        )


@pytest.mark.parametrize("height", [0.0, -1.0])
def test_wave_pressure_is_the_displaced_mass_times_the_waters_acceleration(tank, height):
    omega, amplitude = 2 * np.pi / 6, 0.01
    water = tank(Water(Waves.regular(2 * amplitude, 6.0)))
    box = water.box((0.2, 0.2, 0.2), 0, (0, 0, height))
    for water.sim.time in np.arange(6.0):
        report, angle = water.sim.report(box), omega * water.sim.time
        peak = RHO * report.volume * amplitude * omega**2 * np.exp(omega**2 / G * height)
        expected = -peak * np.array([np.sin(angle), 0, np.cos(angle)])
        np.testing.assert_allclose(report.components["wave_pressure"][0], expected, atol=0.02 * peak)


def test_long_hull_is_drawn_up_by_bernoullis_mean_suction(tank):
    # The mean of u . grad u is k (a omega)^2 exp 2kz, upward. The hull is one wavelength long.
    k, amplitude, period = 2 * np.pi / 10, 0.1, period_for(10)
    water = tank(Water(Waves.regular(2 * amplitude, period)))
    hull = water.box((10, 0.2, 0.2), 0, (0, 0, -1))
    lifts = [water.force(hull, "wave_pressure")[2] for water.sim.time in np.arange(8) / 8 * period]
    assert np.mean(lifts) == pytest.approx(RHO * 0.4 * G * (k * amplitude) ** 2 * np.exp(-2 * k), rel=0.1)


@pytest.mark.parametrize(("direction", "span"), [(np.pi, 2.0), (np.pi / 2, 1.0)])
@pytest.mark.parametrize("wavelength", [1.0, 1.4, 2.0, 3.0, 6.0, 20.0])
def test_fixed_barge_feels_the_froude_krylov_force(tank, wavelength, direction, span):
    period, amplitude, k = period_for(wavelength), 0.002, 2 * np.pi / wavelength
    water = tank(Water(Waves.regular(2 * amplitude, period, direction=direction)))
    barge = water.box((2, 1, 0.5), 0, forces=(), added_mass=None)
    times, forces = np.linspace(0, period, 12, endpoint=False), []
    for water.sim.time in times:
        forces.append(water.sim.report(barge).force[2])
    expected = np.exp(-0.25 * k) * np.sinc(span / wavelength)
    assert harmonic(times, np.array(forces), period) / (RHO * G * 2 * amplitude) == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize("held_by", ["no mass", "constraint"])
def test_held_sphere_feels_one_and_a_half_times_its_displaced_mass(tank, held_by):
    water = tank(Water(Waves.regular(0.1, 5)))
    ball = water.sphere(0.1, 0 if held_by == "no mass" else RHO, (0, 0, -2))
    if held_by == "constraint":
        water.call(p.createConstraint, ball, -1, -1, -1, p.JOINT_FIXED, (0, 0, 1), (0, 0, 0), (0, 0, -2))
    forces = water.run(5, lambda: water.sim.report(ball).force)
    omega = 2 * np.pi / 5
    peak = 1.5 * RHO * 4 / 3 * np.pi * 1e-3 * 0.05 * omega**2 * np.exp(-2 * omega**2 / G)
    for axis, phase in ((0, -1j), (2, -1)):
        assert harmonic(water.times(forces), forces[:, axis], 5) / peak == pytest.approx(phase, abs=0.05)


def wigley_iii_in_heave_and_pitch(water):
    center = (0, 0, -0.0175)
    slide = (1e-3, -1, -1, p.JOINT_PRISMATIC, (0, 0, 1), (0, 0, 0), (0, 0, 0))
    hull = (78, water.shape(p.GEOM_SPHERE, radius=0.1), 0, p.JOINT_REVOLUTE, (0, 1, 0), (0, 0, 0), (0, 0, 0))
    body = water.jointed((0, -1), [slide, hull], center)
    water.call(p.changeDynamics, body, 1, localInertiaDiagonal=(1.0, 78 * 0.75**2, 78 * 0.75**2))
    water.sim.add(body, 1, mesh=wigley(3, 0.3, 0.1875, fullness=0.2).apply_translation(np.negative(center)))
    return body


def test_wigley_iii_heaves_and_pitches_as_in_the_tank(tank):
    rows = data_table("reference/journee_wigley3/motions.csv")
    rows = rows[(rows["Fn"] == 0) & (rows["wavelength_over_L"] >= 1.25)]
    assert len(rows) >= 3
    for row in rows:
        period, amplitude = period_for(3 * row["wavelength_over_L"]), row["wave_amplitude_cm"] / 100
        water = tank(Water(Waves.regular(2 * amplitude, period, direction=np.pi, ramp=3 * period)), rate=120)
        body = wigley_iii_in_heave_and_pitch(water)
        water.run(8 * period)
        motion = water.run(
            3 * period, lambda w=water, b=body: [each[0] for each in w.call(p.getJointStates, b, (0, 1))]
        )
        heave, pitch = (abs(harmonic(water.times(motion), each, period)) / amplitude for each in motion.T)
        assert heave == pytest.approx(row["heave_over_a"], abs=0.12)
        assert pitch * 3 / (2 * np.pi) == pytest.approx(row["pitch_times_L_over_2pi_a"], abs=0.12)


@pytest.mark.parametrize("heading", [0, 50, 90])
def test_drifter_ends_at_the_currents_speed(tank, heading):
    water = tank(Water(current=(0.5, 0, 0)), rate=30)
    barge = water.barge((0, 0, 0), turned(yaw=heading))
    water.run(900)
    np.testing.assert_allclose(water.velocity(barge), (0.5, 0, 0), atol=0.01)


def test_body_that_moves_with_the_current_feels_only_its_buoyancy(tank):
    water = tank(Water(current=(0.5, -0.2, 0)))
    hull = water.hull(wigley(3, 0.3, 0.1875), 75, orientation=turned(yaw=40))
    water.launch(hull, (0.5, -0.2, 0))
    report = water.sim.report(hull)
    np.testing.assert_allclose(report.relative_velocity, 0, atol=1e-12)
    np.testing.assert_allclose((report.force, report.torque), report.components["buoyancy"], atol=1e-9)


def test_a_current_changes_nothing_for_a_body_that_starts_with_it(tank):
    paths, current = [], np.array([2.0, -1.0, 0.0])
    for flow in (0 * current, current):
        water = tank(Water(current=flow))
        body = water.barge((0, 0, 0.3), turned(20, 10))
        water.launch(body, flow + np.array([1, 0, 0]), (0, 0.5, 1))
        path = water.run(3, lambda water=water, body=body: water.position(body))
        paths.append(path - np.outer(water.times(path), flow))
    np.testing.assert_allclose(paths[1], paths[0], atol=1e-6)


@pytest.mark.parametrize(("current", "speed"), [(0.0, 1.0), (0.5, 1.5)])
def test_thrust_against_quadratic_drag_sets_the_speed_through_the_water(tank, current, speed):
    water = tank(Water(current=(current, 0, 0)))
    body = water.box((0.2, 0.2, 0.2), 8, (0, 0, -5), forces=[hydro.Damping(quadratic=[50] * 6)])
    water.run(5, before=lambda: water.push(body, (50, 0, 0)))
    np.testing.assert_allclose(water.velocity(body), (speed, 0, 0), atol=1e-6)


@pytest.mark.parametrize(
    "current",
    [
        hydro.CurrentProfile([0, 10], [(1, 0, 0), (0, 0, 0)]),
        lambda points, time: np.outer(1 + points[:, 2] / 10, (1, 0, 0)),
    ],
    ids=["profile", "function"],
)
def test_each_body_feels_a_sheared_current_at_its_own_depth(tank, current):
    water = tank(Water(current=current))
    for depth in (2, 7):
        report = water.sim.report(water.sphere(0.1, RHO, (0, 0, -depth)))
        np.testing.assert_allclose(report.relative_velocity, (depth / 10 - 1, 0, 0), atol=1e-9)
