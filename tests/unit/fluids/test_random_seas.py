"""The statistics of random seas, measured on their records."""

import numpy as np
import pytest
from scipy.signal import correlate, periodogram

from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

RATE = 4.0
TIMES = np.arange(0, 3600, 1 / RATE)


def record(waves):
    return Water(waves).height((3.0, -7.0, 0.0), TIMES)


def jonswap(f, significant_height, peak_period, gamma):
    """The published form, with its usual normalising factor, in m^2/Hz."""
    ratio = f * peak_period
    peak = gamma ** np.exp(-0.5 * ((ratio - 1) / np.where(ratio < 1, 0.07, 0.09)) ** 2)
    pierson = 5 / 16 * significant_height**2 * peak_period * ratio**-5 * np.exp(-1.25 * ratio**-4)
    return (1 - 0.287 * np.log(gamma)) * pierson * peak


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("height", "period", "spreading"), [(1.0, 5.0, None), (4.0, 7.0, 4), (2.0, 14.0, None)]
)
def test_four_standard_deviations_are_the_significant_height(height, period, spreading, seed):
    surface = record(Waves.jonswap(height, period, spreading=spreading, seed=seed))

    assert 4 * surface.std() == pytest.approx(height, rel=0.03)
    assert abs(surface.mean()) < 1e-3 * height


@pytest.mark.parametrize("gamma", [1.0, 3.3, 7.0])
def test_record_has_the_spectrum_asked_for(gamma):
    f, measured = (each[1:] for each in periodogram(record(Waves.jonswap(2.0, 6.0, gamma=gamma)), RATE))
    asked = jonswap(f, 2.0, 6.0, gamma)

    # Sixty-four lines can follow the running integral only to about half of the largest.
    assert np.abs(np.cumsum(measured - asked)).max() < 0.04 * asked.sum()
    assert (measured @ f) / measured.sum() == pytest.approx((asked @ f) / asked.sum(), rel=0.015)
    assert measured[f > 2 / 6].sum() == pytest.approx(asked[f > 2 / 6].sum(), rel=0.2)


def test_users_spectrum_keeps_its_variance_and_its_gap():
    # Two triangles, of 0.04 and 0.02 m^2.
    waves = Waves.from_spectrum([0, 0.06, 0.08, 0.1, 0.2, 0.25, 0.3], [0, 0, 2, 0, 0, 0.4, 0], seed=3)

    f, density = periodogram(record(waves), RATE, "hann")

    bands = np.histogram(f, [0, 0.059, 0.101, 0.199, 0.301, 2], weights=density * f[1])[0]
    np.testing.assert_allclose(bands, [0, 0.04, 0, 0.02, 0], atol=0.002)


@pytest.mark.parametrize("seed", range(3))
def test_sea_does_not_repeat_within_an_hour(seed):
    surface = record(Waves.jonswap(1.0, 6.0, seed=seed))
    start = surface[: int(600 * RATE)]

    likeness = correlate(surface, start, "valid") / (start @ start)

    assert np.abs(likeness[int(30 * RATE) :]).max() < 0.6


def test_seed_alone_decides_the_sea_and_height_only_scales_it():
    first = record(Waves.jonswap(1.0, 6.0, seed=5, spreading=3))

    np.testing.assert_array_equal(record(Waves.jonswap(1.0, 6.0, seed=5, spreading=3)), first)
    np.testing.assert_allclose(record(Waves.jonswap(2.0, 6.0, seed=5, spreading=3)), 2 * first, atol=1e-12)
    assert abs(np.corrcoef(record(Waves.jonswap(1.0, 6.0, seed=6, spreading=3)), first)[0, 1]) < 0.3
    assert not record(Waves.jonswap(0.0, 6.0)).any()


@pytest.mark.parametrize("s", [0, 1, 4, 25, 1e4])
def test_spreading_has_the_moments_of_cos_2s(s):
    waves = Waves.jonswap(1.0, 6.0, spreading=s, direction=1.0, seed=2)

    first, second = (
        np.average(np.exp(1j * n * (waves.directions - 1.0)), weights=waves.amplitudes**2) for n in (1, 2)
    )

    assert first == pytest.approx(s / (s + 1), abs=0.04)
    assert second == pytest.approx(s * (s - 1) / ((s + 1) * (s + 2)), abs=0.06)


def test_sea_without_spreading_is_the_same_all_along_a_crest():
    crest = np.outer(np.linspace(-90, 90, 9), (-np.sin(0.4), np.cos(0.4), 0))

    assert np.ptp(Water(Waves.jonswap(1.0, 6.0, direction=0.4)).height(crest, 8.0)) < 1e-12


def test_row_bounds_the_surface_and_knows_its_short_waves():
    sea, swell = Waves.jonswap(1.0, 6.0, level=2.0), Waves.regular(0.2, 4.0)
    rows, _ = pack([Water(sea), Water(swell), Water()], "z")
    x = np.arange(0, 2000, 0.1)

    surface = Water(sea).height(np.outer(x, (1, 0, 0)), 0.0)

    assert rows["lowest"][0] < surface.min() < 2.0 < surface.max() < rows["highest"][0]
    assert np.abs(np.diff(surface)).max() / 0.1 < rows["steepest"][0]
    # 5% of the spectrum lies above twice the peak frequency, where waves are a quarter as long as 56.2 m.
    assert rows["feature_length"][0] == pytest.approx(56.2 / 4, rel=0.2)
    assert rows["feature_length"][1:].tolist() == pytest.approx([24.98, np.inf], abs=0.005)
