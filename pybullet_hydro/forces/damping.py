"""The user's own linear and quadratic damping."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pybullet_hydro.core.arrays import VectorLike
from pybullet_hydro.core.checks import named_options, vector
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.matrices import (
    Column,
    Matrix,
    add_matrix,
    add_outer,
    padded,
    times,
    transposed_times,
    twist_transform,
)
from pybullet_hydro.core.simd.lanes import Lanes, lane, load
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.coefficients import linear_damping, quadratic_damping
from pybullet_hydro.forces.layout import HullFlow, ModelRow
from pybullet_hydro.wetting.part import Part


class DampingRow(ModelRow):
    to_link: Matrix
    linear: Matrix  # Transposed, as `times` wants them.
    quadratic: Matrix
    linear_slope: Matrix  # The symmetric part of the linear one, in the hull's frame.
    quadratic_diagonal: Column


@named_options
@dataclass(frozen=True, kw_only=True)
class Damping(Force):
    """The wrench -D v - Q (|v| * v), for v the twist through the water in link axes at the centre of mass.

    Attributes:
        linear: D, as six numbers for its diagonal or as a 6 x 6 matrix.
        quadratic: Q, likewise.
        offset: The point that they were measured about, if not that: from it, in link axes [m].
    """

    linear: Any = None
    quadratic: Any = None
    offset: VectorLike = (0.0, 0.0, 0.0)

    _name: ClassVar[str] = "damping"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = DampingRow
    _is_tunable: ClassVar[bool] = True
    _describes_body: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.linear is None and self.quadratic is None:
            raise InputError("Damping needs linear=, quadratic= or both: six numbers or a 6 x 6 matrix.")
        object.__setattr__(self, "offset", vector("Damping.offset", self.offset))
        for field, check in (("linear", linear_damping), ("quadratic", quadratic_damping)):
            if (given := getattr(self, field)) is not None:
                matrix = check(f"Damping.{field}", given)
                object.__setattr__(self, field, tuple(map(tuple, matrix.tolist())))

    def _kernels(self) -> ForceKernels:
        return ForceKernels(hull=damping)

    def _fill(self, row: ModelRow, site: Site) -> None:
        linear, quadratic = (np.array(each or np.zeros((6, 6))) for each in (self.linear, self.quadratic))
        to_link = twist_transform(np.eye(3), np.array(self.offset)) @ site.to_link
        row["to_link"] = padded(to_link)
        row["linear"], row["quadratic"] = padded(linear.T), padded(quadratic.T)
        row["linear_slope"] = padded(to_link.T @ (0.5 * (linear + linear.T)) @ to_link)
        row["quadratic_diagonal"][:6] = np.diag(quadratic)


@unit
def damping(model: DampingRow, part: Part, flow: HullFlow) -> Lanes:
    """Return the wrench, and add its slope to the part's damping."""
    twist = transposed_times(model.to_link, load(part.relative_twist, 0))
    resistance = times(model.linear, twist) + times(model.quadratic, abs(twist) * twist)
    add_matrix(part.damping, part.share, model.linear_slope)
    for i in range(6):
        along = load(model.to_link, i)
        # The secant slope, with which a step follows quadratic decay exactly.
        add_outer(part.damping, part.share * model.quadratic_diagonal[i] * abs(lane(twist, i)), along)
    return -part.share * times(model.to_link, resistance)
