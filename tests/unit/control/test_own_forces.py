"""The user's coefficients, force functions and pushes."""

import functools

import numpy as np
import pybullet as p
import pytest
from harbour import (
    DT,
    TILT,
    UPRIGHT,
    barge,
    box_shape,
    chain,
    neutral,
    raft,
    run,
    spin,
    state,
    turn,
    velocity,
)
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

DEEP = (0, 0, -5)
_ROOT = np.random.default_rng(3).normal(size=(6, 6))
COUPLED = _ROOT @ _ROOT.T + 6.0 * np.eye(6)
POSE = Rotation.from_euler("xyz", (0.7, 0.2, -0.4))
TO_WORLD = np.kron(np.eye(2), POSE.as_matrix())


def awkward_cube():
    """Neutral, far from its link's origin, and with its inertial frame turned."""
    shape = box_shape((0.2, 0.2, 0.2), collisionFramePosition=(1, 2, 0.5))
    body = p.createMultiBody(8, shape, -1, DEEP, POSE.as_quat(), (1.02, 2, 0.53), TILT)
    p.changeDynamics(body, -1, localInertiaDiagonal=(0.5, 0.5, 0.5))
    return body


def test_damping_acts_in_link_axes_about_the_centre_of_mass():
    sim, body = hydro.attach(hydro.Water(current=(0.2, 0, 0))), awkward_cube()
    linear, quadratic = COUPLED + np.eye(6, k=2) - np.eye(6, k=-2), np.arange(1.0, 7.0)
    sim.add(body, forces=[hydro.Damping(linear=linear, quadratic=quadratic)])
    twist = np.array([1.0, -0.5, 0.3, 0.2, -0.7, 0.4])
    p.resetBaseVelocity(body, POSE.apply(twist[:3]) + np.array([0.2, 0, 0]), POSE.apply(twist[3:]))
    wanted = TO_WORLD @ (-linear @ twist - quadratic * np.abs(twist) * twist)
    np.testing.assert_allclose(np.ravel(sim.report(body).components["damping"]), wanted, atol=1e-4)


def test_added_mass_acts_in_link_axes_about_the_centre_of_mass():
    sim, body = hydro.attach(), awkward_cube()
    sim.add(body, forces=(), added_mass=COUPLED, buoyancy_center=(1.02, 2, 0.53))
    wrench = np.array([3.0, -2.0, 1.0, 0.5, 0.2, -0.4])
    p.applyExternalForce(body, -1, wrench[:3], state(body)[:3], p.WORLD_FRAME)
    p.applyExternalTorque(body, -1, wrench[3:], p.WORLD_FRAME)
    p.stepSimulation()
    inertia = TO_WORLD @ (COUPLED + np.diag([8, 8, 8, 0.5, 0.5, 0.5])) @ TO_WORLD.T
    wanted = np.linalg.solve(inertia, wrench)
    np.testing.assert_allclose(np.append(velocity(body), spin(body)) / DT, wanted, atol=1e-4)
    reaction = np.ravel(sim.report(body).components["added_mass"])
    np.testing.assert_allclose(reaction, -TO_WORLD @ COUPLED @ TO_WORLD.T @ wanted, atol=1e-2)


@pytest.mark.parametrize("joint", [p.JOINT_FIXED, p.JOINT_REVOLUTE])
def test_a_whole_bodys_coefficients_act_once_and_a_links_on_that_link(joint):
    sim, body = hydro.attach(), raft(DEEP, joint)
    p.resetBaseVelocity(body, (0, 1, 0))
    sim.add(body, forces=[hydro.Damping(linear=[10] * 6)], added_mass=None)
    np.testing.assert_allclose(sim.report(body).components["damping"], [(0, -10, 0), (0, 0, 0)], atol=1e-9)
    sim.add(body, 0, forces=[hydro.Damping(linear=[20] * 6)], added_mass=None)
    np.testing.assert_allclose(sim.report(body).components["damping"], [(0, -30, 0), (0, 0, -14)], atol=1e-5)


@pytest.mark.parametrize(
    ("height", "share"), [(-5, 1.0), (0.0, 1.0), (0.125, 1.0), (0.1875, 0.5), (0.3, 0.0)]
)
def test_coefficients_fade_only_as_the_hull_leaves_the_water(height, share):
    sim, body = hydro.attach(), barge((0, 0, height))
    sim.add(body, forces=[hydro.Damping(linear=[10] * 6)])
    p.resetBaseVelocity(body, (1, 0, 0))
    assert sim.report(body).components["damping"][0][0] == pytest.approx(-10 * share)


def test_from_table_keeps_the_kinetic_energy_of_every_motion():
    center = np.array([0.3, -0.1, 0.2])
    ours = hydro.from_table(-COUPLED, negative=True, center_of_mass=center)
    for twist in np.random.default_rng(0).normal(size=(30, 2, 3)):
        linear, angular = twist * (1, -1, -1)
        at_origin = np.append(linear + np.cross(angular, -center), angular)
        assert twist.ravel() @ ours @ twist.ravel() == pytest.approx(at_origin @ COUPLED @ at_origin)
    np.testing.assert_allclose(hydro.from_table([1, 2, 3, 4, 5, 6], axes="flu"), np.diag([1, 2, 3, 4, 5, 6]))


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "negative=True"), ({"axes": "enu"}, '"ned" or "flu"'), ({"negativ": 1}, "mean")],
)
def test_from_table_refuses_what_it_cannot_read(options, message):
    with pytest.raises(hydro.HydroError, match=message):
        hydro.from_table([-1.0] * 6, **options)


