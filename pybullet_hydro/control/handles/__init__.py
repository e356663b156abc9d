"""What `mount` and `hold` return, and the making of each."""
