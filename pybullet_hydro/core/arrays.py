"""The types of plain arrays.

A tuple beside a type is the array's shape, with -1 for any length. It fixes the size of a record's field, and
the number of dimensions that compiled code is given. A bare `Floats` or `Ints` has one dimension there.
"""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Floats32: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]
VectorLike: TypeAlias = Sequence[float] | NDArray[np.floating | np.integer]  # As a user may give one.

Vector: TypeAlias = Annotated[Floats, (3,)]
Vector4: TypeAlias = Annotated[Floats, (4,)]
Vector6: TypeAlias = Annotated[Floats, (6,)]
Matrix3: TypeAlias = Annotated[Floats, (3, 3)]
Floats2D: TypeAlias = Annotated[Floats, (-1, -1)]
Floats3D: TypeAlias = Annotated[Floats, (-1, -1, -1)]
Ints2D: TypeAlias = Annotated[Ints, (-1, -1)]
