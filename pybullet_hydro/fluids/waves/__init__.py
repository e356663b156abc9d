"""Linear waves: their spectra, and the kernels that sum them.

**The linear fields**

The elevation η is the sum of `a cos θ`. The other fields are taken at a height ζ, with
`C = cosh k(ζ + h) / cosh kh` and `S = sinh k(ζ + h) / cosh kh`. In deep water both are `exp kζ`. A head is a
pressure in excess of still water's, over rho g.

::

    H = Σ a C cos θ   the linear head; H' = Σ k a S cos θ is its derivative in depth
    ξ = Σ a S cos θ / tanh kh            how far the water there has risen
    u = Σ ω a / tanh kh · C cos θ        along each component
    w = Σ ω a / tanh kh · S sin θ

**At depth: a potential flow**

Here ζ is the height over the still level, and the velocity u is the gradient of a potential. Bernoulli's
equation gives its pressure with no approximation, for any sum of waves.

::

    head = H - |u|² / 2g
    acceleration = -g ∇H + (u · ∇) u

While a ramp scales the potential by G(t), the pressure also speeds the water up: in H, `G cos θ` becomes
`G cos θ - G' sin θ / ω`.

**At the surface: stretched**

That flow does not end at the linear surface, and under a crest it overstates short waves exponentially. So
there the fields are taken at Wheeler's `ζ = (z - level - η) h / (h + η)`, which is zero at the surface.

::

    head = H + (η (1 + ζ / h) - ξ) H'
    u   += Σ ω a / tanh kh · k a S (1 + ζ / h) / 2

- The head equals η at the surface, so the whole pressure there is zero.
- Stretching alone gives a false mean pressure. The head's second term replaces it with the true second-order
  mean, `-rho <w²>`.
- The steady term in u cancels the false mean flow of stretching, so particles move at Stokes' drift.
- The acceleration is `-g` times the head's gradient; horizontally, that of H alone.

**Between them**

A share s of the stretching applies: ζ is shifted by `s η`, the stretched flow's extra terms count s times,
and those of Bernoulli and the ramp 1 - s times. s falls smoothly from 1 at the surface to 0 at a depth of Hs
/ 4, the surface's standard deviation. Under a crest higher than 2 / k of the shortest wave, that depth counts
from 2 / k.

A point has its own s. A hull takes that of its least covered vertex for all its patches, so a float is wholly
in the stretched flow.

For a submerged hull, the velocity's mean ū and the mean of `(u · ∇) u` come from eight Gauss points.
Bernoulli's term is then `|u|² - β |u - ū|²`, with `β = 1 / (1 + (k r)²)` for the hull's radius r and the
shortest wave that matters. So a hull that spans the waves feels their whole mean suction toward the surface,
and a small one moves as a particle does.

A ramp shorter than two periods leaves the water itself displaced, by up to the radius of its orbit.
"""
