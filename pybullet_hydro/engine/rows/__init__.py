"""Contacts and constraints as rows, and their solution with the bodies' true inertia.

A *row* is one condition on the velocities, `J u = target`, with the impulse `λ` that enforces it. A contact
point has three, a constraint up to six, and a motor or a joint's stop one. Bodies that rows join are a
*group*; scenery joins nothing. The other symbols are those of `engine`, and files are named from
`pybullet_hydro/`.

- Before PyBullet's step: A group takes its substeps together, with `M Δu = P + J^T λ`. The constraints are
  read, and the contacts are forecast from the last step, fixed in their links. The wrenches for PyBullet
  leave `J^T λ` out, so it finds the same `λ`, and reports it. In: `engine/group_step.py`.
- After it: the contacts that it really had are read. Its impulses are taken out of the momentum, and the rows
  are solved again with `M`. What they do not explain goes to the observer. Where PyBullet's result is off by
  over 1e-5 of the body's size, or 1e-5 rad, it is given our pose and velocity. In: `engine/correction.py`.

`bullet/coupling/` reads the rows and forms the groups. With 64 contact points or more, it reads them only if
a body has left its forecast by that much, and every 0.1 s.

The targets are PyBullet's. A constraint takes back `erp` (0.2) of its error in a step, and a contact
`contactERP` (0.08) of its overlap; a gap may close in one step. Friction and restitution are the products of
the two links'. One rule differs: a bounce itself undoes an overlap, so only what is left of that in mid-step
is pushed back as well. PyBullet's bounce is up to 0.08 more than the restitution, by chance of timing; ours
is within 0.04 of both.

`engine/rows/solver.py` alternates projected Gauss-Seidel sweeps with conjugate gradients on the rows that are
within their bounds, to 1e-6 m/s. So it converges where PyBullet's 50 sweeps do not, as when a light link
bears a heavy one. PyBullet's reading would then be low, so its shortfall is added to the load that it gets in
the next step (`rows/preload.py`). Rows that contradict each other are given a slight compliance.

**Rows that cannot be seen**

These are left to the observer: all rows in a world with a soft body; those of a body with a planar joint;
prismatic and gear constraints, and those to a link, whose first body has maximal coordinates; those of a body
whose base turns by over 45 degrees in a step; and rolling and spinning friction.
"""
