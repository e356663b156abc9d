"""Linear waves: their spectra, and the kernels that sum them."""
