"""PyBullet's own damping and sleeping: gone in the water and in a leap, and back out of it."""

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro

pytestmark = pytest.mark.filterwarnings("ignore:.*will sink")
UPRIGHT, STEP = (0, 0, 0, 1), 1 / 240
both_ways = pytest.mark.parametrize("hook", [True, False])
both_kinds = pytest.mark.parametrize("rigid", [False, True])


def ball(z, x=0, rigid=False, **dynamics):
    shape = p.createCollisionShape(p.GEOM_SPHERE, radius=0.1)
    body = p.createMultiBody(8, shape, -1, (x, 0, z), useMaximalCoordinates=rigid)
    if dynamics:
        p.changeDynamics(body, -1, **dynamics)
    return body


def run(step, count):
    for _ in range(count):
        step()


def throw(body, z, velocity=(3, 0, 0)):
    p.resetBasePositionAndOrientation(body, (10 * body, 0, z), UPRIGHT)
    p.resetBaseVelocity(body, velocity, (0, 0, 10))


def velocity(body):
    return np.concatenate(p.getBaseVelocity(body))


def is_damped(body, step):
    before = velocity(body)[5]
    step()
    return velocity(body)[5] < before * (1 - 1e-4)


def assert_fly_alike(bodies, step):
    for body in bodies:
        throw(body, 100)
    run(step, 240)
    np.testing.assert_allclose(*map(velocity, bodies), rtol=1e-12, atol=1e-12)


@both_ways
@both_kinds
def test_a_body_reset_to_a_dry_place_flies_as_one_that_was_never_wet(hook, rigid):
    sim, bodies = hydro.attach(hook=hook), [ball(-1, 0, rigid), ball(50, 10, rigid)]
    run(sim.step, 10)
    assert_fly_alike(bodies, sim.step)


def test_a_second_drop_from_just_above_the_water_repeats_the_first():
    sim, body, ends = hydro.attach(), ball(1), []
    for _ in range(2):
        throw(body, 0.15)
        run(sim.step, 120)
        ends.append(velocity(body))
    np.testing.assert_allclose(*ends, atol=1e-12)


@both_kinds
@pytest.mark.parametrize("when", ["before it is seen", "while it is wet"])
def test_a_value_that_the_user_sets_waits_until_the_body_is_dry(rigid, when):
    own, sim = {"linearDamping": 0.3, "angularDamping": 0.2}, hydro.attach()
    bodies = [ball(-5, 0, rigid, **(own if when == "before it is seen" else {})), ball(50, 10, rigid, **own)]
    sim.add(bodies[0], forces=(), added_mass=None)
    throw(bodies[0], -5)
    run(sim.step, 3)
    if when == "while it is wet":
        p.changeDynamics(bodies[0], -1, 8, -1, -1, -1, -1, 0.3, 0.2)
    run(sim.step, 20)
    assert velocity(bodies[0])[[0, 5]] == pytest.approx([3, 10], abs=1e-9)
    assert_fly_alike(bodies, sim.step)


@both_ways
@both_kinds
@pytest.mark.parametrize("substeps", [0, 4])
@pytest.mark.parametrize("values", [(0, 0), (0.25, 0.6)])
def test_a_value_set_before_attach_is_learnt_from_the_fall(hook, rigid, substeps, values):
    p.setPhysicsEngineParameter(numSubSteps=substeps)
    bodies = [ball(9, x, rigid, linearDamping=values[0], angularDamping=values[1]) for x in (0, 10)]
    sim = hydro.attach(hook=hook)
    throw(bodies[0], 0.3, (0, 0, 0))
    run(sim.step, 120)
    sim.reset()
    assert_fly_alike(bodies, sim.step)


def test_a_push_is_not_taken_for_damping():
    sim, bodies = hydro.attach(), [ball(0.3), ball(50, 10)]
    for _ in range(150):
        p.applyExternalForce(bodies[0], -1, (0, 0, 5), (0, 0, 0), p.LINK_FRAME)
        sim.step()
    assert_fly_alike(bodies, sim.step)


