"""Steps that are long for what happens in them: snaps, fast spins and PyBullet's own substeps."""

import math

import numpy as np
import pybullet as p
import pytest
from rig import RHO, G, kinetic_energy, turned

import pybullet_hydro as hydro
from pybullet_hydro.engine.coupling.bullet_limits import share_turned

DEEP = (0, 0, -20)


@pytest.mark.parametrize("turn", [0.5, 0.9, 2.0, 3.0])
def test_we_know_how_much_of_a_turn_pybullet_makes(tank, turn):
    water = tank(rate=30, gravity=0)
    ball = water.sphere(0.1, 1000, (0, 0, 50))
    water.launch(ball, (0, 0, 0), (0, 0, turn / water.dt))
    water.sim.step()
    assert water.angles(ball)[2] == pytest.approx(turn * share_turned(turn), rel=1e-6)


@pytest.mark.parametrize("substeps", [2, 4, 10])
@pytest.mark.parametrize("spin", [(3, 10, 20), (30, 5, 8)])
def test_a_light_rod_that_tumbles_through_pybullets_substeps_only_slows(tank, substeps, spin):
    water = tank(rate=30, gravity=0, substeps=substeps)
    rod = water.box((0.4, 0.03, 0.015), 0.01, DEEP, turned(20, 30, 40))
    water.launch(rod, (2, -1, 1), spin)
    start = kinetic_energy(water, rod)
    energies = water.run(2, lambda: kinetic_energy(water, rod))
    # It may take over its water's energy, which is under 30 times its own.
    assert energies.max() < 30 * start
    assert energies[-10:].max() < 0.01 * start


@pytest.mark.parametrize("substeps", [0, 4])
@pytest.mark.parametrize("seed", range(4))
def test_a_crumb_that_snaps_a_stiff_line_is_not_flung(tank, seed, substeps):
    random, water = np.random.default_rng(seed), tank(rate=30, substeps=substeps)
    size = np.array([0.02, 0.004, 0.002])
    crumb = water.box(size, 8000 * size.prod(), DEEP, turned(*random.uniform(-90, 90, 3)), forces=())
    anchor = np.add(DEEP, (*random.uniform(-0.02, 0.02, 2), 0.02))
    line = hydro.Mooring(anchor=anchor, fairlead=size / 2, length=0.1, weight=0, stiffness=1e6)
    water.sim.mount(crumb, line)
    heights = water.run(4, lambda: water.position(crumb)[2])
    assert heights.max() < DEEP[2]


@pytest.mark.parametrize("substeps", [0, 4])
def test_a_motor_that_is_switched_off_drives_no_water(tank, substeps):
    """PyBullet goes on reading its last force."""
    water = tank(gravity=0, substeps=substeps)
    ball = water.shape(p.GEOM_SPHERE, radius=0.1)
    link = (1.0, ball, -1, p.JOINT_PRISMATIC, (1, 0, 0), (0, 0, 0), (0, 0, 0))
    slider = water.jointed((0, -1), [link], DEEP)
    water.sim.add(slider, 0, forces=(), added_mass=[50, 50, 50, 0, 0, 0])
    water.call(p.setJointMotorControl2, slider, 0, p.VELOCITY_CONTROL, targetVelocity=50, force=51)
    water.run(0.2)
    water.call(p.setJointMotorControl2, slider, 0, p.VELOCITY_CONTROL, force=0)
    rates = water.run(1, lambda: water.call(p.getJointState, slider, 0)[1])
    assert rates[-1] == pytest.approx(rates[10], rel=0.01)


EDGES = {  # Both end at x = 0: one at its bounding box, and one short of it.
    "heightfield": hydro.Heightfield(np.zeros((2, 2)), spacing=10, origin=(-10, -5)),
    "mesh": hydro.MeshSurface(([(0, -9, 0), (0, 9, 0), (-9, 0, 0), (9, 20, 0)], [(0, 1, 2), (2, 1, 3)])),
}


@pytest.mark.parametrize("depth", [2, 200])
@pytest.mark.parametrize("x", [-0.3, 0.0, 0.2])
@pytest.mark.parametrize("edge", EDGES)
def test_a_hull_that_is_sunk_across_a_surfaces_edge_has_part_of_its_buoyancy(tank, edge, x, depth):
    water = tank(hydro.Water(EDGES[edge]))
    box = water.box((1, 1, 1), 1000, (x, 0, -depth), turned(20, 30, 10))
    force = water.force(box, "buoyancy") / (RHO * G)
    assert force[2] == pytest.approx(0.5 - x, abs=0.1)
    assert math.hypot(force[0], force[1]) < 0.01
