"""Makes PyBullet report the rows' true forces where its solver does not converge.

It stops after 50 sweeps, so where a light link bears a heavy one it finds only part of the force. In a dry
world the bodies then sink into each other until the force is right. Ours do not, as they are given the solved
motion. So what PyBullet fell short by is added to the load that it gets in the next step. That moves nothing.
"""

import math

from pybullet_hydro.core.arrays import Ints
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import Lanes, load, total
from pybullet_hydro.core.vectors import TINY, ZERO6, get6, put6
from pybullet_hydro.engine.tables.guards import CONTACT_LOAD
from pybullet_hydro.engine.tables.records import DRY, Body, Tables, body_at

_STEADY = 0.2  # A load that differs from its forecast by a greater share is a blow, which will not last.
_CLOSE = 1e-3  # A reading within this share needs no mending.
_KEPT = 0.9999  # In each step, so that a part of the preload which no row bears fades.
_MOST = 500.0  # Times the load: enough where PyBullet finds 0.2% of it, as at a mass ratio of 25,000.


@unit(when=Feature.ROWS)
def learn_preloads(tables: Tables, members: Ints, step: float) -> None:
    """Each link's `row_impulse` must be the true one, and its `impulse` PyBullet's.

    Each dof's `motor_impulse` must be what PyBullet's motor fell short by.
    """
    size = surprise = shortfall = preload = 0.0
    is_withheld = False  # Then PyBullet could not even be given the load.
    for index in members:
        body = body_at(tables, index)
        is_withheld = is_withheld or body.row[0].guards & CONTACT_LOAD != 0
        for k in range(len(body.links)):
            link = body.links[k]
            true = load(link.row_impulse, 0)
            forecast = load(link.row_total, 0) + load(link.row_withheld, 0)
            size += _squared(true)
            surprise += _squared(true if body.row[0].phase == DRY else true - forecast)
            shortfall += _squared(true - load(link.impulse, 0))
            preload += _squared(step * as_lanes(get6(link.preload)))
    is_steady = surprise < _STEADY**2 * size and not is_withheld
    kept = _KEPT * min(_MOST * math.sqrt(size / (preload + TINY)), 1.0) if is_steady else 0.0
    gain = 1.0 / step if is_steady and shortfall > _CLOSE**2 * size else 0.0
    for index in members:
        body = body_at(tables, index)
        for k in range(len(body.links)):
            link = body.links[k]
            lack = load(link.row_impulse, 0) - load(link.impulse, 0)
            put6(link.preload, as_six(kept * as_lanes(get6(link.preload)) + gain * lack))
        for k in range(6, len(body.dofs)):
            dof = body.dofs[k]
            dof.motor_preload = kept * dof.motor_preload + gain * dof.motor_impulse if dof.is_told else 0.0


@inline
def apply_preloads(body: Body, step: float) -> None:
    """Ask more of PyBullet's rows than they are to give. Call it before the inverse dynamics."""
    for index in range(len(body.links)):
        link = body.links[index]
        accumulate(link.row_total, step * as_lanes(get6(link.preload)))
        accumulate(link.row_withheld, -step * as_lanes(get6(link.preload)))


@inline
def clear_preloads(body: Body) -> None:
    for index in range(len(body.links)):
        put6(body.links[index].preload, ZERO6)
    for k in range(6, len(body.dofs)):
        body.dofs[k].motor_preload = 0.0


@inline
def _squared(wrench: Lanes) -> float:
    return total(wrench * wrench)
