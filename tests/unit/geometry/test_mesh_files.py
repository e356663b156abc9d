import gzip
import json
import struct
import time
import tracemalloc

import numpy as np
import pytest
import trimesh
from mesh_samples import cuboid
from three_mf_samples import model, package, solid

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.formats import common, text
from pybullet_hydro.geometry.formats.load import load_triangles
from pybullet_hydro.geometry.hull import Hull

pytestmark = pytest.mark.usefixtures("fresh_caches")
BARGE = cuboid((2, 1, 0.5), (1, 2, 3))
Y_UP = ("dae", "gltf", "glb", "glb.gz")
# An L-shaped prism: its ends are concave hexagons that no fan from their first corner can cover.
PLAN = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
L_POINTS = [(x, y, z) for z in (0, 1) for x, y in PLAN]
L_FACES = [[0, 5, 4, 3, 2, 1], [6, 7, 8, 9, 10, 11]] + [
    [i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6] for i in range(6)
]


def exported(kind, mesh=BARGE):
    if kind == "gltf":
        return trimesh.exchange.gltf.export_gltf(mesh, embed_buffers=True)["model.gltf"]
    if kind == "gdf":
        rows = (f"{x} {y} {z}" for x, y, z in mesh.triangles[:, [0, 1, 2, 2]].reshape(-1, 3))
        return "\n".join(["A barge", "1.0 9.81", "0 0", str(len(mesh.faces)), *rows]).encode()
    if kind == "3mf":
        return package({"3D/3dmodel.model": model(solid(1, mesh), '<item objectid="1"/>', 'unit="meter"')})
    if kind.endswith(".gz"):
        return gzip.compress(exported(kind[:-3], mesh))
    name, _, variant = kind.partition("-")
    options = {"stl-text": {"file_type": "stl_ascii"}, "ply-text": {"file_type": "ply", "encoding": "ascii"}}
    data = mesh.export(**(options[kind] if variant else {"file_type": name}))
    return data.encode() if isinstance(data, str) else data


def saved(folder, kind, data):
    path = folder / f"coque à voile.{kind.partition('-')[0].upper()}"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


TEXT = ["stl-text", "obj", "ply-text", "dae", "gltf", "off", "gdf"]
KINDS = ["stl", "ply", "glb", "3mf", "stl.gz", "obj.gz", "glb.gz", *TEXT]
HABITS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "padding": lambda text: ("\n" + text.replace("\n", " \t\n\n  ")).encode(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_the_same_barge_with_its_own_axis_up(tmp_path, kind):
    path = saved(tmp_path, kind, exported(kind))
    assert Hull(path, up="z").mesh.bounds == pytest.approx(BARGE.bounds)
    assert Hull(str(path)).mesh.center_mass == pytest.approx([1, -3, 2] if kind in Y_UP else [1, 2, 3])
    assert Hull(path).changes == ()


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", TEXT)
def test_text_reads_alike_however_it_was_saved(tmp_path, kind, habit):
    path = saved(tmp_path, kind, HABITS[habit](exported(kind).decode()))
    assert Hull(path, up="z").mesh.bounds == pytest.approx(BARGE.bounds)


@pytest.mark.parametrize("tail", [b"", b"\0" * 7])
def test_a_binary_stl_may_start_with_solid(tmp_path, tail):
    path = saved(tmp_path, "stl", b"solid barge".ljust(80) + exported("stl")[80:] + tail)
    assert Hull(path).volume == pytest.approx(1.0)


def polygon_obj():
    lines = [
        "mtllib lost.mtl",
        "o L",
        "# d\xe9j\xe0 vu, in C:\\hulls\\",
        *(f"v {x} {y} {z} 1 0 0" for x, y, z in L_POINTS),
        "vt 0 0",
    ]
    lines += ["f " + " ".join(f"{i + 1}/1" for i in face) + " # an end" for face in L_FACES[:2]]
    lines += ["usemtl lost", *("f\t" + " \\\n".join(f"{i - 12}//1" for i in face) for face in L_FACES[2:])]
    return "\n".join([*lines, "v 9 9 9", "l 1 13"]).encode("latin-1")


def polygon_ply(order):
    header = (
        f"ply\nformat {order} 1.0\ncomment TextureFile lost.png\nelement vertex 12\nproperty float x\n"
        "property float y\nproperty float z\nelement face 8\nproperty list uchar int vertex_indices\n"
        "property uchar red\nend_header\n"
    )
    if order == "ascii":
        return header + "\n".join(
            " ".join(map(str, row)) for row in L_POINTS + [[len(f), *f, 7] for f in L_FACES]
        )
    faces = b"".join(struct.pack(f">B{len(face)}iB", len(face), *face, 7) for face in L_FACES)
    return header.encode() + np.array(L_POINTS, ">f4").tobytes() + faces


def polygon_off():
    vertices = [f"{x} {y} {z} 0.5 0.5 0.5 1" for x, y, z in L_POINTS]
    faces = [" ".join(map(str, [len(face), *face, 255, 0, 0])) + " # red" for face in L_FACES]
    return "\n".join(["# An L", "COFF 12 8 18", *vertices, "", *faces])


def polygon_dae(unit=1.0, up="Z_UP", transform=""):
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{unit}"/><up_axis>{up}</up_axis></asset>
<library_images><image id="paint"><init_from>lost.png</init_from></image></library_images>
<library_geometries><geometry id="L"><mesh>
<source id="p"><float_array id="a" count="36">{" ".join(map(str, np.ravel(L_POINTS)))}</float_array>
<technique_common><accessor source="#a" count="12" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="8" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<vcount>6 6 4 4 4 4 4 4</vcount><p>{" ".join(map(str, np.concatenate(L_FACES)))}</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="outer">{transform}<node id="inner">
<instance_geometry url="#L"><bind_material><technique_common><instance_material symbol="m" target="#lost"/>
</technique_common></bind_material></instance_geometry></node></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("obj", polygon_obj()),
        ("ply", polygon_ply("ascii")),
        ("ply", polygon_ply("binary_big_endian")),
        ("dae", polygon_dae()),
        ("off", polygon_off()),
    ],
    ids=["obj", "text ply", "binary ply", "dae", "off"],
)
def test_concave_polygons_and_missing_materials(tmp_path, kind, data):
    hull = Hull(saved(tmp_path, kind, data))
    assert (hull.volume, hull.mesh.area) == pytest.approx((3.0, 14.0))
    assert hull.changes == ()


