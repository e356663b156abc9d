"""Where a batch of vehicles is, and how it moves."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints

GRAVITY = 9.81
NAMES = (
    *("surge", "sway", "heave", "roll_rate", "pitch_rate", "yaw_rate"),
    *("up_x", "up_y", "up_z", "load_x", "load_y", "load_z"),
)

Floats32: TypeAlias = NDArray[np.float32]  # Observations and actions, as Gymnasium's spaces hold them.
Bools: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = slice | Ints  # Selects vehicles of a fleet.


@dataclass(frozen=True, eq=False)
class State:
    """Of each vehicle's base, at its centre of mass, with one row for each. Link axes: x forward, z up.

    Attributes:
        position: In the world, whose still water level is z = 0 [m].
        rotation: Turns link axes into the world's; (n, 3, 3).
        velocity: Over the ground, in link axes [m/s].
        angular_velocity: In link axes [rad/s].
        load: What an accelerometer reads, over the last action, in link axes [g].
    """

    position: Floats
    rotation: Floats
    velocity: Floats
    angular_velocity: Floats
    load: Floats

    @property
    def heading(self) -> Floats:
        """From +x toward +y [rad]."""
        return np.arctan2(self.rotation[:, 1, 0], self.rotation[:, 0, 0])

    @property
    def is_capsized(self) -> Bools:
        return self.rotation[:, 2, 2] < 0.0


def arrays_of(state: State) -> tuple[Floats, ...]:
    return state.position, state.rotation, state.velocity, state.angular_velocity, state.load


def observed(state: State) -> list[Floats]:
    """Return what every task observes, in the order of `NAMES`."""
    return [state.velocity, state.angular_velocity, state.rotation[:, 2], state.load]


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


def times(first: Floats, second: Floats) -> Floats:
    """Multiply stacks of small matrices. Unlike `@`, this rounds alike whatever the size of the stack."""
    return (first[..., :, :, None] * second[..., None, :, :]).sum(axis=-2)
