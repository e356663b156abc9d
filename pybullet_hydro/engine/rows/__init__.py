"""Contacts and constraints as rows, and their solution with the bodies' true inertia."""
