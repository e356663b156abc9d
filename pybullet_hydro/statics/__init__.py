"""Hydrostatics, equilibrium and righting curves, with no simulation.

**A hull's own axes**

- The length: along the sides below the centroid, so oars, sails and outriggers do not turn it. A craft that
  is less than 1.5 times as long one way as the other runs the way that it shows less area: a wide catamaran,
  along its hulls. A round hull keeps the file's x.
- The bow: +x, if the length is along x. Otherwise the narrower end; but for a round body with neither end cut
  off square, such as a torpedo, the fuller one. With ends alike it is the one nearer to +x, or else -y,
  glTF's front.
"""
