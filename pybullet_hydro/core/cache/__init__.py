"""Results that depend only on their inputs, kept in memory and on disk."""
