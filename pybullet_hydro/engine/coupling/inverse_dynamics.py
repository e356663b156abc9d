"""Finds the wrenches with which PyBullet's own step ends where ours did."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six, assign
from pybullet_hydro.core.simd.lanes import Lanes, load, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    dot6,
    force_at,
    get3,
    get6,
    get33,
    norm,
    put6,
    scale,
    sub,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP, cap_of, is_past_cap, reach_of
from pybullet_hydro.engine.coupling.shooting import shoot
from pybullet_hydro.engine.dynamics.articulated_body import momentum_of, solve
from pybullet_hydro.engine.dynamics.equations import known_wrench, rigid_bias_wrench, set_own_inertia
from pybullet_hydro.engine.dynamics.kinematics import (
    direction_of,
    find_bias_accelerations,
    pivot_of,
    propagate_changes,
)
from pybullet_hydro.engine.dynamics.motors import is_held, lift_cap
from pybullet_hydro.engine.tables.guards import (
    CONTACT_LOAD,
    JOINT_LOAD,
    LANDING,
    MOTOR_LOAD,
    NOTICEABLE,
    note,
)
from pybullet_hydro.engine.tables.records import POSE_MATCHED, Body, Clock, Link, Output

_BRISK_SWING = 0.3  # In a step [rad].
_ROOM, _LEAST_ROOM = 0.9 * SPEED_CAP, 0.1 * SPEED_CAP
_PROBE = 1.01  # Of PyBullet's limit: asking its substeps for this much shows whether the user has raised it.
_SLIGHT_TURN = 1e-4  # In a step [rad]. Wrenches then do in PyBullet's substeps what they would in one step.
_RETREATS = 3  # Each halves the spins that are asked of those substeps.
_NEGLIGIBLE = 1e-11  # An acceleration [m/s^2] that is only the rounding of a dry link's balance.


@unit
def inverse_dynamics(body: Body, clock: Clock, readings: Floats, output: Table[Output], count: int) -> int:
    """Append a wrench for each link that needs one, and return the new count of rows in `output`.

    The links must be at their poses and twists of the step's start. After one substep PyBullet is given
    our final velocity. After several it is given the one that takes it to our final pose.
    """
    step, substeps = clock.step, clock.bullet_substeps
    reach = reach_of(substeps)
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.target_velocity, dof.is_motor_held, dof.velocity_spread = (
            dof.velocity,
            k >= 6 and dof.is_locked,
            0.0,
        )
        # A motor keeps its own velocity, whatever we ask.
        if body.row[0].phase == POSE_MATCHED and not dof.is_motor_held:
            dof.target_velocity = dof.measured_velocity + reach * (dof.travel / step - dof.measured_velocity)
        if substeps > 1 and not is_past_cap(dof):
            most = _PROBE * SPEED_CAP * dof.axis_scale
            dof.target_velocity = min(max(dof.target_velocity, -most), most)
    _find_wrenches(body, clock, 1.0)
    if substeps > 1 and _most_turn(body, step) > _SLIGHT_TURN:
        _fit_to_substeps(body, clock, readings)
    for index in range(0 if body.row[0].floats_free else 1, len(body.links)):
        link = body.links[index]
        wrench = get6(link.applied_wrench)
        size = dot6(wrench, wrench)
        if not size < math.inf:
            return -1
        if len(body.links) == 1 or size > (_NEGLIGIBLE * link.mass) ** 2:
            put6(output[count].wrench, unrotate6(get33(link.rotation), wrench))
            output[count].bullet_id[0], output[count].bullet_id[1] = link.bullet_id[0], link.bullet_id[1]
            count += 1
    return count


@kernel
def _find_wrenches(body: Body, clock: Clock, bias_share: float) -> None:
    """Find the wrenches that reach each dof's `target_velocity` in one step.

    They cancel the share `bias_share` of the velocity-product terms.
    """
    step, substeps = clock.step, clock.bullet_substeps
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.predicted_velocity = dof.target_velocity
        dof.withheld_force = -dof.motor_preload if body.row[0].is_coupled else 0.0
    is_held_back = len(body.dofs) > 6 or body.row[0].is_coupled
    if is_held_back and _may_strain(body, step / substeps) and not lift_cap(body, clock):
        _withhold_load(body, step / substeps)
    is_jointed_in_group = body.row[0].is_coupled and len(body.links) > 1
    if is_jointed_in_group:
        _spread_preload(body, step)
    for k in range(len(body.dofs)):
        body.dofs[k].change = body.dofs[k].predicted_velocity - body.dofs[k].measured_velocity
    propagate_changes(body)
    find_bias_accelerations(body)
    for index in range(len(body.links)):
        link = body.links[index]
        needed = momentum_of(link, load(link.change, 0)) * (1.0 / step) - bias_share * rigid_bias_wrench(link)
        needed -= load(link.row_total, 0) * (1.0 / step)
        if is_jointed_in_group:
            needed += as_lanes(get6(link.correction))
        joint = _joint_wrench(body, link, step, substeps)
        store(link.impulse, 0, needed - known_wrench(link, clock.gravity) - joint)
        if index > 0:
            accumulate(body.links[link.parent].impulse, joint)
    for index in range(len(body.links)):
        link = body.links[index]
        put6(link.applied_wrench, wrench_from(as_six(load(link.impulse, 0)), scale(-1.0, get3(link.arm))))


@inline
def _most_turn(body: Body, step: float) -> float:
    fastest = 0.0
    for k in range(3, len(body.dofs)):
        dof = body.dofs[k]
        fastest = (
            fastest if dof.slides else max(fastest, abs(dof.target_velocity), abs(dof.measured_velocity))
        )
    return fastest * step


@unit(when=Feature.BULLET_SUBSTEPS)
def _fit_to_substeps(body: Body, clock: Clock, readings: Floats) -> None:
    """Where no steady wrench takes PyBullet's own substeps to our pose, ask for our spins, then for less."""
    matches_pose = body.row[0].phase == POSE_MATCHED
    for retreat in range(_RETREATS + 2):
        if shoot(body, clock, readings, matches_pose and retreat == 0):
            return
        if retreat > _RETREATS:
            _match_base_position(body, clock)
            return
        note(body, LANDING, matches_pose or retreat > 0)
        for k in range(3, len(body.dofs)):
            dof = body.dofs[k]
            if not (dof.slides or dof.is_motor_held or dof.is_fixed):
                mean = dof.travel / clock.step if matches_pose else dof.velocity
                most = cap_of(dof)
                dof.target_velocity = min(max(mean, -most), most) * 0.5**retreat
        # Over a wide turn the velocity-product terms average out, so to cancel their first values is a poor
        # guess.
        _find_wrenches(body, clock, 0.0)


