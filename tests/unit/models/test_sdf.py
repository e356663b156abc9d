"""Expected poses are worked by hand from the specification at sdformat.org."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from model_files import gz, sdf, sdf_box, sdf_joint, sdf_link, total_mass, urdf, urdf_link, write

import pybullet_hydro as hydro

HULL = sdf_link("hull", sdf_box())
QUARTER = np.pi / 2
TURNED = f"<pose>1 0 0 0 0 {QUARTER}</pose>"


def part(name, pose="", **options):
    return sdf_link(name, pose, mass=1, **options)


@pytest.mark.parametrize(
    "pose",
    [
        TURNED,
        '<pose degrees="true">1 0 0 0 0 90</pose>',
        '<pose rotation_format="quat_xyzw">1 0 0 0 0 0.7071068 0.7071068</pose>',
        '<pose relative_to="second"/>',
        '<pose relative_to="first">0 -1 0 0 0 0</pose>',
    ],
)
def test_each_way_to_write_a_pose_means_the_same(dock, pose):
    frames = (
        f'<frame name="second" attached_to="first"><pose>0 -1 0 0 0 0</pose></frame>'
        f'<frame name="first"><pose>0 0 0 0 0 {QUARTER}</pose></frame>'
    )
    dock.load(sdf(HULL, part("arm", pose, center="2 0 0"), sdf_joint("arm"), frames))
    assert dock.center("arm") == pytest.approx([1, 2, 0], abs=1e-6)


def test_position_is_the_root_links_whatever_the_file_says(dock):
    parts = "<pose>5 5 5 1 0 0</pose>", part("arm"), sdf_link("hull", TURNED, sdf_box()), sdf_joint("arm")
    dock.load(sdf(*parts), position=(0, 0, 3))
    assert dock.center("hull") == pytest.approx([0, 0, 3])
    assert dock.center("arm") == pytest.approx([0, 1, 3])


@pytest.mark.parametrize(
    ("version", "axis", "moved"),
    [
        ("1.9", "<xyz>1 0 0</xyz>", (0, 1, 0)),
        ("1.9", '<xyz expressed_in="__model__">1 0 0</xyz>', (1, 0, 0)),
        ("1.6", "<xyz>1 0 0</xyz><use_parent_model_frame>true</use_parent_model_frame>", (1, 0, 0)),
        ("1.4", "<xyz>1 0 0</xyz>", (1, 0, 0)),
        ("1.9", "", (0, 0, 1)),
    ],
)
def test_an_axis_is_in_the_frame_that_its_version_says(dock, version, axis, moved):
    joint = sdf_joint("arm", "prismatic", more=f"<axis>{axis}</axis>")
    dock.load(sdf(HULL, part("arm", TURNED), joint, version=version))
    dock.bend("arm", 1)
    assert dock.center("arm") - (1, 0, 0) == pytest.approx(moved, abs=1e-9)


def test_a_joints_pose_is_in_its_childs_frame_and_its_shapes_stay_put(dock):
    arm = sdf_link("arm", "<pose>3 0 0 0 0 0</pose>", sdf_box("1 1 1"))
    dock.sink(sdf(HULL, arm, sdf_joint("arm", "revolute", more="<pose>-1 0 0 0 0 0</pose>")))
    dock.bend("arm", QUARTER)
    assert dock.center("arm") == pytest.approx([2, 1, -50])
    assert dock.report().center_of_buoyancy == pytest.approx([1, 0.5, -50])


def test_a_joint_that_points_at_the_root_keeps_its_sense(dock):
    joints = (
        sdf_joint("b", parent="hull"),
        sdf_joint("b", "prismatic", parent="c").replace("b_joint", "slide"),
    )
    dock.load(sdf(HULL, part("b"), part("c"), *joints))
    dock.bend("c", 1)
    assert dock.center("b") - dock.center("c") == pytest.approx([0, 0, 1])


def test_a_universal_joint_has_both_axes(dock):
    axes = "<axis><xyz>0 0 1</xyz></axis><axis2><xyz>0 1 0</xyz></axis2>"
    dock.load(sdf(HULL, part("arm", center="1 0 0"), sdf_joint("arm", "universal", more=axes)))
    dock.bend("arm_joint_link", QUARTER)
    dock.bend("arm", np.pi / 6)
    assert dock.center("arm") == pytest.approx([0, np.sqrt(0.75), -0.5])
    assert total_mass(dock.body, dock.client) == 1001


def test_a_link_with_no_inertial_has_sdfs_kilogram(dock):
    dock.load(sdf(f'<link name="hull">{sdf_box()}</link>'))
    mass, _, tensor = dock.inertia("hull")
    assert (mass, tensor.tolist()) == (1, np.eye(3).tolist())


def test_automatic_inertia_is_that_of_the_collision_shapes(dock):
    box = sdf_box("2 1 0.5", "<density>600</density><pose>1 0 0 0 0 0</pose>")
    dock.load(sdf(f'<link name="hull"><inertial auto="true"/>{box}</link>'))
    mass, center, tensor = dock.inertia("hull")
    assert (mass, *center, *np.diag(tensor)) == pytest.approx((600, 1, 0, 0, 62.5, 212.5, 250))


@pytest.mark.parametrize(
    ("geometry", "volume"),
    [
        ("<box/>", 1),
        ("<sphere/>", 4 / 3 * np.pi),
        ("<cylinder><radius>0.5</radius></cylinder>", np.pi / 4),
        ("<capsule/>", np.pi / 4 + np.pi / 6),
        ("<ellipsoid><radii>1 2 3</radii></ellipsoid>", 8 * np.pi),
        ("<cone><radius>1</radius><length>3</length></cone>", np.pi),
        ("<polyline><point>0 0</point><point>2 0</point><point>0 1</point><height>3</height></polyline>", 3),
    ],
)
def test_each_shape_has_its_volume(dock, geometry, volume):
    dock.sink(
        sdf(sdf_link("hull", f'<collision name="c"><geometry>{geometry}</geometry></collision>', mass=1))
    )
    assert dock.report().volume == pytest.approx(volume, rel=1e-6)


@pytest.mark.parametrize("kind", ["obj", "dae"])
@pytest.mark.parametrize(("center", "x"), [("false", 5), ("true", 0)])
def test_a_submesh_is_only_that_part_of_its_file(dock, kind, center, x):
    boxes = [trimesh.creation.box((1, 1, 1)), trimesh.creation.box((2, 1, 1)).apply_translation((5, 0, 0))]
    if kind == "obj":
        text = trimesh.Scene(dict(zip(("node0", "node1"), boxes, strict=True))).export(file_type="obj")
    else:
        text = trimesh.exchange.dae.export_collada(boxes).decode()
    write(dock.folder / f"parts.{kind}", text)
    mesh = (
        f"<mesh><uri>parts.{kind}</uri><submesh><name>node1</name><center>{center}</center></submesh></mesh>"
    )
    dock.sink(sdf(sdf_link("hull", f'<collision name="c"><geometry>{mesh}</geometry></collision>')))
    assert (dock.report().volume, dock.report().center_of_buoyancy[0]) == pytest.approx((2, x), abs=1e-6)


@pytest.fixture
def pod(dock):
    """A model's folder, whose configuration lists an old file too."""
    versions = '<sdf version="1.9">old.sdf</sdf><sdf version="1.10">pod.sdf</sdf>'
    write(dock.folder / "pod" / "model.config", f"<model><name>pod</name>{versions}</model>")
    frame = '<frame name="plug" attached_to="body"><pose>-1 0 0 0 0 0</pose></frame>'
    thruster = gz("thruster", joint_name="screw_joint")
    parts = part("body", "<pose>1 0 0 0 0 0</pose>"), part("screw"), sdf_joint("screw", "revolute", "body")
    write(
        dock.folder / "pod" / "pod.sdf", sdf("<pose>0 0 7 0 0 0</pose>", *parts, frame, thruster, name="pod")
    )


