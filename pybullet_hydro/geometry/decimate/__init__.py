"""Reduces a mesh to fewer triangles, and keeps its volume and moments."""
