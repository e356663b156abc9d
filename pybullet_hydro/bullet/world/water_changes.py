"""Tells which bodies keep their history when the user sets the waters or the time."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.engine.coupling.resets import NEAR_POSE, is_near_speed
from pybullet_hydro.engine.tables.records import DRY
from pybullet_hydro.fluids.water import Water

_LIKE_DENSITY = 0.01  # The added mass changes by this share, as it does when a hull moves by `NEAR_POSE`.


class Moment(NamedTuple):
    waters: Sequence[Water]
    time: float


def disturbed(bodies: Iterable[TrackedBody], old: Moment, new: Moment, gravity: float) -> list[TrackedBody]:
    """Return the bodies for which the water is not nearly as it was. Dry ones have nothing to keep."""
    wet = [
        each for each in bodies if each.tables and each.tables.row["phase"][0] != DRY and each.tables.stepped
    ]
    if not wet or len(old.waters) != len(new.waters):
        return wet
    points = np.array([p.getBasePositionAndOrientation(each.body, each.client)[0] for each in wet])
    sizes = np.array([each.tables.parts["diameter"].max() for each in wet if each.tables])
    is_alike = np.full(len(wet), np.isfinite(points).all())
    for before, after in zip(old.waters, new.waters, strict=True):
        if is_alike.any():
            is_alike &= _is_alike(points, sizes, (before, after), (old.time, new.time), gravity)
    return [each for each, keeps in zip(wet, is_alike.tolist(), strict=True) if not keeps]


def _is_alike(
    points: Floats, sizes: Floats, waters: tuple[Water, Water], times: tuple[float, float], gravity: float
) -> np.ndarray:
    before, after = waters
    if before.up != after.up or not math.isclose(before.density, after.density, rel_tol=_LIKE_DENSITY):
        return np.zeros(len(points), bool)
    tops = [water.height(points, time) for water, time in zip(waters, times, strict=True)]
    has_water, up = np.isfinite(tops[0]) & np.isfinite(tops[1]), "xyz".index(before.up)
    rise = np.subtract(tops[0], tops[1], out=np.where(tops[0] == tops[1], 0.0, math.inf), where=has_water)
    under = points.copy()  # A hull's centre may be above the water that it floats in.
    under[:, up] = np.where(has_water, np.minimum(points[:, up], np.minimum(*tops)), points[:, up])
    old, new = (water.velocity(under, time) for water, time in zip(waters, times, strict=True))
    changes, speeds = np.linalg.norm([new - old, old], axis=2).tolist()
    keeps_wake = [is_near_speed(*each, gravity) for each in zip(changes, speeds, sizes.tolist(), strict=True)]
    return (np.abs(rise) <= NEAR_POSE * sizes) & keeps_wake
