"""`createConstraint` in water, against the same thing on a joint, and against Archimedes and Newton."""

import numpy as np
import pybullet as p
import pytest
from rig import RHO, UPRIGHT, G, period_of, turned

import pybullet_hydro as hydro

DENSITIES = [2, 50, 700, 8000]
ZERO, Y = (0, 0, 0), (0, 1, 0)
BALL = 4 / 3 * np.pi * 0.1**3  # [m³]
PANEL = (0.6, 0.6, 0.02)


def join(water, a, b, kind, on_a=ZERO, on_b=ZERO, axis=ZERO, links=(-1, -1), **limits):
    made = water.call(p.createConstraint, a, links[0], b, links[1], kind, axis, on_a, on_b)
    if limits:
        water.call(p.changeConstraint, made, **limits)
    return made


def force_of(water, constraint):
    return np.array(p.getConstraintState(constraint, water.client))


def pendulum(water, density, *, on_joint, angle=0.2, **options):
    """A ball a metre from a pivot: above it if it floats. Return its swing in x over 12 s."""
    side, ball = (1 if density < RHO else -1), water.shape(p.GEOM_SPHERE, radius=0.1)
    if on_joint:
        links = [
            (0, -1, -1, p.JOINT_REVOLUTE, Y, ZERO, ZERO),
            (density * BALL, ball, 0, p.JOINT_FIXED, Y, (0, 0, side), ZERO),
        ]
        body = water.jointed((0, -1), links, (0, 0, -3))
        water.call(p.resetJointState, body, 0, angle)
        return water.run(12, lambda: side * np.sin(p.getJointState(body, 0, water.client)[0]))
    place = side * np.sin(angle), 0, side * np.cos(angle) - 3
    body = water.call(
        p.createMultiBody, density * BALL, ball, -1, place, turned(pitch=np.degrees(angle)), **options
    )
    pivot = water.call(
        p.createMultiBody, 0, water.shape(p.GEOM_SPHERE, radius=0.01), -1, (0, 0, -3), **options
    )
    join(water, body, pivot, p.JOINT_POINT2POINT, (0, 0, -side))
    return water.run(12, lambda: water.position(body)[0])


def assert_same_swing(water, got, expected):
    times, last = water.times(got), slice(-round(4 / water.dt), None)
    assert period_of(times, got) == pytest.approx(period_of(times, expected), rel=0.01)
    assert np.abs(got[last]).max() == pytest.approx(np.abs(expected[last]).max(), rel=0.1)


@pytest.mark.parametrize("density", DENSITIES)
def test_a_pendulum_on_a_constraint_swings_as_on_a_joint(tank, rate, density):
    water = tank(rate=rate)
    assert_same_swing(
        water, pendulum(water, density, on_joint=False), pendulum(tank(rate=rate), density, on_joint=True)
    )


@pytest.mark.parametrize("substeps", [0, 4])
def test_it_does_so_with_maximal_coordinates_and_with_substeps(tank, substeps):
    water = tank(rate=60, substeps=substeps)
    got = pendulum(water, 20, on_joint=False, useMaximalCoordinates=not substeps)
    expected = pendulum(tank(rate=60 * max(substeps, 1)), 20, on_joint=True)[:: max(substeps, 1)]
    assert_same_swing(water, got, expected)


@pytest.mark.parametrize("density", DENSITIES)
def test_a_panel_on_a_fixed_constraint_moves_as_on_a_fixed_joint(tank, rate, density):
    def shaken(on_joint):
        water = tank(rate=rate)
        hull, panel = (
            water.shape(p.GEOM_BOX, halfExtents=np.divide(each, 2)) for each in ((0.4, 0.3, 0.2), PANEL)
        )
        mass, offset = density * np.prod(PANEL), (0.7, 0, -0.2)
        if on_joint:
            body = water.jointed((24, hull), [(mass, panel, -1, p.JOINT_FIXED, Y, offset, ZERO)], (0, 0, -20))
        else:
            body = water.body(hull, 24, (0, 0, -20))
            join(water, body, water.body(panel, mass, np.add(offset, (0, 0, -20))), p.JOINT_FIXED, offset)
        for each in range(water.call(p.getNumBodies)):  # A panel that lifts and stalls tumbles chaotically.
            water.sim.add(each, forces=[*hydro.DEFAULT_FORCES, hydro.Lift(0.0)])

        def shake():
            water.push(body, 100 * np.sin(4 * water.sim.time) * np.array([0.5, 0.2, 1]))

        return water.run(3, lambda: [*water.position(body), *water.rotation(body)[:, 0]], shake)

    got, expected = shaken(False), shaken(True)
    for part in (slice(3), slice(3, 6)):
        assert np.abs(got - expected)[:, part].max() < 0.03 * np.ptp(expected[:, part], axis=0).max()


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("kind", [p.JOINT_POINT2POINT, p.JOINT_FIXED, p.JOINT_PRISMATIC])
def test_a_constraint_reads_its_load_within_a_tenth_of_a_second(tank, rate, density, kind):
    water = tank(rate=rate)
    body = water.box(PANEL, density * np.prod(PANEL), (0, 0, -1))
    constraint = join(water, body, -1, kind, ZERO, (0, 0, -1), (1, 0, 0))
    water.run(0.1)
    load = abs(RHO - density) * np.prod(PANEL) * G
    assert np.linalg.norm(force_of(water, constraint)) == pytest.approx(load, rel=0.02)
    assert water.position(body) == pytest.approx((0, 0, -1), abs=1e-4)


