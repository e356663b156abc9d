"""From broken triangles to a closed solid: weld, find shells, cap holes, unite, and check on a grid.

A clean closed mesh passes unchanged, however concave, and so do separate clean parts. Anything else goes
through these steps; each takes only the faces that the earlier ones could not close.

- Weld: Unshared vertices; repeated, two-sided and zero-area triangles; T-junctions and cracks up to 0.05% of
  the mesh's size. Exact?: yes, to the crack's width.
- Orient: flipped faces, and parts that are inside out. Exact?: yes.
- Find the outer skin: Bulkheads and parts that share edges. Exact?: yes.
- Cap: holes, from a lost triangle to a missing deck. Exact?: for flat holes.
- Unite: Overlapping parts, buried faces and sealed cavities. Exact?: yes.
- Seal: Clearances between parts that enclose a space. Exact?: yes, to the clearance.
- Rebuild on a grid: whatever still misses space that the faces hide from outside. Exact?: blurs by about 1/64
  of each side.

The grid has 128 points a side, and counts a point as inside if at most one of 26 rays from it gets away. It
is used when the exact solid misses over 3% of that space. Parts that are closed, or nearly so, are believed
further: they must wall in a room of a quarter of the volume and a twentieth of the bounding box.

A `HydroWarning` comes, once per shape, where the shape was guessed at: caps of over 2% of its area, sheets of
over 10% left out, or a rebuild on the grid.

**Enclosed space**

Parts that enclose a space displace it, as a tube and its two caps do. They may be parts of one mesh, shapes
of one link, or links that are fixed together; the space then counts for the largest link among its walls.

A gap counts as sealed up to 0.6 mm, which covers a CAD clearance. That limit is kept between 0.4% and 1% of
the smaller part's diagonal. A wider gap or a hole floods the space, and so does a lid on a joint that moves.

**Open boats**

A bare skin is capped along its rim. A walled hollow is filled level, upright, to where it would first spill;
its rim follows the top of the wall. So a walled boat with sheer lacks the buoyancy of the space above that
level, which matters only when a high end is deep in the water. Moonpools stay open. A hull with no opening
from above warns, and stays closed.
"""
