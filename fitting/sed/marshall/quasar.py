"""The AGN: the disc, lines and hot dust of Temple, Hewett & Banerji 2021."""

import numpy as np
from numpy.typing import ArrayLike

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import PLANCK_C_OVER_BOLTZMANN_AA_K, SPEED_OF_LIGHT_AA_S
from agndb.fitting.sed.continuum import disc_continuum
from agndb.fitting.templates.t21 import QuasarTemplate

DUST_REFERENCE_AA = 3e4
DUST_TEMPERATURE_K = 1236.0

# Where extrapolating the line templates would dig troughs: beside Lyα, and around [O III].
NO_ABSORPTION_AA = ((1150.0, 1200.0), (4930.0, 5030.0))


def line_factor(template: QuasarTemplate, emline_type: ArrayLike) -> Floats:
    """(Continuum + lines) / continuum, with shape (..., wavelengths)."""
    emline_type = np.asarray(emline_type, dtype=float)[..., None]
    extreme = np.where(emline_type >= 0, template.high_equivalent_width_lines, template.high_blueshift_lines)
    lines = template.average_lines + np.abs(emline_type) * (extreme - template.average_lines)
    lowest = np.full(len(template.wavelength_aa), -1.0)
    for start_aa, end_aa in NO_ABSORPTION_AA:
        lowest[(template.wavelength_aa > start_aa) & (template.wavelength_aa < end_aa)] = 0
    return 1 + np.maximum(lines, lowest)


def reddening_factor(template: QuasarTemplate, ebv: ArrayLike) -> Floats:
    """The fraction of light that gets through, with shape (..., wavelengths)."""
    return 10 ** (-0.4 * np.multiply.outer(ebv, template.extinction_per_ebv))


def disc_luminosity(template: QuasarTemplate, ebv: ArrayLike, emline_type: ArrayLike) -> Floats:
    """L_ν of disc and lines in erg/s/Hz, for an unreddened continuum of λL_λ(3000 Å) = 1 erg/s."""
    continuum = disc_continuum(template.wavelength_aa)
    return continuum * line_factor(template, emline_type) * reddening_factor(template, ebv)


def hot_dust_luminosity(wavelength_aa: Floats) -> Floats:
    """L_ν in erg/s/Hz, for λL_λ(3 µm) = 1 erg/s."""

    def black_body(at_aa: Floats | float) -> Floats:
        return 1 / (at_aa**3 * np.expm1(PLANCK_C_OVER_BOLTZMANN_AA_K / (DUST_TEMPERATURE_K * at_aa)))

    return black_body(wavelength_aa) / black_body(DUST_REFERENCE_AA) * DUST_REFERENCE_AA / SPEED_OF_LIGHT_AA_S
