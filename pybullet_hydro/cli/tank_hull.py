"""The hull that `tank` tests, with its loading, from a mesh or a model."""

import argparse
from typing import Any

import numpy as np

from pybullet_hydro.cli.options import read_hull
from pybullet_hydro.cli.rigid_model import read_rigid_model, shape_of
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.forces import defaults
from pybullet_hydro.models.files import is_model
from pybullet_hydro.statics.own_axes import about_z, chosen_turn, in_words
from pybullet_hydro.tank.model import MAX_TRIANGLES


def loaded_hull(arguments: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments that all of the tank's tests take, and notes on what was assumed."""
    inertia: Floats | None
    if is_model(arguments.file):
        found = read_rigid_model(arguments)
        hull, notes = shape_of(found, MAX_TRIANGLES)
        mass, center, inertia = found.inertial
    elif arguments.mass is None:
        raise InputError("A mesh has no mass of its own. Give it one with --mass KG.")
    else:
        hull, mass = read_hull(arguments.file, arguments, max_triangles=MAX_TRIANGLES), arguments.mass
        center, inertia, notes = arguments.center_of_mass, None, [f"Mesh: {each}" for each in hull.changes]
        if center is None:
            notes.append("Its centre of mass is the centroid, as for a uniform solid. See --center-of-mass.")
        if arguments.gyradii is None and arguments.test in ("decay", "waves"):
            notes.append("Its inertia is a uniform solid's. See --gyradii.")
    turn = chosen_turn(hull._solid, arguments.turn)
    notes.append(f"{in_words(turn)} See --turn.")
    if arguments.gyradii is not None:
        squares = np.square(arguments.gyradii)
        if 2.0 * squares.max() > 1.005 * squares.sum():
            raise InputError("No body has these --gyradii: the square of one exceeds those of the other two.")
        inertia = mass * about_z(-turn) @ np.diag(squares) @ about_z(turn)  # From the hull's own axes.
    forces = arguments.forces and getattr(defaults, f"{arguments.forces.upper()}_FORCES")
    water = {"density": arguments.density, "kinematic_viscosity": arguments.viscosity}
    return {
        "hull": hull,
        "mass": mass,
        "center_of_mass": center,
        "inertia": inertia,
        "forces": forces,
        "turn": turn,
        **water,
    }, notes
