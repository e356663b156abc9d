"""A shape's added mass in unbounded fluid, by the boundary element method.

The matrix comes from a symmetric Galerkin panel method on Green's identity, with the potential linear over
each triangle and closed-form integrals between near ones. Plates and fins need no special treatment, however
thin. Large faces are split, and panels narrow toward sharp edges. A mesh of over 1,500 triangles is first
reduced to 1,000, or to 2,500 if that would lose a fin. Mirror planes are found from the shape, not from its
triangles, and the couplings that they forbid are removed: a box's matrix is diagonal however it is meshed.

Results are cached by content, and shapes that differ only in size or position share an entry. Boxes,
cylinders and capsules need no solve, but for extreme proportions: they are interpolated to 0.1% in tables of
finer ones, which `scripts/tabulate_added_mass.py` writes.

Too few panels give too little added mass. The panel count is bounded, so expect about 8% too little for a
shape of dozens of separate sharp parts, 6 to 10% too little in the axial and pitch terms of a cylinder or
disc with a hundred sides or more, and a quarter too little in the tiny axial term of a 200:1 bar that no
table holds.
"""
