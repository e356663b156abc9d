"""One PyBullet client and its water: keeps the engine's tables in line with it."""

from collections.abc import Iterable
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api.parameters import checked_gravity_and_step, up_axis_of
from pybullet_hydro.bullet.world.body import Choices, Floater
from pybullet_hydro.bullet.world.body_registry import Census
from pybullet_hydro.bullet.world.diagnostics import Cautions
from pybullet_hydro.bullet.world.exchange import Exchange
from pybullet_hydro.bullet.world.mounts import Mounts
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import table
from pybullet_hydro.core.heap import give_back
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP
from pybullet_hydro.engine.packing.world import Packed, Sea
from pybullet_hydro.engine.tables.records import CLOCK
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves


class World:
    """`refresh` makes `packed`, `members` and `exchange` fit the client as it is now."""

    def __init__(self, client: int, waters: tuple[Water, ...] | None, air: Air | None, *, auto: bool) -> None:
        self.client = client
        self.clock = table(1, CLOCK)
        self._is_confirmed = self.clock["is_confirmed"].data
        self.cautions = Cautions()
        self.cautions.check_real_time(client)
        self.census = Census(client, auto=auto)
        self.mounts = Mounts()
        self.changed_masses: set[int] = set()
        # For the next step, in place of PyBullet's, which `restoreState` leaves as they last were.
        self.motor_forces: dict[Floater, Floats | float] = {}
        self.members: dict[int, int] = {}  # A body's index in the tables, by its id.
        self.with_callables: list[Floater] = []
        self.packed: Packed
        self.exchange: Exchange
        self.up = "z"
        self._follows_gravity = waters is None
        self._parameters: dict[str, Any] = {}
        self._shared_sea: Sea | None = None
        self._checked_seas: set[Sea] = set()
        self._is_packed = self._is_ready = False  # The bodies' tables fit; the fluids' do too.
        self.set_fluids((Water(),) if waters is None else waters, air)

    def set_waters(self, waters: tuple[Water, ...]) -> None:
        self._follows_gravity = False
        self.set_fluids(waters, self.air)
        self.start_afresh(each for each in self.census.floaters.values() if each.choices.waters is None)

    def set_fluids(self, waters: tuple[Water, ...], air: Air | None) -> None:
        self.waters, self.air = waters, air
        self._forget_seas()
        self.pick_up_axis()

    def pick_up_axis(self) -> None:
        """It is the waters' own; or for a bare `attach`, and with no water, the one that gravity implies."""
        if self.waters and not self._follows_gravity:
            up = self.waters[0].up
        else:
            up = up_axis_of(p.getPhysicsEngineParameters(self.client)) or self.up
        if up != self.up:
            self.up, self.clock["y_up"], self._parameters = up, up == "y", {}
            self.waters = (Water(up=up),) if self._follows_gravity else self.waters
            self._forget_seas()
            self.start_afresh(self.census.floaters.values())

    def repack(self) -> None:
        self._is_packed = self._is_ready = False

    def choose(self, floater: Floater, choices: Choices) -> None:
        has_new_fluids = choices.fluids != floater.choices.fluids
        sea = self._sea(*choices.fluids) if has_new_fluids else self.sea_of(floater)
        if floater.choose(choices, sea.feature_length) or floater.body not in self.members:
            self.repack()
        if has_new_fluids:
            assert floater.tables is not None
            floater.tables.row["own_time"], floater.tables.row["is_fresh"] = 0.0, True
            floater.sea, self._is_ready = sea, False

    def sea_of(self, floater: Floater) -> Sea:
        if floater.sea is None:
            floater.sea = self._sea(*floater.choices.fluids)
        return floater.sea

    def is_settled(self) -> bool:
        """Return whether a hooked step can do without `refresh`.

        To ask for PyBullet's settings costs a tenth of a step. The hook tells of new ones; and where it
        cannot, the bodies' motion does.
        """
        return bool(
            self._is_confirmed[0]
            and self._is_ready
            and not (self.changed_masses or self.packed.has_heightfields)
            and self.census.is_current()
        )

    def refresh(self, only: int | None = None) -> None:
        """With `only`, the other bodies may be left out of date."""
        if (parameters := p.getPhysicsEngineParameters(self.client)) != self._parameters:
            self._configure(parameters)
        if only is not None or not self.census.is_current():
            self.take_census(only)
        while self.changed_masses:
            self.reread_masses(self.changed_masses.pop())
        if self._is_ready and self.packed.has_heightfields and self.packed.refresh_heights():
            self._forget_seas()
        if not self._is_ready:
            self.take_census()
            self._pack()

    def take_census(self, only: int | None = None) -> None:
        """With `only`, do nothing if that body is the one we know, however the others are."""
        if not (self.census.is_current() if only is None else self.census.knows(only)):
            self.repack()
            self.census.update()
            self.mounts.drop_orphans(self.census.floaters)

    def forget_bodies(self) -> None:
        self.census.forget_all()
        self.mounts.drop_orphans({})
        self.repack()

    def reread_masses(self, body: int) -> None:
        # PyBullet crashes if asked about a link of a body whose id has gone to a smaller one.
        floater = self.census.floaters.get(body) if self.census.knows(body) else None
        if floater is not None and floater.reread_masses():
            if floater.is_wanted != (body in self.members):
                self.repack()
            elif floater.tables is not None and floater.tables.radiates:
                self._is_ready = False

    def recall_motor_forces(self) -> None:
        """Put those that were restored in place of the ones just read."""
        while self.motor_forces:
            floater, forces = self.motor_forces.popitem()
            if self.census.floaters.get(floater.body) is floater and floater.body in self.members:
                self.exchange.motor_readings(floater)[:] = forces

    def start_afresh(self, floaters: Iterable[Floater]) -> None:
        for floater in floaters:
            if floater.tables is not None:
                floater.tables.row["is_fresh"] = True

    def _sea(self, waters: tuple[Water, ...] | None, air: Air | None) -> Sea:
        if waters is not None:
            return Sea.of(waters, air or self.air, self.up, has_own_clock=True)
        if air is not None:  # A body that shares moving water must meet it when the others do.
            moves = any(isinstance(each.surface, Waves) or callable(each.current) for each in self.waters)
            return Sea.of(self.waters, air, self.up, has_own_clock=not moves)
        if self._shared_sea is None:
            self._shared_sea = Sea.of(self.waters, self.air, self.up, has_own_clock=False)
        return self._shared_sea

    def _forget_seas(self) -> None:
        self._shared_sea, self._is_ready = None, False
        for floater in self.census.floaters.values():
            floater.sea = None

    def _configure(self, parameters: dict[str, Any]) -> None:
        self.pick_up_axis()
        strength, step = checked_gravity_and_step(parameters, self.up)
        clock = self.clock[0]
        if clock["gravity"] != strength or clock["step"] != step:
            self._checked_seas, self._is_ready = set(), False
        clock["gravity"], clock["step"] = strength, step
        clock["last_step"] = clock["last_step"] or clock["step"]
        clock["host_substeps"] = max(parameters["numSubSteps"], 1)
        self._parameters = parameters
        self.cautions.check_gravity(strength)
        self.cautions.check_real_time(self.client)

    def _pack(self) -> None:
        floaters = [each for each in self.census.floaters.values() if each.is_wanted]
        seas = [self.sea_of(each) for each in floaters]
        for floater, sea in zip(floaters, seas, strict=True):
            if floater.split_for(sea.feature_length):
                self._is_packed = False
            if floater.tables is not None and floater.tables.radiates:
                fittings, gravity = (
                    [each.fitting for each in self.mounts.on(floater)],
                    self.clock["gravity"][0],
                )
                if floater.radiating.update(floater.tables, sea, float(gravity), fittings):
                    self._is_packed = False
            if not floater.is_checked:
                self.cautions.check_body(floater, sea)
        if not self._is_packed:
            self._pack_bodies(floaters)
        self.packed.fill(seas, self.up)
        if not self.with_callables:
            fall = SPEED_CAP * float(self.clock["step"][0])  # One let go faster meets the water a step late.
            self.exchange.reader.pass_over(self.packed.dry_heights(fall), "xyz".index(self.up))
        self._is_ready = True
        unchecked, self._checked_seas = set(seas) - self._checked_seas, set(seas)
        for sea in unchecked:
            self.cautions.check_waves(sea, float(self.clock["gravity"][0]))
        if self._shared_sea in self._checked_seas:
            self.cautions.check_floor(self.census.floaters.values(), self.waters, self.up)

    def _pack_bodies(self, floaters: list[Floater]) -> None:
        tables = [each.tables for each in floaters if each.tables is not None]
        fittings = [
            [one for mounted in self.mounts.on(each) for one in mounted.fittings] for each in floaters
        ]
        self.packed = Packed(self.clock, tables, fittings, self.mounts.commands)
        self.exchange = Exchange(self.client, self.packed, floaters, self.mounts)
        self.members, arrays = self.exchange.members, self.packed.world
        self.with_callables = [each for each in floaters if each.has_callables]
        self._is_packed = True
        give_back(arrays.parts.nbytes + arrays.models.nbytes)  # The rows from which these were copied.
