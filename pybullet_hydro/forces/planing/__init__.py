"""The pressure under a planing bottom.

**When a hull planes**

The displacement models give way to planing by the product of five smooth steps. The first two are read from
the waterplane, so a slow, deep or submerged body pays for nothing more.

- Froude number on the wet length: none at 0.45, and in full at 0.8. That leaves out slow hulls.
- Mean draft over mean beam, for each hull of a catamaran: none at 0.35, and in full at 0.25. That leaves out
  deep and bluff hulls.
- Transom over frontal area: none at 0.3, and in full at 0.8. That leaves out canoes, balls and ships.
- The bottom's share of the frontal area: none at 0, and in full at 0.5. That leaves out a level box, which
  ploughs.
- Waterplane over the underside's plan area: none at 0.4, and in full at 0.9. That leaves out a hull that is
  awash.

*Bottom* is any face that rises at under 53°, and in part up to 70°. Ahead is the way the hull moves, so it
may skid, heel or go astern.

**Rules**

S is the plan area of the wet bottom, b its span near the stern, and vn a patch's velocity along its normal.

- Pile-up: the bottom is clipped again, against a surface that is raised by (π/2 - 1) times the keel's depth
  (Wagner). That gives S and b.
- Centre of pressure: as on a wing, the lift follows vn toward the stern and acts at a quarter of the wet
  length from the front. So a wedge at the stern trims the bow down, and rocker trims it up.
- Ventilation: suction is never more than the still water's pressure.
- Lost buoyancy: the still water's pressure falls as a square toward the stern, where three quarters of it is
  lost. This is empirical: a plate then keeps the 0.63 of Savitsky's formula.
- Chines: friction acts on the piled-up bottom and on skegs, and not on the sides above the bottom.
- Transom: its drag is summed over its wet patches. The bottom's share of the hull's waves is dropped, as the
  lift's own drag stands for them.
- Squat: the sinkage and trim of the hull's own flow fade as planing sets in.
- Counted once: the Munk moment and the bottom's share of the hull lift are the same momentum, and are taken
  out.
- Energy: any work that the pressure would do on the hull is taken from its headway.
"""
