"""Cone-nosed cylinders dropped into water, against the measured peak force."""

import warnings
from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, record, table
from validation.comparison import Comparison

SOURCE = "Boom, Truscott, Fish and Habtour (2025)"
RADIUS, LENGTH, DENSITY, GRAVITY, RATE = 0.026, 0.265, 997.0, 9.81, 20_000


def peak_force(deadrise: float, speed: float, mass: float, forces: tuple = hydro.DEFAULT_FORCES) -> float:
    """Return the water's greatest force over rho U^2 pi R^2 / 2, as an accelerometer would give it."""
    nose = RADIUS * np.tan(np.radians(deadrise))
    mesh = trimesh.creation.revolve([(0, 0), (RADIUS, nose), (RADIUS, LENGTH), (0, LENGTH)], sections=32)
    with basin(hydro.Water(density=DENSITY), 1 / RATE) as sim, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(will sink|cannot float)", hydro.HydroWarning)
        body = hydro.spawn(mesh, mass=mass, position=(0, 0, 2 * speed / RATE), client=sim.client)
        p.changeDynamics(body, -1, linearDamping=0, physicsClientId=sim.client)
        sim.add(body, forces=forces)
        p.resetBaseVelocity(body, (0, 0, -speed), physicsClientId=sim.client)
        steps = round((nose + RADIUS) / speed * RATE)
        speeds = record(sim, steps, lambda: p.getBaseVelocity(body, sim.client)[0][2])
    peak = mass * (np.diff(speeds).max() * RATE + GRAVITY)
    return peak / (0.5 * DENSITY * speed**2 * np.pi * RADIUS**2)


def run(data: Path, forces: tuple) -> list[Comparison]:
    drops = table(data / "cone_water_entry" / "peaks.csv")
    drops = np.sort(drops[drops["drop_height_m"] <= 1.0], order=["deadrise_deg", "drop_height_m"])
    comparisons = []
    for title, chosen, column, label, target in (
        ("deadrise 30 to 65 degrees", drops["deadrise_deg"] >= 30, "deadrise_deg", "Deadrise [degrees]", 0.3),
        ("deadrise 10 degrees", drops["deadrise_deg"] < 30, "drop_height_m", "Drop [m]", 0.5),
    ):
        rows = drops[chosen]
        found = np.array(
            [peak_force(r["deadrise_deg"], r["nominal_impact_speed_m_s"], r["mass_kg"], forces) for r in rows]
        )
        comparisons.append(
            Comparison(
                f"Cone impact, {title}",
                SOURCE,
                label,
                "Peak force / (rho U^2 pi R^2 / 2)",
                (rows[column], rows["peak_force_coeff"]),
                (rows[column], found),
                "Greatest relative error",
                float(np.abs(found / rows["peak_force_coeff"] - 1).max()),
                target,
            )
        )
    return comparisons
