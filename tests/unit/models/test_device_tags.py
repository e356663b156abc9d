"""Thrusters, fins and bladders. Expected values are worked by hand from each plugin's own formula."""

import numpy as np
import pybullet as p
import pytest
from model_files import elements, gz, plugin, sdf, sdf_box, sdf_joint, sdf_link, urdf, urdf_joint, urdf_link

import pybullet_hydro as hydro

HULL = sdf_link("hull", sdf_box(), mass=999) + gz("hydrodynamics", link_name="hull", xU=-500)
LIMITS = '<axis xyz="0 0 1"/><limit lower="-0.4" upper="0.4" effort="0" velocity="0"/>'


def with_screw(**values):
    screw = sdf_link("screw", '<pose degrees="true">-1 0.5 0 0 90 0</pose>', mass=1)
    return sdf(
        HULL, screw, sdf_joint("screw", "revolute"), gz("thruster", joint_name="screw_joint", **values)
    )


def with_uuv_part(tag, kind, more):
    part = urdf_link("part", 1e-3, None, moments=[1e-6] * 3) + urdf_joint(
        "part", kind, xyz="-1 0 0", more=more
    )
    return urdf(urdf_link(mass=990), part, f"<gazebo>{tag}</gazebo>")


@pytest.mark.parametrize(
    ("values", "thrusts"),
    [
        ({}, {1: 1000, -1: -1000, 0.1: 100}),
        ({"max_thrust_cmd": 50, "min_thrust_cmd": -40, "thrust_coefficient": -0.1}, {1: 50, -0.5: -20}),
        (
            {"max_thrust_cmd": 50, "min_thrust_cmd": -50, "deadband": 10},
            {0.19: 0, 0.21: 10.5, -0.1: 0, -0.5: -25},
        ),
        (
            {
                "use_angvel_cmd": "true",
                "thrust_coefficient": 0.004,
                "propeller_diameter": 0.2,
                "max_thrust_cmd": 100,
            },
            {1: 1000 * 0.004 * 0.2**4 * 100**2},
        ),
    ],
)
def test_gazebos_thruster_pushes_along_its_joint_within_its_limits(dock, values, thrusts):
    dock.sink(with_screw(**values))
    for command, thrust in thrusts.items():
        dock.device("screw_joint").command = command
        assert dock.wrench("screw_joint", (1, 0, 0)) == pytest.approx(
            [thrust, 0, 0, 0, 0, -0.5 * thrust], abs=1e-5
        )


@pytest.mark.parametrize(("shape", "is_free"), [("", True), (sdf_box(), False)])
def test_only_a_dummy_propeller_has_its_motor_switched_off(dock, shape, is_free):
    screw = sdf_link("screw", "<pose>0 0 -2 0 0 0</pose>", shape, mass=1)
    dock.sink(sdf(HULL, screw, sdf_joint("screw", "revolute"), gz("thruster", joint_name="screw_joint")))
    p.resetJointState(dock.body, 0, 0.0, 0.1, dock.client)
    dock.run(0.1)
    assert (p.getJointState(dock.body, 0, dock.client)[1] > 0.05) == is_free


