"""Joins what PyBullet did in the last step with what was expected of it.

PyBullet knows only the body's own mass. So what it adds unseen, by a contact or a motor, is momentum to
be shared with the water that the body carries. A pose or a velocity that the user reset is not momentum.
"""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, inline, kernel
from pybullet_hydro.core.simd.lanes import load, splat, store
from pybullet_hydro.core.vectors import (
    TINY,
    dot,
    get3,
    get4,
    get33,
    norm,
    put3,
    put4,
    rotate6,
    sub,
    turn_between,
)
from pybullet_hydro.engine.coupling.bullet_limits import MOST_TURN, SPEED_CAP, is_at_cap
from pybullet_hydro.engine.dynamics.articulated_body import (
    is_held,
    momentum_of,
    reaction_along,
    solve,
    sum_reactions,
)
from pybullet_hydro.engine.dynamics.kinematics import (
    direction_of,
    fastest_spin,
    go_back,
    read_state,
    spread_changes,
)
from pybullet_hydro.engine.dynamics.motors import find_stale_motors, may_drive, watch_for_chatter
from pybullet_hydro.engine.stability.energy import CHANGE, kinetic_of
from pybullet_hydro.engine.stability.energy_limiter import credit_surprise
from pybullet_hydro.engine.tables.records import Body

# The estimate of unseen forces takes this share of each surprise: the most at which it does not overshoot.
_LEARNING = 0.25
_FAITHFUL_TURN = 0.7  # Safely less than the turn in a step that PyBullet cuts short.
_JOLT = 0.02  # A turn [rad] that contacts may make and unmake between PyBullet's own substeps.
_VIOLENT = 0.05  # A surprise that moves an axis this far in a step [rad or m] is a crash, not a load.
_SAME_RATE = 1e-7
_FAR_BEYOND = 4.0  # No contact or limit takes back a rate of this many times PyBullet's limit.
_MOST_LEARNING = 0.5  # With the share above, it stays short of the whole surprise.
_ROUNDING = 1e-12
_TELLING_SPEED = 1e-4  # At this [m/s], a step's travel tells its length to 0.1%.
_MISFIT = 2.0  # A substep's turn changes the energy of a motion by far less than this factor.
_SLIGHT_TURN = 0.01  # In a step [rad].


@kernel
def was_reset(body: Body, clock: Row) -> bool:
    """Return whether the poses moved otherwise than the velocities say."""
    step, substeps = clock.last_step, clock.host_substeps
    for index in range(len(body.links)):
        link = body.links[index]
        if link.axes == 0:
            continue
        moved = (
            sub(get3(link.local_pivot), get3(link.last_pivot)),
            turn_between(get4(link.last_orientation), get4(link.local_orientation)),
        )
        if index > 0:
            moved = rotate6(get33(body.links[link.parent].rotation), moved)
        blur = 1e-7 + 1e-14 * norm(get3(link.position)) / step
        spin = 0.0
        for k in range(link.first_axis, link.first_axis + link.axes):
            spin += 0.0 if body.axes[k].slides else body.axes[k].observed ** 2
        for k in range(link.first_axis, link.first_axis + link.axes):
            axis = body.axes[k]
            if axis.is_checked and (axis.slides or spin * step * step < _FAITHFUL_TURN**2):
                mean = dot(direction_of(axis), moved[0] if axis.slides else moved[1]) / step
                slack = blur + 1e-6 * abs(axis.observed)
                if substeps > 1:  # The rate then varied within the step, by amounts that we cannot see.
                    slack += abs(axis.observed - axis.last_observed) + abs(axis.observed - axis.expected)
                    slack += axis.sway
                    slack += 0.05 * abs(axis.observed) + clock.gravity * step if axis.slides else _JOLT / step
                if abs(mean - axis.observed) > slack:
                    return True
    return False


@kernel
def remember_poses(body: Body, host_substeps: int) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        put3(link.last_pivot, get3(link.local_pivot))
        put4(link.last_orientation, get4(link.local_orientation))
    for k in range(len(body.axes)):
        axis = body.axes[k]
        ahead = 2.0 * axis.observed - axis.last_observed
        is_driving = may_drive(axis, axis.observed, host_substeps) or may_drive(axis, ahead, host_substeps)
        axis.pace = abs(axis.observed) + abs(ahead) if is_driving else 0.0
        axis.last_observed = axis.observed


