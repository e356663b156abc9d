"""Robot description files, read without PyBullet: URDF, xacro, SDF and MJCF."""
