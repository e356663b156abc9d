"""Figures beside their limits, printed as Markdown, so that a run can be pasted into the manual."""

from collections.abc import Iterable, Sequence


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def at_most(figure: float, limit: float | None, unit: str = "") -> str:
    return "" if limit is None else f"{limit:g}{unit}" + ("" if figure <= limit else ", **missed**")


def at_least(figure: float, limit: float | None) -> str:
    return "" if limit is None else f"{limit:g}" + ("" if figure >= limit else ", **missed**")


def micros(seconds: float) -> str:
    return f"{1e6 * seconds:,.{1 if seconds < 1e-4 else 0}f} µs"
