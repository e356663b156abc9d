"""How much a hull in a drift speeds up the cross-flow over a fin that stands on it.

By slender-body theory a fin of span s - r on a round hull of radius r meets 1 + r / s times the cross-flow,
and the hull then bears r / s of the fin's load as well (Pitts, Nielsen and Kaattari, NACA report 1307).
On a tapering tail it meets less, in the downwash of what the tail has shed.
"""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import as_lanes, as_six
from pybullet_hydro.core.simd.lanes import LANES, Lanes, splat
from pybullet_hydro.core.vectors import TINY, Vec, add, add_scaled, cross, dot, force_at, get3, sub
from pybullet_hydro.forces.layout import LayerFlow
from pybullet_hydro.forces.lift import layout
from pybullet_hydro.forces.lift.thin_parts import Fin, eased
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.wetting.floating_mass import afloat_share
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.waterplane import waterplane_of

# The flow stays on a gently tapering tail, but its thick boundary layer leaves as if from a body of a
# little over half the diameter. So this share of the section's added mass is shed.
TAIL_SHEDDING = 0.3
_SLENDER = 1.5, 3.0  # Length over diameter, between which a hub comes to be a hull.
_ALONG = 0.7, 0.9  # The squared cosines between which a root comes to run along a principal axis.
_SKEW = 0.02, 0.04  # Fins turn the principal axes by up to the first of these, which is no incidence [rad].


class Upwash(NamedTuple):
    gains: Floats  # Such as r / s, for motion along the hull's axis and against it.
    axis: Floats
    across: Floats  # The fin's normal, less its part along that axis.
    offset: Floats  # From the fin's centre to the hull's centre line.


def upwash_of(fin: Fin, hull: Solid, bare: Floats) -> Upwash:
    """`bare` is the share of each of the hull's faces that belongs to no fin."""
    lengths = np.linalg.norm(fin.outward, axis=1)
    weights = fin.walled * lengths
    inward = weights @ (fin.outward / (lengths[:, None] + 1e-300))
    if np.linalg.norm(inward) <= 0.5 * weights.sum():  # It has no root, or is a strut with two.
        return Upwash(np.zeros(2), *np.zeros((3, 3)))
    inward /= np.linalg.norm(inward)
    line = np.cross(inward, fin.normal)
    index = int(np.abs(line).argmax())
    axis, root = np.eye(3)[index], weights @ fin.rim / weights.sum()
    span = -((fin.corners - root) @ inward).min()
    stations, gains, offset = fin.corners[..., index], np.zeros(2), np.zeros(3)
    area, center = _section(hull, bare, index, root[index])
    if area > 0.0:
        offset, radius = (center - fin.center) * (1.0 - axis), math.sqrt(area / math.pi)
        arm = (center - root) * (1.0 - axis)
        depth = min(max(arm @ inward, 1e-3 * radius), radius)
        quickened, reach = _on_ellipse(depth, radius**2 / depth, span), math.pi * (depth + span) ** 2
        for end, sign in enumerate((1.0, -1.0)):
            kept, greatest = _sections_ahead(hull, bare, sign * axis, (sign * stations).min())
            # Half of that momentum's share in the fin's, as the gain counts twice.
            downwash = 0.5 * TAIL_SHEDDING * (greatest - kept) / max(greatest, reach)
            gains[end] = quickened * kept / (greatest + 1e-300) - downwash
        gains *= min(radius**2 / (arm @ arm + 1e-300), 1.0)  # As a doublet's flow falls off.
        gains *= eased(np.ptp(hull.vertices[:, index]) / (2.0 * radius), *_SLENDER)
        gains *= eased(line[index] ** 2, *_ALONG)
    incidence = fin.normal[index] * eased(abs(fin.normal[index]), *_SKEW)
    return Upwash(gains, axis, fin.normal - incidence * axis, offset)


