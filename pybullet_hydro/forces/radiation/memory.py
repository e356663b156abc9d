"""`Radiation` in the step: its added mass, its memory, and how both fade away from the equilibrium."""

import math
from typing import Annotated

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import state
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import (
    Matrix,
    accumulate,
    add_matrix,
    as_lanes,
    as_six,
    assign,
    times,
)
from pybullet_hydro.core.simd.lanes import LANES, Lanes, lane, load, splat, store, with_lane
from pybullet_hydro.core.vectors import (
    TINY,
    Vec,
    add_scaled,
    cross,
    dot,
    force_at,
    get3,
    put3,
    scale,
    velocity_at,
)
from pybullet_hydro.forces.layout import HullFlow
from pybullet_hydro.forces.radiation import layout
from pybullet_hydro.forces.radiation.diffraction import wave_forces
from pybullet_hydro.forces.wave_damping.memory import MemoryRow
from pybullet_hydro.wetting.layout import HullState
from pybullet_hydro.wetting.part import MESH_MASS, Part
from pybullet_hydro.wetting.waterplane import Waterplane

# The panel solution holds in full up to the first limit of each pair, and not at all beyond the second.
_LOSS = 0.5, 0.0  # Of the wet volume or of the waterplane, the share that is left.
_OVERLOAD = 2.5, 5.0  # The wet volume over that at rest.
_TILT = math.cos(math.radians(25.0)), math.cos(math.radians(60.0))
_BROADEST = 1.25  # A deck that meets the water is not the hull that was solved.
_FROUDE = 0.55, 0.9  # Between these a hull begins to plane, and its wet shape is no longer that at rest.


class RadiationRow(MemoryRow):
    memory: Annotated[Floats, (layout.STATE_ROWS, LANES)] = state("memory")


@unit
def radiation(model: RadiationRow, part: Part, flow: HullFlow) -> None:
    """Correct the part's added mass, and add the wrenches of the memory and of diffraction."""
    hull, plane, fluids, data, spare = flow.hull, flow.plane, flow.fluids, flow.data, flow.scratch.matrix
    table, memory = data[model.tables[0] :], model.memory
    if not hull.has_history or not part.was_wet:
        store(memory, layout.SLOW_TWIST, load(part.relative_twist, 0))
    level = _level_velocity(memory, hull.axes[2])
    share = _share(table, part, plane, dot(level, level) / (hull.gravity + TINY))
    model.solved = share
    if table[layout.VOLUME] > 0.0:
        density = part.displaced_mass / (part.wet_volume + TINY) if share > 0.0 else 0.0
        _correct_added_mass(part, table, share, density, spare)
        _replace_estimates(part, table, plane, level, share, density)
        gain = math.sqrt(share) * _breadth(table, part, plane)
        wrench = gain * _advance_memory(memory, table, part, hull, gain)
        if share > 0.0:
            wrench += share * wave_forces(table, part, hull, level, fluids, data)
        accumulate(model.wrench, density * wrench)
        if share > 0.0 and part.mass_source == MESH_MASS:
            accumulate(model.wrench, _steering(part, flow.scratch.slow_mass, hull.axes[2]))
        # To quick motions the oscillators act as a spring. This much damping keeps that stable at any step.
        add_matrix(part.damping, 0.25 * hull.interval * gain**2 * density, table[layout.SPRING :])


@inline
def _steering(part: Part, slow_mass: Matrix, up: Vec) -> Lanes:
    """Return Kirchhoff's terms for the water that slow, level motions carry beyond what quick ones do.

    They hold most of a ship's Munk moment, and do no work.
    """
    velocity, spin = as_six(load(part.relative_twist, 0))
    velocity, spin = add_scaled(velocity, -dot(velocity, up), up), scale(dot(spin, up), up)
    twist = as_lanes((velocity, spin))
    momentum = as_six(times(slow_mass, twist) - times(part.mesh_mass, twist))[0]
    momentum = add_scaled(momentum, -dot(momentum, up), up)
    return as_lanes((cross(momentum, spin), cross(momentum, velocity)))


@inline
def _level_velocity(memory: Floats, up: Vec) -> Vec:
    """Return the hull's horizontal velocity through the water, averaged over some wave periods."""
    velocity = as_six(load(memory, layout.SLOW_TWIST))[0]
    return add_scaled(velocity, -dot(velocity, up), up)


@inline
def _fade(value: float, limits: tuple[float, float]) -> float:
    x = min(max((value - limits[1]) / (limits[0] - limits[1]), 0.0), 1.0)
    return x * x * (3.0 - 2.0 * x)


@inline
def _breadth(table: Floats, part: Part, plane: Waterplane) -> float:
    """Return the waterplane's area over that at rest. It scales the waves made, and their force."""
    ratio = plane.area * part.wet_volume / (part.displaced_mass * table[layout.WATERPLANE] + TINY)
    return min(max(ratio, 0.0), _BROADEST)


@kernel
def _share(table: Floats, part: Part, plane: Waterplane, speed_squared_per_gravity: float) -> float:
    """Return how far the solution at equilibrium holds. `WaveDamping` stands in for the rest."""
    if table[layout.VOLUME] <= 0.0 or part.wet_volume <= 0.0 or plane.area <= 0.0:
        return 0.0
    volume = part.wet_volume / table[layout.VOLUME]
    return (
        _fade(min(volume, _breadth(table, part, plane)), _LOSS)
        * _fade(volume, _OVERLOAD)
        * _fade(dot(as_six(plane.modes[0])[0], get3(table[layout.UP :])), _TILT)
        * _fade(math.sqrt(speed_squared_per_gravity / table[layout.LENGTH]), _FROUDE)
    )


