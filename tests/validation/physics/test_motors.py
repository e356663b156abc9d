"""Joint motors drive a link together with its added mass, and their readings are the true loads."""

import itertools
import math

import numpy as np
import pybullet as p
import pytest
from rig import RHO, G

ORIGIN, X, Y, DEEP = (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, -20)
RADIUS = 0.1
VOLUME = 4 / 3 * math.pi * RADIUS**3
each_rate = pytest.mark.parametrize("rate", [60, 240])
each_density = pytest.mark.parametrize("density", [2, 1000, 8000])


def paddler(water, density, **settings):
    hull = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.15, 0.1))
    blade = water.shape(p.GEOM_BOX, halfExtents=(0.3, 0.1, 0.01), collisionFramePosition=(0.35, 0, 0))
    paddle = (0.0024 * density, blade, -1, p.JOINT_REVOLUTE, Y, (0.2, 0, 0), (0.35, 0, 0))
    return water.jointed((0.024 * density, hull), [paddle], DEEP, **settings)


def ball_on_joint(water, density, kind=p.JOINT_PRISMATIC):
    """With the sphere's own added mass, and no drag. Return it, and its mass with that."""
    arm = ORIGIN if kind == p.JOINT_PRISMATIC else X
    ball = water.shape(p.GEOM_SPHERE, radius=RADIUS, collisionFramePosition=arm)
    body = water.jointed((0, -1), [(density * VOLUME, ball, -1, kind, Y, ORIGIN, arm)], DEEP)
    water.sim.add(body, 0, forces=(), added_mass=[0.5 * RHO * VOLUME] * 3 + [0] * 3)
    return body, (density + 0.5 * RHO) * VOLUME


def joint(water, body):
    """Return its position, its velocity and its motor's force."""
    state = water.call(p.getJointState, body, 0)
    return state[0], state[1], state[3]


def flap(water, body, rate, gain, seconds=2):
    """Move the servo's target `rate` times a second. Return the pitch and the travel at those times."""
    seen = []
    for time in np.arange(1, seconds * rate + 1) / rate:
        target = 0.5 * math.sin(2 * math.pi * time) * min(time, 1)
        water.call(p.setJointMotorControl2, body, 0, p.POSITION_CONTROL, target, force=1e5, positionGain=gain)
        water.run(1 / rate)
        seen.append((water.angles(body)[1], water.position(body)[0]))
    return np.array(seen)


@each_rate
@each_density
@pytest.mark.parametrize("gain", [0.1, 1.0])
def test_a_servo_with_substeps_moves_its_vehicle_as_plain_steps_do(tank, rate, density, gain):
    divided, plain = (
        flap(water, paddler(water, density), rate, gain)
        for water in (tank(rate=rate, substeps=4, gravity=0), tank(rate=4 * rate, gravity=0))
    )
    assert (np.abs(divided - plain).max(axis=0) < 0.001 * np.ptp(plain, axis=0)).all()


@each_density
@pytest.mark.parametrize(("rate", "substeps"), [(60, 4), (240, 0)])
def test_a_paddle_that_moves_in_jerks_does_not_swim_in_an_ideal_fluid(tank, density, rate, substeps):
    """Purcell's scallop theorem holds there too: with one joint, a closed stroke undoes itself."""
    water = tank(rate=rate, substeps=substeps, gravity=0)
    travel = flap(water, paddler(water, density, forces=()), 60, 1.0, seconds=4)[:, 1]
    assert abs(travel[-1]) < 0.01  # Of a vehicle 1 m long, after four strokes.


