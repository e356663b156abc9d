import numpy as np
import pytest
import trimesh
from reference import data_file, data_table
from scipy.spatial.transform import Rotation

from pybullet_hydro.core.errors import HydroWarning, InputError
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.statics.attitude import heel_and_trim, waterline_and_draft
from pybullet_hydro.statics.hydrostatics import hydrostatics
from pybullet_hydro.statics.immersion import Slicer
from pybullet_hydro.statics.plausibility import mass_problem
from pybullet_hydro.statics.righting import gz_curve

DTMB = {"center_of_mass": (70.28, 0, 7.555), "density": 1025}
BM = 1 / 3  # The half-sunk barge's: beam^2 / (12 draft). Its centre of buoyancy is at z = -0.125.


def box(*extents, at=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(at)


def barge():
    return box(2, 1, 0.5)


def open_barge():
    tub = trimesh.boolean.difference([barge(), box(1.98, 0.98, 0.5, at=(0, 0, 0.01))])
    return Hull(tub, open_top=True)


@pytest.mark.parametrize("at", [(0, 0, 0), (1, 2, 3), (1e4, 0, 0.25)])
@pytest.mark.parametrize("given", ["mass", "waterline"])
def test_the_barge_has_its_textbook_particulars(at, given):
    found = hydrostatics(box(2, 1, 0.5, at=at), **{given: 500 if given == "mass" else at[2]})

    expected = {"volume": 0.5, "displacement": 500, "wetted_area": 3.5, "waterplane_area": 2, "draft": 0.25}
    expected |= {"waterline": at[2], "heel": 0, "trim": 0, "km_transverse": 0.125 + BM}
    expected |= {"gm_transverse": BM - 0.125, "gm_longitudinal": 4 * BM - 0.125}
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=1e-8)
    np.testing.assert_allclose(found.center_of_buoyancy, np.add(at, (0, 0, -0.125)), atol=1e-9)
    np.testing.assert_allclose(found.center_of_flotation, at, atol=1e-9)


def test_the_barge_rights_itself_on_both_sides_by_the_wall_sided_formula():
    angles = np.radians([[-25, -10, 0], [10, 20, 25]])
    arms = gz_curve(barge(), angles, mass=500, center_of_mass=(0, 0, 0))
    exact = np.sin(np.abs(angles)) * (BM - 0.125 + 0.5 * BM * np.tan(angles) ** 2)
    np.testing.assert_allclose(arms, exact, atol=1e-10)
    assert arms[1, 0] * 500 * 9.81 == pytest.approx(181.86, abs=0.005)


@pytest.mark.parametrize("height", [0.21, 0.23, 0.24])
def test_a_top_heavy_barge_lolls_to_positive_heel(height):
    upright_gm = BM - 0.125 - height
    found = hydrostatics(barge(), mass=500, center_of_mass=(0, 0, height))
    assert found.heel == pytest.approx(np.arctan(np.sqrt(-2 * upright_gm / BM)), abs=1e-7)
    assert found.gm_transverse == pytest.approx(-2 * upright_gm / np.cos(found.heel), rel=1e-5)
    assert found.trim == pytest.approx(0, abs=1e-9)


def test_a_barge_too_top_heavy_to_loll_turns_over():
    assert hydrostatics(barge(), mass=500, center_of_mass=(0, 0, 0.5)).heel == pytest.approx(np.pi)


@pytest.mark.parametrize(("axis", "radius", "sign"), [(0, 4 * BM, 1), (1, BM, -1)])
def test_a_weight_off_centre_lowers_its_own_side(axis, radius, sign):
    slope = 0.1
    center = np.eye(3)[axis] * slope * (radius - 0.125 + 0.5 * radius * slope**2)
    found = hydrostatics(barge(), mass=500, center_of_mass=center)
    assert [found.trim, found.heel] == pytest.approx(sign * np.arctan(slope) * np.eye(2)[axis], abs=1e-8)


