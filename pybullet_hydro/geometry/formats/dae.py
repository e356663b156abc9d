"""COLLADA files, read by pycollada."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.formats.common import Contents, check_size, cut_short, text_chunks, triangulate

if TYPE_CHECKING:
    from collada import Collada

_FACE_COUNT = re.compile(r"<(?:triangles|polylist|polygons)\b[^>]*?\bcount=[\"'](\d+)")
_DECLARATION = re.compile(r"\A\s*<\?xml.*?\?>", re.DOTALL)
# A broken reference in any of these would cost the geometry that it is attached to.
_NOT_GEOMETRY = re.compile(
    r"asset|extra|bind_material|lines|linestrips|instance_(camera|light)"
    r"|library_(images|effects|materials|cameras|lights|animations)"
)


def read_dae(path: Path) -> Contents:
    import collada

    promised = 0
    for chunk in text_chunks(path):
        promised += sum(map(int, _FACE_COUNT.findall(chunk)))
        check_size(promised)
    try:
        root = ElementTree.fromstring(_DECLARATION.sub("", "".join(text_chunks(path))).strip())
    except ElementTree.ParseError as error:
        raise cut_short(f"its XML does not parse ({error})") from None
    unit = root.find("{*}asset/{*}unit")
    metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
    up = (root.findtext("{*}asset/{*}up_axis") or "").strip().lower()[:1]
    _keep_only_geometry(root)

    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    vertices, faces, used, total = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0, 0
    for points, triangles in _placed_meshes(document):
        vertices.append(points * metres)
        faces.append(triangles + used)
        used, total = used + len(points), total + len(triangles)
        check_size(total)
    return Contents(np.vstack(vertices), np.vstack(faces), up if up in ("x", "z") else "y")


def _keep_only_geometry(root: ElementTree.Element) -> None:
    for parent in list(root.iter()):
        for child in list(parent):
            tag = child.tag.rpartition("}")[2]
            if _NOT_GEOMETRY.fullmatch(tag):
                parent.remove(child)
            elif tag == "float_array" and "nan" in (child.text or "").lower():
                # pycollada would read a NaN as zero; an infinity is refused later, if it is a position.
                child.text = re.sub(r"(?i)-?nan\S*", "inf", child.text or "")


def _placed_meshes(document: "Collada") -> Iterator[tuple[Floats, Ints]]:
    scene = document.scene or next(iter(document.scenes), None)
    if scene is None:
        placed = [(geometry, np.eye(4)) for geometry in document.geometries]
    else:
        skins = [skin.geometry for skin in scene.objects("controller") if hasattr(skin, "geometry")]
        placed = [(bound.original, bound.matrix) for bound in (*scene.objects("geometry"), *skins)]
    for geometry, matrix in placed:
        for primitive in geometry.primitives:
            if primitive.vertex is None or not len(primitive):
                continue
            used, corners = np.unique(primitive.vertex_index, return_inverse=True)
            with np.errstate(invalid="ignore"):
                points = primitive.vertex[used].astype(np.float64) @ matrix[:3, :3].T + matrix[:3, 3]
            sizes = np.asarray(getattr(primitive, "vcounts", np.full(corners.size // 3, 3)), np.int64)
            faces = triangulate(points, corners.ravel(), sizes)
            yield points, faces if np.linalg.det(matrix[:3, :3]) > 0.0 else faces[:, ::-1]
