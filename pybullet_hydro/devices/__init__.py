"""What can be mounted on a link: a file per device, with its settings and its kernel.

**Thruster**

With a diameter, thrust is T₀ (1 - u / uⱼ), between 0 and the bollard thrust T₀. Here u is the inflow, and uⱼ
= √(2 T₀ / rho A) the speed of the bollard jet, at which a B-series screw of P/D = 1 also stops pushing. It
fades with the wet share of the disc. With no diameter, thrust is whole while the centre is under water, and
gone one diameter higher, the disc being taken as loaded to 20 kPa.

**Propeller**

Going ahead, T = rho n² D⁴ KT(J) and Q = rho n² D⁵ KQ(J), by the series' polynomial (Bernitsas, Ray and
Kinley, 1981). The other quadrants are an estimate from the lift and drag of the blade at 0.7 radii: astern it
has three quarters of its lift, and from 30° outside the measured range it is a stalled plate. That drag is
positive, so efficiency is below 1 everywhere, and a stopped screw brakes. There is no cavitation, thrust
deduction or side force. In `Air` it is an airscrew.

**Foil**

A foil is eight strips of a symmetric section, each in its own flow of water or air, so it can be a sail.
Attached lift has Helmbold's slope 2πΛ / (2 + √(Λ² + 4)) for the aspect ratio Λ of the wet span, plus
cross-flow at the tips, and drag is `profile_drag` + C_L² / 0.9πΛ. From 0.8 to 1.5 times the stall angle that
blends into the normal force of a stalled plate, at any angle. A level foil at a depth of h chords keeps (1 +
16h²) / (2 + 16h²) of its lift.

Strips that lie in the jet of one of the body's own screws feel its speed, from momentum theory with Söding's
spreading. The jet has no swirl, and does not bend. A foil has no camber, added mass, buoyancy or Reynolds
number, and acts at its quarter chord even when stalled. On a fin that is in the collision shape too, it takes
over the lift, and only drag counts twice.

A propeller's `wake_fraction` also slows the inflow of a foil behind it: in full within one diameter, and not
at all beyond two or when going astern. In a jet a foil stalls later, by 1 / (1 - the jet's share of its
speed), up to 40 degrees. A given `stall_angle` holds as it is.
"""