@pytest.mark.parametrize(
    ("conversion", "values", "limits"),
    [
        ({"type": "Basic", "rotorConstant": 0.01}, {}, (-1000, 1000)),
        (
            {"type": "Basic", "rotorConstant": 0.01},
            {"clampMin": -10, "clampMax": 90, "gain": 2, "thrustMax": 70},
            (-4, 70),
        ),
        (
            {"type": "Bessa", "rotorConstantL": 1, "rotorConstantR": 2, "deltaL": -10, "deltaR": 20},
            {"clampMin": -10, "clampMax": 10, "thrust_efficiency": 0.5},
            (-45, 80),
        ),
        ({"type": "LinearInterp", "inputValues": "-1 0 1", "outputValues": "-30 0 40"}, {}, (-30, 40)),
    ],
)
def test_uuvs_thruster_has_the_limits_of_its_conversion_and_its_lag(dock, conversion, values, limits):
    values = values | {
        "conversion": elements(**conversion),
        "dynamics": elements(type="FirstOrder", timeConstant=0.5),
    }
    tag = plugin(
        "libuuv_thruster_ros_plugin.so", linkName="part", jointName="part_joint", thrusterID=0, **values
    )
    dock.sink(with_uuv_part(tag, "continuous", '<axis xyz="0 1 0"/>'))
    thruster = dock.device("part")
    assert (-thruster.device.max_reverse_thrust, thruster.device.max_thrust) == pytest.approx(limits)
    assert (thruster.device.direction, thruster.device.position) == ((0, 1, 0), (-1, 0, 0))
    thruster.command = 1
    dock.run(0.5)
    assert thruster.thrust == pytest.approx(limits[1] * (1 - 1 / np.e), rel=0.03)


@pytest.mark.parametrize("slope", [1.5, 4.0, 7.0])
def test_gazebos_fin_has_its_lift_slope_incidence_and_centre(dock, slope):
    fin = {"cla": slope, "area": 0.2, "a0": 0.002, "forward": "-1 0 0", "upward": "0 0 1", "cp": "1 0 0"}
    dock.sink(sdf(HULL, gz("lift-drag", link_name="hull", air_density=1000, **fin)))
    lift, found = 0.5 * 1000 * 4 * 0.2 * slope * 0.003, dock.wrench("hull", (-2, 0, -0.002))
    assert (found[2], found[4]) == pytest.approx((lift, -lift), rel=0.01)
    assert dock.wrench("hull", (-2, 0, 0.004)) == pytest.approx(np.zeros(6), abs=1e-4)


@pytest.mark.parametrize("axis", [1, -1])
def test_a_fins_command_turns_it_as_its_joint_does(dock, axis):
    hinge = f"<axis><xyz>0 0 {axis}</xyz><limit><lower>-0.3</lower><upper>0.3</upper></limit></axis>"
    tag = gz("lift-drag", link_name="fin", cla=4, area=0.1, upward="0 1 0")
    dock.sink(sdf(HULL, sdf_link("fin", mass=1), sdf_joint("fin", "revolute", more=hinge), tag))
    fin = dock.device("fin")
    fin.command = 0.01
    commanded, fin.command = dock.wrench("fin", (2, 0, 0)), 0
    dock.bend("fin", 0.01)
    assert commanded == pytest.approx(dock.wrench("fin", (2, 0, 0)), abs=1e-9)
    assert (commanded[1], fin.device.max_angle) == pytest.approx((axis * 8, 0.3), rel=0.01)


def test_a_fins_shape_adds_no_second_lift(dock):
    fin = sdf_link("fin", "<pose>-3 0 0 0 0 0</pose>", sdf_box("0.3 0.02 0.3"), mass=1)
    tag = gz("lift-drag", link_name="fin", cla=4, area=0.1, upward="0 1 0")
    dock.sink(sdf(HULL, fin, sdf_joint("fin", "revolute"), tag), hydrodynamics="collision")
    assert "friction" in dock.report((2, 0.2, 0)).components
    assert "friction" not in dock.sim.report(dock.body, dock.index("fin")).components


def test_a_flap_adds_the_lift_that_its_joint_would(dock):
    hinge = "<axis><xyz>0 1 0</xyz><limit><lower>-0.02</lower><upper>0.02</upper></limit></axis>"
    tag = gz(
        "lift-drag",
        link_name="hull",
        cla=4,
        area=0.1,
        control_joint_name="flap_joint",
        control_joint_rad_to_cl=-2,
    )
    dock.sink(sdf(HULL, sdf_link("flap", mass=1), sdf_joint("flap", "revolute", more=hinge), tag))
    dock.device("flap_joint").command = 1
    assert dock.wrench("flap_joint", (2, 0, 0))[2] == pytest.approx(2000 * 0.1 * -2 * 0.02, rel=0.01)


