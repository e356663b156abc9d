"""One PyBullet body as the plugin tracks it: its shapes, its settings and its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.shapes.colliders import BODY_TYPE, RIGID_BODY
from pybullet_hydro.bullet.shapes.links import read_masses, read_tree
from pybullet_hydro.bullet.shapes.model_registry import loaded_model
from pybullet_hydro.bullet.shapes.read import read_shapes, shape_alone
from pybullet_hydro.bullet.world.radiation import RadiationTables
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.vectors import add, compose, get3, get4, rotate, rotation_of
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.deviation import Deviation
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.hull_groups import PartPlan, hull_sets, plan_parts
from pybullet_hydro.engine.packing.settings import Settings
from pybullet_hydro.engine.packing.tree import Masses, Tree
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.geometry.link_shape import LinkShape
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import quaternion_of

MAX_TRIANGLES = 2000  # Reduction to this many keeps a waterplane's second moment within 3%.
_DEFAULTS, _NO_DRAG = Settings(), Settings(models=())
_NO_READING = (0.0,) * 6


@dataclass(frozen=True)
class BodyConfig:
    """The user's settings for a body. Links are numbered as in the engine, from the base at 0."""

    settings: dict[int, Settings]  # A link that is absent stays dry.
    meshes: dict[int, Solid] = field(default_factory=dict)
    # The hulls that a loaded model's tags describe. Each goes with its link's settings, and stands alone.
    stated: dict[int, Solid] = field(default_factory=dict)
    whole_mesh: bool = False  # The base's mesh stands for all links that were not set by themselves.
    max_triangles: dict[int, int | None] = field(default_factory=dict)
    waters: tuple[Water, ...] | None = None
    air: Air | None = None

    @property
    def fluids(self) -> tuple[tuple[Water, ...] | None, Air | None]:
        return self.waters, self.air

    def adding(self, links: range, link: int | None, settings: Settings, mesh: Solid | None) -> "BodyConfig":
        """Return a copy with new settings, and perhaps a mesh, for one link or for all.

        Settings and meshes equal to the present ones keep their identity, so that the body's rows can be
        kept.
        """
        settings = replace(settings, is_for_body=link is None)
        before = self.settings.get(link or 0)
        settings = before if before is not None and before.says_the_same(settings) else settings
        known = self.meshes.get(link or 0)
        mesh = known if mesh and known and known.key == mesh.key else mesh
        if link is not None:
            chosen = dict(sorted((self.settings | {link: settings}).items()))
            meshes, stated = {link: mesh} if mesh else {}, {k: v for k, v in self.stated.items() if k != link}
            return replace(self, settings=chosen, meshes=self.meshes | meshes, stated=stated)
        added = replace(self, settings=dict.fromkeys(links, settings), stated={})
        return replace(added, meshes={0: mesh}, whole_mesh=True) if mesh else added

    def removing(self, link: int | None) -> "BodyConfig":
        return replace(self, settings={k: each for k, each in self.settings.items() if link not in (None, k)})


