"""Tells when a hull is under way, and reads its solved flow at its mean draft, trim and speed.

A row's state changes only between steps, and a step is not begun until the row holds the nodes that this
state calls for. So no force depends on whether a node was solved now or long ago.
"""

import math
from typing import NamedTuple

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add_scaled,
    cross,
    dot,
    get3,
    get6,
    norm,
    put3,
    scale,
    velocity_at,
)
from pybullet_hydro.forces.layout import OWN_FLOW, ModelRow
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.forces.wave_resistance.flow.layout import (
    ADRIFT,
    FIRST_COURSE,
    FROUDE,
    HUMP,
    IMMERSION_STEP,
    IMMERSIONS,
    PER_SHARE,
    SHARE,
    SIDE_TRIMS,
    SLOPE,
    SPEEDS,
    TRIM_STEP,
    UNKNOWN,
    FlowRow,
    as_flow_row,
    course_of,
    node_key,
)
from pybullet_hydro.wetting.part import Part

# Each pair is where the solved flow begins to count, and where it counts in full.
_RUN = (0.5, 1.0)  # Lengths on one course. A hull that only bobs goes to and fro by less.
_SLOW = (0.04, 0.07)  # Froude numbers. Below them it would sink by under a ten-thousandth of its length.
_FAST = (0.9, 0.6)  # Above them spray and lift rule, which the solve lacks.
_PLANING = (0.9, 0.3)  # Of `Part.planing`.
_ALIGNED = (0.72, 0.9)  # Cosines of heel and of leeway: 44 and 26 degrees. The flow is solved with neither.
_TRIMMED = (0.3, 0.2)  # Slopes of the long axis.
_AWASH = (0.97, 0.8)  # Wet shares of the volume.
_LIGHT = (0.001, 0.002)
_TOSSED = (0.35, 0.2)  # Of `Motion.tossing` and `turning` together.
_LAUNCHED = (0.04, 0.01)  # Of the first. A hull that starts with more was thrown, and has no waves yet.
_MEMORY = 1.0  # Each lag, over sqrt(L / g). Two leave under a tenth of the hull's own heaving and pitching.
_MARGINAL = 0.2  # With less fitness than this, as in a slow drift, the run grows more slowly.
_LAST_COURSE = FIRST_COURSE + 23


class Motion(NamedTuple):
    """A hull's present course. Vectors are in its own frame."""

    course: int
    fitness: float  # If it is 0, the rest have no meaning.
    up: Vec
    ahead: Vec
    speed: float  # Ahead, through the water.
    length: float
    froude: float
    slope: float
    tossing: float  # Heave, plus roll and pitch times a quarter length, over the speed.
    turning: float  # Likewise for yaw. A hard turn has 0.2.


