"""A reset changes only what it sets."""

import numpy as np
import pybullet as p
import pytest
from rig import RHO

import pybullet_hydro as hydro

ZERO = (0, 0, 0)


def with_radar(water, size, mass, height):
    hull, radar = (water.shape(p.GEOM_BOX, halfExtents=np.divide(each, 2)) for each in (size, [0.1] * 3))
    link = (0.5, radar, -1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0.7, 0.3), ZERO)
    mast = (0.5, radar, -1, p.JOINT_FIXED, ZERO, (0, -0.7, 0.3), ZERO)
    return water.jointed((mass - 1, hull), [link, mast], (0, 0, height), free=False)


def set_same_pose(water, body):
    velocity = p.getBaseVelocity(body, water.client)
    p.resetBasePositionAndOrientation(
        body, *p.getBasePositionAndOrientation(body, water.client), water.client
    )
    water.launch(body, *velocity)


RESETS = {
    "joint": lambda water, body: water.call(p.resetJointState, body, 0, 0),
    "turning joint": lambda water, body: water.call(p.resetJointState, body, 0, 20 * water.sim.time),
    "velocity": lambda water, body: water.launch(body, *p.getBaseVelocity(body, water.client)),
    "nearly the velocity": lambda water, body: water.launch(
        body, 1.00001 * water.velocity(body), water.spin(body)
    ),
    "pose": set_same_pose,
    "time": lambda water, body: setattr(water.sim, "time", water.sim.time + 1e-6),
    "tide": lambda water, body: setattr(water.sim, "waters", (hydro.Water(1e-5 * water.sim.time),)),
}


def heave(water, body, seconds, reset, every=1):
    heights = []
    for count in range(round(seconds / water.dt)):
        if reset and count % every == 0:
            RESETS[reset](water, body)
        water.sim.step()
        heights.append(water.position(body)[2])
    return np.array(heights)


@pytest.mark.parametrize("reset", RESETS)
@pytest.mark.parametrize(("every", "hook"), [(1, True), (4, True), (1, False)])
def test_a_loaded_raft_stays_at_rest(tank, rate, reset, every, hook):
    water, height = tank(rate=rate, hook=hook), 0.2 - 220 / (6 * RHO)
    raft = with_radar(water, (3, 2, 0.4), 20, height)
    water.box((0.5, 0.5, 0.3), 200, (0, 0, height + 0.35))
    assert np.abs(heave(water, raft, 1, reset, every) - height).max() < 1e-3


@pytest.mark.parametrize("reset", RESETS)
@pytest.mark.parametrize("hook", [True, False])
def test_a_dropped_barge_heaves_as_it_would_have(tank, rate, reset, hook):
    def dropped(reset):
        water = tank(rate=rate, hook=hook)
        return heave(water, with_radar(water, (2, 1, 0.5), 100, 0.35), 2, reset)

    assert np.abs(dropped(reset) - dropped(None)).max() < 1e-3


@pytest.mark.parametrize("hook", [True, False])
@pytest.mark.parametrize("change", [0.02, 3.0])
def test_a_velocity_that_is_set_is_given_and_is_no_momentum(tank, hook, change):
    water = tank(gravity=0, hook=hook)
    ball = water.sphere(0.1, 2, (0, 0, -1), forces=())
    water.launch(ball, (1, 0, 0))
    heave(water, ball, 0.05, None)
    water.launch(ball, (1 + change, 0, 0))
    heave(water, ball, 0.05, None)
    assert water.velocity(ball)[0] == pytest.approx(1 + change, rel=1e-4)


def test_a_tide_that_leaps_gives_no_slam(tank):
    """The barge goes on as one that is newly put there."""
    tides = tank(), tank(hydro.Water(0.15))
    barges = [water.barge() for water in tides]
    tides[0].run(0.2)
    tides[0].sim.waters = (hydro.Water(0.15),)
    got, expected = (heave(water, barge, 0.5, None) for water, barge in zip(tides, barges, strict=True))
    assert got == pytest.approx(expected, abs=1e-6)


def test_cargo_that_is_taken_away_no_longer_loads_the_raft(tank, rate):
    def unloaded(how):
        water, height = tank(rate=rate), 0.2 - 220 / (6 * RHO)
        raft = water.box((3, 2, 0.4), 20, (0, 0, height))
        if how:
            crate = water.box((0.5, 0.5, 0.3), 200, (0, 0, height + 0.35))
            water.run(0.2)
            if how == "moved":
                p.resetBasePositionAndOrientation(crate, (9, 0, 9), (0, 0, 0, 1), water.client)
            else:
                p.removeBody(crate, water.client)
        return heave(water, raft, 0.1, None)

    for how in ("moved", "removed"):
        assert unloaded(how) == pytest.approx(unloaded(None), abs=1e-3)
