"""A line to an anchor on the seabed, or to another body."""

import math
import numbers
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import finite, named_options, positive, vector, whole_number
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import Matrix
from pybullet_hydro.core.simd.lanes import LANES, Lanes, Lanes3, load, splat, sqrt, total, total3
from pybullet_hydro.core.vectors import (
    TINY,
    Vec,
    add,
    add_scaled,
    cross,
    dot,
    get3,
    norm,
    put3,
    scale,
    sub,
)
from pybullet_hydro.devices.ambient import STATIONS, Ambient, ambient
from pybullet_hydro.devices.catenary import Line, catenary
from pybullet_hydro.devices.device import Device, DeviceKernels
from pybullet_hydro.devices.layout import (
    LINE,
    UNITS,
    DeviceRow,
    DeviceSite,
    LineRow,
    MountFrame,
    push,
    resist,
)

MOST_STRETCH = 1.5  # Nylon, the most elastic of ropes, has parted well before this.
_CROSS_FLOW = 1.2  # The drag coefficient of a smooth cylinder.
_TAUT = 1e3  # At this many times its weight in tension, a line is a parabola to a part in a million.


@named_options
@dataclass(frozen=True, kw_only=True)
class Mooring(Device):
    """An elastic catenary. It has no command.

    Attributes:
        anchor: A world point, or with `anchor_body` a point in the frame of its `anchor_link`.
        fairlead: In the link frame.
        length: Unstretched [m].
        weight: In water [N/m]. Zero for a neutral tether, and negative for one that floats.
        stiffness: EA [N].
        diameter: With it, the line feels drag.
        seabed: Whether a level bed passes through the anchor. None does if that is on a body, or is above
            the fairlead when the line is mounted.
    """

    anchor: VectorLike
    fairlead: VectorLike = (0.0, 0.0, 0.0)
    length: float
    weight: float
    stiffness: float
    diameter: float | None = None
    anchor_body: int | None = None
    anchor_link: int = -1
    seabed: bool = True

    _name: ClassVar[str] = "mooring"
    _is_powered: ClassVar[bool] = False  # The energy limiter counts its energy and its far end's work.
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
        self._check("anchor_link", whole_number, -1)
        if self.anchor_body is not None:
            self._check("anchor_body", whole_number, 0)
        elif self.anchor_link != -1:
            raise InputError("Mooring.anchor_link needs the anchor_body whose link it is.")
        if not isinstance(self.seabed, numbers.Integral | np.bool_):
            raise InputError(f"Mooring.seabed is True or False, not {self.seabed!r}; it lies at the anchor.")

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(apply=apply_line)

    def _fields(self) -> dict[str, object]:
        return {
            "position": self.fairlead,
            "anchor": self.anchor,
            "length": self.length,
            "weight": self.weight,
            "stiffness": self.stiffness,
            "diameter": self.diameter or 0.0,
            "tension": math.inf,
        }


@inline
def travel(mount: MountFrame, lever: Vec, duration: float) -> Vec:
    """Return how far a mount point will move with no force. `lever` is from its link's centre of mass."""
    velocity, spin = mount.twist
    return scale(duration, add_scaled(velocity, 0.5 * duration, cross(spin, cross(spin, lever))))


@kernel
def stretch(device: LineRow, reach: Vec) -> tuple[Vec, tuple[float, Vec, float]]:
    """Return the pull on the near end, at `reach` from the far one, and the line's stiffness.

    The stiffness is (along a direction, that direction, upward). A line that floats hangs upside down.
    """
    side, x = math.copysign(1.0, device.weight), math.hypot(reach[0], reach[1])
    line = Line(device.length, abs(device.weight), device.stiffness)
    found = catenary(line, x, side * reach[2], device.has_seabed)
    out = (reach[0] / x, reach[1] / x) if x > 0.0 else (1.0, 0.0)
    device.horizontal, device.vertical = found.horizontal, side * found.vertical
    pull = -found.horizontal * out[0], -found.horizontal * out[1], -device.vertical
    return pull, (found.along, (out[0], out[1], side * found.lean), found.upward)


@inline
def _hanging(device: LineRow) -> float:
    if device.has_seabed:
        return min(max(device.vertical, 0.0) / device.weight, device.length)
    return device.length


