"""The same body, described another way, feels the same force."""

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
    box_shape,
    chain,
    cuboid,
    raft,
    run,
    state,
    swell,
    turn,
)
from scipy.spatial.transform import Rotation

import pybullet_hydro as hydro

HEEL = Rotation.from_euler("x", 10, degrees=True)


def plain():
    return barge(orientation=HEEL.as_quat())


def offset():
    shape, shift = box_shape(BARGE, collisionFramePosition=(1, 2, 3)), (1, 2, 3)
    return p.createMultiBody(500, shape, -1, -HEEL.apply(shift), HEEL.as_quat(), shift)


def rotated_inertial_frame():
    return barge(orientation=HEEL.as_quat(), baseInertialFrameOrientation=TILT)


def yawed_in_its_file():
    return box(
        (1.0, 2.0, 0.5), 500, orientation=(HEEL * Rotation.from_euler("z", 90, degrees=True)).as_quat()
    )


def child_link():
    return chain([None, BARGE], [1e-3, 500], [(0, 0, 0)], orientation=HEEL.as_quat())


def far_away():
    return barge((1e4, -1e4, 0), HEEL.as_quat())


def maximal():
    return barge(orientation=HEEL.as_quat(), useMaximalCoordinates=True)


def fixed():
    return barge(orientation=HEEL.as_quat(), mass=0)


@pytest.mark.parametrize(
    "build", [plain, offset, rotated_inertial_frame, yawed_in_its_file, child_link, far_away, maximal, fixed]
)
def test_a_heeled_barge_rights_itself_with_the_wall_sided_moment(build):
    report = hydro.attach().report(build())
    np.testing.assert_allclose(report.force, (0, 0, 4905), atol=1e-3)
    np.testing.assert_allclose(report.torque, (-181.86, 0, 0), atol=0.01)
    assert report.volume == pytest.approx(0.5)
    assert report.wetted_area == pytest.approx(3.5)


def test_a_cylinder_laid_flat_by_its_shape_lifts_below_its_axis():
    shape = p.createCollisionShape(
        p.GEOM_CYLINDER, radius=0.25, height=2, collisionFrameOrientation=turn("y", 90)
    )
    report = hydro.attach().report(p.createMultiBody(196.35, shape))
    assert report.force[2] == pytest.approx(1926.2, rel=1e-3)
    np.testing.assert_allclose(report.center_of_buoyancy, (0, 0, -0.1061), atol=3e-4)


@pytest.mark.parametrize("scale", [(2, 3, 0.5), (-2, 3, 0.5)])
def test_a_scaled_or_mirrored_mesh_lifts_its_volume(tmp_path, scale):
    cuboid((1, 1, 1)).export(tmp_path / "cube.obj")
    shape = p.createCollisionShape(p.GEOM_MESH, fileName=str(tmp_path / "cube.obj"), meshScale=scale)
    body = p.createMultiBody(100, shape, basePosition=(0, 0, -5))
    assert hydro.attach().report(body).force[2] == pytest.approx(29430, rel=1e-6)


def test_a_cone_lifts_a_quarter_up_from_its_base():
    body = hydro.spawn(
        trimesh.creation.cone(0.5, 1.0), mass=100, center_of_mass=(0, 0, 0.1), position=(0, 0, -5)
    )
    np.testing.assert_allclose(hydro.attach().report(body).center_of_buoyancy, (0, 0, -4.75), atol=1e-9)


def test_a_top_heavy_cube_under_water_is_overturned():
    body = box((1, 1, 1), 1000, (0, 0, -5), HEEL.as_quat(), baseInertialFramePosition=(0, 0, 0.1))
    np.testing.assert_allclose(hydro.attach().report(body).torque, (170.35, 0, 0), atol=0.01)


