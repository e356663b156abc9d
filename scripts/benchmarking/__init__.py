"""The measurements of `benchmark.py`. Each module of a section has a `run` that prints its table."""
