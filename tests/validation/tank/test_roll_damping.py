"""Roll damping, against Ikeda's formulas as scripts/validation has them, and against theory."""

import math

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, G, turned
from validation import _ikeda, roll

import pybullet_hydro as hydro
from pybullet_hydro.geometry.sections import sections

VISCOUS = (hydro.Friction(), hydro.PressureSuction())
BILGE_KEELS = roll.CASES[2]


def couple(basin, body, spin, velocity=(0, 0, 0), name="pressure_suction"):
    basin.launch(body, velocity, spin)
    return basin.sim.report(body).components[name][1]


def afloat(basin, case, mesh=None, **place):
    _, mass, inertia, _ = roll.particulars(case)
    mesh = roll.hull(case) if mesh is None else mesh
    return basin.hull(mesh, mass, center=(0, 0, case.kg - case.draft), inertia=inertia, **place)


@pytest.mark.parametrize(
    "case", [roll.ROUND, roll.BARGE, BILGE_KEELS, roll.BARGE.scaled(64, "Large barge")], ids=lambda c: c.title
)
def test_a_decay_from_ten_degrees_has_ikedas_viscous_damping(case):
    _, mass, inertia, stiffness = roll.particulars(case)
    loading = {"mass": mass, "center_of_mass": (0, 0, case.kg - case.draft), "inertia": inertia}
    found = hydro.tank.decay(
        roll.hull(case), motion="roll", offset=roll.RELEASE, cycles=2, forces=VISCOUS, **loading
    )
    omega = math.tau / found.period
    expected = [
        roll.viscous_damping(case, omega, each) * omega / (2 * stiffness) for each in found.amplitudes
    ]
    np.testing.assert_allclose(found.damping_ratios, expected, rtol=0.35)


def test_a_cylinder_with_a_low_centre_feels_stokes_layer(tank):
    # Its skin moves at the distance from the centre of mass, which is 0.02 radii below the axis.
    basin, radius, length, inertia = tank(), 0.2, 2.0, 0.3
    log = trimesh.creation.cylinder(radius, length, sections=96)
    log.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (0, 1, 0)))
    mass = 0.5 * RHO * log.volume
    body = basin.hull(log, mass, center=(0, 0, -0.004), inertia=(inertia, 40, 40), forces=VISCOUS[:1])
    omega = math.sqrt(mass * G * 0.004 / inertia)
    stokes = RHO * math.sqrt(0.5e-6 * omega) * np.pi * radius**3 * length
    # At this rate the steady boundary layer's own friction is a tenth more.
    assert -couple(basin, body, (0.1, 0, 0), name="friction")[0] / 0.1 == pytest.approx(stokes, rel=0.2)


def test_keels_damp_alike_in_the_mesh_and_as_thin_links(tank):
    basin, size, keel = tank(), np.array([2.0, 0.5, 0.4]), np.array([1.0, 0.06, 0.004])
    places = [(0, side * 0.25, -0.19) for side in (1, -1)]
    hull, plate = (basin.shape(p.GEOM_BOX, halfExtents=each / 2) for each in (size, keel))
    linked = basin.jointed(
        (200, hull), [(1e-6, plate, -1, p.JOINT_FIXED, (1, 0, 0), at, (0, 0, 0)) for at in places]
    )
    boxes = [trimesh.creation.box(size), *(trimesh.creation.box(keel).apply_translation(at) for at in places)]
    meshed = basin.hull(trimesh.boolean.union(boxes), 200, center=(0, 0, 0))
    moments = [couple(basin, body, (0.5, 0, 0))[0] for body in (linked, meshed, basin.box(size, 200))]
    assert moments[0] == pytest.approx(moments[1], rel=0.03)
    assert moments[0] < 1.5 * moments[2] < 0


@pytest.mark.parametrize("angles", [(0, 0, 90), (90, 0, 0), (180, 0, 30), (20, 50, -70)])
def test_it_does_not_matter_how_the_hull_lies_in_its_file(tank, angles):
    basin, case = tank(), roll.BARGE
    turn = np.reshape(p.getMatrixFromQuaternion(turned(*angles)), (3, 3))
    _, mass, inertia, _ = roll.particulars(case)
    mesh = roll.hull(case)
    mesh.vertices = mesh.vertices @ turn
    center, tensor = np.array([0, 0, case.kg - case.draft]) @ turn, turn.T @ np.diag(inertia) @ turn
    drawn_askew = basin.hull(mesh, mass, orientation=turned(*angles), center=center, inertia=tensor)
    moments = [couple(basin, body, (0.5, 0, 0)) for body in (drawn_askew, afloat(basin, case))]
    np.testing.assert_allclose(*moments, atol=0.01 * abs(moments[1][0]))


