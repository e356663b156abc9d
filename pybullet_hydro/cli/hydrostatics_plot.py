"""A picture of a floating hull, from the side and from astern, with its curve of righting arms."""

import io
from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.statics.equilibrium import Afloat
from pybullet_hydro.statics.hydrostatics import Hydrostatics

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_TRIANGLES = 20_000
_WATER, _GRAVITY = "#1f6fb4", "#c0392b"


def draw(state: Afloat, found: Hydrostatics, angles: Floats, arms: Floats, *, title: str, kind: str) -> bytes:
    """Return the content of a picture file of this `kind`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10.0, 7.0), layout="constrained")
    panes = figure.subplot_mosaic(
        [["side", "side"], ["stern", "arms"]], width_ratios=(2, 3), height_ratios=(2, 3)
    )
    figure.suptitle(
        f"{title}: {found.displacement:,.7g} kg, draft {found.draft:.4g} m, GM {found.gm_transverse:.3g} m",
        parse_math=False,
    )
    solid = reduce(state.slicer.solid, _DRAWN_TRIANGLES)
    _draw_hull(panes["side"], state, solid, right=np.array([1.0, 0.0, 0.0]))
    _draw_hull(panes["stern"], state, solid, right=np.array([0.0, -1.0, 0.0]))
    panes["side"].set(title="From starboard", xlabel="Ahead of G [m]")
    panes["stern"].set(title="From astern", xlabel="To starboard of G [m]")
    panes["side"].legend(loc="upper left", ncols=2)
    _draw_arms(panes["arms"], found, angles, arms)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=120)
    return content.getvalue()


def _draw_hull(pane: "Axes", state: Afloat, solid: Solid, *, right: Floats) -> None:
    from matplotlib.collections import PolyCollection

    view = np.array([right, [0.0, 0.0, 1.0], np.cross(right, [0.0, 0.0, 1.0])])  # Right, up, toward the eye.
    gravity = state.slicer.to_level(state.immersion, state.center_of_mass)
    origin = np.append(gravity[:2], state.immersion.level)
    seen = Solid((state.slicer.to_level(state.immersion, solid.vertices) - origin) @ view.T, solid.faces)
    facing = seen.area_vectors[:, 2] > 0.0
    corners, normals = seen.triangles[facing], seen.area_vectors[facing]
    shades = 0.6 + 0.25 * normals @ [0.3, 0.5, 0.8] / np.linalg.norm(normals, axis=1)
    order = np.argsort(corners[:, :, 2].mean(axis=1))
    colors = np.repeat(shades[order, None], 3, axis=1)
    pane.add_collection(PolyCollection(list(corners[order, :, :2]), color=colors, linewidths=0.3))

    for label, point, color, marker in (
        ("G", gravity, _GRAVITY, "o"),
        ("B", state.immersion.center_of_buoyancy, _WATER, "^"),
    ):
        pane.plot(*(view[:2] @ (point - origin)), marker, color=color, markeredgecolor="white", label=label)
    pane.axhline(0.0, color=_WATER, linewidth=1.0)
    pane.set(ylabel="Above the water [m]")
    pane.set_aspect("equal", adjustable="datalim")
    pane.margins(0.08)
    deep = -10.0 * state.slicer.size
    water = PolyCollection([[(deep, 0), (-deep, 0), (-deep, deep), (deep, deep)]], color=_WATER, alpha=0.15)
    pane.add_collection(water, autolim=False)


def _draw_arms(pane: "Axes", found: Hydrostatics, angles: Floats, arms: Floats) -> None:
    degrees = np.abs(np.degrees(angles))
    pane.axhline(0.0, color="black", linewidth=0.8)
    pane.plot(degrees, arms, ".-", color=_WATER, label="GZ")
    if abs(found.heel) < 1e-3:
        pane.set_ylim(pane.get_ylim())
        pane.plot(
            [0.0, np.degrees(1.0)], [0.0, found.gm_transverse], "--", color="gray", label="GM per radian"
        )
    side = "port" if angles[-1] < 0.0 else "starboard"
    pane.set(title="Righting arm, free to sink and trim", xlabel=f"Heel to {side} [degrees]", ylabel="GZ [m]")
    pane.set(xlim=(0.0, degrees[-1]), xticks=degrees[::6])
    pane.grid(alpha=0.3)
    pane.legend()
