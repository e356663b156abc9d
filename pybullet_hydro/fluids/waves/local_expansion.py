"""Expands the waves in a series about one body, so a point costs a short polynomial and not every sine.

Only the first train is expanded, and only as far up its wavenumbers as pays; the rest stays a direct sum.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import LANES, lane, load, minimum, splat, splat3
from pybullet_hydro.core.vectors import Rotation, Vec, add, rotate
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid, FocusWork
from pybullet_hydro.fluids.waves.direct_sum import grown_share, growth_rate, wave_elevation
from pybullet_hydro.fluids.waves.flow import set_hull_means
from pybullet_hydro.fluids.waves.series_coefficients import (
    LEAST_DEGREE,
    expand_flow,
    expand_height,
    reach_of,
    set_phases,
)
from pybullet_hydro.fluids.waves.stretching import stretched, stretching_under
from pybullet_hydro.fluids.waves.terms import DIED_AWAY, component

_SETUP_COST = 15.0  # Processor cycles for each component expanded; the costs below are for eight points.
_HEIGHT_COST, _FLOW_COST = 13.0, 37.0  # For each component summed directly.
# A unit cube's eight Gauss points: a row of lanes for each axis.
_GAUSS = np.array(list(itertools.product((-0.5, 0.5), repeat=3))).T.ravel() / math.sqrt(3.0)


class Box(NamedTuple):
    """Roughly where a hull's volume lies."""

    origin: Vec  # Of its frame, and the centre of the focus.
    axes: Rotation
    centroid: Vec  # In that frame.
    sides: Vec


def _plans(degrees: range, tolerance: float, cycles_per_term: float) -> Floats:
    """For each degree: itself, the log of the k r whose next term reaches the tolerance, and its cost."""
    reach = [math.log(reach_of(n, tolerance)) for n in degrees]
    return np.array([degrees, reach, [cycles_per_term * (n + 1) * (n + 2) / 2 for n in degrees]]).T.copy()


# The tolerances are shares of the whole train's height and speed, met on the body's sphere; inside, errors
# are far smaller. The height's error is so a small part of the pressure's.
_HEIGHT_PLANS = _plans(range(LEAST_DEGREE, layout.HEIGHT_DEGREE + 1, 2), 1e-6, 1.0)
_FLOW_PLANS = _plans(range(LEAST_DEGREE, layout.FLOW_DEGREE + 1), 1e-4, 5.0)


@unit(when=Feature.WAVES)
def focus(
    fluid: Fluid, data: Floats, time: float, center: Vec, radius: float, points: int, work: FocusWork
) -> None:
    """Make `surface_height` quick for about this many points within a sphere, at this time.

    It is only a hint: other points and times, and other fluids, get the direct sums. It writes into the
    fluid's own part of `data` and replaces the last focus, so call it for each body in turn.
    """
    block = data[fluid.surface_start :]
    x, y = center[0] - fluid.current[0] * time, center[1] - fluid.current[1] * time
    radius *= 1.0 + 1e-6  # A vertex on the sphere must not fall outside by rounding.
    block[layout.FOCUS_TIME], block[layout.FOCUS_RADIUS] = time, radius
    block[layout.FOCUS_CENTER], block[layout.FOCUS_CENTER + 1] = x, y
    alive, groups = int(block[layout.FOCUS_SIZE + layout.TRAIN_COUNT]), points / LANES
    degree, count = _cheapest(block, _HEIGHT_PLANS, alive, radius, groups, _HEIGHT_COST)
    block[layout.FOCUS_HEIGHT_DEGREE], block[layout.FOCUS_HEIGHT_COUNT] = degree, count
    block[layout.FOCUS_FLOW_COUNT] = block[layout.FOCUS_IS_WHOLE] = 0.0
    set_phases(block, time, x, y)
    if count > 0:
        expand_height(block, work, radius, (degree, count))


@unit(when=Feature.WAVES)
def focus_flow(fluid: Fluid, data: Floats, box: Box, cover: float, points: int, work: FocusWork) -> None:
    """After `focus`, make the flow in its sphere quick too, and prepare `hull_flow` for the hull within it.

    `cover` is the least `cover_of` the hull's vertices.
    """
    block, stretching, center = (
        data[fluid.surface_start :],
        stretching_under(fluid, splat(cover)),
        splat3(box.origin),
    )
    time, radius, train = block[layout.FOCUS_TIME], block[layout.FOCUS_RADIUS], block[layout.FOCUS_SIZE :]
    height = fluid.level + wave_elevation(fluid, data, time, center[0], center[1])
    zeta, reach = (
        lane(stretched(fluid, center[2], height, stretching)[0], 0),
        layout.STRETCH_ALLOWANCE * radius,
    )
    alive, top, unstretched = int(train[layout.TRAIN_COUNT]), zeta + reach, 1.0 - lane(stretching, 0)
    while alive > 0 and block[component(layout.FOCUS_SIZE, alive - 1) + layout.HALVINGS] * top < DIED_AWAY:
        alive -= 1
    degree, count = _cheapest(block, _FLOW_PLANS, alive, radius, points / LANES, _FLOW_COST)
    block[layout.FOCUS_FLOW_DEGREE], block[layout.FOCUS_FLOW_COUNT] = degree, count
    block[layout.FOCUS_CENTER + 2], block[layout.FOCUS_STRETCHING] = zeta, lane(stretching, 0)
    if count > 0:
        block[layout.FOCUS_IS_WHOLE] = count == alive and fluid.trains == 1
        ramp = train[layout.TRAIN_RAMP]
        growing = grown_share(ramp, time), unstretched * growth_rate(ramp, time)
        expand_flow(block, work, (reach, zeta, fluid.depth), growing, (degree, count))
    if unstretched > 0.0:
        arm = box.sides[0] * load(_GAUSS, 0), box.sides[1] * load(_GAUSS, 1), box.sides[2] * load(_GAUSS, 2)
        x, y, z = add(box.origin, rotate(box.axes, add(box.centroid, arm)))
        height = fluid.level + wave_elevation(fluid, data, time, x, y)
        set_hull_means(fluid, data, time, (x, y, minimum(z, fluid.unstretched_top)), height)


@kernel
def _cheapest(
    block: Floats, plans: Floats, alive: int, radius: float, groups: float, direct: float
) -> tuple[int, int]:
    """Return the degree, and the number of components, for which a series saves most."""
    best, saving, count, log_radius = (0, 0), 0.0, 0, math.log(radius)
    for plan in range(len(plans)):
        beyond, per_power = alive, 1.0 / (plans[plan, 0] + 1.0)
        while count < beyond:  # The components are sorted by wavenumber.
            middle = (count + beyond) >> 1
            at = component(layout.FOCUS_SIZE, middle)
            is_within = (
                block[at + layout.LOG_K] + log_radius + per_power * block[at + layout.LOG_SHARE]
                <= plans[plan, 1]
            )
            count, beyond = (middle + 1, beyond) if is_within else (count, middle)
        gain = groups * (count * direct - plans[plan, 2]) - count * _SETUP_COST
        if gain > saving:
            best, saving = (int(plans[plan, 0]), count), gain
        if count == alive:  # A higher degree would only cost more.
            break
    return best
