"""A state that a release stored must open, whole, in every later one. One that does not fit is refused."""

import copy
import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pybullet as p
import pytest
import stored_fleet

import pybullet_hydro as hydro
from pybullet_hydro.bullet.saved_state import VERSION
from pybullet_hydro.bullet.state_migrations import MIGRATIONS

STORED = Path(__file__).with_name("saved_state_v1.pickle")
SECONDS, TORQUE, INERTIA = 0.25, 2.0, 0.5


def towed_ball():
    """Return a ball that has come an eighth of its diameter from rest, while its devices ran."""
    p.setGravity(0, 0, -9.81)
    ball = p.createMultiBody(500, p.createCollisionShape(p.GEOM_SPHERE, radius=0.5), -1, (0, 0, -9))
    sim = hydro.attach()
    motor = hydro.drivetrain.Motor("shaft", stall_torque=TORQUE, free_speed=1e9, inertia=INERTIA)
    devices = (
        hydro.Thruster(position=(0, 0, 1), direction=(1, 0, 0), max_thrust=100, lag=SECONDS),
        hydro.Ballast(position=(0, 0, 0), volume=0.1, rate=0.1),
        hydro.Drivetrain({"motor": motor}),
    )
    handles, carriage = [sim.mount(ball, device) for device in devices], sim.hold(ball)
    sim.commands = 1.0
    sim.step()
    carriage.velocity = (0.5, 0, 0)
    for _ in range(round(240 * SECONDS) - 1):
        sim.step()
    return sim, ball, handles


def test_a_state_of_format_1_brings_back_its_clock_its_devices_and_its_wake():
    sim, ball, (thruster, tank, drive) = towed_ball()

    def drag():
        return -sim.report(ball).components["pressure_suction"][0][0]

    young = drag()
    sim.reset()
    assert drag() > 2 * young and thruster.thrust == 0

    state = pickle.loads(STORED.read_bytes())
    sim.restore(state)
    assert state.version == 1 and sim.time == pytest.approx(SECONDS)
    assert sim.commands.tolist() == [1, 1, 1]
    assert thruster.thrust == pytest.approx(100 * (1 - np.exp(-1)), rel=0.02)
    assert tank.flooded == pytest.approx(SECONDS)
    assert drive["motor"].speed == pytest.approx(TORQUE / INERTIA * SECONDS)
    assert drag() == pytest.approx(young, rel=0.3), "The stored history was dropped."


def test_a_stored_state_names_no_private_module():
    assert b"pybullet_hydro." not in pickle.dumps(towed_ball()[0].save())


def test_a_state_of_a_later_format_is_refused():
    sim = hydro.attach()
    with pytest.raises(hydro.HydroError, match="format 99; upgrade"):
        sim.restore(dataclasses.replace(sim.save(), version=99))


@pytest.mark.parametrize("version", [0, -1, None, "2", 2.0, True, np.ones(2), "absent"], ids=repr)
def test_a_state_of_no_format_is_called_damaged(version):
    sim = hydro.attach()
    state = dataclasses.replace(sim.save(), version=version)
    if isinstance(version, str) and version == "absent":
        del vars(state)["version"]
    with pytest.raises(hydro.HydroError, match="damaged"):
        sim.restore(state)


def fleet_of_format(version):
    return pickle.loads(STORED.with_name(f"fleet_v{version}.pickle").read_bytes())


def assert_goes_on_as_stored(sim, bodies, stored):
    found, later = stored_fleet.go_on(sim, bodies), np.array(stored["later"])
    slack = np.full(len(later), 1e-7)
    if stored["water"].version == 1:
        # Its lines had no motion of their own, and damped the tug and the barge. The forces have changed too.
        slack[:26], slack[26:54], slack[54:-1] = 0.02, 2e-3, 0.08 * np.abs(later[54:-1]) + 2e-3
        slack[-2] = 0.05  # The length of chain on the bed [m].
    assert (np.abs(found - later) <= slack + 1e-6 * np.abs(later)).all(), found - later


def arrays_in(value):
    if isinstance(value, dict | list):
        return [
            array
            for each in (value.values() if isinstance(value, dict) else value)
            for array in arrays_in(each)
        ]
    return [value] if isinstance(value, np.ndarray) else []


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_fleet_that_a_release_stored_goes_on_as_it_did_there(version):
    stored, (sim, bodies) = fleet_of_format(version), stored_fleet.build()
    stored_fleet.put_back(bodies, stored["bullet"])
    sim.restore(stored["water"])
    assert stored["water"].version == version
    assert_goes_on_as_stored(sim, bodies, stored)


def test_every_number_of_format_1_is_in_the_state_once_it_is_restored():
    old, sim = fleet_of_format(1)["water"], stored_fleet.build()[0]
    sim.restore(old)
    for body, saved in sim.save()._bodies.items():
        before, after = (
            np.concatenate([np.ravel(each) for each in arrays_in(state)])
            for state in (old._bodies[body], saved)
        )
        assert set(before.tolist()) - set(after.tolist()) == set()


def drop_a_field(bodies):
    del bodies[3]["history"]["hulls.wake"]


def rename_a_field(bodies):
    bodies[3]["history"]["hulls.trail"] = bodies[3]["history"].pop("hulls.wake")


