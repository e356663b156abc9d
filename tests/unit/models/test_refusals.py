import re
import warnings

import numpy as np
import pybullet as p
import pytest
from model_files import gz, sdf, sdf_box, sdf_joint, sdf_link, urdf, urdf_joint, urdf_link, write

import pybullet_hydro as hydro

HULL, SDF_HULL = urdf_link(), sdf_link("hull", sdf_box())
A, B = urdf_link("a"), urdf_link("b")
DOUBLING = (
    '<xacro:macro name="m" params="n"><xacro:if value="${n}"><xacro:m n="${n - 1}"/><xacro:m n="${n - 1}"/>'
    '</xacro:if></xacro:macro><xacro:m n="40"/>'
)
CASES = {
    "not well-formed XML.*line 2": urdf("<link name=hull/>"),
    "is empty": "",
    "XML entity": '<!DOCTYPE robot [<!ENTITY a "aaaa">]>' + urdf(HULL),
    "template": urdf('<link name="<%= name %>"/>'),
    "Git LFS": "version https://git-lfs.github.com/spec/v1\n",
    "not the root of a model": "<launch/>",
    "has no links": urdf(),
    "has no mass": urdf(urdf_link(mass=None)),
    "line 2.*not commas": urdf(urdf_link(geometry='<box size="2,0 1,5 0,5"/>')),
    '"nan", which must be finite': urdf(urdf_link(mass="nan")),
    '"-1", which must be zero or more': urdf(urdf_link(mass=-1)),
    "negative principal moment": urdf(urdf_link(moments=(1, 1, -1))),
    "length over": urdf(urdf_link(geometry='<sphere radius="1e12"/>')),
    "name is over": urdf(urdf_link("x" * 2000)),
    '2 links named "hull"': urdf(HULL, HULL),
    'child link "mast"': urdf(HULL, urdf_joint("mast")),
    "more than one root": urdf(HULL, A),
    "a cycle of joints, or": urdf(HULL, A, B, urdf_joint("a", parent="b"), urdf_joint("b", parent="a")),
    "second parent": urdf(HULL, A, B, urdf_joint("a"), urdf_joint("b"), urdf_joint("b", parent="a")),
    "not zero": urdf(HULL, A, urdf_joint("a", "revolute", more='<axis xyz="0 0 0"/>')),
    'type "hinge"': urdf(HULL, A, urdf_joint("a", "hinge")),
    "limit of 128": urdf(HULL, *(f'<link name="{k}"/>' + urdf_joint(k) for k in range(128))),
    "nested 200 deep": urdf("<a>" * 5000, "</a>" * 5000),
    "collision mesh.*absent.stl.*does not exist": urdf(urdf_link(geometry='<mesh filename="absent.stl"/>')),
    "nothing is fetched": sdf("<include><uri>https://models.example.invalid/rov</uri></include>"),
    "includes itself": urdf('<xacro:include filename="model.xml"/>'),
    "calls itself": urdf('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>'),
    "grows past": urdf(DOUBLING),
    "'length' is not defined": urdf(urdf_link(geometry='<box size="${length} 1 1"/>')),
    "arguments=": urdf(urdf_link("$(arg name)")),
    'no package or model "absent"': urdf('<xacro:include filename="$(find absent)/a.xacro"/>'),
    "include itself": sdf("<include><uri>model.xml</uri></include>"),
    "cycle of joints, which": sdf(SDF_HULL, sdf_link("a"), sdf_joint("a"), sdf_joint("hull", parent="a")),
    "cycle of poses": sdf(sdf_link("hull", '<pose relative_to="hull"/>')),
    "cycle of frames": sdf(SDF_HULL, '<frame name="f" attached_to="f"><pose relative_to="hull"/></frame>'),
    'frame "mast"': sdf(SDF_HULL, sdf_joint("mast")),
    "must be 6 numbers": sdf(sdf_link("hull", "<pose>1 2 3</pose>")),
    'more than one model.*model=.*"m", "other"': sdf(SDF_HULL, '</model><model name="other">', SDF_HULL),
    "<xU> has the value": sdf(SDF_HULL, gz("hydrodynamics", link_name="hull", xU="much")),
    "2,000 <frame> elements": sdf(SDF_HULL, *(f'<frame name="{k}"/>' for k in range(2000))),
    "600 <plugin> elements": sdf(SDF_HULL, gz("hydrodynamics", link_name="hull") * 600),
    "5,000 <geom> elements": f"<mujoco><worldbody><body>{'<geom/>' * 5000}</body></worldbody></mujoco>",
    "<include> names": f'<mujoco><include file="{"a" * 5000}"/></mujoco>',
    "<mesh.*no volume": '<mujoco><asset><mesh name="a" vertex="0 0 0 1 0 0 0 1 0"/></asset><worldbody><body>'
    '<geom mesh="a"/></body></worldbody></mujoco>',
    "as in a cycle": '<mujoco><include file="model.xml"/></mujoco>',
    "needs 3 numbers": '<mujoco><worldbody><body><geom type="box" size="1"/></body></worldbody></mujoco>',
}


