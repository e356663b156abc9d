"""The mean force of the waves that a floating hull reflects and scatters."""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.lanes import Lanes, minimum, splat, sqrt, total3, where
from pybullet_hydro.core.simd.strips import STRIPS, take, take3, zeros3
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Six,
    add,
    add_scaled,
    dot,
    get3,
    rotate,
    sub,
)
from pybullet_hydro.fluids import layout as sea
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.terms import component
from pybullet_hydro.forces.layout import HullFlow
from pybullet_hydro.forces.sea import first_train, rates_of, train_at
from pybullet_hydro.forces.wave_damping.resonances import Resonances, solid_variance
from pybullet_hydro.wetting.floating_mass import afloat_share
from pybullet_hydro.wetting.layout import Patch
from pybullet_hydro.wetting.part import Part

_WIDTH = 3.7  # Over the standard deviation: 3.5 for a rectangle, and 4 for an ellipse.
# A thin pile of radius r has a drift of 5 pi^2 / 16 (k r)^3, and a thick one 2 / 3. They meet at this cube.
_THIN = 32.0 / (15.0 * math.pi**2)
_MATCHED = 5.0  # At this fourth power of its reach, heave and pitch can match half of a wave's variance.
_UNFELT = 0.2  # A wave that is this slow and this long for the hull has under 0.2% of its push on a wall.
_LN2 = math.log(2.0)


@unit(when=Feature.SAMPLED_FLUID)
def reflecting_areas(patches: Table[Patch]) -> Six:
    """Return the sums of S |n|^3 and of S n^3 along each axis."""
    both, signed = zeros3(), zeros3()
    for index in range(len(patches)):
        patch = patches[index]
        for strip in range(STRIPS):
            (x, y, z), area = take3(patch.normal, strip), take(patch.exposed, 0, strip)
            x, y, z = area * x * x * x, area * y * y * y, area * z * z * z
            both, signed = add(both, (abs(x), abs(y), abs(z))), add(signed, (x, y, z))
    return total3(both), total3(signed)


@unit(when=Feature.WAVES)
def reflection(part: Part, flow: HullFlow, fluid: Fluid, areas: Six, found: Resonances) -> Six:
    """Return the force, and the sea's direction over its phase speed, both level and in the hull's frame.

    `areas` are the `reflecting_areas`. The components' speeds are weighted by their orbital velocity squared.
    """
    hull, plane, data, up = flow.hull, flow.plane, flow.data, flow.hull.axes[2]
    # The bluntness of the side that faces along each axis, and of the other side: the mean of cos^2.
    shadows = as_lanes((get3(flow.scratch.shadows), ZERO)) + TINY
    front = minimum(as_lanes((add(areas[0], areas[1]), ZERO)) / shadows, 1.0)
    back = minimum(as_lanes((sub(areas[0], areas[1]), ZERO)) / shadows, 1.0)
    east, north = as_lanes((hull.axes[0], ZERO)), as_lanes((hull.axes[1], ZERO))
    speed_x, speed_y, _ = sub(rotate(hull.axes, hull.twist[0]), get3(fluid.current))
    bow_x, bow_y, _ = rotate(hull.axes, plane.directions[0])
    deviation, draft = math.sqrt(plane.variances[0]), part.displaced_mass / plane.area
    walls, bottom, slowness, weight = splat(0.0), splat(0.0), splat(0.0), TINY
    train = first_train(fluid)
    for _ in range(fluid.trains):
        count, grown = train_at(data, train, hull.time)
        for n in range(count):
            at = component(train, n)
            along_x, along_y, hertz = rates_of(data, at)
            energy, wavenumber = (grown * data[at + sea.AMPLITUDE]) ** 2, _LN2 * data[at + sea.HALVINGS]
            turns = along_x * east + along_y * north
            slowness, weight = slowness + energy * hertz * turns, weight + energy * hertz * hertz
            met = 1.0 - (along_x * speed_x + along_y * speed_y) / hertz  # Over the wave's own frequency.
            if wavenumber * max(met * met / found.wavenumber, deviation) < _UNFELT:
                continue
            heading = turns * (math.tau / wavenumber)
            share = _reflected(wavenumber, met, found.wavenumber, 2.0 * deviation, draft)
            walls += energy * share * _obliquity(heading, front, back)
            reach = math.tau * deviation * (along_x * bow_x + along_y * bow_y)
            bottom += energy * math.tau * hertz * _scattered(reach, wavenumber * draft) * heading
        train = component(train, count)
    long, short = as_lanes((plane.directions[0], ZERO)), as_lanes((plane.directions[1], ZERO))
    widths = _WIDTH * sqrt(plane.variances[0] * short * short + solid_variance(part, plane) * long * long)
    weighed = 0.5 * hull.gravity * part.solidity * part.displaced_mass / part.wet_volume
    per_length = found.slenderness * found.dampings[0] / (_WIDTH * deviation + TINY)
    force = as_six(afloat_share(part) * (weighed * widths * walls + per_length * bottom))[0]
    return add_scaled(force, -dot(force, up), up), as_six(slowness * (1.0 / weight))[0]


@inline
def _scattered(reach: float, depth: float) -> float:
    """Return the push of a wave that runs along a slender bottom, over omega a^2 B / L.

    The bottom spends B w^2 / 2 on the part of the water's vertical motion that no heave or pitch matches. The
    waves so made run mostly with the first, and change their momentum by about 2 / (k L) of it. `reach` is
    the wavenumber along the hull times the waterplane's deviation, and `depth` is k times the mean draft.
    """
    return reach**4 / ((reach**4 + _MATCHED) * (1.0 + depth) ** 2)


@inline
def _reflected(wavenumber: float, met: float, natural: float, radius: float, draft: float) -> float:
    """Return a wave's push on a wall, over that of full reflection at rest.

    A hull rides over waves that it meets below its natural frequency, and they pass round one that is thin.
    The share exp(-2 k T) of their energy lies beneath its draft T, and passes too. Headway against them adds
    2 omega U / g (Faltinsen, Minsaas, Liapis and Skjordal, 1980).
    """
    encountered = wavenumber * met * met
    above, size, depth = (encountered / natural) ** 4, (wavenumber * radius) ** 3, encountered * draft
    deep = 2.0 * depth * (1.0 + depth)  # exp(2 k T) - 1, to the second order.
    return above * size * deep / ((1.0 + above) * (size + _THIN) * (1.0 + deep)) * max(2.0 * met - 1.0, 0.0)


@inline
def _obliquity(heading: Lanes, front: Lanes, back: Lanes) -> Lanes:
    """Return the integral of (n . heading)^2 n along the lit waterline, over its width, for each axis.

    It is exact for a circle and for a rectangle.
    """
    blunt, squared = where(heading < 0.0, front, back), heading * heading
    return heading * sqrt(abs(blunt * (blunt * squared + 2.0 * abs(1.0 - blunt) * (1.0 - squared))))
