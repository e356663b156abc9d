"""Sine, cosine, exponential and logarithm on `Lanes`, without branches or library calls.

Angles are in turns, so that range reduction is one exact subtraction. The polynomials are minimax
fits, exact at zero and continuous where one range joins the next.
"""

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import Lanes, maximum, nearest_integer, power_of_two, sqrt

_LEAST_EXPONENT = -100.0  # Nothing physical is left below, and products stay clear of slow subnormals.


@inline
def cos_turns(turns: Lanes) -> Lanes:
    """Return cos(2 pi turns), within 2e-10."""
    r = turns - nearest_integer(turns)
    s = r * r
    p = -26.405533557605704 + s * (7.802461667353535 - s * 1.455617356157342)
    p = -85.45667472388263 + s * (60.24229453620597 + s * p)
    return 1.0 + s * (-19.739208762125543 + s * (64.93938991627198 + s * p))


@inline
def rough_sin_cos_turns(turns: Lanes) -> tuple[Lanes, Lanes]:
    """Return sin(2 pi turns) within 7e-6, and the cosine within 1e-6."""
    r = turns - nearest_integer(turns)
    s = r * r
    odd = 81.35245789560759 + s * (-74.39116976187219 + s * 32.6091710743236)
    even = -85.28684401381686 + s * (58.85250370434933 - s * 21.162518255878656)
    return (
        r * (6.283042278514499 + s * (-41.33035377587919 + s * odd)),
        1.0 + s * (-19.739049614007456 + s * (64.93027850041524 + s * even)),
    )


@inline
def rough_exp2(exponent: Lanes) -> Lanes:
    """Return 2 ** exponent within 4e-6 of itself, for exponents up to 1000; never less than 2 ** -100."""
    x = maximum(exponent, _LEAST_EXPONENT)
    whole = nearest_integer(x)
    r = x - whole
    p = 0.24022977956185193 + r * (0.05596266179097378 + r * 0.009661083876246365)
    return power_of_two(whole) * (1.0 + r * (0.6931168429740754 + r * p))


@inline
def rough_log(value: Lanes) -> Lanes:
    """Return the natural logarithm within 2e-5 of itself, for values from 1e-8 to 1e8."""
    # ln x = 64 atanh t, where t is small because it is built on the 32nd root.
    root = sqrt(sqrt(sqrt(sqrt(sqrt(value)))))
    t = (root - 1.0) / (root + 1.0)
    s = t * t
    return 64.0 * t * (1.0 + s * (1.0 / 3.0 + s * (1.0 / 5.0 + s * (1.0 / 7.0))))
