"""Links with next to no inertia, which robot files give to propellers and sensors, against the same fixed."""

import numpy as np
import pybullet as p
import pytest
from rig import G, period_of, turned

import pybullet_hydro as hydro

DEEP, X = (0, 0, -30), (1, 0, 0)
SHAPES = {
    "none": None,
    "micron": '<cylinder length="1e-6" radius="1e-6"/>',
    "millimetre": '<box size="0.001 0.001 0.001"/>',
    "chip": '<box size="0.001 0.005 0.01"/>',
}
# Mass and moment of inertia. The first and the fourth are uuv_simulator's.
INERTIAS = [(1e-3, 0.0), (0.0, 0.0), (1e-3, 1e-15), (1e-3, 1.7e-8), (1e-3, 1e-5), (1e-9, 1e-12), (0.0, 1e-9)]


def link(name, mass, moments, shape, center="0 0 0"):
    inertia = 'ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"'.format(*moments)
    inertial = f'<inertial><origin xyz="{center}"/><mass value="{mass}"/>\n<inertia {inertia}/></inertial>'
    collision = f"<collision><geometry>{shape}</geometry></collision>" if shape else ""
    return f'<link name="{name}">\n{inertial}\n{collision}</link>\n'


@pytest.fixture
def vehicle(tank, tmp_path):
    """Make a box of 1 m^3, in a tank of its own, with a dummy just astern."""

    def make(joint, density, inertia, shape, *, position=DEEP, center="0 0 0", **options):
        hull = link("hull", density, np.multiply(density, (0.104, 0.354, 0.417)), '<box size="2 1 0.5"/>')
        dummy = link("dummy", inertia[0], np.multiply(inertia[1], (1, 1.2, 0.9)), SHAPES[shape], center)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.urdf"
        path.write_text(
            f'<robot name="r">\n{hull}{dummy}<joint name="j" type="{joint}"><parent link="hull"/>\n'
            '<child link="dummy"/><origin xyz="-1.1 0.3 0.1" rpy="0 0.4 0.8"/></joint></robot>'
        )
        water = tank(**options)
        body = water.call(p.loadURDF, str(path), position, turned(6, 3), flags=p.URDF_USE_INERTIA_FROM_FILE)
        water.launch(body, (1, 0.1, 0.2))
        return water, body

    return make


def drive(water, body, how):
    """Start the joint, and return what must be done before each step."""
    if how != "brake":
        force = 10 if how == "motor" else 0
        water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=90, force=force)
    if how == "coasting":
        water.call(p.resetJointState, body, 0, 0, 90)
    if how == "torque":
        return lambda: water.call(p.setJointMotorControl2, body, 0, p.TORQUE_CONTROL, force=0.05)
    return None


def path_of(water, body, before=None):
    """Return the changes of the position and of the rotation matrix, after each step of a second."""

    def pose():
        return np.append(water.position(body), water.rotation(body))

    start = pose()
    return water.run(1, pose, before) - start


def assert_same_motion(path, expected):
    for columns in (slice(0, 3), slice(3, None)):
        size = np.abs(expected[:, columns]).max()
        np.testing.assert_allclose(path[:, columns], expected[:, columns], atol=0.01 * size)


