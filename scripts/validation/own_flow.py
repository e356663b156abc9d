"""Two beamy yachts over their hump, and a container ship's resistance, sinkage and trim."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh

import pybullet_hydro as hydro
from validation._rigs.seakeeping import table
from validation.comparison import Comparison

GRAVITY = 9.81
SQUATS_FROM = 0.19  # Below this Froude number the model sank by less than 3 mm.


def _towed(mesh: trimesh.Trimesh, speeds: Sequence[float], density: float, viscosity: float, forces: tuple):
    """Tow a hull that floats at rest with its z = 0 on the surface, free to sink and trim."""
    statics = hydro.hydrostatics(mesh, waterline=0.0, density=density)
    loading = {"mass": statics.displacement, "center_of_mass": statics.center_of_buoyancy}
    water = {"density": density, "kinematic_viscosity": viscosity}
    return hydro.tank.tow(mesh, speeds=speeds, forces=forces, workers=0, **loading, **water)


def _compared(
    title: str, source: str, label: str, curves: tuple[np.ndarray, np.ndarray, np.ndarray], target: float
) -> Comparison:
    froudes, measured, found = curves
    error, measure = float(np.abs(found / measured - 1).max()), "Greatest relative error"
    return Comparison(
        title, source, "Froude number", label, (froudes, measured), (froudes, found), measure, error, target
    )


def yachts(data: Path, forces: tuple) -> list[Comparison]:
    """Bare and upright. Hull 1 is the measured surface, and hull 6 is that stretched to its own draft."""
    hulls, runs = (table(data / "delft_yacht" / name) for name in ("hulls.csv", "resistance.csv"))
    comparisons = []
    for hull in hulls:
        stretch = 1.0, hull["bwl"] / hulls["bwl"][0], hull["tc"] / hulls["tc"][0]
        mesh = trimesh.load(data / "delft_yacht" / "hull.stl").apply_scale(stretch)
        froudes = runs["speed"] / np.sqrt(GRAVITY * hull["lwl"])
        chosen = (runs["sysser"] == hull["sysser"]) & (froudes > 0.24) & (froudes < 0.51)
        viscosity = 1.14e-6 - 0.027e-6 * (hull["celsius"] - 15.0)
        found = _towed(mesh, runs["speed"][chosen], 998.7, viscosity, forces).resistance
        title = f"Delft yacht {hull['sysser']:.0f}: resistance, Fn 0.25 to 0.5"
        curves = froudes[chosen], runs["newtons"][chosen], found
        comparisons.append(
            _compared(title, "Delft Systematic Yacht Hull Series", "Resistance [N]", curves, 0.2)
        )
    return comparisons


def kcs(data: Path, forces: tuple) -> list[Comparison]:
    """The measured model had a rudder, with 1.2% of its wetted area."""
    rows, length, area, density = table(data / "kcs" / "tokyo2015.csv"), 7.2786, 9.5518, 999.5
    froudes, source = rows["Fn"], "Tokyo 2015 workshop, case 2.1"
    speeds, fast = froudes * np.sqrt(GRAVITY * length), froudes > SQUATS_FROM
    mesh = trimesh.load(data / "kcs" / "hull.stl").apply_scale(length / 230.0)
    found = _towed(mesh, speeds, density, 1.27e-6, forces)
    resistance = froudes, rows["CT"], found.resistance / (0.5 * density * area * speeds**2)
    sinkage = froudes[fast], 1e3 * rows["sinkage_m_down"][fast], 1e3 * found.sinkage[fast]
    trim = froudes[fast], rows["trim_deg_bow_down"][fast], np.degrees(found.trim[fast])
    return [
        _compared("KCS: resistance", source, "Total resistance / (rho S U^2 / 2)", resistance, 0.12),
        _compared("KCS: sinkage from Fn 0.19", source, "Sinkage [mm]", sinkage, 0.3),
        _compared("KCS: trim from Fn 0.19", source, "Trim, bow down [degrees]", trim, 0.3),
    ]


def run(data: Path, forces: tuple) -> list[Comparison]:
    return [*yachts(data, forces), *kcs(data, forces)]
