"""Keeps the engine's motion and that of PyBullet's integrator in agreement."""
