"""A hull's table of roll damping, summed over its sections, for every way in which it can float."""

import contextlib
import hashlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.cache.disk import cached_arrays
from pybullet_hydro.core.compiler.sources import method_digest
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.forces.roll import damping as layout
from pybullet_hydro.forces.roll import ikeda
from pybullet_hydro.geometry.principal import in_units_of
from pybullet_hydro.geometry.sections import Section, sections
from pybullet_hydro.geometry.solid import Solid

_STATIONS = 24
_FEW_EDGES = 1000  # Courses with fewer in all are worked together, since their cost is that of the calls.
_SAME = 1e-8  # Lengths and slopes that differ by less, at a size of one, differ by rounding.
_LEVEL_BOTTOM = 0.3  # A face that slopes more than this along the hull is part of its bow or stern.
# A chine is as sharp as its turn within this girth, over the root of a quarter of the section's area.
# That is half the arc of the radius, a tenth of the same root, at which Ikeda's sharp corner becomes round.
_CORNER = 0.08
# Take a section's two coordinates to those across and up, for each of the table's four courses.
_TURNS = np.array([[[0, -1], [1, 0]], [[1, 0], [0, 1]], [[0, 1], [-1, 0]], [[-1, 0], [0, -1]]], np.float64)
_PROBES, _HEIGHTS = (np.linspace(0.0, 1.0, count) ** 2 for count in (33, layout.HEIGHTS))
_WET_SHARES = np.linspace(0.0, 1.0, layout.IMMERSIONS)[1:-1] ** 2


class _Edges(NamedTuple):
    """The edges of all bare outlines, station after station."""

    starts: Floats
    ends: Floats
    chines: Floats  # How sharp the outline is at each start, from 0 to 1.
    stations: Ints


class _Course(NamedTuple):
    """The sections along one axis, one way up."""

    cuts: list[Section]
    edges: _Edges
    repeats: Ints  # How many stations each section stands for.
    spacing: float
    turn: Floats
    shifts: Floats  # Of each section, by the trim.


def roll_table(hull: Solid) -> Floats:
    """Return the table of a hull in its principal axes; see `roll.damping`. It has no dimension."""
    solid = in_units_of(hull, hull)
    key = hashlib.sha256((method_digest(__name__) + solid.key).encode()).hexdigest()
    return cached_arrays("roll-damping", key, lambda: {"table": _table(solid)})["table"]


def _table(hull: Solid) -> Floats:
    headers, courses = np.zeros((layout.COURSES, LANES)), list[_Course]()
    course_of: dict[int, int] = {}  # For each header that has rows.
    low, extents = hull.vertices.min(axis=0), np.ptp(hull.vertices, axis=0).tolist()
    vectors = hull.area_vectors
    sines = np.abs(vectors) / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
    can_trim = ((sines > 0.1 * _SAME) & (sines < _LEVEL_BOTTOM)).any(axis=0)
    for axis in range(3):
        spacing, cuts = extents[axis] / _STATIONS, []
        stations = low[axis] + spacing * np.arange(0.5, _STATIONS)
        # The other two extents are the beam and the height, one way round or the other.
        others = [extents[axis - k] / extents[axis] for k in (1, 2)]
        ways = [way for way in range(4) if others[way % 2] < 2.0 and others[1 - way % 2] < 4.0]
        if ways:
            with contextlib.suppress(MeshError):
                cuts = sections(hull, axis, stations)
        stations = stations[[k for k, cut in enumerate(cuts) if cut.outlines]]
        if not (cuts := [cut for cut in cuts if cut.outlines]):
            continue
        trims = {way: _bottom_slope(vectors, axis, _TURNS[way]) if can_trim[axis] else 0.0 for way in ways}
        # One section stands for all those like it, unless fins or a trim tell them apart.
        is_plain = not any(cut.fins for cut in cuts) and max(map(abs, trims.values())) < _SAME
        alike = defaultdict(list)
        for station, cut in enumerate(cuts):
            alike[id(cut) if is_plain else station].append(station)
        firsts, repeats = [each[0] for each in alike.values()], np.array(list(map(len, alike.values())))
        cuts, stations = [cuts[k] for k in firsts], stations[firsts]
        edges = _edges(cuts)
        for way, trim in trims.items():
            turn, index = _TURNS[way], 4 * axis + way
            headers[index, layout.TRIM] = trim
            is_level = way >= 2 and abs(trim - trims[way - 2]) < _SAME
            if is_level and (hull.is_box or _is_mirrored(cuts, edges, turn)):
                course_of[index] = course_of[index - 2]  # It floats alike either way up.
            else:
                course_of[index] = len(courses)
                courses.append(_Course(cuts, edges, repeats, spacing, turn, stations[:, None] * (0.0, -trim)))
    if not courses:
        return headers.ravel()
    is_small = sum(len(each.edges.starts) for each in courses) < _FEW_EDGES
    found = [_rows(courses)] if is_small else [_rows([each]) for each in courses]
    rows, keels, tallest = map(np.concatenate, zip(*found, strict=True))
    used, own = list(course_of), np.array(list(course_of.values()))
    headers[used, layout.FIRST_ROW] = layout.COURSES + layout.IMMERSIONS * layout.HEIGHTS * own
    headers[used, layout.KEEL], headers[used, layout.TALLEST] = keels[own], tallest[own]
    return np.append(headers, rows)