@pytest.mark.parametrize(
    ("include", "scope", "center"),
    [
        ("<include><uri>model://pod</uri></include>", "pod::", (1, 0, 7)),
        (f"<include><uri>pod</uri><name>aft</name>{TURNED}</include>", "aft::", (1, 1, 0)),
        (f'<include merge="true"><uri>pod/pod.sdf</uri>{TURNED}</include>', "", (1, 1, 0)),
        (
            f"<include><uri>pod</uri><placement_frame>body</placement_frame>{TURNED}</include>",
            "pod::",
            (1, 0, 0),
        ),
        ("<include><uri>https://fuel.example.invalid/1.0/x/models/pod/2</uri></include>", "pod::", (1, 0, 7)),
    ],
)
def test_an_include_is_placed_and_scoped_with_its_plugins(dock, pod, include, scope, center):
    dock.load(sdf(HULL, include, sdf_joint(f"{scope}plug")))
    assert dock.center(f"{scope}body") == pytest.approx(center, abs=1e-9)
    assert dock.device(f"{scope}screw_joint").link == -1


def test_nested_models_compose(dock):
    inner = f'<model name="b">{TURNED}{part("tip", TURNED)}</model>'
    marker = part("marker", '<pose relative_to="a::b::tip">1 0 0 0 0 0</pose>')
    dock.load(
        sdf(HULL, f'<model name="a">{TURNED}{inner}</model>', marker, sdf_joint("a"), sdf_joint("marker"))
    )
    assert dock.center("a::b::tip") == pytest.approx([0, 1, 0], abs=1e-9)
    assert dock.center("marker") == pytest.approx([0, 0, 0], abs=1e-9)


