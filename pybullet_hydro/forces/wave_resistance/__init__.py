"""The waves that a hull makes as it travels: their resistance, and the sinkage and trim that go with them."""
