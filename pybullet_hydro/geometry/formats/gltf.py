"""glTF 2 and GLB files: the default scene, as a viewer shows it before any animation."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import (
    Contents,
    Unreadable,
    check_size,
    fan,
    from_triangles,
    strip,
)
from pybullet_hydro.geometry.formats.gltf_data import Document, Json
from pybullet_hydro.geometry.formats.scenes import affine, check_instances, joined, walk
from pybullet_hydro.geometry.formats.text import whole_text
from pybullet_hydro.geometry.transform import rotation_matrix

_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # A primitive's modes; points and lines come before.
_DRACO, _INSTANCING, _VISIBILITY = (
    "KHR_draco_mesh_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
)
_UNDERSTOOD = (_DRACO, _INSTANCING, _VISIBILITY, "KHR_mesh_quantization")
_NOT_GEOMETRY = re.compile(r"material|texture|image|light|technique|animation|audio|xmp", re.IGNORECASE)
_IDENTITY = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}


def read(path: Path, folder: Path) -> Contents:
    """`folder` holds its buffers."""
    with path.open("rb") as file:
        is_binary = file.read(4) == b"glTF"
    return scene_of(
        Document.of_glb(path.read_bytes(), folder) if is_binary else Document(whole_text(path), folder)
    )


def scene_of(document: Document) -> Contents:
    if not isinstance(document.json.get("meshes", []), list):
        raise Unreadable("is glTF 1, which is obsolete. Export it as glTF 2.")
    for name in document.json.get("extensionsRequired", []):
        if name not in _UNDERSTOOD and not _NOT_GEOMETRY.search(name):
            raise Unreadable(
                f"needs the extension {name:.60}, which cannot be read. Export it without that: "
                "uncompressed, or with Draco."
            )
    return joined(_placed_meshes(document), up="y")


def _placed_meshes(document: Document) -> Iterator[tuple[Contents, Floats]]:
    meshes = document.json.get("meshes", [])
    nodes = document.json.get("nodes") or [{"mesh": index} for index in range(len(meshes))]
    below = {child for node in nodes for child in node.get("children", ())}
    tops = [index for index in range(len(nodes)) if index not in below]
    scenes = document.json.get("scenes")
    roots = scenes[document.json.get("scene", 0)].get("nodes", ()) if scenes else tops

    def frames(starts: list[int], *, hidden: bool) -> dict[int, Floats]:
        def shown(indices: list[int]) -> list[int]:
            return [i for i in indices if hidden or _extension(nodes[i], _VISIBILITY).get("visible", True)]

        return dict(
            walk(shown(starts), lambda i: shown(nodes[i].get("children", [])), lambda i: _matrix(nodes[i]))
        )

    @functools.cache
    def surfaces_of(mesh: int, weights: tuple[float, ...], skin: int | None) -> list[Contents]:
        joints = None if skin is None else _joints(document, skin, frames(tops, hidden=True))
        surfaces = (each for each in meshes[mesh]["primitives"] if _triangle_count(document, each))
        return [_primitive(document, each, weights, joints) for each in surfaces]

    placed, instances, triangles = [], 0, 0
    for index, frame in frames(roots, hidden=False).items():
        if "mesh" in (node := nodes[index]):
            # A skin's joints alone place it, whatever its node's transform.
            matrices = [np.eye(4)] if "skin" in node else [frame @ own for own in _instances(document, node)]
            placed.append((node, matrices))
            count = sum(_triangle_count(document, each) for each in meshes[node["mesh"]]["primitives"])
            instances, triangles = instances + len(matrices), triangles + len(matrices) * count
            check_instances(instances)
            check_size(triangles)
    for node, matrices in placed:
        weights = node.get("weights", meshes[node["mesh"]].get("weights", ()))
        for mesh in surfaces_of(node["mesh"], tuple(weights), node.get("skin")):
            yield from ((mesh, matrix) for matrix in matrices)


def _extension(owner: Json, name: str) -> Json:
    return owner.get("extensions", {}).get(name, {})


def _matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    translation, rotation, scale = (np.asarray(node.get(name, none)) for name, none in _IDENTITY.items())
    return affine(rotation_matrix(rotation) * scale, translation)


def _instances(document: Document, node: Json) -> list[Floats]:
    """Return the transform of each copy of a node's mesh, within the node."""
    given = _extension(node, _INSTANCING).get("attributes", {})
    columns = {name: document.floats(given[name.upper()]) for name in _IDENTITY if name.upper() in given}
    check_instances(max(map(len, columns.values()), default=0))
    rows = zip(*columns.values(), strict=True)
    return [_matrix(dict(zip(columns, row, strict=True))) for row in rows] or [np.eye(4)]


def _joints(document: Document, index: int, frames: dict[int, Floats]) -> Floats:
    """Return each joint's transform from the bind pose to the scene, (n, 4, 4)."""
    skin = document.json["skins"][index]
    posed = np.array([frames[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return posed
    return posed @ document.floats(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)[: len(posed)]


def _triangle_count(document: Document, primitive: Json) -> int:
    mode, positions = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
    if mode < _TRIANGLES or positions is None:
        return 0
    corners = document.json["accessors"][primitive.get("indices", positions)]["count"]
    return corners // 3 if mode == _TRIANGLES else max(corners - 2, 0)


def _primitive(
    document: Document, primitive: Json, weights: tuple[float, ...], joints: Floats | None
) -> Contents:
    decoded: dict[str, Floats] = {}

    def attribute(name: str) -> Floats:
        return decoded[name] if name in decoded else document.floats(primitive["attributes"][name])

    if compressed := _extension(primitive, _DRACO):
        decoded, corners = document.draco(primitive, compressed)
        points = decoded["POSITION"]
    else:
        points, mode = attribute("POSITION"), primitive.get("mode", _TRIANGLES)
        corners = document.indices(primitive["indices"]) if "indices" in primitive else np.arange(len(points))
        if mode != _TRIANGLES:
            corners = {_STRIP: strip, _FAN: fan}[mode](corners)
    for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
        if weight and "POSITION" in target:
            points = points + weight * document.floats(target["POSITION"])
    if joints is not None and "JOINTS_0" in primitive["attributes"]:
        sets = [name.removeprefix("JOINTS") for name in primitive["attributes"] if name.startswith("JOINTS_")]
        chosen, shares = (np.hstack([attribute(kind + n) for n in sets]) for kind in ("JOINTS", "WEIGHTS"))
        blend = np.zeros((len(points), 3, 4))
        for joint, share in zip(chosen.T.astype(np.int64), shares.T, strict=True):
            blend += share[:, None, None] * joints[joint, :3]
        points = np.einsum("vij,vj->vi", blend[:, :, :3], points) + blend[:, :, 3]
    return from_triangles(points, corners)
