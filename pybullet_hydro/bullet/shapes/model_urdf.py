"""A model as a plain URDF that PyBullet is sure to read, with meshes that were written for it."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.shapes.primitives import nearest_to_identity
from pybullet_hydro.bullet.shapes.stored_files import stored, stored_hulls
from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.topology import components, groups
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.models.description import Inertial, Joint, Link, MeshFile, Model, Shape
from pybullet_hydro.models.meshes import mesh_triangles

_GREY = (0.7, 0.7, 0.7, 1.0)
_MOST_HULLS = 256  # More pieces than this in an OBJ are loose faces, not a convex decomposition.
_FAR = 1e9  # Stands for no limit on one side of a joint.
_STL_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def principal_axes(inertial: Inertial) -> tuple[Floats, Floats]:
    """Return the principal moments, and their axes as columns, as near to the link's as can be."""
    tensor, axes = inertial.tensor, np.eye(3)
    if np.abs(tensor - np.diag(np.diag(tensor))).max() > 1e-9 * np.abs(tensor).max():
        axes = nearest_to_identity(np.linalg.eigh(tensor)[1])
    return np.maximum(np.diag(axes.T @ tensor @ axes), 0.0), axes


def write_urdf(model: Model) -> Path:
    robot = Element("robot", name=model.name[:60] or "model")
    for link in model.links:
        _add_link(SubElement(robot, "link", name=link.name), link)
    for joint in model.joints:
        _add_joint(SubElement(robot, "joint", name=joint.name), joint, model)
    indent(robot)  # PyBullet fails on long lines.
    return stored(tostring(robot, encoding="utf-8") + b"\n", ".urdf")


def _add_link(element: Element, link: Link) -> None:
    """The moments are set after loading, since PyBullet drops those that it finds implausible."""
    inertial = SubElement(element, "inertial")
    _add_origin(inertial, Transform(principal_axes(link.inertial)[1], link.inertial.center))
    SubElement(inertial, "mass", value=_text(link.inertial.mass))
    SubElement(inertial, "inertia", ixx="1", iyy="1", izz="1", ixy="0", ixz="0", iyz="0")
    if link.friction is not None:
        SubElement(SubElement(element, "contact"), "lateral_friction", value=_text(link.friction))
    for shape in (each for each in link.collisions if each.collides):
        if (file := _collision_file(shape) if shape.kind == "mesh" else Path()) is not None:
            _add_shape(SubElement(element, "collision"), shape, file)
    for shape in link.visuals:
        visual, original = SubElement(element, "visual"), _painted_file(shape)
        file = original or (stored(_stl(*mesh_triangles(shape)), ".stl") if shape.kind == "mesh" else Path())
        geometry = _add_shape(visual, shape, file)
        if original:
            geometry.set("scale", _text(shape.size))
        if shape.color or not original:
            color = _text(np.clip(shape.color or _GREY, 0.0, 1.0))
            SubElement(SubElement(visual, "material", name=color), "color", rgba=color)


def _add_shape(element: Element, shape: Shape, file: Path) -> Element:
    _add_origin(element, shape.pose)
    if shape.kind == "mesh":
        attributes = {"filename": str(file)}
    elif shape.kind == "box":
        attributes = {"size": _text(shape.size)}
    else:
        attributes = dict(zip(("radius", "length"), map(_text, shape.size), strict=False))
    return SubElement(SubElement(element, "geometry"), shape.kind, attributes)


def _add_joint(element: Element, joint: Joint, model: Model) -> None:
    parent, child = model.link(joint.parent).pose, model.link(joint.child).pose
    is_free = joint.lower == -math.inf and joint.upper == math.inf
    element.set("type", "continuous" if joint.kind == "revolute" and is_free else joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _add_origin(element, parent.inverse().after(child))
    if joint.kind in ("revolute", "prismatic"):
        SubElement(element, "axis", xyz=_text((joint.axis @ child.rotation).round(15)))
        lower, upper = (0.0, -1.0) if is_free else (max(joint.lower, -_FAR), min(joint.upper, _FAR))
        limits = {"lower": lower, "upper": upper, "effort": joint.effort, "velocity": joint.velocity}
        SubElement(element, "limit", {name: _text(value) for name, value in limits.items()})
        SubElement(element, "dynamics", damping=_text(joint.damping), friction=_text(joint.friction))


def _add_origin(element: Element, pose: Transform) -> None:
    """The yaw is taken out first, so that the angles stay exact at a pitch of 90 degrees."""
    x, y, z = pose.rotation.round(15)
    yaw = math.atan2(y[0], x[0])
    x, y = math.cos(yaw) * x + math.sin(yaw) * y, math.cos(yaw) * y - math.sin(yaw) * x
    angles = math.atan2(-y[2], y[1]), math.atan2(-z[0], x[0]), yaw
    SubElement(element, "origin", xyz=_text(pose.offset), rpy=_text(angles))


def _text(values: ArrayLike) -> str:
    return " ".join(map(repr, (np.ravel(values) + 0.0).tolist()))


def _obj_path(shape: Shape) -> Path | None:
    path = shape.mesh.path if isinstance(shape.mesh, MeshFile) and not shape.mesh.submesh else None
    return path if path and path.suffix.lower() == ".obj" else None


def _painted_file(shape: Shape) -> Path | None:
    """Return an OBJ that has materials: the one format whose textures PyBullet draws."""
    path = _obj_path(shape)
    return path if path and path.suffix == ".obj" and b"mtllib" in path.read_bytes() else None


def _collision_file(shape: Shape) -> Path | None:
    """Return an OBJ of the mesh's convex hull; of an OBJ's, one for each piece. None if all are flat."""
    vertices, faces = mesh_triangles(shape)
    pieces = [faces]
    if _obj_path(shape):
        labels = components(len(vertices), faces[:, :2].ravel(), faces[:, 1:].ravel())[faces[:, 0]]
        pieces = [faces[each] for each in groups(labels)]
    for attempt in (pieces[: _MOST_HULLS + 1], [faces]):
        try:
            hulls = [convex_hull(vertices[np.unique(piece)]) for piece in attempt]
        except MeshError:
            continue
        if len(hulls) <= _MOST_HULLS:
            return stored_hulls(hulls)
    return None


def _stl(vertices: Floats, faces: Ints) -> bytes:
    records, corners = np.zeros(len(faces), _STL_RECORD), vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    records["corners"] = corners
    records["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    return bytes(80) + len(faces).to_bytes(4, "little") + records.tobytes()
