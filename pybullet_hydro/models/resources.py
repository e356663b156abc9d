"""Finds the files that a model names, on this machine only."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.description import MeshFile
from pybullet_hydro.models.documents import read_document

_MANIFESTS = ("package.xml", "model.config")
_ROS_TREES = "ROS_PACKAGE_PATH"
_PREFIXES = ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")  # Their packages lie in `share`.
_FOLDERS = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "SDF_PATH")
# A workspace holds repositories, which hold groups of packages: two up from a package, and three down.
_LEVELS_UP, _LEVELS_DOWN, _ANY_DEPTH = 2, 3, 64
_MOST_FOLDERS_AROUND, _MOST_FOLDERS = 5_000, 200_000
_SCHEME = re.compile(r"(?:file://)?([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
_FUEL = re.compile(r".*?/models/([^/]+)(?:/(?:\d+|tip))?(?:/files)?(/.*)?", re.IGNORECASE)


class Resources:
    """Searches the given folders, then those around the model, then those of ROS's and Gazebo's variables."""

    def __init__(self, file: Path, packages: Sequence[Path]) -> None:
        self._trees = [(folder, _ANY_DEPTH, _MOST_FOLDERS) for folder in packages]
        self._trees += [(folder, depth, _MOST_FOLDERS_AROUND) for folder, depth in _around(file)]
        self._trees += [(folder, _ANY_DEPTH, _MOST_FOLDERS) for folder in _listed(_ROS_TREES)]
        self._trees += [(folder / "share", 1, _MOST_FOLDERS) for folder in _listed(*_PREFIXES)]
        self._trees += [(folder, 1, _MOST_FOLDERS) for folder in _listed(*_FOLDERS)]
        self._indices: dict[tuple[Path, int, int], dict[str, list[Path]]] = {}

    def package(self, name: str) -> Path | None:
        """Return a package's folder. One with a manifest comes before one that only has the name."""
        named = None
        for folder in self._candidates(name):
            if os.path.isfile(folder / _MANIFESTS[0]):
                return folder
            named = named or folder
        return named

    def locate(self, uri: str, beside: Path) -> Path:
        """Return the file or folder that the file `beside` means. Raises `InputError` if there is none."""
        scheme, rest = "file", uri.replace("\\", "/")
        if match := _SCHEME.fullmatch(rest):
            scheme, rest = match[1].lower(), match[2]
        is_remote = scheme not in ("file", "package", "model")
        if is_remote:  # A model from Gazebo Fuel may have been downloaded.
            rest = "".join(fuel.groups("")) if (fuel := _FUEL.fullmatch(rest)) else ""
        for spelling in dict.fromkeys(filter(None, (rest, unquote(rest)))):
            for path in self._places(scheme, spelling, beside):
                if os.path.exists(path):
                    return path
        if is_remote:
            raise InputError(
                f'"{uri:.300}" is on a network, and nothing is fetched. Download it, and name its folder in '
                "packages= (--packages)."
            )
        if scheme == "file":
            raise InputError(f'"{uri:.300}" does not exist (looked for {beside.parent / rest[:300]}).')
        name, _, inside = rest.lstrip("/").partition("/")
        if folder := self.package(name):
            raise InputError(f'"{uri:.300}" does not exist (looked for {folder / inside[:300]}).')
        raise InputError(f'"{uri:.300}" cannot be found. {missing_package(name)}')

    def mesh(self, uri: str, beside: Path) -> MeshFile:
        """Whether a missing mesh matters is decided later."""
        try:
            return MeshFile(self.locate(uri, beside))
        except InputError as error:
            return MeshFile(None, str(error))

    def _places(self, scheme: str, path: str, beside: Path) -> Iterator[Path]:
        name, _, inside = path.lstrip("/").partition("/")
        if scheme == "file":
            yield beside.parent / path
        if scheme != "file" or not os.path.isabs(path):
            yield from (folder / inside for folder in self._candidates(name))
        # Exporters write the name of a package that was since renamed, or leave it out.
        for folder in list(beside.parents)[: _LEVELS_UP + 1]:
            yield folder / path.lstrip("/")
            if inside and scheme in ("package", "model"):
                yield folder / inside

    def _candidates(self, name: str) -> Iterator[Path]:
        for tree in self._trees:
            if tree not in self._indices:
                self._indices[tree] = _index(*tree)
            yield from self._indices[tree].get(name, ())


def missing_package(name: str) -> str:
    return (
        f'There is no package or model "{name:.80}" nearby: name a folder above it in packages= (--packages).'
    )


def _listed(*variables: str) -> list[Path]:
    return [Path(each) for name in variables for each in os.environ.get(name, "").split(os.pathsep) if each]


def _around(file: Path) -> Iterator[tuple[Path, int]]:
    """Yield the folders above a file, nearest first, and how deep to search each."""
    above = list(file.parents)
    own = next((k for k, each in enumerate(above) if os.path.isfile(each / _MANIFESTS[0])), 0)
    # These hold what has nothing to do with the model.
    shared = {Path(os.path.expanduser("~")), Path(tempfile.gettempdir()).resolve(), above[-1]}
    for level, folder in enumerate(above):
        if folder in shared:
            yield folder, int(level <= own + 1)
            return
        yield folder, _LEVELS_DOWN if level <= own + _LEVELS_UP or folder.name == "src" else 1


def _index(top: Path, depth: int, most: int) -> dict[str, list[Path]]:
    """Return the folders under `top`, shallowest first, by their own names and those in their manifests."""
    found: dict[str, list[Path]] = {}
    queue, seen = [(top, 0)], set()
    for folder, level in queue:
        try:
            status = folder.stat()
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        if (status.st_dev, status.st_ino) in seen:  # Links may lead in a circle.
            continue
        seen.add((status.st_dev, status.st_ino))
        names = {folder.name}
        for manifest in entries.keys() & _MANIFESTS:
            with contextlib.suppress(InputError):
                names.add(read_document(folder / manifest).get("name"))
        for name in names:
            found.setdefault(name, []).append(folder)
        if level < depth:
            inner = [name for name in sorted(entries) if name[0] != "." and os.path.isdir(entries[name])]
            queue += [(folder / name, level + 1) for name in inner[: max(most - len(queue), 0)]]
    return found
