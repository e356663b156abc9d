"""Setting the fluids and the clock, for the world and for one body."""

import numpy as np
import pybullet as p
import pytest
from harbour import DT, UPRIGHT, G, barge, box, neutral, run, state, swell

import pybullet_hydro as hydro


def clock_of(sim, body, **fluids):
    """Return a function that tells the time on the body's clock."""
    sim.add(body, forces=[lambda state: ((0, 0, 0), (0, 0, 1e-9 * state.time))], **fluids)
    return lambda: 1e9 * sim.report(body).components["lambda"][1][2]


def test_waters_can_be_set_and_taken_away():
    sim, body = hydro.attach(), barge(mass=0)
    sim.waters = hydro.Water(0.1, density=1025)
    assert sim.report(body).force[2] == pytest.approx(0.7 * 1025 * G)
    sim.waters = [hydro.Water(0.25, density=800), hydro.Water(0.0)]
    assert sim.report(body).force[2] == pytest.approx(0.5 * (800 + 1000) * G)
    sim.waters = ()
    assert sim.report(body).volume == 0.0


def test_air_can_be_set_and_taken_away():
    sim, body = hydro.attach(), barge((0, 0, 5), mass=0)
    sim.air = hydro.Air(wind=(10, 0, 0))
    report = sim.report(body)
    assert report.force[2] == pytest.approx(1.225 * G, rel=1e-3)
    assert report.force[0] > 10.0
    assert report.volume == 0.0
    sim.air = None
    assert not sim.report(body).force.any()


def test_setting_the_time_moves_the_waves():
    water = hydro.Water(hydro.Waves.regular(0.2, 8.0))
    sim, body = hydro.attach(water), box((0.2, 0.2, 1.0), 0)
    for time in (0.0, 2.0, 4.0, 1e4 + 1):
        sim.time = time
        assert sim.report(body).volume == pytest.approx(
            0.04 * (0.5 + water.height((0, 0, 0), time)), rel=1e-4
        )


def test_a_bodys_own_fluids_replace_the_worlds_until_it_is_added_without():
    sim, own, shared = hydro.attach(air=hydro.Air()), barge(mass=0), barge((0, 5, 0), mass=0)
    sim.add(own, waters=[hydro.Water(-0.125), hydro.Water(0.0, density=800)], air=hydro.Air(density=2.0))
    sim.waters = hydro.Water(1.0)
    assert sim.report(own).force[2] == pytest.approx((250 + 200 + 1) * G)
    assert sim.report(shared).force[2] == pytest.approx(1000 * G)
    sim.add(own)
    assert sim.report(own).force[2] == pytest.approx(1000 * G)


def test_own_fluids_have_their_own_clock():
    sim, first, second = hydro.attach(), neutral(), neutral((3, 0, -5))
    run(10)
    early = clock_of(sim, first, waters=hydro.Water())
    run(10)
    late = clock_of(sim, second, air=hydro.Air())
    run(10)
    sim.time = 99.0
    assert (early(), late()) == pytest.approx((20 * DT, 10 * DT))
    sim.reset(first)
    assert (early(), late(), sim.time) == pytest.approx((0.0, 10 * DT, 99.0))
    sim.reset()
    assert (late(), sim.time) == (0.0, 0.0)


def test_a_body_with_its_own_air_meets_the_worlds_waves_on_the_worlds_clock():
    sim, body = hydro.attach(swell()), neutral()
    run(10)
    assert clock_of(sim, body, air=hydro.Air())() == pytest.approx(10 * DT)


@pytest.mark.parametrize(
    "water", [swell, lambda: hydro.Water(current=lambda points, time: 0.1 * np.sin(points + 5 * time))]
)
def test_an_episode_in_own_waters_is_the_same_whenever_it_starts(water):
    sim, body = hydro.attach(water()), barge()
    run(100)
    wanted = state(body)
    other = barge((0, 9, 0))
    for delay in (7, 31):
        sim.add(other, waters=water())
        run(delay)
        p.resetBasePositionAndOrientation(body, (0, 0, 0), UPRIGHT)
        sim.add(body, waters=water())
        run(100)
        assert state(body) == wanted


def test_an_updated_heightfield_acts_at_once():
    field = hydro.Heightfield(np.zeros((9, 9)), spacing=1.0, origin=(-4, -4))
    sim, body = hydro.attach(hydro.Water(field)), barge(mass=0)
    assert sim.report(body).volume == pytest.approx(0.5)
    field.update(np.full((9, 9), 0.1))
    assert sim.report(body).volume == pytest.approx(0.7)
    field.update(np.tile(0.02 * np.arange(9.0), (9, 1)))
    assert sim.report(body).volume == pytest.approx(2 * (0.25 + 0.08))
