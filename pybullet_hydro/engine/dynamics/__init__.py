"""Rigid-body kinematics, each link's equation of motion, and their solution."""
