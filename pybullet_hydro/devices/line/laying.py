"""Lays a line out at rest between its ends, under its weight and the current.

It starts straight, and creeps to its shape as if in a thick fluid. So it is at rest under just the laws by
which it will move.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import ZERO, Vec, add_scaled, get3, norm, put3, put33, sub
from pybullet_hydro.devices.line.blocks import isotropic
from pybullet_hydro.devices.line.layout import ABOVE, Line, Node
from pybullet_hydro.devices.line.loads import (
    CROSS_FLOW,
    drag_slopes,
    fluid_at,
    mean_segment,
    resolved,
    set_geometry,
    wet_share,
    zone_of,
)
from pybullet_hydro.devices.line.solver import solve_line
from pybullet_hydro.devices.line.surroundings import sample_surroundings
from pybullet_hydro.fluids.layout import Fluid

_CREEP = 0.5  # The most that a node's own load moves it in one round, in segments.
_AT_REST = 1e-5  # It is at rest when none moves by more than this, likewise.
_LEAST_LOAD = 1e-4  # For each kilogram [N]. A neutral line in still water has none, but must not run free.
_ROUNDS = 16  # For each node. It takes one to fall half the line's length, and the rest to settle.


@unit(when=Feature.LINES)
def lay_out(
    line: Line,
    nodes: Table[Node],
    velocity: Vec,
    fluids: Table[Fluid],
    data: Floats,
    time: float,
    lattice: tuple[int, int],
) -> None:
    """Solve for the shape of a line that moves as a whole at this velocity. No state changes."""
    far, near, length = get3(line.far), get3(line.near), mean_segment(line)
    put3(line.far_target, far)
    put3(line.near_target, near)
    put33(line.far_compliance, isotropic(0.0))
    put33(line.near_compliance, isotropic(0.0))
    line.tolerance, strain = 1e-9 * length, norm(sub(near, far)) / line.length - 1.0
    place = 0.0
    for index in range(len(nodes)):
        node = nodes[index]
        place += node.share
        put3(node.point, add_scaled(far, place, sub(near, far)))
        put3(node.lag, ZERO)
        node.rest = node.share * line.length
        node.is_taut, node.tension = strain > 0.0, max(strain, 0.0) * line.stiffness
        node.wet, node.bed_zone = 0.0, ABOVE
    for _ in range(_ROUNDS * len(nodes)):
        sample_surroundings(nodes, fluids, data, time, lattice, True)
        for index in range(len(nodes)):
            node = nodes[index]
            put3(node.start, get3(node.point))
            node.wet = min(max(wet_share(line, node, node.point[2]), 0.0), 1.0)
            node.zone = zone_of(node.wet)
        set_geometry(line, nodes)
        for index in range(len(nodes)):
            _set_creep(line, nodes[index], nodes[index].own_length, velocity)
        solve_line(line, nodes)
        moved = 0.0
        for index in range(len(nodes)):
            moved = max(moved, norm(sub(get3(nodes[index].point), get3(nodes[index].start))))
        if moved < _AT_REST * length:
            return


@inline
def _set_creep(line: Line, node: Node, length: float, velocity: Vec) -> None:
    density, flow = fluid_at(node)
    passing = sub(flow, velocity)
    along, across = drag_slopes(line, node, density, passing)
    put3(node.load, resolved(along * length, across * length, get3(node.tangent), passing))
    load = abs(line.weight) if node.wet > 0.0 else line.dry_weight
    load += 0.5 * density * CROSS_FLOW * line.diameter * norm(passing) ** 2
    node.along = node.across = (load + _LEAST_LOAD * line.mass) / _CREEP
    node.new_added_mass = 0.25 * math.pi * line.diameter**2 * density * length


@inline
def start_from_layout(line: Line, nodes: Table[Node], velocity: Vec) -> None:
    """Take the shape that `lay_out` found as the line's state."""
    for index in range(len(nodes)):
        node = nodes[index]
        put3(node.position, get3(node.point))
        put3(node.velocity, velocity)
        put3(node.smooth_velocity, velocity)
        node.last_wet, node.added_mass = node.wet, node.new_added_mass
        node.last_tension, node.was_taut = max(node.tension, 0.0), node.is_taut
        node.stretch = node.last_tension * node.rest / line.stiffness if node.is_taut else 0.0
        node.stretch_rate = 0.0
    line.is_fresh = True
