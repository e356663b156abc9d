"""Compares what PyBullet did in the last step with what was predicted.

PyBullet knows only the body's own mass. So the momentum residual, which a contact or a motor added, must be
shared with the added mass. A pose or a velocity that the user reset is not momentum.
"""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.core.vectors import (
    TINY,
    get3,
    get4,
    put3,
    put4,
)
from pybullet_hydro.engine.coupling.bullet_limits import (
    FAR_BEYOND,
    SAME_VELOCITY,
    SPEED_CAP,
    has_run_away,
    is_at_cap,
)
from pybullet_hydro.engine.dynamics.articulated_body import momentum_of, reaction_along, solve, sum_reactions
from pybullet_hydro.engine.dynamics.kinematics import (
    fastest_spin,
    go_back,
    propagate_changes,
    read_state,
)
from pybullet_hydro.engine.dynamics.motors import (
    find_stale_motors,
    is_held,
    may_drive,
    read_motors,
    watch_for_chatter,
)
from pybullet_hydro.engine.stability.energy import CHANGE, blend_energy
from pybullet_hydro.engine.stability.energy_limiter import credit_residual
from pybullet_hydro.engine.stability.energy_projection import undo_gain_of_pose_miss
from pybullet_hydro.engine.tables.records import DRY, POSE_MATCHED, VELOCITY_MATCHED, Body, Clock

# The disturbance estimate takes this share of each residual: the most at which it does not overshoot.
_LEARNING = 0.25
_VIOLENT = 0.05  # A residual that moves a dof this far in a step [rad or m] is a crash, not a load.
_MOST_LEARNING = 0.5  # With the share above, it stays short of the whole residual.
_ROUNDING = 1e-12
_TELLING_SPEED = 1e-4  # At this [m/s], a step's travel tells its length to 0.1%.
_MISFIT = 2.0  # A substep's turn changes the energy of a motion by far less than this factor.
_SLIGHT_TURN = 0.01  # In a step [rad].


@unit
def observe(body: Body, clock: Clock, readings: Floats, has_history: bool) -> bool:
    """Set our velocities for the step's start. Return whether they go on from those of the last step."""
    row = body.row[0]
    row.guards = 0
    read_motors(body, readings, clock)
    row.limiter_steps_left = max(row.limiter_steps_left - 1, 0)
    row.pose_matching_steps_left = max(row.pose_matching_steps_left - 1, 0) if has_history else 0
    was_driven, is_capped = has_history and row.phase != DRY, has_run_away(body)
    row.has_energy_limit = row.has_energy_limit and row.limiter_steps_left > 0 and was_driven
    if not was_driven:
        if is_capped and row.phase == POSE_MATCHED:  # What PyBullet holds is not our mean velocity.
            row.phase = VELOCITY_MATCHED
        _adopt_measured_velocities(body)
    elif is_capped:
        _go_on_from_limit(body)
    else:
        if row.phase == POSE_MATCHED:
            undo_gain_of_pose_miss(body)
        _apply_residual(body, clock, readings)
    return was_driven and not is_capped


@kernel
def remember_poses(body: Body, bullet_substeps: int) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        put3(link.last_pivot, get3(link.local_pivot))
        put4(link.last_orientation, get4(link.local_orientation))
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        ahead = 2.0 * dof.measured_velocity - dof.last_measured_velocity
        is_driving = may_drive(dof, dof.measured_velocity, bullet_substeps) or may_drive(
            dof, ahead, bullet_substeps
        )
        dof.speed_bound = abs(dof.measured_velocity) + abs(ahead) if is_driving else 0.0
        dof.last_measured_velocity = dof.measured_velocity


@inline
def _adopt_measured_velocities(body: Body) -> None:
    """Take PyBullet's velocities, except where the user merely wrote back the mean one of our substeps."""
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        if not (
            body.row[0].phase == POSE_MATCHED
            and abs(dof.measured_velocity - dof.predicted_velocity)
            < SAME_VELOCITY * abs(dof.measured_velocity) - _ROUNDING
        ):
            dof.velocity = dof.measured_velocity
        dof.disturbance_estimate = dof.disturbance_measured = dof.motor_residual = 0.0


@kernel
def _go_on_from_limit(body: Body) -> None:
    """Keep our velocities within PyBullet's limit. Its own are means, which the added mass never had.

    A dof is slowed as by an impulse. Alone, a light base's velocity may be all that keeps a heavy link still.
    """
    is_sane = True
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        most = max(abs(dof.measured_velocity), SPEED_CAP * dof.axis_scale)
        dof.velocity += 0.0 if is_at_cap(dof) else dof.measured_velocity - dof.predicted_velocity
        if not (abs(dof.predicted_velocity) < FAR_BEYOND * most and abs(dof.velocity) < FAR_BEYOND * most):
            dof.velocity, is_sane = dof.measured_velocity, False
        dof.change = min(max(dof.velocity, -most), most) - dof.velocity
        dof.is_locked = dof.is_fixed or dof.change != 0.0
        dof.impulse = dof.disturbance_estimate = dof.disturbance_measured = dof.motor_residual = 0.0
    if is_sane:
        _solve_for_dofs(body)
    for k in range(len(body.dofs)):
        body.dofs[k].velocity += body.dofs[k].change


@inline
def _solve_for_dofs(body: Body) -> None:
    """With the last substep's matrices, as if the dofs' impulses had been known then."""
    for index in range(len(body.links)):
        store(body.links[index].impulse, 0, splat(0.0))
    solve(body)


