"""Sensors in a plain script, against geometry worked by hand."""

import math

import numpy as np
import pybullet as p
import pytest

import pybullet_hydro as hydro
from pybullet_hydro import sensors as s

EXACT = {"noise": 0}


def box(world, half, position, mass=0, turn=(0, 0, 0)):
    shape = world.call(p.createCollisionShape, p.GEOM_BOX, halfExtents=half)
    return world.call(p.createMultiBody, mass, shape, -1, position, p.getQuaternionFromEuler(turn))


def diver(world, position=(0, 0, -3), turn=(0, 0, 0)):
    return box(world, (0.1, 0.1, 0.1), position, 8, turn)


def test_a_fan_measures_a_wall_from_starboard_to_port_and_through_its_own_body(tank):
    world = tank()
    body = diver(world, turn=(0, 0, math.pi / 2))
    box(world, (50, 0.5, 5), (0, 4.5, -3))  # Its face is 4 m ahead.
    box(world, (0.5, 0.5, 5), (-2.5, 0, -3))  # And this one's 2 m to port.
    fan = s.RangeFan(rays=5, field=math.pi, max_range=10, position=(-0.5, 0, 0), **EXACT)
    expected = [10, 4.5 * math.sqrt(2), 4.5, 4.5 * math.sqrt(2)]
    fan_ahead = s.RangeFan(rays=1, tilt=0.5, **EXACT)
    assert s.Instruments(world.sim, body, [fan]).read().ranges[:4] == pytest.approx(expected, abs=2e-3)
    centred = s.RangeFan(rays=3, max_range=10, **EXACT)
    assert s.Instruments(world.sim, body, [centred]).read().ranges == pytest.approx([10, 4, 2], abs=2e-3)
    assert s.Instruments(world.sim, body, [fan_ahead]).read().ranges == pytest.approx(
        4 / math.cos(0.5), abs=2e-3
    )


def test_a_level_fan_ignores_pitch_and_a_whole_turn_repeats_no_ray(tank):
    world = tank()
    body = diver(world, turn=(0, 0.6, 0))
    box(world, (0.5, 50, 50), (4.5, 0, -3))
    for level, expected in ((True, 4), (False, 4 / math.cos(0.6))):
        fan = s.RangeFan(rays=1, level=level, **EXACT)
        assert s.Instruments(world.sim, body, [fan]).read().ranges == pytest.approx(expected, abs=2e-3)
    assert np.diff(s.RangeFan(rays=8, field=math.tau).angles) == pytest.approx(math.tau / 8)


@pytest.mark.parametrize("is_body", [True, False])
def test_an_altimeter_gives_the_slant_range_to_a_body_or_to_the_bed_of_the_waves(tank, is_body):
    world = tank(hydro.Water(hydro.Waves.regular(0, 5, level=2, depth=math.inf if is_body else 12)))
    body = diver(world, turn=(0.5, 0, 0))
    if is_body:
        box(world, (50, 50, 1), (0, 0, -11))
    reading = s.Instruments(world.sim, body, [s.Altimeter(**EXACT)]).read()
    assert (reading.altitude, reading.depth) == pytest.approx((7 / math.cos(0.5), 5), abs=2e-3)
    assert reading.position == pytest.approx((0, 0, -3)) and reading.ranges is None
    assert s.Instruments(world.sim, body, [s.Altimeter(max_range=5)]).read().altitude == 5


def test_a_doppler_log_needs_a_bottom_in_range_where_there_is_one(tank):
    world = tank(hydro.Water(current=(0.5, 0, 0)))
    body = diver(world)
    world.call(p.resetBaseVelocity, body, (0.5, 0, 0))
    log = s.Instruments(world.sim, body, [s.Dvl(noise=0, dropout=0, rate=1000, max_range=10)])
    assert log.read().has_bottom_lock and log.read().velocity == pytest.approx((0.5, 0, 0))
    bed = box(world, (50, 50, 1), (0, 0, -20))
    for bed_z, has_lock, speed in ((-20, False, 0.5), (-12, True, 0.2)):
        world.call(p.resetBasePositionAndOrientation, bed, (0, 0, bed_z), (0, 0, 0, 1))
        world.sim.step()
        world.call(p.resetBaseVelocity, body, (0.2, 0, 0))
        assert (log.read().has_bottom_lock, log.read().velocity[0]) == (has_lock, pytest.approx(speed))


def test_an_accelerometer_reads_gravity_afloat_and_nothing_in_a_fall_and_a_seed_repeats(tank):
    world = tank()
    bodies = diver(world), diver(world, (5, 0, 50))
    world.call(p.changeDynamics, bodies[1], -1, linearDamping=0)
    imu = s.Imu(accelerometer_noise=0, accelerometer_bias=0)
    rigs = [s.Instruments(world.sim, body, [imu], seed=3) for body in (*bodies, bodies[0])]
    for _ in range(3):
        world.sim.step()
        still, falling, twin = (each.read() for each in rigs)
    assert still.acceleration == pytest.approx((0, 0, 9.81), abs=1e-3)
    assert falling.acceleration == pytest.approx((0, 0, 0), abs=1e-6)
    assert twin.heading == still.heading != 0 and rigs[0].read() is still
    world.call(p.removeBody, bodies[0])
    with pytest.raises(hydro.HydroError, match="removed"):
        rigs[0].read()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: s.RangeFan(rays=10**9), "at most 4,096"),
        (lambda: s.RangeFan(field=180), "radians"),
        (lambda: s.RangeFan(level="yes"), "True or False"),
        (lambda: s.Altimeter(max_range=1e6), "at most 500"),
        (lambda: s.Dvl(max_range=0), "greater than zero"),
        (lambda: s.Instruments(0, 0, []), "controller"),
    ],
)
def test_bad_settings_are_refused(build, words):
    with pytest.raises(hydro.HydroError, match=words):
        build()
