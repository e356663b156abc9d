"""Ctrl-C at any point of a step leaves the world as it is before that step, or after it."""

import itertools
import signal
import sys
import time

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api.signals import HeldSignals

TILT = p.getQuaternionFromEuler((0.2, 0.1, 0))


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """A shell has its background jobs ignore the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def barges(count, **options):
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25))
    return [p.createMultiBody(400, shape, -1, (4 * k, 0, 0.1), TILT, **options) for k in range(count)]


def light_paddler():
    """Its motor bears a load for which PyBullet's limit on velocity is lifted."""
    shape, up = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.01)), (0, 0, 0, 1)
    link = (
        [0.002],
        [shape],
        [-1],
        [(0.5, 0, 0)],
        [up],
        [(0, 0, 0)],
        [up],
        [0],
        [p.JOINT_REVOLUTE],
        [(0, 1, 0)],
    )
    body = p.createMultiBody(3, shape, -1, (0, 9, -5), up, (0, 0, 0), up, *link)
    p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, targetVelocity=5, force=100)
    return body


def motion(bodies):
    return [np.concatenate([*p.getBasePositionAndOrientation(b), *p.getBaseVelocity(b)]) for b in bodies]


def interrupt_at(place, action):
    """Send a real SIGINT at one of the places where Python would handle it. Return whether there was one."""
    places = itertools.count()

    def profile(frame, event, _):
        if event in ("call", "c_return") and frame.f_code.co_filename != __file__ and next(places) == place:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert next(places) <= place, "The interrupt was swallowed."
    return False


@pytest.mark.parametrize("way", ["hook", "step", "unhooked step", "apply"])
@pytest.mark.parametrize("world", ["plain", "restored", "own force", "deformable", "motor", "substeps"])
def test_an_interrupt_anywhere_in_a_step_changes_no_path(way, world):
    if world == "deformable":
        p.resetSimulation(p.RESET_USE_DEFORMABLE_WORLD)
        p.setGravity(0, 0, -9.81)
    sim, bodies = (
        hydro.attach(hook=way in ("hook", "step")),
        barges(2, useMaximalCoordinates=world == "deformable"),
    )
    if world in ("motor", "substeps"):
        p.setPhysicsEngineParameter(numSubSteps=2 * (world == "substeps"))
        bodies.append(light_paddler())
    if world == "own force":
        sim.add(bodies[0], forces=[lambda state: ((50.0, 0, 0), (0, 0, 0))])
    step = {"hook": p.stepSimulation, "apply": lambda: (sim.apply(), p.stepSimulation())}.get(way, sim.step)
    step()
    theirs, ours = p.saveState(), sim.save()

    def episode(place):
        p.restoreState(theirs)
        sim.restore(ours)
        if world != "restored":
            step()
        start, before = sim.time, motion(bodies)
        p.applyExternalTorque(bodies[1], -1, (300, 0, 0), p.WORLD_FRAME)
        was_interrupted = interrupt_at(place, step)
        has_moved = not np.array_equal(motion(bodies), before)
        assert way == "apply" or has_moved == (sim.time > start), "Forces were left waiting."
        for _ in range(3 - has_moved):
            step()
        return was_interrupted, sim.time, motion(bodies)

    for _ in range(2):  # A restored rigid body's inertia is still turned as it last was, so let that settle.
        _, end, expected = episode(10**9)
    for place in itertools.count():
        was_interrupted, now, got = episode(place)
        assert now == end, place
        slack = 1e-8 if world == "deformable" else 1e-12
        np.testing.assert_allclose(got, expected, rtol=0, atol=slack, err_msg=f"at {place}")
        if not was_interrupted:
            break
    assert place > 15


def test_an_interrupt_while_the_tables_are_rebuilt_loses_no_change():
    sim, bodies = hydro.attach(), barges(1)
    p.stepSimulation()
    theirs, ours = p.saveState(), sim.save()

    def episode(place):
        p.restoreState(theirs)
        p.changeDynamics(bodies[0], -1, mass=400)
        p.setTimeStep(1 / 240)
        sim.restore(ours)
        p.changeDynamics(bodies[0], -1, mass=300)
        p.setTimeStep(1 / 120)
        was_interrupted = interrupt_at(place, p.stepSimulation)
        while sim.time < 0.025:
            p.stepSimulation()
        return was_interrupted, motion(bodies)

    expected = episode(10**9)[1]
    for place in itertools.count():
        was_interrupted, got = episode(place)
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-12, err_msg=f"at {place}")
        if not was_interrupted:
            break


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="It needs a timer's signal.")
@pytest.mark.parametrize("count", [3, 150])  # The larger world is shared among threads.
def test_a_timer_stops_a_loop_at_once_and_kicks_no_body(count):
    shape, _ = p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25)), hydro.attach()
    bodies = [p.createMultiBody(500, shape, -1, (4 * k, 0, 0)) for k in range(count)]
    p.stepSimulation()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.linspace(5e-4, 2e-3, 60):
            end = time.monotonic() + 5
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                while time.monotonic() < end:
                    p.stepSimulation()
            p.stepSimulation()
            assert max(abs(p.getBaseVelocity(body)[0][2]) for body in bodies) < 1e-6
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_a_held_signal_is_handled_on_leaving_and_its_handler_is_put_back():
    before, done = signal.getsignal(signal.SIGINT), []
    with pytest.raises(KeyboardInterrupt), HeldSignals():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done and signal.getsignal(signal.SIGINT) is before


def test_a_second_ctrl_c_stops_work_that_holds_signals():
    done = []
    with pytest.raises(KeyboardInterrupt), HeldSignals():
        for count in range(2):
            signal.raise_signal(signal.SIGINT)
            done.append(count)
    assert done == [0]
