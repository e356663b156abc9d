"""The step skips blocks of triangles that are clear of the surface, and reuses what another hull left."""

from typing import NamedTuple

import numpy as np
import pytest
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import Floats, Ints2D
from pybullet_hydro.core.compiler.table_pointer import TablePointer, table_accessor
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import load, sqrt, store, where
from pybullet_hydro.core.simd.lanes32 import load_singles, narrow, splat_single, store_singles, widen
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
def in_singles(rows, out):
    store_singles(rows, 2, 0.5 * load_singles(rows, 0) * splat_single(rows, 1, 3) - load_singles(rows, 1))
    store(out, 0, widen(narrow(widen(load_singles(rows, 2)) + 1.0)))


def test_single_precision_rows_lie_two_to_a_row_of_doubles():
    singles, out = np.arange(32, dtype=np.float32), np.zeros(8)
    in_singles(singles.view(np.float64), out)
    expected = 0.5 * np.arange(8) * 11 - np.arange(8, 16)
    np.testing.assert_array_equal(singles, [*range(16), *expected, *range(24, 32)])
    np.testing.assert_array_equal(out, expected + 1)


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
