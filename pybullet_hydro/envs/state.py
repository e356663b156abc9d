"""What every task observes of a `State`, and geometry on batches."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.sensors.state import Bools, State

__all__ = ["NAMES", "Bools", "Floats32", "State", "lengths", "unturned", "wrapped"]

NAMES = (
    *("surge", "sway", "heave", "roll_rate", "pitch_rate", "yaw_rate"),
    *("up_x", "up_y", "up_z", "load_x", "load_y", "load_z"),
)

Floats32: TypeAlias = NDArray[np.float32]  # Observations and actions, as Gymnasium's spaces hold them.


def unturned(vectors: Floats, angles: Floats) -> Floats:
    """Return world vectors, (n, 2) or (n, 3), in level axes whose x points at these angles."""
    cosine, sine, turned = np.cos(angles), np.sin(angles), vectors.copy()
    turned[:, 0] = cosine * vectors[:, 0] + sine * vectors[:, 1]
    turned[:, 1] = cosine * vectors[:, 1] - sine * vectors[:, 0]
    return turned


def lengths(vectors: Floats) -> Floats:
    return np.sqrt((vectors * vectors).sum(axis=-1))


def wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2.0 * np.pi) - np.pi
