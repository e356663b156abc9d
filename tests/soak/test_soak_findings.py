"""Each kind of fault that the soak, or a reading of the devices, has found."""

import gc
import math
import sys
import weakref

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import G, kinetic_energy

import pybullet_hydro as hydro
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.engine.packing import hull_mesh

DEEP, AHEAD = (0, 0, -20), (1, 0, 0)


def bare_ball(water, mass=10.0, volume=0.01):
    shape = water.shape(p.GEOM_SPHERE, radius=0.2)
    return water.body(shape, mass, DEEP, forces=(), added_mass=None, displaced_volume=volume)


def test_a_spinning_body_with_ballast_off_centre_turns_about_their_common_centre(tank):
    water = tank(gravity=0)
    ball = bare_ball(water)
    water.sim.mount(ball, hydro.Ballast(position=(0.2, 0, 0), volume=0.01, rate=1, flooded=1))
    water.launch(ball, (0, -0.3, 0), (0, 0, 3))  # The common centre, 0.1 m out, is at rest.
    centers = water.run(2, lambda: water.position(ball) + 0.1 * water.rotation(ball)[:, 0])
    assert np.ptp(centers, axis=0).max() < 0.005
    assert water.spin(ball)[2] == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("weight", [0.0, 5.0, -5.0])
@pytest.mark.parametrize("rate", [60, 240])
def test_a_body_that_whirls_on_a_stiff_line_gains_no_energy(tank, rate, weight):
    water = tank(rate=rate)
    ball = bare_ball(water, volume=0.002)
    anchor, fairlead = np.array([0, 0, -19.4]), np.array([0.1, 0.1, 0.1])
    length = math.dist(anchor, DEEP + fairlead)
    water.sim.mount(
        ball, hydro.Mooring(anchor=anchor, fairlead=fairlead, length=length, weight=weight, stiffness=1e10)
    )
    water.launch(ball, (1.5, -1.5, 0), (3, 2, 8))

    def energy():
        height = water.position(ball)[2]
        end = height + (water.rotation(ball) @ fairlead)[2]
        return kinetic_energy(water, ball) + 8 * G * height + 0.5 * weight * length * end

    start = kinetic_energy(water, ball)
    energies = water.run(3, energy)
    # A step's velocity belongs to its middle, which is worth up to m g v h / 2.
    assert (energies - np.minimum.accumulate(energies)).max() < 8 * G * 2.5 / rate / 2
    assert kinetic_energy(water, ball) > 1e-3 * start


def test_a_body_that_falls_onto_a_stiff_line_never_passes_its_reach(tank):
    water = tank(rate=30)
    ball = bare_ball(water, volume=1e-6)
    line = water.sim.mount(ball, hydro.Mooring(anchor=(0, 0, -19.5), length=0.501, weight=0, stiffness=1e9))
    heights = water.run(1, lambda: water.position(ball)[2])
    np.testing.assert_allclose(heights, -20.001, atol=1e-6)
    assert line.tension == pytest.approx(10 * G, rel=0.01)


@pytest.mark.parametrize("substeps", [2, 10])
def test_a_motors_force_is_read_aright_with_pybullets_substeps(tank, substeps):
    """A light ball on a slider is driven by a motor at its limit, and must take its water along."""
    water = tank(gravity=0, substeps=substeps)
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    slider = water.jointed((0, -1), [(1.0, ball, -1, p.JOINT_PRISMATIC, AHEAD, (0, 0, 0), (0, 0, 0))], DEEP)
    water.sim.add(slider, 0, forces=(), added_mass=[50, 50, 50, 0, 0, 0])
    # PyBullet lets each substep have the impulse of the whole step.
    water.call(p.setJointMotorControl2, slider, 0, p.VELOCITY_CONTROL, targetVelocity=50, force=51 / substeps)
    rates = water.run(0.5, lambda: water.call(p.getJointState, slider, 0)[1])
    assert (rates[-1] - rates[23]) / 0.4 == pytest.approx(1.0, rel=0.02)


