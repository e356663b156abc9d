import numpy as np
import pybullet as p
import pytest
from rig import turned
from validation import lift

import pybullet_hydro as hydro

FORCES = hydro.DEFAULT_FORCES
pytestmark = pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")


def test_a_flapping_fin_gives_the_thrust_of_a_foil():
    as_shape, as_foil = (lift.flapping_thrust(FORCES, 0.3, as_foil=each) for each in (False, True))
    assert as_foil > 0.3 and as_shape == pytest.approx(as_foil, rel=0.25)


def test_a_tail_has_lighthills_thrust_from_rest():
    assert 1 / 1.5 < lift.tail_thrust(FORCES, 0.3) < 1.5


@pytest.mark.parametrize("links", [3, 40])
def test_a_ribbon_has_the_same_added_mass_however_it_is_cut(links):
    assert lift.ribbon_added_mass(links) == pytest.approx(lift.ribbon_added_mass(1), rel=0.03)


@pytest.mark.parametrize("velocity", [(1, -0.05, 0), (-1, -0.05, 0), (0, -0.05, 1)])
def test_a_ribbon_has_the_same_lift_however_it_is_cut(tank, velocity):
    water = tank()
    whole, cut = (
        lift.water_wrench(water.sim, lift.ribbon(water.sim, links), velocity)[1] for links in (1, 12)
    )
    assert cut == pytest.approx(whole, rel=0.03)


def sideways_added_mass(water, body):
    """Of a chain whose links weigh 1 kg each, which is then removed."""
    links = range(-1, water.call(p.getNumJoints, body))
    water.sim.add(body, forces=())
    water.launch(body, (0, 0, 0))
    for link in links:
        water.call(p.applyExternalForce, body, link, (0, 1, 0), (0, 0, 0), p.LINK_FRAME)
    water.sim.step()
    speeds = [water.velocity(body)[1], *(water.call(p.getLinkState, body, k, 1)[6][1] for k in links[1:])]
    water.call(p.removeBody, body)
    return len(links) * (water.dt / np.mean(speeds) - 1.0)


@pytest.mark.parametrize(("links", "gap"), [(4, 0.012), (16, 0.003), (16, -0.004)])
def test_a_ribbon_is_the_same_with_slots_or_overlaps_at_its_joints(tank, links, gap):
    water = tank()
    found = []
    for count, length in ((links, 1 / links - gap), (1, 1.0)):
        shape = lift.box(water.sim, (length, 0.01, 0.1))
        body = lift.chain(water.sim, (1, shape), [(1, shape, -1 / count, 0.0)] * (count - 1))
        found.append(
            (*lift.water_wrench(water.sim, body, (1, -0.05, 0))[:2], sideways_added_mass(water, body))
        )
    assert found[0] == pytest.approx(found[1], rel=0.07)


def test_a_snake_of_short_capsules_is_like_one_long_one(tank):
    water, found = tank(), []
    for links in (1, 14):
        along = turned(pitch=90)
        shape = water.shape(p.GEOM_CAPSULE, radius=0.03, height=1 / links, collisionFrameOrientation=along)
        body = lift.chain(water.sim, (1, shape), [(1, shape, -1 / links, 0.0)] * (links - 1))
        drags = [lift.water_wrench(water.sim, body, 0.5 * np.eye(3)[axis])[axis] for axis in (0, 1)]
        found.append((*drags, sideways_added_mass(water, body)))
    assert found[1] == pytest.approx(found[0], rel=0.25)


def test_balls_on_a_string_do_not_carry_the_water_of_a_cylinder(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.05)
    body = lift.chain(water.sim, (0.5, ball), [(0.5, ball, -0.1, 0.0)] * 4)
    water.sim.add(body, forces=())
    for link in range(-1, 4):
        water.call(p.applyExternalForce, body, link, (0, 1, 0), (0, 0, 0), p.LINK_FRAME)
    water.sim.step()
    added = water.dt / water.velocity(body)[1] - 0.5
    assert 0.45 < added / (1000 * np.pi / 6 * 0.1**3) < 0.7  # A lone ball has a half, and a cylinder 1.


def test_an_undulating_ribbon_swims_against_its_wave_and_slower_than_it(tank):
    water, links = tank(), 10
    body, wave_speed = lift.ribbon(water.sim, links), 1.0
    start = water.position(body)[0]

    def undulate():
        phases = 2 * np.pi * (water.sim.time - np.arange(links - 1) / links)
        angles = 0.35 * min(water.sim.time, 1.0) * np.sin(phases)
        water.call(
            p.setJointMotorControlArray, body, range(links - 1), p.POSITION_CONTROL, angles, forces=[50] * 9
        )

    path = water.run(6, lambda: water.call(p.getLinkState, body, 4)[0][:2], undulate)
    assert 0.3 * wave_speed < np.linalg.norm(path[-1] - path[-241]) < wave_speed
    assert path[-1, 0] > start
