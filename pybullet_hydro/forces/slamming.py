"""Water entry: the momentum that a hull gives to the water which it newly sets moving."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_lanes
from pybullet_hydro.core.simd.lanes import load, load3, maximum, splat, total, where
from pybullet_hydro.core.vectors import TINY, ZERO, ZERO6, Six, Vec, dot
from pybullet_hydro.forces.base import Force, ForceKernels
from pybullet_hydro.forces.layout import SLAMMING, LayerFlow, ModelRow
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.wetting.layout import Face, HullState, Layer, Patch, time_offset
from pybullet_hydro.wetting.mesh_mass import mass_changes
from pybullet_hydro.wetting.part import GIVEN_MASS, Part
from pybullet_hydro.wetting.pile_up import shadow_below
from pybullet_hydro.wetting.sheets import SHARES, UPPER, supply_sheets
from pybullet_hydro.wetting.waterplane import waterplane_of

# Water climbs a wedge and a cone to these multiples of their depth (Wagner).
_ON_WEDGE, _ON_CONE = 0.5 * math.pi, 4.0 / math.pi
_LEVELS = 8  # The pile has no sharp top, so it is taken at so many heights, from none to twice Wagner's.
# Speed squared over g times depth. A hull that starts from the surface, or bobs, never passes the first.
_FALLING, _PLUNGING = 2.0, 4.0
# Under 2 to 5 degrees (as tangents) a bottom traps air and lands all at once, with no pile.
_FLAT, _SLOPING = 0.035, 0.087
_MOST = 4.0  # Times the force without a pile: Wagner's for a wedge is 2.5.


@named_options
@dataclass(frozen=True, kw_only=True)
class Slamming(Force):
    """The force -v dA/dt while the added mass A grows, summed over the triangles that are getting wet.

    A body with added mass feels this anyway, and only once. So this model names that part of the force
    in a report, and supplies it where `added_mass=None`. It also times a fast entry by the water that
    piles up against a sloping bottom.
    """

    _name: ClassVar[str] = "slamming"
    _gives_energy: ClassVar[bool] = False
    _role: ClassVar[int] = SLAMMING
    _needs_added_mass: ClassVar[bool] = True

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=time_entry)

    @staticmethod
    @named_options
    def kerner(*, max_acceleration: float, power: float = 2.0, rate: float | None = None) -> Force:
        """The formula from games (Kerner, 2016): -k clamp(G / max_acceleration)^power cos m v 2 S / A.

        Args:
            max_acceleration: the G, a triangle's rate of change of swept volume over its area, at which
                the force is full [m/s^2].
            power: shapes the ramp up to that.
            rate: k [1/s]. The default, one over the time step, stops the body in about a step.
        """
        from pybullet_hydro.forces.kerner import KernerSlamming

        return KernerSlamming(max_acceleration=max_acceleration, power=power, rate=rate)


@unit
def time_entry(model: ModelRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Set the part's pile-up. The force itself is that of the added mass, which the engine applies."""
    hull, layer = flow.hull, flow.layer
    plunge = _plunge_of(part, layer, hull) if flow.is_densest and part.mass_source != GIVEN_MASS else 0.0
    if plunge > 0.0:
        supply_sheets(flow.scratch, flow.faces, flow.sheets)
        patches, heave = flow.patches[: layer.blocks], as_lanes((hull.axes[2], ZERO))
        gained = (
            total(mass_changes(part, hull, layer, patches, flow.scratch, heave)[0] * heave) / layer.density
        )
        sheets = flow.sheets[UPPER], flow.sheets[SHARES]
        part.pile_up = 1.0 + plunge * _pile_up(part, hull, flow.faces, patches, sheets, gained)
    return ZERO6, 0.0


@inline
def _plunge_of(part: Part, layer: Layer, hull: HullState) -> float:
    """Return from 0 to 1 how far the entry is too fast for gravity to level the water around the hull."""
    speed = -dot(hull.axes[2], layer.velocity)
    if speed <= 0.0 or speed * speed <= _FALLING * hull.gravity * part.deepest or part.waterplane[0] <= 0.0:
        return 0.0
    return smoothstep(speed * speed / (hull.gravity * part.deepest + TINY), _FALLING, _PLUNGING)


@kernel
def _pile_up(
    part: Part,
    hull: HullState,
    faces: Table[Face],
    patches: Table[Patch],
    sheets: tuple[Floats, Floats],
    gained: float,
) -> float:
    """Return by what share pile-up changes the entry's loss of momentum, at least -1.

    `gained` is the growth of the heave added mass over rho without it, and `sheets` hold the depths and the
    shares between walls. The pile wets a bottom early, so the force rises sooner, and ends when the pile
    reaches the chine. Half of -v dA/dt stays in any case: with less, the entry would gain energy.
    """
    entering = _underside_share(patches, hull.axes[2])
    long, short = waterplane_of(part, hull.axes, hull.axes[2]).variances
    if entering <= 0.0 or gained <= 0.0 or long <= 0.0:
        return 0.0
    calm, _, deadrise = shadow_below(faces, sheets[0], sheets[1], hull, 0.0, 1.0)
    if deadrise <= _FLAT:
        return 0.0
    roundness = math.sqrt(short / long)
    climb = _ON_WEDGE + roundness * (_ON_CONE - _ON_WEDGE)
    outline, piled = (calm, 2.0 * math.sqrt(long), roundness), 0.0
    for level in range(_LEVELS):
        haste = 1.0 + (climb - 1.0) * (2 * level + 1) / _LEVELS
        now, other, slope = shadow_below(
            faces, sheets[0], sheets[1], hull, (haste - 1.0) * part.deepest, haste
        )
        growth = math.copysign(1.0, time_offset(hull)) * (
            _plate_mass(other, outline) - _plate_mass(now, outline)
        )
        # Wagner's plate leaves out Bernoulli's term, which grows with the sinking over the spreading speed.
        piled += growth / (1.0 + 0.5 * math.pi * slope / climb)
    ratio = min(max(piled / (_LEVELS * gained), 0.5), _MOST)
    return entering * smoothstep(deadrise, _FLAT, _SLOPING) * 2.0 * (ratio - 1.0)


@inline
def _underside_share(patches: Table[Patch], up: Vec) -> float:
    """Return how much of what is getting wet faces down. An upright side counts for a little."""
    under, whole = splat(0.0), splat(0.0)
    for index in range(len(patches)):
        if patches[index].is_cut:
            gain, upward = maximum(load(patches[index].gain, 0), 0.0), dot(up, load3(patches[index].normal))
            under += where(upward < 0.0, gain * upward * upward, 0.0)
            whole += gain * maximum(upward * upward, 0.01)
    return total(under) / (total(whole) + TINY)


@inline
def _plate_mass(area: float, outline: tuple[float, float, float]) -> float:
    """Return the added mass over rho of an elliptical plate on the surface.

    `outline` is the waterplane's area, half length and roundness. A round one grows both ways, and a long
    one only in width.
    """
    if area <= 0.0:
        return 0.0
    calm, half_length, roundness = outline
    half_length *= (area / (calm + TINY)) ** (0.5 * roundness)
    half_width = area / (math.pi * half_length)
    ratio = min(half_width / half_length, 1.0)
    quarter_perimeter = 1.0 + (0.5 * math.pi - 1.0) * ratio * math.sqrt(ratio)  # Over the half length.
    return 2.0 / 3.0 * area * min(half_width, half_length) / quarter_perimeter