@inline
def motion_of(model: FlowRow, part: Part, up: Vec, center: Vec, gravity: float) -> Motion:
    """`up` is the normal of the water's surface."""
    twist = get6(part.relative_twist)
    velocity = velocity_at(twist, center)
    heave = dot(velocity, up)
    level = add_scaled(velocity, -heave, up)
    vertical = _greatest(up)
    first, second = (vertical + 1) % 3, (vertical + 2) % 3
    along = first if abs(level[first]) >= abs(level[second]) else second
    length, squared = model.lengths[along], dot(level, level)
    if not (length > 0.0 and squared > _SLOW[0] ** 2 * gravity * length > 0.0):
        return Motion(ADRIFT, 0.0, up, ZERO, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    sign = math.copysign(1.0, level[along])
    axis = (sign if along == 0 else 0.0), (sign if along == 1 else 0.0), (sign if along == 2 else 0.0)
    ahead = add_scaled(axis, -dot(axis, up), up)
    ahead = scale(1.0 / norm(ahead), ahead)
    speed, upright = dot(ahead, level), abs(up[vertical])
    froude, slope, share = speed / math.sqrt(gravity * length), dot(axis, up) / upright, _wet_share(part)
    fitness = (
        _within(froude, _SLOW)
        * _within(froude, _FAST)
        * _within(part.planing, _PLANING)
        * _within(upright, _ALIGNED)
        * _within(speed / math.sqrt(squared), _ALIGNED)
        * _within(abs(slope), _TRIMMED)
        * _within(share, _AWASH)
        * _within(share, _LIGHT)
    )
    tossing = (abs(heave) + 0.25 * length * norm(cross(twist[1], up))) / (abs(speed) + TINY)
    turning = 0.25 * length * abs(dot(twist[1], up)) / (abs(speed) + TINY)
    course = course_of(vertical, up[vertical] < 0.0, along, sign < 0.0) if fitness > 0.0 else ADRIFT
    return Motion(course, fitness, up, ahead, speed, length, froude, slope, tossing, turning)


@inline
def _greatest(vector: Vec) -> int:
    x, y, z = abs(vector[0]), abs(vector[1]), abs(vector[2])
    return 2 if z >= max(x, y) else 1 if y >= x else 0


@inline
def _within(value: float, bounds: tuple[float, float]) -> float:
    return smoothstep(value, bounds[0], bounds[1])


@inline
def _wet_share(part: Part) -> float:
    return part.wet_volume / part.volume


@inline
def observe(model: FlowRow, part: Part, motion: Motion, has_history: bool) -> None:
    """Note the present motion, from which `follow_courses` will advance the state."""
    model.restarts = not model.is_started and (model.restarts or not has_history or model.course == UNKNOWN)
    model.seen_course, model.fitness = motion.course, motion.fitness
    if motion.fitness > 0.0:
        put3(model.seen, (_wet_share(part), motion.slope, motion.froude))
        model.advance = motion.speed / motion.length
        model.rate = model.advance / (_MEMORY * motion.froude)
        model.steadiness = _within(motion.tossing + motion.turning, _TOSSED)
        model.first_run = model.steadiness * _within(motion.tossing, _LAUNCHED)


@inline
def follow_courses(models: Table[ModelRow], parts: Table[Part], step: float) -> None:
    """Advance the state of a body's rows, after its step. `models` begin with the body's."""
    for index in range(len(parts)):
        part = parts[index]
        for k in range(part.first_model, part.first_model + part.models):
            if models[k].role == OWN_FLOW and part.is_active:
                _follow(as_flow_row(models[k]), part.is_wet and part.wet_volume > 0.0, step)


@inline
def _follow(model: FlowRow, is_wet: bool, step: float) -> None:
    if not is_wet or model.seen_course == ADRIFT:
        model.course, model.run = ADRIFT, 0.0
    elif model.restarts:
        _start(model, model.first_run)
    elif model.seen_course != model.course:
        _start(model, 0.0)
    else:
        taken = model.rate * step / (1.0 + model.rate * step)
        gain = model.steadiness * min(model.fitness / _MARGINAL, 1.0)
        model.run = min(model.run + gain * model.advance * step, 1.0)
        for k in range(3):
            model.recent[k] += taken * (model.seen[k] - model.recent[k])
            model.means[k] += taken * (model.recent[k] - model.means[k])
    model.restarts = False


@inline
def _start(model: FlowRow, run: float) -> None:
    model.course, model.run = model.seen_course, run
    put3(model.recent, get3(model.seen))
    put3(model.means, get3(model.seen))


@inline
def start_courses(models: Table[ModelRow]) -> bool:
    """After a report, take hulls that have no history to have long moved as now. Return whether any has."""
    is_any = False
    for index in range(len(models)):
        model = as_flow_row(models[index])
        if model.role == OWN_FLOW and model.restarts and model.fitness > 0.0 and model.first_run > _RUN[0]:
            _start(model, model.first_run)
            model.restarts, model.is_started, is_any = False, True, True
    return is_any


@inline
def _is_under_way(model: FlowRow) -> bool:
    return model.run > _RUN[0] and FIRST_COURSE <= model.course <= _LAST_COURSE and model.means[SHARE] > 0.0


@inline
def _corners(model: FlowRow) -> tuple[tuple[int, int, int], tuple[int, int, int], Vec]:
    """Return the immersions, trims and weights of the three nodes around the mean way of floating."""
    immersion = min(max(-math.log(model.means[SHARE]) * (1.0 / IMMERSION_STEP), 0.0), IMMERSIONS - 1e-9)
    trim = min(max(model.means[SLOPE] * (1.0 / TRIM_STEP) + SIDE_TRIMS, 0.0), 2 * SIDE_TRIMS - 1e-9)
    i, j = int(immersion), int(trim)
    lighter, steeper = immersion - i, trim - j
    # Cells are divided along the way that a hull goes as it gathers speed: deeper, and down by the stern.
    if lighter + steeper <= 1.0:
        return (i + 1, i, i), (j, j + 1, j), (lighter, steeper, 1.0 - lighter - steeper)
    return (i + 1, i, i + 1), (j, j + 1, j + 1), (1.0 - steeper, 1.0 - lighter, lighter + steeper - 1.0)


@inline
def _slot(immersion: int, trim: int) -> int:
    return 2 * (immersion & 1) + (trim & 1)


@inline
def lacks_flow(models: Table[ModelRow]) -> bool:
    """Mark the nodes that rows need and do not hold, and return whether there are any."""
    is_any = False
    for index in range(len(models)):
        model = as_flow_row(models[index])
        if model.role == OWN_FLOW and _is_under_way(model):
            immersions, trims, _ = _corners(model)
            for k in range(3):
                slot, key = _slot(immersions[k], trims[k]), node_key(model.course, immersions[k], trims[k])
                if model.held[slot] != key:
                    model.wanted[slot], model.is_lacking, is_any = key, True, True
    return is_any


@inline
def interpolated(model: FlowRow, part: Part, motion: Motion) -> tuple[float, Vec]:
    """Return the share of the loads that the solved flow gives, and its coefficients times that share."""
    if model.restarts or motion.course != model.course or not _is_under_way(model):
        return 0.0, ZERO
    # It fades as a hull leaps out of the water that it had.
    weight = (
        motion.fitness
        * _within(model.run, _RUN)
        * smoothstep(_wet_share(part), 0.0, 0.5 * model.means[SHARE])
    )
    # The waves take time to follow the speed, and do not follow the to and fro of a sea at all.
    froude = min(max(model.means[FROUDE], 0.5 * motion.froude), 2.0 * motion.froude)
    speed = min(PER_SHARE * froude**2 / (froude**2 + HUMP), SPEEDS - 1 - 1e-9)
    (immersions, trims, shares), slower = _corners(model), int(speed)
    solved, loads = 0.0, ZERO
    for k in range(3):
        node, faster = model.loads[_slot(immersions[k], trims[k])], shares[k] * (speed - slower)
        loads = add_scaled(
            add_scaled(loads, shares[k] - faster, get3(node[slower])), faster, get3(node[slower + 1])
        )
        solved += shares[k] * node[slower, 3]
    lagging = weight * (froude / motion.froude) ** 2
    return weight * solved, (weight * loads[0], lagging * loads[1], lagging * loads[2])
