"""Keeps track of which bodies a client holds. Ids are reused, so each known body has a tag in its user data.

`syncBodyInfo` detaches every body from its user data, after which a tag is still found when its body has
gone. Checking any one body shows whether it has been called, and `syncUserData` repairs it.
"""

import pybullet as p

from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, SOFT_BODY
from pybullet_hydro.bullet.world.body import TrackedBody

_TAG = "pybullet_hydro.known"
_TAG_BYTES = _TAG.encode()


class BodyRegistry:
    def __init__(self, client: int, *, auto: bool) -> None:
        self._client, self._auto = client, auto
        self._known: set[int] = set()
        self._first, self._rest = -1, list[int]()  # Of those known.
        self._ids_used = 0
        self.bodies: dict[int, TrackedBody] = {}  # All but soft bodies.
        self.unfitted: list[TrackedBody] = []  # Loaded models whose own devices are not yet mounted.
        self._synchronise()
        self.update()

    def is_current(self) -> bool:
        client, tag_of = self._client, p.getUserDataId
        if p.getNumBodies(client) != len(self._known):
            return False
        if self._known and not self._holds_tag(self._first):
            return False
        for body in self._rest:  # noqa: SIM110 (a generator would cost more than the call)
            if tag_of(body, _TAG, -1, -1, client) < 0:
                return False
        return True

    @property
    def has_soft_bodies(self) -> bool:
        return len(self._known) > len(self.bodies)

    def knows(self, body: int) -> bool:
        return body in self._known and self._holds_tag(body)

    def has_survivors(self) -> bool:
        return bool(self._tagged())

    def update(self) -> None:
        """Forget the bodies that are gone, and register the new ones."""
        client, present, kept = self._client, self._listed(), self._tagged()
        if self._has_unlisted(present) or (kept and not self._holds_tag(min(kept))):
            self._synchronise()
            present, kept = self._listed(), self._tagged()
        kept &= present
        for body in self._known - kept:
            self.bodies.pop(body, None)
        self._known = kept
        for body in sorted(present - kept):
            if p.getDynamicsInfo(body, -1, client)[BODY_TYPE] != SOFT_BODY:
                self.bodies[body] = TrackedBody(client, body, auto=self._auto)
                self.unfitted += [self.bodies[body]] if self.bodies[body].loaded else []
            p.addUserData(body, _TAG, "1", -1, -1, client)
            self._known.add(body)
        self._first, *self._rest = self._known or [-1]

    def forget_all(self) -> None:
        if p.isConnected(self._client) and (tagged := self._tagged()):
            if not self._holds_tag(min(tagged)):
                self._synchronise()
            for body in self._tagged():
                p.removeUserData(p.getUserDataId(body, _TAG, -1, -1, self._client), self._client)
        self._known, self.bodies, self._ids_used = set(), {}, 0
        self.unfitted = []
        self._first, self._rest = -1, []

    def _tagged(self) -> set[int]:
        client, tag_of = self._client, p.getUserDataId
        return {body for body in self._known if tag_of(body, _TAG, -1, -1, client) >= 0}

    def _holds_tag(self, body: int) -> bool:
        index = p.getNumUserData(body, self._client)
        while index > 0:
            index -= 1
            if p.getUserDataInfo(body, index, self._client)[1] == _TAG_BYTES:
                return True
        return False

    def _listed(self) -> set[int]:
        client, id_at = self._client, p.getBodyUniqueId
        return {id_at(index, client) for index in range(p.getNumBodies(client))}

    def _has_unlisted(self, present: set[int]) -> bool:
        """Return whether an id that seems free has a body. Of a batch, PyBullet lists only the last."""
        self._ids_used = max(self._ids_used, max(present, default=-1) + 1)
        for body in set(range(self._ids_used)) - present:
            try:
                p.getBaseVelocity(body, self._client)
            except p.error:
                continue
            return True
        return False

    def _synchronise(self) -> None:
        p.syncBodyInfo(self._client)
        if p.getNumBodies(self._client):  # With none, it raises.
            p.syncUserData(physicsClientId=self._client)