def test_a_thrusters_lag_dies_away_without_underflow(tank):
    water = tank()
    ball = bare_ball(water)
    device = hydro.Thruster(position=(0, 0, 0), direction=AHEAD, max_thrust=5, diameter=0.3, lag=water.dt / 2)
    thruster = water.sim.mount(ball, device)
    thruster.command = 1
    water.run(0.1)
    thruster.command = 0
    water.run(2)
    assert thruster.thrust == 0
    assert np.isfinite(water.velocity(ball)).all()


def pod(water, **options):
    device = hydro.Thruster(position=(0, 0, 0), direction=AHEAD, max_thrust=5, max_angle=math.inf, **options)
    return water.sim.mount(bare_ball(water), device)


def test_a_pod_with_no_stops_turns_the_shorter_way(tank):
    water = tank()
    handle = pod(water, steering_rate=10)
    handle.steering = 3.0
    water.run(0.4)
    handle.steering = -3.0
    water.run(0.05)
    assert handle.angle == pytest.approx(2 * math.pi - 3.0)


def test_an_infinite_angle_leaves_such_a_pod_where_it_is(tank):
    water = tank()
    handle = pod(water)
    handle.command, handle.steering = 1, 1.0
    water.sim.step()
    handle.steering = math.inf
    water.sim.step()
    assert handle.angle == 1.0


def test_a_light_paddle_that_its_motor_holds_at_speed_turns_the_hull_by_its_whole_drag(tank):
    """That drag alone would spin the paddle to 600 rad/s in a step."""
    water = tank(gravity=0)
    hull, blade = (water.shape(p.GEOM_BOX, halfExtents=each) for each in ((0.2, 0.1, 0.1), (0.1, 0.002, 0.1)))
    paddle = (0.002, blade, -1, p.JOINT_REVOLUTE, (0, 0, 1), (0, 0, 0.25), (0, 0, 0))
    boat = water.jointed((16, hull), [paddle], DEEP, forces=(), added_mass=None)
    water.sim.add(boat, 0, forces=[hydro.Damping(linear=[0, 0, 0, 0, 0, 0.05])], added_mass=None)
    water.call(p.setJointMotorControl2, boat, 0, p.VELOCITY_CONTROL, targetVelocity=20, force=1e3)
    through_water = 20 + water.run(1, lambda: water.spin(boat)[2])
    inertia = 16 * (0.4**2 + 0.2**2) / 12
    assert math.log(through_water[119] / through_water[239]) == pytest.approx(0.5 * 0.05 / inertia, rel=0.01)
    assert water.sim.report(boat).guards == ("motor_load",)


def test_spawning_again_and_again_leaks_no_copy_of_the_mesh(tank):
    water, hull = tank(), hydro.Hull(trimesh.creation.icosphere(2))

    def blocks_after_spawning():
        water.call(p.removeBody, water.hull(hull, 1.0))
        gc.collect()
        return sys.getallocatedblocks()

    counts = [blocks_after_spawning() for _ in range(3)]
    assert counts[2] - counts[1] < len(hull.mesh.vertices)


def test_a_stiff_line_takes_up_its_stretch_over_a_step_and_not_a_substep(tank):
    water = tank(rate=30)
    ball = bare_ball(water)
    water.launch(ball, (0, 0, 0), (0, 0, 90))  # It needs eight substeps.
    water.sim.mount(ball, hydro.Mooring(anchor=(1.01, 0, -20), length=1, weight=0, stiffness=1e10))
    assert 0 < water.run(0.2, lambda: water.velocity(ball)[0]).max() < 1.1 * 0.01 / water.dt


def test_the_split_meshes_of_bodies_that_are_gone_do_not_pile_up(tank, monkeypatch):
    monkeypatch.setattr(hull_mesh, "_recent", Memo(lambda mesh: 100, most=350))
    water, made = tank(), weakref.WeakSet()
    for k in range(8):
        box = water.box((1, 1, 1.0123 + k), 100, added_mass=None)
        water.sim.step()
        made.update(water.sim._world.registry.bodies[box].tables.meshes)
        water.call(p.removeBody, box)
    water.sim.step()
    gc.collect()
    assert len(made) == 2
