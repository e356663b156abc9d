"""Inverse dynamics, then PyBullet's own step on a dry twin, which must end where the wrenches meant it to."""

import numpy as np
import pybullet as p
import pytest
from random_trees import JOINT_DOFS, body_of, random_joints, random_unit
from scipy.spatial.transform import Rotation

from pybullet_hydro.bullet.shapes.links import read_masses, read_tree
from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.engine.coupling.inverse_dynamics import inverse_dynamics
from pybullet_hydro.engine.dynamics.kinematics import read_state
from pybullet_hydro.engine.tables.records import POSE_MATCHED, VELOCITY_MATCHED, Clock, Output

GRAVITY, STEP = 9.81, 1 / 240
SEEDS = range(8)
BASES = pytest.mark.parametrize("is_free", [True, False], ids=["free", "fixed"])
ONE_STEP = 1e-9  # [m/s or rad/s], of changes of about 1.
# Shooting stops within 1e-4 of the body's motion, weighted by mass. A light link may have all of that miss.
SHOOTING = 1e-2


@entry
def _inverse_dynamics(body, clock, readings, output):
    read_state(body, readings, False)
    return inverse_dynamics(body, clock[0], readings, output, 0)


class Twin:
    """A random tree that spins and falls in PyBullet, with no water, motors, damping or collisions."""

    def __init__(self, seed, is_free, substeps):
        self.random, self.is_free = np.random.default_rng(seed), is_free
        self.client = p.connect(p.DIRECT)
        self.call(p.setGravity, 0, 0, -GRAVITY)
        self.call(p.setPhysicsEngineParameter, fixedTimeStep=STEP, numSubSteps=substeps)
        self.id = self._create(random_joints(self.random))
        self.links = range(-1, self.call(p.getNumJoints, self.id))
        self.kinds = [self.call(p.getJointInfo, self.id, joint)[2] for joint in self.links[1:]]
        self._set_moving()
        masses = read_masses(self.client, self.id, len(self.links))
        self.body, self.clock = body_of(read_tree(self.client, self.id, masses)), table(1, Clock)
        self.clock["step"], self.clock["gravity"], self.clock["bullet_substeps"] = STEP, GRAVITY, substeps
        self.body.row["phase"] = VELOCITY_MATCHED

    def call(self, function, *args, **options):
        return function(*args, **options, physicsClientId=self.client)

    def _create(self, joints):
        random, count = self.random, len(joints)
        return self.call(
            p.createMultiBody,
            baseMass=random.uniform(1, 10) if self.is_free else 0,
            basePosition=random.normal(size=3),
            baseOrientation=random_unit(random, 4),
            linkMasses=random.uniform(0.5, 5, count),
            linkCollisionShapeIndices=[-1] * count,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=0.4 * random.normal(size=(count, 3)),
            linkOrientations=[random_unit(random, 4) for _ in joints],
            linkInertialFramePositions=0.2 * random.normal(size=(count, 3)),
            linkInertialFrameOrientations=[random_unit(random, 4) for _ in joints],
            linkParentIndices=[parent for parent, _ in joints],
            linkJointTypes=[kind for _, kind in joints],
            linkJointAxis=[random_unit(random, 3) for _ in joints],
        )

    def _set_moving(self):
        random = self.random
        self.call(p.changeDynamics, self.id, -1, linearDamping=0, angularDamping=0)
        for link in self.links[0 if self.is_free else 1 :]:
            self.call(p.changeDynamics, self.id, link, localInertiaDiagonal=random.uniform(0.05, 0.5, 3))
        if self.is_free:
            self.call(p.resetBaseVelocity, self.id, random.normal(size=3), 2 * random.normal(size=3))
        for joint, kind in enumerate(self.kinds):
            if kind == p.JOINT_SPHERICAL:
                pose, spin = random_unit(random, 4), 2 * random.normal(size=3)
                self.call(p.resetJointStateMultiDof, self.id, joint, pose, spin)
                self.call(
                    p.setJointMotorControlMultiDof, self.id, joint, p.POSITION_CONTROL, pose, force=(0, 0, 0)
                )
            elif kind != p.JOINT_FIXED:
                self.call(p.resetJointState, self.id, joint, 0.5 * random.normal(), 2 * random.normal())
                self.call(p.setJointMotorControl2, self.id, joint, p.VELOCITY_CONTROL, force=0)

    def states(self):
        """Return each link's position, orientation, velocity and spin, at its centre of mass."""
        pose = self.call(p.getBasePositionAndOrientation, self.id)
        links = self.call(p.getLinkStates, self.id, self.links[1:], 1, 1)
        rows = [pose + self.call(p.getBaseVelocity, self.id), *(each[:2] + each[6:] for each in links)]
        return np.array([np.concatenate(row) for row in rows])

    def joint_states(self):
        return [self.call(p.getJointStateMultiDof, self.id, joint) for joint in self.links[1:]]

    def velocities(self):
        """Return the dofs' velocities. PyBullet gives a spherical joint's in the link's COM frame."""
        return np.concatenate([self.states()[0, 7:], *(each[1] for each in self.joint_states())])

    def random_targets(self):
        change = self.random.normal(size=len(self.body.dofs))
        change[:6] *= self.is_free
        return self.velocities() + change

    def step(self):
        """Apply the engine's wrenches, which are in the links' COM frames, and let PyBullet step."""
        states, output = self.states(), table(len(self.links), Output)
        count = _inverse_dynamics(self.body, self.clock, states.ravel(), output)
        for wrench, link in zip(output["wrench"][:count], output["bullet_id"][:count, 1], strict=True):
            self.push(link, Rotation.from_quat(states[link + 1, 3:7]).apply(wrench.reshape(2, 3)).ravel())
        self.call(p.stepSimulation)

    def push(self, link, wrench):
        self.call(p.applyExternalForce, self.id, link, wrench[:3], self.states()[link + 1, :3], p.WORLD_FRAME)
        self.call(p.applyExternalTorque, self.id, link, wrench[3:], p.WORLD_FRAME)


