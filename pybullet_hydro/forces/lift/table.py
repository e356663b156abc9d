"""Makes a hull's table of lift: the planforms of its fins, and what the rest of it sheds at each end."""

import math
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.forces.lift import layout
from pybullet_hydro.forces.lift.thin_parts import Fin, eased, find_fins
from pybullet_hydro.forces.lift.upwash import TAIL_SHEDDING, upwash_of
from pybullet_hydro.geometry.sampling import face_samples
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.blocks import by_face
from pybullet_hydro.wetting.layout import Face
from pybullet_hydro.wetting.sums import ATTACHED, SEPARATED

_COVERING = 0.75  # A foil with this share of a fin's area is meant for all of it.
# The boundary layer takes this share of the hull's length ahead of a fin from the fin's span: a turbulent
# layer's displacement thickness, which a tapering stern doubles.
_DISPLACEMENT = 0.005
_SQUARE_EDGE = 0.75  # A rectangle has the added mass of a plate that is wider by this share of its thickness.
_CAMBERED = 0.002, 0.006  # Of the chord. Less camber than the first comes from how a mesh is cut.
_SAMPLES = 400  # Points on a fin, for its sweep.
_QUARTERS = np.linspace(0.0, 4.0, layout.HEADINGS + 1)
_AHEAD = np.array([np.abs(_QUARTERS - 2.0) - 1.0, 1.0 - np.abs((_QUARTERS + 1.0) % 4.0 - 2.0)])
_AHEAD /= np.hypot(*_AHEAD)
_ABEAM = np.array([-_AHEAD[1], _AHEAD[0]])


def lift_table(
    hull: Solid, faces: Table[Face], stretch: Floats, free: Floats, walls: Sequence[Solid]
) -> Floats:
    """Return the table of a hull in its principal axes. `faces` are those of it that the part holds.

    A link of a chain is drawn out to the chain's length, by `stretch` on each axis. `free` is how far each
    of its ends is open to the water, (2, 3). `walls` are the larger links beside it.
    """
    long = Solid(hull.vertices * stretch, hull.faces)
    fins = find_fins(long, [Solid(wall.vertices * stretch, wall.faces) for wall in walls])[: layout.MOST_FINS]
    bare = np.ones(len(hull.faces))
    for fin in fins:
        bare[fin.faces] = 1.0 - fin.share
    held = min(faces["area"].sum() / np.linalg.norm(hull.area_vectors, axis=1).sum(), 1.0)
    blocks = [_fin_rows(fin, long, faces, stretch, free, is_whole=held > 0.99) for fin in fins]
    for fin, rows in zip(fins, blocks, strict=True):
        gains, axis, across, offset = upwash_of(fin, long, bare)
        plane = rows[layout.FIRST_AXIS : layout.SECOND_AXIS + 1]
        plane[:, layout.UPWASH_VECTOR : layout.UPWASH_PAIR] = across, offset / stretch
        plane[:, layout.UPWASH_PAIR :] = gains, plane[:, :3] @ axis
    blocks = [rows for rows in blocks if len(rows) > layout.FACE_ROWS]
    header = np.zeros(layout.END_ROWS * LANES)
    header[0] = len(blocks)
    header[1 : 1 + len(blocks)] = layout.FIRST_FIN + np.cumsum([0, *map(len, blocks)])[:-1]
    ends = _end_rows(hull, bare, stretch, free)
    ends[:, :3] *= held
    return np.concatenate([header, ends.ravel(), *(rows.ravel() for rows in blocks)])


def covered_shares(table: Floats, plates: Sequence[Floats]) -> Floats:
    """Return the share of each fin that lies under these plates: each a middle, a chord and a span."""
    rows, grid = table.reshape(-1, LANES), (np.indices((4, 8)).reshape(2, -1).T + 0.5) / (4, 8) - 0.5
    shares = np.zeros(int(table[0]))
    for index in range(len(shares)):
        fin = rows[int(table[1 + index]) :]
        axes, reaches = fin[layout.NORMAL : layout.EDGE_POINTS, :3], fin[layout.NORMAL, 3:6]
        reaches = reaches + 0.25 * reaches[1:].min()  # Users place a foil by eye.
        for plate in plates:
            vector = np.cross(plate[1], plate[2])
            is_on = (np.abs((plate[0] + grid @ plate[1:] - fin[layout.CENTER, :3]) @ axes.T) <= reaches).all(
                axis=1
            )
            shares[index] += is_on.mean() * (vector @ axes[0]) ** 2 / np.linalg.norm(vector)
        shares[index] /= _COVERING * fin[layout.CENTER, layout.AREA]
    return np.minimum(shares, 1.0)


