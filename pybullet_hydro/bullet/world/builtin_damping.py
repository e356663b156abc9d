"""Takes PyBullet's own damping and sleeping from a body while it is in the water, and gives them back.

The damping would pass for drag, and a sleeping body ignores forces. Neither can be read, so they are known
from the user's `changeDynamics`, or else from dry motion, or else taken to be PyBullet's defaults.

The engine sets a row's `has_been_wet` in a wet step, and raises `newly_wet` if it was clear. So to clear it
is to ask to be told when that body is next wet.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.body_registry import BodyRegistry
from pybullet_hydro.bullet.world.dry_motion import Flight
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK, Tables
from pybullet_hydro.fluids.layout import HEIGHTS

_NAMES = ("linearDamping", "angularDamping")
_DEFAULT = float(np.float32(0.04))  # A multibody's, as PyBullet holds it. A rigid body has none.
_GRACE = 2.0  # A body has left for good when it has been dry this long [s] beyond its time of flight.
_IN_WATER = -1


@dataclass
class _Own:
    """One body's own settings, and whether it has them."""

    tracked: TrackedBody | None = None  # None until the registry has seen the body.
    told: dict[str, float] = field(default_factory=dict)
    learnt: dict[str, float] = field(default_factory=dict)
    flight: Flight | None = None  # Not yet evaluated, since few bodies ever need it.
    can_sleep: bool = False
    is_taken: bool = False


