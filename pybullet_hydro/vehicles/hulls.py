"""A motor boat, as a closed mesh with x forward and z up."""

import numpy as np
from trimesh import Trimesh

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, positive
from pybullet_hydro.vehicles import fittings as f
from pybullet_hydro.vehicles.lofting import mirrored_loft

_DRAWN_SIZE = (6.0, 2.0, 1.2)  # The fittings are placed on a boat of this size, and scaled with it.
_STATIONS = 25
_BILGE_POINTS = 7
# Stations from the transom (0) to the stem (1), and there as shares of the depth: the keel, the bottom
# of the hull above it, and the top of the cabin over the deck. The gap between the first two is the skeg.
_KEEL = (0.0, 0.6, 0.8, 0.92, 1.0), (0.0, 0.04, 0.12, 0.45, 1.15)
_BOTTOM = (0.0, 0.2, 0.45, 0.65, 0.8, 0.92, 1.0), (0.42, 0.25, 0.12, 0.1, 0.16, 0.48, 1.16)
_CABIN = (0.0, 0.34, 0.37, 0.55, 0.62, 0.75, 0.83), (0.02, 0.02, 0.62, 0.6, 0.26, 0.18, 0.02)
_SKEG_THICKNESS = 0.03  # Of the beam.


@named_options
def boat_mesh(
    *,
    length: float = 6.0,
    beam: float = 2.0,
    depth: float = 1.2,
    painted: bool = False,
    twin_screw: bool = False,
) -> Trimesh:
    """Return a round-bilged launch with a fine bow, a skeg and a cabin, as a `trimesh.Trimesh`.

    The origin is amidships, level with the foot of the skeg. `depth` is from there to the deck [m]. With
    `painted`, it has colours and fittings, for `spawn`'s `visual`: one propeller, or two with `twin_screw`.
    """
    size = [
        positive(f"boat_mesh's {n}", v) for n, v in (("length", length), ("beam", beam), ("depth", depth))
    ]
    if painted:
        return _painted(twin_screw).apply_scale(np.divide(size, _DRAWN_SIZE))
    return mirrored_loft(np.array([_half_section(s) for s in np.linspace(0.0, 1.0, _STATIONS)]) * size)


def _half_section(station: float) -> Floats:
    """Return the port side from keel to cabin top, in shares of the length, the beam and the depth."""
    ahead, astern = max(station - 0.4, 0.0) / 0.6, max(0.4 - station, 0.0) / 0.4
    half_beam = 0.5 * (1.0 - 0.97 * ahead**2.6) * (1.0 - 0.2 * astern**2)
    skeg = min(0.5 * _SKEG_THICKNESS, 0.3 * half_beam)
    keel, bottom, cabin = (float(np.interp(station, *line)) for line in (_KEEL, _BOTTOM, _CABIN))
    sheer = 1.0 + 0.25 * ahead**2
    # A superellipse: full amidships, and sharpening to a V at the bow.
    turn, power = np.linspace(0.0, 0.5 * np.pi, _BILGE_POINTS), 0.75 + 0.9 * ahead**2
    y = skeg + (half_beam - skeg) * np.sin(turn) ** power
    z = sheer - (sheer - bottom) * np.cos(turn).round(12) ** power
    roof = sheer + cabin
    topside = [(0.7 * half_beam, sheer + 0.01), (0.6 * half_beam, roof), (0.0, roof + 0.02)]
    outline = np.array([(0.0, keel), (skeg, keel), *zip(y, z, strict=True), *topside])
    return np.insert(outline, 0, station - 0.5, axis=1)


def _painted(twin_screw: bool) -> Trimesh:
    sections = np.array([_half_section(s)[: 2 + _BILGE_POINTS] for s in np.linspace(0.0, 1.0, _STATIONS)])
    sections *= _DRAWN_SIZE
    sheer = sections[:, -1]
    hull = f.banded(f.decked(sections), [(0.62, f.OXIDE), (0.69, f.WHITE)], f.NAVY)
    f.repaint(hull, f.TEAK, hull.face_normals[:, 2] > 0.9)
    house = f.banded(
        f.casing((-0.2, 0, 1.58), (1.55, 1.35, 0.8), taper=0.86), [(1.55, f.WHITE), (1.85, f.GLASS)], f.WHITE
    )
    pillars = [
        f.tube((-0.2 + 0.96 * x, 0.96 * y, 1.5), (-0.2 + 0.9 * x, 0.9 * y, 1.88), radius=0.045, sides=6)
        for x, y in ((0.69, 0.6), (-0.69, 0.6), (0.0, 0.66), (0.76, 0.0))
    ]
    pulpit = sheer[15::2] * (0.98, 0.9, 1.0)
    top = np.add(pulpit, (0.0, 0.0, 0.4))
    rails = [f.tube(pulpit[0] - (0.4, 0, 0), *top, top[-1] * (1, 0, 1), radius=0.014, sides=6)]
    rails += [f.tube(*ends, radius=0.012, sides=6) for ends in zip(pulpit, top, strict=True)]
    lifebuoy = [(0.045 * np.sin(turn), 0.17 + 0.05 * np.cos(turn)) for turn in np.arange(6) * np.pi / 3]
    port = [
        f.paint(f.WHITE, f.tube(sheer[0] * (1, 0, 1), *sheer[::2], radius=0.04, sides=6), *pillars),
        f.paint(f.SILVER, *rails),
    ]
    shaft = f.tube((-1.3, 0.6, 0.55), (-2.6, 0.6, 0.28), (-2.5, 0.6, 0.8), radius=0.02)  # And its strut.
    screws = (
        f.both_sides(f.screw((-2.6, 0.6, 0.28), 0.35), shaft)
        if twin_screw
        else f.screw((-3.08, 0, 0.22), 0.42)
    )
    return f.join(
        [
            hull,
            house,
            f.both_sides(*port),
            f.paint(f.WHITE, f.casing((1.05, 0, 1.38), (1.5, 0.95, 0.36), taper=0.85)),
            f.paint(
                f.CREAM,
                f.casing((-0.25, 0, 1.99), (1.6, 1.3, 0.07)),
                f.casing((-2.55, 0, 1.3), (0.45, 1.3, 0.2)),
            ),
            f.paint(f.GLASS, f.casing((1.15, 0, 1.57), (0.45, 0.45, 0.04))),
            f.paint(
                f.WHITE,
                f.tube((-0.4, 0, 2.0), (-0.5, 0, 2.75), radius=0.022),
                f.casing((0.05, 0, 2.08), (0.36, 0.36, 0.12)),
            ),
            f.paint(f.RED, f.fin((-0.58, 0, 2.5), (-0.6, 0, 2.72), 0.36, 0.34, 0.03)),
            f.paint(f.ORANGE, f.hoop(lifebuoy, (-1.0, 0, 1.5), (1, 0, 0))),
            f.paint(f.BRONZE, screws),
            f.paint(f.OXIDE, f.fin((-3.3, 0, 0.04), (-3.3, 0, 0.46), 0.18, 0.22)),
            f.paint(f.SILVER, f.tube((-3.3, 0, 0.45), (-3.3, 0, 0.85), radius=0.025)),
            f.paint(f.TEAK, f.casing((-3.2, 0, 0.85), (0.5, 1.3, 0.05))),
        ]
    )
