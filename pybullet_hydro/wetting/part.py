"""The record of one hull on a link, and the scratch space in which a hull is evaluated.

Vectors and matrices are in the hull's frame, about its origin, unless they say otherwise. Masses and their
moments weight each fluid by its density.
"""

from typing import Annotated

from pybullet_hydro.core.arrays import Floats, Matrix3, Vector, Vector4, Vector6
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Record, state
from pybullet_hydro.core.matrices import Column, Matrix, as_lanes, clear
from pybullet_hydro.core.simd.lanes import LANES, Lanes, splat, store
from pybullet_hydro.core.vectors import ZERO6, get3, put6
from pybullet_hydro.fluids.layout import FocusWork
from pybullet_hydro.wetting.layout import Sums

NO_MASS, MESH_MASS, GIVEN_MASS = range(3)  # Where a part's added mass comes from.


class Part(Record):
    """A hull that a link carries."""

    # Constant: its shape.
    volume: float
    centroid: Vector
    area: float  # Exposed.
    radius: float  # Of the sphere about the origin that holds it.
    diameter: float  # Of a sphere of its volume.
    ends: Annotated[Floats, (2, 3)]  # Its least and greatest coordinate on each axis.
    gyration: Vector  # The mean square distance of its surface from each axis.
    patch_reach: float  # No triangle has an edge farther from its centre.
    mass_map: Matrix  # X in A = rho X^T (sum of S N N^T) X.
    mass_cap: float  # The trace of the linear added mass is at most rho * cap * area^1.5.
    deep_mass: float  # Its greatest linear added mass, over rho.
    free_ends: Annotated[Floats, (2, 3)]  # For each of `ends`: 1 if it is free, 0 if a link carries it on.

    # Constant: its place in the body and in the tables.
    link: int
    mount_position: Vector  # Its pose in its link's COM frame.
    mount_orientation: Vector4
    from_link: Matrix  # The transpose of the map from its link's twists, in link axes, to its own.
    first_face: int
    faces: int
    first_point: int
    points: int
    rim_points: int  # They follow its vertices.
    first_model: int  # Within the body.
    models: int
    lattice: int  # Where samples of current functions begin in the pool.
    lattice_size: int  # How many numbers each function has there.
    sensed_set: int  # Counts from 1; 0 if no force sensor needs its load. See `engine.sensors`.
    holder: int  # In such a set, the stepped part that holds its surface, which may be itself.
    body_mass: float
    group_mass: float  # This and the next two are of the links that are fixed together with its own.
    group_center: Vector
    group_inertia: Vector

    # Constant: its settings.
    mass_source: int
    given_mass: Matrix  # The user's added mass.
    solidities: Annotated[Floats, (2,)]  # `solidity` afloat, then swamped.
    shifts: Annotated[Floats, (2, 3)]  # Of its centre of buoyancy from the shape's, likewise.
    extra_drag: float  # This and the next are factors less 1. See `packing.deviation`.
    extra_added_mass: float
    lifts: float  # 0 where another part supplies the buoyancy, else 1.
    has_lift: bool  # It has the `Lift` model.
    foil_shares: Annotated[Floats, (2 * LANES,)]  # Of each of its fins, that a `Foil` stands for.
    slams: bool  # It has the `Slamming` model.
    gives_energy: bool  # One of its models can add energy, even in still water.
    has_surface: bool  # Its surface is not also another part's.
    is_active: bool  # It is evaluated: in a step, or in the report that is being made.

    # State: what a substep needs of the one before.
    was_wet: bool = state("was_wet")
    is_swamped: bool = state("is_swamped")
    previous_added_mass: Matrix = state("added_mass")
    previous_relative_twist: Column = state("relative_twist")
    previous_share: float = state("wet_share")
    wake: Vector6 = state("wake")  # World axes: the direction of recent motion, at most a unit vector.
    stroke: Column = state("stroke")  # For each motion, the signed travel since it last turned back [m].
    fluid_twist: Vector6 = state("fluid_twist")  # World axes: the fluids' motion at its origin.
    stiffness: Vector = state("stiffness")  # Hydrostatic, of each of the `modes`.
    slam: Column = state("slam")  # The mean of `entry_wrench` over the last step.
    has_seal: bool = state("has_seal")  # The next is known.
    seal_depth: float = state("seal_depth")  # The head behind it, where it enters another hull [m].
    counted_cover: Vector4 = state("counted_cover")  # The cover in the energy limit. See `energy.cover_work`.

    # Scratch, for a step: the shares of it that lie in other hulls. See `engine.loads.overlaps`.
    covered_volume: float  # This and the next are of its wet part.
    covered_area: float
    covered_in_air: float
    volume_shift: Vector  # Of the centre of the wet volume that is left, from that of the whole.
    flow_shift: Vector  # Likewise of the wet area. Its `arm` includes this, so the flow's loads act there.

    # Scratch: its history in this substep. `HullState` explains the last two.
    is_reset: bool  # The user has made it jump, by a joint.
    has_history: bool
    interval: float

    # Scratch: its pose and immersion, found anew at each evaluation.
    rotation: Matrix3  # To world axes.
    arm: Vector  # World axes, from the body's origin.
    is_wet: bool
    deepest: float  # How far its lowest point is under water; negative when clear.
    displaced_mass: float
    displaced_moment: Vector  # World axes.
    waterplane: Vector6  # See `Displacement`.
    wet_volume: float  # In the waters alone, and not weighted.
    wet_moment: Vector
    wet_area: float
    solidity: float  # The share of its volume that displaces water: under 1 for a flooded frame.
    share: float  # Of the user's own damping and added mass that acts now.
    modes: Annotated[Floats, (3, LANES)]  # See `Waterplane`.
    reach: Annotated[Floats, (2,)]  # The waterplane's standard deviations.

    # Scratch: the flow.
    relative_twist: Column  # Through the fluids.
    entry_twist: Column  # See `HullState`.
    fluid_acceleration: Column
    mean_flow: Vector  # World axes: the fluids' mean velocity over the wet area.
    flow_weight: float  # The wet area, times the density.

    # Scratch: the loads.
    buoyancy: Column
    wave_pressure: Column
    force: Column  # Those two and all models.
    damping: Matrix  # Minus the force's slope against velocity, which the solve takes implicitly.
    wave_damping: Vector  # The share of it on each of the `modes`, which counts toward a stable step.
    returned_power: float  # What its own waves are giving back to it [W].
    lift: Column  # The wrench of `Lift`.
    lift_slope: Matrix  # Its share of `damping`.
    waived_lift: Vector  # The share of the hull's lift along each axis that `Radiation` replaces.

    # Scratch: the added mass and its change.
    mesh_mass: Matrix  # The added mass of the wet part, from its shape.
    added_mass: Matrix  # The one in use: the mesh's, the user's or none.
    wetting: Column  # The momentum that the water takes up as area gets wet, in `HullState.interval`.
    drying: Column  # The momentum that the water keeps as area dries.
    entry_wrench: Column  # The force of a growing added mass.
    exit_wrench: Column  # The force of a shrinking one.
    abruptness: float  # 0 for a slow, reversible change of it, and 1 for an inelastic impact.
    pile_up: float  # Multiplies the momentum that an abrupt entry loses.

    # Scratch: planing. The rest have a meaning only while the first is above 0.
    planing: float  # From 0 to 1.
    planing_wrench: Column  # Of the pressure under the bottom.
    ahead: Vector  # The direction of its level motion.
    underside: float  # The plan area of its wet underside, times the density.
    bottom_fraction: float  # The bottom's share of the wet area seen from ahead.
    bottom_shares: Vector  # The same, seen along each axis.
    wetted_area_ratio: float  # The area that has friction, over that below the still surface.
    transom_slope: float  # The drag of its dry transom, over its speed.


