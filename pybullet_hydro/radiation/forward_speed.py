"""Forward-speed corrections to strip theory: convection of the radiated waves, and transom terms."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.radiation.panels import Panels
from pybullet_hydro.radiation.state_space_fit import Memory, fit_scalar

# Few, since slender-body theory does not hold for quick changes of breadth, as at a blunt end.
_STATIONS = 10
_TRANSOM_STATIONS = 25
_FASTEST = 0.55  # The Froude number up to which the solution holds in full.
# The frequencies at which heave and pitch may resonate, over the natural frequency of heave.
_RESONANT = np.geomspace(0.7, 1.5, 24)


class Convection(NamedTuple):
    """Each oscillator's share of three further added masses, and the greatest speed to use with them."""

    first: Floats  # D, which couples heave and pitch in proportion to the speed.
    second: Floats  # E / s, which acts on pitch in proportion to the square of the speed.
    taper: Floats  # (D + E) / s times the taper, which acts likewise on heave.
    speed: float


def convection(memory: Memory, panels: Panels, heave_frequency: float) -> Convection:
    """Return what strip theory lacks because its memory moves with the hull, not the water.

    A section's force is s^2 A33(s), and under way s is d/dt - U d/dx. Strip theory expands the s^2 alone.
    Expanding A33 too adds D = A' / 2 to the coupling U A33 (Ogilvie and Tuck), and D + E to the U^2 A33 of
    pitch, with E = A' + A'' / 2; the slopes are against log s. Heave has D + E as far as the hull tapers.
    The terms hold for slender hulls, and are scaled by the slenderness. The expansion fails at high speed,
    so the speed in these terms is capped below that at which heave or pitch would get negative damping.
    """
    plan, centers = -panels.area_vectors[:, 2], panels.centers[:, :2]
    along, across = plan @ (centers - plan @ centers / plan.sum()) ** 2
    omega = np.geomspace(0.5 * memory.frequencies.min(), 2.0 * memory.frequencies.max(), 300)
    slope = max(1.0 - across / along, 0.0) * np.gradient(memory.at(omega)[:, 2, 2], np.log(omega))
    first = fit_scalar(memory, omega, 0.5 * slope)
    bend = 0.5 * np.gradient(slope, np.log(omega))
    second = fit_scalar(memory, omega, 1j / omega * (slope + bend))
    breadths = _breadths(panels, _STATIONS)
    tapering = (
        (np.diff(breadths) ** 2).sum()
        / (breadths @ breadths)
        * (_STATIONS / np.ptp(panels.corners[..., 0])) ** 2
    )
    taper = tapering * fit_scalar(memory, omega, 1j / omega * (1.5 * slope + bend))

    omega = heave_frequency * _RESONANT
    own = memory.at(omega).imag
    mixed, pitch = own[:, 2, 4], own[:, 4, 4]
    d, e, f = (memory._replace(limit=np.zeros(()), masses=each).at(omega) for each in (first, second, taper))
    speeds = np.linspace(0.0, _FASTEST, 23)[:, None]
    for most in speeds[::-1, 0]:
        whole, held = speeds / omega, np.minimum(speeds, most) / omega
        heave = own[:, 2, 2] - held**2 * omega * f.real
        coupling = whole * heave + held * d.imag
        both = heave * (pitch + whole * coupling - held**2 * omega * e.real) - mixed**2 - coupling**2
        if min(heave.min(), both.min()) >= 0.0:
            break
    return Convection(first, second, taper, float(most))


def transoms(panels: Panels) -> Floats:
    """Return the square of the waterline's breadth over its mean, at stern and bow; at most one."""
    breadths = _breadths(panels, _TRANSOM_STATIONS)
    return np.minimum((breadths[[0, -1]] / breadths.mean()) ** 2, 1.0)


def _breadths(panels: Panels, stations: int) -> Floats:
    """Return the waterplane's area in equal slices. Unlike a width, it leaves out the gap between hulls."""
    x, shares = panels.corners[..., 0], np.linspace(0.0, 1.0, 12)[1:-1]
    inside = np.array([(a, b, 1.0 - a - b) for a in shares for b in shares if a + b < 0.99]) @ x.T
    areas = np.broadcast_to(-panels.area_vectors[:, 2] / len(inside), inside.shape)
    return np.histogram(inside, stations, (x.min(), x.max()), weights=areas)[0]
