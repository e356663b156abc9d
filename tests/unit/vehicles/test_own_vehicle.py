import math
import warnings

import numpy as np
import pybullet as p
import pytest
import sea_trials as trials

import pybullet_hydro as hydro
from pybullet_hydro.vehicles import Vehicle, bluerov2, boat_mesh, otter, remus100

# Its inertial frame is moved and turned, and the pod is a link that is turned to face astern.
URDF = """<robot name="punt">
<link name="hull">
  <inertial><origin xyz="0 0 -0.05" rpy="0.3 0.2 1"/><mass value="60"/>
    <inertia ixx="9" iyy="9" izz="9" ixy="0" ixz="0" iyz="0"/></inertial>
  <collision><geometry><box size="1.5 0.8 0.3"/></geometry></collision>
</link>
<link name="pod">
  <inertial><mass value="0.5"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
</link>
<joint name="strut" type="fixed">
  <parent link="hull"/><child link="pod"/><origin xyz="-0.6 0 -0.22" rpy="0 0 3.14159265"/>
</joint>
</robot>
"""
AHEAD = {"direction": (1, 0, 0), "position": (-1, 0, -0.2)}
SCREW = {**AHEAD, "diameter": 0.1, "pitch_ratio": 1, "area_ratio": 0.5, "blades": 3}
DRIVE = hydro.Drivetrain({"motor": hydro.drivetrain.Motor("shaft", stall_torque=1, free_speed=9, inertia=1)})


def test_a_urdf_with_thrusters_on_a_link_gets_a_working_autopilot(tank, tmp_path):
    world = tank(hydro.Water(current=(0, 0.2, 0)), rate=30)
    (tmp_path / "punt.urdf").write_text(URDF)
    body = world.call(
        p.loadURDF, str(tmp_path / "punt.urdf"), (0, 0, 0.1), flags=p.URDF_USE_INERTIA_FROM_FILE
    )
    for y in (-0.3, 0.3):
        world.sim.mount(
            body, hydro.Thruster(position=(0, y, 0), direction=(-1, 0, 0), max_thrust=50, lag=0.1), 0
        )
    punt = Vehicle(world.sim, body)
    assert (punt.heading, punt.length) == pytest.approx((0, 1.5), abs=0.02)
    path = trials.track(world, punt, 50, lambda: punt.steer(-3, 0.7))
    assert (path[-1, :2] - path[-301, :2]) / 10 == pytest.approx(
        [0.7 * math.cos(-3), 0.7 * math.sin(-3)], abs=0.03
    )


@pytest.mark.parametrize(("scale", "drive"), [(1, "outboard"), (0.1, "rudder"), (10, "rudder")])
def test_the_autopilot_steers_a_model_and_a_ship_by_outboard_or_rudder(tank, scale, drive):
    pace = math.sqrt(scale)
    world = tank(rate=15 / pace)
    size = {"length": 6 * scale, "beam": 2 * scale, "depth": 1.2 * scale}
    body = world.hull(
        boat_mesh(**size), 2200 * scale**3, (0, 0, -0.6 * scale), center=(-0.35 * scale, 0, 0.5 * scale)
    )
    stern = {"position": (-3.1 * scale, 0, 0.2 * scale), "direction": (1, 0, 0)}
    if drive == "outboard":
        world.sim.mount(body, hydro.Thruster(**stern, max_thrust=1500, max_angle=0.6, steering_rate=1))
    else:
        world.sim.mount(
            body, hydro.Propeller(**SCREW | stern | {"diameter": 0.4 * scale}, max_rate=20 / pace)
        )
        rudder = {"position": (-3.3 * scale, 0, 0.2 * scale), "chord": 0.4 * scale, "span": 0.5 * scale}
        world.sim.mount(body, hydro.Foil(**rudder, max_angle=0.6, rate=0.5 / pace))
    boat = Vehicle(world.sim, body)
    world.run(75 * pace, before=lambda: boat.steer(2, 2 * pace))
    assert boat.velocity[:2] / pace == pytest.approx([2 * math.cos(2), 2 * math.sin(2)], abs=0.1)