@pytest.mark.parametrize("density", DENSITIES)
def test_an_overloaded_constraint_gives_way_by_the_net_force_and_the_whole_inertia(tank, rate, density):
    water, load = tank(rate=rate), (RHO - density) * BALL * G
    body = water.sphere(0.1, density, (0, 0, -5), forces=())
    constraint = join(water, body, -1, p.JOINT_FIXED, ZERO, (0, 0, -5), maxForce=0.6 * abs(load))
    water.run(0.25)
    assert water.velocity(body)[2] == pytest.approx(
        0.25 * 0.4 * load / ((density + RHO / 2) * BALL), rel=0.05
    )
    assert abs(force_of(water, constraint)[2]) == pytest.approx(0.6 * abs(load), rel=0.02)


@pytest.mark.parametrize("density", DENSITIES)
def test_a_ball_on_a_slanted_rail_has_its_added_mass(tank, rate, density):
    water, along = tank(rate=rate), np.array([0.8, 0, 0.6])
    body = water.sphere(0.1, density, (0, 0, -5), forces=())
    join(water, body, -1, p.JOINT_PRISMATIC, ZERO, (0, 0, -5), along)
    water.run(0.25)
    expected = 0.25 * along[2] * G * (RHO - density) / (density + RHO / 2) * along
    assert water.velocity(body) == pytest.approx(expected, rel=0.03, abs=1e-3)


@pytest.mark.parametrize("density", DENSITIES)
def test_geared_joints_share_their_added_masses(tank, rate, density):
    """Two balls on horizontal slides, the second at twice the speed. So F = (1 + 2²) (m + A) a."""
    water, x = tank(rate=rate), (1, 0, 0)
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    links = [(density * BALL, ball, -1, p.JOINT_PRISMATIC, x, (0, side, 0), ZERO) for side in (-2, 2)]
    body = water.jointed((0, -1), links, (0, 0, -5), forces=())
    gear = join(water, body, body, p.JOINT_GEAR, axis=x, links=(0, 1), gearRatio=-0.5, maxForce=1e4)
    water.run(0.5, before=lambda: water.call(p.setJointMotorControl2, body, 0, p.TORQUE_CONTROL, force=10))
    speed = 0.5 * 10 / (5 * (density + RHO / 2) * BALL)
    assert [each[1] for each in p.getJointStates(body, [0, 1], water.client)] == pytest.approx(
        [speed, 2 * speed], rel=0.03
    )
    assert abs(force_of(water, gear)[0]) == pytest.approx(8, rel=0.02)


@pytest.mark.parametrize("is_added", [True, False])
def test_a_dry_weight_and_a_wet_one_share_their_inertia(tank, rate, is_added):
    """It is so even if the plugin has not been given the dry one."""
    water = tank(rate=rate, auto=is_added)
    ball, weight = water.sphere(0.1, 20, (0, 0, -1), forces=()), water.box((0.1, 0.1, 0.1), 3.0, (0, 0, 2))
    join(water, ball, weight, p.JOINT_FIXED, (0, 0, 3))
    water.run(0.25)
    expected = 0.25 * G * ((RHO - 20) * BALL - 3.0) / (3.0 + (20 + RHO / 2) * BALL)
    assert [water.velocity(each)[2] for each in (ball, weight)] == pytest.approx([expected] * 2, rel=0.03)


