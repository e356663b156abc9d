"""The body that `float` drops, from a mesh or a URDF."""

import argparse
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.cli.options import read_hull
from pybullet_hydro.cli.session import STDOUT, diverted
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.booleans import union
from pybullet_hydro.geometry.formats.load import turn_to_z
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.topology import join
from pybullet_hydro.geometry.transform import Transform, quaternion_of

_MAX_TRIANGLES = 10_000  # Five times the usual: one body can afford it, and a small GM needs it.
_HOLDING_FORCE = 1e15  # N or N m: beyond what any ship's part needs.


@dataclass(frozen=True)
class Specimen:
    """A body at the world's origin. Its solid and its centre are in the file's scaled, Z-up frame."""

    client: int
    body: int
    solid: Solid
    mass: float
    center_of_mass: Floats
    notes: tuple[str, ...]


def load_specimen(arguments: argparse.Namespace, client: int, flags: int = 0) -> Specimen:
    """`flags` are for `loadURDF`."""
    if Path(arguments.file).suffix.lower() == ".urdf":
        return _from_urdf(arguments, client, flags)
    if arguments.mass is None:
        raise InputError("A mesh has no mass of its own. Give it one with --mass KG.")
    hull = read_hull(arguments.file, arguments, max_triangles=_MAX_TRIANGLES)
    notes = [f"Mesh: {change}" for change in hull.changes]
    if arguments.center_of_mass is None:
        notes.append("Its centre of mass is the centroid, as for a uniform solid. See --center-of-mass.")
    return _from_hull(hull, arguments.mass, arguments.center_of_mass, client, notes)


def _from_hull(hull: Hull, mass: float, center: Floats | None, client: int, notes: list[str]) -> Specimen:
    center = hull._solid.centroid if center is None else np.array(center)
    body = spawn(hull, mass=mass, center_of_mass=center, client=client)
    return Specimen(client, body, hull._solid, mass, center, tuple(notes))


def _from_urdf(arguments: argparse.Namespace, client: int, flags: int) -> Specimen:
    if arguments.open_top:
        raise InputError("--open-top is for a mesh. Float the URDF's hull mesh itself, with --mass.")
    body = _load_urdf(arguments, client, flags)
    links = range(-1, p.getNumJoints(body, client))
    notes = ["Its joints are held at zero, or at their nearest limit."] * _hold_joints(body, client)
    frames = {link: com_frame(body, link, client) for link in links}
    solids = [frames[link].solid(shape.solid) for link, shape in read_shapes(client, body).items()]
    if not solids:
        raise InputError(f'"{arguments.file}" has no collision shape that could float. Add a <collision>.')
    masses = np.array([p.getDynamicsInfo(body, link, client)[0] for link in links])
    mass, center = arguments.mass or float(masses.sum()), arguments.center_of_mass
    if not mass:
        raise InputError(f'"{arguments.file}" has no mass. Give it one with --mass KG.')
    if center is None and masses.any():
        center = np.average([frame.offset for frame in frames.values()], axis=0, weights=masses)

    # PyBullet cannot move a centre of mass, holds a massless base still, and turns nothing without inertia.
    can_turn = len(links) > 1 or min(p.getDynamicsInfo(body, -1, client)[2]) > 0.0
    if arguments.center_of_mass is not None or not masses[0] or not can_turn:
        p.removeBody(body, client)
        notes.append("Its links are merged into one rigid hull, with a uniform solid's inertia.")
        return _from_hull(Hull(union(solids), max_triangles=_MAX_TRIANGLES), mass, center, client, notes)
    if arguments.mass is not None:
        _scale_masses(body, mass / masses.sum(), client)
        notes.append(f"Its links' masses, {masses.sum():.6g} kg in all, are scaled in proportion.")
    elif arguments.scale != 1.0:
        notes.append("--scale leaves its mass as it is. See --mass.")
    return Specimen(client, body, join(solids), mass, center, tuple(notes))


def _load_urdf(arguments: argparse.Namespace, client: int, flags: int) -> int:
    path = str(Path(arguments.file).expanduser().absolute())
    turn = quaternion_of(turn_to_z(arguments.up or "z")).tolist()
    with tempfile.TemporaryFile() as log:
        try:
            with diverted(STDOUT, log):
                return p.loadURDF(
                    path, (0, 0, 0), turn, flags=flags, globalScaling=arguments.scale, physicsClientId=client
                )
        except p.error:
            log.seek(0)
            said = re.split(r"b3\w+\[.*?\]:", log.read().decode(errors="replace"))
            causes = "; ".join(" ".join(each.split()) for each in said[-3:] if each.strip())
            raise InputError(
                f'PyBullet cannot load "{arguments.file}": {causes or "check its XML"}.'
            ) from None


def _hold_joints(body: int, client: int) -> bool:
    """Return whether any could move. PyBullet's own brakes slip under a large load."""
    held = False
    for joint in range(p.getNumJoints(body, client)):
        info = p.getJointInfo(body, joint, client)
        kind, low, high = info[2], info[8], info[9]
        motor = {"controlMode": p.POSITION_CONTROL, "physicsClientId": client}
        if kind in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC):
            rest = min(max(0.0, low), high) if low <= high else 0.0
            p.resetJointState(body, joint, rest, physicsClientId=client)
            p.setJointMotorControl2(body, joint, targetPosition=rest, force=_HOLDING_FORCE, **motor)
        elif kind == p.JOINT_SPHERICAL:
            force = [_HOLDING_FORCE] * 3
            p.setJointMotorControlMultiDof(body, joint, targetPosition=(0, 0, 0, 1), force=force, **motor)
        held = held or kind != p.JOINT_FIXED
    return held


def com_frame(body: int, link: int, client: int) -> Transform:
    if link == -1:
        return Transform.of(*p.getBasePositionAndOrientation(body, client))
    return Transform.of(*p.getLinkState(body, link, 0, 1, client)[:2])


def _scale_masses(body: int, factor: float, client: int) -> None:
    for link in range(-1, p.getNumJoints(body, client)):
        mass, _, moments, *_ = p.getDynamicsInfo(body, link, client)
        inertia = [factor * moment for moment in moments]
        p.changeDynamics(body, link, mass=factor * mass, localInertiaDiagonal=inertia, physicsClientId=client)
