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
    def __init__(
        self,
        client: int,
        packed: PackedWorld,
        tracked_bodies: Sequence[TrackedBody],
        mounts: Mounts,
        damping: BuiltinDamping,
    ) -> None:
        arrays = packed.tables
        self._client, self._packed, self._mounts = client, packed, mounts
        self._tracked_bodies = {tracked.body: tracked for tracked in tracked_bodies}
        self.members = {tracked.body: index for index, tracked in enumerate(tracked_bodies)}
        self.reader = Reader(client, [(each.body, each.tree) for each in tracked_bodies], arrays.readings)
        self._lone_readers: dict[int, Reader] = {}
        self._output, self._newly_wet = arrays.output.view("u1").data, arrays.clock["newly_wet"].data
        self._rows = self._output[:0]  # Those in use in the last step.
        self._count, self._calls = 0, (original("applyExternalForce"), original("applyExternalTorque"))
        self._damping, self._doubling = damping, Doubling(client, tracked_bodies)
        self._time = arrays.clock["time"].data
        self._machine_code: Callable[[], int] | None = None  # `packed.step`, if no Python runs within it.
        self._steps: Iterator[int] = iter(())  # Each item is the result of a call of that.
        self.computed: int | None = None  # The compiled step's result. The caller clears it for each step.
        self._unpushed: Iterator[tuple[Any, ...]] | None = None
        self._has_changed = True
        damping.repacked(self.members, arrays)

    def read_alone(self, tracked: TrackedBody) -> None:
        if tracked.body not in self._lone_readers:
            arrays, index = self._packed.tables, self.members[tracked.body]
            starts = [*arrays.bodies["first_reading"][index : index + 2], len(arrays.readings)]
            own = arrays.readings[starts[0] : starts[1]]
            self._lone_readers[tracked.body] = Reader(self._client, [(tracked.body, tracked.tree)], own)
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
                external.write(self._tracked_bodies)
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
        if index >= len(self.members):
            slot = index - len(self.members)
            return InputError(
                f"commands[{slot}], for {self._mounts.owner_of(slot).handle!r}, is NaN, so no water force "
                "was applied. Set it to a number, or call reset()."
            )
        return HydroError(
            f"Body {list(self.members)[index]}'s pose, velocity or force is not finite, so no water force "
            "was applied. Look for a NaN or an infinity in what your script gives it, or for a joint that "
            "moves a link with no mass; then reset or remove the body."
        )
