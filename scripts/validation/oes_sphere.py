"""The sphere of IEA OES Task 10, heaving in regular waves, against the mean of five codes."""

from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, harmonic, record, sphere, table
from validation.comparison import Comparison

SOURCE = "IEA OES Task 10, mean of five codes"
RADIUS, MASS, CENTER, HEIGHT = 5.0, 261.8e3, -2.0, 0.1
STEP, RAMP, SETTLING, PERIODS = 1 / 60, 15.0, 60.0, 4
SHARE, LEAST = 0.06, 0.03  # The ratio may be off by this share of the mean, or by this much.


def heave_ratio(period: float, forces: tuple) -> float:
    with basin(hydro.Water(hydro.Waves.regular(HEIGHT, period, ramp=RAMP)), STEP) as sim:
        body = hydro.spawn(sphere(RADIUS), mass=MASS, center_of_mass=(0, 0, CENTER), client=sim.client)
        sim.add(body, forces=forces)
        sim.hold(body, free=["heave"])
        steps = round((SETTLING + PERIODS * period) / STEP)
        heights = record(sim, steps, lambda: p.getBasePositionAndOrientation(body, sim.client)[0][2])
    times = STEP * np.arange(1, steps + 1)
    steady = times > SETTLING
    return float(abs(harmonic(times[steady], heights[steady], 2 * np.pi / period)) / (HEIGHT / 2))


def run(data: Path, forces: tuple) -> list[Comparison]:
    codes = table(data / "oes_task10_sphere" / "heave_rao.csv")
    codes = codes[codes["pto_on"] == 0]
    periods, mean = codes["period_s"], np.mean([codes[name] for name in codes.dtype.names[3:]], axis=0)
    ours = np.array([heave_ratio(period, forces) for period in periods])
    return [
        Comparison(
            "OES Task 10 sphere: heave",
            SOURCE,
            "period [s]",
            "heave / wave amplitude",
            (periods, mean),
            (periods, ours),
            f"greatest difference, over the mean or over {LEAST / SHARE:g} if that is more",
            float((np.abs(ours - mean) / np.maximum(mean, LEAST / SHARE)).max()),
            SHARE,
        )
    ]
