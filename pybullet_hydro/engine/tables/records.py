"""The tables that hold a world. All is in fluid axes, where z is up, unless it says otherwise.

A body has links, axes and parts. An axis is one degree of freedom: the base has six along the world's
axes, and a joint has those it allows. A part is a hull that a link carries. Twists and wrenches of links
are about the body's origin, which is its base's centre of mass.
"""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Table, record
from pybullet_hydro.core.matrices import COLUMN, MATRIX
from pybullet_hydro.fluids.layout import FOCUS_WORK
from pybullet_hydro.wetting.immersion import IMMERSION_FIELDS, SETTING_FIELDS, SHAPE_FIELDS
from pybullet_hydro.wetting.layout import SUMS

_NUMBER, _INDEX, _FLAG = (np.float64,), (np.int64,), (np.bool_,)
_VECTOR, _QUATERNION, _SIX, _ROTATION = (
    (np.float64, (3,)),
    (np.float64, (4,)),
    (np.float64, (6,)),
    (np.float64, (3, 3)),
)

READINGS_PER_LINK = 13  # Position, orientation, velocity and angular velocity, as PyBullet gives them.
NO_MASS, MESH_MASS, GIVEN_MASS = range(3)  # Where a part's added mass comes from.
UPPER, LOWER, FILLED, SHARES, AT_POINTS, SHEETS = range(6)  # Rows of `Tables.sheets`.
# Tasks: a step; or its opening checks and commands, and a thread's share of its bodies.
# A body's index asks for its report.
STEP, OPEN, SHARE = -1, -2, -3

CLOCK = record(
    ("time", *_NUMBER),
    ("step", *_NUMBER),
    ("last_step", *_NUMBER),
    ("gravity", *_NUMBER),  # Downward.
    ("host_substeps", *_INDEX),  # PyBullet's own, at least 1.
    ("y_up", *_FLAG),
    ("newly_wet", *_INDEX),  # Not 0 if a body got wet for the first time.
    ("is_confirmed", *_FLAG),  # A free body moved just as this gravity and this step would have it.
    ("report_link", *_INDEX),
    ("samples", *_INDEX),
)

BODY = record(
    ("first_link", *_INDEX),
    ("links", *_INDEX),
    ("first_axis", *_INDEX),
    ("axes", *_INDEX),
    ("first_part", *_INDEX),
    ("parts", *_INDEX),
    ("first_model", *_INDEX),
    ("first_device", *_INDEX),
    ("devices", *_INDEX),
    ("has_drives", *_FLAG),
    ("first_fluid", *_INDEX),  # The densest comes first.
    ("fluids", *_INDEX),
    ("first_reading", *_INDEX),  # Its links' readings, then the force of each joint axis's motor.
    ("mass", *_NUMBER),
    ("moves", *_FLAG),
    ("floats_free", *_FLAG),  # Its base is not fixed.
    ("has_own_clock", *_FLAG),
    ("own_time", *_NUMBER),
    ("is_fresh", *_FLAG),  # It has no history.
    ("is_engaged", *_FLAG),  # The last step's wrenches were applied.
    ("is_owed", *_FLAG),  # PyBullet holds that step's mean velocity, and is owed its final one.
    ("has_been_wet", *_FLAG),
    ("last_substep", *_NUMBER),
    ("turning_share", *_NUMBER),  # Of the velocity-product terms that this substep can bear.
    ("final_energy", *_NUMBER),  # Kinetic, at the end of our own substeps.
    ("chatter", *_NUMBER),  # From 0 to 1: how far the carried water is let lag behind motors that ring.
    ("guards", *_INDEX),  # Those that acted in the last step.
    ("is_moored", *_FLAG),  # A line to a fixed point is in this substep's solve.
    ("watch", *_INDEX),  # For how many more steps its energy is kept to a budget.
    ("aiming", *_INDEX),  # For how many more steps PyBullet's own substeps are taken to our final pose.
    ("has_budget", *_FLAG),  # The next four are those of the last substep.
    ("ceiling", *_NUMBER),  # The most energy that it may have.
    ("kinetic", *_NUMBER),
    ("potential", *_NUMBER),
    ("stored", *_NUMBER),  # The most that the stretch of its lines can hold, of what they have taken.
    ("books", *_VECTOR),  # Sums of all that its energy depends on, but for its pose and motion.
)
BODY_STATE = (
    "own_time",
    "is_fresh",
    "is_engaged",
    "is_owed",
    "last_substep",
    "chatter",
    "final_energy",
    "guards",
    "watch",
    "aiming",
    "has_budget",
    "ceiling",
    "kinetic",
    "potential",
    "stored",
    "books",
)

