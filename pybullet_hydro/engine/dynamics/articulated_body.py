"""Solves for the change of every dof's velocity, by the articulated-body algorithm (Featherstone).

Each link supplies a full 6 x 6 `effective_inertia` and an `impulse`. The cost is linear in the number of
dofs, and a single rigid body is the case of six.
"""

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import (
    Matrix,
    accumulate,
    add_matrix,
    add_outer,
    as_lanes,
    as_six,
    assign,
    times,
)
from pybullet_hydro.core.simd.lanes import Lanes, lane, load, splat, store, total, with_lane
from pybullet_hydro.core.vectors import (
    TINY,
    Six,
    Vec,
    get3,
    get33,
    rotate,
    scale,
    twist_at,
    unrotate,
    wrench_from,
)
from pybullet_hydro.engine.tables.records import Body, Dof, Link, has_carriage


@inline
def inertia_times(link: Link, a: Vec) -> Vec:
    """Return the link's inertia tensor about its centre of mass, times a vector. All is in world axes."""
    rotation, inertia = get33(link.rotation), get3(link.inertia)
    x, y, z = unrotate(rotation, a)
    return rotate(rotation, (inertia[0] * x, inertia[1] * y, inertia[2] * z))


@inline
def at_origin(link: Link, wrench: Six) -> Lanes:
    """Move a wrench from the link's centre of mass to the body's origin."""
    return as_lanes(wrench_from(wrench, get3(link.arm)))


@kernel
def momentum_of(link: Link, twist: Lanes) -> Lanes:
    """Return the link's momentum at this twist, without added mass. Both are about the body's origin."""
    linear, angular = twist_at(as_six(twist), get3(link.arm))
    return at_origin(link, (scale(link.mass, linear), inertia_times(link, angular)))


@unit
def solve(body: Body) -> None:
    """Set each link's change of twist and each dof's change of velocity, from the links' and dofs' impulses.

    The `change` of a locked dof is an input.
    """
    links, dofs = body.links, body.dofs
    for index in range(len(links)):
        assign(links[index].articulated_inertia, 1.0, links[index].effective_inertia)
        store(links[index].articulated_impulse, 0, load(links[index].impulse, 0))
    first = 0 if has_carriage(body) else 1  # A carriage turns the base's dofs.
    for index in range(len(links) - 1, first - 1, -1):
        link = links[index]
        impulse = load(link.articulated_impulse, 0)
        for k in range(link.first_dof + link.dofs - 1, link.first_dof - 1, -1):
            dof, motion = dofs[k], load(dofs[k].motion, 0)
            momentum = times(link.articulated_inertia, motion)
            inertia = total(momentum * motion)
            store(dof.response, 0, splat(0.0))
            if not dof.is_locked:
                mobility = 1.0 / inertia if inertia > TINY else 0.0
                dof.change = mobility * (total(motion * impulse) + dof.impulse)
                store(dof.response, 0, mobility * momentum)
                add_outer(link.articulated_inertia, -mobility, momentum)
            impulse -= dof.change * momentum
        if index > 0:
            add_matrix(links[link.parent].articulated_inertia, 1.0, link.articulated_inertia)
            accumulate(links[link.parent].articulated_impulse, impulse)
    if first > 0:
        _solve_base(links[0], dofs)
    for index in range(first, len(links)):
        link = links[index]
        change = load(links[link.parent].change, 0) if index > 0 else splat(0.0)
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dofs[k].change -= total(load(dofs[k].response, 0) * change)
            change += dofs[k].change * load(dofs[k].motion, 0)
        store(link.change, 0, change)


@inline
def _solve_base(link: Link, dofs: Table[Dof]) -> None:
    """Solve for a base whose dofs lie along the world's axes, by Gauss-Jordan elimination."""
    forces = (dofs[0].impulse, dofs[1].impulse, dofs[2].impulse)
    torques = (dofs[3].impulse, dofs[4].impulse, dofs[5].impulse)
    matrix, change = link.articulated_inertia, load(link.articulated_impulse, 0) + as_lanes((forces, torques))
    # Spelt out, so that each lane's index is a constant.
    change = _eliminate(matrix, _eliminate(matrix, change, dofs[5], 5), dofs[4], 4)
    change = _eliminate(matrix, _eliminate(matrix, change, dofs[3], 3), dofs[2], 2)
    change = _eliminate(matrix, _eliminate(matrix, change, dofs[1], 1), dofs[0], 0)
    store(link.change, 0, change)
    for k in range(6):
        dofs[k].change = lane(change, k)


@inline
def _eliminate(matrix: Matrix, known: Lanes, dof: Dof, k: int) -> Lanes:
    """Take one dof out of the columns before it, and out of the right-hand side, which is returned."""
    pivot = load(matrix, k)
    mobility = 1.0 / lane(pivot, k) if lane(pivot, k) > TINY and not dof.is_locked else 0.0
    for j in range(k):
        factor = mobility * lane(load(matrix, j), k)
        store(matrix, j, with_lane(load(matrix, j) - factor * pivot, k, factor))
    change = dof.change if dof.is_locked else mobility * lane(known, k)
    return with_lane(known - change * pivot, k, change)


@kernel
def sum_reactions(body: Body) -> None:
    """Add to each link's `reaction` those of all its descendants."""
    for index in range(len(body.links) - 1, 0, -1):
        accumulate(body.links[body.links[index].parent].reaction, load(body.links[index].reaction, 0))


@inline
def reaction_along(body: Body, dof: Dof) -> float:
    """Return the component of its link's `reaction` along a dof."""
    return total(load(dof.motion, 0) * load(body.links[dof.link].reaction, 0))
