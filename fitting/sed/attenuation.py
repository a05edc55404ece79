"""The attenuation of starlight, which both models share."""

import numpy as np

from agndb.fitting.arrays import Floats

CALZETTI_R_V = 4.05


def calzetti_optical_depth(wavelength_aa: Floats) -> Floats:
    """τ(λ) / τ_V from Calzetti et al. 2000, Eq. 4, extended beyond its range and clipped at zero."""
    per_micron = 1e4 / wavelength_aa
    red = -1.857 + 1.040 * per_micron
    blue = -2.156 + 1.509 * per_micron - 0.198 * per_micron**2 + 0.011 * per_micron**3
    k = 2.659 * np.where(wavelength_aa >= 6300, red, blue) + CALZETTI_R_V
    return np.maximum(k, 0) / CALZETTI_R_V
