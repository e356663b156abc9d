"""Applies the water's forces once for each of PyBullet's steps, with the hook or without it."""

from collections.abc import Callable
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api import hook
from pybullet_hydro.bullet.api.listener import StepTaker
from pybullet_hydro.bullet.api.signals import HeldSignals
from pybullet_hydro.bullet.coupling.coupler import Coupler
from pybullet_hydro.bullet.stepping.sensor_watch import SensorWatch
from pybullet_hydro.bullet.stepping.step_detector import StepDetector
from pybullet_hydro.bullet.stepping.substeps import must_split, read_as_next_step, take_substeps
from pybullet_hydro.bullet.stepping.user_forces import user_forces
from pybullet_hydro.bullet.world.external_forces import ExternalForces
from pybullet_hydro.bullet.world.joint_settings import JointSettings
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.errors import HydroError


class Stepper:
    """A `hook.Listener`."""

    def __init__(self, world: World, *, hooked: bool, on_disconnect: Callable[[], None]) -> None:
        self._world, self._hooked, self._external = world, hooked, ExternalForces()
        self.disconnected = on_disconnect
        self.pushed, self.twisted = self._external.add_force, self._external.add_torque
        self.joints = JointSettings(world, self._external, hooked=hooked)
        self.coupler = Coupler(world, self.joints)
        self.commanded, self.stabilised = self.joints.command, self._external.add_stable_pd
        self.commanded_multi_dof = self.joints.command_multi_dof
        self._sensors = SensorWatch(world, hooked=hooked)
        self.sensed = self._sensors.switch
        self._is_applied = False  # The forces are applied, and their step has not yet been seen.
        self._detector: StepDetector | None = None  # Of the last `apply`.
        self._sees_steps: bool | None = None  # Whether the user's last step went through a wrapper.
        world.damping.sees_changes = world.registry.hears_removals = hooked
        if hooked:
            hook.listen(world.client, self)

    def refresh(self, only: int | None = None) -> None:
        if not self._hooked:
            self._world.changed_masses.update(self._world.registry.bodies if only is None else [only])
            self.coupler.forget_materials()
        self._world.refresh(only)

    def read(self) -> None:
        """Take the readings that the next step would."""
        if self._hooked:
            read_as_next_step(self._world)
        else:
            self._world.exchange.reader.read()

    def before_step(self) -> StepTaker | None:
        if not self._is_applied:
            world = self._world
            if not world.is_settled():
                world.refresh()
            if world.bullet_substeps > 1 and must_split(world):
                return self._take_substeps
            world.exchange.reader.read(True)  # For the step. A keyword would slow the call.
            self._apply()
        return None

    def _take_substeps(self, step: Callable[[], Any]) -> Any:
        world = self._world

        def take_one() -> Any:
            world.exchange.reader.read(for_step=True)
            self._apply()
            result = step()
            self.after_step()
            return result

        world.refresh()  # The parameters that are put back must be PyBullet's own, even if set unheard.
        with HeldSignals():
            return take_substeps(world, self._external, take_one)

    def after_step(self) -> None:
        if self._is_applied and (self._world.may_touch or self.coupler.is_watching):
            self._correct()
        self._is_applied, self._sees_steps = False, True
        if self._external.pending:
            self._external.clear()
        if self.joints.lifted:
            self.joints.restore_caps()

    def _correct(self) -> None:
        """Have the contacts and constraints of the step just taken solved with the true inertia."""
        if self.coupler.is_watching and self.coupler.went_as_forecast():
            return
        points = p.getContactPoints(-1, -1, -2, -2, self._world.client)
        if points or self.coupler.is_watching:
            with HeldSignals():
                self._is_applied = False
                self.coupler.after_step(points)

    def interrupted(self, error: BaseException) -> bool:
        if not (self._is_applied or isinstance(error, HydroError)):
            self._world.recover()
        return self._is_applied

    def apply(self) -> None:
        try:
            self._apply_once()
            self._await_step()
        except BaseException as error:
            if self.interrupted(error):
                self._await_step()
            raise

    def _await_step(self) -> None:
        if self._detector is None:
            self._detector = StepDetector(self._world)
            self._detector.make_visible()
        if not self._hooked:
            hook.await_step(self._world.client, self.after_step)

    def step(self) -> None:
        client, step, is_taken = self._world.client, p.stepSimulation, False
        is_wrapped = hook.is_wrapper(step)
        if is_wrapped and self._hooked and not self._is_applied:
            step(physicsClientId=client)  # The hook applies the forces.
            return
        try:
            self._apply_once()
            if is_wrapped and not self._hooked:
                hook.await_step(client, self.after_step)
            is_taken = not is_wrapped  # A wrapper may be cut short before it steps, and tells us if it has.
            step(physicsClientId=client)
            if self._is_applied:  # No wrapper has told us.
                self.after_step()
        except BaseException as error:
            if is_taken:
                if not hook.is_refusal(step, error):
                    self.after_step()
            elif self.interrupted(error) and not isinstance(error, HydroError):
                step(physicsClientId=client)
                self.after_step()
            raise

    def _apply_once(self) -> None:
        """Apply the forces, unless they are already waiting for their step."""
        if not (self._hooked and self._world.is_settled()):
            self.refresh()
        self._world.exchange.reader.read()
        if not self._awaits_step():
            self._is_applied, self._detector = False, None
            self._apply()

    def is_mid_step(self) -> bool:
        """Whether PyBullet holds forces whose step is still to come. The world must be refreshed."""
        if self._is_applied:
            self._world.exchange.reader.read()
        return self._awaits_step()

    def _awaits_step(self) -> bool:
        """Judge by the latest readings, and take note of a step that no wrapper saw."""
        if self._is_applied and self._detector is not None:
            before, now = self._detector, StepDetector(self._world)
            if not now.follows_step(before, sees_steps=self._sees_steps):
                if not now.is_like(before):  # If a step was missed, miss only this one.
                    self._sees_steps = None
                self._detector = now
                return True
            self._sees_steps = False
            self._external.clear()  # Some may belong to the step that no wrapper saw.
            if self._world.may_touch or self.coupler.is_watching:
                self._correct()
                self._world.exchange.reader.read()
            self._is_applied = False
        return False

    def _apply(self) -> None:
        world = self._world
        if world.mounts.overrides:
            world.mounts.impose_overrides()
        if self._sensors.is_looking:
            self._sensors.count_step()
        if world.with_callables or world.packed.has_functions:
            self._apply_with_user_code()
            return
        if self.coupler.is_watching or p.getNumConstraints(world.client):
            self.coupler.before_step()
        exchange = world.exchange
        exchange.computed = None
        try:
            if world.jointed or world.motor_forces or self.coupler.is_watching:
                self._apply_with_joints(self._external)
            else:
                exchange.apply(self._external)
        except BaseException:
            self._external.erase()
            if exchange.computed is not None and exchange.computed >= 0:  # Our state is a step ahead.
                exchange.apply(self._external)
                self.joints.lift_caps()
                self._is_applied = True
            raise
        self._is_applied = True

    def _apply_with_joints(self, external: ExternalForces) -> None:
        world, joints = self._world, self.joints
        if joints.lifted:  # For a step that no wrapper saw.
            joints.restore_caps()
        joints.write()
        if world.motor_forces:
            with HeldSignals():  # They are recalled only once.
                world.recall_motor_forces()
                world.exchange.apply(external)
        else:
            world.exchange.apply(external)
        joints.lift_caps()

    def _apply_with_user_code(self) -> None:
        """All of the user's functions are called before any force is applied, so a failure leaves none."""
        world, client = self._world, self._world.client
        world.packed.sample_currents()
        arrays = world.packed.tables
        forces = [force for tracked in world.with_callables for force in user_forces(world, tracked)]
        wrenches = [(force.wrench() / (2 if force.tracked.feels_twice else 1)).tolist() for force in forces]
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
        with HeldSignals():
            self.coupler.before_step()
            world.exchange.computed = None
            self._apply_with_joints(external)
            for body, link, wrench, point in calls:
                hook.original("applyExternalForce")(body, link, wrench[:3], point, p.WORLD_FRAME, client)
                hook.original("applyExternalTorque")(body, link, wrench[3:], p.WORLD_FRAME, client)
            self._is_applied = True

    def moved(self, body: int) -> None:
        self._world.damping.moved(body)
        if (tracked := self._world.registry.bodies.get(body)) is not None and tracked.tables is not None:
            tracked.tables.row["was_moved"] = True

    def changed(self, body: int, call: dict[str, Any]) -> None:
        self._world.changed_masses.add(body)
        self._world.damping.told(body, call)
        self.joints.tune(body, call)
        self.coupler.forget_materials()

    def removed(self, body: int) -> None:
        self._world.registry.removed.add(body)
        self._external.forget(body)
        self._world.damping.forget(body)
        self.joints.forget(body)

    def configured(self, call: dict[str, Any]) -> None:
        self.coupler.configure(call)
        self._world.clock["is_confirmed"] = self.joints.is_step_known = False

    def set_real_time(self) -> None:
        self._world.diagnostics.check_real_time(self._world.client)

    def emptied(self) -> None:
        self._world.forget_bodies()
        self._world.clock["time"], self._is_applied = 0.0, False
        self._external.clear()
        self.joints.forget_all()
        self.coupler.reset_settings()
