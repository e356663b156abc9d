"""A report names each guard that acted in the last step, and none in an ordinary one."""

import math

import pybullet as p
import pytest
from rig import turned

import pybullet_hydro as hydro


def named(water, body, seconds):
    seen = set()
    for _ in range(round(seconds / water.dt)):
        water.sim.step()
        seen.update(water.sim.report(body).guards)
    return seen


def arm(water, density, position=(0, 0, -2)):
    link = water.shape(p.GEOM_BOX, halfExtents=(0.1, 0.04, 0.04))
    mass = density * 0.2 * 0.08 * 0.08
    joints = [(mass, link, k - 1, p.JOINT_REVOLUTE, (0, 1, 0), (0.25, 0, 0), (0, 0, 0)) for k in range(3)]
    return water.jointed((mass, link), joints, position)


def test_a_bobbing_barge_needs_none(tank):
    water = tank()
    barge = water.barge((0, 0, 0.1), turned(10, 5))
    assert water.sim.report(barge).guards == ()
    assert named(water, barge, 2) == set()


def test_a_crumb_of_foam_at_thirty_hertz_wants_more_substeps_than_there_are(tank):
    water = tank(rate=30)
    crumb = water.box((0.01, 0.004, 0.001), 4e-8, (0, 0, 0.02), turned(20, 30))
    assert "substeps" in named(water, crumb, 0.5)


def test_a_turn_that_no_substep_resolves(tank):
    water = tank(rate=2)
    ball = water.sphere(0.1, 1000, (0, 0, -5), forces=())
    water.launch(ball, (0, 0, 0), (0, 0, 60))  # 30 rad in a step, and 64 substeps span 25.6.
    assert named(water, ball, 0.5) >= {"turning", "speed_limit"}


def test_lift_that_would_add_energy(tank):
    water = tank(rate=30)
    plate = water.box((0.1, 0.1, 0.01), 0.1, (0, 0, -5), turned(0, 30), forces=[hydro.Lift(2.0)])
    water.launch(plate, (5, 0, 0))
    assert "energy" in named(water, plate, 0.2)


def test_pybullets_speed_limit_is_named_until_a_reset_and_is_restored(tank):
    water = tank()
    stone = water.sphere(0.1, 20_000, (0, 0, -5), forces=())
    water.launch(stone, (0, 0, -99.99))
    water.sim.step()
    theirs, ours = water.call(p.saveState), water.sim.save()
    assert water.sim.report(stone).guards == ("speed_limit",)
    water.launch(stone, (0, 0, 0))
    assert water.sim.report(stone).guards == ()
    water.call(p.restoreState, theirs)
    water.sim.restore(ours)
    assert water.sim.report(stone).guards == ("speed_limit",)


@pytest.mark.parametrize("hook", [True, False])
def test_an_unknown_motor_is_not_trusted_with_a_load_far_beyond_any_that_it_has_borne(tank, hook):
    water = tank(hook=hook)
    robot = arm(water, 50)
    water.call(p.setJointMotorControl2, robot, 1, p.VELOCITY_CONTROL, targetVelocity=3, force=100)
    assert ("motor_force" in named(water, robot, 0.1)) != hook


def test_motors_whose_solver_has_not_converged(tank):
    water = tank(rate=60)
    water.call(p.setPhysicsEngineParameter, numSolverIterations=1)
    robot = arm(water, 20, (0, 0, 0.3))
    for joint in range(3):
        water.call(p.setJointMotorControl2, robot, joint, p.POSITION_CONTROL, targetPosition=0.5, force=100)
    assert "motor_chatter" in named(water, robot, 1)


@pytest.mark.parametrize("hook", [True, False])
@pytest.mark.parametrize("substeps", [0, 4])
def test_light_links_are_spared_their_joints_loads_only_in_pybullets_own_substeps(tank, substeps, hook):
    water = tank(rate=60, substeps=substeps, hook=hook)
    robot = arm(water, 2)
    water.call(p.resetJointState, robot, 1, 1.0)
    assert ("joint_load" in named(water, robot, 0.5)) == (substeps > 0 and not hook)


@pytest.mark.parametrize(("stiffness", "guards"), [(1e4, set()), (1e9, {"line"})])
def test_a_tow_line_too_stiff_for_the_step(tank, stiffness, guards):
    water = tank()
    tug, tow = water.barge((0, 0, 0)), water.barge((5, 0, 0))
    water.sim.mount(
        tow, hydro.Mooring(anchor=(0, 0, 0), anchor_body=tug, length=5, weight=0, stiffness=stiffness)
    )
    water.launch(tow, (1, 0, 0))
    assert named(water, tug, 0.1) == guards


def test_a_spin_that_no_steady_wrench_gives_in_pybullets_substeps(tank):
    water = tank(rate=30, gravity=0, substeps=4)
    rod = water.box((0.4, 0.03, 0.015), 0.01, (0, 0, -20), turned(20, 30, 40))
    water.launch(rod, (20, -10, 10), (30, 50, 80))
    assert "landing" in named(water, rod, 0.5)


def test_a_snap_that_would_add_energy(tank):
    water, size = tank(rate=30), (0.02, 0.004, 0.002)
    crumb = water.box(size, 1e-3, (0, 0, -20), turned(20, 30, 40), forces=())
    line = hydro.Mooring(
        anchor=(0.02, 0, -20), fairlead=(0.01, 0.002, 0), length=0.1, weight=0, stiffness=1e6
    )
    water.sim.mount(crumb, line)
    assert "budget" in named(water, crumb, 4)


@pytest.mark.parametrize("substeps", [0, 4])
def test_a_servo_that_swings_an_arm_is_within_the_budget(tank, substeps):
    water = tank(substeps=substeps)
    robot = arm(water, 1000)

    def swing():
        targets = [0.6 * (math.sin(3 * water.sim.time + k) - math.sin(k)) for k in range(3)]
        water.call(p.setJointMotorControlArray, robot, range(3), p.POSITION_CONTROL, targets, forces=[40] * 3)

    assert not water.run(2, lambda: "budget" in water.sim.report(robot).guards, swing).any()


@pytest.mark.parametrize(("spin", "is_named"), [(20, False), (30, True)])  # 38 and 57 degrees in a step.
def test_pybullets_limit_on_a_ball_joints_turn_is_named(tank, spin, is_named):
    water = tank(rate=30)
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    joint = (4.0, ball, -1, p.JOINT_SPHERICAL, (0, 0, 1), (0, 0, 0.5), (0, 0, 0))
    body = water.jointed((4.0, ball), [joint], (0, 0, -5))
    water.sim.add(body, forces=())
    water.call(p.setJointMotorControlMultiDof, body, 0, p.POSITION_CONTROL, (0, 0, 0, 1), force=(0, 0, 0))
    water.call(p.resetJointStateMultiDof, body, 0, (0, 0, 0, 1), (0, 0, spin))
    assert ("speed_limit" in named(water, body, 0.1)) == is_named
