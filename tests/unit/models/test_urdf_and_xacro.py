import numpy as np
import pybullet as p
import pytest
import trimesh
from model_files import MOMENTS, total_mass, urdf, urdf_joint, urdf_link, write
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

CUBE = trimesh.creation.box((1, 1, 1))


def mesh(uri, scale="1 1 1"):
    return f'<mesh filename="{uri}" scale="{scale}"/>'


def package(folder, name):
    write(folder / "package.xml", f"<package><name>{name}</name></package>")
    write(folder / "meshes" / "cube.stl", CUBE.export(file_type="stl_ascii"))


@pytest.mark.parametrize("seed", range(5))
def test_links_lie_where_pybullets_own_loader_puts_them(dock, seed):
    random, parts = np.random.default_rng(seed), [urdf_link("0")]

    def three():
        return " ".join(map(str, random.choice([0, np.pi / 2, -np.pi / 2, *random.normal(size=3)], 3)))

    for k in range(1, 7):
        more = '<axis xyz="0.6 0 0.8"/><limit lower="-2" upper="2" effort="1" velocity="1"/>'
        kind, parent = random.choice(["fixed", "revolute", "continuous", "prismatic"]), random.integers(k)
        parts += [urdf_link(k, 1, center=three()), urdf_joint(k, kind, parent, three(), three(), more)]
    pose = (1, 2, 3), Rotation.random(random_state=seed).as_quat().tolist()
    ours = dock.load(urdf(*parts), "r.urdf", position=pose[0], orientation=pose[1])
    theirs = p.loadURDF(str(dock.folder / "r.urdf"), *pose, physicsClientId=dock.client)
    for body in (ours, theirs):
        for joint in range(6):
            p.resetJointState(body, joint, 0.2 * joint, physicsClientId=dock.client)
    for link in range(6):
        found, expected = (p.getLinkState(body, link, 0, 1, dock.client)[0] for body in (ours, theirs))
        assert found == pytest.approx(expected, abs=1e-9)


def test_the_files_inertia_is_kept_with_its_products_and_its_axes(dock):
    text = (
        urdf(urdf_link(center="0.1 0 0"))
        .replace("izz", 'ixz="9" izz')
        .replace("0.1 0 0", '0.1 0 0" rpy="0 0 1')
    )
    dock.load(text)
    turn = Rotation.from_euler("z", 1).as_matrix()
    mass, center, tensor = dock.inertia("hull")
    assert (mass, *center) == pytest.approx((300, 0.1, 0, 0))
    assert tensor == pytest.approx(turn @ [[30, 0, 9], [0, 100, 0], [9, 0, 120]] @ turn.T, abs=1e-9)


def test_moments_that_pybullet_would_drop_are_kept(dock):
    dock.load(urdf(urdf_link(moments=(1, 1, 50))))
    assert np.diag(dock.inertia("hull")[2]) == pytest.approx([1, 1, 50])


def test_bare_frames_on_a_mast_weigh_nothing(dock):
    frames = [f'<link name="s{k}"/>' + urdf_joint(f"s{k}", xyz=f"0 0 {1.2 + 0.1 * k}") for k in range(6)]
    boat = dock.load(urdf(urdf_link("hull", 25, '<box size="1.2 .4 .25"/>', moments=(1, 1, 1)), *frames))
    p.resetBaseVelocity(boat, (0, 0, 0), (0.05, 0, 0), dock.client)
    dock.run(15)
    assert total_mass(boat, dock.client) == 25
    assert dock.report().volume == pytest.approx(0.025, rel=0.02)
    assert abs(p.getEulerFromQuaternion(dock.report().orientation)[0]) < 0.02


@pytest.mark.parametrize("root", ['<link name="base"/>', urdf_link("base", 0, None, moments=(0, 0, 0))])
def test_a_massless_root_moves_as_the_hull_alone_does(dock, root):
    hull, heights = urdf_link("hull", 50, '<box size="1 .5 .3"/>', moments=(1.4, 4.5, 5.2)), []
    for text in (urdf(hull), urdf(root, hull, urdf_joint("hull", parent="base"))):
        p.removeBody(dock.load(text), dock.client)
        dock.load(text, position=(5 * len(heights), 0, -1))
        dock.run(0.5)
        heights.append(dock.center("hull")[2])
    assert heights[1] == pytest.approx(heights[0], abs=1e-3)
    dock.run(20)
    assert dock.center("hull")[2] == pytest.approx(0.05, abs=2e-3)


