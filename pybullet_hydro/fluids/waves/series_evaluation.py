"""The longer components of a sea near one body, from the power series that `local_expansion` wrote.

The elevation is a Taylor polynomial in x and y. The flow's fields obey Laplace's equation, so each is a sum
of the solid harmonics q_lm(z, r^2) (x + iy)^m, of which there are far fewer than monomials. Their series is
good to about 1e-5, so single precision serves for it.

A harmonic's real and imaginary parts make a pair, and so do two fields. Its row of the flow's table holds,
for each of the four `FIELD_PAIRS`, the coefficients of (real, imaginary) and then those of (imaginary, real).
One of order 0 is real, so it has only the first.
"""

from typing import TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, any_lane, splat, splat3
from pybullet_hydro.core.simd.pairs import (
    Pairs,
    firsts,
    load_pairs,
    pair_up,
    picker,
    seconds,
    splat_pair,
    swapped,
)
from pybullet_hydro.core.vectors import ZERO, dot, scale, sub
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.terms import Sums, offset

Arm: TypeAlias = tuple[Pairs, Pairs]  # Points in the series' unit ball, as (x, y) and (z, z).
_Fields: TypeAlias = tuple[Pairs, Pairs, Pairs, Pairs]

FIELD_PAIRS = (
    (layout.AMPLITUDE, layout.STEEPNESS),
    (layout.SPEED_X, layout.SPEED_Y),
    (layout.SPEED, layout.CURVATURE),
    (layout.STEEPNESS_X, layout.STEEPNESS_Y),
)
# Legendre's recurrence with leading coefficients of one: q_(l+1) = z q_l - _RECURRENCE[lm] r^2 q_(l-1).
_RECURRENCE = np.repeat(
    [(n * n - m * m) / (4 * n * n - 1) for n in range(layout.FLOW_DEGREE + 1) for m in range(n + 1)], 2
).astype(np.float32)
_ONES, _TIMES_I = np.ones(2 * LANES, np.float32), np.tile(np.array([-1.0, 1.0], np.float32), LANES)
_real_twice, _imaginary_twice = (picker([k & ~1 | part for k in range(2 * LANES)]) for part in (0, 1))


@inline
def harmonic(degree: int, order: int) -> int:
    return offset((degree * (degree + 1) >> 1) + order)


@inline
def monomial(degree: int, i: int, j: int) -> int:
    """Return the place of x^i y^j in a polynomial: a row for each power of x, the highest first."""
    return harmonic(degree - i, j)


@inline
def near_elevation(fluid: Fluid, data: Floats, time: float, x: Lanes, y: Lanes) -> tuple[int, Lanes]:
    """Return how many components the series covers at all of these points, and their sum."""
    start, elevation = offset(fluid.surface_start), splat(0.0)
    count = int(data[start + layout.FOCUS_HEIGHT_COUNT])
    if count == 0 or data[start + layout.FOCUS_TIME] != time:
        return 0, elevation
    x, y = x - data[start + layout.FOCUS_CENTER], y - data[start + layout.FOCUS_CENTER + 1]
    if any_lane(x * x + y * y > data[start + layout.FOCUS_RADIUS] ** 2):
        return 0, elevation
    return count, _polynomial(
        data, start + layout.FOCUS_HEIGHTS, int(data[start + layout.FOCUS_HEIGHT_DEGREE]), x, y
    )


@inline
def _polynomial(data: Floats, table: int, degree: int, x: Lanes, y: Lanes) -> Lanes:
    """Horner's rule, for an odd degree. It is spelt out so that each row's length is a constant."""
    value = _two_rows(data, table, 2, _two_rows(data, table, 0, splat(0.0), x, y), x, y)
    value = _two_rows(data, table, 4, value, x, y) if degree > 4 else value
    value = _two_rows(data, table, 6, value, x, y) if degree > 6 else value
    value = _two_rows(data, table, 8, value, x, y) if degree > 8 else value
    value = _two_rows(data, table, 10, value, x, y) if degree > 10 else value
    value = _two_rows(data, table, 12, value, x, y) if degree > 12 else value
    return _two_rows(data, table, 14, value, x, y) if degree > 14 else value


