"""A hull's table of wave resistance over displaced weight, for every way in which it can lie and move."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import cached_arrays
from pybullet_hydro.core.compiler.sources import method_digest
from pybullet_hydro.forces.transom import BASE_SUCTION
from pybullet_hydro.forces.wave_resistance import michell
from pybullet_hydro.forces.wave_resistance.estimate import (
    AFLOAT,
    HEADER,
    HUMP,
    IMMERSIONS,
    REACH,
    SPEEDS,
    START,
    SUNK,
)
from pybullet_hydro.forces.wave_resistance.profiles import CELLS, Profiles
from pybullet_hydro.geometry.principal import in_units_of
from pybullet_hydro.geometry.solid import Solid

_SLENDER = 2.0  # A hull so much longer than it is high is also tabled at a trim,
_SIDE_TRIMS, _TRIM_STEP = 2, 0.2  # in steps of this share of its height over its length.
_FASTEST = 5.0  # The Froude number for which the last speed stands.
# A free hull sinks about a tenth of its draft near the hump, and waves go as the square of its volume.
_SQUAT = 1.2
# Thin-ship theory needs waves that are long against the section A. The flow goes round the hull in place of
# making shorter ones, so the drag is halved where k^2 A is one over this. It is empirical.
_STOUT = 1.5
_BLUNT = 0.5  # Waves add at most about a sphere's own drag coefficient.
_PLANING = (1.0, 2.5)  # The Froude numbers at which a hull starts to plane, and leaves no hump behind.

_SHARES = np.arange(1, SPEEDS - 1) / (SPEEDS - 1)
_WAVENUMBERS = (1.0 - _SHARES) / (HUMP * _SHARES)  # g L / U^2
_WET_SHARES = np.minimum(np.arange(1, AFLOAT + SUNK) / AFLOAT, 1.0) ** 2  # Of the volume, at each immersion,
_COVERS = REACH * (np.maximum(np.arange(1 - AFLOAT, SUNK), 0) / SUNK) ** 2  # and the depth of its top.


class Course(NamedTuple):
    along: int
    vertical: int
    sign: float  # Of the vertical axis: 1 where it points up.
    length: float  # The length in the Froude number.


class Attitudes(NamedTuple):
    """One course at each trim and immersion, in units of its length; or several, on a further first axis."""

    stations: Floats  # The edges of the columns along the motion,
    heights: Floats  # and of the rows upward.
    sheets: Floats  # Thickness, then the two transoms: (3, column, row).
    levels: Floats  # Of the water, (trim, immersion, column).
    volumes: Floats  # (immersion,)


def wave_table(hull: Solid, surroundings: Solid | None = None) -> Floats:
    """Return the table of a hull in its principal axes, beside the others in `surroundings` if there are any.

    It has no dimension, so hulls that differ only in scale share one. Lengths are in the hull's size,
    the diameter of a sphere of its volume.
    """
    solids = [in_units_of(hull, each) for each in (hull, surroundings) if each]
    key = hashlib.sha256("".join([method_digest(__name__), *(each.key for each in solids)]).encode())
    return cached_arrays("wave-resistance", key.hexdigest(), lambda: {"table": _table(*solids)})["table"]


def _table(hull: Solid, surroundings: Solid | None = None) -> Floats:
    own = Profiles(hull)
    whole = Profiles(surroundings) if surroundings else None
    extents = np.ptp(hull.vertices, axis=0).tolist()
    spreads = (np.sqrt(np.abs(hull.covariance.diagonal())) + 1e-12).tolist()
    headers = np.zeros((12, HEADER))
    end, alike = headers.size, defaultdict(list)
    for index, header in enumerate(headers):
        vertical, sign = index // 4, -1.0 if index & 2 else 1.0
        along = [axis for axis in range(3) if axis != vertical][index & 1]
        across = 3 - along - vertical
        # A plate that moves broadside has no length, and makes waves of the size of its face.
        course = Course(along, vertical, sign, max(extents[along], min(extents[vertical], extents[across])))
        side_trims = _SIDE_TRIMS if spreads[along] > _SLENDER * spreads[vertical] else 0
        slope = _TRIM_STEP * spreads[vertical] / spreads[along]
        header[:] = end, course.length, side_trims, 1.0 / slope
        if sign < 0.0 and all(each.is_mirrored(along, vertical) for each in (own, whole) if each):
            header[START] = headers[index - 2, START]  # It floats alike either way up.
            continue
        floated = attitudes(own, course, [slope * k for k in range(-side_trims, side_trims + 1)])
        # Small grids of one shape are worked together, since their cost is that of the calls.
        grid = floated.sheets.shape, *(len(each.widths[across]) for each in (own, whole) if each)
        alike[index if side_trims or floated.sheets.size > 3 * CELLS else grid].append((end, course, floated))
        end += len(floated.levels) * IMMERSIONS * 2 * SPEEDS
    table = np.append(headers, np.zeros(end - headers.size))
    for group in alike.values():
        starts, courses, each = zip(*group, strict=True)
        blocks = _blocks(own, whole, courses, Attitudes(*map(np.array, zip(*each, strict=True))))
        for start, block in zip(starts, blocks, strict=True):
            table[start : start + block.size] = block.ravel()
    return table


def _blocks(own: Profiles, whole: Profiles | None, courses: Sequence[Course], floated: Attitudes) -> Floats:
    """Return resistance over weight as (course, trim, immersion, astern, speed)."""
    levels = floated.levels[:, floated.levels.shape[1] // 2, :, 0]
    hulls, variances = _seen_from_ahead(own, courses, levels)
    fleets = _seen_from_ahead(whole, courses, levels)[0] if whole else hulls
    resistance = _wave_drag(floated, hulls, variances, fleets) + _transom_drag(floated)
    blocks = np.zeros((*resistance.shape[:2], IMMERSIONS, 2, SPEEDS))
    blocks[:, :, 1:-1, :, 1:] = resistance / floated.volumes[:, None, :, None, None]
    return blocks


def attitudes(profiles: Profiles, course: Course, slopes: Sequence[float]) -> Attitudes:
    """Float the hull at each immersion but the first and last, with its axis rising by each of `slopes`."""
    along, vertical, sign, length = course
    order = slice(None, None, int(sign))
    stations, heights = profiles.edges[along] / length, sign / length * profiles.edges[vertical][order]
    sheets = np.array([profiles.thickness(along, vertical), *profiles.transoms(along, vertical)])
    sheets = sheets[..., order] / length
    if len(stations) == 2 and any(slopes):  # At a trim a prism's columns differ.
        stations, sheets = np.linspace(stations[0], stations[1], CELLS + 1), sheets.repeat(CELLS, axis=1)
        sheets[1, 1:] = sheets[2, :-1] = 0.0
    columns, rows = sheets.shape[1:]
    below = np.zeros((columns, rows + 1))
    below[:, 1:] = (sheets[0] * (heights[1:] - heights[:-1])).cumsum(axis=1)
    below *= (stations[1:] - stations[:-1])[:, None]
    levels, upright = [], below.sum(axis=0)
    for slope in slopes:
        rise, probes, wet = slope * 0.5 * (stations[1:] + stations[:-1]), heights, upright
        if slope:
            probes = heights if rows > 1 else np.linspace(heights[0], heights[1], CELLS + 1)
            probes = probes + np.interp(probes, heights[[0, -1]], (rise.min(), rise.max()))
            places = np.interp(probes[:, None] - rise, heights, np.arange(rows + 1.0))
            places += (rows + 1) * np.arange(columns)
            wet = np.interp(places, np.arange(below.size), below.ravel()).sum(axis=1)
        afloat = np.interp(_WET_SHARES * ((1.0 - 1e-9) * wet[-1]), wet, probes)
        levels.append((afloat + _COVERS / length)[:, None] - rise)
    return Attitudes(stations, heights, sheets, np.array(levels), _WET_SHARES * upright[-1] + 1e-100)


def _seen_from_ahead(
    profiles: Profiles, courses: Sequence[Course], levels: Floats
) -> tuple[list[michell.Abreast], Floats]:
    """Return for each level the hulls that open water separates, and the variance of volume across each.

    `levels` are (course, immersion), and the results are flat.
    """
    each_width, depths = [], []
    for (along, vertical, sign, length), own in zip(courses, levels, strict=True):
        across = 3 - along - vertical
        bottoms = profiles.edges[vertical][:-1] if sign > 0.0 else -profiles.edges[vertical][1:]
        wet = np.minimum(np.maximum(length * own[:, None] - bottoms, 0.0), profiles.widths[vertical])
        each_width.append(profiles.widths[across] / length)
        depths.append(wet @ profiles.thickness(vertical, across))
    widths = np.repeat(each_width, levels.shape[1], axis=0)
    middles = widths.cumsum(axis=1) - 0.5 * widths
    strips = np.concatenate(depths) * widths + 1e-100  # (level, strip)
    # A strut or a cross beam does not make two hulls one.
    is_solid = strips > 0.02 * strips.max(axis=1, keepdims=True)
    begins = is_solid.copy()
    begins[:, 1:] &= ~is_solid[:, :-1]
    counts = begins.sum(axis=1)
    ends = np.cumsum(counts)
    owner = np.maximum(begins.cumsum(axis=1) - 1, 0) + (ends - counts)[:, None]
    volumes, totals = np.bincount(owner.ravel(), strips.ravel()), strips.sum(axis=1)
    places = np.bincount(owner.ravel(), (strips * middles).ravel()) / volumes
    variances = (strips * ((middles - places[owner]) ** 2 + widths**2 / 12.0)).sum(axis=1) / totals
    # Rounded, so that most levels share their weights.
    gaps, shares = places - places[ends - counts].repeat(counts), volumes / totals.repeat(counts)
    found = list(zip(gaps.round(2).tolist(), shares.round(2).tolist(), strict=True))
    return [
        tuple(found[end - n : end]) for end, n in zip(ends.tolist(), counts.tolist(), strict=True)
    ], variances


def _wave_drag(
    floated: Attitudes, hulls: list[michell.Abreast], variances: Floats, fleets: list[michell.Abreast]
) -> Floats:
    """Return R / (rho g) as (course, trim, immersion, astern, speed), for all speeds but rest.

    `hulls` are its own on each course at each immersion, and `fleets` those with its neighbours.
    """
    *states, columns = floated.levels.shape
    faded = michell.fade_with_depth(
        floated.sheets, floated.heights, floated.levels.reshape(states[0], -1, columns)
    ).reshape(3, *states, -1, columns)
    power, spread = michell.power(open_sources(faded), floated.stations), (states[0], 1, -1, 1, 1)
    # Sources that lie off the centre plane partly cancel in the waves that run out sideways.
    power /= 1.0 + variances.astype(np.float32).reshape(spread) * michell.SIDEWAYS_SQUARED
    wavenumbers = tuple(_WAVENUMBERS.tolist())
    linear = np.empty((*power.shape[:-1], len(wavenumbers)))
    for fleet in (kinds := set(fleets)):
        is_alike = np.reshape([each == fleet for each in fleets], spread[:3]).repeat(states[1], axis=1)
        own = power if len(kinds) == 1 else power[is_alike]
        weights = michell.weights(wavenumbers, fleet)
        linear[is_alike] = (own.reshape(-1, len(weights)) @ weights).reshape(-1, 2, len(wavenumbers))
    # The thickness is that of all its hulls together, but each makes its own waves.
    splits = {each: sum(share**2 for _, share in each) for each in set(hulls)}
    split = np.reshape([splits[each] for each in hulls], spread)
    sections = (faded[0].max(axis=-1) @ michell.at_decays(wavenumbers))[..., None, :]
    drag = np.zeros((*linear.shape[:-1], SPEEDS - 1))
    drag[..., :-1] = _tempered(np.maximum(linear, 0.0) * split, sections, split)
    return drag


def open_sources(faded: Floats) -> Floats:
    """Return the sources as (..., astern, k, station). The flow does not close behind a transom."""
    sources = np.zeros((*faded.shape[1:-2], 2, faded.shape[-2], faded.shape[-1] + 1), faded.dtype)
    sources[..., 1:] = faded[0, ..., None, :, :]
    sources[..., :-1] -= faded[0, ..., None, :, :]
    sources[..., 0, :, :-1] += faded[1]
    sources[..., 1, :, 1:] -= faded[2]
    return sources


def _tempered(linear: Floats, sections: Floats, split: Floats) -> Floats:
    """Limit thin-ship drag to what real hulls have. `sections` is the greatest section, faded with depth."""
    drag = _SQUAT * linear / (1.0 + _STOUT * _WAVENUMBERS**2 * sections * split)
    bound = _BLUNT * 0.5 / _WAVENUMBERS * sections + 1e-50
    bounded = drag / np.sqrt(np.sqrt(1.0 + np.square((drag / bound) ** 2)))
    planing = np.clip((_WAVENUMBERS**-0.5 - _PLANING[0]) / (_PLANING[1] - _PLANING[0]), 0.0, 1.0)
    return bounded * (1.0 - planing**2 * (3.0 - 2.0 * planing))


def _transom_drag(floated: Attitudes) -> Floats:
    """Return the still-water pressure that is lost where the suction behind a transom has drained it."""
    drop = 0.5 * BASE_SUCTION * np.append(1.0 / _WAVENUMBERS, _FASTEST**2)
    drag = np.zeros((*floated.levels.shape[:3], 2, SPEEDS - 1))
    for astern in range(2):
        sheet = floated.sheets[:, 1 + astern]
        column, row = np.nonzero(sheet.any(axis=0))
        levels = floated.levels[:, :, :AFLOAT, column]  # No air reaches a hull that is well under.
        low, high = (np.maximum(levels - floated.heights[:, None, None, row + k], 0.0) for k in (0, 1))
        widths = sheet[:, None, column, row, None]
        area, moment = (low - high) @ widths, 0.5 * (low**2 - high**2) @ widths
        draft = 2.0 * moment / (area + 1e-100) + 1e-100  # Of a rectangle with that area and moment.
        drag[:, :, :AFLOAT, astern] = moment * np.minimum(drop / draft, 1.0) ** 2
    return drag