@pytest.fixture
def make_twin():
    made = []

    def make(seed, is_free, substeps=1):
        made.append(Twin(seed, is_free, substeps))
        return made[-1]

    yield make
    for each in made:
        p.disconnect(each.client)


def assert_reaches_random_targets(twin, tolerance):
    twin.body.dofs["velocity"] = targets = twin.random_targets()
    twin.step()
    np.testing.assert_allclose(twin.velocities(), targets, rtol=0, atol=tolerance)


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_the_wrenches_bring_every_dof_to_its_target_velocity(make_twin, seed, is_free):
    assert_reaches_random_targets(make_twin(seed, is_free), ONE_STEP)


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_they_allow_for_the_forces_that_the_user_applies(make_twin, seed, is_free):
    twin = make_twin(seed, is_free)
    twin.body.links["external_wrench"] = wrenches = 50 * twin.random.normal(size=(len(twin.links), 6))
    for link, wrench in zip(twin.links, wrenches, strict=True):
        twin.push(link, wrench)
    for joint, kind in enumerate(twin.kinds):
        if JOINT_DOFS[kind] == 1:
            force = 50 * twin.random.normal()
            twin.body.dofs["external_force"][twin.body.links["first_dof"][joint + 1]] = force
            twin.call(p.setJointMotorControl2, twin.id, joint, p.TORQUE_CONTROL, force=force)
    assert_reaches_random_targets(twin, ONE_STEP)


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_the_loads_that_they_pass_through_the_joints_move_nothing(make_twin, seed, is_free):
    twin = make_twin(seed, is_free)
    twin.body.links["joint_impulse"][1:, :6] = twin.random.normal(size=(len(twin.kinds), 6))
    assert_reaches_random_targets(twin, ONE_STEP)


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_shooting_reaches_the_target_velocities_through_pybullets_substeps(make_twin, seed, is_free):
    assert_reaches_random_targets(make_twin(seed, is_free, substeps=4), SHOOTING)


@BASES
@pytest.mark.parametrize(("substeps", "tolerance"), [(1, ONE_STEP), (4, SHOOTING)])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_matched_pose_is_reached(make_twin, seed, is_free, substeps, tolerance):
    """A spherical joint's turns do not add as vectors, so only the base and the other joints are judged."""
    twin = make_twin(seed, is_free, substeps)
    twin.body.row["phase"] = POSE_MATCHED
    twin.body.dofs["travel"] = travel = STEP * twin.random_targets()
    base, joints = twin.states()[0], twin.joint_states()
    twin.body.links["last_orientation"][0] = base[3:7]  # In a step, the observer notes this.

    twin.step()

    after, firsts = twin.states()[0], twin.body.links["first_dof"][1:]
    turn = (Rotation.from_quat(after[3:7]) * Rotation.from_quat(base[3:7]).inv()).as_rotvec()
    np.testing.assert_allclose([*after[:3] - base[:3], *turn], travel[:6], rtol=0, atol=tolerance * STEP)
    for kind, first, old, new in zip(twin.kinds, firsts, joints, twin.joint_states(), strict=True):
        if JOINT_DOFS[kind] == 1:
            assert new[0][0] - old[0][0] == pytest.approx(travel[first], abs=tolerance * STEP)