class BuiltinDamping:
    """The step calls `update` when a body gets wet or dry, and while `is_watching` outside the quiet time."""

    def __init__(self, client: int, registry: BodyRegistry) -> None:
        self._client, self._registry = client, registry
        self._own: dict[int, _Own] = {}
        self._waits: dict[int, int] = {}  # For a body that may be dry: the steps until it has left for good.
        self._flights: dict[int, Flight] = {}  # Those being recorded.
        self._with_devices: set[int] = set()
        self._members: Mapping[int, int] = {}
        self._ids: Sequence[int] = ()
        self._tables: Tables | None = None
        self._period = 0  # Of the clock, in units of `_GRACE`, at the last update.
        self.sees_changes = False  # Whether the user's `changeDynamics` reaches `told`.
        self.is_watching, self.quiet_from, self.quiet_until = False, 0.0, 0.0

    def told(self, body: int, call: Mapping[str, Any]) -> None:
        """Take note of the arguments of a `changeDynamics`. On any link they are for the whole body."""
        given = {name: float(call[name]) for name in _NAMES if call.get(name, -1) >= 0}
        state = max(call.get("activationState", 0), 0)
        if not (given or state):
            return
        own = self._own.get(body)
        if own is None or (own.tracked is not None and not self._exists(own)):
            self.forget(body)
            own = self._own[body] = _Own()
        own.told |= given
        if state & (p.ACTIVATION_STATE_ENABLE_SLEEPING | p.ACTIVATION_STATE_DISABLE_SLEEPING):
            own.can_sleep = not state & p.ACTIVATION_STATE_DISABLE_SLEEPING
        if own.is_taken:
            self._take(body)

    def moved(self, body: int) -> None:
        """After a reset by the user. One that leaves the body where it was does not end a leap."""
        if body in self._members and body in self._own and self._own[body].is_taken:
            assert self._tables is not None
            base = self._readings(body)[0].tolist()
            # The velocity of a body that is high in the air has not been read.
            speed = SPEED_CAP if body in self._waits and not any(base[7:]) else 1.0 + math.hypot(*base[7:10])
            position = p.getBasePositionAndOrientation(body, self._client)[0]
            if math.dist(position, base[:3]) > 2.0 * speed * self._tables.clock["step"][0]:
                self.restart([body])

    def restart(self, bodies: Iterable[int]) -> None:
        """Have these get their own back in the next step, unless it finds them wet."""
        for body in bodies:
            self._flights.pop(body, None)
            if body in self._own and self._own[body].is_taken:
                self._wait(body, 0)

    def forget(self, body: int) -> None:
        for known in (self._own, self._waits, self._flights):
            known.pop(body, None)

    def give_all_back(self) -> None:
        """To the bodies that still exist; and forget them all."""
        for body, own in list(self._own.items()):
            if own.is_taken and p.isConnected(self._client) and self._exists(own):
                self._give_back(body)
            self.forget(body)
        self._members, self._with_devices = {}, set()

    def state(self, body: int) -> list[int]:
        """Return, for a `SavedState`: whether the body is without its own, and the steps left to wait."""
        return [int(body in self._own and self._own[body].is_taken), self._waits.get(body, _IN_WATER)]

    def restore(self, states: Mapping[int, tuple[int, int]], time: float) -> None:
        for body, (is_taken, wait) in states.items():
            if is_taken and not self._own[body].is_taken:
                self._take(body)
            elif self._own[body].is_taken and not is_taken:
                self._give_back(body)
            self._waits.pop(body, None)
            self._flag(body, is_wet=bool(is_taken))
            if is_taken and wait != _IN_WATER:
                self._wait(body, wait)
        self._period = math.floor(time / _GRACE)
        self._watch()

    def repacked(
        self, members: Mapping[int, int], ids: Sequence[int], tables: Tables, changed: Iterable[int] | None
    ) -> None:
        """`ids` are the table's rows'. `changed` are the bodies whose rows are new or gone, or all."""
        self._members, self._ids, self._tables = members, ids, tables
        is_flagged, devices = tables.bodies["has_been_wet"], tables.bodies["devices"]
        for body in {*self._own, *self._with_devices, *members} if changed is None else changed:
            self._review(body)
            self._with_devices.discard(body)
            if (index := members.get(body)) is None:
                continue
            own = self._own.get(body) or self._own.setdefault(body, _Own())
            if own.tracked is None:
                own.tracked = self._registry.bodies[body]
                self._record(body)
            elif own.is_taken and not is_flagged[index] and body not in self._waits:  # Its rows are new.
                self._wait(body, self._steps_in(_GRACE))
            if devices[index]:
                self._with_devices.add(body)
        self._watch()

    def _review(self, body: int) -> None:
        """Forget a body that has gone, and give one that no longer feels the water its own back."""
        if (own := self._own.get(body)) is None or own.tracked is None:
            return
        if own.tracked is not self._registry.bodies.get(body):
            self.forget(body)
        elif not (body in self._members and own.tracked.config.settings):
            self._flights.pop(body, None)
            if own.is_taken:
                self._give_back(body)

    def update(self, tables: Tables, has_changed: bool) -> None:
        """Between the compiled step and PyBullet's. `has_changed`: some body may have got wet or dry."""
        self._tables = tables
        if has_changed:
            self._note_changes(tables)
        for body, steps in list(self._waits.items()):
            if steps > 0:
                self._waits[body] = steps - 1
            else:
                self._give_back(body)
                self._record(body)
        for body in list(self._flights):
            self._sample(body)
        if self._with_devices and (period := math.floor(tables.clock["time"][0] / _GRACE)) != self._period:
            # These get a wrench even when dry, so nothing shows that they have left. Ask now and then.
            self._period = period
            for body in self._with_devices:
                if body in self._own and self._own[body].is_taken and body not in self._waits:
                    self._wait(body, self._steps_in(_GRACE + self._time_of_flight(body)))
        self.is_watching = bool(self._waits or self._flights or self._with_devices)
        if self._waits or self._flights:
            self.quiet_until = -math.inf
        else:
            self.quiet_from, self.quiet_until = self._period * _GRACE, (self._period + 1) * _GRACE

    def _note_changes(self, tables: Tables) -> None:
        rows, bodies = tables.bodies, self._ids
        if tables.clock["newly_wet"][0]:
            tables.clock["newly_wet"] = 0
            for index in np.flatnonzero(rows["has_been_wet"]).tolist():
                self._waits.pop(body := bodies[index], None)
                if not self._own[body].is_taken:
                    self._take(body)
        for index in np.flatnonzero(rows["has_been_wet"] & (rows["phase"] == DRY)).tolist():
            body = bodies[index]
            is_leap = not self._is_far_above(body)
            self._wait(body, self._steps_in(_GRACE + self._time_of_flight(body)) if is_leap else 0)

    def _take(self, body: int) -> None:
        own, change = self._own[body], original("changeDynamics")
        assert own.tracked is not None
        own.is_taken = own.tracked.has_been_wet = True
        self._flights.pop(body, None)
        # In one call, waking would come last and let a rigid body sleep again.
        change(body, -1, activationState=p.ACTIVATION_STATE_WAKE_UP, physicsClientId=self._client)
        taken = dict.fromkeys(_NAMES, 0.0) | {"activationState": p.ACTIVATION_STATE_DISABLE_SLEEPING}
        change(body, -1, **taken, physicsClientId=self._client)

    def _give_back(self, body: int) -> None:
        own = self._own[body]
        assert own.tracked is not None
        if own.flight is not None:
            for name, value in zip(_NAMES, own.flight.damping(), strict=True):
                if value is not None:
                    own.learnt[name] = _DEFAULT if value == 0.04 and not own.tracked.is_rigid else value
        settings = dict.fromkeys(_NAMES, 0.0 if own.tracked.is_rigid else _DEFAULT) | own.learnt | own.told
        if own.can_sleep:
            settings["activationState"] = p.ACTIVATION_STATE_ENABLE_SLEEPING
        original("changeDynamics")(body, -1, **settings, physicsClientId=self._client)
        own.is_taken, own.flight = False, None
        self._waits.pop(body, None)
        self._flag(body, is_wet=False)

    def _wait(self, body: int, steps: int) -> None:
        self._waits[body] = steps
        self._flag(body, is_wet=False)
        self._watch()

    def _watch(self) -> None:
        self.is_watching, self.quiet_until = True, -math.inf

    def _flag(self, body: int, *, is_wet: bool) -> None:
        if (tracked := self._own[body].tracked) is not None and tracked.tables is not None:
            tracked.tables.row["has_been_wet"] = is_wet

    def _record(self, body: int) -> None:
        """Start to record the body's flight, unless that could tell nothing new."""
        own, tables = self._own[body], self._tables
        assert own.tracked is not None and tables is not None
        is_known = len(own.told) == len(_NAMES) or (self.sees_changes and own.tracked.has_been_wet)
        row, clock = tables.bodies[self._members[body]], tables.clock[0]
        if own.tracked.floats_free and not (is_known or row["devices"]):
            links = tables.links[row["first_link"] :][: row["links"]]
            gravity = -clock["gravity"] * np.eye(3)[1 if clock["y_up"] else 2]
            self._flights[body] = Flight(
                links["mass"].copy(), links["inertia"].copy(), own.tracked.is_rigid,
                gravity, float(clock["step"]), int(clock["bullet_substeps"]),
            )  # fmt: skip

    def _sample(self, body: int) -> None:
        assert self._tables is not None
        flight, readings = self._flights[body], self._readings(body).copy()
        if (step := float(self._tables.clock["step"][0])) != flight.step:  # As when its substeps are taken.
            flight.step, flight.substeps = step, int(self._tables.clock["bullet_substeps"][0])
            flight.readings.clear()
        readings[0, 7:10], readings[0, 10:] = p.getBaseVelocity(body, self._client)
        flight.readings.append(readings)
        self._own[body].flight = flight
        if flight.is_complete:
            del self._flights[body]

    def _exists(self, own: _Own) -> bool:
        registry, tracked = self._registry, own.tracked
        if tracked is None:
            return False
        return registry.bodies.get(tracked.body) is tracked and registry.knows(tracked.body)

    def _readings(self, body: int) -> Floats:
        assert self._tables is not None
        row = self._tables.bodies[self._members[body]]
        own = self._tables.readings[row["first_reading"] :][: READINGS_PER_LINK * row["links"]]
        return own.reshape(-1, READINGS_PER_LINK)

    def _steps_in(self, seconds: float) -> int:
        assert self._tables is not None
        return round(seconds / self._tables.clock["step"][0])

    def _time_of_flight(self, body: int) -> float:
        assert self._tables is not None
        clock = self._tables.clock[0]
        rise = max(self._readings(body)[0, 8 if clock["y_up"] else 9], 0.0)
        return float(2.0 * rise / clock["gravity"]) if clock["gravity"] > 0.0 else 0.0

    def _is_far_above(self, body: int) -> bool:
        """Whether only a reset, which no hook has reported, can have put it there since it was wet."""
        assert self._tables is not None
        tables, clock = self._tables, self._tables.clock[0]
        row = tables.bodies[self._members[body]]
        parts = tables.parts[row["first_part"] :][: row["parts"]]
        fluids = tables.fluids[row["first_fluid"] :][: row["fluids"]]
        top = np.where(fluids["surface"] == HEIGHTS, math.inf, fluids["highest"]).max(initial=-math.inf)
        reach = (parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1)).max(initial=0.0)
        speed = math.hypot(*p.getBaseVelocity(body, self._client)[0])
        lowest = self._readings(body)[:, 1 if clock["y_up"] else 2].min()
        return bool(lowest > top + reach + 4.0 * (1.0 + speed) * clock["step"])
