"""How long a wave of a given period is, and how high it can stand."""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError

_STEEPEST = 0.142  # Miche: height over length, times tanh kh.
_TALLEST_WAVE = 0.78  # McCowan: height over depth.
_TALLEST_SEA = 0.6  # Significant height over depth in a saturated surf zone.


def wavenumbers(omega: Floats, depth: float, gravity: float) -> Floats:
    """Solve omega^2 = g k tanh kh for k."""
    deep = omega**2 / gravity
    if depth == math.inf:
        return deep
    target = deep * depth
    kh = target / np.sqrt(np.tanh(target))  # Eckart's estimate, within 5%.
    for _ in range(4):
        tanh = np.tanh(kh)
        kh -= (kh * tanh - target) / (tanh + kh * (1.0 - tanh**2))
    return kh / depth


def check_breaking(amplitudes: Floats, periods: Floats, depth: float, gravity: float) -> None:
    """Refuse a wave that would break, or a sea whose significant wave would, at its mean period."""
    energies = amplitudes**2
    if (energy := float(energies.sum())) == 0.0:
        return
    tallest, significant = 2.0 * float(amplitudes.sum()), math.sqrt(8.0 * energy)
    random = significant < tallest
    height, period = min(tallest, significant), energy / float((energies / periods).sum())
    k = float(wavenumbers(np.array([math.tau / period]), depth, gravity)[0])
    by_steepness = _STEEPEST * math.tau / k * math.tanh(k * depth)
    limit = min(by_steepness, (_TALLEST_SEA if random else _TALLEST_WAVE) * depth)
    if height > limit:
        what = "significant height {:.3g} m and mean period" if random else "height {:.3g} m and period"
        water = "deep water" if depth == math.inf else f"{depth:g} m of water"
        cure = "lengthen the period" if k * depth > 1.0 else "deepen the water"
        raise InputError(
            f"Waves of {what.format(height)} {period:.3g} s would break: the breaking limit in {water} "
            f"is {limit:.3g} m. Lower the height or {cure}."
        )