def _is_mirrored(cuts: list[Section], edges: _Edges, turn: Floats) -> bool:
    """Return whether sections without fins are the same upside down."""
    if any(cut.fins for cut in cuts):
        return False
    across, up = (0.5 * (edges.starts + edges.ends) @ turn.T).T
    places = 1e3 * edges.stations + np.sqrt(2.0) * across + np.linalg.norm(edges.ends - edges.starts, axis=1)
    return bool(np.abs(np.sort(places + np.pi * up) - np.sort(places - np.pi * up)).max() < _SAME)


def _edges(cuts: list[Section]) -> _Edges:
    columns = []
    for station, cut in enumerate(cuts):
        for starts in cut.outlines:
            ends = np.concatenate([starts[1:], starts[:1]])
            steps = (ends - starts) @ (1.0, 1j)
            area = 0.5 * abs((starts[:, 0] + ends[:, 0]) @ steps.imag)
            turns, run = np.angle(steps * steps[np.arange(len(steps)) - 1].conj()), abs(steps).cumsum()
            apart = abs((run - abs(steps))[:, None] - (run - abs(steps)))
            near = np.minimum(apart, run[-1] - apart) <= 0.5 * _CORNER * np.sqrt(0.25 * area)
            chines = np.clip(near @ turns / (0.5 * np.pi), 0.0, 1.0) ** 4
            columns.append((starts, ends, chines, np.full(len(starts), station)))
    return _Edges(*(np.concatenate(column) for column in zip(*columns, strict=True)))


def _bottom_slope(area_vectors: Floats, axis: int, turn: Floats) -> float:
    """Return the median slope of the bottom. A deckhouse tilts the principal axes, but not the waterline."""
    vectors = np.roll(area_vectors, -axis, axis=1)
    plan = -vectors[:, 1:] @ turn[1]
    is_bottom = np.abs(vectors[:, 0]) < _LEVEL_BOTTOM * plan
    if not is_bottom.any():
        return 0.0
    slopes, plan = vectors[is_bottom, 0] / plan[is_bottom], plan[is_bottom]
    order = np.argsort(slopes)
    return float(slopes[order][np.cumsum(plan[order]).searchsorted(plan.sum() * np.array([0.4, 0.6]))].mean())


