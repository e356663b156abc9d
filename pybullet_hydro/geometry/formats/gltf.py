"""glTF and GLB files, Draco-compressed ones included, read by trimesh."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from pybullet_hydro.geometry.formats.common import Contents, Unreadable, check_size, cut_short, text_chunks

if TYPE_CHECKING:
    from trimesh import Scene

_TRIANGLES = 4  # A primitive's mode; strips and fans come after it, points and lines before.


def read_gltf(path: Path) -> Contents:
    header, is_binary = _read_header(path)
    check_size(_count_triangles(header))
    if any("meshopt" in name for name in header.get("extensionsRequired", [])):
        raise Unreadable("uses meshopt compression. Export it uncompressed, or with Draco.")
    # trimesh is handed the buffers ready-made, so it has no way to open or fetch anything itself.
    uris = [buffer["uri"] for buffer in header.get("buffers", []) if "uri" in buffer]
    buffers = {uri: _read_buffer(path, uri) for uri in uris if not uri.startswith("data:")}
    data = path.read_bytes() if is_binary else json.dumps(header).encode()

    import trimesh

    kind = "glb" if is_binary else "gltf"
    return scene_triangles(trimesh.load_scene(io.BytesIO(data), kind, buffers, skip_materials=True))._replace(
        up="y"
    )


def scene_triangles(scene: "Scene") -> Contents:
    """Return the meshes of a `trimesh.Scene`, each where its node puts it."""
    vertices, faces, used = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for node in sorted(scene.graph.nodes_geometry, key=str):
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        if len(getattr(mesh, "faces", ())):
            vertices.append(np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3])
            faces.append(np.asarray(mesh.faces)[:, :: 1 if np.linalg.det(matrix) > 0.0 else -1] + used)
            used += len(mesh.vertices)
    return Contents(np.vstack(vertices), np.vstack(faces))


def _read_header(path: Path) -> tuple[dict[str, Any], bool]:
    with path.open("rb") as file:
        start = file.read(20)
        is_binary = start[:4] == b"glTF"
        if is_binary and path.stat().st_size < max(20, int.from_bytes(start[8:12], "little")):
            raise cut_short("it is shorter than its header says")
        text = file.read(int.from_bytes(start[12:16], "little")) if is_binary else "".join(text_chunks(path))
    try:
        return json.loads(text), is_binary
    except ValueError as error:
        raise cut_short(f"its JSON does not parse ({error})") from None


def _count_triangles(header: dict[str, Any]) -> int:
    per_mesh = []
    for mesh in header.get("meshes", []):
        count = 0
        for primitive in mesh["primitives"]:
            mode, accessor = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
            if mode >= _TRIANGLES and accessor is not None:
                corners = header["accessors"][primitive.get("indices", accessor)]["count"]
                count += corners // 3 if mode == _TRIANGLES else corners - 2
        per_mesh.append(count)
    placed = sum(per_mesh[node["mesh"]] for node in header.get("nodes", []) if "mesh" in node)
    return max(placed, sum(per_mesh))


def _read_buffer(path: Path, uri: str) -> bytes:
    if "://" not in uri and not uri.startswith(("//", "\\\\")):
        for candidate in (path.parent / unquote(uri), path.parent / uri):
            if candidate.is_file():
                return candidate.read_bytes()
    raise Unreadable(
        f'keeps its geometry in "{uri:.80}", which is not a file beside it. Put it there (nothing is '
        "downloaded), or export a GLB."
    )
