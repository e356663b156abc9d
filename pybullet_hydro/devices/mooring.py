"""A line to an anchor on the seabed, or to another body."""

import math
import numbers
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import finite, named_options, positive, vector, whole_number
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import get3
from pybullet_hydro.devices.device import Device, DeviceKernels
from pybullet_hydro.devices.layout import LINE, DeviceRow, DeviceSite, LineRow, push

MOST_STRETCH = 1.5  # Nylon, the most elastic of ropes, has parted well before this.
MOST_NODES = 256  # Laying a line out takes a time that grows as their square.
# A chain bends most sharply when it hangs almost straight down: this many heights from its fairlead, and over
# about this many. A line that is longer than the last number of heights is graded as if it were not.
_BEND_PLACE, _BEND_WIDTH, _MOST_SCOPE = 1.1, 0.3, 25.0
_GRAVITY = 9.81  # At which a line's `weight` is taken to have been found [m/s^2].
_ROUNDED = 0.97  # A mass and a weight from a data sheet may disagree by this factor.


@named_options
@dataclass(frozen=True, kw_only=True)
class Mooring(Device):
    """A rope, chain or cable with its own motion. It has no command, but its handle's `length` is a winch.

    Attributes:
        anchor: A world point, or with `anchor_body` a point in the frame of its `anchor_link`.
        fairlead: In the link frame.
        length: Unstretched [m].
        weight: In water [N/m]. Zero for a neutral tether, and negative for one that floats.
        stiffness: EA [N].
        diameter: That of a rod of the line's volume [m]. With it, the line feels drag and has added mass.
        mass: [kg/m]. By default that of the water which it displaces, plus its weight over gravity.
        nodes: The number of point masses that stand for it, from 2 to 256.
        seabed: Whether a level bed passes through the anchor. None does if that is on a body or a quay, or is
            above the fairlead when the line is mounted. The line then sinks as far as the water's own bed.
    """

    anchor: VectorLike
    fairlead: VectorLike = (0.0, 0.0, 0.0)
    length: float
    weight: float
    stiffness: float
    diameter: float | None = None
    mass: float | None = None
    nodes: int = 32
    anchor_body: int | None = None
    anchor_link: int = -1
    seabed: bool = True

    _name: ClassVar[str] = "mooring"
    _is_powered: ClassVar[bool] = False  # The energy limiter counts its energy and its work.
    _row: ClassVar[type[DeviceRow]] = LineRow
    _role: ClassVar[int] = LINE
    _units: ClassVar[dict[str, str]] = {"tension": "N", "anchor_tension": "N", "grounded": "m"}

    def __post_init__(self) -> None:
        for name, check in (
            ("anchor", vector),
            ("fairlead", vector),
            ("length", positive),
            ("weight", finite),
            ("stiffness", positive),
        ):
            self._check(name, check)
        if self.diameter is not None:
            self._check("diameter", positive)
        if self.mass is not None:
            self._check("mass", positive)
            if self.mass * _GRAVITY < _ROUNDED * self.weight:
                raise InputError(
                    f"A line of mass {self.mass:g} kg/m cannot weigh {self.weight:g} N/m in water, which is "
                    "more than in air. Mooring.mass is for one metre; left out, it follows from the weight."
                )
        self._check("nodes", whole_number, 2)
        if self.nodes > MOST_NODES:
            raise InputError(
                f"Mooring.nodes can be at most {MOST_NODES}, not {self.nodes}. Most lines need only 32."
            )
        self._check("anchor_link", whole_number, -1)
        if self.anchor_body is not None:
            self._check("anchor_body", whole_number, 0)
        elif self.anchor_link != -1:
            raise InputError("Mooring.anchor_link needs the anchor_body whose link it is.")
        if not (isinstance(self.seabed, numbers.Integral | np.bool_) and self.seabed in (False, True)):
            raise InputError(f"Mooring.seabed is True or False, not {self.seabed!r}; it lies at the anchor.")

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(apply=apply_line)

    def _fields(self) -> dict[str, object]:
        return {"position": self.fairlead, "tension": math.inf}

    def _line_fields(self, density: float) -> dict[str, object]:
        """Return the first values of its row in the table of lines, for a water of this density."""
        diameter = self.diameter or 0.0
        implied = self.weight / _GRAVITY + 0.25 * math.pi * diameter**2 * density
        # A line that floats better than its diameter explains is taken as half as dense as the water.
        mass = self.mass or (implied if implied > 0.0 else abs(self.weight) / _GRAVITY)
        return {
            "anchor": self.anchor,
            "length": self.length,
            "weight": self.weight,
            "stiffness": self.stiffness,
            "diameter": diameter,
            "mass": mass,
            "nodes": self.nodes if mass > 0.0 else 2,  # With no mass and no load it is straight.
        }


def segment_shares(nodes: int, scope: float | None) -> Floats:
    """Return each node's segment's share of a line's length, which is `scope` times its height over the bed.

    Segments grow with their distance from where the line may bend onto the bed. With no bed they are equal.
    """
    places = np.linspace(0.0, 1.0, nodes)
    if scope is not None:
        fine, height = np.linspace(0.0, 1.0, 1001), 1.0 / min(scope, _MOST_SCOPE)
        counts = np.cumsum(1.0 / (_BEND_WIDTH * height + np.abs(1.0 - fine - _BEND_PLACE * height)))
        places = np.interp(np.linspace(counts[0], counts[-1], nodes), counts, fine)
    return np.diff(places, prepend=0.0)


@unit
def apply_line(device: LineRow, site: DeviceSite) -> None:
    """This serves a report. In a step the engine adds the pull, which needs the body's solve."""
    if site.duration == 0.0:
        push(device, get3(device.pull), site.mount.arm)
