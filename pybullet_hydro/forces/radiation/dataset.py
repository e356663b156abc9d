"""Reads and checks a data set that Capytaine made."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import positive
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.extras import install_command, install_hint

_MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
_FEWEST_FREQUENCIES = 5
_REMAKE = "Make it with BEMSolver.fill_dataset, for one rigid body at rest."


@dataclass(frozen=True)
class Dataset:
    """Capytaine's results, for unit density. Missing motions are zero. Equality is by content."""

    key: str
    frequencies: Floats = field(compare=False)  # Over the root of its gravity.
    masses: Any = field(compare=False)  # A + i B / omega.
    limit: Floats | None = field(compare=False)  # A at infinite frequency.
    motions: Any = field(compare=False)  # Which of the six it has.
    headings: Floats = field(compare=False)
    diffraction: Any = field(compare=False)  # Over gravity, (frequency, heading, 6).
    center: Floats | None = field(compare=False)  # Of its rotations.
    depth: float = field(compare=False)


def read_dataset(given: Any) -> Dataset:
    data = _with_one_case(_opened(given))
    names = [str(name) for name in data["radiating_dof"].values]
    order = [_MOTIONS.index(name.lower()) if name.lower() in _MOTIONS else -1 for name in names]
    if -1 in order or not set(names) <= set(map(str, data["influenced_dof"].values)):
        raise InputError(
            f"Radiation: the dataset's degrees of freedom are {names}; they must be among Surge, Sway, "
            f"Heave, Roll, Pitch and Yaw, each both radiating and influenced. {_REMAKE}"
        )
    data = data.sel(influenced_dof=names)
    omega = data["omega"].values
    limits.DATASET_FREQUENCIES.check("Radiation: the number of the dataset's frequencies", len(omega))
    density = positive("Radiation: the dataset's rho", float(data.get("rho", 1000.0)))
    gravity = positive("Radiation: the dataset's g", float(data.get("g", 9.81)))
    added, damping = np.zeros((2, len(omega), 6, 6))
    for matrix, name in ((added, "added_mass"), (damping, "radiation_damping")):
        values = data[name].transpose("omega", "influenced_dof", "radiating_dof").values / density
        matrix[np.ix_(range(len(omega)), order, order)] = 0.5 * (values + values.swapaxes(1, 2))
    usable = (omega > 0.0) & np.isfinite(omega + (added + damping).sum(axis=(1, 2)))
    if usable.sum() < _FEWEST_FREQUENCIES:
        raise InputError(
            f"Radiation: the dataset has results at {usable.sum()} finite frequencies, and the memory needs "
            f"at least {_FEWEST_FREQUENCIES}. Give twenty or so, from long waves until the damping dies away."
        )
    limit = added[-1] if omega[-1] == np.inf and np.isfinite(added[-1]).all() else None
    masses = added[usable] + 1j * damping[usable] / omega[usable, None, None]
    headings, forces = _diffraction(data.isel(omega=usable), order)
    center = np.ravel(data["rotation_center"].values).astype(float) if "rotation_center" in data else None
    center = center if center is not None and center.shape == (3,) and np.isfinite(center).all() else None
    content = (
        omega[usable] / np.sqrt(gravity),
        masses,
        limit,
        np.isin(range(6), order),
        headings,
        forces / (density * gravity),
        center,
        float(data.get("water_depth", np.inf)),
    )
    digest = hashlib.sha256(
        b"|".join(b"" if each is None else np.asarray(each).tobytes() for each in content)
    )
    return Dataset(digest.hexdigest(), *content)


def _opened(given: Any) -> Any:
    try:
        import xarray
    except ImportError as error:
        raise HydroError(f"Radiation needs xarray to read a dataset. {install_hint('tank')}") from error
    if isinstance(given, str):
        try:
            given = xarray.load_dataset(given)
        except Exception as error:  # Each of xarray's readers has errors of its own.
            raise InputError(
                f'Radiation: cannot read the dataset "{given}": {error!s:.150}. Give a NetCDF '
                "file from capytaine.export_dataset; one in the NetCDF-4 format needs: "
                f"{install_command('netCDF4')}"
            ) from None
    if not isinstance(given, xarray.Dataset):
        raise InputError(f"Radiation: dataset must be an xarray.Dataset or a path, not {given!r:.80}.")
    for name in ("omega", "added_mass", "radiation_damping", "radiating_dof", "influenced_dof"):
        if name not in given.variables:
            raise InputError(f"Radiation: the dataset has no {name}. {_REMAKE}")
    return given


def _with_one_case(data: Any) -> Any:
    """Return the data sorted by omega, with only the dimensions of one body in one water."""
    data = data.expand_dims([name for name in ("radiating_dof", "influenced_dof") if data[name].ndim == 0])
    data = data.assign_coords(
        {name: np.array(data[name].values, str) for name in ("radiating_dof", "influenced_dof")}
    )
    data = data.expand_dims("omega") if data["omega"].ndim == 0 else data
    data = data.swap_dims({data["omega"].dims[0]: "omega"}).drop_duplicates("omega").sortby("omega")
    for name in set(data["added_mass"].dims) - {"omega", "radiating_dof", "influenced_dof"}:
        if data.sizes[name] > 1:
            raise InputError(
                f"Radiation: the dataset has {data.sizes[name]} values of {name}. Choose one, as in "
                f"dataset.isel({name}=0)."
            )
        data = data.isel({name: 0})
    if np.any(data.get("forward_speed", 0.0) != 0.0):
        raise InputError(f"Radiation: the dataset has a forward speed, which is added in the step. {_REMAKE}")
    return data


def _diffraction(data: Any, order: list[int]) -> tuple[Floats, Any]:
    """Return the headings that it has in full, rising from zero, and the force in each."""
    if "diffraction_force" in data:
        force = data["diffraction_force"]
    elif "excitation_force" in data and "Froude_Krylov_force" in data:
        force = data["excitation_force"] - data["Froude_Krylov_force"]
    else:
        return np.zeros(0), np.zeros((data.sizes["omega"], 0, 6), complex)
    if "complex" in force.dims:  # As NetCDF stores them.
        force = force.sel(complex="re") + 1j * force.sel(complex="im")
    force = force if "wave_direction" in force.dims else force.expand_dims("wave_direction")
    values = force.transpose("omega", "wave_direction", "influenced_dof").values
    known = np.isfinite(values).all(axis=(0, 2))
    headings, first = np.unique(
        (force["wave_direction"].values[known] % (2.0 * np.pi)).round(9), return_index=True
    )
    forces = np.zeros((len(values), len(headings), 6), complex)
    forces[..., order] = values[:, known][:, first]
    return headings, forces
