"""Turns a drivetrain's parts into the rows and numbers that its kernels read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.devices.drivetrain import layout
from pybullet_hydro.devices.drivetrain.parts import (
    Clutch,
    Differential,
    Engine,
    Gear,
    Joint,
    Motor,
    Part,
    Screw,
    Shaft,
)

# Every shaft has this share of the least inertia given, so that one between open clutches has a speed.
_LEAST_INERTIA = 1e-9


class Network:
    """One drivetrain's rows.

    Attributes:
        rows, numbers: For the kernels.
        shafts: Each shaft's row, by name.
        places: Each part's row; a differential's lock has the next.
        slots: Of the commands, for the parts that take one.
    """

    def __init__(self, parts: Mapping[str, Part]) -> None:
        names = dict.fromkeys(shaft for part in parts.values() for shaft in part._shafts)
        self.shafts = {name: index for index, name in enumerate(names)}
        self.places: dict[str, int] = {}
        self.slots = {name: slot for slot, name in enumerate(n for n, p in parts.items() if command_range(p))}
        self._fields: list[dict[str, Any]] = [{"kind": layout.SHAFT} for _ in names]
        self._numbers: list[float] = []
        self._joints = sum(isinstance(part, Joint) for part in parts.values())
        for name, part in sorted(parts.items(), key=lambda item: _rank(item[1])):
            self.places[name] = len(self._fields)
            self._add_part(part)
            if limits := command_range(part):
                self._fields[-1].update(slot=self.slots[name], lowest=limits[0], highest=limits[1])

        self.rows = table(len(self._fields), layout.DriveRow)
        self.rows["slot"] = -1
        for index, fields in enumerate(self._fields):
            for field, value in fields.items():
                self.rows[field][index] = value
        size = int((self.rows["kind"] < layout.DAMPER).sum())
        self.numbers = np.concatenate([np.zeros(size * (size + 1)), self._numbers])
        self.rows["numbers"] += size * (size + 1)
        given = [(part._shafts[0], part._inertia) for part in parts.values()]
        inertias = self.rows["inertia"][: len(names)]
        np.add.at(inertias, [self.shafts[shaft] for shaft, _ in given], [inertia for _, inertia in given])
        inertias[inertias == 0.0] = _LEAST_INERTIA * inertias[inertias > 0.0].min()

    def _add_part(self, part: Part) -> None:
        shafts = part._shafts
        if isinstance(part, Motor):
            slope = part.stall_torque / part.free_speed
            self._add(layout.MOTOR, shafts, strength=part.stall_torque, damping=slope, limit=part.max_torque)
        elif isinstance(part, Engine):
            speeds, torques = part.curve
            self._add(
                layout.ENGINE, shafts, numbers=speeds + torques, count=len(speeds), damping=part._damping
            )
        elif isinstance(part, Shaft):
            self._add(layout.DAMPER, shafts, damping=part.damping)
        elif isinstance(part, Screw):
            self._add(layout.SCREW, shafts, inertia=part._inertia)
        elif isinstance(part, Gear):
            self._add(layout.GEAR, shafts, (1.0, 0.0), numbers=np.ravel(part.ratio).tolist())
        elif isinstance(part, Clutch):
            self._add(layout.CLUTCH, shafts, (1.0, -1.0), strength=part.max_torque)
        elif isinstance(part, Differential):
            self._add_differential(part)
        elif isinstance(part, Joint):
            mobilities = [0.0] * self._joints
            self._add(
                layout.JOINT,
                shafts,
                numbers=mobilities,
                count=self._joints,
                capacity=math.inf,
                target=part.index + 1,
            )

    def _add_differential(self, part: Differential) -> None:
        """Add its two rows. The lock moves torque between the outputs, so bears half of their difference."""
        first, second = part.split, 1.0 - part.split
        self._add(layout.SPLIT, part._shafts, (1.0, -first, -second), capacity=math.inf)
        # At the limit, the favoured output's torque over its share is `ratio` times the other's over its own.
        bias = [
            [first * second * (ratio - 1.0) / (1.0 + share * (ratio - 1.0)) for share in (first, second)]
            for ratio in part._bias_ratios
        ]
        halves = {"preload": 0.5 * part.preload, "strength": 0.5 * part.lock_torque}
        self._add(layout.LOCK, part.outputs, (1.0, -1.0), bias=bias, **halves)

    def _add(
        self, kind: int, shafts: Sequence[str], weights: Sequence[float] = (1.0,), **fields: Any
    ) -> None:
        spare, numbers = [0] * (3 - len(shafts)), fields.pop("numbers", ())
        indices = [self.shafts[name] for name in shafts]
        fields |= {"shafts": [*indices, *spare], "weights": [*weights, *spare], "numbers": len(self._numbers)}
        self._fields.append({"kind": kind, **fields})
        self._numbers += numbers


def _rank(part: Part) -> int:
    return 0 if isinstance(part, Gear | Clutch | Differential) else 1 if isinstance(part, Joint) else 2


def command_range(part: Part) -> tuple[float, float] | None:
    if isinstance(part, Motor):
        return -1.0, 1.0
    if isinstance(part, Gear) and isinstance(part.ratio, tuple):
        return 0.0, len(part.ratio) - 1.0
    if isinstance(part, Engine | Clutch) or (isinstance(part, Differential) and part.lock_torque > 0.0):
        return 0.0, 1.0
    return None
