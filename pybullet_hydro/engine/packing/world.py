"""Packs bodies and fluids into the tables of one world."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.records import Record, Table, aligned_zeros, concatenated, table
from pybullet_hydro.core.compiler.table_pointer import TablePointer
from pybullet_hydro.core.compiler.units import prepare
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.devices.layout import CARRIAGE, DRIVETRAIN, LINE, DeviceRow
from pybullet_hydro.engine.correction import correct, went_as_forecast
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import DeviceTables, pack_devices, pack_drives, pack_lines
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.foil_fins import set_foil_shares
from pybullet_hydro.engine.packing.overlap_rows import pack_overlaps
from pybullet_hydro.engine.parallel import SharedStep, shares_of
from pybullet_hydro.engine.report import PART_COMPONENTS, TOTALS
from pybullet_hydro.engine.run import LACKS_FLOW, STEP, run
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, BodyRow, Clock, Output, Sample, Tables
from pybullet_hydro.engine.tables.rows import Constraint, Contact, Coupling, Group, Pair, Row
from pybullet_hydro.fluids.features import fluid_features
from pybullet_hydro.fluids.lattice import LATTICE_SIZE, fill_lattices
from pybullet_hydro.fluids.layout import FUNCTION, HEIGHTS
from pybullet_hydro.fluids.tables import pack, refresh, revision
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.forces.layout import OWN_FLOW, ModelRow
from pybullet_hydro.forces.wave_resistance.flow.layout import FlowRow
from pybullet_hydro.wetting.layout import Face, Patch, Points
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.sheets import SHEETS

_ROLE_FEATURES = {LINE: Feature.LINES, DRIVETRAIN: Feature.DRIVETRAINS, CARRIAGE: Feature.CARRIAGE}

# Until a contact or a constraint needs them.
_NO_ROWS: dict[str, Any] = {
    "pairs": table(0, Pair),
    "contacts": table(0, Contact),
    "constraints": table(0, Constraint),
    "groups": table(0, Group),
    "members": np.zeros(0, np.int64),
    "rows": table(0, Row),
    **dict.fromkeys(("anchors", "jacobians", "mobilities", "velocities"), np.zeros((0, 0))),
}


class PackedWorld:
    """A world's arrays, and the upkeep that its fluids need before each call. `fill` gives it the fluids."""

    def __init__(
        self,
        clock: Table[Clock],
        bodies: Sequence[BodyTables],
        device_tables: Sequence[Sequence[DeviceTables]],
        commands: Floats,
    ) -> None:
        """`device_tables` are each body's."""
        rows, links, dofs, parts, models = (_gather(bodies, *each) for each in BodyTables.TABLES.items())
        for name, first in (("links", "first_link"), ("dofs", "first_dof"), ("parts", "first_part")):
            rows[name] = [len(getattr(body, name)) for body in bodies]
            rows[first] = _starts(rows[name])
        rows["first_model"] = _starts([len(body.models) for body in bodies])
        readings = READINGS_PER_LINK * rows["links"] + 2 * (rows["dofs"] - 6)
        rows["first_reading"] = _starts(readings)
        faces, points = _gather_meshes(bodies, parts)
        self._meshes = [mesh for body in bodies for mesh in body.meshes]
        devices, device_data = pack_devices(bodies, device_tables)
        for body, own in zip(bodies, device_tables, strict=True):
            set_foil_shares(body, own)
        lines, nodes = pack_lines(device_tables)
        self._owners = np.repeat(np.arange(len(rows)), rows["parts"])
        self._model_tables, self._table_starts = _gather_model_tables(bodies, models)
        blocks = int(parts["faces"].max(initial=0))
        width = max(3 * blocks, parts["points"].max(initial=0), parts["rim_points"].max(initial=0), 1) * LANES
        report_rows = max(
            (TOTALS + len(PART_COMPONENTS) * len(b.parts) + len(b.models) for b in bodies), default=0
        )
        self.tables = Tables(
            clock, rows, links, dofs, parts, models, faces, points, *pack((), "z"),
            readings=np.zeros(readings.sum()),
            output=table(max(len(links), report_rows), Output),
            scratch=table(1, Scratch),
            sheets=aligned_zeros(SHEETS * width, np.dtype(np.float64)).reshape(SHEETS, width),
            patches=table(2 * blocks, Patch),
            samples=table(0, Sample),
            lines=lines, nodes=nodes,
            devices=devices, device_data=device_data, commands=commands,
            drives=pack_drives(bodies, device_tables),
            coupling=table(1, Coupling), **(_NO_ROWS | pack_overlaps(bodies, parts)),
        )  # fmt: skip
        self._fluid_sets: list[FluidSet] = []
        self.step: Callable[[], int] = self._first_step
        self._shares = shares_of(rows, parts)
        kernels = [models[f"{stage}_kernel"] for stage in ("patch", "added_mass", "hull")]
        kernels += [devices[f"{stage}_kernel"] for stage in ("command", "apply")]
        self._slots = set(np.concatenate(kernels).tolist())
        self._features = _features_of(rows, parts, devices)
        if len(self.tables.inner_hulls):
            self._features |= Feature.OVERLAPS
        # Which bodies need the water in each of PyBullet's own substeps.
        self.is_jointed = (rows["sensed_sets"] > 0) | ~rows["has_only_dummies"]
        self.has_jointed = bool(self.is_jointed.any())

    def fill(self, each_set: Sequence[FluidSet], up: str) -> None:
        """Give each body its fluids, and load or compile the kernels that the world can then call."""
        if not (self._fluid_sets and self._overwrite(each_set, up)):
            self._pack_fluids(each_set, up)
        self._prepare()

    def add_rows(self, **arrays: np.ndarray) -> None:
        """Take on new tables for contacts and constraints, and load or compile their kernels."""
        self.tables = self.tables._replace(**cast(Any, arrays))
        self._pointer, self.step = TablePointer(self.tables), self._first_step
        self._features |= Feature.ROWS
        self._prepare()
        prepare(correct, Feature.ROWS)

    def went_as_forecast(self) -> bool:
        return went_as_forecast(self._pointer.handle)

    def correct(self) -> int:
        return correct(self._pointer.handle)

    def _prepare(self) -> None:
        features = self._features | fluid_features(self.tables.fluids)
        if self.tables.clock["bullet_substeps"][0] > 1:
            features |= Feature.BULLET_SUBSTEPS
        prepare(run, features, self._slots)

    def _pack_fluids(self, each_set: Sequence[FluidSet], up: str) -> None:
        self._fluid_sets = list(each_set)
        each_set = _apart(each_set, self._shares.tolist())
        rows, parts, fluid_sets = self.tables.bodies, self.tables.parts, list(dict.fromkeys(each_set))
        firsts = dict(
            zip(
                fluid_sets, _starts([len(fluid_set.fluids) for fluid_set in fluid_sets]).tolist(), strict=True
            )
        )
        self._up, self._fluids = up, [fluid for fluid_set in fluid_sets for fluid in fluid_set.fluids]
        fluids, data = pack(self._fluids, up)
        self._heightfields = {
            index: revision(self._fluids[index])
            for index in np.flatnonzero(fluids["surface"] == HEIGHTS).tolist()
        }
        rows["first_fluid"] = [firsts[fluid_set] for fluid_set in each_set]
        rows["fluids"] = [len(fluid_set.fluids) for fluid_set in each_set]
        rows["has_own_clock"] = [fluid_set.has_own_clock for fluid_set in each_set]
        # For each fluid whose current is a function: the parts in it, and where their lattices begin.
        self._functions: list[tuple[int, np.ndarray, np.ndarray]] = []
        size = len(data)
        self._block_starts = [*fluids["surface_start"].tolist(), size]
        for fluid_set in fluid_sets if (fluids["flow"] == FUNCTION).any() else ():
            own = np.flatnonzero(fluids["flow"][firsts[fluid_set] :][: len(fluid_set.fluids)] == FUNCTION)
            inside = np.flatnonzero(np.array([each is fluid_set for each in each_set])[self._owners])
            parts["lattice"][inside] = starts = size + LATTICE_SIZE * len(own) * np.arange(len(inside))
            self._functions += [
                (firsts[fluid_set] + index, inside, starts + k * LATTICE_SIZE) for k, index in enumerate(own)
            ]
            size += LATTICE_SIZE * len(own) * len(inside)
        parts["lattice_size"] = LATTICE_SIZE
        data = concatenated([data, np.zeros(size - len(data)), *self._model_tables])
        self.tables.models["tables"] = size + self._table_starts
        self.tables = self.tables._replace(fluids=fluids, data=data)
        self._pointer = TablePointer(self.tables)
        self.has_heightfields, self.has_functions = bool(self._heightfields), bool(self._functions)
        self.step = self._first_step

    def _first_step(self) -> int:
        """Later steps go straight to the machine code, past numba's check of the types."""
        count, signatures = run(STEP, self._pointer.handle), getattr(run, "signatures", [])
        compiled = cast(Any, run).get_overload(signatures[0]) if len(signatures) == 1 else run
        self.step = functools.partial(compiled, STEP, self._pointer.handle)
        if self._shares.any():
            self.step = SharedStep(self.tables, self._shares, compiled, self._pointer.handle)
        return count

    def evaluate(self, body: int, samples: Table[Sample] | None = None) -> int:
        """Write the report of the body with this index to `output`, and its wet patches to `samples`."""
        pointer = self._pointer if samples is None else TablePointer(self.tables._replace(samples=samples))
        while (count := run(body, pointer.handle)) == LACKS_FLOW:
            self.supply_flows()
        return count

    def supply_flows(self) -> None:
        """Give each hull that is under way the solved flows that it asks for."""
        rows = self.tables.models.view(FlowRow.dtype)
        firsts = self.tables.bodies["first_model"][self._owners] + self.tables.parts["first_model"]
        for index in np.flatnonzero((rows["role"] == OWN_FLOW) & rows["is_lacking"]).tolist():
            self._meshes[firsts.searchsorted(index, "right") - 1].flows.supply(rows[index])

    def boats_for(self, body: int) -> list[int]:
        """Return the ids of the open boats in which the body with this index may lie."""
        tables, boats = self.tables, set[int]()
        for row in tables.inner_hulls[np.flatnonzero(tables.inner_hulls["body"] == body)]:
            boats.update(
                tables.outer_hulls["body"][tables.outer_lists[row["first_outer"] :][: row["outers"]]]
            )
        return [int(tables.links["bullet_id"][tables.bodies["first_link"][k], 0]) for k in boats - {body}]

    def dry_heights(self, fall: float) -> Floats:
        """Return, for each body, a height above which it stays dry even if it falls this far; or infinity."""
        rows = self.tables.bodies
        return np.where((rows["links"] == 1) & (rows["devices"] == 0), self.clear_heights() + fall, math.inf)

    def clear_heights(self) -> Floats:
        """Return, for each body, a height above which a link's centre of mass keeps that link dry."""
        rows, parts, fluids = self.tables.bodies, self.tables.parts, self.tables.fluids
        reach, top = np.zeros(len(rows)), np.full(len(rows), -math.inf)
        np.maximum.at(reach, self._owners, parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1))
        highest = np.where(fluids["surface"] == HEIGHTS, math.inf, fluids["highest"])
        for k in range(rows["fluids"].max(initial=0)):
            has = rows["fluids"] > k
            top[has] = np.maximum(top[has], highest[rows["first_fluid"][has] + k])
        return top + reach

    def _overwrite(self, each_set: Sequence[FluidSet], up: str) -> bool:
        """Overwrite changed fluids in place, if unshared and of equal size. Return whether all could be."""
        if self.has_heightfields or self.has_functions or up != self._up:
            return False
        for index, (old, fluid_set) in enumerate(zip(self._fluid_sets, each_set, strict=True)):
            if fluid_set is old:
                continue
            row, count = self.tables.bodies[index], len(fluid_set.fluids)
            if count != len(old.fluids) or self._fluid_sets.count(old) > 1 or each_set.count(fluid_set) > 1:
                return False
            first, (fluids, data) = row["first_fluid"], pack(fluid_set.fluids, up)
            start, end = self._block_starts[first], self._block_starts[first + count]
            if len(data) != end - start or HEIGHTS in fluids["surface"] or FUNCTION in fluids["flow"]:
                return False
            for name in ("surface_start", "flow_start"):
                fluids[name] += start
            self.tables.fluids[first : first + count], self.tables.data[start:end] = fluids, data
            self._fluid_sets[index], row["has_own_clock"] = fluid_set, fluid_set.has_own_clock
        return True

    def refresh_heights(self) -> bool:
        """Take in updated heightfields. Return whether one now has much finer features than before."""
        is_finer = False
        for index, seen in self._heightfields.items():
            if (latest := revision(self._fluids[index])) != seen:
                row = self.tables.fluids[index]
                before = row["feature_length"]
                refresh(self._fluids[index], row, self.tables.data)
                self._heightfields[index] = latest
                is_finer = is_finer or row["feature_length"] < 0.5 * before
                row["feature_length"] = before  # The length for which the hulls were subdivided.
        return is_finer

    def sample_currents(self, only: int | None = None) -> None:
        """Call the user's current functions around every part, or one body's, at the poses just read."""
        tables = self.tables
        for index, inside, starts in self._functions:
            chosen = slice(None) if only is None else self._owners[inside] == only
            parts, owners = tables.parts[inside[chosen]], tables.bodies[self._owners[inside[chosen]]]
            if len(parts) == 0:
                continue
            first = owners["first_reading"] + READINGS_PER_LINK * parts["link"]
            centers = tables.readings[first[:, None] + ([2, 0, 1] if self._up == "y" else [0, 1, 2])]
            if not np.isfinite(centers).all():
                continue  # The step itself names the body.
            radii = parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1)
            time = owners["own_time"][0] if owners["has_own_clock"][0] else tables.clock["time"][0]
            lattices, water = np.empty((len(parts), LATTICE_SIZE)), self._fluids[index]
            assert isinstance(water, Water)
            fill_lattices(water, self._up, float(time), centers, radii, lattices)
            tables.data[starts[chosen, None] + np.arange(LATTICE_SIZE)] = lattices


