"""Keeps the engine's contacts and constraints in line with PyBullet's, before and after each step."""

import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.coupling.constraints import Constraints, key_of
from pybullet_hydro.bullet.coupling.pairs import WORLD, Key, groups_of, material_of
from pybullet_hydro.bullet.coupling.write_back import write_back
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.state_reader import Reader
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.compiler.records import Table, concatenated, table
from pybullet_hydro.engine.packing.world import PackedWorld
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK
from pybullet_hydro.engine.tables.rows import Constraint, Contact, Group, JointRange, Pair, Row

Point: TypeAlias = tuple[Any, ...]  # From `getContactPoints`.

_CONTACT = struct.Struct("2q19d8x")  # A `Contact`.
_LINK = struct.Struct(f"{READINGS_PER_LINK}d")
_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, *(0.0,) * 6)
_MOST_CONSTRAINT_ROWS, _ROWS_PER_JOINT = 6, 2
# PyBullet's defaults, by the names of `setPhysicsEngineParameter` and of `Coupling`.
SOLVER_SETTINGS = {
    "erp": ("constraint_erp", 0.2),
    "contactERP": ("contact_erp", 0.08),
    "contactSlop": ("slop", 1e-5),
    "restitutionVelocityThreshold": ("least_bounce", 0.2),
}


