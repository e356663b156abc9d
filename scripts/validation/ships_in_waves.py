"""The peaks of S-175's motions at a Froude number of 0.275, and of Wigley III's added resistance."""

from pathlib import Path

import numpy as np
import trimesh

import pybullet_hydro as hydro
from validation import wigley_waves as wigley
from validation._rigs.seakeeping import table
from validation.comparison import Comparison

DENSITY, GRAVITY = 1000.0, 9.81
S175_LENGTH, S175_SCALE, S175_FROUDE = 3.5, 1 / 50, 0.275
AMPLITUDE = 0.02  # Of the Wigley hull's waves [m].


def _periods(wavelengths: np.ndarray) -> np.ndarray:
    return np.sqrt(2 * np.pi * np.asarray(wavelengths) / GRAVITY)


def added_resistance(froude: float, lengths: np.ndarray, forces: tuple) -> np.ndarray:
    """Return Wigley III's over rho g a^2 B^2 / L. Its centre of mass is lowered, or the free hull lolls."""
    hull, speed = wigley.wigley_iii(), froude * np.sqrt(GRAVITY * wigley.LENGTH)
    inertia = wigley.MASS * np.square([0.1, wigley.GYRADIUS, wigley.GYRADIUS])
    loading = {"mass": wigley.MASS, "center_of_mass": (0, 0, -0.05), "inertia": inertia, "forces": forces}
    found = hydro.tank.waves(
        hull,
        periods=_periods(wigley.LENGTH * np.asarray(lengths)),
        height=2 * AMPLITUDE,
        speed=speed,
        free=("heave", "pitch"),
        workers=0,
        **loading,
    )
    calm = hydro.tank.tow(hull, speeds=[speed], workers=0, **loading).resistance[0] if speed else 0.0
    return (found.resistance - calm) / (DENSITY * GRAVITY * (AMPLITUDE * wigley.BEAM) ** 2 / wigley.LENGTH)


def _wigley(data: Path, froude: float, forces: tuple) -> Comparison:
    rows = table(data / "journee_wigley3" / "added_resistance.csv")
    rows = rows[rows["Fn"] == froude]
    lengths, measured = rows["lambda_over_L"], rows["added_resistance"]
    found = added_resistance(froude, lengths, forces)
    ratio = float(found.max() / measured.max())
    score = ("relative error of the peak", abs(ratio - 1), 0.3)
    if not froude:  # These measurements scatter threefold.
        score = ("factor between the peaks", max(ratio, 1 / ratio), 3.0)
    return Comparison(
        f"Wigley III at Fn {froude:g}: added resistance",
        wigley.SOURCE,
        "wavelength / L",
        "added resistance / (rho g a^2 B^2 / L)",
        (lengths, measured),
        (lengths, found),
        *score,
    )


def _s175(data: Path, motion: str, heading: int, forces: tuple) -> Comparison:
    rows = np.genfromtxt(
        data / "s175" / "responses.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    rows = rows[(rows["quantity"] == motion) & (rows["heading_deg"] == heading)]
    hull = trimesh.load_mesh(data / "s175" / "hull.stl").apply_scale(S175_SCALE)
    afloat, frequencies = hydro.hydrostatics(hull, waterline=0.0), rows["omega_sqrt_L_over_g"]
    mass = DENSITY * afloat.volume
    found = hydro.tank.waves(
        hull,
        mass=mass,
        center_of_mass=(afloat.center_of_buoyancy[0], 0, 0.001),
        inertia=mass * np.square(S175_SCALE * np.array([8.331, 42, 42])),
        periods=_periods(2 * np.pi * S175_LENGTH / frequencies**2),
        height=0.01 * S175_LENGTH,
        direction=np.radians(heading),
        speed=S175_FROUDE * np.sqrt(GRAVITY * S175_LENGTH),
        free=("heave", "pitch") if heading == 180 else ("sway", "heave", "roll", "pitch"),
        forces=forces,
        workers=0,
    ).ratios[motion]
    return Comparison(
        f"S-175 in {'head' if heading == 180 else 'beam'} waves: {motion}",
        "ITTC's comparative tests, by SRI and IHI",
        "omega sqrt(L / g)",
        f"{motion} / wave {'amplitude' if motion == 'heave' else 'slope'}",
        (frequencies, rows["measured"]),
        (frequencies, found),
        "relative error of the peak",
        float(abs(found.max() / rows["measured"].max() - 1)),
        0.3,
    )


def run(data: Path, forces: tuple) -> list[Comparison]:
    return [
        *(_s175(data, *case, forces) for case in (("heave", 180), ("pitch", 180), ("heave", 90))),
        *(_wigley(data, froude, forces) for froude in (0.0, 0.2, 0.3)),
    ]
