"""Reduces a mesh to fewer triangles, and keeps its volume and moments.

Edges collapse by quadric error, keeping the volume around each. A hull that mirrors, in the file's axes or
its principal ones, is reduced on one side and reflected, so it still floats upright. A slight smooth warp
then restores the moments of volume up to the fourth degree. Volume and centroid are kept exactly.

A part needs about 8 triangles and a through-hole about 24. Small ones are removed to meet the limit, if that
costs under 5% of the volume. Otherwise, as for a plate with hundreds of holes, the hull keeps more than
`max_triangles`, and `.changes` says so. A hull that loses over 5% of its surface at a limit of 2,000 or more
gets a warning.
"""
