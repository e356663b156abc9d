"""The energy that a bobbing hull loses to the waves it makes, estimated from its waterplane."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_outer, as_lanes, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, total
from pybullet_hydro.core.vectors import TINY, ZERO, Vec
from pybullet_hydro.forces.base import Force, ForceKernels
from pybullet_hydro.forces.layout import HullFlow, ModelRow
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.waterplane import Waterplane


@named_options
@dataclass(frozen=True, kw_only=True)
class WaveDamping(Force):
    """Linear damping of heave, roll and pitch, by Haskind's relation at the hull's heave frequency."""

    _name: ClassVar[str] = "wave_damping"
    _gives_energy: ClassVar[bool] = False
    _needs_added_mass: ClassVar[bool] = True

    def _kernels(self) -> ForceKernels:
        return ForceKernels(hull=full_wave_damping)


@unit
def full_wave_damping(model: ModelRow, part: Part, flow: HullFlow) -> Lanes:
    return wave_damping(part, flow.plane, flow.hull.axes[2], flow.hull.gravity, 1.0)


@kernel
def wave_damping(part: Part, plane: Waterplane, up: Vec, gravity: float, share: float) -> Lanes:
    """Return a `share` of the wrench, and add its slope to the part's damping.

    Haskind: B = omega k |X|^2 / (2 rho g^2), with X the force of a unit wave, averaged over headings.
    A long wave gives X = rho g S (1 - k T), where T = (V + A / rho) / S, which is taken as rho g S exp(-k T).
    At the natural frequency k T = 1. A waterplane that is wide against the wave feels less.
    """
    if plane.area <= 0.0 or part.wet_volume <= 0.0:
        return splat(0.0)
    lift = as_lanes((up, ZERO))
    added = total(times(part.mesh_mass, lift) * lift)
    wavenumber = plane.area / (part.displaced_mass + added)
    area = plane.area * part.wet_volume / part.displaced_mass
    long = plane.variances[0]
    # Hulls side by side radiate as one of their total width, not as one that fills the gap.
    short = min(plane.variances[1], area * area / (144.0 * long + TINY))
    squared = wavenumber * wavenumber
    heave = 0.5 * math.exp(-2.0) * math.sqrt(gravity * wavenumber) * wavenumber * plane.area * area
    heave *= share * part.solidity * _coherence(squared * long) * _coherence(squared * short)

    twist, wrench = load(part.relative_twist, 0), splat(0.0)
    for mode in range(3):
        slope = heave
        if mode > 0:
            # A tilt of a long hull is heave, strip by strip; of a short one, a weak dipole.
            reach = squared * plane.variances[mode - 1]
            slope *= reach / (2.0 + reach) * _tilt_mass(part, plane, up, mode) / (added + TINY)
        part.wave_damping[mode] += slope
        wrench -= slope * total(plane.modes[mode] * twist) * plane.modes[mode]
        add_outer(part.damping, slope, plane.modes[mode])
    return wrench


@inline
def _coherence(reach: float) -> float:
    """Return exp(-reach cos^2) averaged over headings, within 6%; reach is (k times a deviation) squared."""
    return 1.0 / math.sqrt(1.0 + reach * (1.0 + 0.8 * reach) / (1.0 + 0.8 / math.pi * reach))


@inline
def _tilt_mass(part: Part, plane: Waterplane, up: Vec, mode: int) -> float:
    """Return a tilt's added inertia about the axis where it is least: none for a sphere or a log's roll."""
    momentum = times(part.mesh_mass, plane.modes[mode])
    inertia = total(momentum * plane.modes[mode])
    for direction in (up, plane.directions[0], plane.directions[1]):
        slide = as_lanes((direction, ZERO))
        inertia -= total(momentum * slide) ** 2 / (total(times(part.mesh_mass, slide) * slide) + TINY)
    return max(inertia, 0.0)