@kernel
def potentials(device: LineRow, reach: Vec) -> tuple[float, float]:
    """Return the energies [J] of the line's weight, from its far end's level, and stretch, as last solved.

    Their sum is H x + V z less the integral of T + T^2 / 2 EA along the line.
    """
    length, weight, horizontal, top = device.length, device.weight, device.horizontal, device.vertical
    x, z, tension = math.hypot(reach[0], reach[1]), reach[2], math.hypot(horizontal, top)
    if weight == 0.0 or (device.has_seabed and z <= 1e-12 * length):
        return 0.0, 0.5 * tension * tension * length / device.stiffness
    hanging = _hanging(device)
    foot = top - weight * hanging
    squares = horizontal**2 * length + hanging * (top * top + top * foot + foot * foot) / 3.0
    elastic = 0.5 * squares / device.stiffness
    if tension > _TAUT * abs(weight) * length:  # A parabola, where the sum would lose all its digits.
        sag = weight * (hanging * horizontal) ** 2 / (12.0 * tension**3)
        return weight * hanging * (0.5 * z - sag), elastic
    turn = math.asinh(top / (horizontal + TINY)) - math.asinh(foot / (horizontal + TINY))
    pulled = 0.5 * (top * tension - foot * math.hypot(horizontal, foot) + horizontal**2 * turn) / weight
    return horizontal * (x - length + hanging) + top * z - pulled - 2.0 * elastic, elastic


@inline
def _chord(device: LineRow) -> Vec:
    """Return the vector from the near end to where the line meets the bed, or to the far end."""
    x, y, z = sub(get3(device.far), get3(device.near))
    share = max(1.0 - (device.length - _hanging(device)) / (math.hypot(x, y) + TINY), 0.0)
    return share * x, share * y, z


@unit
def apply_line(device: LineRow, site: DeviceSite) -> None:
    """Find the line's shape and drag. The engine adds its pull, which needs the body's solve."""
    _hang_line(device, site.mount, site.duration)
    if device.diameter > 0.0:
        points, extent = _line_points(device)
        _drag_line(device, site.mount, ambient(site, points, extent), site.inertia, site.duration)


@kernel
def _hang_line(device: LineRow, mount: MountFrame, duration: float) -> None:
    """Solve the line at the present pose. Only a report uses this pull: a step uses the predicted pose."""
    put3(device.near, mount.point)
    if not device.is_shared:
        put3(device.pull, stretch(device, sub(mount.point, get3(device.far)))[0])
    pull, hanging = get3(device.pull), _hanging(device)
    if duration == 0.0:
        push(device, pull, mount.arm)
    device.readouts[0] = norm(pull)
    device.readouts[1] = math.hypot(math.hypot(pull[0], pull[1]), pull[2] + device.weight * hanging)
    device.readouts[2] = device.length - hanging


@inline
def _line_points(device: LineRow) -> tuple[Lanes3, Lanes]:
    chord = _chord(device)
    extent = abs(chord[2]) / LANES + device.diameter
    return add_scaled(get3(device.near), load(STATIONS, 0), chord), splat(extent)


@kernel
def _drag_line(device: LineRow, mount: MountFrame, around: Ambient, inertia: Matrix, duration: float) -> None:
    """Apply this end's share of the cross-flow drag on the hanging part, taken as straight."""
    chord, share = _chord(device), 1.0 - load(STATIONS, 0)
    along = scale(1.0 / (norm(chord) + TINY), chord)
    moving = add_scaled(scale(share, mount.twist[0]), 1.0 - share, get3(device.far_velocity))
    flow = sub(around.flow, moving)
    flow = add_scaled(flow, -dot(flow, along), along)
    size = 0.5 * _CROSS_FLOW * device.diameter * _hanging(device) / LANES
    flux = size * share * around.density * sqrt(dot(flow, flow))
    drag = total3(scale(flux, flow))
    push(device, drag, mount.arm)
    for direction in UNITS:
        resist(inertia, 2.0 * duration * total(flux * share), direction, mount.arm)
    device.readouts[0] = norm(add(get3(device.pull), drag))


def line_shape(row: LineRow, count: int) -> Floats:
    """Return points from the far end of an evaluated line to the near one, in fluid axes."""
    length, weight, horizontal = float(row["length"]), float(row["weight"]), float(row["horizontal"])
    reach, arc = row["near"] - row["far"], np.linspace(0.0, length, count)
    vertical = row["vertical"] - weight * (length - 0.5 * (arc[1:] + arc[:-1]))
    vertical = np.maximum(vertical, 0.0) if row["has_seabed"] else vertical
    slopes = np.arctan2(vertical, horizontal)
    out, up = (np.append(0.0, np.cumsum(each(slopes))) * arc[1] for each in (np.cos, np.sin))
    # Stretch, and slack that lies in heaps, are spread so that the ends meet.
    share = out / out[-1] if out[-1] > 1e-9 * length else arc / length
    rising = np.abs(up) / abs(up[-1]) if row["has_seabed"] and up[-1] != 0.0 else arc / length
    heights = up + (reach[2] - up[-1]) * rising
    return row["far"] + np.column_stack([share * reach[0], share * reach[1], heights])
