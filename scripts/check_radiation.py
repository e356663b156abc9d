"""Check that hulls with TANK_FORCES show no growth in a storm (Hs 4 m, Tp 8 s), and what their step costs.

python scripts/check_radiation.py [--minutes 60]
"""

import argparse
import sys
import time

import numpy as np
import pybullet as p
import trimesh
from validation._rigs.seakeeping import basin, sphere

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import boat_mesh

RATE, SAMPLES_PER_SECOND, SPANS = 30, 2, 4
STORM = hydro.Waves.jonswap(4.0, 8.0, spreading=6, components=32, ramp=20.0)
MOST_GROWTH, MOST_COST = 1.25, 1.5  # The first allows for the chance in a quarter of an hour's waves.


def hulls():
    """Return each one's mesh, mass and centre of mass. It floats with its origin near the surface."""
    box = trimesh.creation.box
    pontoons = [box((20, 2.5, 4)).apply_translation((0, side, 0)) for side in (-5, 5)]
    return {
        "launch": (boat_mesh(length=18, beam=6, depth=3.6).apply_translation((0, 0, -1.8)), 60e3, (-1, 0, 0)),
        "barge": (box((30, 12, 6)), 1080e3, (0, 0, 0)),
        "catamaran": (trimesh.util.concatenate(pontoons), 200e3, (0, 0, 0)),
        "sphere": (sphere(5.0), 261.8e3, (0, 0, -2)),
    }


def launch(sim, mesh, mass, center, forces):
    body = hydro.spawn(mesh, mass=mass, center_of_mass=center, client=sim.client)
    sim.add(body, forces=forces)
    return body


def liveliness(hull, minutes):
    """Return the RMS heave velocity and rate of tilt in each span of the storm."""
    with basin(hydro.Water(STORM), 1 / RATE) as sim:
        body, rows = launch(sim, *hull, hydro.TANK_FORCES), []
        for _ in range(60 * minutes * SAMPLES_PER_SECOND):
            for _ in range(RATE // SAMPLES_PER_SECOND):
                p.stepSimulation(sim.client)
            velocity, spin = p.getBaseVelocity(body, sim.client)
            rows.append((velocity[2], np.hypot(*spin[:2])))
    return np.sqrt(np.mean(np.reshape(rows, (SPANS, -1, 2)) ** 2, axis=1)).T


def cost(hull):
    """Return the time of a step with TANK_FORCES over that of a default one, each at its quickest."""
    with basin(hydro.Water(STORM), 1 / 240) as default, basin(hydro.Water(STORM), 1 / 240) as tank:
        launch(default, *hull, hydro.DEFAULT_FORCES)
        launch(tank, *hull, hydro.TANK_FORCES)
        times = np.empty((25, 2))
        for batch, which in np.ndindex(times.shape):
            started = time.process_time()
            for _ in range(100):
                p.stepSimulation((default, tank)[which].client)
            times[batch, which] = time.process_time() - started
    return times[:, 1].min() / times[:, 0].min()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=60)
    minutes, passed = parser.parse_args().minutes, True
    for name, hull in hulls().items():
        ratio, (heave, tilt) = cost(hull), liveliness(hull, minutes)
        print(f"{name}: {ratio:.2f} default steps; heave {heave.round(2)} m/s, tilt {tilt.round(3)} rad/s")
        steady = all(each[-1] < MOST_GROWTH * each[:-1].mean() for each in (heave, tilt))
        passed = passed and steady and ratio <= MOST_COST
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
