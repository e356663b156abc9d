"""Works out the coefficients of the series about one point, for two groups of eight components at a time."""

import math
from typing import TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.simd.elementary import cos_turns
from pybullet_hydro.core.simd.lanes import LANES, Lanes, load, row_totals, splat, store, where
from pybullet_hydro.core.simd.pairs import Pairs, load_pairs, pair_up, picker, splat_pair, store_pairs
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.waves.series_evaluation import FIELD_PAIRS, harmonic, monomial
from pybullet_hydro.fluids.waves.terms import component, depth_profiles, group_of, offset, pressure_phase

Plan: TypeAlias = tuple[int, int]  # A series' degree, and how many components it holds.

LEAST_DEGREE = 3  # So that a tiny body still gets the pressure's gradient right.
_LN2 = math.log(2.0)


def reach_of(degree: int, tolerance: float) -> float:
    """Return the greatest k r at which the next term is within this share of a component's amplitude."""
    return (tolerance * math.factorial(degree + 1)) ** (1.0 / (degree + 1))


# Long waves stop at a lower degree, where what they leave out is a tenth of the short ones' tolerance.
_HEIGHT_REACHES = np.array([reach_of(n, 1e-7) for n in range(layout.HEIGHT_DEGREE)])
_FLOW_REACHES = np.array([reach_of(n, 1e-5) for n in range(layout.FLOW_DEGREE)])

_LANE = np.arange(float(LANES))
_PER_FACTORIAL = np.array([1.0 / math.factorial(n) for n in range(layout.HEIGHT_DEGREE + 1)])


def _monomial_weights() -> Floats:
    """Return 1 / (i! j!) for each `monomial` of each degree."""
    weights = np.zeros((layout.HEIGHT_DEGREE + 1, layout.MONOMIALS))
    for degree, row in enumerate(weights):
        rows, j = np.tril_indices(degree + 1)
        row[: len(j)] = _PER_FACTORIAL[degree - rows] * _PER_FACTORIAL[j]
    return weights


_MONOMIAL_WEIGHTS = _monomial_weights()
_HARMONICS = [(n, m) for n in range(layout.FLOW_DEGREE + 1) for m in range(n + 1)]
# exp k(z + ix cos a + iy sin a) is the sum of k^l i^m _WEIGHTS[lm] q_lm Re((x + iy)^m exp(-ima)).
_WEIGHTS = np.array(
    [
        (2.0 if m else 1.0) * math.prod(range(1, 2 * n, 2)) / (math.factorial(n - m) * math.factorial(n + m))
        for n, m in _HARMONICS
    ]
)

# Rows of the work area while the flow is expanded. All but the drift's hold `Pairs`, of a component of each
# group. Where the harmonics have rows, each has two: for its real and its imaginary part.
_DRIFT = 0  # Eight powers along x, and eight along y.
_PHASES = _DRIFT + 2 * LANES  # Components along the lanes: cos, sin, cosh, sinh, and `lead`.
_WAVES = _PHASES + 5  # Fields along the lanes: eight rows for each of four variants. See `_store_waves`.
_FACTORS = _WAVES + 4 * LANES  # Components along the lanes, for each harmonic.
_FLOW_SUMS = _FACTORS + 2 * len(_HARMONICS)  # Fields along the lanes, for each harmonic.
_LIFT_SUMS = _FLOW_SUMS + 2 * len(_HARMONICS)

# For each variant: the rows of the harmonics that take it, by degree, and how many there are up to a degree.
_VARIANTS = [
    [
        (n, 2 * slot + part)
        for slot, (n, m) in enumerate(_HARMONICS)
        for part in range(2 if m else 1)
        if 2 * (m & 1) + ((n - m) & 1) == variant
    ]
    for variant in range(4)
]
_ROWS = np.array([np.resize([row for _, row in each], max(map(len, _VARIANTS))) for each in _VARIANTS])
_COUNTS = np.array(
    [[sum(n <= degree for n, _ in each) for degree in range(layout.FLOW_DEGREE + 1)] for each in _VARIANTS]
)

# For the eight fields from AMPLITUDE on: which go as the sine of the phase, and which as sinh in depth.
_FIELDS = np.repeat(np.arange(LANES) + layout.AMPLITUDE, 2)
_IS_SINE = np.isin(_FIELDS, (layout.SPEED, layout.STEEPNESS_X, layout.STEEPNESS_Y)).astype(np.float32)
_IS_PRESSURE = np.isin(_FIELDS, (layout.SPEED_X, layout.SPEED_Y, layout.SPEED), invert=True).astype(
    np.float32
)
_IS_SINH = np.isin(_FIELDS, (layout.SPEED, layout.STEEPNESS)).astype(np.float32)

