"""3MF and STEP, which carry their unit and their assembly."""

import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from mesh_samples import cuboid
from three_mf_samples import model, package, solid

from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.core.extras import REQUIREMENTS
from pybullet_hydro.geometry.hull import Hull

pytestmark = pytest.mark.usefixtures("fresh_caches")
BOX = cuboid((2000, 1000, 500), (1000, 500, 250))
USUAL = "3D/3dmodel.model"
ITEM = '<item objectid="1"/>'


def read_3mf(folder, parts):
    (folder / "box.3mf").write_bytes(package(parts))
    return Hull(folder / "box.3mf")


@pytest.mark.parametrize(("unit", "metres"), [("", 1e-3), ('unit="inch"', 0.0254), ('unit="micron"', 1e-6)])
def test_a_3mf_is_in_its_unit_or_else_millimetres(tmp_path, unit, metres):
    hull = read_3mf(tmp_path, {USUAL: model(solid(1, BOX), ITEM, unit)})
    assert hull.mesh.bounds == pytest.approx(metres * BOX.bounds)


def test_a_3mf_holds_what_its_build_names_from_any_of_its_parts(tmp_path):
    kind = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"
    pair = """<object id="1"><components>
    <component objectid="1" p:path="/3D/Objects/box.model"/>
    <component objectid="1" p:path="/3D/Objects/box.model" transform="1 0 0  0 1 0  0 0 -1  0 0 -1000"/>
    <component objectid="2" p:path="/3D/Objects/box.model"/>
    </components></object>"""
    items = '<item objectid="1" partnumber="a"/>'
    items += '<item objectid="1" partnumber="a" transform="0 1 0  -1 0 0  0 0 1  5000 0 0"/>'
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Type="{kind}" Target="/3D/Tug.model"/></Relationships>',
        "3D/tug.model": model(pair + solid(3, cuboid((9e3, 9e3, 9e3))), items),
        "3D/Objects/box.model": model(
            solid(1, BOX) + solid(2, cuboid((8e3, 8e3, 8e3)), 'type="solidsupport"')
        ),
    }
    hull = read_3mf(tmp_path, parts)
    assert hull.mesh.bounds == pytest.approx(np.array([(0, 0, -1.5), (5, 2, 0.5)]))
    assert (hull.volume, hull.changes) == (pytest.approx(4.0), ())


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        (solid(2, BOX), "no object 1"),
        ('<object id="1"><components><component objectid="1"/></components></object>', "contains itself"),
        (solid(1, BOX, more='<b:beamlattice xmlns:b="beams"/>'), "beamlattice"),
    ],
    ids=["missing", "cyclic", "lattice"],
)
def test_a_3mf_that_cannot_be_read_whole_is_refused(tmp_path, objects, cause):
    with pytest.raises(MeshError, match=cause):
        read_3mf(tmp_path, {USUAL: model(objects, ITEM)})


