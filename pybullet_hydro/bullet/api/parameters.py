"""What the water needs of PyBullet's gravity and time step."""

import math
from collections.abc import Mapping

from pybullet_hydro.core.errors import HydroError

_PLUMB = 1e-6  # How far gravity may lean [rad].


def up_axis_of(parameters: Mapping[str, float]) -> str | None:
    """Return the up axis that gravity implies, "y" or "z"; None if there is no gravity."""
    gravity = _gravity(parameters)
    return ("y" if -gravity[1] > abs(gravity[2]) else "z") if any(gravity) else None


def checked_gravity_and_step(parameters: Mapping[str, float], up: str) -> tuple[float, float]:
    gravity = _gravity(parameters)
    strength = math.hypot(*gravity)
    leaning = [each + strength * (name == up) for name, each in zip("xyz", gravity, strict=True)]
    if not math.hypot(*leaning) <= _PLUMB * strength < math.inf:
        raise HydroError(f"PyBullet's gravity is {gravity}, {_gravity_problem(gravity, up)}")
    if not 0.0 < parameters["fixedTimeStep"] < math.inf:
        raise HydroError(f"PyBullet's time step is {parameters['fixedTimeStep']}; set a positive one.")
    return strength, parameters["fixedTimeStep"]


def _gravity_problem(gravity: tuple[float, ...], up: str) -> str:
    strongest = max(range(3), key=lambda axis: abs(gravity[axis]))
    axis, is_positive = "xyz"[strongest], gravity[strongest] > 0.0
    if axis == "z" and is_positive:
        return (
            "so its world has z down, as in north-east-down (NED), and the water needs z or y up. "
            f"Call p.setGravity(0, 0, {-gravity[2]:g}), and negate y and z to go to and from NED."
        )
    if axis == "y" and is_positive:
        return f"so its world has y down, and the water needs z or y up. Make gravity point along -{up}."
    other = f', or give each Water up="{axis}"' * (axis not in ("x", up))
    return f"but the water's up axis is {up}, so gravity must point along -{up}. Set it so{other}."


def _gravity(parameters: Mapping[str, float]) -> tuple[float, ...]:
    return tuple(parameters[f"gravityAcceleration{axis}"] for axis in "XYZ")
