"""Contacts in water, against a dry world, Archimedes and Coulomb."""

import numpy as np
import pybullet as p
import pytest
from rig import RHO, G, turned

ZERO = (0, 0, 0)
CRATE = (0.5, 0.5, 0.3)


def set_all(water, bodies, **settings):
    for body in bodies:
        water.call(p.changeDynamics, body, -1, **settings)


def contact_force(water, body, link=-2):
    return sum(point[9] for point in p.getContactPoints(body, -1, link, -2, water.client))


def slab(water, height, side):
    """Return scenery whose face is at this height, and which lies above it (1) or below it (-1)."""
    return water.box((40, 40, 1), 0, (0, 0, height + side / 2))


def loaded_raft(water, raft_mass=20, crate_mass=200, size=(3, 2, 0.4)):
    height = size[2] / 2 - (raft_mass + crate_mass) / (RHO * size[0] * size[1])
    raft = water.box(size, raft_mass, (0, 0, height))
    return raft, water.box(CRATE, crate_mass, (0, 0, height + size[2] / 2 + CRATE[2] / 2))


def rebound(speeds):
    hit = np.argmin(np.diff(speeds))
    return -speeds[hit + 1] / speeds[hit]


def dry_world(tank, **options):
    water = tank(gravity=0, **options)
    water.sim.detach()
    return water


@pytest.mark.parametrize("density", [2, 100, 500])
@pytest.mark.parametrize("restitution", [0.3, 0.9])
@pytest.mark.parametrize("overshoot", [0.1, 0.9])
def test_a_barge_rebounds_from_a_dock_as_in_a_dry_world(tank, rate, density, restitution, overshoot):
    def run(water, **settings):
        dock = water.box((1, 10, 10), 0, (1.5 + (2 - overshoot) * water.dt, 0, 0))
        barge = water.box((2, 1, 0.5), density, (0, 0, 0.25 - density / 2000), **settings)
        set_all(water, (dock, barge), restitution=restitution**0.5, lateralFriction=0)
        water.launch(barge, (1, 0, 0))
        return rebound(np.r_[1.0, water.run(8 * water.dt, lambda: water.velocity(barge)[0])])

    assert run(tank(rate=rate), forces=()) == pytest.approx(run(dry_world(tank, rate=rate)), abs=0.05)


def colliding_balls(water, densities, restitution, **settings):
    balls = [
        water.sphere(0.2, density, (side * 0.2499, 0, -3), **settings)
        for side, density in zip((-1, 1), densities, strict=True)
    ]
    set_all(water, balls, restitution=restitution**0.5, lateralFriction=0)
    water.launch(balls[0], (1, 0, 0))
    water.run(0.2)
    return np.array([water.velocity(ball)[0] for ball in balls])


@pytest.mark.parametrize("densities", [(2, 2), (2, 8000), (50, 1000), (8000, 8000)])
@pytest.mark.parametrize("substeps", [0, 4])
def test_two_balls_rebound_and_keep_the_momentum_of_their_added_masses(tank, rate, densities, substeps):
    speeds = colliding_balls(tank(rate=rate, gravity=0, substeps=substeps), densities, 0.81, forces=())
    dry = colliding_balls(dry_world(tank, rate=rate, substeps=substeps), densities, 0.81)
    assert np.diff(speeds) == pytest.approx(np.diff(dry), abs=0.05)
    assert np.diff(speeds) == pytest.approx(0.81, abs=0.05)
    masses = np.add(densities, RHO / 2)
    assert masses @ speeds == pytest.approx(masses[0], rel=0.02)


@pytest.mark.parametrize("raft_mass", [4.8, 20, 200])
@pytest.mark.parametrize("substeps", [0, 3])
def test_a_loaded_raft_rests_where_it_was_put(tank, rate, raft_mass, substeps):
    water = tank(rate=rate, substeps=substeps)
    raft, crate = loaded_raft(water, raft_mass)
    start = water.position(raft)[2]
    assert np.abs(water.run(2, lambda: water.position(raft)[2]) - start).max() < 1e-3
    # PyBullet divides the impulse of its last substep by the whole step, in a dry world too.
    assert contact_force(water, crate) * max(substeps, 1) == pytest.approx(200 * G, rel=0.02)


