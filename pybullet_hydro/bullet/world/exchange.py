"""What passes between PyBullet and one packing of the engine's tables: readings in, and wrenches out."""

import struct
from collections.abc import Sequence

import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.world.body import TrackedBody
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
_FREED = {
    "linearDamping": 0.0,
    "angularDamping": 0.0,
    "activationState": p.ACTIVATION_STATE_DISABLE_SLEEPING,
}


class Exchange:
    def __init__(
        self, client: int, packed: PackedWorld, tracked_bodies: Sequence[TrackedBody], mounts: Mounts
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
        """Run the compiled step on the readings, and hand its wrenches to PyBullet."""
        if external.pending:
            external.write(self._tracked_bodies)
            count = self._packed.step()
            external.erase()
        else:
            count = self._packed.step()
        if count != self._count:
            if count == LACKS_FLOW:
                self._packed.supply_flows()
                self.apply(external)
                return
            if count < 0:
                raise self.not_finite(-1 - count)
            self._count, self._rows = count, self._output[: count * _WRENCH.size]
        if self._newly_wet[0]:
            self._free_the_newly_wet()
        client, (push, twist), frame = self._client, self._calls, p.LINK_FRAME
        for x, y, z, rx, ry, rz, body, link in _WRENCH.iter_unpack(self._rows):
            push(body, link, (x, y, z), _CENTER, frame, client)
            twist(body, link, (rx, ry, rz), frame, client)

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

    def _free_the_newly_wet(self) -> None:
        """Turn off PyBullet's damping and sleeping for bodies that have got wet for the first time.

        PyBullet's damping would pass for drag, and a sleeping body ignores forces.
        """
        arrays = self._packed.tables
        arrays.clock["newly_wet"] = 0
        for body, is_wet in zip(self.members, arrays.bodies["has_been_wet"].tolist(), strict=True):
            tracked = self._tracked_bodies[body]
            if is_wet and not tracked.is_freed:
                tracked.is_freed = True
                # In one call, waking would come last and let a rigid body sleep again.
                wake = {"activationState": p.ACTIVATION_STATE_WAKE_UP}
                original("changeDynamics")(body, -1, **wake, physicsClientId=self._client)
                original("changeDynamics")(body, -1, **_FREED, physicsClientId=self._client)