@pytest.mark.parametrize(("kind", "moves"), [("fixed", False), ("floating", True)])
def test_a_link_named_world_anchors_unless_its_joint_floats(dock, kind, moves):
    dock.sink(urdf('<link name="world"/>', urdf_link(), urdf_joint("hull", kind, "world")))
    dock.run(0.2)
    assert (dock.center("hull")[2] > -49.99) == moves


@pytest.mark.parametrize("kind", ["stl", "obj", "ply", "glb", "dae"])
def test_a_mesh_floats_by_its_true_shape_and_collides(dock, kind):
    hulls = trimesh.util.concatenate([CUBE.copy().apply_translation((0, y, 0)) for y in (-2, 2)])
    dock.folder.mkdir(parents=True)
    hulls.export(dock.folder / f"hulls.{kind}")
    dock.sink(urdf(urdf_link(geometry=mesh(f"hulls.{kind}", "-2 1 0.5"))))
    assert dock.report().volume == pytest.approx(2)
    hit = p.rayTest((0, 2, -40), (0, 2, -60), physicsClientId=dock.client)[0]
    assert hit[3][2] == pytest.approx(-49.75, abs=0.01)


def test_visuals_can_be_the_shape(dock):
    text = urdf(urdf_link(more='<visual><geometry><cylinder radius="1" length="2"/></geometry></visual>'))
    dock.sink(text, hydrodynamics="visual")
    assert dock.report().volume == pytest.approx(2 * np.pi)


def test_a_missing_visual_is_named_and_stops_nothing(dock):
    visual = f"<visual><geometry>{mesh('file://$(find absent)/hull.dae')}</geometry></visual>"
    with pytest.warns(hydro.HydroWarning, match="hull.dae") as caught:
        dock.sink(urdf(urdf_link(more=visual)))
    assert len(caught) == 1
    assert dock.report().volume == pytest.approx(1)
    with pytest.raises(hydro.HydroError, match="no visual"):
        dock.sink(urdf(urdf_link(more=visual)), hydrodynamics="visual")


@pytest.mark.parametrize("uri", ["package://hulls", "model://hulls", "$(find hulls)", "file://$(find hulls)"])
def test_a_package_is_found_around_the_file_by_the_name_in_its_manifest(dock, uri):
    package(dock.folder / "src" / "other" / "group" / "hulls-main", "hulls")
    package(dock.folder / "src" / "own" / "robot", "robot")
    dock.sink(urdf(urdf_link(geometry=mesh(f"{uri}/meshes/cube.stl"))), name="src/own/robot/urdf/r.urdf")
    assert dock.report().volume == pytest.approx(1)


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        (None, "1/2/3/4/5"),
        ("ROS_PACKAGE_PATH", "1/2"),
        ("AMENT_PREFIX_PATH", "share"),
        ("GZ_SIM_RESOURCE_PATH", ""),
    ],
)
def test_a_far_package_is_found_where_it_is_said_to_be(dock, tmp_path, monkeypatch, variable, folder):
    package(tmp_path / folder / "far_hulls", "far_hulls")
    text = urdf(urdf_link(geometry=mesh("package://far_hulls/meshes/cube.stl")))
    with pytest.raises(hydro.HydroError, match=r'no package or model "far_hulls".*packages='):
        dock.sink(text)
    if variable:
        monkeypatch.setenv(variable, str(tmp_path))
    dock.sink(text, packages=[] if variable else [tmp_path])
    assert dock.report().volume == pytest.approx(1)


