"""Bodies made of several shapes, and the figures that a tow gives."""

import itertools

import numpy as np
import pybullet as p
import trimesh
from rig import RHO

DEEP = (0.0, 0.0, -50.0)
AXES = np.vstack([np.eye(3), -np.eye(3)])
_names = itertools.count()  # PyBullet caches files by path.


def directions(count, seed=0):
    spread = np.random.default_rng(seed).normal(size=(count, 3))
    return spread / np.linalg.norm(spread, axis=1, keepdims=True)


def drag_area(tank, body, direction, density=RHO):
    """Return Cd A from a tow at 2 m/s, and check that all of the force is against the motion."""
    tank.launch(body, 2.0 * np.asarray(direction))
    force = tank.force(body, "drag")
    np.testing.assert_allclose(np.cross(force, direction), 0.0, atol=1e-9 * np.linalg.norm(force))
    return -force @ direction / (0.5 * density * 2.0**2)


def box_silhouette(extents, direction):
    return np.prod(extents) * np.abs(direction) @ np.reciprocal(extents, dtype=float)


def block(extents, center=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(center)


def _words(numbers):
    return " ".join(repr(float(number)) for number in numbers)


def _origin(xyz, rpy):
    return f'<origin xyz="{_words(xyz)}" rpy="{_words(rpy)}"/>'


def box(*size):
    return f'<box size="{_words(size)}"/>'


def shape(geometry, xyz=(0, 0, 0), rpy=(0, 0, 0), tags=("collision",)):
    return "".join(f"<{tag}>{_origin(xyz, rpy)}<geometry>{geometry}</geometry></{tag}>" for tag in tags)


def link(*shapes, inertial=(0, 0, 0), xyz=(0, 0, 0), rpy=(0, 0, 0), joint="fixed"):
    """`inertial` turns its inertial frame, which is also off centre. The rest place it on the base."""
    return "".join(shapes), inertial, _origin(xyz, rpy), joint


def load(tank, folder, links, position=DEEP, **settings):
    text = ""
    for index, (shapes, inertial, origin, joint) in enumerate(links):
        text += (
            f'<link name="l{index}"><inertial>{_origin((0.1, 0.05, -0.02), inertial)}<mass value="100"/>'
            f'<inertia ixx="9" iyy="10" izz="11" ixy="0" ixz="0" iyz="0"/></inertial>{shapes}</link>\n'
        )
        if index:
            text += (
                f'<joint name="j{index}" type="{joint}"><parent link="l0"/><child link="l{index}"/>'
                f'{origin}<axis xyz="0 0 1"/></joint>\n'
            )
    path = folder / f"towed{next(_names)}.urdf"
    path.write_text(f'<robot name="towed">\n{text}</robot>\n')
    return tank.prepared(tank.call(p.loadURDF, str(path), position), settings)
