"""The triangles and the solids of a model's shapes."""

import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.booleans import convex_hull
from pybullet_hydro.geometry.formats.load import read_file
from pybullet_hydro.geometry.prepare import prepare
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.models.description import MeshFile, Shape

MAX_TRIANGLES = 2000  # As for any other link.
_SMALLEST = 1e-8  # [m] A hundredth of the specks that stand in for a shape, since Gazebo needs one.

_files: Memo[tuple[Floats, Ints]] = Memo(lambda mesh: len(mesh[1]))


def ellipsoid(radii: Floats) -> Shape:
    return Shape("mesh", radii, mesh=primitives.sphere(1.0))


def cone(radius: float, length: float) -> Shape:
    """Return a cone with its tip along z, and its origin halfway up."""
    rod = primitives.cylinder(1.0, 1.0).vertices
    unit = convex_hull(np.vstack([rod[rod[:, 2] == -0.5], (0.0, 0.0, 0.5)]))
    return Shape("mesh", np.array([radius, radius, length]), mesh=unit)


def is_empty(shape: Shape) -> bool:
    return bool(np.abs(shape.size[:1] if shape.kind == "capsule" else shape.size).min() < _SMALLEST)


def mesh_triangles(shape: Shape) -> tuple[Floats, Ints]:
    """Return a mesh's scaled vertices, in the shape's own frame, and its faces. Raises `MeshError`.

    The axis that a file calls up is ignored, as it is by Gazebo, RViz and PyBullet.
    """
    mesh = shape.mesh
    assert mesh is not None
    vertices, faces = (mesh.vertices, mesh.faces) if isinstance(mesh, Solid) else _file_triangles(mesh)
    return vertices * shape.size, faces if shape.size.prod() > 0.0 else faces[:, ::-1]


def solid_of(shape: Shape, max_triangles: int | None = MAX_TRIANGLES) -> Solid:
    """Return a shape's solid in its link's frame. Raises `MeshError` for a mesh that holds no volume."""
    if shape.kind == "box":
        solid = primitives.box(shape.size)
    elif shape.kind != "mesh":
        solid = getattr(primitives, shape.kind)(*shape.size)
    elif isinstance(shape.mesh, MeshFile):
        name = f'"{shape.mesh.path}"' + (f" ({shape.mesh.submesh})" if shape.mesh.submesh else "")
        solid = prepare(*mesh_triangles(shape), name=name, max_triangles=max_triangles)[0]
    else:
        vertices, faces = mesh_triangles(shape)
        solid = Solid(vertices, np.ascontiguousarray(faces))
    return shape.pose.solid(solid)


def _file_triangles(mesh: MeshFile) -> tuple[Floats, Ints]:
    if (path := mesh.path) is None:
        raise MeshError(mesh.problem)

    def read() -> tuple[Floats, Ints]:
        contents = read_file(path)
        vertices, faces = (
            _submesh(path, mesh.submesh) if mesh.submesh else (contents.vertices, contents.faces)
        )
        used, corners = np.unique(faces, return_inverse=True)
        vertices = vertices[used]
        if mesh.is_centered:
            vertices = vertices - 0.5 * (vertices.min(axis=0) + vertices.max(axis=0))
        return vertices, corners.reshape(-1, 3)

    try:
        status = path.stat()
    except OSError as error:
        raise MeshError(f'"{path}" cannot be opened: {error.strerror}.') from None
    return _files.get((mesh, status.st_mtime_ns, status.st_size), read)


def _submesh(path: Path, name: str) -> tuple[Floats, Ints]:
    """Read a copy of the file that holds only the node, or the group, of that name."""
    keep = {".dae": _only_node, ".obj": _only_group}.get(path.suffix.lower())
    if keep is None:
        raise MeshError(
            f'"{path}" is asked for a submesh, which only DAE and OBJ files give. Export it alone.'
        )
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        try:
            copy.write_bytes(keep(path.read_bytes(), name))
            contents = read_file(copy)
        except (MeshError, ElementTree.ParseError):
            raise MeshError(f'"{path}" has no submesh "{name}". Check the name.') from None
    return contents.vertices, contents.faces


def _only_node(content: bytes, name: str) -> bytes:
    root = ElementTree.fromstring(content.strip())
    for node in root.iterfind(".//{*}node"):
        if name not in (node.get("name"), node.get("id")):
            for instance in [*node.findall("{*}instance_geometry"), *node.findall("{*}instance_controller")]:
                node.remove(instance)
    return ElementTree.tostring(root)


def _only_group(content: bytes, name: str) -> bytes:
    kept, is_within = [], False
    for line in content.splitlines():
        if group := re.match(rb"\s*[og]\s+(.*)", line):
            is_within = group[1].strip() == name.encode()
        if is_within or not re.match(rb"\s*f\s", line):
            kept.append(line)
    return b"\n".join(kept) + b"\n"