@pytest.mark.parametrize("cause", CASES)
def test_a_bad_model_is_refused_by_its_cause_and_leaves_no_body(dock, cause):
    with pytest.raises(hydro.HydroError, match=cause) as caught:
        dock.load(CASES[cause])
    assert "model.xml" in str(caught.value)
    assert p.getNumBodies(dock.client) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hydrodynamics": "mesh"}, '"collision"'),
        ({"packages": ["/no/such/folder"]}, "not a folder"),
        ({"arguments": ["a:=1"]}, "dict"),
        ({"model": "rov"}, 'no model "rov".*"r"'),
        ({"model": 1}, "name of a model"),
        ({"position": (0, 0, np.nan)}, "position"),
        ({"orientation": (0, 0, 0, 0)}, "no rotation"),
    ],
)
def test_a_bad_argument_is_refused(dock, options, cause):
    with pytest.raises(hydro.HydroError, match=cause):
        dock.load(urdf(HULL), **options)


def test_a_mesh_and_an_unclear_folder_are_refused(dock):
    with pytest.raises(hydro.HydroError, match="use spawn"):
        dock.load("solid hull\n", "hull.stl")
    for name in ("a.urdf", "b.sdf"):
        write(dock.folder / name, "")
    with pytest.raises(hydro.HydroError, match=r"a\.urdf, b\.sdf"):
        hydro.load(dock.folder, client=dock.client)


def test_the_largest_model_floats(dock):
    dock.load(urdf(HULL, *(f'<link name="{k}"/>' + urdf_joint(k) for k in range(127))), position=(0, 0, 0.1))
    dock.run(0.1)
    assert dock.report().volume == pytest.approx(0.3)


SOUND = {
    "urdf": urdf(
        HULL,
        A,
        urdf_joint("a", "revolute", xyz="3 0 0", more='<axis xyz="0 0 1"/><limit lower="-1" upper="1"/>'),
    ),
    "sdf": sdf(
        SDF_HULL,
        sdf_link("a", '<pose relative_to="hull">3 0 0 0 0 0</pose>', sdf_box()),
        sdf_joint(
            "a",
            "revolute",
            more="<axis><xyz>0 1 0</xyz><limit><lower>-1</lower><upper>1</upper></limit></axis>",
        ),
        gz("hydrodynamics", link_name="hull", xU=-1, xDotU=-1),
        gz("thruster", joint_name="a_joint", max_thrust_cmd=1, min_thrust_cmd=-1, deadband=0.1),
        gz("lift-drag", link_name="a", cla=1, area=1, upward="0 0 1", alpha_stall=1),
        gz("buoyancy-engine", link_name="a", max_volume=0.1, max_inflation_rate=1),
    ),
    "mjcf": '<mujoco><worldbody><body name="hull"><freejoint/><geom type="box" size="1 1 1" mass="1"/>'
    '<body pos="3 0 0" quat="1 0 0 0"><joint axis="0 0 1" range="0 1"/>'
    '<geom type="box" size="1 1" fromto="0 0 0 1 0 0"/></body></body></worldbody></mujoco>',
}


@pytest.mark.parametrize("kind", SOUND)
def test_a_damaged_model_runs_or_is_refused(dock, kind):
    random, text = np.random.default_rng(1), SOUND[kind]
    places = [each.span() for each in re.finditer(r"(?<=[\" >])[-\w.]+(?=[\" <])|<[^<>]*/>", text)]
    outcomes = set()
    for _ in range(60):
        start, end = places[random.integers(len(places))]
        damage = random.choice(["", "0", "-1", "nan", "inf", "1e300", "1e-300", "hull", "world", "1 1"])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", hydro.HydroWarning)
            try:
                body = dock.load(text[:start] + damage + text[end:])
            except hydro.HydroError:
                outcomes.add("refused")
            else:
                outcomes.add("runs")
                dock.run(2 / 60)
                assert np.isfinite(dock.report().position).all(), text[:start] + damage
                p.removeBody(body, dock.client)
        assert p.getNumBodies(dock.client) == 0
    assert outcomes == {"refused", "runs"}