def test_an_include_may_be_a_urdf_or_be_edited(dock):
    write(dock.folder / "crate.urdf", urdf(urdf_link("crate", 7, None)))
    write(dock.folder / "hull.sdf", sdf(HULL))
    changes = (
        '<inertial element_id="hull" action="add"/>'
        '<link element_id="hull" action="modify"><inertial><mass>500</mass></inertial></link>'
        f'<collision element_id="hull::c" action="replace">{sdf_box("3 1 1").split(">", 1)[1]}'
    )
    changes = f"<experimental:params>{changes}</experimental:params>"
    edited = f'<include merge="true"><uri>hull.sdf</uri>{changes}</include>'
    dock.sink(sdf(edited, "<include><uri>crate.urdf</uri></include>", sdf_joint("r::crate")))
    assert (total_mass(dock.body, dock.client), dock.report().volume) == pytest.approx((507, 3))


def test_a_second_root_is_carried_and_named_unless_a_plugin_holds_it(dock):
    with pytest.warns(hydro.HydroWarning, match='"weight" has no joint'):
        dock.load(sdf(HULL, part("weight", TURNED)))
    assert total_mass(dock.body, dock.client) == 1001
    holder = gz("detachable-joint", parent_link="hull", child_model="__model__", child_link="weight")
    dock.load(sdf(HULL, part("weight", TURNED), holder))
    assert dock.center("weight") == pytest.approx([1, 0, 0])


@pytest.mark.parametrize("anchor", ["<static>true</static>", sdf_joint("hull", parent="world")])
def test_a_static_model_stays(dock, anchor):
    body = dock.load(sdf(HULL, anchor), position=(0, 0, 5))
    dock.run(0.2)
    assert p.getBasePositionAndOrientation(body, dock.client)[0] == (0, 0, 5)


def test_one_model_of_a_world_is_loaded_by_its_name_and_the_rest_is_not_read(dock):
    def boat(name, mass):
        return f'<model name="{name}">{sdf_link("hull", sdf_box(), mass=mass)}</model>'

    write(dock.folder / "Big Buoy" / "model.sdf", sdf(sdf_link("hull", sdf_box(), mass=700)))
    uris = ("model://sun", "https://fuel.example.invalid/1.0/owner/models/Big%20Buoy")
    includes = "".join(f"<include><uri>{uri}</uri></include>" for uri in uris)
    world = f'<sdf version="1.9"><world name="w">{includes}{boat("a", 300)}{boat("b", 500)}</world></sdf>'
    for name, mass in {"a": 300, "b": 500, "Big Buoy": 700}.items():
        dock.load(world, model=name)
        assert dock.inertia("hull")[0] == mass
    with pytest.raises(hydro.HydroError, match=r'"sun" nearby.*model=.*"sun", "Big Buoy", "a", "b"'):
        dock.load(world)