@pytest.mark.parametrize(("turn", "attitude"), [(0, (45, 0)), (np.pi / 2, (0, 45))])
def test_a_square_log_of_half_the_density_floats_edge_down(turn, attitude):
    found = hydrostatics(box(4, 1, 1), mass=2000, turn=turn)
    assert np.degrees([found.heel, found.trim]) == pytest.approx(attitude, abs=1e-5)
    assert found.draft == pytest.approx(np.sqrt(0.5))


def test_a_cube_of_half_the_density_floats_corner_down():
    assert hydrostatics(box(1, 1, 1), mass=500).draft == pytest.approx(np.sqrt(0.75))


def test_a_catamaran_keeps_its_gap():
    floats = box(2, 0.2, 0.3, at=(0, -0.5, 0)) + box(2, 0.2, 0.3, at=(0, 0.5, 0))
    found = hydrostatics(floats, mass=80)
    assert found.draft == pytest.approx(0.1)
    assert found.km_transverse == pytest.approx(0.05 + 2 * (2 * 0.2**3 / 12 + 0.4 * 0.5**2) / 0.08)


def test_a_neutral_hull_has_no_waterplane_and_hangs_from_its_centre_of_buoyancy():
    found = hydrostatics(barge(), mass=1000, center_of_mass=(0, -0.1, -0.1))
    assert found.center_of_flotation is None
    assert [found.heel, found.gm_transverse, found.volume] == pytest.approx([np.pi / 4, 0.1 * np.sqrt(2), 1])


@pytest.mark.parametrize("seed", range(10))
def test_any_solid_ends_in_a_stable_equilibrium(seed):
    rng = np.random.default_rng(seed)
    mesh = trimesh.convex.convex_hull(
        rng.normal(size=(20, 3)) * rng.uniform(0.2, 1, 3) * 10 ** rng.uniform(-2, 2)
    )
    volume, center = rng.uniform(0.02, 0.98) * mesh.volume, mesh.center_mass + 0.05 * mesh.extents

    found = hydrostatics(mesh, mass=1000 * volume, center_of_mass=center)

    up = Rotation.from_euler("zxy", [found.turn, found.heel, found.trim]).as_matrix()[2]
    wet = mesh.slice_plane(found.center_of_flotation, -up, cap=True)
    assert wet.volume == pytest.approx(volume, rel=1e-7)
    assert np.linalg.norm(np.cross(center - wet.center_mass, up)) < 1e-6 * mesh.scale
    assert min(found.gm_transverse, found.gm_longitudinal) > 0


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_of_a_ring_matches_trimesh(seed):
    ring = trimesh.creation.torus(1.0, 0.3)
    slicer, rotation = (
        Slicer(Solid(np.array(ring.vertices), np.array(ring.faces))),
        Rotation.random(None, seed),
    )
    immersion = slicer.at_level(rotation.as_matrix(), 0.1)
    wet, skin = (
        ring.slice_plane(0.1 * immersion.rotation[2], -immersion.rotation[2], cap=c) for c in (True, False)
    )
    assert [immersion.volume, immersion.wetted_area] == pytest.approx([wet.volume, skin.area], rel=1e-9)
    assert immersion.waterplane_area == pytest.approx(wet.area - skin.area, rel=1e-9)
    np.testing.assert_allclose(
        slicer.to_mesh(immersion, immersion.center_of_buoyancy), wet.center_mass, atol=1e-9
    )


def test_dtmb_5415_has_its_published_particulars():
    path = data_file("reference/dtmb5415/hull.stl")
    found, reduced = (hydrostatics(hull, waterline=6.15, **DTMB) for hull in (path, Hull(path)))
    assert [found.volume, found.wetted_area] == pytest.approx([8424.4, 2972.6], rel=0.01)
    assert [found.gm_transverse, found.km_transverse] == pytest.approx([1.95, 7.555 + 1.95], abs=0.05)
    assert reduced.volume == pytest.approx(8424.4, rel=0.01)
    assert reduced.gm_transverse == pytest.approx(1.95, abs=0.1)


def test_dtmb_5415_follows_its_published_righting_arms():
    table = data_table("reference/dtmb5415/gz_curve.csv")
    arms = gz_curve(
        data_file("reference/dtmb5415/hull.stl"), np.radians(table["heel_deg"]), mass=8635e3, **DTMB
    )
    np.testing.assert_allclose(arms, table["gz_m"], atol=0.05)


