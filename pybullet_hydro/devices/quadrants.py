"""A propeller's thrust and torque in all four quadrants, from its open-water curves.

They are tabled against the angle of advance at 0.7 radii, beta = atan2(Va, 0.7 pi n D), as
T = CT rho / 2 V^2 A and Q = CQ rho / 2 V^2 A D, where V is the speed of the blade there through the water.
"""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats

SECTION = 0.7  # Of the radius.
_INTERVALS = 1440  # In a turn. Linear interpolation then errs by under 1e-4.
_PLATE = 1.3  # The normal force on a stalled blade: a flat plate's 1.2, and a little for its neighbours.
_ASTERN_LIFT, _ASTERN_DRAG = 0.75, 0.9  # Cambered blades that run backward give about 3/4 of the thrust.
_FADE = math.radians(30.0)  # Blades are wholly stalled this far outside the measured range.
_LEAST_DRAG = 2e-3  # Of skin friction.


def four_quadrants(curves: Floats, pitch_ratio: float, area_ratio: float) -> Floats:
    """Return rows of CT and CQ from beta = -pi to pi, given rows of J, KT and KQ.

    They are built from the blades' lift and drag. That drag is positive, so no quadrant makes energy.
    """
    advance, thrust, torque = curves
    measured = np.arctan2(advance, SECTION * math.pi)
    per_speed = 8.0 / math.pi / (advance**2 + (SECTION * math.pi) ** 2)
    # As complex numbers, thrust + i tangential force = (lift + i drag) exp(i beta).
    known = per_speed * (thrust + 2j * torque / SECTION) * np.exp(-1j * measured)
    pitch = math.atan(pitch_ratio / (SECTION * math.pi))

    def stalled(beta: Floats | float) -> np.ndarray:
        return _PLATE * area_ratio * np.sin(pitch - beta) * np.exp(1j * (pitch - beta))

    beta = np.linspace(-math.pi, math.pi, _INTERVALS + 1)
    blade = stalled(beta)
    for start, own in ((0.0, known), (math.pi, _ASTERN_LIFT * known.real + 1j * _ASTERN_DRAG * known.imag)):
        turn = (beta - start + math.pi) % (2.0 * math.pi) - math.pi
        nearest = np.clip(turn, measured[0], measured[-1])
        near = np.clip(1.0 - np.abs(turn - nearest) / _FADE, 0.0, 1.0)
        blade += near * near * (3.0 - 2.0 * near) * (np.interp(nearest, measured, own) - stalled(nearest))
    force = (blade.real + 1j * np.maximum(blade.imag, _LEAST_DRAG)) * np.exp(1j * beta)
    return np.array([force.real, 0.5 * SECTION * force.imag])