@inline
def _match_base_position(body: Body, clock: Clock) -> None:
    """Bring at least the base to its place. An even acceleration, like gravity's, disturbs no link's turn."""
    step, reach = clock.step, reach_of(clock.bullet_substeps)
    for k in range(3):
        dof = body.dofs[k]
        if not dof.is_fixed:
            change = reach * (dof.travel - dof.best_travel) / step
            dof.predicted_velocity += change
            dof.velocity_spread = abs(dof.travel / step - dof.predicted_velocity)
            for index in range(len(body.links)):
                body.links[index].applied_wrench[k] += body.links[index].mass * change / step


@inline
def _may_strain(body: Body, step: float) -> bool:
    """A quick bound for `_withhold_load`, as if each joint's two links were free."""
    change = 0.0
    for k in range(6, len(body.dofs)):
        dof = body.dofs[k]
        link = body.links[dof.link]
        for end in (link, body.links[link.parent]):
            least = end.mass if dof.slides else min(end.inertia[0], end.inertia[1], end.inertia[2])
            change = max(change, abs(dof.assumed_motor_force) * step / (least + TINY))
    for index in range(len(body.links) if body.row[0].is_coupled else 0):
        link = body.links[index]
        force, torque = wrench_from(as_six(load(link.row_total, 0)), scale(-1.0, get3(link.arm)))
        least = min(link.inertia[0], link.inertia[1], link.inertia[2])
        change = max(change, norm(force) / (link.mass + TINY), norm(torque) / (least + TINY))
    return change > _LEAST_ROOM


