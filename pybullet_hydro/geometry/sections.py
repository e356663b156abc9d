"""A solid's cross-sections, each parted into a bare outline and the thin fins that stand on it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.manifolds import to_manifold
from pybullet_hydro.geometry.solid import Solid

if TYPE_CHECKING:
    from manifold3d import CrossSection

# These are over the root of the section's area. Skegs and keels are thinner than the first,
_THIN = 0.1
_SLIGHT = 0.004  # and the narrowest bilge keels are several times the second.
_PARALLEL = 1e-9  # The slope of a face along the axis that is only rounding.
_LONGEST_MITRE = 20.0  # So that a V of down to 6 degrees belongs to the outline, and is no fin.
_RECTANGLE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], bool)


class Fin(NamedTuple):
    root: Floats
    tip: Floats
    girth: Floats  # The outline that it stands on, from its root round to its root.
    gap: float  # Between it and that outline.


class Section(NamedTuple):
    outlines: list[Floats]  # Anticlockwise round the solid.
    fins: list[Fin]


def sections(solid: Solid, axis: int, stations: Floats) -> list[Section]:
    """Return the sections square to an axis. Their coordinates are along the next axis and the one after.

    `stations` ascend, within its length. Those in one stretch of a prism get the same object.
    """
    if solid.is_box:
        flat = solid.vertices[:, [(axis + 1) % 3, (axis + 2) % 3]]
        return [Section([np.where(_RECTANGLE, flat.max(axis=0), flat.min(axis=0))], [])] * len(stations)
    turned = Solid(np.roll(solid.vertices, 2 - axis, axis=1), solid.faces)
    manifold, vectors = to_manifold(turned), turned.area_vectors
    tapering = turned.triangles[np.abs(vectors[:, 2]) > _PARALLEL * np.linalg.norm(vectors, axis=1), :, 2]
    begun = np.sort(tapering.min(axis=1)).searchsorted(stations[1:], "right")
    ended = np.sort(tapering.max(axis=1)).searchsorted(stations[:-1], "left")
    cuts: list[Section] = []
    for station, is_new in zip(stations.tolist(), [True, *(begun > ended).tolist()], strict=False):
        cuts.append(_parted(manifold.slice(station)) if is_new else cuts[-1])
    return cuts


def _parted(whole: "CrossSection") -> Section:
    """Shrinking a shape and swelling it again leaves out all that is thin."""
    import manifold3d

    size, mitre = np.sqrt(max(whole.area(), 0.0)), (manifold3d.JoinType.Miter, _LONGEST_MITRE)
    whole = whole.simplify(0.05 * _SLIGHT * size)
    bare = whole ^ whole.offset(-0.5 * _THIN * size, *mitre).offset(0.50001 * _THIN * size, *mitre)
    bare = bare if bare.area() > 0.5 * whole.area() else whole  # A sheet is a hull, and no fin of one.
    outlines = [np.array(each) for each in bare.to_polygons()]
    if not outlines or whole.area() - bare.area() < (0.1 * _SLIGHT * size) ** 2:
        return Section(outlines, [])
    pieces = (piece for piece in (whole - bare).decompose() if piece.area() > (0.1 * _SLIGHT * size) ** 2)
    fins = (_fin(np.vstack(piece.to_polygons()), piece.area(), outlines, size) for piece in pieces)
    return Section(outlines, [fin for fin in fins if fin])


def _fin(points: Floats, area: float, outlines: list[Floats], size: float) -> Fin | None:
    """Return None for a sliver along the outline, and for a plate that is held at both ends."""
    distances = np.min([_nearest(points, outline)[0] for outline in outlines], axis=0)
    reach = np.ptp(distances)
    roots = points[distances <= distances.min() + 0.1 * reach]
    if reach < _SLIGHT * size or reach * reach < area or np.ptp(roots, axis=0).max() > 1.5 * _THIN * size:
        return None
    root, tip = roots.mean(axis=0), points[distances >= distances.max() - 0.1 * reach].mean(axis=0)
    (_, edge, foot), outline = min(
        ((_nearest(root[None], outline), outline) for outline in outlines), key=lambda each: each[0][0][0]
    )
    girth = np.vstack([foot, np.roll(outline, -1 - int(edge[0]), axis=0), foot])
    return Fin(root, tip, girth, float(distances.min()))


def _nearest(points: Floats, outline: Floats) -> tuple[Floats, Ints, Floats]:
    """Return each point's distance from an outline, the nearest edge, and the nearest point on that."""
    edges, offsets = np.roll(outline, -1, axis=0) - outline, points[:, None] - outline
    along = np.clip((offsets * edges).sum(axis=2) / ((edges**2).sum(axis=1) + 1e-300), 0.0, 1.0)
    misses = offsets - along[..., None] * edges
    distances = np.linalg.norm(misses, axis=2)
    edge, each = distances.argmin(axis=1), np.arange(len(points))
    return distances[each, edge], edge, points - misses[each, edge]