LINK = record(
    ("system", *MATRIX),  # Inertia, added mass and implicit damping.
    ("folded", *MATRIX),  # The same with all that hangs from the link, during a solve.
    ("kept", *MATRIX),  # Its system, while a solve has another.
    ("impulse", *COLUMN),
    ("carried_impulse", *COLUMN),
    ("twist", *COLUMN),
    ("change", *COLUMN),
    ("reaction", *COLUMN),  # The impulse that its joint passes to it in a substep,
    ("joint_impulse", *COLUMN),  # and in the step.
    ("turning", *COLUMN),  # The wrench of all velocity-product terms.
    ("unmoored", *COLUMN),  # What its change would be with no line.
    ("host", np.int64, (2,)),  # PyBullet's body id and link index.
    ("parent", *_INDEX),  # Within the body; -1 for the base, which comes first.
    ("first_axis", *_INDEX),
    ("axes", *_INDEX),
    ("mass", *_NUMBER),
    ("inertia", *_VECTOR),
    ("pivot", *_VECTOR),  # Its joint, in its own COM frame.
    ("position", *_VECTOR),
    ("orientation", *_QUATERNION),
    ("rotation", *_ROTATION),
    ("arm", *_VECTOR),  # From the body's origin.
    ("local_pivot", *_VECTOR),  # Its pose in its parent's COM frame, or the base's in the world.
    ("local_orientation", *_QUATERNION),
    ("last_pivot", *_VECTOR),  # The same at the start of the last step.
    ("last_orientation", *_QUATERNION),
    ("drift", *_SIX),  # The acceleration of its centre of mass if no axis accelerates.
    ("motion", *_SIX),  # Of its centre of mass, at the end of the last step,
    ("acceleration", *_SIX),  # and the rate at which that changed over the step.
    ("push", *_SIX),  # The user's wrench, at its centre of mass.
    ("given", *_SIX),  # Ours for PyBullet, likewise.
    ("best", *_SIX),  # The best that a rehearsal has found, and what that still lacks.
    ("amends", *_SIX),
    # The user's calls in PyBullet's axes: world force, its moment about the world's origin, then link axes.
    ("pushes", np.float64, (12,)),
)
LINK_STATE = ("system", "last_pivot", "last_orientation", "motion", "acceleration")

AXIS = record(
    ("motion", *COLUMN),  # The twist of a unit rate.
    ("response", *COLUMN),
    ("link", *_INDEX),
    ("direction", *_VECTOR),  # In its link's COM frame, or for the base in the world.
    ("gearing", *_NUMBER),  # The length of PyBullet's axis, which it does not normalise in MJCF.
    ("slides", *_FLAG),
    ("is_fixed", *_FLAG),
    ("was_fixed", *_FLAG),  # Before a carriage took hold for the step.
    ("is_checked", *_FLAG),  # Its travel in a step is its rate times the step, so a jump shows.
    ("is_locked", *_FLAG),  # In this solve its change is given.
    ("is_gripped", *_FLAG),  # Its motor held it to the end of the step.
    ("rate", *_NUMBER),  # Of the body together with the water it carries.
    ("observed", *_NUMBER),  # PyBullet's.
    ("last_observed", *_NUMBER),
    ("aim", *_NUMBER),  # What PyBullet's is meant to be,
    ("expected", *_NUMBER),  # and what it would be, had nothing unseen acted.
    ("played", *_NUMBER),  # Its travel through PyBullet's own substeps, in a rehearsal,
    ("best_played", *_NUMBER),  # that in the best one,
    ("sway", *_NUMBER),  # and how far its mean rate was from its last.
    ("kept_rate", *_NUMBER),  # Its rate, while a rehearsal has another.
    ("pace", *_NUMBER),  # A bound on PyBullet's in this step; or 0 if its motor only brakes.
    ("unseen", *_NUMBER),  # An estimate of forces such as contacts.
    ("felt", *_NUMBER),  # What they really were in the last step.
    ("pushed", *_NUMBER),  # The user's torque or force on a joint.
    ("driven", *_NUMBER),  # A drivetrain's.
    ("motor", *_NUMBER),  # Its motor's force in the last step,
    ("motor_assumed", *_NUMBER),  # and what the solve had counted on.
    ("reading", *_NUMBER),  # What PyBullet last gave as that force,
    ("is_repeated", *_FLAG),  # whether it gave just the same before,
    ("is_stale", *_FLAG),  # and whether the motor is off all the same.
    ("withheld", *_NUMBER),  # Of that, what our wrenches gave in the motor's place.
    ("strongest", *_NUMBER),  # The most that the motor has given,
    ("is_limit_known", *_FLAG),  # and whether that is its limit.
    ("gap", *_NUMBER),  # By how much its motor last departed from the expected rate.
    ("impulse", *_NUMBER),
    ("supplied", *_NUMBER),  # By the motor, in a substep.
    ("change", *_NUMBER),
    ("travel", *_NUMBER),
)
AXIS_STATE = (
    "rate",
    "last_observed",
    "expected",
    "unseen",
    "felt",
    "gap",
    "motor",
    "motor_assumed",
    "withheld",
    "reading",
    "is_stale",
    "sway",
    "strongest",
    "is_limit_known",
)