class Coupler:
    """Groups are formed from the contacts that a step has had, and serve its correction and the next step.

    A group holds a body that the engine drives, and all that can move and is joined to it. Others are left to PyBullet.
    """

    def __init__(self, world: World) -> None:
        self._world, self._client = world, world.client
        self._constraints = Constraints(world.client)
        self.settings = dict(SOLVER_SETTINGS.values())
        self.is_active = False  # There is a group.
        self._packed: PackedWorld | None = None  # That for which the groups were formed.
        self._touching: set[Key] = set()
        self._seeds = b""  # A flag for each body that we drive, or that has yet to take a step.
        self._former: set[int] = set()  # Bodies that had rows in the last step, though they have none now.
        self._joined: set[int] = set()  # Those that have.
        self._pairs: dict[Key, int] = {}  # Of the groups, by their rows.
        self._constraint_ids: list[int] = []  # Of the groups.
        self._contacts, self._contact_count = table(0, Contact), 0
        self._anchors: list[tuple[int, int]] = []
        self._jointed: list[tuple[TrackedBody, list[int], list[int]]] = []  # With its joints, and their dofs.
        self._reader: Reader | None = None
        self._materials: dict[Key, tuple[float, ...]] = {}
        self._is_stale = False

    def before_step(self) -> None:
        """Call it when the readings are those of the step's start."""
        if not (
            self.is_active or self._constraints.infos or self._is_stale or p.getNumConstraints(self._client)
        ):
            return
        is_new, joined = self._constraints.read(), self._joined
        if (
            is_new
            or self._is_stale
            or self._world.packed is not self._packed
            or (self._seeds != self._find_seeds())
        ):
            self._form_groups()
            if self._reader is not None and not self._joined <= joined:  # Some may have been passed over.
                self._reader.read()
        if self.is_active:
            self._read_anchors()
            self._write_constraints()

    def after_step(self) -> None:
        world = self._world
        if not (self.is_active or (world.may_touch and world.exchange.is_driving)):
            return
        points = p.getContactPoints(-1, -1, -2, -2, self._client)
        if not (points or self.is_active or self._constraints.infos):
            return
        touching, joined = {point[1:5] for point in points}, self._joined
        if (
            touching != self._touching
            or self._former
            or self._seeds != self._find_seeds()
            or world.packed is not self._packed
        ):
            self._touching, self._contact_count = touching, 0
            self._form_groups(joined)
            if self.is_active and not self._joined <= joined:
                self._write_constraints()
        if not self.is_active or self._reader is None:
            return
        self._write_contacts(points)
        tables, step = world.packed.tables, float(world.clock["last_step"][0])
        self._reader.read()
        self._read_anchors()
        self._constraints.read_forces(self._constraint_ids, tables.constraints, step)
        for tracked, joints, dofs in self._jointed:
            tables.joint_ranges["position"][dofs] = [
                each[0] for each in p.getJointStates(tracked.body, joints, self._client)
            ]
        if count := world.packed.correct():
            bodies = list(world.members)
            for index in tables.output["bullet_id"][:count, 0].tolist():
                write_back(world, world.registry.bodies[bodies[index]])

    def forget_materials(self) -> None:
        if self._materials:
            self._materials, self._is_stale = {}, True

    def forecast(self) -> dict[str, np.ndarray]:
        """Return the contacts that the next step counts on, for a `SavedState`."""
        contacts, keys = (
            self._contacts[: self._contact_count],
            np.array(list(self._pairs), np.int64).reshape(-1, 4),
        )
        contacts = contacts[contacts["is_forecast"] != 0]
        return {"links": keys[contacts["pair"]]} | {name: contacts[name].copy() for name in FORECAST_FIELDS}

    def set_forecast(self, keys: Sequence[Key], contacts: Table[Contact]) -> None:
        self._pairs = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        self._touching, self._contacts, self._contact_count = set(keys), contacts, len(contacts)
        contacts["pair"], contacts["is_forecast"] = [self._pairs[key] for key in keys], 1
        self._packed, self._is_stale = None, self._is_stale or self.is_active or bool(keys)

    def _find_seeds(self) -> bytes:
        rows = self._world.packed.tables.bodies
        return ((rows["phase"] != DRY) | rows["is_reset"]).tobytes()

    def _form_groups(self, former: set[int] | None = None) -> None:
        """`former` bodies had rows in the step just taken, so they need a correction even if they now have none."""
        world, bodies, infos = self._world, self._world.registry.bodies, self._constraints.infos
        if world.packed is not self._packed:  # Bodies may have gone, and others have taken their ids.
            self._materials = {}
            self._touching = {
                key for key in self._touching if all(_has_link(world, *end) for end in _ends(key))
            }
        keys = sorted(self._touching | {key_of(info) for info in infos.values()})
        movable = {body for key in keys for body in key[:2] if body in bodies and bodies[body].can_move} | (
            former or set()
        )
        self._seeds, self._is_stale = self._find_seeds(), False
        seeds = [body for body in movable if body in world.members and self._seeds[world.members[body]]]
        groups = groups_of(keys, movable, seeds) if not world.registry.has_soft_bodies else []
        unknown = {
            body
            for info in infos.values()
            if not self._constraints.is_known(info)
            for body in key_of(info)[:2]
        }
        groups = [group for group in groups if self._can_solve(group, unknown)]
        world.has_rows = bool(groups)
        groups = groups if world.clock["bullet_substeps"][0] == 1 else []
        place = {body: index for index, group in enumerate(groups) for body in group}
        keys = [key for key in keys if key[0] in place or key[1] in place]
        self._keep_contacts_of(keys)
        self._constraint_ids = [each for each, info in infos.items() if key_of(info) in self._pairs]
        self._joined = {body for key in keys for body in key[:2] if body in place}
        self._former, self.is_active = place.keys() - self._joined, bool(groups)
        world.exchange.reader.never_pass_over = self._joined
        self._reader = world.exchange.reader.of_some(place) if groups else None
        if groups:
            self._write_groups(groups, place)
        world.packed.tables.coupling["groups"], self._packed = len(groups), world.packed

    def _can_solve(self, group: list[int], unknown: set[int]) -> bool:
        """A body that the water has no rows for gets them, from the next step on."""
        world, is_ready = self._world, True
        for tracked in map(world.registry.bodies.__getitem__, group):
            if tracked.body in unknown or tracked.has_planar_joint:
                return False
            if tracked.body not in world.members:
                tracked.is_asked_for, is_ready, self._is_stale = True, False, True
                world.repack()
        return is_ready

    def _keep_contacts_of(self, keys: list[Key]) -> None:
        """Number the pairs anew, and drop the forecast contacts of any others."""
        before, self._pairs = self._pairs, {key: index for index, key in enumerate(keys)}
        if self._contact_count:
            contacts = self._contacts[: self._contact_count]
            contacts["pair"] = np.array([self._pairs.get(key, -1) for key in before])[contacts["pair"]]
            kept = contacts[contacts["pair"] >= 0]
            contacts[: len(kept)], self._contact_count = kept, len(kept)

    def _write_groups(self, groups: list[list[int]], place: dict[int, int]) -> None:
        world = self._world
        anchors: dict[tuple[int, int], int] = {}
        rows = []
        for key in self._pairs:
            ends = [
                (world.members[body], link + 1)
                if body in place
                else (-1, anchors.setdefault((body, link), len(anchors)))
                for body, link in _ends(key)
            ]
            if key not in self._materials and key in self._touching:
                self._materials[key] = material_of(self._client, key)
            rows.append(
                (
                    place.get(key[0], place.get(key[1])),
                    *zip(*ends, strict=True),
                    *self._materials.get(key, (0.0,) * 4),
                )
            )
        self._anchors, self._materials = (
            list(anchors),
            {key: each for key, each in self._materials.items() if key in self._pairs},
        )
        self._place = place
        self._make_room(self._contact_count)
        tables, sizes = world.packed.tables, [len(group) for group in groups]
        for name, column in zip(
            ("group", "body", "link", "friction", "restitution", "stiffness", "damping"),
            zip(*rows, strict=True),
            strict=False,
        ):
            tables.pairs[name][: len(rows)] = column
        tables.groups["members"][: len(groups)], tables.groups["first_member"][: len(groups)] = (
            sizes,
            np.cumsum(sizes) - sizes,
        )
        tables.members[: len(place)] = [world.members[body] for body in place]
        infos = self._constraints.infos
        tables.constraints["pair"][: len(self._constraint_ids)] = [
            self._pairs[key_of(infos[each])] for each in self._constraint_ids
        ]
        tables.coupling["constraints"], tables.coupling["contacts"] = (
            len(self._constraint_ids),
            self._contact_count,
        )
        for name, value in self.settings.items():
            tables.coupling[name] = value
        self._jointed = []
        for tracked in (world.registry.bodies[body] for body in place):
            if ranges := tracked.joint_ranges:
                assert tracked.tables is not None
                dofs = (
                    tracked.tables.row["first_dof"][0]
                    + tracked.tables.links["first_dof"][[joint + 1 for joint in ranges]]
                ).tolist()
                tables.joint_ranges["lower"][dofs], tables.joint_ranges["upper"][dofs] = zip(
                    *ranges.values(), strict=True
                )
                self._jointed.append((tracked, list(ranges), dofs))

    def _make_room(self, contacts: int) -> None:
        """Give the engine tables that hold the groups with so many contacts. They grow to twice the need."""
        packed, members = self._world.packed, [self._world.members[body] for body in self._place]
        tables, dofs = packed.tables, packed.tables.bodies["dofs"][members]
        rows = (
            3 * contacts
            + _MOST_CONSTRAINT_ROWS * len(self._constraint_ids)
            + _ROWS_PER_JOINT * int((dofs - 6).sum())
        )
        if len(self._contacts) < contacts:
            self._contacts = concatenated(
                [self._contacts, table(2 * contacts - len(self._contacts), Contact)]
            )
        new: dict[str, np.ndarray] = {} if tables.contacts is self._contacts else {"contacts": self._contacts}
        counts = (
            ("pairs", Pair, len(self._pairs)),
            ("constraints", Constraint, len(self._constraint_ids)),
            ("groups", Group, len(members)),
        )
        new |= {
            name: table(2 * count, record)
            for name, record, count in counts
            if len(getattr(tables, name)) < count
        }
        if len(tables.anchors) < len(self._anchors):
            new["anchors"] = np.zeros((2 * len(self._anchors), READINGS_PER_LINK))
        if len(tables.rows) < rows or tables.mobilities.shape[1] < dofs.max():
            rows, width = max(2 * rows, len(tables.rows)), max(int(dofs.max()), tables.mobilities.shape[1])
            new |= {
                "rows": table(rows, Row),
                "jacobians": np.zeros((4 * rows, width)),
                "mobilities": np.zeros((len(tables.dofs), width)),
            }
        if not len(tables.members):
            new |= {
                "members": np.zeros(len(tables.bodies), np.int64),
                "velocities": np.zeros((2, len(tables.dofs))),
                "joint_ranges": table(len(tables.dofs), JointRange),
            }
            new["joint_ranges"]["lower"] = 1.0
        if new:
            packed.add_rows(**new)
        self._room = min(
            len(self._contacts),
            contacts
            + (
                len(packed.tables.rows)
                - 3 * contacts
                - _MOST_CONSTRAINT_ROWS * len(self._constraint_ids)
                - _ROWS_PER_JOINT * int((dofs - 6).sum())
            )
            // 3,
        )

    def _write_contacts(self, points: Sequence[Point]) -> None:
        pairs = self._pairs
        if len(self._touching) > len(pairs) or not self._touching <= pairs.keys():
            points = [point for point in points if point[1:5] in pairs]
        if len(points) > self._room:
            self._make_room(len(points))
        raw, write, start = self._contacts.view(np.uint8).data, _CONTACT.pack_into, 0
        for (
            _,
            a,
            b,
            link_a,
            link_b,
            on_a,
            on_b,
            normal,
            distance,
            force,
            first,
            along,
            second,
            across,
        ) in points:
            write(
                raw,
                start,
                pairs[a, b, link_a, link_b],
                0,
                *on_a,
                *on_b,
                *normal,
                distance,
                force,
                first,
                second,
                *along,
                *across,
            )
            start += _CONTACT.size
        self._world.packed.tables.coupling["contacts"] = self._contact_count = len(points)

    def _write_constraints(self) -> None:
        if self._constraint_ids:
            rows, step = self._world.packed.tables.constraints, float(self._world.clock["step"][0])
            self._constraints.write(self._constraint_ids, rows, step, self.settings["constraint_erp"])

    def _read_anchors(self) -> None:
        client, raw = self._client, self._world.packed.tables.anchors.reshape(-1).view(np.uint8).data
        for index, (body, link) in enumerate(self._anchors):
            if body == WORLD:
                numbers: Sequence[float] = _ORIGIN
            elif link < 0:
                (position, orientation), (velocity, spin) = (
                    p.getBasePositionAndOrientation(body, client),
                    p.getBaseVelocity(body, client),
                )
                numbers = (*position, *orientation, *velocity, *spin)
            else:
                state = p.getLinkState(body, link, 1, 1, client)
                numbers = (*state[0], *state[1], *state[6], *state[7])
            _LINK.pack_into(raw, index * _LINK.size, *numbers)


FORECAST_FIELDS = ("points", "normal", "distance", "forces", "tangents")


def _ends(key: Key) -> tuple[tuple[int, int], tuple[int, int]]:
    return (key[0], key[2]), (key[1], key[3])


def _has_link(world: World, body: int, link: int) -> bool:
    return body in world.registry.bodies and link + 1 in world.registry.bodies[body].links
