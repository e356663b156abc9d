"""Viscous roll damping, by Ikeda's method.

They are those of Ikeda's method, which the ITTC recommends, taken on 24 sections of the mesh. The axis is
through the centre of mass, p is the rate of roll through the water, and ω the natural frequency from the
present stiffness and inertia.

- Skin: `friction`. Moment: rho sqrt(nu ω / 2) Σ S r² p, Stokes' layer on an oscillating wall. From the shape:
  The wet area S at each distance r from the axis.
- Eddies: `pressure_suction`. Moment: Ikeda's, in p². Halved by a headway of 0.04 ω L. From the shape: Each
  section's beam, draft and area. A hard chine counts as sharp, by the angle that it turns.
- Fins: `pressure_suction`. Moment: Ikeda's for bilge keels: the plate's drag, 2.4 + 22.5 / KC, and its
  pressure on the hull. From the shape: All that is thinner than a tenth of the root of its section's area:
  bilge keels, skegs and fin keels.
- Lift: `pressure_suction`. Moment: Ikeda's, in U p. From the shape: The draft.

KC is the stroke of the flow over the fin's span. For a square bilge Ikeda gave two formulas, the one for
barges half as large again as the one for ships, and their geometric mean is used. The form drag that the
patches already give is counted toward the eddies and the fins, not added to them.

A keel may be in the mesh, or be a link that is fixed to the hull and touches it. One that stands clear of the
hull, or moves on a joint, feels only its own drag; mount a `Foil` for a stabiliser.

The sums are tabled once for each shape, over displacement and the height of the centre of mass, for each way
up. A step only reads the table. The couple always opposes the roll, and is taken implicitly.

The couple fades to nothing as the hull goes under, and as its length along the axis falls from its beam, or
twice its draft, to half of that. So a ship's pitch and a spar have none, and a square raft has it about both
axes.
"""
