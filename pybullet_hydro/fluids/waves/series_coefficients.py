"""Works out the coefficients of the series about one point, for a group of eight components at a time."""

import math
from typing import TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.elementary import cos_turns
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    lane,
    load,
    splat,
    store,
    total,
    where,
    with_lane,
)
from pybullet_hydro.core.simd.lanes32 import Singles, load_singles, narrow, splat_single, store_singles
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.waves.series_evaluation import harmonic, monomial
from pybullet_hydro.fluids.waves.terms import component, depth_profiles, pressure_phase

Group: TypeAlias = tuple[int, int]  # Its first component, and its last.
Plan: TypeAlias = tuple[int, int]  # A series' degree, and how many components it holds.

LEAST_DEGREE = 3  # So that a tiny body still gets the pressure's gradient right.
_LN2 = math.log(2.0)


def reach_of(degree: int, tolerance: float) -> float:
    """Return the greatest k r at which the next term is within this share of a component's amplitude."""
    return (tolerance * math.factorial(degree + 1)) ** (1.0 / (degree + 1))


# Long waves stop at a lower degree, where what they leave out is far below the error of the short ones.
_HEIGHT_REACHES = np.array([reach_of(n, 1e-11) for n in range(layout.HEIGHT_DEGREE)])
_FLOW_REACHES = np.array([reach_of(n, 1e-6) for n in range(layout.FLOW_DEGREE)])

# Rows of the work area while the flow is expanded: the drift's sums, then `Singles`.
_WAVES = 4 * LANES  # Four for each component of the group.
_FACTORS = _WAVES + 4 * LANES

_LANE = np.arange(float(LANES))
_PER_FACTORIAL = np.array([1.0 / math.factorial(n) for n in range(layout.HEIGHT_DEGREE + 1)])
# exp k(z + ix cos a + iy sin a) is the sum of k^l i^m _WEIGHTS[lm] q_lm Re((x + iy)^m exp(-ima)).
_WEIGHTS = np.array(
    [
        (2.0 if m else 1.0) * math.prod(range(1, 2 * n, 2)) / (math.factorial(n - m) * math.factorial(n + m))
        for n in range(layout.FLOW_DEGREE + 1)
        for m in range(n + 1)
    ]
)
# For the eight fields from AMPLITUDE on: which go as the sine of the phase, and which as sinh in depth.
_FIELDS = np.arange(LANES) + layout.AMPLITUDE
_IS_SINE = np.isin(_FIELDS, (layout.SPEED, layout.STEEPNESS_X, layout.STEEPNESS_Y)).astype(float)
_IS_PRESSURE = np.isin(_FIELDS, (layout.SPEED_X, layout.SPEED_Y, layout.SPEED), invert=True).astype(float)
_IS_SINH = np.isin(_FIELDS, (layout.SPEED, layout.STEEPNESS)).astype(float)


@inline
def wavenumber_of(block: Floats, index: int) -> float:
    return _LN2 * block[component(layout.FOCUS_SIZE, index) + layout.HALVINGS]


@kernel
def expand_height(block: Floats, work: Floats, time: float, center: Vec, radius: float, plan: Plan) -> None:
    """Write a cos(phase + (i + j) pi / 2) kx^i ky^j / (i! j!) for each x^i y^j."""
    degree, count = plan
    for row in range(harmonic(degree + 1, 0)):
        store(work, row, splat(0.0))
    for first in range(0, count, LANES):
        group = first, min(first + LANES, count) - 1
        kx, ky, cos, sin = _phases(block, group, time, center)
        size = _used(group) * _across(block, group, layout.AMPLITUDE)
        own = _own_degree(_HEIGHT_REACHES, degree, wavenumber_of(block, group[1]) * radius)
        term, following = size * cos, -size * sin
        for i in range(own + 1):
            along, next_along = term, following
            for j in range(own - i + 1):
                store(work, monomial(degree, i, j), load(work, monomial(degree, i, j)) + along)
                along, next_along = ky * next_along, -ky * along
            term, following = kx * following, -kx * term
    for i in range(degree + 1):
        for j in range(degree - i + 1):
            weight = _PER_FACTORIAL[i] * _PER_FACTORIAL[j]
            block[layout.FOCUS_HEIGHTS + monomial(degree, i, j)] = weight * total(
                load(work, monomial(degree, i, j))
            )


@kernel
def expand_flow(block: Floats, work: Floats, time: float, center: Vec, sizes: Vec, plan: Plan) -> None:
    """Write each harmonic's coefficients, with the eight fields along the lanes.

    `sizes` are the reach, which is the series' unit of length; the water's depth; and the relative rate at
    which the potential flow grows [1/s].
    """
    (degree, count), (reach, depth, growth) = plan, sizes
    flow, lift = block[layout.FOCUS_FLOW :], block[layout.FOCUS_LIFT :]
    block[layout.FOCUS_PER_REACH] = 1.0 / reach
    is_stretched = block[layout.FOCUS_STRETCHING] > 0.0  # Or else the lift and the drift go unused.
    slots, shoal = (
        harmonic(degree + 1, 0),
        is_stretched and block[layout.FOCUS_SIZE + layout.TRAIN_SHOAL] > 0.0,
    )
    for slot in range(slots):
        store(flow, slot, splat(0.0))
        if shoal:
            store(lift, slot, splat(0.0))
    for row in range(2 * LANES):
        store(work, row, splat(0.0))
    for first in range(0, count, LANES):
        group = first, min(first + LANES, count) - 1
        kx, ky, cos, sin = _phases(block, group, time, center)
        halvings, used = _across(block, group, layout.HALVINGS), _used(group)
        cosh, sinh = depth_profiles(
            halvings, _across(block, group, layout.BED_SHARE), splat(center[2]), depth
        )
        _store_waves(block, work, group, (cos, sin), (cosh, sinh), growth)
        numbers = reach * kx, reach * ky, reach * _LN2 * halvings
        own = _own_degree(_FLOW_REACHES, degree, wavenumber_of(block, group[1]) * reach)
        _add_harmonics(flow, work, own, numbers, used, 0)
        if shoal:  # Displacement and strain are the first two fields with their profiles exchanged.
            _add_harmonics(lift, work, own, numbers, used * _across(block, group, layout.COTH), 1)
        if is_stretched:
            _add_drift(block, work, group, numbers[2], (used * sinh, used * cosh))
    for j in range(2 * LANES):
        block[layout.FOCUS_DRIFT + j] = _PER_FACTORIAL[j % LANES] * total(load(work, j))
    for row in range(2 * slots):
        store_singles(flow, row, _WEIGHTS[row >> 1] * load_singles(flow, row))
        if shoal:
            store_singles(lift, row, _WEIGHTS[row >> 1] * load_singles(lift, row))


