"""The table of force models, and the stages at which a hull's evaluation calls their kernels.

All models share one table. Each kind may extend `ModelRow` with fields of its own, in its own file. Wrenches
and twists are in the hull's frame, about its origin.
"""

from typing import Annotated, NamedTuple

from pybullet_hydro.core.arrays import Floats, Floats2D, Ints
from pybullet_hydro.core.compiler.records import CACHE_LINE, Record, Table
from pybullet_hydro.core.compiler.units import virtual
from pybullet_hydro.core.matrices import Column
from pybullet_hydro.core.simd.lanes import Lanes
from pybullet_hydro.core.vectors import Six
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.wetting.layout import Face, HullState, Layer, Patch
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.waterplane import Waterplane

# Roles, for the models that other code must find: planing changes the first two, a report gives the third
# the force of entry, the work of the fourth is scaled out, and the fifth has a flow to solve. Any other is
# PLAIN.
PLAIN, FRICTION, FORM_DRAG, SLAMMING, LIFT, OWN_FLOW = range(6)


class ModelRow(Record, size=61 * CACHE_LINE):  # The size of the largest, `Radiation`, with its memory.
    # Constant.
    role: int
    patch_kernel: int  # For `patch_force`, or 0.
    added_mass_kernel: int  # For `correct_added_mass`, or 0.
    hull_kernel: int  # For `hull_force`, or 0.
    tables: Annotated[Ints, (2,)]  # Where the arrays of `Force._tables` begin in `data`.

    # Output.
    wrench: Column


class LayerFlow(NamedTuple):
    """One fluid's flow past the wet patches of a hull."""

    hull: HullState
    layer: Layer
    is_densest: bool  # It is the first water that the hull touches.
    faces: Table[Face]  # The hull's.
    patches: Table[Patch]  # The first `layer.blocks` are wet. Those from `len(faces)` on are scratch space.
    scratch: Scratch
    sheets: Floats2D  # Call `supply_sheets` before reading them.
    data: Floats
    step: float  # PyBullet's [s].


class HullFlow(NamedTuple):
    """A hull whose immersion in all fluids is known. Its `Part` holds the rest of the results."""

    hull: HullState
    plane: Waterplane
    fluids: Table[Fluid]
    scratch: Scratch
    data: Floats


@virtual
def patch_force(slot: int, model: ModelRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the drag on one fluid's patches, and the power dissipated. That sets the implicit damping."""
    raise NotImplementedError


@virtual
def correct_added_mass(slot: int, model: ModelRow, part: Part, flow: HullFlow) -> None:
    """Change `part.mesh_mass` before it is put to use, and add any wrench to the model's own."""


@virtual
def hull_force(slot: int, model: ModelRow, part: Part, flow: HullFlow) -> Lanes:
    """Return a wrench on a hull that is wet, and add minus its slope against velocity to `part.damping`."""
    raise NotImplementedError
