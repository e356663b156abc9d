"""A screw propeller, known by its geometry or by its open-water curves."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import (
    at_least,
    finite,
    finite_array,
    named_options,
    positive,
    vector,
    whole_number,
)
from pybullet_hydro.core.compiler.jit import kernel
from pybullet_hydro.core.compiler.records import row_cast
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import add_outer, as_lanes
from pybullet_hydro.core.vectors import TINY, add_scaled, cross, dot, get3, put3, rotate, scale, sub
from pybullet_hydro.devices.device import Device, DeviceKernels, Slot, clipped, lagged, limit, unit_vector
from pybullet_hydro.devices.layout import SCREW, DeviceRow, DeviceSite, ScrewRow
from pybullet_hydro.devices.quadrants import SECTION, four_quadrants
from pybullet_hydro.devices.slipstream import disc_area, drive, wet_disc
from pybullet_hydro.devices.wageningen import RANGES, b_series

_FASTEST_TIP = 1500.0  # The speed of sound in water [m/s]. It only keeps an absurd command finite.
USUAL_AREA_RATIO = 0.55


class PropellerRow(ScrewRow):
    # Constant.
    wake_fraction: float
    max_actuation: float  # [rev/s]
    is_driven: bool  # A drivetrain sets its rate.

    # Scratch.
    advance: float  # Its speed through the water.
    density: float  # That water's, less for air that the disc is in.


as_propeller = row_cast(PropellerRow)


@named_options
@dataclass(frozen=True, kw_only=True)
class Propeller(Device):
    """Its command is in revolutions a second, positive ahead.

    Attributes:
        position, direction: In the link frame. `direction` is that of the force on the body, going ahead.
        pitch_ratio, area_ratio, blades: P/D, AE/A0 and Z of a Wageningen B-series screw.
        curves: (J, KT, KQ) from J = 0 on, in place of the series'.
        handedness: 1 if it turns right-handed about `direction` going ahead, else -1.
        wake_fraction: The share of the inflow that the hull has taken away, also from a `Foil` close behind.
        max_rate: The limit of the command [rev/s].
        lag: The time constant of the rate [s].
    """

    position: VectorLike
    direction: VectorLike
    diameter: float
    pitch_ratio: float | None = None
    area_ratio: float | None = None
    blades: int | None = None
    curves: Any = None
    handedness: int = 1
    wake_fraction: float = 0.0
    max_rate: float = math.inf
    lag: float = 0.0

    _name: ClassVar[str] = "propeller"
    _is_powered: ClassVar[bool] = True
    _row: ClassVar[type[DeviceRow]] = PropellerRow
    _role: ClassVar[int] = SCREW
    _units: ClassVar[dict[str, str]] = {"thrust": "N", "torque": "N m", "rate": "rev/s", "power": "W"}

    def __post_init__(self) -> None:
        for name, check in (
            ("position", vector),
            ("direction", unit_vector),
            ("diameter", positive),
            ("max_rate", limit),
            ("wake_fraction", finite),
        ):
            self._check(name, check)
        self._check("lag", at_least, 0.0)
        if finite("Propeller.handedness", self.handedness) not in (1.0, -1.0):
            raise InputError(f"Propeller.handedness is 1 for right or -1 for left, not {self.handedness}.")
        if not -1.0 < self.wake_fraction < 1.0:
            raise InputError(f"Propeller.wake_fraction is a share, under 1, not {self.wake_fraction}.")
        if self.curves is not None:
            self._check("curves", _curves)
        for name, (low, high) in RANGES.items():
            if (value := getattr(self, name)) is not None:
                self._check(name, *((whole_number, 1) if name == "blades" else (positive,)))
            if self.curves is None and (value is None or not low <= value <= high):
                raise InputError(
                    f"Propeller.{name} must be from {low} to {high}, as in the Wageningen B-series, not "
                    f"{value}. For another screw, give its own curves=(J, KT, KQ)."
                )

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(command=command_propeller, apply=apply_propeller)

    def _slots(self) -> tuple[Slot, ...]:
        most = min(self.max_rate, _FASTEST_TIP / (math.pi * self.diameter))
        return (Slot("command", -most, most),)

    def _fields(self) -> dict[str, object]:
        return {
            "meets_slipstream": True,
            "position": self.position,
            "direction": self.direction,
            "diameter": self.diameter,
            "feels_inflow": True,
            "torque_factor": -self.handedness,
            "wake_fraction": self.wake_fraction,
            "lag": self.lag,
            "max_actuation": self._slots()[0].high,
        }

    def _table(self) -> Floats:
        return _shared_table(self.pitch_ratio, self.area_ratio, self.blades, self.curves)


@functools.lru_cache(maxsize=64)
def _shared_table(
    pitch_ratio: float | None,
    area_ratio: float | None,
    blades: int | None,
    curves: Sequence[Sequence[float]] | None,
) -> Floats:
    if curves is None:
        assert pitch_ratio and area_ratio and blades
        return four_quadrants(b_series(pitch_ratio, area_ratio, blades), pitch_ratio, area_ratio)
    advance = np.linspace(0.0, curves[0][-1], 1001)
    dense = np.array([advance, *(np.interp(advance, curves[0], each) for each in curves[1:])])
    # Thrust ends where the screw advances by about its pitch in a turn.
    drop = max(1.0 - dense[1, -1] / dense[1, 0], 0.5)
    return four_quadrants(dense, pitch_ratio or advance[-1] / drop, area_ratio or USUAL_AREA_RATIO)


def _curves(name: str, value: object) -> tuple[tuple[float, ...], ...]:
    curves = finite_array(name, value)
    if curves.ndim != 2 or curves.shape[0] != 3 or curves.shape[1] < 2:
        raise InputError(f"{name} must be (J, KT, KQ): three equally long rows of two numbers or more.")
    advance, thrust, torque = curves
    if not 0.0 <= advance[0] <= 0.2 or (np.diff(advance) <= 0.0).any() or min(thrust[0], torque[0]) <= 0.0:
        raise InputError(f"{name} must begin near J = 0, with KT and KQ positive there, and J must rise.")
    if (advance * thrust > 2.0 * math.pi * torque)[thrust > 0.0].any():
        raise InputError(f"{name} has an efficiency above 1. Give its rows as (J, KT, KQ), in that order.")
    if torque[0] > thrust[0]:
        raise InputError(f"{name} has KQ above KT. Charts show 10 KQ; divide that by ten.")
    return tuple(map(tuple, curves.tolist()))


class ScrewLoads(NamedTuple):
    thrust: float
    torque: float  # What the shaft must supply.
    thrust_slope: float  # Against the speed of advance.
    torque_slope: float  # Against revolutions a second.


@kernel
def screw_loads(device: ScrewRow, pool: Floats, rate: float, advance: float, density: float) -> ScrewLoads:
    per_rate = SECTION * math.pi * device.diameter
    sweep, per_angle = per_rate * rate, (device.entries - 1) / (2.0 * math.pi)
    place = (math.atan2(advance, sweep) + math.pi) * per_angle
    index = min(int(place), device.entries - 2) if place > 0.0 else 0
    thrusts, torques = pool[device.table + index :], pool[device.table + device.entries + index :]
    thrust_step, torque_step = thrusts[1] - thrusts[0], torques[1] - torques[0]
    thrust, torque = thrusts[0] + (place - index) * thrust_step, torques[0] + (place - index) * torque_step
    size, squared = 0.5 * density * disc_area(device), advance * advance + sweep * sweep
    return ScrewLoads(
        size * squared * thrust,
        size * squared * torque * device.diameter,
        size * (2.0 * advance * thrust + sweep * thrust_step * per_angle),
        size * (2.0 * sweep * torque - advance * torque_step * per_angle) * device.diameter * per_rate,
    )


@unit
def command_propeller(device: PropellerRow, commands: Floats, pool: Floats, duration: float) -> None:
    if not device.is_driven:
        goal = clipped(commands[device.command], -device.max_actuation, device.max_actuation)
        device.actuation = lagged(device.actuation, goal, device.lag, duration)


@unit
def apply_propeller(device: PropellerRow, site: DeviceSite) -> None:
    mount, flow, density, wet = (
        site.mount,
        get3(device.ambient_flow),
        device.ambient_density,
        device.ambient_wet,
    )
    ahead, kept = rotate(mount.rotation, get3(device.direction)), 1.0 - device.wake_fraction
    advance = kept * dot(sub(mount.twist[0], flow), ahead)
    put3(device.wake, scale(max(device.wake_fraction, 0.0), ahead))
    wetted = (1.0 + device.extra_thrust) * (density * wet_disc(wet) / wet if wet > 0.0 else density)
    device.advance, device.density = advance, wetted
    loads = screw_loads(device, site.pool, device.actuation, advance, wetted)
    # A stopped screw is a drag, whose slope is at least its force over its speed.
    slope = max(
        -loads.thrust_slope,
        abs(loads.thrust) / (abs(advance) + abs(device.actuation) * device.diameter + TINY),
    )
    # Its torque eases with its thrust, or it would go on to spin a light link that the thrust has stopped.
    torque = device.torque_factor * loads.torque
    lever = torque * loads.thrust / (loads.thrust**2 + (torque / device.diameter) ** 2 + TINY)
    screw = ahead, add_scaled(cross(mount.arm, ahead), lever, ahead)
    add_outer(site.inertia, site.duration * kept * slope, as_lanes(screw))
    drive(device, ahead, mount.arm, (loads.thrust, torque), advance, density)
    device.readouts[0], device.readouts[1], device.readouts[2] = loads.thrust, loads.torque, device.actuation
    device.readouts[3] = 2.0 * math.pi * device.actuation * loads.torque
