"""Fins lift by their shape. The slopes are those of lifting-surface theory, or Helmbold's."""

import numpy as np
import pybullet as p
import pytest
import trimesh
from rig import RHO, UPRIGHT, turned
from scipy.spatial.transform import Rotation
from validation import lift
from validation.manoeuvring import with_freeboard

import pybullet_hydro as hydro

ANGLE = np.radians(3.0)
SINKING = np.cos(ANGLE), 0.0, -np.sin(ANGLE)
DEEP = 0.0, 0.0, -50.0
box, union = trimesh.creation.box, trimesh.boolean.union


def rotated(mesh, angle, axis):
    return mesh.copy().apply_transform(trimesh.transformations.rotation_matrix(angle, axis))


def prism(*corners):
    return trimesh.convex.convex_hull([(x, y, z) for x, y in corners for z in (-0.002, 0.002)])


def fuselage():
    mesh = rotated(trimesh.creation.capsule(1.0, 0.08, count=(16, 16)), np.pi / 2, (0, 1, 0))
    return mesh.apply_translation(-mesh.center_mass)


@pytest.fixture
def water(tank):
    return tank()


def wrench(water, mesh, velocity=SINKING, spin=(0, 0, 0), place=(DEEP, UPRIGHT), foils=()):
    """Return the water's force and torque about the mesh's origin, less buoyancy."""
    body = water.hull(mesh, RHO * mesh.volume, *place, center=(0, 0, 0))
    for foil in foils:
        water.sim.mount(body, foil)
    water.launch(body, velocity, spin)
    report = water.sim.report(body)
    return np.append(report.force, report.torque) - np.concatenate(report.components["buoyancy"])


def slope_of(found, area):
    return (found[2] * np.cos(ANGLE) + found[0] * np.sin(ANGLE)) / (0.5 * RHO * area * ANGLE)


@pytest.mark.parametrize(("aspect", "slope"), [(0.5, 0.83), (1, 1.59), (4, 3.88), (8, 4.91)])
def test_a_plate_has_its_slope_and_its_centre_of_pressure_near_the_nose(aspect, slope):
    found, center = lift.plate(hydro.DEFAULT_FORCES, aspect)  # The first two are Torres and Mueller's.
    assert found == pytest.approx(slope, rel=0.12)
    assert 0.1 < center < 0.3


@pytest.mark.parametrize(
    ("mesh", "area", "slope", "center"),
    [
        pytest.param(lift.wing(0.1, 0.6), 0.06, 4.21, 0.009, id="NACA 0012"),
        pytest.param(prism((0, 0), (-1, 0.25), (-1, -0.25)), 0.25, 1.29, -0.61, id="delta"),
        pytest.param(trimesh.creation.cylinder(0.5, 0.004), np.pi / 4, 1.79, 0.26, id="disc"),
    ],
)
def test_other_planforms_follow_lifting_surface_theory(water, mesh, area, slope, center):
    found = wrench(water, mesh)
    assert slope_of(found, area) == pytest.approx(slope, rel=0.1)
    assert -found[4] / found[2] == pytest.approx(center, abs=0.07 * mesh.extents[0])


def test_lift_has_its_induced_drag_and_stalls(water):
    mesh, pressure = box((0.1, 0.6, 0.0005)), 0.5 * RHO * 0.06
    angles = np.radians([0, 4, 13, 26])
    x, _, z = np.transpose([wrench(water, mesh, (np.cos(a), 0, -np.sin(a)))[:3] for a in angles]) / pressure
    lifts, drags = z * np.cos(angles) + x * np.sin(angles), z * np.sin(angles) - x * np.cos(angles)
    assert drags[1] - drags[0] == pytest.approx(lifts[1] ** 2 / (6 * np.pi), rel=0.15)
    assert 0.9 < lifts[2] < 1.3 and lifts[3] < 0.9 * lifts[2]


def test_a_rolling_wing_has_the_damping_of_lifting_surface_theory(water):
    moment = wrench(water, box((0.1, 0.6, 0.002)), (1, 0, 0), (0.1, 0, 0))[3]
    assert moment / (0.5 * RHO * 0.06 * 0.6 * 0.03) == pytest.approx(-0.44, rel=0.1)


def test_lift_does_not_depend_on_how_the_fin_lies_in_its_file(water):
    turn, mesh = Rotation.random(random_state=1), lift.wing(0.1, 0.6)
    drawn = trimesh.Trimesh(turn.apply(np.array(mesh.vertices)), mesh.faces)
    found = wrench(water, drawn, place=(DEEP, turn.inv().as_quat()))
    np.testing.assert_allclose(found, wrench(water, mesh), atol=0.02)


