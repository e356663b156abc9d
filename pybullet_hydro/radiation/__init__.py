"""Prepares a hull for `Radiation`: its equilibrium, its panels, their solution and the tables of the step.

**Which waterline**

- A free body: at the stable equilibrium that it reaches from its pose at the first step.
- On a carriage, or on joints from a fixed base: settled in the motions that are free, and as it is in the
  others.
- `Radiation(waterline=z)`: upright, with the surface at that z of the link frame. Use it if a line, a
  constraint, ballast or a cargo sets the draft.
- Several hulls fixed together: as one, so that each meets the other's waves.
- Hulls with joints between them: each alone. One that is under water, or has under 3% of the waterplane,
  keeps `WaveDamping`.
- It cannot float: not at all: one warning, and the default models.

The depth is that of the `Waves`, or else the floor of the water's `bounds`; over five times the hull's size
counts as deep. A new mass, density, depth or carriage finds the equilibrium again, and a draft that differs
by over 1% is a new solve. New waves or currents cost nothing.

**Your own data set**

`Radiation(dataset=...)` takes the `xarray.Dataset` of `BEMSolver.fill_dataset`, or the path of one that
`capytaine.export_dataset` wrote as NetCDF. It needs `added_mass` and `radiation_damping` at five frequencies
or more, for one body at rest.

- Its axes are the link frame's, with z = 0 at the surface: the equilibrium's, or `waterline`.
- Rotations are about its `rotation_center`, or with none about the centre of mass.
- Motions that it lacks keep the mesh's added mass, and have no memory. Density and gravity are rescaled to
  the world's.
- `diffraction_force` is used within 45° of each heading, and mirrored if the hull is symmetric. Elsewhere the
  memory's action on the relative motion stands in for it.
- It brings no drift force.

**Method**

The solve. The wet hull is remeshed in 360 to 560 triangles, using its planes of symmetry, with a lid against
irregular frequencies. Green's identity is solved on Capytaine's influence matrices at 28 frequencies, up to a
wavelength of five panels, and at up to 24 more where water resonates between hulls.

Memory. Added mass and damping at all frequencies are fitted by up to 28 damped oscillators, under the
constraint that no motion at any frequency gains energy. The step advances them by the trapezoidal rule, so
its cost is constant. `save`, `restore` and `reset` include them. After a reset the hull counts as having
always moved so.

Nothing is counted twice. The engine already integrates the undisturbed wave pressure over the wet hull, and
carries an added mass on the motion relative to the water. `Radiation` corrects that mass to the solution's at
infinite frequency, and its memory acts on the same relative motion. Together they are the diffraction of long
waves. A table by frequency, heading and frequency of encounter holds the remainder, from Haskind's relation,
and each wave component adds its own. In a report the corrected mass is in `added_mass`, and the rest in
`radiation`. Your own `added_mass` matrix, or `None`, is left as it is.

Forward speed. The terms are those of strip theory (Salvesen, Tuck and Faltinsen, 1970) on the
three-dimensional coefficients. Heave and pitch also have the memory's convection along the hull, to second
order in the speed; the first order is Ogilvie and Tuck's (1969). The vertical lift of `PressureSuction` is
kept only as far as the hull has a transom.

Mean drift is from the momentum of the far field, for the hull's linear motion in those freedoms that it has,
less what the engine's own pressure gives. In a random sea it varies slowly, by Newman's approximation.

Fading. The memory is driven and felt in proportion to the present waterplane's area. Between these limits all
of `Radiation` gives way to `WaveDamping`:

- Wet volume, or waterplane, over that at rest: in full at 0.5, and gone at 0.
- Wet volume, when pressed under: in full at 2.5, and gone at 5.
- Tilt from the equilibrium, against the local surface: in full at 25°, and gone at 60°.
- Froude number: in full at 0.55, and gone at 0.9.

Drift assumes 3% of critical damping in roll and pitch, and is less sure at their resonances. Waves shorter
than five panels keep only the relative motion's diffraction. A body with several stable attitudes has the
solution only near the first.
"""
