"""The tables that hold a world. All is in fluid axes, where z is up, unless it says otherwise.

A body has links, degrees of freedom (dofs) and parts. Its base has six dofs along the world's axes, and a
joint has those that it allows. A part is a hull that a link carries. Twists and wrenches of links are about
the body's origin, which is its base's centre of mass. docs/develop/architecture.md has the terms.
"""

import math
from typing import Annotated, NamedTuple

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats32, Ints, Matrix3, Vector, Vector4, Vector6
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Record, Table, state
from pybullet_hydro.core.compiler.table_pointer import table_accessor
from pybullet_hydro.core.matrices import Column, Matrix
from pybullet_hydro.devices.drivetrain.layout import DriveRow
from pybullet_hydro.devices.layout import CARRIAGE, DeviceRow
from pybullet_hydro.devices.line.layout import Line, Node
from pybullet_hydro.engine.tables.overlaps import InnerHull, OuterHull, VoxelBlock
from pybullet_hydro.engine.tables.rows import Constraint, Contact, Coupling, Group, Pair, Row
from pybullet_hydro.fluids.layout import Fluid, drop_focus
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.wetting.layout import Face, Patch, Points
from pybullet_hydro.wetting.part import Part, Scratch

READINGS_PER_LINK = 13  # Position, orientation, velocity and angular velocity, as PyBullet gives them.

# A body's phase: what PyBullet was given in the last step. The numbers are stored in a `SavedState`.
DRY = 0  # Nothing; it moved the body by itself.
VELOCITY_MATCHED = 1  # The wrenches with which it reaches our final velocity.
POSE_MATCHED = 2  # Those with which it reaches our final pose. It holds the mean velocity until next step.


class Clock(Record):
    time: float
    step: float  # [s]
    last_step: float
    gravity: float  # Downward.
    bullet_substeps: int  # `numSubSteps`, at least 1.
    y_up: bool
    newly_wet: int  # Not 0 if a body got wet for the first time.
    strained: int  # Not 0 if a body `is_strained`.
    is_confirmed: bool  # A free body moved just as this gravity and this step would have it.
    report_link: int  # The link about which a report's torques are.
    samples: int  # How many rows of `Tables.samples` a report has filled.


class BodyRow(Record):
    # Constant: where its rows begin in each table, and how many there are.
    first_link: int
    links: int
    first_dof: int
    dofs: int
    first_part: int
    parts: int
    first_model: int
    first_device: int
    devices: int
    first_fluid: int  # The densest comes first.
    fluids: int
    first_reading: int  # Its links' readings, then each joint dof's motor force, then their positions.

    # Constant: what it is.
    mass: float
    moves: bool  # Some part of it can.
    floats_free: bool  # Its base is not fixed.
    has_drives: bool
    has_lines: bool
    has_own_clock: bool
    has_only_dummies: bool  # Each link that its joints move `is_dummy`, or they move none.
    sensed_sets: int  # How many sets of its parts have a load that a force sensor may read.
    has_been_wet: bool  # Ever; a reset does not undo what that did to PyBullet's damping.

    # PyBullet's limit on its velocities, which would cut short the load on a motor.
    may_lift_cap: bool  # It is known, so can be lifted for a step and put back.
    is_strained: bool  # It must be lifted for this step.

    # State: the last step.
    own_time: float = state("time")
    phase: int = state("phase")
    is_reset: bool = state("is_reset")  # Its history is void. Its phase still tells what PyBullet holds.
    was_moved: bool = state("was_moved")  # The user has since set a pose or a velocity, perhaps to the same.
    last_substep: float = state("last_substep")  # [s]
    guards: int = state("guards")  # A bit for each that acted.
    final_energy: float = state("final_energy")  # Kinetic, at the end of our own substeps.
    chatter: float = state("motor_chatter")  # From 0 to 1: how far our joints may lag behind ringing motors.
    pose_matching_steps_left: int = state("pose_matching_steps_left")  # With `numSubSteps`.

    # State: the energy limiter [J].
    limiter_steps_left: int = state("limiter_steps_left")
    has_energy_limit: bool = state("has_energy_limit")  # The next three are those of the last substep.
    energy_limit: float = state("energy_limit")
    kinetic_energy: float = state("kinetic_energy")
    potential_energy: float = state("potential_energy")
    line_energy: float = state("line_energy")  # The most that its lines can give back, of what they took.
    energy_signature: Vector = state("energy_signature")  # Sums of the masses and lengths that set energy.

    # Scratch, for one substep.
    bias_share: float  # Of the velocity-product terms, which are scaled down where a substep is too long.
    is_moored: bool  # A stiff line to a fixed point is in the solve.

    # Scratch, for a step in a group.
    is_coupled: bool  # Its group has been integrated, with the next four as the outcome.
    has_history: bool
    is_wet: bool
    is_group_loaded: bool
    matches_pose: bool


