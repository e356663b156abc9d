"""The table of wave resistance, with no simulation."""

import subprocess
import sys

import numpy as np
import pytest
import trimesh
from reference import data_table
from validation._rigs.wigley import wigley

from pybullet_hydro.forces.wave_resistance import michell
from pybullet_hydro.forces.wave_resistance.profiles import CELLS, Profiles
from pybullet_hydro.forces.wave_resistance.table import Course, attitudes, open_sources, wave_table
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.solid import Solid


def solid_of(mesh):
    return Solid(np.array(mesh.vertices), np.array(mesh.faces))


def linear_drag(solid, length, level, froude):
    """Return Michell's R / (rho g) with the water at z = level, ahead."""
    stations, heights, sheets, *_ = attitudes(Profiles(solid), Course(0, 2, 1.0, length), [0.0])
    faded = michell.fade_with_depth(sheets[None], heights[None], np.full((1, 1, CELLS), level / length))
    power = michell.power(open_sources(faded), stations[None])[0, 0, 0]
    return length**3 * power @ michell.weights(tuple(np.asarray(froude) ** -2.0))


def test_michells_integral_matches_another_code_on_the_wigley_hull():
    other = data_table("reference/wigley_resistance/michell_10m_hull.csv")
    drag = 999.1 * 9.80665 * linear_drag(solid_of(wigley(10, 1, 0.625)), 10, 0.0, other["Fn"])
    ratio = drag / other["wave_resistance_N"]
    assert ratio[other["Fn"] >= 0.3] == pytest.approx(1.0, abs=0.04)
    # The shortest waves are left out, and they matter most at low speed.
    assert ratio == pytest.approx(1.0, abs=0.12)


def test_a_submerged_spheroid_matches_the_closed_form_of_its_sources():
    # A spheroid's volume has the transform 3 V j1(q) / q, here with q^2 = (kx a)^2 - (k b)^2.
    a, b, depth, froude = 0.5, 0.04, 0.12, np.array([0.4, 0.5, 0.7])
    solid = solid_of(trimesh.creation.icosphere(4).apply_scale([a, b, b]))
    u = (np.arange(3000) + 0.5) / 1000
    along, decay = np.outer(froude**-2, np.cosh(u)), np.outer(froude**-2, np.cosh(u) ** 2)
    q = np.sqrt((along * a) ** 2 - (decay * b) ** 2 + 0j)
    waves = along * 4 * np.pi * a * b * b * np.exp(-decay * depth) * (np.sin(q) - q * np.cos(q)) / q**3
    expected = (np.abs(waves) ** 2 * decay).sum(axis=1) / 1000 / np.pi

    assert linear_drag(solid, 1.0, depth, froude) == pytest.approx(expected, rel=0.05)


def test_a_mast_leaves_the_hull_its_resolution():
    hull = wigley(10, 1, 0.625)
    mast = trimesh.creation.box((0.1, 0.1, 12)).apply_translation((0, 0, 6.7))
    bare, rigged = (linear_drag(solid_of(each), 10, 0.0, [0.3, 0.5]) for each in (hull, hull + mast))
    assert rigged == pytest.approx(bare, rel=0.03)


def test_profiles_hold_the_volume_and_the_transom():
    profiles = Profiles(primitives.box((2, 1, 0.5)))
    assert profiles.widths[0] @ profiles.thickness(0, 2) @ profiles.widths[2] == pytest.approx(1.0)
    areas = profiles.transoms(0, 2) @ profiles.widths[2]
    assert (areas[0, 0], areas[1, -1], areas.sum()) == pytest.approx((0.5, 0.5, 1.0))


@pytest.mark.parametrize("extents", [(1, 1, 1e-4), (1, 1e-3, 1e-3), (300, 40, 20), (0.01, 0.01, 0.01)])
def test_extreme_boxes_have_finite_tables_that_never_push(extents):
    table = wave_table(primitives.box(extents))
    assert np.isfinite(table).all()
    assert table.min() >= 0.0


def test_a_primitive_needs_no_scipy():
    script = (
        "import sys; from pybullet_hydro.forces.wave_resistance.table import wave_table\n"
        "from pybullet_hydro.geometry.primitives import box\n"
        "before = set(sys.modules); wave_table(box((3, 2, 1)))\n"
        "assert not any(name.startswith('scipy') for name in set(sys.modules) - before)\n"
        "assert 'scipy.spatial' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