def test_xacro_takes_includes_macros_and_arguments(dock):
    macro = '<xacro:macro name="hull" params="length">' + urdf_link(
        geometry='<box size="${2 * length} 1 1"/>'
    )
    package(dock.folder / "parts", "parts")
    write(dock.folder / "parts" / "hull.xacro", urdf(macro, "</xacro:macro>"))
    text = urdf(
        '<xacro:arg name="half" default="1"/><xacro:arg name="built" default="false"/>',
        '<xacro:include filename="$(find parts)/hull.xacro"/>',
        '<xacro:include filename="$(find absent)/more.xacro" optional="true"/>',
        '<xacro:if value="$(arg built)"><xacro:hull length="$(arg half)"/></xacro:if>',
    )
    dock.sink(text, arguments={"half": 1.5, "built": True})
    assert dock.report().volume == pytest.approx(3)
    with pytest.warns(hydro.HydroWarning, match='argument "halfe"'):
        dock.sink(text, arguments={"halfe": 1.5, "built": True})


@pytest.mark.parametrize("macros", ["", '<xacro:property name="a" value="1"/>'])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode() + b"\0",
        lambda text: text.replace("2 1 0.5", "2, 1, 0.5").encode(),
        lambda text: f'\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- a -- b -->{text}'.encode("latin-1"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(dock, saved, macros):
    path = write(dock.folder / "r.urdf", "")
    path.write_bytes(saved(urdf(macros, urdf_link("coque_é"))))
    dock.body = hydro.load(dock.folder, position=(0, 0, -5), client=dock.client)
    assert dock.report().volume == pytest.approx(1)
    assert np.diag(dock.inertia("coque_é")[2]) == pytest.approx(MOMENTS)


def test_the_slips_that_pybullet_passes_over_are_read_as_it_reads_them(dock):
    limit = '<limit lower="-1.5." upper="1" effort="1" velocity="1"/>'
    text = urdf(urdf_link(), urdf_link("a", 1), urdf_joint("a", "revolute", xyz="3 2 1 9", more=limit))
    with pytest.warns(hydro.HydroWarning, match=r'(?s)"-1\.5\.".*"3 2 1 9"'):
        dock.load(text)
    assert dock.center("a") == pytest.approx([3, 2, 1])
    assert p.getJointInfo(dock.body, 0, dock.client)[8] == -1.5


@pytest.mark.parametrize(("kind", "mass"), [("continuous", None), ("continuous", 0.1), ("prismatic", None)])
@pytest.mark.parametrize("geometry", ["", '<box size="0.2 0.2 0.02"/>'])
def test_a_motor_moves_a_link_that_has_no_inertia(dock, kind, mass, geometry):
    rudder = urdf_link("a", mass, geometry, moments=(0, 0, 0))
    dock.sink(urdf(urdf_link(), rudder, urdf_joint("a", kind, xyz="2 0 0", more='<dynamics damping="1"/>')))
    p.setJointMotorControl2(dock.body, 0, p.POSITION_CONTROL, 0.5, force=50, physicsClientId=dock.client)
    dock.run(1.5)
    assert p.getJointState(dock.body, 0, dock.client)[0] == pytest.approx(0.5, abs=1e-3)
    assert dock.inertia("a")[0] == pytest.approx(mass or 0, abs=1e-6)


@pytest.mark.parametrize("kind", ["spherical", "floating"])
def test_a_massless_link_on_a_ball_joint_leaves_the_robot_at_rest(dock, kind):
    dock.load(urdf(urdf_link(mass=500), '<link name="a"/>', urdf_joint("a", kind, xyz="2 0 0")))
    dock.run(0.2)
    assert dock.report().position == pytest.approx([0, 0, 0], abs=1e-4)


def test_a_robot_that_floats_from_an_empty_frame_is_the_base_itself(dock):
    dock.load(urdf('<link name="odom"/>', urdf_link(), urdf_joint("hull", "floating", "odom")))
    assert (dock.index("hull"), p.getNumJoints(dock.body, dock.client)) == (-1, 0)


def test_a_shape_too_small_to_compute_with_is_left_out(dock):
    speck = urdf_link("a", 1, '<box size="1e-300 1e-300 1e-300"/>')
    dock.sink(urdf(urdf_link(), speck, urdf_joint("a", "continuous", xyz="2 0 0")))
    assert dock.report().volume == pytest.approx(1)
