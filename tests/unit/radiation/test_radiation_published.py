"""A few figures of each case in scripts/validation."""

import numpy as np
import pytest
from validation import hulme, kramer, oes_sphere, wigley_waves

import pybullet_hydro as hydro


@pytest.mark.parametrize(
    ("axis", "ka", "added_mass", "damping"),
    [  # Hulme (1982), tables 1 and 2.
        (2, 0.2, 0.7938, 0.2793),
        (2, 1.0, 0.4284, 0.2484),
        (2, 3.0, 0.4111, 0.0452),
        (0, 0.2, 0.5515, 0.0082),
        (0, 1.4, 0.4038, 0.4060),
        (0, 3.0, 0.1720, 0.2237),
    ],
)
def test_a_forced_hemisphere_has_hulmes_coefficients(axis, ka, added_mass, damping):
    found = hulme.coefficients(ka, axis, hydro.TANK_FORCES)
    assert (found.real, found.imag) == pytest.approx((added_mass, damping), abs=0.015)


@pytest.mark.parametrize(
    ("drop", "turning_points", "within"),
    [  # Kramer and others (2021): time, and height over the drop.
        (0.03, [(0.386, -0.8535), (0.768, 0.6295), (1.15, -0.4549), (1.526, 0.3327), (1.906, -0.2443)], 0.03),
        (0.15, [(0.42, -0.8576), (0.818, 0.67), (1.226, -0.4893), (1.604, 0.3691), (1.996, -0.2667)], 0.12),
    ],
)
def test_a_dropped_sphere_decays_as_in_kramers_tank(drop, turning_points, within):
    times, heights = np.transpose(turning_points)
    ours = np.interp(times, *kramer.decay(drop, times[-1], hydro.TANK_FORCES, depth=np.inf))
    assert ours == pytest.approx(heights, abs=within)


@pytest.mark.parametrize(("period", "mean"), [(3.0, 0.117), (4.4, 1.830)])  # IEA OES Task 10, five codes.
def test_a_sphere_heaves_in_waves_as_other_codes_find(period, mean):
    assert oes_sphere.heave_ratio(period, hydro.TANK_FORCES) == pytest.approx(mean, rel=0.06, abs=0.03)


@pytest.fixture(scope="module")
def wigley_iii():
    return hydro.Hull(wigley_waves.wigley_iii())


@pytest.mark.parametrize(("wavelength", "heave", "pitch"), [(0.75, 0.04, 0.33), (1.25, 0.45, 0.63)])
def test_a_wigley_hull_at_rest_moves_as_in_journees_tank(wigley_iii, wavelength, heave, pitch):
    ours = wigley_waves.response(wigley_iii, 0.0, wavelength, 0.024, hydro.TANK_FORCES)
    assert (np.abs(ours - (heave, pitch)) < (0.08, 0.11)).all()


def test_under_way_it_has_journees_peak(wigley_iii):
    short, peak, long = (
        wigley_waves.response(wigley_iii, 0.3, wavelength, 0.011, hydro.TANK_FORCES)
        for wavelength in (0.75, 1.25, 2.0)
    )
    assert peak == pytest.approx((1.28, 1.77), rel=0.2)
    assert [*short, *long] == pytest.approx((0.14, 0.16, 0.99, 0.67), abs=0.15)
