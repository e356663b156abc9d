"""Wavefront OBJ files."""

import re
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.geometry.formats.common import (
    Contents,
    check_size,
    cut_short,
    number_rows,
    text_chunks,
    triangulate,
)

_VERTEX = re.compile(r"\n[^\S\n]*v[^\S\n]+([^\s#][^\n#]*)")
_FACE = re.compile(r"\n[^\S\n]*f[^\S\n]+([^\n#]*)")
_EITHER = re.compile(r"\n[^\S\n]*(?:v[^\S\n]+[^\s#]|(f)[^\S\n])")
_TEXTURE_AND_NORMAL = re.compile(r"/\S*")


def read_obj(path: Path) -> Contents:
    seen_faces = seen_vertices = 0
    for chunk in text_chunks(path):
        seen_faces, seen_vertices = seen_faces + chunk.count("\nf "), seen_vertices + chunk.count("\nv ")
        check_size(max(seen_faces, seen_vertices // 3))

    vertices, corners, sizes, earlier = [], [], [], 0
    for chunk in text_chunks(path):
        text = "\n" + chunk.replace("\\\n", " ")
        vertices.append(number_rows(_VERTEX.findall(text), "a vertex"))
        indices, counts = _polygons(text, earlier)
        corners.append(indices)
        sizes.append(counts)
        earlier += len(vertices[-1])
    points, counts = np.vstack(vertices), np.concatenate(sizes)
    if len(counts) and counts[-1] < 3 and not chunk.endswith("\n"):
        raise cut_short("its last face has fewer than three corners")
    return Contents(points, triangulate(points, np.concatenate(corners), counts))


def _polygons(text: str, earlier: int) -> tuple[Ints, Ints]:
    """Return the faces' vertex indices from zero, and their sizes. `earlier` vertices came before `text`."""
    lines = _FACE.findall(text)
    sizes = np.array([len(line.split()) for line in lines], np.int64)
    try:
        indices = np.array(_TEXTURE_AND_NORMAL.sub("", " ".join(lines)).split(), np.int64)
    except ValueError as error:
        raise cut_short(f"a face is not a list of whole numbers ({error})") from None
    if (indices < 0).any():  # Counted back from the latest vertex.
        is_face = np.array(_EITHER.findall(text)) == "f"
        latest = earlier + np.repeat(np.cumsum(~is_face)[is_face], sizes)
        indices = np.where(indices < 0, indices + latest + 1, indices)
    return indices - 1, sizes
