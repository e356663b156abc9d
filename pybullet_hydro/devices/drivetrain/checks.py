"""Checks on the settings of a drivetrain's parts."""

import numpy as np

from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.errors import InputError


def shaft_name(name: str, value: object) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f'{name} must be the name of a shaft, such as "crank", not {value!r:.80}.')
    return value


def two_shaft_names(name: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(
            f'{name} must be the names of two shafts, such as ("left", "right"), not {value!r:.80}.'
        )
    return tuple(shaft_name(f"Each of {name}", each) for each in value)


def torque_curve(name: str, value: object) -> tuple[tuple[float, ...], ...]:
    curve = finite_array(name, value)
    if curve.ndim != 2 or len(curve) != 2 or curve.size == 0:
        raise InputError(f"{name} must be (speeds, torques), two lists of equal length, not {value!r:.80}.")
    speeds, torques = curve
    if speeds[0] < 0.0 or speeds[-1] == 0.0 or (np.diff(speeds) <= 0.0).any():
        raise InputError(f"{name} needs speeds that rise from 0 rad/s or more, not {speeds.tolist()!r:.80}.")
    if torques.min() < 0.0 or torques[0] == 0.0:
        raise InputError(
            f"{name} needs torques that are not negative, and a first one above 0 for the engine to start, "
            f"not {torques.tolist()!r:.80}."
        )
    return tuple(map(tuple, curve.tolist()))


def gear_ratios(name: str, value: object) -> float | tuple[float, ...]:
    ratios = finite_array(name, value)
    if ratios.ndim > 1 or not ratios.any():
        raise InputError(
            f"{name} must be a number other than 0, or a list such as (0, 2, -2) for neutral, ahead and "
            f"astern, not {value!r:.80}."
        )
    return tuple(ratios.tolist()) if ratios.ndim else float(ratios)
