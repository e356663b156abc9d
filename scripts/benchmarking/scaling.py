"""How a whole step's cost grows with ten times the bodies, the triangles or the wave components."""

from collections.abc import Iterator

from benchmarking.tables import at_most, micros, print_table
from benchmarking.timing import batch_size, in_turns
from benchmarking.worlds import Case, copies, even_ball, sea, spheres, with_water, without_water

FACTOR = 10
_SERIES = [
    ("Bodies of 320 triangles, calm", 100, lambda count: Case(spheres(count, 2))),
    ("Triangles of 1 body, calm", 1280, lambda count: Case(copies(1, even_ball(count)))),
    ("Wave components, 1 body of 1,280 triangles", 64, lambda count: Case(spheres(1, 3), sea(count))),
]


def _measure(rounds: int) -> Iterator[list[str]]:
    for name, count, case_of in _SERIES:
        small, large = case_of(count), case_of(FACTOR * count)
        with (
            with_water(small) as few,
            with_water(large) as many,
            without_water(small) as few_bare,
            without_water(large) as many_bare,
        ):
            loops = [few, many, few_bare, many_bare]
            before, after, floor_before, floor_after = (
                cost.wall for cost in in_turns(loops, [batch_size(many)] * 4, rounds)
            )
        yield [
            name,
            f"{count:,} to {FACTOR * count:,}",
            f"{micros(before)} to {micros(after)}",
            f"{after / before:.1f}",
            at_most(after / before, FACTOR),
            f"{floor_after / floor_before:.1f}",
        ]


def run(rounds: int) -> None:
    print_table(
        ["What grows", "Count", "Whole step", "Growth", "At most", "The floor's growth"], _measure(rounds)
    )
