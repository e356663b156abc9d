"""The solid that floats is the one that the user means."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from harbour import (
    BARGE,
    TILT,
    UPRIGHT,
    G,
    barge,
    box,
    chain,
    cuboid,
    heard,
    height,
    raft,
    run,
    state,
    tub,
    turn,
)
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

pytestmark = pytest.mark.filterwarnings("ignore:.*(repair|closed|changed).*:pybullet_hydro.HydroWarning")
CUBE = (1.0, 1.0, 1.0)
DEEP = (0, 0, -5)


def settle(sim, body, seconds=15):
    """Water takes long to still a roll, so this adds damping, which moves no equilibrium."""
    mass, _, inertia = p.getDynamicsInfo(body, -1)[:3]
    sim.add(
        body, forces=[*hydro.DEFAULT_FORCES, hydro.Damping(linear=[4 * mass] * 3 + [4 * min(inertia)] * 3)]
    )
    p.setTimeStep(1 / 60)
    run(60 * seconds)


def test_a_catamaran_in_a_urdf_keeps_its_gap(tmp_path):
    floats = [cuboid((2.0, 0.2, 0.3), (0, y, 0)) for y in (-0.5, 0.5)]
    trimesh.util.concatenate(floats).export(tmp_path / "floats.stl")
    (tmp_path / "cat.urdf").write_text("""<robot name="cat">
