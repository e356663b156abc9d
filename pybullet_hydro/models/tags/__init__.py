"""What the plugin tags of Gazebo, UUV Simulator and VRX say of a vehicle in water."""
