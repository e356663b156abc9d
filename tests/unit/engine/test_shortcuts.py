"""The step skips blocks of triangles that are clear of the surface, and reuses what another hull left."""

from typing import NamedTuple

import numpy as np
import pytest
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats, Ints2D
from pybullet_hydro.core.compiler.table_pointer import TablePointer, table_accessor
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.roots import cube_root
from pybullet_hydro.core.simd.lanes import load, sqrt, store, where
from pybullet_hydro.core.simd.pairs import (
    firsts,
    load_pairs,
    pair_up,
    seconds,
    splat_pair,
    store_pairs,
    swapped,
)
from pybullet_hydro.core.simd.strips import STRIPS, put, strip_of, take, uniform

SURFACES = {
    "level": 0.0,
    "slope": hydro.Plane((0, 0, 0), (0.2, -0.1, 1)),
    "sea": hydro.Waves.jonswap(0.5, 5, components=16, spreading=5),
}


@pytest.fixture(scope="module")
def hulls():
    egg = trimesh.creation.icosphere(2, 0.5).apply_scale([1, 0.6, 0.4])
    return hydro.Hull(egg), hydro.Hull(trimesh.creation.torus(0.35, 0.12, 16, 8))


def launched(water, hull, seed):
    """From barely wet to wholly under, with a brisk motion."""
    rng = np.random.default_rng(seed)
    turn = rng.normal(size=4)
    body = water.hull(hull, 40, (2.0 * seed, 4.0 * seed, rng.uniform(-0.6, 0.1)), turn / np.linalg.norm(turn))
    water.launch(body, rng.normal(size=3), 2 * rng.normal(size=3))
    return body


def outcome(water, bodies):
    water.run(3 * water.dt)
    return [[*water.velocity(body), *water.spin(body), water.sim.report(body).volume] for body in bodies]


@pytest.mark.parametrize("surface", SURFACES)
def test_skipping_blocks_changes_no_motion(tank, hulls, surface):
    """With a second fluid every triangle is clipped, so a vacuum of one gives the long way's answer."""
    found = []
    for air in (None, hydro.Air(density=1e-12)):
        water = tank(hydro.Water(SURFACES[surface]), air=air)
        found.append(outcome(water, [launched(water, hulls[k // 3 % 2], k) for k in range(12)]))
    np.testing.assert_allclose(*found, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("surface", SURFACES)
def test_a_hull_moves_among_others_as_it_does_alone(tank, hulls, surface):
    crowd = tank(hydro.Water(SURFACES[surface]))
    together = outcome(crowd, [launched(crowd, hulls[k // 3 % 2], k) for k in range(9)])
    for k in (1, 3, 5, 6):
        alone = tank(hydro.Water(SURFACES[surface]))
        np.testing.assert_array_equal(outcome(alone, [launched(alone, hulls[k // 3 % 2], k)])[0], together[k])


@pytest.mark.parametrize("seed", range(6))
def test_a_sea_that_is_all_in_its_series_moves_hulls_as_the_general_sums_do(tank, hulls, seed):
    """A second train of no height, which has a ramp of its own, takes the general way."""
    depth, count = [np.inf, 4.0][seed % 2], [1, 7, 16, 17, 40, 64][seed]
    sea = hydro.Waves.jonswap(0.4, 6, components=count, spreading=3, depth=depth, ramp=seed % 3, seed=seed)
    current = hydro.CurrentProfile([0, 1], [(0.5, 0, 0), (0, 0.2, 0)]) if seed > 3 else (0.3, -0.2, 0)
    found = []
    for waves in (sea, sea + hydro.Waves.regular(0.0, 5, depth=depth, ramp=7)):
        water = tank(hydro.Water(waves, current=current))
        water.sim.time = 1.2
        found.append(outcome(water, [launched(water, hulls[k % 2], k) for k in range(6)]))
    np.testing.assert_allclose(*found, rtol=1e-6, atol=1e-8)


def test_cube_roots_are_right_to_rounding():
    values = 10 ** np.random.default_rng(0).uniform(-99, 99, 500)
    np.testing.assert_allclose([cube_root(each) for each in values], np.cbrt(values), rtol=1e-15)
    assert [cube_root(each) for each in (-1e-17, 0.0, 5e-324)] == [0, 0, 0]


class Tables(NamedTuple):
    numbers: Floats
    grid: Ints2D


tables_at = table_accessor(Tables)


@entry
def weigh(handle):
    tables = tables_at(handle)
    tables.numbers[0] = len(tables.numbers) * tables.grid[len(tables.grid) - 1, 1] + tables.grid.shape[1]


def test_a_kernel_reads_and_writes_tables_through_their_pointer():
    tables = Tables(np.zeros(5), np.arange(12).reshape(4, 3))
    pointer = TablePointer(tables)
    weigh(pointer.handle)
    assert tables.numbers[0] == 5 * 10 + 3
    for wrong in (tables.grid.T, tables.grid.astype(float), tables.grid[0]):
        with pytest.raises(TypeError, match="laid out"):
            TablePointer(Tables(tables.numbers, wrong))


@entry
def in_pairs(rows, out):
    store_pairs(rows, 2, 0.5 * load_pairs(rows, 0) * splat_pair(rows, 1, 3) - swapped(load_pairs(rows, 1)))
    both = pair_up(seconds(load_pairs(rows, 2)) + 1.0, firsts(load_pairs(rows, 0)))
    store(out, 0, firsts(both))
    store(out, 1, seconds(both))


def test_a_row_holds_eight_pairs_in_single_precision():
    pairs, out = np.arange(64, dtype=np.float32).reshape(4, 8, 2), np.zeros((2, 8))
    expected = pairs.copy()
    expected[2] = 0.5 * pairs[0] * pairs[1, 3] - pairs[1, :, ::-1]
    in_pairs(pairs.reshape(-1).view(np.float64), out)
    np.testing.assert_array_equal(pairs, expected)
    np.testing.assert_array_equal(out, [expected[2, :, 1] + 1, expected[0, :, 0]])


@entry
def in_strips(rows):
    for strip in range(STRIPS):
        value = take(rows, 0, strip) * strip_of(load(rows, 1), strip) + uniform(0.5)
        put(rows, 2, strip, where(value > 30.0, sqrt(value), -value))


def test_strips_make_up_a_row():
    rows = np.arange(24.0).reshape(3, 8)
    in_strips(rows)
    value = rows[0] * rows[1] + 0.5
    np.testing.assert_array_equal(rows[2], np.where(value > 30, np.sqrt(value), -value))


def test_a_uniform_flow_gives_the_drag_of_a_sampled_one(tank, hulls):
    """The first is summed over whole blocks at once, and the second patch by patch."""
    found, flow = [], (0.4, -0.2, 0.0)
    for current in (flow, hydro.CurrentProfile([0, 10], [flow, flow])):
        water = tank(hydro.Water(current=current))
        bodies = [launched(water, hulls[k // 3 % 2], k) for k in range(6)]
        found.append(
            [water.force(body, name) for body in bodies for name in ("friction", "pressure_suction")]
        )
    np.testing.assert_allclose(*found, rtol=1e-9, atol=1e-9)