def test_a_report_gives_the_link_frame_and_the_velocity_through_the_water():
    frame = {"baseInertialFramePosition": (0.3, 0.1, 0), "baseInertialFrameOrientation": turn("z", 40)}
    body = barge((1, 2, -3), TILT, **frame)
    p.resetBaseVelocity(body, (1, 0, 0))
    report = hydro.attach(hydro.Water(current=(0, 0.5, 0))).report(body)
    np.testing.assert_allclose(report.position, (1, 2, -3), atol=1e-6)
    assert abs(report.orientation @ TILT) == pytest.approx(1.0)
    np.testing.assert_allclose(report.relative_velocity, (1, -0.5, 0), atol=1e-9)
    assert {"buoyancy", "wave_pressure", "added_mass", "friction", "pressure_suction"} < set(
        report.components
    )
    np.testing.assert_allclose(
        np.sum(list(report.components.values()), axis=0), (report.force, report.torque)
    )


@pytest.mark.parametrize("is_maximal", [False, True])
def test_a_y_up_world_is_the_z_up_one_turned(is_maximal):
    def path(up, to_world):
        p.resetSimulation()
        p.setGravity(*to_world.apply((0, 0, -G)).round(9))
        start = (to_world * Rotation.from_quat(TILT)).as_quat()
        body = barge(to_world.apply((1, 2, 0.2)), start, useMaximalCoordinates=is_maximal)
        waves = hydro.Waves.regular(0.2, 2.0, direction=0.4)
        with hydro.attach(hydro.Water(waves, current=to_world.apply((0.3, 0.1, 0)), up=up)) as sim:
            sim.add(
                body, forces=[*hydro.DEFAULT_FORCES, lambda s: (-s.areas @ s.relative_velocities, s.position)]
            )
            for _ in range(120):
                p.applyExternalForce(
                    body, -1, to_world.apply((90, 0, 0)), to_world.apply((1, 3, 0)), p.WORLD_FRAME
                )
                p.applyExternalTorque(body, -1, (0, 0, 40), p.LINK_FRAME)
                p.stepSimulation()
            report = sim.report(body)
        vectors = (
            report.position,
            report.center_of_buoyancy,
            report.relative_velocity,
            report.force,
            report.torque,
        )
        return to_world.inv().apply(vectors)

    y_up = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    np.testing.assert_allclose(path("y", y_up), path("z", Rotation.identity()), rtol=1e-4, atol=1e-5)


def test_a_bare_attach_takes_the_up_axis_from_gravity_set_later():
    p.setGravity(0, 0, 0)
    sim, body = hydro.attach(), box((2, 0.5, 1), 500)
    p.setGravity(0, -G, 0)
    assert sim.waters[0].up == "y"
    sim.add(body, waters=hydro.Water(up="y"))
    run(10)
    np.testing.assert_allclose(sim.report(body).force, (0, 4905, 0), atol=1e-6)


def test_maximal_coordinates_move_as_a_multibody_does():
    hydro.attach()
    bodies = [barge((0, 5 * k, 0.2), turn("x", 20), useMaximalCoordinates=bool(k)) for k in (0, 1)]
    run(240)
    np.testing.assert_allclose(state(bodies[0])[2:], state(bodies[1])[2:], atol=1e-6)


def test_a_fixed_pile_feels_the_current_as_a_free_one_does():
    sim = hydro.attach(hydro.Water(current=(1, 0, 0)))
    shape = p.createCollisionShape(p.GEOM_SPHERE, radius=0.25)
    free = p.createMultiBody(10, shape, basePosition=(0, 0, -5))
    wanted = sim.report(free).components["pressure_suction"][0]
    pile = p.createMultiBody(
        0, shape, -1, (0, 5, -5), linkMasses=[1], linkCollisionShapeIndices=[shape],
        linkVisualShapeIndices=[-1], linkPositions=[(0, 2, 0)], linkOrientations=[UPRIGHT],
        linkInertialFramePositions=[(0, 0, 0)], linkInertialFrameOrientations=[UPRIGHT],
        linkParentIndices=[0], linkJointTypes=[p.JOINT_REVOLUTE], linkJointAxis=[(0, 0, 1)],
    )  # fmt: skip
    run(20)
    np.testing.assert_allclose(sim.report(pile, -1).components["pressure_suction"][0], wanted, atol=0.1)


def touching():
    return chain([(1, 1, 0.5)] * 3, [150] * 3, [(0.8, 0, 0), (0, 0.9, 0.1)], position=(0, 0, 0.3))


