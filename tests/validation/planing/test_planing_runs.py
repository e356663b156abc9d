"""Planing hulls under way, through PyBullet's step."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import G
from scipy.spatial.transform import Rotation
from validation._rigs.towing import tow
from validation.planing import SAVITSKY, A, B, Prism, running

import pybullet_hydro as hydro

# Fridsma (1969), table 1: trim in degrees, and resistance over weight.
FRIDSMA = {A: (4, 0.158), B: (4, 0.206)}
RUNABOUT = Prism(2.0, 3.2, 18.0, 0.2, (1.2, 0.33), 15.0)


@pytest.mark.parametrize(("prism", "expected"), (FRIDSMA | SAVITSKY).items())
def test_trim_and_resistance_are_the_tanks_and_savitskys(prism, expected):
    found = running(prism)
    assert found.trim == pytest.approx(expected[0], abs=1.5)
    assert found.resistance == pytest.approx(expected[1], rel=0.2)
    assert found.swing < 0.05


def test_a_hull_sinks_at_its_hump_and_rises_past_it():
    at_rest, at_hump, planing = (running(B._replace(speed=speed)).height for speed in (0.0, 2.0, B.speed))
    assert at_hump < at_rest
    assert (planing - at_rest) / B.beam == pytest.approx(0.13, abs=0.05)  # Fridsma's.


@pytest.mark.parametrize("added_mass", [None, (0, 2, 8, 0, 0.5, 0.1)])
def test_the_steady_run_does_not_depend_on_where_the_added_mass_comes_from(tank, added_mass):
    water = tank()
    hull = B.launch(water.sim)
    water.sim.add(hull, added_mass=added_mass)
    resistance, trim, height, _ = tow(water.sim, hull, B.speed, 1800)
    assert (resistance / (B.mass * G), trim, height) == pytest.approx(running(B)[:3], rel=0.01)


@pytest.mark.parametrize("rate", [30, 240])
def test_a_boat_climbs_over_its_hump_and_holds_its_course_after_a_kick(tank, rate):
    water = tank(rate=rate)
    boat = RUNABOUT.launch(water.sim)

    def drive():
        thrust = 0.17 * RUNABOUT.mass * G * min(water.sim.time / 3, 1), 0, 0
        water.call(p.applyExternalForce, boat, -1, thrust, (-2.4, 0, -0.7), p.LINK_FRAME)

    trims = -np.degrees(water.run(25, lambda: water.angles(boat)[1], drive))
    assert water.velocity(boat)[0] > 1.5 * np.sqrt(G * 6.4)
    assert 4 < trims.max() < 8 and trims[-1] < 0.75 * trims.max()
    water.launch(boat, water.velocity(boat), (0.5, 0.2, 0.2))
    roll, pitch, yaw = np.degrees(water.run(8, lambda: water.angles(boat), drive))[-rate:].T
    assert np.abs(roll).max() < 0.5 and np.ptp(pitch) < 0.2
    assert np.abs(yaw).max() < 10 and np.ptp(yaw) < 0.2


@pytest.mark.parametrize("seed", range(18))
def test_a_thrown_hull_never_gains_energy(tank, seed):
    random, water = np.random.default_rng(seed), tank(rate=(30, 60, 240)[seed % 3])
    mesh = trimesh.creation.box((1, 0.5, 0.1)) if seed % 2 else B.mesh()
    mesh.apply_translation(-mesh.center_mass)
    mass = 10 ** random.uniform(0.5, 3) * mesh.volume
    turn = Rotation.from_euler("xyz", random.normal((0, -0.1, 0), (0.1, 0.1, 0.4)))
    height = 0.02 - turn.apply(np.array(mesh.vertices))[:, 2].min()
    body = water.hull(mesh, mass, (0, 0, height), turn.as_quat(), added_mass=None if seed < 6 else "auto")
    water.launch(body, (random.uniform(3, 30), 0, -random.uniform(0, 3)), random.normal(size=3))
    inertia = np.array(water.call(p.getDynamicsInfo, body, -1)[2])

    def energy():
        velocity, spin = water.velocity(body), water.spin(body) @ water.rotation(body)
        return 0.5 * (velocity @ velocity + inertia @ spin**2 / mass) + G * water.position(body)[2]

    start = energy()
    energies = water.run(1.5, energy)
    assert energies.max() < 1.001 * start and energies[-1] < 0.95 * start


def test_it_planes_alike_under_air(tank):
    water = tank(air=hydro.Air(density=0.01))
    assert tow(water.sim, B.launch(water.sim), B.speed, 1800)[1:3] == pytest.approx(running(B)[1:3], rel=0.01)