@inline
def upwash_mode(
    fin: Floats, part: Part, flow: LayerFlow, point: Vec, ahead: Vec, span: float, hanging: float
) -> Lanes:
    """Return what the hull adds to a fin's normal velocity at a point, for each unit of its twist.

    That is also the wrench that it takes on for each unit of the fin's force. `hanging` is how far the fin
    stands upright, wholly wet and clear of the hull's ends, as a keel does.
    """
    first, second = fin[LANES * layout.FIRST_AXIS :], fin[LANES * layout.SECOND_AXIS :]
    along = (
        dot(ahead, get3(first)) * second[layout.UPWASH_PAIR]
        + dot(ahead, get3(second)) * second[layout.UPWASH_PAIR + 1]
    )
    if along == 0.0:
        return splat(0.0)
    across, offset = get3(first[layout.UPWASH_VECTOR :]), get3(second[layout.UPWASH_VECTOR :])
    afloat, gain = afloat_share(part), first[layout.UPWASH_PAIR + (0 if along > 0.0 else 1)]
    mode = (1.0 - afloat) * gain * as_lanes(force_at(across, add(point, offset)))
    if afloat * hanging > 1e-3 and flow.layer.is_water:
        gain, depth = _under_float(part, flow, point, ahead, span)
        at_surface = add_scaled(point, 0.5 * span + depth, flow.hull.axes[2])
        mode += afloat * hanging * gain * as_lanes(force_at(across, at_surface))
    return along * along * mode


@kernel
def _under_float(part: Part, flow: LayerFlow, point: Vec, ahead: Vec, span: float) -> tuple[float, float]:
    """Return a keel's gain and the hull's draft. The wet hull and its mirror image count as an ellipsoid."""
    up = flow.hull.axes[2]
    plane = waterplane_of(part, flow.hull.axes, up)
    breadth = 2.0 * math.sqrt(plane.variances[1])
    if not min(plane.area, breadth, span) > 0.0:
        return 0.0, 0.0
    depth = min(1.5 * part.displaced_mass / plane.area, breadth)
    astern = max(dot(sub(cross(up, as_six(plane.modes[0])[1]), point), ahead), 0.0)
    kept = max(1.0 - astern * astern / (4.0 * plane.variances[0] + TINY), 0.0)
    return kept * _on_ellipse(depth, breadth, span), depth


@inline
def _on_ellipse(depth: float, breadth: float, span: float) -> float:
    """Return the gain on a section with these semi-axes, of which `depth` is along the span."""
    tip = depth + span
    mapped = 0.5 * (tip + math.sqrt(tip * tip - depth * depth + breadth * breadth))  # By Joukowski's map.
    return (mapped - 0.25 * (depth + breadth) ** 2 / mapped) / span - 1.0


def _beyond(hull: Solid, bare: Floats, way: Floats, station: float) -> Floats:
    """Return the area of each face that is seen from one way, as far as it lies beyond a station."""
    places = hull.triangles @ way
    shares = np.clip((places.max(axis=1) - station) / (np.ptp(places, axis=1) + 1e-300), 0.0, 1.0)
    return bare * shares * (hull.area_vectors @ way)


def _section(hull: Solid, bare: Floats, index: int, station: float) -> tuple[float, Floats]:
    """Return the area and the centre of the bare hull's section, which closes the faces beyond it."""
    areas = _beyond(hull, bare, np.eye(3)[index], station)
    return float(areas.sum()), areas @ hull.triangles.mean(axis=1) / (areas.sum() + 1e-300)


def _sections_ahead(hull: Solid, bare: Floats, ahead: Floats, station: float) -> tuple[float, float]:
    """Return the area of the bare hull's section just ahead of a station, and the greatest before it."""
    areas = _beyond(hull, bare, ahead, station + 1e-6 * np.ptp(hull.vertices @ ahead))
    return max(float(areas.sum()), 0.0), float(areas[areas > 0.0].sum())