@inline
def _store_waves(
    block: Floats,
    work: Floats,
    group: Group,
    phases: tuple[Lanes, Lanes],
    profiles: tuple[Lanes, Lanes],
    growth: float,
) -> None:
    """For each component: its fields at the centre, and their derivatives in depth, in phase and in both."""
    is_sine, is_sinh = load(_IS_SINE, 0) > 0.0, load(_IS_SINH, 0) > 0.0
    for k in range(LANES):
        at = component(layout.FOCUS_SIZE, min(group[0] + k, group[1]))
        size, cos, sin = (
            load(block[at + layout.AMPLITUDE :], 0),
            splat(lane(phases[0], k)),
            splat(lane(phases[1], k)),
        )
        cosh, sinh = lane(profiles[0], k), lane(profiles[1], k)
        if growth > 0.0:
            lead = growth / (math.tau * block[at + layout.HERTZ])
            sin, cos = pressure_phase(sin, cos, lead * load(_IS_PRESSURE, 0))
        wave, following = narrow(size * where(is_sine, sin, cos)), narrow(size * where(is_sine, cos, -sin))
        own, other = narrow(where(is_sinh, sinh, cosh)), narrow(where(is_sinh, cosh, sinh))
        for variant, product in enumerate((wave * own, wave * other, following * own, following * other)):
            store_singles(work, _WAVES + variant * LANES + k, product)


@kernel
def _add_harmonics(
    table: Floats, work: Floats, degree: int, numbers: Lanes3, size: Lanes, shift: int
) -> None:
    """`numbers` are kx, ky and k. A `shift` of 1 exchanges the two profiles in depth."""
    kx, ky, k = narrow(numbers[0]), narrow(numbers[1]), narrow(numbers[2])
    real, imaginary = narrow(size), narrow(splat(0.0))
    for m in range(degree + 1):
        first, second = real, imaginary
        for n in range(m, degree + 1):
            store_singles(work, _FACTORS + 2 * harmonic(n, m), first)
            store_singles(work, _FACTORS + 2 * harmonic(n, m) + 1, second)
            first, second = k * first, k * second
        real, imaginary = real * kx - imaginary * ky, real * ky + imaginary * kx
        if m & 1:  # Two derivatives in phase change the sign.
            real, imaginary = -real, -imaginary
    for n in range(degree + 1):
        for m in range(n + 1):
            waves, row = _WAVES + LANES * (2 * (m & 1) + ((n - m + shift) & 1)), 2 * harmonic(n, m)
            store_singles(table, row, _add_group(load_singles(table, row), work, waves, _FACTORS + row))
            if m > 0:
                store_singles(
                    table, row + 1, _add_group(load_singles(table, row + 1), work, waves, _FACTORS + row + 1)
                )


@inline
def _add_group(value: Singles, work: Floats, waves: int, factors: int) -> Singles:
    for k in range(LANES):
        value = value + splat_single(work, factors, k) * load_singles(work, waves + k)
    return value


@inline
def _add_drift(block: Floats, work: Floats, group: Group, k: Lanes, profiles: tuple[Lanes, Lanes]) -> None:
    steepness = _across(block, group, layout.STEEPNESS)
    along_x, along_y = _across(block, group, layout.SPEED_X), _across(block, group, layout.SPEED_Y)
    term, following = steepness * profiles[0], steepness * profiles[1]
    for j in range(LANES):
        store(work, j, load(work, j) + along_x * term)
        store(work, LANES + j, load(work, LANES + j) + along_y * term)
        term, following = k * following, k * term


@inline
def _phases(block: Floats, group: Group, time: float, center: Vec) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return kx and ky, and the cosine and the sine of the phase at the centre."""
    turns_x, turns_y = _across(block, group, layout.TURNS_X), _across(block, group, layout.TURNS_Y)
    now = _across(block, group, layout.TURNS) - _across(block, group, layout.HERTZ) * time
    turns = now + turns_x * center[0] + turns_y * center[1]
    return math.tau * turns_x, math.tau * turns_y, cos_turns(turns), cos_turns(turns - 0.25)


@inline
def _across(block: Floats, group: Group, field: int) -> Lanes:
    """Return one field of each component. Lanes beyond the last repeat it."""
    value = splat(0.0)
    for k in range(LANES):
        value = with_lane(value, k, block[component(layout.FOCUS_SIZE, min(group[0] + k, group[1])) + field])
    return value


@inline
def _used(group: Group) -> Lanes:
    return where(load(_LANE, 0) <= group[1] - group[0], 1.0, 0.0)


@inline
def _own_degree(reaches: Floats, degree: int, reach: float) -> int:
    while degree > LEAST_DEGREE and reach <= reaches[degree - 1]:
        degree -= 1
    return degree
