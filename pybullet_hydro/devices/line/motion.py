"""A line's substep: its equations before the solve, and its state after.

The springs act as they will at the substep's end, which is stable at any stiffness. Alone, that would damp a
motion as a dashpot K h does. So the smooth part of the motion is taken out of the springs again. What is left
damps only what the step cannot resolve: by the ratio (omega h)^3, in place of omega h / 2.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add,
    add_scaled,
    dot,
    get3,
    get33,
    norm,
    put3,
    rotate,
    scale,
    sub,
)
from pybullet_hydro.devices.line.layout import ABOVE, AT, Line, Node
from pybullet_hydro.devices.line.loads import (
    drag_slopes,
    fluid_at,
    mean_segment,
    resolved,
    set_geometry,
    zone_of,
)
from pybullet_hydro.devices.line.solver import end_compliance, segment_stiffness

_SMOOTHING = 0.5  # The filter's gain in a substep. What is too stiff for the step then halves in two of them.
_NOTHING = 1e-30  # A filter snaps to zero within this [m/s], before its numbers turn subnormal and slow.
_SMOOTH_TURN = 0.15  # In a substep [rad]. A segment that turns by more is not resolved, and is damped.
_ACCELERATION_ERROR = 1e-3  # That a solve may leave [m/s^2].
_LENGTH_ERROR = 1e-5  # Likewise, of a segment's length.


@unit(when=Feature.LINES)
def begin_substep(
    line: Line, nodes: Table[Node], ends: tuple[Vec, Vec], duration: float, step: float, gravity: float
) -> float:
    """Set the nodes' equations, and a first guess. Return the elastic energy [J] at the present ends.

    `ends` are the far one and the near one. Their targets and compliances must have been set.
    """
    last = len(nodes) - 1
    line.tolerance = min(_ACCELERATION_ERROR * duration * duration, _LENGTH_ERROR * mean_segment(line))
    if line.is_fresh and norm(sub(ends[1], ends[0])) > line.length:
        _relax(line, nodes)
    for index in range(len(nodes)):
        node = nodes[index]
        put3(node.start, get3(node.position))
        put3(node.point, add_scaled(get3(node.position), duration, get3(node.velocity)))
        node.wet, node.zone = node.last_wet, zone_of(node.last_wet)
        is_grounded = 0 < index < last and node.position[2] < line.bed
        node.bed_zone = AT if is_grounded else ABOVE
    put3(nodes[0].point, _likely(line.far_target, line.far_compliance, line.last_far_pull))
    put3(nodes[last].point, _likely(line.near_target, line.near_compliance, line.last_near_pull))
    set_geometry(line, nodes)
    elastic = 0.0
    for index in range(len(nodes)):
        node = nodes[index]
        _set_inertia_and_drag(line, node, node.own_length, duration, gravity)
        if index > 0:
            chord, length = present_chord(nodes, index, ends), node.share * line.length
            stretch = max(norm(chord) - length, 0.0)
            elastic += 0.5 * segment_stiffness(line, node) * stretch * stretch
            # Stretch that no tension made, as from a winch or where PyBullet missed our pose, is taken up
            # over a whole step. Within one short substep, a stiff line would fling the body.
            spared = (1.0 - duration / step) * max(stretch - node.stretch, 0.0)
            node.rest = length + spared + duration * node.stretch_rate
            node.tension, node.is_taut = node.last_tension, node.was_taut
            swing = scale(duration, sub(get3(node.smooth_velocity), get3(nodes[index - 1].smooth_velocity)))
            put3(node.lag, _turn(chord, swing) if node.was_taut else ZERO)
    return elastic


@inline
def _likely(target: Floats, compliance: Floats, pull: Floats) -> Vec:
    return add(get3(target), rotate(get33(compliance), get3(pull)))


@inline
def present_chord(nodes: Table[Node], index: int, ends: tuple[Vec, Vec]) -> Vec:
    before = ends[0] if index == 1 else get3(nodes[index - 1].position)
    return sub(ends[1] if index == len(nodes) - 1 else get3(nodes[index].position), before)


@inline
def _relax(line: Line, nodes: Table[Node]) -> None:
    """Take from a line that was laid out stretched the tension that it cannot keep for one substep."""
    kept = 1.0 / (1.0 + end_compliance(line) * line.stiffness / line.length)
    for index in range(1, len(nodes)):
        nodes[index].stretch *= kept
        nodes[index].last_tension *= kept
    put3(line.last_near_pull, scale(kept, get3(line.last_near_pull)))
    put3(line.last_far_pull, scale(kept, get3(line.last_far_pull)))
    line.is_fresh = False


@inline
def _turn(chord: Vec, swing: Vec) -> Vec:
    """Return the change of a chord's direction as its end moves by `swing`, or nothing if that is abrupt."""
    squared = dot(chord, chord) + TINY
    turn = scale(1.0 / math.sqrt(squared), add_scaled(swing, -dot(swing, chord) / squared, chord))
    return scale(1.0 / (1.0 + (dot(turn, turn) / _SMOOTH_TURN**2) ** 2), turn)


