"""A line's own motion, against theory and against MoorDyn."""

import math
import pickle

import check_lines
import numpy as np
import pybullet as p
import pytest
from device_rig import neutral_ball
from rig import RHO, G, harmonic, period_of
from scipy.optimize import brentq
from scipy.special import jn_zeros

import pybullet_hydro as hydro

ORIGIN, UPRIGHT = (0, 0, 0), (0, 0, 0, 1)
DRY = hydro.Water(-100)
CHAIN_PEAK, ROPE_PEAK = 23.72e3, 187.82e3  # MoorDyn 2.7.2 on two cases of scripts/check_lines.py [N].


def post(water, position):
    return water.box((0.1, 0.1, 0.1), 0, position)


def free_line(**options):
    return hydro.Mooring(**{"anchor": ORIGIN, "weight": 0, "stiffness": 1e5, "seabed": False} | options)


@pytest.mark.parametrize("length", [36, 50])
@pytest.mark.parametrize("starts_calm", [False, True])
def test_a_neutral_tether_bows_into_a_catenary_across_a_current(tank, length, starts_calm):
    # With drag across it alone, the tension T is uniform, and x = a (cosh(z / a) - 1) with a = T / q.
    current = hydro.Water(current=(0.5, 0, 0))
    water = tank(hydro.Water() if starts_calm else current, rate=30)
    body = post(water, (0, 0, -36))
    line = water.sim.mount(body, free_line(anchor=(0, 0, -1), length=length, diameter=0.008))
    water.run(0.1)
    water.sim.waters = [current]
    water.run(90 if starts_calm else 1)
    a = brentq(lambda a: 2 * a * np.sinh(17.5 / a) - length, 1, 1e3)
    tension, angle = a * 0.5 * RHO * 1.2 * 0.008 * 0.5**2, np.arctan(length / 2 / a)
    expected = tension * np.array([np.sin(angle), 0, np.cos(angle)])
    np.testing.assert_allclose(water.force(body, "mooring"), expected, atol=0.03 * tension)
    assert line.points()[:, 0].max() == pytest.approx(a * (np.cosh(17.5 / a) - 1), rel=0.02)


@pytest.mark.parametrize("diameter", [None, 0.008])
def test_a_buoyant_line_lies_on_the_surface_and_lifts_by_its_wet_part(tank, diameter):
    water = tank(rate=60)
    body = post(water, (0, 0, -3))
    line = water.sim.mount(body, free_line(anchor=(-15, 0, 0), length=40, weight=-0.1, diameter=diameter))
    water.run(2)
    assert np.abs(line.points()[:28, 2]).max() < 0.01
    assert water.force(body, "mooring")[2] == pytest.approx(0.3, rel=0.02)


def test_a_buoyant_line_rides_the_waves(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.5, 5, ramp=3)), rate=30)
    line = water.sim.mount(post(water, (20, 0, 0)), free_line(length=30, weight=-1, diameter=0.02))
    water.run(10)

    def heights():
        points = line.points(32)[3:-3]
        return points[:, 2], water.sim.waters[0].height(points, water.sim.time)

    own, surface = water.run(5, heights).transpose(1, 0, 2)
    assert np.abs(surface).max() > 0.24
    assert np.abs(own - surface).max() < 0.02


def test_a_slack_neutral_line_moves_with_the_water_under_waves(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.2, 4, ramp=8)), rate=60)
    ends = {"anchor": (0, -5, -2), "length": 20, "diameter": 0.1}
    line = water.sim.mount(post(water, (0, 5, -2)), free_line(**ends))
    water.run(12)
    heights = water.run(8, lambda: line.points()[16, 2])
    orbit = 0.1 * math.exp(-2 * (math.tau / 4) ** 2 / G)
    assert abs(harmonic(water.times(heights), heights, 4)) == pytest.approx(orbit, rel=0.03)


def test_a_line_weighs_more_out_of_the_water(tank):
    water = tank()
    body = post(water, (0, 0, 10))
    line = hydro.Mooring(anchor=(0, 0, -10), length=21, weight=5, mass=2, stiffness=1e7, nodes=128)
    assert water.sim.mount(body, line).tension == pytest.approx(10 * 5 + 10 * 2 * G, rel=0.01)


