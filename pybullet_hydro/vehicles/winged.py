"""Meshes of craft that foils drive: a sailing boat and an underwater glider. x is forward and z up."""

import numpy as np
from trimesh import Trimesh

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.vehicles import fittings as f
from pybullet_hydro.vehicles.lofting import sheet

# The sailing boat's stations: x, half its beam on deck, its keel's z, and its deck's.
_YACHT = np.array([
    (-3.0, 0.72, 0.04, 0.48), (-2.0, 0.95, -0.13, 0.48), (-0.7, 1.05, -0.25, 0.5), (0.5, 0.97, -0.26, 0.54),
    (1.6, 0.68, -0.19, 0.59), (2.5, 0.28, -0.06, 0.65), (2.85, 0.09, 0.1, 0.68), (3.0, 0.015, 0.6, 0.69),
])  # fmt: skip
_MAST_HEIGHT, _BOOM_HEIGHT, _BOOM = 7.6, 1.2, 3.2
# The glider's, from tail to nose: x and radius.
_GLIDER = np.array([
    (-0.85, 0.015), (-0.7, 0.05), (-0.55, 0.088), (-0.38, 0.11), (0.05, 0.11), (0.48, 0.11), (0.6, 0.094),
    (0.68, 0.06), (0.72, 0.012),
])  # fmt: skip


@named_options
def sailboat_mesh(*, painted: bool = False) -> Trimesh:
    """Return the hull of a 6 m keelboat as a `trimesh.Trimesh`. The origin is amidships, on its waterline.

    With `painted`, it has colours, a keel, a rudder and a mast at x = 1, for `spawn`'s `visual`.
    """
    if not painted:
        return f.decked(_yacht_sections(17, 7))
    sections = _yacht_sections(25, 10)
    sheer = sections[:, -1]
    hull = f.banded(f.decked(sections), [(0.02, f.NAVY), (0.1, f.WHITE)], f.RED)
    f.repaint(hull, f.CREAM, hull.face_normals[:, 2] > 0.9)
    cabin = f.casing((0.3, 0, 0.66), (2.0, 1.15, 0.32), taper=0.82)
    bulb = [(-0.6, 0.01), (-0.3, 0.09), (0.1, 0.125), (0.35, 0.09), (0.45, 0.02)]
    port = f.paint(
        f.TEAK,
        f.tube(sheer[0] * (1, 0, 1), *sheer[::2], radius=0.028, sides=6),
        f.casing((-1.7, 0.55, 0.52), (1.9, 0.3, 0.1)),
    )
    return f.join(
        [
            hull,
            f.both_sides(port),
            f.banded(cabin, [(0.64, f.WHITE), (0.72, f.GLASS)], f.WHITE),
            f.paint(f.GRAY, f.casing((-1.7, 0, 0.49), (1.9, 0.8, 0.03))),
            f.paint(
                f.NAVY,
                f.fin((0.15, 0, -0.2), (0.05, 0, -1.45), 0.8, 0.6),
                f.lathe(bulb, (0, 0, -1.45), sides=10),
            ),
            f.paint(f.NAVY, f.fin((-2.6, 0, 0.0), (-2.6, 0, -1.0), 0.4, 0.3)),
            f.paint(f.TEAK, f.tube((-2.6, 0, 0.48), (-2.6, 0, 0.62), (-1.6, 0, 0.8), radius=0.025)),
            f.paint(f.SILVER, f.lathe([(0.7, 0.06), (_MAST_HEIGHT, 0.03)], (1, 0, 0), (0, 0, 1), 10)),
        ]
    )


def sail_mesh() -> Trimesh:
    """Return that boat's 14 m^2 sail and its boom, painted. The origin is on the mast, at the waterline."""
    up, aft = np.meshgrid(np.linspace(0.0, 1.0, 13), np.linspace(0.0, 1.0, 4), indexing="ij")
    chord = (_BOOM - 0.1) * (1.0 - 0.35 * up - 0.4 * up**3)
    z = _BOOM_HEIGHT + 0.06 + (_MAST_HEIGHT - _BOOM_HEIGHT - 0.15) * up
    cloth = f.paint(f.WHITE, sheet(np.stack([-0.04 - chord * aft, np.full_like(z, 0.004), z], axis=-1)[::-1]))
    panel = (up.shape[0] - 2) - np.arange(len(cloth.faces)) // (2 * (up.shape[1] - 1))
    f.repaint(cloth, f.RED, panel == 9)
    f.repaint(cloth, f.NAVY, panel == 8)
    boom = f.tube((0, 0, _BOOM_HEIGHT), (-_BOOM, 0, _BOOM_HEIGHT), radius=0.045)
    return f.join([f.both_sides(cloth), f.paint(f.SILVER, boom)])


@named_options
def glider_mesh(*, painted: bool = False) -> Trimesh:
    """Return the hull of a 1.6 m underwater glider as a `trimesh.Trimesh`. The origin is near its centroid.

    With `painted`, it has colours, wings and a tail fin, for `spawn`'s `visual`.
    """
    if not painted:
        return f.round_hull(_GLIDER[:, 0], _GLIDER[:, 1], 12)
    bands = (-0.38, -0.34, 0.05, 0.09, 0.44, 0.48)
    lines = f.faired(_GLIDER, np.union1d(_GLIDER[:, 0], [*bands, -0.62, -0.46, 0.54, 0.645, 0.705]))
    skin = f.paint(f.YELLOW, f.round_hull(lines[:, 0], lines[:, 1], 20))
    f.repaint(skin, f.BLACK, np.searchsorted(bands, skin.triangles_center[:, 0]) % 2 == 1)
    wing = f.fin((-0.05, 0.1, 0), (-0.25, 0.6, 0), 0.18, 0.1, 0.06)
    return f.join(
        [
            skin,
            f.paint(f.ORANGE, f.both_sides(wing), f.fin((-0.95, 0, 0), (-1.02, 0, 0.28), 0.2, 0.12)),
            f.paint(f.BLACK, f.tube((-0.8, 0, 0), (-1.1, 0, 0), radius=0.018)),
            f.paint(
                f.BLACK,
                f.lathe(
                    [(-0.12, 0.004), (-0.06, 0.02), (0.04, 0.02), (0.06, 0.005)], (-1.02, 0, 0.29), sides=8
                ),
            ),
        ]
    )


def _yacht_sections(stations: int, points: int) -> Floats:
    along = np.linspace(0.0, 1.0, stations)
    x, half, keel, deck = f.faired(_YACHT, -3.0 + 6.0 * np.sin(1.25 * along) / np.sin(1.25)).T[:, :, None]
    # A superellipse: full aft, and sharpening to a V at the bow.
    turn, power = np.linspace(0.0, 0.5 * np.pi, points), 0.75 + 0.6 * (x.clip(0.0) / 3.0) ** 2
    y, z = half * np.sin(turn) ** power, deck - (deck - keel) * np.cos(turn).round(12) ** power
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)
