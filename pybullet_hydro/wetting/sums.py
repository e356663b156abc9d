"""Sums over the wet patches that depend on their shape alone. Wholly wet blocks use precomputed sums."""

from typing import NamedTuple, TypeAlias

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import Matrix, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    load,
    maximum,
    minimum,
    splat,
    store,
    total3,
)
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    Strip,
    Strip3,
    take,
    take3,
    zeros3,
    zeros6,
)
from pybullet_hydro.core.vectors import Six, add6, add_scaled, scale
from pybullet_hydro.wetting.flow import normal_motion, total6
from pybullet_hydro.wetting.layout import SHADOW_ROWS, Face, Patch, Sums

# Flow follows a stern that tapers at under 20 degrees, and always leaves one steeper than 45 (as sines).
ATTACHED, SEPARATED = 0.35, 0.7

_Rows: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]


class Shadows(NamedTuple):
    """The exposed area seen along each axis of the hull, and then the steep part of it."""

    both: Six  # From in front and from behind, added.
    signed: Six  # From in front, less from behind.


@kernel
def sum_whole_blocks(faces: Table[Face], patches: Table[Patch], sums: Sums) -> bool:
    """Set `sums` to the totals over the wholly wet blocks, and return whether there are no others.

    Each run of blocks is one difference of prefix sums.
    """
    a = b = c = d = splat(0.0), splat(0.0), splat(0.0), splat(0.0)  # The sixteen rows stay in registers.
    start, previous, summed = 0, 0, 0
    for index in range(len(patches) + 1):
        serial = patches[index].copy_of if index < len(patches) else 0
        if previous == 0:
            start = index
        elif serial != previous + 1:
            first, length = patches[start].block, index - start
            run = faces[max(first - 1, 0)], faces[first + length - 1], 1.0 if first > 0 else 0.0
            a, b, c, d = _add_run(a, run, 0), _add_run(b, run, 4), _add_run(c, run, 8), _add_run(d, run, 12)
            start, summed = index, summed + length
        previous = serial
    _store_rows(sums, 0, a)
    _store_rows(sums, 4, b)
    _store_rows(sums, 8, c)
    _store_rows(sums, 12, d)
    return summed == len(patches)


@inline
def _add_run(rows: _Rows, run: tuple[Face, Face, float], row: int) -> _Rows:
    """`run` holds the block before it, its last block, and 0 if there is none before it or else 1."""
    before, through, has_before = run[0].sums, run[1].sums, run[2]
    return (
        rows[0] + (load(through, row) - has_before * load(before, row)),
        rows[1] + (load(through, row + 1) - has_before * load(before, row + 1)),
        rows[2] + (load(through, row + 2) - has_before * load(before, row + 2)),
        rows[3] + (load(through, row + 3) - has_before * load(before, row + 3)),
    )


@inline
def _store_rows(sums: Sums, row: int, rows: _Rows) -> None:
    for k in range(4):
        store(sums, row + k, rows[k])


@kernel
def wet_shape(patches: Table[Patch], count: int, matrix: Matrix) -> None:
    """Set `matrix` to the sum of S N N^T, leaving out the blocks that `sum_whole_blocks` covers."""
    linear, angular = zeros6(), zeros6()  # Symmetric: (xx, yy, zz), (yz, zx, xy).
    mixed = zeros3(), zeros3(), zeros3()
    for index in range(count):
        patch = patches[index]
        for strip in range(STRIPS if patch.copy_of == 0 else 0):
            exposed, (normal, lever) = take(patch.exposed, 0, strip), normal_motion(patch, strip)
            weighted = scale(exposed, normal)
            linear = _add_symmetric(linear, weighted, normal)
            angular = _add_symmetric(angular, scale(exposed, lever), lever)
            mixed = (
                add_scaled(mixed[0], weighted[0], lever),
                add_scaled(mixed[1], weighted[1], lever),
                add_scaled(mixed[2], weighted[2], lever),
            )
    x, y, z = total3(mixed[0]), total3(mixed[1]), total3(mixed[2])
    (xx, yy, zz), (yz, zx, xy) = total6(linear)
    store(matrix, 0, as_lanes(((xx, xy, zx), x)))
    store(matrix, 1, as_lanes(((xy, yy, yz), y)))
    store(matrix, 2, as_lanes(((zx, yz, zz), z)))
    (xx, yy, zz), (yz, zx, xy) = total6(angular)
    store(matrix, 3, as_lanes(((x[0], y[0], z[0]), (xx, xy, zx))))
    store(matrix, 4, as_lanes(((x[1], y[1], z[1]), (xy, yy, yz))))
    store(matrix, 5, as_lanes(((x[2], y[2], z[2]), (zx, yz, zz))))


@inline
def _add_symmetric(sums: Six, a: Strip3, b: Strip3) -> Six:
    return add6(sums, ((a[0] * b[0], a[1] * b[1], a[2] * b[2]), (a[1] * b[2], a[2] * b[0], a[0] * b[1])))


@kernel
def wet_shadows(patches: Table[Patch], whole: Sums) -> Shadows:
    """Return the wet surface's projected areas. `whole` holds the sums of the wholly wet blocks."""
    both, signed = zeros6(), zeros6()
    for index in range(len(patches)):
        patch = patches[index]
        for strip in range(STRIPS if patch.copy_of == 0 else 0):
            normal = take3(patch.normal, strip)
            x, y, z = scale(take(patch.exposed, 0, strip), normal)
            steep = x * _steepness(normal[0]), y * _steepness(normal[1]), z * _steepness(normal[2])
            both = add6(both, ((abs(x), abs(y), abs(z)), (abs(steep[0]), abs(steep[1]), abs(steep[2]))))
            signed = add6(signed, ((x, y, z), steep))
    return Shadows(
        add6(total6(both), as_six(load(whole, SHADOW_ROWS))),
        add6(total6(signed), as_six(load(whole, SHADOW_ROWS + 1))),
    )


@inline
def _steepness(cosine: Strip) -> Strip:
    return minimum(maximum((abs(cosine) - ATTACHED) * (1.0 / (SEPARATED - ATTACHED)), 0.0), 1.0)
