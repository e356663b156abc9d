"""The guards that keep a step stable at some cost in accuracy. A body's row has a bit for each that acted."""

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.engine.tables.records import Body

# A `SavedState` holds the bits, so their order is part of its format.
GUARDS = (
    "substeps",
    "turning",
    "energy",
    "speed_limit",
    "motor_force",
    "motor_chatter",
    "motor_load",
    "joint_load",
    "line",
    "landing",
    "budget",
    "contact_load",
)
(
    SUBSTEPS, TURNING, ENERGY, SPEED_LIMIT, MOTOR_FORCE, MOTOR_CHATTER, MOTOR_LOAD, JOINT_LOAD, SOFT_LINE,
    LANDING, BUDGET, CONTACT_LOAD,
) = (1 << bit for bit in range(len(GUARDS)))  # fmt: skip
NOTICEABLE = 0.01  # A guard that changes what it guards by a smaller share goes unmentioned.


@inline
def note(body: Body, guard: int, has_acted: bool) -> None:
    if has_acted:
        body.row[0].guards |= guard


def guard_names(bits: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(GUARDS) if bits >> bit & 1)
