"""A neutral ball, 0.4 m across and 3 m under a spread sea, which must keep its depth as the water does."""

from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation.comparison import Comparison

RADIUS, DEPTH, RATE = 0.2, 3.0, 60
WINDOW, WINDOWS = 30, 10  # The depth is averaged over each window [s].
SEEDS = range(5)


def rises(height: float, period: float, seed: int, forces: tuple) -> np.ndarray:
    """Return the ball's mean height over its start, in each window [m]."""
    client = p.connect(p.DIRECT)
    try:
        p.setGravity(0, 0, -9.81, client)
        p.setTimeStep(1 / RATE, client)
        sea = hydro.Water(hydro.Waves.jonswap(height, period, spreading=8, seed=seed, ramp=20))
        shape = p.createCollisionShape(p.GEOM_SPHERE, radius=RADIUS, physicsClientId=client)
        mass = sea.density * 4 / 3 * np.pi * RADIUS**3
        ball = p.createMultiBody(mass, shape, basePosition=(0, 0, -DEPTH), physicsClientId=client)
        hydro.attach(sea, client=client).add(ball, forces=forces)
        heights = []
        for _ in range(WINDOWS * WINDOW * RATE):
            p.stepSimulation(client)
            heights.append(p.getBasePositionAndOrientation(ball, client)[0][2] + DEPTH)
        return np.reshape(heights, (WINDOWS, -1)).mean(axis=1)
    finally:
        p.disconnect(client)


def run(data: Path, forces: tuple) -> list[Comparison]:
    forces = tuple(each for each in forces if not isinstance(each, hydro.Radiation))  # It has no waterline.
    times, found = WINDOW * (np.arange(WINDOWS) + 0.5), []
    for height, period in ((1.0, 6.0), (2.0, 7.0)):
        worst = max((rises(height, period, seed, forces) for seed in SEEDS), key=lambda z: np.abs(z).max())
        found.append(
            Comparison(
                f"Neutral ball under Hs {height:g} m",
                "the conservation of mass",
                "time [s]",
                "mean rise [m]",
                (times, np.zeros(WINDOWS)),
                (times, worst),
                "greatest change of depth in five seas, in metres",
                float(np.abs(worst).max()),
                0.3,
            )
        )
    return found
