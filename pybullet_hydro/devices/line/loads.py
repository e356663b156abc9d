"""The loads on a line's nodes: weight and buoyancy, the seabed, and the drag of Morison's equation."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import TINY, Vec, add_scaled, dot, get3, norm, put3, scale, sub
from pybullet_hydro.devices.line.layout import ABOVE, AT, BENEATH, Line, Node

CROSS_FLOW = 1.2  # The drag coefficient of a smooth cylinder, on its diameter.
SKIN_FRICTION = 0.01  # That of flow along it, on its circumference: a thick turbulent boundary layer's.
_THINNEST = 1e-3  # A line is taken to be at least this share of a segment thick where it meets the surface.
_BEARING = 2.0  # The bed bears at least this many times a node's own weight, which slack can double.
_SINKING = 1e-6  # A line's weight presses it into the bed by this share of a segment.


@inline
def mean_segment(line: Line) -> float:
    return line.length / (line.nodes - 1)


@inline
def thickness(line: Line) -> float:
    return max(line.diameter, _THINNEST * mean_segment(line))


@inline
def wet_share(line: Line, node: Node, z: float) -> float:
    """Return the share that is under the surface. Outside 0 to 1, it says by how far the node is clear."""
    return 0.5 + (node.surface - z) / thickness(line)


@inline
def zone_of(wet: float) -> int:
    return BENEATH if wet >= 1.0 else ABOVE if wet <= 0.0 else AT


@inline
def bed_stiffness(line: Line) -> float:
    return line.weight / _SINKING


@inline
def bed_reaction(line: Line, node: Node) -> float:
    """Return the bed's force if it holds the node. It does not lift one that has been dragged under."""
    level = min(line.bed, node.start[2] + _BEARING * _SINKING * node.own_length)
    return bed_stiffness(line) * (level - node.point[2])


@inline
def bed_strength(line: Line, node: Node) -> float:
    """Return the most force that the bed gives. A body that is under the bed drags the line through it."""
    if line.near[2] >= line.bed:
        return math.inf
    return _BEARING * line.weight * node.own_length + max(-node.load[2], 0.0)


@inline
def bed_zone_of(line: Line, node: Node) -> int:
    reaction = bed_reaction(line, node)
    return ABOVE if reaction <= 0.0 else AT if reaction <= bed_strength(line, node) else BENEATH


@inline
def vertical_load(line: Line, node: Node) -> tuple[float, float]:
    """Return the upward force of weight, buoyancy and the bed in the node's zones, and its stiffness."""
    z, buoyancy = node.point[2], node.span * (line.dry_weight - line.weight)
    force, stiffness = -node.span * line.dry_weight, 0.0
    if node.zone == BENEATH:
        force = -node.span * line.weight
    elif node.zone == AT:
        force, stiffness = force + buoyancy * wet_share(line, node, z), buoyancy / thickness(line)
    if node.bed_zone == AT:
        return force + bed_reaction(line, node), stiffness + bed_stiffness(line)
    if node.bed_zone == BENEATH:
        return force + bed_strength(line, node), stiffness
    return force, stiffness


@kernel
def set_geometry(line: Line, nodes: Table[Node]) -> None:
    """From the nodes' `start`, set their tangents and lengths, and share out the weight.

    A slack segment's spare length lies at its lower end, or its upper one if it floats. Its potential energy
    is then less than its two nodes' by that length times half the difference of their potentials. So a line
    that hangs onto the bed has the weight of just its hanging part, wherever its nodes are.
    """
    buoyancy, height = line.dry_weight - line.weight, _dry_height(line, nodes[0])
    nodes[0].span = nodes[0].own_length = 0.0
    for index in range(1, len(nodes)):
        before, node = nodes[index - 1], nodes[index]
        chord, length = sub(get3(node.start), get3(before.start)), node.share * line.length
        last_height, height = height, _dry_height(line, node)
        dry_rise = min(max(height - last_height, min(chord[2], 0.0)), max(chord[2], 0.0))
        potential, spare = line.weight * chord[2] + buoyancy * dry_rise, max(length - norm(chord), 0.0)
        moved = math.copysign(0.5 * spare, potential) if potential != 0.0 else 0.0
        before.span, node.span = before.span + 0.5 * length + moved, 0.5 * length - moved
        before.own_length, node.own_length = before.own_length + 0.5 * length, 0.5 * length
        node.least_tension = 0.5 * abs(potential)
        node.slack_stiffness = abs(potential / chord[2]) if spare > 0.0 and chord[2] != 0.0 else 0.0
    for index in range(len(nodes)):
        chord = sub(get3(nodes[min(index + 1, len(nodes) - 1)].start), get3(nodes[max(index - 1, 0)].start))
        put3(nodes[index].tangent, scale(1.0 / (norm(chord) + TINY), chord))


@inline
def _dry_height(line: Line, node: Node) -> float:
    """Return the integral of the dry share, from deep water up to the node [m]."""
    dry = max(1.0 - wet_share(line, node, node.start[2]), 0.0)
    return thickness(line) * (0.5 * dry * dry if dry < 1.0 else dry - 0.5)


@inline
def fluid_at(node: Node) -> tuple[float, Vec]:
    """Return the density and the velocity of the water and the air together, in the node's shares of them."""
    water, air = node.wet * node.density, (1.0 - node.wet) * node.air_density
    share = air / (water + air + TINY)
    return water + air, add_scaled(scale(1.0 - share, get3(node.flow)), share, get3(node.wind))


@inline
def drag_slopes(line: Line, node: Node, density: float, passing: Vec) -> tuple[float, float]:
    """Return a metre's drag over the speed at which the fluid passes, along the line and across it."""
    along, size = dot(passing, get3(node.tangent)), 0.5 * density * line.diameter
    across = math.sqrt(max(dot(passing, passing) - along * along, 0.0))
    return size * math.pi * SKIN_FRICTION * abs(along), size * CROSS_FLOW * across


@inline
def resolved(along: float, across: float, axis: Vec, vector: Vec) -> Vec:
    """Return a vector with its parts along and across a unit vector scaled by these factors."""
    return add_scaled(scale(across, vector), (along - across) * dot(axis, vector), axis)