def last_substep(water, body):
    return water.sim._world.registry.bodies[body].tables.row["last_substep"][0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("inertia", INERTIAS)
def test_a_dummy_leaves_the_motion_and_the_substeps_as_they_are_with_it_fixed(vehicle, inertia, shape):
    for rate, density in ((60, 2), (60, 8000), (240, 1000)):
        fixed = vehicle("fixed", density, inertia, shape, rate=rate)
        expected = path_of(*fixed)
        for how in ("brake", "free", "motor", "coasting", "torque"):
            water, body = vehicle("continuous", density, inertia, shape, rate=rate)
            assert_same_motion(path_of(water, body, drive(water, body, how)), expected)
            assert last_substep(water, body) == last_substep(*fixed)
            assert "turning" not in water.sim.report(body).guards


@pytest.mark.parametrize("how", ["free", "motor", "torque"])
@pytest.mark.parametrize("inertia", [(1e-3, 0.0), (1e-3, 1.7e-8)])
@pytest.mark.parametrize(
    "case", [{"center": "0 0.002 0"}, {"position": (0, 0, 0.2)}, {"substeps": 4}], ids=lambda case: min(case)
)
def test_so_does_one_that_is_unbalanced_or_afloat_or_in_pybullets_substeps(vehicle, case, inertia, how):
    expected = path_of(*vehicle("fixed", 200, inertia, "micron", rate=60, **case))
    water, body = vehicle("continuous", 200, inertia, "micron", rate=60, **case)
    assert_same_motion(path_of(water, body, drive(water, body, how)), expected)


@pytest.mark.parametrize("joint", ["fixed", "continuous"])
@pytest.mark.parametrize(
    "given",
    [
        {},
        {"displaced_volume": 0.9, "buoyancy_center": (0, 0, 0.05), "added_mass": [80, 300, 900, 20, 99, 50]},
    ],
    ids=["shape", "given"],
)
def test_a_speck_of_collider_astern_changes_nothing(vehicle, joint, given):
    paths = []
    for shape in ("none", "micron"):
        water, body = vehicle(joint, 1000, INERTIAS[0], shape)
        water.sim.add(body, **given)
        paths.append(path_of(water, body))
    np.testing.assert_allclose(*paths, atol=1e-4)
    assert water.sim._world.registry.bodies[body].tables.parts["is_active"].sum() == 1


@pytest.mark.parametrize("inertia", [(1e-3, 0.0), (1e-3, 1.7e-8)])
def test_a_thruster_on_a_free_dummy_drives_and_twists_the_hull(vehicle, inertia):
    paths = []
    for joint in ("fixed", "continuous"):
        water, body = vehicle(joint, 1000, inertia, "micron")
        screw = hydro.Thruster(
            position=(0, 0, 0), direction=X, max_thrust=500, diameter=0.3, torque_ratio=0.1
        )
        water.sim.mount(body, screw, link=0).command = 1
        paths.append(path_of(water, body, drive(water, body, "free") if joint != "fixed" else None))
    assert_same_motion(paths[1], paths[0])


def test_a_volume_given_to_a_dummy_lifts(vehicle):
    water, body = vehicle("continuous", 1000, INERTIAS[0], "micron")
    water.sim.add(body, 0, displaced_volume=0.01)
    water.launch(body, (0, 0, 0))
    water.run(0.2)
    assert water.velocity(body)[2] > 0.5 * 10 * G * 0.2 / 3000  # Its added mass is under twice its own.


@pytest.mark.parametrize("limit", [100, 400])
def test_a_torque_spins_a_dummy_to_pybullets_limit(vehicle, limit):
    water, body = vehicle("continuous", 1000, (1e-3, 1.7e-8), "micron")
    water.call(p.changeDynamics, body, -1, maxJointVelocity=limit)
    water.run(0.1, before=drive(water, body, "torque"))
    assert water.call(p.getJointState, body, 0)[1] == pytest.approx(limit)


def test_a_dummy_that_is_given_an_inertia_turns_by_it(vehicle):
    water, body = vehicle("continuous", 1000, INERTIAS[0], "none")
    torque = drive(water, body, "torque")
    water.launch(body, (0, 0, 0))
    water.run(0.1, before=torque)
    assert water.call(p.getJointState, body, 0)[1] == 0.0  # As in a dry world.
    water.call(p.changeDynamics, body, 0, localInertiaDiagonal=[0.01] * 3)
    water.run(1, before=torque)
    assert water.call(p.getJointState, body, 0)[1] == pytest.approx(0.05 / 0.01, rel=0.01)


@pytest.mark.parametrize("radius", [0.002, 0.1])
def test_a_real_pendulum_under_a_ship_keeps_its_period(tank, radius):
    water, arm, density = tank(rate=1000), 4 * radius, 2700
    mass, ship = density * 4 / 3 * np.pi * radius**3, water.shape(p.GEOM_BOX, halfExtents=(20, 5, 2))
    bob = water.shape(p.GEOM_SPHERE, radius=radius, collisionFramePosition=(0, 0, -arm))
    links = [(mass, bob, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0, 0, -3), (0, 0, -arm))]
    body = water.jointed((8e5, ship), links, forces=())
    water.call(p.changeDynamics, body, 0, localInertiaDiagonal=[0.4 * mass * radius**2] * 3)
    water.call(p.resetJointState, body, 0, 0.05)
    expected = 2 * np.pi * np.sqrt((density * (arm**2 + 0.4 * radius**2) + 500 * arm**2) / (1700 * G * arm))
    swing = water.run(3 * expected, lambda: water.call(p.getJointState, body, 0)[0])
    assert period_of(water.times(swing), swing) == pytest.approx(expected, rel=0.01)


def test_a_tiny_vane_turns_into_the_flow(tank):
    """It would swing at over 100 rad/s, which a step of 1/60 s cannot follow."""
    water = tank(rate=60)
    hull = water.shape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25))
    vane = water.shape(p.GEOM_BOX, halfExtents=(0.003, 0.0002, 0.003), collisionFramePosition=(-0.006, 0, 0))
    links = [(3e-5, vane, -1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0, 0.5), (-0.006, 0, 0))]
    body = water.jointed((1000, hull), links, DEEP)
    water.sim.hold(body, velocity=(2, 0, 0))
    water.call(p.resetJointState, body, 0, 0.7)
    angles = water.run(6, lambda: water.call(p.getJointState, body, 0)[0])
    assert np.abs(angles).max() <= 0.7
    assert np.abs(angles[-60:]).max() < 0.05
