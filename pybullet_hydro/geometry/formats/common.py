"""What the readers share: the size limit, text in any encoding, and polygons as triangles."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.polygons import span

MAX_TRIANGLES = 4_000_000  # Preparing this many takes a few gigabytes.
_CHUNK = 2**22  # Characters of text held at a time.


class Contents(NamedTuple):
    """A file's triangles in its own axes, with its unit and node transforms applied."""

    vertices: Floats
    faces: Ints
    up: str = "z"


class Unreadable(Exception):
    """What is wrong with a file, worded to follow its name."""


def check_size(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise Unreadable(
            f"has more than {MAX_TRIANGLES:,} triangles, which is the limit. Decimate it in a mesh editor; "
            "a few thousand are enough for a hull."
        )


def cut_short(evidence: str) -> Unreadable:
    return Unreadable(f"is truncated or damaged: {evidence}. Copy or export it again.")


def text_chunks(path: Path) -> Iterator[str]:
    """Yield a text file in pieces of whole lines, with plain newlines, whatever its encoding."""
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        file.seek(0)
        # Only names and comments hold anything but ASCII, so a wrong guess at the encoding does no harm.
        with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors="replace") as text:
            while chunk := text.read(_CHUNK):
                chunk += text.readline(_CHUNK)
                while chunk.endswith("\\\n") and (more := text.readline(_CHUNK)):
                    chunk += more
                yield chunk


def number_rows(lines: list[str], what: str) -> Floats:
    """Return the first three numbers of each line."""
    if not lines:
        return np.empty((0, 3))
    try:
        rows = np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2)
    except ValueError:
        rows = np.empty((0, 3))
    if len(rows) != len(lines):
        bad = next((line for line in lines if not _starts_with_three_numbers(line)), lines[0])
        cure = "Export it with decimal points, not commas." if "," in bad else "It may be truncated."
        raise Unreadable(f'has {what} that is not three numbers: "{bad.strip():.60}". {cure}')
    return rows


def _starts_with_three_numbers(line: str) -> bool:
    try:
        return len([float(word) for word in line.split()[:3]]) == 3
    except ValueError:
        return False


def triangulate(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Return triangles for polygons, given as all their vertex indices in a row and the size of each."""
    check_size(int(np.maximum(sizes - 2, 0).sum()))
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise cut_short(f"a face uses a vertex that is not among its {len(vertices):,}")
    starts = np.cumsum(sizes) - sizes
    faces = [np.empty((0, 3), np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = corners[starts[sizes == size, None] + np.arange(size)]
        fans = np.stack(np.broadcast_arrays(polygons[:, :1], polygons[:, 1:-1], polygons[:, 2:]), axis=2)
        if size > 3 and np.isfinite(vertices).all():
            # A fan over a concave polygon folds back on itself, and the fold would count as wetted area.
            spokes = vertices[polygons[:, 1:]] - vertices[polygons[:, :1]]
            areas = np.cross(spokes[:, :-1], spokes[:, 1:])
            normals = areas.sum(axis=1)
            folded = (np.einsum("pti,pi->pt", areas, normals) < 0.0).any(axis=1)
            faces += [span([polygons[i]], vertices, normals[i]) for i in np.flatnonzero(folded)]
            fans = fans[~folded]
        faces.append(fans.reshape(-1, 3))
    return np.vstack(faces)
