"""From a path to an assembled model."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.assembly import assembled
from pybullet_hydro.models.choice import named
from pybullet_hydro.models.description import Model
from pybullet_hydro.models.documents import read_document
from pybullet_hydro.models.files import SUFFIXES, model_file
from pybullet_hydro.models.macros import expand, has_macros
from pybullet_hydro.models.mjcf.bodies import read_mjcf
from pybullet_hydro.models.resources import Resources
from pybullet_hydro.models.sdf.scopes import read_sdf
from pybullet_hydro.models.tags.gazebo import join_detachable_links
from pybullet_hydro.models.urdf import read_urdf

PathLike: TypeAlias = str | os.PathLike[str]


def read_model(
    path: PathLike,
    packages: PathLike | Iterable[PathLike] = (),
    arguments: Mapping[str, object] | None = None,
    name: str | None = None,
) -> Model:
    """The format is told by the root element, whatever the file is named. `name` picks one of its models."""
    if not isinstance(name, str | None):
        raise InputError(f"model must be the name of a model in the file, not {name!r:.80}.")
    file = model_file(_absolute("A model's path", path))
    resources, given = Resources(file, _folders(packages)), _as_text(arguments)
    try:
        root, unknown = read_document(file), list(given)
    except InputError as error:
        if file.suffix.lower() in SUFFIXES or not os.path.isfile(file):
            raise
        raise InputError(
            f'"{file}" is no URDF, xacro, SDF or MJCF model. For a mesh, use spawn(path, mass=...).'
        ) from error
    if has_macros(root):
        root, unknown = expand(file, resources, given)
    if root.tag == "robot":
        model = read_urdf(root, resources)
        named(root, {model.name: root}, name)
    elif root.tag in ("sdf", "gazebo"):
        model = read_sdf(root, resources, name)
    elif root.tag == "mujoco":
        model = read_mjcf(root, resources, name)
    else:
        raise root.error(
            "is not the root of a model, which is <robot>, <sdf> or <mujoco>. For a mesh, use spawn."
        )
    model.unused += [f'the argument "{each}", which the file does not have' for each in unknown]
    join_detachable_links(model)
    return assembled(model)


def _absolute(name: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{name} must be text or a Path, not {path!r:.80}.")
    return Path(os.path.abspath(os.path.expanduser(path)))


def _folders(packages: PathLike | Iterable[PathLike]) -> list[Path]:
    is_one = isinstance(packages, str) or not isinstance(packages, Iterable)
    listed = packages if isinstance(packages, Iterable) and not is_one else [packages]
    folders = [_absolute("Each of packages", each) for each in listed]
    for folder in folders:
        if not os.path.isdir(folder):
            raise InputError(f'packages names "{folder}", which is not a folder. Check the path.')
    return folders


def _as_text(arguments: Mapping[str, object] | None) -> dict[str, str]:
    if not isinstance(arguments, Mapping | None):
        raise InputError(f'arguments must be a dict, such as {{"namespace": "rov"}}, not {arguments!r:.80}.')
    return {
        str(name): str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (arguments or {}).items()
    }
