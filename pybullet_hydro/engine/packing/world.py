"""Packs bodies and fluids into the tables of one world."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.compile_lock import announce_compile
from pybullet_hydro.core.compiler.jit import Table, concatenated, table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import Fitting, pack_devices, pack_drives
from pybullet_hydro.engine.parallel import SharedStep, shares_of
from pybullet_hydro.engine.report import PART_COMPONENTS, TOTALS
from pybullet_hydro.engine.step import run
from pybullet_hydro.engine.tables import records
from pybullet_hydro.engine.tables.pointer import directory_of
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.lattice import LATTICE_SIZE, fill_lattices
from pybullet_hydro.fluids.layout import FUNCTION, HEIGHTS
from pybullet_hydro.fluids.tables import pack, refresh, revision
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.forces.dispatch import MODEL
from pybullet_hydro.wetting.layout import FACE, PATCH, POINTS


@dataclass(frozen=True, eq=False)
class Sea:
    """The fluids that some bodies share, the densest first."""

    fluids: tuple[Water | Air, ...]
    has_own_clock: bool
    feature_length: float  # The finest of their waves and eddies, when this was made.

    @classmethod
    def of(cls, waters: Sequence[Water], air: Air | None, up: str, *, has_own_clock: bool) -> "Sea":
        fluids: tuple[Water | Air, ...] = tuple(sorted(waters, key=lambda water: -water.density))
        fluids += (air,) if air else ()
        return cls(fluids, has_own_clock, float(pack(fluids, up)[0]["feature_length"].min(initial=math.inf)))

    @property
    def has_waves(self) -> bool:
        return any(isinstance(each, Water) and isinstance(each.surface, Waves) for each in self.fluids)


class Packed:
    """A world's arrays, and the upkeep that its fluids need before each call. `fill` gives it the fluids."""

    def __init__(
        self,
        clock: Table,
        bodies: Sequence[BodyTables],
        fittings: Sequence[Sequence[Fitting]],
        commands: Floats,
    ) -> None:
        """`fittings` are each body's."""
        rows, links, axes, parts, models = (
            _gather(bodies, name, dtype)
            for name, dtype in zip(
                BodyTables.TABLES,
                (records.BODY, records.LINK, records.AXIS, records.PART, MODEL),
                strict=True,
            )
        )
        for name, first in (("links", "first_link"), ("axes", "first_axis"), ("parts", "first_part")):
            rows[name] = [len(getattr(body, name)) for body in bodies]
            rows[first] = _starts(rows[name])
        rows["first_model"] = _starts([len(body.models) for body in bodies])
        readings = records.READINGS_PER_LINK * rows["links"] + rows["axes"] - 6
        rows["first_reading"] = _starts(readings)
        faces, points = _gather_forms(bodies, parts)
        devices, device_data = pack_devices(bodies, fittings)
        self._owners = np.repeat(np.arange(len(rows)), rows["parts"])
        self._model_tables, self._table_starts = _gather_model_tables(bodies, models)
        blocks = int(parts["faces"].max(initial=0))
        width = max(3 * blocks, parts["points"].max(initial=0), parts["rim_points"].max(initial=0), 1) * LANES
        report_rows = max(
            (TOTALS + len(PART_COMPONENTS) * len(b.parts) + len(b.models) for b in bodies), default=0
        )
        self.world = records.World(
            clock, rows, links, axes, parts, models, faces, points, *pack((), "z"),
            readings=np.zeros(readings.sum()),
            output=table(max(len(links), report_rows), records.OUTPUT),
            scratch=table(1, records.SCRATCH),
            sheets=table(records.SHEETS * width, np.dtype(np.float64)).reshape(records.SHEETS, width),
            patches=table(2 * blocks, PATCH),
            samples=table(0, records.SAMPLE),
            devices=devices, device_data=device_data, commands=commands, drives=pack_drives(bodies, fittings),
        )  # fmt: skip
        self._seas: list[Sea] = []
        self._shares = shares_of(rows, parts)
        announce_compile(run)

    def fill(self, each_sea: Sequence[Sea], up: str) -> None:
        """Give each body its sea."""
        if self._seas and self._overwrite(each_sea, up):
            return
        self._seas = list(each_sea)
        each_sea = _apart(each_sea, self._shares.tolist())
        rows, parts, seas = self.world.bodies, self.world.parts, list(dict.fromkeys(each_sea))
        firsts = dict(zip(seas, _starts([len(sea.fluids) for sea in seas]).tolist(), strict=True))
        self._up, self._fluids = up, [fluid for sea in seas for fluid in sea.fluids]
        fluids, data = pack(self._fluids, up)
        self._heightfields = {
            index: revision(self._fluids[index])
            for index in np.flatnonzero(fluids["surface"] == HEIGHTS).tolist()
        }
        rows["first_fluid"] = [firsts[sea] for sea in each_sea]
        rows["fluids"] = [len(sea.fluids) for sea in each_sea]
        rows["has_own_clock"] = [sea.has_own_clock for sea in each_sea]
        # For each fluid whose current is a function: the parts in it, and where their lattices begin.
        self._functions: list[tuple[int, np.ndarray, np.ndarray]] = []
        size = len(data)
        self._block_starts = [*fluids["surface_start"].tolist(), size]
        for sea in seas if (fluids["flow"] == FUNCTION).any() else ():
            own = np.flatnonzero(fluids["flow"][firsts[sea] :][: len(sea.fluids)] == FUNCTION)
            inside = np.flatnonzero(np.array([each is sea for each in each_sea])[self._owners])
            parts["lattice"][inside] = starts = size + LATTICE_SIZE * len(own) * np.arange(len(inside))
            self._functions += [
                (firsts[sea] + index, inside, starts + k * LATTICE_SIZE) for k, index in enumerate(own)
            ]
            size += LATTICE_SIZE * len(own) * len(inside)
        parts["lattice_size"] = LATTICE_SIZE
        data = concatenated([data, np.zeros(size - len(data)), *self._model_tables])
        self.world.models["tables"] = size + self._table_starts
        self.world = self.world._replace(fluids=fluids, data=data)
        self._directory = directory_of(self.world)
        self.has_heightfields, self.has_functions = bool(self._heightfields), bool(self._functions)
        self.step: Callable[[], int] = self._first_step

    def _first_step(self) -> int:
        """Later steps go straight to the machine code, past numba's check of the types."""
        count, signatures = run(records.STEP, self._directory.handle), getattr(run, "signatures", [])
        compiled = cast(Any, run).get_overload(signatures[0]) if len(signatures) == 1 else run
        self.step = functools.partial(compiled, records.STEP, self._directory.handle)
        if self._shares.any():
            self.step = SharedStep(self.world, self._shares, compiled, self._directory.handle)
        return count

    def evaluate(self, body: int, samples: Table | None = None) -> int:
        """Write the report of the body with this index to `output`, and its wet patches to `samples`."""
        directory = self._directory if samples is None else directory_of(self.world._replace(samples=samples))
        return run(body, directory.handle)

    def dry_heights(self, fall: float) -> Floats:
        """Return, for each body, a height above which it stays dry even if it falls this far; or infinity."""
        rows, parts, fluids = self.world.bodies, self.world.parts, self.world.fluids
        reach, top = np.zeros(len(rows)), np.full(len(rows), -math.inf)
        np.maximum.at(reach, self._owners, parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1))
        highest = np.where(fluids["surface"] == HEIGHTS, math.inf, fluids["highest"])
        for k in range(rows["fluids"].max(initial=0)):
            has = rows["fluids"] > k
            top[has] = np.maximum(top[has], highest[rows["first_fluid"][has] + k])
        return np.where((rows["links"] == 1) & (rows["devices"] == 0), top + reach + fall, math.inf)

    def _overwrite(self, each_sea: Sequence[Sea], up: str) -> bool:
        """Write new seas over old ones of their size that no body shares. Return whether that did for all."""
        if self.has_heightfields or self.has_functions or up != self._up:
            return False
        for index, (old, sea) in enumerate(zip(self._seas, each_sea, strict=True)):
            if sea is old:
                continue
            row, count = self.world.bodies[index], len(sea.fluids)
            if count != len(old.fluids) or self._seas.count(old) > 1 or each_sea.count(sea) > 1:
                return False
            first, (fluids, data) = row["first_fluid"], pack(sea.fluids, up)
            start, end = self._block_starts[first], self._block_starts[first + count]
            if len(data) != end - start or HEIGHTS in fluids["surface"] or FUNCTION in fluids["flow"]:
                return False
            for name in ("surface_start", "flow_start"):
                fluids[name] += start
            self.world.fluids[first : first + count], self.world.data[start:end] = fluids, data
            self._seas[index], row["has_own_clock"] = sea, sea.has_own_clock
        return True

    def refresh_heights(self) -> bool:
        """Take in updated heightfields. Return whether one now has much finer features than before."""
        is_finer = False
        for index, seen in self._heightfields.items():
            if (latest := revision(self._fluids[index])) != seen:
                row = self.world.fluids[index]
                before = row["feature_length"]
                refresh(self._fluids[index], row, self.world.data)
                self._heightfields[index] = latest
                is_finer = is_finer or row["feature_length"] < 0.5 * before
                row["feature_length"] = before  # That for which the hulls were split.
        return is_finer

    def sample_currents(self, only: int | None = None) -> None:
        """Call the user's current functions around every part, or one body's, at the poses just read."""
        world = self.world
        for index, inside, starts in self._functions:
            chosen = slice(None) if only is None else self._owners[inside] == only
            parts, owners = world.parts[inside[chosen]], world.bodies[self._owners[inside[chosen]]]
            if len(parts) == 0:
                continue
            first = owners["first_reading"] + records.READINGS_PER_LINK * parts["link"]
            centers = world.readings[first[:, None] + ([2, 0, 1] if self._up == "y" else [0, 1, 2])]
            if not np.isfinite(centers).all():
                continue  # The step itself names the body.
            radii = parts["radius"] + np.linalg.norm(parts["mount_position"], axis=1)
            time = owners["own_time"][0] if owners["has_own_clock"][0] else world.clock["time"][0]
            lattices, water = np.empty((len(parts), LATTICE_SIZE)), self._fluids[index]
            assert isinstance(water, Water)
            fill_lattices(water, self._up, float(time), centers, radii, lattices)
            world.data[starts[chosen, None] + np.arange(LATTICE_SIZE)] = lattices


