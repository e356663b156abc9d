"""The tables of lines and of their nodes. All is in fluid axes.

A line's first node is its far end, and its last its near end. Each node but the first also holds the segment
that leads to it. A solve writes only scratch fields, so it can be repeated, and serves a report too.
"""

from pybullet_hydro.core.arrays import Matrix3, Vector
from pybullet_hydro.core.compiler.records import Record, state

# Where a node is against the surface, or against the bed. BENEATH the bed, it is being dragged through it.
BENEATH, AT, ABOVE = range(3)


class Line(Record):
    # Constant.
    near_row: int  # Of its ends, among the devices. The far one is -1 for an anchor in the world.
    far_row: int
    first_node: int
    nodes: int
    anchor: Vector  # In PyBullet's axes.
    mass: float  # [kg/m]
    weight: float  # In water [N/m].
    stiffness: float  # EA [N].
    diameter: float  # 0 for no drag.
    has_seabed: bool  # One that passes through its anchor.

    # State.
    length: float = state("line.length")  # Unstretched. The user sets it.
    last_near: Vector = state("line.near")  # Where its ends were as the last step began.
    last_far: Vector = state("line.far")
    last_near_pull: Vector = state("line.near_pull")  # On what holds each end, in the last substep.
    last_far_pull: Vector = state("line.far_pull")
    last_grounded: float = state("line.grounded")  # [m]

    # Scratch, for a step.
    near: Vector
    far: Vector
    far_velocity: Vector
    dry_weight: float  # [N/m]
    bed: float  # The height of what it would lie on, or minus infinity.
    is_fresh: bool  # It has been laid out, and has not yet moved.

    # Scratch: a solve's input. An end comes to lie at its target plus its compliance times the pull on it.
    near_target: Vector
    far_target: Vector
    near_compliance: Matrix3  # [m/N]
    far_compliance: Matrix3
    tolerance: float  # On a segment's length [m].

    # Scratch: a solve's output.
    near_pull: Vector
    far_pull: Vector
    end_stiffness: Matrix3  # How the near pull falls as that end moves [N/m].
    coasted: Vector  # Where the near end would be if its link kept its velocity.
    grounded: float
    iterations: int
    has_converged: bool


class Node(Record):
    # State.
    position: Vector = state("line.positions")
    velocity: Vector = state("line.velocities")
    smooth_velocity: Vector = state("line.smooth_velocities")  # Through a low-pass filter.
    last_wet: float = state("line.wet")
    added_mass: float = state("line.added_masses")  # Across the line, in the last substep [kg].

    # State: its segment.
    share: float = state("line.shares")  # Of the line's length. It is chosen when the line is mounted.
    last_tension: float = state("line.tensions")
    was_taut: bool = state("line.is_taut")
    stretch: float = state("line.stretches")  # What its tension accounts for [m].
    stretch_rate: float = state("line.stretch_rates")  # Through the same filter.

    # Scratch, for a step: the water that it is in or above, and the air.
    surface: float
    density: float
    flow: Vector
    pressure_gradient: Vector  # The water's acceleration, in units of gravity.
    air_density: float
    wind: Vector

    # Scratch: but for its weight and its segments, the force on it is `load`, less `along` and `across` [N/m]
    # times its travel from `start` along and across `tangent`.
    start: Vector
    tangent: Vector
    load: Vector
    along: float
    across: float
    own_length: float  # Half of each of its segments.
    span: float  # The length of line whose weight it bears.
    new_added_mass: float

    # Scratch: its segment's law.
    rest: float  # The length at which it has no elastic tension.
    least_tension: float  # That of its own slack, which hangs from its ends.
    slack_stiffness: float  # The slope of that, where it is slack [N/m].
    lag: Vector  # The turn that takes its direction back to the substep's start.

    # Scratch: the unknowns.
    point: Vector
    zone: int  # Against the surface.
    wet: float
    bed_zone: int
    tension: float
    is_taut: bool

    # Scratch: one iteration. Its segment's force on the node before has the slopes `axial` and `transverse`.
    direction: Vector
    force: Vector
    axial: float
    transverse: float
    swing_tension: float  # The tension that `transverse` is for.
    shift: Vector  # It moves by this, plus `transfer` times the next node's move.
    transfer: Matrix3