@inline
def _two_rows(data: Floats, table: int, top: int, value: Lanes, x: Lanes, y: Lanes) -> Lanes:
    """Take in the rows that run up to y^top and to the next power."""
    first, second = table + harmonic(top, 0), table + harmonic(top + 1, 0)
    shorter, longer = splat(data[first + top]), data[second + top + 1] * y + data[second + top]
    for j in range(top - 1, -1, -1):
        shorter, longer = shorter * y + data[first + j], longer * y + data[second + j]
    return (value * x + shorter) * x + longer


@inline
def near_sums(fluid: Fluid, data: Floats, time: float, place: Lanes3, share: Lanes) -> tuple[int, Sums]:
    """Like `near_elevation`, at a stretched place. `share` is its `shifted_share`."""
    start, zero = offset(fluid.surface_start), splat(0.0)
    count, arm = _within_reach(fluid, data, time, place)
    is_stretched = any_lane(share > 0.0)
    if count == 0 or (is_stretched and data[start + layout.FOCUS_STRETCHING] == 0.0):
        return 0, ((zero, zero, zero), (zero, zero, zero), (zero, zero, zero), zero)
    return count, series_sums(data[start:], paired(arm), share, is_stretched)


@inline
def series_sums(block: Floats, arm: Arm, share: Lanes, is_stretched: bool) -> Sums:
    """Return the series' fields at points within its reach."""
    degree = int(block[layout.FOCUS_FLOW_DEGREE])
    heads, level, upright, push = _harmonic_sums(block[layout.FOCUS_FLOW :], degree, arm)
    lifts = heads
    if is_stretched:  # The rest serves stretching alone.
        if block[layout.FOCUS_SIZE + layout.TRAIN_SHOAL] > 0.0:
            lifts = _harmonic_sums(block[layout.FOCUS_LIFT :], degree, arm)[0]
        level = level + pair_up(share, share) * _drift(block[layout.FOCUS_DRIFT :], arm[1])
    return (
        (firsts(heads), seconds(heads), seconds(upright)),
        (firsts(level), seconds(level), firsts(upright)),
        (firsts(push), seconds(push), firsts(lifts)),
        seconds(lifts),
    )


@inline
def _drift(powers: Floats, z: Pairs) -> Pairs:
    drift = splat_pair(powers, 0, LANES - 1)
    for j in range(LANES - 2, -1, -1):
        drift = drift * z + splat_pair(powers, 0, j)
    return drift


@inline
def near_velocity_change(
    fluid: Fluid, data: Floats, time: float, place: Lanes3, along: Lanes3
) -> tuple[int, Lanes3]:
    """Like `near_sums`, for the velocity's derivative `along` a vector."""
    block, (count, arm) = data[offset(fluid.surface_start) :], _within_reach(fluid, data, time, place)
    if count == 0:
        return 0, splat3(ZERO)
    degree = int(block[layout.FOCUS_FLOW_DEGREE]) - 1  # It serves a second-order term.
    step = paired(scale(block[layout.FOCUS_PER_REACH], along))
    level, upright = _velocity_slopes(block[layout.FOCUS_FLOW :], degree, paired(arm), step)
    return count, (firsts(level), seconds(level), firsts(upright))


@inline
def arm_to(block: Floats, place: Lanes3) -> Lanes3:
    """Return where stretched places lie in the series' unit ball."""
    center = layout.FOCUS_CENTER
    return scale(
        block[layout.FOCUS_PER_REACH], sub(place, (block[center], block[center + 1], block[center + 2]))
    )


@inline
def paired(arm: Lanes3) -> Arm:
    return pair_up(arm[0], arm[1]), pair_up(arm[2], arm[2])


