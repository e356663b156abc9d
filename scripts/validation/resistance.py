"""Total resistance of two displacement hulls, free to sink and trim, against towing tanks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.vehicles.lofting import mirrored_loft
from validation._rigs.seakeeping import basin, table
from validation._rigs.towing import tow
from validation.comparison import Comparison

SEMI_PLANING = 0.61  # The Froude number past which the target is wider.


def wigley(length: float) -> trimesh.Trimesh:
    """Return the parabolic hull, wall-sided above its waterline at z = 0."""
    beam, draft = length / 10, length / 16
    u, v = np.meshgrid(np.linspace(-1, 1, 41), [*np.linspace(-1, 0, 9), 1, 1], indexing="ij")
    y = 0.5 * beam * (1 - u**2 + 1e-4) * (1 - np.minimum(v, 0) ** 2)
    y[:, -1] = 0.0
    return mirrored_loft(np.stack([0.5 * length * u, y, draft * v], axis=-1))


def total_coefficients(
    mesh: trimesh.Trimesh,
    length: float,
    area: float,
    froudes: Sequence[float],
    water: hydro.Water,
    forces: tuple,
    gravity: float = 9.81,
) -> np.ndarray:
    """Return R / (rho S U^2 / 2) for a hull that floats at rest with its z = 0 on the surface."""
    hull, found = hydro.Hull(mesh), []
    statics = hydro.hydrostatics(hull, waterline=0.0, density=water.density)
    with basin(water, np.sqrt(length / gravity) / 50, gravity) as sim:
        body = hydro.spawn(
            hull, mass=statics.displacement, center_of_mass=statics.center_of_buoyancy, client=sim.client
        )
        sim.add(body, forces=forces)
        for speed in np.multiply(froudes, np.sqrt(gravity * length)):
            found.append(tow(sim, body, speed, 1000).resistance / (0.5 * water.density * area * speed**2))
    return np.array(found)


def _compared(title: str, source: str, rows: np.ndarray, found: np.ndarray, target: float) -> Comparison:
    return Comparison(
        title,
        source,
        "Froude number",
        "Total resistance / (rho S U^2 / 2)",
        (rows["Fn"], rows["CT"]),
        (rows["Fn"], found),
        "Greatest relative error",
        float(np.abs(found / rows["CT"] - 1).max()),
        target,
    )


def run(data: Path, forces: tuple) -> list[Comparison]:
    rows = table(data / "wigley_resistance" / "ct_high_speed_1p8m_model.csv")
    water, slow = hydro.Water(kinematic_viscosity=1.141e-6), rows["Fn"] < SEMI_PLANING
    found = total_coefficients(wigley(1.8), 1.8, 0.482, rows["Fn"], water, forces)
    comparisons = [
        _compared("Wigley hull: resistance up to Fn 0.61", "Insel (1990)", rows[slow], found[slow], 0.12),
        _compared("Wigley hull: resistance past Fn 0.61", "Insel (1990)", rows[~slow], found[~slow], 0.2),
    ]
    rows = table(data / "dtmb5415" / "resistance_5p72m_model.csv")
    mesh = trimesh.load(data / "dtmb5415" / "hull.stl")
    mesh.apply_translation((0, 0, -6.15)).apply_scale(1 / 24.824)
    water = hydro.Water(density=998.85, kinematic_viscosity=1.0948e-6)
    found = total_coefficients(mesh, 5.72, 4.824, rows["Fn"], water, forces, 9.7946)
    source = "CSSRC, in ITTC procedure 7.5-02-02-02.1"
    return [*comparisons, _compared("DTMB 5415: resistance", source, rows, found, 0.12)]
