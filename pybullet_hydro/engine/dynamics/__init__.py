"""Rigid-body kinematics, each link's equation of motion, and their solution.

**Reading the state**

`dynamics/kinematics.py` takes each link's pose and twist from PyBullet. For a dof with the unit axis `a`,
whose joint is at `p`::

    S = (a, 0)  if it slides          S = (p x a, a)  if it turns
    V = V_parent + sum of S u over the link's dofs

A joint's `u_b` is the link's twist less its parent's, at `p` and along `a`. If a dof's travel in the last
step was not `H u_b`, the user has reset it (`coupling/resets.py`). Its new velocity is then given, and is no
momentum.

**Each link's equation**

`dynamics/equations.py` writes the balance of momentum for the change of twist `ΔV = J Δu`. The outer sums are
over the link's wet parts.

::

    I_eff ΔV = P + the impulses of its joints

    I_eff = I + sum X^T [ (A + A') / 2  +  h D  +  h sum c_j e_j e_j^T  +  L L^T / (L · v_e) ] X
    P     = h (w + b) + sum X^T [ h (f + A a_f - sum c_j (e_j · v) e_j)  -  (A - A') v / 2  -  L ]
    c_j   = max(K_j h / 2 - B_j, 0)

- Added mass is on the left, so any ratio to the body's mass is stable. Half of its change, taken at the new
  velocity, keeps the energy. `L` is the further momentum that an abrupt entry or exit loses, and `v_e` the
  twist with which the hull enters. With no history there is no `A'`, so the change comes from the area that
  is about to get wet.
- Damping is taken by backward Euler.
- Stiffness K gets at least the damping K h / 2, and a negative one none. Wave damping counts toward it. With
  `forces=()` this is a damping ratio of ω h / 4, 0.65% for a one-second period at 240 Hz. PyBullet's own
  substeps make a stiffness act late, so unless the pose is matched, `c_j` gains `K_j (1 - 1 / N) h / 2`.
- Devices add their wrenches to `P`, and their masses and damping to `I_eff` (`devices/dispatch.py`).
- A line adds its pull to `P`, and `h²` times its stiffness at the fairlead to `I_eff`.

The bias wrench has a term for the link, at its centre of mass, and Kirchhoff's for each part, in the hull's
frame. `(a, alpha)` is the bias acceleration there: what the point has if no dof accelerates. `ω` is the
link's angular velocity, `m` and `I_c` its mass and inertia tensor, and `v_l` the linear half of `v`.

::

    b_link = -(m a,  I_c alpha + ω x I_c ω)
    b_part = -A (a - ω x v_l,  alpha) - (ω x p,  ω x l + v_l x p)        where (p, l) = A (v_l, ω)

The last product, `v_l x p`, is the Munk moment.

**The articulated solve, with motors**

Each dof has an impulse of its own, `j`: `h` times the sum of `d` and the forces of the user, a drivetrain and
a motor. A *locked* dof has a given `Δu` instead, as on a fixed base, on a carriage, or under a motor that
holds. For the others::

    M Δu = sum J^T P + j

`dynamics/articulated_body.py` solves this by Featherstone's articulated-body algorithm, at a cost linear in
the number of dofs. Each link's articulated inertia `I_A` and impulse `P_A` start as `I_eff` and `P`.

::

    From the leaves in, for each of a link's dofs, the last first:
        U = I_A S
        free:    δ = (S · P_A + j) / (S · U)      R = U / (S · U)      I_A -= U R^T
        locked:  δ = the given Δu                 R = 0
        P_A -= δ U
      and then add I_A and P_A to the parent's.

    From the base out, with ΔV first the parent's (0 for the base), for each of a link's dofs:
        Δu = δ - R · ΔV
        ΔV += S Δu

**Motors**

With the hook, `bullet/world/joint_settings.py` keeps each joint's last command as PyBullet does. So
`dynamics/motors.py` knows the velocity `u_m` at which a motor aims, and its force limit. For a joint at `q`::

    u_m = targetVelocity + positionGain (targetPosition - q) / H   within maxVelocity; velocity control has no
            second term

`dynamics/motor_solve.py` locks the dof with `Δu = u_m - u`, and finds the impulse that each motor needs. The
most overloaded one is unlocked, with its limit in `j`; one that would then pass `u_m` is locked again; and
the solve repeats. `PD_CONTROL` and a joint's damping are plain forces in `j`, found from the state at the
step's start.

PyBullet cuts each velocity to its limit before the motors answer, and a water load can take a light bare link
past that. For such a step the limit is lifted, so the motor bears its whole load and `getJointState` reads
it.

The command is not known in these cases:

- `hook=False`, or the joint has had no command since `attach` and its body is older than that;
- a `velocityGain` other than 1; a ball joint's servo; a position servo in PyBullet's own substeps;
- the readings have contradicted it within the last eight steps, as when PyBullet's solver has not converged,
  or a call went through a stored reference.

Then there is only the force that the motor last gave:

- Gave no force: off. In the solve: The dof is free.
- Repeats its greatest force: at its limit. In the solve: Free, with that force in `j`.
- Gave any other: holding. In the solve: Locked, with `Δu = u_b - u`; or a share of that while the joints
  chatter.

A holding motor may give the greatest force that it has shown, or up to twice that while its limit is unknown.
The limit on velocity is not lifted for such a motor. Nor is it on a body older than `attach`, whose limit
cannot be read, until `changeDynamics` sets it.
"""
