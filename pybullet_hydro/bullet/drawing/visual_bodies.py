"""Bodies that are only there to be drawn."""

import uuid
from collections.abc import Iterable, Sequence

import pybullet as p

from pybullet_hydro.bullet.api.hook import original

_TAG = "pybullet_hydro.drawn"
_NO_SHAPE = 2**30


def is_prop(client: int, body: int) -> bool:
    return p.getUserDataId(body, _TAG, -1, -1, client) >= 0


class Prop:
    """A body that is only drawn: it has no collisions, and rays miss it.

    It uses maximal coordinates, since a new multibody would invalidate PyBullet's saved states.
    """

    def __init__(self, client: int, **shapes: int) -> None:
        self.client, self._name = client, uuid.uuid4().hex
        self.body: int = p.createMultiBody(0.0, useMaximalCoordinates=True, physicsClientId=client, **shapes)
        p.setCollisionFilterGroupMask(self.body, -1, 0, 0, client)
        p.addUserData(self.body, _TAG, self._name, -1, -1, client)

    @property
    def exists(self) -> bool:
        """Whether the body is still there. After `resetSimulation` its id may belong to another body."""
        if not p.isConnected(self.client):
            return False
        tag = p.getUserDataId(self.body, _TAG, -1, -1, self.client)
        return tag >= 0 and p.getUserData(tag, self.client) == self._name.encode()

    def color_in_window(self, color: tuple[float, ...], **look: int) -> None:
        """Colour the body in the window, and hide it from the software renderer, which would draw it opaque.

        The second call names a shape index that does not exist. The software renderer therefore skips the
        call, while the window ignores the index and takes the colour.
        """
        look["physicsClientId"] = self.client
        p.changeVisualShape(self.body, -1, rgbaColor=(0.0, 0.0, 0.0, 0.0), **look)
        p.changeVisualShape(
            self.body,
            -1,
            _NO_SHAPE,
            rgbaColor=color,
            flags=p.VISUAL_SHAPE_DOUBLE_SIDED,
            physicsClientId=self.client,
        )

    def place(self, position: Iterable[float], orientation: Sequence[float]) -> None:
        original("resetBasePositionAndOrientation")(self.body, list(position), orientation, self.client)

    def erase(self) -> None:
        if self.exists:
            p.removeBody(self.body, self.client)
