"""One PyBullet client and its water: keeps the engine's tables in line with it, and applies the forces."""

import math
import struct
from collections.abc import Iterable
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.cautions import Cautions
from pybullet_hydro.bullet.census import Census
from pybullet_hydro.bullet.floater import Choices, Floater
from pybullet_hydro.bullet.hook import original
from pybullet_hydro.bullet.links import Reader
from pybullet_hydro.bullet.mounts import Mounts
from pybullet_hydro.bullet.pushes import Pushes
from pybullet_hydro.core.checks import Floats
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.heap import give_back
from pybullet_hydro.core.jit import table
from pybullet_hydro.engine.layout import CLOCK, READINGS_PER_LINK
from pybullet_hydro.engine.packing import Packed, Sea
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves import Waves

_WRENCHES = struct.Struct("6d2q")  # A row of `OUTPUT`.
_CENTER = (0.0, 0.0, 0.0)
_PLUMB = 1e-6  # How far gravity may lean [rad].
_FASTEST = 100.0  # PyBullet's limit [m/s]. A body that is let go faster meets the water a step late.
_FREED = {
    "linearDamping": 0.0,
    "angularDamping": 0.0,
    "activationState": p.ACTIVATION_STATE_DISABLE_SLEEPING,
}


class World:
    """`refresh` makes `packed`, `members` and `reader` fit the client as it is now."""

    def __init__(self, client: int, waters: tuple[Water, ...] | None, air: Air | None, *, auto: bool) -> None:
        self.client = client
        self.clock = table(1, CLOCK)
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
        gravity, up = _gravity(p.getPhysicsEngineParameters(self.client)), self.up
        if self.waters and not self._follows_gravity:
            up = self.waters[0].up
        elif any(gravity):
            up = "y" if -gravity[1] > abs(gravity[2]) else "z"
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

    def refresh(self, only: int | None = None) -> None:
        """With `only`, the other bodies may be left out of date."""
        if (parameters := p.getPhysicsEngineParameters(self.client)) != self._parameters:
            self._configure(parameters)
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

    def read_alone(self, floater: Floater) -> None:
        if floater.body not in self._lone_readers:
            arrays, index = self.packed.world, self.members[floater.body]
            starts = [*arrays.bodies["first_reading"][index : index + 2], len(arrays.readings)]
            own = arrays.readings[starts[0] : starts[1]]
            self._lone_readers[floater.body] = Reader(self.client, [(floater.body, floater.tree)], own)
        self._lone_readers[floater.body].read()

    def motor_readings(self, floater: Floater) -> Floats:
        """Return a view of the forces of the body's motors among the readings."""
        assert floater.tables is not None
        row = floater.tables.row[0]
        first = row["first_reading"] + READINGS_PER_LINK * row["links"]
        return self.packed.world.readings[first : first + row["axes"] - 6]

    def apply(self, pushes: Pushes) -> None:
        """Run the compiled step on the readings, and hand its wrenches to PyBullet."""
        client = self.client
        while self.motor_forces:
            floater, forces = self.motor_forces.popitem()
            if self.census.floaters.get(floater.body) is floater and floater.body in self.members:
                self.motor_readings(floater)[:] = forces
        if pushes.pending:
            pushes.write(self.census.floaters)
        count = self.packed.step()
        if pushes.written:
            pushes.erase()
        if count < 0:
            raise self.not_finite(-1 - count)
        if self._newly_wet[0]:
            self._free_the_newly_wet()
        push, twist, frame = self._calls
        for x, y, z, rx, ry, rz, body, link in _WRENCHES.iter_unpack(self._output[: count * _WRENCHES.size]):
            push(body, link, (x, y, z), _CENTER, frame, client)
            twist(body, link, (rx, ry, rz), frame, client)

    def not_finite(self, index: int) -> HydroError:
        if index >= len(self.members):
            slot = index - len(self.members)
            return InputError(
                f"commands[{slot}], for {self.mounts.owner_of(slot).handle!r}, is NaN, so no water force was "
                "applied. Set it to a number, or call reset()."
            )
        return HydroError(
            f"Body {list(self.members)[index]}'s pose, velocity or force is not finite, so no water force "
            "was applied. Look for a NaN or an infinity in what your script gives it, or for a joint that "
            "moves a link with no mass; then reset or remove the body."
        )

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
        gravity = _gravity(parameters)
        strength = math.hypot(*gravity)
        leaning = [each + strength * (name == self.up) for name, each in zip("xyz", gravity, strict=True)]
        if not math.hypot(*leaning) <= _PLUMB * strength < math.inf:
            raise HydroError(
                f"PyBullet's gravity is {gravity}, but the water's up axis is {self.up}, so gravity must "
                f'point along -{self.up}. Set it so, or give each Water the right up="y" or "z".'
            )
        if not 0.0 < parameters["fixedTimeStep"] < math.inf:
            raise HydroError(f"PyBullet's time step is {parameters['fixedTimeStep']}; set a positive one.")
        clock = self.clock[0]
        if clock["gravity"] != strength or clock["step"] != parameters["fixedTimeStep"]:
            self._checked_seas, self._is_ready = set(), False
        clock["gravity"], clock["step"] = strength, parameters["fixedTimeStep"]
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
            fall = _FASTEST * float(self.clock["step"][0])
            self.reader.pass_over(self.packed.dry_heights(fall), "xyz".index(self.up))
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
        self.members = {floater.body: index for index, floater in enumerate(floaters)}
        arrays = self.packed.world
        self.reader = Reader(self.client, [(each.body, each.tree) for each in floaters], arrays.readings)
        self._lone_readers: dict[int, Reader] = {}
        self.with_callables = [each for each in floaters if each.has_callables]
        self._output, self._newly_wet = arrays.output.view("u1").data, self.clock["newly_wet"].data
        self._calls = original("applyExternalForce"), original("applyExternalTorque"), p.LINK_FRAME
        self._is_packed = True
        give_back(arrays.parts.nbytes + arrays.models.nbytes)  # The rows from which these were copied.

    def _free_the_newly_wet(self) -> None:
        """PyBullet's damping would pass for drag, and a sleeping body ignores forces."""
        self.clock["newly_wet"] = 0
        for body, is_wet in zip(self.members, self.packed.world.bodies["has_been_wet"].tolist(), strict=True):
            floater = self.census.floaters[body]
            if is_wet and not floater.is_freed:
                floater.is_freed = True
                # In one call, waking would come last and let a rigid body sleep again.
                wake = {"activationState": p.ACTIVATION_STATE_WAKE_UP}
                original("changeDynamics")(body, -1, **wake, physicsClientId=self.client)
                original("changeDynamics")(body, -1, **_FREED, physicsClientId=self.client)


def _gravity(parameters: dict[str, Any]) -> tuple[float, ...]:
    return tuple(parameters[f"gravityAcceleration{axis}"] for axis in "XYZ")
