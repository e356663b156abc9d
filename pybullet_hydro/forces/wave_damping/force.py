"""The default model of the waves that a floating hull makes and reflects."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_outer, as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
from pybullet_hydro.core.vectors import TINY, ZERO, ZERO6, Six, add_scaled, cross, dot, force_at, get6, put6
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.forces.base import Force, ForceKernels
from pybullet_hydro.forces.layout import HullFlow, LayerFlow, ModelRow
from pybullet_hydro.forces.sea import sea_index
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.forces.wave_damping.memory import MemoryRow, memory_wrench, midway_twist
from pybullet_hydro.forces.wave_damping.reflection import reflecting_areas, reflection
from pybullet_hydro.forces.wave_damping.resonances import Resonances, resonances_of
from pybullet_hydro.wetting.part import Part

# Waves stay behind in the water as a hull passes, so less mass couples heave and pitch than Kirchhoff's terms
# have: about this share of B / omega (the oscillator's A + s/2 dA/ds, after Ogilvie and Tuck, 1969).
_LEFT_BEHIND = 0.6
# Around omega U / g = 1/4 a hull's waves cease to run ahead of it. Beyond that, a slender hull keeps the push
# that its added mass would hand back. This is empirical: three ships lost a third of their added resistance.
_UNDER_WAY = (0.1, 0.4)


@named_options
@dataclass(frozen=True, kw_only=True)
class WaveDamping(Force):
    """The waves that a hull makes in heave, roll and pitch, and the mean force of those that it reflects."""

    _name: ClassVar[str] = "wave_damping"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = MemoryRow
    _needs_added_mass: ClassVar[bool] = True

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=find_reflecting_areas, hull=wave_damping)


@unit
def find_reflecting_areas(model: MemoryRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    if not flow.scratch.is_plane and part.waterplane[0] > 0.0:
        put6(model.reflecting_areas, reflecting_areas(flow.patches[: flow.layer.blocks]))
    return ZERO6, 0.0


@unit
def wave_damping(model: MemoryRow, part: Part, flow: HullFlow) -> Lanes:
    hull, plane, wrench = flow.hull, flow.plane, splat(0.0)
    if plane.area <= 0.0 or part.wet_volume <= 0.0 or model.solved >= 1.0:
        store(model.rate, 0, wrench)
        store(model.offset, 0, wrench)
        return wrench
    found, modes = resonances_of(part, plane, hull.axes[2], hull.gravity), plane.modes
    index = sea_index(flow.fluids, hull.origin, part.radius)
    if index >= 0:
        wrench, modes = _in_a_sea(model, part, flow, flow.fluids[index], found)
    # A hull that outruns its waves keeps meeting fresh water, which has no memory.
    fast, slow = (1.0 - model.solved) * found.outrunning, (1.0 - model.solved) * (1.0 - found.outrunning)
    wrench = slow * (wrench + _convection(part, flow, found, modes))
    wrench += memory_wrench(model, part, flow, found, modes, slow)
    return wrench + _steady_damping(part, flow, found, fast) if fast > 0.0 else wrench


@inline
def _steady_damping(part: Part, flow: HullFlow, found: Resonances, share: float) -> Lanes:
    """Return a share of the wrench of the damping with no memory, and add its slope to the part's."""
    twist, wrench, modes = load(part.relative_twist, 0), splat(0.0), flow.plane.modes
    for mode in range(3):
        slope = share * found.dampings[mode]
        part.wave_damping[mode] += slope
        wrench -= slope * total(modes[mode] * twist) * modes[mode]
        add_outer(part.damping, slope, modes[mode])
    return wrench


@inline
def _in_a_sea(
    model: MemoryRow, part: Part, flow: HullFlow, fluid: Fluid, found: Resonances
) -> tuple[Lanes, tuple[Lanes, Lanes, Lanes]]:
    """Return the wrench of reflection and of the rate of encounter, and the modes against the wave.

    Water that moves at w in a mode of a wave of speed c has the slope -w / c there. So headway drives the
    mode too, and the mode's force pushes along the wave: Gerritsma and Beukelman's added resistance.
    """
    hull, plane, up = flow.hull, flow.plane, flow.hull.axes[2]
    force, per_speed = reflection(part, flow, fluid, get6(model.reflecting_areas), found)
    center = cross(as_six(plane.modes[0])[0], as_six(plane.modes[0])[1])
    height = min(max(fluid.level - hull.origin[2], -part.radius), part.radius)
    center = add_scaled(center, height - dot(center, up), up)
    heave, (_, pitch, roll) = as_lanes(force_at(up, center)), plane.modes
    twist, slowness = load(part.relative_twist, 0), as_lanes((per_speed, ZERO))
    water = as_lanes(hull.twist) - twist
    modes = (
        heave + total(heave * water) * slowness,
        pitch + total(pitch * water) * slowness,
        roll + total(roll * water) * slowness,
    )
    # The added mass acts on the water's own acceleration, which is exact for a sphere. What a flatter hull
    # has beyond its mass in surge meets the water at the frequency of encounter instead.
    lift, ahead = as_lanes((up, ZERO)), as_lanes((plane.directions[0], ZERO))
    acceleration = load(part.fluid_acceleration, 0)
    push, compact = times(part.added_mass, acceleration), total(times(part.added_mass, ahead) * ahead)
    flatness = max(1.0 - compact / (total(times(part.added_mass, lift) * lift) + TINY), 0.0)
    closing = -total(slowness * twist)  # omega U / g
    rising = total(push * lift) * lift + total(push * pitch) * pitch
    # A wave that spends the power P pushes by P / c. The pressure on the moving hull gives its share of that
    # by itself. The added mass hands much of the power back, and its share is added here.
    power = total((rising + total(push * roll) * roll) * midway_twist(part, flow))
    # A compact float that rides the waves has that already, in the water's own acceleration.
    power *= max(flatness, min(hull.gravity * dot(per_speed, per_speed) / (found.wavenumber + TINY), 1.0))
    power *= 1.0 - found.slenderness * smoothstep(closing, _UNDER_WAY[0], _UNDER_WAY[1])
    return as_lanes(force_at(force, center)) + flatness * closing * rising + power * slowness, modes


@inline
def _convection(part: Part, flow: HullFlow, found: Resonances, modes: tuple[Lanes, Lanes, Lanes]) -> Lanes:
    """Return the coupling of a slender hull's heave and pitch under way. It does no work."""
    twist, natural = load(part.relative_twist, 0), math.sqrt(flow.hull.gravity * found.wavenumber)
    mass = _LEFT_BEHIND * found.slenderness * found.dampings[0] / (natural + TINY)
    momentum = mass * dot(as_six(twist)[0], flow.plane.directions[0])
    return momentum * (total(modes[1] * twist) * modes[0] - total(modes[0] * twist) * modes[1])
