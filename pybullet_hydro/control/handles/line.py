"""The handle of a mounted line."""

import math

import numpy as np

from pybullet_hydro.bullet.world.mounts import world_point
from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import positive, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.mooring import MOST_STRETCH, Mooring
from pybullet_hydro.engine.packing.device_rows import LineTables
from pybullet_hydro.fluids.axes import to_world


class MooredLine(Mount):
    """A mounted `Mooring`."""

    device: Mooring

    @property
    def length(self) -> float:
        """The unstretched length that is out [m]. Setting it a little in each step is a winch."""
        self._require_mounted()
        return float(self._tables.line["length"][0])

    @length.setter
    def length(self, value: float) -> None:
        value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
        length = positive(f"The length of {self!r}", value)
        if length < self.length and (distance := self._distance()) > MOST_STRETCH * length:
            raise InputError(
                f"The ends of {self!r} are {distance:.4g} m apart, far beyond the stretch of a line of "
                f"length {length:g} m. Haul it in a little in each step, or move the body first."
            )
        self._tables.line["length"] = length

    def points(self, count: int = 33) -> Floats:
        """Return world points along the line, from the anchor to the fairlead."""
        places = np.linspace(0.0, 1.0, limits.LINE_POINTS.check("count", whole_number("count", count, 2)))
        self._evaluated()
        tables = self._tables
        line, nodes = tables.line[0], tables.nodes["point"]
        shares = np.cumsum(tables.nodes["share"])
        # The ends of a line that is eased lie a little off their bodies.
        nodes = (
            nodes
            + np.outer(1.0 - shares, line["far"] - nodes[0])
            + np.outer(shares, line["near"] - nodes[-1])
        )
        places = places if tables is self._mounted.tables else places[::-1]
        return to_world(
            np.column_stack([np.interp(places, shares, each) for each in nodes.T]), self._world.up
        )

    def __setattr__(self, name: str, value: object) -> None:
        if name != "length":
            raise InputError(self._lacks(f"{name} to set", ["length"]))
        object.__setattr__(self, name, value)

    @property
    def _tables(self) -> LineTables:
        ends = (self._mounted, self._mounted.other_end)
        return next(each.tables for each in ends if each is not None and isinstance(each.tables, LineTables))

    @property
    def _has_seabed(self) -> bool:
        return bool(self._tables.line["has_seabed"][0])

    def _distance(self) -> float:
        self._refresh(self.body)
        self._require_mounted()
        own, other, far = self._mounted, self._mounted.other_end, np.array(self.device.anchor)
        if other is not None:
            self._refresh(other.tracked.body)
            self._require_mounted()
            far = world_point(other.tracked, other.tables.link, far)
        return math.dist(world_point(own.tracked, own.tables.link, self.device.fairlead), far)