@each_rate
@each_density
@pytest.mark.parametrize(("substeps", "limit"), [(0, 1000), (0, 5), (3, 1000)])
def test_pd_control_acts_as_the_same_law_by_torque(tank, rate, density, substeps, limit):
    def by_pybullet(water, body):
        law = {"positionGain": 40, "velocityGain": 4, "force": limit}
        water.call(p.setJointMotorControl2, body, 0, p.PD_CONTROL, 0.5, 0.1, **law)

    def by_torque(water, body):
        angle, speed, _ = joint(water, body)
        torque = np.clip(40 * (0.5 - angle) + 4 * (0.1 - speed), -limit, limit)
        water.call(p.setJointMotorControl2, body, 0, p.TORQUE_CONTROL, force=torque)

    def angles(water, control):
        body = paddler(water, density)
        return water.run(1, lambda: joint(water, body)[0], lambda: control(water, body))

    count = max(substeps, 1)
    got = angles(tank(rate=rate, substeps=substeps, gravity=0), by_pybullet)
    expected = angles(tank(rate=rate * count, gravity=0), by_torque)[count - 1 :: count]
    assert expected.max() > 0.3
    np.testing.assert_allclose(got, expected, rtol=1e-3)


@each_rate
@each_density
def test_a_motor_reads_the_force_that_accelerates_the_link_and_its_water_from_the_first_step(
    tank, rate, density
):
    water = tank(rate=rate, gravity=0)
    (body, mass), speeds = ball_on_joint(water, density), 3 * np.sin(np.arange(rate + 1) * 9 / rate)
    for before, speed in itertools.pairwise(speeds):
        water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=speed, force=1e4)
        water.sim.step()
        assert joint(water, body)[1:] == pytest.approx((speed, mass * (speed - before) * rate), rel=1e-6)
        assert water.sim.report(body).guards == ()


@each_rate
@each_density
def test_a_servo_reads_the_weight_in_water_that_it_holds_from_the_first_step(tank, rate, density):
    water = tank(rate=rate)
    body, _ = ball_on_joint(water, density, p.JOINT_REVOLUTE)
    water.call(p.setJointMotorControl2, body, 0, p.POSITION_CONTROL, 0, force=1000)
    states = water.run(0.2, lambda: joint(water, body))
    np.testing.assert_allclose(states[:, 2], (RHO - density) * VOLUME * G, rtol=0.002, atol=0.05)
    assert np.abs(states[:, 0]).max() < 1e-6


@each_rate
@each_density
def test_a_weak_motor_gives_its_limit_until_it_reaches_its_speed(tank, rate, density):
    water = tank(rate=rate, gravity=0)
    body, mass = ball_on_joint(water, density)
    water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=1, force=2 * mass)
    states = water.run(1, lambda: joint(water, body))
    times = water.times(states)
    np.testing.assert_allclose(states[:, 1], np.minimum(2 * times, 1), rtol=1e-5)
    np.testing.assert_allclose(states[:, 2], 2 * mass * (times < 0.5001), atol=1e-4)


COMMANDS = {
    "one": lambda body, mode, force: p.setJointMotorControl2(body, 0, mode, 0.1, 0.2, force, 0.3),
    "by name": lambda body, mode, force: p.setJointMotorControl2(
        bodyIndex=body, jointIndex=0, controlMode=mode, targetPosition=0.1, force=force, maxVelocity=0.4
    ),
    "array": lambda body, mode, force: p.setJointMotorControlArray(
        body, np.arange(1), mode, [0.1], np.array([0.2]), [force], [0.3]
    ),
    "multi": lambda body, mode, force: p.setJointMotorControlMultiDof(body, 0, mode, [0.1], [0.2], [force]),
    "multi array": lambda body, mode, force: p.setJointMotorControlMultiDofArray(
        body, [0], mode, [[0.1]], [[0.2]], [[force]], [0.3]
    ),
    "obsolete": lambda body, mode, force: p.setJointMotorControl(
        body, 0, mode, *([force] if mode == p.TORQUE_CONTROL else [0.1, force])
    ),
}


