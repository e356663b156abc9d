"""What wave resistance does at any pose, speed and depth."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, spheroid, turned
from towing import abreast, afloat, lofted
from validation._rigs.wigley import wigley

import pybullet_hydro as hydro

ALONE = {"forces": [hydro.WaveResistance()]}


def wrench(water, body, velocity, spin=(0, 0, 0)):
    water.launch(body, velocity, spin)
    return water.sim.report(body).components["wave_resistance"]


def drag(water, body, speed):
    return -np.sign(speed) * wrench(water, body, (speed, 0, 0))[0][0]


def launch_hull():
    return lofted(2, 0.3, 0.1, prismatic=0.65, midship=0.75, transom=0.5)


def test_it_is_a_default():
    assert hydro.WaveResistance() in hydro.DEFAULT_FORCES


def test_it_never_does_work(tank):
    water, random = tank(), np.random.default_rng(1)
    for body in (water.barge(), water.sphere(0.4, 300), afloat(water, launch_hull())[0]):
        powers = []
        for _ in range(150):
            place = (0, 0, random.uniform(-0.5, 0.2)), turned(*random.uniform(-180, 180, 3))
            water.call(p.resetBasePositionAndOrientation, body, *place)
            velocity, spin = random.normal(size=(2, 3)) * 10 ** random.uniform(-1, 1.5)
            force, torque = wrench(water, body, velocity, spin)
            powers.append(force @ velocity + torque @ spin)
        assert max(powers) <= 0.0
        assert np.count_nonzero(powers) > 100


def test_none_in_heave_when_dry_when_deep_or_with_the_current(tank):
    water = tank()
    assert drag(water, water.barge(), 2.0) > 50.0
    assert wrench(water, water.barge(), (0, 0, -2))[0] == pytest.approx(0.0, abs=1e-9)
    assert drag(water, water.barge((0, 0, 1)), 2.0) == 0.0
    assert drag(water, water.barge((0, 0, -6)), 2.0) == 0.0
    barge = water.barge()
    still = drag(water, barge, 2.0)
    water.sim.waters = [hydro.Water(current=(2, 0, 0))]
    assert drag(water, barge, 2.0) == pytest.approx(0.0, abs=1e-9)
    assert wrench(water, barge, (0, 0, 0))[0][0] == pytest.approx(still)


def test_it_fades_steadily_with_depth(tank):
    water, hull = tank(), hydro.Hull(spheroid(2, 0.3))
    drags = np.array(
        [drag(water, water.hull(hull, 90, (0, 0, -depth)), 2.2) for depth in np.arange(0.2, 2.2, 0.2)]
    )
    assert (np.diff(drags) <= 0.0).all()
    # The longest waves carry it, and their energy falls as exp(-2 g depth / U^2).
    assert 0.2 < drags[3] / drags[1] / np.exp(-2 * G * 0.4 / 2.2**2) < 1.1
    assert drags[-1] == 0.0


def test_it_vanishes_smoothly_at_rest(tank):
    water = tank()
    barge = water.barge()
    for speed in (1e-12, 1e-6, 1e-3, 0.1):
        assert 0.0 <= drag(water, barge, speed) < 0.01 * 0.5 * RHO * speed**2 * 0.25


def test_it_has_no_jump_as_a_hull_tumbles_sinks_and_speeds_up(tank):
    water = tank()
    barge = water.barge()

    def force(t):
        place = (0, 0, 0.5 - 2.5 * t), turned(200 * t, 130 * t, 300 * t)
        water.call(p.resetBasePositionAndOrientation, barge, *place)
        return wrench(water, barge, (1 + 3 * t, 0, 0))[0]

    # Each pass looks closer at the greatest step of the last. A jump would not shrink.
    times = np.linspace(0, 1, 600)
    for _ in range(3):
        steps = np.linalg.norm(np.diff([force(t) for t in times], axis=0), axis=1)
        times = np.linspace(*times[steps.argmax() :][:2], 100)
    assert 0.0 < steps.max() < 1.0


def test_turning_a_hull_in_its_file_changes_nothing(tank):
    water, mesh, turn = tank(), launch_hull(), turned(40, -70, 115)
    to_file = np.eye(4)
    to_file[:3, :3] = np.reshape(p.getMatrixFromQuaternion(turn), (3, 3)).T
    plain, twisted = (
        water.hull(mesh, 30),
        water.hull(mesh.copy().apply_transform(to_file), 30, (0, 0, 0), turn),
    )
    for velocity in ((2, 0, 0), (-1.5, 0, 0), (1.5, 0.7, 0)):
        expected = wrench(water, plain, velocity)[0]
        assert wrench(water, twisted, velocity)[0] == pytest.approx(
            expected, abs=0.01 * np.abs(expected).max()
        )


def test_it_follows_froudes_scaling_and_the_density(tank):
    water = tank()
    model = drag(water, water.box((2, 1, 0.5), 500), 2.0)
    water.sim.waters = [hydro.Water(density=1200)]
    water.call(p.setGravity, 0, 0, -4.0)
    ship = drag(water, water.box((20, 10, 5), 6e5), 2.0 * np.sqrt(10 * 4.0 / G))
    assert ship == pytest.approx(model * 1000 * 1.2 * 4.0 / G, rel=1e-3)


def test_a_thin_hull_makes_waves_as_the_square_of_its_beam(tank):
    water = tank()
    thin, twice = (drag(water, afloat(water, wigley(2, beam, 0.125))[0], 2.2) for beam in (0.02, 0.04))
    assert twice / thin == pytest.approx(4.0, rel=0.05)


def test_the_draft_that_counts_is_the_present_one(tank):
    water = tank()
    designed = drag(water, afloat(water, wigley(2, 0.2, 0.125, freeboard=0.03))[0], 2.2)
    assert drag(water, afloat(water, wigley(2, 0.2, 0.125, freeboard=0.3))[0], 2.2) == pytest.approx(
        designed, rel=0.06
    )
    assert drag(water, water.hull(wigley(2, 0.2, 0.125), 10, (0, 0, 0.06)), 2.2) < 0.3 * designed


def test_it_acts_at_the_centre_of_buoyancy(tank):
    water = tank()
    force, torque = wrench(water, water.barge(), (2, 0, 0))
    assert torque == pytest.approx(np.cross((0, 0, -0.125), force), abs=1e-6)


def test_a_sphere_is_alike_in_every_direction(tank):
    water, random = tank(), np.random.default_rng(2)
    upright = drag(water, water.sphere(0.15, 500), 1.3)
    for angles in random.uniform(-180, 180, (8, 3)):
        force = wrench(water, water.sphere(0.15, 500, (0, 0, 0), turned(*angles)), (1.3, 0, 0))[0]
        assert force == pytest.approx((-upright, 0, 0), abs=0.05 * upright)


def test_blunt_shapes_gain_no_more_than_about_their_own_drag(tank):
    water = tank()
    shapes = (
        (water.sphere(0.5, 500), np.pi / 8),
        (water.box((1, 1, 1), 500), 0.5),
        (water.box((1, 8, 1), 4000), 4),
    )
    for body, area in shapes:
        speeds = np.sqrt(G) * np.geomspace(0.1, 10, 40)
        coefficients = np.array(
            [drag(water, body, speed) / (0.5 * RHO * speed**2 * area) for speed in speeds]
        )
        assert 0.2 < coefficients.max() < 0.7
        # Kamoliddinov and others (2021) saw a floating sphere's waves between these Froude numbers.
        assert 0.55 < speeds[coefficients.argmax()] / np.sqrt(G) < 1.4


def test_at_planing_speed_only_the_dry_transom_is_left(tank):
    water = tank()
    barge = water.barge()
    assert drag(water, barge, 10 * np.sqrt(2 * G)) == pytest.approx(0.5 * RHO * G * 1.0 * 0.25**2, rel=0.05)


@pytest.mark.parametrize("trim", [0.0, 1.5])
def test_a_transom_drags_only_ahead_and_more_when_trimmed_down(tank, trim):
    water, outline = tank(), [(-1, -0.2), (-1, 0.2), (0.2, -0.2), (0.2, 0.2), (1, 0)]
    punt = trimesh.convex.convex_hull([(x, y, z) for x, y in outline for z in (-0.1, 0.1)])
    body, speed = water.hull(punt, 60, (0, 0, 0), turned(pitch=-trim)), 20.0
    transom = 0.5 * RHO * G * 0.4 * (0.1 + np.radians(trim)) ** 2
    assert drag(water, body, speed) == pytest.approx(transom, rel=0.07)
    assert drag(water, body, -speed) < 0.1 * transom


def test_a_catamaran_is_the_same_with_and_without_its_deck(tank):
    water, hull = tank(), wigley(2, 0.2, 0.125)
    deck = trimesh.creation.box((1.0, 0.6, 0.04)).apply_translation((0, 0, 0.12))
    single, apart, close, decked = (
        drag(water, afloat(water, mesh)[0], 0.47 * np.sqrt(2 * G))
        for mesh in (hull, abreast(hull, 8.0), abreast(hull, 0.6), abreast(hull, 0.6) + deck)
    )
    assert apart == pytest.approx(2 * single, rel=0.06)
    # Insel (1990) measured a residuary resistance 1.5 times that of two hulls alone.
    assert 1.25 < close / (2 * single) < 1.7
    assert decked == pytest.approx(close, rel=0.08)


def test_a_light_hull_thrown_at_a_coarse_step_slows_and_never_reverses(tank):
    water = tank(rate=30)
    body = water.box((0.2, 0.1, 0.05), 0.5, added_mass=None, **ALONE)
    water.launch(body, (1.0, 0, 0))
    speeds = water.run(3.0, lambda: water.velocity(body)[0])
    assert 0.0 < speeds.min() <= speeds[-1] < 0.4
    assert speeds.max() < 1.0


def test_a_small_float_drifts_in_waves_as_it_does_without(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.4, 3.0, ramp=3.0)), rate=120)
    without = [force for force in hydro.DEFAULT_FORCES if force != hydro.WaveResistance()]
    balls = water.sphere(0.05, 500), water.sphere(0.05, 500, (0, 1, 0), forces=without)
    water.run(18.0)
    assert water.position(balls[0])[0] == pytest.approx(water.position(balls[1])[0], rel=0.01)


def test_copies_of_any_mass_share_one_table(tank):
    water, hull, sizes = tank(), hydro.Hull(wigley(2, 0.2, 0.125)), []
    for index in range(5):
        water.hull(hull, 10 + index, (0, index, 0))
        water.run(water.dt)
        sizes.append(water.sim._world.packed.tables.data.size)
    assert sizes[0] == sizes[-1] > 1000
