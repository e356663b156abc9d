"""A rudder, fin, keel, hydrofoil or sail: eight strips of a symmetric section."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, named_options, positive, vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    lane,
    lane3,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    total,
    total3,
    where,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add_scaled,
    cross,
    dot,
    get3,
    rotate,
    scale,
    sub,
)
from pybullet_hydro.devices.ambient import STATIONS, ambient
from pybullet_hydro.devices.device import (
    Device,
    DeviceKernels,
    Slot,
    angle_limit,
    limit,
    steer,
    turned,
    unit_vector,
)
from pybullet_hydro.devices.layout import DeviceRow, DeviceSite, MountFrame, push, resist
from pybullet_hydro.devices.slipstream import slipstreams, wake_fractions
from pybullet_hydro.forces.lift.wing import LATEST_STALL, STALL_BEGINS, STALL_ENDS, stall_angle

_PROFILE_DRAG = 0.01  # A 15% section has 0.012 at Re = 1.6e5 and 0.007 at 1e6.
_SPAN_EFFICIENCY = 0.9  # Of a rectangular plan.
_TIP_FLOW = 0.8  # The cross-flow coefficient of square tips (Whicker and Fehlner, 1958).
_BACKWARD_STALL = 0.7  # With the sharp edge leading, the stall comes this much sooner.


class FoilRow(DeviceRow):
    chord: float
    span: float
    aspect_ratio: float
    stall_angle: float  # 0 to take it from the aspect ratio.
    profile_drag: float
    extra_drag: float  # The share by which an episode's variation raises it.


@named_options
@dataclass(frozen=True, kw_only=True)
class Foil(Device):
    """Its command is an angle, right-handed about the span. By default it is a rudder.

    Attributes:
        position: Of the quarter chord at mid-span, in the link frame.
        chord_axis, span_axis: In the link frame, at an angle of zero. The first points to the leading edge.
        max_angle, rate: Limits [rad, rad/s].
        aspect_ratio: In place of span over chord; twice that for a fin whose root a hull seals.
        stall_angle: In place of the one that follows from the aspect ratio [rad].
        profile_drag: The drag coefficient at no lift; 0 where the hull's measured damping includes the fin's.
    """

    position: VectorLike
    chord: float
    span: float
    chord_axis: VectorLike = (1.0, 0.0, 0.0)
    span_axis: VectorLike = (0.0, 0.0, 1.0)
    max_angle: float = math.pi
    rate: float = math.inf
    aspect_ratio: float | None = None
    stall_angle: float | None = None
    profile_drag: float = _PROFILE_DRAG

    _name: ClassVar[str] = "foil"
    _is_powered: ClassVar[bool] = False
    _row: ClassVar[type[DeviceRow]] = FoilRow
    _units: ClassVar[dict[str, str]] = {"angle": "rad", "lift": "N", "drag": "N", "angle_of_attack": "rad"}

    def __post_init__(self) -> None:
        for name, check in (
            ("position", vector),
            ("chord", positive),
            ("span", positive),
            ("chord_axis", unit_vector),
            ("span_axis", unit_vector),
            ("max_angle", angle_limit),
            ("rate", limit),
        ):
            self._check(name, check)
        for name in ("aspect_ratio", "stall_angle"):
            if getattr(self, name) is not None:
                self._check(name, positive)
        self._check("profile_drag", at_least, 0.0)
        if (self.stall_angle or 0.0) > 1.0:
            raise InputError(f"Foil.stall_angle is in radians, at most 1, not {self.stall_angle}.")
        if abs(np.dot(self.chord_axis, self.span_axis)) > 0.99:
            raise InputError("Foil.chord_axis lies along its span_axis; give directions across each other.")

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(command=command_foil, apply=apply_foil)

    def _slots(self) -> tuple[Slot, ...]:
        return (Slot("command", -self.max_angle, self.max_angle),)

    def _fields(self) -> dict[str, object]:
        ahead = np.cross(np.cross(self.span_axis, self.chord_axis), self.span_axis)
        return {
            "meets_slipstream": True,
            "position": self.position,
            "direction": ahead / np.linalg.norm(ahead),
            "axis": self.span_axis,
            "max_angle": self.max_angle,
            "max_rate": self.rate,
            "chord": self.chord,
            "span": self.span,
            "aspect_ratio": self.aspect_ratio or self.span / self.chord,
            "stall_angle": self.stall_angle or 0.0,
            "profile_drag": self.profile_drag,
        }


class Section(NamedTuple):
    lift: Lanes
    drag: Lanes
    slope: Lanes  # An upper bound on the normal force's slope against the sine of the angle.


@inline
def _axes(device: FoilRow, mount: MountFrame) -> tuple[Vec, Vec]:
    ahead = turned(get3(device.direction), get3(device.axis), device.angle)
    return rotate(mount.rotation, ahead), rotate(mount.rotation, get3(device.axis))


@inline
def _strips(device: FoilRow, mount: MountFrame) -> tuple[Lanes3, Lanes]:
    """Return the strips' centres, and the height that each spans."""
    ahead, along = _axes(device, mount)
    height = (
        abs(along[2]) * device.span / LANES + max(abs(ahead[2]), 0.15 * (1.0 - abs(along[2]))) * device.chord
    )
    return add_scaled(mount.point, device.span * (load(STATIONS, 0) - 0.5), along), splat(height)


