"""One step of one body, as a list of stages. docs/theory/solver.md explains them."""

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import splat, store
from pybullet_hydro.core.vectors import (
    ZERO6,
    add6,
    get3,
    get6,
    get33,
    put6,
    rotate6,
    scale,
    scale6,
    sub6,
    wrench_from,
)
from pybullet_hydro.engine.coupling.bullet_limits import dummy_limit_of
from pybullet_hydro.engine.coupling.inverse_dynamics import inverse_dynamics
from pybullet_hydro.engine.coupling.observer import observe, remember_poses
from pybullet_hydro.engine.coupling.resets import keeps_history, take_resets
from pybullet_hydro.engine.devices.carriage import lock_carriage, unlock_carriage
from pybullet_hydro.engine.dynamics.kinematics import (
    center_twist,
    propagate_velocities,
    read_state,
    set_net_turn,
)
from pybullet_hydro.engine.dynamics.up_axis import six_in
from pybullet_hydro.engine.integrate import Outcome, integrate
from pybullet_hydro.engine.stability.energy_projection import remember_energy
from pybullet_hydro.engine.tables.records import (
    DRY,
    POSE_MATCHED,
    VELOCITY_MATCHED,
    Body,
    Clock,
    Tables,
    has_carriage,
)
from pybullet_hydro.wetting.part import clear_part_history


@unit
def step_body(tables: Tables, body: Body, count: int) -> int:
    """Append the body's wrenches for PyBullet to the `count` rows of `output`, and return the new count.

    Return -1 if a wrench is not finite.
    """
    has_history = begin_step(tables, body)
    outcome = integrate(tables, body, has_history)
    return finish_step(tables, body, outcome, count)


@inline
def begin_step(tables: Tables, body: Body) -> bool:
    """The stages before the integration. Return whether the body has a history."""
    clock, row = tables.clock[0], body.row[0]
    readings = tables.readings[row.first_reading :]
    read_state(body, readings, clock.y_up)
    has_history, row.was_moved = keeps_history(body, clock), False
    if has_history:
        take_resets(body)
    is_continued = observe(body, clock, readings, has_history)
    remember_poses(body, clock.bullet_substeps)
    _start_step(body, clock, is_continued)
    if has_carriage(body):
        lock_carriage(body, clock, has_history and not body.links[0].was_set)
    return has_history


@inline
def finish_step(tables: Tables, body: Body, outcome: Outcome, count: int) -> int:
    """The stages after the integration."""
    clock, row = tables.clock[0], body.row[0]
    readings = tables.readings[row.first_reading :]
    if has_carriage(body):
        unlock_carriage(body)
    _end_step(body, clock, outcome)
    if row.phase == DRY:
        return count
    read_state(body, readings, clock.y_up)  # Back to the poses from which PyBullet will step.
    return inverse_dynamics(body, clock, readings, tables.output, count)


@inline
def _start_step(body: Body, clock: Clock, is_continued: bool) -> None:
    """Set the links' twists from our own velocities, clear the step's sums, and take in the user's forces."""
    propagate_velocities(body)
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.travel = dof.assumed_motor_force = dof.withheld_force = dof.drivetrain_force = 0.0
        dof.dummy_limit = dummy_limit_of(body, dof)
    for index in range(len(body.parts)):
        store(body.parts[index].slam, 0, splat(0.0))
    for index in range(len(body.links)):
        link = body.links[index]
        if not is_continued:
            put6(link.last_twist, center_twist(link))
        for column in (link.joint_impulse, link.row_impulse, link.row_total, link.row_withheld):
            store(column, 0, splat(0.0))
        in_world = wrench_from(six_in(clock.y_up, get6(link.external_sums)), scale(-1.0, get3(link.position)))
        put6(
            link.external_wrench, add6(in_world, rotate6(get33(link.rotation), get6(link.external_sums[6:])))
        )


@inline
def _end_step(body: Body, clock: Clock, outcome: Outcome) -> None:
    """Choose the body's phase, and keep what the next step needs of this one."""
    row = body.row[0]
    row.is_reset, is_loaded = False, outcome.is_loaded
    # After POSE_MATCHED PyBullet holds the mean velocity, so even a body that is now dry needs one more
    # wrench.
    if not is_loaded and row.phase != POSE_MATCHED:
        row.phase, row.last_substep = DRY, clock.step
        _stay_dry(body)
        return
    row.phase = POSE_MATCHED if is_loaded and outcome.matches_pose else VELOCITY_MATCHED
    row.last_substep = outcome.last_substep
    # PyBullet's damping would pass for a load on a carriage, and make the base slip on it, even in the dry.
    if (outcome.is_wet or has_carriage(body)) and not row.has_been_wet:
        row.has_been_wet = True
        clock.newly_wet = 1
    for index in range(len(body.links)):
        link = body.links[index]
        put6(link.acceleration, scale6(1.0 / clock.step, sub6(center_twist(link), get6(link.last_twist))))
        put6(link.last_twist, center_twist(link))
    if row.phase == POSE_MATCHED:
        set_net_turn(body)
        remember_energy(body)


@inline
def _stay_dry(body: Body) -> None:
    for index in range(len(body.parts)):
        clear_part_history(body.parts[index])
    for index in range(len(body.links)):
        put6(body.links[index].acceleration, ZERO6)
    for k in range(len(body.dofs)):
        body.dofs[k].predicted_velocity = body.dofs[k].measured_velocity
