"""PyBullet's own calls: the hook that wraps them, clients and settings.

With `hook=True` these functions of `pybullet` are wrapped until the last controller detaches. Other clients
are not affected.

- `stepSimulation`: the forces are applied first; with `numSubSteps` and a wet jointed or sensed body, in each
  substep.
- `applyExternalForce`, `applyExternalTorque` and the five `setJointMotorControl...`: your forces and motors
  act on the added mass too, from the first step.
- `enableJointForceTorqueSensor`: A sensor on a fixed joint reads the water's load on its own side.
- `resetBase...`, `resetJointState...`: A reset is not taken for an impact.
- `setGravity`, `setTimeStep`, `setPhysicsEngineParameter`, `changeDynamics`, `removeBody`, `resetSimulation`,
  `setRealTimeSimulation`, `connect`, `disconnect`: the controller keeps up.
- `createCollisionShape`, `createCollisionShapeArray`, `createMultiBody`, `loadURDF`,
  `setAdditionalSearchPath`: the file behind a shape is known.

That reaches `p.stepSimulation()`, `BulletClient`, and names bound by `from pybullet import ...`, before or
after `attach`. It cannot reach a reference stored earlier in an attribute or a local variable, such as
`self.step = bc.stepSimulation`. Attach first, or call `sim.apply()` before such a step. Gravity or a time
step that is set through one may count two steps late. Real-time mode is not supported, since PyBullet then
steps where no Python runs.

Each thread may have clients of its own, but a client belongs to one thread at a time. Ctrl-C within a step
either finishes that step or leaves it untaken, so a loop can go on afterwards. While a step cannot be
stopped, as when it compiles, a second Ctrl-C stops it at once. Deformable worlds work. There PyBullet doubles
your own forces on a `useMaximalCoordinates` body, but not the water's.

With `hook=False`:

- Only `stepSimulation` is wrapped, and only from `apply()` until that step. `sim.step()` wraps nothing.
- Your forces and motor commands are not seen, but estimated from their effect. On a body much lighter than
  its added mass they act late.
- Resets are found by comparing travel with velocity, and masses are read in each step.
- `resetSimulation` is not seen, so call `sim.reset()` to restart the clock.

A second `apply()` for the same step does nothing. A step through a stored reference can only be inferred from
the bodies' motion, which sets two limits:

- In such a loop, and before the first step, a reset between two calls of `apply()` passes for a step. Reset
  first, then apply.
- Such a step does not show in a world whose bodies are all fixed, or are put back after each step. Use
  `sim.step()` there.
"""
