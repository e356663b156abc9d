"""Bodies come, go, change and are reset, and the water keeps up."""

import gc
import pickle
import tracemalloc
from contextlib import nullcontext

import numpy as np
import pybullet as p
import pybullet_data
import pytest
from harbour import (
    DT,
    TILT,
    UPRIGHT,
    G,
    barge,
    box,
    box_shape,
    cuboid,
    height,
    neutral,
    raft,
    run,
    state,
    swell,
    velocity,
)

import pybullet_hydro as hydro
from pybullet_hydro.bullet.world import world
from pybullet_hydro.engine.packing.world import PackedWorld

both_ways = pytest.mark.parametrize("hook", [True, False])


@pytest.mark.filterwarnings("ignore::pybullet_hydro.HydroWarning")
def test_bodies_that_stay_dry_move_bit_for_bit_as_without_water():
    def path():
        p.resetSimulation()
        p.setGravity(0, 0, -G)
        p.setAdditionalSearchPath(pybullet_data.getDataPath())
        p.loadURDF("plane.urdf")
        robot, brick = p.loadURDF("r2d2.urdf", (0, 0, 0.6), TILT), box((0.3, 0.2, 0.1), 2, (2, 0, 1), TILT)
        for _ in range(300):
            p.applyExternalForce(robot, 3, (20, 0, 0), (0, 0, 1), p.WORLD_FRAME)
            p.stepSimulation()
        return state(robot), state(brick)

    plain = path()
    hydro.attach(hydro.Water(-3.0))
    assert path() == plain


def test_reports_change_nothing_bit_for_bit():
    def path(asks):
        p.resetSimulation()
        p.setGravity(0, 0, -G)
        bodies = raft((0, 0, 0.4)), raft((0, 3, 0.4), p.JOINT_FIXED), barge((0, 6, 0), mass=0)
        for step in range(200):
            p.stepSimulation()
            for body in bodies if asks and step > 50 else ():
                for link in (None, *range(-1, p.getNumJoints(body))):
                    sim.report(body, link)
        return [state(body) for body in bodies], sim.time

    sim = hydro.attach(swell(), air=hydro.Air(wind=(5, 0, 0), gustiness=0.1))
    assert path(asks=True) == path(asks=False)


@both_ways
@pytest.mark.parametrize("start", [0, 1000])
def test_a_body_made_later_misses_no_step(hook, start):
    sim = hydro.attach(hook=hook)
    run(start, sim.step)
    body = neutral()
    run(5, sim.step)
    assert np.abs(velocity(body)).max() < 1e-9


@both_ways
@pytest.mark.parametrize("maximal", [False, True])
def test_bodies_made_in_a_batch_float(hook, maximal):
    early = [neutral((k, 9, -5)) for k in range(4)]
    sim = hydro.attach(hook=hook)
    sim.add(early[0], forces=(), displaced_volume=0.016)
    sim.step()
    for body in early[1:3]:
        p.removeBody(body)
    positions = [(k, 0, -5) for k in range(5)]
    batch = p.createMultiBody(
        8, box_shape([0.2] * 3), batchPositions=positions, useMaximalCoordinates=maximal
    )
    run(5, sim.step)
    assert max(abs(velocity(body)[2]) for body in batch) < 1e-9
    assert sim.report(early[0]).volume == pytest.approx(0.016)


def test_settings_survive_the_users_sync_of_body_info():
    sim, body = hydro.attach(), neutral()
    sim.add(body, displaced_volume=0.016)
    p.syncBodyInfo()
    assert sim.report(body).volume == pytest.approx(0.016)


@both_ways
def test_a_reused_id_inherits_nothing(hook):
    sim, old = hydro.attach(hook=hook), raft()
    sim.add(old, forces=[lambda _: ((50, 0, 0), (0, 0, 0))], waters=hydro.Water(-99.0))
    run(5, sim.step)
    p.applyExternalForce(old, -1, (0, 900, 0), (0, 0, 0), p.LINK_FRAME)
    p.removeBody(old)
    assert neutral() == old
    run(5, sim.step)
    assert np.abs(velocity(old)).max() < 1e-9


