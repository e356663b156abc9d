"""The added mass that `tank.derivatives` finds for prolate spheroids, against Lamb's."""

from pathlib import Path

import numpy as np

import pybullet_hydro as hydro
from validation._rigs.seakeeping import sphere
from validation.comparison import Comparison

DIAMETER, DENSITY = 0.4, 1000.0
ASPECTS = np.array([1.5, 2.0, 4.0, 6.0, 10.0])


def lamb(length: float, diameter: float) -> np.ndarray:
    """Return the six added masses of a prolate spheroid."""
    a, b = length / 2, diameter / 2
    e, mass = np.sqrt(1 - (b / a) ** 2), DENSITY * 4 / 3 * np.pi * a * b * b
    alpha = 2 * (1 - e * e) / e**3 * (np.arctanh(e) - e)
    beta = 1 / e**2 - (1 - e * e) / e**3 * np.arctanh(e)
    turning = e**4 * (beta - alpha) / ((2 - e * e) * (2 * e * e - (2 - e * e) * (beta - alpha)))
    across, pitch = beta / (2 - beta), turning * (a * a + b * b) / 5
    return mass * np.array([alpha / (2 - alpha), across, across, 0, pitch, pitch])


def run(data: Path, forces: tuple) -> list[Comparison]:
    forces = tuple(each for each in forces if not isinstance(each, hydro.Radiation))  # No waves so deep.
    meshes = [sphere(DIAMETER / 2).apply_scale((aspect, 1, 1)) for aspect in ASPECTS]
    results = [hydro.tank.derivatives(mesh, mass=100, speed=1, depth=20, forces=forces) for mesh in meshes]
    found = np.array([np.diag(each.added_mass) for each in results])
    exact = np.array([lamb(aspect * DIAMETER, DIAMETER) for aspect in ASPECTS])
    return [
        Comparison(
            f"Spheroids: added mass in {motion}",
            "Lamb (1932), exact",
            "length / diameter",
            unit,
            (ASPECTS, exact[:, index]),
            (ASPECTS, found[:, index]),
            "greatest relative error",
            float(np.abs(found[:, index] / exact[:, index] - 1.0).max()),
            0.03,
        )
        for motion, index, unit in (("surge", 0, "kg"), ("sway", 1, "kg"), ("yaw", 5, "kg m^2"))
    ]
