"""Total resistance with the default forces, towed free to sink and trim, against tank tests."""

import numpy as np
import pytest
import trimesh
from reference import data_file, data_table
from rig import RHO, G
from towing import abreast, afloat, towed
from validation import own_flow
from validation._rigs.wigley import wigley

import pybullet_hydro as hydro


def total_coefficients(tank, mesh, length, froudes, *, viscosity, area=None):
    water = tank(hydro.Water(kinematic_viscosity=viscosity), rate=120)
    body, statics = afloat(water, mesh)
    speeds = np.asarray(froudes) * np.sqrt(G * length)
    pulls = [towed(water, body, speed, length) for speed in speeds]
    return pulls / (0.5 * RHO * speeds**2 * (area or statics.wetted_area))


def test_wigley_hull_at_every_measured_speed(tank):
    measured = data_table("reference/wigley_resistance/ct_high_speed_1p8m_model.csv")
    mesh, is_slower = wigley(1.8, 0.18, 0.1125), measured["Fn"] < 0.61
    found = total_coefficients(tank, mesh, 1.8, measured["Fn"], viscosity=1.141e-6, area=0.482)
    assert found[is_slower] == pytest.approx(measured["CT"][is_slower], rel=0.12)
    assert found == pytest.approx(measured["CT"], rel=0.2)


def test_dtmb_5415_at_every_measured_speed(tank):
    measured = data_table("reference/dtmb5415/resistance_5p72m_model.csv")
    mesh = trimesh.load(data_file("reference/dtmb5415/hull.stl"))
    mesh.apply_translation((0, 0, -6.15)).apply_scale(1 / 24.824)
    found = total_coefficients(tank, mesh, 5.72, measured["Fn"], viscosity=1.0948e-6, area=4.824)
    assert found == pytest.approx(measured["CT"], rel=0.12)


def test_wigley_catamaran(tank):
    # Insel (1990), figure 169: centres 0.3 L apart.
    mesh = abreast(wigley(1.8, 0.18, 0.1125), 0.54)
    found = total_coefficients(tank, mesh, 1.8, [0.404, 0.467, 0.611], viscosity=1.141e-6)
    assert found == pytest.approx([0.00835, 0.01124, 0.00847], rel=0.18)


def test_kcs_has_its_resistance_sinkage_and_trim():
    for each in own_flow.kcs(data_file("reference/kcs").parent, hydro.DEFAULT_FORCES):
        assert each.error < each.target, each.title


def test_the_delft_yachts_have_their_resistance_over_the_hump():
    for each in own_flow.yachts(data_file("reference/delft_yacht").parent, hydro.DEFAULT_FORCES):
        assert each.error < each.target, each.title
