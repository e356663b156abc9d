"""The lift that a shape has of itself: from its fins, and from the ends of its hull.

In ideal flow a body in a drift feels only the Munk moment of its added mass. Lift is the sideways momentum
that it leaves behind. A section with the added mass m per metre, which passes at u and moves sideways at w,
sheds m u w.

**Fins**

A ray from each face into the solid gives the thickness there. A fin is a connected, flat region that is over
five times as wide as it is thick; at three times it is a body, and in between it is partly each. A curved
one, such as a duct, is cut into flat pieces. An edge is *sealed* where the solid goes on beyond it, as at a
root, and *free* otherwise. A hull keeps its 15 largest fins.

For each direction of flow a fin has an area S, and the span b of its free trailing edge.

- Mirrors: M is 1, and 1 more for each sealed tip. The surface is a mirror too, as far as 1 / (1 + Fn⁴) on the
  chord.
- Aspect ratio: AR = M b² / S. Behind a sealed leading edge it is 0, as the fin then carries on a slender
  body.
- Normal force: -m u w, with m = rho (π / 4) M b² H. H = 4 / (2 + sqrt(AR² / cos² Λ + 4)) gives Helmbold's
  slope, with the sweep Λ.
- Where it acts: at the trailing edge of a slender fin and the middle of a long one, and halfway at AR = 1.7.
  With the Munk moment, the centre of pressure is 0.1 to 0.3 chords from the nose.
- Suction: (1 - H / 2) m w² ahead, which leaves the induced drag CL² / (π AR).
- Span: A square trailing edge adds 0.75 of its thickness. A hull's boundary layer takes 0.5% of the length
  ahead of the fin.
- Stall: as a `Foil`'s: about where linear lift would reach 1.25, and at most 40°.
- Beyond it: Lighthill's force on every free edge: m w² / 2 inward, and -m u w where it trails. For each metre
  of edge, m is rho π / 4 times the fin's width.

Form drag adds the cross-flow's share at every angle. In waves and currents each fin meets the mean flow over
its own faces.

**Swimming**

A fin that heaves and pitches gets its thrust from the tilt of its normal force and from its suction. From
rest the term m w² / 2 remains, since a tail's end moves faster than its root.

Links that lie in line and meet with flat or buried ends are one chain. Each link is drawn out to the chain's
length, and takes its share of that shape's added mass and lift, so only the last link has a trailing edge.
With each link's Kirchhoff terms this is Lighthill's large-amplitude theory of an elongated body. The `fish`
scene swims and steers by it.

**Hulls**

- Under water: each face that looks aft closes off its share of the section. A base or a taper of over 45°
  sheds all of that share, and one under 20° sheds 0.3. A ball or a cube sheds nothing.
- Afloat, sideways: at the stern, 0.94 of the added mass of a plate of its draft, or its whole mean section if
  its ends are square. The bow sheds 0.1 of that.
- Afloat, in a turn: its cross-flow grows on the way aft, which adds -0.5 (rho / 2) A abs(r) L w. A is the wet
  side area, and w is taken L / 6 abaft its centre.
- Afloat, vertically: its mean section, (A_across - A_along) / L, at the stern. Below a Froude number of 0.55
  to 0.9, only as far as that is steep, like a transom.

Form drag would also give a streamlined nose a side force in proportion to the drift. That is left out, up to
at most 15° of drift.

**Counted once**

- A `Foil` takes over the fin of the shape that it lies on, in full once it covers three quarters of it. It
  must be mounted on the fin's link, or on one fixed to that. The fin keeps its drag, its added mass and so
  its Munk moment.
- With `Lift` among a hull's forces, its fins have no other lift.
- A body whose forces lack `PressureSuction`, such as a vehicle with published coefficients, has none of this.
- Loose pieces with under 0.1% of a hull's area, such as a sensor's dummy shape, are no part of its length or
  its fins.

A chain is found in the pose with all joints at zero, and keeps that added mass when it curls up. A plate of
aspect ratio 1 or less peaks at about 43 degrees, where real ones stall at 28 to 35.

**Fins on a hull**

A stubby fin on a hull counts with its mirror image when its width is compared with its thickness, so a
submarine's sail is a fin. A tip is also mirrored by a wall close before it, of its own shape or of a link
with over three times its volume: in full across a gap of 0.02 of the root of its area, and not at all beyond
0.05.

A slender hull of radius r speeds up the cross-flow over a fin that reaches out to s by 1 + r / s, and bears r
/ s of the fin's load as well, by slender-body theory. Elliptic sections follow Joukowski's map. On a tapering
tail the gain fades with the section, and the fin meets the downwash of what the tail has shed. Afloat, only
keels have the gain.

**Camber**

A fin lifts as a flat one that has its slope at three quarters of the chord, from a parabola fitted to its
middle surface. Half of that lift comes on top of what it bears before it stalls. Between 45 and 60 degrees a
plate's normal force is up to 1.6, above its broadside value.

**Slots**

Links are one chain across slots of up to a quarter of a link's length or width, whichever is less. The ends
that look into a slot meet no flow, and links that overlap share the added mass of the overlap. A chain of
capsules about one diameter long has up to 21% less cross-flow drag than one long capsule.
"""
