"""The handles that `mount` and `hold` return, and the functions that make them."""