def test_a_deckhouse_at_one_end_leaves_the_damping_as_it_was(tank):
    basin, case = tank(), roll.BARGE
    house = trimesh.creation.box((0.5, 0.6, 0.5)).apply_translation((-0.9, 0, 0.35))
    housed = afloat(basin, case, trimesh.boolean.union([roll.hull(case), house]))
    moments = [couple(basin, body, (0.5, 0, 0))[0] for body in (housed, afloat(basin, case))]
    assert moments[0] == pytest.approx(moments[1], rel=0.1)


def test_headway_trades_the_eddies_for_ikedas_lift(tank):
    basin, case, speed = tank(), roll.ROUND._replace(kg=0.2), 2.0
    body = afloat(basin, case)
    rolls = [couple(basin, body, (rate, 0, 0), (speed, 0, 0))[0] for rate in (0.01, -0.01)]
    # His slope of lift for a midship section as full as this one, 0.97.
    slope = math.tau * case.draft / case.length + 0.3 * (4.1 * case.beam / case.length - 0.045)
    lift = 0.5 * RHO * speed * case.length * case.draft * slope
    assert (rolls[1] - rolls[0]) / 0.02 == pytest.approx(lift * 0.15 * case.draft**2, rel=0.35)


def test_it_never_drives_a_hull_and_leaves_translation_and_the_deep_alone(tank):
    basin, random = tank(), np.random.default_rng(4)
    body = afloat(basin, BILGE_KEELS, forces=VISCOUS)
    for _ in range(60):
        orientation, spin = turned(*random.uniform(-180, 180, 3)), random.normal(size=3)
        basin.call(p.resetBasePositionAndOrientation, body, (0, 0, random.uniform(-0.3, 0.2)), orientation)
        assert all(
            couple(basin, body, spin, name=name) @ spin <= 0 for name in ("friction", "pressure_suction")
        )
    # Deep down a box has no more than the plain sum over its faces, 0.55 rho (b^4 + d^4) L / 2.
    sunk = basin.box((4, 1, 0.5), 2000, (0, 0, -5))
    assert -couple(basin, sunk, (1, 0, 0))[0] < 0.275 * RHO * (0.5**4 + 0.25**4) * 4


def test_a_raft_that_is_spun_hard_at_a_coarse_step_only_slows(tank):
    basin = tank(rate=30)
    raft = basin.box((0.2, 0.1, 0.02), 0.04, (0, 0, 0.008))
    basin.launch(raft, (0, 0, 0), (20, 0, 0))
    rates = basin.run(3, lambda: np.linalg.norm(basin.spin(raft)))
    assert rates.max() <= 20 and rates[-1] < 0.01


def test_sections_part_fins_from_the_hull_and_leave_a_sharp_keel_to_it():
    (cut,) = sections(hydro.Hull(roll.hull(BILGE_KEELS))._solid, 0, np.zeros(1))
    spans = [np.linalg.norm(fin.tip - fin.root) for fin in cut.fins]
    np.testing.assert_allclose(spans, [BILGE_KEELS.keel] * 2, rtol=0.03)
    wedge = trimesh.convex.convex_hull(
        [(x, y, z) for x in (-1, 1) for y, z in ((0, -1), (0.1, 0), (-0.1, 0))]
    )
    assert sections(hydro.Hull(wedge)._solid, 0, np.zeros(1))[0].fins == []


def test_the_reference_agrees_with_closed_forms():
    # A half cylinder sheds nothing, and Kato's friction on it is a quarter over Stokes' exact layer.
    log = _ikeda.Ship(1.0, np.full(3, 2.0), np.ones(3), np.full(3, np.pi / 2), 0.0)
    box = log._replace(areas=np.full(3, 2.0))
    assert _ikeda.eddies(log, 1.0, 0.1) < 1e-3 * _ikeda.eddies(box, 1.0, 0.1)
    assert _ikeda.friction(log, 1.0, 1e-5) == pytest.approx(RHO * math.sqrt(0.5e-6) * np.pi, rel=0.3)
