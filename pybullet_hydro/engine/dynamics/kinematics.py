"""A body's poses and twists: read from PyBullet's state, and advanced through substeps."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.core.vectors import (
    ZERO,
    ZERO6,
    Six,
    Vec,
    add,
    add_scaled,
    compose,
    cross,
    dot,
    get3,
    get4,
    get6,
    get33,
    norm,
    put3,
    put4,
    put6,
    put33,
    reverse,
    rotate,
    rotation_of,
    scale,
    sub,
    sub6,
    turn_between,
    turn_by,
    twist_at,
    unrotate,
)
from pybullet_hydro.devices.layout import DeviceRow, MountFrame
from pybullet_hydro.engine.dynamics.motors import is_held
from pybullet_hydro.engine.dynamics.up_axis import orientation_in, six_in, vector_in
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK, Body, Dof, Link

_UNAMBIGUOUS_TURN = 2.5  # Short of pi, past which the shortest turn goes the other way.


@inline
def pivot_of(link: Link) -> Vec:
    """Return where the link's joint is, from the body's origin."""
    return add(get3(link.arm), rotate(get33(link.rotation), get3(link.pivot)))


@inline
def direction_of(dof: Dof) -> Vec:
    """Return the dof's axis of sliding or rotation, in world axes."""
    motion = as_six(load(dof.motion, 0))
    return motion[0] if dof.slides else motion[1]


@inline
def group_of(links: Table[Link], index: int) -> int:
    """Return the first of the links that are fixed together with this one."""
    while index > 0 and links[index].dofs == 0:
        index = links[index].parent
    return index


@inline
def least_moment(body: Body, link: int) -> float:
    """Return a lower bound on the moment of inertia of a link and those fixed to it; infinite if locked."""
    group, least = group_of(body.links, link), 0.0
    for index in range(len(body.links)):
        if group_of(body.links, index) == group:
            moments = body.links[index].inertia
            least += min(moments[0], moments[1], moments[2])
    is_held = group == 0 and body.dofs[3].is_fixed and body.dofs[4].is_fixed and body.dofs[5].is_fixed
    return math.inf if is_held else least


@inline
def center_twist(link: Link) -> Six:
    """Return the velocity of the link's centre of mass and its angular velocity, in world axes."""
    return twist_at(as_six(load(link.twist, 0)), get3(link.arm))


@inline
def _place(body: Body, index: int) -> None:
    """Update a link's rotation, arm and dofs' `motion` from its position and orientation."""
    link = body.links[index]
    rotation = rotation_of(get4(link.orientation))
    put33(link.rotation, rotation)
    put3(link.arm, sub(get3(link.position), get3(body.links[0].position)))
    if index > 0:  # The base's dofs do not turn with it.
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dof = body.dofs[k]
            direction = rotate(rotation, get3(dof.direction))
            motion = (direction, ZERO) if dof.slides else (cross(pivot_of(link), direction), direction)
            store(dof.motion, 0, as_lanes(motion))


@kernel
def read_state(body: Body, readings: Floats, y_up: bool) -> None:
    """Set the links' poses and twists, and each dof's `measured_velocity`, from PyBullet's readings."""
    for index in range(len(body.links)):
        link, own = body.links[index], readings[READINGS_PER_LINK * index :]
        put3(link.position, vector_in(y_up, get3(own)))
        put4(link.orientation, orientation_in(y_up, get4(own[3:])))
        _place(body, index)
        twist = twist_at(six_in(y_up, get6(own[7:])), scale(-1.0, get3(link.arm)))
        store(link.twist, 0, as_lanes(twist))
        if index == 0:
            put3(link.local_pivot, get3(link.position))
            put4(link.local_orientation, get4(link.orientation))
        else:
            parent = body.links[link.parent]
            put3(link.local_pivot, unrotate(get33(parent.rotation), sub(pivot_of(link), get3(parent.arm))))
            put4(link.local_orientation, compose(reverse(get4(parent.orientation)), get4(link.orientation)))
            twist = twist_at(sub6(twist, as_six(load(parent.twist, 0))), pivot_of(link))
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dof = body.dofs[k]
            dof.measured_velocity = dot(direction_of(dof), twist[0] if dof.slides else twist[1])


@kernel
def propagate_velocities(body: Body) -> None:
    """Set the links' twists from the dofs' velocities."""
    for index in range(len(body.links)):
        link = body.links[index]
        twist = load(body.links[link.parent].twist, 0) if index > 0 else splat(0.0)
        for k in range(link.first_dof, link.first_dof + link.dofs):
            twist += body.dofs[k].velocity * load(body.dofs[k].motion, 0)
        store(link.twist, 0, twist)


@inline
def is_turn_resolved(body: Body, index: int) -> bool:
    """Return whether its turn may ask for substeps: not a dummy's, nor a slight link's under a motor."""
    link = body.links[index]
    if not link.is_slight:
        return True
    return not (link.is_dummy or is_held(body.dofs[body.links[group_of(body.links, index)].first_dof]))