@pytest.mark.parametrize("ends", ["anchor", "bodies"])
@pytest.mark.parametrize("mass", [None, 0.01])
def test_a_bounce_on_an_elastic_line_lasts(tank, ends, mass):
    water, rate = tank(), 4 * math.pi
    ball, other = neutral_ball(water, (5.1, 0, -20)), neutral_ball(water, (0, 0, -20))
    far = {"anchor_body": other} if ends == "bodies" else {"anchor": (0, 0, -20)}
    spring = (5 if ends == "bodies" else 10) * rate**2
    water.sim.mount(ball, free_line(length=5, stiffness=5 * spring, mass=mass, **far))

    def pull_apart():
        water.push(ball, (0.07 * spring, 0, 0))
        water.push(other, (-0.07 * spring * (ends == "bodies"), 0, 0))

    stretch = water.run(5, lambda: water.position(ball)[0] - water.position(other)[0] - 5.07, pull_apart)
    assert 0.97 < np.ptp(stretch[-120:]) / 0.06 < 1.005
    assert period_of(water.times(stretch), stretch) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("weight", [0, 0.5])
def test_a_pendulum_on_a_stiff_line_keeps_swinging(tank, weight):
    water = tank(DRY, rate=60)
    bob = water.sphere(0.1, 2400, (2 * math.sin(0.5), 0, -2 * math.cos(0.5)))
    water.sim.mount(bob, free_line(length=2, weight=weight, stiffness=1e9))
    swing = water.run(10, lambda: water.position(bob)[0])
    assert 0.99 < swing[-180:].max() / (2 * math.sin(0.5)) < 1.002


def test_a_hanging_chain_swings_with_bernoullis_period(tank):
    water = tank(DRY, rate=120)
    speck = water.sphere(0.01, 100, (0, 0, -4))
    line = water.sim.mount(speck, free_line(length=4, weight=G, stiffness=1e8))
    period = 4 * math.pi / jn_zeros(0, 1)[0] * math.sqrt(4 / G)
    water.run(
        period / 2,
        before=lambda: water.push(speck, (0.05 * math.sin(math.tau * water.sim.time / period), 0, 0)),
    )
    swing = water.run(20, lambda: line.points()[:, 0].mean())
    assert period_of(water.times(swing), swing) == pytest.approx(period, rel=0.005)


@pytest.mark.parametrize("diameter", [None, 0.05])
def test_a_taut_line_rings_with_its_mass_and_its_added_mass(tank, diameter):
    water = tank()
    body = post(water, (10.1, 0, -20))
    line = water.sim.mount(
        body, free_line(anchor=(0, 0, -20), length=10, stiffness=2e4, mass=2, diameter=diameter)
    )
    water.run(0.1)
    water.call(p.resetBasePositionAndOrientation, body, (10.1, 0.001, -20), UPRIGHT)
    sway = water.run(10, lambda: line.points()[:, 1].mean() - 0.0005)
    mass = 10 * (2 + RHO * math.pi * (diameter or 0) ** 2 / 4)
    assert period_of(water.times(sway), sway) == pytest.approx(2 * math.sqrt(mass * 10.1 / 200), rel=0.005)


@pytest.mark.parametrize(("case", "peak"), [(1, CHAIN_PEAK), (5, ROPE_PEAK)], ids=["chain", "rope"])
def test_a_driven_lines_peak_tension_is_moordyns(case, peak):
    tensions = check_lines.ours(check_lines.CASES[case], 30)[1]
    assert check_lines.peak(tensions) == pytest.approx(peak, rel=0.02)


