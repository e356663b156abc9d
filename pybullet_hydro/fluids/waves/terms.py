"""The pieces of one wave component, shared by the direct sums and their series."""

from typing import TypeAlias, TypeVar

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.elementary import rough_exp2
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3
from pybullet_hydro.core.simd.pairs import Pairs
from pybullet_hydro.fluids import layout

# Linear sums at the stretched depth, as three triples: the head and its first two vertical derivatives;
# the velocity; and minus the head's derivatives along x and y, with the water's vertical displacement.
# Last comes the vertical derivative of that displacement.
Sums: TypeAlias = tuple[Lanes3, Lanes3, Lanes3, Lanes]
_Numbers = TypeVar("_Numbers", Lanes, Pairs)

DIED_AWAY = -18.0  # Halvings after which a component is smaller than the polynomials' error.
_INDEX_BITS = 2**48 - 1


@inline
def offset(index: int) -> int:
    """Show the compiler that an index is not negative, which spares a test at every use."""
    return index & _INDEX_BITS


@inline
def component(train: int, index: int) -> int:
    return offset(train + layout.TRAIN_SIZE + index * layout.COMPONENT_SIZE)


@inline
def group_of(data: Floats, train: int, first: int) -> int:
    """Return where the rows of the eight components from `first` on begin."""
    return offset(train + int(data[train + layout.TRAIN_GROUPS]) + first * layout.GROUP_ROWS)


@inline
def phase(data: Floats, at: int, time: float, x: Lanes, y: Lanes) -> Lanes:
    """Return a component's phase in turns, at a place given in the frame that drifts with the current."""
    now = data[at + layout.TURNS] - data[at + layout.HERTZ] * time
    return now + data[at + layout.TURNS_X] * x + data[at + layout.TURNS_Y] * y


@inline
def pressure_phase(sin: _Numbers, cos: _Numbers, lead: _Numbers) -> tuple[_Numbers, _Numbers]:
    """Return what stands for the phase's sine and cosine in the pressure of a growing potential flow.

    `lead` is the relative rate of growth over the angular frequency.
    """
    return sin + lead * cos, cos - lead * sin


@inline
def depth_profiles(halvings: Lanes, share: Lanes, zeta: Lanes, depth: float) -> tuple[Lanes, Lanes]:
    """Return cosh k(zeta + h) and sinh k(zeta + h), both over cosh kh, given `HALVINGS` and `BED_SHARE`."""
    direct, mirrored = rough_exp2(halvings * zeta), rough_exp2(halvings * (-2.0 * depth - zeta))
    return share * (direct + mirrored), share * (direct - mirrored)