def test_a_function_is_told_the_wet_patches_in_world_axes():
    states = []
    sim = hydro.attach(hydro.Water(density=1025, current=(0.5, 0, 0)), air=hydro.Air())
    body = barge((3, 4, 0), turn("z", 90), baseInertialFrameOrientation=TILT)
    sim.add(body, forces=[lambda state: states.append(state) or np.zeros((2, 3))])
    p.resetBaseVelocity(body, (1, 0, 0), (0, 0, 2))
    sim.time = 7.0
    sim.report(body)
    (told,) = states
    assert (told.time, told.density, told.areas.sum()) == pytest.approx((7.0, 1025, 3.5))
    assert abs(told.orientation @ turn("z", 90)) == pytest.approx(1.0)
    np.testing.assert_allclose(
        [told.position, told.velocity, told.angular_velocity], [(3, 4, 0), (1, 0, 0), (0, 0, 2)]
    )
    np.testing.assert_allclose(told.areas @ told.normals, (0, 0, -2), atol=1e-6)
    assert told.areas @ (told.centers[:, 2] * told.normals[:, 2]) == pytest.approx(0.5)
    wanted = np.cross((0, 0, 2), told.centers - (3, 4, 0)) + np.array([0.5, 0, 0])
    np.testing.assert_allclose(told.relative_velocities, wanted, atol=1e-9)


def test_a_function_acts_on_the_full_inertia_once_a_step():
    times = []

    def thrust(state):
        times.append(state.time)
        return (100, 0, 0), (0, 0, 0)

    sim, body = hydro.attach(), neutral()
    sim.add(body, forces=[thrust], added_mass=[992] * 6)
    run(240)
    np.testing.assert_allclose(velocity(body), (0.1, 0, 0), atol=1e-9)
    np.testing.assert_allclose(times, np.arange(240) * DT)


def test_functions_are_reported_by_name():
    def tow(state, newtons=1.0):
        return (newtons, 0, 0), (0, 0, 0)

    class BilgeKeel:
        def __call__(self, state):
            return (0, 0, 0), (4, 0, 0)

    def buoyancy(state):
        return (0, 5, 0), (0, 0, 0)

    sim, body = hydro.attach(), raft(DEEP)
    friction = hydro.Friction()
    sim.add(body, forces=[tow, friction, functools.partial(tow, newtons=2), BilgeKeel(), buoyancy, friction])
    found = sim.report(body).components
    assert list(found)[3:] == ["friction", "friction_2", "tow", "tow_2", "bilge_keel", "buoyancy_2"]
    assert (found["tow"][0][0], found["tow_2"][0][0], found["bilge_keel"][1][0]) == (1, 2, 4)


def test_a_links_function_acts_at_that_link():
    sim, body = hydro.attach(), raft(DEEP)
    sim.add(body, 0, forces=[lambda state: ((0, state.areas.sum(), 0), (0, 0, 0))])
    np.testing.assert_allclose(sim.report(body, 0).components["lambda"], [(0, 1.5, 0), (0, 0, 0)], atol=1e-9)
    np.testing.assert_allclose(sim.report(body).components["lambda"][1], (0, 0, 1.05), atol=1e-6)
    assert "lambda" not in sim.report(body, 1).components


def test_pushes_in_either_frame_act_on_the_full_inertia_from_the_first_step():
    sim, body = hydro.attach(), neutral((5, 6, -7), orientation=turn("z", 90))
    p.changeDynamics(body, -1, localInertiaDiagonal=(1, 1, 1))
    sim.add(body, forces=(), added_mass=[992] * 3 + [99] * 3)
    p.applyExternalForce(body, -1, np.array([100, 0, 0]), (0, 0, 0.1), p.LINK_FRAME)
    p.applyExternalForce(
        objectUniqueId=body, linkIndex=-1, forceObj=(0, 0, 50), posObj=(5, 6, 0), flags=p.WORLD_FRAME
    )
    p.applyExternalTorque(body, -1, (0, 0, 20), p.WORLD_FRAME, 0)
    p.stepSimulation()
    np.testing.assert_allclose(velocity(body) / DT, (0, 0.1, 0.05), atol=1e-4)
    np.testing.assert_allclose(spin(body) / DT, (-0.1, 0, 0.2), atol=1e-4)


@pytest.mark.parametrize(
    "drive",
    [
        lambda body: p.setJointMotorControl2(body, 0, p.TORQUE_CONTROL, force=10),
        lambda body: p.setJointMotorControl2(
            bodyIndex=body, jointIndex=0, controlMode=p.TORQUE_CONTROL, force=10
        ),
        lambda body: p.setJointMotorControlArray(body, [0], p.TORQUE_CONTROL, forces=np.array([10.0])),
        lambda body: p.setJointMotorControlMultiDof(body, 0, p.TORQUE_CONTROL, force=[10]),
        lambda body: p.setJointMotorControlMultiDofArray(body, [0], p.TORQUE_CONTROL, forces=[[10]]),
    ],
)
def test_torque_control_acts_on_the_full_inertia_from_the_first_step(drive):
    sim = hydro.attach()
    body = chain(
        [(0.2, 0.2, 0.2)] * 2, [0, 8], [(1, 0, 0)], joint=p.JOINT_REVOLUTE, position=DEEP, orientation=UPRIGHT
    )
    p.changeDynamics(body, 0, localInertiaDiagonal=(1, 1, 1))
    p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, force=0)
    sim.add(body, 0, forces=(), added_mass=[99] * 6)
    for step in range(1, 4):
        drive(body)
        p.stepSimulation()
        assert p.getJointState(body, 0)[1] == pytest.approx(0.1 * step * DT, rel=1e-6)
