"""Words for a mass that does not fit its hull, and the likely cause."""

_LIGHTEST_BODY = 0.01  # kg/m^3. A balloon's bare skin comes to a few times this; nothing real is lighter.
_DENSEST_BODY = 23_000.0  # Osmium.
_ROUNDING = 1e-6  # So that a neutral body, its mesh saved in single precision, does not count as sinking.


def mass_problem(name: str, mass: float, volume: float, size: float, density: float) -> str | None:
    """Return what is wrong with a body that is lighter than anything real or must sink; else None.

    Args:
        name: The body, as the subject of a sentence.
        mass: Its mass [kg]. Zero, which PyBullet gives a fixed body, is never a problem.
        volume: What it displaces when wholly under [m^3].
        size: Its greatest extent [m].
        density: The water's [kg/m^3].
    """
    if mass <= 0.0 or volume <= 0.0:
        return None
    mean = mass / volume
    if mean < _LIGHTEST_BODY:
        unit, scale = ("millimetres", 0.001) if mean * 1e9 < _DENSEST_BODY else ("centimetres", 0.01)
        return (
            f"{name} is {size:.4g} m long but has a mass of {mass:.6g} kg: a mean density of {mean:.2g} "
            f"kg/m^3, far lighter than air. Its mesh is probably in {unit}; if so, scale it by {scale}."
        )
    if not must_sink(mass, volume, density):
        return None
    cause = (
        "If it should float, check the mass and the mesh's scale; an open boat needs open_top."
        if mean < _DENSEST_BODY
        else f"No material is that dense, and it is {size:.4g} m long: check the mesh's scale and the mass."
    )
    return (
        f"{name} will sink: its mass is {mass:.6g} kg, but it can displace only {density * volume:.6g} kg "
        f"(a mean density of {mean:.5g} kg/m^3). {cause}"
    )


def must_sink(mass: float, volume: float, density: float) -> bool:
    return mass > density * volume * (1.0 + _ROUNDING)
