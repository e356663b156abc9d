"""Mesh files as triangles, in metres."""

import hashlib
import importlib
import os
import tempfile
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.cache.disk import Arrays, cached_arrays
from pybullet_hydro.core.errors import InputError, MeshError
from pybullet_hydro.geometry.formats.common import TURNS, Contents, Unreadable, check_unpacked_size, cut_short

# For each extension, the module whose `read` parses it. A start imports only the readers that it uses.
READERS = {
    ".stl": "stl",
    ".obj": "obj",
    ".ply": "ply",
    ".off": "off",
    ".dae": "dae",
    ".gltf": "gltf",
    ".glb": "gltf",
    ".3mf": "three_mf",
    ".gdf": "gdf",
    ".step": "step",
    ".stp": "step",
}
_READERS_VERSION = 2  # Raise it whenever a reader's result changes.
_MAX_BYTES = 2 * 2**30  # Twice a text STL at the limit on triangles, and text STL is the wordiest format.
_REMEMBERED_BYTES = 32 * 2**20  # Hashing a larger file would hold up its refusal, should it be too large.


def load_triangles(
    path: str | os.PathLike[str], *, up: str | None = None, as_pybullet: bool = False
) -> tuple[Floats, Ints]:
    """Return a file's vertices and faces, with its unit and node transforms applied, turned Z-up.

    `up` is the file's upward axis, by default the format's own. `as_pybullet` ignores the format's axis,
    as PyBullet does for a URDF's mesh.
    """
    contents = read_file(path)
    return contents.vertices @ turn_to_z(up or ("z" if as_pybullet else contents.up)).T, contents.faces


def turn_to_z(up: object) -> Floats:
    """Return the rotation that brings the axis named `up` to z."""
    if not isinstance(up, str) or up.lower() not in TURNS:
        raise InputError(f'up must be "x", "y", "z", or None for the format\'s own axis, not {up!r}.')
    return TURNS[up.lower()]


def read_file(path: str | os.PathLike[str]) -> Contents:
    """Return a file's triangles in its own axes. Whatever is wrong with it raises `MeshError`."""
    try:
        contents = _read(Path(os.path.expanduser(path)))
        if not len(contents.faces):
            raise Unreadable(
                "holds no triangles. Export the hull as a surface mesh, not as points or curves."
            )
        if not np.isfinite(contents.vertices).all():
            contents = _without_stray_nans(contents)
        return contents
    except Unreadable as problem:
        raise MeshError(f'"{path}" {problem}') from None
    except OSError as error:
        raise MeshError(f'"{path}" cannot be opened: {error.strerror or error}.') from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Parsers raise nearly anything on a damaged file.
        raise MeshError(
            f'"{path}" is damaged, or not what its extension says ({type(error).__name__}: {error!s:.200}). '
            "Export it again."
        ) from error


def _read(path: Path) -> Contents:
    if not path.is_file():
        found = "is a folder, not a mesh file" if path.is_dir() else "does not exist"
        raise Unreadable(f"{found} (looked for {path.absolute()}). Check the path.")
    is_packed, size = path.suffix.lower() == ".gz", path.stat().st_size
    suffix = Path(path.stem if is_packed else path.name).suffix.lower()
    if suffix not in READERS:
        raise Unreadable(
            f"is not a kind of mesh file that can be read. Use one of: {', '.join(READERS)}; "
            "or one of those and then .gz."
        )
    if size == 0:
        raise Unreadable("is empty. Copy or export it again.")
    if size > _MAX_BYTES:
        raise Unreadable(f"is over the limit of {_MAX_BYTES // 2**30} GiB. Decimate it in a mesh editor.")
    with path.open("rb") as file:
        if file.read(40).startswith(b"version https://git-lfs"):
            raise Unreadable('is a Git LFS pointer, not the mesh itself. Run "git lfs pull".')
    kind = READERS[suffix]

    def parse() -> Contents:
        if not is_packed:
            return _parse(kind, path, path.parent)
        with tempfile.TemporaryDirectory() as folder:
            return _parse(kind, _unpack(path, Path(folder, "mesh")), path.parent)

    def arrays() -> Arrays:
        return {label: np.asarray(value) for label, value in parse()._asdict().items()}

    if kind == "gltf" or size > _REMEMBERED_BYTES:  # A glTF's geometry may lie in other files.
        return parse()
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    stored = cached_arrays("files", f"{_READERS_VERSION} {kind} {is_packed} {digest}", arrays)
    return Contents(stored["vertices"], stored["faces"], str(stored["up"]))


def _parse(kind: str, path: Path, folder: Path) -> Contents:
    read = importlib.import_module(f"{__package__}.{kind}").read
    return read(path, folder) if kind == "gltf" else read(path)


def _unpack(path: Path, target: Path) -> Path:
    import gzip
    import zlib

    try:
        with gzip.open(path) as packed, target.open("wb") as plain:
            while block := packed.read(2**22):
                check_unpacked_size(plain.tell() + len(block))
                plain.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise cut_short(f"it does not unpack as gzip ({error})") from None
    return target


def _without_stray_nans(contents: Contents) -> Contents:
    """A vertex that no face uses does no harm, whatever it holds."""
    finite = np.isfinite(contents.vertices)
    if not finite[contents.faces].all():
        raise Unreadable("has a NaN or an infinity among its coordinates. Mend it, or export it again.")
    return contents._replace(vertices=np.where(finite, contents.vertices, 0.0))
