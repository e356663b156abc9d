import math
import os
import warnings

import numpy as np
import pybullet as p
import pybullet_data
import pytest
import trimesh
from rig import RHO, G, period_of

import pybullet_hydro as hydro

ORIGIN, Y, Z = (0, 0, 0), (0, 1, 0), (0, 0, 1)
DEEP, AHEAD = (0, 0, -20), (1, 0, 0)


@pytest.mark.parametrize("kind", [p.JOINT_REVOLUTE, p.JOINT_SPHERICAL])
@pytest.mark.parametrize("density", [10, 200, 2700])
def test_submerged_pendulum_has_its_period(tank, density, kind):
    """A bob lighter than water swings above its pivot."""
    water, radius, arm = tank(), 0.1, (1.0 if density < RHO else -1.0)
    volume = 4 / 3 * np.pi * radius**3
    bob = water.shape(p.GEOM_SPHERE, radius=radius, collisionFramePosition=(0, 0, arm))
    body = water.jointed(
        (0, -1), [(density * volume, bob, -1, kind, Y, ORIGIN, (0, 0, arm))], (0, 0, -5), forces=()
    )
    water.call(p.changeDynamics, body, 0, localInertiaDiagonal=[0.4 * density * volume * radius**2] * 3)
    if kind == p.JOINT_SPHERICAL:
        water.call(p.setJointMotorControlMultiDof, body, 0, p.POSITION_CONTROL, (0, 0, 0, 1), force=(0, 0, 0))
        water.call(p.resetJointStateMultiDof, body, 0, p.getQuaternionFromEuler((0, 0.05, 0)))
    else:
        water.call(p.resetJointState, body, 0, 0.05)
    swing = water.run(8, lambda: water.call(p.getLinkState, body, 0, 0, 1)[0][0])
    inertia = density * (1 + 0.4 * radius**2) + 0.5 * RHO
    expected = 2 * np.pi * np.sqrt(inertia / (abs(density - RHO) * G))
    assert period_of(water.times(swing), swing) == pytest.approx(expected, rel=0.005)


def hull_with_pods(water, joint, position):
    """A box of 1 x 0.3 x 0.2 m between two of 0.5 x 0.15 x 0.15, with nearly all of its mass in the first."""
    places, pod, mass = [(0.1, side * 0.5, 0.0) for side in (1, -1)], (0.5, 0.15, 0.15), 45.0
    if joint is None:
        parts = [
            trimesh.creation.box((1, 0.3, 0.2)),
            *(trimesh.creation.box(pod).apply_translation(at) for at in places),
        ]
        return water.hull(trimesh.util.concatenate(parts), mass, position, center=ORIGIN, inertia=(1, 4, 4.5))
    pods = [
        (0.01, water.shape(p.GEOM_BOX, halfExtents=np.divide(pod, 2)), -1, joint, Y, at, ORIGIN)
        for at in places
    ]
    body = water.jointed(
        (mass - 0.02, water.shape(p.GEOM_BOX, halfExtents=(0.5, 0.15, 0.1))), pods, position, free=False
    )
    water.call(p.changeDynamics, body, -1, localInertiaDiagonal=(0.995, 4, 4.495))
    for link in range(2) if joint != p.JOINT_FIXED else ():
        water.call(p.setJointMotorControl2, body, link, p.POSITION_CONTROL, 0, force=500)
    return body


@pytest.mark.parametrize("height", [0.3, -3.0])
@pytest.mark.parametrize(("joint", "tolerance"), [(p.JOINT_FIXED, 0.01), (p.JOINT_REVOLUTE, 0.05)])
def test_hull_with_pods_moves_alike_however_it_is_built(tank, joint, tolerance, height):
    paths = []
    for built_with in (None, joint):
        water = tank()
        body = hull_with_pods(water, built_with, (0, 0, height))

        def push(water=water, body=body):
            water.call(p.applyExternalForce, body, -1, (30, 5, 0), (0, 0.02, 0), p.LINK_FRAME)

        paths.append(water.run(2, lambda water=water, body=body: water.position(body), push))
    error, extent = np.abs(paths[1] - paths[0]).max(axis=0), np.ptp(paths[0], axis=0)
    assert error[2] < tolerance * extent[2]
    assert np.hypot(*error[:2]) < tolerance * np.hypot(*extent[:2])


