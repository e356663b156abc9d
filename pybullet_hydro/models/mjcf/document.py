"""An MJCF document with its includes in place, its compiler's settings and its classes of defaults."""

import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.transform import Transform, rotation_matrix
from pybullet_hydro.models.description import rotation_about
from pybullet_hydro.models.documents import Node, read_document

_ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
_MOST_FILES = 200
_MAIN = "main"


class Document:
    def __init__(self, root: Node) -> None:
        self.root = root
        _include(root, root.file.parent, {root.file.resolve()})
        self.compiler = self.merged("compiler")
        self.radians_per_unit = 1.0 if self.compiler.get("@angle") == "radian" else math.pi / 180.0
        self._classes: dict[str, dict[str, dict[str, str]]] = {_MAIN: {}}
        for node in root.all("default"):
            self._add_class(node, node.get("@class", _MAIN), _MAIN)
            self._classes[_MAIN] = self._classes[node.get("@class", _MAIN)]

    def merged(self, tag: str) -> Node:
        """Return a section that may stand several times, as one."""
        nodes = self.root.all(tag)
        attributes = {name: value for node in nodes for name, value in node.attributes.items()}
        children = [child for node in nodes for child in node.children]
        return replace(nodes[0] if nodes else self.root, tag=tag, attributes=attributes, children=children)

    def with_defaults(self, node: Node, inherited: str) -> Node:
        name = node.get("@class") or inherited or _MAIN
        if name not in self._classes:
            raise node.error(f'has the class "{name:.80}", which no <default> defines. Check the name.')
        return replace(node, attributes=_overlaid(self._classes[name].get(node.tag, {}), node.attributes))

    def pose(self, node: Node) -> Transform:
        return Transform(self._rotation(node), node.numbers("@pos", 3, default=(0.0, 0.0, 0.0)))

    def _rotation(self, node: Node) -> Floats:
        if node.get("@axisangle"):
            values = node.numbers("@axisangle", 4)
            return rotation_about(_unit(node, values[:3]), values[3] * self.radians_per_unit)
        if node.get("@euler"):
            rotation, sequence = np.eye(3), self.compiler.get("@eulerseq", "xyz")
            if len(sequence) != 3 or set(sequence) - set("xyzXYZ"):
                raise self.compiler.error("needs three of x, y, z, X, Y and Z as its eulerseq.")
            for letter, angle in zip(
                sequence, node.numbers("@euler", 3) * self.radians_per_unit, strict=True
            ):
                turn = rotation_about(np.eye(3)["xyz".index(letter.lower())], angle)
                # Capitals are fixed axes.
                rotation = rotation @ turn if letter.islower() else turn @ rotation
            return rotation
        if node.get("@xyaxes"):
            x, y = node.numbers("@xyaxes", 6).reshape(2, 3)
            x, z = _unit(node, x), _unit(node, np.cross(x, y))
            return np.column_stack([x, np.cross(z, x), z])
        if node.get("@zaxis"):
            return turning_z_to(node.direction("@zaxis"))
        return quaternion(node, "@quat")

    def _add_class(self, node: Node, name: str, parent: str) -> None:
        own = self._classes[name] = dict(self._classes.get(name, self._classes[parent]))
        for child in node.children:
            own[child.tag] = _overlaid(own.get(child.tag, {}), child.attributes)
        for child in node.all("default"):
            self._add_class(child, child.require("@class"), name)


def quaternion(node: Node, key: str) -> Floats:
    """Return the rotation of a quaternion that has w first."""
    return rotation_matrix(np.roll(_unit(node, node.numbers(key, 4, default=(1.0, 0.0, 0.0, 0.0))), -1))


def turning_z_to(direction: Floats) -> Floats:
    """Return the least rotation that does."""
    axis = np.cross((0.0, 0.0, 1.0), direction)
    sine = float(np.linalg.norm(axis))
    return rotation_about(axis / sine if sine > 1e-12 else np.eye(3)[0], math.atan2(sine, direction[2]))


def _unit(node: Node, vector: Floats) -> Floats:
    if not (length := np.linalg.norm(vector)):
        raise node.error("has an orientation with an axis or a quaternion of no length. Check its numbers.")
    return vector / length


def _overlaid(defaults: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """An orientation replaces one of any form, and a short size only the first numbers of its default."""
    is_turned = any(form in own for form in _ORIENTATIONS)
    merged = {k: value for k, value in defaults.items() if not (is_turned and k in _ORIENTATIONS)} | own
    if "size" in own:
        sizes = own["size"].split()
        merged["size"] = " ".join(sizes + defaults.get("size", "").split()[len(sizes) :])
    return merged


def _include(root: Node, folder: Path, seen: set[Path]) -> None:
    """Put each included file's elements in the place of its `<include>`. MuJoCo takes a file only once."""
    for node in [root, *root.descendants()]:
        for include in node.all("include"):
            name = include.require("@file")
            file = next((k for k in (folder / name, include.file.parent / name) if os.path.isfile(k)), None)
            if file is None:
                raise include.error(f'names "{name:.300}", which does not exist. Check the path.')
            if file.resolve() in seen or len(seen) > _MOST_FILES:
                raise include.error(
                    f'brings in "{file}" a second time, as in a cycle, or past the limit of '
                    f"{_MOST_FILES} files. Remove it."
                )
            seen.add(file.resolve())
            _include(inner := read_document(file), folder, seen)
            index = node.children.index(include)
            node.children[index : index + 1] = inner.children
