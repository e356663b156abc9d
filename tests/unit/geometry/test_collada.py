"""Each feature of COLLADA that moves a vertex, on a 2 x 1 x 0.5 m box."""

from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import trimesh
from mesh_samples import cuboid

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.formats.load import load_triangles
from pybullet_hydro.geometry.hull import Hull

BOX = cuboid((2, 1, 0.5), (1, 0.5, 0.25))
QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
SHOWN = '<instance_geometry url="#g"/>'
XYZ = "".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")
CENTIMETRES = '<asset><unit meter="0.01"/></asset>'


def words(array):
    return " ".join(map(str, np.ravel(array)))


def loops(rows):
    return "".join(f"<p>{words(row)}</p>" for row in rows)


TRIANGLES = f"<triangles>{VERTEX}{loops([BOX.faces])}</triangles>"


@pytest.fixture
def hull(tmp_path):
    def read(
        node=SHOWN, values=BOX.vertices, layout='stride="3"', params=XYZ, faces=TRIANGLES, asset="", more=""
    ):
        (tmp_path / "box.dae").write_text(
            f"""<COLLADA xmlns="http://www.collada.org/2008/03/COLLADASchema" version="1.5.0">
            <asset><up_axis>Z_UP</up_axis></asset>
            <library_geometries><geometry id="g">{asset}<mesh>
            <source id="p"><float_array id="a">{words(values)}</float_array>
            <technique_common><accessor source="#a" {layout}>{params}</accessor></technique_common></source>
            <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{faces}
            </mesh></geometry></library_geometries>{more}
            <library_visual_scenes><visual_scene id="s"><node id="g">{node}</node></visual_scene>
            </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
        )
        return Hull(tmp_path / "box.dae")

    return read


def check(hull, volume=1.0, low=(0, 0, 0), high=(2, 1, 0.5)):
    assert hull.mesh.bounds == pytest.approx(np.array([low, high]), abs=1e-9)
    assert (hull.volume, hull.changes) == (pytest.approx(volume), ())


@pytest.mark.parametrize(
    ("transform", "low", "high"),
    [
        ("<rotate>1 1 1 120</rotate>", (0, 0, 0), (0.5, 2, 1)),
        ("<rotate>0 0 0 30</rotate>", (0, 0, 0), (2, 1, 0.5)),
        ("<translate>5 0 0</translate><rotate>0 0 1 90</rotate>", (4, 0, 0), (5, 2, 0.5)),
        ("<matrix>0 1 0 5  1 0 0 0  0 0 1 0  0 0 0 1</matrix>", (5, 0, 0), (6, 2, 0.5)),
        ("<lookat>3 0 0  0 0 0  0 0 1</lookat>", (3, 0, 0), (3.5, 2, 1)),
        ("<skew>45  0 1 0  1 0 0</skew>", (0, 0, 0), (3, 1, 0.5)),
        ("<asset><up_axis>Y_UP</up_axis></asset><translate>0 4 0</translate>", (0, -0.5, 4), (2, 0, 5)),
    ],
)
def test_transforms(hull, transform, low, high):
    check(hull(transform + SHOWN), 1.0, low, high)


def test_the_nearest_unit_holds(hull):
    moved = f"{CENTIMETRES}<node><translate>0 0 100</translate>{SHOWN}</node>"
    check(hull(moved, 100 * BOX.vertices), 1.0, (0, 0, 1), (2, 1, 1.5))
    check(hull(moved, asset='<asset><unit meter="1"/></asset>'), 1.0, (0, 0, 1), (2, 1, 1.5))
    check(hull(values=100 * BOX.vertices, asset=CENTIMETRES))


@pytest.mark.parametrize(
    ("values", "layout", "params"),
    [
        (np.c_[BOX.vertices, np.ones((8, 3))], 'stride="6"', XYZ),
        (np.r_[9, 9, BOX.vertices.ravel()], 'stride="3" offset="2"', XYZ),
        (np.c_[np.ones(8), BOX.vertices], 'stride="4"', '<param type="float"/>' + XYZ),
    ],
    ids=["stride", "offset", "unnamed param"],
)
def test_accessors(hull, values, layout, params):
    check(hull(values=values, layout=layout, params=params))


@pytest.mark.parametrize(
    ("tag", "order"), [("polygons", [0, 1, 2, 3]), ("trifans", [0, 1, 2, 3]), ("tristrips", [0, 1, 3, 2])]
)
def test_primitives_with_other_inputs_between_their_vertices(hull, tag, order):
    inputs = '<input semantic="NORMAL" source="#lost" offset="0"/>' + VERTEX.replace('"0"', '"1"')
    rows = [np.c_[[99] * 4, quad[order]] for quad in QUADS]
    check(hull(faces=f"<{tag}>{inputs}{loops(rows)}</{tag}>"))


def test_polygons_with_holes(hull):
    well = cuboid((1, 0.5, 0.5), (1, 0.5, 0.25)).vertices
    lids = "".join(f"<ph>{loops([quad])}<h>{words(quad + 8)}</h></ph>" for quad in QUADS[4:])
    faces = f"<polygons>{VERTEX}{loops(QUADS[:4])}{loops(QUADS[:4, ::-1] + 8)}{lids}</polygons>"
    check(hull(values=np.r_[BOX.vertices, well], faces=faces), 0.75)


def test_instanced_nodes_and_skins(hull):
    more = """<library_nodes><node id="n"><instance_controller url="#c"/></node></library_nodes>
    <library_controllers><controller id="c"><skin source="#g">
    <bind_shape_matrix>2 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1</bind_shape_matrix></skin></controller>
    </library_controllers>"""
    copy = '<instance_node url="#n"/>'
    check(hull(f"{copy}<node><translate>0 0 1</translate>{copy}</node>", more=more), 4.0, high=(4, 1, 1.5))


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (SHOWN + '<instance_node url="#g"/>', "contains itself"),
        (SHOWN + '<instance_geometry url="keel.dae#g"/>', 'another file, "keel.dae"'),
        (SHOWN + '<instance_geometry url="#keel"/>', 'no <geometry> "keel"'),
        ("<translate>1 2</translate>" + SHOWN, "2 numbers, not 3"),
    ],
)
def test_no_part_is_dropped_in_silence(hull, node, cause):
    with pytest.raises(MeshError, match=cause):
        hull(node)


def test_an_exported_model_agrees_with_pycollada():
    pytest.importorskip("collada")
    path = Path(pybullet_data.getDataPath(), "duck.dae")
    theirs = trimesh.load_scene(path).to_mesh().convert_units("meters")
    ours = trimesh.Trimesh(*load_triangles(path, as_pybullet=True))
    assert ours.bounds == pytest.approx(theirs.bounds, rel=1e-5)
    assert ours.volume == pytest.approx(theirs.volume, rel=1e-5)