def _features_of(bodies: Table[BodyRow], parts: Table[Part], devices: Table[DeviceRow]) -> Feature:
    features = Feature.JOINTS if (bodies["links"] > 1).any() else Feature.NONE
    if bodies["sensed_sets"].any():
        features |= Feature.SENSORS
    if parts["rim_points"].any():
        features |= Feature.SAMPLED_FLUID
    for role in set(devices["role"].tolist()):
        features |= Feature.DEVICES | _ROLE_FEATURES.get(role, Feature.NONE)
    return features


def _apart(each_set: Sequence[FluidSet], shares: list[int]) -> list[FluidSet]:
    """Give each thread its own copy of fluids with waves, as each body writes its wave series into them."""
    pairs = list(zip(each_set, shares, strict=True))
    copies = {
        (fluid_set, share): replace(fluid_set)
        for fluid_set, share in set(pairs)
        if share and fluid_set.has_waves
    }
    return [copies.get(pair, pair[0]) for pair in pairs]


def _starts(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.cumsum(counts, dtype=np.int64) - np.asarray(counts, np.int64)


def _gather(bodies: Sequence[BodyTables], name: str, record: type[Record]) -> Table[Any]:
    """Join one table of every body, and make the bodies' own into views of the result."""
    own = [getattr(body, name) for body in bodies]
    joined, start = concatenated([table(0, record), *own]), 0
    for body, each in zip(bodies, own, strict=True):
        setattr(body, name, joined[start : (start := start + len(each))])
    return joined


def _gather_model_tables(
    bodies: Sequence[BodyTables], models: Table[ModelRow]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the models' tables, each once however many rows share it, and where each row's begin."""
    pool, known, size, starts = [], {}, 0, np.zeros_like(models["tables"])
    for index, arrays in enumerate(each for body in bodies for each in body.model_tables):
        for k, array in enumerate(arrays):
            if id(array) not in known:
                known[id(array)], size = size, size + array.size
                pool.append(array.ravel())
            starts[index, k] = known[id(array)]
    return pool, starts


def _gather_meshes(bodies: Sequence[BodyTables], parts: Table[Part]) -> tuple[Table[Face], Table[Points]]:
    used = [mesh for body in bodies for mesh in body.meshes]
    meshes = {mesh: index for index, mesh in enumerate(dict.fromkeys(used))}
    which = np.array([meshes[mesh] for mesh in used], np.int64)
    parts["first_face"] = _starts([len(mesh.faces) for mesh in meshes])[which]
    parts["first_point"] = _starts([sum(map(len, mesh.points)) for mesh in meshes])[which]
    faces = concatenated([table(0, Face), *(mesh.faces for mesh in meshes)])
    faces["serial"] = 1 + np.arange(len(faces))
    return faces, concatenated([table(0, Points), *(each for mesh in meshes for each in mesh.points)])
