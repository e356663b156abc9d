"""Sorts the contacts and constraints by group, and fills the rows of one group."""

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.engine.rows.constraints import add_constraint
from pybullet_hydro.engine.rows.contacts import add_contact, take_in_contact
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.engine.tables.rows import Group, Pair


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
    """Return the number of rows: three for each contact that counts, in their order, and then the constraints'.

    If PyBullet `is_stepped`, the contacts are those that it solved. Otherwise they are forecast from the step before,
    and one on a body that the user has moved does not count.
    """
    count, index = 0, group.first_contact
    while index >= 0:
        contact = tables.contacts[index]
        if is_stepped:
            take_in_contact(tables, contact)
        if is_stepped or (contact.is_forecast != 0 and _has_history(tables, tables.pairs[contact.pair])):
            add_contact(tables, contact, count, step)
            count += 3
        index = contact.next
    index = group.first_constraint
    while index >= 0:
        count = add_constraint(tables, tables.constraints[index], count, step, is_stepped)
        index = tables.constraints[index].next
    return count


@inline
def _has_history(tables: Tables, pair: Pair) -> bool:
    first, second = pair.body[0], pair.body[1]
    return (first < 0 or tables.bodies[first].has_history) and (
        second < 0 or tables.bodies[second].has_history
    )
