"""Journee's Wigley III in head waves, free to heave and pitch, at rest and at a Froude number of 0.3."""

from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, harmonic, record, table
from validation._rigs.wigley import wigley
from validation.comparison import Comparison

SOURCE = "Journee (1992), measured"
LENGTH, BEAM, DRAFT, MASS, CENTER, GYRADIUS, GRAVITY = 3.0, 0.3, 0.1875, 78.0, -0.0175, 0.75, 9.81
STEP, RAMP, SETTLING, PERIODS = 1 / 240, 3.0, 9.0, 3
COLUMNS = {"heave": "heave_over_a", "pitch": "pitch_times_L_over_2pi_a"}
LABELS = {"heave": "heave / a", "pitch": "pitch / (2 pi a / L)"}


def wigley_iii() -> trimesh.Trimesh:
    return wigley(LENGTH, BEAM, DRAFT, fullness=0.2)


def response(
    hull: hydro.Hull, froude: float, wavelength: float, amplitude: float, forces: tuple
) -> np.ndarray:
    """Return the heave and pitch ratios. `wavelength` is over the hull's length."""
    speed, wavenumber = froude * np.sqrt(GRAVITY * LENGTH), 2 * np.pi / (wavelength * LENGTH)
    omega = np.sqrt(GRAVITY * wavenumber)
    met = omega + wavenumber * speed
    waves = hydro.Waves.regular(2 * amplitude, 2 * np.pi / omega, direction=np.pi, ramp=RAMP)
    inertia = MASS * np.array([0.35 * BEAM, GYRADIUS, GYRADIUS]) ** 2
    with basin(hydro.Water(waves), STEP) as sim:
        body = hydro.spawn(hull, mass=MASS, center_of_mass=(0, 0, CENTER), inertia=inertia, client=sim.client)
        sim.add(body, forces=forces)
        sim.hold(body, free=["heave", "pitch"], velocity=(speed, 0, 0))

        def heave_and_pitch() -> tuple[float, float]:
            position, orientation = p.getBasePositionAndOrientation(body, sim.client)
            return position[2], p.getEulerFromQuaternion(orientation)[1]

        motions = record(sim, round((SETTLING + PERIODS * 2 * np.pi / met) / STEP), heave_and_pitch)
    times = STEP * np.arange(1, len(motions) + 1)
    steady = times > SETTLING
    return np.abs(harmonic(times[steady], motions[steady], met)) / amplitude / (1.0, 2 * np.pi / LENGTH)


def run(data: Path, forces: tuple) -> list[Comparison]:
    hull, tests, comparisons = hydro.Hull(wigley_iii()), table(data / "journee_wigley3" / "motions.csv"), []
    for froude, shortest in ((0.0, 0.75), (0.3, 0.0)):
        rows = tests[(tests["Fn"] == froude) & (tests["wavelength_over_L"] >= shortest)]
        lengths = rows["wavelength_over_L"]
        found = np.array(
            [
                response(hull, froude, row["wavelength_over_L"], row["wave_amplitude_cm"] / 100, forces)
                for row in rows
            ]
        )
        for (motion, column), ours, limit in zip(COLUMNS.items(), found.T, (0.08, 0.11), strict=True):
            measured = rows[column]
            score = ("greatest difference", float(np.abs(ours - measured).max()), limit)
            if froude:
                score = _peak_error(lengths, measured, ours)
            comparisons.append(
                Comparison(
                    f"Wigley III at Fn {froude:g}: {motion}",
                    SOURCE,
                    "wavelength / L",
                    LABELS[motion],
                    (lengths, measured),
                    (lengths, ours),
                    *score,
                )
            )
    return comparisons


def _peak_error(lengths: np.ndarray, measured: np.ndarray, ours: np.ndarray) -> tuple[str, float, float]:
    """A peak must be right in height, and ours must be as high where the measured one is."""
    places = lengths[measured.argmax()], lengths[ours.argmax()]
    there = ours[lengths == places[0]].max()
    error = max(abs(each / measured.max() - 1.0) for each in (ours.max(), there))
    return f"share of the peak (measured at {places[0]:g} L, found at {places[1]:g} L)", float(error), 0.25
