"""Hydrostatics as the tables of a stability booklet."""

import math

import numpy as np

from pybullet_hydro.cli.output import figure, section
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.statics.equilibrium import Afloat
from pybullet_hydro.statics.hydrostatics import Hydrostatics, keel_height
from pybullet_hydro.statics.own_axes import about_z

_UPRIGHT = math.radians(5.0)  # Form coefficients mean little for a hull inclined by more.


def particulars(state: Afloat, found: Hydrostatics) -> str:
    keel = keel_height(state.slicer.solid)
    parts = [_condition(state, found, keel), _form(state, found, keel), _centers(state, found)]
    return "\n\n".join([*parts, _stability(state, found, keel)])


def righting_table(angles: Floats, arms: Floats, found: Hydrostatics) -> str:
    degrees, scale = np.degrees(angles).round(), max(np.abs(arms).max(), 1e-3 * found.draft)
    rows = [f"{'Heel [deg]':>12}{'GZ [m]':>12}{'Moment [kg m]':>18}"]
    for angle, arm in zip(degrees, arms, strict=True):
        if abs(angle) <= 90 or angle % 15 == 0:
            moment = figure(arm * found.displacement, scale * found.displacement)
            rows.append(f"{angle:>12.0f}{figure(arm, scale):>12}{moment:>18}")
    peak = int(arms.argmax())
    if arms[peak] > 1e-6 * scale:
        rows.append(f"  Greatest GZ {figure(arms[peak], scale)} m, near {degrees[peak]:.0f} degrees.")
        if len(lost := np.flatnonzero(arms[peak:] < -1e-6 * scale)):
            pair = [peak + lost[0], peak + lost[0] - 1]
            rows.append(f"  Stability vanishes at {np.interp(0.0, arms[pair], degrees[pair]):.0f} degrees.")
    return "\n".join(["Righting arms, free to sink and trim", *rows])


def _length(state: Afloat, label: str, value: float) -> tuple[str, str, str]:
    """All lengths get the same decimals, so that they line up and rounding noise shows as zero."""
    return label, figure(value, np.ptp(state.slicer.solid.vertices, axis=0).min(), digits=5), "m"


def _condition(state: Afloat, found: Hydrostatics, keel: float) -> str:
    rows = [
        ("Displacement", figure(found.displacement, digits=5), "kg"),
        ("Volume", figure(found.volume, digits=5), "m^3"),
        ("Reserve buoyancy", figure(100.0 * (state.slicer.solid.volume / found.volume - 1.0), 100.0), "%"),
        _length(state, "Waterline z", found.waterline),
        _length(state, "Keel z, amidships (K)", keel),
        _length(state, "Draft, to the lowest point", found.draft),
        ("Heel (port side up)", figure(math.degrees(found.heel), 10.0), "deg"),
        ("Trim (bow down)", figure(math.degrees(found.trim), 10.0), "deg"),
    ]
    if math.isfinite(state.rim_height):
        rows.append(_length(state, "Freeboard to the rim", state.rim_height))
    return section("Condition", rows)


def _form(state: Afloat, found: Hydrostatics, keel: float) -> str:
    length, beam = state.immersion.waterline_extents
    rows = [("Wetted area", figure(found.wetted_area, digits=5), "m^2")]
    if found.waterplane_area:
        per_centimetre = 0.01 * found.waterplane_area * found.displacement / found.volume
        rows += [
            ("Waterplane area", figure(found.waterplane_area, digits=5), "m^2"),
            _length(state, "Waterline length (Lwl)", length),
            _length(state, "Waterline beam (Bwl)", beam),
            ("Mass to sink 1 cm", figure(per_centimetre), "kg"),
        ]
        if max(abs(found.heel), abs(found.trim)) < _UPRIGHT and found.waterline > keel:
            block = found.volume / (length * beam * (found.waterline - keel))
            rows.append(("Block coefficient (Cb)", f"{block:.3f}", ""))
            rows.append(
                ("Waterplane coefficient (Cwp)", f"{found.waterplane_area / (length * beam):.3f}", "")
            )
    return section("Form", rows)


def _centers(state: Afloat, found: Hydrostatics) -> str:
    rows = [f"{'Centres, in the mesh frame [m]':<34}" + "".join(f"{axis:>12}" for axis in "xyz")]
    for label, point in (
        ("Gravity (G)", state.center_of_mass @ about_z(state.turn)),
        ("Buoyancy (B)", found.center_of_buoyancy),
        ("Flotation (F)", found.center_of_flotation),
    ):
        if point is not None:
            rows.append(f"  {label:<32}" + "".join(f" {_length(state, '', value)[1]:>11}" for value in point))
    return "\n".join(rows)


def _stability(state: Afloat, found: Hydrostatics, keel: float) -> str:
    radii = state.immersion.waterplane_moments.diagonal() / found.volume
    lengths = {
        "KB": found.center_of_buoyancy[2] - keel,
        "KG": state.center_of_mass[2] - keel,
        "BM transverse": radii[1],
        "KM transverse": found.km_transverse,
        "GM transverse": found.gm_transverse,
        "BM longitudinal": radii[0],
        "GM longitudinal": found.gm_longitudinal,
    }
    rows = [_length(state, label, value) for label, value in lengths.items()]
    if found.waterplane_area:
        moment = 0.01 * found.displacement * found.gm_longitudinal / state.immersion.waterline_extents[0]
        rows.append(("Moment to trim 1 cm", figure(moment), "kg m"))
    return section("Initial stability", rows)
