"""`load`: a robot's description file as a body in the water."""

from collections.abc import Iterable, Mapping

from numpy.typing import ArrayLike

from pybullet_hydro.bullet.api.clients import Client, client_id
from pybullet_hydro.bullet.shapes.model_body import make_body
from pybullet_hydro.bullet.shapes.spawn import unit_quaternion
from pybullet_hydro.control.controller import notice_new_bodies
from pybullet_hydro.core.checks import named_options, vector
from pybullet_hydro.core.errors import warn
from pybullet_hydro.models.outfit import Hydrodynamics, fit_out
from pybullet_hydro.models.read import PathLike, read_model


@named_options
def load(
    path: PathLike,
    *,
    model: str | None = None,
    position: ArrayLike = (0, 0, 0),
    orientation: ArrayLike = (0, 0, 0, 1),
    packages: PathLike | Iterable[PathLike] = (),
    arguments: Mapping[str, object] | None = None,
    hydrodynamics: Hydrodynamics = "auto",
    client: Client = 0,
) -> int:
    """Load a URDF, xacro, SDF or MJCF model, and return its body's id.

    A controller, attached before or after, knows its settings, and has its thrusters and fins in `mounts`.
    Nothing is fetched from a network. A xacro file is a program: load only those that you trust.

    Args:
        path: The model's file, or its folder.
        model: Which to load, by its name, from an SDF world or an MJCF scene that holds several.
        position, orientation: Of its root link's frame [m], and a quaternion (x, y, z, w).
        packages: Folders to search, at any depth, for `package://`, `model://` and `$(find ...)`. The folders
            around the file, and those in ROS's and Gazebo's variables, are searched too.
        arguments: xacro's, by name.
        hydrodynamics: "auto" takes the buoyancy and the coefficients in the file's tags if it has any, and is
            otherwise "collision". That and "visual" work from those shapes.
        client: A client id or a `BulletClient`.
    """
    number, place = client_id(client), vector("load's position", position)
    turn = unit_quaternion("load's orientation", orientation)
    outfit = fit_out(read_model(path, packages, arguments, model), hydrodynamics)
    if outfit.warning:  # Before there is a body, since a warning may be raised as an error.
        warn(outfit.warning)
    body = make_body(outfit, place, turn, number)
    notice_new_bodies(number)
    return body