@both_ways
@pytest.mark.parametrize("call", ["step", "report", "add", "remove", "reset", "save", "restore"])
def test_a_link_that_vanishes_with_a_reused_id_crashes_nothing(hook, call):
    """PyBullet dies if it is asked about a link that the body lacks."""
    remove_unseen = p.removeBody
    sim, other, old = hydro.attach(hook=hook), barge((0, 5, 0)), raft()
    sim.step()
    saved = sim.save()
    p.changeDynamics(old, 1, mass=60)
    remove_unseen(old)
    assert neutral() == old
    arguments = {"step": (), "save": (), "restore": (saved,)}.get(call, (other,))
    with pytest.raises(hydro.HydroError, match="built otherwise") if call == "restore" else nullcontext():
        getattr(sim, call)(*arguments)
    with pytest.raises(hydro.HydroError, match="no link 1"):
        sim.report(old, 1)
    assert sim.report(old).volume == pytest.approx(0.008)


@both_ways
@pytest.mark.parametrize("index", [0, 1])
def test_a_reused_id_is_noticed_after_the_users_sync_of_body_info(hook, index):
    sim, old = hydro.attach(hook=hook), [raft(), raft((0, 5, 0))][index]
    sim.step()
    p.syncBodyInfo()
    p.removeBody(old)
    assert hydro.spawn(cuboid((0.2, 0.2, 0.2)), mass=8, position=(0, 0, -5)) == old
    sim.step()
    assert sim.report(old).volume == pytest.approx(0.008)


def test_a_force_function_may_replace_a_body():
    sim, trigger, doomed = hydro.attach(), neutral(), raft((0, 5, 0))

    def swap(_):
        if p.getNumJoints(doomed):
            p.removeBody(doomed)
            neutral((0, 5, -5))
        return (0, 0, 0), (0, 0, 0)

    sim.add(trigger, forces=[swap])
    sim.add(doomed, 1, forces=[lambda _: ((9, 0, 0), (0, 0, 0))])
    run(3)
    assert np.abs([velocity(trigger), velocity(doomed)]).max() < 1e-9


@both_ways
def test_a_changed_mass_counts_from_the_next_step(hook):
    sim, body = hydro.attach(hook=hook), neutral()
    sim.add(body, forces=(), added_mass=[11] * 6)
    sim.step()
    p.changeDynamics(body, -1, mass=9)
    sim.step()
    assert velocity(body)[2] == pytest.approx(-G / (9 + 11) * DT)


@both_ways
def test_a_fixed_body_that_is_given_mass_floats_at_its_draft(hook):
    sim, body = hydro.attach(hook=hook), barge(mass=0)
    sim.step()
    p.changeDynamics(body, -1, mass=600)
    run(3600, sim.step)
    assert height(body) == pytest.approx(0.25 - 0.30, abs=1e-3)


@pytest.mark.parametrize("substeps", [0, 4])
def test_gravity_step_and_substeps_may_change(substeps):
    sim, body = hydro.attach(), neutral()
    sim.add(body, forces=(), added_mass=None)
    run(24)
    p.setGravity(0, 0, -1.62)
    p.setPhysicsEngineParameter(fixedTimeStep=0.01, numSubSteps=substeps)
    for _ in range(100):
        p.applyExternalForce(body, -1, (8, 0, 0), (0, 0, 0), p.LINK_FRAME)
        p.stepSimulation()
    np.testing.assert_allclose(velocity(body), (1, 0, 0), atol=1e-9)
    assert sim.time == pytest.approx(1.1)
    assert sim.report(body).force[2] == pytest.approx(8 * 1.62)


def test_reset_simulation_drops_the_settings_and_restarts_the_clock():
    sim = hydro.attach(hydro.Water(1.0))
    sim.remove(barge())
    run(5)
    p.resetSimulation()
    p.setGravity(0, 0, -G)
    assert sim.time == 0.0
    assert sim.report(barge()).volume == pytest.approx(1.0)


def test_pybullets_damping_and_sleeping_do_not_pass_for_drag():
    sim, body = hydro.attach(), neutral()
    p.changeDynamics(body, -1, activationState=p.ACTIVATION_STATE_ENABLE_SLEEPING)
    sim.add(body, forces=(), added_mass=None)
    p.resetBaseVelocity(body, (0.05, 0, 0))
    inertia = p.getDynamicsInfo(body, -1)[:3]
    run(1200)
    np.testing.assert_allclose(velocity(body), (0.05, 0, 0), atol=1e-9)
    assert p.getDynamicsInfo(body, -1)[:3] == inertia


