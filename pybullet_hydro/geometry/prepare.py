"""From any triangles to a closed solid of a bounded size: check, repair, fill to the rim, reduce."""

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.cache.disk import Arrays, cached_arrays
from pybullet_hydro.core.errors import MeshError, warn
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.formats.common import Unreadable, check_size
from pybullet_hydro.geometry.open_top import fill_to_rim
from pybullet_hydro.geometry.repair.pipeline import Repair, repair
from pybullet_hydro.geometry.solid import Opening, Solid
from pybullet_hydro.geometry.topology import compact, surface_area

_VERSION = 5  # Raise it whenever a repair's result changes.
_ROUNDING = 1e-6  # Of a mesh's diagonal: what single precision and six-digit text leave of a coordinate.
_GUESSED = 0.02  # Of the solid's area. With more than this in caps, they shape it, and the user is told.
_SHEETS = 0.1  # Of the solid's area. Loose sheets beyond this would have mattered to its drag.
_BLURRED = 0.05  # Of the area, and so of the friction, that reduction may take unremarked.
_AMPLE = 2000  # Whoever asks for fewer triangles than this expects a rough shape.
_SIZES = (1e-12, 1e12)  # [m] Beyond these, the moments of a shape leave the range of floating point.

_warned: set[str] = set()


def prepare(
    vertices: ArrayLike,
    faces: ArrayLike,
    *,
    name: str,
    open_top: bool = False,
    max_triangles: int | None = 2000,
) -> tuple[Solid, tuple[str, ...]]:
    """Return the triangles as a closed solid, and what was changed. `name` stands for them in messages.

    A clean closed mesh within the limit comes back as it is. Equal meshes are prepared once.
    """
    try:
        mesh = _checked(vertices, faces)
        key = f"{_VERSION} {mesh.key} {open_top}"
        stored = cached_arrays("repaired", key, lambda: _repaired(mesh, open_top))
    except Unreadable as problem:
        raise MeshError(f"{name} {problem}") from None

    opening = None
    if "rim" in stored:
        opening = Opening(
            stored["rim"], float(stored["swamped_volume"]), stored["swamped_centroid"], stored["well"]
        )
    whole = Solid(stored["vertices"], stored["faces"], opening)
    solid, changes = reduce(whole, max_triangles), stored["changes"].tolist()
    if max_triangles is not None and len(whole.faces) > max_triangles:
        floor = ", the fewest that hold its shape" * (len(solid.faces) > max_triangles)
        changes.append(f"reduced it from {len(whole.faces):,} to {len(solid.faces):,} triangles{floor}")
    if (doubt := str(stored["doubt"]) or _coarseness(whole, solid, max_triangles)) and key not in _warned:
        warn(f"{name} {doubt}")
        _warned.add(key)
    return solid, tuple(changes)


def _coarseness(whole: Solid, reduced: Solid, max_triangles: int | None) -> str:
    if reduced is whole or (max_triangles or 0) < _AMPLE:
        return ""
    lost = 1.0 - surface_area(reduced) / surface_area(whole)
    if lost <= _BLURRED:
        return ""
    return (
        f"has details that {max_triangles:,} triangles cannot hold: it keeps its volume, but lost "
        f"{lost:.0%} of its surface. Raise max_triangles if their drag matters."
    )


def _checked(vertices: ArrayLike, faces: ArrayLike) -> Solid:
    points, corners = np.asarray(vertices, np.float64), np.asarray(faces)
    if not corners.size:
        raise Unreadable("has no triangles. Pass a surface mesh, not points or curves.")
    if points.shape[1:] != (3,) or corners.shape[1:] != (3,) or corners.dtype.kind not in "iu":
        raise Unreadable("must have vertices of shape (n, 3) and whole-numbered faces of shape (m, 3).")
    check_size(len(corners))
    if corners.min() < 0 or corners.max() >= len(points):
        raise Unreadable(f"has a face that uses a vertex that is not among its {len(points):,}. Mend it.")
    return Solid(points, corners.astype(np.int64, copy=False))


def _repaired(raw: Solid, open_top: bool) -> Arrays:
    mesh = compact(raw.vertices, raw.faces)
    repaired = repair(mesh, _rounding(mesh))
    solid = repaired.solid
    if solid is None:
        raise Unreadable(
            "encloses no volume: it is only loose sheets. Give it thickness, or pass a closed mesh."
        )
    if open_top:
        solid = fill_to_rim(solid, repaired)
    arrays = {"vertices": solid.vertices, "faces": solid.faces}
    if (opening := solid.opening) is not None:
        repaired.changes.append(f"filled it to its rim, which is lowest at z = {opening.rim[:, 2].min():.4g}")
        arrays |= {label: np.asarray(value) for label, value in vars(opening).items()}
    doubt = _doubt(solid, repaired, open_top)
    return {**arrays, "changes": np.array(repaired.changes, str), "doubt": np.array(doubt)}


def _rounding(mesh: Solid) -> float:
    """Return the noise in the mesh's coordinates [m], having made sure that it is thicker than that."""
    if not np.isfinite(mesh.vertices).all():
        raise Unreadable("has a NaN or an infinity among its coordinates. Mend it, or export it again.")
    size = float(np.ptp(mesh.vertices, axis=0).max())
    if size > 0.0 and not _SIZES[0] < size < _SIZES[1]:
        raise Unreadable(
            f"is {size:.3g} m across, which cannot be right. Check its scale and its coordinates."
        )
    centred = mesh.vertices - mesh.vertices.mean(axis=0)
    extents = np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1], axis=0)
    rounding = _ROUNDING * float(np.linalg.norm(extents))
    if extents.min() <= rounding:
        measures = " x ".join(f"{extent:.3g}" for extent in sorted(extents.round(12), reverse=True))
        raise Unreadable(
            f"is flat ({measures} m), so it has no volume. Give it thickness, or pass a closed mesh."
        )
    return rounding


def _doubt(solid: Solid, repaired: Repair, open_top: bool) -> str:
    """Return what the user should hear, worded to follow the mesh's name; or nothing."""
    outcome = (
        f"It now displaces {solid.volume:.4g} m^3; check that against Hull(...).mesh, or pass a closed mesh."
    )
    if repaired.rebuilt:
        return f"is no closed solid, so it was rebuilt on a grid around the space that it hides. {outcome}"
    if open_top and solid.opening is None:
        return (
            "has no hollow or hole that is open from above, so open_top=True does nothing and it cannot be "
            "swamped. Check up=, or leave open_top out."
        )
    if not open_top and sum(part.cap_area for part in repaired.capped) > _GUESSED * surface_area(solid):
        return f"has holes, which were capped. {outcome} For an open boat, use Hull(..., open_top=True)."
    if repaired.sheet_area > _SHEETS * surface_area(solid):
        return (
            f"has {repaired.sheet_area:.3g} m^2 of sheets with no thickness, which were left out and feel no "
            "water. If they are fins or hull plating, give them thickness."
        )
    return ""