def _apart(each_sea: Sequence[Sea], shares: list[int]) -> list[Sea]:
    """Give each thread a copy of a sea with waves, since a body's series is written among them."""
    pairs = list(zip(each_sea, shares, strict=True))
    copies = {(sea, share): replace(sea) for sea, share in set(pairs) if share and sea.has_waves}
    return [copies.get(pair, pair[0]) for pair in pairs]


def _starts(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.cumsum(counts, dtype=np.int64) - np.asarray(counts, np.int64)


def _gather(bodies: Sequence[BodyTables], name: str, dtype: np.dtype) -> Table:
    """Join one table of every body, and make the bodies' own into views of the result."""
    own = [getattr(body, name) for body in bodies]
    joined, start = concatenated([table(0, dtype), *own]), 0
    for body, each in zip(bodies, own, strict=True):
        setattr(body, name, joined[start : (start := start + len(each))])
    return joined


def _gather_model_tables(bodies: Sequence[BodyTables], models: Table) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the models' tables, each once however many rows share it, and where each row's begin."""
    pool, known, size, starts = [], {}, 0, np.zeros_like(models["tables"])
    for index, tables in enumerate(each for body in bodies for each in body.model_tables):
        for k, array in enumerate(tables):
            if id(array) not in known:
                known[id(array)], size = size, size + array.size
                pool.append(array.ravel())
            starts[index, k] = known[id(array)]
    return pool, starts


def _gather_forms(bodies: Sequence[BodyTables], parts: Table) -> tuple[Table, Table]:
    used = [form for body in bodies for form in body.forms]
    forms = {form: index for index, form in enumerate(dict.fromkeys(used))}
    which = np.array([forms[form] for form in used], np.int64)
    parts["first_face"] = _starts([len(form.faces) for form in forms])[which]
    parts["first_point"] = _starts([sum(map(len, form.points)) for form in forms])[which]
    faces = concatenated([table(0, FACE), *(form.faces for form in forms)])
    faces["serial"] = 1 + np.arange(len(faces))
    return faces, concatenated([table(0, POINTS), *(each for form in forms for each in form.points)])