@pytest.mark.parametrize("force", [2.0, 5000.0])
@pytest.mark.parametrize("mode", [p.POSITION_CONTROL, p.VELOCITY_CONTROL, p.TORQUE_CONTROL, p.PD_CONTROL])
@pytest.mark.parametrize("name", COMMANDS)
def test_each_way_to_command_moves_a_wet_link_as_a_dry_one_of_its_whole_mass(tank, name, mode, force):
    water = tank(gravity=0)
    assert water.client == 0  # `setJointMotorControl` knows no other.
    wet, mass = ball_on_joint(water, 50)
    ball = water.shape(p.GEOM_SPHERE, radius=RADIUS)
    dry = water.jointed((0, -1), [(mass, ball, -1, p.JOINT_PRISMATIC, Y, ORIGIN, ORIGIN)], (0, 0, 9))
    try:
        COMMANDS[name](wet, mode, force)
    except p.error:  # Not every function takes every mode.
        assert mode == p.PD_CONTROL or (mode == p.VELOCITY_CONTROL and "multi" in name)
        return
    COMMANDS[name](dry, mode, force)
    states = water.run(0.3, lambda: (joint(water, wet), joint(water, dry)))
    np.testing.assert_allclose(states[:, 0], states[:, 1], rtol=1e-6, atol=1e-6)


@each_rate
@each_density
def test_a_joints_damping_slows_the_link_and_its_water(tank, rate, density):
    water = tank(rate=rate, gravity=0)
    body, mass = ball_on_joint(water, density)
    water.call(p.changeDynamics, body, 0, jointDamping=mass)
    water.call(p.resetJointState, body, 0, 0, 1)
    water.run(1)
    assert joint(water, body)[1] == pytest.approx(math.exp(-1), rel=0.01)


@pytest.mark.parametrize("way", ["no hook", "stored reference", "velocity gain"])
@pytest.mark.parametrize("density", [50, 1000])
def test_a_command_that_cannot_be_followed_is_learnt_from_the_readings(tank, way, density):
    unheard = p.setJointMotorControl2
    water = tank(gravity=0, hook=way != "no hook")
    body, mass = ball_on_joint(water, density)
    command = unheard if way == "stored reference" else p.setJointMotorControl2
    gain = 0.9 if way == "velocity gain" else 1.0
    water.call(command, body, 0, p.VELOCITY_CONTROL, targetVelocity=50, force=2 * mass, velocityGain=gain)
    for _ in range(240):
        water.sim.step()
    assert joint(water, body)[1] == pytest.approx(2.0, rel=0.03)


@pytest.mark.parametrize("cap", [None, 150.0])
def test_the_limit_on_velocity_that_is_lifted_for_a_loaded_motor_is_put_back(tank, cap):
    water = tank(gravity=0)
    body, _ = ball_on_joint(water, 2)
    if cap:
        water.call(p.changeDynamics, body, -1, maxJointVelocity=cap)
    water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=3, force=1e5)
    water.sim.step()
    water.sim.detach()
    water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, force=0)
    water.call(p.setJointMotorControl2, body, 0, p.TORQUE_CONTROL, force=1e4)
    water.run(water.dt)
    assert joint(water, body)[1] == pytest.approx(cap or 100.0)


def test_a_motors_impulse_stays_when_the_step_changes_as_it_does_in_the_dry(tank):
    water = tank(rate=60, gravity=0)
    body, mass = ball_on_joint(water, 50)
    water.sim.step()
    for rate in (120, 240):
        water.call(p.setTimeStep, 1 / rate)
        if rate == 120:
            water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=9, force=mass)
        before = joint(water, body)[1]
        water.sim.step()
        assert joint(water, body)[1] - before == pytest.approx(1 / 120, rel=1e-6)


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_body_that_reuses_an_id_inherits_no_command(tank, is_heard):
    unheard = p.removeBody
    water = tank(gravity=0)
    old, _ = ball_on_joint(water, 50)
    water.call(p.setJointMotorControl2, old, 0, p.VELOCITY_CONTROL, targetVelocity=3, force=100)
    water.sim.step()
    water.call(p.removeBody if is_heard else unheard, old)
    ball = water.shape(p.GEOM_SPHERE, radius=RADIUS)
    links = [(0.2, ball, k - 1, p.JOINT_REVOLUTE, Y, (0.3, 0, 0), ORIGIN) for k in range(3)]
    new = water.jointed((0.2, ball), links, DEEP, free=False)
    water.call(p.setJointMotorControl2, new, 2, p.VELOCITY_CONTROL, force=0)
    assert new == old and not water.run(0.1, lambda: joint(water, new)).any()