class Scratch(Record):
    """Working space. Each thread has one."""

    matrix: Matrix
    transform: Matrix
    focus_work: FocusWork

    # Of the fluid that is being summed.
    whole: Sums  # Over the wholly wet blocks.
    mesh_mass: Matrix  # The added mass of the wet shape, before the cap.
    cap_ratio: float  # The cap on that mass, over it.
    lacks_sheets: bool  # The hull was clipped without them. The next three are that `Surface`.
    is_plane: bool
    depth_at_origin: float
    depth_gradient: Vector
    is_afloat: bool  # It is a water, and the hull is partly out of it. Only then is the next one set.
    layer_shadows: Annotated[Floats, (2, 6)]  # Its `Shadows`.

    # Sums over all fluids, from which their best rigid motion follows.
    fit: Matrix
    fit_velocity: Column
    fit_acceleration: Column
    mean_acceleration: Vector
    is_sampled: bool  # Some fluid's flow is not uniform, or there are several.

    # Sums over the waters in which it is afloat.
    wet_shape: Matrix  # The sum of S N N^T.
    shadows: Vector6  # The area seen along each axis: from both sides added, then one less the other.
    slow_mass: Matrix  # The part's `mesh_mass` before `Radiation` makes it that of quick motions.
    fin_shadows: Vector  # The share of those that is of fins, seen from one side.
    fin_shedding: Vector  # The sectional added mass that is shed by fins which the hull runs into.

    # For a roll about each axis, shared by the models that damp it. See `forces.roll.damping`.
    knows_rolls: bool
    roll_rows: Annotated[Floats, (3, LANES)]
    roll_axes: Matrix3
    roll_frequencies: Vector

    # Sums of the models that act patch by patch.
    drag: Column
    power: float
    slope: float  # A typical damping: the power over the speed squared.

    # The thread's share of the bodies.
    first_body: int
    end_body: int


@inline
def surface_inertia(part: Part) -> Lanes:
    """Return the diagonal of a unit mass, or damping, that is spread evenly over the hull's surface."""
    return as_lanes(((1.0, 1.0, 1.0), get3(part.gyration)))


@inline
def clear_part_history(part: Part) -> None:
    if part.was_wet:
        clear(part.previous_added_mass)
        put6(part.wake, ZERO6)
        store(part.stroke, 0, splat(0.0))
        store(part.previous_relative_twist, 0, splat(0.0))
        part.previous_share, part.was_wet = 0.0, False
