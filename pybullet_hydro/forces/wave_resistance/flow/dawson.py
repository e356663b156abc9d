"""Dawson's (1977) method: a hull's waves, as a small disturbance of the flow round its double body.

The axes and the unit of length are those of `Lines`, and the stream has unit speed along +x. With W the
double body's flow and w the disturbance, the surface stands at

    g eta = H - W . w,   H = (1 - W . W) / 2

and follows the flow where W . grad(eta) + w . grad(H) / g = w_z + eta dW_z/dz. Without that last term
water would be lost through the surface at a full stern.
"""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.forces.transom import BASE_SUCTION
from pybullet_hydro.forces.wave_resistance.flow.lines import Lines
from pybullet_hydro.forces.wave_resistance.flow.sources import (
    Panels,
    flat_panels,
    from_panels,
    from_rectangles,
)
from pybullet_hydro.forces.wave_resistance.flow.surface import Surface

# The surface's panels lie so many rows above it and aft. That keeps their field smooth (Raven, 1996).
_RAISED, _SHIFTED = 0.5, 0.25
# At low Froude numbers the stern wave climbs a counter. From the main hump on, the flow leaves it cleanly.
_COUNTER_CLEARS = (0.35, 0.6)
_STEEPEST_RUN = 0.3  # The flow follows no buttock of a greater slope.
_SAMPLES = np.linspace(-0.4, 0.4, 5)  # Of a panel's height, to find how much of it a trough lays bare.
_PROBED = 0.5  # The depth, in rows, at which the double body's vertical velocity is taken.
# A crest above the still surface would bear rho g eta^2 / 2 if it were still. Dawson counted none of that,
# and Raven all. The share is empirical: none leaves slender hulls short, and all gives yachts too much.
_CRESTS = 0.5
_FLIPS = np.array([(1, 1, 1), (1, -1, 1), (1, 1, -1), (1, -1, -1)], np.float32)  # The hull, and its images.