@inline
def _correct_added_mass(part: Part, table: Floats, share: float, density: float, spare: Matrix) -> None:
    """Make `mesh_mass` match the solution at equilibrium. It still follows the wet shape, and is positive."""
    assign(spare, 1.0, part.mesh_mass)
    assign(part.mesh_mass, 1.0 - share, spare)
    shrink = table[layout.SHRINK : layout.GROW]
    for k in range(6):
        row = share * times(shrink, load(spare, k))
        for i in range(6):
            store(part.mesh_mass, i, load(part.mesh_mass, i) + shrink[k * LANES + i] * row)
    add_matrix(part.mesh_mass, share * density, table[layout.GROW :])


@inline
def _replace_estimates(
    part: Part, table: Floats, plane: Waterplane, level: Vec, share: float, density: float
) -> None:
    """Tell the engine which of its estimates the panel solution replaces.

    The solution's damping counts toward that which keeps the step stable. And the hull's vertical lift is
    kept only at a transom: past a pointed stern that momentum goes into the waves, which the memory holds.
    """
    ahead, up = get3(table[layout.AHEAD :]), get3(table[layout.UP :])
    heave, roll, pitch = scale(share * density, get3(table[layout.NATURAL_DAMPING :]))
    part.wave_damping[0] += heave
    for mode in (1, 2):
        part.wave_damping[mode] += pitch + (roll - pitch) * dot(as_six(plane.modes[mode])[1], ahead) ** 2
    velocity = as_six(load(part.relative_twist, 0))[0]
    lengthwise = dot(velocity, ahead) ** 2 / (dot(velocity, velocity) + TINY)  # A side is no transom.
    waived = share * (1.0 - lengthwise * table[layout.TRANSOMS + (0 if dot(level, ahead) >= 0.0 else 1)])
    estimated = scale(1.0 - share, get3(part.waived_lift))
    put3(part.waived_lift, add_scaled(estimated, waived, (up[0] ** 2, up[1] ** 2, up[2] ** 2)))


@kernel
def _advance_memory(memory: Floats, table: Floats, part: Part, hull: HullState, gain: float) -> Lanes:
    """Bring the oscillators up to now, and return their wrench.

    The trapezoidal rule keeps them passive, and so does a `gain` that is the same going in and coming out.
    """
    is_reset, step = not hull.has_history, hull.interval
    twist = load(part.relative_twist, 0)
    if not is_reset:  # The hull's velocity is its mean over the last step, so take the water's midway too.
        twist = twist + 0.5 * step * load(part.fluid_acceleration, 0)
    momentum, force = splat(0.0), splat(0.0)
    rising = dot(velocity_at(as_six(twist), get3(table[layout.ORIGIN :])), get3(table[layout.UP :]))
    abeam = cross(get3(table[layout.UP :]), get3(table[layout.AHEAD :]))
    most, headway = table[layout.CONVECTED_SPEED], _level_velocity(memory, hull.axes[2])
    speed = min(max(dot(headway, get3(table[layout.AHEAD :])), -most), most)
    pitching = with_lane(splat(0.0), layout.BY_HEAVE, speed * dot(as_six(twist)[1], abeam))
    heaving = with_lane(splat(0.0), layout.BY_PITCH, -speed * rising)
    for index in range(int(table[layout.COUNT])):
        oscillator = table[layout.BANK + index * layout.OSCILLATOR :]
        squared = oscillator[layout.FREQUENCY] ** 2
        at_speed = oscillator[layout.PITCH_AT_SPEED] * pitching + oscillator[layout.HEAVE_AT_SPEED] * heaving
        push = gain * (times(oscillator, twist) + at_speed)
        held, rate = load(memory, 2 * index), load(memory, 2 * index + 1)
        if is_reset:  # Start in the steady state of this motion.
            held, after = push * (1.0 / squared), splat(0.0)
        else:
            if not part.was_wet:
                held, rate = splat(0.0), splat(0.0)
            loss = step * (oscillator[layout.DECAY] + 0.25 * step * squared)
            after = ((1.0 - loss) * rate + step * (push - squared * held)) * (1.0 / (1.0 + loss))
            held = held + 0.5 * step * (rate + after)
        store(memory, 2 * index, held)
        store(memory, 2 * index + 1, after)
        momentum, force = momentum + held, force - after

    follows = 1.0 if is_reset or not part.was_wet else 1.0 - 1.0 / (1.0 + step * table[layout.SLOW_RATE])
    for row, value in ((layout.SLOW_TWIST, twist), (layout.SLOW_MOMENTUM, momentum)):
        store(memory, row, load(memory, row) + follows * (value - load(memory, row)))
    swing = momentum - load(memory, layout.SLOW_MOMENTUM)
    return as_lanes(as_six(force)) + _under_way(swing, table, hull, headway, speed)


@inline
def _under_way(swing: Lanes, table: Floats, hull: HullState, headway: Vec, speed: float) -> Lanes:
    """Return Kirchhoff's terms for the oscillating part of the memory's momentum, and its convection terms.

    Steady momentum is left out, and so is the moment of sideways momentum: `_steering` has those.
    """
    up, ahead, momentum = hull.axes[2], get3(table[layout.AHEAD :]), as_six(swing)[0]
    moment = cross(scale(dot(momentum, up), up), headway)
    moment = add_scaled(moment, speed * lane(swing, layout.BY_HEAVE), cross(up, ahead))
    lift = force_at(scale(-speed * lane(swing, layout.BY_PITCH), up), get3(table[layout.ORIGIN :]))
    return as_lanes((cross(momentum, hull.twist[1]), moment)) + as_lanes(lift)
