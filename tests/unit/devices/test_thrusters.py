import math

import numpy as np
import pybullet as p
import pytest
from device_rig import AHEAD, bare_ball, neutral_ball, thruster, wrench
from reference import data_table
from rig import G, turned

import pybullet_hydro as hydro


@pytest.mark.parametrize("command", [1, -1])
def test_thrust_beside_the_centre_also_turns_the_body(tank, command):
    water = tank()
    body = neutral_ball(water)
    water.sim.mount(body, thruster(position=(0, 0.3, 0))).command = command
    np.testing.assert_allclose(wrench(water, body, "thruster"), command * np.array([50, 0, 0, 0, 0, -15]))
    water.run(water.dt)
    inertia = water.call(p.getDynamicsInfo, body, -1)[2][2]
    assert water.velocity(body)[0] == pytest.approx(command * 5 * water.dt)
    assert water.spin(body)[2] == pytest.approx(-command * 15 / inertia * water.dt)


def test_mounting_points_are_in_the_link_frame_whatever_the_inertial_frame(tank):
    water = tank()
    shape = water.shape(p.GEOM_BOX, halfExtents=(0.5, 0.5, 0.5))
    frame = {"baseInertialFramePosition": (0.1, -0.2, 0), "baseInertialFrameOrientation": turned(20, 30, 40)}
    body = water.call(p.createMultiBody, 1000, shape, -1, (5, 6, -9), turned(yaw=90), **frame)
    water.sim.mount(body, thruster(position=(0, 0.3, 0))).command = 1
    np.testing.assert_allclose(wrench(water, body, "thruster"), [0, 50, 0, 0, 0, -25], atol=1e-4)


