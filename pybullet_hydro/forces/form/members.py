"""The drag that long members and thin plates have beyond a compact shape's, face by face.

Behind a long member a vortex street deepens the suction. Behind a plate that has only just started or turned
back, the edges' vortices are still small and close.
"""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats, Vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.simd.lanes import LANES, maximum, minimum
from pybullet_hydro.core.simd.strips import Strip, Strip3, take
from pybullet_hydro.core.vectors import Vec, dot
from pybullet_hydro.forces.form.sizes import members
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.blocks import by_face
from pybullet_hydro.wetting.layout import Face

# Mean pressure coefficients on the front and the back of a square plate, whose Cd is 1.1 to 1.2.
FRONT, BACK = 0.8, 0.3
_STREET_BACK = 1.3  # On the back of an endless plate or square bar, whose Cd is 2.0 to 2.2.
_STREET = (_STREET_BACK - BACK) / (FRONT + BACK)
# Flow round the ends feeds the wake. There is no street up to the first aspect ratio, and half of it at the
# second, as in DNV-RP-C205's factors for finite cylinders.
_STUBBY, _HALF_STREET = 2.0, 20.0
_AFTERBODY = 1.0, 3.5  # Depths over the width, between which the flow comes to reattach to the sides.
_PARTED = 1.0, 2.0  # Widths below the surface, between which a street finds room to form.
# A round section's street is weaker while its shear layers are laminar, and lost in the drag crisis.
_LAMINAR_STREET, _TRANSITION, _CRISIS = 0.63, (4e3, 2e4), (2.5e5, 5e5)
# Cd = _EDGE (travel / width)^(-1/3) for an endless plate. Over a cycle that averages to 10 KC^(-1/3).
_EDGE = 4.84
# By the strength of the flow round its edge, a disc has 2 (2 / pi)^(8/3) of that.
_DISC_EDGE = 0.6
_THICK = 0.5  # Of the width: from here on the two corners of an edge shed apart, and it is a block.
_LEAST_STROKE = 0.02  # Of a plate's width. It bounds the drag at the instant of a start.
_RING_SPANS = 5.0  # After so many spans of travel, the ring of a plate's vortices has broken up.

# The rows of the table, for each block of faces.
WIDTH, STREET, THIN, EDGE, PER_RING = range(5)
ROWS = 5


class MembersRow(ModelRow):
    """Its second table is `MemberTable.faces`."""

    narrowest_bar: float  # The least width of its long members [m], or infinity.
    clear_depth: float  # From which the surface parts the wake of none of them [m].
    has_plates: bool
    least_stroke: float  # [m]
    bar_widths: Vector  # The mean width that is seen along each axis [m].
    bar_shares: Vector  # How far that is of long members, from 0 to 1.


class MemberTable(NamedTuple):
    faces: Floats  # (block, row, lane)
    fields: dict[str, object]  # Of a `MembersRow`.


class Regime(NamedTuple):
    """What one fluid's flow past a hull does to its members."""

    sharp: Vec  # For each axis: 1 if the flow leaves sharp edges, 0 if a round section.
    per_length: float  # The Reynolds number over the width [1/m].
    wet_span: float  # Twice the depth of a hull that pierces the surface, which mirrors it [m].
    reversing: Vec  # For each axis, how far a plate meets its own last vortices, from 0 to 1.
    travel: float  # Since it turned back [m],
    youth: float  # and that to the power of -1/3.


def member_table(hull: Solid, faces: Table[Face], stretch: Floats) -> MemberTable:
    """Return the table for these faces of a hull, which other links lengthen by `stretch` on each axis."""
    centers, normals, areas, exposed = (
        by_face(faces, name) for name in ("center", "normal", "area", "exposed")
    )
    width, aspect, span_axis, depth = members(
        hull if (stretch == 1.0).all() else Solid(hull.vertices * stretch, hull.faces),
        centers * stretch,
        normals * areas[:, None] / stretch,
        np.abs(normals).argmax(axis=1),
    )
    # A face that looks along its member is an end, which stands in no street.
    sideways = np.maximum(1.0 - 2.0 * normals[np.arange(len(normals)), span_axis] ** 2, 0.0) * (exposed > 0.0)
    excess = np.maximum(aspect - _STUBBY, 0.0)
    long = sideways * excess / (excess + _HALF_STREET - _STUBBY) * (1.0 - _eased(depth / width, *_AFTERBODY))
    thin = (1.0 - _eased(depth / width, 0.0, _THICK)) * (exposed > 0.0)
    edge = _EDGE / (FRONT + BACK) * (1.0 - (1.0 - _DISC_EDGE) / aspect) * np.cbrt(width)
    columns = np.column_stack([width, _STREET * long, thin, edge, 1.0 / (_RING_SPANS * aspect * width)])
    seen = np.abs(normals.T) ** 3 * exposed + 1e-300  # Each face's part in the drag along each axis.
    seen /= seen.sum(axis=1, keepdims=True)
    fields = {
        "narrowest_bar": width[long > 0.0].min() if (seen @ long).max() > 1e-3 else np.inf,
        "clear_depth": _PARTED[1] * width[long > 0.0].max(initial=0.0),
        "has_plates": (seen @ thin).max() > 1e-3,
        "least_stroke": _LEAST_STROKE * np.average(width, weights=(thin + 1e-3) * exposed + 1e-300),
        "bar_widths": seen @ width,
        "bar_shares": _eased(seen @ long, 0.2, 0.5),
    }
    return MemberTable(np.ascontiguousarray(columns.reshape(-1, LANES, ROWS).swapaxes(1, 2)), fields)


def _eased(values: Floats, low: float, high: float) -> Floats:
    share = np.clip((values - low) / (high - low), 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@inline
def _ramp(value: Strip, low: float, high: float) -> Strip:
    return minimum(maximum((value - low) * (1.0 / (high - low)), 0.0), 1.0)


@inline
def street_gain(rows: Floats, strip: int, squares: Strip3, regime: Regime) -> Strip:
    """Return the share that a vortex street adds to the drag. `squares` are those of the normals."""
    reynolds, sharp = regime.per_length * take(rows, WIDTH, strip), dot(regime.sharp, squares)
    strength = _LAMINAR_STREET + (1.0 - _LAMINAR_STREET) * _ramp(reynolds, _TRANSITION[0], _TRANSITION[1])
    strength -= _ramp(reynolds, _CRISIS[0], _CRISIS[1])
    return take(rows, STREET, strip) * (sharp + (1.0 - sharp) * strength)


@inline
def near_surface(gain: Strip, rows: Floats, strip: int, depth: Strip, regime: Regime) -> Strip:
    """Return what is left of a street's gain at this depth, and of a member whose top is dry.

    The surface parts the wake of a member that lies along it, as a splitter plate does.
    """
    per_width = 1.0 / take(rows, WIDTH, strip)
    excess = maximum(regime.wet_span * per_width - _STUBBY, 0.0)
    most = _STREET * excess / (excess + (_HALF_STREET - _STUBBY))
    return minimum(gain, most) * _ramp(depth * per_width, _PARTED[0], _PARTED[1])


@inline
def edge_gain(rows: Floats, strip: int, squares: Strip3, regime: Regime, steady: Strip) -> Strip:
    """Return the share that a young wake adds to a plate's drag, whose gain is otherwise `steady`."""
    rings = regime.travel * take(rows, PER_RING, strip)
    excess = maximum(regime.youth * take(rows, EDGE, strip) - 1.0 - steady, 0.0)
    return take(rows, THIN, strip) * dot(regime.reversing, squares) * excess / (1.0 + rings * rings)
