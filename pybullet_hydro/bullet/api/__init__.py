"""PyBullet's own calls: the hook that wraps them, clients and settings."""
