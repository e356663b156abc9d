"""The files and meshes that shapes and bodies were made from, noted then, since PyBullet does not tell.

Only what was made while PyBullet's functions were wrapped is known. A file is still checked against what
PyBullet holds before it is believed.
"""

import contextlib
import math
import numbers
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pybullet as p
import pybullet_data

from pybullet_hydro.core.arrays import Floats, Ints

Call = dict[str, Any]  # A function's arguments, by name.
Note = TypeVar("Note")


class MeshOrigin(NamedTuple):
    """A collision shape's file, scaled and placed in the link frame."""

    scale: tuple[float, ...]
    file: bytes
    position: tuple[float, ...]
    orientation: tuple[float, ...]


class VisualOrigin(NamedTuple):
    """A visual shape's mesh that was given in memory, and its scale and place in the link frame."""

    vertices: Floats
    faces: Ints
    placed: MeshOrigin


class UrdfOrigin(NamedTuple):
    file: str
    is_fixed: bool  # By `useFixedBase`.
    merges_links: bool
    scale: float  # By `globalScaling`.


@dataclass
class _Made:
    """By id. An id that is used again replaces its entry."""

    shapes: dict[int, tuple[MeshOrigin, ...]] = field(default_factory=dict)
    # For each link, as `createMultiBody` numbers them from the base at 0; None for a shape made unheard.
    multibodies: dict[int, list[tuple[MeshOrigin, ...] | None]] = field(default_factory=dict)
    urdfs: dict[int, UrdfOrigin] = field(default_factory=dict)
    visual_shapes: dict[int, VisualOrigin | None] = field(default_factory=dict)
    visuals: dict[int, list[VisualOrigin | None]] = field(default_factory=dict)  # As in `multibodies`.


_clients: defaultdict[int, _Made] = defaultdict(_Made)
_search_path: list[str] = []  # PyBullet has one for the whole process, whichever client sets it.


def forget() -> None:
    """Drop all notes, since calls will go unheard from now on."""
    _clients.clear()
    _search_path.clear()


def find(name: str) -> str:
    """Return the path at which PyBullet finds a file, or the name. `pybullet_data` is the usual place."""
    folders = ("", *_search_path, pybullet_data.getDataPath())
    return next(filter(os.path.exists, (os.path.join(folder, name) for folder in folders)), name)


def link_meshes(client: int, body: int, link: int) -> tuple[MeshOrigin, ...] | None:
    """Return the files of a link that `createMultiBody` made; None if that is not known."""
    return _of_link(_clients[client].multibodies.get(body), client, body, link)


def link_visual(client: int, body: int, link: int) -> VisualOrigin | None:
    """Return a link's visual mesh, if that is known to have been given in memory."""
    return _of_link(_clients[client].visuals.get(body), client, body, link)


def _of_link(links: list[Note | None] | None, client: int, body: int, link: int) -> Note | None:
    if links is None or len(links) != p.getNumJoints(body, client) + 1:
        return links[0] if links and link == -1 else None  # Maximal coordinates hide all but the base.
    if link == -1:
        return links[0]
    # PyBullet sorts the links, but names each for its place in the call.
    place = p.getJointInfo(body, link, client)[12].removeprefix(b"link")
    return links[int(place)] if place.isdigit() and int(place) < len(links) else None


def urdf_of(client: int, body: int) -> UrdfOrigin | None:
    return _clients[client].urdfs.get(body)


def _mesh(
    kind: int, name: str | None, scale: Any = None, position: Any = None, orientation: Any = None
) -> tuple[MeshOrigin, ...]:
    if kind != p.GEOM_MESH or not name:
        return ()
    file = os.fsencode(os.path.abspath(found) if os.path.exists(found := find(name)) else name)
    return (_placed(file, scale, position, orientation),)


def _placed(file: bytes, scale: Any, position: Any, orientation: Any) -> MeshOrigin:
    def floats(given: Any, default: tuple[float, ...]) -> tuple[float, ...]:
        is_used = hasattr(given, "__len__") and len(given) == len(default)  # PyBullet ignores anything else.
        return tuple(map(float, given)) if is_used else default

    pose = floats(position, (0.0, 0.0, 0.0)), floats(orientation, (0.0, 0.0, 0.0, 1.0))
    return MeshOrigin(floats(scale, (1.0, 1.0, 1.0)), file, *pose)


def _note_shape(made: _Made, call: Call, shape: int) -> None:
    names = ("fileName", "meshScale", "collisionFramePosition", "collisionFrameOrientation")
    made.shapes[shape] = _mesh(call["shapeType"], *map(call.get, names))


