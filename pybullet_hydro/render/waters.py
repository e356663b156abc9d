"""Paints waters into a frame."""

import math
from collections.abc import Sequence

import numpy as np

from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.fluids.axes import to_world
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.render import light
from pybullet_hydro.render.exact_depths import refine
from pybullet_hydro.render.frame import Frame, Mask
from pybullet_hydro.render.raster import ENTRY, MISSED, Hit, rasterise
from pybullet_hydro.render.shading import Look, shade
from pybullet_hydro.render.specks import drift
from pybullet_hydro.render.surface import boundary

_RIPPLE_SPEED = 0.08  # Tiles a second, in a tile of one metre. Like waves, longer ones take longer.


def paint_waters(frame: Frame, waters: Sequence[Water], time: float, *, visibility: float, sky: bool) -> Mask:
    """Paint the colours and depths, and return the pixels in which water is the nearest thing.

    Args:
        visibility: How far one sees through the water [m].
        sky: Whether to fill the background, and fade the water into it. Such a picture is for the eye
            alone, so its depths are left as the triangles give them.
    """
    eye, looks = frame.eye, table(1, Look)
    look = looks[0]
    look["inverse"], look["visibility"], look["has_sky"] = frame.inverse, visibility, sky
    look["haze"] = np.linalg.norm(frame.corners[1::2].mean(axis=0) - eye) * 1.3 if sky else math.inf
    look["phase"] = time * _RIPPLE_SPEED / math.sqrt(visibility)
    look["samples"] = frame.samples
    nearest = frame.depths.copy()
    hits = table(2 * frame.depths.size, Hit).reshape(2, *frame.depths.shape)
    hits["depth"] = MISSED
    if not waters:
        shade(looks, light.noise(), hits, frame.depths, frame.colors)
    for water in sorted(waters, key=lambda water: -abs(_level(water) - eye[2])):
        hits["depth"] = MISSED
        for mesh in boundary(water, time, frame):
            rasterise(
                frame.to_clip(mesh.points),
                mesh.points,
                mesh.normals,
                mesh.faces,
                mesh.low.copy(),
                mesh.high.copy(),
                hits,
            )
        look["is_under"] = water._box()[0][2] <= eye[2] < water.height(to_world(eye, water.up), time)
        look["drift"] = drift(water, time)[:2]
        shade(looks, light.noise(), hits, frame.depths, frame.colors)
        look["has_sky"] = False
        first = hits["depth"].min(axis=0)
        if not sky:
            is_surface = np.where(hits["depth"][ENTRY] == first, *hits["normal"][..., 2]) > 0.0
            refine(frame, water, time, first, is_surface & (first < nearest))
        np.minimum(nearest, first, out=nearest)
    covered = nearest < frame.depths
    frame.depths[:] = nearest
    return covered


def _level(water: Water) -> float:
    return float(water._packed(water.up)[0]["level"][0])