# From a harmonic's two rows of sums, these pick one group's share of its row in the table.
_TABLE_ORDER = [
    2 * LANES * (is_swapped ^ place) + 2 * (field - layout.AMPLITUDE)
    for fields in FIELD_PAIRS
    for is_swapped in (0, 1)
    for place, field in enumerate(fields)
]
_of_first_group, _of_second_group = (picker([k + group for k in _TABLE_ORDER]) for group in (0, 1))
_IS_UNSWAPPED = np.tile(np.array([1.0, 1.0, 0.0, 0.0], np.float32), len(FIELD_PAIRS))


@inline
def wavenumber_of(block: Floats, index: int) -> float:
    return _LN2 * block[component(layout.FOCUS_SIZE, index) + layout.HALVINGS]


@inline
def set_phases(block: Floats, time: float, x: float, y: float) -> None:
    """Write the cosine and the sine of each component's phase at the centre, which both series need."""
    for first in range(0, _in_whole_groups(int(block[layout.FOCUS_SIZE + layout.TRAIN_COUNT])), LANES):
        group = block[group_of(block, layout.FOCUS_SIZE, first) :]
        now = load(group, layout.TURNS) - load(group, layout.HERTZ) * time
        turns = now + load(group, layout.TURNS_X) * x + load(group, layout.TURNS_Y) * y
        store(group, layout.COSINE, cos_turns(turns))
        store(group, layout.SINE, cos_turns(turns - 0.25))


@inline
def _in_whole_groups(count: int) -> int:
    return (count + 2 * LANES - 1) & -(2 * LANES)


@kernel
def expand_height(block: Floats, work: Floats, radius: float, plan: Plan) -> None:
    """Write a cos(phase + (i + j) pi / 2) kx^i ky^j / (i! j!) for each x^i y^j."""
    degree, count = plan
    rows = (harmonic(degree + 1, 0) + LANES - 1) >> 3
    for row in range(LANES * rows):
        store(work, row, splat(0.0))
    for first in range(0, count, 2 * LANES):
        own = _own_degree(_HEIGHT_REACHES, degree, _shortest(block, first, count) * radius)
        kx_a, ky_a, term_a, next_a = _height_terms(block, first, count)
        kx_b, ky_b, term_b, next_b = _height_terms(block, first + LANES, count)
        twice_a, twice_b = -ky_a * ky_a, -ky_b * ky_b  # Two derivatives in y.
        for i in range(own + 1):
            even_a, even_b, odd_a, odd_b = term_a, term_b, ky_a * next_a, ky_b * next_b
            row = monomial(degree, i, 0)
            for _ in range((own - i + 1) >> 1):
                store(work, row, load(work, row) + (even_a + even_b))
                store(work, row + 1, load(work, row + 1) + (odd_a + odd_b))
                even_a, even_b, odd_a, odd_b = (
                    twice_a * even_a,
                    twice_b * even_b,
                    twice_a * odd_a,
                    twice_b * odd_b,
                )
                row += 2
            if (own - i) & 1 == 0:
                store(work, row, load(work, row) + (even_a + even_b))
            term_a, next_a, term_b, next_b = kx_a * next_a, -kx_a * term_a, kx_b * next_b, -kx_b * term_b
    for row in range(rows):
        weights = load(_MONOMIAL_WEIGHTS[degree], row)
        store(block[layout.FOCUS_HEIGHTS :], row, weights * row_totals(work, LANES * row))


