"""Turns settings and shapes into the engine's tables. This is plain Python."""