class Link(Record):
    # Constant.
    bullet_id: Annotated[Ints, (2,)]  # PyBullet's body id and link index.
    parent: int  # Within the body; -1 for the base, which comes first.
    first_dof: int
    dofs: int
    mass: float
    inertia: Vector  # Principal moments.
    pivot: Vector  # Its joint, in its own COM frame.
    is_slight: bool  # Its joint moves too little inertia to matter to the body.
    is_dummy: bool  # It is slight, and the water cannot turn it. See `packing.dummies`.

    # State.
    effective_inertia: Matrix = state("effective_inertia")  # Its own, added mass, and implicit damping.
    last_pivot: Vector = state("last_pivot")  # `local_pivot` at the start of the last step.
    last_orientation: Vector4 = state("last_orientation")  # `local_orientation`, likewise.
    last_twist: Vector6 = state("twist")  # At its centre of mass, at the end of the last step.
    acceleration: Vector6 = state("acceleration")  # The rate at which that changed over the step.
    preload: Vector6 = state("preload")  # See `rows.preload`. A wrench about the body's origin.

    # Input: the user's calls for this step, in PyBullet's axes. A wrench about the world's origin, then one
    # in link axes.
    external_sums: Annotated[Floats, (12,)]
    external_wrench: Vector6  # Their sum, at its centre of mass.

    # Scratch: the user's resets.
    was_set: bool  # The pose or the velocity of its joint.
    has_jumped: bool  # That, or a joint that it hangs from, by much.

    # Scratch, for a step.
    seal_wrench: Vector6  # At its centre of mass. See `engine.loads.seals`.

    # Scratch: kinematics.
    position: Vector
    orientation: Vector4
    rotation: Matrix3
    arm: Vector  # From the body's origin.
    local_pivot: Vector  # Its pose in its parent's COM frame, or the base's in the world.
    local_orientation: Vector4
    twist: Column
    bias_acceleration: Vector6  # Of its centre of mass, if no dof accelerates.

    # Scratch: its equation, effective_inertia * change = impulse, and the solve.
    impulse: Column
    bias_wrench: Column  # Of all velocity-product terms: gyroscopic, Coriolis and Munk.
    articulated_inertia: Matrix  # With all the links that hang from it.
    articulated_impulse: Column
    change: Column  # Of its twist.
    unmoored_change: Column  # What that would be with no line.
    reaction: Column  # The impulse that its joint passes to it in a substep.
    row_impulse: Column  # That of its contacts and constraints in a substep.
    row_total: Column  # The share of those, over the step, that PyBullet is to supply.
    row_withheld: Column  # The rest, which our wrench supplies.
    joint_impulse: Column  # The sum of those over the step.
    sensed_wrench: Column  # The water's load on it that the solve put on another link, or left out.
    saved_inertia: Matrix  # `effective_inertia`, while a solve uses another.

    # Scratch: the wrench for PyBullet, at its centre of mass.
    applied_wrench: Vector6
    best_wrench: Vector6  # The best that shooting has found.
    correction: Vector6  # What that still lacks; or in a group, what spreads the preload.


