"""MJCF, as MuJoCo reads it."""
