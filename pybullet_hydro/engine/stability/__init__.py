"""Chooses the substeps, and keeps them from gaining energy.

**Bias terms at the midpoint, and the energy projection**

Taken at the substep's start, `b` would let the momentum of a tumbling body drift by tens of percent in
seconds. So if any link turns by over 0.002 rad in the substep, or the body is in waves,
`update_bias_at_midpoint` in `dynamics/equations.py` takes it anew. The step is then semi-implicit Euler for
the poses `q`::

    P += h (b(V + ΔV / 2) - b(V)),  and solve again
    u += Δu
    q += h u          turns are composed, as in PyBullet

If a motor changes its joint's velocity by over `0.002 / h`, the mean of `b(V)` and `b(V + ΔV)` takes the
place of `b(V + ΔV / 2)`. That keeps the momentum through a stroke that lasts a single step.

Bias terms do no work, but in a finite step they still do some. `stability/energy_projection.py` measures it
across the move, and scales it out. `E` is the kinetic energy of the links and their added mass, seen from the
water's mean velocity, less what the added mass has at its own water's velocity: the Jacobi integral. `V_mid`
is `V + ΔV / 2`, seen likewise. `u_0` is the translation of the common centre of the body and its added mass,
and `E_s` the slope of `E` as `u - u_0` is scaled.

::

    error = E(q after, u) - E(q before, u) + h sum b · V_mid
    u     = u_0 + (u - u_0) sqrt(1 - 2 error / E_s)

A commanded motor does whatever work its velocity takes, so the error is first reduced by that work. One of
over `E_s / 4` is removed only if it is a gain, by scaling all motion through the water. A turn of under 1e-4
rad is not projected. Lift also does no work, and what a straight step across the flow gives it is scaled out
just after `u` advances.

**The choice of substep**

Most steps are one substep. More resolve an entry, a stiff float or a fast turn. `stability/step_size.py`
gives each cause a rate, in substeps a second, and `integrate.py` divides the time `t` that is left by the
greatest::

    h = t / ceil(t min(rate, 64 / H))

So there are up to 64 in the water. A fall through the air may end 64 times more finely, since a light body's
draft can be microns.

- A link's spin; the oscillation of a tilt mode, of the Munk moment, or of a ballast tank or a line as a
  pendulum: at most 0.4 rad.
- A dry hull that nears the surface: it may go under by the first touch: the lesser of 0.2% of its size over
  `sigma`, and a tenth of its draft.
- A waterline that moves on the hull: the depth may change by a tenth of itself over `sigma`, plus the first
  touch.
- Buoyancy; weight beyond buoyancy: the acceleration times `h²` is at most a fifth of the depth; of the depth
  plus the draft.

`sigma` is `A / (m + A)` for the hull's greatest added mass in deep water. A substep that ends in a spin of
over 0.8 rad for its length, as after a snap, is solved again in up to four times as many pieces. Where 64 are
too few for a turn, `b` is scaled by `1 / (h rate)`.

**The energy limiter**

A body may have no more energy than it had and has since been given. `stability/energy_limiter.py` enforces
this for 16 steps after any rough one: a step with substeps, with `numSubSteps`, with a stiff line to a fixed
point, or with a turn of over 0.04 rad.

`T` is the kinetic energy after the solve. `U` is the potential of weight and buoyancy before the move, and
`U_e` the stiff lines' elastic energy. `W` is twice the work that the user, motors, devices, lines (other than
from `U_e`) and `d` put in during the substep, and `Q` is what the move will release of `U`, if anything.
`stability/energy.py` has these.

::

    limit  = max(U, min(limit, T' + max(U' + U_e', U + U_e)))
    λ² T / 1.01 <= limit - U + λ (Q + W) + tolerance          for the greatest λ up to 1
    u      = λ u
    limit += λ W

The tolerance is about 1e-5 of the weight times the size. A contact, or a change of mass or of a line's
length, starts the limit anew.

In still water every force has a potential or takes energy, so the limiter covers every cause. In moving
water, which may give energy by any force, it covers lines alone: the body may have about the energy that it
would have without them, and what they have stored.
"""
