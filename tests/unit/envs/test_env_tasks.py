"""The tasks' rules, their baselines, and what is drawn and measured in an episode."""

import math

import numpy as np
import pybullet as p
import pytest
from env_rig import HARD, NAMES, STILL, make, make_vec, puck, rollout, state

import pybullet_hydro as hydro
from pybullet_hydro import envs, vehicles


def judged(task, goal, after, before=None, seconds=1.0):
    verdict = task.judge(before or after, after, np.array([goal], float), seconds)
    return bool(verdict.terminated[0]), bool(verdict.is_success[0]), float(verdict.reward[0])


@pytest.mark.parametrize("name", NAMES)
def test_the_baseline_succeeds_where_random_actions_fail(name):
    fleet = make_vec(name, 3)
    fleet.reset(seed=0)
    random, outcomes = np.random.default_rng(0), {}
    while len(outcomes) < 3:
        actions = fleet.baseline()
        actions[2] = random.uniform(-1, 1, actions.shape[1])
        _, _, terminated, truncated, info = fleet.step(actions)
        outcomes = {
            index: info["is_success"][index] for index in np.flatnonzero(terminated | truncated)
        } | outcomes
    assert outcomes == {0: True, 1: True, 2: False}
    fleet.close()


@pytest.mark.parametrize("name", HARD)
def test_a_hard_tasks_baseline_wins_some_episodes_and_random_actions_none(name):
    fleet = make_vec(name, 8)
    fleet.reset(seed=0)
    random, is_running, has_won = np.random.default_rng(0), np.ones(8, bool), np.zeros(8, bool)
    while is_running[:6].any():
        actions = fleet.baseline()
        actions[6:] = random.uniform(-1, 1, actions[6:].shape)
        _, _, terminated, truncated, info = fleet.step(actions)
        has_won, is_running = (
            has_won | (is_running & info["is_success"]),
            is_running & ~(terminated | truncated),
        )
    assert has_won[:6].sum() >= 2 and not has_won[6:].any()
    fleet.close()


def test_buoys_keep_their_gap_and_touching_one_or_leaving_the_channel_fails():
    task, random = envs.Obstacles(), np.random.default_rng(0)
    for _ in range(20):
        goal = np.array(task.draw(random)[1])
        places = np.array([each.position[:2] for each in task.props(goal)]) @ (1, 1j) * np.exp(-1j * goal[0])
        assert np.sort(abs(places - places[:, None]))[:, 1].min() >= 3.5 - 1e-9
        assert places.real.min() >= 5 and abs(places.imag).max() <= 6
    for place, is_touching, expected in (
        ((0, 25.1, 0), False, (True, True)),
        ((0, 25.1, 0), True, (True, False)),
        ((5.9, 3, 0), False, (False, False)),
        ((6.1, 3, 0), False, (True, False)),
    ):
        here = state(place)
        here.is_touching = np.array([is_touching])
        assert judged(task, (math.pi / 2, 10, 0), here)[:2] == expected


def test_a_waypoint_lies_15_to_30_m_off_at_any_bearing_and_is_reached_within_its_radius():
    task, random = envs.Waypoint(), np.random.default_rng(0)
    starts, goals = zip(*(task.draw(random) for _ in range(400)), strict=True)
    points = np.array(goals) @ (1, 1j) * np.exp([-1j * start.heading for start in starts])
    assert 15 <= abs(points).min() < 15.3 and 29.7 < abs(points).max() <= 30
    assert np.histogram(np.angle(points), 4)[0].min() > 75
    assert judged(task, (20, 0), state((18.4, 0, 0)), state((17.4, 0, 0))) == (
        False,
        False,
        pytest.approx(0.8),
    )
    assert judged(task, (20, 0), state((18.6, 0, 0))) == (True, True, pytest.approx(9.8))
    assert judged(task, (20, 0), state((18.6, 0, 0), roll=2))[:2] == (True, False)
    assert judged(task, (20, 0), state((-41, 0, 0)))[:2] == (True, False)
    # Heading north, a point to the west is to port.
    assert task.observe(state(heading=math.pi / 2), np.array([[-30.0, 0]]))[0] == pytest.approx((0, 1, 2))


