"""What surfaces and currents share: each describes itself to the kernels."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats, Ints
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.compiler.records import Table, table
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids.layout import Fluid

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

NO_BLOCK = np.zeros(0)
# Straight lines between samples draw a wave of eight cells to within 8%; a grid shows little that is finer.
CELLS_PER_FEATURE = 8.0
STEEPEST_SURFACE = 1e6  # A face with a greater slope is a wall, which has no height.
ROUNDING = 1e-12  # As a share of the coordinates: thousands of times their last digit, and nothing physical.


class Surface(ABC):
    """The top of a `Water`."""

    @abstractmethod
    def _describe(self, row: Fluid, up: str) -> Floats:
        """Fill the surface's fields of a row, and return its block of the pool."""


class Current(ABC):
    """A steady current that varies from place to place."""

    @abstractmethod
    def _describe(self, row: Fluid, up: str) -> Floats:
        """Fill the flow's fields of a row, and return its block of the pool."""

    @property
    @abstractmethod
    def _feature_length(self) -> float:
        """The shortest wavelength that matters."""


def blank_row(density: float, viscosity: float) -> Table[Fluid]:
    """Return a one-row table of an unbounded fluid at rest, with a level surface at zero."""
    rows = table(1, Fluid)
    row = rows[0]
    row["density"], row["viscosity"] = density, viscosity
    row["low"], row["high"], row["feature_length"] = -math.inf, math.inf, math.inf
    return rows


def describe_extent(row: Fluid, low: Floats, high: Floats, cells: Ints) -> None:
    """Fill in a surface's horizontal grid, outside which there is no water."""
    row["origin"], row["cells"], row["per_metre"] = low, cells, cells / (high - low)
    row["margin"] = ROUNDING * max(np.abs(low).max(), np.abs(high).max(), 1.0)
    row["low"][:2], row["high"][:2] = low, high


def keep(settings: "DataclassInstance", **values: Any) -> None:
    """Put checked values into a frozen dataclass. Arrays, which must be our own copies, become read-only."""
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        object.__setattr__(settings, name, value)


def cell_size(name: str, spacing: ArrayLike, axes: int) -> tuple[float, ...]:
    """Check a grid's spacing, which is one number or one for each axis."""
    sizes = finite_array(name, spacing)
    if sizes.shape not in ((), (axes,)) or (sizes <= 0.0).any():
        raise InputError(f"{name} must be one number or {axes}, greater than zero, not {spacing!r:.80}.")
    return tuple(np.broadcast_to(sizes, axes).tolist())
