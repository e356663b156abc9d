"""SDFormat, as Gazebo reads it."""