def _end_rows(hull: Solid, bare: Floats, stretch: Floats, free: Floats) -> Floats:
    """Return what the body sheds at each end. `bare` is the share of each face that belongs to no fin.

    A face that looks aft closes off its projected area of the section, and with it that area's share of the
    section's added mass. The added mass per volume is an ellipsoid's with the same three silhouettes, less
    the one along the motion. So a ball or a cube sheds nothing.
    """
    vectors, centers = hull.area_vectors, hull.triangles.mean(axis=1)
    shadows, bare_shadows = np.array([np.ones(len(bare)), bare]) @ np.abs(vectors) / stretch
    per_volume = bare_shadows / (shadows.sum() - shadows)
    sines = np.abs(vectors) / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
    steep = np.clip((sines - ATTACHED) / (SEPARATED - ATTACHED), 0.0, 1.0)
    rows = np.zeros((3, 2, LANES))
    for axis in range(3):
        excess = np.maximum(per_volume - shadows[axis] / (shadows.sum() - shadows[axis]), 0.0)
        for end, sign in enumerate((-1.0, 1.0)):
            shares = TAIL_SHEDDING * (1.0 - steep[:, axis]) + free[end, axis] * steep[:, axis]
            shed = bare * shares * np.maximum(sign * vectors[:, axis], 0.0)
            rows[axis, end, :3] = shed.sum() * excess * (np.arange(3) != axis)
            rows[axis, end, 3:6] = shed @ centers / (shed.sum() + 1e-300)
    return rows.reshape(6, LANES)


def _fin_rows(
    fin: Fin, long: Solid, faces: Table[Face], stretch: Floats, free: Floats, *, is_whole: bool
) -> Floats:
    """Return the rows of a fin of `long`, the stretched hull. The faces may be just one link's."""
    normal = _unit(fin.normal * stretch)
    first = np.eye(3)[np.abs(normal).round(6).argmin()]
    first = _unit(first - (first @ normal) * normal)
    plane = np.array([first, np.cross(normal, first)])
    outline = (fin.rim - fin.center) @ plane.T
    corners = (fin.corners.reshape(-1, 3) - fin.center) @ plane.T
    # An edge across the chain is an end, which only the last link has. One along it is shared by all.
    facing = fin.outward**2 / ((fin.outward**2).sum(axis=1, keepdims=True) + 1e-300)
    is_open = np.where(fin.outward > 0.0, free[1], free[0])
    shed = (facing * is_open * stretch / stretch.prod()).sum(axis=1)

    rows = np.zeros((layout.FACE_ROWS, LANES))
    center, area = fin.center / stretch, fin.area * np.linalg.norm(fin.normal * stretch) / stretch.prod()
    rows[: layout.EDGE_POINTS, :3] = center, normal, *plane
    headings = _heading_rows(fin, plane, outline, corners, shed)
    run = ((long.vertices - fin.center) @ plane.T @ _AHEAD).max(axis=0) - (corners @ _AHEAD).max(axis=0)
    lost = _DISPLACEMENT * np.maximum(run, 0.0) * (headings[:, layout.MIRRORS] - 1.0)
    headings[:, layout.SPAN] -= np.minimum(lost, 0.5 * headings[:, layout.SPAN])
    headings[:, layout.TRAILING] *= np.linalg.norm(_AHEAD.T @ plane / stretch, axis=1)
    headings[:, layout.SPREAD] *= np.linalg.norm(_ABEAM.T @ plane / stretch, axis=1)
    rows[layout.HEADING_ROWS :] = headings
    # A stalled plate's normal force has the slope pi / 2 (Rayleigh), or a slender wing's if that is less.
    width = fin.area / max(
        math.sqrt(12.0) * np.sqrt(np.linalg.eigvalsh(_covariance(fin, plane))[1]), math.sqrt(fin.area)
    )
    strengths = (
        0.25 * math.pi * width * (shed * (1.0 - fin.sealed))[:, None] * (fin.outward @ plane.T @ plane)
    )
    rows[layout.EDGE_POINTS : layout.CAMBER] = _edge_rows(fin.rim / stretch, strengths, plane)
    rows[layout.CAMBER, :3] = _curvature(fin, plane)

    sides = _sides(fin, faces, stretch, plane, corners).reshape(-1, LANES)
    upper, lower = (faces["exposed"][sides == side].sum() for side in (1.0, -1.0))
    if min(upper, lower) <= 0.0:
        return rows
    used, sides = np.flatnonzero(sides.any(axis=1)), 0.5 * sides / np.where(sides > 0.0, upper, lower)
    share = fin.share * (1.0 if is_whole else min(0.5 * (upper + lower) / area, 1.0))
    rows[layout.CENTER, 3:] = area, share, used[0], used[-1] + 1 - used[0], fin.area
    reaches = np.abs((fin.corners / stretch - center) @ plane.T).max(axis=(0, 1))
    rows[layout.NORMAL, 3:6] = fin.thickness, *reaches
    return np.vstack([rows, sides[used[0] : used[-1] + 1]])


