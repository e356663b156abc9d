"""A state that the first release stored must open in every later one.

Run as a script, this writes the file. That is for a format that has not been released: a released one's file
stays as it is, and `restore` must learn to read it.
"""

import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro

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
    with pytest.raises(hydro.HydroError, match="format 2; upgrade"):
        sim.restore(dataclasses.replace(sim.save(), version=2))


if __name__ == "__main__":
    p.connect(p.DIRECT)
    STORED.write_bytes(pickle.dumps(towed_ball()[0].save(), protocol=4))
