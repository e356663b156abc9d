"""The smooth step by which one regime of flow gives way to another."""

from pybullet_hydro.core.compiler.jit import inline


@inline
def smoothstep(value: float, low: float, high: float) -> float:
    """Return 0 up to `low` and 1 from `high` on, with no corner between."""
    share = min(max((value - low) / (high - low), 0.0), 1.0)
    return share * share * (3.0 - 2.0 * share)
