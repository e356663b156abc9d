"""The waves that a hull makes as it travels: their resistance, and the sinkage and trim that go with them.

**When a flow is solved**

The solved flow takes over from the estimate by the product of these gradual steps. L is the hull's overall
length, and Fn is on that.

- Way made through the water on one course, while not tossed about: none at 0.5 L, and in full at L. That
  leaves out bodies that bob or tumble.
- Fn: none at 0.04; 0.9, and in full at 0.07 to 0.6. That leaves out bodies adrift; fast craft.
- Planing, from 0 to 1: none at 0.9, and in full at 0.3. That leaves out planing hulls.
- Heel, and leeway: none at 44°, and in full at 26°. That leaves out a hull on its side or broadside on.
- Trim: none at 17°, and in full at 11°.
- Wet share of the volume: none at 0.97, and in full at 0.8. That leaves out bodies awash or submerged.
- Wet beam over length, for each of up to four hulls abreast: none at 0.55, and in full at 0.45. That leaves
  out balls, buoys and rafts.
- Draft over length, without fins: none at 0.35, and in full at 0.25. That leaves out spars.
- The section 0.02 L from the bow, over the greatest: none at 0.6, and in full at 0.4. That leaves out boxes.
- The waterline's share of the beam: none at 0.65, and in full at 0.85. That leaves out round tops that are
  nearly under.
- The solid share of the beam: none at 0.6, and in full at 0.8. That leaves out tunnels and wings.

A hull may go astern or upside down. After a reset, one that moves without heaving, rolling or pitching counts
as having long done so: at once in a report, and from the second step on in the motion.

Flows are solved at the nodes of a lattice: 25% apart in wet volume, and 1.1° in trim. The loads are
interpolated among the three around the hull's mean draft and trim, so a hull that is held, loaded or sunk by
its own speed has the flow of that state. The means, and the speed at which the nodes are read, follow the
motion through two lags of sqrt(L / g), which keeps a seaway out of them.

A node holds all speeds and takes about 0.12 s of one core of an AMD EPYC, with a progress line. A ship needs
about 4, and a yacht that is taken over its hump 16. The step waits for them, so the motion is the same
whether or not they were known. They have no dimension, and are kept on disk beside the kernels for every
mass, density, gravity and scale. A mesh of over 2,000 triangles may be reduced differently at another scale,
and is then solved again.

**The solved flow**

The wet hull is cut into 40 sections and made symmetric, so its triangles do not matter. Dawson's (1977)
method then finds its waves as a small disturbance w of the flow W round the hull and its mirror image. In
units of the speed, the surface is at

::

    g eta = H - W . w,   H = (1 - W . W) / 2
    W . grad(eta) + w . grad(H) / g = w_z + eta dW_z/dz

One side has 369 source panels on the hull and about 600 just above the surface (Raven, 1996). Differences
look upstream, so no wave runs ahead. The pressure on the hull gives drag, lift and trimming moment, less the
drag of W alone, which is the panels' error.

- Transom: the surface behind it starts from its edge, once suction has drained it: to the depth 0.3 q / (rho
  g), with q = rho U² / 2. The still water's pressure there is lost. It is all dry at U² = 6.7 g T.
- Counter stern: the stern wave climbs it and pushes on it. From Fn 0.35 to 0.6 it comes to act as a transom.
- Troughs: suction is never more than the still water's pressure.
- Crests: half of rho g eta² / 2 acts along the waterline. The half is empirical: Dawson counted none, and
  Raven all.
- Fins: A thin keel or rudder is pressed into a stub of its volume.
- Several hulls: each is solved alone. Their drag is multiplied by the interference of its wave spectrum at
  their places abreast, if they are in one mesh or fixed together.
- Bounds: the waves' drag is at most 0.6 q times the greatest section, the lift 0.4 of the buoyancy, and the
  moment 0.1 of that times L.
- Planing: the bottom's share of the drag is dropped, as the lift's own drag stands for it. Sinkage and trim
  fade.

**The estimate**

It is level, acts through the centre of buoyancy, and opposes that point's motion through the water: ahead,
astern or sideways. It is zero in heave, and once the body's top is three sizes down, a size being the
diameter of a sphere of its volume. With k0 = g / U², and t(x, z) the thickness across the motion, it starts
from Michell's thin-ship integral::

    R = rho g k0 / pi * integral from 0 to infinity of |H|^2 cosh^2 u du
    H = integral over the wet hull of dt/dx * exp(-k depth + i kx x) dx dz
    kx = k0 cosh u,   ky = kx sinh u,   k = kx cosh u

A is the greatest section, weighted by exp(-k0 depth). Transoms, several hulls and planing count as above.

- Steep sterns: faces that close at over 55° are left out of H; from 35° in part. Reason: The flow leaves
  them.
- Breadth: abs(H)² is divided by 1 + (ky s)², s being the spread of the volume across the motion. Reason:
  Sources off the centre plane partly cancel.
- Short waves: R is divided by 1 + 1.5 k0² A. Reason: Flow goes round a stout body. Empirical.
- Sinkage: R is multiplied by 1.2. Reason: A free body sinks about a tenth of its draft near the hump, and
  this one does not.
- Blunt shapes: R levels off at 0.5 q A. Reason: A sphere's wave drag is of the order of its own drag
  (Benusiglio and others, 2015).
- High speed: R fades from Fn 1 to 2.5. Reason: The body climbs out of its wave.
"""
