"""PLY files, text and binary, with polygons of any size."""

import itertools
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
    text_chunks,
    triangulate,
)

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


def read_ply(path: Path) -> Contents:
    lines = (line for chunk in text_chunks(path) for line in chunk.splitlines())
    order, elements = _read_header(lines)
    for element in elements:
        check_size(element.rows // 3 if element.name == "vertex" else element.rows * (element.name == "face"))
    if order:
        data = path.read_bytes()
        end = re.search(rb"end_header[ \t]*\r?\n", data)
        body = memoryview(data)[end.end() if end else len(data) :]
    else:
        # Text becomes a binary body of doubles, so that one reader serves both.
        batches = iter(lambda: list(itertools.islice(lines, 50_000)), [])
        body = memoryview(b"".join(np.array(" ".join(rows).split(), "<f8").tobytes() for rows in batches))
    found = {}
    for element in elements:
        found[element.name], used = _read_element(element, body, order or "<")
        body = body[used:]
    vertices = np.column_stack([found["vertex"][axis][0] for axis in "xyz"])
    face = found.get("face", {})
    corners, sizes = face.get("vertex_indices") or face.get("vertex_index") or (np.empty(0), np.empty(0, int))
    return Contents(vertices, triangulate(vertices, corners.astype(np.int64), sizes))


def _read_header(lines: Iterator[str]) -> tuple[str, list[_Element]]:
    rows = (line.split() for line in lines if line.strip())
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
    read: dict[str, tuple[list[float], list[int]]] = {column.name: ([], []) for column in element.properties}
    offset = 0
    try:
        for _ in range(element.rows if element.properties else 0):
            for name, code, length_code in element.properties:
                length = int(struct.unpack_from(order + length_code, body, offset)[0]) if length_code else 1
                offset += struct.calcsize(order + length_code)
                read[name][0].extend(struct.unpack_from(f"{order}{length}{code}", body, offset))
                read[name][1].append(length)
                offset += length * struct.calcsize(order + code)
    except struct.error:
        raise cut_short(f'it ends within its "{element.name}" rows') from None
    return {
        name: (np.array(values, float), np.array(sizes, int)) for name, (values, sizes) in read.items()
    }, offset
