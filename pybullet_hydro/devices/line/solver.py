"""Finds where a line's nodes are at the end of a substep.

The balance of forces there is the minimum of a convex energy. Newton's method finds it, with the tensions as
unknowns of their own, so that it converges at any stiffness. Each iteration is one sweep along the line and
one back, after which it is decided anew which segments are taut, and which nodes are afloat or on the bed.
"""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import (
    TINY,
    Vec,
    add,
    add_scaled,
    dot,
    get3,
    get33,
    norm,
    put3,
    put33,
    rotate,
    scale,
    sub,
    unrotate,
)
from pybullet_hydro.devices.line.blocks import (
    Block,
    add_block,
    axial_block,
    factored,
    isotropic,
    rotate_each,
    solved,
    solved_each,
    trace,
)
from pybullet_hydro.devices.line.layout import ABOVE, AT, Line, Node
from pybullet_hydro.devices.line.loads import (
    bed_reaction,
    bed_zone_of,
    mean_segment,
    resolved,
    vertical_load,
    wet_share,
    zone_of,
)

_CLOSE = 1e-3  # The share of a tension that is left as its error.
_RIGID = 1e8  # A line this many times as stiff as its ends' inertia is rigid. More would only cost digits.
_ROUNDING = 1e-13  # Of a segment's stiffness. Added to the matrix, this keeps it positive.
_HELD = 1e-40  # The compliance of an end that cannot move [m/N].
_FADING = 0.25  # A segment's stiffness against swinging falls to no less than this share in an iteration.
_SPARE_ITERATIONS = 24  # Beyond one for each node, which a snap may need to pass along the line.


@inline
def end_compliance(line: Line) -> float:
    """Return a bound on how far a newton moves the ends together [m]."""
    return trace(get33(line.near_compliance)) + trace(get33(line.far_compliance))


@inline
def segment_stiffness(line: Line, node: Node) -> float:
    return min(line.stiffness / line.length, _RIGID / (end_compliance(line) + 1e-20)) / node.share


@unit(when=Feature.LINES)
def solve_line(line: Line, nodes: Table[Node]) -> None:
    """Move the nodes' `point` to the balance, starting from their present values. Set the line's outputs."""
    near, far = _holding(get33(line.near_compliance)), _holding(get33(line.far_compliance))
    patience = len(nodes) + _SPARE_ITERATIONS
    for index in range(len(nodes)):
        nodes[index].swing_tension = 0.0
    line.iterations, line.has_converged = 0, False
    while not line.has_converged and line.iterations < 2 * patience:
        move = _sweep_out(line, nodes, near, far)
        # Where the choices cycle, no segment is let go any more, and no node leaves the surface or the bed.
        line.has_converged = _sweep_back(line, nodes, move, line.iterations < patience)
        line.iterations += 1
    _sum_up(line, nodes)


@unit(when=Feature.LINES)
def follow_end(line: Line, nodes: Table[Node], move: Vec) -> None:
    """Move the near end of a solved line a little further, and the rest by the last iteration's slopes."""
    put3(line.near_pull, sub(get3(line.near_pull), rotate(get33(line.end_stiffness), move)))
    for index in range(len(nodes) - 1, 0, -1):
        node, before = nodes[index], unrotate(get33(nodes[index - 1].transfer), move)
        _move(node, move, sub(move, before))
        move = before
    put3(line.far_pull, add(_external(line, nodes[0])[0], get3(nodes[1].force)))


@inline
def _holding(compliance: Block) -> Block:
    """Return the stiffness with which an end is held to its target."""
    softened = add_block(compliance, 1.0, isotropic(trace(compliance) / _RIGID + _HELD))
    return solved_each(factored(softened), isotropic(1.0))


@inline
def _external(line: Line, node: Node) -> tuple[Vec, float]:
    """Return the force on a node from all but its segments, and the stiffness of the vertical part."""
    travel = sub(get3(node.point), get3(node.start))
    x, y, z = sub(get3(node.load), resolved(node.along, node.across, get3(node.tangent), travel))
    upward, stiffness = vertical_load(line, node)
    return (x, y, z + upward), stiffness


@inline
def _linearise(before: Node, node: Node, stiffness: float, shortest: float) -> Block:
    """Set a segment's force and slopes at its present points, and return the slopes as a matrix."""
    chord = sub(get3(node.point), get3(before.point))
    length = norm(chord)
    direction = scale(1.0 / (length + TINY), chord)
    guess = max(node.tension, node.least_tension)
    node.swing_tension = max(guess, _FADING * node.swing_tension)
    node.transverse = node.swing_tension / max(length, shortest)
    if node.is_taut:
        # A segment far stiffer than all around it gets a lesser slope, and its tension over more iterations.
        around = node.transverse + min(node.along, before.along)
        node.axial = min(stiffness, _RIGID * around) if node.along > 0.0 else stiffness
        node.tension = guess + node.axial * (length - node.rest - guess / stiffness)
    else:
        node.axial, node.tension = 0.0, node.least_tension
    force = add_scaled(scale(node.tension, direction), -min(guess, node.last_tension), get3(node.lag))
    force = add_scaled(force, node.slack_stiffness, sub(chord, sub(get3(node.start), get3(before.start))))
    put3(node.direction, direction)
    put3(node.force, force)
    return axial_block(node.axial + node.slack_stiffness, node.transverse + node.slack_stiffness, direction)