def test_a_loaded_raft_heaves_and_pitches_as_one_body(tank, rate):
    def released(is_one):
        water, z = tank(rate=rate), 0.2 - 220 / 6000 - 0.01
        raft, crate = (
            water.shape(p.GEOM_BOX, halfExtents=np.divide(each, 2)) for each in ((3, 2, 0.4), CRATE)
        )
        if is_one:
            body = water.jointed(
                (20, raft), [(200, crate, -1, p.JOINT_FIXED, ZERO, (0.2, 0, 0.35), ZERO)], (0, 0, z)
            )
        else:
            body, _ = water.body(raft, 20, (0, 0, z)), water.body(crate, 200, (0.2, 0, z + 0.35))
        return water.run(3, lambda: (water.position(body)[2], water.angles(body)[1]))

    got, expected = released(False), released(True)
    assert (np.abs(got - expected).max(axis=0) < 0.05 * np.ptp(expected, axis=0)).all()


@pytest.mark.parametrize("density", [2, 50, 700, 1100, 8000])
def test_a_resting_contact_bears_the_weight_in_water(tank, rate, density):
    """A float rests under a ceiling."""
    water, side = tank(rate=rate), 1 if density < RHO else -1
    slab(water, -3, side)
    crate = water.box(CRATE, density * np.prod(CRATE), (0, 0, -3 - side * 0.15))
    water.run(0.1)
    forces = water.run(0.5, lambda: contact_force(water, crate))
    assert forces == pytest.approx(abs(density - RHO) * np.prod(CRATE) * G, rel=0.02)
    assert water.position(crate) == pytest.approx((0, 0, -3 - side * 0.15), abs=1e-3)


@pytest.mark.parametrize("density", [2, 50, 700, 1100, 8000])
@pytest.mark.parametrize("share", [0.9, 1.5])
def test_a_crate_on_the_seabed_obeys_coulomb_with_its_weight_in_water(tank, rate, density, share):
    water, side, added = tank(rate=rate), 1 if density < RHO else -1, 30.0
    mass, weight = density * np.prod(CRATE), abs(density - RHO) * np.prod(CRATE) * G
    crate = water.box(
        CRATE, mass, (0, 0, -3 - side * 0.15), forces=(), added_mass=np.diag([added] * 3 + [1.0] * 3)
    )
    set_all(water, (slab(water, -3, side), crate), lateralFriction=0.4**0.5)
    water.run(0.2)
    along = np.array([0.6, 0.8, 0])
    water.run(0.5, before=lambda: water.push(crate, share * 0.4 * weight * along))
    expected = 0.5 * max(share - 1, 0) * 0.4 * weight / (mass + added) * along
    assert water.velocity(crate) == pytest.approx(expected, rel=0.05, abs=1e-3)
    points = p.getContactPoints(crate, -1, -2, -2, water.client)
    friction = sum(np.multiply(each[10], each[11]) + np.multiply(each[12], each[13]) for each in points)
    assert np.linalg.norm(friction) == pytest.approx(min(share, 1) * 0.4 * weight, rel=0.05)


@pytest.mark.parametrize("raft_mass", [24, 600])
def test_a_crate_slides_along_a_deck_by_coulombs_law(tank, rate, raft_mass):
    water = tank(rate=rate)
    raft, crate = loaded_raft(water, raft_mass, size=(6, 5, 0.4))
    set_all(water, (raft, crate), lateralFriction=0.2**0.5)
    water.run(0.2)
    water.launch(crate, (2, 0, 0))
    water.run(0.1)
    assert 2 - water.velocity(crate)[0] == pytest.approx(0.1 * 0.2 * G, rel=0.05)


def test_a_soft_contact_gives_as_its_stiffness_says(tank, rate):
    water = tank(rate=rate)
    ball = water.sphere(0.1, 20, (0, 0, -3.1))
    set_all(water, [slab(water, -3, 1)], contactStiffness=4000, contactDamping=100)
    water.run(2)
    assert water.position(ball)[2] + 3.1 == pytest.approx(980 * 4 / 3 * np.pi * 1e-3 * G / 4000, rel=0.03)


