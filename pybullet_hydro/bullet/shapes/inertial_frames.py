"""Where a link's COM frame lies in its URDF link frame."""

import contextlib
from collections.abc import Iterator

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.colliders import (
    BODY_TYPE,
    FEW_DIRECTIONS,
    MULTIBODY,
    SOFT_BODY,
    Collider,
    read_visuals,
)
from pybullet_hydro.bullet.shapes.mesh_files import MeshFile
from pybullet_hydro.bullet.shapes.primitives import BOX_TURNS, PRIMITIVES, Part, cylinder_behind, reach
from pybullet_hydro.bullet.shapes.probing import Prober, directions
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.errors import InputError, MeshError
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.transform import IDENTITY, Transform, quaternion_of

_FIT = 3e-4  # Relative to the shape's size: about twice the error in the vertices of PyBullet's hulls.

_inferred: Memo[Transform] = Memo(lambda _: 0)


def require_link(client: int, body: int, link: int = -1) -> None:
    """Raise unless the body has this link: PyBullet crashes when asked about one that it lacks."""
    try:
        p.getBodyInfo(body, client)
    except (p.error, TypeError, OverflowError):
        raise InputError(
            f"There is no body {body!r} in PyBullet client {client}; pass a loaded body's id. "
            "Bodies made with batchPositions are known only after syncBodyInfo."
        ) from None
    count = p.getNumJoints(body, client)
    if link not in range(-1, count):
        raise InputError(f"Body {body} has no link {link!r}: its links are -1 (the base) to {count - 1}.")


def inertial_frame(client: int, body: int, link: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the position and the quaternion of the link's COM frame, in its link frame."""
    require_link(client, body, link)
    dynamics = p.getDynamicsInfo(body, link, client)
    if dynamics[BODY_TYPE] == SOFT_BODY:
        return (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0)
    if dynamics[BODY_TYPE] == MULTIBODY:
        return dynamics[3], dynamics[4]
    with Prober(client, body) as prober:
        frame = collider_frame(Collider(prober, -1, read_visuals(client, body).get(-1, ())))
    return tuple(frame.offset.tolist()), tuple(quaternion_of(frame.rotation).tolist())


def collider_frame(collider: Collider) -> Transform:
    """Return the COM frame in the link frame.

    PyBullet does not report this frame for a maximal-coordinate body. But visuals are listed in the link
    frame and the collider is probed in the COM frame. Where both have the same shape, the frame is taken
    as the smallest rigid transform that maps the collider onto the visuals.
    """
    if collider.stated_frame is not None:
        return Transform.of(*collider.stated_frame)
    return _inferred.get(collider.key, lambda: _infer(collider))


def _infer(collider: Collider) -> Transform:
    held = _held_shapes(collider)
    # A jointed model lists the visuals of all its links under the base, with the base's own first.
    for count in dict.fromkeys([len(collider.visuals), len(held), 1]):
        parts = collider.visuals[:count]
        if held and parts and all(part.kind in PRIMITIVES or part.names_file for part in parts):
            with contextlib.suppress(MeshError):
                shown = [MeshFile.of(part).points() if part.names_file else part for part in parts]
                if (frame := _least_move(held, shown)) is not None:
                    return frame
    return IDENTITY


def _least_move(held: list[Part | Floats], shown: list[Part | Floats]) -> Transform | None:
    along = directions(FEW_DIRECTIONS)
    wanted = _reach(shown, along)
    tolerance = _FIT * (wanted + np.roll(wanted, len(along) // 2)).max()
    noise = 0.0 if all(isinstance(shape, Part) for shape in held) else tolerance
    for rotation in _rotations(shown, held):
        gaps = wanted - _reach(held, along @ rotation)
        offset = np.linalg.lstsq(along, gaps, rcond=None)[0]
        if np.abs(along @ offset - gaps).max() < tolerance:
            return Transform(rotation, offset.round(9) + 0.0 if np.abs(offset).max() > noise else np.zeros(3))
    return None


def _held_shapes(collider: Collider) -> list[Part | Floats]:
    hulls = [cylinder_behind(hull) or hull for hull in collider.hulls if np.isfinite(hull).all()]
    return [*collider.primitives, *hulls]


def _reach(shapes: list[Part | Floats], along: Floats) -> Floats:
    return np.max(
        [
            reach(shape, along) if isinstance(shape, Part) else (shape @ along.T).max(axis=0)
            for shape in shapes
        ],
        axis=0,
    )


def _rotations(shown: list[Part | Floats], held: list[Part | Floats]) -> Iterator[Floats]:
    """Yield the rotations that might map the collider onto the visuals, smallest angle first."""
    yield np.eye(3)
    pairs = [(_axes(a), _axes(b)) for a in _representatives(shown) for b in _representatives(held)]
    rotations = np.concatenate([a @ BOX_TURNS @ b.T for a, b in pairs])
    yield from rotations[np.argsort(-np.trace(rotations, axis1=1, axis2=2).round(7), kind="stable")]


def _representatives(shapes: list[Part | Floats]) -> list[Part | Floats]:
    """Return a few primitives, and all the meshes as one."""
    clouds = [shape for shape in shapes if not isinstance(shape, Part)]
    return [
        *[shape for shape in shapes if isinstance(shape, Part)][:4],
        *([np.vstack(clouds)] if clouds else []),
    ]


def _axes(shape: Part | Floats) -> Floats:
    if isinstance(shape, Part):
        return shape.placement.rotation
    axes = np.linalg.eigh(convex_hull(shape).covariance)[1]
    return axes * np.sign(np.linalg.det(axes))
