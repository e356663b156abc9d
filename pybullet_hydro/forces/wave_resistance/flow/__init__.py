"""The steady flow round a hull that is under way, by a panel method."""
