"""Reads the true motion of some bodies' bases from PyBullet."""

import struct
from collections.abc import Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D, Ints
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.vectors import add, get3, get4, put3, rotate, rotation_of, scale, sub, unrotate
from pybullet_hydro.sensors.state import GRAVITY, State

# A body's row begins with its position, orientation, velocity and angular velocity. Then come its earlier
# velocity, and the rotation from the axes of its centre of mass.
_store = struct.Struct("13d").pack_into
_EARLIER, _TO_LINK, _WIDTH = 13, 16, 25


class Motion:
    """`origins` has, for each body, the point of the world from which its position is counted."""

    def __init__(self, client: int, bodies: Sequence[int], origins: Floats, gravity: float = GRAVITY) -> None:
        self._client, self._origins, self._gravity = client, origins, gravity
        self._table = np.zeros((len(bodies), _WIDTH))  # One array, since each costs time to pass.
        for row, body in zip(self._table, bodies, strict=True):
            row[_TO_LINK:] = p.getMatrixFromQuaternion(p.getDynamicsInfo(body, -1, client)[4])
        self._bytes, self._all = self._table.data, np.arange(len(bodies))
        self._places = [(body, row * self._table.strides[0]) for row, body in enumerate(bodies)]

    def read(self, rows: Ints | None, seconds: float) -> State:
        """Return the state of some or all, `seconds` after their last; 0 shows no acceleration."""
        client, raw, places = self._client, self._bytes, self._places
        if rows is None:
            rows = self._all
        else:
            places = [self._places[row] for row in rows.tolist()]
        for body, offset in places:
            (x, y, z), (i, j, k, w) = p.getBasePositionAndOrientation(body, client)
            (vx, vy, vz), (wx, wy, wz) = p.getBaseVelocity(body, client)
            _store(raw, offset, x, y, z, i, j, k, w, vx, vy, vz, wx, wy, wz)
        vectors, rotations = np.empty((4, len(places), 3)), np.empty((len(places), 3, 3))
        fill_states(self._table, rows, self._origins, seconds, self._gravity, vectors, rotations)
        return State(vectors[0], rotations, vectors[1], vectors[2], vectors[3])


@entry
def fill_states(
    table: Floats2D,
    rows: Ints,
    origins: Floats2D,
    seconds: float,
    gravity: float,
    vectors: Floats3D,
    rotations: Floats3D,
) -> None:
    """Write position, velocity, angular velocity and load to `vectors`, and keep the velocities."""
    for index in range(len(rows)):
        row = rows[index]
        reading, frame = table[row], table[row, _TO_LINK:]
        axes, velocity = rotation_of(get4(reading[3:])), get3(reading[7:])
        link = get3(frame), get3(frame[3:]), get3(frame[6:])
        rotation = rotate(link, axes[0]), rotate(link, axes[1]), rotate(link, axes[2])
        for axis in range(3):
            put3(rotations[index, axis], rotation[axis])
        change = scale(1.0 / seconds if seconds > 0.0 else 0.0, sub(velocity, get3(reading[_EARLIER:])))
        put3(vectors[0, index], sub(get3(reading), get3(origins[row])))
        put3(vectors[1, index], unrotate(rotation, velocity))
        put3(vectors[2, index], unrotate(rotation, get3(reading[10:])))
        put3(vectors[3, index], unrotate(rotation, scale(1.0 / GRAVITY, add(change, (0.0, 0.0, gravity)))))
        put3(reading[_EARLIER:], velocity)
