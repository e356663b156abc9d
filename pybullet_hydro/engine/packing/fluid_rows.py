"""The rows of a world's fluids, which bodies share, and their upkeep before each call."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.growing import Pool
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, BodyRow, Tables
from pybullet_hydro.fluids.features import fluid_features
from pybullet_hydro.fluids.lattice import LATTICE_SIZE, fill_lattices
from pybullet_hydro.fluids.layout import FUNCTION, HEIGHTS, Fluid
from pybullet_hydro.fluids.tables import pack, refresh, revision
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.wetting.part import Part


@dataclass(eq=False)
class _Block:
    """One copy of a set's rows and numbers."""

    fluid_set: FluidSet
    copy: int
    first: int  # In `fluids`.
    data: slice
    functions: list[int]  # The fluids of the set whose current is a function.
    users: int = field(default=0, init=False)


class FluidRows:
    """Space that no body uses any more goes to the next fluids of the same size."""

    def __init__(self, data: Pool) -> None:
        self.fluids, self._data, self._up = Pool(Fluid.dtype), data, "z"
        self.features = Feature.NONE
        self.heightfields: dict[int, tuple[Water, object]] = {}  # By row, each with its revision.
        self.with_functions: dict[_Block, None] = {}
        self._blocks: dict[tuple[FluidSet, int], _Block] = {}
        self._held: dict[int, _Block] = {}  # By body, as are the lattices.
        self._lattices: dict[int, slice] = {}
        self._free_rows: defaultdict[int, list[int]] = defaultdict(list)  # Starts, by length.
        self._free_data: defaultdict[int, list[int]] = defaultdict(list)

    def set_of(self, body: int) -> FluidSet | None:
        return self._held[body].fluid_set if body in self._held else None

    def assign(
        self, sets: dict[int, FluidSet], shares: np.ndarray, up: str, rows: Table[BodyRow], parts: Table[Part]
    ) -> None:
        """Give these bodies their fluids. Each thread has its own copy of waves, since bodies write to it."""
        self._up, changes = up, {}
        for (body, fluid_set), share in zip(sets.items(), shares[list(sets)].tolist(), strict=True):
            key = fluid_set, share if share and fluid_set.has_waves else 0
            if body not in self._held or self._held[body] is not self._blocks.get(key):
                changes[body] = key
        self.release(list(changes))
        for body, key in changes.items():
            block = self._held[body] = self._blocks.get(key) or self._new_block(*key)
            block.users += 1
            if block.functions:
                own, each = parts[rows[body]["first_part"] :][: rows[body]["parts"]], len(block.functions)
                size = LATTICE_SIZE * each * len(own)
                self._lattices[body] = self._stored(np.zeros(size + -size % LANES))
                own["lattice"] = self._lattices[body].start + LATTICE_SIZE * each * np.arange(len(own))
        bodies, blocks = list(changes), [self._held[body] for body in changes]
        rows["first_fluid"][bodies] = [block.first for block in blocks]
        rows["fluids"][bodies] = [len(block.fluid_set.fluids) for block in blocks]
        rows["has_own_clock"][bodies] = [block.fluid_set.has_own_clock for block in blocks]

    def release(self, bodies: Sequence[int]) -> None:
        vars(self).pop("_bodies_in", None)
        for body in bodies:
            if body in self._lattices:
                self._free(self._lattices.pop(body))
            if (block := self._held.pop(body, None)) is not None:
                block.users -= 1
                if not block.users:
                    self._drop(block)

    def refresh_heights(self) -> bool:
        """Take in updated heightfields. Return whether one now has much finer features than before."""
        is_finer = False
        for index, (water, seen) in self.heightfields.items():
            if (latest := revision(water)) != seen:
                row = self.fluids.rows[index]
                before = row["feature_length"]
                refresh(water, row, self._data.rows)
                self.heightfields[index] = water, latest
                is_finer = is_finer or row["feature_length"] < 0.5 * before
                row["feature_length"] = before  # The length for which the hulls were subdivided.
        return is_finer

    def sample_currents(self, tables: Tables, only: int | None) -> None:
        """Call the user's current functions around every part, or one body's, at the poses just read."""
        chosen = self._bodies_in if only is None else {self._held[only]: np.array([only])}
        for block, bodies in chosen.items():
            counts = tables.bodies["parts"][bodies]
            if not (block.functions and counts.any()):
                continue
            owners, ends = np.repeat(bodies, counts), np.cumsum(counts)
            inside = np.repeat(tables.bodies["first_part"][bodies] + counts - ends, counts) + np.arange(
                ends[-1]
            )
            link, radius, mount, lattice = (
                tables.parts[name][inside] for name in ("link", "radius", "mount_position", "lattice")
            )
            first = tables.bodies["first_reading"][owners] + READINGS_PER_LINK * link
            centers = tables.readings[first[:, None] + ([2, 0, 1] if self._up == "y" else [0, 1, 2])]
            if not np.isfinite(centers).all():
                continue  # The step itself names the body.
            radii, row = radius + np.linalg.norm(mount, axis=1), tables.bodies[int(owners[0])]
            time = row["own_time"] if row["has_own_clock"] else tables.clock["time"][0]
            for k, index in enumerate(block.functions):
                lattices, water = np.empty((len(inside), LATTICE_SIZE)), block.fluid_set.fluids[index]
                assert isinstance(water, Water)
                fill_lattices(water, self._up, float(time), centers, radii, lattices)
                tables.data[lattice[:, None] + k * LATTICE_SIZE + np.arange(LATTICE_SIZE)] = lattices

    @functools.cached_property
    def _bodies_in(self) -> dict[_Block, np.ndarray]:
        """The bodies in each block that has a function."""
        found = defaultdict(list)
        for body in sorted(self._lattices):
            found[self._held[body]].append(body)
        return {block: np.array(bodies) for block, bodies in found.items()}

    def _new_block(self, fluid_set: FluidSet, copy: int) -> _Block:
        rows, numbers = pack(fluid_set.fluids, self._up)
        data = self._stored(numbers)
        for name in ("surface_start", "flow_start"):
            rows[name] += data.start
        first = _put(self.fluids, self._free_rows[len(rows)], rows)
        functions = np.flatnonzero(rows["flow"] == FUNCTION).tolist()
        block = self._blocks[fluid_set, copy] = _Block(fluid_set, copy, first, data, functions)
        if functions:
            self.with_functions[block] = None
        for index, fluid in enumerate(fluid_set.fluids):
            if isinstance(fluid, Water) and rows["surface"][index] == HEIGHTS:
                self.heightfields[first + index] = fluid, revision(fluid)
        self.features |= fluid_features(rows)
        return block

    def _drop(self, block: _Block) -> None:
        count = len(block.fluid_set.fluids)
        del self._blocks[block.fluid_set, block.copy]
        self.with_functions.pop(block, None)
        for index in range(count):
            self.heightfields.pop(block.first + index, None)
        self._free_rows[count].append(block.first)
        self._free(block.data)

    def _stored(self, numbers: np.ndarray) -> slice:
        start = _put(self._data, self._free_data[len(numbers)], numbers)
        return slice(start, start + len(numbers))

    def _free(self, data: slice) -> None:
        self._free_data[data.stop - data.start].append(data.start)


def _put(pool: Pool, free: list[int], array: np.ndarray) -> int:
    """Copy an array to one of these starts, or else to the pool's end. Return where it begins."""
    if not free:
        return pool.extend([array])
    start = free.pop()
    pool.rows[start : start + len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return start
