"""Viscous roll damping, by Ikeda's method."""
