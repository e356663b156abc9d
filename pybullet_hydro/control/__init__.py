"""The controller, its reports and its handles: the public interface to a world.

**Whole bodies**

A whole body's volume is shared among its links in proportion to their shapes, so an arm has its buoyancy
wherever it reaches. Its centre holds with all joints at zero. It is met by moving the buoyancy of the base
and the links fixed to it, as trim floats do.

**Reports**

The links' reports add up to the body's. Links that are fixed together and touch move as one hull, and what
only that hull has, such as its wave damping, is shared among them by displaced volume. At the start, after a
reset, and on a fixed link, the wake counts as fully grown, and `"added_mass"` holds only the Coriolis and
Munk terms of a body that keeps its course, which do no work: its reaction to the coming acceleration shows
after the first step. A report changes no motion, though it brings PyBullet's link poses up to date, as
`computeForwardKinematics` does.

**A body's own fluids**

Adding again with equal fluids keeps the clock. With `air=` alone the body stays in the controller's waters,
and if those have waves or a current function, on the controller's clock.

**Resets**

A body keeps its history through a reset of these, within the limits given.

- The base's pose or velocity: it moves by under 1% of the body's size, and its velocity by under 10%, or by a
  Froude number of 0.01.
- A joint: always, but for the hulls beyond a joint that moves by more than that.
- `sim.waters` or `sim.time`: the surface and the current at the body change by no more than that, and the
  density by under 1%.

**Saved states**

A body or a device that a state lacks starts afresh. Devices of one kind are matched in the order of mounting,
and a hull's forces by name. `save` and `restore` raise an error between `apply()` and its step, since
PyBullet's state neither holds nor clears applied forces.

**Carriages**

`hold` leaves a body only the motions named in `free`, of `"surge"`, `"sway"`, `"heave"`, `"roll"`, `"pitch"`
and `"yaw"`. It grips the base at its centre of mass. Surge is level, along the heading of the base's x axis,
and the angles are those of a gimbal. A body that is held again leaves its first carriage, and one whose pose
is reset is held where it then is.

**PyBullet's damping**

A body gets its damping back when it is reset to a dry place, or has been dry for 2 s beyond its time of
flight. So a second episode starts as the first did, and a boat that leaps from a wave does not feel it.
PyBullet does not tell the value. It is what you gave `changeDynamics` with the hook, even while the body was
wet; or else what its first steps in free flight showed; or else PyBullet's default.
"""
