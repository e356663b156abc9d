"""The fluids' forces, added mass and damping on one hull."""
