"""What all force models share."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, Table
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.solid import Solid

# Which kernel a row of the table of models calls.
FRICTION, PRESSURE, KERNER_PRESSURE, SLAMMING, KERNER_SLAMMING, WAVE_DAMPING, DAMPING = range(7)
WAVE_RESISTANCE, DRAG, LIFT = range(7, 10)
RADIATION = 10


class Shape(Hashable, Protocol):
    """A hull in its own frame. Equal hulls share one, so it can key a cache."""

    solid: Solid
    exposed: Floats  # The share of each of its faces that the flow reaches.
    faces: Table  # The same in blocks.

    @property
    def surroundings(self) -> Solid:
        """All that is fixed together with it, itself included."""

    @property
    def sources(self) -> tuple[Source, ...]:
        """The collision shapes that it was made from."""

    @property
    def wave_table(self) -> Floats:
        """Its wave resistance; see `forces.wave_resistance.table`."""

    @property
    def roll_table(self) -> Floats:
        """Its roll damping; see `forces.roll.table`."""


@dataclass(frozen=True)
class Site:
    """Where a model is put to work."""

    shape: Shape
    to_link: Floats  # Takes a twist in the hull's frame to the link's axes, at the link's centre of mass.


@dataclass(frozen=True, kw_only=True)
class Force:
    """Settings for one of the compiled force models."""

    _name: ClassVar[str]  # In a report's components.
    _kind: ClassVar[int]
    _describes_body: ClassVar[bool] = False  # Given for a whole body, it acts once and not on each link.
    _needs_added_mass: ClassVar[bool] = False
    _keeps_triangles: ClassVar[bool] = False  # Its formula is defined on the mesh's own triangles.
    _joins_hulls: ClassVar[bool] = False  # Hulls that are fixed together are one part, however far apart.

    def _fill(self, row: Row, site: Site) -> None:
        """Write the settings to this model's own fields of a row."""

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        """Return arrays too large for a row. Its `tables` tell where each begins in the pool of data."""
        return ()