def _note_shape_array(made: _Made, call: Call, shape: int) -> None:
    def entry(name: str, index: int) -> Any:
        return call[name][index] if call.get(name) is not None and index < len(call[name]) else None

    names = ("fileNames", "meshScales", "collisionFramePositions", "collisionFrameOrientations")
    parts = (_mesh(kind, *(entry(name, i) for name in names)) for i, kind in enumerate(call["shapeTypes"]))
    made.shapes[shape] = sum(parts, ())


def _note_visual(made: _Made, call: Call, shape: int) -> None:
    made.visual_shapes[shape] = None
    if call["shapeType"] == p.GEOM_MESH and not call.get("fileName"):
        names = ("meshScale", "visualFramePosition", "visualFrameOrientation")
        with contextlib.suppress(KeyError, TypeError, ValueError):  # PyBullet takes ragged lists in silence.
            vertices = np.array(call["vertices"], np.float64).reshape(-1, 3)
            faces = np.array(call["indices"], np.int64).reshape(-1, 3)
            if faces.min() >= 0 and faces.max() < len(vertices):
                placed = _placed(b"", *map(call.get, names))
                made.visual_shapes[shape] = VisualOrigin(vertices, faces, placed)


def _note_multibody(made: _Made, call: Call, bodies: int | tuple[int, ...]) -> None:
    links = call.get("linkCollisionShapeIndices")
    shapes = (call.get("baseCollisionShapeIndex", -1), *(() if links is None else links))
    links = call.get("linkVisualShapeIndices")
    visuals = (call.get("baseVisualShapeIndex", -1), *(() if links is None else links))
    for body in bodies if isinstance(bodies, tuple) else (bodies,):  # Several, with `batchPositions`.
        made.visuals[body] = [made.visual_shapes.get(int(shape)) for shape in visuals]
        made.multibodies[body] = [made.shapes.get(int(shape)) for shape in shapes]
        made.urdfs.pop(body, None)


def _note_urdf(made: _Made, call: Call, body: int) -> None:
    merges_links = bool(call.get("flags", 0) & p.URDF_MERGE_FIXED_LINKS)
    scale = float(call.get("globalScaling", 1.0))
    scale = scale if 0.0 < scale < math.inf else 1.0
    made.urdfs[body] = UrdfOrigin(find(call["fileName"]), bool(call.get("useFixedBase")), merges_links, scale)
    made.multibodies.pop(body, None)
    made.visuals.pop(body, None)


def _note_search_path(_: _Made, call: Call, __: None) -> None:
    _search_path[:] = [call["path"]]


def _handler(signature: str, note: Callable[[_Made, Call, Any], None]) -> tuple[str, Callable[..., Any]]:
    """`signature` is a function's name, followed by its parameters in order."""
    name, *parameters = signature.split()

    def handle(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        if name == "loadURDF" and args[1:] and isinstance(args[1], numbers.Real):
            args = args[:1]  # Its old form, with the pose as seven numbers.
        options.update(zip(parameters, args, strict=False))
        note(_clients[options.get("physicsClientId", 0)], options, result)
        return result

    return name, handle


_NOTED: dict[str, Callable[[_Made, Call, Any], None]] = {
    "createCollisionShape shapeType radius halfExtents height fileName meshScale planeNormal flags "
    "collisionFramePosition collisionFrameOrientation vertices indices heightfieldTextureScaling "
    "heightfieldData numHeightfieldRows numHeightfieldColumns replaceHeightfieldIndex "
    "physicsClientId": _note_shape,
    "createCollisionShapeArray shapeTypes radii halfExtents lengths fileNames meshScales planeNormals flags "
    "collisionFramePositions collisionFrameOrientations physicsClientId": _note_shape_array,
    "createVisualShape shapeType radius halfExtents length fileName meshScale planeNormal flags rgbaColor "
    "specularColor visualFramePosition visualFrameOrientation vertices indices normals uvs "
    "physicsClientId": _note_visual,
    "createMultiBody baseMass baseCollisionShapeIndex baseVisualShapeIndex basePosition baseOrientation "
    "baseInertialFramePosition baseInertialFrameOrientation linkMasses linkCollisionShapeIndices "
    "linkVisualShapeIndices linkPositions linkOrientations linkInertialFramePositions "
    "linkInertialFrameOrientations linkParentIndices linkJointTypes linkJointAxis useMaximalCoordinates "
    "flags batchPositions physicsClientId": _note_multibody,
    "loadURDF fileName basePosition baseOrientation useMaximalCoordinates useFixedBase flags globalScaling "
    "physicsClientId": _note_urdf,
    "setAdditionalSearchPath path physicsClientId": _note_search_path,
}
HANDLERS = dict(map(_handler, _NOTED, _NOTED.values()))
