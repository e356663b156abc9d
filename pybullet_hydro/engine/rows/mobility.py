"""What a row's impulse does to every dof of its bodies: J, and M^-1 J^T with M the effective inertia."""

from pybullet_hydro.core.arrays import Floats, Floats2D
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_matrix, assign, times
from pybullet_hydro.core.simd.lanes import load, total
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.engine.tables.records import Body, Tables
from pybullet_hydro.engine.tables.rows import Row

_MASSLESS = 1e-13  # A pivot under this share of its diagonal is only rounding: the dof moves no mass.


@unit(when=Feature.ROWS)
def find_mobility(body: Body, matrix: Floats2D) -> None:
    """Set the body's lines of `Tables.mobilities` to M^-1. Fixed dofs get none; motors are left out."""
    links, dofs, count = body.links, body.dofs, len(body.dofs)
    # The composite-rigid-body algorithm (Featherstone).
    for index in range(len(links)):
        assign(links[index].articulated_inertia, 1.0, links[index].effective_inertia)
    for index in range(len(links) - 1, 0, -1):
        add_matrix(links[links[index].parent].articulated_inertia, 1.0, links[index].articulated_inertia)
    for i in range(count):
        for j in range(count):
            matrix[i, j] = 0.0
    for i in range(count):
        index = dofs[i].link
        momentum = times(links[index].articulated_inertia, load(dofs[i].motion, 0))
        dofs[i].response[0] = total(momentum * load(dofs[i].motion, 0))
        while index >= 0:
            for j in range(links[index].first_dof, min(links[index].first_dof + links[index].dofs, i + 1)):
                matrix[i, j] = matrix[j, i] = total(momentum * load(dofs[j].motion, 0))
            index = links[index].parent
    # Gauss-Jordan elimination in place. A dof that cannot move gets zero for its pivot's inverse.
    for k in range(count):
        pivot = matrix[k]
        is_mobile = not dofs[k].is_fixed and pivot[k] > _MASSLESS * dofs[k].response[0] + TINY
        inverse, pivot[k] = 1.0 / pivot[k] if is_mobile else 0.0, 1.0
        for j in range(count):
            pivot[j] *= inverse
        for i in range(count):
            line = matrix[i]
            if i != k and line[k] != 0.0:
                factor, line[k] = line[k], 0.0
                for j in range(count):
                    line[j] -= factor * pivot[j]


@unit(when=Feature.ROWS)
def find_responses(tables: Tables, first: int, end_row: int) -> None:
    """Fill the `jacobians` and the `mobility` of these rows. Their bodies' mobilities must be known."""
    for index in range(first, end_row):
        row, lines = tables.rows[index], tables.jacobians[4 * index :]
        row.mobility, row.dofs[0], row.dofs[1] = 0.0, 0, 0
        for end in range(2):
            if row.body[end] >= 0:
                # Two ends on one body make one line, so that their cross terms count.
                line = 0 if row.body[end] == row.body[0] else end
                _add_jacobian(tables, row, end, line, lines[line])
        for end in range(2):
            for i in range(row.dofs[end]):
                mobility, response = tables.mobilities[row.first_dof[end] + i], 0.0
                for j in range(row.dofs[end]):
                    response += mobility[j] * lines[end, j]
                lines[2 + end, i] = response
                row.mobility += lines[end, i] * response


@inline
def _add_jacobian(tables: Tables, row: Row, end: int, line: int, jacobian: Floats) -> None:
    body = tables.bodies[row.body[end]]
    if row.dofs[line] == 0:
        row.first_dof[line], row.dofs[line] = body.first_dof, body.dofs
        for k in range(body.dofs):
            jacobian[k] = 0.0
    if row.joint[end] >= 0:
        jacobian[row.joint[end]] += row.gain[end]
        return
    index, wrench = row.link[end], load(row.wrench, end)
    while index >= 0:
        link = tables.links[body.first_link + index]
        for k in range(link.first_dof, link.first_dof + link.dofs):
            jacobian[k] += total(wrench * load(tables.dofs[body.first_dof + k].motion, 0))
        index = link.parent


@inline
def row_velocity(tables: Tables, index: int, velocities: Floats) -> float:
    """Return J u."""
    row, speed = tables.rows[index], 0.0
    for end in range(2):
        jacobian, own = tables.jacobians[4 * index + end], velocities[row.first_dof[end] :]
        for k in range(row.dofs[end]):
            speed += jacobian[k] * own[k]
    return speed


@inline
def apply_impulse(tables: Tables, index: int, impulse: float, velocities: Floats) -> None:
    """Add M^-1 J^T times the impulse."""
    row = tables.rows[index]
    for end in range(2):
        response, own = tables.jacobians[4 * index + 2 + end], velocities[row.first_dof[end] :]
        for k in range(row.dofs[end]):
            own[k] += impulse * response[k]
