"""Compiled drivers that call the sampling kernels as the engine does."""

from types import SimpleNamespace

import numpy as np

from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import LANES, load3, store, store3
from pybullet_hydro.fluids.sampling import sample_flow, sample_hull_flow, surface_height
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.waves.local_expansion import Box, focus, focus_flow
from pybullet_hydro.wetting.part import Scratch

GRAVITY = 9.81


@entry
def _sample_block(rows, index, data, time, points, lattice, out):
    point = load3(points)
    height = surface_height(rows[index], data, time, point[0], point[1])
    velocity, head, acceleration = sample_flow(rows[index], data, time, point, height, lattice)
    store3(out, velocity)
    store3(out[3:], acceleration)
    store(out, 6, height)
    store(out, 7, head)


@entry
def _sample_hull_block(rows, index, data, time, points, lattice, out):
    point = load3(points)
    height = surface_height(rows[index], data, time, point[0], point[1])
    velocity, head, acceleration = sample_hull_flow(rows[index], data, time, point, height, lattice)
    store3(out, velocity)
    store3(out[3:], acceleration)
    store(out, 6, height)
    store(out, 7, head)


@entry
def _focus(rows, index, data, time, center, radius, cover, scratch):
    focus(rows[index], data, time, center, radius, 640, scratch[0].focus_work)
    box = Box(
        center, ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)), (0.0, 0.0, 0.0), (radius, radius, radius)
    )
    focus_flow(rows[index], data, box, cover, 640, scratch[0].focus_work)


def focus_on(*arguments, cover=0.0):
    """Focus on a hull whose top is `cover` under water."""
    scratch = table(1, Scratch)
    scratch["focus_work"] = np.nan
    _focus(*arguments, cover, scratch)


def sample_packed(packed, points, time=0.0, *, index=0, lattice=0, of_hull=False):
    """Return everything that the kernels give at (n, 3) points in fluid axes."""
    points = np.array(points, float).reshape(-1, 3)
    blocks = np.resize(points, (-(-len(points) // LANES), LANES, 3)).swapaxes(1, 2).copy()
    out = np.empty((len(blocks), 8, LANES))
    for block, result in zip(blocks, out, strict=True):
        (_sample_hull_block if of_hull else _sample_block)(
            packed[0], index, packed[1], float(time), block, lattice, result
        )
    out = out.swapaxes(1, 2).reshape(-1, 8)[: len(points)]
    return SimpleNamespace(velocity=out[:, :3], acceleration=out[:, 3:6], height=out[:, 6], head=out[:, 7])


def sample(fluid, points, time=0.0, up="z"):
    return sample_packed(pack([fluid], up), points, time)


def trace(water, starts, duration, step, *, pushed):
    """Return the paths, (steps, 8, 3), of eight particles that start at rest.

    They are `pushed` by the water's acceleration, or else carried by its velocity (classical Runge-Kutta).
    """
    (rows, data), out = pack([water], "z"), np.empty((8, LANES))

    def rate(time, state):
        _sample_block(rows, 0, data, time, state[0], 0, out)
        return np.array([state[1], GRAVITY * out[3:6]] if pushed else [out[:3], state[1]])

    state, path = np.array([np.transpose(starts), np.zeros((3, LANES))], float, order="C"), []
    for time in np.arange(0.0, duration, step).tolist():
        path.append(state[0].T)
        a = rate(time, state)
        b = rate(time + step / 2, state + step / 2 * a)
        c = rate(time + step / 2, state + step / 2 * b)
        state = state + step / 6 * (a + 2 * b + 2 * c + rate(time + step, state + step * c))
    return np.array(path)
