"""The user's own results from Capytaine."""

import numpy as np
import pytest
from afloat import BARGE, barge, capytaine_results, wave_load, waves
from rig import harmonic

import pybullet_hydro as hydro

OMEGAS, PIVOT = np.linspace(0.8, 7.4, 12), (0.3, 0.0, 0.1)


@pytest.fixture(scope="module")
def results():
    return capytaine_results([(BARGE, 0)], PIVOT, OMEGAS, [0.0, np.pi / 4], panel=0.2)


def heave_coefficients(basin, body, omega):
    """Return A + i B / omega of a barge whose stiffness is rho g S."""
    carriage, times = basin.sim.hold(body), basin.dt * np.arange(1501)
    heights, pulls = 0.002 * np.sin(omega * times), []
    for speed in np.diff(heights) / basin.dt:
        carriage.velocity = (0, 0, speed)
        basin.run(basin.dt)
        pulls.append(carriage.force[2])
    pull, height = harmonic(times[900:-1], np.column_stack([pulls, heights[:-1]])[900:], 2 * np.pi / omega)
    return (9810.0 * 2.0 - pull / height) / omega**2 - 500.0


def test_its_coefficients_are_followed_and_not_the_meshs(tank, results):
    doubled = (
        results.sel(radiating_dof="Heave", influenced_dof="Heave")[["added_mass", "radiation_damping"]] * 2
    )
    basin, wanted = tank(), doubled.isel(omega=5)
    ours = heave_coefficients(basin, barge(basin, forces=[hydro.Radiation(dataset=doubled)]), OMEGAS[5])
    assert ours.real == pytest.approx(wanted["added_mass"].item(), rel=0.02)
    assert ours.imag * OMEGAS[5] == pytest.approx(wanted["radiation_damping"].item(), rel=0.03)


def test_a_file_gives_the_wave_force_about_its_own_pivot_and_on_either_side(tank, results, tmp_path):
    import capytaine

    capytaine.export_dataset(tmp_path / "barge.nc", results)
    basin = tank(hydro.Water(waves(OMEGAS[7], -np.pi / 4)))
    body = barge(basin, forces=[hydro.Radiation(dataset=tmp_path / "barge.nc")])
    force, torque = wave_load(basin, body, OMEGAS[7])[0].reshape(2, 3)
    ours = np.append(force, torque + np.cross(basin.position(body) - PIVOT, force))
    theirs = results["excitation_force"].isel(omega=7, wave_direction=1).values.ravel() * (
        1,
        -1,
        1,
        -1,
        1,
        -1,
    )
    assert np.linalg.norm(ours - theirs) < 0.03 * np.linalg.norm(theirs)


def test_equal_data_sets_make_equal_settings(results):
    assert hydro.Radiation(dataset=results) == hydro.Radiation(dataset=results.copy(deep=True))
    assert hydro.Radiation(dataset=results) != hydro.Radiation(dataset=results.isel(omega=slice(1, None)))


def test_negative_damping_is_warned_of_and_gains_no_energy(tank, results):
    basin = tank()
    wrong = results.assign(radiation_damping=-3 * results["radiation_damping"])
    body = barge(basin, (0, 0, 0.05), forces=[hydro.Radiation(dataset=wrong)])
    with pytest.warns(hydro.HydroWarning, match="negative damping"):
        heights = basin.run(10.0, lambda: basin.position(body)[2] + 0.05)
    assert np.abs(heights).max() < 0.0501


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: 3.0, "xarray.Dataset or a path"),
        (lambda data: "nowhere.nc", "cannot read"),
        (lambda data: data.drop_vars("added_mass"), "has no added_mass"),
        (lambda data: data.isel(omega=[0, 1]), "at 2 finite frequencies"),
        (lambda data: data.assign_coords(radiating_dof=list("abcdef")), "must be among Surge"),
        (lambda data: data.drop_vars("rho").expand_dims(rho=[1000.0, 1025.0]), "2 values of rho"),
        (lambda data: data.assign_coords(forward_speed=1.0), "forward speed"),
    ],
)
def test_a_data_set_that_cannot_serve_is_refused_at_once(results, spoil, message):
    with pytest.raises(hydro.HydroError, match=message):
        hydro.Radiation(dataset=spoil(results))
