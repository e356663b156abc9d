"""The sphere of IEA OES Task 10, dropped from 0.1 and 0.5 diameters, against a viscous flow solver."""

from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, record, sphere, table
from validation.comparison import Comparison
from validation.oes_sphere import CENTER, MASS, RADIUS

SOURCE = "IEA OES Task 10, NREL's CFD"
STEP, SECONDS = 1 / 120, 20.0  # Over four periods. The long, still tail would flatter an RMS.


def heights(drop: float, forces: tuple) -> np.ndarray:
    with basin(hydro.Water(), STEP) as sim:
        loading = {"mass": MASS, "center_of_mass": (0, 0, CENTER)}
        body = hydro.spawn(sphere(RADIUS), position=(0, 0, drop), client=sim.client, **loading)
        sim.add(body, forces=forces)
        sim.hold(body, free=["heave"])
        steps = round(SECONDS / STEP)
        return record(sim, steps, lambda: p.getBasePositionAndOrientation(body, sim.client)[0][2] - CENTER)


def run(data: Path, forces: tuple) -> list[Comparison]:
    comparisons = []
    for drop, target in ((1, 0.025), (5, 0.06)):  # As for Kramer's sphere, at the same shares of a diameter.
        rows = table(data / "oes_task10_sphere" / f"decay_{drop}m.csv")
        rows = rows[rows["t_s"] <= SECONDS]
        times, solved, ours = rows["t_s"], rows["z_m_NREL_CFD"] / drop, heights(drop, forces) / drop
        ours = np.interp(times, STEP * np.arange(1, len(ours) + 1), ours)
        comparisons.append(
            Comparison(
                f"OES Task 10 sphere dropped from {drop} m",
                SOURCE,
                "time [s]",
                "height / drop",
                (times, solved),
                (times, ours),
                "RMS, over the drop",
                float(np.sqrt(np.mean((ours - solved) ** 2))),
                target,
            )
        )
    return comparisons
