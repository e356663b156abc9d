"""A thruster, known by its bollard thrust."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, finite, finite_array, named_options, positive, vector
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import TINY, dot, get3, rotate, sub
from pybullet_hydro.devices.device import (
    Device,
    DeviceKernels,
    Slot,
    angle_limit,
    clipped,
    lagged,
    limit,
    steer,
    turned,
    unit_vector,
)
from pybullet_hydro.devices.layout import SCREW, DeviceRow, DeviceSite, ScrewRow, resist
from pybullet_hydro.devices.slipstream import disc_area, drive, wet_disc

# Thrust over disc area [Pa], for a thruster of no given size: between a T200's 11 kPa and an outboard's 40.
_DISC_LOADING = 20e3


@named_options
@dataclass(frozen=True, kw_only=True)
class Thruster(Device):
    """Its command runs from -1 to 1.

    Attributes:
        position, direction: In the link frame. `direction` is that of the force on the body.
        max_thrust, max_reverse_thrust: Bollard thrust at a command of 1 and of -1 [N], both positive.
        curve: (commands, newtons), interpolated, in place of those two.
        lag: The time constant of the thrust [s].
        diameter: With it, thrust falls with inflow, and over this height as the thruster leaves the water.
        dead_band: Smaller commands give no thrust, and the rest are stretched over the whole range.
        torque_ratio: The shaft's torque over the thrust [m], negative for a left-handed screw.
        max_angle, steering_rate, steering_axis: For one that can be turned [rad, rad/s].
    """

    position: VectorLike
    direction: VectorLike
    max_thrust: float | None = None
    max_reverse_thrust: float | None = None
    curve: Any = None
    lag: float = 0.0
    diameter: float | None = None
    dead_band: float = 0.0
    torque_ratio: float = 0.0
    max_angle: float = 0.0
    steering_rate: float = math.inf
    steering_axis: VectorLike = (0.0, 0.0, 1.0)

    _name: ClassVar[str] = "thruster"
    _is_powered: ClassVar[bool] = True
    _row: ClassVar[type[DeviceRow]] = ScrewRow
    _role: ClassVar[int] = SCREW
    _units: ClassVar[dict[str, str]] = {"thrust": "N", "angle": "rad"}

    def __post_init__(self) -> None:
        for name, check in (
            ("position", vector),
            ("direction", unit_vector),
            ("steering_axis", unit_vector),
            ("torque_ratio", finite),
            ("max_angle", angle_limit),
            ("steering_rate", limit),
        ):
            self._check(name, check)
        for name in ("max_thrust", "diameter", "curve"):
            if getattr(self, name) is not None:
                self._check(name, _curve if name == "curve" else positive)
        for name in ("lag", "dead_band", *["max_reverse_thrust"] * (self.max_reverse_thrust is not None)):
            self._check(name, at_least, 0.0)
        if self.max_thrust is None and self.curve is None:
            raise InputError("A Thruster needs max_thrust in newtons, or a curve of (commands, newtons).")
        if self.dead_band >= 1.0:
            raise InputError(f"Thruster.dead_band is a share of the command, under 1, not {self.dead_band}.")
        if self.max_angle == 0.0 and self.steering_rate < math.inf:
            raise InputError("Thruster.steering_rate does nothing without a max_angle to turn through.")
        if self.max_angle > 0.0 and abs(np.dot(self.direction, self.steering_axis)) > 1.0 - 1e-9:
            raise InputError("Thruster.steering_axis lies along its direction; give one across it.")

    def _kernels(self) -> DeviceKernels:
        return DeviceKernels(command=command_thruster, apply=apply_thruster)

    def _slots(self) -> tuple[Slot, ...]:
        steering = Slot("steering", -self.max_angle, self.max_angle)
        return (Slot("command", -1.0, 1.0), *[steering] * (self.max_angle > 0.0))

    def _fields(self) -> dict[str, object]:
        typical = math.sqrt(4.0 * np.abs(self._table()[1]).max() / (math.pi * _DISC_LOADING))
        return {
            "meets_slipstream": True,
            "position": self.position,
            "direction": self.direction,
            "axis": self.steering_axis,
            "lag": self.lag,
            "max_angle": self.max_angle,
            "max_rate": self.steering_rate,
            "diameter": self.diameter or typical,
            "feels_inflow": self.diameter is not None,
            "torque_factor": -self.torque_ratio,
        }

    def _table(self) -> Floats:
        """Return commands from -1 to 1, and the bollard thrust at each."""
        ahead = self.max_thrust or 0.0
        astern = ahead if self.max_reverse_thrust is None else self.max_reverse_thrust
        commands, newtons = np.array(self.curve or ((-1.0, 1e-300, 1.0), (-astern, 0.0, ahead)))
        sides = [np.union1d(each[each > 1e-300], (0.0, 1.0)) for each in (-commands, commands)]
        knots = np.concatenate([-sides[0][::-1], sides[1]])  # Zero twice, for the dead band's two edges.
        edges = np.repeat((-self.dead_band, self.dead_band), [len(side) for side in sides])
        return np.array([edges + (1.0 - self.dead_band) * knots, np.interp(knots, commands, newtons)])


def _curve(name: str, value: object) -> tuple[tuple[float, ...], ...]:
    curve = finite_array(name, value)
    if curve.ndim != 2 or curve.shape[0] != 2 or curve.shape[1] < 2 or not curve[1].any():
        raise InputError(f"{name} must be (commands, newtons): two equally long rows, with some thrust.")
    curve = curve[:, np.argsort(curve[0], kind="stable")]
    if np.abs(curve[0]).max() > 1.0 + 1e-9:
        raise InputError(f"{name} takes commands from -1 to 1. For pulse widths, give (pwm - 1500) / 400.")
    if (np.diff(curve[0]) == 0.0).any():
        raise InputError(f"{name} lists a command twice. Give one curve only, such as that of one voltage.")
    return tuple(map(tuple, curve.tolist()))


@unit
def command_thruster(device: ScrewRow, commands: Floats, pool: Floats, duration: float) -> None:
    command, low, high = clipped(commands[device.command], -1.0, 1.0), 0, device.entries - 1
    knots, newtons = pool[device.table :], pool[device.table + device.entries :]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if knots[middle] <= command else (low, middle)
    share = (command - knots[low]) / (knots[high] - knots[low] + TINY)
    goal = (1.0 + device.extra_thrust) * (newtons[low] + share * (newtons[high] - newtons[low]))
    device.actuation = lagged(device.actuation, goal, device.lag, duration)
    if device.max_angle > 0.0:
        steer(device, commands[device.command + 1], duration)


@unit
def apply_thruster(device: ScrewRow, site: DeviceSite) -> None:
    """Thrust falls linearly with inflow, to nothing at the speed of the bollard jet.

    A B-series screw at constant revolutions does the same within a few percent.
    """
    mount, flow, wet = site.mount, get3(device.ambient_flow), device.ambient_wet
    ahead = rotate(mount.rotation, turned(get3(device.direction), get3(device.axis), device.angle))
    advance, thrust = dot(sub(mount.twist[0], flow), ahead), device.actuation * wet_disc(wet)
    density = device.ambient_density / (wet + TINY)
    if device.feels_inflow and thrust != 0.0:
        jet = math.sqrt(2.0 * abs(device.actuation) / (density * disc_area(device)))
        resist(site.inertia, site.duration * abs(thrust) / jet, ahead, mount.arm)
        thrust *= clipped(1.0 - advance / math.copysign(jet, thrust), 0.0, 1.0)
    drive(device, ahead, mount.arm, (thrust, device.torque_factor * thrust), advance, density)
    device.readouts[0], device.readouts[1] = thrust, device.angle
