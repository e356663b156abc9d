"""Between PyBullet's axes and ours. In a Y-up world our (x, y, z) is its (z, x, y)."""

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.vectors import Quaternion, Six, Vec, compose


@inline
def vector_in(y_up: bool, a: Vec) -> Vec:
    return (a[2], a[0], a[1]) if y_up else a


@inline
def vector_out(y_up: bool, a: Vec) -> Vec:
    return (a[1], a[2], a[0]) if y_up else a


@inline
def six_in(y_up: bool, a: Six) -> Six:
    return vector_in(y_up, a[0]), vector_in(y_up, a[1])


@inline
def six_out(y_up: bool, a: Six) -> Six:
    return vector_out(y_up, a[0]), vector_out(y_up, a[1])


@inline
def orientation_in(y_up: bool, q: Quaternion) -> Quaternion:
    return compose((0.5, 0.5, 0.5, 0.5), q) if y_up else q


@inline
def orientation_out(y_up: bool, q: Quaternion) -> Quaternion:
    return compose((-0.5, -0.5, -0.5, 0.5), q) if y_up else q
