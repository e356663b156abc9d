"""How far rays run from some bodies before they meet another body, or the bed of the water."""

import math
from typing import NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

MOST_RANGE = 500.0  # [m]. The longest Doppler logs for vehicles reach 300.
DEEPEST = 11_000.0  # No sea is deeper [m].
_MOST_OWN_HITS = 16  # A ray that meets its own body more often than this is taken to be blocked there.
_PAST = 0.003  # Beyond its own body's surface, and that surface's collision margin, a ray starts again [m].


class Surroundings(NamedTuple):
    """With a row for each body. Points are counted from its origin, as its `State`'s position is."""

    client: int
    bodies: Ints
    origins: Floats
    beds: Floats  # The z of the water's own bed, or minus infinity.
    is_empty: bool  # There is no body for rays to meet.

    def distances(self, starts: Floats, directions: Floats, reach: float) -> Floats:
        """Return (n, rays) distances, infinite beyond `reach`, for (n, 3) starts and (n, rays, 3) units."""
        drop, height = -directions[..., 2], (starts[:, 2] - self.beds)[:, None]
        found = np.where(drop > 0.0, np.maximum(height, 0.0) / np.maximum(drop, 1e-12), math.inf)
        if not self.is_empty:
            rays = directions.shape[1]
            first = np.repeat(starts + self.origins, rays, axis=0)
            hits = self._cast(first, directions.reshape(-1, 3), np.repeat(self.bodies, rays), reach)
            found = np.minimum(found, hits.reshape(found.shape))
        return np.where(found <= reach, found, math.inf)

    def _cast(self, starts: Floats, directions: Floats, owners: Ints, reach: float) -> Floats:
        ends, found, left = starts + reach * directions, np.zeros(len(starts)), np.arange(len(starts))
        for _ in range(_MOST_OWN_HITS):
            first = starts[left] + found[left, None] * directions[left]
            bodies, shares = _hits(self.client, first, ends[left])
            found[left] += np.where(bodies < 0, math.inf, shares * (reach - found[left]))
            left = left[bodies == owners[left]]
            found[left] += _PAST
            left = left[found[left] < reach]
            if not len(left):
                break
        return found


def _hits(client: int, starts: Floats, ends: Floats) -> tuple[Ints, Floats]:
    """Return the body that each ray meets first, or -1, and the share of the way at which it does."""
    hits, most = [], p.MAX_RAY_INTERSECTION_BATCH_SIZE - 1  # Of a full batch PyBullet drops the last ray.
    for start in range(0, len(starts), most):
        batch = slice(start, start + most)
        hits += p.rayTestBatch(starts[batch].tolist(), ends[batch].tolist(), physicsClientId=client)
    return np.array([hit[0] for hit in hits]), np.array([hit[2] for hit in hits])


def bed_of(water: Water) -> float:
    """Return the z of the bed that a water states: by its waves' depth, or by its bounds."""
    waves = water.surface.level - water.surface.depth if isinstance(water.surface, Waves) else -math.inf
    return waves if water.bounds is None else max(waves, float(water.bounds[0][2]))