@pytest.mark.parametrize("turn", [math.pi, 0.5 * math.pi])
def test_a_boat_that_faces_another_way_in_its_file_steers_as_one_that_faces_x(tank, turn):
    def track(turn):
        world, yaw = tank(rate=30), p.getQuaternionFromEuler((0, 0, turn))
        to_file = np.reshape(p.getMatrixFromQuaternion(yaw), (3, 3)).T
        shape = world.call(p.createCollisionShape, p.GEOM_BOX, halfExtents=abs(to_file @ (1, 0.3, 0.15)))
        body = world.call(p.createMultiBody, 90, shape, -1, (0, 0, 0.075), yaw)
        added = np.tile(abs(to_file) @ (10, 60, 90), 2)
        settings = {"added_mass": added, "forces": [hydro.Damping(linear=added)]}
        world.sim.add(body, **settings)
        stern = {"position": to_file @ (-1, 0, -0.3)}
        world.sim.mount(body, hydro.Thruster(**stern, direction=to_file[:, 0], max_thrust=50))
        world.sim.mount(
            body, hydro.Foil(**stern, chord=0.2, span=0.2, chord_axis=to_file[:, 0], max_angle=0.5)
        )
        if turn == math.pi:
            with pytest.raises(hydro.HydroError, match=r"tail first.*turn=math\.pi"):
                Vehicle(world.sim, body).steer(1, 1)
        boat = Vehicle(world.sim, body, turn=turn, settings=settings)
        assert (boat.heading, boat.length) == pytest.approx((0, 2), abs=1e-6)
        return trials.track(world, boat, 10, lambda: boat.steer(1, 1))[:, :2]

    np.testing.assert_allclose(track(turn), track(0.0), atol=0.01)


def outboard(x, y, max_angle):
    return hydro.Thruster(position=(x, y, 0.2), direction=(1, 0, 0), max_thrust=1500, max_angle=max_angle)


RUDDER = hydro.Foil(position=(-3.3, 0, 0.22), chord=0.4, span=0.6, max_angle=0.6)
TUNNEL = hydro.Thruster(position=(2.5, 0, 0.3), direction=(0, 1, 0), max_thrust=400)


@pytest.mark.parametrize(
    "devices",
    [
        pytest.param([outboard(-3, 0.2, 0.6)], id="outboard aside"),
        pytest.param([outboard(-3, 0.1, 0), RUDDER], id="screw aside"),
        pytest.param([outboard(-2.5, 0, math.inf), outboard(2, 0, math.inf)], id="pods in line"),
    ],
)
def test_a_boat_gets_under_way_with_its_helm_hard_over(tank, devices):
    world = tank(rate=15)
    body = world.hull(boat_mesh(), 2200, (0, 0, -0.6), center=(-0.35, 0, 0.5))
    for device in devices:
        world.sim.mount(body, device)
    boat = Vehicle(world.sim, body)
    world.run(50, before=lambda: boat.steer(2, 2))
    assert boat.velocity[:2] == pytest.approx([2 * math.cos(2), 2 * math.sin(2)], abs=0.3)


def test_a_rudder_and_a_bow_thruster_reach_a_station_abeam(tank):
    world = tank(rate=15)
    body = world.hull(boat_mesh(), 2200, (0, 0, -0.6), center=(-0.35, 0, 0.5))
    for device in (outboard(-3, 0, 0), RUDDER, TUNNEL):
        world.sim.mount(body, device)
    boat = Vehicle(world.sim, body)
    world.run(50, before=lambda: boat.keep_station((0, 12)))
    assert math.dist(boat.position[:2], (0, 12)) == pytest.approx(3, abs=0.5)  # Its bow is on the point.