def step_cylinder(radius, height, prefix):
    """An upright cylinder on z = 0, as AP214."""
    return f"""ISO-10303-21;
HEADER; FILE_DESCRIPTION((''),'2;1'); FILE_NAME('','',(''),(''),'','',''); FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));
ENDSEC; DATA;
#1=APPLICATION_CONTEXT(''); #2=PRODUCT_CONTEXT('',#1,'mechanical'); #3=PRODUCT('buoy','buoy','',(#2));
#4=PRODUCT_DEFINITION_FORMATION('','',#3); #5=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#6=PRODUCT_DEFINITION('','',#4,#5); #7=PRODUCT_DEFINITION_SHAPE('','',#6);
#8=SHAPE_DEFINITION_REPRESENTATION(#7,#9); #9=ADVANCED_BREP_SHAPE_REPRESENTATION('',(#14),#10);
#10=(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT((#11,#12,#13))
REPRESENTATION_CONTEXT('',''));
#11=(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT({prefix},.METRE.));
#12=(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.));
#13=(NAMED_UNIT(*) SI_UNIT($,.STERADIAN.) SOLID_ANGLE_UNIT());
#14=MANIFOLD_SOLID_BREP('',#15); #15=CLOSED_SHELL('',(#20,#21,#22));
#16=DIRECTION('',(0.,0.,1.)); #17=DIRECTION('',(1.,0.,0.));
#20=ADVANCED_FACE('',(#38,#58),#23,.T.); #23=CYLINDRICAL_SURFACE('',#31,{radius:f});
#21=ADVANCED_FACE('',(#41),#42,.F.); #22=ADVANCED_FACE('',(#61),#62,.T.);
#30=CARTESIAN_POINT('',(0.,0.,0.)); #31=AXIS2_PLACEMENT_3D('',#30,#16,#17); #32=CIRCLE('',#31,{radius:f});
#33=CARTESIAN_POINT('',({radius:f},0.,0.)); #34=VERTEX_POINT('',#33); #35=EDGE_CURVE('',#34,#34,#32,.T.);
#36=ORIENTED_EDGE('',*,*,#35,.T.); #37=EDGE_LOOP('',(#36)); #38=FACE_BOUND('',#37,.T.);
#39=ORIENTED_EDGE('',*,*,#35,.F.); #40=EDGE_LOOP('',(#39)); #41=FACE_BOUND('',#40,.T.); #42=PLANE('',#31);
#50=CARTESIAN_POINT('',(0.,0.,{height:f})); #51=AXIS2_PLACEMENT_3D('',#50,#16,#17);
#52=CIRCLE('',#51,{radius:f}); #53=CARTESIAN_POINT('',({radius:f},0.,{height:f})); #54=VERTEX_POINT('',#53);
#55=EDGE_CURVE('',#54,#54,#52,.T.);
#56=ORIENTED_EDGE('',*,*,#55,.F.); #57=EDGE_LOOP('',(#56)); #58=FACE_BOUND('',#57,.T.);
#59=ORIENTED_EDGE('',*,*,#55,.T.); #60=EDGE_LOOP('',(#59)); #61=FACE_BOUND('',#60,.T.); #62=PLANE('',#51);
ENDSEC;
END-ISO-10303-21;
"""


@pytest.mark.parametrize(
    ("radius", "prefix", "metres", "encoding"),
    [(5, ".MILLI.", 1e-3, "ascii"), (500, ".MILLI.", 1e-3, "utf-8-sig"), (20, "$", 1.0, "utf-16")],
)
def test_a_step_cylinder_of_any_size_keeps_its_volume_unit_and_axes(
    tmp_path, radius, prefix, metres, encoding
):
    pytest.importorskip("cascadio")
    path = tmp_path / "buoy.STP"
    path.write_text(step_cylinder(radius, 3 * radius, prefix), encoding)
    hull, size = Hull(path), radius * metres
    assert hull.volume == pytest.approx(3 * math.pi * size**3, rel=0.002)
    assert hull.mesh.bounds / size == pytest.approx(np.array([(-1, -1, 0), (1, 1, 3)]), abs=0.002)


def test_a_step_file_that_lacks_an_entity_is_not_read_without_its_faces(tmp_path):
    damaged = step_cylinder(7, 8, "$").replace("#62=PLANE('',#51);", "").replace("'buoy'", "'buoy #18'")
    (tmp_path / "buoy.step").write_text(damaged)
    with pytest.raises(MeshError, match="no entity #62"):
        Hull(tmp_path / "buoy.step")


def test_without_its_extra_a_step_file_gets_a_command_that_needs_no_index_of_ours(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    (tmp_path / "buoy.step").write_text(step_cylinder(7, 8, "$"))
    with pytest.raises(MeshError, match=r'pip install "cascadio>=[\d.]+"$'):
        Hull(tmp_path / "buoy.step")


@pytest.mark.parametrize("extra", REQUIREMENTS)
def test_the_commands_in_messages_install_what_the_extras_do(extra):
    project = (Path(__file__).parents[3] / "pyproject.toml").read_text()
    assert f'"{REQUIREMENTS[extra]}"' in re.search(rf"^{extra} = .*", project, re.MULTILINE)[0]