@inline
def _height_terms(block: Floats, first: int, count: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return a group's kx and ky, its heights at the centre, and their derivatives in phase."""
    group = block[group_of(block, layout.FOCUS_SIZE, first) :]
    size = _used(first, count) * load(group, layout.AMPLITUDE)
    kx, ky = math.tau * load(group, layout.TURNS_X), math.tau * load(group, layout.TURNS_Y)
    return kx, ky, size * load(group, layout.COSINE), -size * load(group, layout.SINE)


@kernel
def expand_flow(block: Floats, work: Floats, sizes: Vec, ramp: tuple[float, float], plan: Plan) -> None:
    """Write the tables of the harmonics' coefficients, and the drift.

    `sizes` are the reach, which is the series' unit of length; the centre's stretched height; and the water's
    depth. `ramp` is the `grown_share`, and the relative rate at which the potential flow grows [1/s].
    """
    (degree, count), (reach, zeta, depth), (grown, growth) = plan, sizes, ramp
    block[layout.FOCUS_PER_REACH] = 1.0 / reach
    is_stretched = block[layout.FOCUS_STRETCHING] > 0.0  # Or else the lift and the drift go unused.
    is_shoal = is_stretched and block[layout.FOCUS_SIZE + layout.TRAIN_SHOAL] > 0.0
    for row in range(2 * harmonic(degree + 1, 0)):
        store(work, _FLOW_SUMS + row, splat(0.0))
    for row in range(2 * harmonic(degree + 1, 0) if is_shoal else 0):
        store(work, _LIFT_SUMS + row, splat(0.0))
    for row in range(2 * LANES):
        store(work, _DRIFT + row, splat(0.0))
    for first in range(0, count, 2 * LANES):
        a, b = (
            block[group_of(block, layout.FOCUS_SIZE, first) :],
            block[group_of(block, layout.FOCUS_SIZE, first + LANES) :],
        )
        used_a, used_b = _used(first, count), _used(first + LANES, count)
        # Unused lanes get no wavenumber, since a power of theirs might overflow.
        reaches = reach * used_a, reach * used_b
        (cosh_a, sinh_a), (cosh_b, sinh_b) = (
            _profiles(a, used_a, zeta, depth),
            _profiles(b, used_b, zeta, depth),
        )
        store_pairs(work, _PHASES, pair_up(load(a, layout.COSINE), load(b, layout.COSINE)))
        store_pairs(work, _PHASES + 1, pair_up(load(a, layout.SINE), load(b, layout.SINE)))
        store_pairs(work, _PHASES + 2, pair_up(cosh_a, cosh_b))
        store_pairs(work, _PHASES + 3, pair_up(sinh_a, sinh_b))
        if growth > 0.0:
            lead = growth / math.tau
            store_pairs(
                work, _PHASES + 4, pair_up(lead / load(a, layout.HERTZ), lead / load(b, layout.HERTZ))
            )
        kx = math.tau * pair_up(reaches[0] * load(a, layout.TURNS_X), reaches[1] * load(b, layout.TURNS_X))
        ky = math.tau * pair_up(reaches[0] * load(a, layout.TURNS_Y), reaches[1] * load(b, layout.TURNS_Y))
        k_a, k_b = _LN2 * reaches[0] * load(a, layout.HALVINGS), _LN2 * reaches[1] * load(b, layout.HALVINGS)
        own = _own_degree(_FLOW_REACHES, degree, _shortest(block, first, count) * reach)
        _store_factors(work, own, (kx, ky, pair_up(k_a, k_b)), pair_up(used_a, used_b))
        if is_stretched:
            _add_drift(work, a, k_a, (sinh_a, cosh_a))
            _add_drift(work, b, k_b, (sinh_b, cosh_b))
        _store_waves(block, work, (first, count - 1), growth > 0.0)
        _add_harmonics(work, _FLOW_SUMS, own, 0)
        if is_shoal:  # Displacement and strain are the first two fields with their profiles exchanged.
            size = pair_up(used_a * load(a, layout.COTH), used_b * load(b, layout.COTH))
            _store_factors(work, own, (kx, ky, pair_up(k_a, k_b)), size)
            _add_harmonics(work, _LIFT_SUMS, own, 1)
    weights = 0.5 * grown * grown * load(_PER_FACTORIAL, 0)
    drift = pair_up(weights * row_totals(work, _DRIFT), weights * row_totals(work, _DRIFT + LANES))
    store_pairs(block[layout.FOCUS_DRIFT :], 0, drift)
    _write_table(block[layout.FOCUS_FLOW :], work, _FLOW_SUMS, degree, grown)
    if is_shoal:
        _write_table(block[layout.FOCUS_LIFT :], work, _LIFT_SUMS, degree, grown)


@inline
def _profiles(group: Floats, used: Lanes, zeta: float, depth: float) -> tuple[Lanes, Lanes]:
    heights = where(used > 0.0, zeta, 0.0)
    return depth_profiles(load(group, layout.HALVINGS), used * load(group, layout.BED_SHARE), heights, depth)


@inline
def _store_waves(block: Floats, work: Floats, span: tuple[int, int], grows: bool) -> None:
    """For each component: its fields at the centre, and their derivatives in depth, in phase and in both.

    `span` is the first component of the two groups, and the last of the series.
    """
    is_sine, is_sinh = load_pairs(_IS_SINE, 0), load_pairs(_IS_SINH, 0)
    is_cosine, is_cosh = 1.0 - is_sine, 1.0 - is_sinh
    for k in range(LANES):
        a = component(layout.FOCUS_SIZE, min(span[0] + k, span[1])) + layout.AMPLITUDE
        b = component(layout.FOCUS_SIZE, min(span[0] + LANES + k, span[1])) + layout.AMPLITUDE
        size = pair_up(load(block[a:], 0), load(block[b:], 0))
        cos, sin = splat_pair(work, _PHASES, k), splat_pair(work, _PHASES + 1, k)
        cosh, sinh = splat_pair(work, _PHASES + 2, k), splat_pair(work, _PHASES + 3, k)
        if grows:
            sin, cos = pressure_phase(
                sin, cos, splat_pair(work, _PHASES + 4, k) * load_pairs(_IS_PRESSURE, 0)
            )
        wave, following = size * (is_cosine * cos + is_sine * sin), size * (is_sine * cos - is_cosine * sin)
        own, other = is_cosh * cosh + is_sinh * sinh, is_cosh * sinh + is_sinh * cosh
        store_pairs(work, _WAVES + k, wave * own)
        store_pairs(work, _WAVES + LANES + k, wave * other)
        store_pairs(work, _WAVES + 2 * LANES + k, following * own)
        store_pairs(work, _WAVES + 3 * LANES + k, following * other)


@inline
def _store_factors(work: Floats, degree: int, numbers: tuple[Pairs, Pairs, Pairs], size: Pairs) -> None:
    """Write size k^(l - m) (kx + i ky)^m for each harmonic, given kx, ky and k."""
    (kx, ky, k), real, imaginary = numbers, size, 0.0 * size
    for m in range(degree + 1):
        first, second, row = real, imaginary, _FACTORS + 2 * harmonic(m, m)
        for n in range(m, degree + 1):
            store_pairs(work, row, first)
            store_pairs(work, row + 1, second)
            first, second, row = k * first, k * second, row + 2 * n + 2
        real, imaginary = real * kx - imaginary * ky, real * ky + imaginary * kx
        if m & 1:  # Two derivatives in phase change the sign.
            real, imaginary = -real, -imaginary


@inline
def _add_harmonics(work: Floats, sums: int, degree: int, shift: int) -> None:
    """Add the waves times their factors to the rows from `sums` on. A `shift` of 1 exchanges the profiles."""
    for variant in range(4):
        waves = _WAVES + LANES * (variant ^ shift)
        low, high = _four_rows(work, waves), _four_rows(work, waves + 4)
        for index in range(_COUNTS[variant, offset(degree)]):
            row = _ROWS[variant, index]
            added = _weighted(low, work, _FACTORS + row, 0) + _weighted(high, work, _FACTORS + row, 4)
            store_pairs(work, sums + row, load_pairs(work, sums + row) + added)


@inline
def _four_rows(work: Floats, row: int) -> tuple[Pairs, Pairs, Pairs, Pairs]:
    return (
        load_pairs(work, row),
        load_pairs(work, row + 1),
        load_pairs(work, row + 2),
        load_pairs(work, row + 3),
    )


@inline
def _weighted(waves: tuple[Pairs, Pairs, Pairs, Pairs], work: Floats, row: int, first: int) -> Pairs:
    two = waves[0] * splat_pair(work, row, first) + waves[1] * splat_pair(work, row, first + 1)
    return two + waves[2] * splat_pair(work, row, first + 2) + waves[3] * splat_pair(work, row, first + 3)


@inline
def _write_table(table: Floats, work: Floats, sums: int, degree: int, grown: float) -> None:
    """Add up the two groups' sums, in the order that `series_evaluation` reads."""
    for slot in range(harmonic(degree + 1, 0)):
        real, imaginary = load_pairs(work, sums + 2 * slot), load_pairs(work, sums + 2 * slot + 1)
        both = _of_first_group(real, imaginary) + _of_second_group(real, imaginary)
        store_pairs(table, slot, grown * _WEIGHTS[slot] * both)
    for n in range(degree + 1):  # Those of order 0 have no imaginary part.
        slot = harmonic(n, 0)
        real = load_pairs(work, sums + 2 * slot)
        both = (_of_first_group(real, real) + _of_second_group(real, real)) * load_pairs(_IS_UNSWAPPED, 0)
        store_pairs(table, slot, grown * _WEIGHTS[slot] * both)


@inline
def _add_drift(work: Floats, group: Floats, k: Lanes, profiles: tuple[Lanes, Lanes]) -> None:
    steepness = load(group, layout.STEEPNESS)
    along_x, along_y = load(group, layout.SPEED_X), load(group, layout.SPEED_Y)
    term, following = steepness * profiles[0], steepness * profiles[1]
    for j in range(_DRIFT, _DRIFT + LANES):
        store(work, j, load(work, j) + along_x * term)
        store(work, LANES + j, load(work, LANES + j) + along_y * term)
        term, following = k * following, k * term


@inline
def _used(first: int, count: int) -> Lanes:
    return where(load(_LANE, 0) < count - first, 1.0, 0.0)


@inline
def _shortest(block: Floats, first: int, count: int) -> float:
    """Return the greatest wavenumber that the series takes from two groups."""
    return wavenumber_of(block, min(first + 2 * LANES, count) - 1)


@inline
def _own_degree(reaches: Floats, degree: int, reach: float) -> int:
    while degree > LEAST_DEGREE and reach <= reaches[degree - 1]:
        degree -= 1
    return degree