def test_an_auv_climbs_from_rest_with_its_planes_hard_over(tank):
    world = tank(rate=30)
    auv = remus100(world.sim)
    world.run(25, before=lambda: auv.steer(0, 1.5, z=-2))
    assert (auv.velocity[0], auv.position[2]) == pytest.approx((1.5, -2), abs=0.2)


@pytest.mark.parametrize("options", [{"curve": ([-1, 1], [50, -50])}, {"dead_band": 0.3}])
def test_the_autopilot_gets_its_thrust_from_a_reversed_curve_or_past_a_dead_band(tank, options):
    world, thrusts = tank(), []
    for y, own in ((0, {}), (9, options)):
        body = world.hull(boat_mesh(), 2200, (0, y, -0.6), center=(-0.35, 0, 0.5))
        for side in (-0.5, 0.5):
            place = {"position": (-3, side, 0.2), "direction": (1, 0, 0)}
            handle = world.sim.mount(body, hydro.Thruster(**place, max_thrust=50, **own))
        Vehicle(world.sim, body).steer(0, 0.05)
        thrusts.append(handle.thrust)
    assert 5 < thrusts[0] < 45
    assert thrusts[1] == pytest.approx(thrusts[0])


def test_infinite_orders_are_clipped(tank):
    boat = otter(tank().sim)
    boat.drive([math.inf, -math.inf])
    assert boat.sim.commands[:2].tolist() == [1, -1]
    assert boat.steer(0, np.float32("inf")) == pytest.approx([1, 1])


def test_a_removed_vehicle_is_not_taken_for_the_next_body_of_its_id(tank):
    world = tank()
    boat = otter(world.sim)
    world.call(p.removeBody, boat.body)
    for _ in range(2):
        for name in ("position", "velocity", "heading", "devices"):
            with pytest.raises(hydro.HydroError, match="removed"):
                getattr(boat, name)
        for order in (lambda: boat.steer(0, 1), lambda: boat.keep_station((0, 0))):
            with pytest.raises(hydro.HydroError, match="removed"):
                order()
        world.barge()


def test_actions_span_each_actuators_range(tank):
    world = tank()
    body = world.barge()
    for name, device in {
        "pod": hydro.Thruster(**AHEAD, max_thrust=9, max_angle=0.8),
        "keel": hydro.Foil(position=(0, 0, -1), chord=0.2, span=0.2, max_angle=0),
        "screw": hydro.Propeller(**SCREW, max_rate=30),
        "rudder": hydro.Foil(position=(-1, 0, -1), chord=0.2, span=0.2, max_angle=0.5),
        "tank": hydro.Ballast(position=(0, 0, 0), volume=0.1, rate=0.01),
    }.items():
        world.sim.mount(body, device, name=name)
    barge = Vehicle(world.sim, body)
    assert barge.action_names == ("pod", "pod_steering", "screw", "rudder", "tank")
    barge.drive([0.5, -0.5, 7, -1, -0.5])
    assert world.sim.commands == pytest.approx([0.5, -0.4, 0, 30, -0.5, 0.25])
    Vehicle(world.sim, body, actuators=[barge.devices["tank"], barge.devices["screw"]]).drive([1, -0.1])
    assert world.sim.commands == pytest.approx([0.5, -0.4, 0, -3, -0.5, 1])


def test_a_drivetrains_parts_have_actions_that_the_autopilot_leaves_alone(tank):
    world, parts = tank(), hydro.drivetrain
    boat = otter(world.sim)
    winch = {
        "motor": parts.Motor("a", stall_torque=1, free_speed=9, inertia=1),
        "clutch": parts.Clutch("a", "b", max_torque=2),
        "drum": parts.Shaft("c", inertia=1),
        "gearbox": parts.Gear("b", "c", ratio=[-2, 0, 2]),
    }
    handle = world.sim.mount(boat.body, hydro.Drivetrain(winch), name="winch")
    boat = Vehicle(world.sim, boat.body)
    assert boat.action_names[2:] == ("winch_motor", "winch_clutch", "winch_gearbox")
    boat.drive([0, 0, -0.5, 0.5, 1])
    assert handle.command == pytest.approx([-0.5, 0.75, 2])
    actions = boat.steer(0, 1)
    assert min(actions[:2]) > 0 and actions[2:] == pytest.approx([-0.5, 0.5, 1])


