"""From a wave spectrum to a few components that stand for it."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.errors import InputError

# In peak frequencies. Under 1e-8 of the variance lies below the first, and under 0.5% above the second.
_JONSWAP_RANGE = (0.5, 4.0)
_SAMPLES = 1024  # Of a spectrum or a spreading function, for its integral.
_JITTER = 0.6  # Of a band. Uneven frequencies keep the sea from repeating; the rest keeps neighbours apart.
_GOLDEN_SHARE = (math.sqrt(5.0) - 1.0) / 2.0


class Spectrum:
    """A spectral density, as the running integrals that cutting it into bands needs."""

    def __init__(self, frequencies: Floats, density: Floats) -> None:
        self._frequencies = frequencies
        self._variance = _running_integral(frequencies, density)
        # Bands of equal root density: narrow at the peak, yet with several left for the tail, which sets
        # the slope and the acceleration.
        self._weight = _running_integral(frequencies, np.sqrt(density))

    @property
    def variance(self) -> float:
        return float(self._variance[-1])

    def bands(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Return a frequency drawn from each band, and the band's share of the variance."""
        edges = np.interp(np.arange(count + 1) * (self._weight[-1] / count), self._weight, self._variance)
        variances = edges[1:] - edges[:-1]
        drawn = edges[:-1] + variances * (0.5 + _JITTER * (random.random(count) - 0.5))
        return np.interp(drawn, self._variance, self._frequencies), variances / self.variance


@functools.lru_cache(maxsize=16)
def jonswap_shape(gamma: float) -> Spectrum:
    """Return the JONSWAP spectrum for a peak frequency of one, at any scale."""
    f = np.linspace(*_JONSWAP_RANGE, _SAMPLES)
    width = np.where(f <= 1.0, 0.07, 0.09)
    return Spectrum(f, f**-5 * np.exp(-1.25 * f**-4) * gamma ** np.exp(-0.5 * ((f - 1.0) / width) ** 2))


def tabulated(frequencies_hz: ArrayLike, density: ArrayLike) -> Spectrum:
    """Check the user's table, and return the spectrum that runs straight between its entries."""
    f = finite_array("Waves.from_spectrum: frequencies_hz", frequencies_hz)
    values = finite_array("Waves.from_spectrum: density", density)
    if f.ndim != 1 or f.size < 2 or values.shape != f.shape:
        raise InputError(
            "Waves.from_spectrum needs two or more frequencies and one density for each, "
            f"not arrays of shapes {f.shape} and {values.shape}."
        )
    if f[0] < 0.0 or (np.diff(f) <= 0.0).any():
        raise InputError(
            "Waves.from_spectrum: frequencies_hz must rise steadily, from zero or more. Sort them."
        )
    if values.min() < 0.0 or values.max() == 0.0:
        raise InputError(
            "Waves.from_spectrum: density [m^2/Hz] must be nowhere negative and somewhere positive, "
            f"but runs from {values.min():g} to {values.max():g}."
        )
    pieces = max(_SAMPLES // f.size, 8)
    fine = np.interp(np.arange((f.size - 1) * pieces + 1) / pieces, np.arange(f.size), f)
    return Spectrum(fine, np.interp(fine, f, values))


def spread_angles(spreading: float, count: int, random: np.random.Generator) -> Floats:
    """Return angles distributed as cos(angle / 2) ** (2 * spreading)."""
    # Golden-ratio steps give every few neighbouring frequencies the whole fan, which chance would not.
    quantiles = (random.random() + _GOLDEN_SHARE * np.arange(count)) % 1.0
    angles, integral = _spreading_integral(spreading)
    return np.interp(quantiles * integral[-1], integral, angles)


@functools.lru_cache(maxsize=16)
def _spreading_integral(spreading: float) -> tuple[Floats, Floats]:
    reach = min(math.pi, 6.0 * math.sqrt(2.0 / (spreading + 1.0)))  # Six standard deviations.
    angles = np.linspace(-reach, reach, _SAMPLES)
    return angles, _running_integral(angles, np.cos(0.5 * angles) ** (2.0 * spreading))


def _running_integral(x: Floats, y: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(0.5 * (y[1:] + y[:-1]) * (x[1:] - x[:-1]))])
