"""The elements of a COLLADA document, and the triangles of one of its geometries."""

from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.formats.common import (
    Contents,
    Unreadable,
    check_indices,
    cut_short,
    fan,
    from_polygons,
    from_triangles,
    strip,
)
from pybullet_hydro.geometry.formats.text import numbers, whole_numbers
from pybullet_hydro.geometry.polygons import loop_area, span

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


class Ids:
    """Finds elements by URL. Exporters repeat ids, so the kind of element counts, and the nearest wins."""

    def __init__(self, scope: Element, outer: "Ids | None" = None) -> None:
        self._outer = outer
        self._elements = {(each.tag, each.get("id")): each for each in scope.iter() if "id" in each.attrib}

    def find(self, url: str | None, *tags: str) -> Element:
        file, mark, name = (url or "").strip().rpartition("#")
        if file and mark:
            raise Unreadable(f'keeps some geometry in another file, "{file:.80}". Export it as one file.')
        for key in ((tag, each) for tag in tags for each in (name, unquote(name))):
            if key in self._elements:
                return self._elements[key]
        if self._outer is None:
            raise cut_short(f'it has no <{tags[0]}> "{name:.80}", which it refers to')
        return self._outer.find(url, *tags)


def meshes_of(geometry: Element, ids: Ids) -> list[Contents]:
    """Return a `<geometry>`'s surfaces, in its own unit. Lines and splines are left out."""
    if geometry.find("brep") is not None:
        raise Unreadable("holds B-rep surfaces, which cannot be read. Export them as a mesh, or as STEP.")
    ids = Ids(geometry, ids)
    positions: dict[Element, Floats] = {}
    found: list[Contents] = []
    for primitive in (each for each in geometry.iterfind("mesh/*") if each.tag in _SURFACES):
        if any((each.text or "").strip() for each in primitive.iter("p")):
            vertices = ids.find(_input(primitive, "VERTEX").get("source"), "vertices")
            source = ids.find(_input(vertices, "POSITION").get("source"), "source")
            if source not in positions:
                positions[source] = points_of(source, ids)
            found += _surfaces(primitive, positions[source])
    return found


def points_of(source: Element, ids: Ids) -> Floats:
    """Return the first three values of each row of a `<source>`, as its accessor lays them out."""
    accessor = source.find("technique_common/accessor")
    if accessor is None:
        return numbers(source.findtext("float_array", ""), "a coordinate").reshape(-1, 3)
    array = ids.find(accessor.get("source"), "float_array", "int_array")
    values = numbers(array.text or "", "a coordinate")[int(accessor.get("offset", 0)) :]
    params = accessor.findall("param")
    columns = [place for place, param in enumerate(params) if param.get("name")][:3]  # Others are skipped.
    if len(columns) < 3:
        if len(params) == 2:
            raise Unreadable("has positions with two coordinates. Export the hull in three dimensions.")
        columns = [0, 1, 2]
    stride = max(int(accessor.get("stride", 1)), len(params), 3)
    return values[np.arange(0, len(values) - columns[-1], stride)[:, None] + columns]


def _input(owner: Element, semantic: str) -> Element:
    found = owner.find(f"input[@semantic='{semantic}']")
    if found is None:
        raise cut_short(f"a <{owner.tag}> has no {semantic} input")
    return found


def _surfaces(primitive: Element, points: Floats) -> Iterator[Contents]:
    width = 1 + max(int(each.get("offset", 0)) for each in primitive.iterfind("input"))
    offset = int(_input(primitive, "VERTEX").get("offset", 0))

    def corners(element: Element) -> Ints:
        return whole_numbers(element.text or "")[offset::width]

    loops = [corners(each) for each in primitive.iterfind("p")]
    in_a_row = np.concatenate([np.empty(0, np.int64), *loops])
    if primitive.tag == "triangles":
        yield from_triangles(points, in_a_row)
    elif primitive.tag == "polylist":
        yield from_polygons(points, in_a_row, whole_numbers(primitive.findtext("vcount", "")))
    elif primitive.tag == "polygons":
        yield from_polygons(points, in_a_row, np.array([len(loop) for loop in loops], np.int64))
        for holed in primitive.iterfind("ph"):
            yield _with_holes(points, [corners(each) for tag in "ph" for each in holed.iterfind(tag)])
    else:
        cut = strip if primitive.tag == "tristrips" else fan
        yield from_triangles(points, np.vstack([cut(loop) for loop in loops if len(loop) >= 3]))


def _with_holes(points: Floats, loops: list[Ints]) -> Contents:
    check_indices(np.concatenate(loops), len(points))
    outline, *holes = loops
    normal = loop_area(points[outline])
    holes = [hole[::-1] if loop_area(points[hole]) @ normal > 0.0 else hole for hole in holes]
    return Contents(points, span([outline, *holes], points, normal))
