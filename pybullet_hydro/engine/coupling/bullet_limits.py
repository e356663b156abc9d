"""What PyBullet's own integrator does to a fast body."""

import math

from pybullet_hydro.core.compiler.jit import Row, inline

SPEED_CAP = 100.0  # PyBullet's default limit on each axis's rate [m/s or rad/s].
MOST_TURN = 0.25 * math.pi  # It cuts short a greater turn of a base or a ball joint in one of its steps.
_ROUNDING = 1e-6


@inline
def share_turned(turn: float) -> float:
    """Return how much PyBullet makes of a turn [rad] that a spin asks of one of its steps."""
    if turn <= MOST_TURN:
        return 1.0
    return 2.0 * math.atan(turn / MOST_TURN * math.tan(0.5 * MOST_TURN)) / turn


@inline
def is_at_cap(axis: Row) -> bool:
    return abs(abs(axis.observed) / axis.gearing - SPEED_CAP) < _ROUNDING


@inline
def is_past_cap(axis: Row) -> bool:
    """Then the user has raised the limit."""
    return abs(axis.observed) / axis.gearing > SPEED_CAP + _ROUNDING


@inline
def cap_of(axis: Row) -> float:
    return math.inf if is_past_cap(axis) else SPEED_CAP * axis.gearing


@inline
def reach_of(substeps: int) -> float:
    """Return the change of rate for each of mean rate: over PyBullet's substeps a force moves a pose less."""
    return 2.0 * substeps / (substeps + 1.0)
