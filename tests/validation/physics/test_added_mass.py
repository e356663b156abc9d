import numpy as np
import pybullet as p
import pytest
from rig import RHO, G, period_of, spheroid, turned

import pybullet_hydro as hydro

DEEP = (0, 0, -50)


def neutral_box(water, mass, **settings):
    return water.box(np.cbrt([mass / RHO] * 3), mass, DEEP, forces=(), **settings)


def lamb(length, diameter):
    """Return the axial and the sideways added mass of a prolate spheroid over its displaced mass."""
    e = np.sqrt(1 - (diameter / length) ** 2)
    log = np.log((1 + e) / (1 - e))
    alpha, beta = 2 * (1 - e * e) * (log / 2 - e) / e**3, 1 / e**2 - (1 - e * e) * log / (2 * e**3)
    return alpha / (2 - alpha), beta / (2 - beta)


@pytest.mark.parametrize("rate", [30, 240])
def test_light_sphere_rises_steadily_from_the_first_step(tank, rate):
    water = tank(rate=rate)
    ball = water.sphere(0.1, 100, DEEP, forces=())
    speeds = water.run(0.1, lambda: water.velocity(ball)[2])
    np.testing.assert_allclose(np.diff(speeds, prepend=0) * rate, 14.715, rtol=0.005)


def test_light_sphere_starts_to_rise_at_that_rate_with_default_forces(tank):
    water = tank()
    ball = water.sphere(0.1, 100, DEEP)
    water.run(water.dt)
    assert water.velocity(ball)[2] / water.dt == pytest.approx(14.715, rel=0.005)


@pytest.mark.parametrize("added", [1, 10, 100, 1000])
@pytest.mark.parametrize("rate", [30, 240])
def test_a_push_acts_on_the_full_inertia(tank, added, rate):
    water = tank(rate=rate)
    body = neutral_box(water, 10, added_mass=[added] * 3 + [0] * 3)
    water.run(4, before=lambda: water.push(body, (100, 0, 0)))
    assert water.position(body)[0] == pytest.approx(0.5 * 100 / (10 + added) * 16, rel=0.01)


@pytest.mark.parametrize("added", [2, 20, 200])
def test_a_push_that_the_hook_cannot_see_still_acts_on_it(tank, added):
    water = tank(hook=False)
    body = neutral_box(water, 10, added_mass=[added] * 3 + [0] * 3)
    water.run(4, before=lambda: (water.push(body, (10, 0, 0)), water.sim.apply()))
    assert water.position(body)[0] == pytest.approx(0.5 * 10 / (10 + added) * 16, rel=0.01)


def test_the_users_spring_keeps_its_amplitude(tank):
    water = tank()
    body = neutral_box(water, 10, added_mass=[200] * 3 + [0] * 3)
    stiffness = 210 * np.pi**2  # A period of 2 s.
    x = water.run(
        5,
        lambda: water.position(body)[0],
        lambda: water.push(body, (stiffness * (1 - water.position(body)[0]), 0, 0)),
    )
    assert period_of(water.times(x), x - 1) == pytest.approx(2, rel=0.002)
    assert 1 - x[round(4 / water.dt)] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(("added", "period"), [((0, 0, 500, 0, 0, 0), 1.419), (None, 1.003)])
def test_barge_heaves_at_its_natural_period(tank, added, period):
    water = tank()
    barge = water.barge((0, 0, 0.02), forces=(), added_mass=added)
    heights = water.run(8, lambda: water.position(barge)[2])
    assert period_of(water.times(heights), heights) == pytest.approx(period, rel=0.002)


def test_given_masses_turn_a_drifting_body_broadside(tank):
    water = tank()
    body = neutral_box(water, 100, added_mass=(2, 180, 180, 0, 0, 0))
    water.launch(body, (np.cos(np.radians(10)), np.sin(np.radians(10)), 0))
    np.testing.assert_allclose(water.sim.report(body).torque, (0, 0, -30.44), atol=0.005)
    water.run(water.dt)
    inertia = water.call(p.getDynamicsInfo, body, -1)[2][2]
    assert inertia * water.spin(body)[2] / water.dt == pytest.approx(-30.44, rel=0.01)


@pytest.mark.parametrize("slenderness", [2, 6])
def test_spheroid_feels_the_munk_moment(tank, slenderness):
    water, mesh = tank(), spheroid(slenderness, 1)
    body = water.hull(mesh, RHO * mesh.volume, DEEP, turned(pitch=20), forces=())
    water.launch(body, (2, 0, 0))
    along, across = lamb(slenderness, 1)
    expected = 0.5 * (across - along) * RHO * mesh.volume * 4 * np.sin(np.radians(40))
    assert water.sim.report(body).torque[1] == pytest.approx(expected, rel=0.03)


