"""The pressure under a planing bottom."""
