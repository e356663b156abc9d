"""The hull that `tank` tests, with its loading, from a mesh or a URDF."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.cli.float_body import Specimen, com_frame, load_specimen
from pybullet_hydro.cli.options import read_hull
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.forces import defaults
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.tank.model import MAX_TRIANGLES


def loaded_hull(arguments: argparse.Namespace, client: int) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments that all of the tank's tests take, and notes on what was assumed."""
    if Path(arguments.file).suffix.lower() == ".urdf":
        specimen = load_specimen(arguments, client, p.URDF_USE_INERTIA_FROM_FILE)
        hull, mass = Hull(specimen.solid, max_triangles=MAX_TRIANGLES), specimen.mass
        center, inertia, notes = specimen.center_of_mass, _inertia(specimen), list(specimen.notes)
        if inertia is None and arguments.gyradii is None:
            notes.append("No body has the inertia in its file, so it has a uniform solid's. See --gyradii.")
    elif arguments.mass is None:
        raise InputError("A mesh has no mass of its own. Give it one with --mass KG.")
    else:
        hull, mass = read_hull(arguments.file, arguments, max_triangles=MAX_TRIANGLES), arguments.mass
        center, inertia, notes = arguments.center_of_mass, None, [f"Mesh: {each}" for each in hull.changes]
        if center is None:
            notes.append("Its centre of mass is the centroid, as for a uniform solid. See --center-of-mass.")
        if arguments.gyradii is None and arguments.test in ("decay", "waves"):
            notes.append("Its inertia is a uniform solid's. See --gyradii.")
    if arguments.turn:
        cosine, sine = (
            np.cos(np.radians(arguments.turn)).round(15),
            np.sin(np.radians(arguments.turn)).round(15),
        )
        turn = np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])
        hull._solid = hull._solid.transformed(turn, np.zeros(3))
        center = None if center is None else turn @ center
        inertia = None if inertia is None else turn @ inertia @ turn.T
    if arguments.gyradii is not None:
        squares = np.square(arguments.gyradii)
        if 2.0 * squares.max() > 1.005 * squares.sum():
            raise InputError("No body has these --gyradii: the square of one exceeds those of the other two.")
        inertia = mass * squares
    forces = arguments.forces and getattr(defaults, f"{arguments.forces.upper()}_FORCES")
    water = {"density": arguments.density, "kinematic_viscosity": arguments.viscosity}
    return {
        "hull": hull,
        "mass": mass,
        "center_of_mass": center,
        "inertia": inertia,
        "forces": forces,
        **water,
    }, notes


def _inertia(specimen: Specimen) -> Floats | None:
    """Return that of all its links as they lie, about their centre of mass, if a body can have it."""
    tensor = np.zeros((3, 3))
    for link in range(-1, p.getNumJoints(specimen.body, specimen.client)):
        mass, _, moments, *_ = p.getDynamicsInfo(specimen.body, link, specimen.client)
        axes, center = com_frame(specimen.body, link, specimen.client)
        arm = center - specimen.center_of_mass
        tensor += (axes * moments) @ axes.T + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    moments = np.linalg.eigvalsh(tensor)
    return tensor if moments[0] > 0.0 and moments[2] <= 1.005 * (moments[0] + moments[1]) else None
