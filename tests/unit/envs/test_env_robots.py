"""Robots with joints and grippers, among scenery."""

import math

import numpy as np
import pybullet as p
import pytest
import trimesh
from env_rig import STILL, make, make_vec, puck, rollout
from model_files import urdf, urdf_joint, urdf_link, write

import pybullet_hydro as hydro
from pybullet_hydro import envs
from pybullet_hydro.vehicles import Gripper, Motor, Vehicle

CUBE = '<box size="0.2 0.2 0.2"/>'
LIMIT = '<axis xyz="0 0 1"/><limit lower="-0.5" upper="1.5" effort="20" velocity="2"/>'
ARM = urdf(
    urdf_link(mass=1024, geometry='<box size="1 1 1"/>', center="0 0 -0.2", moments=(170, 170, 170)),
    *(urdf_link(name, 8, CUBE, moments=(0.05,) * 3) for name in ("elbow", "wheel")),
    urdf_joint("elbow", "revolute", xyz="0.8 0 0", more=LIMIT),
    urdf_joint("wheel", "continuous", xyz="-0.8 0 0", more='<axis xyz="0 0 1"/>'),
)


class Ahead(envs.Task):
    """From 20 m down, facing +x, with nothing to win."""

    observation_names = ("x", "touching")

    def draw(self, random):
        return envs.Start(0.0, z=-20), []

    def observe(self, state, goals):
        return np.column_stack(
            [state.position[:, 0], state.is_touching if len(state.is_touching) else 0 * state.heading]
        )

    def judge(self, before, after, goals, seconds):
        return envs.Verdict(0 * after.heading, after.is_capsized, after.is_capsized, 0 * after.heading)


PLAIN = {"task": Ahead(), "sea": STILL, "variation": None}


def observed(env, action, steps):
    for _ in range(steps):
        observation = env.step(action)[0]
    return dict(zip(env.unwrapped.observation_names, observation, strict=True))


@pytest.fixture
def arm(tmp_path):
    return write(tmp_path / "arm.urdf", ARM)


def test_a_models_file_is_a_vehicle_whose_limited_joints_are_servos(arm):
    with make(vehicle=str(arm), **PLAIN) as env:
        assert env.unwrapped.action_names == ("elbow_joint",)
        env.reset(seed=0)
        assert observed(env, [1], 2)["elbow_joint_velocity"] == pytest.approx(2, rel=0.02)  # Its limit.
        seen = observed(env, [0.5], 10)
        assert (seen["elbow_joint_position"], seen["wheel_joint_cos"]) == pytest.approx((1, 1), abs=0.01)


@pytest.mark.parametrize(("mode", "expected"), [("velocity", 4.0), ("torque", 0.5 * 0.2 * 0.5 / 0.05)])
def test_a_motor_gives_its_speed_or_its_torque_and_a_link_keeps_its_own_settings(arm, mode, expected):
    def robot(sim):
        body = hydro.load(arm, client=sim.client)
        wheel = [p.getJointInfo(body, k, sim.client)[1] for k in range(2)].index(b"wheel_joint")
        sim.add(body, wheel, forces=(), added_mass=None)  # So only its own 0.05 kg m^2 resists.
        return Vehicle(
            sim,
            body,
            motors=[Motor("wheel_joint", mode=mode, max_speed=8, max_force=0.2 if mode == "torque" else 20)],
        )

    with make(vehicle=robot, **PLAIN) as env:
        for seed in range(2):
            env.reset(seed=seed)
            assert observed(env, [0.5], 4)["wheel_joint_velocity"] == pytest.approx(expected, rel=0.02)


def test_an_idle_torque_motor_carries_nothing_over_from_the_last_episode(arm):
    def robot(sim):
        return Vehicle(sim, hydro.load(arm, client=sim.client), motors=[Motor("elbow_joint", mode="torque")])

    def episode(env):
        env.reset(seed=0)
        return [env.step([action])[0] for action in (0, 0.02, 0, -0.03)]

    with make(vehicle=robot, task=Ahead(), variation=None) as env:
        assert np.array_equal(episode(env), episode(env))


def test_a_robot_that_is_loaded_into_another_client_is_told_so(arm):
    other = p.connect(p.DIRECT)
    with pytest.raises(hydro.HydroError, match=r"client=sim\.client"):
        make(vehicle=lambda sim: Vehicle(sim, hydro.load(arm, client=other), motors="auto"))
    p.disconnect(other)


@pytest.mark.parametrize("parts", [{"task": envs.Retrieval(seabed=8)}, {"task": Ahead()}])
def test_an_episode_under_the_bed_of_its_sea_is_warned_of(parts):
    with pytest.warns(hydro.HydroWarning, match="bed, which is 5 m deep"):
        make("RovRetrieve", **parts).close()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"motors": ["elbow"]}, "Did you mean 'elbow_joint'"),
        ({"motors": [7]}, "no revolute or prismatic"),
        ({"motors": "elbow_joint"}, "must be a list"),
        ({"motors": ["elbow_joint"] * 2}, "another motor"),
        ({"motors": [Motor("elbow_joint", range=(-30, 30))]}, "radians"),
        ({"motors": [Motor("wheel_joint", max_force=1)]}, "no stops"),
        ({"motors": "auto", "joints": ["knee"]}, "Those are: "),
        ({"gripper": Gripper(position=(0, 0, 0), link=5)}, "links are -1 to 1"),
        ({}, "motors="),
    ],
)
def test_wrong_joints_are_refused_when_the_environment_is_made(arm, options, words):
    with pytest.raises(hydro.HydroError, match=words):
        make(vehicle=lambda sim: Vehicle(sim, hydro.load(arm, client=sim.client), **options), **PLAIN)


