"""While a jointed body is wet, the hook takes `numSubSteps` as plain steps. The script must not notice."""

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro

UP, ZERO = (0, 0, 0, 1), (0, 0, 0)


@pytest.fixture(autouse=True)
def substeps(client):
    p.setPhysicsEngineParameter(fixedTimeStep=1 / 60, numSubSteps=4)


def robot(position, kind=p.JOINT_REVOLUTE):
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.05))
    link = [3], [shape], [-1], [(0.5, 0, 0)], [UP], [ZERO], [UP], [0], [kind], [(0, 1, 0)]
    return p.createMultiBody(4, shape, -1, position, UP, ZERO, UP, *link)


def motion(body):
    joints = [p.getJointStateMultiDof(body, 0)[:2]] if p.getNumJoints(body) else []
    return np.concatenate(
        [*p.getBasePositionAndOrientation(body), *p.getBaseVelocity(body), *sum(joints, ())]
    )


def test_a_dry_body_feels_the_scripts_forces_through_all_substeps():
    def path(has_water):
        p.resetSimulation()
        p.setGravity(0, 0, -9.81)
        shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.05))
        rigid = p.createMultiBody(2, shape, -1, (9, 0, 50), useMaximalCoordinates=True)
        hinged, balled, _ = robot((0, 0, 50)), robot((5, 0, 50), p.JOINT_SPHERICAL), robot((0, 0, -5))
        p.setJointMotorControl2(hinged, 0, p.VELOCITY_CONTROL, force=0)
        p.setJointMotorControlMultiDof(balled, 0, p.POSITION_CONTROL, UP, force=ZERO)
        if has_water:
            hydro.attach()
        for _ in range(20):
            p.getLinkState(hinged, 0, 0, 1)
            p.applyExternalForce(hinged, 0, (1, 2, 3), (0.1, 0, 0), p.LINK_FRAME)
            p.applyExternalForce(hinged, -1, (3, 0, 1), (0, 0.1, 50), p.WORLD_FRAME)
            p.applyExternalTorque(balled, -1, (0.1, 0.2, 0), p.LINK_FRAME)
            p.applyExternalForce(rigid, -1, (0, 2, 1), (0.1, 0, 0), p.LINK_FRAME)
            p.applyExternalForce(99, -1, (1, 0, 0), ZERO, p.LINK_FRAME)  # PyBullet ignores it.
            p.setJointMotorControl2(hinged, 0, p.TORQUE_CONTROL, force=0.2)
            p.setJointMotorControlMultiDof(balled, 0, p.TORQUE_CONTROL, force=(0.01, 0.2, 0.1))
            p.stepSimulation()
        return np.concatenate([motion(each) for each in (hinged, balled, rigid)])

    np.testing.assert_allclose(path(False), path(True), atol=1e-9)


def test_the_settings_and_the_clock_are_those_of_whole_steps():
    sim, body, times = hydro.attach(), robot((0, 0, -5)), []
    sim.add(body, forces=[lambda state: (times.append(state.time), (ZERO, ZERO))[1]])
    before = p.getPhysicsEngineParameters()
    p.stepSimulation()
    sim.step()
    assert p.getPhysicsEngineParameters() == before and sim.time == pytest.approx(2 / 60)
    assert sorted(set(times)) == pytest.approx(np.arange(8) / 240)


def test_a_force_that_fails_within_a_step_leaves_the_settings():
    sim, body = hydro.attach(), robot((0, 0, -5))
    sim.add(body, forces=[lambda state: (ZERO, ZERO) if state.time < 0.005 else 1 / 0])
    before = p.getPhysicsEngineParameters()
    with pytest.raises((ZeroDivisionError, hydro.HydroError)):
        p.stepSimulation()
    assert p.getPhysicsEngineParameters() == before and sim.time == pytest.approx(2 / 240)


def test_a_world_whose_jointed_bodies_are_dry_keeps_pybullets_own_substeps():
    sim, times = hydro.attach(), []
    robot((0, 0, 50))
    ball = p.createMultiBody(4, p.createCollisionShape(p.GEOM_SPHERE, radius=0.1), -1, (0, 0, -5))
    sim.add(ball, forces=[lambda state: (times.append(state.time), (ZERO, ZERO))[1]])
    p.stepSimulation()
    p.stepSimulation()
    assert sorted(set(times)) == pytest.approx([0, 1 / 60])


@pytest.mark.parametrize("gain", [1.0, 0.8])  # With the second, the motor is known only by its readings.
@pytest.mark.parametrize("height", [-5, 0.3])
def test_a_restored_state_repeats_its_path(gain, height):
    sim, body = hydro.attach(), robot((0, 0, height))
    p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, targetVelocity=3, force=0.2, velocityGain=gain)

    def path(steps):
        for _ in range(steps):
            p.stepSimulation()
        return motion(body)

    path(5)
    theirs, ours = p.saveState(), sim.save()
    expected = path(30)
    p.restoreState(theirs)
    sim.restore(ours)
    np.testing.assert_array_equal(path(30), expected)


@pytest.mark.parametrize("kind", [p.JOINT_FIXED, p.JOINT_SPHERICAL])
@pytest.mark.parametrize("mode", [p.VELOCITY_CONTROL, p.TORQUE_CONTROL])
def test_a_loop_over_all_joints_may_command_one_that_has_no_such_motor(kind, mode):
    def path(has_water):
        p.resetSimulation()
        p.setGravity(0, 0, -9.81)
        if has_water:
            hydro.attach()
        dry, wet = robot((0, 0, 50), kind), robot((0, 0, -5), kind)
        robot((5, 0, -5))
        for _ in range(5):
            for body in (dry, wet):
                p.setJointMotorControl2(body, 0, mode, force=0.1)
            p.stepSimulation()
        assert np.abs(motion(wet)[7:]).max() < 2
        return motion(dry)

    np.testing.assert_allclose(path(False), path(True), atol=1e-9)
