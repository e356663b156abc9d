"""The environments' long checks: the baselines against random actions, endurance, and leaks."""

import argparse
import gc
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pybullet as p

import pybullet_hydro.envs  # noqa: F401

HARD = ("FishWaypoint", "BoatObstacles", "RovRetrieve")
NAMES = ("BoatWaypoint", "BoatStationKeeping", "RovDocking", "AuvPathFollowing", *HARD)
Policy = Callable[[Any, np.ndarray], np.ndarray]  # From the environment and its observations to actions.


def make(name: str, count: int, **parts: Any) -> Any:
    return gym.make_vec(f"pybullet_hydro/{name}-v0", count, "vector_entry_point", **parts)


def first_episodes(env: Any, policy: Policy, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the success, the return and the steps of each vehicle's episode, from `seed` up."""
    observations, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    is_running, successes = np.ones(env.num_envs, bool), np.zeros(env.num_envs, bool)
    returns, steps = np.zeros((2, env.num_envs))
    while is_running.any():
        observations, rewards, terminated, truncated, info = env.step(policy(env, observations))
        returns, steps = returns + rewards * is_running, steps + is_running
        successes |= is_running & (terminated | truncated) & info["is_success"]
        is_running &= ~(terminated | truncated)
    return successes, returns, steps


def baselines(name: str, options: argparse.Namespace) -> bool:
    policies: dict[str, Policy] = {
        "baseline": lambda env, _: env.baseline(),
        "random": lambda env, _: env.action_space.sample(),
    }
    env, shares = make(name, options.episodes), {}
    for label, policy in policies.items():
        successes, returns, steps = first_episodes(env, policy, options.seed)
        shares[label] = successes.mean()
        seconds = steps.mean() / env.metadata["render_fps"]
        print(
            f"{name}, {label}: {successes.sum()} of {env.num_envs}; mean return {returns.mean():.1f} "
            f"in {seconds:.0f} s"
        )
    env.close()
    least, most = (0.4, 0.9) if name in HARD else (0.95, 1.0)
    return least <= shares["baseline"] <= most and shares["random"] < 0.05


def resident_megabytes() -> float:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def endurance(name: str, options: argparse.Namespace) -> bool:
    """Half the vehicles act at random. The rest swing between the ends, every 1 to 32 steps."""
    env, random = make(name, 64), np.random.default_rng(options.seed)
    env.reset(seed=options.seed)
    signs, periods = random.choice([-1.0, 1.0], env.action_space.shape)[32:], np.arange(1, 33)[:, None]
    rounds, memory = -(-options.steps // env.num_envs), []
    for step in range(rounds):
        actions = np.vstack([random.uniform(-1.0, 1.0, signs.shape), signs * (-1.0) ** (step // periods)])
        observations, rewards, *_ = env.step(actions)
        if not (np.abs(observations).max() < 100.0 and np.isfinite(rewards).all()):
            print(f"{name}: step {step} is out of bounds, or not finite")
            return False
        if step in (rounds // 4, rounds - 1):
            memory.append(resident_megabytes())
    env.close()
    print(f"{name}: {rounds * 64:,} steps, finite; {memory[0]:.1f} MB after a quarter, then {memory[1]:.1f}")
    return memory[1] < memory[0] + 5.0


def leaks(name: str, options: argparse.Namespace) -> bool:
    memory = []
    for index in range(options.environments):
        with gym.make(f"pybullet_hydro/{name}-v0") as env:
            env.reset(seed=index)
            env.step(env.action_space.sample())
        if index in (options.environments // 4, options.environments - 1):
            memory.append(resident_megabytes())
    left = sum(map(p.isConnected, range(1024)))
    print(
        f"{name}: {options.environments} closed, {left} clients left; "
        f"{memory[0]:.1f} MB, then {memory[1]:.1f}"
    )
    return left == 0


def main() -> int:
    checks = {each.__name__: each for each in (baselines, endurance, leaks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--only", choices=NAMES, nargs="+", default=NAMES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=100, help="for each baseline")
    parser.add_argument("--steps", type=int, default=500_000, help="of endurance, in each environment")
    parser.add_argument("--environments", type=int, default=250, help="of each kind, to make and close")
    options = parser.parse_args()
    passed = [checks[options.check](name, options) for name in options.only]
    print(f"{'Passed' if all(passed) else 'FAILED'}, in {time.process_time():.0f} s of CPU.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
