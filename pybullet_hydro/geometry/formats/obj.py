"""Wavefront OBJ files."""

import re
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.geometry.formats.common import Contents, Unreadable, check_size, cut_short, from_polygons
from pybullet_hydro.geometry.formats.text import number_rows, text_chunks, whole_numbers

_COMMENT = re.compile(r"#.*")
_VERTEX = re.compile(r"\n[^\S\n]*v[^\S\n]+(\S.*)")
_FACE = re.compile(r"\n[^\S\n]*fo?[^\S\n]+(.*)")
_EITHER = re.compile(r"\n[^\S\n]*(?:v[^\S\n]+\S|(f)o?[^\S\n])")
_FREE_FORM = re.compile(r"\n[^\S\n]*surf[^\S\n]")
_TEXTURE_AND_NORMAL = re.compile(r"/\S*")


def read(path: Path) -> Contents:
    seen_faces = seen_vertices = 0
    for chunk in text_chunks(path):
        seen_faces, seen_vertices = seen_faces + chunk.count("\nf "), seen_vertices + chunk.count("\nv ")
        check_size(max(seen_faces, seen_vertices // 3))

    vertices, corners, sizes = [np.empty((0, 3))], [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    earlier = 0
    for chunk in text_chunks(path):
        text = "\n" + _COMMENT.sub("", chunk).replace("\\\n", " ")
        if "surf" in text and _FREE_FORM.search(text):
            raise Unreadable(
                "holds NURBS surfaces, which cannot be read. Export them as polygons, or as STEP."
            )
        vertices.append(number_rows(_VERTEX.findall(text), "a vertex"))
        indices, counts = _polygons(text, earlier)
        corners.append(indices)
        sizes.append(counts)
        earlier += len(vertices[-1])
    points, counts = np.vstack(vertices), np.concatenate(sizes)
    if len(counts) and counts[-1] < 3 and not chunk.endswith("\n"):
        raise cut_short("its last face has fewer than three corners")
    return from_polygons(points, np.concatenate(corners), counts)


def _polygons(text: str, earlier: int) -> tuple[Ints, Ints]:
    """Return the faces' vertex indices from zero, and their sizes. `earlier` vertices came before `text`."""
    lines = _FACE.findall(text)
    sizes = np.array([len(line.split()) for line in lines], np.int64)
    indices = whole_numbers(_TEXTURE_AND_NORMAL.sub("", " ".join(lines)))
    if (indices < 0).any():  # Counted back from the latest vertex.
        is_face = np.array(_EITHER.findall(text)) == "f"
        latest = earlier + np.repeat(np.cumsum(~is_face)[is_face], sizes)
        indices = np.where(indices < 0, indices + latest + 1, indices)
    return indices - 1, sizes
