import pickle

import numpy as np
import pybullet as p
import pytest
from device_rig import AHEAD, DEEP, bare_ball, neutral_ball, propeller, thruster, wrench
from rig import G, turned

import pybullet_hydro as hydro

HERE = (0, 0, 0)


def line(**options):
    return hydro.Mooring(**{"anchor": (-8, 0, -6), "length": 11, "weight": 20, "stiffness": 1e6} | options)


def outfit(water, body):
    devices = (
        thruster(position=(0, 0.2, -0.3), lag=0.3, max_angle=1, steering_rate=0.5, diameter=0.1),
        line(diameter=0.03),
        hydro.Foil(position=(-1.3, 0, -0.3), chord=0.2, span=0.3, rate=0.2),
        propeller(position=(-1.1, 0, -0.3), lag=0.5),
        hydro.Ballast(position=(0.3, 0, 0), volume=0.1, rate=0.02, flooded=0.25),
    )
    return [water.sim.mount(body, each) for each in devices]


def test_ballast_floods_at_its_rate_and_weighs_and_has_inertia(tank):
    water = tank(hydro.Water(density=1025))
    body = neutral_ball(water, displaced_volume=10 / 1025)
    handle = water.sim.mount(body, hydro.Ballast(position=HERE, volume=0.01, rate=0.02))
    handle.command = 0.8
    water.run(0.25)
    assert handle.flooded == pytest.approx(0.5)
    speeds = water.run(0.5, lambda: water.velocity(body)[2])
    assert wrench(water, body, "ballast")[2] == pytest.approx(-8.2 * G)
    assert (speeds[-1] - speeds[-2]) / water.dt == pytest.approx(-8.2 * G / 18.2)


def test_a_spinning_body_with_ballast_off_centre_turns_about_their_common_centre(tank):
    water = tank(gravity=0)
    ball = bare_ball(water)
    water.sim.mount(ball, hydro.Ballast(position=(0.2, 0, 0), volume=0.01, rate=1, flooded=1))
    water.launch(ball, (0, -0.3, 0), (0, 0, 3))  # The common centre, 0.1 m out, is at rest.
    centers = water.run(2, lambda: water.position(ball) + 0.1 * water.rotation(ball)[:, 0])
    assert np.ptp(centers, axis=0).max() < 0.005
    assert water.spin(ball)[2] == pytest.approx(3, rel=0.01)


def test_commands_are_one_array_in_the_order_of_mounting(tank):
    water = tank()
    sim, handles = water.sim, outfit(water, water.barge())
    assert sim.commands.tolist() == [0, 0, 0, 0, 0.25]
    assert sim.mounts == tuple(handles)
    old = sim.commands
    old[:] = 9, -9, 0.1, 5, 0.5
    assert (handles[0].command, handles[0].steering, handles[3].command) == (1, -1, 5)
    water.run(0.1)
    angle = handles[2].angle
    sim.unmount(handles[0])
    assert sim.commands.tolist() == [0.1, 5, 0.5]
    assert handles[2].angle == angle == pytest.approx(0.02)
    assert "thruster" not in sim.report(handles[2].body).components
    with pytest.raises(ValueError, match="read-only"):
        old[0] = 1


def test_a_nan_command_is_refused_and_moves_nothing(tank):
    water = tank()
    body = neutral_ball(water)
    handle = [water.sim.mount(body, thruster(), name=name) for name in ("port", "starboard")][1]
    with pytest.raises(hydro.HydroError, match="starboard"):
        handle.command = np.nan
    with pytest.raises(hydro.HydroError, match=r"commands\[1\]"):
        water.sim.commands = (1, np.nan)
    assert not water.sim.commands.any()
    water.sim.commands[:] = 1, np.nan
    with pytest.raises(hydro.HydroError, match=r"starboard.*NaN"):
        water.run(water.dt)
    assert (water.sim.time, *water.velocity(body)) == (0, 0, 0, 0)
    handle.command = 1
    water.run(water.dt)
    assert water.velocity(body)[0] == pytest.approx(10 * water.dt)


