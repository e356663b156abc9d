"""The waves that a hull makes and scatters, from a panel solution at its equilibrium."""

import os
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, named_options
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.forces.radiation.dataset import Dataset, read_dataset
from pybullet_hydro.forces.radiation.layout import HEADER
from pybullet_hydro.forces.radiation.memory import RadiationRow, radiation
from pybullet_hydro.forces.wave_damping.force import find_reflecting_areas, wave_damping

NO_TABLE = np.zeros(HEADER)


@named_options
@dataclass(frozen=True, kw_only=True)
class Radiation(Force):
    """Radiation memory, diffraction and mean drift. It takes the place of `WaveDamping`.

    Capytaine solves the hull at its first step, in some seconds, and the result is kept on disk.

    Attributes:
        waterline: Solve the hull upright, with the surface at this z of the link frame [m]. By default it
            is solved at the equilibrium that it reaches from where it starts.
        dataset: Capytaine's results for this hull, as an `xarray.Dataset` or the path of a NetCDF file, to
            use in place of a solve. Its axes are the link frame's, with z = 0 at the surface.
    """

    waterline: float | None = None
    dataset: Any = field(default=None, compare=False, repr=False)
    _dataset: Dataset | None = field(default=None, init=False, repr=False)

    _name: ClassVar[str] = "radiation"
    _gives_energy: ClassVar[bool] = True  # Its memory gives back what the waves have not yet carried off.
    _row: ClassVar[type[ModelRow]] = RadiationRow
    _needs_added_mass: ClassVar[bool] = True
    _joins_hulls: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.waterline is not None:
            object.__setattr__(self, "waterline", finite("Radiation: waterline", self.waterline))
        if self.dataset is not None:
            given = os.fspath(self.dataset) if isinstance(self.dataset, os.PathLike) else self.dataset
            object.__setattr__(self, "_dataset", read_dataset(given))

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=find_reflecting_areas, added_mass=radiation, hull=wave_damping)

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return (NO_TABLE,)  # The real one depends on the water; `radiation.preparation` supplies it.
