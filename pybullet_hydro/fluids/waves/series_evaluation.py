"""The longer components of a sea near one body, from the power series that `local_expansion` wrote.

The elevation is a Taylor polynomial in x and y. The flow's fields obey Laplace's equation, so each is a sum
of the solid harmonics q_lm(z, r^2) (x + iy)^m, of which there are far fewer than monomials. Their series is
good to about 1e-5, so single precision serves for it.
"""

from typing import TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, any_lane, splat, splat3
from pybullet_hydro.core.simd.lanes32 import Singles, narrow, splat_single, widen
from pybullet_hydro.core.vectors import ZERO, add_scaled, dot, scale, sub
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.terms import Sums, offset

Singles3: TypeAlias = tuple[Singles, Singles, Singles]
_Fields: TypeAlias = tuple[Singles3, Singles3, Singles, Singles]

# Legendre's recurrence with leading coefficients of one: q_(l+1) = z q_l - _RECURRENCE[lm] r^2 q_(l-1).
_RECURRENCE = np.array(
    [(n * n - m * m) / (4 * n * n - 1) for n in range(layout.FLOW_DEGREE + 1) for m in range(n + 1)],
    np.float32,
)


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
def near_sums(fluid: Fluid, data: Floats, time: float, point: Lanes3, steady: Lanes) -> tuple[int, Sums]:
    """Like `near_elevation`, at a stretched point. `steady` scales the steady velocity."""
    start, zero, (count, arm) = (
        offset(fluid.surface_start),
        splat(0.0),
        _within_reach(fluid, data, time, point),
    )
    is_stretched = any_lane(steady > 0.0)
    if count == 0 or (is_stretched and data[start + layout.FOCUS_STRETCHING] == 0.0):
        return 0, ((zero, zero, zero), (zero, zero, zero), (zero, zero, zero), zero)
    degree, short = int(data[start + layout.FOCUS_FLOW_DEGREE]), _narrow3(arm)
    first, second, seventh, eighth = _harmonic_sums(data, start + layout.FOCUS_FLOW, degree, short)
    heads, (u, v, w), push_x, push_y = _widen3(first), _widen3(second), widen(seventh), widen(eighth)
    lift, strain = heads[0], heads[1]
    if not is_stretched:  # The rest serves stretching alone.
        return count, (heads, (u, v, w), (push_x, push_y, lift), strain)
    if data[start + layout.FOCUS_SIZE + layout.TRAIN_SHOAL] > 0.0:
        lift, strain, _ = _widen3(_harmonic_sums(data, start + layout.FOCUS_LIFT, degree, short)[0])
    drift_x = drift_y = zero
    for j in range(LANES - 1, -1, -1):
        drift_x = drift_x * arm[2] + data[offset(start + layout.FOCUS_DRIFT + j)]
        drift_y = drift_y * arm[2] + data[offset(start + layout.FOCUS_DRIFT + LANES + j)]
    return count, (heads, (u + steady * drift_x, v + steady * drift_y, w), (push_x, push_y, lift), strain)


@inline
def near_velocity_change(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, along: Lanes3
) -> tuple[int, Lanes3]:
    """Like `near_sums`, for the velocity's derivative `along` a vector."""
    start, (count, arm) = offset(fluid.surface_start), _within_reach(fluid, data, time, point)
    if count == 0:
        return 0, splat3(ZERO)
    degree = int(data[start + layout.FOCUS_FLOW_DEGREE]) - 1  # It serves a second-order term.
    step = _narrow3(scale(data[start + layout.FOCUS_PER_REACH], along))
    return count, _widen3(_velocity_slopes(data, start + layout.FOCUS_FLOW, degree, _narrow3(arm), step))


