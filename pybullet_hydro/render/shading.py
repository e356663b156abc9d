"""Colours each pixel by the water that its ray crosses."""

from typing import Annotated

import numpy as np

from pybullet_hydro.core.arrays import Bytes, Floats, Floats3D, Floats32
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Record, Table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import Vec, dot, get3, norm, scale, sub
from pybullet_hydro.render import light
from pybullet_hydro.render.raster import ENTRY, EXIT, Hits, pixel_position

EMPTY = 0.9999995  # A depth beyond this is the far plane's, within float32's rounding.


class Look(Record):
    inverse: Annotated[Floats, (4, 4)]  # From clip space to fluid axes.
    visibility: float  # The path [m] over which blue light fades to 1 / e.
    haze: float  # The distance [m] at which the water is lost in the horizon.
    drift: Annotated[Floats, (2,)]  # How far the ripples have been carried [m].
    phase: float  # How far they have run, in tiles.
    is_under: bool  # The camera.
    has_sky: bool  # Whether empty pixels are to be filled.
    samples: int  # The side of the squares of pixels that are later averaged into one.


_RIPPLE_SLOPE = 0.026
_TILES = 0.9  # Of ripples, in one visibility.
_FOAM = 0.006  # Water thinner than this many visibilities, over a body, is whitened to mark the waterline.
_SAME_DISTANCE = 0.03  # Hits whose distances differ by a greater share have a crest's edge between them.


@inline
def _is_alike(depth: np.float32, other: np.float32) -> bool:
    """One minus a depth goes with the inverse of the distance."""
    return bool(abs(depth - other) <= _SAME_DISTANCE * abs(1.0 - depth))


@inline
def _point(inverse: Floats, x: float, y: float, depth: float | np.float32) -> Vec:
    clip = (x, y, 2.0 * depth - 1.0)
    w = dot(get3(inverse[3]), clip) + inverse[3, 3]
    return (
        (dot(get3(inverse[0]), clip) + inverse[0, 3]) / w,
        (dot(get3(inverse[1]), clip) + inverse[1, 3]) / w,
        (dot(get3(inverse[2]), clip) + inverse[2, 3]) / w,
    )


@kernel
def _rippled(look: Look, tile: Floats, normal: Vec, point: Vec, distance: float) -> Vec:
    """Ripples tilt the light alone. They show motion over calm water, and fade before they would shimmer."""
    per_metre = _TILES / look.visibility
    u, v = (point[0] - look.drift[0]) * per_metre, (point[1] - look.drift[1]) * per_metre
    slope = _RIPPLE_SLOPE / (1.0 + (0.2 * distance * per_metre) ** 2)
    other = 0.61 * u - 0.23 * v - look.phase, 0.23 * u + 0.61 * v
    x = light.sample(tile, u + look.phase, v, 0) + light.sample(tile, other[0], other[1], 0)
    y = light.sample(tile, u + look.phase, v, 1) + light.sample(tile, other[0], other[1], 1)
    return light.unit((normal[0] + slope * x, normal[1] + slope * y, normal[2]))


@entry
def shade(
    looks: Table[Look],
    tile: Floats3D,
    hits: Hits,
    depths: Annotated[Floats32, (-1, -1)],
    colors: Annotated[Bytes, (-1, -1, -1)],
) -> None:
    """Paint one water over `colors`, whose bodies lie at `depths`."""
    look, (height, width) = looks[0], depths.shape
    inverse, far = look.inverse, 1e3 * look.visibility
    for row in range(height):
        for column in range(width):
            entered, left, solid = hits[ENTRY, row, column], hits[EXIT, row, column], depths[row, column]
            starts_wet = left.depth <= entered.depth if look.is_under else left.depth < entered.depth
            is_empty, is_wet = solid > EMPTY, starts_wet or entered.depth < solid
            if not (is_wet or (is_empty and look.has_sky)):
                continue
            # Open water and sky have no edges to smooth, so one sample serves its whole square.
            top, side = row - row % look.samples, column - column % look.samples
            if (
                look.has_sky
                and is_empty
                and (top != row or side != column)
                and depths[top, side] > EMPTY
                and _is_alike(entered.depth, hits[ENTRY, top, side].depth)
                and _is_alike(left.depth, hits[EXIT, top, side].depth)
            ):
                for channel in range(3):
                    colors[row, column, channel] = colors[top, side, channel]
                continue
            x, y = pixel_position(column, row, width, height)
            start, end = _point(inverse, x, y, 0.0), _point(inverse, x, y, min(solid, EMPTY))
            reach = norm(sub(end, start))
            ray, pixel = scale(1.0 / reach, sub(end, start)), colors[row, column]
            color = pixel[0] / 255.0, pixel[1] / 255.0, pixel[2] / 255.0
            if is_empty and look.has_sky:
                color = light.sky(ray, tile)
            reach, exit_point = far + reach if is_empty else reach, end
            if left.depth < solid:
                exit_point = _point(inverse, x, y, left.depth)
                reach = norm(sub(exit_point, start))
            if starts_wet:
                if left.depth < solid and left.normal[2] > 0.0:
                    normal = float(left.normal[0]), float(left.normal[1]), float(left.normal[2])
                    color = light.from_below(color, ray, _rippled(look, tile, normal, exit_point, reach))
                color = light.through_water(color, light.murk_along(ray), 0.18 * reach / look.visibility)
            elif is_wet:
                point = _point(inverse, x, y, entered.depth)
                distance = norm(sub(point, start))
                path = (reach - distance) / look.visibility
                if entered.normal[2] > 0.0:
                    normal = float(entered.normal[0]), float(entered.normal[1]), float(entered.normal[2])
                    foam = 0.0 if left.depth < solid else 0.5 * (1.0 - path / _FOAM)
                    if left.depth < solid and left.normal[2] > 0.0:  # Out of a crest's back, into the next.
                        path = 1e3
                    color = light.from_above(color, path, ray, _rippled(look, tile, normal, point, distance))
                    color = light.mix(
                        light.mix(color, light.WHITE, foam), light.HORIZON, distance / look.haze
                    )
                else:
                    color = light.through_water(color, light.murk_along(ray), path + 0.1)
            for channel in range(3):
                pixel[channel] = int(255.0 * color[channel] + 0.5)
