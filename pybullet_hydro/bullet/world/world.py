"""One PyBullet client and its water: keeps the engine's tables in line with it."""

import contextlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any
from weakref import WeakSet

import pybullet as p

from pybullet_hydro.bullet.api.parameters import checked_gravity_and_step, up_axis_of
from pybullet_hydro.bullet.world.body import BodyConfig, TrackedBody
from pybullet_hydro.bullet.world.body_registry import BodyRegistry
from pybullet_hydro.bullet.world.builtin_damping import BuiltinDamping
from pybullet_hydro.bullet.world.diagnostics import Diagnostics
from pybullet_hydro.bullet.world.exchange import Exchange
from pybullet_hydro.bullet.world.mounts import Mounts
from pybullet_hydro.bullet.world.water_changes import Moment, disturbed
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.core.heap import give_back
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import DeviceTables
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.growing import MustRepack
from pybullet_hydro.engine.packing.world import PackedWorld
from pybullet_hydro.engine.tables.records import Clock
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves


class World:
    """`refresh` makes `packed`, `members` and `exchange` fit the client as it is now."""

    def __init__(self, client: int, waters: tuple[Water, ...] | None, air: Air | None, *, auto: bool) -> None:
        self.client = client
        self.clock = table(1, Clock)
        self._is_confirmed = self.clock["is_confirmed"].data
        self.diagnostics = Diagnostics()
        self.diagnostics.check_real_time(client)
        self.registry = BodyRegistry(client, auto=auto)
        self.mounts = Mounts()
        self.damping = BuiltinDamping(client, self.registry)
        self.fit_out: Callable[[TrackedBody], None]  # The controller's: mounts a loaded model's devices.
        self.changed_masses: set[int] = set()
        # For the next step, in place of PyBullet's, which `restoreState` leaves as they last were.
        self.motor_forces: dict[TrackedBody, Floats | float] = {}
        self.members: dict[int, int] = {}  # A body's index in the tables, by its id.
        self.with_callables: list[TrackedBody] = []
        self.jointed: list[TrackedBody] = []  # The members with a joint that moves; new if their rows are.
        self.bullet_substeps = 1  # The user's `numSubSteps`, at least 1.
        self._is_in_substeps = self._was_packed_in_substeps = False
        self.packed: PackedWorld
        self.packings = 0  # How often bodies or their rows have come, gone or moved.
        self.exchange: Exchange
        self.may_touch = False  # It has more than one link, so can have contacts.
        self.has_groups = False  # A contact or a constraint acts on a body that we drive.
        self.up = "z"
        self._follows_gravity = waters is None
        self._parameters: dict[str, Any] = {}
        self._shared_set: FluidSet | None = None
        self._checked_sets: WeakSet[FluidSet] = WeakSet()
        self._is_ready = False  # All the tables fit.
        self._is_packed = False  # They fit but for the stale bodies, so need no full packing.
        self._stale: set[TrackedBody] = set()  # Their rows must come, go or be packed again.
        self._unchecked: set[TrackedBody] = set()  # Their fluids or masses are new; their rows may still do.
        self._must_check_all = True
        self.set_fluids((Water(),) if waters is None else waters, air)

    def set_waters(self, waters: tuple[Water, ...]) -> None:
        old, self._follows_gravity = self._moment(), False
        self.set_fluids(waters, self.air)
        self._take_change((each for each in self.registry.bodies.values() if each.config.waters is None), old)

    def set_time(self, time: float) -> None:
        old, bodies = self._moment(), self.registry.bodies.values()
        self.clock["time"] = time
        self._take_change(
            (each for each in bodies if not (each.fluid_set and each.fluid_set.has_own_clock)), old
        )

    def set_fluids(self, waters: tuple[Water, ...], air: Air | None) -> None:
        self.waters, self.air = waters, air
        self._forget_fluid_sets()
        self.pick_up_axis()

    def pick_up_axis(self) -> None:
        """Set the up axis: the waters' own, or with the default water or none, that implied by gravity."""
        if self.waters and not self._follows_gravity:
            up = self.waters[0].up
        else:
            up = up_axis_of(p.getPhysicsEngineParameters(self.client)) or self.up
        if up != self.up:
            self.up, self.clock["y_up"], self._parameters = up, up == "y", {}
            self.waters = (Water(up=up),) if self._follows_gravity else self.waters
            self._forget_fluid_sets()
            self.start_afresh(self.registry.bodies.values())

    def repack(self, *tracked_bodies: TrackedBody) -> None:
        """Have the next `refresh` pack these bodies' rows again; or with none given, the whole world."""
        self._stale.update(tracked_bodies)
        self._is_packed, self._is_ready = self._is_packed and bool(tracked_bodies), False

    def configure(self, tracked: TrackedBody, config: BodyConfig) -> None:
        has_new_fluids = config.fluids != tracked.config.fluids
        fluid_set = self._fluid_set(*config.fluids) if has_new_fluids else self.fluids_of(tracked)
        if tracked.configure(config, fluid_set.feature_length) or tracked.body not in self.members:
            self.repack(tracked)
        if has_new_fluids:
            assert tracked.tables is not None
            tracked.tables.row["own_time"], tracked.tables.row["is_reset"] = 0.0, True
            tracked.fluid_set = fluid_set
            self._check_again(tracked)

    def admit(self, bodies: Iterable[int]) -> None:
        """Give rows to bodies that feel no water, since they touch or hold one that does."""
        for body in bodies:
            self.registry.bodies[body].is_asked_for = True
            self.repack(self.registry.bodies[body])
        self._pack()

    def fluids_of(self, tracked: TrackedBody) -> FluidSet:
        if tracked.fluid_set is None:
            tracked.fluid_set = self._fluid_set(*tracked.config.fluids)
        return tracked.fluid_set

    def is_settled(self) -> bool:
        """Return whether a hooked step can do without `refresh`.

        To ask for PyBullet's settings costs a tenth of a step. The hook reports changes to them; and one that
        it misses shows in the bodies' motion.
        """
        if self.changed_masses or not (self._is_confirmed[0] and self._is_ready):
            return False
        # With joints the check is strict, since reading a link that has gone would crash.
        return not self.packed.has_heightfields and self.registry.is_current(len(self.jointed) > 0)

    def refresh(self, only: int | None = None) -> None:
        """With `only`, the other bodies may be left out of date."""
        parameters = p.getPhysicsEngineParameters(self.client)
        if parameters != self._parameters and not self._is_in_substeps:
            self._configure(parameters)
        if only is not None or not self.registry.is_current():
            self.sync_bodies(only)
        while self.changed_masses:
            self.reread_masses(self.changed_masses.pop())
        if self._is_packed and self.packed.has_heightfields and self.packed.refresh_heights():
            self._forget_fluid_sets()
        if not self._is_ready:
            self._pack(is_synced=only is None)

    @contextlib.contextmanager
    def in_substeps(self) -> Iterator[None]:
        """Have the engine take each of PyBullet's substeps for a whole step."""
        clock, step = self.clock, float(self.clock["step"][0])
        try:
            self._is_in_substeps = True
            clock["step"], clock["bullet_substeps"] = step / self.bullet_substeps, 1
            yield
        finally:
            clock["step"], clock["bullet_substeps"] = step, self.bullet_substeps
            self._is_in_substeps = False
            if self._was_packed_in_substeps:  # It lacks their kernels.
                self._check_again()

    def sync_bodies(self, only: int | None = None) -> None:
        """Register new bodies and drop removed ones. With `only`, do nothing while that body is known."""
        if not (self.registry.is_current() if only is None else self.registry.knows(only)):
            was_packed, self._is_packed, self._is_ready = self._is_packed, False, False  # In case of Ctrl-C.
            changed = self.registry.update(only)
            gone = {each for each in changed if not self._is_registered(each)}
            if was_packed:
                self.mounts.drop_all_on(gone)
            else:
                self.mounts.drop_orphans(self.registry.bodies)
            self._stale.update(changed)
            self.packings += 1  # Even a body with no rows may be in a contact's.
            for pending in (self._stale, self._unchecked, self.mounts.changed):  # Which must not pile up.
                pending.difference_update(k for k in gone if not (was_packed and self._has_rows(k)))
            self._is_packed = was_packed
        while self.registry.unfitted:
            self.fit_out(self.registry.unfitted.pop(0))

    def recover(self) -> None:
        """Have the next `refresh` do everything, since Ctrl-C may have cut the last one short."""
        self.repack()
        self._parameters = {}
        self.changed_masses.update(self.registry.bodies)
        if p.isConnected(self.client):
            self.registry.update()
            self.mounts.drop_orphans(self.registry.bodies)

    def forget_bodies(self) -> None:
        self.damping.give_all_back()
        self.registry.forget_all()
        self.mounts.drop_orphans({})
        self._forget_changes()
        self.repack()

    def reread_masses(self, body: int) -> None:
        # PyBullet crashes if asked about a link of a body whose id has gone to a smaller one.
        tracked = self.registry.bodies.get(body) if self.registry.knows(body) else None
        had_only_dummies = tracked is not None and tracked.has_only_dummies
        if tracked is not None and tracked.reread_masses():
            if tracked.is_wanted != (body in self.members) or tracked.has_only_dummies != had_only_dummies:
                self.repack(tracked)
            elif tracked.tables is not None and tracked.tables.radiates:
                self._check_again(tracked)

    def recall_motor_forces(self) -> None:
        """Replace the motor forces just read with those of a restored state."""
        while self.motor_forces:
            tracked, forces = self.motor_forces.popitem()
            if self.registry.bodies.get(tracked.body) is tracked and tracked.body in self.members:
                self.exchange.motor_readings(tracked)[:] = forces

    def _take_change(self, tracked_bodies: Iterable[TrackedBody], old: Moment) -> None:
        """Have these start afresh if the water at them is no longer nearly that of a moment ago."""
        present = [
            each for each in tracked_bodies if each.tables is not None and self.registry.knows(each.body)
        ]
        self.start_afresh(disturbed(present, old, self._moment(), float(self.clock["gravity"][0])))

    def _moment(self) -> Moment:
        return Moment(self.waters, float(self.clock["time"][0]))

    def start_afresh(self, tracked_bodies: Iterable[TrackedBody]) -> None:
        for tracked in tracked_bodies:
            if tracked.tables is not None:
                tracked.tables.row["is_reset"] = True

    def _fluid_set(self, waters: tuple[Water, ...] | None, air: Air | None) -> FluidSet:
        if waters is not None:
            return FluidSet.of(waters, air or self.air, self.up, has_own_clock=True)
        if air is not None:  # A body that shares moving water must meet it when the others do.
            moves = any(isinstance(each.surface, Waves) or callable(each.current) for each in self.waters)
            return FluidSet.of(self.waters, air, self.up, has_own_clock=not moves)
        if self._shared_set is None:
            self._shared_set = FluidSet.of(self.waters, self.air, self.up, has_own_clock=False)
        return self._shared_set

    def _forget_fluid_sets(self) -> None:
        self._shared_set = None
        self._check_again()
        for tracked in self.registry.bodies.values():
            tracked.fluid_set = None

    def _configure(self, parameters: dict[str, Any]) -> None:
        self.pick_up_axis()
        strength, step = checked_gravity_and_step(parameters, self.up)
        clock = self.clock[0]
        if clock["gravity"] != strength or clock["step"] != step:
            self._checked_sets.clear()
            self._check_again()
        clock["gravity"], clock["step"] = strength, step
        clock["last_step"] = clock["last_step"] or clock["step"]
        if clock["bullet_substeps"] != (substeps := max(parameters["numSubSteps"], 1)):
            clock["bullet_substeps"] = substeps
            self._check_again()  # They have kernels of their own.
        self._parameters, self.bullet_substeps = parameters, substeps
        self.diagnostics.check_gravity(strength)
        self.diagnostics.check_real_time(self.client)

    def _check_again(self, *tracked_bodies: TrackedBody) -> None:
        """Have the next `refresh` fit these bodies to their fluids; or with none given, all."""
        self._unchecked.update(tracked_bodies)
        self._must_check_all, self._is_ready = self._must_check_all or not tracked_bodies, False

    def _is_registered(self, tracked: TrackedBody) -> bool:
        return self.registry.bodies.get(tracked.body) is tracked

    def _has_rows(self, tracked: TrackedBody) -> bool:
        return self.exchange.tracked_bodies.get(tracked.body) is tracked

    def _pack(self, *, is_synced: bool = True) -> None:
        """Visit only the bodies that have changed, if the others' rows can stay as they are."""
        can_amend = self._is_packed and not self.packed.is_wasteful
        is_whole = self._must_check_all or not can_amend
        if not is_synced and (is_whole or not self._changes_exist()):
            self.sync_bodies()
        seen = list(self.registry.bodies.values()) if is_whole else self._changed_bodies()
        self._fit_to_fluids(seen)
        self._is_packed = False  # Until the tables are whole again.
        had_callables = bool(self.with_callables)
        if can_amend:
            try:
                moved = self._amend()
            except MustRepack:
                self._pack(is_synced=is_synced)
                return
            if bool(self.with_callables) != had_callables:
                moved = list(self.exchange.tracked_bodies.values())
            filled = [each for each in dict.fromkeys([*seen, *moved]) if each.body in self.members]
        else:
            filled = self._pack_all()
        self._fill(filled)
        self._forget_changes()
        bodies = self.registry.bodies.values()
        self.may_touch = len(bodies) > 1 or any(len(each.links) > 1 for each in bodies)
        self._is_packed, self._is_ready, self._must_check_all = True, True, False
        self._was_packed_in_substeps = self._is_in_substeps
        self._warn(seen, filled)

    def _changed_bodies(self) -> list[TrackedBody]:
        changed = self._stale | self._unchecked | self.mounts.changed
        return sorted(filter(self._is_registered, changed), key=lambda each: each.body)

    def _changes_exist(self) -> bool:
        """Return whether PyBullet still has all the bodies that an amendment would ask it about."""
        return all(
            self.registry.knows(each.body) for each in self.mounts.with_far_ends(self._changed_bodies())
        )

    def _forget_changes(self) -> None:
        for each in (self._stale, self._unchecked, self.mounts.changed):
            each.clear()

    def _fit_to_fluids(self, tracked_bodies: Collection[TrackedBody]) -> None:
        """Make or renew the bodies' own rows, where their fluids call for it."""
        self.diagnostics.check_models(tracked_bodies)
        for tracked in [each for each in tracked_bodies if each.is_wanted]:
            fluid_set = self.fluids_of(tracked)
            if tracked.split_for(fluid_set.feature_length) | tracked.serve_sensors():
                self._stale.add(tracked)
            if tracked.tables is not None and tracked.tables.radiates:
                device_tables = [each.tables for each in self.mounts.on(tracked)]
                gravity = float(self.clock["gravity"][0])
                if tracked.radiation.update(tracked.tables, fluid_set, gravity, device_tables):
                    self._stale.add(tracked)
            if tracked.body not in self.members:
                self._stale.add(tracked)
            if not tracked.is_checked:
                self.diagnostics.check_body(tracked, fluid_set)

    def _pack_all(self) -> list[TrackedBody]:
        """Return the members."""
        added = [each for each in self.registry.bodies.values() if each.is_wanted]
        self.packed = PackedWorld(self.clock, *self._tables_of(added), self.mounts.commands)
        self.exchange = Exchange(self.client, self.packed, self.mounts, self.damping)
        self.with_callables, self.jointed = [], []
        self._follow_tables([], added)
        arrays = self.packed.tables
        give_back(arrays.parts.nbytes + arrays.models.nbytes)  # The rows from which these were copied.
        return added

    def _amend(self) -> list[TrackedBody]:
        """Take the stale bodies' rows out, and append those that are wanted. Return these."""
        stale = sorted(
            self.mounts.with_far_ends(self._stale | self.mounts.changed), key=lambda each: each.body
        )
        if not stale:
            return []
        gone = [each.body for each in stale if self._has_rows(each)]
        added = [each for each in stale if self._is_registered(each) and each.is_wanted]
        if 2 * len(added) > len(self.members):
            raise MustRepack
        self.packed.replace([self.members[k] for k in gone], *self._tables_of(added), self.mounts.commands)
        self._follow_tables(gone, added)
        return added

    def _tables_of(
        self, tracked_bodies: list[TrackedBody]
    ) -> tuple[list[BodyTables], list[list[DeviceTables]]]:
        return [each.tables for each in tracked_bodies if each.tables is not None], [
            [one for mounted in self.mounts.on(each) for one in mounted.device_tables]
            for each in tracked_bodies
        ]

    def _follow_tables(self, gone: list[int], added: list[TrackedBody]) -> None:
        self.packings += 1
        self.exchange.change(gone, added)
        self.members, left = self.exchange.members, set(gone)
        self.with_callables = [each for each in self.with_callables if each.body not in left]
        self.with_callables += [each for each in added if each.has_callables]
        self.with_callables.sort(key=lambda each: each.body)
        jointed = [each for each in self.jointed if each.body not in left] if left else self.jointed
        new = [each for each in added if any(link.axes for link in each.tree.links)]
        if new or len(jointed) != len(self.jointed):
            self.jointed = jointed + new

    def _fill(self, tracked_bodies: list[TrackedBody]) -> None:
        ids = [each.body for each in tracked_bodies]
        indices = [self.members[body] for body in ids]
        self.packed.fill([self.fluids_of(each) for each in tracked_bodies], self.up, indices)
        # A faster body meets the water a step late. The user's functions may want any body's velocity.
        fall = math.inf if self.with_callables else SPEED_CAP * float(self.clock["step"][0])
        self.exchange.reader.pass_over(ids, self.packed.dry_heights(fall, indices), "xyz".index(self.up))

    def _warn(self, seen: list[TrackedBody], filled: list[TrackedBody]) -> None:
        for fluid_set in dict.fromkeys(map(self.fluids_of, filled)):
            if fluid_set not in self._checked_sets:
                self._checked_sets.add(fluid_set)
                self.diagnostics.check_waves(fluid_set, float(self.clock["gravity"][0]))
        if self._shared_set is not None and self._shared_set in self._checked_sets:
            self.diagnostics.check_floor(seen, self.registry.bodies.values(), self.waters, self.up)