@pytest.mark.parametrize(
    ("method", "result", "words"),
    [
        ("observe", lambda *_: np.zeros((1, 3)), r"shape \(1, 2\)"),
        ("observe", lambda *_: np.array([[0, np.nan]]), "'touching' is NaN"),
        ("judge", lambda *_: envs.Verdict(0.0, False, False, 0.0), "reward must be an array"),
        ("draw", lambda *_: envs.Start(0.0), "must return"),
        ("props", lambda *_: [envs.Mark((0, 0, 0), 1)], "list of Prop"),
        ("observation_names", "x", "needs observation_names"),
    ],
)
def test_a_faulty_task_is_refused_when_the_environment_is_made(method, result, words):
    with pytest.raises(hydro.HydroError, match=words):
        make(vehicle=puck, task=type("Faulty", (Ahead,), {method: result})())


@pytest.mark.parametrize("size", [0.5, (0.5, 2), (0.5, 2, 2), hydro.Hull(trimesh.creation.box((1, 4, 4)))])
def test_scenery_stops_its_own_vehicle_and_no_other(size):
    def wall(random):
        return [envs.Prop((random.uniform(0.8, 1.4), 0, -20), size)]

    fleet = make_vec(vehicle=puck, scenery=wall, sensors=[envs.RangeFan(rays=1, noise=0)], **PLAIN)
    for seed in (0, 10):
        first = fleet.reset(seed=seed)[0]
        faces = np.array([each.props[0].position[0] - 0.5 for each in fleet.episodes])
        assert np.ptp(faces) > 0.05 and not first[:, 1].any()
        assert 20 * first[:, -2] == pytest.approx(faces, abs=3e-3)
        for _ in range(32):
            last = fleet.step(np.ones((3, 1)))[0]
        assert last[:, 0] == pytest.approx(faces - 0.15, abs=3e-3) and last[:, 1].all()
    fleet.close()


def test_scenery_may_change_in_size_and_number_and_leaves_no_body_behind():
    def rocks(random):
        return [envs.Prop((5, 3 * k, -20), random.uniform(0.5, 1)) for k in range(random.integers(1, 5))]

    with make(vehicle=puck, scenery=rocks, sensors=[envs.RangeFan(rays=1, noise=0)], **PLAIN) as env:
        for seed in range(5):
            reach, props = 20 * env.reset(seed=seed)[0][-2], env.unwrapped.episode.props
            env.step([0])
            assert reach == pytest.approx(5 - props[0].size[0], abs=2e-3)
            assert p.getNumBodies(env.unwrapped.sim.client) == 1 + len(props)


def test_a_loose_prop_drifts_in_its_own_sea_and_goes_with_a_gripper_until_it_opens():
    def picker(sim):
        return Vehicle(sim, puck(sim).body, gripper=Gripper(position=(0.3, 0, 0)))

    ball = envs.Prop((0.3, 0, -20), 0.05, mass=1025 * 4 / 3 * math.pi * 0.05**3)
    fleet = make_vec(count=2, vehicle=picker, scenery=[ball], **PLAIN)
    fleet.reset(seed=0)
    for grip in (1, -1):
        for _ in range(16):
            seen = fleet.step([[grip, grip], [-1, -1]])[0]
        state = fleet._fleet.state
        gaps = np.linalg.norm(state.prop_positions[:, 0] - state.gripper_position, axis=1)
        assert seen[:, fleet.observation_names.index("is_holding")].tolist() == [grip > 0, False]
        assert gaps[0] < 0.005 < 0.3 < state.prop_positions[0, 0, 0] - 0.3 if grip > 0 else gaps[0] > 0.1
    fleet.close()
    with make(
        vehicle=puck,
        scenery=[envs.Prop((5, 5, -20), 0.05, mass=ball.mass)],
        **PLAIN | {"sea": envs.Sea(significant_height=0, current=0.3, wind=0)},
    ) as env:
        env.reset(seed=0)
        observed(env, [0], 2)
        velocity = p.getBaseVelocity(1, env.unwrapped.sim.client)[0]
        shares = np.divide(velocity[:2], env.unwrapped.episode.water.current[:2])  # It began at rest.
        assert 0.05 < shares[0] < 1 and shares[0] == pytest.approx(shares[1], rel=0.05)


def test_a_seed_gives_the_same_bits_through_contacts_and_a_grip():
    def retrieve(env, seed):
        found = [env.reset(seed=seed)[0]]
        while not any((result := env.step(env.unwrapped.baseline()))[2:4]):
            found.append(result[0])
        return np.array(found), result[4]["is_success"]

    parts = {
        "task": envs.Retrieval(distance=0.5, depth=3.9),
        "sea": envs.Sea(current=0.1, wind=0, components=2),
    }
    with make("RovRetrieve", **parts) as fresh, make("RovRetrieve", **parts) as used:
        retrieve(used, 1), rollout(used, 2)
        (first, has_won), (second, _) = retrieve(fresh, 0), retrieve(used, 0)
    assert has_won and np.array_equal(first, second)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: envs.Prop((600, 0, 0), 1), "within 500 m"),
        (lambda: envs.Prop((0, 0, 0), (1, 1, 0)), "at least 0.001"),
        (lambda: make(scenery=[envs.Prop((9, 0, 0), 1)] * 1001), "can have 1,000"),
        (lambda: make(vehicle=puck, task=envs.Retrieval()), "with a gripper"),
        (lambda: make_vec(count=10**9), "at most 16,384"),
        (lambda: envs.Obstacles(buoys=100), "has room for"),
        (lambda: Motor(0, range=(1, -1)), "low, high"),
        (lambda: Motor(0, mode="speed"), "velocity"),
    ],
)
def test_bad_settings_are_refused(build, words):
    with pytest.raises(hydro.HydroError, match=words):
        build()
