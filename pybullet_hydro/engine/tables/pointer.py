"""The kind of each of a world's tables, and the one pointer by which they reach the compiled step."""

import numpy as np

from pybullet_hydro.core.compiler.table_pointer import TablePointer, table_accessor
from pybullet_hydro.devices.drivetrain.layout import DRIVE
from pybullet_hydro.devices.layout import DEVICE
from pybullet_hydro.engine.tables.records import (
    AXIS,
    BODY,
    CLOCK,
    LINK,
    OUTPUT,
    PART,
    SAMPLE,
    SCRATCH,
    Tables,
)
from pybullet_hydro.fluids.layout import FLUID
from pybullet_hydro.forces.dispatch import MODEL
from pybullet_hydro.wetting.layout import FACE, PATCH, POINTS

_RECORDS = {
    "clock": CLOCK,
    "bodies": BODY,
    "links": LINK,
    "axes": AXIS,
    "parts": PART,
    "models": MODEL,
    "faces": FACE,
    "points": POINTS,
    "fluids": FLUID,
    "output": OUTPUT,
    "scratch": SCRATCH,
    "patches": PATCH,
    "samples": SAMPLE,
    "devices": DEVICE,
    "drives": DRIVE,
}
_EMPTY = Tables(
    *(np.zeros((0, 0) if name == "sheets" else 0, _RECORDS.get(name, float)) for name in Tables._fields)
)

tables_at = table_accessor(_EMPTY)


def pointer_to(tables: Tables) -> TablePointer[Tables]:
    return TablePointer(tables, _EMPTY)