@inline
def _set_inertia_and_drag(line: Line, node: Node, length: float, duration: float, gravity: float) -> None:
    """Drag acts on the new velocity, so it never reverses a motion. Newly added mass counts as drag."""
    velocity, tangent, mass = get3(node.velocity), get3(node.tangent), line.mass * length
    density, flow = fluid_at(node)
    along, across = drag_slopes(
        line, node, density, sub(flow, scale(0.5, add(velocity, get3(node.smooth_velocity))))
    )
    node.new_added_mass = 0.25 * math.pi * line.diameter**2 * density * length
    added = min(node.new_added_mass, node.added_mass)
    along, across = along * length, across * length + (node.new_added_mass - added) / duration
    buoyancy = node.wet * length * (line.dry_weight - line.weight)
    load = resolved(mass / duration, (mass + added) / duration, tangent, velocity)
    load = add(load, resolved(along, across, tangent, flow))
    waves = resolved(buoyancy, buoyancy + node.wet * added * gravity, tangent, get3(node.pressure_gradient))
    put3(node.load, add(load, waves))
    node.along = (mass / duration + along) / duration
    node.across = ((mass + added) / duration + across) / duration


@unit(when=Feature.LINES)
def end_substep(line: Line, nodes: Table[Node], duration: float) -> None:
    """Take the solution as the line's state."""
    for index in range(len(nodes)):
        node = nodes[index]
        velocity = scale(1.0 / duration, sub(get3(node.point), get3(node.position)))
        smooth = get3(node.smooth_velocity)
        put3(node.position, get3(node.point))
        put3(node.velocity, velocity)
        put3(node.smooth_velocity, _flushed(add_scaled(smooth, _SMOOTHING, sub(velocity, smooth))))
        node.last_wet, node.added_mass = node.wet, node.new_added_mass
        node.last_tension, node.was_taut = max(node.tension, 0.0), node.is_taut
        stretch = 0.0
        if node.is_taut and index > 0:
            stretch = max(node.tension / segment_stiffness(line, node) + duration * node.stretch_rate, 0.0)
        node.stretch_rate += _SMOOTHING * ((stretch - node.stretch) / duration - node.stretch_rate)
        node.stretch = stretch
        if not node.is_taut or abs(node.stretch_rate) < _NOTHING:
            node.stretch_rate = 0.0
    keep_pulls(line)
    line.is_fresh = False


@inline
def _flushed(velocity: Vec) -> Vec:
    return velocity if dot(velocity, velocity) > _NOTHING**2 else ZERO


@inline
def keep_pulls(line: Line) -> None:
    put3(line.last_near_pull, get3(line.near_pull))
    put3(line.last_far_pull, get3(line.far_pull))
    line.last_grounded = line.grounded
