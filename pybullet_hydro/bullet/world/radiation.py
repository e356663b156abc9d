"""Keeps the tables of a body's `Radiation` in line with its loading and its water."""

import math
from collections.abc import Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import warn
from pybullet_hydro.devices.layout import CARRIAGE
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import DeviceTables
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.forces.radiation.settings import NO_TABLE
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.radiation.equilibrium import Situation
from pybullet_hydro.radiation.influences import Unsolvable
from pybullet_hydro.radiation.preparation import prepare, radiators

_FROM_Y_UP = Transform(np.roll(np.eye(3), 1, axis=0), np.zeros(3))


class RadiationTables:
    """A body's radiation tables. A new pose or sea state alone does not cause a new solve."""

    def __init__(self, client: int, body: int) -> None:
        self._client, self._body = client, body
        self._causes: object = None
        self._tables: dict[int, Floats] = {}
        self._has_warned = False

    def update(
        self, tables: BodyTables, fluid_set: FluidSet, gravity: float, device_tables: Sequence[DeviceTables]
    ) -> bool:
        """Return whether the body's models now have other tables."""
        waters = [each for each in fluid_set.fluids if isinstance(each, Water)]
        free: tuple[bool, ...] = (tables.tree.floats_free,) * 6
        for device in device_tables:
            free = tuple(map(bool, device.row["is_free"][0])) if device.role == CARRIAGE else free
        # A body that is free to heave finds its own level.
        kinds = [(each.density, _depth(each), None if free[2] else _level(each)) for each in waters]
        causes = tables.plans[: tables.stepped], tables.tree.masses, free, kinds, gravity
        if causes != self._causes:
            before = self._tables
            self._tables = self._prepared(tables, waters, free, gravity) if waters and gravity else {}
            if self._causes is not None and list(map(id, before.values())) != list(
                map(id, self._tables.values())
            ):
                tables.row["is_reset"] = True  # The old state does not fit the new oscillators.
            self._causes = causes
        is_new = False
        for row in radiators(tables):
            wanted = self._tables.get(row, NO_TABLE)
            is_new = is_new or tables.model_tables[row][0] is not wanted
            tables.model_tables[row] = (wanted,)
        return is_new

    def _prepared(
        self, tables: BodyTables, waters: list[Water], free: tuple[bool, ...], gravity: float
    ) -> dict[int, Floats]:
        client, body = self._client, self._body
        states = [p.getBasePositionAndOrientation(body, client)]
        states += [p.getLinkState(body, link, 0, 1, client)[:2] for link in range(len(tables.tree.links) - 1)]
        if not np.isfinite([np.append(*each) for each in states]).all():
            return {}  # The step raises the error that names the body.
        poses, where = [Transform.of(*each) for each in states], np.array(states[0][0])
        if waters[0].up == "y":
            poses = [_FROM_Y_UP.after(each) for each in poses]
        water = next((each for each in waters if each.height(where) > -math.inf), waters[0])
        level = _level(water) if isinstance(water.surface, Waves) else float(water.height(where))
        situation = Situation(poses, free, level, _depth(water), water.density, gravity)
        try:
            return prepare(tables, situation, f"Body {body}")
        except Unsolvable as reason:
            if not self._has_warned:
                self._has_warned = True
                warn(
                    f"Body {body} {reason}. Radiation cannot solve it, so it feels the default models "
                    "instead. Check its mass and its mesh, or give Radiation(waterline=...) or dataset=."
                )
            return {}


def _level(water: Water) -> float:
    return float(water._packed(water.up)[0]["level"][0])


def _depth(water: Water) -> float:
    """Return the water's depth [m]: that given for its waves, or else down to the floor of its bounds."""
    if isinstance(water.surface, Waves) and water.surface.depth < math.inf:
        return water.surface.depth
    return _level(water) - float(water._packed(water.up)[0]["low"][0, 2])
