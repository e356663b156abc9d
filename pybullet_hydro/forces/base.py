"""What all force models share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import Lanes
from pybullet_hydro.core.vectors import Six
from pybullet_hydro.forces.creeping import Creeping
from pybullet_hydro.forces.form.members import MemberTable
from pybullet_hydro.forces.layout import PLAIN, ModelRow
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.layout import Face


class Shape(Hashable, Protocol):
    """A hull in its own frame. Equal hulls share one, so it can key a cache."""

    solid: Solid
    exposed: Floats  # The share of each of its faces that the flow reaches.
    faces: Table[Face]  # The same in blocks.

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

    @property
    def lift_table(self) -> Floats:
        """Its fins and ends; see `forces.lift.layout`."""

    @property
    def stretch(self) -> Floats:
        """On each axis, the length of the chain of links in line with it, over its own."""

    @property
    def member_table(self) -> MemberTable:
        """Its bars and plates."""

    @property
    def creeping(self) -> Creeping:
        """Its drag at low Reynolds numbers."""


@dataclass(frozen=True)
class Site:
    """The hull on which a model acts."""

    shape: Shape
    to_link: Floats  # Takes a twist in the hull's frame to the link's axes, at the link's centre of mass.


class ForceKernels(NamedTuple):
    """A model's compiled functions, in the order of their calls. `forces.layout` has their parameters."""

    patches: Callable[..., tuple[Six, float]] | None = None  # As `patch_force`.
    added_mass: Callable[..., None] | None = None  # As `correct_added_mass`.
    hull: Callable[..., Lanes] | None = None  # As `hull_force`.


@dataclass(frozen=True, kw_only=True)
class Force:
    """Settings for one of the compiled force models. See docs/develop/extending.md to add one."""

    _name: ClassVar[str]  # In a report's components.
    # Whether it can add energy in still water. If False, the energy limiter removes any that it adds.
    _gives_energy: ClassVar[bool]
    _row: ClassVar[type[ModelRow]] = ModelRow  # Its fields, and among them its state.
    _role: ClassVar[int] = PLAIN
    _describes_body: ClassVar[bool] = False  # Given for a whole body, it acts once and not on each link.
    _needs_added_mass: ClassVar[bool] = False  # It reads `Part.mesh_mass`.
    _keeps_triangles: ClassVar[bool] = False  # Its formula is defined on the mesh's own triangles.
    _joins_hulls: ClassVar[bool] = False  # Hulls that are fixed together are one part, however far apart.
    _is_tunable: ClassVar[bool] = False  # Its settings decide only its row, so new ones need no new tables.

    def _kernels(self) -> ForceKernels:
        raise NotImplementedError

    def _fill(self, row: ModelRow, site: Site) -> None:
        """Write the settings to this model's own fields of a row."""

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        """Return up to three arrays too large for a row. Its `tables` tell where each begins in `data`."""
        return ()
