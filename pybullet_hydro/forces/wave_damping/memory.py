"""The memory of a hull's own waves: a damped oscillator for heave, and one for the tilts.

Like the true memory it damps no steady or very quick motion, adds mass below its peak, and takes some above.
"""

import math
from typing import Annotated

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import state
from pybullet_hydro.core.matrices import Column, add_outer
from pybullet_hydro.core.simd.lanes import Lanes, lane, load, splat, store, total, with_lane
from pybullet_hydro.core.vectors import TINY, scale
from pybullet_hydro.forces.layout import HullFlow, ModelRow
from pybullet_hydro.forces.wave_damping.resonances import Resonances
from pybullet_hydro.wetting.part import Part

# Heave's damping peaks at this share of its natural frequency, and is as broad as an oscillator's with this
# damping ratio. The first figures fit Hulme's hemisphere, and a slender hull adds the second.
_PEAK, _BREADTH = (0.83, -0.12), (0.6, 0.15)


class MemoryRow(ModelRow):
    """Lane 0 of its state is heave, and lanes 3 to 5 the tilts. Half the sum of the squares is an energy."""

    rate: Column = state("rate")
    offset: Column = state("offset")
    reflecting_areas: Annotated[Floats, (6,)]  # Scratch, in waves only.
    solved: float  # Scratch: the share of the estimate that `Radiation` replaces.


@inline
def midway_twist(part: Part, flow: HullFlow) -> Lanes:
    """Return the twist through the water half a step ago, as the hull's own is its mean over the last."""
    lag = 0.5 * flow.hull.interval if flow.hull.has_history else 0.0
    return load(part.relative_twist, 0) + lag * load(part.fluid_acceleration, 0)


@inline
def memory_wrench(
    model: MemoryRow,
    part: Part,
    flow: HullFlow,
    found: Resonances,
    modes: tuple[Lanes, Lanes, Lanes],
    share: float,
) -> Lanes:
    """Bring the oscillators up to now, and return a `share` of their wrench on these three modes.

    The trapezoidal rule keeps them passive, and so do gains that are the same going in and coming out.
    """
    hull, zero, twist = flow.hull, splat(0.0), midway_twist(part, flow)
    natural, step = math.sqrt(hull.gravity * found.wavenumber), hull.interval
    breadth, tunings = _BREADTH[0] + _BREADTH[1] * found.slenderness, found.tunings
    # A tilt is a dipole, which makes shorter waves.
    heave, tilt = _PEAK[0] + _PEAK[1] * found.slenderness, math.sqrt(max(tunings[1], tunings[2], 1.0))
    peaks = with_lane(splat(tilt), 0, heave)
    dampings = scale(share, found.dampings)
    passed = (
        _passed(1.0, heave, breadth),
        _passed(tunings[1], tilt, breadth),
        _passed(tunings[2], tilt, breadth),
    )
    frequency, decay = natural * peaks, 2.0 * breadth * natural * peaks
    gains = (
        math.sqrt(lane(decay, 0) * dampings[0] / passed[0]),
        math.sqrt(lane(decay, 3) * dampings[1] / (passed[1] + TINY)),
        math.sqrt(lane(decay, 3) * dampings[2] / (passed[2] + TINY)),
    )
    places = with_lane(zero, 0, 1.0), flow.plane.modes[1], flow.plane.modes[2]
    push, swing = zero, zero
    for mode in range(3):
        driven = gains[mode] * total(modes[mode] * twist) * places[mode]
        push, swing = push + driven, swing + passed[mode] * driven
    if hull.has_history and not part.was_wet:  # It came through the air, which left no waves.
        rate, offset = zero, zero
    elif hull.has_history:
        before, offset = load(model.rate, 0), load(model.offset, 0)
        loss = 0.5 * step * (decay + 0.5 * step * frequency * frequency)
        rate = ((1.0 - loss) * before + step * (push - frequency * offset)) / (1.0 + loss)
        offset = offset + 0.5 * step * frequency * (before + rate)
    else:  # After a reset the hull counts as swinging at its natural frequencies.
        rate, offset = swing / (decay + TINY), zero
    store(model.rate, 0, rate)
    store(model.offset, 0, offset)

    wrench = zero
    for mode in range(3):
        wrench -= gains[mode] * total(places[mode] * rate) * modes[mode]
        part.wave_damping[mode] += dampings[mode]
        # To quick motions an oscillator is a spring. This much damping keeps that stable at any step.
        add_outer(part.damping, 0.25 * step * gains[mode] ** 2, modes[mode])
    part.returned_power = max(total(wrench * twist), 0.0)
    return wrench


@inline
def _passed(tuning: float, peak: float, breadth: float) -> float:
    """Return an oscillator's damping over its greatest, at a squared frequency over that of heave."""
    band = (2.0 * breadth * peak) ** 2 * tuning
    return band / (band + (tuning - peak * peak) ** 2)
