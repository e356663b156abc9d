"""The arrays of a glTF 2 document: its buffers, views and accessors, and Draco's compressed ones."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.geometry.formats.common import Unreadable, check_size, cut_short

Json: TypeAlias = Mapping[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_GLB_HEADER = 20  # Bytes: the file's header, and the first chunk's.


class Document:
    """A glTF's JSON, and its data. Buffers are files in `folder`, and are read when first needed."""

    def __init__(self, text: str | bytes, folder: Path | None, embedded: memoryview | None = None) -> None:
        try:
            self.json: Json = json.loads(text, parse_float=_number)
        except ValueError as error:
            raise cut_short(f"its JSON does not parse ({error})") from None
        self._folder = folder
        self._buffers = {} if embedded is None else {0: embedded}

    @classmethod
    def of_glb(cls, data: bytes, folder: Path | None) -> "Document":
        if len(data) < max(_GLB_HEADER, int.from_bytes(data[8:12], "little")):
            raise cut_short("it is shorter than its header says")
        end = _GLB_HEADER + int.from_bytes(data[12:16], "little")
        has_buffer = data[end + 4 : end + 8] == b"BIN\0"
        return cls(data[_GLB_HEADER:end], folder, memoryview(data)[end + 8 :] if has_buffer else None)

    def floats(self, index: int) -> Floats:
        """Return an accessor's elements as rows."""
        return _dequantised(self._elements(index), self.json["accessors"][index])

    def indices(self, index: int) -> Ints:
        return self._elements(index).astype(np.int64).ravel()

    def draco(self, primitive: Json, compressed: Json) -> tuple[dict[str, Floats], Ints]:
        """Return a compressed primitive's attributes by name, and its triangles."""
        import DracoPy

        mesh = DracoPy.decode(bytes(self._view(compressed["bufferView"])))
        decoded = {each["unique_id"]: np.asarray(each["data"]) for each in mesh.attributes}
        accessors = {name: self.json["accessors"][index] for name, index in primitive["attributes"].items()}
        attributes = {
            name: _dequantised(decoded[key], accessors[name])
            for name, key in compressed["attributes"].items()
            if name in accessors and key in decoded
        }
        return attributes, np.asarray(mesh.faces, np.int64)

    def _elements(self, index: int) -> NDArray[np.number]:
        accessor = self.json["accessors"][index]
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), accessor["componentType"]
        check_size(shape[0] // 3)
        if "bufferView" in accessor:
            elements = self._array(accessor, kind, shape)
        else:
            elements = np.zeros(shape, _COMPONENTS[kind])
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], sparse["indices"]["componentType"], (sparse["count"], 1))
            elements = elements.copy()
            elements[rows.ravel().astype(np.int64)] = self._array(
                sparse["values"], kind, (sparse["count"], shape[1])
            )
        return elements

    def _array(self, place: Json, kind: int, shape: tuple[int, int]) -> NDArray[np.number]:
        view, component = place["bufferView"], np.dtype(_COMPONENTS[kind])
        data, row = self._view(view)[place.get("byteOffset", 0) :], shape[1] * component.itemsize
        stride = self.json["bufferViews"][view].get("byteStride") or row
        if (shape[0] - 1) * stride + row > len(data):
            raise cut_short("an accessor runs past the end of its data")
        return np.ndarray(shape, component, data, strides=(stride, component.itemsize))

    def _view(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        buffer, start = view["buffer"], view.get("byteOffset", 0)
        if buffer not in self._buffers:
            self._buffers[buffer] = memoryview(self._read(self.json["buffers"][buffer].get("uri")))
        return self._buffers[buffer][start : start + view["byteLength"]]

    def _read(self, uri: str | None) -> bytes:
        if uri is None:
            raise cut_short("one of its buffers is missing")
        if uri.startswith("data:"):
            return base64.b64decode(unquote(uri.partition(",")[2]))
        if self._folder is not None and "://" not in uri and not uri.startswith(("//", "\\\\")):
            for candidate in (self._folder / unquote(uri), self._folder / uri):
                if candidate.is_file():
                    return candidate.read_bytes()
        raise Unreadable(
            f'keeps its geometry in "{uri:.80}", which is not a file beside it. Put it there (nothing is '
            "downloaded), or export a GLB."
        )


def _number(text: str) -> float:
    """glTF allows an index or a count to be written as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _dequantised(elements: NDArray[np.number], accessor: Json) -> Floats:
    with np.errstate(invalid="ignore"):  # NaNs are refused later, by name.
        values = elements.astype(np.float64)
    if accessor.get("normalized") and elements.dtype.kind in "iu":
        return np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1.0)
    return values