def test_wings_on_a_hull_lift_where_they_are_whether_crossed_or_set_at_an_angle(water):
    wing, bare = box((0.1, 0.6, 0.006)).apply_translation((-0.3, 0, 0)), wrench(water, fuselage())
    crossed = union([fuselage(), wing, rotated(wing, np.pi / 2, (1, 0, 0))])
    inclined = rotated(box((0.1, 0.6, 0.006)), -ANGLE, (0, 1, 0)).apply_translation((-0.3, 0, 0))
    gain = 1 + 0.08 / 0.3  # By NACA report 1307 it counts twice in a drift, and once for a fin's own angle.
    for found, factor in (
        (wrench(water, crossed) - bare, gain**2),
        (wrench(water, rotated(crossed, np.pi / 4, (1, 0, 0))) - bare, gain**2),
        (wrench(water, union([fuselage(), inclined]), (1, 0, 0)), gain),
    ):
        assert slope_of(found, 0.044) == pytest.approx(factor * lift.helmbold(4.4), rel=0.12)
        assert -found[4] / found[2] == pytest.approx(-0.275, abs=0.03)


@pytest.mark.parametrize(("chord", "span"), [(0.1, 0.3), (0.2, 0.24)])
def test_short_fins_lift_as_in_slender_body_theory(water, chord, span):
    finned, exposed = union([fuselage(), box((chord, span, 0.003))]), span - 0.16
    found = wrench(water, finned) - wrench(water, fuselage())
    expected = (1 + 0.16 / span) ** 2 * lift.helmbold(exposed / chord)
    assert slope_of(found, chord * exposed) == pytest.approx(expected, rel=0.12)
    assert -0.1 < 0.5 + found[4] / found[2] / chord < 0.3


def test_a_thick_and_stubby_sail_is_a_fin(water):
    sail = lift.wing(0.12, 0.15, thickness=0.18).apply_translation((0, 0.075, 0))
    found = wrench(water, union([fuselage(), sail])) - wrench(water, fuselage())
    # The added mass of a circle of radius r with one fin out to s is pi rho ((s + r)^4 / 4 s^2 - 3 r^2).
    gain = (0.23**4 / (4 * 0.15**2) - 4 * 0.08**2) / (0.07**2 / 2)
    assert slope_of(found, 0.12 * 0.07) == pytest.approx(gain * lift.helmbold(0.14 / 0.12), rel=0.2)


@pytest.mark.parametrize("joint", [p.JOINT_FIXED, p.JOINT_REVOLUTE])
@pytest.mark.parametrize(("gap", "is_sealed"), [(0.001, True), (0.03, False)])
def test_a_hull_mirrors_a_fin_across_a_narrow_gap(water, joint, gap, is_sealed):
    hull = water.shape(p.GEOM_CAPSULE, radius=0.08, height=1, collisionFrameOrientation=turned(pitch=90))
    fin, found = water.shape(p.GEOM_BOX, halfExtents=(0.05, 0.11, 0.002)), []
    for shape in (fin, -1):
        link = 0.1, shape, -1, joint, (0, 1, 0), (0, 0.19 + gap, 0), (0, 0, 0)
        body = water.jointed((20, hull), [link], DEEP)
        found.append(lift.water_wrench(water.sim, body, SINKING))
    expected = lift.helmbold(4.4 if is_sealed else 2.2)
    if is_sealed and joint == p.JOINT_FIXED:  # Only then is it one shape with the hull.
        expected *= (1 + 0.08 / 0.3) ** 2
    assert slope_of(found[0] - found[1], 0.022) == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("top", [0.1, 0.6])
def test_a_keel_lifts_as_if_it_ran_on_through_the_hull_whatever_the_freeboard(water, top):
    hull = with_freeboard(trimesh.creation.icosphere(3).apply_scale((2, 0.2, 0.2)), 0.2, top / 0.2)
    keel, drift = box(bounds=[(-0.2, -0.004, -0.6), (0.2, 0.004, -0.1)]), 0.4 * np.array(SINKING)[[0, 2, 1]]
    both, bare = (
        wrench(water, each, drift, place=((0, 0, 0), UPRIGHT)) for each in (union([hull, keel]), hull)
    )
    slope = (both - bare)[1] / (0.5 * RHO * 0.4**2 * 0.16 * ANGLE)
    assert slope == pytest.approx((1 + 0.2 / 0.6) ** 2 * lift.helmbold(2.0), rel=0.15)


