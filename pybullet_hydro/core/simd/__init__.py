"""Vector types for kernels, and arithmetic on them."""
