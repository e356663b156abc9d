"""The body that `float` drops, from a mesh or a model."""

import argparse
from dataclasses import dataclass, field

import numpy as np

from pybullet_hydro.bullet.shapes.model_body import make_body
from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.cli.options import read_hull
from pybullet_hydro.cli.rigid_model import read_rigid_model
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.ballast import Ballast
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import join
from pybullet_hydro.geometry.transform import quaternion_of
from pybullet_hydro.models.description import Inertial
from pybullet_hydro.models.files import is_model
from pybullet_hydro.models.outfit import Outfit

_MAX_TRIANGLES = 10_000  # Five times the usual: one body can afford it, and a small GM needs it.


@dataclass(frozen=True)
class Specimen:
    """A body at the world's origin. Its solid and its centre are in the file's scaled, Z-up frame."""

    client: int
    body: int
    solid: Solid
    mass: float
    center_of_mass: Floats
    notes: tuple[str, ...]
    # Where a model's tags state its buoyancy: that over its solid's, and its centre from the centroid.
    solidity: float = 1.0
    shift: Floats = field(default_factory=lambda: np.zeros(3))
    ballast: float = 0.0  # The water in its tanks [kg], which `center_of_mass` includes.


def load_specimen(arguments: argparse.Namespace, client: int) -> Specimen:
    if is_model(arguments.file):
        return _from_model(arguments, client)
    if arguments.mass is None:
        raise InputError("A mesh has no mass of its own. Give it one with --mass KG.")
    hull = read_hull(arguments.file, arguments, max_triangles=_MAX_TRIANGLES)
    notes, center = [f"Mesh: {change}" for change in hull.changes], arguments.center_of_mass
    if center is None:
        notes.append("Its centre of mass is the centroid, as for a uniform solid. See --center-of-mass.")
    center = hull._solid.centroid if center is None else np.array(center)
    body = spawn(hull, mass=arguments.mass, center_of_mass=center, client=client)
    return Specimen(client, body, hull._solid, arguments.mass, center, tuple(notes))


def _from_model(arguments: argparse.Namespace, client: int) -> Specimen:
    found = read_rigid_model(arguments)
    outfit, notes, mass = found.outfit, found.notes, found.inertial.mass
    solid, solidity, shift = found.solid, 1.0, np.zeros(3)
    if outfit.hulls:
        solid, solidity, shift = _as_one_solid(outfit)
        notes += ("It floats as its tags state. For its shapes, see --hydrodynamics.",)
    assert solid is not None
    tanks = Inertial.total(
        Inertial(
            arguments.density * tank.volume * tank.flooded, np.array(tank.position), np.zeros((3, 3))
        ).moved(outfit.model.link(link).pose)
        for _, link, tank, _ in outfit.fittings
        if isinstance(tank, Ballast)
    )
    center = Inertial.total([found.inertial, tanks]).center
    turn = quaternion_of(outfit.model.links[0].pose.rotation).tolist()
    body = make_body(outfit, (0.0, 0.0, 0.0), turn, client)
    return Specimen(client, body, solid, mass, center, notes, solidity, shift, tanks.mass)


def _as_one_solid(outfit: Outfit) -> tuple[Solid, float, Floats]:
    """Return the stated hulls as one solid, with the solidity and the shift of the one that displaces most.

    The others are widened and moved so as to keep their own volumes and centres.
    """
    hulls = []
    for name, (settings, solid) in outfit.hulls.items():
        pose = outfit.model.link(name).pose
        center = pose.points(np.array(settings.buoyancy_center))
        hulls.append((settings.displaced_volume or 0.0, center, pose.solid(solid)))
    volume, center, largest = max(hulls, key=lambda each: each[0])
    solidity, shift, solids = volume / largest.volume, center - largest.centroid, []
    for volume, center, solid in hulls:
        stretch = np.diag(np.sqrt([volume / (solidity * solid.volume)] * 2 + [1.0]))
        solids.append(solid.transformed(stretch, center - shift - stretch @ solid.centroid))
    return join(solids), solidity, shift
