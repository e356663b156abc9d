"""What the length, the sharp edges and the wake of a shape do to its form drag.

**Members**

When a hull is prepared, each face is given the size of the bar, plate or block that it belongs to. It is seen
along the principal axis that it faces most.

- Width w: the shorter of the silhouette's two chords through the face.
- Aspect ratio AR: the silhouette's area that has about that width, over w². So a frame counts as one long
  bar, and an antenna does not make its hull long.
- Depth d: from the hull's first surface to its last, along the face's normal.

Links in line are one member. A link is measured as if stretched over the links that carry it on at rest:
those of a like section, with gaps under a quarter of its size. So a ribbon has the same drag in one link or
forty. Friction's length runs on likewise. Bodies that only a constraint joins are measured apart.

**Long members**

Behind a long member a vortex street deepens the suction, from 0.3 to 1.3 of the dynamic pressure. Flow round
the ends spoils it. A face's form drag is multiplied by 1 + 0.91 s, where s is the product of these shares.

- Length: (AR - 2) / (AR + 18). Reason: DNV-RP-C205's factors for finite cylinders.
- Afterbody: from 1 at d = w to 0 at 3.5 w. Reason: The flow reattaches to a deep section's sides.
- Reynolds number, on w: round sections: 0.63 up to 4e3, 1 from 2e4, and 0 from 5e5. Reason: Laminar shear
  layers; then, from 2.5e5, the drag crisis.
- Surface: from 0 at one width down to 1 at two. Reason: The surface parts the wake, as a splitter plate does.

An endless cylinder so has Cd 1.2 below the crisis and 0.6 above, and a strip or a square bar 2.1. A pile
counts as at most twice its wet length. A floating hull has no street, so its cross-flow drag does not depend
on its freeboard. A long, round member's wake forms between 0.2 and 2 widths of travel after each reversal.

**Plates that oscillate**

After a start or a reversal, the vortices at a plate's edges are small and close. Their similarity law gives

Cd = 4.84 (1 - 0.4 / AR) (x / w)^(-1/3)

after a travel x, wherever that exceeds the steady value. Over a cycle it is 10 KC^(-1/3) for a strip, with KC
= U T / w, which is Luhar and Nepf's fit to measurements; a disc has 0.6 of that. The excess fades:

- with thickness, to nothing at d = w / 2;
- with flow along the plate, which sweeps the vortices away, and where its back is dry;
- after five spans of travel.
"""
