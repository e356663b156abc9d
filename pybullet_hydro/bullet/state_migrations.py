"""Takes a body's entry in a `SavedState` from each released format to the next.

Both sides of a migration are frozen formats, so it names nothing of the engine's.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

SavedBody: TypeAlias = dict[str, Any]
Forces: TypeAlias = Sequence[tuple[int, str]]  # The hull and the name of each that a body has now.

# For each table of version 1: its name in version 2, and its fields', where those differ after a colon.
_V1_TABLES = {
    "row": (
        "body",
        "own_time:time is_fresh:is_reset last_substep chatter:motor_chatter final_energy guards "
        "watch:limiter_steps_left aiming:pose_matching_steps_left has_budget:has_energy_limit "
        "ceiling:energy_limit kinetic:kinetic_energy potential:potential_energy stored:line_energy "
        "books:energy_signature",
    ),
    "links": ("links", "system:effective_inertia last_pivot last_orientation motion:twist acceleration"),
    "axes": (
        "dofs",
        "rate:velocity last_observed:last_measured_velocity expected:predicted_velocity "
        "unseen:disturbance_estimate felt:disturbance_measured gap:motor_residual motor:motor_force "
        "motor_assumed:assumed_motor_force withheld:withheld_force reading:motor_reading "
        "is_stale:is_motor_stale sway:velocity_spread strongest:peak_motor_force "
        "is_limit_known:is_motor_limit_known",
    ),
    "parts": (
        "hulls",
        "carried_before:added_mass relative_before:relative_twist wake stiffness slam water:fluid_twist "
        "share_before:wet_share was_wet is_swamped",
    ),
}
# By their numbers in version 1, where each kind stored the fields of all.
_ACTUATOR = "level:actuation angle mass:point_mass"
_V1_DEVICES = (
    (
        "carriage",
        f"{_ACTUATOR} drive:twist borne:wrench is_anchored place:position frame:orientation grip heading",
    ),
    ("thruster", _ACTUATOR),
    ("propeller", _ACTUATOR),
    ("foil", _ACTUATOR),
    ("ballast", _ACTUATOR),
    ("mooring", f"{_ACTUATOR} tension"),
    ("mooring_end", f"{_ACTUATOR} tension"),
    ("drivetrain", "speed torque sliding sense ratio"),
)


def _renamed(
    old: SavedBody, fields: str, old_prefix: str = "", new_prefix: str = ""
) -> dict[str, np.ndarray]:
    pairs = (each.split(":") for each in fields.split())
    return {new_prefix + pair[-1]: old[old_prefix + pair[0]] for pair in pairs}


def _memories(rows: np.ndarray, forces: Forces) -> dict[str, np.ndarray]:
    """Version 1 has a row for every force of a radiating body, which only `Radiation` wrote to."""
    written = [index for index, row in enumerate(rows) if row.any()]
    hulls = {index: hull for index, (hull, name) in enumerate(forces) if name == "radiation"}
    if len(written) == len(hulls):  # Otherwise some hull was dry, and only a row's place tells whose it is.
        hulls = dict(zip(written, hulls.values(), strict=True))
    return {f"forces.{hulls.get(index, '?')}.radiation.0.memory": rows[index][None] for index in written}


def _from_version_1(old: SavedBody, forces: Forces) -> SavedBody:
    history: dict[str, np.ndarray] = {}
    for table, (group, fields) in _V1_TABLES.items():
        history |= _renamed(old, fields, f"{table}.", f"{group}.")
    history["body.phase"] = np.where(old["row.is_owed"], 2, np.where(old["row.is_engaged"], 1, 0))
    history["body.was_moved"] = np.zeros_like(old["row.is_fresh"])
    history["links.preload"] = np.zeros_like(old["links.motion"])
    for name in (
        "has_motor_command",
        "commanded_velocity",
        "commanded_limit",
        "motor_doubt",
        "motor_preload",
    ):
        history[f"dofs.{name}"] = np.zeros_like(old["axes.rate"])
    # Version 1 knew no young wakes behind plates, so each motion counts as having lasted.
    history["hulls.stroke"] = 1e6 * np.sign(history["hulls.relative_twist"])
    for name, shape in (("has_seal", ()), ("seal_depth", ()), ("counted_cover", (4,))):
        history[f"hulls.{name}"] = np.zeros((len(history["hulls.stroke"]), *shape))
    history |= _memories(old["models.memory"], forces)
    devices = []
    for device in old["devices"]:
        (kind, fields), row = _V1_DEVICES[device["kind"]], device["row"]
        structure = _renamed(row, "kind:kinds shafts") if kind == "drivetrain" else {}
        devices.append(
            {
                "kind": kind,
                "commands": device["commands"],
                "structure": structure,
                "state": _renamed(row, fields),
            }
        )
    return {"history": history, "motors": old["motors"], "devices": devices}


MIGRATIONS: dict[int, Callable[[SavedBody, Forces], SavedBody]] = {1: _from_version_1}
