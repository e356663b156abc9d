"""PyBullet's joint force sensors, against weights, Archimedes' law and Newton's."""

import numpy as np
import pybullet as p
import pytest
from rig import RHO, G

import pybullet_hydro as hydro
from pybullet_hydro.core.compiler.features import Feature

ORIGIN, Y, DEEP = (0, 0, 0), (0, 1, 0), (0, 0, -5)
FIXED, HINGE = p.JOINT_FIXED, p.JOINT_REVOLUTE
RATES_AND_DENSITIES = [(60, 2), (240, 2), (60, 8000), (240, 2000)]


def cube(water, side):
    return water.shape(p.GEOM_BOX, halfExtents=[side / 2] * 3)


def below(water, side, density, depth, parent, joint=FIXED):
    """Return a cube that is centred on its joint."""
    return (density * side**3, cube(water, side), parent, joint, Y, (0, 0, -depth), ORIGIN)


def sense(water, body, joint, is_on=True):
    water.call(p.enableJointForceTorqueSensor, body, joint, is_on)


def reading(water, body, joint):
    """The parent's wrench on the link, in the link's axes."""
    return np.array(water.call(p.getJointState, body, joint)[2])


def wrist(water, density, side=0.1, gap=0.0, base=0.0):
    """A tool that is fixed under a hand, which hangs from a braked hinge."""
    links = [below(water, 0.2, 1000, 0.5, -1, HINGE), below(water, side, density, 0.1 + side / 2 + gap, 0)]
    return water.jointed((base, cube(water, 0.1)), links, DEEP, free=False)


@pytest.mark.parametrize(("rate", "density"), RATES_AND_DENSITIES)
@pytest.mark.parametrize(("side", "gap"), [(0.1, 0), (0.1, 0.02), (0.1, 0.2), (0.3, 0)])
def test_a_wrist_reads_its_tools_weight_in_water(tank, rate, density, side, gap):
    water = tank(rate=rate)
    body = wrist(water, density, side, gap)
    sense(water, body, 1)
    forces = water.run(0.5, lambda: reading(water, body, 1)[2])
    np.testing.assert_allclose(forces, (density - RHO) * side**3 * G, rtol=1e-3)


@pytest.mark.parametrize(("rate", "density"), RATES_AND_DENSITIES)
@pytest.mark.parametrize("substeps", [0, 4])
@pytest.mark.parametrize("has_strut", [False, True])
def test_a_load_cell_on_a_fixed_base_reads_drag_and_weight(tank, rate, density, substeps, has_strut):
    """With a strut that touches it, the two are one hull. A cube's Cd is 1.05 (Hoerner, 1965)."""
    water = tank(hydro.Water(current=(1, 0, 0)), rate=rate, substeps=substeps)
    strut = water.shape(p.GEOM_BOX, halfExtents=(0.01, 0.01, 0.4)) if has_strut else -1
    body = water.jointed((0, strut), [below(water, 0.2, density, 0.5, -1)], DEEP)
    sense(water, body, 0)
    water.run(0.1)
    force, report = reading(water, body, 0), water.sim.report(body, 0)
    assert -force[0] == pytest.approx(0.5 * RHO * 1.05 * 0.2**2, rel=0.15)
    assert -force[0] == pytest.approx(report.force[0], rel=0.01)
    assert force[2] == pytest.approx((density - RHO) * 0.2**3 * G, rel=0.02)
    np.testing.assert_allclose(-force[3:], report.torque, atol=0.01)


def test_each_cell_of_a_stack_bears_all_that_hangs_from_it(tank):
    water = tank()
    links = [below(water, 0.2, 3000, 0.2, -1), below(water, 0.2, 500, 0.2, 0)]
    links += [below(water, 0.1, 5000, 0.4, 1, HINGE)]
    body = water.jointed((0, cube(water, 0.2)), links, DEEP)
    for joint in range(3):
        sense(water, body, joint)
    water.run(0.1)
    forces = [reading(water, body, joint)[2] for joint in range(3)]
    assert forces == pytest.approx(G * np.array([16 - 4 + 4, -4 + 4, 4]), abs=1e-3)


def test_a_pile_on_a_load_cell_reads_the_waves(tank):
    water = tank(hydro.Water(hydro.Waves.regular(0.3, 2.0)))
    body = water.jointed((0, -1), [below(water, 0.2, 1000, 0.5, -1)])
    sense(water, body, 0)
    expected = []
    forces = water.run(
        2, lambda: reading(water, body, 0)[:3], lambda: expected.append(water.sim.report(body, 0).force)
    )
    loads = np.array([0, 0, 8 * G]) - forces
    assert np.ptp(loads[:, 0]) > 10.0
    np.testing.assert_allclose(loads, expected, atol=0.02 * np.ptp(loads[:, 0]))


