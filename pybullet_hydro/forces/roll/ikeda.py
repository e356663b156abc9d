"""The roll damping of one section, by the formulas that Ikeda, Himeno and Tanaka fitted to tank tests.

Moments are for a unit length, density and rate of roll, with z up and the axis on the centreline.
"""

import numpy as np

from pybullet_hydro.core.arrays import Floats

# Roll is damped to somewhere between these amplitudes. A fin's moment is made right at both.
_AMPLITUDES = np.radians([5.0, 15.0])
_LEAST_STROKE = 4.0  # The Keulegan-Carpenter number down to which bilge keels were measured.


def eddies(half_beam: Floats, draft: Floats, fullness: Floats, chine: Floats, height: Floats) -> Floats:
    """Return the moment of the eddies at the bilges, over the square of the rate.

    Args:
        fullness: The area over beam times draft.
        chine: From 0 for a round bilge to 1 for a square one.
        height: Of the axis above the section's bottom.
    """
    ratio, above = half_beam / draft, np.maximum(height / draft, 0.1)
    sharp = np.maximum(np.exp(-1.65e5 * (1.0 - fullness) ** 2), chine)
    radius, slip = _lewis_form(ratio, fullness)
    # How much faster the water passes the bilge than the rest of the section decides the pressure there.
    below_axis = np.maximum(fullness + above - 1.0, 0.1 * above)
    speed_up = 0.5 * (1.0 + 4.0 * sharp) * (radius + slip) * np.sqrt(np.pi / (ratio * below_axis))
    pressure = 0.5 * (0.87 * np.exp(-speed_up) - 4.0 * np.exp(-0.187 * speed_up) + 3.0)

    bilge = np.minimum(2.0 * np.sqrt(ratio * (1.0 - fullness) / (4.0 - np.pi)), np.minimum(ratio, 1.0))
    bilge = bilge * 0.5 * (1.0 + np.tanh(20.0 * (fullness - 0.7)))
    bottom = 0.5 * (1.0 - np.cos(np.pi * fullness))
    bottom -= 1.5 * (1.0 - np.exp(-5.0 * (1.0 - fullness))) * np.sin(np.pi * fullness) ** 2
    lever = (1.0 - bilge) * (above - bilge) + bottom * (ratio - bilge) ** 2
    ship = 0.5 * radius**2 * np.maximum(pressure, 0.0) * np.maximum(lever, 0.0)
    # For a square bilge Ikeda later gave a formula of its own, half as large again. Their mean is taken.
    barge = 0.75 * (ratio**2 + above**2) * np.maximum(lever, 0.0)
    return draft**4 * ship ** (1.0 - 0.5 * sharp) * barge ** (0.5 * sharp)


def _lewis_form(ratio: Floats, fullness: Floats) -> tuple[Floats, Floats]:
    """Return in drafts the radius of the bilge's farthest point, and the potential flow's speed there."""
    skew = (ratio - 1.0) / (ratio + 1.0)
    c = 3.0 + 4.0 / np.pi * fullness + (1.0 - 4.0 / np.pi * fullness) * skew**2
    a3 = (3.0 - c + np.sqrt(np.maximum(9.0 - 2.0 * c, 0.0))) / c
    a1 = (1.0 + a3) * skew
    size = ratio / (1.0 + a1 + a3)

    def radius_at(angle: Floats) -> Floats:
        return size * np.abs(np.exp(1j * angle) - a1 * np.exp(-1j * angle) + a3 * np.exp(-3j * angle))

    cosine = a1 * (1.0 + a3) / np.where(a3 == 0.0, 1e-30, 4.0 * a3)
    angle = 0.5 * np.arccos(np.clip(cosine, -1.0, 1.0))
    angle = np.where(radius_at(angle) > 1.0, angle, 0.0)
    turn = np.exp(1j * angle)
    stretch = np.abs(1.0 + a1 * turn**-2 - 3.0 * a3 * turn**-4) ** 2
    flow = -2.0 * a3 * turn**5 + a1 * (1.0 - a3) * turn**3 + (6.0 * a3**2 + a1**2 * (1.0 + a3)) * turn
    flow -= 3.0 * a1 * a3 * (1.0 + a3) / turn
    return radius_at(angle), 2.0 * size * np.abs(flow) / np.maximum(stretch, 1e-6)