def coupled_matrix(seed):
    root = np.random.default_rng(seed).normal(size=(6, 6)) * np.sqrt([5, 10, 20, 0.2, 0.5, 1])[:, None]
    return root @ root.T / 3


@pytest.mark.parametrize("seed", range(4))
def test_tumbling_with_a_coupled_matrix_keeps_energy_and_impulse(tank, seed):
    water, added = tank(), coupled_matrix(seed)
    body = water.box((0.5, 0.2, 0.1), 10, DEEP, forces=(), added_mass=added)
    inertia = added + np.diag([10, 10, 10, *water.call(p.getDynamicsInfo, body, -1)[2]])
    water.launch(body, (0.6, 0, 0.8), (2, -2, 1))

    def energy_and_impulse():
        rotation = water.rotation(body)
        twist = np.concatenate([water.velocity(body) @ rotation, water.spin(body) @ rotation])
        return 0.5 * twist @ inertia @ twist, *(rotation @ (inertia @ twist)[:3])

    start, series = np.array(energy_and_impulse()), water.run(10, energy_and_impulse)
    assert series[:, 0].min() > 0.97 * start[0] and series[:, 0].max() < 1.001 * start[0]
    assert np.linalg.norm(series[:, 1:] - start[1:], axis=1).max() < 0.05 * np.linalg.norm(start[1:])


def test_coriolis_terms_do_no_work(tank):
    water, generator = tank(), np.random.default_rng(5)
    body = water.box((0.5, 0.2, 0.1), 10, DEEP, turned(10, 20, 30), forces=(), added_mass=coupled_matrix(0))
    for twist in generator.normal(size=(10, 2, 3)):
        water.launch(body, *twist)
        wrench = np.array(water.sim.report(body).components["added_mass"])
        assert np.abs(wrench).max() > 0.1
        assert np.sum(wrench * twist) == pytest.approx(0, abs=1e-10)


def test_tumbling_body_that_carries_no_water_keeps_its_momentum(tank):
    water = tank()
    body = water.box((0.5, 0.2, 0.1), 10, DEEP, forces=(), added_mass=None)
    water.launch(body, (2, 0, 0), (2, -2, 1))
    water.run(10)
    np.testing.assert_allclose(water.velocity(body), (2, 0, 0), atol=1e-8)


@pytest.mark.parametrize("rate", [30, 60, 240, 1000])
@pytest.mark.parametrize("forces", [(), (hydro.Slamming(),)])
def test_entering_plate_shares_its_momentum_once_and_gets_none_back(tank, rate, forces):
    water = tank(rate=rate, gravity=0)
    plate = water.box((0.6, 0.6, 0.01), 10, (0, 0, 0.05), forces=forces, added_mass=(0, 0, 90, 0, 0, 0))
    water.launch(plate, (0, 0, -3))
    water.run(0.3)
    assert water.velocity(plate)[2] == pytest.approx(-0.3, rel=0.001)
    water.launch(plate, (0, 0, 0.3))
    water.run(1)
    assert water.position(plate)[2] > 0.1
    assert water.velocity(plate)[2] == pytest.approx(0.3, rel=0.001)


@pytest.mark.parametrize("rate", [30, 240])
@pytest.mark.parametrize("added_mass", ["auto", None])
def test_flat_impact_takes_up_the_added_mass_of_the_mesh(tank, rate, added_mass):
    # A square plate carries 0.579 rho (pi / 4) a^3 when deep (DNV-RP-N103).
    water = tank(rate=rate, gravity=0)
    plate = water.box((0.6, 0.6, 0.006), 100, (0, 0, 0.05), forces=[hydro.Slamming()], added_mass=added_mass)
    water.launch(plate, (0, 0, -3))
    water.run(0.3)
    carried = 0.579 * RHO * np.pi / 4 * 0.6**3
    # With none kept, the water that the top face takes up meets only the plate's own mass.
    kept = 100 / (100 + carried) if added_mass else (100 / (100 + carried / 2)) ** 2
    assert water.velocity(plate)[2] == pytest.approx(-3 * kept, rel=0.03)


def test_slamming_is_reported_on_entry_and_not_on_exit(tank):
    water = tank()
    ball = water.sphere(0.5, 500, (0, 0, 0.45))
    water.launch(ball, (0, 0, -5))
    # Von Karman: A = (4/3) rho (2 R h)^1.5, so the force is 4 rho R sqrt(2 R h) v^2.
    assert water.force(ball, "slamming")[2] == pytest.approx(4 * RHO * 0.5 * np.sqrt(0.05) * 25, rel=0.25)
    water.launch(ball, (0, 0, 5))
    np.testing.assert_array_equal(water.force(ball, "slamming"), 0)