class Dof(Record):
    """One degree of freedom. Its velocity is in m/s or rad/s, and its forces in N or N m."""

    # Constant, but that a carriage turns and fixes the base's for the length of a step.
    link: int
    direction: Vector  # In its link's COM frame, or for the base in the world.
    axis_scale: float  # The length of PyBullet's axis, which it does not normalise in MJCF.
    slides: bool
    is_fixed: bool
    is_checked: bool  # Its travel in a step is its velocity times the step, so a jump shows a reset.

    # State: velocities.
    velocity: float = state("velocity")  # Ours: of the body together with its added mass.
    last_measured_velocity: float = state("last_measured_velocity")
    predicted_velocity: float = state("predicted_velocity")  # PyBullet's next, if nothing unknown acts.
    velocity_spread: float = state("velocity_spread")  # With `numSubSteps`, |mean - final| of PyBullet's.

    # State: the observer of forces that we are not told of, such as contacts.
    disturbance_estimate: float = state("disturbance_estimate")
    disturbance_measured: float = state("disturbance_measured")  # What they were in the last step.

    # State: its motor.
    motor_reading: float = state("motor_reading")  # The force that PyBullet last gave.
    is_stale: bool = state("is_motor_stale")  # The motor is off, though PyBullet repeats that force.
    motor_force: float = state("motor_force")  # In the last step.
    assumed_motor_force: float = state("assumed_motor_force")  # What our solves counted on.
    withheld_force: float = state("withheld_force")  # The share of that which our wrenches supplied instead.
    peak_motor_force: float = state("peak_motor_force")  # The most that the motor has given.
    is_limit_known: bool = state("is_motor_limit_known")  # The peak force is the motor's limit.
    motor_residual: float = state("motor_residual")  # Its last departure from the predicted velocity.
    has_command: bool = state("has_motor_command")  # The next two say what the motor is to do in the step.
    commanded_velocity: float = state("commanded_velocity")
    commanded_limit: float = state("commanded_limit")  # On its force.
    motor_preload: float = state("motor_preload")  # See `rows.preload`.
    doubt: int = state("motor_doubt")  # Steps for which the readings must yet agree with the commands.

    # Input, for this step.
    measured_velocity: float  # PyBullet's.
    external_force: float  # On a joint: `user_force`, and what PyBullet adds by `PD_CONTROL` and damping.
    is_told: bool  # Its motor's command is known and trusted.
    is_saturated: bool  # That motor gave all that it has in the last step, and is still short of its goal.
    motor_velocity: float  # At which its motor would hold it.
    told_limit: float  # The most force with which it does so, if `is_told`.
    is_repeated: bool  # The motor's reading is just that of the step before.
    dummy_limit: float  # The speed at which a dummy's joint passes on any more load; infinite for others.
    is_at_dummy_limit: bool  # It is locked at that speed, in this solve.
    speed_bound: float  # On PyBullet's velocity in this step; or 0 if the motor only brakes.

    # Scratch: the solve.
    motion: Column  # The twist of a unit velocity.
    response: Column  # Its change of velocity falls by the product of this and its parent's change.
    impulse: float
    drivetrain_force: float
    motor_impulse: float
    change: float  # Of its velocity.
    is_locked: bool  # In this solve its change is given.
    was_fixed: bool  # Before a carriage took hold for the step.
    travel: float  # So far in the step.

    # Scratch: inverse dynamics.
    target_velocity: float  # What PyBullet's is meant to be after the step.
    is_motor_held: bool  # Its motor held it to the end of the step.
    shot_travel: float  # Through PyBullet's own substeps, in one trial of shooting.
    best_travel: float  # `shot_travel` in the best trial.
    saved_velocity: float  # `velocity`, while shooting uses another.

    # Input: a joint's settings in PyBullet, in the units of its own axis. They last until they are changed.
    user_force: float  # By `TORQUE_CONTROL`, for this step only.
    is_commanded: bool  # Its motor's command is known, and is of a kind that can be followed.
    joint_damping: float  # From here on they are written as one run of numbers, in this order.
    lower_stop: float
    upper_stop: float
    goal_position: float
    goal_velocity: float
    goal_force: float
    position_gain: float
    velocity_gain: float
    command_step: float  # PyBullet's step when it got the command; 0 if none is known.
    most_velocity: float
    pd_position: float
    pd_velocity: float
    pd_limit: float  # 0 with no `PD_CONTROL`.
    pd_stiffness: float
    pd_damping: float


