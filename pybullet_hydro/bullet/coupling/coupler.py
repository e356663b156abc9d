"""Keeps the engine's contacts and constraints in line with PyBullet's, before and after each step."""

from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter

import pybullet as p

from pybullet_hydro.bullet.api.signals import HeldSignals
from pybullet_hydro.bullet.coupling.constraints import Constraints, key_of
from pybullet_hydro.bullet.coupling.contacts import Contacts, Point
from pybullet_hydro.bullet.coupling.pairs import Key, Material, ends_of, groups_of, material_of
from pybullet_hydro.bullet.coupling.row_tables import RowTables
from pybullet_hydro.bullet.coupling.write_back import write_back
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.joint_settings import JointSettings
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.engine.tables.records import DRY
from pybullet_hydro.engine.tables.rows import Contact

_KEY_OF_POINT = itemgetter(1, 2, 3, 4)
_MANY_POINTS = 64  # With fewer, it is about as quick to read them as to find out that there is no need.
_LONGEST_UNREAD = 0.1  # [s]. A contact too gentle to show in a body's motion is found within this time.
# For each argument of `setPhysicsEngineParameter`, its field of `Coupling` and PyBullet's default.
_SOLVER_SETTINGS = {
    "erp": ("constraint_erp", 0.2),
    "contactERP": ("contact_erp", 0.08),
    "contactSlop": ("slop", 1e-5),
    "restitutionVelocityThreshold": ("least_bounce", 0.2),
}


