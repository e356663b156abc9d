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
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.models.files import is_model
from pybullet_hydro.statics.hydrostatics import Hydrostatics, describe
from pybullet_hydro.statics.loading import put_afloat
from pybullet_hydro.statics.own_axes import in_words
from pybullet_hydro.statics.righting import gz_curve

NAME = "hydrostatics"
SUMMARY = "Print a hull's hydrostatics and righting arms, with no simulation."

_ANGLES = np.radians(np.arange(0, 181, 5))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    parser.set_defaults(misuse=parser.error)
    condition = parser.add_mutually_exclusive_group()
    condition.add_argument(
        "--mass",
        type=options.positive_number,
        metavar="KG",
        help="float it freely with this mass (default: a model's own)",
    )
    condition.add_argument(
        "--waterline",
        type=options.finite_number,
        metavar="Z",
        help="hold it upright with the water at this z",
    )
    options.add_center_of_mass(parser)
    options.add_model_options(parser)
    options.add_density(parser)
    options.add_mesh_options(parser)
    options.add_turn(parser)
    parser.add_argument("--gz", action="store_true", help="add the righting arms, from 0 to 180 degrees")
    options.add_plot(parser, "draw the floating hull and its righting arms")


def run(arguments: argparse.Namespace) -> Result:
    hull, remarks = _read(arguments)
    loading = {
        "center_of_mass": arguments.center_of_mass,
        "density": arguments.density,
        "turn": arguments.turn,
    }
    state = put_afloat(hull, waterline=arguments.waterline, mass=arguments.mass, **loading)
    found, name = describe(state, arguments.density), Path(arguments.file).name
    data = dataclasses.asdict(found)
    text = [f"Hydrostatics of {name}, in water of {arguments.density:g} kg/m^3"]
    text += [particulars(state, found), *_notes(arguments, found, remarks)]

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


def _read(arguments: argparse.Namespace) -> tuple[Hull, list[str]]:
    """Return the hull and notes on it. A model's own mass and centre are put in place of those not given."""
    if not is_model(arguments.file):
        if arguments.mass is None and arguments.waterline is None:
            arguments.misuse("a mesh needs one of --mass and --waterline")
        hull = options.read_hull(arguments.file, arguments, max_triangles=None)
        return hull, [f"Mesh: {change}" for change in hull.changes]
    from pybullet_hydro.cli.rigid_model import read_rigid_model, shape_of

    found = read_rigid_model(arguments, needs_mass=arguments.waterline is None)
    hull, notes = shape_of(found, None)
    arguments.center_of_mass = found.inertial.center
    arguments.mass = found.inertial.mass if arguments.waterline is None else None
    return hull, notes


def _notes(arguments: argparse.Namespace, found: Hydrostatics, remarks: list[str]) -> list[str]:
    notes = [*remarks, f"{in_words(found.turn)} See --turn."]
    if arguments.center_of_mass is None:
        notes.append("G is the centroid, as for a uniform solid. Give --center-of-mass for the real GM.")
    if max(abs(found.heel), abs(found.trim)) > np.radians(60.0):
        notes.append("It does not float upright. If it should, check --center-of-mass and --up.")
    return ["\n".join(notes)] if notes else []
