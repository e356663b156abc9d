"""Reads the true motion of some bodies' bases from PyBullet."""

import struct
from collections.abc import Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D, Ints
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import add, get3, get4, put3, rotate, rotation_of, scale, sub, unrotate
from pybullet_hydro.sensors.state import GRAVITY, State

_READING = struct.Struct("13d")  # Position, orientation, velocity and angular velocity.


class Motion:
    """`origins` has, for each body, the point of the world from which its position is counted."""

    def __init__(self, client: int, bodies: Sequence[int], origins: Floats, gravity: float = GRAVITY) -> None:
        self._client, self._bodies, self._origins, self._gravity = client, list(bodies), origins, gravity
        frames = [p.getMatrixFromQuaternion(p.getDynamicsInfo(body, -1, client)[4]) for body in bodies]
        self._to_link = np.reshape(frames, (-1, 3, 3))  # From the axes of the centre of mass.
        self._readings, self._earlier = np.zeros((len(bodies), 13)), np.zeros((len(bodies), 3))
        self._bytes, self._all = self._readings.data, np.arange(len(bodies))

    def read(self, rows: Ints | None, seconds: float) -> State:
        """Return the state of some or all, `seconds` after their last; 0 shows no acceleration."""
        client, bodies, raw, store = self._client, self._bodies, self._bytes, _READING.pack_into
        rows = self._all if rows is None else rows
        for row in rows.tolist():
            position, orientation = p.getBasePositionAndOrientation(bodies[row], client)
            linear, angular = p.getBaseVelocity(bodies[row], client)
            store(raw, row * _READING.size, *position, *orientation, *linear, *angular)
        vectors, rotations = np.empty((4, len(rows), 3)), np.empty((len(rows), 3, 3))
        fill_states(
            self._readings, rows, self._origins, self._to_link, self._earlier, seconds, self._gravity,
            vectors, rotations,
        )  # fmt: skip
        return State(vectors[0], rotations, vectors[1], vectors[2], vectors[3])


@entry
def fill_states(
    readings: Floats2D,
    rows: Ints,
    origins: Floats2D,
    to_link: Floats3D,
    earlier: Floats2D,
    seconds: float,
    gravity: float,
    vectors: Floats3D,
    rotations: Floats3D,
) -> None:
    """Write position, velocity, angular velocity and load to `vectors`, and the velocities to `earlier`."""
    for index in range(len(rows)):
        row = rows[index]
        reading, frame = readings[row], to_link[row]
        axes, velocity = rotation_of(get4(reading[3:])), get3(reading[7:])
        link = get3(frame[0]), get3(frame[1]), get3(frame[2])
        rotation = rotate(link, axes[0]), rotate(link, axes[1]), rotate(link, axes[2])
        for axis in range(3):
            put3(rotations[index, axis], rotation[axis])
        change = scale(1.0 / seconds if seconds > 0.0 else 0.0, sub(velocity, get3(earlier[row])))
        put3(vectors[0, index], sub(get3(reading), get3(origins[row])))
        put3(vectors[1, index], unrotate(rotation, velocity))
        put3(vectors[2, index], unrotate(rotation, get3(reading[10:])))
        put3(vectors[3, index], unrotate(rotation, scale(1.0 / GRAVITY, add(change, (0.0, 0.0, gravity)))))
        put3(earlier[row], velocity)