def test_a_thruster_on_a_link_turns_with_it_and_is_reported_there(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    body = water.jointed(
        (4, ball), [(4, ball, -1, p.JOINT_REVOLUTE, (0, 0, 1), (1, 0, 0), (0, 0, 0))], (0, 0, -9)
    )
    water.call(p.resetJointState, body, 0, np.pi / 2)
    water.sim.mount(body, thruster(), 0, name="pod").command = 1
    np.testing.assert_allclose(wrench(water, body, "pod"), [0, 50, 0, 0, 0, 50], atol=1e-5)
    np.testing.assert_allclose(wrench(water, body, "pod", 0), [0, 50, 0, 0, 0, 0], atol=1e-5)
    assert "pod" not in water.sim.report(body, -1).components


@pytest.mark.parametrize("diameter", [None, 0.2])
def test_thrust_fades_as_it_leaves_the_water(tank, diameter):
    water = tank(air=hydro.Air())
    body = water.box((1, 1, 1), 0)
    heights = np.linspace(-0.3, 0.3, 61)
    handles = [water.sim.mount(body, thruster(position=(0, 0, z), diameter=diameter)) for z in [*heights, 1]]
    water.sim.commands = 1
    thrusts = np.array([each.thrust for each in handles])
    assert (thrusts[0], thrusts[-1]) == (50, 0)
    assert thrusts[30] == pytest.approx(25 if diameter else 50)
    assert np.diff(thrusts).max() <= 0 < np.diff(thrusts).min() + 15


@pytest.mark.parametrize("current", [0.0, 0.5])
def test_thrust_and_drag_settle_at_one_metre_a_second_through_the_water(tank, current):
    water = tank(hydro.Water(current=(current, 0, 0)), rate=60)
    body = neutral_ball(water, forces=[hydro.Damping(quadratic=[50] * 6)])
    water.sim.mount(body, thruster()).command = 1
    water.run(3)
    assert water.velocity(body)[0] == pytest.approx(1 + current, rel=1e-4)


def test_thrust_moves_the_added_mass_too(tank):
    water = tank()
    body = neutral_ball(water, added_mass=[990] * 6)
    water.sim.mount(body, thruster()).command = 1
    water.run(1)
    assert water.velocity(body)[0] == pytest.approx(0.05)


def test_lag_dead_band_reverse_and_reaction_torque(tank):
    water = tank()
    body = water.box((1, 1, 1), 0, (0, 0, -9))
    slow = water.sim.mount(body, thruster(lag=0.25))
    other = water.sim.mount(body, thruster(dead_band=0.2, max_reverse_thrust=30, torque_ratio=0.02))
    slow.command = 1
    assert slow.thrust == 0
    water.run(0.25)
    assert slow.thrust == pytest.approx(50 * (1 - np.exp(-1)))
    for other.command, thrust in [(0.19, 0), (-0.2, 0), (0.6, 25), (-0.6, -15), (-7, -30), (np.inf, 50)]:
        assert other.thrust == pytest.approx(thrust)
    np.testing.assert_allclose(wrench(water, body, "thruster_2"), [50, 0, 0, -1, 0, 0], atol=1e-12)


def test_bollard_thrust_follows_the_t200_curve(tank):
    table = data_table("reference/t200_thruster/bollard.csv")
    own = table[table["supply_V"] == 16]
    commands, newtons = (own["pwm_us"] - 1500) / 400, G * own["thrust_kgf"]
    water = tank()
    t200 = hydro.Thruster(position=(0, 0, 0), direction=AHEAD, curve=(commands, newtons), diameter=0.076)
    handle = water.sim.mount(water.box((1, 1, 1), 0, (0, 0, -9)), t200)
    for handle.command in np.linspace(-1, 1, 83):
        assert handle.thrust == pytest.approx(np.interp(handle.command, commands, newtons), abs=1e-9)
    wanted = hydro.Allocator([t200]).commands((20, 0, 0))
    assert np.interp(wanted[0], commands, newtons) == pytest.approx(20)


def test_with_a_diameter_thrust_ends_at_the_speed_of_its_jet(tank):
    water = tank()
    body = neutral_ball(water)
    handle, jet = water.sim.mount(body, thruster(diameter=0.1)), np.sqrt(2 * 50 / (1000 * np.pi * 0.05**2))
    handle.command = 1
    for speed, thrust in [(0, 50), (0.5 * jet, 25), (2 * jet, 0), (-jet, 50)]:
        water.launch(body, (speed, 0, 0))
        assert handle.thrust == pytest.approx(thrust)


def test_a_pod_steers_at_its_rate_up_to_its_limit(tank):
    water = tank()
    body = water.box((1, 1, 1), 0, (0, 0, -9))
    pod = water.sim.mount(body, thruster(max_angle=np.pi / 2, steering_rate=1.0))
    water.sim.commands = (1, 3)
    water.run(0.5)
    assert (pod.angle, pod.steering) == pytest.approx((0.5, np.pi / 2))
    water.run(2)
    np.testing.assert_allclose(wrench(water, body, "thruster")[:3], [0, 50, 0], atol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_allocated_commands_give_any_wrench_that_the_thrusters_can(tank, seed):
    random, water = np.random.default_rng(seed), tank()
    body = water.box((1, 1, 1), 0, (0, 0, -9))
    layout = [{"position": random.normal(size=3), "direction": random.normal(size=3)} for _ in range(8)]
    options = {"max_reverse_thrust": 30, "dead_band": 0.1, "torque_ratio": 0.03}
    handles = [water.sim.mount(body, thruster(**each, **options)) for each in layout]

    def given():
        return sum(wrench(water, body, each.name) for each in handles)

    water.sim.commands = random.choice([-1, -0.7, 0.4, 1], 8)
    wanted, allocator = given(), hydro.Allocator(handles)
    water.sim.commands = allocator.commands(wanted[:3], wanted[3:])
    np.testing.assert_allclose(given(), wanted, atol=0.05)
    assert np.abs(allocator.commands(100 * wanted[:3], 100 * wanted[3:])).max() == pytest.approx(1)
    assert not allocator.commands((0, 0, 0)).any()


@pytest.mark.parametrize("wanted", [(30, 0, 0), (-30, 0, 0), (0, 40, 0), (10, -20, 15)])
@pytest.mark.parametrize("max_angle", [np.pi / 2, np.pi])
def test_the_allocator_steers_pods(tank, wanted, max_angle):
    water = tank()
    body = water.box((1, 1, 1), 0, (0, 0, -9))
    pods = [water.sim.mount(body, thruster(position=(x, 0, 0), max_angle=max_angle)) for x in (-1, 1)]
    water.sim.commands = hydro.Allocator(pods).commands((*wanted[:2], 0), (0, 0, wanted[2]))
    given = wrench(water, body, "thruster") + wrench(water, body, "thruster_2")
    np.testing.assert_allclose(given[[0, 1, 5]], wanted, atol=1e-3)


def test_a_thrusters_lag_dies_away_without_underflow(tank):
    water = tank()
    ball = bare_ball(water)
    device = hydro.Thruster(position=(0, 0, 0), direction=AHEAD, max_thrust=5, diameter=0.3, lag=water.dt / 2)
    thruster = water.sim.mount(ball, device)
    thruster.command = 1
    water.run(0.1)
    thruster.command = 0
    water.run(2)
    assert thruster.thrust == 0
    assert np.isfinite(water.velocity(ball)).all()


def pod(water, **options):
    device = hydro.Thruster(position=(0, 0, 0), direction=AHEAD, max_thrust=5, max_angle=math.inf, **options)
    return water.sim.mount(bare_ball(water), device)


def test_a_pod_with_no_stops_turns_the_shorter_way(tank):
    water = tank()
    handle = pod(water, steering_rate=10)
    handle.steering = 3.0
    water.run(0.4)
    handle.steering = -3.0
    water.run(0.05)
    assert handle.angle == pytest.approx(2 * math.pi - 3.0)


def test_an_infinite_angle_leaves_such_a_pod_where_it_is(tank):
    water = tank()
    handle = pod(water)
    handle.command, handle.steering = 1, 1.0
    water.sim.step()
    handle.steering = math.inf
    water.sim.step()
    assert handle.angle == 1.0
