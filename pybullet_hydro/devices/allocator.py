"""Shares a wanted force and torque among thrusters."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.thruster import Thruster

_THRIFT = 1e-4  # The weight of thrust against wrench error: only enough to choose among equal answers.


@named_options
class Allocator:
    """Finds the commands that give a wrench at the bollard, or the nearest one within the limits.

    Args:
        thrusters: `Thruster` settings, or their handles, on one link.
        about: The point in the link frame that torques are about.
    """

    def __init__(self, thrusters: Iterable[Any], *, about: VectorLike = (0.0, 0.0, 0.0)) -> None:
        given = list(thrusters) if isinstance(thrusters, Iterable) else []
        self._thrusters = [getattr(each, "device", each) for each in given]
        if not given or not all(isinstance(each, Thruster) for each in self._thrusters):
            raise InputError(f"Allocator takes a list of Thrusters or their handles, not {thrusters!r:.80}.")
        if len({(each.body, each.link) for each in given if not isinstance(each, Thruster)}) > 1:
            raise InputError("Allocator takes the thrusters of one link; make one for each.")
        self._arms = np.array([each.position for each in self._thrusters]) - vector("about", about)
        # An error in torque counts as the force that would make it at a typical arm.
        self._lever = math.sqrt((self._arms**2).sum(axis=1).mean()) or 1.0
        self._ahead = np.array([each.direction for each in self._thrusters])
        self._axes = np.array([each.steering_axis for each in self._thrusters])
        self._max_angles = np.array([each.max_angle for each in self._thrusters])
        self._twisting = np.array([[-each.torque_ratio] for each in self._thrusters])
        self._curves = [each._table() for each in self._thrusters]
        self._limits = np.array([(curve[1].min(), curve[1].max()) for curve in self._curves]).T
        self._fixed = self._effects(self._ahead)
        self._inverse = np.linalg.pinv(self._fixed, rcond=_THRIFT)

    def commands(self, force: VectorLike, torque: VectorLike = (0.0, 0.0, 0.0)) -> Floats:
        """Return each thruster's command, then its steering angle if any, for a wrench in link axes."""
        wanted = np.array([*vector("force", force), *vector("torque", torque)])
        wanted[3:] /= self._lever
        if self._max_angles.any():
            angles = self._steering(wanted)
            thrusts = _nearest(self._effects(self._turned(angles)), wanted, self._limits)
        else:
            angles, thrusts = self._max_angles, self._inverse @ wanted
            if (thrusts < self._limits[0]).any() or (thrusts > self._limits[1]).any():
                thrusts = _nearest(self._fixed, wanted, self._limits)
        commands = []
        for curve, thrust, angle, most in zip(self._curves, thrusts, angles, self._max_angles, strict=True):
            commands += [_command_for(curve, thrust), *[angle] * bool(most > 0.0)]
        return np.array(commands)

    def _effects(self, directions: Floats) -> Floats:
        torques = np.cross(self._arms, directions) + self._twisting * directions
        return np.hstack([directions, torques / self._lever]).T

    def _turned(self, angles: Floats) -> Floats:
        kept = self._axes * (self._axes * self._ahead).sum(axis=1, keepdims=True)
        across = np.cross(self._axes, self._ahead)
        return kept + np.cos(angles)[:, None] * (self._ahead - kept) + np.sin(angles)[:, None] * across

    def _steering(self, wanted: Floats) -> Floats:
        """Let each pod push ahead and across as two thrusters would, then turn it to their sum."""
        (least, most), widest = self._limits, self._max_angles
        sideways = most * np.sin(np.minimum(widest, 0.5 * math.pi))
        least = np.where(widest >= math.pi - 1e-6, -most, least)
        effects = np.hstack([self._fixed, self._effects(np.cross(self._axes, self._ahead))])
        ahead, across = _nearest(effects, wanted, np.hstack([[least, most], [-sideways, sideways]])).reshape(
            2, -1
        )
        angles = np.arctan2(across, ahead)
        astern = (np.abs(angles) > np.maximum(widest, 0.5 * math.pi)) & (self._limits[0] < 0.0)
        return np.clip(np.where(astern, angles - np.copysign(math.pi, angles), angles), -widest, widest)


def _nearest(effects: Floats, wanted: Floats, limits: Floats) -> Floats:
    from scipy.optimize import lsq_linear

    thrusts, can_vary = limits[0].copy(), limits[0] < limits[1]
    count = int(can_vary.sum())
    matrix = np.vstack([effects[:, can_vary], _THRIFT * np.eye(count)])
    found = lsq_linear(matrix, np.append(wanted, np.zeros(count)), limits[:, can_vary], method="bvls")
    thrusts[can_vary] = found.x
    return thrusts


def _command_for(curve: Floats, thrust: float) -> float:
    """Return the least command for this thrust. A measured curve may dip, and is flat in its dead band."""
    commands, newtons = curve
    idle = float(np.interp(0.0, commands, newtons))
    if abs(thrust - idle) <= 1e-9 * np.abs(newtons).max():
        return 0.0
    sign = math.copysign(1.0, (thrust - idle) * (newtons[-1] - newtons[0]))
    side = np.flatnonzero(sign * commands >= 0.0)[:: int(sign)]
    gained = np.maximum.accumulate(math.copysign(1.0, thrust - idle) * (newtons[side] - idle))
    last = min(int(np.searchsorted(gained, abs(thrust - idle))), len(side) - 1)
    between = slice(max(last - 1, 0), last + 1)
    return float(np.interp(abs(thrust - idle), gained[between], commands[side][between]))
