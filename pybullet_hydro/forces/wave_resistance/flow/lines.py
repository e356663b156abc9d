"""A wet hull redrawn as fair sections, so that its panels do not depend on its triangles.

Lengths are in the hull's wet length. x runs aft from its bow, y out from its centre plane, and z up from the
still surface.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats

if TYPE_CHECKING:
    from manifold3d import Manifold

_STATIONS, _GIRTH, _ROWS = 40, 9, 40
_CROWDING = 0.6  # Stations are closer than even by this share at the ends.
_END = 1e-4  # The end sections are cut this far inside the hull.
_WEB = 1e-5  # The least half breadth. Webs so thin join a bulb to the surface and fair a step in the keel.
_FIN = 0.2  # Whatever is thinner than this share of its section, and hangs below it, is a fin.
# The flow is taken to leave the hull where the section's radius, or the waterline's, shrinks at these slopes.
_CLOSURE, _WATERLINE_CLOSURE = 1.0, 1.5

# The solve holds for hulls, not for bluff shapes. It begins to count at the first of each pair, and counts in
# full at the second.
_BEAMS = (0.55, 0.45)  # Beam over length.
_DRAFTS = (0.35, 0.25)  # The depth of the hull without its fins, over the length.
_ENTRANCE, _BLUNTNESS = 0.02, (0.6, 0.4)  # So far aft of the bow, the section over the greatest.
_PIERCING = (0.65, 0.85)  # The waterline's share of the beam. Water runs over the shoulders of a rounder top.
_FILLING = (0.6, 0.8)  # The beam that is solid. A tunnel, a wing or a strong bend lessens it.


class Lines(NamedTuple):
    points: Floats  # One side, as (station, girth from the keel up, 3). It ends where the flow leaves it.
    areas: Floats  # Of each section, both sides together.
    transom_moment: float  # The integral of depth over the last section.
    sharpness: float  # 1 where that is a transom's edge, and 0 where the hull goes on in a rounded counter.
    trust: float  # From 0 to 1: how far the shape is one that the panel method suits.


def lines_of(wet: "Manifold") -> Lines:
    """Return the lines of one hull that lies under z = 0 and moves along +x, made symmetric."""
    box = wet.bounding_box()
    length, even = box[3] - box[0], np.linspace(0.0, 1.0, _STATIONS + 1)
    turned = wet.transform(np.array([[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, -box[0]]]) / length)
    crowded = even - _CROWDING * np.sin(2.0 * np.pi * even) / (2.0 * np.pi)
    stations = _END + (_separation(turned) - _END) * crowded
    outlines = [_outline(turned.slice(1.0 - x).to_polygons()) for x in stations.tolist()]
    # No keel is steeper than 45 degrees, or its panels would twist.
    keels = (np.array([each[0, 1] for each in outlines]) + np.abs(stations[:, None] - stations)).min(axis=1)
    sections = np.array(
        [_divided(np.vstack([(0.0, z), each])) for z, each in zip(keels, outlines, strict=True)]
    )
    stations, sections = np.append(0.0, stations), np.vstack([sections[:1] * (0.0, 1.0), sections])
    sections[..., 0] = np.maximum(sections[..., 0], _WEB)  # The first now closes a flat bow.

    means = 0.5 * (sections[:, 1:] + sections[:, :-1])
    strips = 2.0 * means[..., 0] * np.diff(sections[..., 1], axis=1)
    areas, beam = strips.sum(axis=1), 2.0 * sections[..., 0].max()
    trust = (
        _ramp(beam, _BEAMS)
        * _ramp(-keels.min(), _DRAFTS)
        * _ramp(np.interp(_ENTRANCE, stations, areas) / areas.max(), _BLUNTNESS)
        * _ramp(2.0 * sections[:, -1, 0].max() / beam, _PIERCING)
        * _ramp(beam * length / (box[4] - box[1]), _FILLING)
    )
    # Beyond the point of a given slope, a parabola closes on the whole twice as steeply.
    closure = sections[-1, -1, 0] / (1.0 - stations[-1]) / (2.0 * _WATERLINE_CLOSURE)
    points = np.dstack([np.broadcast_to(stations[:, None], sections.shape[:2]), sections])
    return Lines(points, areas, float(-strips[-1] @ means[-1, :, 1]), _ramp(closure, (1.0, 2.0)), trust)


def _ramp(value: float, bounds: tuple[float, float]) -> float:
    return float(np.clip((value - bounds[0]) / (bounds[1] - bounds[0]), 0.0, 1.0))


def _separation(turned: "Manifold") -> float:
    """Return the station at which the flow leaves the stern."""
    from_stern = _END + 0.2 * np.linspace(0.0, 1.0, 24) ** 2
    cuts = [turned.slice(x) for x in from_stern.tolist()]
    radii = np.sqrt([2.0 / np.pi * max(cut.area(), 0.0) for cut in cuts])
    breadths = np.array([_outline(cut.to_polygons())[-1, 0] for cut in cuts])
    touched = np.argmax(radii - _CLOSURE * from_stern), np.argmax(breadths - _WATERLINE_CLOSURE * from_stern)
    return 1.0 - float(from_stern[max(touched)])


def _outline(polygons: list[Floats]) -> Floats:
    """Return (half breadth, height) of a section, from its keel to the surface."""
    if not polygons:
        return np.array([(0.0, -_END), (0.0, 0.0)])
    starts, ends = np.vstack(polygons), np.vstack([np.roll(each, -1, axis=0) for each in polygons])
    edges = min(starts[:, 1].min(), -_WEB) * 0.5 * (1.0 + np.cos(np.linspace(0.0, np.pi, _ROWS + 1)))
    levels, rises = 0.5 * (edges[1:] + edges[:-1])[:, None], ends[:, 1] - starts[:, 1]
    along = (levels - starts[:, 1]) / np.where(rises == 0.0, 1.0, rises)
    crosses = (starts[:, 1] <= levels) != (ends[:, 1] <= levels)
    breadths = 0.5 * (crosses * np.sign(rises) * (starts[:, 0] + along * (ends - starts)[:, 0])).sum(axis=1)
    breadths = np.maximum(breadths, _WEB)
    # A fin is pressed into a stub of the same area, or the panels would twist where it begins and ends.
    is_below = np.arange(_ROWS) < breadths.argmax()
    kept = np.where(is_below, np.minimum(breadths / (_FIN * breadths.max()), 1.0), 1.0)
    heights = kept * np.diff(edges)
    middles = np.cumsum(heights) - heights.sum() - 0.5 * heights
    return np.column_stack([np.r_[0.0, breadths / kept, breadths[-1]], np.r_[-heights.sum(), middles, 0.0]])


def _divided(outline: Floats) -> Floats:
    girth = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(outline, axis=0), axis=1)))
    steps = np.linspace(0.0, girth[-1], _GIRTH + 1)
    return np.column_stack([np.interp(steps, girth, each) for each in outline.T])