@both_ways
def test_a_reset_pose_or_velocity_is_kept_with_no_kick(hook):
    sim, body = hydro.attach(hook=hook), neutral((0, 0, 3))
    sim.add(body, forces=[hydro.Slamming()], added_mass=[80] * 6)
    run(20, sim.step)
    p.resetBasePositionAndOrientation(body, (0, 0, -5), UPRIGHT)
    run(20, sim.step)
    np.testing.assert_allclose(velocity(body), 0, atol=1e-9)
    p.resetBaseVelocity(body, (2, 0, 0))
    run(20, sim.step)
    np.testing.assert_allclose(velocity(body), (2, 0, 0), atol=1e-9)


def fleet(sim):
    bodies = (
        barge((0, 0, 0.1), TILT),
        raft((0, 4, 0.1)),
        box((0.1, 0.1, 0.02), 0.004, (4, 0, 0)),
        barge((8, 0, 0)),
    )
    sim.add(bodies[-1], waters=hydro.Water(hydro.Waves.regular(0.2, 2.0)))
    return bodies


@both_ways
@pytest.mark.parametrize("water_first", [True, False])
@pytest.mark.parametrize("saved_at", [0, 120])
def test_save_and_restore_replay_a_sea_bit_for_bit(hook, water_first, saved_at):
    sim = hydro.attach(swell(), hook=hook)
    bodies = fleet(sim)
    for body in bodies:  # Zeroing PyBullet's damping cannot be undone.
        p.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    run(saved_at, sim.step)
    theirs, ours = p.saveState(), pickle.dumps(sim.save())
    ends = []
    for _ in range(3):
        run(120, sim.step)
        ends.append((*map(state, bodies), sim.time))
        restores = [lambda: sim.restore(pickle.loads(ours)), lambda: p.restoreState(theirs)]
        for restore in restores if water_first else restores[::-1]:
            restore()
    assert len(set(ends)) == 1


def test_reset_replays_a_sea_bit_for_bit():
    sim = hydro.attach(swell())
    bodies = fleet(sim)
    for body in bodies:
        p.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
    start, ends = p.saveState(), []
    for _ in range(2):
        run(240)
        ends.append(list(map(state, bodies)))
        p.restoreState(start)
        sim.reset()
    assert ends[0] == ends[1]


def test_other_bodies_coming_and_going_leave_a_path_as_it_is():
    def path(is_busy):
        p.resetSimulation()
        p.setGravity(0, 0, -G)
        body = barge((0, 0, 0.2), TILT)
        for _ in range(30):
            visitor = raft((0, 9, 0)) if is_busy else None
            run(4)
            if is_busy:
                sim.add(visitor, waters=hydro.Water(0.1))
                p.removeBody(visitor)
        return state(body)

    sim = hydro.attach(swell())
    assert path(is_busy=True) == path(is_busy=False)


def test_memory_stays_flat_as_bodies_come_and_go():
    sim, shape = hydro.attach(), box_shape((0.2, 0.2, 0.2))
    barge((0, 5, 0))

    def churn(count):
        for index in range(count):
            body = p.createMultiBody(4, shape)
            sim.add(body, waters=hydro.Water(1e-3 * index), added_mass=[1 + index] * 6)
            p.stepSimulation()
            sim.report(body)
            p.removeBody(body)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    churn(5)
    tracemalloc.start()
    try:
        before, after = churn(10), churn(40)
    finally:
        tracemalloc.stop()
    assert after - before < 100_000  # Keeping each body's rows would take over 400 kB.


def test_bodies_that_are_added_one_by_one_are_packed_together(monkeypatch):
    sim, shape, packings = hydro.attach(), box_shape((0.2, 0.2, 0.2)), []
    monkeypatch.setattr(
        world, "PackedWorld", lambda *given: packings.append(len(given[1])) or PackedWorld(*given)
    )
    for index in range(20):
        sim.add(p.createMultiBody(4, shape, basePosition=(index, 0, 0)))
    sim.step()
    assert packings == [20]


def test_an_unheard_replacement_after_a_sync_of_body_info_is_noticed_within_sixteen_steps():
    remove_unseen = p.removeBody
    sim, old = hydro.attach(), neutral()
    run(3, sim.step)
    p.syncBodyInfo()
    remove_unseen(old)
    assert hydro.spawn(cuboid((0.4, 0.2, 0.2)), mass=16, position=(0, 0, -5)) == old
    run(16, sim.step)
    p.resetBaseVelocity(old, (0, 0, 0), (0, 0, 0))
    run(5, sim.step)
    assert np.abs(velocity(old)).max() < 1e-9
