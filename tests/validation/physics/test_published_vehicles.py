"""Four vehicles from their makers' unchanged files. Each figure is worked from the file's own numbers."""

import numpy as np
import pybullet as p
import pytest
from model_files import total_mass
from reference import data_file

import pybullet_hydro as hydro

pytestmark = pytest.mark.filterwarnings(
    "ignore:(?s).*a visual"
)  # The largest meshes are left out of the data.

# File, the water's density, mass and thrusters.
VEHICLES = {
    "rexrov": ("uuv_simulator/uuv_descriptions/robots/rexrov_default.xacro", 1028, 1862.87, 8),
    "wamv": ("vrx/vrx_urdf/wamv_gazebo/urdf/wamv_gazebo.urdf.xacro", 997.77, 258, 2),
    "bluerov2": ("bluerov2_gz/models/bluerov2", 998, 10.012, 6),
    "lrauv": ("lrauv/lrauv_description/models/tethys_equipped/model.sdf", 1025, 148.367, 1),
}


@pytest.fixture
def launch():
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    p.setTimeStep(1 / 60, client)

    def launched(name, **options):
        file, density = VEHICLES[name][:2]
        position = (0, 0, 0 if name == "wamv" else -100)
        body = hydro.load(data_file(f"robots/{file}"), position=position, client=client, **options)
        sim = hydro.attach(hydro.Water(density=density), client=client)
        return sim, body, [each for each in sim.mounts if isinstance(each.device, hydro.Thruster)]

    yield launched
    p.disconnect(client)


def run(sim, seconds):
    for _ in range(round(60 * seconds)):
        sim.step()


@pytest.mark.parametrize(
    ("name", "lift", "trim"),
    [
        ("rexrov", 1028 * 1.83826, 0),
        ("wamv", 258, 0.48),
        ("bluerov2", 998 * 0.457 * 0.338 * 0.065, 0),
        ("lrauv", 148.367, 0),
    ],
)
def test_it_rests_at_the_weight_buoyancy_and_trim_of_its_file(launch, name, lift, trim):
    sim, body, thrusters = launch(name)
    assert (total_mass(body, sim.client), len(thrusters)) == pytest.approx(VEHICLES[name][2:], rel=3e-4)
    run(sim, 15)
    found = sim.report(body)
    still = [
        found.components[each][0][2] for each in ("buoyancy", "buoyancy_engine") if each in found.components
    ]
    assert sum(still) == pytest.approx(9.81 * lift, rel=1e-4)
    assert np.degrees(p.getEulerFromQuaternion(found.orientation)[:2]) == pytest.approx([0, trim], abs=0.1)


@pytest.mark.parametrize(
    ("name", "thrust", "speed"),
    [("rexrov", 707, 0.92), ("wamv", 4707, 5.28), ("bluerov2", 28.3, 0.916), ("lrauv", -6.23, -1)],
)
def test_it_reaches_the_speed_of_its_file(launch, name, thrust, speed):
    sim, body, thrusters = launch(name)
    if name == "rexrov":  # With its Munk moment, it holds no course by itself.
        sim.hold(body, free=["surge"])
    commands = [1, 1] if name == "wamv" else hydro.Allocator(thrusters).commands((thrust, 0, 0))
    for thruster, command in zip(thrusters, commands, strict=True):
        thruster.command = command
    run(sim, 90 if name == "lrauv" else 20)
    assert p.getBaseVelocity(body, sim.client)[0][0] == pytest.approx(speed, rel=0.01)


@pytest.mark.parametrize("name", VEHICLES)
def test_the_autopilot_holds_it_to_a_course(launch, name):
    sim, body, _ = launch(name)
    turn, speed = (np.pi, 1.0) if name == "lrauv" else (0.0, 0.6)
    vehicle, course = hydro.vehicles.Vehicle(sim, body, turn=turn), turn + 0.5
    while sim.time < 60:
        vehicle.steer(course, speed)
        run(sim, 0.1)
    assert vehicle.velocity == pytest.approx([speed * np.cos(course), speed * np.sin(course), 0], abs=0.05)


@pytest.mark.parametrize("name", VEHICLES)
def test_it_stays_finite_under_random_commands(launch, name):
    sim, body, _ = launch(name)
    random = np.random.default_rng(0)
    for _ in range(120):
        sim.commands[:] = random.uniform(-1, 1, len(sim.commands))
        run(sim, 0.5)
        assert np.linalg.norm(p.getBaseVelocity(body, sim.client)[0]) < 40  # The LRAUV's 7 kN give it 34 m/s.


@pytest.mark.filterwarnings("ignore:.*(It now displaces|gravity is zero)")
def test_the_lrauvs_visual_mesh_gives_the_added_masses_of_its_file(launch):
    sim, body, _ = launch("lrauv", hydrodynamics="visual")
    p.setGravity(0, 0, 0, sim.client)
    start, inertias = p.getBasePositionAndOrientation(body, sim.client), []
    for _ in ("wet", "dry"):
        columns = []
        for push in 0.01 * np.eye(6):
            p.resetBasePositionAndOrientation(body, *start, sim.client)
            sim.reset()
            for _ in range(30):
                p.applyExternalForce(body, -1, push[:3].tolist(), start[0], p.WORLD_FRAME, sim.client)
                p.applyExternalTorque(body, -1, push[3:].tolist(), p.WORLD_FRAME, sim.client)
                sim.step()
            columns.append(np.concatenate(p.getBaseVelocity(body, sim.client)) / (0.01 * 0.5))
        inertias.append(np.linalg.inv(np.array(columns).T))
        sim.add(body, forces=(), added_mass=None)
    assert np.diag(inertias[0] - inertias[1])[[1, 2, 4, 5]] == pytest.approx(
        [126.3, 126.3, 33.46, 33.46], rel=0.15
    )
