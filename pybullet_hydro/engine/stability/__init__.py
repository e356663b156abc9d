"""Chooses the substeps, and keeps them from gaining energy."""
