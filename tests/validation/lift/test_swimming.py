import numpy as np
import pybullet as p
import pytest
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