@pytest.mark.parametrize("mode", [p.VELOCITY_CONTROL, p.TORQUE_CONTROL])
def test_a_motor_at_its_limit_accelerates_a_light_link_and_its_water(tank, mode):
    water = tank(gravity=0)
    ball = water.shape(p.GEOM_SPHERE, radius=0.2)
    body = water.jointed(
        (0, -1), [(0.2, ball, -1, p.JOINT_PRISMATIC, Y, ORIGIN, ORIGIN)], (0, 0, -5), forces=()
    )
    water.run(
        1, before=lambda: water.call(p.setJointMotorControl2, body, 0, mode, targetVelocity=50, force=10)
    )
    acceleration = 10 / (0.2 + 0.5 * RHO * 4 / 3 * np.pi * 0.2**3)
    assert water.call(p.getJointState, body, 0)[1] == pytest.approx(acceleration, rel=0.02)


def test_a_motor_feels_the_load_that_it_holds(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.1, collisionFramePosition=(1, 0, 0))
    body = water.jointed(
        (0, -1), [(0.05, ball, -1, p.JOINT_REVOLUTE, Y, ORIGIN, (1, 0, 0))], (0, 0, -5), free=False
    )
    water.call(p.setJointMotorControl2, body, 0, p.POSITION_CONTROL, 0, force=100)
    torques = water.run(1, lambda: water.call(p.getJointState, body, 0)[3])
    np.testing.assert_allclose(torques[60:], (RHO * 4 / 3 * np.pi * 1e-3 - 0.05) * G, rtol=1e-3)


@pytest.mark.parametrize("substeps", [2, 10])
@pytest.mark.parametrize("hook", [True, False])
def test_a_motors_force_is_read_aright_with_pybullets_substeps(tank, substeps, hook):
    """A light ball on a slider is driven by a motor at its limit, and must take its water along."""
    water = tank(gravity=0, substeps=substeps, hook=hook)
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    slider = water.jointed((0, -1), [(1.0, ball, -1, p.JOINT_PRISMATIC, AHEAD, (0, 0, 0), (0, 0, 0))], DEEP)
    water.sim.add(slider, 0, forces=(), added_mass=[50, 50, 50, 0, 0, 0])
    # PyBullet lets each substep have the impulse of the whole step.
    water.call(p.setJointMotorControl2, slider, 0, p.VELOCITY_CONTROL, targetVelocity=50, force=51 / substeps)
    rates = water.run(
        0.5, lambda: water.call(p.getJointState, slider, 0)[1], None if hook else water.sim.apply
    )
    assert (rates[-1] - rates[23]) / 0.4 == pytest.approx(1.0, rel=0.02)


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_light_paddle_that_its_motor_holds_at_speed_turns_the_hull_by_its_whole_drag(tank, is_heard):
    """That drag alone would spin the paddle to 600 rad/s in a step."""
    unheard = p.setJointMotorControl2
    water = tank(gravity=0)
    command = p.setJointMotorControl2 if is_heard else unheard
    hull, blade = (water.shape(p.GEOM_BOX, halfExtents=each) for each in ((0.2, 0.1, 0.1), (0.1, 0.002, 0.1)))
    paddle = (0.002, blade, -1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0, 0.25), (0, 0, 0))
    boat = water.jointed((16, hull), [paddle], DEEP, forces=(), added_mass=None)
    water.sim.add(boat, 0, forces=[hydro.Damping(linear=[0, 0, 0, 0, 0, 0.05])], added_mass=None)
    water.call(command, boat, 0, p.VELOCITY_CONTROL, targetVelocity=20, force=1e3)
    through_water = 20 + water.run(1, lambda: water.spin(boat)[2])
    inertia = 16 * (0.4**2 + 0.2**2) / 12
    assert math.log(through_water[119] / through_water[239]) == pytest.approx(0.5 * 0.05 / inertia, rel=0.01)
    assert water.sim.report(boat).guards == (() if is_heard else ("motor_load",))
    if is_heard:
        assert water.call(p.getJointState, boat, 0)[3] == pytest.approx(0.05 * through_water[-1], rel=0.01)


def test_a_weak_motor_gives_way_calmly(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.1, collisionFramePosition=(1, 0, 0))
    body = water.jointed(
        (0, -1), [(0.05, ball, -1, p.JOINT_REVOLUTE, Y, ORIGIN, (1, 0, 0))], (0, 0, -5), free=False
    )
    water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, force=2)
    states = water.run(10, lambda: water.call(p.getJointState, body, 0)[:2])
    assert np.abs(states[:, 1]).max() < 6.2  # The rate if all of its buoyancy's work went into motion.
    assert states[-1, 0] == pytest.approx(-np.pi / 2, abs=0.05) and abs(states[-1, 1]) < 1e-6


