"""The resistance test: a hull is towed through calm water."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.geometry.hull import HullLike
from pybullet_hydro.tank.model import GRAVITY, Model, chosen_motions, require_possible
from pybullet_hydro.tank.results import Column, Findings, Panes, as_table
from pybullet_hydro.tank.series import checked_workers, each_run, positive_values, until_steady, window

_FROUDE_NUMBERS = np.linspace(0.05, 0.6, 12)  # Past the last hump of a displacement hull.
_STEPS_PER_PERIOD, _STEPS_PER_LENGTH = 40, 40
_STRIDE = 5
_STEADY = 2e-3  # Of the resistance; and of the draft, in sinkage and at the ends.
_SLIGHT = 1e-3  # A force below this share of the resistance is not listed.


@dataclass(frozen=True, kw_only=True, eq=False)
class Resistance(Findings):
    """A resistance curve. Each array has a figure for each speed.

    Attributes:
        length: Of the waterline at rest [m].
        wetted_area: At rest [m^2].
        speeds: [m/s].
        froude_numbers: On `length`.
        resistance: [N].
        components: Its parts, by the names of a `Report` [N].
        coefficients: Resistance over rho U^2 / 2 and `wetted_area`.
        power: Resistance times speed [W].
        sinkage: Of the centre of mass, positive down [m].
        trim: From rest, positive with the bow down [rad].
        steady: False where the hull kept moving, as when it porpoises; its figures are then means.
        turn: About z, from the mesh's axes to the hull's own, in which it was tested [rad].
    """

    length: float
    wetted_area: float
    speeds: Floats
    froude_numbers: Floats
    resistance: Floats
    components: dict[str, Floats]
    coefficients: Floats
    power: Floats
    sinkage: Floats
    trim: Floats
    steady: NDArray[np.bool_]
    turn: float = 0.0

    def __str__(self) -> str:
        title = f"Waterline length {self.length:.4g} m, wetted area {self.wetted_area:.4g} m^2"
        return f"{title}; trim is positive bow down\n{as_table(self._columns()[:7], self.steady)}"

    def _columns(self) -> list[Column]:
        return [
            Column("speed", "m/s", self.speeds),
            Column("Froude number", "", self.froude_numbers),
            Column("resistance", "N", self.resistance),
            Column("Ct", "", self.coefficients),
            Column("power", "W", self.power),
            Column("sinkage", "m", self.sinkage),
            Column("trim", "rad", self.trim),
            *(Column(name, "N", values) for name, values in self.components.items()),
            Column("steady", "", self.steady.astype(np.float64)),
        ]

    def _grid(self) -> tuple[int, int]:
        return 2, 2

    def _draw(self, panes: Panes) -> None:
        speed, froude, resistance, coefficient, _, sinkage, trim = self._columns()[:7]
        order = np.argsort(self.speeds)
        curves = (speed, resistance), (froude, coefficient), (speed, sinkage), (speed, trim.for_people())
        for pane, (x, y) in zip(panes.ravel(), curves, strict=True):
            pane.plot(x.values[order], y.values[order], "o-", color="black", markersize=3, label="total")
            pane.set(xlabel=x.label, ylabel=y.label, xlim=(0.0, None))
        for name, values in self.components.items():
            panes[0, 0].plot(self.speeds[order], values[order], linewidth=1.0, label=name)
        panes[0, 0].legend(fontsize="small", frameon=False)
        panes[0, 1].set_ylim(bottom=0.0)
        panes[1, 1].set_ylabel("trim, bow down [deg]")


@named_options
def tow(
    hull: HullLike,
    *,
    mass: float,
    speeds: ArrayLike | None = None,
    froude_numbers: ArrayLike | None = None,
    free: Iterable[str] = ("heave", "pitch"),
    center_of_mass: ArrayLike | None = None,
    inertia: ArrayLike | None = None,
    turn: float | None = None,
    forces: Iterable[ForceLike] | None = None,
    density: float = 1000.0,
    kinematic_viscosity: float = 1e-6,
    workers: int | None = None,
) -> Resistance:
    """Tow a hull along +x by its centre of mass, and return its resistance, sinkage and trim.

    Args:
        hull: It, `mass`, `center_of_mass` and `inertia` are as for `spawn`.
        speeds: [m/s]; or else `froude_numbers`, which are by default 0.05 to 0.6.
        free: The motions left to it.
        forces: By default `DEFAULT_FORCES`, since steady motion has no use for `Radiation`.
        turn: As for `hydrostatics`.
        workers: As for `sweep`. By default a series that lasts is spread over all cores.
    """
    if speeds is not None and froude_numbers is not None:
        raise InputError("Give either speeds or froude_numbers, not both.")
    given = None if speeds is None else positive_values("speeds", speeds)
    numbers = positive_values("froude_numbers", _FROUDE_NUMBERS if froude_numbers is None else froude_numbers)
    motions, workers = chosen_motions(free, ("heave", "pitch"), 1.0), checked_workers(workers)
    forces, water = DEFAULT_FORCES if forces is None else forces, (density, kinematic_viscosity)
    model = Model.of(hull, mass, center_of_mass, inertia, forces, water, turn)
    unit, area = math.sqrt(GRAVITY * model.length), model.afloat.immersion.wetted_area
    towed = unit * numbers if given is None else given
    require_possible(float(towed.max()))
    limits.FROUDE_NUMBER.check(f"Each Froude number, which is the speed over {unit:.3g} m/s,", towed / unit)
    model.check()

    rows = each_run(functools.partial(_run, model, motions), "speed", towed.tolist(), workers)
    resistance, sinkage, trim = np.array([row["means"] for row in rows]).T
    parts = {name: np.array([row["parts"][name] for row in rows]) for name in rows[0]["parts"]}
    return Resistance(
        turn=model.turn,
        length=model.length,
        wetted_area=area,
        speeds=towed,
        froude_numbers=towed / unit,
        resistance=resistance,
        components={
            name: part for name, part in parts.items() if (abs(part) > _SLIGHT * abs(resistance)).any()
        },
        coefficients=resistance / (0.5 * model.density * towed**2 * area),
        power=resistance * towed,
        sinkage=sinkage,
        trim=trim,
        steady=np.array([row["steady"] for row in rows]),
    )


def _run(model: Model, free: tuple[str, ...], speed: float) -> dict[str, Any]:
    period, length = model.dry_period("heave"), model.length
    step = min(model.shortest_period / _STEPS_PER_PERIOD, length / speed / _STEPS_PER_LENGTH)
    first = math.ceil(max(3.0 * period, length / speed) / step / _STRIDE)
    with model.launched(step, free=free) as run:
        run.gather_way(speed, math.ceil(6.0 * period / step))

        def sample() -> Floats:
            run.advance(_STRIDE)
            return np.append(run.resistance, run.motions()[[2, 4]] * (-1.0, 1.0))

        def read(rows: Floats) -> tuple[Floats, Floats]:
            means = np.average(rows, axis=0, weights=window(len(rows)))
            tolerance = _STEADY * np.array([abs(means[0]), model.draft, 2.0 * model.draft / length])
            # A lasting oscillation has a steady mean too.
            return means, np.where(rows[:, 1:].std(axis=0).T @ (1.0 / tolerance[1:]) < 10.0, tolerance, -1.0)

        means, is_steady = until_steady(sample, read, first, doublings=4)
        reports = []
        for _ in range(1 if is_steady else 4 * first):
            run.advance(_STRIDE)
            reports.append(run.sim.report(run.body).components)
    parts = {name: -float(np.mean([each[name][0][0] for each in reports])) for name in reports[0]}
    return {"means": means, "parts": parts, "steady": is_steady}