def test_a_station_counts_only_if_it_is_held_without_a_break():
    task, goals = envs.StationKeeping(), np.zeros((1, 3))
    places = [state((x, 0, 0)) for x in (1.9, 1.9, 2.1, 1.9, 1.9, 1.9, 2.1)]
    verdicts = [task.judge(each, each, goals, 10.0) for each in places]
    assert [each.is_success[0] for each in verdicts] == [False] * 5 + [True, False]
    assert not any(each.terminated[0] for each in verdicts)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (state((0, 4.95, -8), math.pi / 2), (True, True)),
        (state((0, 4.95, -8), math.pi / 2, velocity=(0.2, 0, 0)), (False, False)),
        (state((0, 4.95, -8), -math.pi / 2), (False, False)),
        (state((0.2, 4.4, -8)), (False, False)),  # In the mouth.
        (state((0.3, 4.4, -8)), (True, False)),  # Against its post,
        (state((0, 5, -7.3)), (True, False)),  # the roof,
        (state((0, 5.3, -8)), (True, False)),  # and the back wall.
        (state((0.9, 5, -8)), (False, False)),  # Beside it.
    ],
)
def test_a_dock_is_entered_by_its_mouth_bow_first_and_slowly(after, expected):
    assert judged(envs.Docking(), (0, 5, -8, math.pi / 2, 0), after)[:2] == expected


def test_the_distance_from_a_path_is_that_to_its_nearest_point():
    task, random = envs.PathFollowing(), np.random.default_rng(1)
    for _ in range(20):
        heading, z, sideways, downward, *wavenumbers = goal = task.draw(random)[1]
        x = np.linspace(0, 100, 5001)
        level = (x + 1j * sideways * (1 - np.cos(wavenumbers[0] * x))) * np.exp(1j * heading)
        path = np.column_stack([level.real, level.imag, z + downward * (1 - np.cos(wavenumbers[1] * x))])
        here = state(path[random.integers(500, 4500)] + random.uniform(-1, 1, 3))
        error = task.judge(here, here, np.array([goal]), 1.0).error[0]
        assert error == pytest.approx(np.linalg.norm(path - here.position, axis=1).min(), abs=0.06)
    straight = (0, -5, 0, 0, 0.1, 0.1)
    assert judged(task, straight, state((100.1, 1, -5)))[:2] == (True, True)
    assert judged(task, straight, state((50, 1.5, -6.5)))[:2] == (True, False)


def test_mass_drag_thrust_and_current_act_as_drawn():
    variation = envs.Variation(mass=(0.8, 1.2), drag=(0.5, 2), thrust=(0.5, 1))
    sea = envs.Sea(significant_height=0, current=(0.1, 0.3), wind=0)
    with make(vehicle=puck, variation=variation, sea=sea) as env:
        for seed in range(3):
            env.reset(seed=seed)
            drawn = env.unwrapped.episode
            for _ in range(8):
                env.step([1])
            ahead = np.array([math.cos(drawn.start.heading), math.sin(drawn.start.heading), 0])
            force = 10 * drawn.thrust[0] * ahead + (0, 0, 98.1 * (1 - drawn.mass))
            drag, inertia = 20 * drawn.drag, 10 * drawn.mass + 10
            expected = force / drag * (1 - math.exp(-drag / inertia))
            assert env.unwrapped.vehicle.velocity - drawn.water.current == pytest.approx(expected, rel=0.02)


def test_seas_fill_their_ranges_and_wind_sets_a_boat_to_leeward():
    waters, airs = zip(*map(envs.Sea(), map(np.random.default_rng, range(100))), strict=True)
    heights = [math.sqrt(8 * np.sum(each.surface.amplitudes**2)) for each in waters]
    assert 0.2 <= min(heights) < 0.22 and 0.48 < max(heights) <= 0.5
    assert 5.5 < max(math.hypot(*each.wind) for each in airs) <= 6
    with make(sea=envs.Sea(significant_height=0, current=0, wind=10)) as env:
        env.reset(seed=0)
        for _ in range(80):
            env.step([0, 0])
        assert env.unwrapped.vehicle.position @ env.unwrapped.episode.air.wind > 2


