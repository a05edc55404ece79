"""The disc's continuum in Temple, Hewett & Banerji 2021, which both models share."""

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import SPEED_OF_LIGHT_AA_S

DISC_REFERENCE_AA = 3000.0
LYMAN_BREAK_AA, OPTICAL_BREAK_AA = 1200.0, 3880.0
FAR_UV_SLOPE, UV_SLOPE, OPTICAL_SLOPE = 1.349, 0.349, -0.593  # f_ν ∝ λ^slope
BOLOMETRIC_CORRECTION = 5.15
"""L_bol / L3000 (Richards et al. 2006, as used by Shen et al. 2011)."""


def disc_continuum(wavelength_aa: Floats) -> Floats:
    """L_ν in erg/s/Hz, unreddened, for λL_λ(3000 Å) = 1 erg/s."""
    middle_aa = np.clip(wavelength_aa, LYMAN_BREAK_AA, OPTICAL_BREAK_AA)
    outer_slope = np.where(wavelength_aa < LYMAN_BREAK_AA, FAR_UV_SLOPE, OPTICAL_SLOPE)
    shape = (middle_aa / DISC_REFERENCE_AA) ** UV_SLOPE * (wavelength_aa / middle_aa) ** outer_slope
    return shape * DISC_REFERENCE_AA / SPEED_OF_LIGHT_AA_S
