"""`Radiation` in the step. The `radiation` package solves its tables beforehand."""
