"""Times the environments: alone, in a fleet of 64 and of 1,024, and against another checkout.

All are timed in turns, by the processor's clock and on one thread. Each ratio is the rounds' median.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
from benchmarking.processes import ROOT, environment_of
from check_envs import NAMES, make

import pybullet_hydro

SMALL, LARGE = 64, 1024
LONE_LIMIT, LARGE_LIMIT = 0.7, 1.15
LONE_STEPS, FLEET_STEPS = 200, 8 * LARGE  # In a turn; the second counts each vehicle's.
EPISODE = 256  # A fleet's turn has one reset for this many steps, besides those that random actions cause.

Timer = Callable[[], float]  # Takes a turn, and returns the seconds of one vehicle's step.


def lone_timer(name: str) -> Timer:
    """Each turn has the same actions in the next seed's sea, in any checkout."""
    env, seeds = gym.make(f"pybullet_hydro/{name}-v0"), iter(range(sys.maxsize))
    actions = (
        np.random.default_rng(0).uniform(-1.0, 1.0, (LONE_STEPS, *env.action_space.shape)).astype(np.float32)
    )

    def turn() -> float:
        seed = next(seeds)
        for _ in range(2):  # The first pass solves the hull's flows in this sea, and fills the caches.
            env.reset(seed=seed)
            env.step(actions[0])
            start = time.process_time()
            for action in actions:
                env.step(action)
        return (time.process_time() - start) / LONE_STEPS

    return turn


def fleet_timer(name: str, count: int) -> Timer:
    env, random = make(name, count), np.random.default_rng(0)
    env.reset(seed=0)
    actions = random.uniform(-1.0, 1.0, (16, *env.action_space.shape))
    for action in actions:
        env.step(action)

    def turn() -> float:
        start, owed = time.process_time(), 0.0
        for _ in range(FLEET_STEPS // count):
            resets, owed = divmod(owed + count / EPISODE, 1.0)
            if resets:
                env.reset(options={"reset_mask": random.permutation(count) < resets})
            env.step(actions[random.integers(len(actions))])
        return (time.process_time() - start) / FLEET_STEPS

    return turn


@contextlib.contextmanager
def lone_timer_in(checkout: Path, name: str) -> Iterator[Timer]:
    words = [sys.executable, __file__, "--serve", "--only", name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(words, env=environment_of(checkout), **pipes) as process:
        if not Path(process.stdout.readline().strip()).is_relative_to(checkout / "pybullet_hydro"):
            sys.exit(f"{checkout} has no pybullet_hydro that can make {name}.")

        def turn() -> float:
            process.stdin.write("\n")
            return float(process.stdout.readline())

        yield turn


def serve(name: str) -> None:
    with open(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)  # PyBullet prints from C.
        turn = lone_timer(name)
        print(pybullet_hydro.__file__, file=answers)
        for _ in sys.stdin:
            print(turn(), file=answers)


def compare(label: str, first: Timer, second: Timer, rounds: int, limit: float) -> bool:
    took = np.zeros((rounds, 2))
    for index, row in enumerate(took):
        for side in (0, 1) if index % 2 else (1, 0):
            row[side] = (first, second)[side]()
    ratio, micros = float(np.median(took[:, 0] / took[:, 1])), 1e6 * np.median(took, axis=0)
    print(
        f"{label}: {micros[0]:.0f} us against {micros[1]:.0f}; {ratio:.2f} times, and at most {limit}",
        flush=True,
    )
    return ratio <= limit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", choices=NAMES, nargs="+", default=NAMES)
    parser.add_argument("--against", type=Path, help=f"another checkout, to compare a lone {NAMES[0]} with")
    parser.add_argument("--large", action="store_true", help=f"compare {LARGE:,} vehicles with {SMALL}")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options, passed = parser.parse_args(), []
    if options.rounds < 1:
        parser.error("--rounds must be positive")
    os.environ["PYBULLET_HYDRO_THREADS"] = "1"
    if options.serve:
        serve(options.only[0])
        return 0
    if options.against:
        with (
            lone_timer_in(ROOT, NAMES[0]) as ours,
            lone_timer_in(options.against.resolve(), NAMES[0]) as theirs,
        ):
            label = f"A lone {NAMES[0]} step, here and in {options.against}"
            passed.append(compare(label, ours, theirs, 3 * options.rounds, LONE_LIMIT))
    for name in options.only:
        lone, small = lone_timer(name), fleet_timer(name, SMALL)
        alone, together = 1e6 * np.median([(lone(), small()) for _ in range(min(options.rounds, 3))], axis=0)
        print(
            f"{name}: a step takes {alone:.0f} us alone, and {together:.0f} among {SMALL}, with resets",
            flush=True,
        )
        if options.large:
            label = f"{name}, among {LARGE:,} and among {SMALL}"
            passed.append(compare(label, fleet_timer(name, LARGE), small, options.rounds, LARGE_LIMIT))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
