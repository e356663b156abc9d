"""The environments as Gymnasium, Stable-Baselines3 and worker processes meet them."""

import gc
import multiprocessing
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pybullet as p
import pytest
from env_rig import HARD, NAMES, SENSORS, clients, make, make_vec, puck, rollout
from gymnasium.utils.env_checker import check_env

import pybullet_hydro as hydro
from pybullet_hydro import envs


@pytest.mark.parametrize("name", NAMES + HARD)
def test_gymnasiums_checker_passes_without_a_warning(name):
    with make(name) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped, skip_render_check=True)
        assert env.observation_space.shape == (len(set(env.unwrapped.observation_names)),)


@pytest.mark.heavy
@pytest.mark.parametrize("name", NAMES)
def test_stable_baselines_checker_passes_without_a_warning(name):
    from stable_baselines3.common import env_checker

    with make(name) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        env_checker.check_env(env.unwrapped)


@pytest.mark.parametrize("name", NAMES[1:] + HARD)
def test_a_seed_gives_the_same_bits_whatever_came_before(name):
    with make(name, sensors=SENSORS) as fresh, make(name, sensors=SENSORS) as used:
        for seed in (3, 4):
            other = rollout(used, seed, 40)
        expected = rollout(fresh, 1, 40)
        assert np.array_equal(rollout(used, 1, 40), expected) and not np.allclose(other, expected)


def test_a_hull_that_was_split_for_short_waves_keeps_no_trace_of_them():
    sea = envs.Sea(significant_height=0.1, peak_period=(1.5, 5.0))
    with make(sea=sea) as used:
        periods = {}
        for seed in range(8):
            rollout(used, seed, 1)
            periods[seed] = np.median(used.unwrapped.episode.water.surface.periods)
        short, long = min(periods, key=periods.get), max(periods, key=periods.get)
        assert periods[short] < 2.0 < 3.0 < periods[long]
        for before, seed in ((short, long), (long, short)):
            rollout(used, before, 3)
            with make(sea=sea) as fresh:
                assert np.array_equal(rollout(used, seed), rollout(fresh, seed))


