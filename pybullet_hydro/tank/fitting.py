"""From the forces of captive tests to matrices that create no energy.

Each motion is tested by itself, so each gives one column. `resistances` are minus the water's wrenches.
"""

import numpy as np

from pybullet_hydro.core.arrays import Floats

_NOISE = 3e-3  # Of the diagonals: a weaker coupling comes from how the mesh is cut into triangles.
_SAMPLES, _MARGIN = 50_000, 0.05


def lateral_column(motion: int, velocities: Floats, resistances: Floats) -> tuple[Floats, Floats]:
    """Return D and Q in D v + Q v |v|, for positive velocities and the odd part of their resistances.

    D is the slope at the origin, from the two least velocities. Q is fitted to what that leaves.
    """
    slopes = resistances / velocities[:, None]
    linear = np.polyfit(velocities[:2], slopes[:2], 1)[1]
    linear[motion] = max(linear[motion], 0.0)
    quadratic = velocities @ (slopes - linear) / (velocities @ velocities)
    return linear, quadratic if quadratic[motion] > 0.0 else np.zeros(6)  # Q cannot hold a stall.


def surge_column(
    speeds: Floats, resistances: Floats, speed: float, at_speed: Floats
) -> tuple[Floats, Floats]:
    """Return D and Q that give the resistance `at_speed` exactly, and its growth as nearly as they can."""
    if resistances[:, 0].min() <= 0.0:
        return np.zeros(6), np.zeros(6)
    power = np.clip(np.polyfit(np.log(speeds), np.log(resistances[:, 0]), 1)[0], 1.0, 2.0)
    return (2.0 - power) * at_speed / speed, (power - 1.0) * at_speed / speed**2


def passive(matrix: Floats) -> Floats:
    """Return the matrix with its couplings weakened, if need be, until v . M v is never negative."""
    roots = np.sqrt(np.maximum(np.diag(matrix), 0.0))
    scale = np.outer(roots, roots)
    ratios = _ratios(matrix, scale)
    symmetric = 0.5 * (ratios + ratios.T)
    values, vectors = np.linalg.eigh(symmetric.clip(-1.0, 1.0) + np.eye(6))
    mended = (vectors * np.maximum(values, 0.0)) @ vectors.T
    mended /= np.sqrt(np.outer(np.diag(mended), np.diag(mended)))
    ratios = ratios - symmetric + mended
    return scale * np.where(np.abs(ratios) > 1e-9, ratios, 0.0) + 0.0


def passive_quadratic(matrix: Floats) -> Floats:
    """The same for v . Q (|v| v). That is no quadratic form, so its sign is tested on samples."""
    roots = np.cbrt(np.maximum(np.diag(matrix), 0.0))
    scale = np.outer(roots, roots**2)
    ratios = _ratios(matrix, scale)
    # By Young's inequality, |x| y^2 <= |x|^3 / 3 + 2 |y|^3 / 3, these are safe whatever their signs.
    safe = ratios.clip(-1.0, 1.0)
    loads = np.maximum((np.abs(safe).sum(axis=1) + 2.0 * np.abs(safe).sum(axis=0)) / 3.0, 1.0)
    safe /= np.maximum.outer(loads, loads)
    # As much of the rest is given back as leaves a margin.
    generator = np.random.default_rng(0)
    twists = generator.normal(size=(_SAMPLES, 6)) * (generator.random((_SAMPLES, 6)) < 0.7)
    spare, lost = (
        np.sum(twists * ((np.abs(twists) * twists) @ each.T), axis=1)
        for each in (safe + (1.0 - _MARGIN) * np.eye(6), safe - ratios)
    )
    share = max((spare[lost > 0.0] / lost[lost > 0.0]).min(initial=1.0), 0.0)
    return scale * (safe + share * (ratios - safe) + np.eye(6)) + 0.0


def errors(velocities: Floats, resistances: Floats, damping: tuple[Floats, Floats], scales: Floats) -> Floats:
    """Return for each motion the RMS error over the RMS resistance. `scales` turn the six into powers."""
    (linear, quadratic), tested = damping, velocities[..., None]
    missed = tested * (linear.T[:, None] + np.abs(tested) * quadratic.T[:, None]) - resistances
    error, whole = (np.linalg.norm(each * scales, axis=(1, 2)) for each in (missed, resistances))
    return error / (whole + 1e-300)


def _ratios(matrix: Floats, scale: Floats) -> Floats:
    """Return the couplings over their scale, with zeros on the diagonal."""
    ratios = np.divide(matrix, scale, out=np.zeros((6, 6)), where=scale > 0.0)
    return np.where((np.abs(ratios) > _NOISE) & ~np.eye(6, dtype=bool), ratios, 0.0)
