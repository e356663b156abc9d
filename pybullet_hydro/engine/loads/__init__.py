"""The fluids' forces, added mass and damping on one hull.

`loads/hull.py` clips each part against the fluids, and sums its force models at the substep's start. It
gives:

- `f`: the wrench of buoyancy, wave pressure and all models. In the code: `force`.
- `v`, `a_f`: the part's twist relative to the rigid motion that best fits the fluids', and that motion's
  acceleration. In the code: `relative_twist`, `fluid_acceleration`.
- `A`: the added mass of the wet shape. In the code: `added_mass`.
- `D`: the damping: minus the slope of `f` against `v`. In the code: `damping`.
- `e_j`, `K_j`, `B_j`: the waterplane's three modes (heave and two tilts), and each one's hydrostatic
  stiffness and wave damping. In the code: `modes`, `stiffness`, `wave_damping`.

Take a waterplane of area `S_w` and second moments `I_w`, a displaced volume `vol`, and the heights `z_B` and
`z_G` of the centres of buoyancy and of mass. Let the patches' drag be `f_d`, and `G` a diagonal guess at its
slope::

    K_heave = rho g S_w
    K_tilt  = rho g (I_w + vol (z_B - z_G))
    D_drag  = G - (G v)(G v)^T / (v · G v) - f_d f_d^T / (f_d · v)        the BFGS update

So drag enters as a symmetric positive matrix with `D_drag v = -f_d` exactly, and cannot reverse a motion at
any step.

**Covered hulls**

A hull may lie in a larger one of its body, or in an open boat. `packing/nesting.py` finds the pairs that can:
those that overlap at rest, or in any of 256 poses within the joints' limits. A body with none does no more
work in a step.

The inner hull is divided into about 150 boxes, its cells, and the outer one gets a grid of signed distances.
Once a step, `loads/overlaps.py` finds each cell's covered share, `1/2 - distance / width`, where `width` is
the cell's own across that surface. The free shares of the wet volume and of the wet area then scale the
hull's buoyancy and its other loads, and their centres place them. For the ant, the MJCF humanoid, R2-D2 and
the Husky of `pybullet_data`, the volume under water is within 0.5% of the links' union.

Buoyancy has a potential only with the pressure on the *cut*, where the outer hull's surface passes through
the inner one. `loads/seals.py` puts that on both links. The pressure behind the cut follows the mean outside
it with the time constant `100 sqrt(radius / g)`, and lags by at most the inner hull's diameter. So a swinging
link gains no energy, and a resting one feels no push. Its head is at most twice the cut's depth, so there is
none in the air, and a link that has come out forgets it. A friction of 15% of the wrench outweighs the cells'
error. The wrench is its mean over the link's turn in the step, and is capped where it would itself turn the
link by over 1 rad. A motor's force includes this wrench; a report does not.

- The flow's loads on a partly covered link are those of the whole link, scaled by its free area and moved to
  that area's centre.
- Faces that are buried with all joints at zero stay so. The exception is a link that slides, or of which over
  a third is covered; two thirds, between hinged links of a like size.
- A hinged link that is clear with all joints at zero is covered only by one of twice its volume. So a chain
  keeps its volume as it bends.
- A joint does not bear the pressure of the depth, so a piston changes a robot's volume at no cost. For a
  buoyancy engine, use a ballast tank.
- A volume or a centre of buoyancy that you give, or that a model's tags state, holds however the body's links
  overlap.
- Devices are not covered: a foil on a stowed link still lifts.
- Cargo must have less volume than its boat.
"""
