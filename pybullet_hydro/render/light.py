"""The colours of sky and water. They are chosen for the eye, and no force depends on them."""

import functools
import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.vectors import Vec, add_scaled, dot, norm, scale, sub

SUN = (0.28, -0.56, 0.78)  # Toward it, in fluid axes: high on the starboard bow.
HORIZON, ZENITH, WHITE = (0.80, 0.88, 0.95), (0.27, 0.52, 0.87), (1.0, 1.0, 1.0)
ABYSS, DEEP, SHALLOW = (0.01, 0.10, 0.21), (0.02, 0.23, 0.39), (0.10, 0.50, 0.62)

_NOISE_SIZE = 256
_CLOUD_SCALE = 0.11


@functools.cache
def noise() -> Floats:
    """Return a tile that repeats, (n, n, 3), each of unit variance: two slopes of ripples, and clouds."""
    waves = np.fft.fftfreq(_NOISE_SIZE, 1.0 / _NOISE_SIZE)
    kx, ky = np.meshgrid(waves, waves, indexing="ij")
    k = np.hypot(kx, ky).clip(1.0)
    white = np.fft.fft2(np.random.default_rng(0).standard_normal(k.shape))
    ripples = white * np.exp(-((np.hypot(kx, 1.8 * ky) / 36.0) ** 2) - (5.0 / k) ** 2) / k**1.5
    fields = np.fft.ifft2([1j * kx * ripples, 1j * ky * ripples, white * (k > 2.0) / k**1.9]).real
    return np.ascontiguousarray(np.moveaxis(fields / fields.std(axis=(1, 2), keepdims=True), 0, -1))


@inline
def mix(a: Vec, b: Vec, share: float) -> Vec:
    return add_scaled(a, min(max(share, 0.0), 1.0), sub(b, a))


@inline
def unit(a: Vec) -> Vec:
    return scale(1.0 / norm(a), a)


@kernel
def sample(tile: Floats, u: float, v: float, channel: int) -> float:
    """Interpolate the tile, which spans 0 to 1."""
    u, v, last = u * _NOISE_SIZE, v * _NOISE_SIZE, _NOISE_SIZE - 1
    i, j = math.floor(u), math.floor(v)
    s, t, i0, j0, i1, j1 = u - i, v - j, i & last, j & last, (i + 1) & last, (j + 1) & last
    near = (1.0 - t) * tile[i0, j0, channel] + t * tile[i0, j1, channel]
    return (1.0 - s) * near + s * ((1.0 - t) * tile[i1, j0, channel] + t * tile[i1, j1, channel])


@inline
def clear_sky(rise: float) -> Vec:
    rise = max(rise, 0.0)
    return mix(HORIZON, ZENITH, 1.25 * rise / (rise + 0.25))


@kernel
def sky(ray: Vec, tile: Floats) -> Vec:
    rise = max(ray[2], 0.0)
    spread = _CLOUD_SCALE / (rise + 0.12)
    cloud = 0.55 * (sample(tile, spread * ray[0], spread * ray[1], 2) - 0.35)
    return mix(clear_sky(rise), WHITE, min(cloud, 0.85) * min(1.0, 14.0 * rise))


@kernel
def through_water(color: Vec, murk: Vec, path: float) -> Vec:
    """Return what is left of a colour after `path` times the water's visibility. Red goes first."""
    blue = math.exp(-path)
    left = blue * blue, blue * math.sqrt(math.sqrt(blue)), blue
    return (
        murk[0] + left[0] * (color[0] - murk[0]),
        murk[1] + left[1] * (color[1] - murk[1]),
        murk[2] + left[2] * (color[2] - murk[2]),
    )


@inline
def murk_along(ray: Vec) -> Vec:
    """Return the colour of endless water, to a camera in it."""
    middle = mix(DEEP, SHALLOW, 0.7)
    return mix(middle, SHALLOW, 2.5 * ray[2]) if ray[2] > 0.0 else mix(middle, ABYSS, -0.9 * ray[2])


@kernel
def from_above(behind: Vec, path: float, ray: Vec, normal: Vec) -> Vec:
    """Return the colour of the surface, with what lies `path` visibilities behind it."""
    facing = max(-dot(ray, normal), 0.0)
    lit = 0.3 + 2.2 * (dot(normal, SUN) - SUN[2])
    color = through_water(behind, mix(DEEP, SHALLOW, lit), path + 0.25)
    mirrored = add_scaled(ray, 2.0 * facing, normal)
    # Schlick's reflectance, less at a low angle, where ripples too small to draw hide the horizon.
    color = mix(color, clear_sky(abs(mirrored[2]) + 0.04), 0.03 + 0.62 * (1.0 - facing) ** 4)
    return mix(color, WHITE, 0.7 * max(dot(mirrored, SUN), 0.0) ** 256)


@kernel
def from_below(behind: Vec, ray: Vec, normal: Vec) -> Vec:
    """Return the colour of the surface's underside: a mirror at a low angle, and a window overhead."""
    facing = dot(ray, normal)
    mirror = mix(DEEP, SHALLOW, 0.85 + 3.0 * facing - 2.4 * ray[2])
    return mix(mirror, behind, min(0.15 + 0.9 * facing, 0.75))
