"""The two ends of a row: what a unit impulse does to the link, or the joint, at each."""

from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import (
    ZERO,
    Rotation,
    Six,
    Vec,
    dot6,
    force_at,
    get3,
    get4,
    get6,
    get33,
    rotation_of,
    scale6,
)
from pybullet_hydro.engine.dynamics.articulated_body import at_origin
from pybullet_hydro.engine.dynamics.kinematics import direction_of, pivot_of
from pybullet_hydro.engine.dynamics.up_axis import orientation_in, six_in, vector_in
from pybullet_hydro.engine.tables.records import Tables, body_at
from pybullet_hydro.engine.tables.rows import Pair, Row


class Frame(NamedTuple):
    """The COM frame of one of a pair's links, in fluid axes."""

    position: Vec
    rotation: Rotation


@kernel
def frame_of(tables: Tables, pair: Pair, end: int) -> Frame:
    if pair.body[end] >= 0:
        link = tables.links[tables.bodies[pair.body[end]].first_link + pair.link[end]]
        return Frame(get3(link.position), get33(link.rotation))
    reading, y_up = tables.anchors[pair.link[end]], tables.clock[0].y_up
    return Frame(vector_in(y_up, get3(reading)), rotation_of(orientation_in(y_up, get4(reading[3:]))))


@inline
def start_row(row: Row, kind: int, target: float, low: float, high: float, impulse: float) -> None:
    row.kind, row.target, row.low, row.high, row.impulse = kind, target, low, high, impulse
    row.softness = row.friction = row.restitution = row.anchor_speed = 0.0
    row.body[0] = row.body[1] = row.joint[0] = row.joint[1] = -1


@kernel
def set_link_end(tables: Tables, row: Row, pair: Pair, end: int, wrench: Six) -> None:
    """The first end's link gets this wrench, about its centre of mass; the second's gets its opposite."""
    wrench = scale6(1.0 - 2.0 * end, wrench)
    if pair.body[end] < 0:
        speed = dot6(wrench, six_in(tables.clock[0].y_up, get6(tables.anchors[pair.link[end]][7:])))
        row.anchor_speed += speed
        row.target -= speed
        return
    row.body[end], row.link[end] = pair.body[end], pair.link[end]
    store(
        row.wrench,
        end,
        at_origin(tables.links[tables.bodies[pair.body[end]].first_link + pair.link[end]], wrench),
    )


@kernel
def set_joint_end(tables: Tables, row: Row, end: int, index: int, joint: int, gain: float) -> None:
    """The end is a force of this size along a dof of the body with this index."""
    body = body_at(tables, index)
    dof = body.dofs[joint]
    along = (
        force_at(direction_of(dof), pivot_of(body.links[dof.link]))
        if dof.slides
        else (ZERO, direction_of(dof))
    )
    row.body[end], row.link[end], row.joint[end], row.gain[end] = index, dof.link, joint, gain
    store(row.wrench, end, gain * as_lanes(along))


@kernel
def add_to_links(tables: Tables, row: Row) -> None:
    """Add the row's impulse to each link's `row_impulse`."""
    for end in range(2):
        if row.body[end] >= 0:
            links, impulse = (
                tables.links[tables.bodies[row.body[end]].first_link :],
                row.impulse * load(row.wrench, end),
            )
            accumulate(links[row.link[end]].row_impulse, impulse)
            if row.joint[end] >= 0:
                accumulate(links[links[row.link[end]].parent].row_impulse, -impulse)
