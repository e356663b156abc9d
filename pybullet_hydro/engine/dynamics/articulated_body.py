"""Solves for the change of every dof's velocity, by the articulated-body algorithm (Featherstone).

Each link supplies a full 6 x 6 `effective_inertia` and an `impulse`. The cost is linear in the number of
dofs, and a single rigid body is the case of six.
"""

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, add_matrix, add_outer, as_lanes, as_six, assign, times
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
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
from pybullet_hydro.engine.tables.records import Body, Dof, Link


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
    for index in range(len(links) - 1, -1, -1):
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
    for index in range(len(links)):
        link = links[index]
        change = load(links[link.parent].change, 0) if index > 0 else splat(0.0)
        for k in range(link.first_dof, link.first_dof + link.dofs):
            dofs[k].change -= total(load(dofs[k].response, 0) * change)
            change += dofs[k].change * load(dofs[k].motion, 0)
        store(link.change, 0, change)


@kernel
def sum_reactions(body: Body) -> None:
    """Add to each link's `reaction` those of all its descendants."""
    for index in range(len(body.links) - 1, 0, -1):
        accumulate(body.links[body.links[index].parent].reaction, load(body.links[index].reaction, 0))


@inline
def reaction_along(body: Body, dof: Dof) -> float:
    """Return the component of its link's `reaction` along a dof."""
    return total(load(dof.motion, 0) * load(body.links[dof.link].reaction, 0))
