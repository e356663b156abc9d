"""What a sub-command hands back, and the writing of tables."""

import json
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

PROGRAM = "pybullet-hydro"


@dataclass(frozen=True)
class Result:
    """The same findings twice: for `--json`, and for people."""

    data: dict[str, Any]
    text: str
    status: int = 0


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=2, allow_nan=False, default=lambda array: array.tolist())


def figure(value: float, scale: float | None = None, *, digits: int = 4) -> str:
    """Return `value` to as many decimals as give `scale`, by default itself, that many significant digits."""
    magnitude = abs(value if scale is None else scale) or 1.0
    decimals = max(0, digits - 1 - math.floor(math.log10(magnitude) + 1e-9))
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def section(title: str, rows: Iterable[tuple[str, str, str]]) -> str:
    """Return a titled table of labels, figures and units."""
    return "\n".join([title, *(f"  {label:<34}{value:>14} {unit}".rstrip() for label, value, unit in rows)])


def say(kind: str, message: object) -> None:
    """Print one line on stderr."""
    print(f"{PROGRAM}: {kind}: {' '.join(map(str.strip, str(message).splitlines()))}", file=sys.stderr)