def _rows(courses: list[_Course]) -> tuple[Floats, Floats, Floats]:
    """Return for each course its rows, the level of the keel, and the greatest height of the axis over it."""
    counts = np.array([len(each.cuts) for each in courses])
    # Stations and edges lie end to end. `course` is that of each station, and `own` each edge's station.
    course, begins = np.arange(len(courses)).repeat(counts), counts.cumsum() - counts
    own = np.concatenate([each.edges.stations + k for each, k in zip(courses, begins, strict=True)])
    firsts, lying = own.searchsorted(np.arange(len(course))), course[own]
    repeats = np.concatenate([each.repeats for each in courses])
    spacing = np.array([each.spacing for each in courses])
    points = np.concatenate([np.array(each.edges[:2]) @ each.turn.T for each in courses], axis=1)
    points += np.concatenate([each.shifts for each in courses])[own]
    least, most = (each.reduceat(points[0], firsts[begins]) for each in (np.minimum, np.maximum))
    origins, (beam, depth) = least + (0.5, 0.0) * (most - least), (most - least).T
    starts, ends = points - origins[lying]

    probes = _PROBES[:, None] * depth
    low, high = np.minimum(starts[:, 1], probes[:, lying]), np.minimum(ends[:, 1], probes[:, lying])
    flare = (ends - starts)[:, 0] / np.where(ends[:, 1] == starts[:, 1], 1.0, (ends - starts)[:, 1])
    strips = (starts[:, 0] + flare * (0.5 * (low + high) - starts[:, 1])) * (high - low)
    volumes = np.add.reduceat(strips * repeats[own], firsts[begins], axis=1)
    levels = np.transpose(
        [np.interp(_WET_SHARES * wet[-1], wet, at) for wet, at in zip(volumes.T, probes.T, strict=True)]
    )
    tallest = 1.5 * np.maximum(depth, beam)
    heights = tallest[:, None] * _HEIGHTS

    # These are (level, station). Hulls side by side count as one of their total width.
    area, width, *girths = np.add.reduceat(_under(starts, ends, levels[:, lying]), firsts, axis=2)
    bottoms, level = np.minimum.reduceat(starts[:, 1], firsts), levels[:, course]
    is_wet = (area > 0.0) & (level > bottoms)
    draft = np.where(is_wet, level - bottoms, 1.0)
    half_beam = np.where(is_wet, 0.5 * np.maximum(np.maximum.accumulate(width), area / draft), 1.0)
    fullness = (area / (2.0 * half_beam * draft)).clip(0.3, 1.0)
    is_bilge = (abs(starts[:, 0]) > 0.5 * half_beam[:, own]) & (starts[:, 1] < (level - 0.25 * draft)[:, own])
    chines = np.concatenate([each.edges.chines for each in courses])
    chine = np.maximum.reduceat(chines * is_bilge, firsts, axis=1)
    shape = half_beam[..., None], draft[..., None], fullness[..., None], chine[..., None]
    eddies = ikeda.eddies(*shape, heights[course] - bottoms[:, None])

    # And these (level, course, height).
    sums = np.add.reduceat(np.array([*girths, area, area * draft, is_wet]) * repeats, begins, axis=2)
    girth, first, second, area, moment, wet_stations = sums[..., None]
    rows = np.zeros((len(levels), *heights.shape, LANES))
    rows[..., layout.SKIN] = np.maximum(second - 2.0 * heights * first + heights**2 * girth, 0.0)
    rows[..., layout.EDDIES] = np.add.reduceat((is_wet * repeats)[..., None] * eddies, begins, axis=1)
    for k, each in enumerate(courses):
        if any(cut.fins for cut in each.cuts):
            grid = levels[:, k], fullness[:, course == k], heights[k]
            rows[:, k, :, layout.FINS_LINEAR : layout.LIFT] = _fins(
                each.cuts, each.turn, each.shifts - origins[k], each.spacing, grid
            )
    mean_draft, spacing = moment / (area + 1e-300), spacing[:, None]
    rows[..., layout.LIFT] = ikeda.hull_lift(mean_draft, heights - (levels[..., None] - mean_draft)) / spacing

    # Sections stand for the flow where a hull is at least as long as it is wide, and twice as long as deep.
    # Round a ship that pitches, or a spar, the water takes a shorter way.
    widest = np.maximum.reduceat(half_beam * is_wet, begins, axis=1)[..., None]
    slender = (spacing * wet_stations / (np.maximum(widest, mean_draft) + 1e-300) - 1.0).clip(0.0, 1.0)
    rows *= (slender / (area + 1e-300))[..., None]
    rows[..., layout.LENGTH] = spacing * wet_stations
    return np.concatenate([rows[:1], rows, np.zeros_like(rows[:1])]).swapaxes(0, 1), origins[:, 1], tallest


def _under(starts: Floats, ends: Floats, level: Floats) -> Floats:
    """Return each edge's part in a section's area, width at the surface, girth, and girth times z and r^2."""
    (y0, z0), (y1, z1) = starts.T, ends.T
    is_wet = z0 < level, z1 < level
    across = y0 + (y1 - y0) * np.clip((level - z0) / np.where(z1 == z0, 1.0, z1 - z0), 0.0, 1.0)
    a, b = np.where(is_wet[0], y0, across), np.where(is_wet[1], y1, across)
    low, high = np.minimum(z0, level), np.minimum(z1, level)
    girth, y, z = np.hypot(b - a, high - low), 0.5 * (a + b), 0.5 * (low + high)
    width = across * (1.0 * is_wet[0] - is_wet[1])
    return np.array([y * (high - low), width, girth, girth * z, girth * (y * y + z * z + girth**2 / 12.0)])


def _fins(
    cuts: list[Section], turn: Floats, shifts: Floats, spacing: float, grid: tuple[Floats, Floats, Floats]
) -> Floats:
    """Return the fins' two moments as (level, height, 2), summed over the stations."""
    levels, fullness, heights = grid
    fins = [(station, fin) for station, cut in enumerate(cuts) for fin in cut.fins]
    roots, moments = np.array([fin.root for _, fin in fins]), np.zeros((2, len(levels), len(heights)))
    for station, fin in fins:
        ends, girth = (points @ turn.T + shifts[station] for points in (np.array(fin[:2]), fin.girth))
        span = float(np.linalg.norm(fin.tip - fin.root))
        if ends[:, 1].max() < levels[-1]:
            chord = spacing * np.count_nonzero(np.linalg.norm(roots - fin.root, axis=1) < 4.0 * span)
            girth = girth if fin.gap < 0.5 * span else girth[[0, 0]]  # From afar it presses on no hull.
            width = min(span, 0.5 * chord)
            moments += ikeda.fin(ends, width, girth, levels, fullness[:, station], heights)
    return np.moveaxis(moments, 0, -1)
