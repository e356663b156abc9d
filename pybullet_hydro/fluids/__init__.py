"""Water, air, their surfaces and their currents.

**Seas**

JONSWAP is cut off at 0.5 and 4 times the peak frequency, and scaled to Hs. Its bands have equal root density,
so that the peak is resolved and the tail keeps several components. `spreading` is s in cos^2s(angle / 2),
over the full circle. Waves that are added must share their depth, level and gravity, and each keeps its ramp.

Waves ride on a uniform current: the pattern drifts with it, and `period` is the one seen while drifting. A
fixed point sees `omega + k . U`. Any other current is added to the waves' velocity and does not move them.

Breaking. A wave higher than `0.142 L tanh kh`, or than 0.78 of the depth, is refused. So is a sea whose Hs
passes the first limit at its mean period, or 0.6 of the depth. Hs 4 m at Tp 7 s is at about half of the
limit.

**Other surfaces**

Under a plane, a heightfield or a mesh, the pressure is hydrostatic from the surface overhead, so a floating
body is pushed down the slope. They give the water no velocity, even when updated: add a current for that. The
edges of a heightfield or a mesh belong to it, and beyond them there is no water. A hull is cut exactly where
an edge runs along the surface's bounding box. Across any other edge its triangles fade out, and a sunken hull
fades as a whole.

**Worlds with y up**

The horizontal axes are (z, x). Directions run from +z toward +x, and grids in plan are indexed by (z, x).
Points and vectors stay in world axes.

**Accuracy**

Sines and exponentials are short polynomials, on eight points at once. Heights are within 2e-10 of each
component's amplitude, and pressure, velocity and acceleration within about 1e-5. Around a body smaller than
the waves, the sea is expanded once in a power series, which stands in for most components; in a sea of Hs 1 m
it moves heights by under 2e-7 m and the head by under 1e-5 m.
"""
