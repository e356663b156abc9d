"""Drivetrains on PyBullet bodies: screws, joints, and what reaches the hull."""

import math

import numpy as np
import pybullet as p
import pytest
from drive_bench import steady, twin_screws
from rig import RHO

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain as dt
from pybullet_hydro.cli.scenes import load_scene

approx = pytest.approx
KT, KQ, DIAMETER = 0.4, 0.05, 0.3


def propeller(position=(0, 0, 0), **options):
    curves = [0, 1], [KT, 0], [KQ, 0.01]
    return hydro.Propeller(
        position=position, direction=(1, 0, 0), diameter=DIAMETER, curves=curves, **options
    )


@pytest.mark.parametrize("inertia", [1e-8, 0.01])
@pytest.mark.parametrize("handedness", [1, -1])
def test_a_screw_takes_up_the_engines_torque_and_the_hull_feels_it(tank, inertia, handedness):
    water = tank(rate=30)
    body = water.box((1, 1, 1), RHO, (0, 0, -5))
    carriage = water.sim.hold(body)
    parts = {
        "engine": steady("crank", 10, inertia),
        "gear": dt.Gear("crank", "tail", ratio=2),
        "screw": dt.Screw("tail", propeller((0, 0.3, 0), handedness=handedness), inertia=inertia),
    }
    drive = water.sim.mount(body, hydro.Drivetrain(parts))
    drive["engine"].command = 1
    thrusts = water.run(2, watch=lambda: -carriage.force[0])
    rate, thrust = math.sqrt(20 / (KQ * RHO * DIAMETER**5)), 20 * KT / KQ / DIAMETER
    power = 20 * math.tau * rate
    assert drive.readouts == approx(
        {"engine.speed": 2 * math.tau * rate, "engine.torque": 10, "engine.power": power}
        | {"gear.speed": math.tau * rate, "gear.torque": 20, "screw.speed": math.tau * rate}
        | {"screw.thrust": thrust, "screw.torque": 20, "screw.rate": rate, "screw.power": power},
        rel=1e-3,
    )
    assert thrusts.max() == approx(thrust, rel=1e-3)
    moment = -20 * handedness, 0, -0.3 * thrust
    assert -carriage.torque == approx(moment, rel=1e-3, abs=1e-6)
    assert np.ravel(water.sim.report(body).components["drivetrain"]) == approx(
        [thrust, 0, 0, *moment], rel=1e-3
    )


def test_a_screw_that_spins_up_in_the_air_turns_the_hull_the_other_way(tank):
    water = tank(rate=60, gravity=0)
    body = water.box((1, 1, 1), 600, (0, 0, 5))  # Its inertia is 100 kg m^2.
    parts = {"engine": steady("a", 10, 1e-9), "screw": dt.Screw("a", propeller(), inertia=0.5)}
    drive = water.sim.mount(body, hydro.Drivetrain(parts))
    drive.command = 1
    water.run(1)
    assert drive["screw"].speed == approx(20)
    assert water.spin(body) == approx([-0.1, 0, 0])


def test_a_light_screw_that_raced_in_the_air_strikes_the_water_with_no_more_than_its_engine_gives(tank):
    water = tank(hydro.Water(-10), rate=30)
    body = water.box((1, 1, 1), RHO, (0, 0, -5))
    carriage = water.sim.hold(body)
    engine = dt.Engine("a", curve=([1000], [20]), inertia=1e-8)
    drive = water.sim.mount(
        body, hydro.Drivetrain({"engine": engine, "screw": dt.Screw("a", propeller(), inertia=0)})
    )
    drive.command = 1
    water.run(0.2)
    assert drive["screw"].speed > 1000
    water.sim.waters = [hydro.Water()]
    assert water.run(0.2, watch=lambda: -carriage.force[0]) == approx(20 * KT / KQ / DIAMETER, rel=1e-3)


def test_a_towed_screw_windmills_behind_an_open_clutch(tank):
    water = tank(rate=30)
    body = water.box((1, 1, 1), RHO, (0, 0, -5))
    water.sim.hold(body, velocity=(2, 0, 0))
    drive = water.sim.mount(body, twin_screws())
    water.run(2)
    # It gives no torque when it advances by a little over its pitch in a turn.
    assert 1.0 < 2 / (drive["port"].rate * 0.3) < 1.25
    assert drive["port"].torque == approx(0, abs=1e-3)
    assert drive["port"].thrust < 0
    assert drive["engine"].speed == 0


def heeled_twin(tank, *, lock=0, **differential):
    """Return the drivetrain, with its port screw lifted clear, and that screw's speed before."""
    water = tank(rate=60)
    body = water.box((1, 1, 1), 500, (0, 0, -0.3))
    carriage = water.sim.hold(body)
    drive = water.sim.mount(body, twin_screws(**differential))
    drive.command = [1, 1, 0, lock][: len(drive.command)]
    water.run(2)
    before = drive["port"].speed
    carriage.angular_velocity = (1.2, 0, 0)
    water.run(0.5)
    carriage.angular_velocity = (0, 0, 0)
    water.run(3)
    return drive, before


def test_a_screw_out_of_the_water_races_behind_an_open_differential_and_less_behind_a_locked_one(tank):
    free, before = heeled_twin(tank)
    assert free["port"].speed > 3 * before
    assert free["starboard"].thrust < 1
    # Locked, the wet screw takes all of a flat torque curve, and its torque goes as its speed squared.
    locked, before = heeled_twin(tank, lock=1, lock_torque=100)
    assert locked["port"].speed == approx(math.sqrt(2) * before, rel=1e-3)
    assert locked["differential"].readouts == approx(
        {"speed": locked["starboard"].speed, "slip": 0, "first_torque": 0, "second_torque": 40}, abs=0.05
    )
    assert heeled_twin(tank, preload=15)[0]["starboard"].torque == approx(15, rel=1e-3)


