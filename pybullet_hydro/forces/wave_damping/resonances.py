"""A floating hull's natural frequencies in heave and tilt, and the damping of its own waves at each.

Haskind's relation is B = omega k |X|^2 / (2 rho g^2), with X the force of a unit wave, over all headings.
The constants are fitted to panel solutions of sixteen shapes, from a spar and a raft to a tanker.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.matrices import as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import total
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, cross, dot, get3
from pybullet_hydro.forces.planing.planform import outrunning
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.waterplane import Waterplane

# X over rho g S at the natural frequency. A long wave gives 1 - k (V + A / rho) / S, or about 1 / e there. A
# waterplane that is wide against the wave gains up to the second figure, since its damping excites it too.
_EXCITATION, _WIDE = 0.33, 0.16
_DIPOLE, _STRIPS = 1.2, 1.3  # A tilt of a short hull is a weak dipole; of a long one, heave strip by strip.
_STIFFEST = 4.0  # The estimate holds for tilts up to this squared frequency, over that of heave.


class Resonances(NamedTuple):
    """Of the waterplane's three modes."""

    wavenumber: float  # Of waves at the natural frequency of heave.
    slenderness: float  # From 0 for a round waterplane, toward 1 for one that is long against those waves.
    outrunning: float  # From 0 to 1: how far the hull is faster than its own waves.
    tunings: Vec  # Each mode's squared natural frequency, over that of heave.
    dampings: Vec


@inline
def resonances_of(part: Part, plane: Waterplane, up: Vec, gravity: float) -> Resonances:
    """Return them for a hull that has a waterplane."""
    lift = as_lanes((up, ZERO))
    inertia = part.displaced_mass + total(times(part.mesh_mass, lift) * lift)
    wavenumber = plane.area / inertia
    area, squared = plane.area * part.wet_volume / part.displaced_mass, wavenumber * wavenumber
    along, across = (
        _coherence(squared * plane.variances[0]),
        _coherence(squared * solid_variance(part, plane)),
    )
    coherence = along * across
    excitation = _EXCITATION + _WIDE * (1.0 - coherence)
    heave = 0.5 * math.sqrt(gravity * wavenumber) * wavenumber * plane.area * area
    heave *= part.solidity * coherence * excitation * excitation
    fast = outrunning(part, plane, up, gravity)
    long, short = _tilt(part, plane, 1, inertia, fast), _tilt(part, plane, 2, inertia, fast)
    return Resonances(
        wavenumber, across - along, fast, (1.0, long[0], short[0]), (heave, heave * long[1], heave * short[1])
    )


@inline
def solid_variance(part: Part, plane: Waterplane) -> float:
    """Return the waterplane's variance across. Hulls side by side count as one of their total width."""
    area = plane.area * part.wet_volume / part.displaced_mass
    return min(plane.variances[1], area * area / (144.0 * plane.variances[0] + TINY))


@inline
def _tilt(part: Part, plane: Waterplane, mode: int, heave_inertia: float, fast: float) -> tuple[float, float]:
    """Return a tilt's tuning, and its damping over that of heave [m^2].

    A wave's moment on a hull that is free to sway is its slope times the hull's stiffness. So a ball or a log
    that nothing restores makes no waves. A `fast` hull is held by its lift, and tilts at least as quickly as
    it heaves.
    """
    lever = max(part.stiffness[mode], 0.0) / (part.stiffness[0] + TINY)
    axis = as_six(plane.modes[mode])[1]
    turn = as_lanes((cross(get3(part.group_center), axis), axis))
    own = dot(get3(part.group_inertia), (axis[0] ** 2, axis[1] ** 2, axis[2] ** 2))
    inertia = own * part.displaced_mass / (part.group_mass + TINY) + total(times(part.mesh_mass, turn) * turn)
    tuning = min(lever * heave_inertia / (max(inertia, 0.0) + TINY), _STIFFEST)
    tuning += fast * max(1.0 - tuning, 0.0)
    lever += fast * max(plane.variances[mode - 1] - lever, 0.0)
    squared = (plane.area / heave_inertia) ** 2
    return tuning, tuning * squared * lever * lever / (
        _DIPOLE + _STRIPS * squared * plane.variances[mode - 1]
    )


@inline
def _coherence(reach: float) -> float:
    """Return exp(-reach cos^2) averaged over headings, within 6%; reach is (k times a deviation) squared."""
    return 1.0 / math.sqrt(1.0 + reach * (1.0 + 0.8 * reach) / (1.0 + 0.8 / math.pi * reach))
