"""A big world's bodies are shared among threads, which changes no result."""

import multiprocessing
import threading
import types

import numpy as np
import pybullet as p
import pytest
from rig import Tank

import pybullet_hydro as hydro
from pybullet_hydro.core import threads
from pybullet_hydro.engine import parallel

SEA = hydro.Water(hydro.Waves.jonswap(0.5, 5, components=16, spreading=5))


@pytest.fixture
def shared_steps(monkeypatch):
    """Let a few bodies be worth a thread. Return a list of how many each shared step took."""
    counts = []

    def counted(jobs):
        counts.append(len(jobs))
        return threads.run_together(jobs)

    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 200)
    monkeypatch.setattr(parallel, "_takes_threads", lambda seconds, steps: steps % 5 > 0)
    monkeypatch.setattr(parallel, "run_together", counted)
    return counts


def fleet(water):
    """Floating, dry, jointed and powered bodies that overlap in plan, and a line across them."""
    random, bodies = np.random.default_rng(1), []
    for k in range(12):
        place = (0.01 * k, 0, 30.0 + k if k in (1, 2, 5, 9) else random.uniform(-0.4, 0.1))
        bodies.append(water.box((1, 0.5, 0.3), 70, place))
        water.call(p.setCollisionFilterGroupMask, bodies[-1], -1, 0, 0)
        water.launch(bodies[-1], random.normal(size=3), random.normal(size=3))
    shape = water.shape(p.GEOM_BOX, halfExtents=(0.1, 0.05, 0.05))
    link = (1.0, shape, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0.3, 0, 0), (0, 0, 0))
    bodies.append(water.jointed((2.0, shape), [link], (5, 0, 0)))
    for body in bodies[1:12:4]:  # Dry hulls, whose screws reach down among the others.
        depth = -water.position(body)[2] - 0.2
        screw = hydro.Thruster(position=(0, 0, depth), direction=(0, 0, 1), max_thrust=5, diameter=0.1)
        water.sim.mount(body, screw).command = 1
    line = hydro.Mooring(anchor=(0, 0, 0), anchor_body=bodies[0], length=4.9, weight=0, stiffness=100)
    water.sim.mount(bodies[-1], line)
    return bodies


def outcome(water, bodies):
    water.run(12 * water.dt)
    return [[*water.velocity(body), *water.spin(body), water.sim.time] for body in bodies]


@pytest.mark.parametrize("fluid", [hydro.Water(), SEA], ids=["calm", "sea"])
def test_any_number_of_threads_gives_the_same_bits(tank, monkeypatch, shared_steps, fluid):
    found = []
    for count in (1, 2, 5):
        monkeypatch.setenv("PYBULLET_HYDRO_THREADS", str(count))
        water = tank(fluid)
        found.append(outcome(water, fleet(water)))
    assert set(shared_steps) == {2, 5}
    assert found[0] == found[1] == found[2]


def test_dry_bodies_take_no_threads(tank, monkeypatch, shared_steps):
    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", "2")
    water = tank()
    outcome(water, [water.box((1, 0.5, 0.3), 70, (3 * k, 0, 50)) for k in range(12)])
    assert shared_steps == []


@pytest.mark.parametrize(("cost", "share"), [(0.5, 30 / 32), (2.0, 2 / 32)])
def test_threads_are_taken_while_they_are_quicker(tank, monkeypatch, cost, share):
    taken, now = [], [0.0]

    def tick():
        now[0] += 1.0
        return now[0]

    def slowed(jobs):
        taken.append(jobs)
        now[0] += cost - 1.0
        return threads.run_together(jobs)

    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", "2")
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 200)
    monkeypatch.setattr(parallel, "run_together", slowed)
    monkeypatch.setattr(parallel, "time", types.SimpleNamespace(perf_counter=tick))
    water = tank()
    outcome(water, fleet(water))
    taken.clear()
    water.run(64 * water.dt)
    assert len(taken) == 64 * share


@pytest.mark.parametrize("others", [0, 1])
def test_one_body_that_is_worth_many_threads_takes_one(tank, monkeypatch, shared_steps, others):
    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", "4")
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 30)
    water = tank()
    outcome(water, [water.barge((3 * k, 0, 0)) for k in range(1 + others)])
    assert set(shared_steps) == ({2} if others else set())


def test_a_nan_in_a_shared_step_names_its_body(tank, monkeypatch, shared_steps):
    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", "2")
    water = tank()
    bodies = fleet(water)
    outcome(water, bodies)
    water.sim._world.registry.bodies[bodies[9]].tables.links["mass"] = np.nan
    with pytest.raises(hydro.HydroError, match=f"Body {bodies[9]}'s"):
        water.sim.step()


def outcome_of_a_new_world(_=None):
    water = Tank(SEA)
    try:
        found = outcome(water, fleet(water))
        return found, any(each.name.startswith("pybullet-hydro") for each in threading.enumerate())
    finally:
        water.close()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_makes_threads_of_its_own(monkeypatch, shared_steps):
    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", "2")
    expected = outcome_of_a_new_world()[0]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(outcome_of_a_new_world).get(60) == (expected, True)


@pytest.mark.parametrize("text", ["0", "-1", "two", "1.5"])
def test_a_thread_count_that_is_none_is_refused(monkeypatch, text):
    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", text)
    with pytest.raises(hydro.HydroError, match="PYBULLET_HYDRO_THREADS"):
        threads.thread_count()


def test_a_limit_on_openmp_binds_us_too(monkeypatch):
    monkeypatch.delenv("PYBULLET_HYDRO_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.thread_count() == 1
