"""What lies in a larger link, or in an open boat, feels no water until it comes out."""

import numpy as np
import pybullet as p
import pytest
import shape_models as m
import trimesh
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro
from pybullet_hydro.bullet.shapes.link_poses import read_joints, world_placements
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.geometry.booleans import difference, union
from pybullet_hydro.geometry.primitives import box

HULL, BOARD = (0.6, 0.3, 0.3), (0.4, 0.02, 0.2)
BOARD_VOLUME = np.prod(BOARD)


@pytest.fixture
def sim():
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -10)
    with hydro.attach() as attached:
        yield attached
    p.disconnect(client)


def block(*size):
    return p.createCollisionShape(p.GEOM_BOX, halfExtents=0.5 * np.array(size))


def robot(hull, mass, z, *links):
    """Each link is its shape, mass, joint, axis, the joint's place on the hull, and its centre from there."""
    shapes, masses, kinds, axes, places, centers = zip(*links, strict=True)
    upright = [(0, 0, 0, 1)] * len(links)
    return p.createMultiBody(
        mass, hull, -1, (0, 0, z),
        linkMasses=masses, linkCollisionShapeIndices=shapes, linkVisualShapeIndices=[-1] * len(links),
        linkPositions=places, linkOrientations=upright, linkInertialFramePositions=centers,
        linkInertialFrameOrientations=upright, linkParentIndices=[0] * len(links), linkJointTypes=kinds,
        linkJointAxis=axes,
    )  # fmt: skip


def keel_boat(z=-5.0, mass=50.0, drop=0.0):
    """Its board is `drop` below the hull's middle with the joint at zero."""
    return robot(
        block(*HULL), mass, z, (block(*BOARD), 1, p.JOINT_PRISMATIC, (0, 0, -1), (0, 0, -drop), (0, 0, 0))
    )


def run(seconds, step=1 / 240):
    for _ in range(round(seconds / step)):
        p.stepSimulation()


@pytest.mark.parametrize("drop", [0.0, 0.1, 0.4], ids=["drawn stowed", "drawn partly out", "drawn out"])
def test_a_board_gains_volume_and_drag_in_proportion_as_it_comes_out(sim, drop):
    boat, found = keel_boat(drop=drop), []
    outs = np.linspace(-0.04, 0.24, 57)
    for out in outs:
        p.resetJointState(boat, 0, out + 0.05 - drop)
        p.resetBaseVelocity(boat, (0, 1, 0))
        report = sim.report(boat, 0)
        found.append((report.volume / BOARD_VOLUME, -report.force[1]))
    volumes, drags = np.transpose(found)
    shares = np.clip(outs / BOARD[2], 0, 1)

    np.testing.assert_allclose(volumes, shares, atol=0.005)
    assert drags[-1] == pytest.approx(500 * 1.18 * 0.08, rel=0.1)  # Hoerner's plate.
    np.testing.assert_allclose(drags / drags[-1], shares, atol=0.04)
    assert not drags[outs < -1e-9].any()


def test_the_loads_act_on_the_part_that_is_out(sim):
    boat = keel_boat()
    p.resetJointState(boat, 0, 0.15)  # Half out, so that the free half's centre is 0.05 below the board's.
    p.resetBaseVelocity(boat, (0, 1, 0))
    report = sim.report(boat, 0)
    assert report.center_of_buoyancy[2] == pytest.approx(-5.2, abs=0.002)
    assert report.torque[0] / report.force[1] == pytest.approx(0.05, abs=0.006)


def test_a_stowed_link_moves_the_body_as_its_mass_alone_would(sim):
    ends = []
    for shape in (block(0.2, 0.2, 0.2), -1):
        body = robot(block(*HULL), 26, 0.1, (shape, 1, p.JOINT_PRISMATIC, (1, 0, 0), (0.1, 0, 0), (0, 0, 0)))
        p.changeDynamics(body, 0, localInertiaDiagonal=(0.01,) * 3)
        run(1)
        ends.append(np.hstack(p.getBasePositionAndOrientation(body)))
        p.removeBody(body)
    np.testing.assert_allclose(*ends, atol=1e-6)