@kernel
def _sweep_out(line: Line, nodes: Table[Node], near: Block, far: Block) -> Vec:
    """Eliminate the nodes from the far end on, and return the near end's move."""
    shortest = 1e-3 * mean_segment(line)
    matrix, force = far, rotate(far, sub(get3(line.far_target), get3(nodes[0].point)))
    for index in range(len(nodes)):
        node = nodes[index]
        own, vertical = _external(line, node)
        matrix = add_block(matrix, 1.0, axial_block(node.along, node.across, get3(node.tangent)))
        matrix, force = (matrix[0], matrix[1], add(matrix[2], (0.0, 0.0, vertical))), add(force, own)
        if index < len(nodes) - 1:
            segment = _linearise(node, nodes[index + 1], segment_stiffness(line, nodes[index + 1]), shortest)
            factors, pull = factored(add_block(matrix, 1.0, segment)), get3(nodes[index + 1].force)
            shift, transfer = solved(factors, add(force, pull)), solved_each(factors, segment)
            put3(node.shift, shift)
            put33(node.transfer, transfer)
            matrix = add_block(segment, -1.0, rotate_each(segment, transfer))
            matrix = add_block(matrix, _ROUNDING, isotropic(trace(segment)))
            force = sub(rotate(segment, shift), pull)
    put33(line.end_stiffness, matrix)
    force = add(force, rotate(near, sub(get3(line.near_target), get3(nodes[len(nodes) - 1].point))))
    return solved(factored(add_block(matrix, 1.0, near)), force)


@inline
def _move(node: Node, move: Vec, change: Vec) -> None:
    """Move a node, and update its segment, whose chord changes by `change`."""
    direction, slack = get3(node.direction), node.slack_stiffness
    put3(node.point, add(get3(node.point), move))
    put3(
        node.force,
        add(get3(node.force), resolved(node.axial + slack, node.transverse + slack, direction, change)),
    )
    node.tension += node.axial * dot(direction, change)


@kernel
def _sweep_back(line: Line, nodes: Table[Node], move: Vec, may_release: bool) -> bool:
    """Move all nodes, and revise which laws hold for them. Return whether that was the last iteration."""
    is_done = True
    for index in range(len(nodes) - 1, 0, -1):
        node, before = nodes[index], nodes[index - 1]
        compliance = 1.0 / segment_stiffness(line, node)
        softness = compliance + end_compliance(line) * node.share
        earlier = add(get3(before.shift), unrotate(get33(before.transfer), move))
        _move(node, move, sub(move, earlier))
        chord, move = sub(get3(node.point), add(get3(before.point), earlier)), earlier
        excess = norm(chord) - node.rest - compliance * node.tension
        error = abs(excess) if node.is_taut else excess
        is_done = is_done and error <= line.tolerance + _CLOSE * softness * abs(node.tension)
        if not node.is_taut:
            node.is_taut = excess > line.tolerance
        elif may_release and node.tension < node.least_tension:
            is_done = is_done and softness * (node.least_tension - node.tension) <= _CLOSE * line.tolerance
            node.is_taut = False
        is_done = _revise_zone(line, node, index < len(nodes) - 1, may_release) and is_done
    put3(nodes[0].point, add(get3(nodes[0].point), move))
    return _revise_zone(line, nodes[0], False, may_release) and is_done


@inline
def _revise_zone(line: Line, node: Node, may_ground: bool, may_release: bool) -> bool:
    """Return whether the node's vertical load was of the right kind. It can skip neither surface nor bed."""
    zone, is_right = zone_of(wet_share(line, node, node.point[2])), True
    if line.dry_weight == line.weight:
        node.zone = zone
    elif zone != node.zone and (may_release or node.zone != AT):
        node.zone, is_right = zone if node.zone == AT else AT, False
    zone = bed_zone_of(line, node) if may_ground and line.bed > -math.inf else ABOVE
    if zone != node.bed_zone and (may_release or node.bed_zone != AT):
        node.bed_zone, is_right = zone if node.bed_zone == AT else AT, False
    return is_right


@inline
def _sum_up(line: Line, nodes: Table[Node]) -> None:
    last = nodes[len(nodes) - 1]
    put3(line.near_pull, sub(_external(line, last)[0], get3(last.force)))
    put3(line.far_pull, add(_external(line, nodes[0])[0], get3(nodes[1].force)))
    line.grounded = 0.0
    for index in range(len(nodes)):
        node = nodes[index]
        node.wet = min(max(wet_share(line, node, node.point[2]), 0.0), 1.0)
        if line.bed > -math.inf:
            borne = -line.far_pull[2] if index == 0 and line.has_seabed else bed_reaction(line, node)
            line.grounded += min(max(borne / line.weight, 0.0), node.span)