class Flow:
    """One hull's equations, ready to be solved at any speed."""

    def __init__(self, lines: Lines) -> None:
        grid, surface = lines.points, Surface(lines)
        corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
        hull = flat_panels(corners.reshape(-1, 4, 3))
        self._lines, self._surface, self._hull = lines, surface, hull
        on_hull, on_surface = _by_double_body(hull, surface.points)
        at_hull, at_surface = (_by_surface(surface, each) for each in (hull.centers, surface.points))

        # The hull's sources follow from the stream and the surface's sources, since no water may cross it.
        inflows = np.column_stack([hull.normals[:, 0], _along(hull.normals.T, at_hull)])
        reply = -np.linalg.solve(_along(hull.normals.T, on_hull), inflows)
        self._base, base = on_hull @ reply[:, 0], on_surface @ reply[:, 0]
        self._base[0] += 1.0
        base[0] += 1.0
        self._reply, self._on_hull, self._at_hull = reply[:, 1:], on_hull, at_hull

        head = 0.5 * (1.0 - (base**2).sum(axis=0))
        along = _along(base, at_surface[:2]) + _along(base, on_surface) @ self._reply
        climb = base[0] * surface.slopes(head)
        stretch = _vertical_stretch(hull, np.asarray(reply[:, 0], float), surface)
        gradient = climb / (base**2).sum(axis=0) + stretch
        gradient[surface.first_in_wake :] = 0.0
        self._forcing, self._stream = climb - stretch * head, base[0]
        # Single precision is twice as quick, and its error is far below the grid's.
        self._inertia = np.asfortranarray(
            base[0][:, None] * surface.slopes(along) - gradient[:, None] * along, np.float32
        )
        self._upwash = np.asfortranarray(at_surface[2], np.float32)
        self._wake_head = head[surface.first_in_wake :][: surface.wake_strips]

        forces = -2.0 * hull.areas[:, None] * hull.normals
        moments = hull.centers[:, 0] * forces[:, 2] - hull.centers[:, 2] * forces[:, 0]
        self._unit_loads = np.column_stack([forces[:, 0], forces[:, 2], moments])
        self._still_pressures = 0.5 * (1.0 - (self._base**2).sum(axis=0))

    @property
    def at_rest(self) -> Floats:
        """The limit of `loads` at low speed. The double body has no drag."""
        return np.r_[0.0, self._still_pressures @ self._unit_loads[:, 1:], 0.0]

    def loads(self, froude: float) -> Floats:
        """Return over rho U^2 the waves' drag, lift, bow-down moment about the origin, and transom drag."""
        from scipy.linalg.lapack import sgesv

        lines, gravity = self._lines, froude**-2.0
        cleared = np.clip((froude - _COUNTER_CLEARS[0]) / np.ptp(_COUNTER_CLEARS), 0.0, 1.0)
        cleared = 1.0 - (1.0 - lines.sharpness) * (1.0 - cleared**2 * (3.0 - 2.0 * cleared))
        draft = 2.0 * lines.transom_moment / lines.areas[-1]  # Of a rectangle with that area and moment.
        drained = min(0.5 * BASE_SUCTION / (gravity * draft), 1.0)
        heads = cleared * drained * gravity * self._buttocks() + (1.0 - cleared) * self._wake_head
        forcing = self._forcing + self._stream * self._surface.inflow_slopes(heads)
        matrix = self._inertia + np.float32(gravity) * self._upwash
        strengths = sgesv(matrix, forcing.astype(np.float32), overwrite_a=True)[2]

        velocities = self._base + self._at_hull @ strengths + self._on_hull @ (self._reply @ strengths)
        pressures = 0.5 * (1.0 - (velocities**2).sum(axis=0))
        drag, lift, moment = self._wet_pressures(pressures, gravity) @ self._unit_loads
        drag -= self._still_pressures @ self._unit_loads[:, 0]  # It is the panels' error.
        drag += self._unpanelled_drag(pressures, gravity, 1.0 - cleared)
        return np.array([drag, lift, moment, cleared * drained**2 * gravity * lines.transom_moment])

    def _unpanelled_drag(self, pressures: Floats, gravity: float, attached: float) -> float:
        """Return the drag of the crests above the still surface, and of the `attached` share of the stern."""
        grid = self._lines.points
        girth, waterline = grid.shape[1] - 1, grid[:, -1, 1]
        crests = _CRESTS * np.maximum(pressures[girth - 1 :: girth], 0.0) ** 2 / gravity
        at_stern = np.average((pressures - self._still_pressures)[-girth:], weights=self._hull.areas[-girth:])
        thrust = self._lines.areas[-1] * at_stern + waterline[-1] * crests[-1]
        return float(np.diff(waterline) @ crests - attached * thrust)

    def _buttocks(self) -> Floats:
        """Return the bottom's height ahead of the wake's strips: a row before the stern, and at it."""
        grid, surface = self._lines.points, self._surface
        y = surface.wake.points[: surface.wake_strips, 1]
        before, last = (np.interp(y, np.maximum.accumulate(grid[k, :, 1]), grid[k, :, 2]) for k in (-3, -1))
        slope = np.clip((last - before) / (grid[-1, 0, 0] - grid[-3, 0, 0]), -_STEEPEST_RUN, _STEEPEST_RUN)
        return np.array([last - slope * surface.step, last])

    def _wet_pressures(self, pressures: Floats, gravity: float) -> Floats:
        """Air reaches the hull wherever suction would exceed the still water's pressure."""
        heights = self._hull.corners[..., 2]
        rises = 0.5 * (heights[:, 1] + heights[:, 2] - heights[:, 0] - heights[:, 3])
        least = gravity * np.minimum(self._hull.centers[:, 2:] + rises[:, None] * _SAMPLES, 0.0)
        return np.maximum(pressures[:, None], least).mean(axis=1)


def _by_double_body(hull: Panels, on_surface: Floats) -> tuple[Floats, Floats]:
    """Return the velocities of the hull's panels and their three images: on it, and level on the surface."""
    own = hull.centers + 1e-9 * hull.normals
    return (
        np.sum([flip[:, None, None] * from_panels(hull, own * flip) for flip in _FLIPS], axis=0),
        np.sum(
            [2.0 * flip[:2, None, None] * from_panels(hull, on_surface * flip)[:2] for flip in _FLIPS[:2]],
            axis=0,
        ),
    )


def _vertical_stretch(hull: Panels, strengths: Floats, surface: Surface) -> Floats:
    """Return dW_z / dz at the surface's points, and zero in the wake, where the double body is open."""
    depth = _PROBED * surface.step
    below = surface.beside.points - (0.0, 0.0, depth)
    rise = sum(flip[2] * (from_panels(hull, below * flip)[2] @ strengths) for flip in _FLIPS)
    return np.append(-rise / depth, np.zeros(len(surface.points) - len(below)))


def _by_surface(surface: Surface, points: Floats) -> Floats:
    shift, height = _SHIFTED * surface.step, _RAISED * surface.step
    patches = surface.beside, surface.wake
    return np.dstack([from_rectangles(each.x + shift, each.edges, height, points) for each in patches])


def _along(directions: Floats, velocities: Floats) -> Floats:
    return np.einsum("xi,xij->ij", directions, velocities)
