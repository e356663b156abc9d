"""Checks on user input. Each returns the value in its clean form, or raises `InputError` with the cure."""

import difflib
import functools
import inspect
import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError

Checked = TypeVar("Checked", bound=Callable[..., Any])
Amount = TypeVar("Amount", bound=float | tuple[float, ...] | Floats)

# In SI units a laden tanker's inertia is 1e13, and a microrobot's mass 1e-12. The forces multiply a dozen
# such numbers at most, so within these bounds none overflows.
SMALLEST, LARGEST = 1e-20, 1e20
MOST_VALUES = 10**8  # In one array: 800 MB.


class Limit(NamedTuple):
    """The range that a kind of value is kept to, and what to do about one outside it. See `core.limits`."""

    least: float
    most: float
    unit: str
    cure: str

    def check(self, name: str, value: Amount) -> Amount:
        """Return a number, or an array of them, that is known to hold no NaN."""
        if isinstance(value, tuple | np.ndarray):
            if np.size(value):
                self.check(name, float(np.min(value)))
                self.check(name, float(np.max(value)))
        elif not self.least <= value <= self.most:
            side, bound = ("least", self.least) if value < self.least else ("most", self.most)
            allowed = f"{_figure(bound)} {self.unit}".rstrip()
            raise InputError(f"{name} must be at {side} {allowed}, not {_figure(value)}. {self.cure}")
        return value


def _figure(value: float) -> str:
    if isinstance(value, int):
        return (
            f"{value:,}"
            if abs(value) < LARGEST
            else f"a number of over {value.bit_length() * 3 // 10} digits"
        )
    return f"{value:.6g}"


_UNITS = "No real quantity comes near that in SI units. Check its units, and how it was computed."
_ANY, _POSITIVE = Limit(-LARGEST, LARGEST, "", _UNITS), Limit(SMALLEST, LARGEST, "", _UNITS)
_LENGTH = Limit(0, MOST_VALUES, "", "More would fill the memory. Give fewer.")


def finite(name: str, value: object) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, int) and not isinstance(value, bool):  # It may be too large for a float.
        return float(_ANY.check(name, value))
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return _ANY.check(name, float(value))


def positive(name: str, value: object) -> float:
    number = finite(name, value)
    if number <= 0.0:
        raise InputError(f"{name} must be greater than zero, not {value!r}.")
    return _POSITIVE.check(name, number)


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
        size = value.size if isinstance(value, np.ndarray) else operator.length_hint(value)
        array = np.array(value if size <= MOST_VALUES else (), dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be numbers in rows of equal length, not {value!r:.80}.") from None
    _LENGTH.check(f"{name}: the number of values", size)
    if not (np.abs(array) <= LARGEST).all():
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds a NaN or an infinity; every value must be a finite number.")
        _ANY.check(f"{name}: each value", array)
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
