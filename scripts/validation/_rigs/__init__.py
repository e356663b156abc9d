"""The basins, rigs and hulls that several cases share."""
