"""Whole steps with the default forces, over the call floor of a twin world."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from benchmarking.tables import at_most, micros, print_table
from benchmarking.timing import batch_size, in_turns
from benchmarking.worlds import Case, sea, snake, spheres, with_water, without_water


class Row(NamedTuple):
    name: str
    case: Case
    limit: float | None
    is_big: bool = False  # Enough to share among threads, so its CPU time is given too.
    limit_against: float = 1.05  # On its time over that of the last release.


def rows(only: str = "") -> list[Row]:
    every = [
        Row("1 body, 1,280 triangles, calm", Case(spheres(1, 3)), 4.5),
        Row("The same with eight thrusters", Case(spheres(1, 3), thrusters=8), None),
        Row("100 bodies, 320 triangles, calm", Case(spheres(100, 2)), 3, True),
        Row("1,000 bodies, 320 triangles, calm", Case(spheres(1000, 2)), 3, True),
        Row("1 body, 1,280 triangles, 64-component sea", Case(spheres(1, 3), sea(64)), 10, limit_against=0.8),
        Row("The same on a chain in that sea", Case(spheres(1, 3), sea(64), is_moored=True), None),
        Row(
            "100 bodies, 320 triangles, that sea", Case(spheres(100, 2), sea(64)), 8, True, limit_against=0.8
        ),
        Row("12-link robot, submerged", Case(snake), 4),
        Row("100 dry bodies", Case(spheres(100, 2, height=1e5)), 1, True),
    ]
    return [row for row in every if only in row.name]


def _measure(chosen: list[Row], rounds: int) -> Iterator[list[str]]:
    """All worlds take turns, so that each is timed all through the run, and meets its quiet spells."""
    with contextlib.ExitStack() as stack:
        floors = [stack.enter_context(without_water(row.case)) for row in chosen]
        steps = [stack.enter_context(with_water(row.case)) for row in chosen]
        loops = [loop for pair in zip(floors, steps, strict=True) for loop in pair]
        costs = in_turns(loops, [size for step in steps for size in [batch_size(step)] * 2], rounds)
    for (name, _, limit, is_big, _), floor, step in zip(chosen, costs[::2], costs[1::2], strict=True):
        ratio = step.wall / floor.wall
        by_cpu = f"{step.cpu / floor.cpu:.2f}" if is_big and floor.cpu else ""
        yield [name, micros(floor.wall), micros(step.wall), f"{ratio:.2f}", at_most(ratio, limit), by_cpu]


def run(rounds: int, only: str = "") -> None:
    heads = ["World", "Floor", "Whole step", "Ratio", "At most", "Ratio of CPU times"]
    print_table(heads, _measure(rows(only), rounds))
