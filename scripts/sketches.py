"""Draw the manual's sketches of the axes and of stability: `python scripts/sketches.py`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike
from scipy.optimize import brentq

import pybullet_hydro as hydro

PICTURES = Path(__file__).resolve().parents[1] / "docs" / "pictures"
RED, GREEN, BLUE, WATER, HULL = "#c62828", "#2e7d32", "#1565c0", "#d6eaf8", "#f3e3c3"


def arrow(pane: Axes, start: ArrayLike, end: ArrayLike, color: str, style: str = "-|>") -> None:
    looks = {"arrowstyle": style, "color": color, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
    pane.annotate("", end, start, arrowprops=looks | {"mutation_scale": 16}, annotation_clip=False)


def draw_axes() -> Figure:
    toward = np.array([0.55, 0.7, 0.45]) / np.linalg.norm([0.55, 0.7, 0.45])  # From off the port bow.
    right = np.cross((0, 0, 1), toward) / np.hypot(*toward[:2])
    flat = np.array([right, np.cross(toward, right)]).T
    mesh = hydro.vehicles.boat_mesh().subdivide().apply_translation((0, 0, -0.8))
    seen = np.flatnonzero(mesh.face_normals @ toward > 0)
    seen = seen[np.argsort(mesh.triangles_center[seen] @ toward)]
    shades = np.outer(0.78 + 0.22 * mesh.face_normals[seen] @ (0.3, 0.2, 0.9), (0.98, 0.93, 0.82))

    figure = Figure(figsize=(7.5, 4.6), layout="constrained")
    pane = figure.add_subplot(aspect="equal", xlim=(-5.6, 4.6), ylim=(-2.7, 3.7))
    pane.add_collection(PolyCollection(mesh.triangles[seen] @ flat, facecolors=shades, edgecolors=shades))
    labels = ("x: surge\nroll about it", "y: sway\npitch about it", "z: heave\nyaw about it")
    for index, (label, color, length) in enumerate(zip(labels, (RED, GREEN, BLUE), (5, 4, 3.3), strict=True)):
        along, first, second = np.roll(np.eye(3), -index, axis=0)
        arrow(pane, (0, 0), length * along @ flat, color)
        angles = np.linspace(0.3, 1.75 * np.pi, 40)[:, None]  # Right-handed about the axis.
        ring = ((length - 0.9) * along + 0.45 * (np.cos(angles) * first + np.sin(angles) * second)) @ flat
        pane.plot(*ring[:-1].T, color=color, linewidth=1.3)
        arrow(pane, ring[-4], ring[-1], color)
        shift = [(-0.7, -0.5), (0.9, -0.5), (1.2, 0.1)][index]
        pane.text(*(length * along @ flat + shift), label, color=color, ha="center", va="center", size=12)
    places = {"bow": (3.6, -0.6, 0.7), "stern": (-3.9, 0, 0.3), "port": (-2.0, 1.7, -0.3)}
    for label, place in (places | {"starboard": (0.6, -2.3, 0.7)}).items():
        pane.text(*(place @ flat), label, ha="center", va="center", style="italic", size=12)
    pane.set_axis_off()
    return figure


def immersed(outline: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the area and the centroid of what lies below zero, for a finely divided outline."""
    start = np.minimum(outline, (np.inf, 0.0))
    end = np.roll(start, -1, axis=0)
    areas = 0.5 * (start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0])
    return areas.sum(), areas @ (start + end) / (3 * areas.sum() + 1e-12)


def draw_section(pane: Axes, heel: float) -> None:
    """B is the true centroid of the wet section, which has the same area at any heel."""
    angles = np.linspace(np.pi, 2 * np.pi, 400)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    upright = np.sign(circle) * np.abs(circle) ** 0.45 * (1.3, 1.15) + (0, 0.55)
    turn = np.array([[np.cos(heel), -np.sin(heel)], [np.sin(heel), np.cos(heel)]])
    rise = brentq(lambda z: immersed(upright @ turn + (0, z))[0] - immersed(upright)[0], -0.3, 0.3)
    outline, middle = (
        upright @ turn + (0, rise),
        np.array([(0, -0.6), (0, 0.05), (0, 1.05)]) @ turn + (0, rise),
    )
    buoyancy, gravity = immersed(outline)[1], middle[1]

    pane.axhspan(-1.1, 0, color=WATER, zorder=0)
    pane.add_patch(Polygon(outline, facecolor=HULL, edgecolor="0.2", linewidth=1.5))
    pane.axhline(0, color=BLUE, linewidth=0.8)
    pane.plot(*middle.T, color="0.5", linestyle="-.", linewidth=0.8)
    points = {"G": (gravity, RED, (-0.24, 0.03)), "B": (buoyancy, BLUE, (0.08, -0.12))}
    if heel:
        metacentre = np.array([buoyancy[0], buoyancy[0] / np.tan(heel) + rise])
        points["M"] = (metacentre, "0.1", (0.08, -0.02))
        arrow(pane, gravity, gravity - (0, 1.0), RED)
        arrow(pane, buoyancy, np.add(buoyancy, (0, 1.45)), BLUE)
        pane.text(gravity[0] - 0.08, -0.95, "weight", color=RED, ha="right")
        pane.text(buoyancy[0] - 0.08, 1.05, "buoyancy", color=BLUE, ha="right")
        pane.plot([gravity[0], buoyancy[0]], [gravity[1]] * 2, color=GREEN, linewidth=3)
        pane.text(buoyancy[0] + 0.06, gravity[1] + 0.02, "GZ", color=GREEN, size=12)
    else:
        pane.plot([0, 1.6], [-0.6, -0.6], color="0.4", linewidth=0.8)
        for label, end in (("draft", -0.6), ("freeboard", 0.55)):
            arrow(pane, (1.5, 0), (1.5, end), "0.2", "<->")
            pane.text(1.58, end / 2, label, va="center")
        pane.text(-2.05, 0.05, "waterline", color=BLUE)
    for label, (point, color, shift) in points.items():
        pane.plot(*point, "o", color=color, zorder=5)
        pane.text(*(point + shift), label, color=color, size=14, weight="bold")
    pane.set(aspect="equal", xlim=(-2.1, 2.4), ylim=(-1.1, 1.3), title="Heeled" if heel else "Upright")
    pane.set_axis_off()


def draw_stability() -> Figure:
    figure = Figure(figsize=(9.6, 3.0), layout="constrained")
    for pane, heel in zip(figure.subplots(1, 2), (0.0, np.radians(20)), strict=True):
        draw_section(pane, heel)
    return figure


if __name__ == "__main__":
    draw_axes().savefig(PICTURES / "axes.png", dpi=100)
    draw_stability().savefig(PICTURES / "stability.png", dpi=100)