@pytest.mark.parametrize("z", [-5.0, -0.05, 0.05])
def test_a_jointed_body_displaces_the_union_of_its_links_in_any_pose(sim, z):
    random = np.random.default_rng(3)
    ball = p.createCollisionShape(p.GEOM_SPHERE, radius=0.13)
    rod = p.createCollisionShape(p.GEOM_CAPSULE, radius=0.07, height=0.4)
    body = robot(
        p.createCollisionShape(p.GEOM_CYLINDER, radius=0.2, height=0.4), 30, z,
        (block(0.4, 0.2, 0.1), 1, p.JOINT_REVOLUTE, (0, 1, 0), (0.2, 0, 0), (0, 0, 0)),
        (ball, 1, p.JOINT_PRISMATIC, (0, 0.1, 0), (0, 0.1, 0.1), (0, 0, 0)),
        (rod, 1, p.JOINT_REVOLUTE, (1, 0, 0), (-0.17, -0.05, 0), (0, 0, 0)),
    )  # fmt: skip
    shapes, air = read_shapes(0, body), box((9, 9, 9)).transformed(np.eye(3), np.array([0, 0, 4.5]))
    for turn in Rotation.random(12, random):
        p.resetBasePositionAndOrientation(body, (0, 0, z), turn.as_quat())
        for joint in range(3):
            p.resetJointState(body, joint, random.uniform(-3, 3))
        places = world_placements(0, body, read_joints(0, body))
        wet = difference(union(places[k].solid(shape.solid) for k, shape in shapes.items()), [air])
        report = sim.report(body)
        assert report.volume == pytest.approx(wet.volume, rel=0.02)
        np.testing.assert_allclose(report.center_of_buoyancy, wet.centroid, atol=0.004)


def test_a_hinged_board_swings_out_of_its_hull(sim, tmp_path):
    board = m.link("b", m.collision(m.box(0.4, 0.02, 0.1), (0.2, 0, 0)))
    hinge = m.joint("revolute", "a", "b", (-0.2, 0, -0.05)).replace("0 0.6 0.8", "0 1 0")
    boat = m.load_urdf(
        tmp_path, m.link("a", m.collision(m.box(*HULL)), mass=50), board, hinge, basePosition=(0, 0, -5)
    )
    assert sim.report(boat, 0).wetted_area == 0.0
    p.resetJointState(boat, 0, np.pi / 2)
    assert sim.report(boat, 0).volume == pytest.approx(0.3 * 0.02 * 0.1, rel=0.02)
    assert sim.report(boat, 0).wetted_area == pytest.approx(0.3 * 0.24 + 0.002, rel=0.03)


def test_a_given_volume_holds_wherever_the_links_are(sim):
    boat = keel_boat()
    sim.add(boat, displaced_volume=0.05)
    for position in (0.0, 0.3):
        p.resetJointState(boat, 0, position)
        assert sim.report(boat).volume == pytest.approx(0.05)


def test_the_wind_reaches_a_mast_whose_foot_is_stepped_below_the_waterline(sim):
    boat = robot(
        block(*HULL), 25, 0, (block(0.05, 0.05, 2), 1, p.JOINT_PRISMATIC, (0, 0, 1), (0, 0, 0.9), (0, 0, 0))
    )
    sim.add(boat, air=hydro.Air(wind=(10, 0, 0)))
    stepped = sim.report(boat, 0)
    p.resetJointState(boat, 0, 1.0)
    assert stepped.volume == 0.0
    assert stepped.force[0] == pytest.approx(1.75 / 2 * sim.report(boat, 0).force[0], rel=0.05)


@pytest.mark.parametrize("seed", [1, 2, 4, 11])
def test_a_loose_link_that_passes_in_and_out_of_a_floating_hull_comes_to_rest(sim, seed):
    """With buoyancy alone, and no pressure on the cut, each of these goes on swinging at 0.06 to 0.25 m/s."""
    p.setTimeStep(1 / 60)
    random, kind = np.random.default_rng(seed), (p.JOINT_PRISMATIC, p.JOINT_REVOLUTE)[seed % 2]
    axis, center = random.normal(size=3), (0.15, 0, 0)
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.1), collisionFramePosition=center)
    mass, link_mass, place = random.uniform(10, 110), random.uniform(1, 20), random.uniform(-0.15, 0.15, 3)
    boat = robot(
        block(0.8, 0.6, 0.3), mass, 0.1, (shape, link_mass, kind, axis / np.linalg.norm(axis), place, center)
    )
    if kind == p.JOINT_PRISMATIC:
        p.changeDynamics(boat, 0, jointLowerLimit=-0.4, jointUpperLimit=0.4)
    p.setJointMotorControl2(boat, 0, p.VELOCITY_CONTROL, force=0)
    run(40, 1 / 60)
    for _ in range(300):
        p.stepSimulation()
        assert np.linalg.norm(p.getLinkState(boat, 0, 1)[6]) < 0.04


@pytest.mark.parametrize("z", [-50.0, -0.2, 0.0])
@pytest.mark.parametrize("height", [0.3, 0.6])
def test_buoyancy_does_not_turn_a_wheel_that_is_half_in_a_hull(sim, z, height):
    """The pressure on its rim passes through its axle. The buoyancy of its free half alone has 2 N m."""
    p.setTimeStep(1 / 60)
    wheel = p.createCollisionShape(
        p.GEOM_CYLINDER, radius=0.15, height=0.1, collisionFrameOrientation=(0.5**0.5, 0, 0, 0.5**0.5)
    )
    body = robot(
        block(0.8, 0.6, height), 0, z, (wheel, 5, p.JOINT_REVOLUTE, (0, 1, 0), (0.4, 0, 0), (0, 0, 0))
    )
    p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, force=0)
    run(10, 1 / 60)
    assert abs(p.getJointState(body, 0)[0]) < 1.0


