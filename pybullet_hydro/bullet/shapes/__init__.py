"""From a link's colliders to a closed solid, and from a hull to a new body."""