def test_restore_and_reset_repeat_a_run_and_reports_change_nothing(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.3, 3)), rate=60)
    sim, body = water.sim, water.barge()
    handles, start = outfit(water, body), water.call(p.saveState)

    def voyage(watch=lambda: None):
        sim.commands = 1, 0.7, 0.3, 8, 1
        return water.run(1, lambda: water.position(body), watch)

    first = voyage()
    middle = water.call(p.saveState), pickle.dumps(sim.save())
    second = water.run(1, lambda: water.position(body))
    sim.commands = 0
    water.call(p.restoreState, middle[0])
    sim.restore(pickle.loads(middle[1]))
    np.testing.assert_array_equal(water.run(1, lambda: water.position(body)), second)
    water.call(p.restoreState, start)
    sim.reset()
    assert sim.commands.tolist() == [0, 0, 0, 0, 0.25]
    np.testing.assert_array_equal(voyage(lambda: (sim.report(body), [h.readouts for h in handles])), first)


def test_devices_outlast_add_and_go_with_their_body(tank):
    water = tank()
    sim, bodies = water.sim, [neutral_ball(water, (x, 0, -9)) for x in (0, 5)]
    handles = [sim.mount(each, thruster(lag=1.0)) for each in bodies]
    sim.commands = 0.5, 1
    water.run(0.5)
    before = handles[1].thrust
    sim.add(bodies[1], displaced_volume=0.01)
    water.call(p.removeBody, bodies[0])
    heir = neutral_ball(water, (0, 0, -9))
    assert (heir, sim.commands.tolist(), handles[1].thrust) == (bodies[0], [1], before)
    water.run(0.1)
    np.testing.assert_allclose(water.velocity(heir), 0, atol=1e-9)
    water.call(p.resetSimulation)
    assert len(sim.commands) == 0


@pytest.mark.parametrize("has_shape", [True, False])
def test_devices_work_on_a_body_whose_hull_is_kept_dry(tank, has_shape):
    water = tank(hydro.Water(current=lambda points, time: np.zeros_like(points)), auto=False)
    body = water.body(water.shape(p.GEOM_SPHERE, radius=0.1) if has_shape else -1, 10, DEEP)
    water.sim.mount(body, thruster(diameter=5)).command = 1
    water.run(water.dt)
    np.testing.assert_allclose(water.velocity(body), np.array([5, 0, -G]) * water.dt, rtol=0.3)