def reshape_a_field(bodies):
    bodies[3]["history"]["dofs.velocity"] = np.zeros(1)  # It would broadcast.


def spoil_a_device(bodies):
    bodies[2]["devices"][0]["state"]["twist"] = "fast"


def rebuild_the_drivetrain(bodies):
    bodies[0]["devices"][3]["structure"]["shafts"] += 1


@pytest.mark.parametrize(
    "spoil", [drop_a_field, rename_a_field, reshape_a_field, spoil_a_device, rebuild_the_drivetrain]
)
def test_a_spoilt_state_is_refused_and_changes_nothing(spoil):
    sim = stored_fleet.build()[0]
    state = copy.deepcopy(sim.save())
    spoil(state._bodies)
    sim.commands = 1
    sim.step()
    before = pickle.dumps(sim.save())
    with pytest.raises(hydro.HydroError, match="nothing was changed"):
        sim.restore(state)
    assert pickle.dumps(sim.save()) == before


def test_no_field_takes_a_value_that_the_engine_could_not_have_stored():
    sim = stored_fleet.build()[0]
    sim.step()
    state, before = sim.save(), pickle.dumps(sim.save())
    body, history = state._bodies[3], state._bodies[3]["history"]
    devices = [device for each in state._bodies.values() for device in each["devices"]]
    groups = [state._clock, history, state._bodies[1]["history"], *(each["state"] for each in devices)]
    fields = [(group, name) for group in groups for name in group] + [
        (body, "motors"),
        (devices[0], "commands"),
    ]
    cases = [(*field, value) for field in fields for value in (np.nan, None, 10**400, "1", 1j)]
    cases += [(history, "body.phase", value) for value in (99, -1, 1.5, np.inf)]
    cases += [(history, "body.guards", -1), (history, "body.is_reset", 2), (history, "dofs.velocity", np.inf)]
    cases += [(state._clock, "time", np.inf), (state._clock, "last_step", -1.0)]
    for group, name, value in cases:
        kept, group[name] = group[name], np.full(np.shape(group[name]), value)
        with pytest.raises(hydro.HydroError, match=f"damaged .*{name}.*nothing was changed"):
            sim.restore(state)
        group[name] = kept
    assert pickle.dumps(sim.save()) == before
    sim.restore(state)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_force_gets_its_memory_back_wherever_it_now_stands_among_the_forces(version):
    stored, (sim, bodies) = fleet_of_format(version), stored_fleet.build()
    sim.add(bodies[1], forces=hydro.TANK_FORCES[-1:] + hydro.TANK_FORCES[:-1])
    stored_fleet.put_back(bodies, stored["bullet"])
    sim.restore(stored["water"])
    reordered = stored_fleet.go_on(sim, bodies)
    sim.add(bodies[1], forces=hydro.TANK_FORCES)
    stored_fleet.put_back(bodies, stored["bullet"])
    sim.restore(stored["water"])
    np.testing.assert_allclose(reordered, stored_fleet.go_on(sim, bodies), rtol=1e-6, atol=1e-7)


def test_format_1_gives_a_memory_to_its_own_hull_though_an_earlier_one_was_dry():
    old = copy.deepcopy(fleet_of_format(1)["water"]._bodies[1])
    old["models.memory"] = np.array([0.0, 0.0, 0.0, 7.0])
    history = MIGRATIONS[1](old, [(0, "friction"), (0, "radiation"), (1, "friction"), (1, "radiation")])[
        "history"
    ]
    assert [name for name in history if "forces" in name] == ["forces.1.radiation.0.memory"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda sim: p.removeBody(3), "body 3 is missing"),
        (lambda sim: sim.remove(3, 0), "body 3 is built otherwise"),
        (lambda sim: sim.unmount(sim.mounts[1]), "body 0 lacks a thruster"),
        (lambda sim: sim.add(1), "body 1 has no place for .*radiation"),
    ],
)
def test_a_state_with_no_place_in_the_world_is_refused_with_the_cause(change, cause):
    sim = stored_fleet.build()[0]
    change(sim)
    before = pickle.dumps(sim.save())
    with pytest.raises(hydro.HydroError, match=cause):
        sim.restore(fleet_of_format(1)["water"])
    assert pickle.dumps(sim.save()) == before


def test_what_has_come_since_a_state_was_saved_starts_afresh():
    sim, ball, (thruster, _, _) = towed_ball()
    state, thrust = sim.save(), thruster.thrust
    later = sim.mount(ball, hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=50))
    later.command, box = 1, stored_fleet.box((1, 1, 1), 500, (9, 0, 0))
    sim.step()
    sim.restore(state)
    assert (thruster.thrust, later.command) == (thrust, 0)
    assert sim.save()._bodies[box]["history"]["body.is_reset"].all()


def test_a_wall_that_was_once_reported_on_does_not_stop_a_restore():
    wall, sim = stored_fleet.box((1, 1, 1), 0, (0, 0, 0)), hydro.attach()
    sim.report(wall)
    sim.step()
    state = sim.save()
    sim.detach()
    (sim := hydro.attach()).restore(state)
    assert sim.time == pytest.approx(1 / 240)
