"""Geomview's OFF files, as text."""

import itertools
import re
from pathlib import Path

import numpy as np

from pybullet_hydro.geometry.formats.common import Contents, Unreadable, check_size, cut_short, from_polygons
from pybullet_hydro.geometry.formats.text import filled_lines, number_rows, ragged_rows, runs

# The keyword is optional. Its prefixes announce texture coordinates, colours and normals, which follow a
# vertex's position; a homogeneous coordinate; and a dimension, which comes before the counts.
_KEYWORD = re.compile(r"\s*(?:ST)?C?N?(4?)(n?)(?i:OFF)")


def read(path: Path) -> Contents:
    lines = filter(str.strip, (line.partition("#")[0] for line in filled_lines(path)))
    first = next(lines, "")
    keyword = _KEYWORD.match(first)
    words = first[keyword.end() if keyword else 0 :].split()
    if words[:1] == ["BINARY"] or (keyword and any(keyword.groups())):
        raise Unreadable(
            f'is "{first.strip():.20}", which cannot be read. Export it as plain text OFF, in 3D.'
        )
    words = words or next(lines, "").split()
    if len(words) not in (2, 3) or not all(map(str.isdecimal, words)):
        raise cut_short('it does not start with "OFF" and its numbers of vertices, faces and edges')
    vertex_count, face_count = int(words[0]), int(words[1])
    check_size(max(face_count, vertex_count // 3))

    vertices = number_rows(list(itertools.islice(lines, vertex_count)), "a vertex")
    values, counts = ragged_rows(itertools.islice(lines, face_count), "a value in a face")
    if len(vertices) < vertex_count or len(counts) < face_count:
        raise cut_short(
            f"it promises {vertex_count:,} vertices and {face_count:,} faces, but has fewer lines"
        )
    if len(next(lines, "").split()) > 3:
        raise cut_short(f"it has more than the {face_count:,} faces that it promises")
    starts = np.cumsum(counts) - counts
    sizes = values[starts].astype(np.int64)
    if ((sizes < 0) | (sizes >= counts)).any():  # Whatever follows a face's corners is its colour.
        raise cut_short("a face has fewer corners than it says")
    return from_polygons(vertices, runs(values, starts + 1, sizes).astype(np.int64), sizes)