@pytest.mark.parametrize("build", [raft, touching, lambda: raft(joint=p.JOINT_FIXED)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"added_mass": [50] * 6, "forces": [hydro.Friction(), hydro.Damping(linear=[30] * 6)]},
        {
            "displaced_volume": 0.6,
            "buoyancy_center": (0.1, 0, 0),
            "forces": [lambda s: (s.velocity, s.position)],
        },
    ],
)
def test_the_links_reports_add_up_to_the_bodys(build, options):
    sim, body = hydro.attach(swell()), build()
    sim.add(body, **options)
    p.resetBaseVelocity(body, (1, 0.3, -0.5), (0.2, 0, 0.3))
    run(60)
    whole, links = sim.report(body), [sim.report(body, link) for link in (-1, 0, 1)]
    centers = [state(body)[:3], *(p.getLinkState(body, k, computeForwardKinematics=1)[0] for k in (0, 1))]
    assert whole.volume > 0.0
    assert sum(each.volume for each in links) == pytest.approx(whole.volume, rel=1e-3)
    assert sum(each.wetted_area for each in links) == pytest.approx(whole.wetted_area, rel=1e-3)
    for name, wrench in whole.components.items():
        own = np.array([each.components.get(name, np.zeros((2, 3))) for each in links])
        own[:, 1] += np.cross(np.subtract(centers, centers[0]), own[:, 0])
        np.testing.assert_allclose(own.sum(axis=0), wrench, atol=1e-6, err_msg=name)


def test_a_report_samples_the_current_once_and_its_devices_agree_with_their_handles():
    calls = []

    def current(points, time):
        calls.append(time)
        return np.broadcast_to((1.0, 0, 0), points.shape)

    body, sim = barge(), hydro.attach(hydro.Water(current=current))
    sim.report(body), calls.clear()
    sim.report(body)
    bare = len(calls)
    screw = hydro.Thruster(position=(-1, 0, -0.6), direction=(-1, 0, 0), max_thrust=100, diameter=0.1)
    handle = sim.mount(body, screw)
    handle.command = 0.5
    sim.report(body), calls.clear()
    force = sim.report(body).components["thruster"][0]
    assert len(calls) == bare > 0
    assert 0 < -force[0] == handle.thrust < 50


@pytest.mark.parametrize("current", [0.0, 1.0])
def test_a_spinning_ball_reports_no_side_force_as_the_step_applies_none(tank, current):
    water = tank(hydro.Water(current=(current, 0, 0)))
    ball = water.sphere(0.1, 1000, (0, 0, -5))
    water.launch(ball, (1 - current, 0, 0), (0, 0, 10))
    assert water.sim.report(ball).force[1] == pytest.approx(0.0, abs=0.01)
    water.run(water.dt)
    assert water.velocity(ball)[1] == pytest.approx(0.0, abs=1e-5)


def test_the_first_report_of_a_whirling_link_has_the_centrifugal_force_of_its_added_mass(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    arm = (4.0, ball, -1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0, 0), (0, 0, 0))
    whirled = (4.0, ball, 0, p.JOINT_FIXED, (0, 0, 1), (2, 0, 0), (0, 0, 0))
    body = water.jointed((0.0, -1), [arm, whirled], (0, 0, -5))
    water.call(p.resetJointState, body, 0, 0.0, 3.0)
    outward = water.sim.report(body).components["added_mass"][0][0]
    assert outward == pytest.approx(1000 * 2 / 3 * np.pi * 0.1**3 * 3.0**2 * 2, rel=0.02)


def test_a_report_gives_the_force_that_the_next_step_applies(tank):
    water, random = tank(rate=1000), np.random.default_rng(3)
    for place in ((0, 0, -5), (9, 0, 0)):
        body = water.box((0.6, 0.2, 0.1), 6, place)
        water.launch(body, *random.normal(size=(2, 3)) * 0.5)
        water.run(0.02)
        before, reported = water.velocity(body), water.sim.report(body).force
        water.run(water.dt)
        applied = 6 * ((water.velocity(body) - before) / water.dt + (0, 0, 9.81))
        np.testing.assert_allclose(reported, applied, atol=0.02 * np.linalg.norm(applied - (0, 0, 6 * 9.81)))