@both_ways
@pytest.mark.parametrize("speed", [4, 30])
@pytest.mark.parametrize("has_device", [False, True])
def test_a_leap_is_not_damped_even_with_resets_that_change_nothing(hook, speed, has_device):
    sim, body = hydro.attach(hook=hook), ball(0)
    sim.add(body, forces=(), added_mass=None)
    if has_device:
        sim.mount(body, hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=1))
    throw(body, -0.1, (3, 0, speed))
    for _ in range(round(2 * speed / 9.81 / STEP)):
        pose, twist = p.getBasePositionAndOrientation(body), p.getBaseVelocity(body)
        p.resetBasePositionAndOrientation(body, *pose)
        p.resetBaseVelocity(body, *twist)
        sim.step()
    assert velocity(body)[[0, 5]] == pytest.approx([3, 10], abs=1e-6)


def hoisted(sim, body):
    def step():
        rate = 0.5 - velocity(body)[2]
        p.applyExternalForce(body, -1, (0, 0, 8 * (9.81 + 20 * rate)), (0, 0, 0), p.LINK_FRAME)
        sim.step()

    sim.add(body, forces=(), added_mass=None)
    throw(body, -0.1, (0, 0, 0))
    return step


@both_ways
@pytest.mark.parametrize("has_device", [False, True])
def test_a_body_that_is_hoisted_out_gets_it_back_and_a_restore_repeats_that(hook, has_device):
    sim, body = hydro.attach(hook=hook), ball(0)
    step = hoisted(sim, body)
    if has_device:
        sim.mount(body, hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=1))
    saves = []
    for count in range(6):
        assert count > 2 or not is_damped(body, step)
        saves.append((p.saveState(), sim.save()))
        run(step, 240 - (count < 2))
    end, seconds = velocity(body), sim.time
    assert is_damped(body, step)
    for theirs, ours in saves:
        p.restoreState(theirs)
        sim.restore(ours)
        run(step, round((seconds - sim.time) / STEP))
        np.testing.assert_array_equal(velocity(body), end)


@both_ways
def test_a_fall_saved_before_the_water_repeats_exactly(hook):
    sim, body, ends = hydro.attach(hook=hook), ball(1), []
    throw(body, 0.5)
    theirs, ours = p.saveState(), sim.save()
    for _ in range(2):
        run(sim.step, 150)
        ends.append(velocity(body))
        p.restoreState(theirs)
        sim.restore(ours)
    np.testing.assert_array_equal(*ends)


@pytest.mark.parametrize("how", ["detach", "remove"])
def test_it_comes_back_when_the_water_is_taken_away(how):
    sim, body = hydro.attach(), ball(-5)
    run(sim.step, 5)
    sim.detach() if how == "detach" else sim.remove(body)
    p.resetBaseVelocity(body, (0, 0, 0), (0, 0, 10))
    assert is_damped(body, p.stepSimulation)


def test_a_body_that_reuses_an_id_inherits_no_value():
    sim = hydro.attach()
    p.removeBody(ball(-1, linearDamping=0.9))
    bodies = [ball(-1), ball(50, 10)]
    run(sim.step, 5)
    assert_fly_alike(bodies, sim.step)


@both_kinds
@pytest.mark.parametrize("can_sleep", [False, True])
def test_a_body_sleeps_again_only_if_it_was_allowed_to(rigid, can_sleep):
    sim = hydro.attach()
    body = ball(
        -1, 0, rigid, **({"activationState": p.ACTIVATION_STATE_ENABLE_SLEEPING} if can_sleep else {})
    )
    run(sim.step, 5)
    sim.detach()
    p.setGravity(0, 0, 0)
    p.resetBaseVelocity(body, (0.05, 0, 0), (0, 0, 0))
    run(p.stepSimulation, 720)
    before = p.getBasePositionAndOrientation(body)
    p.stepSimulation()
    assert (p.getBasePositionAndOrientation(body) == before) == can_sleep


def test_a_carriage_in_the_air_tows_a_body_at_its_speed_with_no_force():
    sim, body = hydro.attach(), ball(5)
    carriage = sim.hold(body, velocity=(3, 0, 0))
    run(sim.step, 20)
    assert p.getBaseVelocity(body)[0] == pytest.approx((3, 0, 0), abs=1e-9)
    assert carriage.force[0] == pytest.approx(0, abs=1e-9)
