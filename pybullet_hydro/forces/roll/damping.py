"""The viscous damping of a floating hull's roll, beyond what steady drag on its patches gives.

It is a couple about a level axis, read from the table that `roll_table` makes of the hull's sections.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import add_outer, as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import Lanes, lane, load, splat, store, total
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, add_scaled, cross, dot, get3, put3, scale
from pybullet_hydro.forces.layout import HullFlow
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.waterplane import Waterplane

# The table is in rows of eight. It starts with a header for each course: an axis of roll, and one of the four
# ways that can then be up (the next axis, the one after, and their opposites). Lengths are in
# `part.diameter`.
COURSES = 12
FIRST_ROW, KEEL, TRIM, TALLEST = range(4)  # FIRST_ROW is 0 for a course that has no rows.
# A course has a row for each immersion and each height of the centre of mass, both spaced as squares.
IMMERSIONS, HEIGHTS = 17, 12
# A row holds moments over the displaced mass, and the wetted length.
SKIN, EDDIES, FINS_LINEAR, FINS_QUADRATIC, LIFT, LENGTH = range(6)

_UPRIGHT = 0.25  # An axis counts as upright within 60 degrees.
_SWEPT = 0.04  # Ikeda's: headway halves the eddies' damping at U = 0.04 omega L.


@kernel
def roll_damping(part: Part, table: Floats, flow: HullFlow, viscosity: float, drag: Lanes) -> Lanes:
    """Return a couple, and add its slope to the part's damping.

    With a viscosity it is the couple of skin friction. With 0 it is that of eddies, fins and lift, beyond
    what `drag`, the wrench of form drag, already gives.
    """
    wrench, plane, up, scratch = splat(0.0), flow.plane, flow.hull.axes[2], flow.scratch
    if plane.area <= 0.0 or not 0.0 < part.wet_volume < part.volume:
        return wrench
    if not scratch.knows_rolls:
        _find_rolls(part, table, plane, up, scratch)
    size, center = part.diameter, get3(part.group_center)
    twist = load(part.relative_twist, 0)
    velocity, spin = as_six(twist)
    tilting = math.sqrt(max(dot(spin, spin) - dot(spin, up) ** 2, 0.0))
    for axis in range(3):
        row = load(scratch.roll_rows, axis)
        if not lane(row, LENGTH) > 0.0:
            continue
        along = get3(scratch.roll_axes[axis])
        couple, about_center = as_lanes((ZERO, along)), as_lanes((cross(center, along), along))
        rate, frequency = dot(spin, along), scratch.roll_frequencies[axis]
        mass = part.solidity * part.displaced_mass * size
        if viscosity > 0.0:  # Stokes' layer on an oscillating wall.
            slope = mass * lane(row, SKIN) * math.sqrt(0.5 * viscosity * frequency)
        else:
            headway = abs(dot(velocity, along))
            swept = _SWEPT * max(frequency, tilting) * lane(row, LENGTH) * size
            eddies = lane(row, EDDIES) * swept * swept / (swept * swept + headway * headway + TINY)
            slope = mass * size * (eddies + lane(row, FINS_QUADRATIC)) * tilting
            # The form drag that the model has found already is part of this moment.
            found = -total(drag * about_center) * rate / (rate * rate + TINY)
            slope = max(slope - max(found, 0.0), 0.0)
            slope += mass * (size * lane(row, FINS_LINEAR) * frequency + lane(row, LIFT) * headway)
        wrench -= slope * rate * couple
        add_outer(part.damping, slope, couple)
        for mode in range(1, 3):  # So that the solver adds none of its own where this is enough.
            part.wave_damping[mode] += slope * dot(along, as_six(plane.modes[mode])[1]) ** 2
    return wrench


@inline
def _find_rolls(part: Part, table: Floats, plane: Waterplane, up: Vec, scratch: Scratch) -> None:
    """Set the row of a roll about each axis and, where it has one, its level axis and its frequency."""
    immersion, center = (IMMERSIONS - 1) * math.sqrt(part.wet_volume / part.volume), get3(part.group_center)
    for axis in range(3):
        row = _blended_row(table, axis, up, immersion, scale(1.0 / part.diameter, center))
        store(scratch.roll_rows, axis, row)
        if lane(row, LENGTH) > 0.0:
            own = (1.0 if axis == 0 else 0.0, 1.0 if axis == 1 else 0.0, 1.0 if axis == 2 else 0.0)
            along = add_scaled(own, -up[axis], up)
            along = scale(1.0 / math.sqrt(dot(along, along)), along)
            put3(scratch.roll_axes[axis], along)
            about_center = as_lanes((cross(center, along), along))
            scratch.roll_frequencies[axis] = _frequency(part, plane, axis, along, about_center)
    scratch.knows_rolls = True


@inline
def _blended_row(table: Floats, axis: int, up: Vec, immersion: float, center: Vec) -> Lanes:
    """Return the row for roll about an axis, which fades as that axis leaves the level."""
    row, weights = splat(0.0), TINY
    for other in range(2):
        vertical = (axis + 1 + other) % 3
        weight = max(up[vertical] * up[vertical] - _UPRIGHT, 0.0)
        weights += weight
        header = load(table, 4 * axis + other + (2 if up[vertical] < 0.0 else 0))
        if weight > 0.0 and lane(header, FIRST_ROW) > 0.0:
            height = math.copysign(1.0, up[vertical]) * center[vertical]
            height -= lane(header, KEEL) + lane(header, TRIM) * center[axis]
            place = (HEIGHTS - 1) * math.sqrt(min(max(height / lane(header, TALLEST), 0.0), 1.0))
            row += weight * _interpolated(table, int(lane(header, FIRST_ROW)), immersion, place)
    return row * (1.0 / (weights + max(up[axis] * up[axis] - _UPRIGHT, 0.0)))


@inline
def _interpolated(table: Floats, first: int, immersion: float, height: float) -> Lanes:
    i, j = min(int(immersion), IMMERSIONS - 2), min(int(height), HEIGHTS - 2)
    u, v, start = immersion - i, height - j, first + HEIGHTS * i + j
    shallow = (1.0 - v) * load(table, start) + v * load(table, start + 1)
    deep = (1.0 - v) * load(table, start + HEIGHTS) + v * load(table, start + HEIGHTS + 1)
    return (1.0 - u) * shallow + u * deep


@inline
def _frequency(part: Part, plane: Waterplane, axis: int, along: Vec, about_center: Lanes) -> float:
    """Return the natural frequency of a roll: none for a ball or a log, which turns steadily."""
    stiffness = (
        part.stiffness[1] * dot(along, plane.directions[1]) ** 2
        + part.stiffness[2] * dot(along, plane.directions[0]) ** 2
    )
    inertia = part.group_inertia[axis] + total(times(part.mesh_mass, about_center) * about_center)
    return math.sqrt(
        max(stiffness, 0.0) / (max(inertia, 0.0) + 1e-6 * part.displaced_mass * part.diameter**2)
    )