@pytest.mark.parametrize("context", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_worker_processes_give_the_same_bits_and_compile_nothing(context, capfd):
    with make() as here:
        expected = rollout(here, 7)
    capfd.readouterr()
    workers = make_vec(count=1, mode="async", vector_kwargs={"context": context})
    assert np.array_equal(rollout(workers, 7), expected)
    workers.close()
    assert "compiling" not in capfd.readouterr().err


def test_a_pickled_environment_is_made_anew():
    with make(task=envs.Waypoint(distance=5)) as env, pickle.loads(pickle.dumps(env.unwrapped)) as copy:
        assert np.array_equal(rollout(copy, 2), rollout(env, 2))


PARTS = {
    "task": envs.Docking(distance=4),
    "sea": envs.Sea(wind=0, components=np.int64(4), spreading=np.float32(8), depth=np.int64(30)),
    "variation": envs.Variation(delay=0.1),
    "sensors": [*SENSORS, envs.Altimeter(), envs.RangeFan(rays=3)],
    "scenery": [envs.Prop((0, 0, -15), (20, 20, 1))],
}


@pytest.mark.parametrize("parts", [{}, PARTS])
def test_a_spec_survives_json(parts):
    fleet = make_vec("RovDocking", **parts)
    assert "RovDocking" in fleet.spec.to_json()
    fleet.close()
    with make("RovDocking", time_step=1 / 16, **parts) as env:
        spec = gym.envs.registration.EnvSpec.from_json(env.spec.to_json())
        with gym.make(spec) as copy:
            assert copy.spec.max_episode_steps == 8 * 45
            assert np.array_equal(rollout(copy, 2), rollout(env, 2))


@pytest.mark.parametrize(
    ("rates", "step", "seconds"),
    [
        ({"time_step": 1 / 240}, 1 / 240, 1 / 8),
        ({"time_step": 1 / 60}, 1 / 64, 1 / 8),
        ({"time_step": 1 / 60, "steps_per_action": 3}, 1 / 60, 1 / 20),
    ],
)
def test_an_action_keeps_its_length_at_any_step_unless_its_steps_are_given(rates, step, seconds):
    with make(vehicle=puck, **rates) as env:
        env.reset(seed=0)
        sim, start = env.unwrapped.sim, env.unwrapped.sim.time
        env.step([0])
        assert sim.time - start == pytest.approx(seconds)
        assert p.getPhysicsEngineParameters(sim.client)["fixedTimeStep"] == pytest.approx(step)


def test_the_time_limit_truncates_after_sixty_seconds():
    with make() as env:
        env.reset(seed=0)
        start = env.unwrapped.sim.time
        while not any((ends := env.step([0, 0]))[2:4]):
            pass
        assert ends[2:4] == (False, True) and not ends[4]["is_success"]
        assert env.unwrapped.sim.time - start == 60.0


@pytest.mark.parametrize("action", [[np.nan, 0], [np.inf, 0], [0, 0, 0], [[0, 0]], "ahead", None])
def test_a_bad_action_is_an_error_and_changes_nothing(action):
    with make() as env:
        env.reset(seed=0)
        expected = env.step([1, -1])[0]
        env.reset(seed=0)
        with pytest.raises(ValueError, match="action"):
            env.unwrapped.step(action)
        assert np.array_equal(env.step([3, -3])[0], expected)  # And beyond the ends, it is clipped.


def test_no_client_outlives_its_environment():
    before = clients()
    for _ in range(3):
        with make() as env:
            assert len(clients()) == len(before) + 1
        env.close()
    with pytest.raises(hydro.HydroError, match="closed"):
        env.reset()
    make_vec().close()
    make()
    gc.collect()
    assert clients() == before


def test_closing_spares_a_client_that_has_taken_its_id():
    env = make()
    p.disconnect(client := env.unwrapped.sim.client)
    assert p.connect(p.DIRECT) == client
    env.close()
    assert p.isConnected(client)
    p.disconnect(client)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"vehicle": "boat.urdf"}, "function from sim"),
        ({"vehicle": lambda sim: 0}, "must return Vehicle"),
        ({"vehicle": lambda sim: [puck(sim), puck(sim)][0]}, "just one body"),
        ({"sea": {"swell": 1}}, "no option 'swell'"),
        ({"task": envs.Waypoint}, "a Task"),
        ({"sea": hydro.Water()}, "a Sea"),
        ({"sea": envs.Sea}, "a Sea"),
        ({"scenery": envs.Prop}, "list of Prop"),
        ({"sea": lambda random: hydro.Water()}, r"\(water, air"),
        ({"sensors": ["imu"]}, "list such as"),
        ({"sensors": [envs.Imu(), envs.Imu()]}, "two of one kind"),
        ({"time_step": 0}, "time_step"),
        ({"preset": "Boat"}, "BoatWaypoint-v0"),
        ({"sensor": []}, "Did you mean 'sensors'"),
    ],
)
def test_bad_parts_are_refused_and_leave_no_client(parts, words):
    before = clients()
    with pytest.raises((ValueError, TypeError), match=words):
        make(**parts)
    assert clients() == before


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: envs.Sea(significant_height=(0.5, 0.2)), "low, high"),
        (lambda: envs.Sea(significant_height=(0.2, 5)), "would break"),
        (lambda: envs.Variation(thrust=(0.9, 11)), "at most 10"),
        (lambda: envs.Variation(center_of_mass=(-0.1, 0.1)), "greatest shift"),
        (lambda: envs.Variation(mass=0), "greater than 0"),
        (lambda: envs.Waypoint(distance=1), "at least 1.5"),
        (lambda: envs.PathFollowing(sideways=20), "45 degrees"),
        (lambda: envs.Dvl(rate=0), "greater than zero"),
        (lambda: envs.Imu(gyro_noise=-1), "at least 0"),
    ],
)
def test_bad_settings_are_refused_when_built(build, words):
    with pytest.raises(ValueError, match=words):
        build()


def test_a_picture_shows_the_boat_and_its_goal_and_changes_nothing():
    with make("BoatStationKeeping", render_mode="rgb_array") as env, make("BoatStationKeeping") as plain:
        env.reset(seed=1), plain.reset(seed=1)
        red, green, blue = env.render().astype(int).transpose(2, 0, 1)
        assert ((red > 150) & (green > 120) & (blue < 70)).sum() > 300  # The yellow hull.
        assert ((red > 2 * green) & (red > 120)).sum() > 100  # The orange buoys.
        assert (blue > red).mean() > 0.8
        assert np.array_equal(env.step([1, 0])[0], plain.step([1, 0])[0])


@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="Other systems have screens."
)
def test_human_rendering_with_no_display_warns_once_and_goes_on(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    with gym.make("pybullet_hydro/RovDocking-v0", render_mode="human") as env:
        with pytest.warns(hydro.HydroWarning, match="DISPLAY"):
            env.reset(seed=0)
        env.step(env.action_space.sample())
        assert env.render() is None
