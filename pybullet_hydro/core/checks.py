"""Checks on user input. Each returns the value in its clean form, or raises `InputError` with the cure."""

import difflib
import functools
import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError

Checked = TypeVar("Checked", bound=Callable[..., Any])


def finite(name: str, value: object) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(name: str, value: object) -> float:
    number = finite(name, value)
    if number <= 0.0:
        raise InputError(f"{name} must be greater than zero, not {value!r}.")
    return number


def at_least(name: str, value: object, minimum: float) -> float:
    number = finite(name, value)
    if number < minimum:
        raise InputError(f"{name} must be at least {minimum:g}, not {value!r}.")
    return number


def whole_number(name: str, value: object, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def finite_array(name: str, value: object) -> Floats:
    """Return a fresh float64 copy."""
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers in rows of equal length, not {value!r:.80}.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a NaN or an infinity; every value must be a finite number.")
    return array


def vector(name: str, value: object, length: int = 3) -> tuple[float, ...]:
    array = finite_array(name, value)
    if array.shape != (length,):
        raise InputError(f"{name} must be {length} numbers, not {value!r:.80}.")
    return tuple(array.tolist())


def named_options(target: Checked) -> Checked:
    """Decorate a public function or class so that a misspelt keyword is answered with the right ones."""
    function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
    known = [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]
    label = target.__qualname__

    @functools.wraps(function)
    def checked(*args: Any, **options: Any) -> Any:
        for name in options:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"Did you mean {close[0]!r}? " if close else ""
                listed = ", ".join(known) or "none"
                raise OptionError(f"{label} has no option {name!r}. {hint}Its options are: {listed}.")
        return function(*args, **options)

    if isinstance(target, type):
        target.__init__ = checked  # type: ignore[misc]
        return target
    return cast(Checked, checked)


class OptionError(InputError, TypeError):
    """An unknown keyword: a `TypeError`, as anywhere in Python, and a `HydroError` too."""
