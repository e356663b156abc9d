"""Expected values follow MuJoCo's XML reference."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from model_files import total_mass, write

import pybullet_hydro as hydro

HULL = '<freejoint/><geom type="box" size="1 0.5 0.25" density="300"/>'


def mjcf(inside="", head="", hull=HULL):
    floor = '<geom type="plane" size="1 1 1"/>'
    body = f'<body name="hull" pos="1 2 3">{hull}{inside}</body>'
    return f"<mujoco>{head}<worldbody>{floor}{body}</worldbody></mujoco>"


def arm(attributes="", joint=""):
    return f'<body name="arm" {attributes}>{joint}<inertial pos="1 0 0" mass="1" diaginertia="1 1 1"/></body>'


def test_mass_and_inertia_come_from_the_geoms(dock):
    dock.sink(mjcf('<geom size="0.1" pos="0 0 9" mass="0" contype="0" conaffinity="0"/>'))
    mass, center, tensor = dock.inertia("hull")
    assert (mass, *center, *np.diag(tensor)) == pytest.approx((300, 0, 0, -50, 31.25, 106.25, 125))
    assert dock.report().volume == pytest.approx(1)


@pytest.mark.parametrize(
    ("head", "attributes"),
    [
        ("", 'euler="0 0 90"'),
        ("", 'euler="90 90 0"'),
        ('<compiler eulerseq="XYZ"/>', 'euler="90 0 90"'),
        ('<compiler angle="radian"/>', 'axisangle="0 0 2 1.57079633"'),
        ("", 'quat="1 0 0 1"'),
        ("", 'xyaxes="0 2 0 -1 1 0"'),
    ],
)
def test_each_way_to_write_an_orientation_turns_x_to_y(dock, head, attributes):
    dock.load(mjcf(arm(attributes), head))
    assert dock.center("arm") == pytest.approx([0, 1, 0], abs=1e-7)


def test_defaults_classes_frames_and_includes_apply(dock):
    inner = '<default class="rod"><geom type="cylinder" size="0.1 2"/></default>'
    classes = f'<default><geom density="100"/>{inner}</default>'
    write(dock.folder / "classes.xml", f"<mujoco>{classes}</mujoco>")
    rod = '<frame pos="5 0 0" childclass="rod"><body name="rod"><geom size="0.5"/></body></frame>'
    dock.load(mjcf(rod, '<include file="classes.xml"/>'))
    assert (dock.inertia("rod")[0], *dock.center("rod")) == pytest.approx((100 * np.pi, 5, 0, 0))


def test_a_capsule_from_two_points_has_its_volume_and_place(dock):
    dock.sink(mjcf(hull='<freejoint/><geom type="capsule" size="0.01" fromto="0 0 0 3 4 0" density="500"/>'))
    assert dock.report().volume == pytest.approx(np.pi * 1e-4 * (5 + 0.04 / 3), rel=1e-6)
    assert dock.report().center_of_buoyancy == pytest.approx([1.5, 2, -50])


def test_a_bodys_joints_act_in_their_order_about_their_own_points(dock):
    joints = '<joint name="out" type="slide" axis="1 0 0"/><joint name="up" pos="0 1 0" range="-90 90"/>'
    dock.load(mjcf(arm(joint=joints)))
    dock.bend("out_link", 2)
    dock.bend("arm", np.pi / 2)
    assert dock.center("arm") == pytest.approx([3, 2, 0])
    assert p.getJointInfo(dock.body, 1, dock.client)[8:10] == pytest.approx((-np.pi / 2, np.pi / 2))
    assert total_mass(dock.body, dock.client) == pytest.approx(301)


def test_a_mesh_is_found_in_its_folder_and_scaled(dock):
    write(dock.folder / "assets" / "cube.obj", trimesh.creation.box((1, 1, 1)).export(file_type="obj"))
    head = '<compiler meshdir="assets" settotalmass="7"/><asset><mesh file="cube.obj" scale="2 1 1"/></asset>'
    dock.sink(mjcf(head=head, hull='<freejoint/><geom type="mesh" mesh="cube"/>'))
    assert (dock.report().volume, dock.inertia("hull")[0]) == pytest.approx((2, 7))


def test_a_welded_body_and_actuators_are_named(dock):
    with pytest.warns(hydro.HydroWarning, match=r"(?s)<actuator>.*<freejoint/>"):
        dock.load(mjcf(head="<actuator><motor/></actuator>", hull='<geom size="1"/>'))
    dock.run(0.1)
    assert dock.center("hull") == pytest.approx([0, 0, 0])


def test_a_swimmer_with_its_contacts_off_meets_the_water_and_nothing_else(dock):
    geoms = '<geom type="box" size="1 0.5 0.25"/><geom size="2" mass="0"/>'
    with pytest.warns(hydro.HydroWarning, match="density of 4000"):
        dock.sink(
            '<mujoco><option density="4000"/><default><geom contype="0" conaffinity="0"/></default>'
            f"<worldbody><body><freejoint/>{geoms}</body></worldbody></mujoco>"
        )
    assert dock.report().volume == pytest.approx(1)
    assert p.rayTest((0, 0, -40), (0, 0, -60), physicsClientId=dock.client)[0][0] == -1


def test_one_of_several_free_bodies_is_loaded_by_its_name(dock):
    bodies = "".join(f'<body name="b{k}"><freejoint/><geom size="1" mass="{k}"/></body>' for k in (800, 900))
    scene = f"<mujoco><worldbody>{bodies}</worldbody></mujoco>"
    dock.load(scene, model="b900")
    assert dock.inertia("b900")[0] == 900
    with pytest.raises(hydro.HydroError, match=r'model=.*"b800", "b900"'):
        dock.load(scene)
