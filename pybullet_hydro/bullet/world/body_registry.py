"""Keeps track of which bodies a client holds. Ids are reused, so each known body has a tag in its user data.

`syncBodyInfo` detaches every body from its user data, after which a tag is still found when its body has
gone. Checking any one body shows whether it has been called, and `syncUserData` repairs it.
"""

import pybullet as p

from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, SOFT_BODY
from pybullet_hydro.bullet.world.body import TrackedBody

_TAG = "pybullet_hydro.known"
_TAG_BYTES = _TAG.encode()
# Steps between checks for `syncBodyInfo`, each of which costs a twentieth of a lone body's step. While
# removals are heard, it could hide only one made through a reference that was stored before `attach`.
_CHECK_INTERVAL = 16


class BodyRegistry:
    def __init__(self, client: int, *, auto: bool) -> None:
        self._client, self._auto = client, auto
        self._known: set[int] = set()
        self._unchecked = 0
        self._ids_used = 0
        self.bodies: dict[int, TrackedBody] = {}  # All but soft bodies.
        self.unfitted: list[TrackedBody] = []  # Loaded models whose own devices are not yet mounted.
        self.hears_removals = False  # Whether the user's `removeBody` adds to `removed`.
        self.removed: set[int] = set()  # Since the last update.
        self._synchronise()
        self.update()

    def is_current(self, is_strict: bool = True) -> bool:
        """Unless it `is_strict`, it looks for the effect of `syncBodyInfo` only now and then."""
        client, tag_of = self._client, p.getUserDataId
        if p.getNumBodies(client) != len(self._known):
            return False
        self._unchecked = (self._unchecked + 1) % _CHECK_INTERVAL
        is_due = is_strict or self._unchecked == 0 or self.removed
        if is_due and self._known and not self._holds_tag(next(iter(self._known))):
            return False
        for body in self._known:  # noqa: SIM110 (a generator would cost more than the call)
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

    def update(self, only: int | None = None) -> list[TrackedBody]:
        """Forget the bodies that are gone, and register the new ones. Return both.

        If `only` is the sole change, the others are not visited.
        """
        if only is not None and self._is_sole_change(only):
            gone, new = self._known & {only}, {only}
        else:
            present, kept = self._listed(), self._tagged()
            if self._has_unlisted(present) or (kept and not self._holds_tag(min(kept))):
                self._synchronise()
                present, kept = self._listed(), self._tagged()
            kept &= present
            gone, new = self._known - kept, present - kept
        client, changed = self._client, [self.bodies.pop(body) for body in gone if body in self.bodies]
        self._known -= gone
        self.removed.clear()
        for body in sorted(new):
            if p.getDynamicsInfo(body, -1, client)[BODY_TYPE] != SOFT_BODY:
                self.bodies[body] = TrackedBody(client, body, auto=self._auto)
                self.unfitted += [self.bodies[body]] if self.bodies[body].loaded else []
                changed.append(self.bodies[body])
            p.addUserData(body, _TAG, "1", -1, -1, client)
            self._known.add(body)
        return changed

    def _is_sole_change(self, body: int) -> bool:
        """Return whether a body with this id is new, and no other has come or gone."""
        client, is_reused = self._client, body in self._known
        if not (self.hears_removals and self.removed == ({body} if is_reused else set())):
            return False
        count = len(self._known) + (not is_reused)
        if p.getNumBodies(client) != count or not 0 <= body <= self._ids_used:
            return False
        if p.getBodyUniqueId(count - 1, client) != body:  # PyBullet lists the newest last.
            return False
        self._ids_used = max(self._ids_used, body + 1)
        return self._ids_used == count or not self._has_unlisted(self._known | {body})

    def forget_all(self) -> None:
        if p.isConnected(self._client) and (tagged := self._tagged()):
            if not self._holds_tag(min(tagged)):
                self._synchronise()
            for body in self._tagged():
                p.removeUserData(p.getUserDataId(body, _TAG, -1, -1, self._client), self._client)
        self._known, self.bodies, self._ids_used = set(), {}, 0
        self.unfitted = []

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
