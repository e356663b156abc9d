"""Check that the boat and the moored buoy stay afloat, with no growth, in Hs 4 m and Tp 7 s at 60 Hz.

python scripts/endurance.py [--minutes 60] [--seed 0] [--only buoy]
"""

import argparse
import math
import sys
import time

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.cli.scenes import load_scene

RATE = 60
STORM = {"wave_height": 4.0, "wave_period": 7.0}
MOST_STRETCH = 0.01  # Of the chain: what would stop the buoy and its water from 5 m/s.
MOST_GROWTH = 1.2  # A quarter of an hour holds 130 waves, so its RMS scatters by about 6%.


def sail(name, seconds, seed):
    """Return a row for each second: the position, the orientation, and the height over the surface.

    For a moored body, also a row for each second and each taut step: the tension, the share of the line on
    the seabed, and the distance from anchor to fairlead over the line's length.
    """
    p.connect(p.DIRECT)
    try:
        p.setTimeStep(1 / RATE)
        scene = load_scene(name)
        sim, bodies = scene.build(**STORM, seed=seed)
        lines = [each for each in sim.mounts if isinstance(each.device, hydro.Mooring)]
        rows, pulls = [], []
        for _ in range(seconds):
            for step in range(RATE):
                scene.control(sim, bodies)
                p.stepSimulation()
                for line in lines:
                    reach = reach_of(line)
                    if reach > 1 or step == 0:
                        pulls.append([line.tension, line.grounded / line.device.length, reach])
            position, orientation = p.getBasePositionAndOrientation(bodies[name])
            rows.append([*position, *orientation, position[2] - sim.waters[0].height(position, sim.time)])
        return np.array(rows), np.array(pulls)
    finally:
        p.disconnect()


def reach_of(line):
    arm = np.subtract(line.device.fairlead, p.getDynamicsInfo(line.body, -1)[3]).tolist()
    fairlead = p.multiplyTransforms(*p.getBasePositionAndOrientation(line.body), arm, (0, 0, 0, 1))[0]
    return math.dist(fairlead, line.device.anchor) / line.device.length


def stays_afloat(path):
    """It keeps within half a significant wave height of its usual draft, and it ends upright."""
    upright = 1 - 2 * (path[-10:, 3] ** 2 + path[-10:, 4] ** 2)
    near = np.abs(path[:, 7] - np.median(path[:, 7])).max() < STORM["wave_height"] / 2
    return bool(np.isfinite(path).all() and near and upright.mean() > 0.7)


def growth(path):
    """Return the last quarter's RMS over that of the rest: of the height over the surface, and of tilt."""
    squares = np.column_stack([(path[:, 7] - path[:, 7].mean()) ** 2, path[:, 3] ** 2 + path[:, 4] ** 2])
    earlier, last = np.split(squares, [3 * len(path) // 4])
    return np.sqrt(last.mean(axis=0) / earlier.mean(axis=0))


def stays_moored(pulls):
    """The line goes from lying on the seabed to bar-taut, only ever pulls, and is never overreached."""
    tension, grounded, reach = pulls.T
    is_tried = grounded.max() > 0.1 and reach.max() > 1
    return bool(
        np.isfinite(pulls).all() and is_tried and tension.min() >= 0 and reach.max() < 1 + MOST_STRETCH
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["boat", "buoy"])
    options, passed = parser.parse_args(), True
    for name in [options.only] if options.only else ["boat", "buoy"]:
        started = time.process_time()
        path, pulls = sail(name, 60 * options.minutes, options.seed)
        took = time.process_time() - started
        repeats = np.array_equal(path, sail(name, 60 * options.minutes, options.seed)[0])
        tilt = np.degrees(np.arccos(1 - 2 * (path[:, 3] ** 2 + path[:, 4] ** 2).max()))
        print(
            f"{name}: afloat {stays_afloat(path)}, repeats bit for bit {repeats}; centre of mass "
            f"{path[:, 7].min():.2f} to {path[:, 7].max():.2f} m over the surface, "
            f"tilt up to {tilt:.0f} degrees; {took:.0f} s of CPU"
        )
        print("  last quarter over the rest: RMS heave {:.2f}, RMS tilt {:.2f}".format(*growth(path)))
        is_steady = options.minutes < 60 or growth(path).max() < MOST_GROWTH  # Shorter runs scatter more.
        passed = passed and repeats and stays_afloat(path) and is_steady
        if len(pulls):
            tension, _, reach = pulls.T
            print(
                f"  moored {stays_moored(pulls)}; tension {tension.min():,.0f} to {tension.max():,.0f} N, "
                f"bar-taut in {np.sum(reach > 1):,} steps, stretch up to {reach.max() - 1:.2%}"
            )
            passed = passed and stays_moored(pulls)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
