"""Each step gets the water's forces once, however the user steps.

A neutral body shows it: a missed step leaves it sinking at 0.04 m/s, and a doubled one rising.
"""

import subprocess
import sys

import pybullet as p
import pytest
from harbour import DT, barge, box, height, neutral, raft, run, state, swell, velocity
from pybullet_utils.bullet_client import BulletClient

import pybullet_hydro as hydro


def drifter(sim, client=0, **options):
    body = neutral(client=client, **options)
    sim.add(body, forces=(), added_mass=None)
    return body


def assert_level(body, client=0):
    assert abs(velocity(body, client)[2]) < 1e-9


def test_one_line_floats_a_barge():
    body = barge((0, 0, 0.3))
    sim = hydro.attach()
    run(4800)
    assert height(body) == pytest.approx(0.0, abs=1e-3)
    assert sim.report(body).volume == pytest.approx(0.5, abs=2e-3)
    assert sim.time == pytest.approx(20.0)


def test_names_imported_before_attach_are_hooked_and_given_back():
    script = """
from pybullet import *
from pybullet import stepSimulation as advance
import pybullet, pybullet_hydro
connect(DIRECT); setGravity(0, 0, -9.81)
body = createMultiBody(500, createCollisionShape(GEOM_BOX, halfExtents=(1, 0.5, 0.25)))
with pybullet_hydro.attach() as sim:
    stepSimulation(); advance()
    assert abs(sim.time - 2 / 240) < 1e-12 and abs(getBaseVelocity(body)[0][2]) < 1e-9
assert advance is stepSimulation is pybullet.stepSimulation and type(advance) is type(len)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_clients_keep_their_own_water_and_clock():
    wet, deep, dry = (BulletClient(p.DIRECT) for _ in range(3))
    sims = [hydro.attach(client=wet), hydro.attach(hydro.Water(10.0), client=deep)]
    for each in (wet, deep, dry):
        each.setGravity(0, 0, -9.81)
        barge(client=each._client)
    for each, steps in ((wet, 10), (deep, 20), (dry, 30)):
        run(steps, each.stepSimulation)
    assert [sim.time for sim in sims] == pytest.approx([10 * DT, 20 * DT])
    assert_level(0, wet._client)
    assert velocity(0, deep._client)[2] > 0.1 > -1.0 > velocity(0, dry._client)[2]
    sims[1].detach()
    run(10, wet.stepSimulation)
    assert_level(0, wet._client)
    for each in (wet, deep, dry):
        each.disconnect()


@pytest.mark.parametrize("stored", [False, True])
def test_a_reused_client_id_has_no_water(stored):
    disconnect = p.disconnect
    old = hydro.attach()
    (disconnect if stored else p.disconnect)()
    assert p.connect(p.DIRECT) == 0
    p.setGravity(0, 0, -9.81)
    body = barge()
    p.stepSimulation()
    assert velocity(body)[2] == pytest.approx(-9.81 * DT, rel=1e-3)
    with pytest.raises(hydro.HydroError, match="attach again"):
        old.report(body)
    assert hydro.attach().report(body).volume == pytest.approx(0.5, rel=1e-2)


def test_a_reused_client_id_can_be_attached_after_a_controller_with_no_hook():
    barge()
    hydro.attach(hook=False).step()
    p.disconnect()
    p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81)
    assert hydro.attach(hook=False).report(barge()).volume == pytest.approx(0.5)


@pytest.mark.parametrize("hook", [True, False])
def test_a_client_has_one_controller(hook):
    barge()
    hydro.attach(hook=hook)
    with pytest.raises(hydro.HydroError, match="already has water"):
        hydro.attach(hook=hook)


@pytest.mark.parametrize("hook", [True, False])
@pytest.mark.parametrize("calls", ["s", "ap", "aap", "as", "ar", "aar", "arapsar", "ars"])
def test_forces_are_applied_once_a_step(hook, calls):
    stored = p.stepSimulation
    sim = hydro.attach(hook=hook)
    body = drifter(sim)
    actions = {"a": sim.apply, "s": sim.step, "p": lambda: p.stepSimulation(), "r": stored}
    for call in calls * 20:
        actions[call]()
    assert_level(body)
    assert sim.time == pytest.approx(20 * DT * (len(calls) - calls.count("a")))


@pytest.mark.parametrize("change", ["pose", "velocity", "body"])
def test_a_change_between_two_calls_of_apply_is_not_taken_for_a_step(change):
    sim = hydro.attach(hook=False)
    body = drifter(sim)
    sim.step()
    sim.apply()
    if change == "pose":
        p.resetBasePositionAndOrientation(body, (1, 0, -5), (0, 0, 0, 1))
    elif change == "velocity":
        p.resetBaseVelocity(body, (1, 0, 0))
    else:
        barge((9, 0, 9))
    sim.step()
    assert_level(body)
    assert sim.time == pytest.approx(2 * DT)


def test_a_body_at_perfect_rest_gets_every_step_through_a_stored_reference():
    stored = p.stepSimulation
    p.setGravity(0, 0, -8)  # With powers of two, weight and buoyancy cancel to the last digit.
    p.setTimeStep(1 / 256)
    sim, body = hydro.attach(hydro.Water(density=1024), hook=False), box((1, 1, 1), 1024, (0, 0, -4))
    sim.add(body, forces=(), added_mass=None)
    for _ in range(20):
        sim.apply()
        stored()
        assert_level(body)


def test_a_towed_body_gets_every_step_through_a_stored_reference():
    stored = p.stepSimulation
    sim = hydro.attach(hook=False)
    body = drifter(sim)
    for _ in range(20):
        p.resetBaseVelocity(body, (1, 0, 0))
        sim.apply()
        stored()
        assert_level(body)


def test_every_way_of_stepping_gives_the_same_path_bit_for_bit():
    stored, ends = p.stepSimulation, []
    for hook, calls in ((True, "p"), (True, "s"), (True, "ap"), (False, "s"), (False, "ap"), (False, "ar")):
        body = raft((0, 0, 0.1))
        with hydro.attach(swell(), hook=hook) as sim:
            actions = {"a": sim.apply, "s": sim.step, "p": lambda: p.stepSimulation(), "r": stored}
            for call in calls * 100:
                actions[call]()
        ends.append(state(body))
        p.removeBody(body)
    assert len(set(ends)) == 1


@pytest.mark.parametrize("hook", [True, False])
def test_save_and_restore_are_refused_between_apply_and_its_step(hook):
    sim = hydro.attach(hook=hook)
    body = drifter(sim)
    sim.step()
    saved = sim.save()
    sim.apply()
    for call in (sim.save, lambda: sim.restore(saved)):
        with pytest.raises(hydro.HydroError, match="between apply"):
            call()
    sim.step()
    assert_level(body)
    assert sim.time == pytest.approx(2 * DT)


@pytest.mark.parametrize("hook", [True, False])
def test_a_path_repeats_after_a_restore_that_follows_a_step_through_a_stored_reference(hook):
    stored, body = p.stepSimulation, raft((0, 0, 0.1))
    sim = hydro.attach(swell(), hook=hook)

    def go_on(steps):
        run(steps, lambda: (sim.apply(), stored()))
        return state(body), sim.time

    go_on(5)
    theirs, ours = p.saveState(), sim.save()
    end = go_on(1)
    sim.restore(ours)
    p.restoreState(theirs)
    assert go_on(1) == end


def test_with_no_hook_a_bare_step_is_dry():
    body, functions = barge(), dict(vars(p))
    sim = hydro.attach(hook=False)
    sim.step()
    assert vars(p) == functions
    p.stepSimulation()
    assert velocity(body)[2] == pytest.approx(-9.81 * DT)


@pytest.mark.parametrize("hook", [True, False])
def test_detach_gives_everything_back(hook):
    body, functions = barge(), dict(vars(p))
    p.addUserData(body, "mine", "kept")
    with pytest.raises(KeyError), hydro.attach(hook=hook) as sim:
        sim.step()
        sim.apply()
        raise KeyError
    assert vars(p) == functions
    assert p.getNumUserData(body) == 1
    assert p.getUserData(p.getUserDataId(body, "mine")) == b"kept"
    sim.detach()
    for call in (sim.step, sim.apply, sim.save, sim.reset, lambda: setattr(sim, "time", 1.0)):
        with pytest.raises(hydro.HydroError, match="detached"):
            call()


def test_a_wrapper_of_someone_else_does_not_double_a_push():
    with hydro.attach():
        inner = p.applyExternalForce
        p.applyExternalForce = lambda *arguments: inner(*arguments)
    try:
        with hydro.attach() as sim:
            body = neutral()
            sim.add(body, forces=(), added_mass=[92] * 6)
            p.applyExternalForce(body, -1, (100, 0, 0), (0, 0, 0), p.LINK_FRAME)
            p.stepSimulation()
    finally:
        p.applyExternalForce = inner.args[0]
    assert velocity(body)[0] == pytest.approx(DT)


def test_without_auto_only_added_bodies_float():
    added, other = barge(), barge((5, 0, 0))
    sim = hydro.attach(auto=False)
    sim.add(added)
    run(10)
    assert_level(added)
    assert velocity(other)[2] < -0.4
    assert sim.report(other).volume == 0.0


def test_a_removed_body_stays_dry_until_it_is_added():
    body = barge()
    sim = hydro.attach()
    sim.remove(body)
    run(10)
    assert velocity(body)[2] < -0.4
    assert sim.report(body).center_of_buoyancy is None
    sim.add(body)
    assert sim.report(body).volume > 0.5


CHANGES = {
    "setGravity": ((0, 0, -1.62), {}),
    "setTimeStep": ((1 / 60,), {}),
    "setPhysicsEngineParameter": ((), {"fixedTimeStep": 1 / 60}),
}


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("name", CHANGES)
def test_new_settings_count_at_once_or_through_a_stored_reference_two_steps_late(tank, name, is_stored):
    stored = getattr(p, name)
    water = tank()
    buoy = water.sphere(0.5, 500, (0, 0, -9), forces=(), added_mass=None)
    water.sphere(0.5, 1000, (5, 0, -9), forces=(), added_mass=None)  # At rest, it is right at any step.
    water.run(5 * water.dt)
    water.call(stored if is_stored else getattr(p, name), *CHANGES[name][0], **CHANGES[name][1])
    water.run(2 * is_stored * water.dt)
    speed, time = water.velocity(buoy)[2], water.sim.time
    water.run(water.dt)
    gravity, step = (1.62, water.dt) if name == "setGravity" else (9.81, 1 / 60)
    assert water.sim.time - time == pytest.approx(step)
    assert water.velocity(buoy)[2] - speed == pytest.approx(gravity * step, rel=0.01)