def test_sensors_err_by_as_much_as_they_say_and_leave_the_motion_alone():
    sensors = envs.Imu(gyro_noise=0.03, gyro_bias=0), envs.DepthSensor(noise=0.1, bias=0), envs.Dvl(noise=0.2)
    sensors += (envs.Gnss(noise=1, correlation_time=1e-3, antenna_height=20),)
    with make("RovDocking", sea=STILL, sensors=sensors) as noisy, make("RovDocking", sea=STILL) as true:
        noisy.reset(seed=0), true.reset(seed=0)
        steps = [(noisy.step(np.zeros(8)), true.step(np.zeros(8))) for _ in range(300)]
        errors = dict(
            zip(true.unwrapped.observation_names, np.transpose([a[0] - b[0] for a, b in steps]), strict=True)
        )
    assert all(a[1:] == b[1:] for a, b in steps)
    for name, size in {"yaw_rate": 0.03, "dock_z": 0.1, "surge": 0.2, "dock_x": 1, "up_x": 0.005}.items():
        assert errors[name].std() == pytest.approx(size, rel=0.2), name
    # At 4 Hz, every other reading repeats the last.
    assert np.isclose(np.diff([a[0][6] for a, _ in steps]), 0, atol=0).mean() == pytest.approx(0.51, abs=0.03)


def test_a_receiver_under_water_keeps_its_last_fix():
    with make("RovDocking", sea=STILL, sensors=[envs.Gnss()]) as env:
        first = env.reset(seed=0)[0]
        for _ in range(40):
            last = env.step([0.25, 0.25, -0.25, -0.25, 0, 0, 0, 0])[0]
        assert math.hypot(*env.unwrapped.vehicle.position[:2]) > 0.5
        assert math.hypot(*last[:2]) == pytest.approx(math.hypot(*first[:2]), rel=1e-5)


URDF = """<robot name="punt">
  <link name="hull">
    <inertial><origin xyz="0.05 0 -0.05" rpy="0 0 0.7"/><mass value="60"/>
      <inertia ixx="8" iyy="8" izz="12" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><box size="1.5 0.8 0.3"/></geometry></collision>
  </link>
  <link name="sonar">
    <inertial><origin xyz="0 0 -0.2"/><mass value="2"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.2"/><geometry><box size="0.1 0.1 0.1"/></geometry></collision>
  </link>
  <joint name="swing" type="continuous">
    <parent link="hull"/><child link="sonar"/><origin xyz="0 0 -0.15"/><axis xyz="0 1 0"/>
  </joint>
</robot>
"""


def test_a_users_jointed_urdf_takes_a_task(tmp_path):
    (path := tmp_path / "punt.urdf").write_text(URDF)

    def punt(sim):
        body = p.loadURDF(str(path), flags=p.URDF_USE_INERTIA_FROM_FILE, physicsClientId=sim.client)
        p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, force=0, physicsClientId=sim.client)
        for y in (0.35, -0.35):
            sim.mount(body, hydro.Thruster(position=(-0.7, y, -0.2), direction=(1, 0, 0), max_thrust=60))
        return vehicles.Vehicle(sim, body)

    with make(vehicle=punt, task=envs.Waypoint(distance=8)) as env:
        first = rollout(env, 0)
        env.reset(seed=1)
        assert env.unwrapped.vehicle.heading == pytest.approx(env.unwrapped.episode.start.heading)
        while not any((result := env.step(env.unwrapped.baseline()))[2:4]):
            pass
        assert result[4]["is_success"] and result[0][3] > 2 * abs(result[0][4])  # Bow first, in link axes.
        assert np.array_equal(rollout(env, 0), first)
