"""An MJCF geom as a shape with a mass."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.description import NO_MASS, Inertial, Shape
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.meshes import ellipsoid, is_empty, mesh_triangles, solid_of
from pybullet_hydro.models.mjcf.document import Document, quaternion, turning_z_to
from pybullet_hydro.models.resources import Resources

_DENSITY = 1000.0
_SIZES_NEEDED = {"sphere": 1, "capsule": 2, "cylinder": 2, "box": 3, "ellipsoid": 3}


class Geoms:
    def __init__(self, document: Document, resources: Resources) -> None:
        self._document, self._resources = document, resources
        assets = document.merged("asset")
        self._meshes = {k.get("@name") or Path(k.get("@file")).stem: k for k in assets.all("mesh")}
        self._materials = {each.get("@name"): each for each in assets.all("material")}

    def shape(self, node: Node, frame: Transform) -> Shape | None:
        """Return None for what has no volume. The geom's numbers are in `frame`."""
        kind = node.get("@type", "mesh" if node.get("@mesh") else "sphere")
        if kind in ("plane", "hfield"):
            return None
        if kind not in (*_SIZES_NEEDED, "mesh"):
            raise node.error(f'has the type "{kind:.80}". Use one of: {", ".join(_SIZES_NEEDED)}, mesh.')
        # A primitive that names a mesh is MuJoCo's fit to it. The mesh itself is truer.
        shape = self._mesh(node) if kind == "mesh" or node.get("@mesh") else self._primitive(node, kind)
        paint = node if node.get("@rgba") else self._materials.get(node.get("@material"), node)
        color = tuple(paint.numbers("@rgba", 4, default=(0.5, 0.5, 0.5, 1.0)).tolist())
        return None if is_empty(shape) else replace(shape, pose=frame.after(shape.pose), color=color)

    def _primitive(self, node: Node, kind: str) -> Shape:
        half, pose = node.sizes("@size", 1, 2, 3), self._document.pose(node)
        if node.get("@fromto") and kind != "sphere":
            start, end = node.numbers("@fromto", 6).reshape(2, 3)
            if not (length := float(np.linalg.norm(start - end))):
                raise node.error("has both ends of its fromto in one place. Move one.")
            pose = Transform(turning_z_to((start - end) / length), 0.5 * (start + end))
            half = np.array([half[0]] * (_SIZES_NEEDED[kind] - 1) + [0.5 * length])
        if len(half) < _SIZES_NEEDED[kind]:
            raise node.error(f"needs {_SIZES_NEEDED[kind]} numbers as the size of a {kind}. Add the rest.")
        if kind == "box":
            return Shape("box", 2.0 * half, pose)
        if kind == "sphere":
            return Shape("sphere", half[:1], pose)
        if kind == "ellipsoid":
            return replace(ellipsoid(half), pose=pose)
        return Shape("capsule" if kind == "capsule" else "cylinder", half[:2] * (1.0, 2.0), pose)

    def _mesh(self, geom: Node) -> Shape:
        if (name := geom.require("@mesh")) not in self._meshes:
            raise geom.error(f'names the mesh "{name:.80}", which is not among the assets. Check the name.')
        node, compiler = self._document.with_defaults(self._meshes[name], ""), self._document.compiler
        scale, pose = node.numbers("@scale", 3, default=(1.0, 1.0, 1.0)), self._document.pose(geom)
        if node.get("@vertex"):
            if len(values := node.numbers("@vertex")) % 3:
                raise node.error("needs three numbers for each vertex. Check their count.")
            try:
                shape = Shape("mesh", scale, pose, convex_hull(values))
            except MeshError as error:
                raise node.error(f"cannot be used. {error}") from None
        else:
            file = Path(node.require("@file").replace("\\", "/"))
            file = Path(file.name) if compiler.flag("@strippath") else file
            uri = str(compiler.get("@meshdir", compiler.get("@assetdir", ".")) / file)
            found = self._resources.mesh(uri, self._document.root.file)
            shape = Shape("mesh", scale, pose, found if found.path else self._resources.mesh(uri, node.file))
        if node.get("@refpos") or node.get("@refquat"):
            reference = Transform(quaternion(node, "@refquat"), node.numbers("@refpos", 3, default=(0, 0, 0)))
            shape = _referred(shape, reference.inverse())
        return shape


def _referred(shape: Shape, move: Transform) -> Shape:
    """Return a mesh that was moved before it was scaled."""
    return replace(shape, mesh=move.solid(solid_of(replace(shape, size=np.ones(3), pose=IDENTITY))))


def inertial_of(node: Node, shape: Shape) -> Inertial:
    mass, density = node.size("@mass") if node.get("@mass") else None, node.size("@density", _DENSITY)
    if (density if mass is None else mass) == 0.0:
        return NO_MASS
    try:
        solid = solid_of(shape)
    except MeshError as error:
        try:
            mesh_triangles(shape)
        except MeshError:
            raise node.error(f"takes its mass from a mesh that cannot be read: {error}") from None
        return Inertial(mass or 0.0, shape.pose.offset, NO_MASS.tensor)  # It is flat.
    if node.flag("@shellinertia"):
        density *= float(np.linalg.norm(solid.area_vectors, axis=1).sum()) / solid.volume
    return Inertial.of_solid(solid, density * solid.volume if mass is None else mass)
