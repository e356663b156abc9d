"""A model's file as one rigid body, for `float`, `hydrostatics` and `tank`."""

import argparse
from dataclasses import dataclass, replace

import numpy as np

from pybullet_hydro.cli.options import FRESH_WATER, check_center_of_mass
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.geometry.formats.load import turn_to_z
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.geometry.repair.enclosures import assembled
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.models import rigid
from pybullet_hydro.models.description import Inertial
from pybullet_hydro.models.outfit import Outfit, fit_out, usable_solids
from pybullet_hydro.models.read import read_model


@dataclass(frozen=True)
class RigidModel:
    """All in the root link's scaled, Z-up frame."""

    outfit: Outfit
    solid: Solid | None  # The union of its shapes. Only one whose tags state its hulls may have none.
    inertial: Inertial
    notes: tuple[str, ...]


def read_rigid_model(arguments: argparse.Namespace, *, needs_mass: bool = True) -> RigidModel:
    """Unless `--density` is given, this sets it to that of the water which the file was made for."""
    if arguments.open_top:
        raise InputError("--open-top is for a mesh. Use the model's hull mesh itself, with --mass.")
    model = read_model(arguments.file, arguments.packages, dict(arguments.argument), arguments.model)
    notes: list[str] = []
    if arguments.scale != 1.0:
        notes += ["--scale leaves out its plugins, whose figures are for its own size."] * bool(model.plugins)
        notes += ["--scale leaves its mass as it is. See --mass."] * (arguments.mass is None)
        model = rigid.scaled(model, arguments.scale)
    outfit = fit_out(replace(model, is_anchored=False), arguments.hydrodynamics)
    if any(joint.kind != "fixed" for joint in model.joints):
        notes.append("Its joints are held at zero, or at their nearest limit.")
    if arguments.density is FRESH_WATER and outfit.density:
        arguments.density = outfit.density
        notes.append("The water's density is the file's. See --density.")
    model = rigid.locked(outfit.model, turn_to_z(arguments.up or "z"))
    solids = [k.pose.solid(each) for k in model.links for each in usable_solids(outfit.shapes[k.name], [])]
    if not solids and not outfit.hulls:
        cure = "Add a <collision>" + (
            ", or give --hydrodynamics visual" * any(k.visuals for k in model.links)
        )
        raise InputError(f'"{arguments.file}" has no collision shape that could float. {cure}.')
    solid, own = assembled(solids) if solids else None, model.inertial()
    if not own.mass and arguments.mass is None and needs_mass:
        raise InputError(
            f'"{arguments.file}" has no mass: no link has an <inertial> with one. Give --mass KG.'
        )
    mass = arguments.mass or own.mass or 1.0
    if own.mass and arguments.mass is not None:
        notes.append(f"Its links' masses, {own.mass:.6g} kg in all, are scaled in proportion.")
    if solid is not None and not _is_possible(own):
        notes.append("Its file gives no inertia that a body can have, so it has a uniform solid's.")
        uniform = Inertial.of_solid(solid, mass)
        model = rigid.as_uniform(model, uniform._replace(center=own.center) if own.mass else uniform)
    if model.inertial().mass:
        center = model.inertial().center if arguments.center_of_mass is None else arguments.center_of_mass
        model = rigid.with_loading(model, mass, np.array(center))
    if solid is not None:
        check_center_of_mass(arguments, solid)
    if outfit.warning:
        warn(outfit.warning)
    return RigidModel(replace(outfit, model=model), solid, model.inertial(), tuple(notes))


def shape_of(found: RigidModel, max_triangles: int | None) -> tuple[Hull, list[str]]:
    """Return its shapes as one hull, for the commands that work from a shape alone, and the notes."""
    if found.solid is None:
        raise InputError(f'"{found.outfit.model.file}" has no collision shape. Give --hydrodynamics visual.')
    hull, notes = Hull(found.solid, max_triangles=max_triangles), list(found.notes)
    if stated := sum(each.settings.displaced_volume or 0.0 for each in found.outfit.hulls.values()):
        notes.append(
            f"This is for its collision shapes, of {hull.volume:.5g} m^3, and not for its tags, which give "
            f"it {stated:.5g} m^3. `float` goes by the tags."
        )
    return hull, notes


def _is_possible(inertial: Inertial) -> bool:
    moments = np.linalg.eigvalsh(inertial.tensor)
    return bool(moments[0] > 1e-12 * moments[2] and moments[2] <= 1.005 * (moments[0] + moments[1]))