@inline
def start_afresh(body: Body) -> None:
    """Take PyBullet's rates, but where the user merely wrote back the mean rate of our substeps."""
    for k in range(len(body.axes)):
        axis = body.axes[k]
        if not (
            body.row[0].is_owed
            and abs(axis.observed - axis.expected) < _SAME_RATE * abs(axis.observed) - _ROUNDING
        ):
            axis.rate = axis.observed
        axis.unseen = axis.felt = axis.gap = 0.0


@kernel
def go_on_from_limit(body: Body) -> None:
    """Keep our own rates within PyBullet's limit. Its own are means, which the carried water never had.

    An axis is slowed as by a blow. Alone, a light base's rate may be all that keeps a heavy link still.
    """
    is_sane = True
    for k in range(len(body.axes)):
        axis = body.axes[k]
        most = max(abs(axis.observed), SPEED_CAP * axis.gearing)
        axis.rate += 0.0 if is_at_cap(axis) else axis.observed - axis.expected
        if not (abs(axis.expected) < _FAR_BEYOND * most and abs(axis.rate) < _FAR_BEYOND * most):
            axis.rate, is_sane = axis.observed, False
        axis.change = min(max(axis.rate, -most), most) - axis.rate
        axis.is_locked = axis.is_fixed or axis.change != 0.0
        axis.impulse = axis.unseen = axis.felt = axis.gap = 0.0
    if is_sane:
        _solve_for_axes(body)
    for k in range(len(body.axes)):
        body.axes[k].rate += body.axes[k].change


@inline
def _solve_for_axes(body: Body) -> None:
    """With the last substep's matrices, as if the axes' impulses had been known then."""
    for index in range(len(body.links)):
        store(body.links[index].impulse, 0, splat(0.0))
    solve(body)


@kernel
def has_run_away(body: Body) -> bool:
    """Return whether PyBullet has cut a rate to its limit. That is no force, and must not be learnt as one.

    The user may have moved the limit, so a rate far beyond any that PyBullet has counts too.
    """
    fastest, asked = 0.0, 0.0
    for k in range(len(body.axes)):
        axis = body.axes[k]
        wanted = max(abs(axis.expected), abs(axis.rate))
        if is_at_cap(axis) and wanted > abs(axis.observed) * (1.0 + _SAME_RATE):
            return True
        fastest, asked = max(fastest, abs(axis.observed)), max(asked, wanted)
    return not asked < _FAR_BEYOND * (fastest + SPEED_CAP)


@inline
def was_cut_short(body: Body, step: float) -> bool:
    """Return whether PyBullet's limits on a rate, or on the base's turn in a step, held the body back."""
    spin = norm((body.axes[3].observed, body.axes[4].observed, body.axes[5].observed))
    return has_run_away(body) or spin * step > MOST_TURN


