"""A cube root for kernels. The C library's power costs several times as much, and is a call."""

import numpy as np

from pybullet_hydro.core.compiler.jit import inline

_LEAST = 1e-100  # The first guess fails for zero and for subnormal numbers.
_BIAS = 0x2A9F7893782DA1CE  # A third of a float's bits, plus this, is within 3.2% of its cube root (Kahan).


@inline
def cube_root(value: float) -> float:
    """Return it to rounding, for values up to 1e100; and 0 for those under 1e-100."""
    if value < _LEAST:
        return 0.0
    root = np.int64(np.float64(value).view(np.int64) // 3 + _BIAS).view(np.float64)
    for _ in range(2):  # Halley's method triples the digits, and the last step, Newton's, doubles them.
        cube = root * root * root
        root *= (cube + 2.0 * value) / (2.0 * cube + value)
    return root - (root - value / (root * root)) * (1.0 / 3.0)
