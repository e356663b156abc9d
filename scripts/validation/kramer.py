"""A half-submerged sphere, dropped from rest, against Kramer's tank test."""

from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, record, sphere, table
from validation.comparison import Comparison

SOURCE = "Kramer et al. (2021), measured"
DIAMETER, MASS, CENTER, DENSITY, GRAVITY, DEPTH = 0.3, 7.056, -0.0348, 998.2, 9.82, 0.9
STEP = 1 / 240


def decay(drop: float, seconds: float, forces: tuple, depth: float = DEPTH) -> tuple[np.ndarray, np.ndarray]:
    """Return times, and the height of the sphere's centre over the drop."""
    water = hydro.Water(density=DENSITY, bounds=((-np.inf, -np.inf, -depth), (np.inf,) * 3))
    with basin(water, STEP, GRAVITY) as sim:
        body = hydro.spawn(
            sphere(DIAMETER / 2),
            mass=MASS,
            center_of_mass=(0, 0, CENTER),
            position=(0, 0, drop),
            client=sim.client,
        )
        sim.add(body, forces=forces)
        steps = int(seconds / STEP) + 2
        heights = record(sim, steps, lambda: p.getBasePositionAndOrientation(body, sim.client)[0][2] - CENTER)
    return STEP * np.arange(steps + 1), np.append(drop, heights) / drop


def run(data: Path, forces: tuple) -> list[Comparison]:
    comparisons = []
    for share, name, target in ((0.1, "drop_01D.csv", 0.025), (0.5, "drop_05D.csv", 0.06)):
        measured = table(data / "kramer_sphere_decay" / name)
        times, heights = measured["t_s"], measured["z_over_H0_mean"]
        ours = decay(share * DIAMETER, times[-1], forces)
        comparisons.append(
            Comparison(
                f"Sphere dropped from {share} D",
                SOURCE,
                "time [s]",
                "height / drop",
                (times, heights),
                ours,
                "RMS, over the drop",
                float(np.sqrt(np.mean((np.interp(times, *ours) - heights) ** 2))),
                target,
            )
        )
    return comparisons
