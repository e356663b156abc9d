"""Runs the engine once for each of PyBullet's steps, or for a report."""