def test_a_fairlead_may_be_led_by_resetting_its_pose(tank):
    case, water = check_lines.CASES[1], tank(hydro.Water(density=1025), rate=30)
    body = post(water, check_lines.FAIRLEAD)
    settings = {name: getattr(case, name) for name in ("length", "weight", "stiffness", "diameter")}
    line = water.sim.mount(body, hydro.Mooring(anchor=(-93, 0, -35), **settings))

    def lead():
        position = check_lines.FAIRLEAD + check_lines.offset(case, water.sim.time)
        water.call(p.resetBasePositionAndOrientation, body, position, UPRIGHT)

    assert water.run(18, lambda: line.tension, lead)[-180:].max() == pytest.approx(CHAIN_PEAK, rel=0.02)


def test_a_body_that_is_put_elsewhere_finds_its_line_at_rest(tank):
    from moorpy.Catenary import catenary

    water = tank()
    body = post(water, (60, 0, -5))
    line = water.sim.mount(body, hydro.Mooring(anchor=(0, 0, -35), length=100, weight=200, stiffness=5e7))
    water.run(0.1)
    water.call(p.resetBasePositionAndOrientation, body, (0, 92, -5), UPRIGHT)
    expected = math.hypot(*catenary(92, 30, 100, 5e7, 200)[2:4])
    assert [line.tension, *water.run(0.5, lambda: line.tension)] == pytest.approx([expected] * 121, rel=0.01)


@pytest.mark.parametrize("drum", ["world", "fixed body", "mounted on the fixed body", "boat"])
@pytest.mark.parametrize("stiffness", [1e6, 1e11])
def test_a_winch_lifts_a_load_at_its_own_speed(tank, drum, stiffness):
    water = tank(rate=60)
    load = neutral_ball(water, (0, 0, -15), displaced_volume=0.001, forces=[hydro.Damping(linear=[40] * 6)])
    top = water.box((4, 4, 2), 0 if "fixed" in drum else 16_000, ORIGIN)
    far = {"world": {}, "mounted on the fixed body": {"anchor_body": load}}.get(drum, {"anchor_body": top})
    on = top if far.get("anchor_body") == load else load
    line = water.sim.mount(on, free_line(length=15, weight=0.01, stiffness=stiffness, **far))

    def haul():
        line.length -= 0.5 * water.dt

    water.run(10, before=haul)
    assert line.length == pytest.approx(10)
    assert water.position(load)[2] == pytest.approx(-10, abs=0.015)
    assert line.tension == pytest.approx(9 * G + 40 * 0.5, rel=0.01)
    assert line.points()[-1] == pytest.approx(water.position(on))
    water.sim.reset()
    assert line.length == 15


@pytest.mark.parametrize(
    ("length", "cause"),
    [(0, "greater than zero"), (math.nan, "finite"), ("9", "number"), (3, "a little in each")],
)
def test_a_winch_refuses_a_length_that_cannot_be(tank, length, cause):
    water = tank()
    line = water.sim.mount(neutral_ball(water), free_line(length=20))
    with pytest.raises(hydro.HydroError, match=cause):
        line.length = length
    assert line.length == 20


def test_a_body_that_sinks_past_its_anchor_drags_the_line_through_the_bed(tank):
    water = tank(rate=60)
    stone = water.sphere(0.3, 3000, (2, 0, -9))
    water.sim.mount(stone, hydro.Mooring(anchor=(0, 0, -10), length=8, weight=2, stiffness=1e8))
    assert water.run(4, lambda: water.position(stone)[2]).min() == pytest.approx(-18, abs=0.3)


def test_a_line_goes_on_from_a_saved_state_bit_for_bit_whatever_is_read(tank):
    water = tank(hydro.Water(hydro.Waves.jonswap(1, 5, components=16), current=(0.3, 0, 0)), rate=60)
    boat, rov = water.barge(), water.sphere(0.2, 1000, (3, 0, -4))
    chain = water.sim.mount(
        boat, hydro.Mooring(anchor=(-20, 0, -9), length=25, weight=20, stiffness=1e7, diameter=0.02)
    )
    tether = water.sim.mount(rov, free_line(anchor_body=boat, length=9, diameter=0.008))
    water.run(1)
    tether.length = 8
    theirs, ours = water.call(p.saveState), pickle.dumps(water.sim.save())
    water.run(1)
    first = chain.points(), tether.points()
    tether.length = 12
    water.call(p.restoreState, theirs)
    water.sim.restore(pickle.loads(ours))
    water.run(1, lambda: (chain.tension, tether.tension, water.sim.report(boat).volume))
    np.testing.assert_array_equal((chain.points(), tether.points()), first)


