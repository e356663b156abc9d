"""The waves that a floating hull makes and reflects, estimated from its waterplane."""