def test_a_constraint_that_is_moved_tows_with_the_whole_force(tank, rate):
    water = tank(rate=rate)
    body = water.sphere(0.1, 20, (0, 0, -5), forces=())
    constraint = join(water, body, -1, p.JOINT_FIXED, ZERO, (0, 0, -5), maxForce=1e4)
    water.run(
        1, before=lambda: water.call(p.changeConstraint, constraint, (water.sim.time**2, 0, -5), UPRIGHT)
    )
    assert abs(force_of(water, constraint)[0]) == pytest.approx(2 * (20 + RHO / 2) * BALL, rel=0.03)


def test_a_body_that_is_let_go_starts_with_its_whole_inertia(tank, rate):
    water = tank(rate=rate)
    body = water.sphere(0.1, 2, (0, 0, -5), forces=())
    constraint = join(water, body, -1, p.JOINT_FIXED, ZERO, (0, 0, -5))
    water.run(0.2)
    p.removeConstraint(constraint, water.client)
    speeds = water.run(0.1, lambda: water.velocity(body)[2])
    assert speeds == pytest.approx(water.times(speeds) * G * (RHO - 2) / (2 + RHO / 2), rel=0.03)


@pytest.mark.parametrize("erp", [None, 0.6])
def test_an_error_is_taken_back_at_pybullets_rate(tank, erp):
    water = tank()
    if erp:
        water.call(p.setPhysicsEngineParameter, erp=erp)
    body = water.sphere(0.1, 50, (0.01, 0, -1))
    join(water, body, -1, p.JOINT_POINT2POINT, ZERO, (0, 0, -1))
    errors = water.run(4 * water.dt, lambda: water.position(body)[0])
    assert errors == pytest.approx(0.01 * (1 - (erp or 0.2)) ** np.arange(1, 5), rel=0.02)


@pytest.mark.parametrize("stepping", ["sim.step", "stored reference"])
def test_it_holds_without_the_hook(tank, stepping):
    step, water = p.stepSimulation, tank(hook=False)
    body = water.sphere(0.1, 2, (0, 0, -1))
    constraint = join(water, body, -1, p.JOINT_FIXED, ZERO, (0, 0, -1))
    for _ in range(24):
        water.sim.step() if stepping == "sim.step" else (water.sim.apply(), step(water.client))
    assert abs(force_of(water, constraint)[2]) == pytest.approx((RHO - 2) * BALL * G, rel=0.02)


def test_it_holds_with_y_up(tank):
    water = tank(hydro.Water(up="y"))
    water.call(p.setGravity, 0, -G, 0)
    body = water.sphere(0.1, 2, (0, -5, 0), forces=())
    constraint = join(water, body, -1, p.JOINT_PRISMATIC, ZERO, (0, -5, 0), (0, 0.6, 0.8))
    water.run(0.25)
    assert water.velocity(body) == pytest.approx(
        0.15 * G * 998 / 502 * np.array([0, 0.6, 0.8]), rel=0.03, abs=1e-3
    )
    assert np.linalg.norm(force_of(water, constraint)) == pytest.approx(0.8 * 998 * BALL * G, rel=0.02)


@pytest.mark.parametrize(("link_mass", "density"), [(5, 50), (5, 2800), (10, 8000)])
def test_a_light_arm_that_holds_a_panel_reads_its_load_everywhere(tank, link_mass, density):
    water, volume = tank(), 0.6 * 0.6 * 0.04
    bar = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.02, 0.02))
    arm = water.jointed((0, -1), [(link_mass, bar, -1, p.JOINT_REVOLUTE, Y, ZERO, ZERO)], (0, 0, -3))
    water.call(p.enableJointForceTorqueSensor, arm, 0)
    water.call(p.setJointMotorControl2, arm, 0, p.POSITION_CONTROL, 0, force=5000)
    panel = water.box((0.6, 0.6, 0.04), density * volume, (0.6, 0, -3))
    grip = join(water, arm, panel, p.JOINT_FIXED, (0.6, 0, 0), links=(0, -1))
    water.run(3)
    load, (_, _, sensor, motor) = (density - RHO) * volume * G, p.getJointState(arm, 0, water.client)
    assert abs(force_of(water, grip)[2]) == pytest.approx(abs(load), rel=0.02)
    assert abs(motor) == pytest.approx(0.6 * abs(load), rel=0.02)
    assert sensor[2] == pytest.approx(load + (link_mass - 0.64) * G, rel=0.02)
