"""Each of a variation's numbers acts in full."""

import numpy as np
import pybullet as p
import pytest
from env_rig import STILL, make, puck

import pybullet_hydro as hydro
from pybullet_hydro import envs, vehicles

DESIGN = {"mass": 1, "drag": 1, "thrust": 1}


def varied(vehicle=puck, **factors):
    env = make(vehicle=vehicle, sea=STILL, variation=envs.Variation(**DESIGN | factors))
    env.reset(seed=0)
    return env


def speeds(env, steps):
    return np.array([env.step([1])[0][3] for _ in range(steps)])


@pytest.mark.parametrize("drift", [0, np.pi / 2])  # Sideways, its skeg is stalled.
def test_a_factor_on_drag_is_one_on_all_of_a_boats_resistance(drift):
    found = []
    for drag in (1, 1.5):
        with varied(envs.craft.boat, drag=drag) as env:
            boat = env.unwrapped.vehicle
            ahead = np.array([np.cos(boat.heading + drift), np.sin(boat.heading + drift), 0])
            p.resetBaseVelocity(boat.body, 1.5 * ahead, physicsClientId=boat.sim.client)
            found.append(boat.sim.report(boat.body).force @ ahead)
    assert found[0] < -10 and found[1] / found[0] == pytest.approx(1.5, rel=2e-3)


def test_added_mass_and_thrust_scale_the_first_acceleration():
    with varied(added_mass=1.5, thrust=1.5) as env:
        # 15 N on 10 + 15 kg, against 20 N s/m.
        assert speeds(env, 4)[-1] == pytest.approx(0.75 * (1 - np.exp(-0.5 * 20 / 25)), rel=0.015)


def test_a_shapes_added_mass_and_its_volume_scale_too():
    def ball(sim):
        body = puck(sim).body
        sim.add(body, forces=(), displaced_volume=10 / 1025)
        return vehicles.Vehicle(sim, body)

    with varied(ball, added_mass=1.5, volume=1.1) as env:
        surge, _, heave = env.step([1])[0][3:6]
    inertia = 10 + 1.5 * 0.5 * 1025 * 4 / 3 * np.pi * 0.15**3
    assert (surge, heave) == pytest.approx(np.array([10, 9.81]) / inertia / 8, rel=0.02)


def test_a_propellers_thrust_and_a_thrusters_lag_scale():
    def screwed(sim):
        body = puck(sim).body
        place = {"position": (0, 0.5, 0), "direction": (1, 0, 0)}
        sim.mount(
            body, hydro.Propeller(**place, diameter=0.1, pitch_ratio=1, area_ratio=0.5, blades=3, max_rate=10)
        )
        sim.mount(
            body, hydro.Thruster(**place | {"position": (0, -0.5, 0)}, max_thrust=10, lag=0.1), name="slow"
        )
        sim.hold(body)
        return vehicles.Vehicle(sim, body)

    found = []
    for factor in (1, 1.5):
        with varied(screwed, thrust=factor, lag=factor) as env:
            env.step([0, 1, 1])
            found.append([env.unwrapped.vehicle.devices[name].thrust for name in ("propeller", "slow")])
            assert found[-1][1] == pytest.approx(
                10 * factor * (1 - np.exp(-0.125 / (0.1 * factor))), rel=1e-6
            )
    assert found[1][0] / found[0][0] == pytest.approx(1.5)


@pytest.mark.parametrize("center", ["center_of_mass", "center_of_buoyancy"])
def test_a_shifted_center_heels_a_submersible_until_one_lies_over_the_other(center):
    def pendulum(sim):
        vehicle = puck(sim)
        sim.add(vehicle.body, **vehicle.settings, buoyancy_center=(0, 0, 0.05))
        return vehicle

    with varied(pendulum, **{center: (0.03, 0.02, 0.01)}) as env:
        for seed in range(2):
            env.reset(seed=seed)
            up = [env.step([0])[0][9:12] for _ in range(24)][-1]
            drawn = env.unwrapped.episode
            line = np.add((0, 0, 0.05), drawn.center_of_buoyancy) - drawn.center_of_mass
            assert abs(up[0]) > 0.02 and up == pytest.approx(line / np.linalg.norm(line), abs=2e-3)


@pytest.mark.parametrize("steps", [0, 3, 4, 9])
def test_an_action_takes_effect_after_its_delay(steps):
    with varied(delay=steps / 32) as env:
        for _ in range(2):  # The last episode's actions must not reach the next.
            found = speeds(env, 4)
            env.reset(seed=0)
    pushed = np.maximum(np.arange(1, 5) / 8 - steps / 32, 0)
    assert found == pytest.approx(0.5 * (1 - np.exp(-pushed)), rel=0.02, abs=1e-9)
