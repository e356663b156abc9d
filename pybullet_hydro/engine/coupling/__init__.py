"""Keeps the engine's motion and that of PyBullet's integrator in agreement.

**The disturbance observer**

PyBullet applies a force that the engine is not told of to the body's own mass alone. `coupling/observer.py`
finds that momentum, shares it with the added mass, and estimates the force behind it::

    r  = M_0 (u_b - u_p)              the momentum residual
    u += M^-1 r
    d += M_0 M^-1 r / (4 H)   kept between 0 and the lesser of the last two measured forces, d + r / H

- Gravity; contacts and constraints; with the hook, `applyExternalForce`, `applyExternalTorque`, torque
  control, `PD_CONTROL`, a joint's damping and motors: in the same step, exactly.
- A motor whose command is not known: the engine follows the joint's velocity a step later, within the force
  that the motor has shown.
- A free joint's stops, forces with `hook=False`, and the few contacts that cannot be seen: their momentum is
  shared a step later, and a force that lasts is estimated.

For a mass m with the added mass A, the estimate takes some 4 (1 + A / m) steps. So on a body far lighter than
its added mass, a spring that the engine is not told of is damped. A weight that presses a hull down is
estimated much faster.

**Inverse dynamics, and the three phases**

The body's `phase` says what PyBullet is given. Each dof gets a target velocity `u_t`; `Δq` is its travel over
all the substeps.

- `DRY`: the body touches no fluid and has no device. Target: None. PyBullet moves it alone.
- `VELOCITY_MATCHED`: the step was one substep; or the body has just left the water, and PyBullet still holds
  a mean velocity. Target: `u_t = u`.
- `POSE_MATCHED`: it was several. With `numSubSteps`, also for 16 steps after that, and always on a carriage.
  Target: `u_t = u_b + (Δq / H - u_b) 2 N / (N + 1)`.

With `N` = 1 the last is `Δq / H`, the velocity that takes PyBullet to the substeps' final pose. So in such a
step `getBaseVelocity` is the step's mean. The engine keeps its final velocity, and the next step goes on from
that.

`coupling/inverse_dynamics.py` returns to the poses and twists of the step's start, and finds each link's
wrench::

    F   = I J (u_t - u_b) / H - b_link - w - F_joint + sum of F_joint over its children
    u_p = u_t

`F_joint` is the mean wrench that the link's joint bore in the solves, so force sensors read the water's load.
Along the joint's own dofs it is just what PyBullet will supply: `d`, the user's force and the motor's.
PyBullet gets `F` in the link's COM frame. A wrench that is not finite raises an error, and never reaches
PyBullet.

**PyBullet's substeps**

No Python runs between the substeps of `numSubSteps`, and PyBullet tells only of the last, while a servo
decides anew in each. So while a body with a force sensor, or with joints other than dummies', is wet, the
hook takes them as `N` plain steps of `H / N`, with the water in each (`bullet/stepping/substeps.py`). It
gives the script's forces again in each, and then puts PyBullet's settings back. Such a step costs `N` times
as much. Reports and read-outs tell of its last substep.

PyBullet keeps its own substeps in other worlds, with `hook=False`, and after `sim.apply()`. There a wrench
keeps its direction while the links turn under it. So if a dof turns by over 1e-4 rad in the step,
`coupling/shooting.py` simulates PyBullet's `N` substeps beforehand, with its limits on speed and turn. They
end at the velocity `u_N` after the travel `Δq_N`, and the wrenches are corrected by the miss::

    miss = u_t - u_N   or, to match a pose, ((Δq - Δq_N) / H) 2 N / (N + 1)
    F   += gamma I J miss / H   gamma starts at 1, and halves after a trial that is no better

It stops after six trials, or when the miss is 1e-4 of the motion, both weighted by mass. The best trial's
`u_N` becomes `u_p`. If that still misses by over 30%, the engine asks for its spins in place of its pose,
then halves them up to three times, and at last brings only the base to its place.

**Limits**

- A carriage works to bring back a base that has slipped, and that work can stir a jointed robot.
- With `numSubSteps`, PyBullet lets each substep have a motor's impulse of the whole step, and reads its force
  `N` times too low. It does both in the dry too.
- A motor that is asked for over 100 rad/s twists its base in each step. Raise `maxJointVelocity`.
"""
