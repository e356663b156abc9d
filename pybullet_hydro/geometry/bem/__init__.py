"""A shape's added mass in unbounded fluid, by the boundary element method."""
