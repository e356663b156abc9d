"""PLY files, text and binary, with polygons of any size."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.formats.common import (
    Contents,
    Unreadable,
    check_size,
    cut_short,
    from_polygons,
    from_triangles,
    strip,
)
from pybullet_hydro.geometry.formats.text import filled_lines, ragged_rows, runs

_TYPES = {
    **dict(
        zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)
    ),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **dict(zip(("int64", "uint64", "float16", "float32", "float64"), "qQefd", strict=True)),
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    name: str
    code: str
    length_code: str  # Empty unless the property is a list.


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


_Columns = dict[str, tuple[Floats, Ints]]  # Per property: all its values in a row, and how many each row has.


def read(path: Path) -> Contents:
    lines = filled_lines(path)
    order, elements = _read_header(lines)
    for element in elements:
        check_size(element.rows // 3 if element.name == "vertex" else element.rows * (element.name == "face"))
    if order:
        data = path.read_bytes()
        end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r?\n|\r)", data)
        found = _read_stream(elements, memoryview(data)[end.end() if end else len(data) :], order)
    else:
        values, counts = ragged_rows(lines, "a value")
        if len(counts) == sum(element.rows for element in elements):
            found = _read_lines(elements, values, counts)
        else:  # Its rows are not one to a line, so it is read as a binary body of doubles.
            found = _read_stream(elements, memoryview(values.astype("<f8").tobytes()), "<")
    vertices = np.column_stack([found["vertex"][axis][0] for axis in "xyz"])
    if "tristrips" in found:
        corners, sizes = _corners(found["tristrips"])  # An index of -1 starts a new strip.
        pieces = np.split(corners, np.union1d(np.cumsum(sizes), np.flatnonzero(corners < 0)))
        return from_triangles(vertices, np.vstack([strip(piece[piece >= 0]) for piece in pieces]))
    return from_polygons(vertices, *_corners(found.get("face", {})))


def _corners(columns: _Columns) -> tuple[Ints, Ints]:
    if not columns:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if not (found := columns.get("vertex_indices") or columns.get("vertex_index")):
        names = ", ".join(columns)
        raise Unreadable(
            f'has faces with no "vertex_indices", only {names!r:.80}. Rename that in its header.'
        )
    corners, sizes = found
    return corners.astype(np.int64), sizes


def _read_lines(elements: list[_Element], values: Floats, counts: Ints) -> dict[str, _Columns]:
    """Read a row from each line of `counts` values. Values beyond the header's columns are ignored."""
    ends, first = np.cumsum(counts), 0
    found: dict[str, _Columns] = {}
    for element in elements:
        rows, first = slice(first, first + element.rows), first + element.rows
        at, found[element.name] = ends[rows] - counts[rows], {}
        for name, _, length_code in element.properties:
            lengths = np.ones(element.rows, np.int64)
            if length_code:
                lengths, at = values.take(at, mode="clip").astype(np.int64), at + 1
            if ((lengths < 0) | (at + lengths > ends[rows])).any():
                raise cut_short(f'one of its "{element.name}" rows has fewer values than its header lists')
            found[element.name][name], at = (runs(values, at, lengths), lengths), at + lengths
    return found


def _read_stream(elements: list[_Element], body: memoryview, order: str) -> dict[str, _Columns]:
    found = {}
    for element in elements:
        found[element.name], used = _read_element(element, body, order)
        body = body[used:]
    # A little padding is common. Room for a value on each row means that the rows were read out of step.
    fewest = min((element.rows for element in elements if element.rows), default=0)
    if len(bytes(body).strip(b"\0\x1a\r\n ")) >= max(fewest, 1):
        raise cut_short("it holds more values than its header lists")
    return found


def _read_header(lines: Iterator[str]) -> tuple[str, list[_Element]]:
    rows = map(str.split, lines)
    if next(rows, [""])[0].lower() != "ply":
        raise Unreadable('does not start with "ply", so it is no PLY file. Check its extension.')
    order = ""
    elements: list[_Element] = []
    for keyword, *words in rows:
        if keyword == "end_header":
            return order, elements
        if keyword == "format":
            order = _BYTE_ORDERS[words[0]]
        elif keyword == "element":
            elements.append(_Element(words[0], int(words[1]), []))
        elif keyword == "property":
            types, names = (words[1:3], words[3:]) if words[0] == "list" else (words[:1], words[1:])
            codes = [_TYPES[word] if order else "d" for word in types]
            elements[-1].properties.append(_Property(" ".join(names), codes[-1], "".join(codes[:-1])))
    raise cut_short("its header does not end")


def _read_element(element: _Element, body: memoryview, order: str) -> tuple[_Columns, int]:
    """Return an element's columns and its length in bytes: at a stroke if all rows are like the first."""
    first, _ = _read_rows(element._replace(rows=min(element.rows, 1)), body, order)
    lengths = {name: len(values) for name, (values, _) in first.items()}
    fields: list[tuple[str, str, tuple[int, ...]]] = []
    for name, code, length_code in element.properties:
        fields += [(f"length of {name}", order + length_code, ())] * bool(length_code)
        fields.append((name, order + code, (lengths[name],)))
    row = np.dtype(fields)
    if 0 < element.rows * row.itemsize <= len(body):
        table = np.frombuffer(body, row, element.rows)
        lists = [name for name, _, length_code in element.properties if length_code]
        if all((table[f"length of {name}"] == lengths[name]).all() for name in lists):
            columns = {
                name: (table[name].ravel().astype(np.float64), np.full(element.rows, length))
                for name, length in lengths.items()
            }
            return columns, table.nbytes
    return _read_rows(element, body, order)


def _read_rows(element: _Element, body: memoryview, order: str) -> tuple[_Columns, int]:
    columns: dict[str, tuple[list[float], list[int]]] = {
        column.name: ([], []) for column in element.properties
    }
    offset = 0
    try:
        for _ in range(element.rows if element.properties else 0):
            for name, code, length_code in element.properties:
                length = int(struct.unpack_from(order + length_code, body, offset)[0]) if length_code else 1
                offset += struct.calcsize(order + length_code)
                columns[name][0].extend(struct.unpack_from(f"{order}{length}{code}", body, offset))
                columns[name][1].append(length)
                offset += length * struct.calcsize(order + code)
    except struct.error:
        raise cut_short(f'it ends within its "{element.name}" rows') from None
    return {
        name: (np.array(values, float), np.array(sizes, int)) for name, (values, sizes) in columns.items()
    }, offset