def halves(water, densities, position, **settings):
    """A free box of 2 x 1 x 0.5 m, cut amidships, with a sensor in the cut."""
    half = water.shape(p.GEOM_BOX, halfExtents=(0.5, 0.5, 0.25))
    links = [(0.5 * densities[1], half, -1, FIXED, Y, (1, 0, 0), ORIGIN)]
    body = water.jointed((0.5 * densities[0], half), links, position, **settings)
    sense(water, body, 0)
    return body


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize("substeps", [0, 4])
@pytest.mark.parametrize("density", [2, 1000, 8000])
def test_a_cut_through_a_pushed_hull_bears_half_of_the_push(tank, rate, substeps, density):
    """By symmetry each half has half of the mass and of the added mass, and at first there is no drag."""
    water = tank(rate=rate, substeps=substeps, gravity=0)
    body = halves(water, (density, density), DEEP, forces=())
    forces = water.run(0.2, lambda: reading(water, body, 0)[0], lambda: water.push(body, (100, 0, 0)))
    np.testing.assert_allclose(forces, 50, rtol=0.02)


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize("density", [2, 500, 8000])
def test_a_cut_through_a_hull_that_is_dropped_level_bears_no_shear(tank, rate, density):
    """Each half meets half of the slam, which is many times its weight."""
    water = tank(rate=rate)
    body = halves(water, (density, density), (0, 0, 0.5))
    shear = water.run(1, lambda: reading(water, body, 0)[2])
    assert np.abs(shear).max() < 0.02 * 0.5 * density * G


@pytest.mark.parametrize("rate", [60, 240])
def test_a_cut_through_a_hull_with_a_heavy_end_bears_the_excess(tank, rate):
    """The two sink at one acceleration, and the water loads them alike."""
    water = tank(rate=rate)
    body = halves(water, (1000, 3000), DEEP)
    water.sim.hold(body, free=("heave",))
    shear, speed = water.run(1, lambda: (reading(water, body, 0)[2], water.velocity(body)[2])).T
    np.testing.assert_allclose(shear[1:], 500 * (G + np.diff(speed) * rate), rtol=0.02)


@pytest.mark.parametrize("rate", [60, 240])
@pytest.mark.parametrize("density", [2, 1000, 8000])
def test_a_swung_tool_reads_its_inertia_and_the_waters_load(tank, rate, density):
    water = tank(rate=rate)
    body = wrist(water, density, side=0.15)
    sense(water, body, 1)
    errors, loads = [], []
    for step in range(rate):
        spin = np.sin(
            2 * np.pi * step / rate
        )  # Slow, as the differences below err by half the turn in a step.
        water.call(p.setJointMotorControl2, body, 0, p.VELOCITY_CONTROL, targetVelocity=spin, force=1000)
        before = water.call(p.getLinkState, body, 1, 1, 1)
        fluid = water.sim.report(body, 1)
        water.run(water.dt)
        later = water.sim.report(body, 1)
        # A report's added mass is that of the step before it. The other loads are taken at the step's middle.
        inertial = later.components["added_mass"][0] - fluid.components["added_mass"][0]
        load = 0.5 * (fluid.force + later.force + inertial)
        acceleration = np.subtract(water.call(p.getLinkState, body, 1, 1, 1)[6], before[6]) / water.dt
        needed = density * 0.15**3 * np.add(acceleration, (0, 0, G)) - load
        axes = np.reshape(p.getMatrixFromQuaternion(before[1]), (3, 3))
        errors.append(np.linalg.norm(axes @ reading(water, body, 1)[:3] - needed))
        loads.append(np.linalg.norm(needed))
    assert max(errors) < 0.02 * max(loads)


def test_sensors_change_no_motion_and_cost_nothing_once_off(tank):
    paths = []
    for is_on in (True, False):
        water = tank(hydro.Water(hydro.Waves.regular(0.3, 2.0)))
        body = halves(water, (300, 500), (0, 0, 0.4))
        water.run(water.dt)
        sense(water, body, 0, is_on)
        paths.append(water.run(2, lambda water=water, body=body: water.angles(body)))
        assert (Feature.SENSORS in water.sim._world.packed._features) == is_on
    np.testing.assert_allclose(*paths, atol=1e-9)


def test_a_sensor_outlasts_new_settings_and_a_saved_state(tank):
    water = tank(hydro.Water(current=(1, 0, 0)))
    body = wrist(water, 2000)
    sense(water, body, 1)
    water.run(0.1)
    water.sim.add(body, displaced_volume=0.005)  # Half of its shapes'.
    water.run(0.1)
    theirs, ours = p.saveState(water.client), water.sim.save()
    first = water.run(0.1, lambda: reading(water, body, 1))
    assert first[-1, 2] == pytest.approx(1.5 * G, rel=0.02)
    water.call(p.restoreState, theirs)
    water.sim.restore(ours)
    np.testing.assert_allclose(water.run(0.1, lambda: reading(water, body, 1)), first, atol=1e-9)


@pytest.mark.parametrize("hook", [True, False])
def test_a_sensor_that_the_hook_did_not_hear_of_is_found(tank, hook):
    water = tank()
    water.sim.detach()
    body = water.jointed((0, -1), [below(water, 0.2, 2000, 0.5, -1)], DEEP)
    if hook:
        sense(water, body, 0)
    water.sim = hydro.attach(client=water.client, hook=hook)
    for step in range(3 if hook else 60):
        if step == 40:
            sense(water, body, 0)
        water.sim.step()
    assert reading(water, body, 0)[2] == pytest.approx(8 * G)
