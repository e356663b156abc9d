import copy
import pickle

import numpy as np
import pytest
from fluid_probes import sample, sample_packed
from scipy.interpolate import RegularGridInterpolator

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.currents import CurrentGrid, CurrentProfile
from pybullet_hydro.fluids.heightfield import Heightfield
from pybullet_hydro.fluids.lattice import LATTICE_SIZE, fill_lattices
from pybullet_hydro.fluids.plane import Plane
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(-6, 6, (100, 3))
GRID = RANDOM.normal(size=(3, 4, 5, 3))


def swirl(points, time):
    return points[:, (1, 2, 0)] * (1, -2, 3) + time


def test_profile_is_linear_in_depth_below_the_surface_overhead():
    depths, velocities = [1.0, 2.0, 8.0], np.array([(1, 0, 0), (0.5, 0.2, 0), (0, -0.3, 0.1)])
    river = Water(Plane((0, 0, 7), (0.1, 0, 1)), current=CurrentProfile(depths, velocities))
    below = 7 - 0.1 * POINTS[:, 0] - POINTS[:, 2]

    expected = np.transpose([np.interp(below, depths, each) for each in velocities.T])

    np.testing.assert_allclose(river.velocity(POINTS), expected, atol=1e-12)


@pytest.mark.parametrize("up", ["z", "y"])
def test_grid_is_trilinear_along_the_worlds_axes_and_holds_outside(up):
    axes = [-2 + 2.0 * np.arange(3), -3 + 1.5 * np.arange(4), -4 + 1.0 * np.arange(5)]
    water = Water(10.0, current=CurrentGrid(GRID, spacing=(2, 1.5, 1), origin=(-2, -3, -4)), up=up)

    expected = RegularGridInterpolator(axes, GRID)(np.clip(POINTS, (-2, -3, -4), (2, 1.5, 0)))

    np.testing.assert_allclose(water.velocity(POINTS), expected, atol=1e-12)


def test_grid_in_plan_is_the_same_at_every_depth_and_finite_anywhere():
    water = Water(current=CurrentGrid(GRID[:, :, 0], spacing=2.0))

    np.testing.assert_allclose(water.velocity([(2, 4, 0), (2, 4, -90)]), [GRID[1, 2, 0]] * 2)
    assert np.isfinite(sample(water, [(np.nan, 1e300, 0), (-np.inf, np.inf, np.nan)]).velocity).all()


@pytest.mark.parametrize(("up", "order"), [("z", [0, 1, 2]), ("y", [2, 0, 1])])
def test_lattices_give_the_kernels_a_linear_function_exactly(up, order):
    calls = []
    water = Water(20.0, current=lambda points, time: calls.append(time) or swirl(points, time), up=up)
    rows, _ = pack([water], up)
    lattices, centers = np.zeros((2, LATTICE_SIZE)), np.array([(-50.0, 0, 0), (1.0, 2, 3)])

    fill_lattices(water, up, 4.0, centers, np.array([0.0, 10.0]), lattices)

    assert calls == [4.0]
    found = sample_packed((rows, lattices.ravel()), POINTS[:, order], 4.0, lattice=LATTICE_SIZE)
    np.testing.assert_allclose(found.velocity, swirl(POINTS, 4.0)[:, order], atol=1e-12)
    np.testing.assert_array_equal(water.velocity(POINTS, 4.0), swirl(POINTS, 4.0))


