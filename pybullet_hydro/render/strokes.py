"""Paints lines into a frame."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.render.frame import Frame

Color = tuple[float, float, float]

_LIFT = (
    0.01  # Of its distance: a line on a hull is brought this much nearer, so that the hull does not hide it.
)


class Stroke(NamedTuple):
    """Attributes:
    segments: (n, 2, 3), in fluid axes.
    label: What a legend calls it, if anything.
    on_top: Whether it shows through bodies.
    """

    segments: Floats
    color: Color
    label: str = ""
    on_top: bool = False


def paint_stroke(frame: Frame, stroke: Stroke, thickness: int) -> None:
    """`thickness` is in pixels."""
    height, width = frame.depths.shape
    ends = _clipped(frame.to_clip(stroke.segments + _LIFT * (frame.eye - stroke.segments)))
    ends = (0.5 + 0.5 * ends[..., :3] / ends[..., 3:]) * (width, -height, 1.0) + (0.0, height - 1.0, 0.0)
    runs = ends[:, 1] - ends[:, 0]
    counts = np.ceil(np.abs(runs[:, :2]).max(axis=1, initial=0.0)).astype(int) + 2
    owners = np.arange(len(counts)).repeat(counts)
    shares = (np.arange(counts.sum()) - (counts.cumsum() - counts)[owners]) / (counts[owners] - 1)
    x, y, depths = (ends[owners, 0] + shares[:, None] * runs[owners]).T
    color = np.round(255.0 * np.array(stroke.color))
    for right, down in np.argwhere(np.ones((thickness, thickness))) - 0.5 * (thickness - 1):
        rows = np.rint(y + down).astype(int).clip(0, height - 1)
        columns = np.rint(x + right).astype(int).clip(0, width - 1)
        shown = stroke.on_top | (depths <= frame.depths[rows, columns])
        frame.colors[rows[shown], columns[shown], :3] = color
        if not stroke.on_top:
            frame.depths[rows[shown], columns[shown]] = depths[shown]


def _clipped(ends: Floats) -> Floats:
    """Return what the camera sees of segments (n, 2, 4) in clip space."""
    inside = np.concatenate([ends[..., 3:] + ends[..., :3], ends[..., 3:] - ends[..., :3]], axis=-1)
    a, b = inside[:, 0], inside[:, 1]
    cuts = a / np.where(a == b, 1.0, a - b)
    first, last = np.where(a < 0.0, cuts, 0.0).max(axis=1), np.where(b < 0.0, cuts, 1.0).min(axis=1)
    is_seen = (first <= last) & ((a >= 0.0) | (b >= 0.0)).all(axis=1)
    shares = np.column_stack([first, last])[is_seen, :, None]
    return ends[is_seen, :1] + shares * (ends[is_seen, 1:] - ends[is_seen, :1])
