"""`pybullet-hydro hydrostatics`: a hull's particulars and its stability, with no simulation."""

import argparse
import dataclasses
from pathlib import Path

import numpy as np

from pybullet_hydro.cli import options
from pybullet_hydro.cli.hydrostatics_plot import draw
from pybullet_hydro.cli.hydrostatics_table import particulars, righting_table
from pybullet_hydro.cli.output import Result
from pybullet_hydro.core.files import write_atomically
from pybullet_hydro.statics.hydrostatics import Hydrostatics, describe
from pybullet_hydro.statics.loading import put_afloat
from pybullet_hydro.statics.own_axes import in_words
from pybullet_hydro.statics.righting import gz_curve

NAME = "hydrostatics"
SUMMARY = "Print a hull's hydrostatics and righting arms, with no simulation."

_ANGLES = np.radians(np.arange(0, 181, 5))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a mesh, such as STL, OBJ, glTF, 3MF, GDF or STEP")
    condition = parser.add_mutually_exclusive_group(required=True)
    condition.add_argument(
        "--mass", type=options.positive_number, metavar="KG", help="float it freely with this mass"
    )
    condition.add_argument(
        "--waterline",
        type=options.finite_number,
        metavar="Z",
        help="hold it upright with the water at this z",
    )
    options.add_center_of_mass(parser)
    options.add_density(parser)
    options.add_mesh_options(parser)
    options.add_turn(parser)
    parser.add_argument("--gz", action="store_true", help="add the righting arms, from 0 to 180 degrees")
    options.add_plot(parser, "draw the floating hull and its righting arms")


def run(arguments: argparse.Namespace) -> Result:
    hull = options.read_hull(arguments.file, arguments, max_triangles=None)
    loading = {
        "center_of_mass": arguments.center_of_mass,
        "density": arguments.density,
        "turn": arguments.turn,
    }
    state = put_afloat(hull, waterline=arguments.waterline, mass=arguments.mass, **loading)
    found, name = describe(state, arguments.density), Path(arguments.file).name
    data = dataclasses.asdict(found)
    text = [f"Hydrostatics of {name}, in water of {arguments.density:g} kg/m^3"]
    text += [particulars(state, found), *_notes(arguments, found, hull.changes)]

    if arguments.gz or arguments.plot:
        # A listing hull is at its weakest on the side of the list.
        side = 1.0 if found.heel > -1e-6 else -1.0
        angles = side * _ANGLES + 0.0
        arms = gz_curve(hull, angles, mass=arguments.mass or found.displacement, **loading)
        arms[0] *= side  # Upright belongs to both sides, and gz_curve counts it to the positive one.
        if arguments.gz:
            data["gz"] = {"angles": angles, "arms": arms}
            text.append(righting_table(angles, arms, found))
        if arguments.plot:
            kind = arguments.plot.suffix[1:].lower()
            write_atomically(arguments.plot, draw(state, found, angles, arms, title=name, kind=kind))
    return Result(data, "\n\n".join(text))


def _notes(arguments: argparse.Namespace, found: Hydrostatics, changes: tuple[str, ...]) -> list[str]:
    notes = [f"Mesh: {change}" for change in changes]
    notes.append(f"{in_words(found.turn)} See --turn.")
    if arguments.center_of_mass is None:
        notes.append("G is the centroid, as for a uniform solid. Give --center-of-mass for the real GM.")
    if max(abs(found.heel), abs(found.trim)) > np.radians(60.0):
        notes.append("It does not float upright. If it should, check --center-of-mass and --up.")
    return ["\n".join(notes)] if notes else []