class Coupler:
    """Groups are formed from the contacts that a step has had, and serve its correction and the next step.

    A group holds a body that the engine drives, and all that can move and is joined to it. Other bodies are
    left to PyBullet.
    """

    def __init__(self, world: World, joints: JointSettings) -> None:
        self._world, self._joints, self._client = world, joints, world.client
        self._constraints, self._contacts = Constraints(world.client, world.registry), Contacts()
        self._settings = dict(_SOLVER_SETTINGS.values())
        self.is_watching = False  # There are constraints or groups, so it must be called around each step.
        self._points: list[Key] = []  # The pair of each contact point in the last step.
        self._materials: dict[Key, Material] = {}
        self._owners: dict[int, TrackedBody | None] = {}  # Of the ids in `_points`, which PyBullet reuses.

        # The groups, and what they were formed from.
        self._tables: RowTables | None = None
        self._packings: int | None = None
        self._driven = b""  # See `_find_driven`.
        self._is_stale = False
        self._pairs: dict[Key, int] = {}  # Their rows.
        self._point_pairs: list[int] = []  # That of each of `_points`, or -1.
        self._constraint_ids: list[int] = []
        self._joined: set[int] = set()  # The bodies that have rows.
        self._has_leavers = False  # A group holds a body only because it had rows a step ago.

    def before_step(self) -> None:
        """Call it when the readings are those of the step's start."""
        if self._constraints.read() or not self._is_current():
            with HeldSignals():
                joined, packings = self._joined, self._world.packings
                self._form_groups(())
                if not self._joined <= joined or self._world.packings != packings:
                    self._world.exchange.reader.read()  # Some may have been passed over, as high and dry.
                if self._world.packings != packings:
                    self._world.packed.sample_currents()
        if self._tables is not None:
            self._tables.read_anchors()
            self._write_constraints()

    def went_as_forecast(self) -> bool:
        """After a step, return whether its contacts need not be read. Where they are few, they always are."""
        if len(self._points) < _MANY_POINTS or self._tables is None or not self._is_current():
            return False
        clock = self._world.clock[0]
        if clock["time"] % _LONGEST_UNREAD < clock["last_step"]:
            return False
        self._world.exchange.reader.read(for_step=True)
        return self._world.packed.went_as_forecast()

    def after_step(self, points: Sequence[Point]) -> None:
        world, keys = self._world, list(map(_KEY_OF_POINT, points))
        if world.packings != self._packings:  # After a step that no wrapper saw, bodies may have gone.
            self._constraints.read()
        if keys != self._points or self._has_leavers or not self._is_current():
            is_same = not self._has_leavers and self._is_current() and set(keys) == set(self._points)
            self._points, self._contacts.count = keys, 0
            if not is_same:
                self._owners = {body: world.registry.bodies.get(body) for key in keys for body in key[:2]}
                self._form_groups(self._joined)
                self._write_constraints()
            self._point_pairs = [self._pairs.get(key, -1) for key in keys]
        if self._tables is None:
            return
        pairs = self._point_pairs
        if -1 in pairs:
            points = [point for point, pair in zip(points, pairs, strict=True) if pair >= 0]
            pairs = [pair for pair in pairs if pair >= 0]
        self._tables.make_room(len(points))
        self._contacts.write(points, pairs)
        tables, step = world.packed.tables, float(world.clock["last_step"][0])
        tables.coupling["contacts"] = len(points)
        self._tables.reader.read()
        self._tables.read_anchors()
        self._constraints.read_forces(self._constraint_ids, tables.constraints, step)
        if count := world.packed.correct():
            bodies = world.exchange.ids
            for index in tables.output["bullet_id"][:count, 0].tolist():
                write_back(world, world.registry.bodies[bodies[index]])

    def configure(self, call: Mapping[str, float]) -> None:
        """Take in a call of `setPhysicsEngineParameter`, since PyBullet does not give these settings back."""
        for argument, (name, _) in _SOLVER_SETTINGS.items():
            if call.get(argument, -1.0) >= 0.0:
                self._settings[name], self._is_stale = float(call[argument]), True

    def reset_settings(self) -> None:
        self._constraints.forget_all()
        self._settings = dict(_SOLVER_SETTINGS.values())

    def forget_materials(self) -> None:
        if self._materials:
            self._materials, self._is_stale = {}, True

    def forecast(self) -> tuple[list[Key], Table[Contact]]:
        """Return the contacts that the next step counts on, and the pair of each."""
        if self.is_watching:
            self._constraints.read()
            self._form_groups(())
        keys, contacts = list(self._pairs), self._contacts.forecast
        return [keys[pair] for pair in contacts["pair"].tolist()], contacts

    def set_forecast(self, keys: Sequence[Key], contacts: Table[Contact]) -> None:
        self._pairs = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        contacts["pair"], contacts["is_forecast"] = [self._pairs[key] for key in keys], 1
        self._contacts.keep(contacts)
        self._owners = {body: self._world.registry.bodies.get(body) for key in keys for body in key[:2]}
        self._points, self._packings, self.is_watching = list(keys), None, self.is_watching or bool(keys)

    def forget(self, bodies: Collection[int]) -> None:
        """Drop the contacts of these bodies."""
        self._points = [key for key in self._points if key[0] not in bodies and key[1] not in bodies]
        self._is_stale = True

    def _is_current(self) -> bool:
        return (
            not self._is_stale
            and self._world.packings == self._packings
            and self._driven == self._find_driven()
        )

    def _find_driven(self) -> bytes:
        """Return a flag for each body that we drive or may be about to, and one for `numSubSteps`."""
        rows, clock = self._world.packed.tables.bodies, self._world.clock
        return ((rows["phase"] != DRY) | rows["is_reset"]).tobytes() + clock["bullet_substeps"].tobytes()

    def _form_groups(self, leavers: Collection[int]) -> None:
        """`leavers` had rows in the step just taken, so they need a correction even if they now have none."""
        world, infos = self._world, self._constraints.infos
        if world.packings != self._packings:
            self._materials, self._points = {}, [key for key in self._points if self._exists(key)]
        touching = set(self._points)
        keys = sorted(touching | {key_of(info) for info in infos.values()})
        groups = self._find_groups(keys, leavers)
        world.has_groups, self.is_watching = bool(groups), bool(groups or infos)
        groups = groups if world.clock["bullet_substeps"][0] == 1 else []
        grouped = {body for group in groups for body in group}
        before, keys = list(self._pairs), [key for key in keys if key[0] in grouped or key[1] in grouped]
        self._pairs = {key: index for index, key in enumerate(keys)}
        self._point_pairs = [self._pairs.get(key, -1) for key in self._points]
        self._contacts.renumber(before, {key: pair for key, pair in self._pairs.items() if key in touching})
        self._constraint_ids = [each for each, info in infos.items() if key_of(info) in self._pairs]
        self._joined = {body for key in keys for body in key[:2]} & grouped
        self._has_leavers, world.exchange.reader.never_pass_over = self._joined != grouped, self._joined
        self._materials = {
            key: self._materials.get(key) or material_of(self._client, key) for key in keys if key in touching
        }
        self._tables, world.packed.tables.coupling["groups"] = None, 0
        if groups:
            materials = {key: self._materials.get(key, Material()) for key in keys}
            constraints = [self._pairs[key_of(infos[each])] for each in self._constraint_ids]
            self._tables = RowTables(world, groups, materials, constraints, self._contacts)
            for name, value in self._settings.items():
                world.packed.tables.coupling[name] = value
            for body in grouped:
                world.packed.tables.bodies[world.members[body]]["may_lift_cap"] = self._joints.may_lift_cap(
                    body
                )
        self._packings, self._driven, self._is_stale = world.packings, self._find_driven(), False

    def _find_groups(self, keys: Sequence[Key], leavers: Collection[int]) -> list[list[int]]:
        """Return those whose rows we know. Any of their bodies that the engine has no rows for gets them."""
        world, bodies, driven = self._world, self._world.registry.bodies, self._find_driven()
        if world.registry.has_soft_bodies:  # PyBullet does not report their contacts.
            return []
        involved = {body for key in keys for body in key[:2]}.union(leavers)
        movable = {body for body in involved if body in bodies and bodies[body].can_move}
        seeds = [body for body in movable if body in world.members and driven[world.members[body]]]
        unknown = self._constraints.bodies_with_unknown_rows()
        unknown |= {body for body in movable if p.JOINT_PLANAR in bodies[body].joint_types}
        groups = [group for group in groups_of(keys, movable, seeds) if unknown.isdisjoint(group)]
        if absent := [body for group in groups for body in group if body not in world.members]:
            world.admit(absent)
        return groups

    def _exists(self, key: Key) -> bool:
        bodies = self._world.registry.bodies
        return all(
            body in bodies and bodies[body] is self._owners.get(body) and link + 1 in bodies[body].links
            for body, link in ends_of(key)
        )

    def _write_constraints(self) -> None:
        if self._constraint_ids:
            rows, step = self._world.packed.tables.constraints, float(self._world.clock["step"][0])
            self._constraints.write(self._constraint_ids, rows, step, self._settings["constraint_erp"])