def test_righting_arms_let_the_hull_trim():
    # Wall-sided at any trim t: the waterplane is longer by 1 / cos t, and G stands over B.
    slope = 0.15
    center, heel = (slope * (4 * BM - 0.125 + 2 * BM * slope**2), 0, 0), 1e-4
    arm = gz_curve(barge(), heel, mass=500, center_of_mass=center)
    assert arm / heel == pytest.approx(BM - 0.125 + 2 * BM * slope**2, rel=1e-5)


def test_an_open_boat_floats_until_its_rim_is_under():
    boat = open_barge()
    assert hydrostatics(boat, mass=500, center_of_mass=(0, 0, 0)).draft == pytest.approx(0.25, rel=0.01)
    with pytest.raises(InputError, match="swamped"):
        hydrostatics(boat, mass=900, center_of_mass=(0, 0.03, -0.1))
    with pytest.raises(InputError, match="swamped"):
        hydrostatics(boat, waterline=0.3)
    with pytest.warns(HydroWarning, match="rim under water at 30.0 degrees"):  # From atan(0.25 / 0.5) on.
        gz_curve(boat, np.radians([40, 30, 20]), mass=500, center_of_mass=(0, 0, 0))


def test_a_hull_that_must_sink_is_told_so():
    with pytest.raises(InputError, match=r"will sink.*1100 kg.*only 1000 kg"):
        hydrostatics(barge(), mass=1100)
    with pytest.raises(InputError, match="will sink"):
        gz_curve(barge(), [0.1], mass=1100, center_of_mass=(0, 0, 0))


def test_a_hull_in_millimetres_is_told_so():
    with pytest.warns(HydroWarning, match=r"5e-07 kg/m\^3.*millimetres.*0\.001"):
        hydrostatics(box(2000, 1000, 500), mass=500)
    with pytest.warns(HydroWarning, match="millimetres"):
        hydrostatics(box(2000, 1000, 500), waterline=0)


def test_light_and_neutral_bodies_are_legitimate():
    for mass in (1.0, 0.18, 1000.0, 0.0):  # PyBullet's cube, a helium balloon, a neutral body, a fixed one.
        assert mass_problem("It", mass, 1.0, 1.0, 1000.0) is None
    assert "centimetres" in mass_problem("It", 500.0, 1e6, 200.0, 1000.0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "either mass"),
        ({"mass": 1, "waterline": 0}, "not both"),
        ({"mass": -1}, "mass must be greater"),
        ({"waterline": np.nan}, "waterline must be a finite"),
        ({"waterline": -0.25}, "runs from -0.25 to 0.25"),
        ({"mass": 1, "density": 0}, "density must be greater"),
        ({"mass": 1, "center_of_mass": (0, 0)}, "3 numbers"),
        ({"mass": 1, "centre_of_mass": (0, 0, 0)}, "Did you mean 'center_of_mass'"),
    ],
)
def test_bad_input_names_its_cure(options, words):
    with pytest.raises(InputError, match=words):
        hydrostatics(barge(), **options)


def test_angles_in_degrees_are_refused():
    with pytest.raises(InputError, match="radians"):
        gz_curve(barge(), [0, 10, 20], mass=500, center_of_mass=(0, 0, 0))


def test_attitude_ignores_heading():
    rotation = Rotation.from_euler("xyz", [0.2, -0.1, 2.0]).as_matrix()
    assert heel_and_trim(rotation) == pytest.approx((0.2, -0.1))


def test_waterline_and_draft_of_a_heeled_body_in_two_parts():
    halves = [primitives.box((1, 1, 0.5)).transformed(np.eye(3), np.array([x, 0, 0.25])) for x in (0, 1)]
    rotation = Rotation.from_euler("xz", [0.2, 1.0]).as_matrix()
    position = np.array([7, 8, 3]) - rotation @ [0, 0, 0.3]
    found = waterline_and_draft(halves, rotation, position, level=3)
    assert found == pytest.approx((0.3, 0.3 * np.cos(0.2) + 0.5 * np.sin(0.2)))