PART = record(
    *IMMERSION_FIELDS,
    *SHAPE_FIELDS,
    *SETTING_FIELDS,
    ("mass_map", *MATRIX),  # X in A = rho X^T (sum of S N N^T) X.
    ("given_mass", *MATRIX),
    ("from_link", *MATRIX),  # The transpose of the map from its link's twists, in link axes, to its own.
    ("carried", *MATRIX),  # The added mass in use,
    ("carried_before", *MATRIX),  # and that of a moment ago.
    ("buoyancy", *COLUMN),
    ("wave_pressure", *COLUMN),
    ("force", *COLUMN),  # Those two and all models.
    ("fluid_acceleration", *COLUMN),
    ("entry", *COLUMN),  # The forces of a growing and of a shrinking added mass.
    ("exit", *COLUMN),
    ("slam", *COLUMN),  # The mean of `entry` over the last step.
    ("sinking", *COLUMN),
    ("modes", np.float64, (3, 8)),  # Of the waterplane, with the stiffness of each.
    ("stiffness", *_VECTOR),
    ("reach", np.float64, (2,)),  # The waterplane's standard deviations.
    ("water", *_SIX),  # The fluids' twist at its origin, in world axes.
    ("mean_flow", *_VECTOR),  # Their mean velocity in world axes, and its weight.
    ("flow_weight", *_NUMBER),
    ("abruptness", *_NUMBER),
    ("share_before", *_NUMBER),
    ("rotation", *_ROTATION),
    ("arm", *_VECTOR),
    ("link", *_INDEX),
    ("mount_position", *_VECTOR),  # Its pose in its link's COM frame.
    ("mount_orientation", *_QUATERNION),
    ("first_face", *_INDEX),
    ("faces", *_INDEX),
    ("first_point", *_INDEX),
    ("points", *_INDEX),
    ("rim_points", *_INDEX),  # They follow its vertices.
    ("first_model", *_INDEX),  # Within the body.
    ("models", *_INDEX),
    ("lattice", *_INDEX),  # Where samples of current functions begin in the pool,
    ("lattice_size", *_INDEX),  # and how many numbers each function has there.
    ("mass_source", *_INDEX),
    ("mass_cap", *_NUMBER),  # The trace of the linear added mass is at most rho * cap * area^1.5.
    ("deep_mass", *_NUMBER),  # Its greatest linear added mass, over rho.
    ("solidities", np.float64, (2,)),  # Afloat, then swamped.
    ("shifts", np.float64, (2, 3)),  # Of its centre of buoyancy, likewise.
    ("lifts", *_NUMBER),  # 0 where another part supplies the buoyancy, else 1.
    ("group_mass", *_NUMBER),  # Of the links that are fixed together with its own.
    ("group_center", *_VECTOR),
    ("group_inertia", *_VECTOR),
    ("slams", *_FLAG),  # It has the `Slamming` model.
    ("has_surface", *_FLAG),  # Its surface is not also another part's.
    ("is_active", *_FLAG),  # It is evaluated: in a step, or in the report that is being made.
    ("is_wet", *_FLAG),
    ("was_wet", *_FLAG),
    ("is_swamped", *_FLAG),
)
PART_STATE = (
    "carried_before",
    "relative_before",
    "wake",
    "stiffness",
    "slam",
    "water",
    "share_before",
    "was_wet",
    "is_swamped",
)

SCRATCH = record(
    ("matrix", *MATRIX),
    ("transform", *MATRIX),
    ("whole", *SUMS),  # Of the layer's wholly wet blocks.
    ("focus_work", *FOCUS_WORK),
    ("fit", *MATRIX),  # Sums over all fluids, from which their best rigid motion follows.
    ("fit_velocity", *COLUMN),
    ("fit_acceleration", *COLUMN),
    ("mean_acceleration", *_VECTOR),
    ("drag", *COLUMN),  # Of the patch models, with its power and a typical slope.
    ("power", *_NUMBER),
    ("slope", *_NUMBER),
    ("is_sampled", *_FLAG),  # Some fluid's flow is not uniform, or there are several.
    ("lacks_sheets", *_FLAG),  # The layer was clipped without them, under this `Surface`:
    ("is_plane", *_FLAG),
    ("depth_at_origin", *_NUMBER),
    ("depth_gradient", *_VECTOR),
    ("first_body", *_INDEX),  # Of a thread's share.
    ("end_body", *_INDEX),
)

# A wrench for PyBullet, in the link's COM frame; or a row of a report.
OUTPUT = record(("wrench", *_SIX), ("host", np.int64, (2,)))

# A wet patch, in PyBullet's axes, for the user's own force.
SAMPLE = record(
    ("center", *_VECTOR),
    ("normal", *_VECTOR),
    ("velocity", *_VECTOR),
    ("area", *_NUMBER),
    ("density", *_NUMBER),
)


class Tables(NamedTuple):
    """Every array that the compiled step reads or writes."""

    clock: Table
    bodies: Table
    links: Table
    axes: Table
    parts: Table
    models: Table
    faces: Table
    points: Table
    fluids: Table
    data: Floats
    readings: Floats
    output: Table
    scratch: Table
    sheets: Floats
    patches: Table  # Two halves: for a fluid's upper surface and for its lower one.
    samples: Table
    devices: Table
    device_data: Floats
    commands: Floats
    drives: Table


class Body(NamedTuple):
    """One body's share of the tables."""

    row: Table
    links: Table
    axes: Table
    parts: Table
    devices: Table
