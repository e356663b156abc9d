"""Paints the water and its marks into a picture that PyBullet took of the bodies."""

from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.render.frame import Frame, Mask
from pybullet_hydro.render.strokes import Stroke, paint_stroke
from pybullet_hydro.render.waters import paint_waters

_PIXELS_PER_LINE = 240  # A picture's height, for each pixel of a line's thickness.


def paint(frame: Frame, subject: Subject, strokes: list[Stroke], *, visibility: float, sky: bool) -> Mask:
    """Paint the waters and lines into `frame`, and return the pixels in which water is nearest."""
    thickness = max(1, round(len(frame.depths) / _PIXELS_PER_LINE))
    for stroke in strokes:
        if not stroke.on_top:
            paint_stroke(frame, stroke, thickness)
    covered = paint_waters(frame, *subject.waters(), visibility=visibility, sky=sky)
    for stroke in strokes:
        if stroke.on_top:
            paint_stroke(frame, stroke, thickness)
    return covered
