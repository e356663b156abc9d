"""Several fluids in one table and one pool, as the kernels read them."""

from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table, aligned_zeros, table
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.water import Water, refresh, revision

__all__ = ["pack", "refresh", "revision"]

_PADDING = np.zeros(LANES)  # Keeps each fluid on a cache line, for the rows of lanes that `focus` writes.


def pack(fluids: Sequence[Water | Air], up: str) -> tuple[Table[Fluid], Floats]:
    """Return a fresh row for each fluid, and the fresh pool into which the rows point.

    A block holds no offsets but from its own start, so moving one changes only its row's `surface_start`
    and `flow_start`.
    """
    rows, blocks, starts, size = table(len(fluids), Fluid), [np.zeros(0)], [], 0
    raw = rows.view(np.uint8).reshape(len(fluids), rows.itemsize)  # Ten times quicker than field by field.
    for index, fluid in enumerate(fluids):
        row, block = fluid._packed(up)
        raw[index] = row.view(np.uint8)
        blocks += [block, _PADDING[: -block.size % LANES]]
        starts.append(size)
        size += block.size + blocks[-1].size
    for name in ("surface_start", "flow_start"):
        rows[name] += np.array(starts, np.int64)
    return rows, np.concatenate(blocks, out=aligned_zeros(size, _PADDING.dtype))
