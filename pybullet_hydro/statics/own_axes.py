"""Which way a hull lies in its file: the turn about z that brings its length along x, and its bow to +x."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.solid import Solid

_TIED = 0.02  # Measures this close are equal but for the meshing.
_CLEAR = 0.1  # A difference of this share is more than a fitting or a fairing makes.
_SLENDER = 1.5  # Even a catamaran's beam is less than this many times its length.
# An axis this near to one of the file's is that one, but for the meshing. It changes a ship's GM by 0.3%.
_ALIGNED = math.radians(0.25)
_END = 0.01  # Of the length: so near its end, a stem is narrow and a transom is not.
_ROUND = 0.8
_FULLER = 0.01  # Of the length: a centroid this far from the middle tells a nose from a tail.
_CUT_OFF = 0.7  # Of the midship section's area. A hemisphere on a body of 15 diameters has half at `_END`.


def chosen_turn(solid: Solid, turn: float | None) -> float:
    """Return the user's `turn` [rad], checked; or for None, the hull's own."""
    if turn is None:
        return own_turn(solid)
    if abs(angle := finite("turn", turn)) > math.tau * (1.0 + 1e-6):
        raise InputError(f"turn is in radians, and {angle:g} is over a full turn. Use math.radians.")
    return angle


def own_turn(solid: Solid) -> float:
    """Return the turn [rad] that brings a hull's length along x and its bow to +x, whatever its loading.

    A hull that lies along x already, or has no long axis, has its bow at +x. Otherwise the bow is the
    narrower end, or a torpedo's fuller one; or, with ends alike, the one nearer to +x, or else -y, which is
    glTF's front.
    """
    turn = math.remainder(-_long_axis(solid), math.pi)
    if abs(turn) < _ALIGNED:
        return 0.0
    if abs(turn) > 0.5 * math.pi - _ALIGNED:
        turn = 0.5 * math.pi
    return turn - math.copysign(math.pi, turn) if _faces_aft(turned(solid, turn)) else turn


def about_z(turn: float) -> Floats:
    """Return the rotation matrix, which is exact for quarter turns."""
    cosine, sine = round(math.cos(turn), 15), round(math.sin(turn), 15)
    return np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])


def turned(solid: Solid, turn: float) -> Solid:
    return solid.transformed(about_z(turn), np.zeros(3)) if turn else solid


def in_words(turn: float) -> str:
    """Return a sentence that says which way the hull was taken to lie."""
    bow = math.degrees(math.remainder(-turn, math.tau))
    axis = {0.0: "+x", 90.0: "+y", -90.0: "-y", 180.0: "-x", -180.0: "-x"}.get(round(bow, 6))
    if axis == "+x":
        return "Its bow is taken to be along the file's +x."
    way = f"along the file's {axis}" if axis else f"{bow:.4g} degrees from the file's +x toward +y"
    return f"Its bow is taken to be {way}: a turn of {math.degrees(turn):.4g} degrees."


def _long_axis(solid: Solid) -> float:
    """Return the angle of the hull's length from x, either way along it. Plan vectors are complex here."""
    # The sides below the centroid are the hull's own, not those of oars, sails or a deckhouse.
    sides = _share_below(solid.triangles[:, :, 2] - solid.centroid[2]) * (solid.area_vectors @ (1, 1j, 0))
    areas, facing = np.abs(sides), np.angle(sides)
    (xx, xy), (_, yy) = covariance = solid.covariance[:2, :2]
    # Each of these points along a plane of symmetry, if there is one. The sides come first, since an
    # outrigger or a sponson does not turn them; then the volume; then, for a square plan, its flats.
    if abs(lengthwise := -areas @ np.exp(2j * facing)) > _CLEAR * areas.sum():
        angle = cmath.phase(lengthwise) / 2.0
    elif abs(spread := complex(xx - yy, 2.0 * xy)) > _TIED * (xx + yy):
        angle = cmath.phase(spread) / 2.0
    elif abs(square := areas @ np.exp(4j * facing)) > _CLEAR * areas.sum():
        angle = cmath.phase(square) / 4.0
    else:
        return 0.0
    angle = math.remainder(angle, 0.5 * math.pi)

    # The sides of a box whose volume is spread as the hull's. Twin hulls are spread wider than they reach.
    axes = about_z(-angle)[:2, :2]
    reach = np.ptp(solid.vertices[:, :2] @ axes.T, axis=0)
    along, across = np.minimum(np.sqrt(12.0 * np.diag(axes @ covariance @ axes.T)), reach)
    if max(along, across) < _SLENDER * min(along, across):
        # A beamy craft runs the way that it shows the least area to the water.
        across, along = areas @ np.abs(np.cos(facing - angle)), areas @ np.abs(np.sin(facing - angle))
    return angle + 0.5 * math.pi if across > (1.0 + _TIED) * along else angle


def _share_below(heights: Floats) -> Floats:
    """Return the share of each triangle's area that lies below zero, given the heights of its corners."""
    low, middle, high = np.sort(heights, axis=1).T
    with np.errstate(divide="ignore", invalid="ignore"):  # Only in the cases that are not selected.
        tip_below = low**2 / ((middle - low) * (high - low))
        tip_above = high**2 / ((high - middle) * (high - low))
    return np.select([low >= 0.0, high <= 0.0, middle >= 0.0], [0.0, 1.0, tip_below], 1.0 - tip_above)


def _faces_aft(solid: Solid) -> bool:
    """Return whether a hull that lies along x has its bow at -x."""
    low, (length, beam, _) = solid.vertices[:, 0].min(), np.ptp(solid.vertices, axis=0)
    aft, middle, fore = (_Section.at(solid, low + share * length) for share in (_END, 0.5, 1.0 - _END))
    if middle.is_round and max(aft.area, fore.area) < _CUT_OFF * middle.area:
        # A streamlined body has a blunt nose and a long tail, whatever fins that carries.
        return bool(solid.centroid[0] < low + (0.5 - _FULLER) * length)
    return bool(fore.breadth - aft.breadth > _CLEAR * beam)


class _Section(NamedTuple):
    points: Floats  # The y and z at which edges cross it.
    area: float

    @classmethod
    def at(cls, solid: Solid, x: float) -> "_Section":
        ahead, across = solid.vertices[:, 0] - x, solid.vertices[:, 1:]
        start, end = solid.faces.ravel(), solid.faces[:, [1, 2, 0]].ravel()
        crossing = (ahead[start] <= 0.0) & (ahead[end] > 0.0)
        start, end = start[crossing], end[crossing]
        shares = (ahead[start] / (ahead[start] - ahead[end]))[:, None]
        area = -_share_below(ahead[solid.faces]) @ solid.area_vectors[:, 0]  # It closes what lies aft of it.
        return cls(across[start] + shares * (across[end] - across[start]), float(area))

    @property
    def breadth(self) -> float:
        return float(np.ptp(self.points[:, 0])) if len(self.points) else 0.0

    @property
    def is_round(self) -> bool:
        """Whether it fills most of a circle about its middle. A square fills 64%, and an octagon 90%."""
        if not len(self.points):
            return False
        spokes = self.points - 0.5 * (self.points.min(axis=0) + self.points.max(axis=0))
        return bool(self.area > _ROUND * math.pi * (spokes**2).sum(axis=1).max())
