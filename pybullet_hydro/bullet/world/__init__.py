"""One client's bodies and devices, kept in line with the engine's tables."""
