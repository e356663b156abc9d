"""A line with its own motion: a chain of point masses, joined by springs that cannot push."""
