"""A hull's particulars do not depend on how it is turned in its file."""

import math

import numpy as np
import pytest
import trimesh
from mesh_samples import cuboid, together

import pybullet_hydro as hydro


def prism(plan, height=0.5):
    return trimesh.convex.convex_hull([(x, y, z) for x, y in plan for z in (0, height)])


def united(*parts):
    return trimesh.boolean.union(parts)


def twins(length, beam):
    return together(*(cuboid((length, 0.2, 0.5), (0, side * (beam - 0.2) / 2, 0)) for side in (-1, 1)))


def turned(mesh, degrees):
    return mesh.copy().apply_transform(
        trimesh.transformations.rotation_matrix(math.radians(degrees), (0, 0, 1))
    )


def turn_of(mesh):
    return math.degrees(hydro.hydrostatics(mesh, waterline=mesh.center_mass[2]).turn)


SKIFF = prism([(-2, -0.6), (-2, 0.6), (1, 0.7), (1, -0.7), (2, 0)])
BARREL = trimesh.creation.cylinder(0.3, 0.6, sections=16)
ALONG_X = {
    "skiff": SKIFF,
    "nearly square barge": cuboid((2.1, 2, 0.5)),
    "rowing boat": united(cuboid((2, 1, 0.5)), cuboid((0.06, 3, 0.06), (0, 0, 0.2))),
    "square catamaran": twins(2, 2),
    "catamaran wider than long": twins(1.5, 1.8),
    "proa": together(cuboid((4, 0.5, 0.5)), cuboid((1.5, 0.2, 0.3), (1, 1.5, -0.1))),
    "raft of logs that lie across it": together(*(cuboid((0.3, 2, 0.3), (0.5 * i, 0, 0)) for i in range(12))),
    "row of barrels": together(*(BARREL.copy().apply_translation((i, 0, 0)) for i in range(4))),
    "beamy V": trimesh.convex.convex_hull(
        [(x, y, z) for x in (0, 1.3) for y, z in ((-0.5, 0), (0.5, 0), (0, -0.1))]
    ),
}


@pytest.mark.parametrize("name", ALONG_X)
def test_the_length_is_found_however_the_hull_is_turned(name):
    assert turn_of(ALONG_X[name]) == 0.0
    for degrees in (90, 3, *np.random.default_rng(0).uniform(-180, 180, 4)):
        error = math.remainder(turn_of(turned(ALONG_X[name], degrees)) + degrees, 180)
        assert error == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("degrees", [90, -90, 37, 150, -170])
def test_a_turned_skiff_lists_and_trims_as_before_with_its_centres_turned(degrees):
    rotation = trimesh.transformations.rotation_matrix(math.radians(degrees), (0, 0, 1))[:3, :3]
    center, angles, skiff = np.array([-0.1, 0.03, 0.2]), np.radians([-20, 10, 40]), turned(SKIFF, degrees)
    before = hydro.hydrostatics(SKIFF, mass=900, center_of_mass=center)
    after = hydro.hydrostatics(skiff, mass=900, center_of_mass=rotation @ center)
    assert after.turn == pytest.approx(-math.radians(degrees))
    for field in ("heel", "trim", "draft", "km_transverse", "gm_transverse", "gm_longitudinal"):
        assert getattr(after, field) == pytest.approx(getattr(before, field), rel=1e-6)
    for field in ("center_of_buoyancy", "center_of_flotation"):
        assert getattr(after, field) == pytest.approx(rotation @ getattr(before, field), abs=1e-6)
    assert hydro.gz_curve(skiff, angles, mass=900, center_of_mass=rotation @ center) == pytest.approx(
        hydro.gz_curve(SKIFF, angles, mass=900, center_of_mass=center), abs=1e-6
    )


def test_a_barge_along_y_has_the_gm_of_its_beam_unless_it_is_turned_by_hand():
    barge = cuboid((1, 2, 0.5))  # GM = B^2 / (12 T) + T / 2 - KG.
    assert hydro.hydrostatics(barge, mass=500).gm_transverse == pytest.approx(1 / 3 - 0.125)
    assert hydro.hydrostatics(barge, mass=500, turn=0).gm_transverse == pytest.approx(4 / 3 - 0.125)
    with pytest.raises(hydro.HydroError, match="radians"):
        hydro.hydrostatics(barge, mass=500, turn=90)


def test_a_hull_with_no_long_axis_keeps_the_files_or_faces_its_flats():
    for shape in (BARREL, trimesh.creation.icosphere(2), cuboid((1, 1, 3))):
        assert turn_of(shape) == turn_of(turned(shape, 90)) == 0.0
    assert turn_of(turned(cuboid((1, 1, 3)), 30)) == pytest.approx(-30)


def round_body(*profile):
    """Return a body of revolution along x, from its (radius, x) pairs."""
    solid = trimesh.creation.revolve(profile, sections=16)
    return solid.apply_transform(trimesh.transformations.rotation_matrix(math.pi / 2, (0, 1, 0)))


TORPEDO = round_body((0, -1), (0.1, -0.4), (0.1, 0.9), (0.07, 0.97), (0, 1))
NOSE_FIRST = {
    "torpedo": TORPEDO,
    "torpedo with fins": united(TORPEDO, cuboid((0.1, 0.3, 0.01), (-0.95, 0, 0))),
    "cone with a flat base": round_body((0, -1), (0.1, -1), (0.1, 0.5), (0, 1)),
}


@pytest.mark.parametrize("name", NOSE_FIRST)
@pytest.mark.parametrize("degrees", [90, -90, 140])
def test_a_round_body_goes_nose_first(name, degrees):
    assert turn_of(turned(NOSE_FIRST[name], degrees)) == pytest.approx(-degrees)
