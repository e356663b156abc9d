"""Applies the water's forces once for each of PyBullet's steps, with the hook or without it."""

from collections.abc import Callable

import pybullet as p

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.bullet.stepping.step_detector import StepDetector
from pybullet_hydro.bullet.stepping.user_forces import user_forces
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.world import World


class Stepper:
    """A `hook.Listener`."""

    def __init__(self, world: World, *, hooked: bool, on_disconnect: Callable[[], None]) -> None:
        self._world, self._hooked, self._external = world, hooked, ExternalForces()
        self.disconnected = on_disconnect
        self.pushed, self.twisted = self._external.add_force, self._external.add_torque
        self.drove, self.removed = self._external.add_joint_forces, self._external.forget
        self._is_applied = False  # The forces are applied, and their step has not yet been seen.
        self._detector: StepDetector | None = None  # Of the last `apply`.
        self._sees_steps: bool | None = None  # Whether the user's last step went through a wrapper.
        if hooked:
            hook.listen(world.client, self)

    def refresh(self, only: int | None = None) -> None:
        if not self._hooked:
            self._world.changed_masses.update(self._world.registry.bodies if only is None else [only])
        self._world.refresh(only)

    def before_step(self) -> None:
        if not self._is_applied:
            world = self._world
            if not world.is_settled():
                world.refresh()
            world.exchange.reader.read(True)
            self._apply()

    def after_step(self) -> None:
        self._is_applied, self._sees_steps = False, True
        self._external.pending.clear()

    def apply(self) -> None:
        if self._apply_once():
            self._detector = StepDetector(self._world)
            self._detector.make_visible()
        if not self._hooked:
            hook.await_step(self._world.client, self.after_step)

    def step(self) -> None:
        self._apply_once()
        p.stepSimulation(physicsClientId=self._world.client)
        if self._is_applied:  # No wrapper has told us.
            self.after_step()

    def _apply_once(self) -> bool:
        """Apply the forces, unless they are already waiting for their step. Return whether it did."""
        if not (self._hooked and self._world.is_settled()):
            self.refresh()
        self._world.exchange.reader.read()
        if self._awaits_step():
            return False
        self._apply()
        return True

    def is_mid_step(self) -> bool:
        """Whether PyBullet holds forces whose step is still to come. The world must be refreshed."""
        if self._is_applied:
            self._world.exchange.reader.read()
        return self._awaits_step()

    def _awaits_step(self) -> bool:
        """Judge by the latest readings, and take note of a step that no wrapper saw."""
        if self._is_applied and self._detector is not None:
            before, self._detector = self._detector, StepDetector(self._world)
            if not self._detector.follows_step(before, sees_steps=self._sees_steps):
                if not self._detector.is_like(before):  # If a step was missed, miss only this one.
                    self._sees_steps = None
                return True
            self._is_applied = self._sees_steps = False
            self._external.pending.clear()  # Some may belong to the step that no wrapper saw.
        return False

    def _apply(self) -> None:
        world = self._world
        if world.with_callables or world.packed.has_functions:
            self._apply_with_user_code()
        else:
            if world.motor_forces:
                world.recall_motor_forces()
            world.exchange.apply(self._external)
        self._is_applied = True

    def _apply_with_user_code(self) -> None:
        """All of the user's functions are called before any force is applied, so a failure leaves none."""
        world, client = self._world, self._world.client
        world.packed.sample_currents()
        arrays = world.packed.tables
        forces = [force for tracked in world.with_callables for force in user_forces(world, tracked)]
        wrenches = [force.wrench().tolist() for force in forces]
        world.refresh()  # They may have made, removed or added bodies.
        if world.packed.tables is not arrays:
            world.exchange.reader.read()
            world.packed.sample_currents()
        external, calls = self._external.copy(), []
        for force, wrench in zip(forces, wrenches, strict=True):
            if any(wrench) and world.registry.bodies.get(force.tracked.body) is force.tracked:
                body, link, point = force.tracked.body, force.link - 1, force.state.position.tolist()
                external.add_force(body, link, wrench[:3], point, p.WORLD_FRAME)
                external.add_torque(body, link, wrench[3:], p.WORLD_FRAME)
                calls.append((body, link, wrench, point))
        world.recall_motor_forces()
        world.exchange.apply(external)
        for body, link, wrench, point in calls:
            hook.original("applyExternalForce")(body, link, wrench[:3], point, p.WORLD_FRAME, client)
            hook.original("applyExternalTorque")(body, link, wrench[3:], p.WORLD_FRAME, client)

    def moved(self, body: int) -> None:
        if (tracked := self._world.registry.bodies.get(body)) is not None:
            self._world.start_afresh([tracked])

    def changed(self, body: int) -> None:
        self._world.changed_masses.add(body)

    def configured(self) -> None:
        self._world.clock["is_confirmed"] = False

    def set_real_time(self) -> None:
        self._world.diagnostics.check_real_time(self._world.client)

    def emptied(self) -> None:
        self._world.forget_bodies()
        self._world.clock["time"], self._is_applied = 0.0, False
        self._external.pending.clear()
