"""From the wrench that an autopilot wants to the actions that give it.

`Allocator` serves thrusters alone, and weighs all six motions alike. A vehicle also has propellers and
foils, can control only some of its motions, and must keep its attitude even if that costs it speed.
"""

import math
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.devices.propeller import Propeller
from pybullet_hydro.devices.thruster import Thruster
from pybullet_hydro.vehicles.channels import Channel
from pybullet_hydro.vehicles.navigation import Navigator

SURGE, SWAY, HEAVE, ROLL, PITCH, YAW = range(6)
_RANKS = np.eye(4)[[3, 3, 2, 0, 0, 1]]  # Roll and pitch are served first, then yaw, heave, and the rest.
_INDEPENDENT = 0.01  # The least hold on a motion that counts: a share of a force, or an arm in lengths.
_OWN_WORK = 0.1  # A foil or a swivel that does less than this share of a motion's work only trims it.
_IDLE = 0.05  # A swivel is steered as if its thrust were at least this share of the full.


class Mixer:
    """Knows what each action does to the vehicle.

    Attributes:
        controls: For each of the six motions, whether the actuators can drive it apart from the others.
        authority: The greatest force or torque in each by itself, as a mean of both ways.
        lags: For each, that of the slowest actuator that does much of the work [s].
        needs_way: Whether it turns by foils alone, and so only while it moves.
    """

    def __init__(
        self, channels: Sequence[Channel], navigator: Navigator, length: float, density: float
    ) -> None:
        self._channels, self._effects = channels, np.zeros((6, len(channels)))
        self._curves = [_invertible(channel.forces(density)) for channel in channels]
        self._limits = [(float(forces[0]), float(forces[-1])) for forces, _ in self._curves]
        self._spans = np.array([high - low for low, high in self._limits])
        for column, channel in zip(self._effects.T, channels, strict=True):
            if channel.kind == "manual":
                continue
            frame, device = navigator.link_frame(channel.handle.link), channel.handle.device
            assert isinstance(device, Thruster | Propeller | Foil)  # The others are all "manual".
            column[:3] = frame.rotation @ channel.direction
            column[3:] = np.cross(frame.points(np.array(device.position)), column[:3])
        kinds = np.array([channel.kind for channel in channels], str)
        is_thrust, self._is_foil, self._is_swivel = kinds == "thrust", kinds == "foil", kinds == "swivel"
        arms = np.array([1.0, 1.0, 1.0, length, length, length])[:, None]
        shares = self._effects / arms
        # Stern planes heave as well as pitch, but a vehicle dives by their pitch.
        vertical = (
            [HEAVE, PITCH] if np.abs(shares[HEAVE, is_thrust]).max(initial=0.0) > 0.3 else [PITCH, HEAVE]
        )
        order = [SURGE, YAW, *vertical, SWAY, ROLL]
        by_thrust = _independent(shares * is_thrust, order)
        if by_thrust[YAW]:  # Then the swivels stay amidships.
            self._effects[:, self._is_swivel] = 0.0
        self.controls = _independent(self._effects / arms, order)
        self.controls[SWAY] &= by_thrust[SWAY]  # Foils and swivels push sideways only while it drives ahead.
        self.needs_way = not by_thrust[YAW] and not self._is_swivel.any()
        if self.needs_way:
            _require_bow_first([each for each in channels if each.kind == "foil"], navigator)
        weighted = self._effects[self.controls] * self._spans
        self._inverse = np.zeros((len(channels), 6))
        self._inverse[:, self.controls] = self._spans[:, None] * np.linalg.pinv(weighted)
        self._inverse[np.abs(self._inverse) < 1e-9 * np.abs(self._inverse).max(axis=0, initial=0.0)] = 0.0
        # One that only trims must not hold a motion back: with no thrust, it would never get its bite.
        self._binds = is_thrust[:, None] | (np.abs(self._inverse * self._effects.T) > _OWN_WORK)
        self._binds_ranks = (self._binds @ _RANKS).T.tolist()
        use = np.abs(self._inverse)
        lags = np.array([channel.lag for channel in channels])[:, None]
        self.lags = (lags * (use > 0.2 * use.max(axis=0, initial=0.0))).max(axis=0, initial=0.0)
        self._gains = np.ones(len(channels))
        self._varies = bool(self._inverse[self._is_foil | self._is_swivel].any())
        self._weigh()

    def set_speed(self, speed: float) -> None:
        """Foils bite with the square of the speed, and swivels with their thrust."""
        if self._varies:
            self._gains[self._is_foil] = speed**2
            for index in np.flatnonzero(self._is_swivel).tolist():
                thrust = self._channels[index - 1].get()
                self._gains[index] = math.copysign(max(abs(thrust), _IDLE), thrust)
            self._weigh()

    def mix(self, wrench: Floats) -> tuple[Floats, Floats]:
        """Return the actions, and the share of each part of the wrench that they give."""
        wanted = (self._inverse * wrench / self._gains[:, None]) @ _RANKS
        forces, shares = [0.0] * len(self._channels), []
        for more, binding in zip(wanted.T.tolist(), self._binds_ranks, strict=True):
            share = 1.0
            for extra, force, binds, (low, high) in zip(more, forces, binding, self._limits, strict=True):
                if binds and extra and not low <= force + share * extra <= high:
                    share = max(0.0, ((high if extra > 0.0 else low) - force) / extra)
            forces = [force + share * extra for force, extra in zip(forces, more, strict=True)]
            shares.append(min(share, 1.0))
        actions = [
            channel.get() if channel.kind == "manual" else np.interp(force, *curve)
            for channel, force, curve in zip(self._channels, forces, self._curves, strict=True)
        ]
        return np.array(actions), _RANKS @ shares

    def _weigh(self) -> None:
        load = np.abs(self._inverse / (0.5 * self._spans.clip(1e-12) * self._gains)[:, None])
        self.authority = self.controls / load.max(axis=0, initial=1e-300, where=self._binds)


def _require_bow_first(foils: Sequence[Channel], navigator: Navigator) -> None:
    """Driven tail first, a vehicle's fins turn it the wrong way, and the autopilot would lose it."""
    leads = [
        navigator.link_frame(each.handle.link).rotation[0] @ each.handle.device.chord_axis
        for each in foils
        if isinstance(each.handle.device, Foil)
    ]
    if leads and max(leads) < -0.5:
        raise InputError(
            "The leading edges of this vehicle's fins all point astern, so the autopilot would drive it "
            "tail first. If its model faces -x, give Vehicle turn=math.pi."
        )


def _invertible(forces: Floats) -> tuple[Floats, Floats]:
    """Return rising forces and their actions. Of actions that give the same force, the least is kept."""
    actions = np.linspace(-1.0, 1.0, len(forces))
    if forces[-1] < forces[0]:
        forces, actions = forces[::-1], actions[::-1]
    by_size = np.argsort(np.abs(actions))
    forces, first = np.unique(np.maximum.accumulate(forces)[by_size], return_index=True)
    return forces, actions[by_size][first]


def _independent(effects: Floats, order: Sequence[int]) -> np.ndarray:
    """Return which rows are not combinations of those before them in the order."""
    chosen, rest = np.zeros(6, bool), effects.copy()
    for motion in order:
        if (size := np.linalg.norm(rest[motion])) > _INDEPENDENT:
            chosen[motion] = True
            rest -= np.outer(rest @ rest[motion], rest[motion]) / size**2
    return chosen