@kernel
def _apply_residual(body: Body, clock: Clock, readings: Floats) -> None:
    """Share the momentum residual with the added mass, and update the disturbance estimate."""
    row, dofs, step = body.row[0], body.dofs, clock.last_step
    has_residual, is_violent, has_motors = False, False, False
    for k in range(len(dofs)):
        dof = dofs[k]
        dof.change = dof.measured_velocity - dof.predicted_velocity
        has_residual = has_residual or abs(dof.change) > _ROUNDING * (1.0 + abs(dof.measured_velocity))
        is_violent = is_violent or abs(dof.change) * step > _VIOLENT
        has_motors = has_motors or dof.motor_force != 0.0 or dof.assumed_motor_force != 0.0
    watch_for_chatter(body)
    if not has_residual:
        speed = (
            abs(dofs[0].measured_velocity) + abs(dofs[1].measured_velocity) + abs(dofs[2].measured_velocity)
        )
        if row.floats_free and speed > _TELLING_SPEED and not clock.is_confirmed:
            clock.is_confirmed = True
        for k in range(len(dofs)):
            dofs[k].velocity += dofs[k].change
        return
    # The velocities changed at the poses of that time. At others, a light link's change would be a great
    # impulse.
    has_turned = fastest_spin(body) * step > _SLIGHT_TURN
    if has_turned:
        go_back(body, 0.5 - 0.5 / clock.bullet_substeps)
    propagate_changes(body)
    _sum_own_momenta(body)
    energy = 0.0
    for k in range(len(dofs)):
        dofs[k].impulse, dofs[k].is_locked = reaction_along(body, dofs[k]), dofs[k].is_fixed
        energy += 0.5 * dofs[k].impulse * dofs[k].change
    if len(dofs) > 6:
        find_stale_motors(body, step)
    if row.has_energy_limit:
        credit_residual(body, clock, energy, has_motors)
    if has_turned and row.phase == POSE_MATCHED:  # The last substep was nearer to the present poses.
        read_state(body, readings, clock.y_up)
    _solve_for_dofs(body)
    if row.phase == POSE_MATCHED and blend_energy(body, CHANGE) > _MISFIT * energy:
        _share_plainly(body, energy)
    for k in range(len(dofs)):
        dofs[k].velocity += dofs[k].change
    if (
        not row.is_coupled
    ):  # In a group, most of the residual is the rows'. The correction tells it from the rest.
        _update_disturbance(body, step, clock.gravity, has_motors, is_violent)
    if has_turned and row.phase != POSE_MATCHED:
        read_state(body, readings, clock.y_up)


@kernel
def _share_plainly(body: Body, energy: float) -> None:
    """Take as much of PyBullet's change, which has this energy, as the added mass leaves of it.

    Sharing it can only lose energy. Where it gained, PyBullet's pose is not the one of our last matrices.
    """
    for k in range(len(body.dofs)):
        body.dofs[k].change = body.dofs[k].measured_velocity - body.dofs[k].predicted_velocity
    propagate_changes(body)
    share = min(energy / (blend_energy(body, CHANGE) + TINY), 1.0)
    for k in range(len(body.dofs)):
        body.dofs[k].change *= 1.0 if body.dofs[k].is_fixed else share
    propagate_changes(body)


@inline
def _cargo_learning(body: Body, step: float, gravity: float) -> float:
    """Return the further share of a residual to learn when something presses the body down.

    A cargo yields, unlike a wall, so its force can be learnt as fast as it follows the body. And the hull
    that it pushes under gains buoyancy with no water moved: unless that is at once set against the cargo,
    it is energy from nothing.
    """
    row, load_on_top, stiffness = body.row[0], -body.dofs[2].disturbance_measured, 0.0
    if load_on_top <= 0.0 or not row.floats_free:
        return 0.0
    for index in range(len(body.parts)):
        stiffness += body.parts[index].stiffness[0] if body.parts[index].was_wet else 0.0
    weight = gravity * row.mass
    yielding = load_on_top * weight / ((load_on_top + weight) ** 2 + TINY)
    return min(_LEARNING * yielding + stiffness * step * step / row.mass, _MOST_LEARNING)


@inline
def _update_disturbance(body: Body, step: float, gravity: float, has_motors: bool, is_violent: bool) -> None:
    """Each dof's `impulse` must hold the momentum residual, and its `change` the velocity that this made."""
    dofs = body.dofs
    if has_motors:  # Their forces are told to us. One that holds its joint has answered all else there.
        for k in range(len(dofs)):
            dof = dofs[k]
            dof.impulse -= (dof.motor_force - dof.assumed_motor_force) * step
            dof.is_locked, dof.change = dof.is_fixed or is_held(dof), 0.0
        solve(body)
    _sum_own_momenta(body)
    further = _cargo_learning(body, step, gravity)
    for k in range(len(dofs)):
        dof = dofs[k]
        measured = 0.0 if dof.is_locked or is_violent else dof.disturbance_estimate + dof.impulse / step
        estimate = (
            dof.disturbance_estimate + (_LEARNING * reaction_along(body, dof) + further * dof.impulse) / step
        )
        dof.disturbance_estimate, dof.disturbance_measured = (
            lasting(estimate, measured, dof.disturbance_measured),
            measured,
        )


@kernel
def _sum_own_momenta(body: Body) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        store(link.reaction, 0, momentum_of(link, load(link.change, 0)))
    sum_reactions(body)


@inline
def lasting(estimate: float, measured: float, before: float) -> float:
    """Keep an estimate within what two steps have both shown: a blow must not be foreseen again."""
    return min(max(estimate, min(max(measured, before), 0.0)), max(min(measured, before), 0.0))