@pytest.mark.parametrize("seed", range(24))
def test_any_line_stays_calm_in_a_sea_at_30_hz(tank, seed):
    """Lines from bungee to rigid, on a body's light link or its base, to the world or to another body."""
    random = np.random.default_rng(seed)
    water = tank(hydro.Water(hydro.Waves.jonswap(1, 6, components=16, ramp=2), current=(0.5, 0, 0)), rate=30)
    hull, finger = (
        water.shape(p.GEOM_BOX, halfExtents=(0.3, 0.2, 0.1)),
        water.shape(p.GEOM_SPHERE, radius=0.02),
    )
    link = (0.04, finger, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0.4, 0, 0), (0.03, 0, 0))
    body = water.jointed((random.choice([24, 50]), hull), [link], (0, 0, -1))
    length = 10 ** random.uniform(0.5, 2)
    far = np.array([0.4 + 0.6 * length, 0, -1 - 0.7 * length])
    ends = {"anchor_body": water.sphere(0.3, 1000, far)} if seed % 2 else {"anchor": far}
    options = {
        "weight": random.choice([0, 1, -1]) * 10 ** random.uniform(-3, 1.3) / length,
        "stiffness": 10 ** random.uniform(3, 13),
        "diameter": random.choice([None, 0.01]),
    }
    line = water.sim.mount(body, free_line(length=length, **options, **ends), seed // 2 % 2 - 1)
    assert water.run(8, lambda: np.linalg.norm(water.velocity(body))).max() < 4  # Twice the water's.
    assert np.isfinite(line.points()).all()


@pytest.mark.parametrize("quay", [0.0, 0.5])
@pytest.mark.parametrize("surface", [0.0, hydro.Waves.regular(0.5, 5, ramp=100)], ids=["calm", "waves"])
def test_a_line_to_a_quay_hangs_into_the_water(tank, surface, quay):
    water = tank(hydro.Water(surface))
    line = hydro.Mooring(anchor=(-6, 0, quay), length=10, weight=5, stiffness=1e7)
    handle = water.sim.mount(post(water, (0, 0, quay)), line)
    a = brentq(lambda a: 2 * a * np.sinh(3 / a) - 10, 0.5, 100)
    assert handle.points()[:, 2].min() == pytest.approx(quay - a * (np.cosh(3 / a) - 1), abs=0.02)
    assert handle.grounded == 0


@pytest.mark.parametrize("far_end", ["world", "body"])
@pytest.mark.parametrize(
    "shallows",
    [hydro.Water(hydro.Waves.regular(0.001, 5, depth=5)), hydro.Water(bounds=((-50, -50, -5), (50, 50, 1)))],
    ids=["sea", "pool"],
)
def test_a_heavy_tether_lies_on_the_waters_own_bed(tank, shallows, far_end):
    from moorpy.Catenary import catenary

    water = tank(shallows, rate=30)
    ends = {"anchor_body": post(water, (-26, 0, -1))} if far_end == "body" else {"anchor": (-26, 0, -1)}
    line = water.sim.mount(post(water, (0, 0, -1)), free_line(length=30, weight=2, nodes=64, **ends))
    *_, horizontal, vertical, more = catenary(13, 4, 15, 1e5, 2)  # Each half is a line from the bed.
    for _ in range(2):
        assert line.points()[:, 2].min() == pytest.approx(-5, abs=1e-3)
        assert (line.tension, line.anchor_tension) == pytest.approx(
            [math.hypot(horizontal, vertical)] * 2, rel=0.01
        )
        assert line.grounded == pytest.approx(2 * more["LBot"], abs=0.3)
        water.run(2)


def test_a_seabed_is_not_a_height():
    with pytest.raises(hydro.HydroError, match="True or False"):
        free_line(length=9, seabed=-10)
