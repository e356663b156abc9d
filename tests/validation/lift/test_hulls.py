"""A hull's lift and added mass are those of its wet shape."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from reference import data_file
from rig import RHO, spheroid
from validation import manoeuvring
from validation._rigs.captive import Ship, rotating_arm, slopes
from validation.resistance import wigley

import pybullet_hydro as hydro

FORCES = hydro.DEFAULT_FORCES
pytestmark = pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")


def level_added_mass(water, mesh):
    """Return the surge and sway added masses of a hull whose waterline is its z = 0."""
    mass, found = hydro.hydrostatics(mesh, waterline=0.0).displacement, []
    for axis in np.eye(3)[:2]:
        body = water.hull(mesh, mass, forces=())
        water.sim.hold(body, free=("surge", "sway"))
        water.push(body, mass * axis)
        water.sim.step()
        found.append(mass * (water.dt / (water.velocity(body) @ axis) - 1.0))
        water.call(p.removeBody, body)
    return np.array(found) / mass


def test_a_half_wet_spheroid_has_lambs_added_mass(tank):
    assert level_added_mass(tank(), spheroid(4.99, 1.0)) == pytest.approx([0.059, 0.895], rel=0.03)


@pytest.mark.parametrize("top", [0.05, 0.5, 1.5])
def test_a_barge_has_the_added_mass_of_its_mirrored_wet_part_whatever_its_freeboard(tank, top):
    # Half of a square bar, 10 sides long: DNV's table along it, and 1.19 times Pabst's 0.95 across.
    barge = trimesh.creation.box(bounds=[(-4, -0.4, -0.4), (4, 0.4, top)])
    surge, sway = level_added_mass(tank(), barge)
    assert surge == pytest.approx(0.08, rel=0.2) and sway == pytest.approx(1.13, rel=0.07)


def test_a_hulls_derivatives_do_not_depend_on_its_freeboard():
    found = []
    for freeboard in (0.2, 2.0):
        mesh = manoeuvring.with_freeboard(wigley(2.0), 0.125, freeboard)
        with rotating_arm(mesh, 2.0, 0.7, FORCES) as arm:
            found.append(slopes(arm))
    assert found[1] == pytest.approx(found[0], rel=0.05)
    assert found[0][0] == pytest.approx(-np.pi * (0.125 / 2) ** 2, rel=0.25)  # Jones's slender wing.


@pytest.mark.parametrize(("height", "size"), [(-30, 1e-6), (-30, 0.02), (0.0, 0.001)])
def test_a_speck_astern_changes_no_force(tank, height, size):
    water, found = tank(), []
    hull = water.shape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25))
    for speck in (-1, water.shape(p.GEOM_BOX, halfExtents=[size / 2] * 3)):
        link = 1e-3, speck, -1, p.JOINT_FIXED, (0, 0, 1), (-1.5, 0, -0.1), (0, 0, 0)
        body = water.jointed((RHO * (1 if height else 0.5), hull), [link], (0, 0, height))
        water.launch(body, (1, 0.2, 0.2), (0, 0, 0.1))
        components = water.sim.report(body).components
        found.append(np.sum([components[name] for name in ("added_mass", "pressure_suction")], axis=0))
    np.testing.assert_allclose(found[1], found[0], atol=0.01 * np.abs(found[0]).max())


def test_radiation_leaves_a_hulls_steady_side_force_and_munk_moment_alone():
    found = []
    for forces in (FORCES, hydro.TANK_FORCES):
        with rotating_arm(wigley(2.0), 2.0, 0.7, forces) as arm:
            found.append(slopes(arm))
    assert found[1] == pytest.approx(found[0], rel=0.05)


def test_a_rudder_behind_kvlcc2s_propeller_has_the_measured_side_force(tank):
    ship, water = Ship(data_file("reference/kvlcc2"), 7.0), tank()
    c, body, advances = ship.c, water.box((0.1, 0.1, 0.1), 1, (0, 0, -9), forces=()), np.linspace(0, 0.75, 9)
    thrusts = np.polyval([c["k2"], c["k1"], c["k0"]], advances)
    screw = hydro.Propeller(
        position=(-0.48 * 7, 0, 0),
        direction=(1, 0, 0),
        diameter=c["Dp"] * ship.scale,
        curves=(advances, thrusts, 0.01 + thrusts / 7),
        wake_fraction=c["wP0"],
    )
    water.sim.mount(body, screw).command = 10.0
    span, chord = ship.scale * np.array([c["HR"], c["AR"] / c["HR"]])
    rudder = water.sim.mount(body, hydro.Foil(position=(-3.5, 0, 0), chord=chord, span=span))
    for sway, helm in ((0, 10), (0, 35), (-0.2, 0)):
        rudder.command, motion = -np.radians(helm), np.array([ship.speed, sway, 0])
        water.launch(body, motion)
        expected = ship.gear(motion, np.radians(helm), 10.0)[1]
        assert water.sim.report(body).force[1] == pytest.approx(expected, rel=0.3 if sway else 0.15)


def test_suboff_has_its_measured_derivatives_and_is_unstable():
    for each in manoeuvring.suboff(data_file("reference/suboff"), FORCES):
        assert each.error < each.target, each.title


def test_kvlcc2_has_its_measured_forces_and_turns():
    ship = Ship(data_file("reference/kvlcc2"), 7.0)
    for each in (*manoeuvring.captive(ship, FORCES), manoeuvring.turning(ship, FORCES)):
        assert each.error < each.target, each.title
