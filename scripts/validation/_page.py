"""The table and the pictures of the validation page. Its prose, outside the two marks, is left as it is."""

import io
import json
import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from pybullet_hydro.core.files import write_atomically
from validation._held_out import is_held_out
from validation.comparison import Comparison

START, END = "<!-- scripts/validate.py writes from here -->", "<!-- to here -->"
# The default is drawn wider, so that it shows where the two agree.
STYLES = {"default": ("#d95f02", "--", "x", 3.0), "tank": ("#1f5fbf", "-", "D", 1.4)}
Found = dict[str, list[Comparison]]  # By the name of the forces.


def rewrite(page: Path, found: dict[str, Found], cases: dict[str, str], lost: dict[str, str]) -> str:
    """Bring these cases up to date, and return their table. The others' errors are kept beside the page.

    `cases` has a sentence on each that there is, and `lost` says which were "skipped" or "raised".
    """
    folder = page.with_suffix("")
    folder.mkdir(parents=True, exist_ok=True)
    store = folder / "errors.json"
    errors = json.loads(store.read_text("utf-8"))["cases"] if store.exists() else {}
    for case, each in found.items():
        errors[case] = [_row(*pair) for pair in zip(each["default"], each["tank"], strict=True)]
        write_atomically(folder / f"{case}.png", _picture(each))
    for case, outcome in lost.items():
        if outcome == "raised" and case in errors:
            errors[case] = [row | dict.fromkeys(STYLES) for row in errors[case]]
    errors = {case: errors[case] for case in cases if case in errors}
    write_atomically(store, (json.dumps({"version": 1, "cases": errors}, indent=1) + "\n").encode())

    rows = [row for each in errors.values() for row in each]
    parts = [summary(rows)]
    parts += [f"Not run: {', '.join(absent)}."] if (absent := [c for c in cases if c not in errors]) else []
    for outcome, words in (("raised", "Raised an error"), ("skipped", "Lacked data, and shown as they were")):
        names = [case for case in errors if lost.get(case) == outcome]
        parts += [f"{words}: {', '.join(names)}."] if names else []
    parts.append(_table(rows))
    for case, own in errors.items():
        sources = "; ".join(dict.fromkeys(row["source"] for row in own))
        parts += [
            f"### `{case}`",
            f"{cases[case]} Source: {sources}.",
            f"![{case}]({folder.name}/{case}.png)",
        ]
    text = page.read_text("utf-8") if page.exists() else "# Validation\n\n"
    before, after = text.partition(START)[0], text.partition(END)[2] or "\n"
    write_atomically(page, (before + "\n\n".join([START, *parts, END]) + after).encode())
    return _table([row for case in found for row in errors[case]])


def summary(rows: list[dict]) -> str:
    """Return the counts, in the words that the README repeats."""
    held = [row for row in rows if is_held_out(row["title"])]
    met = [sum(_passes(row, forces) for row in some) for some in (rows, held) for forces in STYLES]
    return (
        f"Of {len(rows)} comparisons, the default forces meet the target in {met[0]}, and `TANK_FORCES` in "
        f"{met[1]}. Of the {len(held)} that did not guide the models, they meet {met[2]} and {met[3]}."
    )


def _row(default: Comparison, tank: Comparison) -> dict:
    errors = {
        name: float(f"{each.error:.4g}") if math.isfinite(each.error) else None
        for name, each in (("default", default), ("tank", tank))
    }
    return {
        "title": tank.title,
        "source": tank.source,
        "measure": tank.measure,
        "target": tank.target,
        **errors,
    }


def _passes(row: dict, forces: str) -> bool:
    return row[forces] is not None and row[forces] <= row["target"]


def _table(rows: list[dict]) -> str:
    lines = ["| Case | Error | Target | `DEFAULT_FORCES` | `TANK_FORCES` |", "|---|---|---|---|---|"]
    for row in rows:
        title = row["title"] + "†" * is_held_out(row["title"])
        cells = [title, row["measure"][0].upper() + row["measure"][1:], f"{row['target']:g}"]
        for forces in STYLES:
            error = "no result" if row[forces] is None else f"{row[forces]:.3f}"
            cells.append(error if _passes(row, forces) else f"**{error} misses**")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _picture(found: Found) -> bytes:
    count = len(found["tank"])
    across = count if count <= 3 else 2 if count == 4 else 3
    down = -(-count // across)
    figure = Figure(figsize=(max(4.6 * across, 6.0), 3.3 * down), layout="constrained")
    for index, pair in enumerate(zip(found["default"], found["tank"], strict=True)):
        pane, tank = figure.add_subplot(down, across, index + 1), pair[1]
        style = {"color": "0.65", "linewidth": 4} if len(tank.measured[0]) > 60 else {}
        style = style or {"color": "black", "linestyle": "", "marker": "o", "markerfacecolor": "none"}
        pane.plot(*tank.measured, label="reference", **style)
        for (name, (color, line, marker, width)), each in zip(STYLES.items(), pair, strict=True):
            x = np.asarray(each.simulated[0])
            steps = np.diff(x)
            is_curve = len(x) > 4 and ((steps > 0).all() or (steps < 0).all())
            style = {"linestyle": line, "linewidth": width}
            style = style if is_curve else {"linestyle": "", "marker": marker, "markersize": 2 + 1.2 * width}
            verdict = "meets" if each.error <= each.target else "misses"
            pane.plot(*each.simulated, color=color, label=f"{name}: {verdict}", **style)
        if pane.dataLim.y0 > 0.0:
            pane.set_ylim(0.0, 1.1 * pane.dataLim.y1)
        pane.set(xlabel=tank.x_label, ylabel=textwrap.fill(tank.y_label, 40))
        pane.set_title(textwrap.fill(tank.title, 52), fontsize="medium")
        pane.grid(alpha=0.3)
        pane.legend(fontsize="small")
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=96)
    Image.open(full).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE).save(small, "png", optimize=True)
    return small.getvalue()