def test_striking_body_passes_on_the_momentum_of_its_water(tank):
    water = tank()
    light = water.sphere(0.1, RHO, DEEP, forces=(), added_mass=[40] * 3 + [0] * 3)
    struck = water.sphere(0.1, RHO, (0.5, 0, -50), forces=(), added_mass=None)
    mass = RHO * 4 / 3 * np.pi * 0.1**3
    water.launch(light, (1, 0, 0))
    water.run(3)
    momentum = (mass + 40) * water.velocity(light)[0] + mass * water.velocity(struck)[0]
    assert momentum == pytest.approx(mass + 40, rel=0.005)
    assert water.velocity(light)[0] <= water.velocity(struck)[0] + 1e-3
    assert water.velocity(struck)[0] == pytest.approx((mass + 40) / (2 * mass + 40), rel=0.25)


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_quadratic_drag_on_a_light_body_follows_the_exact_decay(tank, rate):
    water = tank(rate=rate)
    body = water.box(
        (0.1, 0.1, 0.1), 1, DEEP, forces=[hydro.Damping(quadratic=[50, 0, 0, 0, 0, 0])], added_mass=None
    )
    water.launch(body, (5, 0, 0))
    speeds = water.run(0.2, lambda: water.velocity(body)[0])
    assert speeds.min() > 0
    assert speeds[round(0.1 * rate) - 1] == pytest.approx(0.1923, rel=0.01)


def test_bluerov2_follows_fossens_equations(tank):
    """The matrices are von Benzon et al.'s (2022). Their set is symmetric, so it reads the same with z up."""
    from scipy.integrate import solve_ivp
    from scipy.spatial.transform import Rotation

    mass, moments, volume, rise = 13.5, np.array([0.26, 0.23, 0.37]), 0.0134, np.array([0, 0, 0.01])
    added = np.array([6.36, 7.12, 18.68, 0.189, 0.135, 0.222])
    linear, quadratic = np.array([13.7, 0, 33, 0, 0.8, 0]), np.array([141, 217, 190, 1.19, 0.47, 1.5])
    thrust, inertia = np.array([40, 10, -20, 0.1, 0.2, 0.5]), added + np.array([mass] * 3 + list(moments))

    def fossen(_, state):
        turn, twist = Rotation.from_quat(state[3:7]), state[7:]
        up, (momentum, moment), (v, w) = (
            turn.inv().apply((0, 0, 1)),
            np.split(inertia * twist, 2),
            np.split(twist, 2),
        )
        coriolis = np.concatenate([np.cross(w, momentum), np.cross(w, moment) + np.cross(v, momentum)])
        restoring = np.concatenate([(RHO * volume - mass) * G * up, np.cross(rise, RHO * volume * G * up)])
        wrench = thrust + restoring - coriolis - (linear + quadratic * np.abs(twist)) * twist
        rate = 0.5 * np.append(state[6] * w + np.cross(state[3:6], w), -state[3:6] @ w)
        return np.concatenate([turn.apply(v), rate, wrench / inertia])

    water = tank()
    rov = water.box(
        (0.46, 0.58, 0.38), mass, DEEP,
        forces=[hydro.Damping(linear=linear, quadratic=quadratic)],
        added_mass=added, displaced_volume=volume, buoyancy_center=rise,
    )  # fmt: skip
    water.call(p.changeDynamics, rov, -1, localInertiaDiagonal=moments)

    def drive():
        water.call(p.applyExternalForce, rov, -1, thrust[:3], (0, 0, 0), p.LINK_FRAME)
        water.call(p.applyExternalTorque, rov, -1, thrust[3:], p.LINK_FRAME)

    path = water.run(5, lambda: (*water.position(rov), *water.velocity(rov) @ water.rotation(rov)), drive)
    exact = solve_ivp(
        fossen, (0, 5.01), [*DEEP, 0, 0, 0, 1, *np.zeros(6)], t_eval=water.times(path), rtol=1e-9
    ).y.T
    assert np.abs(path[:, :3] - exact[:, :3]).max() < 0.02 * np.linalg.norm(exact[-1, :3] - DEEP)
    assert np.abs(path[:, 3:] - exact[:, 7:10]).max() < 0.02 * np.abs(exact[:, 7:10]).max()


def test_writing_back_the_same_velocity_leaves_an_impact_as_it_was(tank):
    depths = []
    for writes_back in (False, True):
        water = tank()
        box = water.box((0.3, 0.3, 0.3), 50 * 0.027, (0, 0, 0.6))

        def write_back(water=water, box=box):
            water.launch(box, water.velocity(box), water.spin(box))

        heights = water.run(1, lambda w=water, b=box: w.position(b)[2], write_back if writes_back else None)
        depths.append(0.15 - heights.min())
    assert depths[1] == pytest.approx(depths[0], rel=0.1)
