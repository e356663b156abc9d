"""One PyBullet client and its water: keeps the engine's tables in line with it."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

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
from pybullet_hydro.engine.packing.fluid_set import FluidSet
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
        self.jointed: list[TrackedBody] = []  # The members with a joint that moves; new at each packing.
        self.bullet_substeps = 1  # The user's `numSubSteps`, at least 1.
        self._is_in_substeps = self._was_packed_in_substeps = False
        self.packed: PackedWorld
        self.exchange: Exchange
        self.may_touch = False  # It has more than one link, so can have contacts.
        self.has_groups = False  # A contact or a constraint acts on a body that we drive.
        self.up = "z"
        self._follows_gravity = waters is None
        self._parameters: dict[str, Any] = {}
        self._shared_set: FluidSet | None = None
        self._checked_sets: set[FluidSet] = set()
        self._is_packed = self._is_ready = False  # The bodies' tables fit; the fluids' do too.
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

    def repack(self) -> None:
        self._is_packed = self._is_ready = False

    def configure(self, tracked: TrackedBody, config: BodyConfig) -> None:
        has_new_fluids = config.fluids != tracked.config.fluids
        fluid_set = self._fluid_set(*config.fluids) if has_new_fluids else self.fluids_of(tracked)
        if tracked.configure(config, fluid_set.feature_length) or tracked.body not in self.members:
            self.repack()
        if has_new_fluids:
            assert tracked.tables is not None
            tracked.tables.row["own_time"], tracked.tables.row["is_reset"] = 0.0, True
            tracked.fluid_set, self._is_ready = fluid_set, False

    def admit(self, bodies: Iterable[int]) -> None:
        """Give rows to bodies that feel no water, since they touch or hold one that does."""
        for body in bodies:
            self.registry.bodies[body].is_asked_for = True
        self.repack()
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
        return bool(
            self._is_confirmed[0]
            and self._is_ready
            and not (self.changed_masses or self.packed.has_heightfields)
            and self.registry.is_current()
        )

    def refresh(self, only: int | None = None) -> None:
        """With `only`, the other bodies may be left out of date."""
        parameters = p.getPhysicsEngineParameters(self.client)
        if parameters != self._parameters and not self._is_in_substeps:
            self._configure(parameters)
        if only is not None or not self.registry.is_current():
            self.sync_bodies(only)
        while self.changed_masses:
            self.reread_masses(self.changed_masses.pop())
        if self._is_ready and self.packed.has_heightfields and self.packed.refresh_heights():
            self._forget_fluid_sets()
        if not self._is_ready:
            self.sync_bodies()
            self._pack()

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
            self._is_ready = self._is_ready and not self._was_packed_in_substeps  # It lacks their kernels.

    def sync_bodies(self, only: int | None = None) -> None:
        """Register new bodies and drop removed ones. With `only`, do nothing while that body is known."""
        if not (self.registry.is_current() if only is None else self.registry.knows(only)):
            self.repack()
            self.registry.update()
            self.mounts.drop_orphans(self.registry.bodies)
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
        self.repack()

    def reread_masses(self, body: int) -> None:
        # PyBullet crashes if asked about a link of a body whose id has gone to a smaller one.
        tracked = self.registry.bodies.get(body) if self.registry.knows(body) else None
        had_only_dummies = tracked is not None and tracked.has_only_dummies
        if tracked is not None and tracked.reread_masses():
            if tracked.is_wanted != (body in self.members) or tracked.has_only_dummies != had_only_dummies:
                self.repack()
            elif tracked.tables is not None and tracked.tables.radiates:
                self._is_ready = False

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
        self._shared_set, self._is_ready = None, False
        for tracked in self.registry.bodies.values():
            tracked.fluid_set = None

    def _configure(self, parameters: dict[str, Any]) -> None:
        self.pick_up_axis()
        strength, step = checked_gravity_and_step(parameters, self.up)
        clock = self.clock[0]
        if clock["gravity"] != strength or clock["step"] != step:
            self._checked_sets, self._is_ready = set(), False
        clock["gravity"], clock["step"] = strength, step
        clock["last_step"] = clock["last_step"] or clock["step"]
        if clock["bullet_substeps"] != (substeps := max(parameters["numSubSteps"], 1)):
            clock["bullet_substeps"], self._is_ready = substeps, False  # They have kernels of their own.
        self._parameters, self.bullet_substeps = parameters, substeps
        self.diagnostics.check_gravity(strength)
        self.diagnostics.check_real_time(self.client)

    def _pack(self) -> None:
        tracked_bodies = [each for each in self.registry.bodies.values() if each.is_wanted]
        self.diagnostics.check_models(self.registry.bodies.values())
        fluid_sets = [self.fluids_of(each) for each in tracked_bodies]
        for tracked, fluid_set in zip(tracked_bodies, fluid_sets, strict=True):
            if tracked.split_for(fluid_set.feature_length) | tracked.serve_sensors():
                self._is_packed = False
            if tracked.tables is not None and tracked.tables.radiates:
                device_tables, gravity = (
                    [each.tables for each in self.mounts.on(tracked)],
                    self.clock["gravity"][0],
                )
                if tracked.radiation.update(tracked.tables, fluid_set, float(gravity), device_tables):
                    self._is_packed = False
            if not tracked.is_checked:
                self.diagnostics.check_body(tracked, fluid_set)
        if not self._is_packed:
            self._pack_bodies(tracked_bodies)
        self.packed.fill(fluid_sets, self.up)
        if not self.with_callables:
            fall = SPEED_CAP * float(self.clock["step"][0])  # A faster body meets the water a step late.
            self.exchange.reader.pass_over(self.packed.dry_heights(fall), "xyz".index(self.up))
        self._is_ready, self._was_packed_in_substeps = True, self._is_in_substeps
        unchecked, self._checked_sets = set(fluid_sets) - self._checked_sets, set(fluid_sets)
        for fluid_set in unchecked:
            self.diagnostics.check_waves(fluid_set, float(self.clock["gravity"][0]))
        if self._shared_set in self._checked_sets:
            self.diagnostics.check_floor(self.registry.bodies.values(), self.waters, self.up)

    def _pack_bodies(self, tracked_bodies: list[TrackedBody]) -> None:
        tables = [each.tables for each in tracked_bodies if each.tables is not None]
        device_tables = [
            [one for mounted in self.mounts.on(each) for one in mounted.device_tables]
            for each in tracked_bodies
        ]
        self.packed = PackedWorld(self.clock, tables, device_tables, self.mounts.commands)
        self.exchange = Exchange(self.client, self.packed, tracked_bodies, self.mounts, self.damping)
        self.members, arrays = self.exchange.members, self.packed.tables
        self.may_touch = sum(len(each.links) for each in self.registry.bodies.values()) > 1
        self.with_callables = [each for each in tracked_bodies if each.has_callables]
        self.jointed = [each for each in tracked_bodies if any(link.axes for link in each.tree.links)]
        self._is_packed = True
        give_back(arrays.parts.nbytes + arrays.models.nbytes)  # The rows from which these were copied.
