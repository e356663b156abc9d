"""Times the environments against the call floor of their physics steps, and against one another.

All are timed in turns, by the processor's clock, and each figure is the median of the rounds' ratios.
The vehicles' episodes are staggered, so that the vector environment's steps include their share of resets.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import pybullet as p
from benchmarking.worlds import floor_loop, spheres
from check_envs import NAMES

from pybullet_hydro.envs.fleet import STEPS_PER_ACTION

COUNT, BATCH = 64, 4
EPISODE = COUNT * BATCH  # Steps, so that each batch holds one reset. Random actions seldom end one sooner.


def seconds(call: Callable[[], Any], repeats: int) -> float:
    call()  # Fills the processor's caches, as a training loop would have.
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def measure(name: str, floor: Callable[[int], None], rounds: int) -> dict[str, float]:
    name = f"pybullet_hydro/{name}-v0"
    fleet, apart = (gym.make_vec(name, COUNT, mode) for mode in ("vector_entry_point", "sync"))
    single, random = gym.make(name), np.random.default_rng(0)
    actions = random.uniform(-1.0, 1.0, (16, *fleet.action_space.shape))
    for env in (fleet, apart, single):
        env.reset(seed=0)

    def run(env: Any) -> Callable[[], None]:
        def batch() -> None:
            env.reset(options={"reset_mask": np.arange(COUNT) == random.integers(COUNT)})
            for _ in range(BATCH):
                env.step(actions[random.integers(len(actions))])

        return batch

    def reset_and_step() -> None:
        """The step is counted, since part of a reset's work may wait for it."""
        single.reset()
        single.step(actions[0, 0])

    calls = {
        "floor": (lambda: floor(STEPS_PER_ACTION * BATCH), 4),
        "fleet": (run(fleet), 1),
        "apart": (run(apart), 1),
        "reset": (reset_and_step, 5),
        "step": (lambda: single.step(actions[0, 0]), 20),
    }
    table = np.array([[seconds(*call) for call in calls.values()] for _ in range(rounds)])
    for env in (fleet, apart, single):
        env.close()
    took = dict(zip(calls, table.T, strict=True))
    return {
        "floor, us": 1e6 * np.median(took["floor"]) / EPISODE,
        "vector, us": 1e6 * np.median(took["fleet"]) / EPISODE,
        "over floor": np.median(took["fleet"] / took["floor"]),
        "speed-up": np.median(took["apart"] / took["fleet"]),
        "alone, us": 1e6 * np.median(took["step"]),
        "reset, steps": np.median(took["reset"] / took["step"]) - 1.0,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", choices=NAMES, nargs="+", default=NAMES)
    options = parser.parse_args()
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    floor = floor_loop(client, spheres(COUNT, 1)(client))  # Before any hook wraps PyBullet's functions.
    print(f"For one vehicle's step, of {STEPS_PER_ACTION} physics steps. The speed-up is over SyncVectorEnv.")
    for name in options.only:
        figures = measure(name, floor, options.rounds)
        print(f"{name:<20}" + "; ".join(f"{key} {value:.1f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