@inline
def _section(
    sine: Lanes, cosine: Lanes, aspect: float, device: FoilRow, kept: Lanes, driven: Lanes
) -> Section:
    """Blend attached flow, with Helmbold's slope times `kept`, into that about a stalled plate.

    `driven` is the share of the speed that is a screw's jet. That bends with the foil, so the stall comes
    later: a rudder that stalls at 20 degrees in a free stream holds on to 35 or 40 behind a loaded screw.
    """
    slope = 2.0 * math.pi * aspect / (2.0 + math.sqrt(aspect * aspect + 4.0))
    stall = device.stall_angle if device.stall_angle > 0.0 else stall_angle(slope)
    begins, ends, size = math.sin(STALL_BEGINS * stall), math.sin(STALL_ENDS * stall), abs(sine)
    reached = where(cosine >= 0.0, size, size * (1.0 / _BACKWARD_STALL))
    if device.stall_angle == 0.0:
        reached *= maximum(1.0 - driven, stall / LATEST_STALL)
    stalled = maximum(minimum((reached - begins) / (ends - begins), 1.0), 0.0)
    stalled = stalled * stalled * (3.0 - 2.0 * stalled)
    linear = kept * where(cosine >= 0.0, slope * sine, -slope * sine)
    broadside = 1.11 + 0.018 * min(aspect, 50.0)  # Viterna and Corrigan (1982).
    tips = (1.0 - stalled) * min(_TIP_FLOW / aspect, broadside) * size
    normal = sine * (tips + stalled * broadside / (0.56 + 0.44 * size))
    induced = linear * linear * (1.0 / (math.pi * _SPAN_EFFICIENCY * aspect))
    return Section(
        (1.0 - stalled) * linear + normal * cosine,
        (1.0 + device.extra_drag) * (device.profile_drag + (1.0 - stalled) * induced + normal * sine),
        (1.0 - stalled) * slope + 2.0 * (tips + stalled * broadside),
    )


@unit
def command_foil(device: FoilRow, commands: Floats, pool: Floats, duration: float) -> None:
    steer(device, commands[device.command], duration)


@unit
def apply_foil(device: FoilRow, site: DeviceSite) -> None:
    mount, duration = site.mount, site.duration
    centers, heights = _strips(device, mount)
    around = ambient(site, centers, heights)
    ahead, along = _axes(device, mount)
    across, width = cross(along, ahead), device.span / LANES
    reach = device.span * (load(STATIONS, 0) - 0.5)
    arms, in_water = add_scaled(mount.arm, reach, along), where(around.wet > 0.0, 1.0, 0.0)
    velocity = sub(add_scaled(mount.twist[0], reach, cross(mount.twist[1], along)), around.flow)
    lost = wake_fractions(site.devices, mount.arm, arms, total3(velocity))
    jets = slipstreams(site.devices, mount.arm, arms, width, device.chord)
    velocity = sub(velocity, scale(in_water, add_scaled(jets, lost, velocity)))
    forward, sideways = dot(velocity, ahead), dot(velocity, across)
    speed = sqrt(forward * forward + sideways * sideways) + TINY
    cosine, sine = forward / speed, sideways / speed

    # Only the span that is in the densest fluid counts toward the aspect ratio.
    immersed = total(around.density) ** 2 / (LANES * total(around.density * around.density) + TINY)
    # Just under the surface a level foil has the downwash of a biplane, and half its lift.
    depth = maximum(around.depth, 0.0) * (1.0 / device.chord)
    kept = 1.0 - around.wet * across[2] ** 2 / (2.0 + 16.0 * depth * depth)
    driven = in_water * sqrt(dot(jets, jets)) / speed
    section = _section(sine, cosine, max(immersed, 0.01) * device.aspect_ratio, device, kept, driven)

    flux = 0.5 * width * device.chord * around.density * speed
    chordwise = flux * speed * (section.lift * sine - section.drag * cosine)
    normal = -flux * speed * (section.lift * cosine + section.drag * sine)
    push(device, add_scaled(scale(total(chordwise), ahead), total(normal), across), mount.arm)
    moment = add_scaled(scale(total(reach * chordwise), across), -total(reach * normal), ahead)
    accumulate(device.wrench, as_lanes((ZERO, moment)))
    # The slope D has D v = -F, so that the implicit step cannot gain energy; and the lift's own, across v.
    pull = add_scaled(scale(chordwise, ahead), normal, across)
    turn = add_scaled(scale(sine, ahead), -cosine, across)
    per_power, slope = (
        duration / (flux * speed * speed * section.drag + TINY),
        duration * flux * section.slope,
    )
    for k in range(LANES):
        arm = add_scaled(mount.arm, lane(reach, k), along)
        resist(site.inertia, lane(per_power, k), lane3(pull, k), arm)
        resist(site.inertia, lane(slope, k), lane3(turn, k), arm)

    device.readouts[0], device.readouts[1] = device.angle, -total(flux * speed * section.lift)
    device.readouts[2] = total(flux * speed * section.drag)
    device.readouts[3] = math.atan2(-total(flux * sideways), total(flux * forward))