@inline
def _within_reach(fluid: Fluid, data: Floats, time: float, point: Lanes3) -> tuple[int, Lanes3]:
    """Return how many components the series covers at these points, and their place in its unit ball."""
    start = offset(fluid.surface_start)
    count, center = int(data[start + layout.FOCUS_FLOW_COUNT]), start + layout.FOCUS_CENTER
    arm = sub(point, (data[center], data[center + 1], data[center + 2]))
    reach = layout.STRETCH_ALLOWANCE * data[start + layout.FOCUS_RADIUS]
    if count == 0 or data[start + layout.FOCUS_TIME] != time or any_lane(dot(arm, arm) > reach * reach):
        return 0, arm
    return count, scale(data[start + layout.FOCUS_PER_REACH], arm)


@inline
def _narrow3(value: Lanes3) -> Singles3:
    return narrow(value[0]), narrow(value[1]), narrow(value[2])


@inline
def _widen3(value: Singles3) -> Lanes3:
    return widen(value[0]), widen(value[1]), widen(value[2])


@inline
def _harmonic_sums(data: Floats, table: int, degree: int, arm: Singles3) -> _Fields:
    """Return the eight fields of a table, at a point in the unit ball."""
    (x, y, z), square, rows = arm, dot(arm, arm), data[offset(table) :]
    zero, one = narrow(splat(0.0)), narrow(splat(1.0))
    sums, q, previous = ((zero, zero, zero), (zero, zero, zero), zero, zero), one, zero
    for n in range(degree + 1):  # Of order 0, with no imaginary part.
        slot = harmonic(n, 0)
        sums = _add_row(sums, q, rows, 2 * slot)
        q, previous = z * q - splat_single(_RECURRENCE, 0, slot) * square * previous, q
    real, imaginary = x, y
    for m in range(1, degree + 1):
        q, previous, slot = one, zero, harmonic(m, m)
        for n in range(m, degree + 1):
            sums = _add_row(_add_row(sums, q * real, rows, 2 * slot), q * imaginary, rows, 2 * slot + 1)
            q, previous = z * q - splat_single(_RECURRENCE, 0, slot) * square * previous, q
            slot += n + 1
        real, imaginary = real * x - imaginary * y, real * y + imaginary * x
    return sums


@inline
def _velocity_slopes(data: Floats, table: int, degree: int, arm: Singles3, step: Singles3) -> Singles3:
    """Return the derivative along `step` of a table's velocity: `_harmonic_sums`, by the product rule."""
    (x, y, z), (dx, dy, dz), rows = arm, step, data[offset(table) :]
    square, half, zero, one = dot(arm, arm), dot(arm, step), narrow(splat(0.0)), narrow(splat(1.0))
    sums, d_square, real, imaginary, d_real, d_imaginary = (
        (zero, zero, zero),
        half + half,
        one,
        zero,
        zero,
        zero,
    )
    for m in range(degree + 1):
        q, previous, dq, d_previous, slot = one, zero, zero, zero, harmonic(m, m)
        for n in range(m, degree + 1):
            sums = add_scaled(sums, dq * real + q * d_real, _three(rows, 2 * slot, 3))
            sums = add_scaled(sums, dq * imaginary + q * d_imaginary, _three(rows, 2 * slot + 1, 3))
            factor = splat_single(_RECURRENCE, 0, slot)
            dq, d_previous = z * dq + dz * q - factor * (square * d_previous + d_square * previous), dq
            q, previous = z * q - factor * square * previous, q
            slot += n + 1
        d_real, d_imaginary = (
            d_real * x - d_imaginary * y + real * dx - imaginary * dy,
            d_real * y + d_imaginary * x + real * dy + imaginary * dx,
        )
        real, imaginary = real * x - imaginary * y, real * y + imaginary * x
    return sums


@inline
def _add_row(sums: _Fields, basis: Singles, rows: Floats, row: int) -> _Fields:
    return (
        add_scaled(sums[0], basis, _three(rows, row, 0)),
        add_scaled(sums[1], basis, _three(rows, row, 3)),
        sums[2] + basis * splat_single(rows, row, 6),
        sums[3] + basis * splat_single(rows, row, 7),
    )


@inline
def _three(rows: Floats, row: int, first: int) -> Singles3:
    return (
        splat_single(rows, row, first),
        splat_single(rows, row, first + 1),
        splat_single(rows, row, first + 2),
    )