def hull_lift(draft: Floats, height: Floats) -> Floats:
    """Return a whole hull's moment over its headway: it is a wing of small span, which the roll inclines."""
    depth = draft - height
    return np.pi * draft**2 * np.maximum(0.15 * draft**2 - 0.42 * draft * depth + 0.7 * depth**2, 0.0)


def fin(
    ends: Floats, width: float, girth: Floats, levels: Floats, fullness: Floats, heights: Floats
) -> tuple[Floats, Floats]:
    """Return the moment over rate times frequency, and over rate squared, as (level, height).

    Args:
        ends: Its root and its tip.
        width: Half of the distance that the water goes round: the span, unless the fin is stubby.
        girth: The outline on which its eddy presses, from the root round to the root.
    """
    span = float(np.linalg.norm(ends[1] - ends[0]))
    outward = (ends[1] - ends[0]) / span
    levers = np.abs(ends @ outward - heights[:, None] * outward[1]) @ np.array([[0.79, 0.21], [0.21, 0.79]])
    lever = np.cbrt((levers**3).mean(axis=1))
    faster = (1.0 + 0.3 * np.exp(-160.0 * (1.0 - fullness)))[:, None]
    stroke = np.maximum(np.pi * faster * lever * _AMPLITUDES[:, None, None] / width, 1e-3)
    # Below the tests' range the drag follows the theory of an isolated edge (Graham, 1980).
    tested = np.maximum(stroke, _LEAST_STROKE)
    drag = (2.4 + 22.5 / tested) * np.cbrt(tested / stroke)
    ahead, behind = _hull_levers(girth, levels, heights, (0.3 * stroke + 1.95) * width)
    moment = np.maximum(drag * span * lever + 1.2 * ahead + (drag - 1.2) * behind, 0.0)
    wet = np.clip((levels - ends[:, 1].max()) / span, 0.0, 1.0)[:, None]
    small, large = 0.5 * wet * (faster * lever) ** 2 * moment
    quadratic = np.maximum((_AMPLITUDES[1] * large - _AMPLITUDES[0] * small) / np.ptp(_AMPLITUDES), 0.0)
    return 8.0 / (3.0 * np.pi) * _AMPLITUDES[0] * np.maximum(small - quadratic, 0.0), quadratic


def _hull_levers(girth: Floats, levels: Floats, heights: Floats, bubble: Floats) -> tuple[Floats, Floats]:
    """Return the moments of unit pressures on the hull ahead of a fin and behind it, for either way of roll.

    The first falls evenly to nothing at the waterline or the centreline, and the second holds over `bubble`.
    Along an outline, a pressure p has the moment p d(r^2 / 2).
    """
    ahead, behind = np.zeros(bubble.shape[1:]), np.zeros(bubble.shape)
    for points in (girth, girth[::-1]):
        run = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        reach = np.interp(levels, np.maximum.accumulate(points[:, 1]) + 1e-9 * run, run)
        if abs(points[0, 0]) > 0.1 * np.ptp(points[:, 0]):
            inward = np.maximum.accumulate(-np.sign(points[0, 0]) * points[:, 0])
            reach = np.minimum(reach, np.interp(0.0, inward + 1e-9 * run, run))

        def fall(distance: Floats, run: Floats = run, points: Floats = points) -> Floats:
            y, z = (np.interp(distance, run, each) for each in points.T)
            return 0.5 * (points[0, 0] ** 2 - y**2 + (points[0, 1] - heights) ** 2 - (z - heights) ** 2)

        ahead += 0.5 * fall(np.multiply.outer(np.arange(0.5, 6.0) / 6.0, reach)[..., None]).mean(axis=0)
        behind += 0.5 * fall(np.minimum(bubble, reach[:, None]))
    return ahead, behind
