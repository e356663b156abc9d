"""The records of PyBullet's contacts and constraints, and of the rows into which the engine turns them.

A row is one scalar condition on the bodies' velocities, J u = target, with the impulse that enforces it.
Bodies that rows join form a group, which is solved as one. `engine.rows` gives the method.
"""

from typing import Annotated, TypeAlias

from pybullet_hydro.core.arrays import Floats, Ints, Vector, Vector6
from pybullet_hydro.core.compiler.records import Record, state
from pybullet_hydro.core.simd.lanes import LANES

POINT, FIXED, PRISMATIC, GEAR = range(4)  # Kinds of constraint.
# Kinds of row. A contact's NORMAL one is followed by its two of FRICTION.
CONSTRAINT, NORMAL, FRICTION, MOTOR, STOP = range(5)

Two: TypeAlias = Annotated[Ints, (2,)]


class Coupling(Record):
    """How many rows of each table are in use, and PyBullet's solver settings."""

    groups: int
    contacts: int
    constraints: int
    constraint_erp: float  # The share of a constraint's error that one step takes back.
    contact_erp: float  # Likewise, of a penetration.
    slop: float  # A penetration that is let be [m].
    least_bounce: float  # A slower approach has no restitution [m/s].


class Pair(Record):
    """Two links that touch, or that a constraint joins."""

    group: int
    body: Two  # Indices in `Tables.bodies`; -1 for an anchor, which no force moves.
    link: Two  # Within the body; or the anchor's index in `Tables.anchors`.
    friction: float
    restitution: float
    stiffness: float  # Of a soft contact [N/m]; 0 for a hard one.
    damping: float  # [N s/m]


class Contact(Record):
    """A point as `getContactPoints` gives it. The correction turns it into a forecast for the next step."""

    pair: int
    is_forecast: int  # Then each point is in its link's COM frame, and the directions are in the second's.
    points: Annotated[Floats, (2, 3)] = state("points")
    normal: Vector = state("normal")  # From the second link to the first.
    distance: float = state("distance")
    forces: Vector = state("forces")  # On the first link: along the normal, and along each tangent.
    tangents: Annotated[Floats, (2, 3)] = state("tangents")
    is_rolling: int = state("is_rolling")  # Then they keep their directions in the world, as on a wheel.
    next: int  # Scratch: the next contact of its group, or -1.


class Constraint(Record):
    pair: int
    kind: int
    axis: Vector  # Of a PRISMATIC one, in the first link's COM frame.
    pivots: Annotated[Floats, (2, 3)]  # In each link's COM frame.
    frames: Annotated[Floats, (2, 4)]
    max_impulse: float  # Of each row, in a step.
    gear_ratio: float
    gear_target: float  # The first joint's velocity, plus the ratio times the second's.
    forces: Vector6  # Of its rows in PyBullet's last step.
    next: int  # Scratch: the next constraint of its group, or -1.


class Group(Record):
    first_member: int  # In `Tables.members`.
    members: int
    first_contact: int  # Scratch: the heads of its lists.
    first_constraint: int


class Row(Record):
    kind: int
    pair: int  # Of a NORMAL row.

    # For each of its two ends.
    body: Two  # -1 for none.
    link: Two
    wrench: Annotated[Floats, (2, LANES)]  # Of a unit impulse, about the body's origin.
    joint: Two  # If the end is a force along one joint, that dof within the body; else -1.
    gain: Annotated[Floats, (2,)]  # The size of that force.
    first_dof: Two  # The span of `Tables.velocities` that the end moves.
    dofs: Two

    # Its condition: J u + softness * impulse = target, or else the impulse is at a bound.
    target: float
    softness: float  # For an impulse over a whole step.
    low: float  # The bounds, as forces.
    high: float
    friction: float  # Of a NORMAL row.
    restitution: float
    anchor_speed: float  # The share of the relative velocity that an anchor has, which the target allows for.

    # The solve.
    impulse: float
    mobility: float  # The velocity that a unit impulse gives along the row.
    is_free: bool  # It is within its bounds, so the conjugate gradients may change it.
    first_impulse: float
    shared_impulse: float  # Of a NORMAL row: an even share of its pair's.
    residual: float
    direction: float
    product: float
