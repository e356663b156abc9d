"""3MF packages: the items of the build, from one model part or, by the production extension, several."""

import functools
import re
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import (
    Contents,
    Unreadable,
    check_size,
    check_unpacked_size,
    cut_short,
    from_triangles,
)
from pybullet_hydro.geometry.formats.scenes import affine, joined, walk
from pybullet_hydro.geometry.formats.text import numbers, whole_numbers
from pybullet_hydro.geometry.formats.xml_tree import parse

_METRES = {
    "micron": 1e-6,
    "millimeter": 1e-3,
    "centimeter": 1e-2,
    "inch": 0.0254,
    "foot": 0.3048,
    "meter": 1.0,
}
_USUAL_PART = "3D/3dmodel.model"
_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"
_TRIANGLE = re.compile(rb"[<:]triangle\s")
# What extensions add to an object's shape. Colours, textures and slices leave it as it is.
_OTHER_SHAPES = ("mesh/beamlattice", "mesh/mirrormesh", "booleanshape", "displacementmesh", "levelset")


class _Model(NamedTuple):
    root: Element
    unit: float  # [m]
    objects: dict[str | None, Element]


class _Use(NamedTuple):
    """An `<item>` or a `<component>`, and the name of the part that it stands in."""

    element: Element
    part: str

    @property
    def target_part(self) -> str:
        return self.element.get(_PATH, self.part)


def read(path: Path) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(sum(each.file_size for each in archive.infolist()))
            return _Package(archive).build()
    except zipfile.BadZipFile as error:
        raise cut_short(f"its ZIP archive does not open ({error})") from None


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {_plain(name): name for name in archive.namelist()}
        self._model = functools.cache(self._read_model)

    def build(self) -> Contents:
        links = list(parse(self._read("_rels/.rels"))) if "_rels/.rels" in self._names else []
        targets = (each.attrib["Target"] for each in links if each.get("Type", "").endswith("/3dmodel"))
        first = next(targets, _USUAL_PART)
        items = [_Use(each, first) for each in self._model(first).root.iterfind("build/item")]
        mesh = functools.cache(_mesh)
        return joined(
            (mesh(self._object(use), self._model(use.target_part).unit), matrix)
            for use, matrix in walk(items, self._components, functools.cache(self._matrix))
        )

    def _read(self, part: str) -> bytes:
        if _plain(part) not in self._names:
            raise cut_short(f'it has no part "{part:.80}"')
        return self._archive.read(self._names[_plain(part)])

    def _read_model(self, part: str) -> _Model:
        data = self._read(part)
        check_size(sum(1 for _ in _TRIANGLE.finditer(data)))
        root = parse(data)
        objects = {each.get("id"): each for each in root.iterfind("resources/object")}
        return _Model(root, _METRES[root.get("unit", "millimeter")], objects)

    def _object(self, use: _Use) -> Element:
        objects, name = self._model(use.target_part).objects, use.element.get("objectid")
        if name not in objects:
            raise cut_short(f"it has no object {name!s:.20}, which it refers to")
        return objects[name]

    def _components(self, use: _Use) -> list[_Use]:
        return [_Use(each, use.target_part) for each in self._object(use).iterfind("components/component")]

    def _matrix(self, use: _Use) -> Floats:
        if "transform" not in use.element.attrib:
            return np.eye(4)
        rows = numbers(use.element.attrib["transform"], "a value in a transform").reshape(4, 3)
        return affine(rows[:3].T, self._model(use.part).unit * rows[3])


def _plain(part: str) -> str:
    return unquote(part).lstrip("/").lower()


def _mesh(solid: Element, unit: float) -> Contents:
    if solid.get("type") in ("support", "solidsupport"):  # Broken off after printing.
        return Contents(np.empty((0, 3)), np.empty((0, 3), np.int64))
    for tag in _OTHER_SHAPES:
        if (found := solid.find(tag)) is not None:
            raise Unreadable(f"has a <{found.tag}>, which cannot be read. Export it as a plain mesh.")
    points = " ".join(each.attrib[axis] for each in solid.iterfind("mesh/vertices/vertex") for axis in "xyz")
    triangles = solid.iterfind("mesh/triangles/triangle")
    corners = " ".join(each.attrib[corner] for each in triangles for corner in ("v1", "v2", "v3"))
    return from_triangles(unit * numbers(points, "a coordinate").reshape(-1, 3), whole_numbers(corners))
