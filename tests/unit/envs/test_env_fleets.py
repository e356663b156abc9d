"""Many vehicles in one world."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pybullet as p
import pytest
from env_rig import HARD, NAMES, SENSORS, make, make_vec, puck
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import pybullet_hydro as hydro
from pybullet_hydro import envs
from pybullet_hydro.core.compiler.kernel_cache import CACHE
from pybullet_hydro.envs.placement import moved


@pytest.mark.parametrize(
    ("name", "mode"), [*zip(NAMES, [*AutoresetMode, AutoresetMode.NEXT_STEP], strict=True)], ids=str
)
def test_a_fleet_answers_as_single_environments_do(name, mode):
    parts = {"sensors": SENSORS, "max_episode_steps": 25}
    fleet = make_vec(name, autoreset_mode=mode, **parts)
    apart = make_vec(name, mode="sync", vector_kwargs={"autoreset_mode": mode}, **parts)
    assert data_equivalence(fleet.reset(seed=4), apart.reset(seed=4), exact=True)
    random, ends = np.random.default_rng(0), 0
    for step in range(70):
        actions = random.uniform(-1, 1, fleet.action_space.shape)
        ours, theirs = fleet.step(actions), apart.step(actions)
        assert data_equivalence(ours[:4], theirs[:4])
        assert data_equivalence({key: ours[4][key] for key in theirs[4]}, theirs[4])
        ended = ours[2] | ours[3]
        ends += ended.sum()
        # One vehicle is put out of step with the others, whose paths must not feel it.
        mask = (ended & (mode == AutoresetMode.DISABLED)) | np.array([False, step == 9, False])
        if mask.any():
            resets = [env.reset(options={"reset_mask": mask.copy()})[0] for env in (fleet, apart)]
            assert data_equivalence(*resets)
    assert ends >= 6
    for ours, theirs in zip(fleet.vehicles, apart.get_attr("vehicle"), strict=True):
        assert np.array_equal(ours.position, theirs.position)
    fleet.close(), apart.close()


@pytest.mark.parametrize("name", HARD)
def test_the_last_of_a_fleet_takes_the_path_of_a_lone_vehicle(name, tmp_path, monkeypatch):
    # PyBullet's range to a cylinder jumps with the last bits of a pose, and those depend on the shapes that
    # earlier tests have cached. So this starts with none.
    (tmp_path / "kernels").symlink_to(CACHE / "kernels")
    monkeypatch.setenv("PYBULLET_HYDRO_CACHE", str(tmp_path))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(follow_the_last_of_a_fleet, name).result()


def follow_the_last_of_a_fleet(name):
    fleet = make_vec(name)
    with make(name) as env:
        assert fleet.reset(seed=5)[0][-1] == pytest.approx(env.reset(seed=7)[0], abs=1e-5)
        for _ in range(24):
            actions = fleet.baseline()
            assert actions[-1] == pytest.approx(env.unwrapped.baseline(), abs=1e-4)
            assert fleet.step(actions)[0][-1] == pytest.approx(env.step(actions[-1])[0], abs=1e-4)
        assert fleet.vehicles[-1].position == pytest.approx(env.unwrapped.vehicle.position, abs=1e-6)
    fleet.close()


def test_a_large_fleet_is_spread_out_so_that_its_overlaps_do_not_grow():
    fleet = make_vec(count=80, vehicle=puck)
    fleet.reset(seed=0)
    assert len(p.getOverlappingObjects((-9, -9, -99), (9, 9, 9), fleet.sim.client)) == 64
    assert len({tuple(each.origin) for each in fleet.vehicles}) == 17
    assert np.abs([each.position[:2] for each in fleet.vehicles]).max() == 0
    fleet.close()


@pytest.mark.parametrize(
    "water",
    [
        hydro.Water(hydro.Waves.jonswap(1, 5, spreading=4, depth=9), current=(0.3, 0.1, 0)),
        hydro.Water(
            hydro.Heightfield([[0, 1], [2, 4]], spacing=9, origin=(-4, -4)), current=lambda at, _: at
        ),
        hydro.Water(hydro.Plane((0, 0, 1), (0.1, 0.2, 1)), bounds=((-1, -9, -9), (9, 9, 9))),
        hydro.Water(hydro.MeshSurface(([(-9, -9, 0), (9, -9, 1), (0, 9, 2)], [(0, 1, 2)]))),
        hydro.Water(current=hydro.CurrentGrid(np.arange(12.0).reshape(2, 2, 3), spacing=3)),
    ],
)
def test_a_moved_sea_is_the_same_about_its_new_origin(water):
    origin, points = np.array([6000.0, 2000, 0]), np.random.default_rng(0).uniform(-3, 3, (30, 3))
    there = moved(water, origin)
    assert there.height(points + origin, 2.0) == pytest.approx(water.height(points, 2.0), abs=1e-5)
    assert there.velocity(points + origin, 2.0) == pytest.approx(water.velocity(points, 2.0), abs=1e-5)


@pytest.mark.heavy
def test_stable_baselines_can_render_in_a_window(monkeypatch):
    from pybullet_hydro.envs.sb3 import make_vec_env

    monkeypatch.setattr("pybullet_hydro.envs.stage.Stage.follow", lambda *_: None)
    env = make_vec_env("pybullet_hydro/BoatWaypoint-v0", 2, render_mode="human")
    env.reset()
    assert env.render() is None
    env.close()


def test_a_fleet_has_one_client_and_no_contacts_and_each_vehicle_its_own_sea():
    fleet = make_vec(count=5)
    fleet.reset(seed=0)
    fleet.step(np.zeros((5, 2)))
    assert p.getNumBodies(fleet.sim.client) == 5 and not p.getContactPoints(physicsClientId=fleet.sim.client)
    assert len({each.water.surface.periods[0] for each in fleet.episodes}) == 5
    with pytest.raises(ValueError, match="NaN"):
        fleet.step([[0, 0]] * 4 + [[0, np.nan]])
    fleet.close()


def test_a_reset_builds_no_new_tables():
    fleet = make_vec(sea=envs.Sea(peak_period=(4, 5)))
    fleet.reset(seed=0)
    fleet.step(np.zeros((3, 2)))
    tables = fleet.sim._world.packed.tables
    fleet.reset(seed=10)
    fleet.step(np.zeros((3, 2)))
    assert fleet.sim._world.packed.tables is tables
    fleet.close()


def test_an_ended_vehicle_must_be_reset_when_autoreset_is_off():
    fleet = make_vec(count=2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(hydro.HydroError, match="reset"):
        fleet.step(np.zeros((2, 2)))
    fleet.reset()
    fleet.step(np.zeros((2, 2)))
    with pytest.raises(hydro.HydroError, match="reset_mask"):
        fleet.step(np.zeros((2, 2)))
    fleet.close()


@pytest.mark.heavy
def test_stable_baselines_gets_what_its_own_vector_environment_would_give():
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_util

    from pybullet_hydro.envs.sb3 import make_vec_env

    name, limit = "pybullet_hydro/BoatWaypoint-v0", {"max_episode_steps": 5}
    ours = make_vec_env(name, 2, **limit)
    theirs = env_util.make_vec_env(name, 2, env_kwargs=limit | {"render_mode": None})
    ours.seed(3), theirs.seed(3)
    assert np.array_equal(ours.reset(), theirs.reset())
    for _ in range(10):
        (*found, infos), (*expected, wanted) = ours.step(np.ones((2, 2))), theirs.step(np.ones((2, 2)))
        assert data_equivalence(found, expected)
    for key in ("terminal_observation", "TimeLimit.truncated", "is_success", "error"):
        assert data_equivalence(infos[1][key], wanted[1][key])
    assert len(PPO("MlpPolicy", ours, n_steps=8, batch_size=16, n_epochs=1).learn(16).ep_success_buffer) == 2
    ours.close(), theirs.close()
