"""Checks on the user's 6 x 6 matrices, and their conversion from published tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import twist_transform

_MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
_ROUNDED = 1e-3  # Tables are printed to three or four digits.
_CURE = "If the values are from a table with negative signs or other axes, pass them through from_table."


def added_mass_matrix(name: str, value: Any) -> Floats:
    matrix = _matrix(name, value)
    scale = _scale(matrix)
    lopsided = np.abs(matrix - matrix.T) / scale
    if lopsided.max() > _ROUNDED:
        i, j = np.unravel_index(lopsided.argmax(), (6, 6))
        raise InputError(
            f"{name} must be symmetric, but [{i}][{j}] is {matrix[i, j]:g} and [{j}][{i}] is "
            f"{matrix[j, i]:g}. Correct the entry, or pass (A + A.T) / 2."
        )
    return _dissipative(name, 0.5 * (matrix + matrix.T))


def linear_damping(name: str, value: Any) -> Floats:
    return _dissipative(name, _matrix(name, value))


def quadratic_damping(name: str, value: Any) -> Floats:
    """Return the checked matrix Q. v . Q (|v| v) is no quadratic form, so its sign is tested on samples."""
    matrix = _matrix(name, value)
    generator = np.random.default_rng(0)
    twists = generator.normal(size=(4096, 6)) * 10.0 ** generator.uniform(-2.0, 0.0, (4096, 6))
    twists *= generator.random((4096, 6)) < 0.6
    twists /= np.cbrt(np.diag(_scale(matrix)))
    power = np.einsum("ni,ij,nj->n", twists, matrix, np.abs(twists) * twists)
    if (power < -_ROUNDED * (np.abs(twists) ** 3 @ np.diag(_scale(matrix)))).any():
        raise _creates_energy(name)
    return matrix


@named_options
def from_table(
    values: ArrayLike, *, axes: str = "ned", negative: bool = False, center_of_mass: ArrayLike = (0, 0, 0)
) -> Floats:
    """Return published added mass or damping as a 6 x 6 matrix in the link's axes, about its centre of mass.

    Args:
        values: six numbers for a diagonal, or a 6 x 6 matrix.
        axes: the table's axes: "ned" (x forward, y starboard, z down) or "flu" (x forward, y port, z up).
            The link's are taken to be "flu".
        negative: whether the table lists hydrodynamic derivatives, such as X_u, which are negative.
        center_of_mass: where it lies from the table's origin, in the table's axes [m]. The shift is exact
            for added mass and linear damping. Quadratic damping has no exact shift: leave this out for it.
    """
    if not isinstance(axes, str) or axes.lower() not in ("ned", "flu"):
        raise InputError(f'from_table\'s axes must be "ned" or "flu", not {axes!r}.')
    matrix = _square("from_table's values", values) * (-1.0 if negative else 1.0)
    if np.diag(matrix).min() < 0.0:
        raise InputError(
            f"With negative={negative} the diagonal comes out as {np.diag(matrix).tolist()}, which would "
            "create energy. Give negative=True for a table of derivatives, and negative=False for one of "
            "magnitudes."
        )
    flip = np.diag([1.0, -1.0, -1.0] if axes.lower() == "ned" else [1.0, 1.0, 1.0])
    to_table = twist_transform(flip, -flip @ vector("from_table's center_of_mass", center_of_mass))
    return to_table.T @ matrix @ to_table


def _square(name: str, value: Any) -> Floats:
    matrix = finite_array(name, value)
    if matrix.shape not in ((6,), (6, 6)):
        raise InputError(
            f"{name} must be six numbers ({', '.join(_MOTIONS)}) or a 6 x 6 matrix, not of shape "
            f"{matrix.shape}."
        )
    return np.diag(matrix) if matrix.ndim == 1 else matrix


def _matrix(name: str, value: Any) -> Floats:
    matrix = _square(name, value)
    worst = int(np.diag(matrix).argmin())
    if matrix[worst, worst] < -1e-12 * np.abs(matrix).max():
        raise InputError(
            f"{name} is negative in {_MOTIONS[worst]} ({matrix[worst, worst]:g}), which would create energy. "
            f"Give positive magnitudes. {_CURE}"
        )
    return matrix


def _scale(matrix: Floats) -> Floats:
    """Return sqrt(A_ii A_jj), against which entries of mixed units can be compared."""
    diagonal = np.sqrt(np.maximum(np.diag(matrix), 1e-9 * np.abs(matrix).max() + 1e-100))
    return np.outer(diagonal, diagonal)


def _dissipative(name: str, matrix: Floats) -> Floats:
    """Return the matrix, less any negative part that is only the rounding of its digits."""
    scale = _scale(matrix)
    values, vectors = np.linalg.eigh(0.5 * (matrix + matrix.T) / scale)
    if values[0] < -_ROUNDED:
        raise _creates_energy(name)
    return matrix - scale * ((vectors * np.minimum(values, 0.0)) @ vectors.T)


def _creates_energy(name: str) -> InputError:
    return InputError(
        f"{name} would create energy: its couplings are too large for its diagonal. Check their signs and "
        f"units, and that the matrix is about the centre of mass. {_CURE}"
    )
