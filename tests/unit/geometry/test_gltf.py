"""Each feature of glTF 2 that moves a vertex, on a 2 x 1 x 0.5 m box."""

import base64
import json
import math

import numpy as np
import pytest
from mesh_samples import cuboid

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.hull import Hull

BOX = cuboid((2, 1, 0.5))
QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
BOW = np.flatnonzero(BOX.vertices[:, 0] > 0)
QUARTER_TURN = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


class File(dict):
    """A document with one node, whose mesh is the box."""

    def __init__(self, folder):
        super().__init__(asset={"version": "2.0"}, buffers=[], bufferViews=[], accessors=[])
        self.path, self.node = folder / "box.gltf", {"mesh": 0}
        self.primitive = {"attributes": {"POSITION": self.add(BOX.vertices)}}
        self.primitive["indices"] = self.add(BOX.faces.ravel(), "u1")
        self.update(meshes=[{"primitives": [self.primitive]}], nodes=[self.node], scenes=[{"nodes": [0]}])

    def view(self, values, kind="f4", **more):
        data = b"skip" + np.array(values, "<" + kind).tobytes()
        self["buffers"].append(
            {"uri": "data:application/gltf-buffer;base64," + base64.b64encode(data).decode()}
        )
        place = {"buffer": len(self["buffers"]) - 1, "byteOffset": 4, "byteLength": len(data) - 4}
        self["bufferViews"].append(place | more)
        return len(self["bufferViews"]) - 1

    def add(self, values, kind="f4", **more):
        shape = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}[np.shape(values)[1:]]
        accessor = {"componentType": COMPONENTS[kind], "count": len(values), "type": shape}
        self["accessors"].append({"bufferView": self.view(values, kind)} | accessor | more)
        return len(self["accessors"]) - 1

    def hull(self):
        self.path.write_text(json.dumps(self))
        return Hull(self.path, up="z")

    def check(self, volume, low=BOX.bounds[0], high=BOX.bounds[1]):
        hull = self.hull()
        assert hull.mesh.bounds == pytest.approx(np.array([low, high]), abs=1e-4)
        assert (hull.volume, hull.changes) == (pytest.approx(volume, rel=1e-4), ())


@pytest.fixture
def file(tmp_path):
    return File(tmp_path)


@pytest.mark.parametrize(("kind", "is_normalized"), [("i1", True), ("i2", True), ("u2", True), ("u1", False)])
def test_quantised_and_interleaved_positions(file, kind, is_normalized):
    most, least = (np.iinfo(kind).max, np.iinfo(kind).min) if is_normalized else (1, 0)
    rows = np.c_[np.full((8, 4), 9), np.where(BOX.vertices > 0, most, least), np.zeros(8)]
    size = np.dtype(kind).itemsize
    layout = {"bufferView": file.view(rows, kind, byteStride=8 * size), "byteOffset": 4 * size}
    file["accessors"][0].update(layout, componentType=COMPONENTS[kind], normalized=is_normalized)
    file["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_texture_basisu"]
    low = -1 if least else 0  # The least signed value is clamped to -1.
    file.check((1 - low) ** 3, [low] * 3, [1] * 3)


def sparse(file, values):
    indices = {"bufferView": file.view(BOW, "u2"), "componentType": COMPONENTS["u2"]}
    return {"count": 4, "indices": indices, "values": {"bufferView": file.view(values)}}


def test_sparse_positions(file):
    file["accessors"][0]["sparse"] = sparse(file, np.add(BOX.vertices[BOW], (2, 0, 0)))
    file.check(2.0, high=(3, 0.5, 0.25))


@pytest.mark.parametrize(("of_node", "bow"), [({}, 2), ({"weights": [1.0]}, 3)])
def test_morph_targets_take_their_default_weights(file, of_node, bow):
    stretch = {"componentType": 5126, "count": 8, "type": "VEC3", "sparse": sparse(file, [(2, 0, 0)] * 4)}
    file["accessors"].append(stretch)
    file.primitive["targets"], file["meshes"][0]["weights"] = [{"POSITION": 2}], [0.5]
    file.node.update(of_node)
    file.check(0.5 * (bow + 1), high=(bow, 0.5, 0.25))


def test_a_skin_is_placed_by_its_joints_alone(file):
    is_bow = BOX.vertices[:, :1] > 0
    file.primitive["attributes"]["JOINTS_0"] = file.add([(0, 1, 0, 0)] * 8, "u1")
    file.primitive["attributes"]["WEIGHTS_0"] = file.add(np.where(is_bow, (0.5, 0.5, 0, 0), (1, 0, 0, 0)))
    unbind = np.array([np.eye(4)] * 2)
    unbind[1, 3, 0] = -1  # By columns: the second joint was bound at x = 1, and now stands at 5.
    file["skins"] = [{"joints": [1, 2], "inverseBindMatrices": file.add(unbind)}]
    file["nodes"] += [{"children": [2]}, {"translation": [5, 0, 0]}]
    file["scenes"][0]["nodes"] = [0, 1]
    file.node.update(skin=0, scale=[9, 9, 9])
    file.check(2.0, high=(3, 0.5, 0.25))


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])], ids=["strips", "fans"])
def test_strips_and_fans_face_outward_and_lines_are_left_out(file, mode, order):
    file["meshes"][0]["primitives"] = [
        *(file.primitive | {"mode": mode, "indices": file.add(quad[order], "u4")} for quad in QUADS),
        {"mode": 1, "attributes": {"POSITION": file.add(9 * BOX.vertices)}},
    ]
    file.check(1.0)


def test_instances_lie_within_their_node(file):
    attributes = {
        "TRANSLATION": file.add([(0, 0, 0), (0, 0, 2)]),
        "ROTATION": file.add(np.round(32767 * np.array([(0, 0, 0, 1), QUARTER_TURN])), "i2", normalized=True),
        "SCALE": file.add([(1, 1, 1), (-2, 1, 1)]),
    }
    file.node.update(scale=[1, 1, 2], extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    file.check(6.0, (-1, -2, -0.5), (1, 2, 4.5))


def test_only_the_default_scenes_visible_nodes_count_with_or_without_a_camera(file):
    hidden = {"children": [3], "extensions": {"KHR_node_visibility": {"visible": False}}}
    shown = {"mesh": 0, "camera": 0, "rotation": QUARTER_TURN, "translation": [0, 0, 2]}
    file["nodes"] += [shown, hidden, {"mesh": 0, "translation": [9, 0, 0]}]
    file.update(scenes=[{"nodes": [0]}, {"nodes": [1, 2]}], scene=1)
    file.check(1.0, (-0.5, -1, 1.75), (0.5, 1, 2.25))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "meshopt.*uncompressed"),
        ({"meshes": {"box": {}}}, "glTF 1"),
        ({"nodes": [{"mesh": 0, "children": [1]}, {"children": [0]}]}, "contains itself"),
        ({"nodes": [{"children": [1] * 100_001}, {}]}, "100,000 nodes"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 90}]}, "past the end"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(file, change, cause):
    file.update(change)
    with pytest.raises(MeshError, match=cause):
        file.hull()


def test_whole_numbers_may_be_written_with_a_decimal_point(file):
    file.update(json.loads(json.dumps(file), parse_int=float))
    file.check(1)
