"""An elastic line at rest, hanging free or partly on a level seabed with no friction (Irvine, 1981)."""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.vectors import TINY

_DEEPEST_SAG = 30.0  # Of w x / 2 H. Beyond it a line hangs straight down, to rounding.
_ITERATIONS = 100


class Line(NamedTuple):
    length: float
    weight: float  # Of a metre; not negative.
    stiffness: float  # EA.


class Tension(NamedTuple):
    """A line's tension at its near end [N], and its stiffness there.

    Moving that end by dx and dz stores the further energy (along (dx + lean dz)^2 + upward dz^2) / 2.
    """

    horizontal: float
    vertical: float  # Downward on the body.
    along: float
    lean: float
    upward: float


@kernel
def catenary(line: Line, x: float, z: float, has_seabed: bool) -> Tension:
    """Return the tension at the near end, which lies `x` from the far one and `z` above it [m].

    A seabed passes through the far end.
    """
    length, weight, stiffness = line
    x = max(x, 1e-9 * length)
    if weight == 0.0 or (has_seabed and z <= 1e-12 * length):
        distance = math.hypot(x, z)
        if distance <= length:
            return Tension(0.0, 0.0, 0.0, 0.0, 0.0)
        pull = stiffness * (1.0 / length - 1.0 / distance)
        return Tension(pull * x, pull * z, stiffness / length * (x / distance) ** 2, z / x, 0.0)
    strain = 0.5 * weight * length / stiffness
    sag = _root(line, x, z, False, (min(strain, 1.0) * 1e-6, _DEEPEST_SAG))
    horizontal = 0.5 * weight * x / (sag + strain)
    vertical = 0.5 * weight * (length + z / (math.tanh(sag) + strain))
    if not has_seabed or vertical >= weight * length:
        return _stiffened(line, horizontal, vertical, length)[0]
    vertical = _lift_off(line, 0.0, z)
    if x <= length - vertical / weight:
        return Tension(0.0, vertical, 0.0, 0.0, weight)
    horizontal = _root(line, x, z, True, (1e-12 * vertical, x * stiffness / length))
    vertical = _lift_off(line, horizontal, z)
    return _stiffened(line, horizontal, vertical, vertical / weight)[0]


@kernel
def _root(line: Line, x: float, z: float, is_grounded: bool, bracket: tuple[float, float]) -> float:
    """Return the sag of a hanging line or the horizontal tension of a grounded one, by Newton's method."""
    low, high = bracket
    guess = min(max(line.weight * x, low), high) if is_grounded else 1.0
    for _ in range(_ITERATIONS):
        if is_grounded:
            vertical = _lift_off(line, guess, z)
            tension, reach = _stiffened(line, guess, vertical, vertical / line.weight)
            miss, slope = reach - x, 1.0 / tension.along
        else:
            miss, slope = _excess_length(line, x, z, guess)
        low, high = (low, guess) if miss > 0.0 else (guess, high)
        change = -miss / (slope * guess + TINY)  # In the logarithm, as the root may have any size.
        if abs(change) < 1e-11 or high - low < 1e-13 * high:
            break
        guess *= math.exp(min(change, 50.0))
        if not low < guess < high:
            guess = math.sqrt(low * high)
    return guess


@inline
def _excess_length(line: Line, x: float, z: float, sag: float) -> tuple[float, float]:
    """Return the logarithm of the length that this sag needs over the line's own, and its slope."""
    strain, sinh, tanh = 0.5 * line.weight * line.length / line.stiffness, math.sinh(sag), math.tanh(sag)
    across, up = (x * sinh / (sag + strain)) ** 2, (z * tanh / (tanh + strain)) ** 2
    slope = across * (1.0 / tanh - 1.0 / (sag + strain))
    slope += up * strain * (1.0 - tanh * tanh) / (tanh * (tanh + strain))
    return 0.5 * math.log((across + up) / line.length**2), slope / (across + up)


@inline
def _lift_off(line: Line, horizontal: float, z: float) -> float:
    """Return the vertical tension at a height z above the point where the line leaves the bed."""
    stretched, rise = 1.0 + horizontal / line.stiffness, line.weight * z
    gain = 2.0 * rise / (stretched + math.sqrt(stretched * stretched + 2.0 * rise / line.stiffness))
    return math.sqrt(gain * (gain + 2.0 * horizontal))


@kernel
def _stiffened(line: Line, horizontal: float, vertical: float, hanging: float) -> tuple[Tension, float]:
    """Return the tension with its slopes, and the x at which the line has it."""
    length, weight, stiffness = line
    below = vertical - weight * hanging
    top, foot = math.hypot(horizontal, vertical), math.hypot(horizontal, below)
    if vertical * below > 0.0:  # This form keeps its digits in a light line.
        turn = weight * hanging * (vertical + below) / (vertical * foot + below * top)
    else:
        turn = (vertical * foot - below * top) / horizontal**2
    arc, tilt = math.asinh(turn) / weight, turn * horizontal**2 / (top * foot * weight)
    coupling = -horizontal * hanging * (vertical + below) / (top * foot * (top + foot))
    upward = 1.0 / (tilt + hanging / stiffness)
    give = max(arc - tilt - coupling * coupling * upward, 0.0) + length / stiffness
    reach = length - hanging + horizontal * (arc + length / stiffness)
    return Tension(horizontal, vertical, 1.0 / give, -coupling * upward, upward), reach
