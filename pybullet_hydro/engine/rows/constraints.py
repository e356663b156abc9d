"""The rows of a constraint: the same, in the same order, as those of PyBullet's `getConstraintState`."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Quaternion,
    Rotation,
    Vec,
    add,
    cross,
    dot,
    force_at,
    get3,
    get4,
    norm,
    reverse,
    rotate,
    rotation_of,
    scale,
    sub,
)
from pybullet_hydro.devices.layout import UNITS
from pybullet_hydro.engine.dynamics.up_axis import vector_in
from pybullet_hydro.engine.rows.ends import frame_of, set_joint_end, set_link_end, start_row
from pybullet_hydro.engine.tables.records import Tables, body_at
from pybullet_hydro.engine.tables.rows import CONSTRAINT, GEAR, POINT, PRISMATIC, Constraint, Row

_PARALLEL = 1e-6  # PyBullet's least cross product of a prismatic axis with an axis of the frame.


@kernel
def add_constraint(tables: Tables, constraint: Constraint, first: int, step: float, is_stepped: bool) -> int:
    """Fill rows from `first`, and return their end. If `is_stepped`, they start at PyBullet's impulses."""
    pair, kind, most = tables.pairs[constraint.pair], constraint.kind, constraint.max_impulse / step
    count = 1 if kind == GEAR else 3 if kind == POINT else 5 if kind == PRISMATIC else 6
    rows = tables.rows[first : first + count]
    for k in range(count):
        start_row(rows[k], CONSTRAINT, 0.0, -most, most, step * constraint.forces[k] if is_stepped else 0.0)
    if kind == GEAR:
        _set_gear(tables, constraint, rows[0])
        return first + count
    a, b = frame_of(tables, pair, 0), frame_of(tables, pair, 1)
    arms = rotate(a.rotation, get3(constraint.pivots[0])), rotate(b.rotation, get3(constraint.pivots[1]))
    apart, rate = (
        sub(add(a.position, arms[0]), add(b.position, arms[1])),
        tables.coupling[0].constraint_erp / step,
    )
    axes, other_axes = (
        _axes(a.rotation, get4(constraint.frames[0])),
        _axes(b.rotation, get4(constraint.frames[1])),
    )
    slides = 2 if kind == PRISMATIC else 3  # How many of the rows are forces; the rest are torques.
    across = _across(axes, rotate(a.rotation, get3(constraint.axis)))
    turned = _euler_angles(axes, other_axes)
    for k in range(count):
        if k < slides:
            direction = across[k] if kind == PRISMATIC else vector_in(tables.clock[0].y_up, UNITS[k])
            direction = scale(-1.0 if kind == POINT else 1.0, direction)
            wrenches, error = (
                (force_at(direction, arms[0]), force_at(direction, arms[1])),
                dot(apart, direction),
            )
        else:
            wrenches, error = ((ZERO, axes[k % 3]), (ZERO, axes[k % 3])), turned[k % 3]
        rows[k].target = -rate * error
        for end in range(2):
            set_link_end(tables, rows[k], pair, end, wrenches[end])
    return first + count


@inline
def _set_gear(tables: Tables, constraint: Constraint, row: Row) -> None:
    pair, row.target = tables.pairs[constraint.pair], constraint.gear_target
    for end in range(2):
        body = body_at(tables, pair.body[end])
        joint = body.links[pair.link[end]].first_dof
        gain = (constraint.gear_ratio if end == 1 else 1.0) / body.dofs[joint].axis_scale
        set_joint_end(tables, row, end, pair.body[end], joint, gain)


@kernel
def _axes(rotation: Rotation, frame: Quaternion) -> Rotation:
    """Return, as rows, the world's view of the axes of a frame that is given in a link's."""
    own = rotation_of(reverse(frame))
    return rotate(rotation, own[0]), rotate(rotation, own[1]), rotate(rotation, own[2])


@inline
def _across(axes: Rotation, along: Vec) -> tuple[Vec, Vec]:
    """Return two unit vectors across a prismatic axis."""
    first = ZERO
    for k in range(3):
        if norm(first) <= _PARALLEL:
            first = cross(axes[k], along)
    second = cross(along, first)
    return scale(1.0 / (norm(first) + TINY), first), scale(1.0 / (norm(second) + TINY), second)


@inline
def _euler_angles(a: Rotation, b: Rotation) -> Vec:
    """Return the x, y and z angles by which the frame with axes `a` is turned from that with `b`."""
    return (
        math.atan2(-dot(a[2], b[1]), dot(a[2], b[2])),
        math.asin(min(max(dot(a[2], b[0]), -1.0), 1.0)),
        math.atan2(-dot(a[1], b[0]), dot(a[0], b[0])),
    )
