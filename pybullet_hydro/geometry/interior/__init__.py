"""What lies inside a solid: its volume in cells, and the distance to its surface."""
