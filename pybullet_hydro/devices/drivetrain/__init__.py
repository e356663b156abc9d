"""Engines, gears, clutches and differentials, and the screws and joints that they turn.

In each substep the shafts' momenta, the gears and the friction are solved together, by backward Euler.
Friction is exact Coulomb friction: what holds has no slip at all. The torques of engines and screws are taken
at the new speed, by Newton's method, so no inertia is too small for the step. The hull gets a screw's thrust
at that speed, and the whole torque of its shaft. A joint's response comes from the body's own solve, with one
more pass for each joint.

**Differentials**

The first output gets the share `split` of the torque, and the input turns at the outputs' mean, weighted
alike. The other options hold the outputs together up to a limit. Beyond it they slip, and the slower one is
favoured by just that limit.

- Open: the limit, for an even split and an input torque T: Equal torques.
- Torque-sensing, like a Torsen: `bias_ratio=4`. The limit, for an even split and an input torque T: One
  torque is 4 times the other.
- Clutch pack, like a Salisbury: `preload=20, ramps=(0.4, 0.2)`. The limit, for an even split and an input
  torque T: They differ by 20 N m + 0.4 T when driving, or 0.2 T when coasting.
- Commanded lock: `lock_torque=500`. The limit, for an even split and an input torque T: They differ by the
  command times 500 N m.

`preload` and `lock_torque` add to any kind. With an uneven split, the bias ratio compares each torque over
its own share. A torque-sensing differential multiplies what the lighter side carries, so a screw that is
wholly in the air still races behind it. A preload keeps the other screw working; only a lock stops the
racing.

**Joints**

Mounting a `Joint` switches off the brake that PyBullet puts on that joint, for good. A shift of gear is
instant, and shares momentum as a collision does.

**Limits**

- Shafts are rigid and gears have no backlash or loss; stand in for a loss with `Shaft`'s `damping`.
- Only screws and joints have an axis. So the hull feels no reaction when an engine or a gear spins up, and
  nothing but a joint's links is gyroscopic. The parts add no mass to the body.
- Backward Euler is first order: a speed that settles within a few steps lags by about half a step.
- PyBullet limits a joint to 100 rad/s, unless `changeDynamics(maxJointVelocity=...)` lifts that.
"""