def wheeled(water, hull_mass, height, count=1):
    """A cube with spheres of inertia 0.01 kg m^2 on axles along y, with PyBullet's brakes still on."""
    wheel = water.shape(p.GEOM_SPHERE, radius=0.5)
    places = [(0, side, 0) for side in (2, -2)[:count]] if count > 1 else [(0, 0, 0)]
    links = [(0.1, wheel, -1, p.JOINT_REVOLUTE, (0, 1, 0), place, (0, 0, 0)) for place in places]
    hull = water.shape(p.GEOM_BOX, halfExtents=(0.1, 0.1, 0.1))
    return water.jointed((hull_mass, hull), links, (0, 0, height), free=False)


@pytest.mark.parametrize("rate", [30, 240])
@pytest.mark.parametrize(("rotor", "added"), [(1e-7, 20), (0.2, 20), (5, 0)])
def test_a_joint_shows_its_source_its_inertia_with_the_water_that_it_carries(tank, rate, rotor, added):
    water = tank(rate=rate, gravity=0)
    body = wheeled(water, 0, -5)
    water.sim.add(body, 0, forces=(), added_mass=(0, 0, 0, 0, added, 0))
    parts = {
        "wheel": dt.Joint("axle", index=0),
        "gear": dt.Gear("crank", "axle", ratio=-5),
        "engine": steady("crank", 8, rotor),
    }
    drive = water.sim.mount(body, hydro.Drivetrain(parts))
    drive.command = 1
    rates = water.run(1, watch=lambda: water.call(p.getJointState, body, 0)[1])
    acceleration = -40 / (25 * rotor + 0.01 + added)
    assert rates == approx(acceleration * water.times(rates), rel=1e-6)
    assert drive["wheel"].speed == approx(acceleration, rel=1e-6)
    assert drive["wheel"].torque == approx(acceleration * (0.01 + added), rel=1e-6)


def test_two_joints_behind_a_differential_share_its_torque_and_turn_the_hull_back(tank):
    water = tank(rate=30, gravity=0)
    body = wheeled(water, 3, 5, count=2)  # The hull's inertia about the axles is 0.02 kg m^2.
    water.call(p.changeDynamics, body, 1, localInertiaDiagonal=(0.04, 0.04, 0.04))
    parts = {
        "engine": steady("in", 0.02, 1e-10),
        "differential": dt.Differential("in", ("left", "right")),
        "port": dt.Joint("left", index=0),
        "starboard": dt.Joint("right", index=1),
    }
    drive = water.sim.mount(body, hydro.Drivetrain(parts))
    drive.command = 1
    water.run(1)
    assert water.spin(body) == approx([0, -1, 0], abs=1e-5)
    assert [water.call(p.getJointState, body, k)[1] for k in (0, 1)] == approx([1 + 1, 0.25 + 1], rel=1e-5)
    assert drive["engine"].speed == approx((2 + 1.25) / 2, rel=1e-5)


def paddler(water):
    """A punt with two crosses of flat paddles, far lighter than the water that they carry."""
    halves = (0.4, 0.15, 0.01), (0.01, 0.15, 0.4)
    wheel = water.call(p.createCollisionShapeArray, [p.GEOM_BOX] * 2, halfExtents=halves)
    links = [(2, wheel, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0, y, 0.15), (0, 0, 0)) for y in (0.7, -0.7)]
    return water.jointed(
        (300, water.shape(p.GEOM_BOX, halfExtents=(1.5, 0.5, 0.15))), links, (0, 0, 0.05), free=False
    )


def test_paddle_wheels_drive_a_boat_alike_at_30_and_240_hz(tank):
    travelled = []
    for rate in (30, 240):
        water = tank(rate=rate)
        boat = paddler(water)
        parts = {
            "motor": dt.Motor("rotor", stall_torque=3, free_speed=300, inertia=1e-5),
            "gear": dt.Gear("rotor", "axle", ratio=50),
            "port": dt.Joint("axle", index=0),
            "starboard": dt.Joint("axle", index=1),
        }
        water.sim.mount(boat, hydro.Drivetrain(parts)).command = 1
        rates = water.run(5, watch=lambda w=water, b=boat: [w.call(p.getJointState, b, k)[1] for k in (0, 1)])
        assert rates.min() > 0 and rates.max() < 1.05 * 300 / 50
        assert rates[:, 0] == approx(rates[:, 1], abs=0.02)
        travelled.append(water.position(boat)[0])
    assert 1 < travelled[1] < 5 * 0.4 * 300 / 50  # Less than if the wheels rolled on the water.
    assert travelled[0] == approx(travelled[1], rel=0.1)


def test_the_twin_screw_scene_makes_way_on_its_course():
    scene = load_scene("twin_screw")
    assert p.connect(p.DIRECT) == 0
    try:
        p.setTimeStep(1 / 60)
        sim, bodies = scene.build()
        with sim:
            while sim.time < 15:
                scene.control(sim, bodies)
                p.stepSimulation()
            x, y, _ = sim.report(bodies["boat"]).position
            assert x > 20 and abs(y) < 0.1 * x
            assert sim.mounts[0]["clutch"].slip == approx(0, abs=1e-9)
    finally:
        p.disconnect()