def test_free_chain_keeps_its_energy_and_impulse(tank):
    water, volume = tank(gravity=0), 4 / 3 * np.pi * 0.1**3
    ball = water.shape(p.GEOM_SPHERE, radius=0.1, collisionFramePosition=(0.3, 0, 0))
    links = [
        (0.5, ball, k - 1, p.JOINT_REVOLUTE, (Y, Z)[k % 2], (0.6 if k else 0.3, 0, 0), (0.3, 0, 0))
        for k in range(3)
    ]
    body = water.jointed((0.5, water.shape(p.GEOM_SPHERE, radius=0.1)), links, (0, 0, -50), forces=())
    for link in range(-1, 3):
        water.call(p.changeDynamics, body, link, localInertiaDiagonal=(0.02, 0.02, 0.02))
    water.launch(body, (0.3, 0, 0.1), (0.5, 0.2, -0.4))
    for joint, rate in enumerate((2, -1.5, 1)):
        water.call(p.resetJointState, body, joint, 0.3, rate)

    def energy_and_impulse():
        states = water.call(p.getLinkStates, body, range(3), 1, 1)
        linear, angular = np.array(
            [water.call(p.getBaseVelocity, body), *(each[6:8] for each in states)]
        ).swapaxes(0, 1)
        mass = 0.5 + 0.5 * RHO * volume
        return 0.5 * (mass * np.sum(linear**2) + 0.02 * np.sum(angular**2)), *(mass * linear.sum(axis=0))

    start, series = np.array(energy_and_impulse()), water.run(10, energy_and_impulse)
    np.testing.assert_allclose(series[:, 0], start[0], rtol=0.005)
    assert np.linalg.norm(series[:, 1:] - start[1:], axis=1).max() < 0.05 * np.linalg.norm(start[1:])


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize(
    "model", ["r2d2.urdf", "humanoid/humanoid.urdf", "mjcf/humanoid.xml", "a1/a1.urdf", "mjcf/ant.xml"]
)
def test_stock_robots_fall_in_and_calm_down(tank, model, rate):
    if rate == 240 and model != "r2d2.urdf" and not os.environ.get("PYBULLET_HYDRO_LONG"):
        pytest.skip("a minute at 240 Hz is slow; set PYBULLET_HYDRO_LONG=1")
    water, path = tank(rate=rate), os.path.join(pybullet_data.getDataPath(), model)
    *floors, robot = water.call(p.loadMJCF, path) if path.endswith("xml") else [water.call(p.loadURDF, path)]
    for floor in floors:
        water.call(p.removeBody, floor)
    water.call(p.resetBasePositionAndOrientation, robot, (0, 0, 4), p.getQuaternionFromEuler((0.3, 0.2, 0)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hydro.HydroWarning)  # Of what these models lack.
        motion = water.run(60, lambda: (*water.position(robot), *water.velocity(robot), *water.spin(robot)))
    late = motion[-10 * rate :]
    assert motion[:, 2].max() <= 4.0
    assert np.ptp(late[:, 3:6], axis=0).max() < 0.1 and np.abs(late[:, 6:]).max() < 0.3


def test_stock_panda_whose_repaired_link_has_collapsed_faces_runs_under_water(tank):
    water = tank(hydro.Water(5.0))
    path = os.path.join(pybullet_data.getDataPath(), "franka_panda/panda.urdf")
    arm = water.call(p.loadURDF, path, useFixedBase=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hydro.HydroWarning)
        water.run(0.1)
    assert np.abs([each[1] for each in water.call(p.getJointStates, arm, range(7))]).max() < 0.05


@pytest.mark.parametrize("bed", [0.0, -0.1, -0.5])
def test_humanoid_that_crashes_into_shallows_at_sixty_hertz_comes_to_rest(tank, bed):
    water = tank(rate=60)
    floor, robot = water.call(p.loadMJCF, os.path.join(pybullet_data.getDataPath(), "mjcf/humanoid.xml"))
    water.call(p.resetBasePositionAndOrientation, floor, (0, 0, bed), (0, 0, 0, 1))
    water.call(p.resetBasePositionAndOrientation, robot, (0, 0, 4), p.getQuaternionFromEuler((0.3, 0.2, 0)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hydro.HydroWarning)
        heights = water.run(8, lambda: water.position(robot)[2])
    assert heights.max() <= 4.0
    assert np.linalg.norm(water.spin(robot)) < 0.5
