"""WAMIT's low-order geometric data files: a title, ULEN GRAV, ISX ISY, NPAN, and four corners a panel."""

import math
import re
from pathlib import Path

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.formats.common import Contents, Unreadable, check_size, cut_short, from_polygons
from pybullet_hydro.geometry.formats.text import numbers, text_chunks

# Fortran's free format: spaces or commas between numbers, D or E before an exponent, and then any remark.
_LEADING_NUMBERS = re.compile(
    r"^[ \t]*(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[DE][-+]?\d+)?(?:[ \t,]+|$))+", re.I | re.M
)
_FORTRAN = str.maketrans("dD,", "ee ")
_GRAVITY = 9.81  # [m/s^2]
_UNITS = (0.3048, 0.0254, 0.01, 0.001)  # [m] Feet, inches, centimetres and millimetres.
_PANEL = 12  # Numbers.


def read(path: Path) -> Contents:
    header: list[Floats] = []
    body = [np.empty(0)]
    for index, chunk in enumerate(text_chunks(path)):
        lines = _LEADING_NUMBERS.findall(chunk if index else chunk.partition("\n")[2])
        while lines and len(header) < 3:
            header.append(_numbers(lines.pop(0)))
        if len(header) == 3:
            check_size(int(header[2][0]))
        body.append(_numbers(" ".join(lines)))
    if len(header) < 3 or min(map(len, header[:2])) < 2 or not np.isin(header[1][:2], (0, 1)).all():
        raise cut_short("it does not start with a title, and lines for ULEN GRAV, ISX ISY (0 or 1) and NPAN")
    values, count = np.concatenate(body), int(header[2][0])
    if len(values) != _PANEL * count:
        if len(header[2]) == 2:  # NPATCH IGDEF
            raise Unreadable(
                "is a higher-order GDF, of patches. Have WAMIT write its panels, with ILOWGDF=1."
            )
        if len(values) > _PANEL * count and len(header[0]) > 2:
            raise Unreadable("seems to have decimal commas. Export it with decimal points, not commas.")
        raise cut_short(
            f"it promises {count:,} panels, which is {_PANEL * count:,} numbers, not {len(values):,}"
        )

    panels = _unit(header[0][1]) * values.reshape(-1, 4, 3)
    for axis in np.flatnonzero(header[1][:2]):  # Only one side of a plane of symmetry is given.
        mirrored = panels[:, ::-1] * np.where(np.arange(3) == axis, -1.0, 1.0)
        panels = np.concatenate([panels, mirrored])
    vertices, corners = np.unique(panels.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    corners = corners.reshape(-1, 4)
    is_new = corners != np.roll(corners, 1, axis=1)  # A triangle repeats a corner.
    return from_polygons(vertices, corners[is_new], is_new.sum(axis=1))


def _numbers(text: str) -> Floats:
    return numbers(text.translate(_FORTRAN), "a value")


def _unit(gravity: float) -> float:
    """Return the unit of length [m], which GRAV is given in. ULEN scales only WAMIT's results."""
    return next((unit for unit in _UNITS if math.isclose(gravity * unit, _GRAVITY, rel_tol=0.03)), 1.0)
