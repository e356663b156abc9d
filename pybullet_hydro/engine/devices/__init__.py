"""Puts devices into a body's equations of motion."""
