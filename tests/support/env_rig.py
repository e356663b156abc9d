"""What the environments' tests share."""

import gymnasium as gym
import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro import envs, vehicles

NAMES = ("BoatWaypoint", "BoatStationKeeping", "RovDocking", "AuvPathFollowing")
HARD = ("FishWaypoint", "BoatObstacles", "RovRetrieve")
STILL = envs.Sea(significant_height=0, current=0, wind=0)
SENSORS = (envs.Imu(), envs.DepthSensor(), envs.Dvl(), envs.Gnss())


def make(name="BoatWaypoint", **parts):
    return gym.make(f"pybullet_hydro/{name}-v0", **parts)


def make_vec(name="BoatWaypoint", count=3, mode="vector_entry_point", **parts):
    return gym.make_vec(f"pybullet_hydro/{name}-v0", count, mode, **parts)


def rollout(env, seed, steps=12):
    """Return the observations of a seeded run, and then the rewards, as one array."""
    random, found = np.random.default_rng(5), [env.reset(seed=seed)[0]]
    for _ in range(steps):
        observation, reward, *_ = env.step(random.uniform(-1, 1, env.action_space.shape))
        found += [observation, reward]
    return np.concatenate([np.ravel(each) for each in found])


def clients():
    return [client for client in range(64) if p.isConnected(client)]


def puck(sim):
    """A neutral 10 kg body with 10 kg of added mass, a drag of 20 N s/m and a 10 N thruster."""
    shape = p.createCollisionShape(p.GEOM_SPHERE, radius=0.15, physicsClientId=sim.client)
    body = p.createMultiBody(10, shape, basePosition=(0, 0, -50), physicsClientId=sim.client)
    settings = {
        "forces": [hydro.Damping(linear=[20, 20, 20, 1, 1, 1])],
        "added_mass": [10, 10, 10, 0, 0, 0],
        "displaced_volume": 10 / 1025,
    }
    sim.add(body, **settings)
    sim.mount(body, hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=10))
    return vehicles.Vehicle(sim, body, settings=settings)


def state(position=(0, 0, 0), heading=0.0, roll=0.0, velocity=(0, 0, 0)):
    rotation = np.reshape(p.getMatrixFromQuaternion(p.getQuaternionFromEuler((roll, 0, heading))), (1, 3, 3))
    rows = np.array([[position], [velocity], [(0, 0, 0)], [(0, 0, 1)]], float)
    return envs.State(rows[0], rotation, *rows[1:])
