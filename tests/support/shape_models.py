"""Small models with known solids, written as people write them."""

import itertools

import numpy as np
import pybullet as p
import trimesh
from scipy.spatial.transform import Rotation

from pybullet_hydro.bullet.shapes.read import read_shapes

_names = itertools.count()  # PyBullet caches files by path.

TILT = tuple(Rotation.from_euler("xyz", (0.3, -0.5, 1.1)).as_quat())
CATAMARAN_VOLUME = 2 * 2.0 * 0.2 * 0.3


def words(numbers):
    return " ".join(repr(float(number)) for number in numbers)


def origin(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'


def box(*size):
    return f'<box size="{words(size)}"/>'


def mesh(path, scale=(1, 1, 1)):
    return f'<mesh filename="{path}" scale="{words(scale)}"/>'


def collision(geometry, *pose, concave=False):
    flag = ' concave="yes"' if concave else ""
    return f"<collision{flag}>{origin(*pose)}<geometry>{geometry}</geometry></collision>\n"


def visual(geometry, *pose):
    return f"<visual>{origin(*pose)}<geometry>{geometry}</geometry></visual>\n"


def link(name, *content, mass=1.0, inertial=()):
    inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    weight = f'<inertial>{origin(*inertial)}<mass value="{mass}"/>{inertia}</inertial>'
    return f'<link name="{name}">\n{weight}\n{"".join(content)}</link>\n'


def joint(kind, parent, child, *pose):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'{origin(*pose)}<axis xyz="0 0.6 0.8"/><limit upper="3" effort="1" velocity="1"/></joint>\n'
    )


def write(folder, suffix, text):
    path = folder / f"model{next(_names)}{suffix}"
    path.write_text(text)
    return str(path)


def load_urdf(folder, *content, **options):
    return p.loadURDF(
        write(folder, ".urdf", f'<robot name="model">\n{"".join(content)}</robot>\n'), **options
    )


def floats():
    """Two 2 x 0.2 x 0.3 m floats, their centres 1 m apart."""
    return [trimesh.creation.box((2.0, 0.2, 0.3)).apply_translation((0, y, 0)) for y in (-0.5, 0.5)]


def catamaran():
    return trimesh.util.concatenate(floats())


def save(folder, shape, kind="stl"):
    path = folder / f"mesh{next(_names)}.{kind[:3]}"
    shape.export(path, file_type=kind)
    return str(path)


def save_groups(folder, shapes):
    """An OBJ of which PyBullet makes one hull per shape."""
    lines, count = [], 1
    for number, shape in enumerate(shapes):
        lines += [f"o part{number}", *(f"v {words(vertex)}" for vertex in shape.vertices)]
        lines += ["f {} {} {}".format(*face) for face in shape.faces + count]
        count += len(shape.vertices)
    return write(folder, ".obj", "\n".join(lines) + "\n")


def base_solid(body, **options):
    return read_shapes(0, body, **options)[-1].solid


def in_world(body, link_index, solid):
    """The solid where PyBullet says that the link is."""
    if link_index == -1:
        position, quaternion = p.getBasePositionAndOrientation(body)
    else:
        position, quaternion = p.getLinkState(body, link_index, computeForwardKinematics=1)[:2]
    return solid.transformed(Rotation.from_quat(quaternion).as_matrix(), np.array(position))


def exposed_area(shape):
    return float(np.linalg.norm(shape.solid.area_vectors, axis=1) @ shape.exposed)
