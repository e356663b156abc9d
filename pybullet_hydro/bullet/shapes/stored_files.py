"""Files that are written for PyBullet to read."""

import functools
import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pybullet_hydro.core.files import write_atomically
from pybullet_hydro.geometry.solid import Solid


def stored(content: bytes, suffix: str) -> Path:
    """Files are named by their content, since PyBullet remembers a mesh by its path."""
    path = Path(_folder().name, hashlib.sha256(content).hexdigest()[:32] + suffix)
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(path, content)
    return path


def stored_hulls(hulls: Iterable[Solid]) -> Path:
    """Return an OBJ of which PyBullet makes one convex collider for each solid."""
    lines, first = [], 1
    for index, hull in enumerate(hulls):
        lines += [f"o hull_{index}", *("v {!r} {!r} {!r}".format(*each) for each in hull.vertices.tolist())]
        lines += ["f {} {} {}".format(*each) for each in (hull.faces + first).tolist()]
        first += len(hull.vertices)
    return stored("\n".join([*lines, ""]).encode(), ".obj")


@functools.cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    """It lasts as long as the process, since `getVisualShapeData` gives out its paths."""
    return tempfile.TemporaryDirectory(prefix="pybullet-hydro-", ignore_cleanup_errors=True)
