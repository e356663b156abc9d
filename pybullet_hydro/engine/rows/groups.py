"""Sorts the contacts and constraints by group, fills the rows of one group, and keeps its forecast."""

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import norm
from pybullet_hydro.engine.coupling.bullet_limits import MOST_TURN
from pybullet_hydro.engine.dynamics.kinematics import center_twist
from pybullet_hydro.engine.rows.constraints import add_constraint
from pybullet_hydro.engine.rows.contacts import add_contact, take_in_contact
from pybullet_hydro.engine.rows.mobility import row_velocity
from pybullet_hydro.engine.tables.records import Tables, body_at, has_carriage
from pybullet_hydro.engine.tables.rows import Group, Pair

_BRISK_TURN = 0.4  # In a step [rad]: the most that one substep is allowed.


@kernel
def sort_into_groups(tables: Tables) -> None:
    """Link each group's contacts into a list, and its constraints into another."""
    counts = tables.coupling[0]
    for index in range(counts.groups):
        group = tables.groups[index]
        group.first_contact = group.first_constraint = -1
    for index in range(counts.contacts - 1, -1, -1):
        contact = tables.contacts[index]
        group = tables.groups[tables.pairs[contact.pair].group]
        contact.next, group.first_contact = group.first_contact, index
    for index in range(counts.constraints - 1, -1, -1):
        constraint = tables.constraints[index]
        group = tables.groups[tables.pairs[constraint.pair].group]
        constraint.next, group.first_constraint = group.first_constraint, index


@unit(when=Feature.ROWS)
def fill_rows(tables: Tables, group: Group, step: float, is_stepped: bool) -> int:
    """Return the number of rows: three for each contact that counts, in their order, then the constraints'.

    If PyBullet `is_stepped`, the contacts are those that it solved. Otherwise they are the forecast.
    """
    count, index = 0, group.first_contact
    while index >= 0:
        contact = tables.contacts[index]
        if is_stepped:
            take_in_contact(tables, contact)
        elif not _can_forecast(tables, tables.pairs[contact.pair], step):
            contact.is_forecast = 0
        if contact.is_forecast != 0:
            add_contact(tables, contact, count, step)
            count += 3
        index = contact.next
    index = group.first_constraint
    while index >= 0:
        count = add_constraint(tables, tables.constraints[index], count, step, is_stepped)
        index = tables.constraints[index].next
    return count


@inline
def _can_forecast(tables: Tables, pair: Pair, step: float) -> bool:
    """Not if a body has been reset or turns fast, nor where a carriage could jam it against scenery."""
    for end in range(2):
        if pair.body[end] >= 0:
            body = body_at(tables, pair.body[end])
            turn = step * norm(center_twist(body.links[pair.link[end]])[1])
            if not body.row[0].has_history or turn > _BRISK_TURN:
                return False
            if has_carriage(body) and pair.body[1 - end] < 0:
                return False
    return True


@unit(when=Feature.ROWS)
def forecast_contacts(tables: Tables, group: Group, duration: float, step: float) -> None:
    """After a solve over `duration`, give each contact its forces, and its distance a step later."""
    first, index = 0, group.first_contact
    while index >= 0:
        contact = tables.contacts[index]
        if contact.is_forecast != 0:
            for k in range(3):
                contact.forces[k] = tables.rows[first + k].impulse / duration
            parting = row_velocity(tables, first, tables.velocities[0]) + tables.rows[first].anchor_speed
            contact.distance, first = contact.distance + step * parting, first + 3
        index = contact.next


@kernel
def is_whirling(tables: Tables, members: Ints, step: float) -> bool:
    """Return whether a base began the step turning too fast for rows that keep their directions through it.

    Such a group is left to PyBullet and the observer.
    """
    for index in members:
        dofs = tables.dofs[tables.bodies[index].first_dof :]
        spin = dofs[3].last_measured_velocity, dofs[4].last_measured_velocity, dofs[5].last_measured_velocity
        if step * norm(spin) > MOST_TURN:
            return True
    return False