def test_a_trimmed_submersible_is_not_warned_of_but_a_heavy_one_is(tank):
    world = tank()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        rov = bluerov2(world.sim)  # 13.5 kg in 13.4 litres.
        world.sim.step()
    with pytest.warns(hydro.HydroWarning, match="will sink"):
        world.sim.add(
            hydro.spawn(hydro.vehicles.glider_mesh(), mass=13.5, client=world.client), displaced_volume=0.013
        )
    assert world.sim.report(rov.body).volume == pytest.approx(0.0134)


def test_the_rov_reaches_a_point_and_a_heading_and_starts_afresh_after_a_reset(tank):
    world, paths = trials.calm(tank), []
    rov = bluerov2(world.sim)
    for _ in range(2):
        world.call(p.resetBasePositionAndOrientation, rov.body, (0, 0, -2), (0, 0, 0, 1))
        world.sim.reset(rov.body)
        rov.reset()
        paths.append(trials.track(world, rov, 10, lambda: rov.keep_station((1, -1, -3), heading=3)))
    assert paths[0][-1] == pytest.approx([1, -1, -3, 3], abs=0.02)
    assert paths[1] == pytest.approx(paths[0], abs=1e-6)


@pytest.mark.parametrize(
    ("make", "order", "cause"),
    [
        (otter, lambda boat: boat.drive([1]), r"2 actions \(port, starboard\)"),
        (otter, lambda boat: boat.drive([1, math.nan]), "NaN"),
        (otter, lambda boat: boat.steer(0, math.nan), "speed"),
        (otter, lambda boat: boat.steer(0, 1, z=-3), "to dive with"),
        (otter, lambda boat: boat.keep_station([1]), r"\(x, y\)"),
        (otter, lambda boat: boat.keep_station((1, 1), heading=0), "sideways"),
        (otter, lambda boat: Vehicle(boat.sim, boat.body, actuators=boat.actuators * 2), "twice"),
        (otter, lambda boat: Vehicle(boat.sim, boat.body, actuators=[boat.actuators[0].device]), "sim.mount"),
        (
            otter,
            lambda boat: Vehicle(boat.sim, boat.body, actuators=[boat.devices["port_skeg"]]),
            "no command",
        ),
        (
            otter,
            lambda boat: Vehicle(boat.sim, boat.body, actuators=boat.actuators[:1]).steer(0, 1),
            "turning",
        ),
        (otter, lambda boat: Vehicle(boat.sim, boat.body, actuators=[]).steer(0, 1), "driving"),
        (otter, lambda boat: Vehicle(boat.sim, 99), "99"),
        (
            otter,
            lambda boat: Vehicle(
                boat.sim, boat.body, actuators=[boat.sim.mount(0, hydro.Propeller(**SCREW))]
            ),
            "max_rate",
        ),
        (
            otter,
            lambda boat: Vehicle(boat.sim, boat.body, actuators=[boat.sim.mount(0, DRIVE)]).steer(0, 1),
            "drivetrain",
        ),
        (remus100, lambda auv: auv.steer(0, -1), "astern"),
        (remus100, lambda auv: auv.keep_station((0, 0)), "only while it moves"),
    ],
)
def test_a_bad_order_names_its_cause_and_commands_nothing(tank, make, order, cause):
    world = tank()
    with pytest.raises(hydro.HydroError, match=cause):
        order(make(world.sim))
    assert not np.any(world.sim.commands)