@pytest.mark.parametrize("density", [2, 50, 8000])
def test_a_motor_lifts_a_load_that_lies_on_its_link_and_reads_its_weight_in_water(tank, rate, density):
    water, side, up = tank(rate=rate), 1 if density < RHO else -1, (0, 0, 1)
    tray = water.shape(p.GEOM_BOX, halfExtents=(0.4, 0.4, 0.01))
    lift = water.jointed((0, -1), [(RHO * 0.0128, tray, -1, p.JOINT_PRISMATIC, up, ZERO, ZERO)], (0, 0, -3))
    crate = water.box(CRATE, density * np.prod(CRATE), (0, 0, -3 - side * 0.15999))
    water.call(p.setJointMotorControl2, lift, 0, p.VELOCITY_CONTROL, targetVelocity=-side * 0.01, force=1e5)
    water.run(1)
    assert water.velocity(crate)[2] == pytest.approx(-side * 0.01, rel=0.03)
    weight = (density - RHO) * np.prod(CRATE) * G
    assert p.getJointState(lift, 0, water.client)[3] == pytest.approx(weight, rel=0.02)


@pytest.mark.parametrize("density", [2, 50, 8000])
@pytest.mark.parametrize("grip", [0.8, 1.3])
def test_a_gripper_holds_a_block_only_if_its_friction_bears_the_weight_in_water(tank, rate, density, grip):
    water, weight = tank(rate=rate), abs(density - RHO) * 0.002 * G
    finger = water.shape(p.GEOM_BOX, halfExtents=(0.01, 0.1, 0.4))
    links = [
        (0.5, finger, -1, p.JOINT_PRISMATIC, (-side, 0, 0), (0.06 * side, 0, 0), ZERO) for side in (-1, 1)
    ]
    hand = water.jointed((0, -1), links, (0, 0, -3))
    block = water.box((0.1, 0.1, 0.2), density * 0.002, (0, 0, -3))
    set_all(water, [block], lateralFriction=1.0)  # With the fingers' 0.5, two of them bear one's force.
    for joint in (0, 1):
        water.call(p.setJointMotorControl2, hand, joint, p.POSITION_CONTROL, 0.03, force=grip * weight)
    water.run(0.1)
    start = water.position(block)[2]
    water.run(0.2)
    assert (abs(water.position(block)[2] - start) < 1e-3) == (grip > 1)
    if density > 2:  # PyBullet's solver cannot find the force on so light a block, in water or out of it.
        assert contact_force(water, hand, 0) == pytest.approx(grip * weight, rel=0.02 if grip > 1 else 0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_heap_of_light_and_heavy_things_comes_to_rest_on_its_weight_in_water(tank, seed):
    water, random = tank(rate=120), np.random.default_rng(seed)
    floor, weight, bodies = slab(water, -3, -1), 0.0, []
    for level in range(4):
        size, density = random.uniform((0.3, 0.3, 0.1), (0.8, 0.8, 0.2)), random.choice([1500, 2500, 8000])
        place = *random.uniform(-0.1, 0.1, 2), -2.7 + 0.4 * level
        bodies.append(water.box(size, density * size.prod(), place, turned(*random.uniform(-15, 15, 3))))
        weight += (density - RHO) * size.prod() * G
    set_all(water, [floor, *bodies], lateralFriction=1.0)  # Else one may slide slowly off for a long time.
    water.run(8)
    assert max(np.linalg.norm(water.velocity(body)) for body in bodies) < 2e-3
    assert water.run(0.2, lambda: contact_force(water, floor)).mean() == pytest.approx(weight, rel=0.02)


@pytest.mark.parametrize("density", [10, 2000])
def test_a_rolling_ball_presses_with_its_weight_in_water(tank, rate, density):
    water, side = tank(rate=rate), 1 if density < RHO else -1
    slab(water, -3, side)
    ball = water.sphere(0.2, density, (0, 0, -3 - side * 0.19999), forces=())
    water.launch(ball, (1, 0, 0), (0, -5 * side, 0))
    water.run(0.5)
    assert contact_force(water, ball) == pytest.approx(
        abs(density - RHO) * 4 / 3 * np.pi * 0.008 * G, rel=0.02
    )


def test_a_dry_cargo_does_not_brake_its_raft_by_pybullets_damping(tank):
    water = tank(rate=60)
    raft, crate = loaded_raft(water)
    water.sim.add(raft, forces=())
    set_all(water, [crate], linearDamping=0.04)
    for body in (raft, crate):
        water.launch(body, (1, 0, 0))
    water.run(3)
    assert water.velocity(raft)[0] == pytest.approx(1, rel=0.01)
