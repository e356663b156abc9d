"""Meshes placed by the nodes of a scene, and joined into one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import Contents, Unreadable, check_size

if TYPE_CHECKING:
    from trimesh import Scene

MAX_NODES = 100_000  # Counting every instance. A ship's CAD model, bolts and all, has fewer.

Node = TypeVar("Node", bound=Hashable)


def walk(
    roots: Iterable[Node], children: Callable[[Node], Iterable[Node]], matrix: Callable[[Node], Floats]
) -> Iterator[tuple[Node, Floats]]:
    """Yield each instance of a node with its 4 x 4 transform to the scene; `matrix` is that to its parent."""
    waiting: list[tuple[Node, Floats, int]] = [(root, np.eye(4), 0) for root in roots][::-1]
    ancestors: dict[Node, None] = {}  # In order, from the root.
    count = 0
    while waiting:
        node, outer, depth = waiting.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if node in ancestors:
            raise Unreadable("has a node that contains itself. Export it again.")
        ancestors[node], count, placed = None, count + 1, outer @ matrix(node)
        waiting += [(child, placed, depth + 1) for child in children(node)][::-1]
        check_instances(count + len(waiting))
        yield node, placed


def check_instances(count: int) -> None:
    if count > MAX_NODES:
        raise Unreadable(
            f"places more than {MAX_NODES:,} nodes, which is the limit. Export it without its small parts."
        )


def joined(placed: Iterable[tuple[Contents, Floats]], up: str = "z") -> Contents:
    """Return meshes as one, each moved by its 4 x 4 transform. A mirrored one still faces outward."""
    parts, total = [], 0
    for mesh, matrix in placed:
        if len(mesh.faces):
            parts.append((mesh, matrix))
            total += len(mesh.faces)
            check_size(total)
    vertices, faces, used = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    with np.errstate(invalid="ignore", over="ignore"):  # What is not finite is refused later, by name.
        for mesh, matrix in parts:
            kept, corners = np.unique(mesh.faces, return_inverse=True)  # Parts may share one long array.
            vertices.append(mesh.vertices[kept] @ matrix[:3, :3].T + matrix[:3, 3])
            faces.append(
                corners.reshape(-1, 3)[:, :: -1 if np.linalg.det(matrix[:3, :3]) < 0.0 else 1] + used
            )
            used += len(kept)
    return Contents(np.vstack(vertices), np.vstack(faces), up)


def affine(linear: Floats, offset: Floats | float = 0.0) -> Floats:
    """Return the 4 x 4 transform of `linear @ x + offset`."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, offset
    return matrix


def scene_triangles(scene: "Scene") -> Contents:
    """Return the meshes of a `trimesh.Scene`, each where its node puts it."""
    nodes = (scene.graph[node] for node in sorted(scene.graph.nodes_geometry, key=str))
    meshes = ((scene.geometry[name], matrix) for matrix, name in nodes)
    return joined(
        (Contents(np.asarray(mesh.vertices), np.asarray(mesh.faces)), matrix)
        for mesh, matrix in meshes
        if hasattr(mesh, "faces")
    )
