"""A record as CSV."""

import csv
import io
import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.files import spreadsheet_text
from pybullet_hydro.recorder.quantities import Quantity


def as_csv(times: Floats, columns: dict[Quantity, Floats]) -> bytes:
    """Numbers read back exactly. A quantity that did not exist at the time is an empty cell."""
    header = ["time [s]"]
    for quantity in columns:
        names = [f"{quantity.name}.{axis}" for axis in quantity.axes] or [quantity.name]
        header += [spreadsheet_text(f"{name} [{quantity.unit}]") for name in names]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in np.column_stack([times, *columns.values()]):
        writer.writerow(["" if math.isnan(number) else number for number in row.tolist()])
    return text.getvalue().encode(errors="replace")