@pytest.mark.parametrize(
    ("law", "per_radian"),
    [
        ({"type": "Quadratic", "lift_constant": 30, "drag_constant": 3}, 30),
        (
            {"type": "TwoLines", "area": 0.02, "fluid_density": 1028, "cla": 3, "a0": 0, "alpha_stall": 0.4},
            30.84,
        ),
    ],
)
def test_uuvs_fin_lifts_against_its_sideslip_and_steers(dock, law, per_radian):
    dock.sim.waters = hydro.Water(density=1028)
    dynamics = elements(type="FirstOrder", timeConstant=0.1)
    tag = plugin(
        "libuuv_fin_ros_plugin.so",
        link_name="part",
        joint_name="part_joint",
        liftdrag=elements(**law),
        dynamics=dynamics,
    )
    dock.sink(with_uuv_part(tag, "revolute", LIMITS))
    assert dock.wrench("part", (2, 0.01, 0))[1] == pytest.approx(-per_radian * 4 * 0.005, rel=0.01)
    dock.device("part").command = 0.3
    dock.run(1)
    assert p.getBaseVelocity(dock.body, dock.client)[1][2] < -0.01
    assert abs(p.getJointState(dock.body, 0, dock.client)[0]) < 1e-3


def test_a_buoyancy_engine_lifts_by_its_volume_over_the_neutral_one(dock):
    volumes = {"min_volume": 0.001, "neutral_volume": 0.004, "default_volume": 0.005, "max_volume": 0.009}
    tag = gz("buoyancy-engine", link_name="pump", max_inflation_rate=0.002, **volumes)
    dock.sink(sdf(HULL, sdf_link("pump", "<pose>0.5 0 0 0 0 0</pose>", mass=1), sdf_joint("pump"), tag))
    assert (dock.report().force[2], dock.report().torque[1]) == pytest.approx((10_010, -5))
    dock.device("pump").command = 1
    dock.run(1)
    assert dock.device("pump").flooded == pytest.approx(0.75)


def test_a_servo_holds_a_heavy_slider(dock):
    servo = gz("joint-position-controller", joint_name="mass_joint", initial_position=0.1, p_gain=1)
    dock.sink(
        sdf(HULL.replace("999", "600"), sdf_link("mass", mass=400), sdf_joint("mass", "prismatic"), servo)
    )
    dock.run(2)
    assert p.getJointState(dock.body, 0, dock.client)[0] == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"hook": False}, {"auto": False}])
def test_a_later_controller_knows_the_model_and_a_reused_id_inherits_nothing(dock, options):
    dock.sim.detach()
    body = dock.sink(with_screw())
    sim = hydro.attach(client=dock.client, **options)
    sim.add(body)
    sim.commands[:] = 0.5
    sim.step()
    assert p.getBaseVelocity(body, dock.client)[0][0] == pytest.approx(500 / 1000 / 60, rel=0.02)
    assert "damping" in sim.report(body).components
    p.removeBody(body, dock.client)
    ball = p.createCollisionShape(p.GEOM_SPHERE, physicsClientId=dock.client)
    assert p.createMultiBody(1, ball, physicsClientId=dock.client) == body
    sim.add(body)
    assert (sim.mounts, "damping" in sim.report(body).components) == ((), False)
    sim.detach()


def test_a_loaded_model_is_saved_and_restored_with_its_devices(dock):
    dock.sink(with_screw())
    dock.sim.commands[:] = 0.05
    dock.run(0.2)
    state, saved, ends = p.saveState(dock.client), dock.sim.save(), []
    for _ in range(2):
        dock.run(0.5)
        ends.append(dock.center("hull"))
        dock.sim.commands[:] = 0
        p.restoreState(state, physicsClientId=dock.client)
        dock.sim.restore(saved)
    assert ends[0] == pytest.approx(ends[1], abs=1e-9)