def test_a_y_up_world_moves_as_a_z_up_one(tank):
    paths = []
    for up in "zy":
        water, order = tank(hydro.Water(up=up, current=(0.3, 0.3, 0.3)), rate=60), 0 if up == "z" else -1
        water.call(p.setGravity, *np.roll((0, 0, -G), order))
        water.sim.waters = hydro.Water(up=up, current=np.roll((0.3, 0.1, 0), order))
        body = water.barge(HERE, turned() if up == "z" else (-0.5, -0.5, -0.5, 0.5))
        sim = water.sim
        sim.mount(body, thruster(position=(0, 0.2, -0.3))).command = 1
        rope = sim.mount(body, line(anchor=np.roll((-8, 1, -6), order), diameter=0.03))
        carriage = sim.hold(body, free=("heave", "pitch", "yaw"), velocity=np.roll((0.5, 0.1, 0), order))
        water.run(1)
        found = [
            water.position(body),
            carriage.force,
            carriage.torque,
            rope.points()[9],
            *sim.report(body).components["thruster"],
        ]
        paths.append(np.roll(found, -order, axis=1))
    np.testing.assert_allclose(*paths, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: thruster(direction=HERE), "Thruster.direction is zero"),
        (lambda: propeller(direction=HERE), "Propeller.direction is zero"),
        (lambda: thruster(max_thrust=None), "needs max_thrust"),
        (lambda: thruster(max_reverse_thrust=-30), "max_reverse_thrust"),
        (lambda: thruster(max_thrust=np.nan), "max_thrust"),
        (lambda: thruster(max_angle=35), "radians"),
        (lambda: thruster(steering_rate=1), "without a max_angle"),
        (lambda: thruster(curve=([1100, 1900], [-40, 50])), "pulse widths"),
        (lambda: thruster(max_trust=3), "Did you mean 'max_thrust'"),
        (lambda: propeller(pitch_ratio=2), "pitch_ratio must be from 0.5 to 1.4"),
        (lambda: propeller(blades=3.5), "blades"),
        (lambda: propeller(curves=((0, 1), (0.4, 0), (0.6, 0.1))), "10 KQ"),
        (lambda: propeller(curves=((0, 0.8), (0.4, 0.3), (0.05, 0.01))), "efficiency above 1"),
        (lambda: hydro.Foil(position=HERE, chord=1, span=1, span_axis=AHEAD), "along its span_axis"),
        (lambda: hydro.Ballast(position=HERE, volume=1, rate=0), "Ballast.rate"),
        (lambda: line(stiffness=0), "Mooring.stiffness"),
        (lambda: line(length=0), "Mooring.length"),
        (lambda: line(nodes=257), "at most 256"),
        (lambda: line(nodes=1), "at least 2"),
        (lambda: line(mass=0.1), "more than in air"),
        (lambda: line(anchor_link=2), "needs the anchor_body"),
        (lambda: hydro.Allocator([propeller()]), "list of Thrusters"),
    ],
)
def test_bad_settings_are_refused_by_name(make, message):
    with pytest.raises(hydro.HydroError, match=message):
        make()


def test_bad_mountings_are_refused_and_change_nothing(tank):
    water = tank()
    sim, body = water.sim, water.barge()
    handle = sim.mount(body, thruster())
    for call, message in [
        (
            lambda: sim.mount(body, line(anchor=(0, 0, -100)), name="bow line"),
            "bow line: the anchor is 100 m",
        ),
        (lambda: sim.mount(body, line(anchor_body=7)), "7"),
        (lambda: sim.mount(body, thruster(), 3), "link"),
        (lambda: sim.mount(body, hydro.Friction()), "takes a device"),
        (lambda: sim.unmount(thruster()), "unmount takes"),
        (lambda: setattr(handle, "comand", 1), "Did you mean 'command'"),
        (lambda: setattr(handle, "thrust", 1), "no thrust to set"),
        (lambda: setattr(sim, "commands", (1, 2)), "must be 1 numbers"),
        (lambda: sim.hold(body, free=["heaving"]), "surge, sway"),
        (lambda: sim.hold(body, free="surge", velocity=AHEAD), "would do nothing"),
        (lambda: sim.hold(water.box((1, 1, 1), 0, (9, 0, 0))), "fixed base"),
    ]:
        with pytest.raises(hydro.HydroError, match=message):
            call()
    assert sim.mounts == (handle,)


def test_a_device_with_more_read_outs_than_its_row_holds_is_refused(tank):
    water = tank()
    gauges = type("Gauges", (hydro.Ballast,), {"_units": dict.fromkeys("abcde", "m")})
    with pytest.raises(TypeError, match="names 5 read-outs"):
        water.sim.mount(water.barge(), gauges(position=HERE, volume=0.1, rate=0.1))
    assert water.sim.mounts == ()


def test_numpy_scalars_serve_as_links_and_commands(tank):
    world = tank()
    device = hydro.Thruster(position=(0, 0, -0.2), direction=(1, 0, 0), max_thrust=10)
    handle = world.sim.mount(world.barge(), device, np.int32(-1))
    handle.command = np.zeros(3)[0] < 1.0
    assert (handle.command, type(handle.link)) == (1.0, int)