@inline
def fastest_spin(body: Body) -> float:
    """Return the greatest angular speed of any link whose turn is resolved [rad/s]."""
    squared = 0.0
    for index in range(len(body.links)):
        if is_turn_resolved(body, index):
            spin = as_six(load(body.links[index].twist, 0))[1]
            squared = max(squared, dot(spin, spin))
    return math.sqrt(squared)


@kernel
def propagate_changes(body: Body) -> None:
    """Set the links' changes of twist from the dofs' changes of velocity."""
    for index in range(len(body.links)):
        link = body.links[index]
        change = load(body.links[link.parent].change, 0) if index > 0 else splat(0.0)
        for k in range(link.first_dof, link.first_dof + link.dofs):
            change += body.dofs[k].change * load(body.dofs[k].motion, 0)
        store(link.change, 0, change)


@inline
def point_acceleration(acceleration: Six, spin: Vec, arm: Vec) -> Vec:
    """Return the acceleration of a point of a rigid body, at `arm` from a point of known `acceleration`."""
    return add(add(acceleration[0], cross(acceleration[1], arm)), cross(spin, cross(spin, arm)))


@kernel
def find_bias_accelerations(body: Body) -> None:
    """Set each link's `bias_acceleration`: the centripetal and Coriolis terms at the present twists."""
    put6(body.links[0].bias_acceleration, ZERO6)
    for index in range(1, len(body.links)):
        link = body.links[index]
        parent, pivot = body.links[link.parent], pivot_of(link)
        twist, parents = as_six(load(link.twist, 0)), as_six(load(parent.twist, 0))
        sliding = twist_at(sub6(twist, parents), pivot)[0]
        at_pivot = point_acceleration(
            get6(parent.bias_acceleration), parents[1], sub(pivot, get3(parent.arm))
        )
        at_pivot = add_scaled(at_pivot, 2.0, cross(parents[1], sliding))
        angular = add(get6(parent.bias_acceleration)[1], cross(parents[1], twist[1]))
        linear = point_acceleration((at_pivot, angular), twist[1], sub(get3(link.arm), pivot))
        put6(link.bias_acceleration, (linear, angular))


@kernel
def move(body: Body, duration: float) -> None:
    """Advance the poses at the dofs' velocities, as PyBullet would, and set the twists for the new poses."""
    for index in range(len(body.links)):
        link = body.links[index]
        sliding, rotating = ZERO, ZERO
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dof = body.dofs[k]
            if dof.slides:
                sliding = add_scaled(sliding, duration * dof.velocity, get3(dof.direction))
            else:
                rotating = add_scaled(rotating, duration * dof.velocity / dof.axis_scale, get3(dof.direction))
        if index == 0:
            put3(link.position, add(get3(link.position), sliding))
            put4(link.orientation, compose(turn_by(rotating), get4(link.orientation)))
        else:
            local = get4(link.local_orientation)
            put3(link.local_pivot, add(get3(link.local_pivot), rotate(rotation_of(local), sliding)))
            put4(link.local_orientation, compose(local, turn_by(rotating)))
            _place_on_parent(link, body.links[link.parent])
        _place(body, index)
    propagate_velocities(body)


@inline
def net_turn(body: Body, summed: Vec) -> Vec:
    """Return the base's net rotation vector in this step, given the sum of its substeps' rotation vectors."""
    base = body.links[0]
    if norm(summed) < _UNAMBIGUOUS_TURN:
        return turn_between(get4(base.last_orientation), get4(base.orientation))
    return summed


@inline
def _place_on_parent(link: Link, parent: Link) -> None:
    put4(link.orientation, compose(get4(parent.orientation), get4(link.local_orientation)))
    pivot = add(get3(parent.position), rotate(get33(parent.rotation), get3(link.local_pivot)))
    put3(link.position, sub(pivot, rotate(rotation_of(get4(link.orientation)), get3(link.pivot))))


@kernel
def go_back(body: Body, share: float) -> None:
    """Move the links back to their poses at this fraction of the last step, by interpolation."""
    for index in range(len(body.links)):
        link = body.links[index]
        pivot, orientation = get3(link.last_pivot), get4(link.last_orientation)
        turn = turn_by(scale(share, turn_between(orientation, get4(link.local_orientation))))
        put3(link.local_pivot, add_scaled(pivot, share, sub(get3(link.local_pivot), pivot)))
        put4(link.local_orientation, compose(turn, orientation))
        if index == 0:
            put4(link.orientation, get4(link.local_orientation))
        else:
            _place_on_parent(link, body.links[link.parent])
        _place(body, index)


@kernel
def mount_frame(body: Body, device: DeviceRow) -> MountFrame:
    """Return a device's position, twist and rotation, in world axes."""
    link = body.links[device.link]
    rotation = get33(link.rotation)
    arm = add(get3(link.arm), rotate(rotation, get3(device.position)))
    return MountFrame(
        add(get3(body.links[0].position), arm), arm, twist_at(as_six(load(link.twist, 0)), arm), rotation
    )


@inline
def set_net_turn(body: Body) -> None:
    """Replace the base's summed angular `travel` with the one rotation that takes it to its final pose."""
    dofs = body.dofs
    dofs[3].travel, dofs[4].travel, dofs[5].travel = net_turn(
        body, (dofs[3].travel, dofs[4].travel, dofs[5].travel)
    )
