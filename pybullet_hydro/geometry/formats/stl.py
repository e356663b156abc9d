"""STL files, binary and text."""

import re
from pathlib import Path

import numpy as np
import webencodings

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import Contents, check_size, cut_short
from pybullet_hydro.geometry.formats.text import ENCODING, number_rows, text_chunks

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])
_VERTEX = re.compile(r"\n[^\S\n]*vertex[^\S\n]+(\S.*)")
_LAST_WORDS = re.compile(r"end ?solid.*[\s\x00\x1a]*\Z")


def read(path: Path) -> Contents:
    with path.open("rb") as file:
        start = file.read(1024)
    count, room = int.from_bytes(start[80:84], "little"), path.stat().st_size - _HEADER_BYTES
    # Many binary files start with "solid" too, so the length and the bytes decide, not that word.
    words = webencodings.decode(start, ENCODING)[0].lower()
    if "solid" in words and "\0" not in words and room != count * _FACET.itemsize:
        vertices = _read_text(path)
    else:
        if count == 0 and room % _FACET.itemsize == 0:  # Writers that stream never go back to fill it in.
            count = room // _FACET.itemsize
        if room < count * _FACET.itemsize:
            held = max(room, 0) // _FACET.itemsize
            raise cut_short(f"as a binary STL it promises {count:,} triangles, but has room for {held:,}")
        check_size(count)
        with np.errstate(invalid="ignore"):  # NaNs are refused later, by name.
            vertices = np.fromfile(path, _FACET, count, offset=_HEADER_BYTES)["corners"].astype(np.float64)
    return Contents(vertices.reshape(-1, 3), np.arange(vertices.size // 3).reshape(-1, 3))


def _read_text(path: Path) -> Floats:
    corners, loops, ending = 0, 0, ""
    for chunk in text_chunks(path):
        corners += chunk.count("vertex") + chunk.count("VERTEX")
        loops += chunk.count("endloop") + chunk.count("ENDLOOP")
        check_size(corners // 3)
        ending = (ending + chunk)[-4096:]
    if not _LAST_WORDS.search(ending.lower()):
        raise cut_short('it does not end with "endsolid"')
    pieces = [number_rows(_VERTEX.findall("\n" + chunk.lower()), "a vertex") for chunk in text_chunks(path)]
    vertices = np.vstack(pieces)
    if len(vertices) % 3 or (loops and len(vertices) != 3 * loops):
        raise cut_short("a facet does not have three vertices")
    return vertices
