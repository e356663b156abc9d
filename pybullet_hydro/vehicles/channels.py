"""How one number from -1 to 1 commands each kind of device, and roughly what force that brings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.ballast import Ballast
from pybullet_hydro.devices.device import Slot
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.devices.propeller import Propeller
from pybullet_hydro.devices.thruster import Thruster

_ACTIONS = np.linspace(-1.0, 1.0, 41)
_KT_PER_PITCH = 0.42  # At rest, for the Wageningen B-series to within about a fifth.
_STALL = math.radians(25.0)  # No autopilot should count on lift from a larger angle.


@dataclass(frozen=True, eq=False)
class Channel:
    """One action. The command is `middle + reach * action`.

    Attributes:
        kind: A "thrust" pushes at any speed. A "foil" gives its forces at 1 m/s, and a "swivel" at full
            thrust. A "manual" one, a tank or a drivetrain's part, is no use to the autopilot.
        direction: Of the force, in the device's link frame.
        forces: In water of a given density, at 41 even steps of the action [N].
        lag: Roughly how long the force takes to follow [s].
    """

    name: str
    handle: Mount
    attribute: str
    kind: Literal["thrust", "foil", "swivel", "manual"]
    reach: float
    middle: float = 0.0
    direction: Sequence[float] | Floats = (0.0, 0.0, 0.0)
    forces: Callable[[float], Floats] = lambda density: 0.0 * _ACTIONS
    lag: float = 0.0

    def set(self, action: float) -> None:
        setattr(self.handle, self.attribute, self.middle + self.reach * action)

    def get(self) -> float:
        return float((getattr(self.handle, self.attribute) - self.middle) / self.reach)


def channels_of(handle: Mount) -> list[Channel]:
    """Return none for a device with nothing to command, such as a mooring or a fixed fin."""
    device = handle.device
    if isinstance(device, Thruster):
        return _thruster(handle, device)
    if isinstance(device, Propeller):
        return [_propeller(handle, device)]
    if isinstance(device, Foil) and device.max_angle > 0.0:
        return [_foil(handle, device)]
    if isinstance(device, Ballast):
        return [Channel(handle.name, handle, "command", "manual", reach=0.5, middle=0.5)]
    if isinstance(device, Drivetrain):
        return [_part(handle, slot) for slot in device._slots()]
    return []


def _thruster(handle: Mount, device: Thruster) -> list[Channel]:
    thrusts, ahead = np.interp(_ACTIONS, *device._table()), _unit(device.direction)
    channels = [
        Channel(handle.name, handle, "command", "thrust", 1.0, 0.0, ahead, lambda _: thrusts, device.lag)
    ]
    if (reach := min(device.max_angle, math.pi)) > 0.0:
        across = np.cross(_unit(device.steering_axis), ahead)
        sideways = thrusts[-1] * np.sin(np.clip(reach * _ACTIONS, -1.0, 1.0))
        lag = 0.5 * min(reach, 1.0) / device.steering_rate
        name = f"{handle.name}_steering"
        channels.append(
            Channel(name, handle, "steering", "swivel", reach, 0.0, across, lambda _: sideways, lag)
        )
    return channels


def _propeller(handle: Mount, device: Propeller) -> Channel:
    if not math.isfinite(device.max_rate):
        raise InputError(
            f"The propeller {handle.name!r} has no max_rate, so an action of 1 means nothing. Give it one, "
            "or leave it out of Vehicle's actuators."
        )
    if device.curves is None:
        assert device.pitch_ratio is not None  # A propeller is given one or the other.
        at_rest = _KT_PER_PITCH * device.pitch_ratio
    else:
        at_rest = np.interp(0.0, *device.curves[:2])
    thrusts = at_rest * device.diameter**4 * device.max_rate**2 * _ACTIONS * np.abs(_ACTIONS)
    ahead = _unit(device.direction)
    return Channel(
        handle.name,
        handle,
        "command",
        "thrust",
        device.max_rate,
        0.0,
        ahead,
        lambda rho: rho * thrusts,
        device.lag,
    )


def _foil(handle: Mount, device: Foil) -> Channel:
    reach, aspect = min(device.max_angle, math.pi), device.aspect_ratio or device.span / device.chord
    slope = 2.0 * math.pi * aspect / (2.0 + math.hypot(aspect, 2.0))  # Helmbold's.
    lifts = 0.5 * device.chord * device.span * slope * np.clip(reach * _ACTIONS, -_STALL, _STALL)
    across = _unit(np.cross(device.span_axis, device.chord_axis))  # Where the leading edge swings to.
    lag = 0.25 * min(reach, _STALL) / device.rate
    return Channel(handle.name, handle, "command", "foil", reach, 0.0, across, lambda rho: rho * lifts, lag)


def _part(handle: Mount, slot: Slot) -> Channel:
    name, reach = f"{handle.name}_{slot.name.removesuffix('.command')}", 0.5 * (slot.high - slot.low)
    return Channel(name, handle, slot.name, "manual", reach, slot.low + reach)


def _unit(vector: ArrayLike) -> Floats:
    return np.asarray(vector, np.float64) / np.linalg.norm(vector)
