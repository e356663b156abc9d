"""Michell's integral, for many drafts and speeds at once. Lengths are in units of the hull's own.

R = rho g k0 / pi * integral of |H|^2 cosh^2 u du, with k0 = g / U^2. H sums the sources n_x dS, each times
exp(-k depth + i kx x), for the wave with kx = k0 cosh u and k = k0 cosh^2 u. |H|^2 is found on one grid
of (k, kx), so each speed is only a set of weights on that grid.
"""

import functools
from typing import TypeAlias

import numpy as np

from pybullet_hydro.core.arrays import Floats

Abreast: TypeAlias = tuple[tuple[float, float], ...]  # Of each hull: its place across the flow, its share.

DECAYS = 0.04 * 1.8 ** np.arange(20)  # k
# kx. |H|^2 has a period of 2 pi in it, which is followed closely where the humps of real hulls are.
_FIRST_STEP, _GROWTH = 0.3, 0.05
_ALONG = _FIRST_STEP / _GROWTH * np.expm1(_GROWTH * np.arange(60))
_ANGLES = 192
# The square of the wavenumber across the track, on the grid.
SIDEWAYS_SQUARED = np.maximum(DECAYS[:, None] ** 2 - _ALONG**2, 0.0).ravel().astype(np.float32)


def fade_with_depth(sheets: Floats, edges: Floats, levels: Floats) -> Floats:
    """Return the integral of sheet * exp(-k depth) under the water, as (sheet, course, state, k, column).

    `sheets` are (course, sheet, column, row), with rows between `edges`, which are (course, edge).
    `levels` are (course, state, column).
    """
    decays, (courses, count, columns, rows) = DECAYS.astype(np.float32)[:, None, None, None], sheets.shape
    own = np.zeros((count, 1, courses, rows + 1, columns), np.float32)  # The row above the hull is empty.
    own[:, 0, :, :-1] = sheets.transpose(1, 0, 3, 2)
    # What a row of unit thickness adds at each edge above it: (k, course, edge, row).
    apart = np.maximum(edges[..., None] - edges[:, None, 1:], 0.0).astype(np.float32)
    reach = np.exp(np.maximum(-decays * apart, np.float32(-30.0)))
    reach *= -np.expm1(-np.diff(edges[:, None]).astype(np.float32) * decays) / decays
    reach *= np.tri(rows + 1, rows, -1, dtype=np.float32)
    at_edges = (reach @ own[..., :-1, :]).reshape(count, len(decays), -1)
    row = np.maximum([each.searchsorted(level) - 1 for each, level in zip(edges, levels, strict=True)], 0)
    row += (rows + 1) * np.arange(courses)[:, None, None]
    cells = row * columns + np.arange(columns)
    lost = np.expm1(-decays * np.maximum(levels - edges.take(row), 0.0).astype(np.float32))
    faded = at_edges.take(cells, axis=2) * (1.0 + lost)
    faded -= own.reshape(count, 1, -1).take(cells, axis=2) * (lost / decays)
    return np.ascontiguousarray(faded.transpose(0, 2, 3, 1, 4))


def power(sources: Floats, stations: Floats) -> Floats:
    """Return |H|^2 on the grid, flat, from sources (course, ..., k, station)."""
    phases = (stations[..., None] * _ALONG).astype(np.float32)
    flat = sources.reshape(len(stations), -1, stations.shape[1])
    real, imaginary = flat @ np.cos(phases), flat @ np.sin(phases)
    real *= real
    real += np.square(imaginary, out=imaginary)
    return real.reshape(*sources.shape[:-2], -1)


@functools.lru_cache(maxsize=64)
def weights(wavenumbers: tuple[float, ...], abreast: Abreast = ((0.0, 1.0),)) -> Floats:
    """Return W for which `power @ W` is R / (rho g) at each k0, with the interference of hulls abreast."""
    k0 = np.array(wavenumbers)[:, None]
    step = np.arccosh(np.sqrt(np.maximum(DECAYS[-1] / k0, 1.0))) / _ANGLES
    u = step * (np.arange(_ANGLES) + 0.5)
    along, decay = k0 * np.cosh(u), k0 * np.cosh(u) ** 2
    weight = step / np.pi * decay * (along < _ALONG[-1])
    weight *= interference(k0 * np.cosh(u) * np.sinh(u), k0 * np.cosh(2.0 * u) * step, abreast)
    across = _cubic(np.interp(np.log(decay), np.log(DECAYS), np.arange(len(DECAYS))), len(DECAYS))
    lengthwise = _cubic(np.log1p(along * (_GROWTH / _FIRST_STEP)) / _GROWTH, len(_ALONG))
    grid = (across * weight[..., None]).swapaxes(1, 2) @ lengthwise
    return grid.reshape(len(k0), -1).T.astype(np.float32)


@functools.cache
def at_decays(wavenumbers: tuple[float, ...]) -> Floats:
    """Return the matrix that takes values at `DECAYS` to these wavenumbers."""
    return np.array([np.interp(np.log(wavenumbers), np.log(DECAYS), row) for row in np.eye(len(DECAYS))])


def interference(sideways: Floats, spacing: Floats, abreast: Abreast) -> Floats:
    """Return the waves' energy over that of the same hulls far apart. Fringes too fine to sample cancel."""
    places, shares = np.array(abreast).T
    factor = np.ones_like(sideways)
    for i, j in zip(*np.triu_indices(len(places), 1), strict=True):
        gap = places[i] - places[j]
        fringe = np.cos(sideways * gap) * np.exp(-((0.5 * spacing * gap) ** 2))
        factor += 2.0 * shares[i] * shares[j] / (shares @ shares) * fringe
    return factor


def _cubic(places: Floats, count: int) -> Floats:
    """Return Lagrange's weights on `count` even nodes, from the four around each place."""
    first = np.clip(places.astype(np.int64) - 1, 0, count - 4)[..., None]
    a, b, c, d = (places - first[..., 0] - k for k in range(4))
    spread = np.zeros((*places.shape, count))
    four = np.stack([-b * c * d / 6.0, a * c * d / 2.0, -a * b * d / 2.0, a * b * c / 6.0], axis=-1)
    np.put_along_axis(spread, first + np.arange(4), four, axis=-1)
    return spread
