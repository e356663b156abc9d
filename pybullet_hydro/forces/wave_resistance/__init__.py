"""The resistance of a hull's own waves, by Michell's integral."""
