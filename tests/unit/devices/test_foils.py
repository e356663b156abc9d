import numpy as np
import pybullet as p
import pytest
from device_rig import DEEP, neutral_ball, propeller, wrench
from rig import turned

import pybullet_hydro as hydro


def polar(tank, aspect, degrees, position=DEEP, **options):
    """Return the coefficients of lift and drag on the whole plan, at Re = 1e6."""
    water = tank()
    body = neutral_ball(water, position)
    water.launch(body, (2, 0, 0))
    handle = water.sim.mount(body, hydro.Foil(position=(0, 0, 0), chord=0.5, span=0.5 * aspect, **options))
    found = []
    for handle.command in np.radians(degrees):
        found.append((handle.lift, handle.drag))
    return np.transpose(found) / (500 * 2**2 * 0.25 * aspect)


def helmbold(aspect):
    return 2 * np.pi * aspect / (2 + np.sqrt(aspect**2 + 4))


@pytest.mark.parametrize("aspect", [1, 1.5, 2, 4, 8])
def test_lift_slope_is_helmbolds(tank, aspect):
    lift = polar(tank, aspect, [-5, 1, 5])[0]
    np.testing.assert_allclose(lift / np.radians([-5, 1, 5]), helmbold(aspect), rtol=0.06)


@pytest.mark.parametrize(
    ("place", "way", "kept"),
    [((-0.2, 0, 0), 1, 0.7), ((-0.2, 0, 0), -1, 1), ((0.2, 0, 0), 1, 1), ((-0.2, 1, 0), 1, 1)],
)
def test_only_a_foil_close_behind_a_propeller_shares_its_wake(tank, place, way, kept):
    water, lifts = tank(), []
    for wake_fraction in (0.0, 0.3):
        body = neutral_ball(water)
        water.sim.mount(body, propeller(wake_fraction=wake_fraction))
        foil = water.sim.mount(body, hydro.Foil(position=place, chord=0.1, span=0.2))
        water.launch(body, (2 * way, 0.05, 0))
        lifts.append(foil.lift)
    assert lifts[1] == pytest.approx(kept**2 * lifts[0], rel=0.01)


def test_a_long_foil_stalls_like_naca_0015_and_a_short_one_late(tank):
    degrees = np.arange(0, 25.5, 0.5)
    lift = polar(tank, 50, degrees)[0]
    assert lift.max() == pytest.approx(1.097, rel=0.05)  # Sheldahl and Klimas (1981), at 12 degrees.
    assert degrees[lift.argmax()] == pytest.approx(12, abs=1.5)
    np.testing.assert_allclose(polar(tank, 50, [45, 135]), [[1.05, -0.93], [1.075, 1.085]], rtol=0.25)
    assert (np.diff(polar(tank, 1.5, np.arange(28))[0]) > 0).all()


@pytest.mark.parametrize("aspect", [0.2, 1.5, 50])
def test_forces_are_continuous_and_drag_positive_all_the_way_round(tank, aspect):
    lift, drag = polar(tank, aspect, np.arange(-180, 181.0))
    assert drag.min() > 0
    assert np.abs(np.diff([lift, drag])).max() < 0.16
    np.testing.assert_allclose(lift, -lift[::-1], atol=1e-12)


def test_half_immersed_it_is_a_foil_of_half_the_span(tank):
    assert polar(tank, 4, [3], (0, 0, 0))[0] == pytest.approx(0.5 * helmbold(2) * np.radians(3), rel=0.03)
    assert not polar(tank, 4, [3], (0, 0, 2)).any()


def test_a_level_foil_loses_lift_near_the_surface(tank):
    deep, shallow = (polar(tank, 6, [3], (0, 0, z), span_axis=(0, 1, 0))[0] for z in (-20, -0.25))
    assert shallow / deep == pytest.approx(5 / 6, rel=0.01)  # (1 + 16 h^2) / (2 + 16 h^2) at half a chord.


def test_a_rudder_is_right_handed_and_limited(tank):
    water = tank()
    body = neutral_ball(water)
    water.sim.hold(body, velocity=(2, 0, 0))
    rudder = water.sim.mount(
        body, hydro.Foil(position=(-1, 0, 0), chord=0.2, span=0.4, max_angle=0.3, rate=0.4)
    )
    rudder.command = 2
    water.run(0.5)
    assert rudder.angle == pytest.approx(0.2)
    water.run(0.5)
    assert (rudder.angle, rudder.angle_of_attack) == pytest.approx((0.3, 0.3))
    np.testing.assert_allclose(
        wrench(water, body, "foil")[[0, 1, 5]], [-rudder.drag, rudder.lift, -rudder.lift]
    )
    assert rudder.lift > 0


def test_a_foil_that_drifts_with_the_current_feels_nothing(tank):
    water = tank(hydro.Water(current=(0.5, 0.2, 0)))
    body = neutral_ball(water)
    water.launch(body, (0.5, 0.2, 0))
    water.sim.mount(body, hydro.Foil(position=(-1, 0, 0), chord=0.2, span=0.4)).command = 0.3
    np.testing.assert_allclose(wrench(water, body, "foil"), 0, atol=1e-12)


def test_a_sail_feels_the_wind(tank):
    water = tank(air=hydro.Air(wind=(-10, 0, 0)))
    sail = water.sim.mount(water.box((1, 1, 1), 0), hydro.Foil(position=(0, 0, 4), chord=1, span=4))
    sail.command = 0.05
    assert sail.lift == pytest.approx(0.5 * 1.225 * 100 * 4 * helmbold(4) * 0.05, rel=0.01)


def test_a_rudder_turns_only_the_jet_that_it_lies_in(tank):
    water = tank()
    body = water.box((1, 1, 1), 0, DEEP)
    places = (-0.25, 0, 0), (-0.25, 1, 0), (0.6, 0, 0)
    rudders = [water.sim.mount(body, hydro.Foil(position=each, chord=0.25, span=0.4)) for each in places]
    screw = water.sim.mount(body, propeller())
    water.sim.commands = [*np.radians([35, 35, 35]), 10]
    # Bollard tests give 0.4 to 0.6 of the thrust; turning all of the jet would give sin 35 degrees.
    assert 0.3 < rudders[0].lift / screw.thrust < 0.7
    assert (rudders[1].lift, rudders[2].lift) == (0, 0)
    screw.command = -10
    assert rudders[0].lift == 0


@pytest.mark.parametrize("seed", range(12))
def test_big_foils_on_a_light_body_never_add_energy(tank, seed):
    random = np.random.default_rng(seed)
    water = tank(rate=random.choice([30, 240]))
    mass = 10 ** random.uniform(-1, 2)
    body = neutral_ball(water, mass=mass)
    water.call(p.resetBasePositionAndOrientation, body, DEEP, turned(*random.uniform(0, 360, 3)))
    for _ in range(random.integers(1, 4)):
        size = {"chord": random.uniform(0.05, 0.5), "span": random.uniform(0.1, 2)}
        foil = hydro.Foil(position=random.normal(0, 0.3, 3), span_axis=(0, *random.normal(size=2)), **size)
        water.sim.mount(body, foil).command = random.uniform(-3, 3)
    water.launch(body, random.normal(0, 3, 3), random.normal(0, 3, 3))

    def energy():
        return water.velocity(body) @ water.velocity(body) + 0.4 * 0.2**2 * water.spin(body) @ water.spin(
            body
        )

    energies = np.append(energy(), water.run(1, energy))
    assert (energies <= 1.02 * np.minimum.accumulate(energies)).all()
    assert energies[-1] < energies[0]
