"""The lift that a shape has of itself: from its fins, and from the ends of its hull."""
