"""All that teaches or steers numba: the decorators, typed records, and the cache of compiled code."""