@inline
def _within_reach(fluid: Fluid, data: Floats, time: float, place: Lanes3) -> tuple[int, Lanes3]:
    """Return how many components the series covers at these places, and the `arm_to` them."""
    block = data[offset(fluid.surface_start) :]
    count = int(block[layout.FOCUS_FLOW_COUNT])
    if count == 0 or block[layout.FOCUS_TIME] != time:
        return 0, place
    arm = arm_to(block, place)
    return (0 if any_lane(dot(arm, arm) > 1.0) else count), arm


@inline
def _product(a: Pairs, b: Pairs) -> Pairs:
    """Multiply them as complex numbers."""
    return a * _real_twice(b, b) + swapped(a) * (load_pairs(_TIMES_I, 0) * _imaginary_twice(b, b))


@inline
def _dot(a: Arm, b: Arm) -> Pairs:
    level = a[0] * b[0]
    return a[1] * b[1] + (level + swapped(level))


@inline
def _harmonic_sums(table: Floats, degree: int, arm: Arm) -> _Fields:
    """Return the eight fields of a table."""
    (level, z), square, before = arm, _dot(arm, arm), load_pairs(_ONES, 0)
    sums = splat_pair(table, 0, 0), splat_pair(table, 0, 2), splat_pair(table, 0, 4), splat_pair(table, 0, 6)
    q, slot = z, 1
    for n in range(1, degree + 1):  # Of order 0.
        sums = (
            sums[0] + q * splat_pair(table, slot, 0),
            sums[1] + q * splat_pair(table, slot, 2),
            sums[2] + q * splat_pair(table, slot, 4),
            sums[3] + q * splat_pair(table, slot, 6),
        )
        q, before = z * q - splat_pair(_RECURRENCE, 0, slot) * square * before, q
        slot += n + 1
    power, diagonal = level, 2
    for m in range(1, degree):
        sums, before, q, slot = _add_row(sums, power, table, diagonal), power, z * power, diagonal + m + 1
        for n in range(m + 1, degree):
            sums = _add_row(sums, q, table, slot)
            q, before = z * q - splat_pair(_RECURRENCE, 0, slot) * square * before, q
            slot += n + 1
        sums, power, diagonal = _add_row(sums, q, table, slot), _product(power, level), diagonal + m + 2
    return _add_row(sums, power, table, diagonal)


@inline
def _velocity_slopes(table: Floats, degree: int, arm: Arm, step: Arm) -> tuple[Pairs, Pairs]:
    """Return the derivative along `step` of the velocity's pairs: `_harmonic_sums`, by the product rule."""
    (level, z), (d_level, dz), zero = arm, step, 0.0 * load_pairs(_ONES, 0)
    square, d_square = _dot(arm, arm), 2.0 * _dot(arm, step)
    sums, power, d_power = (zero, zero, zero, zero), load_pairs(_ONES, 0), zero
    for m in range(degree + 1):
        q, before, dq, d_before, slot = power, zero, d_power, zero, harmonic(m, m)
        for n in range(m, degree + 1):
            sums, factor = _add_row(sums, dq, table, slot), splat_pair(_RECURRENCE, 0, slot)
            dq, d_before = z * dq + dz * q - factor * (square * d_before + d_square * before), dq
            q, before = z * q - factor * square * before, q
            slot += n + 1
        if m == 0:
            power, d_power = level, d_level
        else:
            power, d_power = _product(power, level), _product(d_power, level) + _product(power, d_level)
    return sums[1], sums[2]


@inline
def _add_row(sums: _Fields, basis: Pairs, table: Floats, row: int) -> _Fields:
    """Each sum takes one addition, so that it need not wait for two products in turn."""
    other = swapped(basis)
    return (
        sums[0] + (basis * splat_pair(table, row, 0) + other * splat_pair(table, row, 1)),
        sums[1] + (basis * splat_pair(table, row, 2) + other * splat_pair(table, row, 3)),
        sums[2] + (basis * splat_pair(table, row, 4) + other * splat_pair(table, row, 5)),
        sums[3] + (basis * splat_pair(table, row, 6) + other * splat_pair(table, row, 7)),
    )