class Output(Record):
    """A wrench for PyBullet, in the link's COM frame; or a row of a report."""

    wrench: Vector6
    bullet_id: Annotated[Ints, (2,)]


class Sample(Record):
    """A wet patch, in PyBullet's axes, for the user's own force."""

    center: Vector
    normal: Vector
    velocity: Vector
    area: float
    density: float


class Tables(NamedTuple):
    """Every array that the compiled step reads or writes. Kernels get it as one pointer."""

    clock: Table[Clock]
    bodies: Table[BodyRow]
    links: Table[Link]
    dofs: Table[Dof]
    parts: Table[Part]
    models: Table[ModelRow]
    faces: Table[Face]
    points: Table[Points]
    fluids: Table[Fluid]
    data: Floats  # The pool of the fluids' and the force models' numbers.
    readings: Floats
    output: Table[Output]
    scratch: Table[Scratch]
    sheets: Floats2D  # See `wetting.sheets`.
    inner_hulls: Table[InnerHull]
    outer_hulls: Table[OuterHull]
    outer_lists: Ints  # For each inner hull, the outer ones in which it may lie.
    voxels: Table[VoxelBlock]
    distances: Floats32  # The pool of the outer hulls' grids.
    patches: Table[Patch]  # Two halves: for a fluid's upper surface and for its lower one.
    samples: Table[Sample]
    lines: Table[Line]
    nodes: Table[Node]
    devices: Table[DeviceRow]
    device_data: Floats  # The pool of the devices' numbers.
    commands: Floats
    drives: Table[DriveRow]

    # Contacts and constraints. These have room to spare, and `coupling` holds their counts.
    coupling: Table[Coupling]
    pairs: Table[Pair]
    contacts: Table[Contact]
    constraints: Table[Constraint]
    groups: Table[Group]
    members: Ints  # The groups' bodies.
    anchors: Floats2D  # A link's reading for each.
    rows: Table[Row]  # Scratch, for one group; and so are the rest.
    jacobians: Floats2D  # Four lines for each row: J of each end, then M^-1 J^T of each.
    mobilities: Floats2D  # A line for each dof: that of its body's M^-1.
    velocities: Floats2D  # Two lines: each dof's velocity, and a change of it.


tables_at = table_accessor(Tables)


class Body(NamedTuple):
    """One body's share of the tables."""

    row: Table[BodyRow]
    links: Table[Link]
    dofs: Table[Dof]
    parts: Table[Part]
    devices: Table[DeviceRow]


@inline
def body_at(tables: Tables, index: int) -> Body:
    row = tables.bodies[index]
    return Body(
        tables.bodies[index : index + 1],
        tables.links[row.first_link : row.first_link + row.links],
        tables.dofs[row.first_dof : row.first_dof + row.dofs],
        tables.parts[row.first_part : row.first_part + row.parts],
        tables.devices[row.first_device : row.first_device + row.devices],
    )


class Substep(NamedTuple):
    time: float  # At its start.
    elapsed: float  # Of the step, by then.
    duration: float
    interval: float  # See `HullState`.
    has_history: bool
    matches_pose: bool  # The step will end as POSE_MATCHED.


@inline
def has_carriage(body: Body) -> bool:
    return len(body.devices) > 0 and body.devices[0].role == CARRIAGE


@inline
def time_of(body: Body, clock: Clock) -> float:
    """Return the time in the body's fluids."""
    return body.row[0].own_time if body.row[0].has_own_clock else clock.time


@inline
def is_finite(readings: Floats, row: BodyRow) -> bool:
    size = 0.0
    for index in range(row.first_reading, row.first_reading + READINGS_PER_LINK * row.links):
        size += abs(readings[index])
    return size < math.inf


@inline
def drop_foci(tables: Tables, body: Body) -> None:
    """Keep a body's devices from using the waves' series about another body."""
    row = body.row[0]
    for k in range(row.fluids if row.devices > 0 else 0):
        drop_focus(tables.fluids[row.first_fluid + k], tables.data)
