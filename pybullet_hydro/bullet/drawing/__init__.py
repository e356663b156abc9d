"""Draws the water in PyBullet's window and in its camera images."""

from pybullet_hydro.bullet.drawing.overlays import Marks
from pybullet_hydro.bullet.drawing.showing import erase, show

__all__ = ["Marks", "erase", "show"]
