"""A soft mooring, which stops a free model's drift and leaves its motion at the waves' period alone."""

import math
from collections import deque

import numpy as np
import pybullet as p

from pybullet_hydro.control.handles.carriage import MOTIONS
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.tank.model import Model, Run

_SOFT = 1.0 / 14.0  # Its frequency over the waves'. It acts half a period late, so it could not be stiffer.
# The heading must be held against the waves' drift, which turns a hull. Its spring acts at once, so it can be
# stiffer, and its rest moves at this share of its frequency until the mean heading is right.
_HEADING, _CENTRING = 0.25, 0.15
_LEVEL = [MOTIONS.index(each) for each in ("surge", "sway", "yaw")]


class SoftMooring:
    """Springs and dampers on what is left of the motion without the waves' period.

    In surge and sway that is the mean over the last period. In yaw it is the heading less its harmonic.
    """

    def __init__(self, model: Model, run: Run, free: tuple[str, ...], period: float, samples: int) -> None:
        self._run, self._period = run, period
        inertias = model.mass * np.array([1.0, 1.0, model.squared_gyradius(2)])
        self._inertias = inertias * [MOTIONS[index] in free for index in _LEVEL]
        self._places = deque([np.zeros(3)] * (samples + 1), maxlen=samples + 1)
        self._pull, self._heading, self._rest = np.zeros(3), 0.0, 0.0
        self._harmonic = 2.0 / samples * np.cos(math.tau / samples * np.arange(1, samples + 1))

    @property
    def force_along_x(self) -> float:
        return float(self._pull[0])

    def advance(self, steps: int) -> Floats:
        """Step to the next sample, and return the model's motions there."""
        run, (x, y, turn) = self._run, self._pull.tolist()
        body, client = run.body, run.sim.client
        for _ in range(steps):
            if x or y:
                center = p.getBasePositionAndOrientation(body, client)[0]
                p.applyExternalForce(body, -1, (x, y, 0.0), center, p.WORLD_FRAME, client)
            if turn:
                p.applyExternalTorque(body, -1, (0.0, 0.0, turn), p.WORLD_FRAME, client)
            run.advance(1)
        motions = run.motions()
        self._places.append(motions[_LEVEL])
        places, frequency = np.array(self._places), _SOFT * math.tau / self._period
        velocity = (places[-1] - places[0]) / self._period
        self._pull = -self._inertias * frequency * (frequency * places[1:].mean(axis=0) + 2.0 * velocity)
        self._pull[2] = self._steer(places[1:, 2])
        return motions

    def _steer(self, headings: Floats) -> float:
        """Return the torque for the last period's headings."""
        interval, frequency = self._period / len(headings), _HEADING * math.tau / self._period
        heading = float(headings[-1] - self._harmonic @ headings)
        rate, self._heading = (heading - self._heading) / interval, heading
        self._rest -= _CENTRING * frequency * interval * heading
        return -float(self._inertias[2]) * frequency * (frequency * (heading - self._rest) + 2.0 * rate)
