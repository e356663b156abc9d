"""COLLADA 1.4 and 1.5 files: the scene's nodes, units and axes."""

import functools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import TURNS, Contents, Unreadable, check_size, cut_short
from pybullet_hydro.geometry.formats.dae_meshes import Ids, meshes_of
from pybullet_hydro.geometry.formats.scenes import affine, joined, walk
from pybullet_hydro.geometry.formats.text import numbers, text_chunks, whole_text
from pybullet_hydro.geometry.formats.xml_tree import parse
from pybullet_hydro.geometry.polygons import unit_vectors
from pybullet_hydro.geometry.transform import rotation_matrix

_FACE_COUNT = re.compile(r"<(?:triangles|polylist|polygons)\b[^>]*?\bcount=[\"'](\d+)")
_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9, "skew": 7}


class _Scope(NamedTuple):
    """An element, with the unit [m] and the up axis that hold within it."""

    element: Element
    unit: float
    up: str

    def entering(self, *elements: Element) -> "_Scope":
        """Return the scope of the last of these nested elements, each of which may have its own `<asset>`."""
        unit, up = self.unit, self.up
        for element in elements:
            if (stated := element.find("asset/unit")) is not None:
                unit = float(stated.get("meter", "1").replace(",", "."))
            if (axis := element.findtext("asset/up_axis", "").strip().lower()[:1]) in TURNS:
                up = axis
        return _Scope(elements[-1], unit, up)


def read(path: Path) -> Contents:
    promised = 0
    for chunk in text_chunks(path):
        promised += sum(map(int, _FACE_COUNT.findall(chunk)))
        check_size(promised)
    root = parse(whole_text(path))
    if root.tag != "COLLADA":
        raise Unreadable(f"holds a <{root.tag:.40}>, so it is no COLLADA file. Check its extension.")
    document = _Scope(root, 1.0, "y").entering(root)
    return joined(_Scene(document).placed_meshes(), document.up)


class _Scene:
    def __init__(self, document: _Scope) -> None:
        self._document, self._ids = document, Ids(document.element)
        self._libraries = {item: library for library in document.element for item in library}

    def placed_meshes(self) -> Iterator[tuple[Contents, Floats]]:
        root = self._document.element
        meshes = functools.cache(lambda geometry: meshes_of(geometry, self._ids))
        scene = root.find("library_visual_scenes/visual_scene")
        if (chosen := root.find("scene/instance_visual_scene")) is not None:
            scene = self._ids.find(chosen.get("url"), "visual_scene")
        if scene is None:
            for geometry in root.iterfind("library_geometries/geometry"):
                frame = self._frame(self._inside(self._document, geometry))
                yield from ((mesh, frame) for mesh in meshes(geometry))
            return
        top = self._inside(self._document, scene)
        for node, matrix in walk([top], functools.cache(self._children), functools.cache(self._matrix)):
            for geometry, bind_shape in self._geometries(node):
                placed = matrix @ bind_shape @ self._frame(self._inside(node, geometry))
                yield from ((mesh, placed) for mesh in meshes(geometry))

    def _inside(self, outer: _Scope, element: Element) -> _Scope:
        return outer.entering(self._libraries.get(element, element), element)

    def _frame(self, scope: _Scope) -> Floats:
        """Return the transform from a scope's unit and axes to metres and the document's axes."""
        return affine(scope.unit * TURNS[self._document.up].T @ TURNS[scope.up])

    def _children(self, node: _Scope) -> list[_Scope]:
        named = (self._ids.find(each.get("url"), "node") for each in node.element.iterfind("instance_node"))
        return [self._inside(node, child) for child in (*node.element.iterfind("node"), *named)]

    def _matrix(self, node: _Scope) -> Floats:
        steps = [_transform(each.tag, each) for each in node.element if each.tag in _TRANSFORM_SIZES]
        return self._in_metres(node, functools.reduce(np.matmul, steps, np.eye(4)))

    def _in_metres(self, scope: _Scope, matrix: Floats) -> Floats:
        frame = self._frame(scope)
        return frame @ matrix @ np.linalg.inv(frame)

    def _geometries(self, node: _Scope) -> Iterator[tuple[Element, Floats]]:
        """Yield each geometry that a node shows, with its transform. A skin is taken in its bind pose."""
        for instance in node.element:
            if instance.tag not in ("instance_geometry", "instance_controller"):
                continue
            shown, matrix = self._ids.find(instance.get("url"), instance.tag[len("instance_") :]), np.eye(4)
            for _ in range(2):  # At most a skin over a morph.
                if (skin := shown.find("skin")) is not None:
                    if (bind_shape := skin.find("bind_shape_matrix")) is not None:
                        matrix = self._in_metres(node, _transform("matrix", bind_shape))
                    shown = self._ids.find(skin.get("source"), "geometry", "controller")
                elif (morph := shown.find("morph")) is not None:
                    if numbers(morph.findtext("source/float_array", ""), "a weight").any():
                        raise Unreadable("is shaped by morph targets. Apply them, and export it again.")
                    shown = self._ids.find(morph.get("source"), "geometry")
            yield shown, matrix


def _transform(kind: str, element: Element) -> Floats:
    values = numbers(element.text or "", f"a value in a <{element.tag}>")
    if len(values) != _TRANSFORM_SIZES[kind]:
        raise cut_short(f"a <{element.tag}> has {len(values)} numbers, not {_TRANSFORM_SIZES[kind]}")
    if kind == "matrix":
        return values.reshape(4, 4)
    if kind == "translate":
        return affine(np.eye(3), values)
    if kind == "scale":
        return affine(np.diag(values))
    if kind == "rotate":  # An axis of any length, and degrees.
        half = 0.5 * math.radians(values[3]) * values[:3].any()
        return affine(rotation_matrix([*math.sin(half) * unit_vectors(values[:3]), math.cos(half)]))
    if kind == "lookat":  # From the eye, -z points at the target.
        eye, target, up = values.reshape(3, 3)
        back = unit_vectors(eye - target)
        right = unit_vectors(np.cross(up, back))
        return affine(np.column_stack([right, np.cross(back, right), back]), eye)
    # RenderMan's skew slides points along the second axis, until the first has turned by the angle.
    turned, slide = values[1:4], unit_vectors(values[4:])
    across = unit_vectors(turned - (turned @ slide) * slide)
    before = math.atan2(turned @ slide, turned @ across)
    shear = math.tan(before + math.radians(values[0])) - math.tan(before)
    return affine(np.eye(3) + shear * np.outer(slide, across))
