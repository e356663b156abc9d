"""The pressure under a hull that is held at a pose and a speed."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, spheroid, turned
from scipy.spatial.transform import Rotation
from validation._rigs.wigley import wigley
from validation.planing import Prism

import pybullet_hydro as hydro


def prism(deadrise):
    """Return one of unit beam, with the foot of its transom at the origin."""
    return Prism(1.0, 6.0, deadrise, 1.0, (0, 0), 0.0).mesh()


def held(water, mesh, velocity, *, keel=3.0, trim=4.0, heel=0.0, heading=0.0):
    """Return the report with so much of the keel under water. Torque is about the foot of the transom."""
    place = (0, 0, -keel * np.sin(np.radians(trim))), turned(heel, -trim, heading)
    body = water.hull(mesh, 500, *place, center=(0, 0, 0))
    water.launch(body, velocity)
    return water.sim.report(body)


@pytest.mark.parametrize(("deadrise", "keel", "trim"), [(0, 1.5, 4), (0, 3, 8), (10, 2, 6), (25, 3.5, 6)])
def test_lift_and_its_centre_are_savitskys(tank, deadrise, keel, trim):
    # Savitsky (1964). The mean wet length of a flat plate includes 0.3 beams of pile-up.
    froude, tangents = 4.0, np.tan(np.radians([deadrise, trim]))
    length = keel - tangents[0] / (2 * np.pi * tangents[1]) if deadrise else keel + 0.3
    flat = trim**1.1 * (0.012 * length**0.5 + 0.0055 * length**2.5 / froude**2)
    report = held(tank(), prism(deadrise), (froude * np.sqrt(G), 0, 0), keel=keel, trim=trim)
    lift = report.force[2] / (0.5 * RHO * G * froude**2)
    assert lift == pytest.approx(flat - 0.0065 * deadrise * flat**0.6, rel=0.15)
    center = length * (0.75 - 1 / (5.21 * (froude / length) ** 2 + 2.39))
    assert -report.torque[1] / report.force[2] == pytest.approx(center, rel=0.15)


def test_neither_mesh_nor_file_nor_heading_nor_current_changes_it(tank):
    water, mesh = tank(), prism(15)
    plain = held(water, mesh, (12, 0, 0))
    wrench = np.append(plain.force, plain.torque)

    def assert_alike(report, share, back=np.eye(3)):  # noqa: B008
        found = np.append(back @ report.force, back @ report.torque)
        np.testing.assert_allclose(found, wrench, rtol=share, atol=1e-3 * plain.force[2])

    assert_alike(held(water, mesh.subdivide().subdivide(), (12, 0, 0)), 0.04)
    heading = Rotation.from_euler("z", 130, degrees=True)
    assert_alike(held(water, mesh, heading.apply((12, 0, 0)), heading=130), 1e-6, heading.inv().as_matrix())
    assert_alike(held(tank(hydro.Water(current=(-12, 0, 0))), mesh, (0, 0, 0)), 1e-6)
    in_file, trim = Rotation.from_rotvec([0.5, -0.8, 0.4]), Rotation.from_euler("y", -4, degrees=True)
    drawn = trimesh.Trimesh(in_file.apply(np.array(mesh.vertices)), mesh.faces)
    body = water.hull(drawn, 500, plain.position, (trim * in_file.inv()).as_quat(), center=(0, 0, 0))
    water.launch(body, (12, 0, 0))
    assert_alike(water.sim.report(body), 0.01)


def test_a_cabin_that_tilts_the_principal_axes_changes_little(tank):
    water, mesh = tank(), prism(15)
    cabin = trimesh.creation.box((1.5, 0.8, 1.2)).apply_translation((4.0, 0, 1.1))
    bare, built = (held(water, each, (12, 0, 0)) for each in (mesh, mesh + cabin))
    assert (built.force[2], built.torque[1]) == pytest.approx((bare.force[2], bare.torque[1]), rel=0.05)


def test_two_hulls_abreast_lift_twice_as_much_as_one(tank):
    water, mesh = tank(), prism(10)
    pair = trimesh.util.concatenate([mesh.copy().apply_translation((0, y, 0)) for y in (-1.5, 1.5)])
    bridge = trimesh.creation.box((3, 3, 0.1)).apply_translation((2.5, 0, 0.6))
    one, two = (held(water, each, (12, 0, 0)).force[2] for each in (mesh, pair + bridge))
    assert two == pytest.approx(2 * one, rel=0.05)


def test_a_vee_bottom_rights_a_heel_and_banks_into_a_skid(tank):
    water, mesh = tank(), prism(20)
    assert held(water, mesh, (12, 0, 0), heel=5).components["pressure_suction"][1][0] < 0
    skidding = held(water, mesh, (12, 1, 0))  # To port, as in a turn to starboard.
    assert skidding.force[1] < 0 < skidding.torque[0]


def test_it_never_does_work_on_the_hull(tank):
    water, random = tank(), np.random.default_rng(3)
    body = water.hull(prism(15), 500, center=(2, 0, 0.3))
    for _ in range(300):
        place = (0, 0, random.uniform(0, 0.4)), turned(*random.normal((0, -3, 0), (10, 4, 20)))
        twist = random.normal(((random.uniform(2, 20), 0, 0), (0, 0, 0)), 10 ** random.uniform(-2, 0.3))
        water.call(p.resetBasePositionAndOrientation, body, *place)
        water.launch(body, *twist)
        components = water.sim.report(body).components
        for name in ("friction", "pressure_suction", "wave_resistance"):
            assert np.sum(twist * components[name]) <= 1e-9 * np.abs(twist * components[name]).sum(), name


def test_it_sets_in_with_no_jump(tank):
    water = tank()
    body = water.hull(prism(15), 500, center=(0, 0, 0))

    def lift(share):
        pose = (0, 0, -0.3 + 0.29 * share), turned(8 * share, 1 - 9 * share)
        water.call(p.resetBasePositionAndOrientation, body, *pose)
        water.launch(body, (1 + 12 * share, 0, 0))
        return water.sim.report(body).force[2]

    # Each pass looks closer at the greatest step of the last. A jump would not shrink.
    shares = np.linspace(0, 1, 300)
    for _ in range(3):
        steps = np.abs(np.diff([lift(share) for share in shares]))
        shares = np.linspace(*shares[steps.argmax() :][:2], 50)
    assert 0.0 < steps.max() < 0.5


@pytest.mark.parametrize(
    ("mesh", "depth", "speed"),
    [
        (prism(15), 0.2, 1.5),
        (prism(15), 3.0, 15),
        (trimesh.creation.box(), 0.0, 15),
        (trimesh.creation.icosphere(2), -0.8, 15),
        (spheroid(4, 1), -0.4, 15),
        (wigley(3, 0.3, 0.1875), 0.0, 15),
    ],
    ids=["slow", "submerged", "cube", "ball", "canoe", "wigley"],
)
def test_slow_deep_and_closing_hulls_do_not_plane(tank, mesh, depth, speed):
    """Their friction is that of a hull with no `PressureSuction`, which cannot plane."""
    water, frictions = tank(), []
    for forces in (hydro.DEFAULT_FORCES, [hydro.Friction()]):
        body = water.hull(mesh, 50, (0, 0, -depth), turned(pitch=-3), forces=forces)
        water.launch(body, (speed, 0, 0))
        frictions.append(water.force(body, "friction")[0])
    assert frictions[0] == frictions[1] < 0
