"""A floating hemisphere, forced to heave and to surge, against Hulme's exact coefficients."""

from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, harmonic, sphere, table
from validation.comparison import Comparison

SOURCE = "Hulme (1982), exact"
RADIUS, AMPLITUDE, DENSITY, GRAVITY = 1.0, 0.01, 1000.0, 9.81
DISPLACED = 2 / 3 * np.pi * DENSITY * RADIUS**3
STEPS_PER_PERIOD, PERIODS, SETTLING = 120, 8, 5


def coefficients(ka: float, axis: int, forces: tuple) -> complex:
    """Return (A + i B / omega) / M from the carriage's force."""
    omega = np.sqrt(ka * GRAVITY / RADIUS)
    step = 2 * np.pi / omega / STEPS_PER_PERIOD
    times = step * np.arange(PERIODS * STEPS_PER_PERIOD + 1)
    places, pulls = AMPLITUDE * np.sin(omega * times), []
    with basin(hydro.Water(), step) as sim:
        body = hydro.spawn(sphere(RADIUS), mass=DISPLACED, client=sim.client)
        sim.add(body, forces=forces)
        carriage = sim.hold(body)
        for speed in np.diff(places) / step:
            carriage.velocity = speed * np.eye(3)[axis]
            p.stepSimulation(sim.client)
            pulls.append(carriage.force[axis])
    steady = slice(SETTLING * STEPS_PER_PERIOD, len(pulls))
    pull, place = harmonic(times[steady], np.column_stack([pulls, places[:-1]])[steady], omega)
    stiffness = DENSITY * GRAVITY * np.pi * RADIUS**2 if axis == 2 else 0.0
    return complex((stiffness - pull / place) / (omega**2 * DISPLACED) - 1.0)


def run(data: Path, forces: tuple) -> list[Comparison]:
    comparisons = []
    for motion, axis, target in (("heave", 2, 0.02), ("surge", 0, 0.03)):
        exact = table(data / "hulme_hemisphere" / f"{motion}.csv")
        exact = exact[(exact["ka"] >= 0.2) & (exact["ka"] <= 3.0)]
        found = np.array([coefficients(ka, axis, forces) for ka in exact["ka"]])
        for name, label, wanted, ours in (
            ("added mass", "A / M", exact["added_mass_coeff"], found.real),
            ("damping", "B / (M omega)", exact["damping_coeff"], found.imag),
        ):
            comparisons.append(
                Comparison(
                    f"Hemisphere: {name} in {motion}",
                    SOURCE,
                    "ka",
                    label,
                    (exact["ka"], wanted),
                    (exact["ka"], ours),
                    "greatest difference",
                    float(np.abs(ours - wanted).max()),
                    target,
                )
            )
    return comparisons
