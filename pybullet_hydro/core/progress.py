"""A progress bar for work that may or may not be long enough to notice."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm

_NOTICED, _LOGGED = 2.0, 30.0  # Seconds before it shows, in a terminal and in a log.


def progress(total: float | None, unit: str = "step", label: str | None = None) -> "tqdm":
    """Return a `tqdm` bar on stderr, which shows only if the work lasts. A log gets it twice a minute."""
    from tqdm import tqdm

    style = {"total": total, "unit": unit, "desc": label, "disable": not sys.stderr}
    if sys.stderr and sys.stderr.isatty():
        return tqdm(**style, delay=_NOTICED, leave=False)
    return tqdm(**style, delay=_LOGGED, mininterval=_LOGGED, maxinterval=2.0 * _LOGGED, ascii=True)
