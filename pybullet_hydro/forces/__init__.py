"""Force models: a file each, with its settings and its kernel.

**Patches**

A wet patch has the area S, the outward normal n, the position r and the velocity v through the fluid, with vn
= v . n. Large triangles are split to edges of sqrt(area / 40), and in waves to a tenth of the wavelength,
with at most 512 or 4,096 more triangles.

**Added mass**

The deep 6 x 6 matrix comes from a panel method. The wet hull's is X' G X, where G sums S N N' over the wet
patches, N = (n, r x n), and X is fixed so that the whole hull gives the deep matrix. A half-wet sphere so has
half of it. A small wet area carries no more than a disc of that area would.

A long hull afloat has the added mass of its wet shape alone, whatever its freeboard: half that of the wet
part joined to its mirror image. That is taken as an ellipsoid's with the same three silhouettes, corrected
for fullness. On the six ships and six boxes that guided the correction, it is within 14% of the panel method
in sway and heave; with a deep fin keel it is a third too low in sway. It holds in full from a waterplane 1.5
times as long as wide, until 92% of the volume is wet. Roll, and a rounder float, keep X' G X, which depends
somewhat on the dry part.

**Slamming**

A changing added mass A is a force. A fast entry is an inelastic impact, -v dA/dt, and a fast exit gives
nothing back; a slow change gives -½ v dA/dt both ways. The blend is Fr² / (1 + Fr²), where Fr is the rate of
change of A over sqrt(g / r) and r the radius of a sphere of the hull's volume. The rate is summed over the
triangles that are getting wet. Under way, at less than planing speeds, it is measured against the flow of all
the displaced water, so a bow that dips is no impact.

**Water entry**

`Slamming` starts from -v dA/dt on the area below the still surface. Once a hull sinks faster than it could
have fallen from the surface (v² from 2 to 4 g times its depth), the water piles up ahead of it: to π/2 times
the depth on a wedge, and 4/π on a cone.

- A is then that of an elliptical plate of the bottom's area, averaged over eight heights from none to twice
  that rise.
- The force is divided by 1 + (π/2) v / c', c' being the speed at which the wet edge spreads. This stands for
  Bernoulli's term.
- When the pile reaches the chine, the force drops to half of the plain one, the least that gains no energy.
- A bottom within 2° of level lands all at once, with no pile; the pile is in full from 5°. An added mass that
  you give is left as it is.

**Slow flow**

`Friction` adds Stokes' drag to the boundary layer's, so a sphere has about 24 / Re + 4.3 / sqrt(Re) + 0.4.
The resistances to the six motions are Oberbeck's and Jeffery's, for the ellipsoid with the hull's proportions
and area, in proportion to its wet share. Across a rod, inertia shortens the reach of the disturbance from its
length to about 20 nu / U, which raises the drag as in Oseen's flow.

**Kerner's formulas**

`PressureSuction.kerner(pressure=(P1, P2), suction=(P1, P2), falloff=(f, f), reference_speed=1)` is the
formula from Kerner's boat model for games: (P1 s + P2 s²) S abs(cos)^f against vn, with s the speed over the
reference. It acts on the mesh's own triangles, in water only.

`Slamming.kerner(max_acceleration=..., power=2, rate=None)` is the games formula, -k clamp(Γ /
max_acceleration)^power cos m v 2 S / A on advancing patches. Γ is the rate of change of a triangle's wet area
times its velocity, over its whole area; m and A are the body's mass and the hull's area; k is `rate`, or one
over the step.
"""
