"""The records that hold a world, and the pointer by which kernels reach them."""
