"""A run down the towing tank, free to sink and trim."""

from typing import NamedTuple

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import record


class Running(NamedTuple):
    resistance: float  # [N]
    trim: float  # Bow up [degrees].
    height: float  # Of the centre of mass [m].
    swing: float  # Of the trim, from least to most; nothing once the run is steady [degrees].


def tow(sim: hydro.Controller, body: int, speed: float, steps: int) -> Running:
    """Gather way from the body's present speed for a third of the steps, and measure over the last fifth."""
    carriage = sim.hold(body, free=("heave", "pitch"), velocity=p.getBaseVelocity(body, sim.client)[0])
    for present in np.linspace(carriage.velocity[0], speed, steps // 3):
        carriage.velocity = (present, 0.0, 0.0)
        p.stepSimulation(sim.client)

    def watch() -> tuple[float, float, float]:
        position, orientation = p.getBasePositionAndOrientation(body, sim.client)
        return carriage.force[0], -np.degrees(p.getEulerFromQuaternion(orientation)[1]), position[2]

    steady = record(sim, steps - steps // 3, watch)[-steps // 5 :]
    carriage.release()
    return Running(*steady.mean(axis=0), np.ptp(steady[:, 1]))
