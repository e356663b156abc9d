"""What PyBullet's own integrator does to a fast body."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.vectors import ZERO, norm
from pybullet_hydro.engine.stability.energy_projection import slow_down
from pybullet_hydro.engine.tables.guards import SPEED_LIMIT, note
from pybullet_hydro.engine.tables.records import Body, Dof

SPEED_CAP = 100.0  # PyBullet's default limit on each dof's velocity [m/s or rad/s].
MOST_TURN = 0.25 * math.pi  # It cuts short a greater turn of a base or a ball joint in one of its steps.
_ROUNDING = 1e-6
_JUST_PAST = 1.0001
SAME_VELOCITY = 1e-7
_RUNAWAY = 10.0  # Times the limit: a spin of half a radian in the shortest substep at 30 Hz.
FAR_BEYOND = 4.0  # No contact or limit takes back a velocity of this many times PyBullet's limit.


@inline
def share_turned(turn: float) -> float:
    """Return how much PyBullet makes of a turn [rad] that a spin asks of one of its steps."""
    if turn <= MOST_TURN:
        return 1.0
    return 2.0 * math.atan(turn / MOST_TURN * math.tan(0.5 * MOST_TURN)) / turn


@inline
def first_of_free_turn(body: Body, index: int) -> int:
    """Return the first of the three dofs by which a base or a ball joint turns, or -1 for another link."""
    link = body.links[index]
    first = link.first_dof + link.dofs - 3
    return first if link.dofs >= 3 and not (body.dofs[first].slides or body.dofs[first + 2].slides) else -1


@inline
def is_at_cap(dof: Dof) -> bool:
    return abs(abs(dof.measured_velocity) / dof.axis_scale - SPEED_CAP) < _ROUNDING


@inline
def is_past_cap(dof: Dof) -> bool:
    """Then the user has raised the limit."""
    return abs(dof.measured_velocity) / dof.axis_scale > SPEED_CAP + _ROUNDING


@inline
def cap_of(dof: Dof) -> float:
    return math.inf if is_past_cap(dof) else SPEED_CAP * dof.axis_scale


@inline
def dummy_limit_of(body: Body, dof: Dof) -> float:
    """Return the speed at which to stop a dummy's joint, which a slight torque would spin without bound.

    It is just past PyBullet's limit, which shows whether the user has raised that.
    """
    if not body.links[dof.link].is_dummy:
        return math.inf
    return 2.0 * abs(dof.measured_velocity) if is_past_cap(dof) else _JUST_PAST * SPEED_CAP * dof.axis_scale


@inline
def reach_of(substeps: int) -> float:
    """Return the change of final velocity for a unit change of mean velocity, over PyBullet's substeps."""
    return 2.0 * substeps / (substeps + 1.0)


@kernel
def has_run_away(body: Body) -> bool:
    """Return whether PyBullet has clamped a velocity to its limit, which must not count as a disturbance.

    The user may have moved the limit, so a velocity far beyond any that PyBullet has counts too.
    """
    fastest, asked = 0.0, 0.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        if body.links[dof.link].is_dummy:  # A propeller at the limit tells nothing of the body.
            continue
        wanted = max(abs(dof.predicted_velocity), abs(dof.velocity))
        if is_at_cap(dof) and wanted > abs(dof.measured_velocity) * (1.0 + SAME_VELOCITY):
            return True
        fastest, asked = max(fastest, abs(dof.measured_velocity)), max(asked, wanted)
    return not asked < FAR_BEYOND * (fastest + SPEED_CAP)


@inline
def was_cut_short(body: Body, step: float) -> bool:
    """Return whether PyBullet's limits on velocity, or on a turn in a step, held the body back."""
    spin = 0.0
    for index in range(len(body.links)):
        first = first_of_free_turn(body, index)
        if first >= 0 and not body.links[index].is_dummy:
            x, y, z = body.dofs[first], body.dofs[first + 1], body.dofs[first + 2]
            spin = max(spin, norm((x.measured_velocity, y.measured_velocity, z.measured_velocity)))
    return has_run_away(body) or spin * step > MOST_TURN


@kernel
def limit_speed(body: Body) -> None:
    """Slow a body that has run so far beyond PyBullet's limit on velocity that no substep resolves it."""
    factor = 1.0
    for k in range(len(body.dofs)):
        dof = body.dofs[k]
        most = _RUNAWAY * max(SPEED_CAP * dof.axis_scale, abs(dof.measured_velocity))
        if abs(dof.velocity) * factor > most and not (dof.is_fixed or body.links[dof.link].is_dummy):
            factor = most / abs(dof.velocity)
    if factor < 1.0:
        note(body, SPEED_LIMIT, True)
        slow_down(body, ZERO, factor)