def test_function_is_not_asked_above_the_surface_or_beyond_the_bounds():
    asked = []
    water = Water(current=lambda points, _: asked.append(points) or points, bounds=((0, 0, -1), (2, 3, 9)))

    fill_lattices(water, "z", 0.0, np.zeros((1, 3)), np.array([5.0]), np.zeros((1, LATTICE_SIZE)))

    assert (asked[0].min(axis=0).tolist(), asked[0].max(axis=0).tolist()) == ([0, 0, -1], [2, 3, 0])


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        (lambda points: points[:, :2], "shape"),
        (lambda points: points.T, "shape"),
        (lambda points: None, "not None"),
        (lambda points: "east", "not 'east'"),
        (lambda points: points * np.nan, "NaN"),
        (lambda points: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_faulty_function_is_named_and_changes_nothing(result, complaint):
    def tide(points, time):
        return result(points)

    water, lattices = Water(current=tide), np.ones((1, LATTICE_SIZE))

    with pytest.raises(InputError, match=f"'tide'.*{complaint}"):
        fill_lattices(water, "z", 0.0, np.zeros((1, 3)), np.ones(1), lattices)
    with pytest.raises(InputError, match=f"'tide'.*{complaint}"):
        water.velocity((0, 0, -1))
    assert (lattices == 1.0).all()


def test_plain_wind_is_uniform_and_steady_and_air_has_no_surface():
    found = sample(Air(wind=(3, 4, 0)), POINTS, 77.0)

    assert (found.velocity == (3, 4, 0)).all() and (found.height == np.inf).all()
    assert not found.head.any() and not found.acceleration.any()


@pytest.mark.parametrize(("up", "axis"), [("z", 2), ("y", 1)])
def test_wind_follows_the_logarithmic_law(up, axis):
    air, heights = (
        Air(wind=(8, 0, 0), roughness=2e-4, level=5.0, reference_height=4.0),
        np.array([0.5, 4, 100]),
    )

    wind = air.velocity(np.outer(5.0 + np.append(heights, [0, -1]), np.eye(3)[axis]), up=up)

    np.testing.assert_allclose(wind[:3, 0], 8 * np.log(heights / 2e-4) / np.log(4 / 2e-4), rtol=1e-4)
    assert not wind[3:].any() and not wind[:, 1:].any()


def test_gusts_have_the_intensity_and_spectrum_asked_for_and_follow_their_seed():
    def record(seed):
        air = Air(wind=(0, 10, 0), gustiness=0.15, gust_time=5.0, seed=seed)
        return air.velocity((0, 0, 1), np.arange(0, 5000, 0.1))

    wind = record(1)

    np.testing.assert_allclose(wind.mean(axis=0), (0, 10, 0), atol=0.03)
    np.testing.assert_allclose(wind.std(axis=0), (0.8 * 1.5, 1.5, 0), rtol=0.03)
    # Half of Kaimal's variance lies below f = (2^1.5 - 1) / 6T.
    power, f = np.abs(np.fft.rfft(wind[:, 1] - 10)) ** 2, np.fft.rfftfreq(len(wind), 0.1)
    assert power[f < (2**1.5 - 1) / 30].sum() / power.sum() == pytest.approx(0.5, abs=0.07)
    assert (record(1) == wind).all() and (record(2) != wind).any()


def test_fluids_packed_together_copied_or_pickled_behave_as_alone():
    fluids = [
        Water(Heightfield(GRID[..., 0, 0], spacing=6, origin=(-6, -6)), current=CurrentGrid(GRID, spacing=1)),
        Air(wind=(5, 0, 0), roughness=0.01, gustiness=0.1),
        Water(Waves.jonswap(1, 6, depth=9), current=CurrentProfile([0, 5], GRID[0, 0, :2]), density=1025),
        Water(-1.0, kinematic_viscosity=1e-3),
    ]

    packed = pack(pickle.loads(pickle.dumps(copy.deepcopy(fluids))), "z")

    assert packed[0]["density"].tolist() == [1000, 1.225, 1025, 1000]
    assert packed[0]["viscosity"].tolist() == [1e-6, 1.46e-5, 1e-6, 1e-3]
    for index, fluid in enumerate(fluids):
        alone = sample(fluid, POINTS, 3.0)
        np.testing.assert_equal(vars(sample_packed(packed, POINTS, 3.0, index=index)), vars(alone))
