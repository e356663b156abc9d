"""Currents that vary: with depth, on a grid, or as the user's function says."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.axes import FLUID_AXES, to_fluid, to_world
from pybullet_hydro.fluids.base import CELLS_PER_FEATURE, Current, cell_size, keep
from pybullet_hydro.fluids.layout import Fluid

CurrentFunction: TypeAlias = Callable[[Floats, float], ArrayLike]


@named_options
@dataclass(frozen=True, eq=False)
class CurrentProfile(Current):
    """A current that changes with depth, linearly between the entries. The end values hold beyond them.

    Attributes:
        depths: Below the surface overhead, rising from zero or more [m].
        velocities: One for each depth, in world axes [m/s].
    """

    depths: Any
    velocities: Any

    def __post_init__(self) -> None:
        depths = finite_array("CurrentProfile: depths", self.depths)
        velocities = finite_array("CurrentProfile: velocities", self.velocities)
        if depths.ndim != 1 or depths.size == 0 or velocities.shape != (depths.size, 3):
            raise InputError(
                "CurrentProfile needs a list of depths and three velocity components for each, "
                f"not arrays of shapes {depths.shape} and {velocities.shape}."
            )
        if depths[0] < 0.0 or (np.diff(depths) <= 0.0).any():
            raise InputError(
                "CurrentProfile: depths count downward from the surface, so must rise steadily from zero or "
                f"more, not run {self.depths!r:.80}."
            )
        keep(self, depths=depths, velocities=velocities)

    @cached_property
    def _feature_length(self) -> float:
        # The length of the sine that has the same range and the same greatest shear.
        changes = np.linalg.norm(np.diff(self.velocities, axis=0), axis=1)
        shear = (changes / np.diff(self.depths)).max(initial=0.0)
        return float(math.pi * np.linalg.norm(np.ptp(self.velocities, axis=0)) / shear) if shear else math.inf

    def _describe(self, row: Fluid, up: str) -> Floats:
        row["flow"] = layout.PROFILE
        velocities = to_fluid(self.velocities, up)
        header, layers = np.empty(layout.PROFILE_SIZE), np.empty((self.depths.size - 1, layout.LAYER_SIZE))
        header[layout.PROFILE_TOP : layout.PROFILE_TOP + 3] = velocities[0]
        header[layout.PROFILE_COUNT] = len(layers)
        layers[:, layout.LAYER_DEPTH] = self.depths[:-1]
        layers[:, layout.LAYER_PER_METRE] = 1.0 / np.diff(self.depths)
        layers[:, layout.LAYER_CHANGE : layout.LAYER_CHANGE + 3] = np.diff(velocities, axis=0)
        return np.append(header, layers)


@named_options
@dataclass(frozen=True, eq=False)
class CurrentGrid(Current):
    """A current given on a grid, linear between its nodes. Outside the grid the nearest value holds.

    Attributes:
        velocities: In world axes [m/s]. Of shape (nx, ny, nz, 3) along the world's axes; or (nx, ny, 3) along
            the horizontal axes, as for a `Heightfield`, and then the same at every depth.
        spacing: One number, or one for each axis of the grid [m].
        origin: Where the first node lies [m]; by default at zero.
    """

    velocities: Any = field(repr=False)
    _: KW_ONLY
    spacing: Any
    origin: Any = None

    def __post_init__(self) -> None:
        velocities = finite_array("CurrentGrid: velocities", self.velocities)
        if velocities.ndim not in (3, 4) or velocities.shape[-1] != 3 or velocities.size == 0:
            raise InputError(
                "CurrentGrid: velocities must have shape (nx, ny, nz, 3) or (nx, ny, 3), "
                f"not {velocities.shape}."
            )
        axes = velocities.ndim - 1
        origin = (0.0,) * axes if self.origin is None else vector("CurrentGrid: origin", self.origin, axes)
        spacing = cell_size("CurrentGrid: spacing", self.spacing, axes)
        keep(self, velocities=velocities, spacing=spacing, origin=origin)

    @cached_property
    def _feature_length(self) -> float:
        varying = [
            size for axis, size in enumerate(self.spacing) if np.diff(self.velocities, axis=axis).any()
        ]
        return CELLS_PER_FEATURE * min(varying, default=math.inf)

    def _describe(self, row: Fluid, up: str) -> Floats:
        row["flow"] = layout.GRID
        values = to_fluid(self.velocities, up)
        if values.ndim == 3:
            values, origin, spacing = (
                values[:, :, None],
                np.append(self.origin, 0.0),
                np.append(self.spacing, 1.0),
            )
        else:
            values = values.transpose(*FLUID_AXES[up], 3)
            origin, spacing = to_fluid(self.origin, up), to_fluid(self.spacing, up)
        nodes = np.maximum(values.shape[:3], 2)
        block = np.empty(layout.GRID_SIZE + 3 * nodes.prod())
        write_grid_header(block, origin, 1.0 / spacing, nodes)
        block[layout.GRID_SIZE :].reshape(*nodes, 3)[:] = values
        return block


def write_grid_header(blocks: Floats, origin: Floats, per_metre: Floats, nodes: ArrayLike) -> None:
    """Fill the start of one grid's block, or of each of a stack."""
    blocks[..., layout.GRID_ORIGIN : layout.GRID_ORIGIN + 3] = origin
    blocks[..., layout.GRID_PER_METRE : layout.GRID_PER_METRE + 3] = per_metre
    blocks[..., layout.GRID_NODES : layout.GRID_NODES + 3] = nodes


def call_current(function: CurrentFunction, points: Floats, time: float, up: str) -> Floats:
    """Return the checked result of the user's function. Points and result are (n, 3), in fluid axes."""
    name = f"The current function {getattr(function, '__name__', type(function).__name__)!r}"
    try:
        result = function(np.array(to_world(points, up)), time)
    except Exception as error:
        raise InputError(
            f"{name} raised {error!r} at time {time:g} s. It is called as f(points, time), with points of "
            f"shape {points.shape}, and must return a velocity for each."
        ) from error
    try:
        velocities = np.asarray(result, np.float64)
    except (TypeError, ValueError):
        velocities = np.zeros(())
    if velocities.shape != points.shape:
        got = f"shape {velocities.shape}" if velocities.ndim else f"{result!r:.60}"
        raise InputError(f"{name} must return a velocity for each point, of shape {points.shape}, not {got}.")
    if not np.isfinite(velocities).all():
        x, y, z = to_world(points[np.isfinite(velocities).all(axis=1).argmin()], up)
        raise InputError(
            f"{name} returned a NaN or an infinity at ({x:.4g}, {y:.4g}, {z:.4g}), time {time:g} s. "
            "It must be finite all round each body, also just outside the water."
        )
    return to_fluid(velocities, up)
