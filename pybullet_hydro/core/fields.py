"""Checks on the fields of frozen dataclasses."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pybullet_hydro.core.checks import at_least, positive, whole_number
from pybullet_hydro.core.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def check_fields(
    settings: "DataclassInstance", check: Callable[..., Any], *names: str, **options: Any
) -> None:
    """Replace these fields of a frozen dataclass by their checked values."""
    for name in names:
        value = check(f"{type(settings).__name__}.{name}", getattr(settings, name), **options)
        object.__setattr__(settings, name, value)


def between(name: str, value: object, minimum: float, maximum: float) -> float:
    if (number := at_least(name, value, minimum)) > maximum:
        raise InputError(f"{name} can be at most {maximum:g}, not {value!r}.")
    return number


def positive_up_to(name: str, value: object, maximum: float) -> float:
    return between(name, positive(name, value), 0.0, maximum)


def count_between(name: str, value: object, minimum: int, maximum: int) -> int:
    if (number := whole_number(name, value, minimum)) > maximum:
        raise InputError(f"{name} can be at most {maximum:,}, not {number:,}.")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r:.80}.")
    return bool(value)
