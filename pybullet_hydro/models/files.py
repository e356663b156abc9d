"""Which file a model's folder means, and which files are models."""

import os
import re
from pathlib import Path

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.documents import read_document

SUFFIXES = (".urdf", ".xacro", ".sdf", ".world", ".mjcf", ".xml")
_CONFIG = "model.config"
_USUAL_FOLDERS = ("", "robots", "urdf", "xacro", "sdf", "mjcf", "models/*")


def is_model(path: str | os.PathLike[str]) -> bool:
    """Return whether a path is meant as a model, and not as a mesh."""
    given = Path(path).expanduser()
    return given.suffix.lower() in SUFFIXES or given.name == _CONFIG or os.path.isdir(given)


def model_file(path: Path) -> Path:
    """Return the file itself, the one that a folder's `model.config` names, or a folder's only model."""
    if path.name == _CONFIG:
        path = path.parent
    if not os.path.isdir(path):
        return path
    if (path / _CONFIG).is_file() and (listed := read_document(path / _CONFIG).all("sdf")):
        newest = max(listed, key=lambda node: [int(k) for k in re.findall(r"\d{1,9}", node.get("@version"))])
        return path / newest.require("")
    for folder in _USUAL_FOLDERS:
        files = sorted(path.glob(f"{folder}/*".lstrip("/")))
        files = [each for each in files if each.suffix.lower() in SUFFIXES and each.name != "package.xml"]
        if len(files) == 1:
            return files[0]
        if files:
            names = ", ".join(str(each.relative_to(path)) for each in files[:8])
            raise InputError(f'The folder "{path}" holds more than one model file: {names}. Name one.')
    raise InputError(
        f'The folder "{path}" holds no {_CONFIG}, and no URDF, xacro, SDF or MJCF file. Name one.'
    )
