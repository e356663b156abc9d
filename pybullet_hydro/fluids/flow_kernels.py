"""The velocity of a current that varies, and of the wind."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.elementary import cos_turns, rough_log
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    highest,
    lane,
    load,
    maximum,
    minimum,
    splat,
    splat3,
    total,
    with_lane,
)
from pybullet_hydro.core.vectors import ZERO, Vec, add_scaled, scale
from pybullet_hydro.fluids import layout

_TOP_OF_LAYER = 1e8  # In roughness lengths: kilometres up, where the wind no longer feels the surface.


@unit(when=Feature.VARYING_CURRENT)
def profile_velocity(data: Floats, start: int, depth: Lanes) -> Lanes3:
    """Interpolate in depth below the surface; the end values hold beyond the ends."""
    velocity, deepest = splat3(_triple(data, start + layout.PROFILE_TOP)), highest(depth)
    for i in range(int(data[start + layout.PROFILE_COUNT])):
        layer = start + layout.PROFILE_SIZE + i * layout.LAYER_SIZE
        if data[layer + layout.LAYER_DEPTH] >= deepest:
            break
        share = (depth - data[layer + layout.LAYER_DEPTH]) * data[layer + layout.LAYER_PER_METRE]
        change = _triple(data, layer + layout.LAYER_CHANGE)
        velocity = add_scaled(velocity, minimum(maximum(share, 0.0), 1.0), change)
    return velocity


@unit(when=Feature.VARYING_CURRENT)
def grid_velocity(data: Floats, start: int, point: Lanes3) -> Lanes3:
    """Interpolate trilinearly; the nearest value holds outside. Each axis has two nodes or more."""
    x, y, z = (
        _place(data, start, 0, point[0]),
        _place(data, start, 1, point[1]),
        _place(data, start, 2, point[2]),
    )
    nodes = _triple(data, start + layout.GRID_NODES)
    stride_y = 3 * int(nodes[2])
    stride_x = stride_y * int(nodes[1])
    u = v = w = splat(0.0)
    for n in range(LANES):
        i, s = _split(lane(x, n), nodes[0])
        j, t = _split(lane(y, n), nodes[1])
        k, r = _split(lane(z, n), nodes[2])
        first, found = start + layout.GRID_SIZE + i * stride_x + j * stride_y + 3 * k, ZERO
        for corner in range(8):
            a, b, c = corner >> 2, (corner >> 1) & 1, corner & 1
            weight = (s if a else 1.0 - s) * (t if b else 1.0 - t) * (r if c else 1.0 - r)
            found = add_scaled(found, weight, _triple(data, first + a * stride_x + b * stride_y + 3 * c))
        u, v, w = with_lane(u, n, found[0]), with_lane(v, n, found[1]), with_lane(w, n, found[2])
    return u, v, w


@unit(when=Feature.VARYING_CURRENT)
def wind_velocity(data: Floats, start: int, time: float, z: Lanes) -> Lanes3:
    return scale(wind_share(data, start, z), gusting_wind(data, start, time))


@inline
def gusting_wind(data: Floats, start: int, time: float) -> Vec:
    """Return the mean wind and its gusts, which are the same everywhere."""
    gusts = data[start + layout.WIND_SIZE :]
    along, across = splat(0.0), splat(0.0)
    for group in range(int(data[start + layout.WIND_GROUPS])):
        row = group * layout.GUST_ROWS
        swing = cos_turns(load(gusts, row + layout.GUST_TURNS) + load(gusts, row + layout.GUST_HERTZ) * time)
        along += load(gusts, row + layout.GUST_ALONG) * swing
        across += load(gusts, row + layout.GUST_ACROSS) * swing
    wind = scale(1.0 + total(along), _triple(data, start + layout.WIND_MEAN))
    return add_scaled(wind, total(across), _triple(data, start + layout.WIND_ACROSS))


@inline
def wind_share(data: Floats, start: int, z: Lanes) -> Lanes:
    """Return the wind's profile in height."""
    if data[start + layout.WIND_PER_ROUGHNESS] <= 0.0:
        return splat(1.0)
    lengths = (z - data[start + layout.WIND_LEVEL]) * data[start + layout.WIND_PER_ROUGHNESS]
    return data[start + layout.WIND_SCALE] * rough_log(minimum(1.0 + maximum(lengths, 0.0), _TOP_OF_LAYER))


@inline
def _triple(data: Floats, at: int) -> Vec:
    return data[at], data[at + 1], data[at + 2]


@inline
def _place(data: Floats, start: int, axis: int, coordinate: Lanes) -> Lanes:
    """Return the position in nodes, held within the grid. NaN becomes zero."""
    at = start + axis
    position = (coordinate - data[at + layout.GRID_ORIGIN]) * data[at + layout.GRID_PER_METRE]
    return minimum(maximum(position, 0.0), data[at + layout.GRID_NODES] - 1.0)


@inline
def _split(position: float, nodes: float) -> tuple[int, float]:
    index = min(int(position), int(nodes) - 2)
    return index, position - index