<link name="hull">
<inertial><mass value="80"/><inertia ixx="20" iyy="27" izz="47" ixy="0" ixz="0" iyz="0"/></inertial>
<collision><geometry><mesh filename="floats.stl"/></geometry></collision>
</link>
</robot>""")
    body = p.loadURDF(str(tmp_path / "cat.urdf"), (0, 0, 0.1))
    hydro.attach()
    run(2400)
    assert 0.15 - height(body) == pytest.approx(0.1, abs=1e-3)


def deckless():
    mesh = cuboid(BARGE)
    mesh.update_faces(mesh.face_normals[:, 2] < 0.5)
    return mesh


@pytest.mark.parametrize("hull", [deckless, tub, lambda: hydro.Hull(cuboid((2000, 1000, 500)), scale=0.001)])
def test_a_barge_floats_at_its_draft_however_it_is_drawn(hull):
    with heard():
        body = hydro.spawn(hull(), mass=500, position=(0, 0, 0.05))
    sim = hydro.attach()
    settle(sim, body)
    assert 0.25 - sim.report(body).position[2] == pytest.approx(0.25, abs=1e-4)


def test_shapes_that_overlap_in_a_link_count_once():
    shape = p.createCollisionShapeArray(
        [p.GEOM_BOX] * 2, halfExtents=[(0.5, 0.5, 0.5)] * 2, collisionFramePositions=[(0, 0, 0), (0.5, 0, 0)]
    )
    report = hydro.attach().report(p.createMultiBody(100, shape, basePosition=DEEP))
    assert (report.volume, report.wetted_area) == pytest.approx((1.5, 8.0))


def test_links_that_overlap_across_a_fixed_joint_count_once():
    sim, body = (
        hydro.attach(),
        chain([CUBE, CUBE, (0.2, 0.2, 0.2)], [50] * 3, [(0.5, 0, 0), (0, 0, 0)], position=DEEP),
    )
    report = sim.report(body)
    assert (report.volume, report.wetted_area) == pytest.approx((1.5, 8.0), rel=1e-6)
    assert [sim.report(body, link).volume for link in (-1, 0, 1)] == pytest.approx([1.0, 0.5, 0.0])


@pytest.mark.parametrize("joint", [p.JOINT_FIXED, p.JOINT_REVOLUTE, p.JOINT_PRISMATIC])
def test_a_link_buried_in_another_feels_no_drag_and_carries_no_water(joint):
    sim = hydro.attach()
    bodies = (
        chain([CUBE, (0.5, 0.5, 0.5)], [900, 100], [(0, 0, 0)], joint=joint, position=DEEP),
        box(CUBE, 1000, DEEP),
    )
    for body in bodies:
        p.resetBaseVelocity(body, (2, 1, 0))
    nested, bare = (sim.report(body) for body in bodies)
    assert nested.wetted_area == pytest.approx(6.0)
    for name in ("friction", "pressure_suction", "added_mass"):
        np.testing.assert_allclose(nested.components[name], bare.components[name], atol=1e-6)
    p.removeBody(bodies[1])
    p.resetBaseVelocity(bodies[0], (0, 0, 0))
    p.applyExternalForce(bodies[0], -1, (1000, 0, 0), (0, 0, 0), p.LINK_FRAME)
    p.stepSimulation()
    assert 1000 / (240 * state(bodies[0])[7]) == pytest.approx(1000 + 640, rel=0.02)  # A cube carries 0.64.


@pytest.mark.parametrize("form", ["path", "trimesh", "hull"])
def test_a_given_mesh_lies_in_the_link_frame(tmp_path, form):
    mesh = cuboid((1, 1, 2), (1, 0, 0))
    mesh.export(tmp_path / "true.stl")
    sim = hydro.attach()
    body = barge(
        DEEP, turn("z", 90), baseInertialFramePosition=(0.3, 0.2, 0.1), baseInertialFrameOrientation=TILT
    )
    sim.add(body, mesh={"path": tmp_path / "true.stl", "trimesh": mesh, "hull": hydro.Hull(mesh)}[form])
    sim.add(body, forces=())  # No mesh keeps the one that is known.
    report = sim.report(body)
    assert report.volume == pytest.approx(2.0)
    np.testing.assert_allclose(report.center_of_buoyancy, (0, 1, -5), atol=1e-6)


def test_a_mesh_stands_for_a_whole_body_or_for_one_link():
    sim, whole, single = hydro.attach(), raft(DEEP), raft((0, 5, -5))
    sim.add(whole, mesh=cuboid(CUBE))
    sim.add(single, 0, mesh=cuboid((0.2, 0.2, 0.2)))
    assert [sim.report(whole, link).volume for link in (None, -1, 0)] == pytest.approx([1.0, 1.0, 0.0])
    assert [sim.report(single, link).volume for link in (None, -1, 0)] == pytest.approx([0.258, 0.125, 0.008])


def test_max_triangles_reduces_a_mesh():
    sim, body, counts = hydro.attach(), barge(DEEP), []
    count = lambda state: counts.append(len(state.areas)) or np.zeros((2, 3))  # noqa: E731
    for limit in (None, 400):
        with heard():
            sim.add(
                body, mesh=trimesh.creation.icosphere(3), max_triangles=limit, forces=[count], added_mass=None
            )
        sim.report(body)
    assert counts[0] == 1280
    assert counts[1] <= 400


@pytest.mark.parametrize("joint", [None, p.JOINT_FIXED, p.JOINT_REVOLUTE])
def test_a_given_volume_and_centre_act_once_and_leave_the_drag(joint):
    sim = hydro.attach()
    frame = {"baseInertialFrameOrientation": TILT}
    body = (
        box(CUBE, 187.5, DEEP, turn("z", 90), **frame)
        if joint is None
        else raft(DEEP, joint, orientation=turn("z", 90))
    )
    p.resetBaseVelocity(body, (1, 0, 0))
    before = sim.report(body)
    sim.add(body, displaced_volume=0.2, buoyancy_center=(0.1, 0, 0.05))
    after = sim.report(body)
    assert after.volume == pytest.approx(0.2)
    np.testing.assert_allclose(after.center_of_buoyancy, (0, 0.1, -4.95), atol=1e-6)
    np.testing.assert_allclose(after.components["buoyancy"], [(0, 0, 200 * G), (20 * G, 0, 0)], atol=1e-3)
    assert after.wetted_area == pytest.approx(before.wetted_area)
    assert after.force[0] == pytest.approx(before.force[0], rel=0.02)


def test_one_links_volume_leaves_the_others():
    sim, body = hydro.attach(), raft(DEEP, p.JOINT_FIXED)
    sim.add(body, 0, displaced_volume=0.01, buoyancy_center=(0, 0.1, 0))
    assert sim.report(body).volume == pytest.approx(0.26)
    np.testing.assert_allclose(sim.report(body, 0).center_of_buoyancy, (0.7, 0.1, -5), atol=1e-6)


def test_a_flooding_frame_displaces_its_share_when_half_under():
    sim, body = hydro.attach(), barge(mass=10)
    sim.add(body, displaced_volume=0.02)
    run(100)
    assert sim.report(body).volume == pytest.approx(0.01)
    assert height(body) == pytest.approx(0.0, abs=1e-9)


def test_an_open_boat_stays_swamped_until_reset():
    def volume_at(depth):
        p.resetBasePositionAndOrientation(body, (0, 0, -depth), UPRIGHT)
        p.stepSimulation()
        p.resetBasePositionAndOrientation(body, (0, 0, 0), UPRIGHT)
        return sim.report(body).volume

    sim, body = hydro.attach(), hydro.spawn(tub(), mass=500)
    walls = 1.0 - 1.98 * 0.98 * 0.49
    assert volume_at(0.24) == pytest.approx(0.5)
    afloat = sim.save()
    p.resetBasePositionAndOrientation(body, DEEP, UPRIGHT)
    assert sim.report(body).volume == pytest.approx(walls, rel=1e-3)
    assert volume_at(0.0) == pytest.approx(0.5)  # The report did not swamp it.
    assert volume_at(0.26) < walls
    swamped = sim.save()
    sim.add(body, forces=())
    sim.waters = hydro.Water(hydro.Waves.regular(0.001, 1.0))
    assert volume_at(0.0) < walls
    sim.waters = hydro.Water()
    sim.restore(afloat)
    assert volume_at(0.0) == pytest.approx(0.5)
    sim.restore(swamped)
    assert volume_at(0.0) < walls
    sim.reset(body)
    assert volume_at(0.0) == pytest.approx(0.5)


def test_an_open_boat_that_heels_its_rim_under_sinks():
    hydro.attach()
    dry, shipped = (
        hydro.spawn(tub(), mass=500, position=(0, angle, 0), orientation=turn("x", angle))
        for angle in (20, 35)
    )
    run(720)
    assert height(dry) > -0.1 > -2.0 > height(shipped)


@pytest.mark.parametrize(
    ("size", "mass", "center", "degrees"),
    [
        ((4.0, 1.0, 1.0), 2000, (0, 0, 0), 45.0),
        # Wall-sided: tan^2 = -2 GM / BM, with BM = 1 / 3 and GM = -0.0167.
        (BARGE, 500, (0, 0, 0.225), np.degrees(np.arctan(np.sqrt(0.1)))),
    ],
)
def test_an_unstable_hull_finds_the_heel_that_hydrostatics_gives(size, mass, center, degrees):
    body = hydro.spawn(cuboid(size), mass=mass, center_of_mass=center, orientation=turn("x", 2))
    sim = hydro.attach()
    settle(sim, body, 60)
    heel = Rotation.from_quat(sim.report(body).orientation).as_euler("xyz")[0]
    assert np.degrees(heel) == pytest.approx(degrees, abs=0.05)
    assert hydro.hydrostatics(cuboid(size), mass=mass, center_of_mass=center).heel == pytest.approx(
        heel, abs=1e-3
    )


def test_a_square_log_floats_edge_down_with_default_forces():
    body = box((4.0, 1.0, 1.0), 2000, orientation=turn("x", 2))
    hydro.attach()
    p.setTimeStep(1 / 60)
    run(60 * 120)
    assert abs(Rotation.from_quat(state(body)[3:7]).as_euler("xyz", degrees=True)[0]) == pytest.approx(
        45, abs=2
    )
