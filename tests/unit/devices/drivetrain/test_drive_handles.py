"""Commands, saved state and bad input."""

import math
import pickle

import numpy as np
import pybullet as p
import pytest
from drive_bench import steady, twin_screws

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain as dt

ENGINE, THRUSTER = steady("a", 1, 1), hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=1)
SCREW = {
    "position": (0, 0, 0),
    "direction": (1, 0, 0),
    "diameter": 1,
    "curves": ([0, 1], [0.4, 0], [0.05, 0.01]),
}


def launch(tank, **differential):
    water = tank(rate=60)
    boat = water.barge()
    return water, boat, water.sim.mount(boat, twin_screws(**differential))


def test_commands_are_among_the_controllers_and_are_clipped(tank):
    found = []
    for commands in ([1, 1, 1, 0], [9, math.inf, 5, -3]):
        water, boat, drive = launch(tank, lock_torque=10)
        water.sim.commands[:] = commands
        water.run(0.3)
        found.append(drive.readouts)
        assert drive.command.tolist() == [1, 1, 1, 0]
    assert found[0] == found[1]
    assert drive["port"].thrust < 0 and water.velocity(boat)[0] < 0
    drive["clutch"].command = -1
    assert water.sim.commands[1] == drive["clutch"].command == 0
    assert list(drive.units) == list(drive.readouts)
    assert (drive.units["port.rate"], drive["clutch"].units["slip"]) == ("rev/s", "rad/s")
    assert water.sim.mounts == (drive,)


def test_a_nan_command_is_an_error_that_changes_nothing(tank):
    water, boat, drive = launch(tank)
    with pytest.raises(hydro.HydroError, match=r"engine\.command"):
        drive["engine"].command = math.nan
    with pytest.raises(hydro.HydroError, match="NaN"):
        drive.command = [1, math.nan, 0]
    assert not water.sim.commands.any()
    water.sim.commands[2] = math.nan
    with pytest.raises(hydro.HydroError, match=r"commands\[2\].*drivetrain"):
        water.run(0.1)
    assert not water.velocity(boat).any()


def test_a_handle_names_what_it_has(tank):
    drive = launch(tank)[2]
    with pytest.raises(hydro.HydroError, match=r"no part 'motor'.*engine, clutch"):
        drive["motor"]
    with pytest.raises(hydro.HydroError, match=r"no port\.command"):
        drive["port"].command = 1
    with pytest.raises(hydro.HydroError, match="3 commands"):
        drive.command = 1
    with pytest.raises(AttributeError, match=r"port\.thrust"):
        _ = drive["port"].trust


def test_a_restored_run_repeats_exactly_and_a_reset_stops_it(tank):
    water, boat, drive = launch(tank, bias_ratio=3, preload=1)
    drive.command = 1, 0.2, 0
    water.run(0.2)
    saved, ours, before = water.call(p.saveState), pickle.dumps(water.sim.save()), drive.readouts
    first = water.run(0.3, watch=lambda: [*water.position(boat), *drive.readouts.values()])
    drive.command = 0, 1, 1
    water.run(0.1)
    water.call(p.restoreState, saved)
    water.sim.restore(pickle.loads(ours))
    assert drive.readouts == before
    assert np.array_equal(water.run(0.3, watch=lambda: water.position(boat)), first[:, :3])
    assert list(drive.readouts.values()) == first[-1, 3:].tolist()
    water.sim.reset()
    assert not drive.command.any()
    assert (drive["engine"].speed, drive["port"].speed, drive["port"].rate) == (0, 0, 0)


def test_a_drivetrain_runs_on_undisturbed_as_other_devices_come_and_go(tank):
    (calm, _, alone), (water, boat, first) = launch(tank), launch(tank)
    thruster, drive = water.sim.mount(boat, THRUSTER), water.sim.mount(boat, first.device)
    water.sim.unmount(first)
    alone.command = drive.command = 1, 1, 0
    calm.run(0.2)
    water.run(0.1)
    water.sim.unmount(thruster)
    water.sim.mount(water.barge((0, 9, 0)), first.device).command = 1, 1, 1
    water.run(0.1)
    assert drive.readouts == pytest.approx(alone.readouts, abs=1e-9)
    water.sim.unmount(drive)
    assert "drivetrain" not in " ".join(water.sim.report(boat).components)


def test_a_joint_that_the_body_lacks_is_refused(tank):
    water = tank()
    with pytest.raises(hydro.HydroError, match=r"'wheel' turns joint 2.*none"):
        water.sim.mount(water.barge(), hydro.Drivetrain({"engine": ENGINE, "wheel": dt.Joint("a", index=2)}))
    assert water.sim.mounts == ()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            {
                "x": dt.Gear("a", "b", ratio=2),
                "y": dt.Gear("b", "c", ratio=2),
                "z": dt.Gear("c", "a", ratio=2),
            },
            "loop through 'y', 'x' and 'z'",
        ),
        ({"x": dt.Gear("a", "a", ratio=2)}, "loop through 'x'"),
        (
            {"x": dt.Differential("a", ("b", "c")), "y": dt.Clutch("b", "c", max_torque=1)},
            "loop.*'x' and 'y'",
        ),
        ({"x": dt.Joint("a", index=0), "y": dt.Joint("a", index=0)}, "'x' and 'y' make a loop"),
        ({"x": dt.Gear("a", "tail", ratio=2), "y": dt.Shaft("tial")}, "Only 'x'.*'tail'.*'tial'"),
        ({"w": dt.Shaft("a"), "x": dt.Shaft("b"), "y": dt.Shaft("b")}, "Nothing drives.*'x' and 'y'"),
        ({"x": hydro.Propeller(**SCREW)}, "goes in a Screw"),
        ({"x.y": dt.Shaft("a")}, "no dot"),
    ],
)
def test_a_faulty_network_is_refused_by_name(parts, message):
    with pytest.raises(hydro.HydroError, match=message):
        hydro.Drivetrain({"engine": ENGINE, **parts})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hydro.Drivetrain([ENGINE]), "by name"),
        (lambda: dt.Gear("a", "b", ratio=0), "ratio"),
        (lambda: dt.Gear("a", "b", ratio=(1, math.nan)), "NaN"),
        (lambda: dt.Gear("a", "b", ration=2), "Did you mean 'ratio'"),
        (lambda: dt.Clutch("a", 3, max_torque=1), "output"),
        (lambda: dt.Motor("a", stall_torque=1, free_speed=1, inertia=0), "inertia"),
        (lambda: dt.Engine("a", curve=([2, 1], [1, 1]), inertia=1), "rise"),
        (lambda: dt.Engine("a", curve=([1, 2], [0, 1]), inertia=1), "to start"),
        (lambda: dt.Engine("a", curve=[1, 2], inertia=1), "two lists"),
        (lambda: dt.Differential("a", "bc"), "two shafts"),
        (lambda: dt.Differential("a", ("b", "c"), split=1), "split"),
        (lambda: dt.Differential("a", ("b", "c"), bias_ratio=0.5), "bias_ratio"),
        (lambda: dt.Differential("a", ("b", "c"), ramps=(45, 60)), "ramps"),
        (lambda: dt.Differential("a", ("b", "c"), bias_ratio=2, ramps=(0.2, 0.1)), "only one"),
        (lambda: dt.Screw("a", THRUSTER), "must be a Propeller"),
        (lambda: dt.Screw("a", hydro.Propeller(**SCREW, lag=0.1)), "no lag"),
    ],
)
def test_a_faulty_part_is_refused(make, message):
    with pytest.raises(hydro.HydroError, match=message):
        make()
