"""A record as a plot: a column of panes for each body."""

import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.recorder.quantities import Quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BODIES = 6
_PANE, _LEGEND_WIDTH = (5.2, 1.9), 1.5  # Inches.
_LEGEND_ROWS = 13
_SLIGHT = 1e-4  # Of a body's greatest force. A component that stays below it is left out.


class _Pane(NamedTuple):
    label: str
    curves: dict[str, Floats]


def draw(times: Floats, columns: dict[Quantity, Floats], kind: str | None) -> tuple["Figure", bytes]:
    """Return the figure, and the content of a file of this `kind`, if any."""
    from matplotlib.figure import Figure

    owners = list(dict.fromkeys(each.owner for each in columns))
    panes = {
        owner: _panes({each: values for each, values in columns.items() if each.owner == owner})
        for owner in owners[:_MOST_BODIES]
    }
    across = 2 if len(panes) == 1 else 1  # Columns for each body.
    down = -(-max(map(len, panes.values())) // across)
    most = max(len(pane.curves) for own in panes.values() for pane in own)
    width = _PANE[0] + _LEGEND_WIDTH * -(-most // _LEGEND_ROWS)
    figure = Figure(figsize=(width * across * len(panes), _PANE[1] * down), layout="constrained")
    for (owner, own), part in zip(
        panes.items(), figure.subfigures(1, len(panes), squeeze=False)[0], strict=True
    ):
        part.suptitle(owner, parse_math=False)
        grid = part.subplots(down, across, squeeze=False).T.ravel()
        for index, axes in enumerate(grid):
            if index < len(own):
                _draw_pane(axes, times, own[index])
                axes.set_xlabel("Time [s]" if index in (down - 1, len(own) - 1) else "")
            else:
                axes.remove()
    if len(owners) > _MOST_BODIES:
        figure.suptitle(f"The first {_MOST_BODIES} of {len(owners)} bodies")
    content = io.BytesIO()
    if kind is not None:
        figure.savefig(content, format=kind, dpi=90)
    return figure, content.getvalue()


def _panes(columns: dict[Quantity, Floats]) -> list[_Pane]:
    own = {each.kind: values for each, values in columns.items() if not each.part}
    position, angles = own["position"], own["angles"].copy()
    is_known = np.isfinite(angles[:, 0])
    angles[is_known] = np.unwrap(angles[is_known], axis=0)
    panes = [
        _Pane("Position [m]", dict(zip("xy", position.T, strict=False))),
        _Pane("Position [m]", {"z": position[:, 2]}),
        _Pane("Angle [deg]", dict(zip(("roll", "pitch", "yaw"), np.degrees(angles).T, strict=True))),
        _Pane("Velocity [m/s]", dict(zip("xyz", own["velocity"].T, strict=True))),
    ]
    forces = {each.part: v for each, v in columns.items() if each.part and each.kind == "force" and each.axes}
    greatest = max(_peak(values) for values in forces.values())
    shown = {name: values for name, values in forces.items() if _peak(values) > _SLIGHT * greatest}
    panes += [
        _Pane(f"Force {axis} [N]", {n: v[:, k] for n, v in shown.items()}) for k, axis in enumerate("xyz")
    ]
    readouts: dict[str, dict[str, Floats]] = {}
    for each, values in columns.items():
        if each.part and not each.axes:
            readouts.setdefault(each.unit, {})[f"{each.part}.{each.kind}"] = values[:, 0]
    return panes + [_Pane(f"Devices [{unit}]", curves) for unit, curves in readouts.items()]


def _peak(values: Floats) -> float:
    return float(np.abs(np.nan_to_num(values)).max())


def _draw_pane(axes: "Axes", times: Floats, pane: _Pane) -> None:
    # Where the clock was set back, as for a new episode, the line is broken.
    breaks = np.flatnonzero(np.diff(times) < 0.0) + 1
    lines = [
        axes.plot(np.insert(times, breaks, np.nan), np.insert(values, breaks, np.nan), linewidth=1.0)[0]
        for values in pane.curves.values()
    ]
    for index, line in enumerate(lines):
        line.set_linestyle(("-", "--", ":")[index // 10 % 3])  # There are ten colours.
    axes.set_ylabel(pane.label)
    axes.grid(alpha=0.3)
    axes.margins(x=0.0)
    axes.ticklabel_format(axis="y", useOffset=False)
    if lines:
        place = {"bbox_to_anchor": (1.0, 1.05), "ncols": -(-len(lines) // _LEGEND_ROWS)}
        legend = axes.legend(
            lines, list(pane.curves), loc="upper left", fontsize=7, labelspacing=0.1, frameon=False, **place
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
