"""Reads PyBullet's contacts and constraints for the engine, and gives it back the corrected motion."""
