"""What passes between PyBullet and one packing of the engine's tables: readings in, and wrenches out."""

import functools
import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.signals import HeldSignals
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.builtin_damping import BuiltinDamping
from pybullet_hydro.bullet.world.deformable import Doubling
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.mounts import Mounts
from pybullet_hydro.bullet.world.state_reader import Reader
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.engine.packing.world import PackedWorld
from pybullet_hydro.engine.run import LACKS_FLOW
from pybullet_hydro.engine.tables.records import READINGS_PER_LINK

_WRENCH = struct.Struct("6d2q")  # An `Output` row.
_CENTER = (0.0, 0.0, 0.0)


class Exchange:
    def __init__(self, client: int, packed: PackedWorld, mounts: Mounts, damping: BuiltinDamping) -> None:
        """`change` gives it the bodies."""
        arrays = packed.tables
        self._client, self._packed, self._mounts = client, packed, mounts
        self.tracked_bodies: dict[int, TrackedBody] = {}
        self.members: dict[int, int] = {}
        self.ids: list[int] = []  # For each row of the bodies' table, even if that body has left.
        self.reader = Reader(client, arrays.readings)
        self._newly_wet, self._time = arrays.clock["newly_wet"].data, arrays.clock["time"].data
        self._calls = original("applyExternalForce"), original("applyExternalTorque")
        self._damping, self._doubling = damping, Doubling(client)
        self._machine_code: Callable[[], int] | None = None  # `packed.step`, if no Python runs within it.
        self._steps: Iterator[int] = iter(())  # Each item is the result of a call of that.
        self.computed: int | None = None  # The compiled step's result. The caller clears it for each step.
        self._unpushed: Iterator[tuple[Any, ...]] | None = None

    def change(self, gone: Sequence[int], added: Sequence[TrackedBody]) -> None:
        """Follow the tables, from which the bodies with these ids have gone, and others come."""
        arrays, first, ids = self._packed.tables, len(self.ids), [each.body for each in added]
        self.members = dict(self.members)  # Others keep the old one, to tell what has changed.
        for body in gone:
            del self.members[body], self.tracked_bodies[body]
        self.members.update(zip(ids, range(first, first + len(ids)), strict=True))
        self.tracked_bodies.update(zip(ids, added, strict=True))
        self.ids += ids
        trees, readings = [each.tree for each in added], arrays.bodies["first_reading"][first:].tolist()
        self.reader.change(gone, zip(ids, trees, readings, strict=True), arrays.readings)
        self._lone_readers: dict[int, Reader] = {}
        self._output = arrays.output.view("u1").data
        self._count, self._rows = 0, self._output[:0]  # Those in use in the last step.
        self._has_changed = True
        self._doubling.change(gone, added)
        self._damping.repacked(self.members, self.ids, arrays, [*gone, *ids] if first else None)

    def read_alone(self, tracked: TrackedBody) -> None:
        if tracked.body not in self._lone_readers:
            self._lone_readers[tracked.body] = self.reader.of_some([tracked.body])
        self._lone_readers[tracked.body].read()

    def motor_readings(self, tracked: TrackedBody) -> Floats:
        """Return a view of the forces of the body's motors among the readings."""
        assert tracked.tables is not None
        row = tracked.tables.row[0]
        first = row["first_reading"] + READINGS_PER_LINK * row["links"]
        return self._packed.tables.readings[first : first + row["dofs"] - 6]

    def apply(self, external: ExternalForces) -> None:
        """Run the compiled step on the readings, and hand its wrenches to PyBullet.

        If Ctrl-C cuts it short once `computed` is set, a second call does just what is left. See `signals`.
        """
        if self.computed is None:
            self._unpushed = None
            if external.pending:
                external.write(self.tracked_bodies)
            if self._packed.step is self._machine_code:
                for self.computed in self._steps:  # noqa: B020 (Ctrl-C would drop a plain call's result)
                    break
            else:
                self._compute_held()
        if external.written:
            external.erase()
        if self._unpushed is None:
            count, damping = self.computed, self._damping
            if count != self._count:
                assert count is not None
                if count == LACKS_FLOW:
                    self.computed = None
                    self._packed.supply_flows()
                    self.apply(external)
                    return
                if count < 0:
                    raise self.not_finite(-1 - count)
                self._count, self._rows, self._has_changed = count, self._output[: count * _WRENCH.size], True
            if (
                self._has_changed
                or self._newly_wet[0]
                or (damping.is_watching and not damping.quiet_from <= self._time[0] < damping.quiet_until)
            ):
                self._update_damping()
            else:
                self._unpushed = _WRENCH.iter_unpack(self._rows)
        client, (push, twist), frame, is_half_done = self._client, self._calls, p.LINK_FRAME, False
        try:
            for x, y, z, rx, ry, rz, body, link in self._unpushed or ():
                is_half_done = True
                push(body, link, (x, y, z), _CENTER, frame, client)
                is_half_done = False
                twist(body, link, (rx, ry, rz), frame, client)
        except BaseException:
            if is_half_done:
                twist(body, link, (rx, ry, rz), frame, client)
            raise

    def _compute_held(self) -> None:
        """For the steps in which Python runs: the first, those shared among threads, and doubled ones."""
        with HeldSignals():
            self.computed = count = self._packed.step()
            if self._doubling.bodies:
                self._doubling.halve(self._packed.tables.output[: max(count, 0)])
            elif isinstance(step := self._packed.step, functools.partial):
                self._steps, self._machine_code = (
                    itertools.starmap(step.func, itertools.repeat(step.args)),
                    step,
                )

    def _update_damping(self) -> None:
        with HeldSignals():
            self._damping.update(self._packed.tables, self._has_changed or bool(self._newly_wet[0]))
            self._has_changed, self._unpushed = False, _WRENCH.iter_unpack(self._rows)

    def not_finite(self, index: int) -> HydroError:
        if index >= len(self.ids):
            slot = index - len(self.ids)
            return InputError(
                f"commands[{slot}], for {self._mounts.owner_of(slot).handle!r}, is NaN, so no water force "
                "was applied. Set it to a number, or call reset()."
            )
        return HydroError(
            f"Body {self.ids[index]}'s pose, velocity or force is not finite, so no water force "
            "was applied. Look for a NaN or an infinity in what your script gives it, or for a joint that "
            "moves a link with no mass; then reset or remove the body."
        )
