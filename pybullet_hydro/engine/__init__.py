"""The tables of a world, the one compiled step and the implicit solve.

::

    step_body (step.py), for each body:
        read_state                       1  poses and velocities, from PyBullet
        observe                          2  what PyBullet did that was not predicted
        integrate (integrate.py), for each substep:
            evaluate_loads               3  the fluids' forces, added mass, damping and stiffness
            choose the substep           7
            assemble   4  each link's equation; then the devices and the lines join it
            solve_with_motors            5  the change of every velocity
            update_bias_at_midpoint      6  and solve again; then advance the velocities
            limit_energy                 8
            move_keeping_energy          6  advance the poses, and project the energy
        inverse_dynamics                 9  a wrench for each link
            shoot                       10  only in PyBullet's own substeps

**Symbols and frames**

All is in fluid axes, which are the world's with z up. A twist is a velocity, then an angular velocity; a
wrench is a force, then a torque. A link's are taken about the body's origin, which is its base's centre of
mass. A part's are in its hull's frame: the hull's principal axes, at its centroid. In the equations `^T`
transposes, `·` and `x` are the dot and cross products, and a prime marks the last substep's value.

- `H`, `h`: PyBullet's step, and one of the engine's substeps [s]. In the code: `step`, `duration`.
- `N`: PyBullet's own substeps: `numSubSteps`, at least 1. It is 1 while the hook takes them. In the code:
  `bullet_substeps`.
- `u`: the engine's velocity of each dof. The base has six, along the world's axes. In the code: `velocity`.
- `u_b`, `u_p`: PyBullet's, as read and as predicted a step before. In the code: `measured_velocity`,
  `predicted_velocity`.
- `S`: A dof's twist at unit velocity. In the code: `motion`.
- `V`, `J`: A link's twist, and its Jacobian: `V = J u`. In the code: `twist`.
- `I`, `I_eff`: A link's own 6 x 6 inertia; that with its added mass and implicit terms. In the code: `mass`
  and `inertia`; `effective_inertia`.
- `M_0`, `M`: the body's mass matrices: the sums over its links of `J^T I J` and of `J^T I_eff J`. In the
  code: Never formed.
- `w`: A link's weight, and the user's wrench on it. In the code: `known_wrench`.
- `b`: the bias wrench, of all velocity-product terms: gyroscopic, Coriolis and Munk. In the code:
  `bias_wrench`.
- `d`: the estimate of the unknown force on each dof. In the code: `disturbance_estimate`.
- `X`: the map from a link's twist to its part's. `X^T` takes wrenches back. In the code: `to_part`,
  `to_body`.

**Force sensors**

A hull's load is applied to its largest link, and links that cannot move are skipped. That is enough for the
motion, and for a sensor on a joint that moves. Where a fixed joint has a sensor, `sensors.py` also evaluates
each link of its hull alone, in each substep. Link `i` then bears its own wrench `f_i`, and a share of what
only the whole hull has, such as wave damping::

    f_i + (vol_i / sum vol) (f_hull - sum f_i)   the force of the share acts at the link's centre of buoyancy

`f_hull` is the wrench as solved, implicit terms included. The load moves only between links that are fixed
together, so no motion changes. Links that are fixed to a fixed base get their load too. A world with no such
sensor neither compiles nor runs any of this.
"""
