"""What the length, the sharp edges and the wake of a shape do to its form drag."""
