"""Packs bodies and fluids into the tables of one world.

A new body's rows are appended. Those of a body that leaves stay where they are, emptied so that the kernels
pass over them. When the tables are full or mostly unused, the world is packed anew.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.records import Table, aligned_zeros, concatenated, table
from pybullet_hydro.core.compiler.table_pointer import TablePointer
from pybullet_hydro.core.compiler.units import prepare
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.devices.layout import CARRIAGE, DRIVETRAIN, LINE, DeviceRow
from pybullet_hydro.engine.correction import correct, went_as_forecast
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import DeviceRows, DeviceTables
from pybullet_hydro.engine.packing.fluid_rows import FluidRows
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.foil_fins import set_foil_shares
from pybullet_hydro.engine.packing.growing import GrowingTable, MustRepack, Pool, starts
from pybullet_hydro.engine.packing.hull_mesh import HullMesh
from pybullet_hydro.engine.packing.overlap_rows import OverlapRows
from pybullet_hydro.engine.parallel import SharedStep, shares_of
from pybullet_hydro.engine.report import PART_COMPONENTS, TOTALS
from pybullet_hydro.engine.run import LACKS_FLOW, STEP, run
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, BodyRow, Clock, Output, Sample, Tables
from pybullet_hydro.engine.tables.rows import Constraint, Contact, Coupling, Group, Pair, Row
from pybullet_hydro.fluids.lattice import LATTICE_SIZE
from pybullet_hydro.fluids.layout import HEIGHTS
from pybullet_hydro.forces.layout import OWN_FLOW
from pybullet_hydro.forces.wave_resistance.flow.layout import FlowRow
from pybullet_hydro.wetting.layout import Face, Patch, Points
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.sheets import SHEETS

_ROLE_FEATURES = {LINE: Feature.LINES, DRIVETRAIN: Feature.DRIVETRAINS, CARRIAGE: Feature.CARRIAGE}
# Each table has spare room of at least this share of the bodies' bytes, so that a lone robot or vehicle among
# many plain bodies can be replaced many times between full packings.
_LEAST_SPARE = 1.0 / 32.0
_SLACK = 2**20  # [bytes] that the pools may grow by in any world, however small.
# An emptied row keeps its place among the others, and the readings that a copy of them may be read by.
_KEPT = ("first_link", "first_dof", "first_part", "first_model", "first_device", "first_reading", "links")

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


class _Placed(NamedTuple):
    body: BodyTables
    devices: Sequence[DeviceTables]
    models: int  # How many rows it had then.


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
        size = sum(body.parts.nbytes + body.models.nbytes for body in bodies)
        spare = int(_LEAST_SPARE * size)
        self._own = {name: GrowingTable(each.dtype, spare) for name, each in BodyTables.TABLES.items()}
        self._faces, self._points = Pool(Face.dtype), Pool(Points.dtype)
        self._data, self._reaches = Pool(np.dtype(np.float64), LANES), Pool(np.dtype(np.float64))
        self._devices, self._overlaps, self._fluids = DeviceRows(spare), OverlapRows(), FluidRows(self._data)
        self._placed: dict[int, _Placed] = {}  # By the body's index.
        self._meshes: list[HullMesh] = []  # For each part.
        self._mesh_starts: dict[HullMesh, tuple[int, int]] = {}  # In `faces` and in `points`.
        self._clock, self._readings, self._report_rows = clock, 0, 0
        self._sheets, self._patches = np.zeros((SHEETS, 0)), table(0, Patch)
        self._features, self._slots = Feature.NONE, set[int]()
        self._prepared: tuple[Feature, int] | None = None
        self._shares = np.zeros(0, np.int64)
        self._pool_limit: float = math.inf
        self.step: Callable[[], int] = self._first_step
        self._append(bodies, device_tables, commands)

    def replace(
        self,
        gone: Sequence[int],
        bodies: Sequence[BodyTables],
        device_tables: Sequence[Sequence[DeviceTables]],
        commands: Floats,
    ) -> None:
        """Take out the bodies with these indices, and append others.

        Both ends of a line between bodies must go or come together. Raises `MustRepack`.
        """
        if len(self.tables.bodies) > 2 * (len(self._placed) - len(gone)):
            raise MustRepack
        self._overlaps.remove(gone)
        self._fluids.release(gone)
        for index in gone:
            self._vacate(index)
        self._append(bodies, device_tables, commands)

    @property
    def is_wasteful(self) -> bool:
        """Whether the pools, which keep what bodies have left behind, have grown enough to be packed anew."""
        return self._pool_bytes() > self._pool_limit

    def fill(self, each_set: Sequence[FluidSet], up: str, bodies: Sequence[int] | None = None) -> None:
        """Give these bodies their fluids, or else all, and load or compile the kernels that can be called."""
        tables, fluids = self.tables, self._fluids
        sets = dict(zip(range(len(each_set)) if bodies is None else bodies, each_set, strict=True))
        if len(self._shares) != len(tables.bodies):
            before, self._shares = self._shares, shares_of(tables.bodies, tables.parts)
            for body in np.flatnonzero(before != self._shares[: len(before)]).tolist():
                if (fluid_set := fluids.set_of(body)) is not None:
                    sets.setdefault(body, fluid_set)
            self.step = self._first_step
        fluids.assign(sets, self._shares, up, tables.bodies, tables.parts)
        self.has_heightfields, self.has_functions = bool(fluids.heightfields), bool(fluids.with_functions)
        if (
            self._pointer is None
            or tables.data is not self._data.rows
            or tables.fluids is not fluids.fluids.rows
        ):
            self._point_to(tables._replace(fluids=fluids.fluids.rows, data=self._data.rows))
        if self._pool_limit == math.inf:
            self._pool_limit = 2 * self._pool_bytes() + tables.models.nbytes // 4 + _SLACK
        self._prepare()

    def add_rows(self, **arrays: np.ndarray) -> None:
        """Take on new tables for contacts and constraints, and load or compile their kernels."""
        self._point_to(self.tables._replace(**cast(Any, arrays)))
        self._features |= Feature.ROWS
        self._prepare()
        prepare(correct, Feature.ROWS)

    def went_as_forecast(self) -> bool:
        return went_as_forecast(self._handle)

    def correct(self) -> int:
        return correct(self._handle)

    def evaluate(self, body: int, samples: Table[Sample] | None = None) -> int:
        """Write the report of the body with this index to `output`, and its wet patches to `samples`."""
        pointer = None if samples is None else TablePointer(self.tables._replace(samples=samples))
        while (count := run(body, pointer.handle if pointer else self._handle)) == LACKS_FLOW:
            self.supply_flows()
        return count

    def supply_flows(self) -> None:
        """Give each hull that is under way the solved flows that it asks for."""
        bodies, rows = self.tables.bodies, self.tables.models.view(FlowRow.dtype)
        for index in np.flatnonzero((rows["role"] == OWN_FLOW) & rows["is_lacking"]).tolist():
            body = bodies[int(bodies["first_model"].searchsorted(index, "right")) - 1]
            firsts = self.tables.parts["first_model"][body["first_part"] :][: body["parts"]]
            part = body["first_part"] + firsts.searchsorted(index - body["first_model"], "right") - 1
            self._meshes[part].flows.supply(rows[index])

    def boats_for(self, body: int) -> list[int]:
        """Return the ids of the open boats in which the body with this index may lie."""
        tables, boats = self.tables, set[int]()
        for row in tables.inner_hulls[np.flatnonzero(tables.inner_hulls["body"] == body)]:
            boats.update(
                tables.outer_hulls["body"][tables.outer_lists[row["first_outer"] :][: row["outers"]]]
            )
        return [int(tables.links["bullet_id"][tables.bodies["first_link"][k], 0]) for k in boats - {body}]

    def dry_heights(self, fall: float, bodies: list[int]) -> Floats:
        """Return, for each body, a height above which it stays dry even if it falls this far; or infinity."""
        rows = self.tables.bodies
        is_plain = (rows["links"][bodies] == 1) & (rows["devices"][bodies] == 0)
        if fall == math.inf:
            return np.full(len(bodies), math.inf)
        return np.where(is_plain, self.clear_heights(bodies) + fall, math.inf)

    def clear_heights(self, bodies: list[int] | slice = slice(None)) -> Floats:
        """Return, for each body, a height above which a link's centre of mass keeps that link dry."""
        firsts, counts = (self.tables.bodies[name][bodies] for name in ("first_fluid", "fluids"))
        fluids, top = self.tables.fluids, np.full(len(counts), -math.inf)
        for k in range(counts.max(initial=0)):
            has = counts > k
            own = firsts[has] + k
            highest = np.where(fluids["surface"][own] == HEIGHTS, math.inf, fluids["highest"][own])
            top[has] = np.maximum(top[has], highest)
        return top + self._reaches.rows[bodies]

    def refresh_heights(self) -> bool:
        """Take in updated heightfields. Return whether one now has much finer features than before."""
        return self._fluids.refresh_heights()

    def sample_currents(self, only: int | None = None) -> None:
        """Call the user's current functions around every part, or one body's, at the poses just read."""
        if self.has_functions:
            self._fluids.sample_currents(self.tables, only)

    def _append(
        self, bodies: Sequence[BodyTables], device_tables: Sequence[Sequence[DeviceTables]], commands: Floats
    ) -> None:
        first = len(self._own["row"].rows)
        rows, parts = self._append_own_rows(bodies)
        devices = self._devices.add(bodies, device_tables, first, commands)
        for index, (body, own) in enumerate(zip(bodies, device_tables, strict=True), start=first):
            self._placed[index] = _Placed(body, own, len(body.models))
            set_foil_shares(body, own)
        self._overlaps.add(bodies, first)
        self._slots.update(*(devices[f"{stage}_kernel"].tolist() for stage in ("command", "apply")))
        self._features |= _features_of(rows, parts, devices)
        self._make_room_for(bodies, parts)
        everyone, links, dofs, all_parts, models = (each.rows for each in self._own.values())
        self.tables = Tables(
            self._clock, everyone, links, dofs, all_parts, models, self._faces.rows, self._points.rows,
            self._fluids.fluids.rows, self._data.rows,
            readings=np.zeros(self._readings),
            output=table(max(len(links), self._report_rows), Output),
            scratch=table(1, Scratch), sheets=self._sheets, patches=self._patches,
            samples=table(0, Sample), commands=commands, coupling=table(1, Coupling),
            **(_NO_ROWS | self._devices.tables | self._overlaps.tables),
        )  # fmt: skip
        self._pointer: TablePointer | None = None
        if len(self.tables.inner_hulls):
            self._features |= Feature.OVERLAPS
        # Which bodies need the water in each of PyBullet's own substeps.
        self.is_jointed = (everyone["sensed_sets"] > 0) | ~everyone["has_only_dummies"]
        self.has_jointed = bool(self.is_jointed.any())

    def _append_own_rows(self, bodies: Sequence[BodyTables]) -> tuple[Table[BodyRow], Table[Part]]:
        """Make the bodies' tables into views of the world's. Return their rows and their parts."""
        firsts, counts = {}, {}
        for name, joined in self._own.items():
            own = [getattr(body, name) for body in bodies]
            firsts[name], counts[name] = joined.extend(own), list(map(len, own))
            start = firsts[name]
            for body, count in zip(bodies, counts[name], strict=True):
                setattr(body, name, joined.rows[start : (start := start + count)])
        rows, parts, models = (self._own[name].rows[firsts[name] :] for name in ("row", "parts", "models"))
        for name in ("link", "dof", "part", "model"):
            rows[f"first_{name}"] = starts(counts[f"{name}s"], firsts[f"{name}s"])
        rows["links"], rows["dofs"], rows["parts"] = counts["links"], counts["dofs"], counts["parts"]
        readings = READINGS_PER_LINK * rows["links"] + 2 * (rows["dofs"] - 6)
        rows["first_reading"] = starts(readings, self._readings)
        self._readings += int(readings.sum())
        parts["lattice_size"] = LATTICE_SIZE
        self._append_meshes([mesh for body in bodies for mesh in body.meshes], parts)
        each_row = [arrays for body in bodies for arrays in body.model_tables]
        is_used = np.arange(models["tables"].shape[1]) < np.array(list(map(len, each_row)), np.int64)[:, None]
        models["tables"][is_used] = self._data.starts_of([array for each in each_row for array in each])
        self._slots.update(*(models[f"{stage}_kernel"].tolist() for stage in ("patch", "added_mass", "hull")))
        reaches, owners = np.zeros(len(rows)), np.repeat(np.arange(len(rows)), rows["parts"])
        np.maximum.at(reaches, owners, parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1))
        self._reaches.extend([reaches])
        return rows, parts

    def _append_meshes(self, used: list[HullMesh], parts: Table[Part]) -> None:
        new = [mesh for mesh in dict.fromkeys(used) if mesh not in self._mesh_starts]
        if new:
            first = self._faces.extend([mesh.faces for mesh in new])
            self._faces.rows["serial"][first:] = 1 + np.arange(first, len(self._faces.rows))
            faces = starts([len(mesh.faces) for mesh in new], first)
            first = self._points.extend([each for mesh in new for each in mesh.points])
            points = starts([sum(map(len, mesh.points)) for mesh in new], first)
            self._mesh_starts.update(zip(new, zip(faces.tolist(), points.tolist(), strict=True), strict=True))
        for k, name in enumerate(("first_face", "first_point")):
            parts[name] = [self._mesh_starts[mesh][k] for mesh in used]
        self._meshes += used

    def _make_room_for(self, bodies: Sequence[BodyTables], parts: Table[Part]) -> None:
        """Enlarge the scratch tables, if these need more than any before them."""
        blocks = int(parts["faces"].max(initial=0))
        width = max(3 * blocks, parts["points"].max(initial=0), parts["rim_points"].max(initial=0), 1) * LANES
        if width > self._sheets.shape[1]:
            self._sheets = aligned_zeros(SHEETS * width, np.dtype(np.float64)).reshape(SHEETS, width)
        if 2 * blocks > len(self._patches):
            self._patches = table(2 * blocks, Patch)
        needs = (TOTALS + len(PART_COMPONENTS) * len(body.parts) + len(body.models) for body in bodies)
        self._report_rows = max(self._report_rows, max(needs, default=0))

    def _vacate(self, index: int) -> None:
        """Give a body and its devices copies of their rows, and empty the world's."""
        (body, devices, models), tables = self._placed.pop(index), self.tables
        for name in BodyTables.TABLES:
            setattr(body, name, concatenated([getattr(body, name)]))
        row, kept = tables.bodies[index : index + 1], body.row[0]
        self._devices.remove(devices, kept["first_device"])
        tables.models[kept["first_model"] :][:models].view(np.uint8)[:] = 0
        tables.parts["faces"][kept["first_part"] :][: kept["parts"]] = 0
        row.view(np.uint8)[:] = 0
        for name in _KEPT:
            row[name] = kept[name]
        row["has_only_dummies"] = True

    def _pool_bytes(self) -> int:
        pools = self._faces, self._points, self._data, self._fluids.fluids, self._devices.numbers
        return sum(each.rows.nbytes for each in (*pools, self._overlaps.voxels, self._overlaps.distances))

    def _point_to(self, tables: Tables) -> None:
        self.tables, self._pointer, self.step = tables, TablePointer(tables), self._first_step
        self._handle = self._pointer.handle

    def _prepare(self) -> None:
        features = self._features | self._fluids.features
        if self._clock["bullet_substeps"][0] > 1:
            features |= Feature.BULLET_SUBSTEPS
        if (features, len(self._slots)) != self._prepared:
            prepare(run, features, self._slots)
            self._prepared = features, len(self._slots)

    def _first_step(self) -> int:
        """Later steps go straight to the machine code, past numba's check of the types."""
        count, signatures = run(STEP, self._handle), getattr(run, "signatures", [])
        compiled = cast(Any, run).get_overload(signatures[0]) if len(signatures) == 1 else run
        self.step = functools.partial(compiled, STEP, self._handle)
        if self._shares.any():
            self.step = SharedStep(self.tables, self._shares, compiled, self._handle)
        return count


def _features_of(bodies: Table[BodyRow], parts: Table[Part], devices: Table[DeviceRow]) -> Feature:
    features = Feature.JOINTS if (bodies["links"] > 1).any() else Feature.NONE
    if bodies["sensed_sets"].any():
        features |= Feature.SENSORS
    if parts["rim_points"].any():
        features |= Feature.SAMPLED_FLUID
    for role in set(devices["role"].tolist()):
        features |= Feature.DEVICES | _ROLE_FEATURES.get(role, Feature.NONE)
    return features
