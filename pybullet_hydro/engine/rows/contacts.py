"""The rows of a contact, with the targets that PyBullet's own solver gives them."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.vectors import (
    Rotation,
    cross,
    dot,
    force_at,
    get3,
    norm,
    put3,
    rotate,
    sub,
    unrotate,
)
from pybullet_hydro.engine.dynamics.kinematics import center_twist
from pybullet_hydro.engine.dynamics.up_axis import vector_in
from pybullet_hydro.engine.rows.ends import frame_of, set_link_end, start_row
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.engine.tables.rows import FRICTION, NORMAL, Contact, Coupling, Row

_ROUND = (
    0.02  # The most slope of a contact point's path about its link's centre, for that to count as rolling.
)
_STILL = 1e-2  # A slower point [m/s] has too little centripetal acceleration to matter.


@kernel
def add_contact(tables: Tables, contact: Contact, first: int, step: float) -> None:
    """Fill three rows from `first` on. The contact must be a forecast."""
    pair, settings, row = tables.pairs[contact.pair], tables.coupling[0], tables.rows[first]
    erp, softness = settings.contact_erp, 0.0
    if pair.stiffness > 0.0:  # A spring and a damper, taken implicitly.
        resistance = step * pair.stiffness + pair.damping
        erp, softness = step * pair.stiffness / resistance, 1.0 / (resistance * step)
    gap = contact.distance + settings.slop
    # A gap may close in one step. Within the slop, that would give a resting face unlike targets.
    start_row(
        row,
        NORMAL,
        -gap / step * (1.0 if contact.distance > 0.0 else erp),
        0.0,
        math.inf,
        step * contact.forces[0],
    )
    row.pair, row.softness, row.friction, row.restitution = (
        contact.pair,
        softness,
        pair.friction,
        pair.restitution,
    )
    first_axes, second_axes = _axes_of(tables, contact, 0), _axes_of(tables, contact, 1)
    arms = rotate(first_axes, get3(contact.points[0])), rotate(second_axes, get3(contact.points[1]))
    for k in range(3):
        if k > 0:
            start_row(tables.rows[first + k], FRICTION, 0.0, 0.0, 0.0, step * contact.forces[k])
        direction = rotate(second_axes, get3(contact.normal) if k == 0 else get3(contact.tangents[k - 1]))
        for end in range(2):
            set_link_end(tables, tables.rows[first + k], pair, end, force_at(direction, arms[end]))


@kernel
def take_in_contact(tables: Tables, contact: Contact) -> None:
    """Turn a point as PyBullet gave it into a forecast. Its links must be posed as at that step's start."""
    y_up, pair = tables.clock[0].y_up, tables.pairs[contact.pair]
    normal, contact.is_rolling = vector_in(y_up, get3(contact.normal)), 0
    for end in range(2):
        arm = sub(vector_in(y_up, get3(contact.points[end])), frame_of(tables, pair, end).position)
        put3(contact.points[end], arm)
        if pair.body[end] >= 0:
            spin = center_twist(tables.links[tables.bodies[pair.body[end]].first_link + pair.link[end]])[1]
            across = cross(spin, arm)  # On a ball or a wheel, the point moves along the surface.
            if norm(across) > _STILL and abs(dot(across, normal)) < _ROUND * norm(across):
                contact.is_rolling = 1
    axes = _axes_of(tables, contact, 0), _axes_of(tables, contact, 1)
    put3(contact.normal, unrotate(axes[1], normal))
    for k in range(2):
        put3(contact.tangents[k], unrotate(axes[1], vector_in(y_up, get3(contact.tangents[k]))))
        put3(contact.points[k], unrotate(axes[k], get3(contact.points[k])))
    contact.is_forecast = 1


@kernel
def _axes_of(tables: Tables, contact: Contact, end: int) -> Rotation:
    if contact.is_rolling != 0:
        return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    return frame_of(tables, tables.pairs[contact.pair], end).rotation


@inline
def add_bounce(row: Row, free_velocity: float, settings: Coupling) -> None:
    """Raise a row's target by its restitution, given J u as it would be with no impulse.

    The bounce itself undoes a penetration, so only what is left of that in mid-step is pushed back as well.
    """
    approach = -(free_velocity + row.anchor_speed)
    if approach >= settings.least_bounce:
        bounce, push = row.restitution * approach, max(row.target + row.anchor_speed, 0.0)
        row.target += bounce - min(push, 0.5 * settings.contact_erp * bounce)