class TrackedBody:
    """A known body. Its tree and shapes are read only when needed, since scenery can be slow to probe."""

    def __init__(self, client: int, body: int, *, auto: bool) -> None:
        self.client, self.body = client, body
        self.links = range(p.getNumJoints(body, client) + 1)
        self._masses = read_masses(client, body, len(self.links))
        self.loaded = loaded_model(client, body)
        self.config = BodyConfig(dict.fromkeys(self.links, _DEFAULTS) if auto else {})
        self.config = self.as_stated(self.config) if auto else self.config
        self.shapes: dict[int, LinkShape] = {}
        self.tables: BodyTables | None = None
        self.deviation: Deviation | None = None  # From its design, which new rows keep.
        self.fluid_set: FluidSet | None = None  # Its fluids, as the world last put them together.
        self.radiation = RadiationTables(client, body)
        self.has_callables = False
        self.is_model_checked = False  # For defaults of PyBullet's.
        self.is_asked_for = False  # By `add`, `report` or a contact, so it gets rows even if it cannot move.
        self.sensed: frozenset[int] = frozenset()  # The links whose fixed joint has a force sensor.
        self.is_checked = False  # For a mass that does not fit its shape.
        self.has_been_wet = False
        self.feels_twice: bool | None = None  # Each force, as a rigid body in a deformable world does.
        self._shapes_read: dict[tuple[Any, ...], dict[int, LinkShape]] = {}
        self._links_read: set[int] = set()
        self._link_frames: dict[int, Any] = {}
        self._lone_parts: dict[int, range] = {}
        self._sensed_in_rows: frozenset[int] = frozenset()

    @cached_property
    def tree(self) -> Tree:
        return read_tree(self.client, self.body, self._masses)

    @cached_property
    def is_rigid(self) -> bool:
        """Whether it was made with `useMaximalCoordinates`."""
        return bool(p.getDynamicsInfo(self.body, -1, self.client)[BODY_TYPE] == RIGID_BODY)

    @cached_property
    def fixed_joints(self) -> list[int]:
        """By PyBullet's numbers. A force sensor on any other joint reads the true load unaided."""
        joints = range(len(self.links) - 1)
        return [k for k in joints if p.getJointInfo(self.body, k, self.client)[2] == p.JOINT_FIXED]

    @property
    def masses(self) -> Masses:
        return self._masses

    @property
    def floats_free(self) -> bool:
        return self._masses[0][0] > 0.0

    @cached_property
    def joint_types(self) -> set[int]:
        return {p.getJointInfo(self.body, link - 1, self.client)[2] for link in self.links[1:]}

    @property
    def can_move(self) -> bool:
        return self.floats_free or not self.joint_types <= {p.JOINT_FIXED}

    @property
    def has_only_dummies(self) -> bool:
        return len(self.links) == 1 or self.tables is None or bool(self.tables.row["has_only_dummies"][0])

    @property
    def is_wanted(self) -> bool:
        if self.is_asked_for or ((self.floats_free or self.sensed) and self.config.settings):
            return True
        return any(link and self.tree.can_move(link) for link in self.config.settings)

    def as_stated(self, config: BodyConfig) -> BodyConfig:
        """Return a configuration with the settings that the body's file states, if it states any."""
        if self.loaded is None:
            return config
        if not self.loaded.outfit.hulls:
            fins = [self.loaded.indices[name] + 1 for name in self.loaded.outfit.hinged_fins]
            return replace(config, settings=config.settings | dict.fromkeys(fins, _NO_DRAG))
        hulls = {self.loaded.indices[name] + 1: hull for name, hull in self.loaded.outfit.hulls.items()}
        settings = {link: hulls[link].settings for link in sorted(hulls)}
        return replace(config, settings=settings, stated={link: hulls[link].solid for link in settings})

    def configure(self, config: BodyConfig, feature_length: float) -> bool:
        """Apply a new configuration, and return whether it needed new rows. On an error nothing changes."""
        before, in_old_fluids = (
            self.tables,
            replace(config, waters=self.config.waters, air=self.config.air),
        )
        is_new = before is None or in_old_fluids != self.config
        if is_new:
            shapes = self._read_shapes(config)
            self._require_shapes(config, shapes)
            plans = plan_parts(self.tree, shapes, config.settings)
            if before is not None and before.retune(plans):
                self.config = config
                return False
            tables = self._build(plans, feature_length)
            if before is not None:
                tables.row["own_time"] = before.row["own_time"]
                swamped = _swamped_links(before) if config.meshes == self.config.meshes else set()
                tables.parts["is_swamped"] = [_has_swamped(plan, swamped) for plan in tables.plans]
            self.shapes, self.is_checked = shapes, False
            self.has_callables = any(settings.callables for settings in config.settings.values())
        self.config = config
        return is_new

    def split_for(self, feature_length: float) -> bool:
        """Subdivide the hulls for waves of this length [m] if need be. Return whether the rows are new."""
        before = self.tables
        if before is None:
            return self.configure(self.config, feature_length)
        if before.feature_length == feature_length or before.is_split_for(feature_length):
            before.feature_length = feature_length
            return False
        history = before.state()
        for name, column in self._build(before.plans[: before.stepped], feature_length).state().items():
            column[...] = history[name]
        return True

    def find_sensors(self) -> bool:
        """Return whether a new force sensor shows. PyBullet tells of one only by a reading that is not 0."""
        if not self.fixed_joints:
            return False
        before = self.sensed
        states = p.getJointStates(self.body, self.fixed_joints, self.client)
        for joint, state in zip(self.fixed_joints, states, strict=True):
            if state[2] != _NO_READING:
                self.sensed |= {joint + 1}
        return self.sensed != before

    def serve_sensors(self) -> bool:
        """Mark the parts whose load a force sensor may read. Return whether the rows have changed."""
        tables = self.tables
        if tables is None or self.sensed == self._sensed_in_rows:
            return False
        groups, plans = {self.tree.groups[link] for link in self.sensed}, tables.plans[: tables.stepped]
        sets = [each for each in hull_sets(plans) if self.tree.groups[min(each)] in groups and each != {0}]
        tables.parts["sensed_set"] = 0
        for number, links in enumerate(sets, start=1):
            holders = {index: index for index, plan in enumerate(plans) if plan.members & links}
            for link in sorted(links) if len(links) > 1 else ():
                holder = max(index for index, plan in enumerate(plans) if link in plan.members)
                holders |= dict.fromkeys(self.lone_parts(link), holder)
            tables.parts["sensed_set"][list(holders)] = number
            tables.parts["holder"][list(holders)] = list(holders.values())
        tables.row["sensed_sets"], self._sensed_in_rows = len(sets), self.sensed
        return True

    def reread_masses(self) -> bool:
        """Return whether any mass or inertia has changed. The body must be the one that we know."""
        masses = read_masses(self.client, self.body, len(self.links))
        if masses == self._masses:
            return False
        if "tree" in vars(self):
            self.tree = replace(self.tree, masses=masses)
        if self.tables is not None:
            self.tables.set_masses(self.tree)
        self._masses = masses  # Last, so that all is done again after Ctrl-C.
        return True

    def lone_parts(self, link: int) -> range:
        """Return the parts that hold just this link, for its share. The first call adds them to the rows."""
        assert self.tables is not None
        if link not in self._lone_parts:
            plans = plan_parts(self.tree, self.shapes, self.config.settings, link)
            self._lone_parts[link] = self.tables.append(plans)
        return self._lone_parts[link]

    def link_frame(self, link: int, reading: Floats) -> tuple[Floats, Floats]:
        """Return the position and orientation of a link's own frame, from the reading of its COM frame."""
        if link not in self._link_frames:
            rotation, offset = self.tree.links[link].inertial.inverse()
            self._link_frames[link] = tuple(offset.tolist()), tuple(quaternion_of(rotation).tolist())
        (offset, turn), numbers = self._link_frames[link], reading.tolist()
        position = add(get3(numbers), rotate(rotation_of(get4(numbers[3:])), offset))
        return np.array(position), np.array(compose(get4(numbers[3:]), turn))

    def _build(self, plans: list[PartPlan], feature_length: float) -> BodyTables:
        self.tables, self._lone_parts = BodyTables(self.body, self.tree, plans, feature_length), {}
        self._sensed_in_rows = frozenset()
        if self.deviation is not None:
            self.tables.deviate(self.deviation)
        return self.tables

    def _read_shapes(self, config: BodyConfig) -> dict[int, LinkShape]:
        covered = [k for k, each in config.settings.items() if k and config.whole_mesh and each.is_for_body]
        links = [link for link in config.settings if link not in covered and link not in config.stated]
        if links == [0] and config.whole_mesh:
            return {0: shape_alone(self.client, self.body, config.meshes[0])}
        given = {link - 1: solid for link, solid in config.meshes.items()}
        unread = [link - 1 for link in links if link not in self._links_read]  # So each is warned of once.
        read, used = {} if unread else self._shapes_read, {}
        stated = (link for link in config.settings if link in config.stated)
        shapes = {link: shape_alone(self.client, self.body, config.stated[link], link - 1) for link in stated}
        for link in links:
            limit = config.max_triangles.get(link, MAX_TRIANGLES)
            if (key := (limit, *given.items())) not in read:
                read[key] = read_shapes(
                    self.client, self.body, max_triangles=limit, given=given, checked=unread
                )
                unread = []
            used[key] = read[key]
            if link - 1 in read[key]:
                shapes[link] = read[key][link - 1]
        self._links_read.update(links)
        if used:
            self._shapes_read = used
        return shapes

    def _require_shapes(self, config: BodyConfig, shapes: dict[int, LinkShape]) -> None:
        """Refuse given values with no shape: they scale with its wet share, so would silently do nothing."""
        known, shaped = set(self.config.settings.values()), {config.settings[link] for link in shapes}
        for link, settings in config.settings.items():
            if settings.describes_whole and settings not in shaped and settings not in known:
                subject = f"Body {self.body}" + ("" if settings.is_for_body else f"'s link {link - 1}")
                raise InputError(
                    f"{subject} has no shape of its own, so there is no telling when its volume, damping or "
                    "added mass is under water. Give it one with mesh=; a rough box will do."
                )


def _swamped_links(tables: BodyTables) -> set[int]:
    flags = tables.parts["is_swamped"][: tables.stepped]
    return {link for index in np.flatnonzero(flags) for link in tables.plans[index].members}


def _has_swamped(plan: PartPlan, links: set[int]) -> bool:
    return plan.surface.solid.opening is not None and bool(plan.members & links)