@unit(when=Feature.JOINTS | Feature.ROWS)
def _withhold_load(body: Body, step: float) -> None:
    """Withhold from motors, contacts and constraints what load would take a velocity past PyBullet's limit.

    PyBullet moves the links by our wrenches, cuts each velocity to that limit, and only then lets those
    answer. With a large added mass on a light link, the cut would be a kick from nowhere.
    """
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.saved_inertia, 1.0, link.effective_inertia)
        set_own_inertia(link)
        store(link.impulse, 0, load(link.row_total, 0))
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.impulse = (dof.assumed_motor_force - dof.withheld_force) * step if is_held(dof) else 0.0
        dof.is_locked, dof.change = dof.is_fixed, 0.0
    solve(body)
    share = 1.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        room = max(_ROOM * dof.axis_scale - abs(dof.predicted_velocity), _LEAST_ROOM)
        share = min(share, room / (abs(dof.change) + TINY))
    note(body, CONTACT_LOAD if body.row[0].is_coupled else MOTOR_LOAD, share < 1.0 - NOTICEABLE)
    for k in range(6, len(body.dofs)):
        body.dofs[k].withheld_force += (1.0 - share) * body.dofs[k].impulse / step
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.effective_inertia, 1.0, link.saved_inertia)
        accumulate(link.row_withheld, (1.0 - share) * load(link.row_total, 0))
        store(link.row_total, 0, share * load(link.row_total, 0))


@unit(when=Feature.ROWS)
def _spread_preload(body: Body, step: float) -> None:
    """Set each link's `correction` to what turns the preload into the links' own inertial forces.

    That gives PyBullet's solver the same velocities, but passes through no joint or force sensor.
    """
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.saved_inertia, 1.0, link.effective_inertia)
        set_own_inertia(link)
        store(link.impulse, 0, step * as_lanes(get6(link.preload)))
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        dof.impulse, dof.is_locked, dof.change = step * dof.motor_preload, dof.is_fixed, 0.0
    solve(body)
    for index in range(len(body.links)):
        link = body.links[index]
        assign(link.effective_inertia, 1.0, link.saved_inertia)
        inertial = momentum_of(link, load(link.change, 0)) * (1.0 / step)
        put6(link.correction, as_six(as_lanes(get6(link.preload)) - inertial))


@inline
def _joint_wrench(body: Body, link: Link, step: float, bullet_substeps: int) -> Lanes:
    """Return what the link's joint bears: as solved, but along its dofs just what PyBullet will supply."""
    wrench = load(link.joint_impulse, 0) * (1.0 / step)
    if bullet_substeps > 1 and link.parent >= 0:
        share = _bearable_share(body, link, wrench, step)
        note(body, JOINT_LOAD, share < 1.0 - NOTICEABLE)
        wrench = share * wrench
    for k in range(link.first_dof, link.first_dof + link.dofs):
        dof = body.dofs[k]
        direction = direction_of(dof)
        along = as_lanes(force_at(direction, pivot_of(link)) if dof.slides else (ZERO, direction))
        supplied = (
            dof.disturbance_estimate
            + dof.external_force / dof.axis_scale
            + dof.assumed_motor_force
            - dof.withheld_force
            - (dof.motor_preload if body.row[0].is_coupled else 0.0)
        )
        wrench += (supplied - total(load(dof.motion, 0) * wrench)) * along
    return wrench


@inline
def _bearable_share(body: Body, link: Link, wrench: Lanes, step: float) -> float:
    """Return the share of a joint's load that PyBullet's own substeps can be given.

    The load moves nothing, and is passed on only for force sensors. But through those substeps it keeps its
    direction while the links turn, and so would whirl links that are light for it.
    """
    pivot, squared = pivot_of(link), 0.0
    force, torque = wrench_from(as_six(wrench), scale(-1.0, pivot))
    for index in (link.parent, link.bullet_id[1] + 1):
        end = body.links[index]
        least = min(end.inertia[0], end.inertia[1], end.inertia[2])
        if end.mass > 0.0 and least > 0.0:
            squared = max(squared, (norm(torque) + norm(force) * norm(sub(pivot, get3(end.arm)))) / least)
    return min(1.0, _BRISK_SWING**2 / (squared * step * step + TINY))