@kernel
def merge_unseen(body: Body, clock: Row, readings: Floats) -> None:
    """Share unseen momentum with the carried water, and refine the estimate of the forces behind it."""
    row, axes, step = body.row[0], body.axes, clock.last_step
    is_surprised, is_violent, has_motors = False, False, False
    for k in range(len(axes)):
        axis = axes[k]
        axis.change = axis.observed - axis.expected
        is_surprised = is_surprised or abs(axis.change) > _ROUNDING * (1.0 + abs(axis.observed))
        is_violent = is_violent or abs(axis.change) * step > _VIOLENT
        has_motors = has_motors or axis.motor != 0.0 or axis.motor_assumed != 0.0
    watch_for_chatter(body)
    if not is_surprised:
        speed = abs(axes[0].observed) + abs(axes[1].observed) + abs(axes[2].observed)
        if row.floats_free and speed > _TELLING_SPEED and not clock.is_confirmed:
            clock.is_confirmed = True
        for k in range(len(axes)):
            axes[k].rate += axes[k].change
        return
    # The rates changed at the poses of that time. At others, a light link's change would be a great impulse.
    has_turned = fastest_spin(body) * step > _SLIGHT_TURN
    if has_turned:
        go_back(body, 0.5 - 0.5 / clock.host_substeps)
    spread_changes(body)
    _sum_own_momenta(body)
    energy = 0.0
    for k in range(len(axes)):
        axes[k].impulse, axes[k].is_locked = reaction_along(body, axes[k]), axes[k].is_fixed
        energy += 0.5 * axes[k].impulse * axes[k].change
    if len(axes) > 6:
        find_stale_motors(body, step)
    if row.has_budget:
        credit_surprise(body, clock, energy, has_motors)
    if has_turned and row.is_owed:  # The last substep was nearer to the present poses.
        read_state(body, readings, clock.y_up)
    _solve_for_axes(body)
    if row.is_owed and kinetic_of(body, CHANGE) > _MISFIT * energy:
        _share_plainly(body, energy)
    for k in range(len(axes)):
        axes[k].rate += axes[k].change
    _learn_unseen(body, step, clock.gravity, has_motors, is_violent)
    if has_turned and not row.is_owed:
        read_state(body, readings, clock.y_up)


@kernel
def _share_plainly(body: Body, energy: float) -> None:
    """Take as much of PyBullet's change, which has this energy, as the carried water leaves of it.

    Sharing it can only lose energy. Where it gained, PyBullet's pose is not the one of our last matrices.
    """
    for k in range(len(body.axes)):
        body.axes[k].change = body.axes[k].observed - body.axes[k].expected
    spread_changes(body)
    share = min(energy / (kinetic_of(body, CHANGE) + TINY), 1.0)
    for k in range(len(body.axes)):
        body.axes[k].change *= 1.0 if body.axes[k].is_fixed else share
    spread_changes(body)


@inline
def _cargo_learning(body: Body, step: float, gravity: float) -> float:
    """Return the further share of a surprise to learn when something presses the body down.

    A cargo yields, unlike a wall, so its force can be learnt as fast as it follows the body. And the hull
    that it pushes under gains buoyancy with no water moved: unless that is at once set against the cargo,
    it is energy from nothing.
    """
    row, load_on_top, stiffness = body.row[0], -body.axes[2].felt, 0.0
    if load_on_top <= 0.0 or not row.floats_free:
        return 0.0
    for index in range(len(body.parts)):
        stiffness += body.parts[index].stiffness[0] if body.parts[index].was_wet else 0.0
    weight = gravity * row.mass
    yielding = load_on_top * weight / ((load_on_top + weight) ** 2 + TINY)
    return min(_LEARNING * yielding + stiffness * step * step / row.mass, _MOST_LEARNING)


@inline
def _learn_unseen(body: Body, step: float, gravity: float, has_motors: bool, is_violent: bool) -> None:
    """Each axis holds the unseen impulse, and the change that it made."""
    axes = body.axes
    if has_motors:  # Their forces are told to us. One that holds its joint has answered all else there.
        for k in range(len(axes)):
            axis = axes[k]
            axis.impulse -= (axis.motor - axis.motor_assumed) * step
            axis.is_locked, axis.change = axis.is_fixed or is_held(axis), 0.0
        solve(body)
    _sum_own_momenta(body)
    further = _cargo_learning(body, step, gravity)
    for k in range(len(axes)):
        axis = axes[k]
        felt = 0.0 if axis.is_locked or is_violent else axis.unseen + axis.impulse / step
        # Only a force that lasts is worth expecting: a blow must not be foreseen again.
        low, high = min(max(felt, axis.felt), 0.0), max(min(felt, axis.felt), 0.0)
        estimate = axis.unseen + (_LEARNING * reaction_along(body, axis) + further * axis.impulse) / step
        axis.unseen, axis.felt = min(max(estimate, low), high), felt


@kernel
def _sum_own_momenta(body: Body) -> None:
    for index in range(len(body.links)):
        link = body.links[index]
        store(link.reaction, 0, momentum_of(link, load(link.change, 0)))
    sum_reactions(body)