@pytest.mark.parametrize("spin", [-70.0, -30.0, 30.0, 70.0])
def test_nor_does_it_drive_one_that_spins_too_fast_for_the_step(sim, spin):
    p.setTimeStep(1 / 60)
    wheel = p.createCollisionShape(
        p.GEOM_CYLINDER, radius=0.15, height=0.1, collisionFrameOrientation=(0.5**0.5, 0, 0, 0.5**0.5)
    )
    body = robot(block(0.8, 0.6, 0.6), 0, -5, (wheel, 5, p.JOINT_REVOLUTE, (0, 1, 0), (0.4, 0, 0), (0, 0, 0)))
    p.setJointMotorControl2(body, 0, p.VELOCITY_CONTROL, force=0)
    p.resetJointState(body, 0, 0, spin)
    run(20, 1 / 60)
    assert abs(p.getJointState(body, 0)[1]) < 0.2 * abs(spin)


def test_the_depth_does_not_jam_a_keel(sim):
    """At 100 m the whole pressure on its end would be 8,000 N."""
    boat = keel_boat(z=-100, mass=53)
    p.setJointMotorControl2(boat, 0, p.POSITION_CONTROL, targetPosition=0.3, force=20, maxVelocity=0.3)
    run(2)
    assert p.getJointState(boat, 0)[0] == pytest.approx(0.3, abs=1e-3)


def test_no_pressure_of_a_dive_pushes_a_keel_out_in_the_air(sim):
    """Its motor then bears just its weight. The head of a dive would add 35 N."""
    boat = robot(
        block(*HULL), 0, -5, (block(*BOARD), 1, p.JOINT_PRISMATIC, (0, 0, -1), (0, 0, -0.15), (0, 0, 0))
    )
    sim.mount(boat, hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=1))  # It stays driven.
    p.setJointMotorControl2(boat, 0, p.VELOCITY_CONTROL, force=1000)
    for height in np.linspace(-5, 1, 121):
        sim.waters = [hydro.Water(surface=-5 - height)]
        run(2 / 240)
    assert p.getJointState(boat, 0)[3] == pytest.approx(-10, abs=0.1)


def open_boat():
    walls = trimesh.boolean.difference(
        [
            trimesh.creation.box((2, 1, 0.5)),
            trimesh.creation.box((1.96, 0.96, 0.5)).apply_translation((0, 0, 0.02)),
        ]
    )
    return hydro.spawn(
        hydro.Hull(walls, open_top=True), mass=400, center_of_mass=(0, 0, -0.2), position=(0, 0, 0.025)
    )


def test_cargo_is_dry_until_its_boat_is_swamped(sim):
    boat, crate = open_boat(), p.createMultiBody(50, block(0.8, 0.5, 0.2), -1, (0, 0, -0.105))
    p.setCollisionFilterPair(boat, crate, -1, -1, 0)
    p.createConstraint(boat, -1, crate, -1, p.JOINT_FIXED, (0, 0, 0), (0, 0, 0.07), (0, 0, 0))
    run(1)
    assert sim.report(boat).volume == pytest.approx(0.45, rel=1e-3)
    assert sim.report(crate).volume == 0.0

    for _ in range(240):
        p.applyExternalForce(boat, -1, (0, 0, -2e4), (0, 0, 0), p.LINK_FRAME)
        p.stepSimulation()
    assert sim.report(crate).volume == pytest.approx(0.08)


def test_a_report_follows_a_boat_that_is_moved_or_removed(sim):
    boat, crate = open_boat(), p.createMultiBody(50, block(0.8, 0.5, 0.2), -1, (0, 0, -0.105))
    assert sim.report(crate).volume == 0.0
    p.resetBasePositionAndOrientation(boat, (1, 0, -0.175), (0, 0, 0, 1))
    assert sim.report(crate).volume == pytest.approx(0.04, rel=0.01)
    p.removeBody(boat)
    assert sim.report(crate).volume == pytest.approx(0.08)


def test_a_saved_state_replays_while_a_board_goes_down(sim):
    boat = keel_boat(z=0.3, mass=20)
    p.setJointMotorControl2(boat, 0, p.VELOCITY_CONTROL, targetVelocity=0.3, force=500)
    run(0.4)
    bullet, water, ends = p.saveState(), sim.save(), []
    for _ in range(2):
        p.restoreState(bullet)
        sim.restore(water)
        run(0.4)
        ends.append(np.hstack(p.getBasePositionAndOrientation(boat)))
    np.testing.assert_allclose(*ends, atol=1e-9)
