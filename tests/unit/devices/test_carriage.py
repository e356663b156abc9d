import numpy as np
import pybullet as p
import pytest
from device_rig import neutral_ball
from rig import G, harmonic, period_of, turned

import pybullet_hydro as hydro


@pytest.mark.parametrize("hook", [True, False])
@pytest.mark.parametrize("substeps", [0, 4])
def test_it_tows_at_its_speed_and_bears_drag_weight_and_pushes(tank, hook, substeps):
    water = tank(hook=hook, substeps=substeps)
    body = neutral_ball(
        water, forces=[hydro.Damping(quadratic=[50] * 6)], displaced_volume=0.004, added_mass=[20] * 6
    )
    carriage = water.sim.hold(body, velocity=(2, 0, 0))
    for _ in range(480):
        water.push(body, (0, 7, 0))
        water.sim.step()
    np.testing.assert_allclose(carriage.force, (200, -7, 6 * G), atol=1e-3)
    np.testing.assert_allclose(water.position(body), (4, 0, -20), atol=1e-5)


def test_forced_oscillation_gives_the_added_mass_and_the_damping(tank):
    water = tank()
    body = neutral_ball(water, forces=[hydro.Damping(linear=[30] * 6)], added_mass=[90] * 6)
    carriage = water.sim.hold(body)

    def shake():
        carriage.velocity = (0, np.sin(2 * np.pi * (water.sim.time + 0.5 * water.dt)), 0)

    forces = water.run(3, lambda: carriage.force[1], shake)
    found = harmonic(water.times(forces)[240:] - water.dt, forces[240:], 1.0)
    assert (found.real / (2 * np.pi), found.imag) == pytest.approx((100, 30), rel=0.002)


def test_a_barge_free_in_heave_alone_keeps_its_heel_and_its_period(tank):
    water = tank()
    body = water.barge((0, 0, 0.01), turned(10, 0, 30), forces=(), added_mass=[0, 0, 0, 0, 0, 0])
    carriage = water.sim.hold(body, free=["heave"])
    heights = water.run(4, lambda: water.position(body)[2])
    assert period_of(water.times(heights), heights) == pytest.approx(
        1.003 * np.sqrt(np.cos(np.radians(10))), rel=0.002
    )
    np.testing.assert_allclose(np.degrees(water.angles(body)), (10, 0, 30), atol=1e-6)
    assert np.linalg.norm(carriage.torque) == pytest.approx(181.86, rel=0.02)
    assert carriage.force[2] == 0
    carriage.release()
    assert water.run(0.5, lambda: water.angles(body)[0])[-1] < 0


@pytest.mark.parametrize("held", range(3))
def test_a_held_angle_does_not_creep_while_the_others_swing(tank, held):
    water = tank(hydro.Water(hydro.Waves.regular(0.3, 2.2, direction=1.5)), rate=120)
    body = water.barge((0, 0, 0), turned(yaw=40))
    water.sim.hold(body, free=["heave", *np.delete(["roll", "pitch", "yaw"], held)])
    angles = water.run(10, lambda: water.angles(body) - np.radians([0, 0, 40]))
    assert (
        np.abs(angles[:, held]).max()
        < 1e-3
        < 0.02
        < np.abs(np.delete(angles, held, axis=1)).max(axis=0).min()
    )


def test_surge_is_along_the_heading(tank):
    water = tank()
    body = water.barge((0, 0, 0), turned(yaw=45), forces=(), added_mass=None)
    carriage = water.sim.hold(body, free="surge")
    water.run(1, before=lambda: water.push(body, (500, 0, 0)))
    np.testing.assert_allclose(water.velocity(body), (0.5, 0.5, 0), atol=1e-6)
    np.testing.assert_allclose(carriage.force, (-250, 250, 0), atol=1e-3)


@pytest.mark.parametrize("attitude", [(20, 30, 45), (0, 90, 45)], ids=["leaning", "on end"])
def test_the_body_starts_with_the_velocity_that_the_rails_then_keep(tank, attitude):
    water = tank()
    body = neutral_ball(water, forces=(), added_mass=None)
    water.call(p.resetBasePositionAndOrientation, body, (0, 0, -20), turned(*attitude))
    water.sim.hold(body, free="sway", velocity=(1, 0, 0))
    for _ in range(2):
        np.testing.assert_allclose(water.velocity(body), (0.5, 0.5, 0), atol=1e-6)
        water.run(0.1)


def test_it_holds_a_jointed_body_by_its_base(tank):
    water = tank()
    ball = water.shape(p.GEOM_SPHERE, radius=0.05)
    arm = (2, ball, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0, 0, 0), (0.1, 0, -0.5))
    body = water.jointed((3, ball), [arm], (0, 0, -9), forces=[hydro.Drag(30)])
    carriage = water.sim.hold(body)
    water.run(12)
    np.testing.assert_allclose(water.position(body), (0, 0, -9), atol=1e-6)
    # The two balls are in one place, so displace its water once.
    assert carriage.force[2] == pytest.approx(G * (5 - 1000 * 4 / 3 * np.pi * 0.05**3), rel=0.02)
