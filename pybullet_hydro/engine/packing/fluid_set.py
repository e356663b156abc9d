"""The fluids in which a body is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves


@dataclass(frozen=True, eq=False)
class FluidSet:
    """The fluids that some bodies share, the densest first."""

    fluids: tuple[Water | Air, ...]
    has_own_clock: bool
    feature_length: float  # The shortest wavelength in their waves and currents when this was made [m].

    @classmethod
    def of(cls, waters: Sequence[Water], air: Air | None, up: str, *, has_own_clock: bool) -> "FluidSet":
        fluids: tuple[Water | Air, ...] = tuple(sorted(waters, key=lambda water: -water.density))
        fluids += (air,) if air else ()
        return cls(fluids, has_own_clock, float(pack(fluids, up)[0]["feature_length"].min(initial=math.inf)))

    @cached_property
    def has_waves(self) -> bool:
        return any(isinstance(each, Water) and isinstance(each.surface, Waves) for each in self.fluids)