@pytest.mark.parametrize("camber", [-0.04, 0.0, 0.08])
def test_a_cambered_plate_lifts_as_thin_aerofoil_theory_says(water, camber):
    mesh = box((0.2, 0.8, 0.003)).subdivide().subdivide().subdivide()
    mesh.vertices[:, 2] += 0.2 * camber * (1 - (mesh.vertices[:, 0] / 0.1) ** 2)
    for way in (1, -1):
        found = wrench(water, mesh, (way, 0, 0))
        assert found[2] / (0.5 * RHO * 0.16) == pytest.approx(
            2 * camber * lift.helmbold(4), rel=0.1, abs=1e-9
        )


@pytest.mark.parametrize(("speed", "mirrors"), [(0.3, 2), (8.0, 1)])
@pytest.mark.parametrize("depth", [0.2, 0.4])
def test_only_the_wet_span_lifts_and_the_surface_mirrors_it_when_slow(water, speed, mirrors, depth):
    velocity, place = speed * np.array([np.cos(ANGLE), -np.sin(ANGLE), 0]), ((0, 0, 0.4 - depth), UPRIGHT)
    found = wrench(water, box((0.2, 0.004, 0.8)), velocity, place=place)
    slope = found[1] / (0.5 * RHO * speed**2 * 0.2 * depth * ANGLE)
    assert slope == pytest.approx(lift.helmbold(mirrors * depth / 0.2), rel=0.12)
    assert found[3] / found[1] == pytest.approx(0.4 - depth / 2, abs=0.01)


def test_a_foil_on_a_fin_takes_its_place_and_one_elsewhere_adds_to_it(water):
    finned = union([fuselage(), box((0.1, 0.6, 0.006)).apply_translation((-0.3, 0, 0))])
    on, ahead = (
        hydro.Foil(position=(x, 0, 0), chord=0.1, span=0.6, span_axis=(0, 1, 0)) for x in (-0.275, 0.3)
    )
    foil_alone = wrench(water, fuselage(), foils=[on])[2]
    assert wrench(water, finned, foils=[on])[2] == pytest.approx(foil_alone, rel=0.05)
    both = foil_alone + wrench(water, finned)[2] - wrench(water, fuselage())[2]
    assert wrench(water, finned, foils=[ahead])[2] == pytest.approx(both, rel=0.01)


def test_a_fin_lifts_again_when_its_foil_is_taken_off(water):
    body = water.box((0.1, 0.6, 0.002), 0.12, DEEP)
    water.launch(body, SINKING)
    before = water.force(body, "pressure_suction")[2]
    foil = water.sim.mount(body, hydro.Foil(position=(0.025, 0, 0), chord=0.1, span=0.6, span_axis=(0, 1, 0)))
    assert water.force(body, "pressure_suction")[2] < 0.05 * before
    water.sim.unmount(foil)
    assert water.force(body, "pressure_suction")[2] == pytest.approx(before)


def test_the_users_own_lift_takes_the_place_of_the_fins(water):
    body = water.box((0.1, 0.6, 0.002), 0.12, DEEP, forces=[*hydro.DEFAULT_FORCES, hydro.Lift(4.5)])
    water.launch(body, SINKING)
    assert water.force(body, "pressure_suction")[2] < 0.05 * water.force(body, "lift")[2]


@pytest.mark.parametrize("height", [-50.0, -0.05, 0.0])
def test_no_motion_of_a_finned_body_draws_power_from_still_water(water, height):
    generator = np.random.default_rng(3)
    arched = box((0.2, 0.2, 0.003)).subdivide().subdivide()
    arched.vertices[:, 2] += arched.vertices[:, 0] ** 2
    finned, tumbled = union([fuselage(), box((0.2, 0.5, 0.006))]), Rotation.random(random_state=2).as_quat()
    keeled = union([fuselage(), box(bounds=[(-0.1, -0.003, -0.3), (0.1, 0.003, 0)])])
    for mesh in (prism((0, 0), (-1, 0.3), (-0.7, -0.3)), finned, arched, keeled):
        body = water.hull(mesh, RHO * mesh.volume, (0, 0, height), UPRIGHT if mesh is keeled else tumbled)
        for twist in generator.normal(size=(150, 2, 3)) * 10.0 ** generator.uniform(-2, 1, (150, 2, 3)):
            water.launch(body, *twist)
            assert np.sum(water.sim.report(body).components["pressure_suction"] * twist) < 0.0