def _covariance(fin: Fin, plane: Floats) -> Floats:
    corners = (fin.corners - fin.center) @ plane.T
    (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
    areas = np.abs(ax * by - ay * bx)
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    return np.einsum("f,fki,fkj->ij", areas, points, points) / (12.0 * areas.sum())


def _curvature(fin: Fin, plane: Floats) -> Floats:
    """Return the second derivatives of the middle surface's height, from a linear fit to its slopes."""
    vectors = np.cross(*(fin.corners[:, 1:] - fin.corners[:, :1]).swapaxes(0, 1))
    areas = vectors @ np.cross(*plane)
    weights, slopes = np.abs(areas) / np.abs(areas).sum(), -(vectors @ plane.T) / (areas[:, None] + 1e-300)
    arms, covariance = (fin.corners.mean(axis=1) - fin.center) @ plane.T, _covariance(fin, plane)
    fit = np.linalg.solve(covariance, (arms.T * weights) @ (slopes - weights @ slopes))
    fit, chords = 0.5 * (fit + fit.T), np.sqrt(12.0 * np.diag(covariance))
    return (fit * eased(np.abs(fit) * np.sqrt(np.outer(chords, chords)) / 8.0, *_CAMBERED))[
        np.triu_indices(2)
    ]


def _heading_rows(fin: Fin, plane: Floats, outline: Floats, corners: Floats, shed: Floats) -> Floats:
    """Return the planform as the flow meets it from each direction. Points are in the fin's plane."""
    rows, outward = np.zeros((len(_QUARTERS), LANES)), fin.outward @ plane.T
    leading, trailing = np.maximum(outward @ _AHEAD, 0.0), np.maximum(-outward @ _AHEAD, 0.0)
    rows[:, layout.SPAN] = np.ptp(corners @ _ABEAM, axis=0) * (1.0 - _mean(fin.sealed[:, None], trailing))
    rows[:, layout.SPAN] += _SQUARE_EDGE * _mean(fin.bluntness[:, None], trailing)
    rows[:, layout.MIRRORS] = 1.0
    for side in (1.0, -1.0):
        rows[:, layout.MIRRORS] += _mean(fin.walled[:, None], np.maximum(side * outward @ _ABEAM, 0.0))
    rows[:, layout.SHED] = _mean(shed[:, None], trailing)
    rows[:, layout.TRAILING] = _mean(-outline @ _AHEAD, (1.001 - fin.sealed[:, None]) * trailing)
    rows[:, layout.SHELTERED] = _mean(fin.sealed[:, None], leading)
    rows[:, layout.JOINED] = np.maximum(rows[:, layout.SHELTERED], _mean(fin.sealed[:, None], trailing))
    covariance = _covariance(fin, plane)
    variances = (_ABEAM * (covariance @ _ABEAM)).sum(axis=0)
    rows[:, layout.SPREAD] = np.sqrt(variances)
    # The middle of the chords slopes with the span, and for a swept pair of wings with its absolute value.
    yawed = (_AHEAD * (covariance @ _ABEAM)).sum(axis=0) / variances
    points, owners = face_samples(fin.corners, _SAMPLES)
    areas = np.linalg.norm(np.cross(*(fin.corners[:, 1:] - fin.corners[:, :1]).swapaxes(0, 1)), axis=1)
    weights, points = (areas / np.bincount(owners))[owners, None], (points - fin.center) @ plane.T
    out = np.abs(points @ _ABEAM)
    out -= _mean(out, weights)
    swept = _mean(out * (points @ _AHEAD), weights) / (_mean(out * out, weights) + 1e-300)
    rows[:, layout.SWEEP] = 1.0 + yawed**2 + swept**2
    return rows


def _edge_rows(points: Floats, strengths: Floats, plane: Floats) -> Floats:
    """Return the edges summed by the way that they face: their middles, then their strengths, (6, 8)."""
    x, y = plane @ strengths.T
    sectors = np.rint(np.arctan2(y, x) * LANES / (2.0 * np.pi)).astype(np.int64) % LANES
    is_in = sectors == np.arange(LANES)[:, None]
    weights = is_in * np.hypot(x, y)
    middles = weights @ points / (weights.sum(axis=1, keepdims=True) + 1e-300)
    return np.hstack([middles, is_in @ strengths]).T


def _sides(fin: Fin, faces: Table[Face], stretch: Floats, plane: Floats, corners: Floats) -> Floats:
    """Return 1 or -1 for each face that lies on one side of the fin, and 0 for the others."""
    arms, normals = by_face(faces, "center") * stretch - fin.center, by_face(faces, "normal") / stretch
    cosines = normals @ fin.normal / (np.linalg.norm(normals, axis=1) + 1e-300)
    reach = np.abs((fin.corners - fin.center) @ fin.normal).max() + 0.6 * fin.thickness
    is_on = (np.abs(arms @ fin.normal) <= reach) & (np.abs(cosines) > 0.7) & (by_face(faces, "area") > 0.0)
    around = _AHEAD[:, ::4]
    is_on[is_on] = (arms[is_on] @ plane.T @ around <= (corners @ around).max(axis=0)).all(axis=1)
    return is_on * np.sign(cosines)


def _mean(values: Floats, weights: Floats) -> Floats:
    return (values * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-300)


def _unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)