def test_collada_units_and_nodes_apply_but_pybullet_ignores_its_up_axis(tmp_path):
    nodes = "<translate>10 0 0</translate><scale>-1 1 3</scale>"
    path = saved(tmp_path, "dae", polygon_dae(0.01, "Y_UP", nodes))
    assert Hull(path).mesh.bounds == pytest.approx(np.array([[0.08, -0.03, 0], [0.1, 0, 0.02]]))
    assert load_triangles(path, as_pybullet=True)[0].max(axis=0) == pytest.approx([0.1, 0.02, 0.03])


@pytest.mark.parametrize(("declared", "actual"), [("UTF-16", "utf-16"), ("UTF-16", "utf-8"), ("GBK", "gbk")])
def test_collada_reads_whatever_encoding_it_declares(tmp_path, declared, actual):
    document = polygon_dae().replace("?>", f' encoding="{declared}"?><!-- 船体 -->')
    assert Hull(saved(tmp_path, "dae", document.encode(actual))).volume == pytest.approx(3.0)


def test_gltf_nodes_place_each_instance(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(cuboid(), node_name="first", geom_name="cube")
    placed = trimesh.transformations.scale_and_translate((2, -1, 1), (5, 0, 0))
    scene.graph.update("second", "first", matrix=placed, geometry="cube")
    for source in (saved(tmp_path, "glb", scene.export(file_type="glb")), scene):
        hull = Hull(source)
        assert (hull.volume, hull.mesh.bounds[1, 0], hull.changes) == (
            pytest.approx(3.0),
            pytest.approx(6.0),
            (),
        )


def test_gltf_buffers_are_read_from_beside_it_and_textures_not_at_all(tmp_path):
    files = trimesh.exchange.gltf.export_gltf(BARGE, merge_buffers=True)
    header = json.loads(files["model.gltf"])
    data = files[header["buffers"][0]["uri"]]
    header["buffers"][0]["uri"] = "the%20hull.bin"
    header["images"], header["textures"] = [{"uri": "lost.png"}], [{"source": 0}]
    header["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    header["meshes"][0]["primitives"][0]["material"] = 0
    path = saved(tmp_path, "gltf", json.dumps(header))
    with pytest.raises(MeshError, match=r"hull\.bin.*not a file beside it"):
        Hull(path)
    (tmp_path / "the hull.bin").write_bytes(data)
    assert Hull(path).volume == pytest.approx(1.0)
    assert Hull(saved(tmp_path, "gltf.gz", gzip.compress(path.read_bytes()))).volume == pytest.approx(1.0)


def test_draco_is_decoded(tmp_path):
    data = trimesh.exchange.gltf.export_glb(BARGE, extension_draco=True)
    assert b"KHR_draco_mesh_compression" in data
    assert Hull(saved(tmp_path, "glb", data)).volume == pytest.approx(1.0, rel=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [0.0, 0.02, 0.3, 0.5])
def test_a_truncated_file_is_refused_by_name(tmp_path, kind, kept):
    data = exported(kind)
    with pytest.raises(MeshError, match=r"coque à voile.*(truncated|empty|no triangles|damaged)"):
        Hull(saved(tmp_path, kind, data[: int(kept * len(data))]))


@pytest.mark.parametrize(
    ("kind", "data", "cause"),
    [
        ("obj", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "NaN"),
        ("dae", polygon_dae().replace(">2 1 0", ">NaN 1 0"), "NaN"),
        ("obj", "v 0 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "flat"),
        ("obj", "v 0,5 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "decimal points"),
        ("obj", "v 0 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 4\n", "not among its 3"),
        ("stl", "solid x\nendsolid x\n", "no triangles"),
        ("stl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("iges", "S      1", r"Use one of: \.stl"),
        ("step", "ISO-10303-21;", "truncated"),
        ("dae", polygon_dae().replace(">2 1 0", ">2,5 1 0"), "decimal points"),
        ("ply", polygon_ply("ascii").replace("\n2 1 0", "\n2,5 1 0"), "decimal points"),
        ("ply", polygon_ply("ascii").replace(" 11 7", ""), "fewer values"),
        ("ply", exported("ply") + bytes(range(40, 52)), "more values"),
        ("off", "OFF\n3 1 0\n0,5 0 1\n1 0 0\n0 1 0\n3 0 1 2\n", "decimal points"),
        ("off", "OFF\n3 1 0\n0 0 1\n1 0 0\n0 1 0\n4 0 1 2\n", "fewer corners"),
        ("ply", polygon_ply("ascii").replace("vertex_indices", "corners"), 'no "vertex_indices"'),
        ("off", "OFF BINARY\n", "plain text"),
        ("gdf", exported("gdf").decode().replace(".", ","), "decimal points"),
        ("gdf", "barge\n1 9.81\n1 1\n2 -1\n1\n40 10 5\n", "higher-order"),
        ("obj", exported("obj") + b"cstype bspline\nsurf 0 1 0 1 1 2 3 4\n", "NURBS"),
        ("stl", "solid\n" + 3 * ("facet\n" + 4 * "vertex 0 0 1\n" + "endloop\n") + "endsolid", "three vert"),
        ("stl.gz", exported("stl"), "gzip"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, kind, data, cause):
    with pytest.raises(MeshError, match=cause):
        Hull(saved(tmp_path, kind, data))


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    with pytest.raises(MeshError, match="does not exist"):
        Hull(tmp_path / "hull.stl")
    with pytest.raises(MeshError, match="folder"):
        Hull(tmp_path)


def test_an_edited_file_is_read_again(tmp_path):
    for side in (1.0, 2.0):
        assert Hull(saved(tmp_path, "stl", exported("stl", cuboid((side, 1, 1))))).volume == pytest.approx(
            side
        )


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_has_the_size_limit(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(common, "MAX_TRIANGLES", 11)
    with pytest.raises(MeshError, match="more than 11 triangles"):
        load_triangles(saved(tmp_path, kind, exported(kind)))


def test_a_huge_file_is_refused_quickly_and_in_little_memory(tmp_path):
    count = common.MAX_TRIANGLES + 1
    path = saved(tmp_path, "stl", bytes(80) + struct.pack("<I", count))
    with path.open("ab") as file:
        file.truncate(84 + 50 * count)
    tracemalloc.start()
    start = time.process_time()
    with pytest.raises(MeshError, match="Decimate"):
        Hull(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert time.process_time() - start < 0.5
    assert peak < 1e6


@pytest.mark.parametrize("kind", ["stl.gz", "3mf"])
def test_an_archive_has_a_limit_on_its_unpacked_size(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(common, "MAX_UNPACKED_BYTES", 683)  # The STL has 84 + 12 * 50.
    with pytest.raises(MeshError, match="unpacks to more than"):
        load_triangles(saved(tmp_path, kind, exported(kind)))


@pytest.mark.parametrize("size", [61, 64, 97])
def test_text_is_cut_into_pieces_only_between_lines(tmp_path, monkeypatch, size):
    monkeypatch.setattr(text, "_CHUNK", 2 * size + 1)  # Odd, so that it cuts characters and CRLFs in two.
    data = polygon_obj().decode("latin-1").replace("\n", "\r\n").encode("utf-16")
    hull = Hull(saved(tmp_path, "obj", data))
    assert (hull.volume, hull.changes) == (pytest.approx(3.0), ())


@pytest.mark.parametrize("layout", ["an extra column", "all on one line"])
def test_a_text_ply_need_not_be_laid_out_as_its_header_says(tmp_path, layout):
    header, mark, body = polygon_ply("ascii").partition("end_header\n")
    body = body.replace("\n", " 1\n" if layout == "an extra column" else " ")
    hull = Hull(saved(tmp_path, "ply", header + mark + body))
    assert (hull.volume, hull.changes) == (pytest.approx(3.0), ())


def test_ply_triangle_strips(tmp_path):
    strips = [
        0,
        1,
        2,
        3,
        6,
        7,
        4,
        5,
        0,
        1,
        -1,
        0,
        2,
        4,
        6,
        -1,
        1,
        5,
        3,
        7,
    ]  # Around the sides, then the lids.
    header = "ply\nformat ascii 1.0\nelement vertex 8\nproperty float x\nproperty float y\nproperty float z\n"
    header += "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
    rows = [*BARGE.vertices, [len(strips), *strips]]
    hull = Hull(saved(tmp_path, "ply", header + "\n".join(" ".join(map(str, row)) for row in rows)))
    assert (hull.volume, hull.changes) == (pytest.approx(1.0), ())


@pytest.mark.parametrize("seed", range(4))
def test_warped_quads_enclose_the_bilinear_volume_from_whichever_corner_they_start(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = BARGE.vertices + rng.uniform(-0.1, 0.1, (8, 3))
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    lines = [f"v {x} {y} {z}" for x, y, z in points]
    lines += ["f " + " ".join(map(str, np.roll(quad, rng.integers(4)) + 1)) for quad in quads]

    # The trilinear map's Jacobian, which two Gauss points a side integrate exactly.
    shapes = 0.5 + np.array([[1, -1], [-1, 1]]) / np.sqrt(12)
    slopes, grid = np.array([[-1, 1], [-1, 1]]), points.reshape(2, 2, 2, 3)
    factors = [[slopes if axis == along else shapes for axis in range(3)] for along in range(3)]
    jacobians = np.stack([np.einsum("ai,bj,ck,ijkx->abcx", *each, grid) for each in factors], axis=-1)
    hull = Hull(saved(tmp_path, "obj", "\n".join(lines)))
    assert (hull.volume, hull.changes) == (pytest.approx(np.linalg.det(jacobians).mean(), rel=1e-9), ())


def test_a_gdf_is_mirrored_in_its_planes_of_symmetry_and_its_gravity_tells_its_unit(tmp_path):
    # A quarter of a 20 x 10 x 4 ft box, with Fortran's separators, exponents and remarks.
    data = """2 planes of symmetry
    5.0, 32.174   ULEN GRAV
    1 1           ISX ISY
    4             NPAN
    0 0 -4  0 5 -4  1.D1 5 -4  1.0d+01 0 -4  bottom
    10,0,-4, 10,5,-4,
    10,5,0, 10,0,0
    0 5 -4  0 5 0  10 5 0  10 5 -4
    0 0 0  10 0 0  10 5 0  0 5 0
    """
    hull = Hull(saved(tmp_path, "gdf", data))
    assert hull.mesh.bounds == pytest.approx(0.3048 * np.array([[-10, -5, -4], [10, 5, 0]]))
    assert (hull.volume, hull.changes) == (pytest.approx(800 * 0.3048**3), ())
