"""Quasars and hosts with known lines, written in wavelength and without the fit's own code."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from agndb.fitting.spectra.quantities import starlight as stars
from agndb.fitting.spectra.quantities.line_list import read_line_list
from agndb.fitting.spectra.quantities.measure import Measurer
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum
from agndb.fitting.spectra.quantities.windows import IRON_FILE

C_KM_S = 299792.458
REST_AA = 10 ** np.arange(np.log10(2600), np.log10(7100), 1e-4)
BROAD = {"mgii": (2799.94, 500), "hbeta": (4862.68, 350), "halpha": (6564.61, 1100)}
"""Wavelength, and integral over rest wavelength."""
ULTRAVIOLET_AA = 10 ** np.arange(np.log10(1250), np.log10(3100), 1e-4)
NARROW = {4862.68: 0.1, 4960.3: 1 / 2.98, 5008.24: 1, 6549.86: 0.1, 6564.61: 0.3, 6585.27: 0.296}
NARROW |= {6718.29: 0.1, 6732.67: 0.1}


def gaussian(rest_aa, centre_aa, sigma_km_s, shift_km_s=0):
    sigma_aa = centre_aa * sigma_km_s / C_KM_S
    offset_aa = rest_aa - centre_aa * (1 + shift_km_s / C_KM_S)
    return np.exp(-0.5 * (offset_aa / sigma_aa) ** 2) / sigma_aa / np.sqrt(2 * np.pi)


@dataclass(frozen=True)
class Quasar:
    broad: tuple = ((0.6, 0, 1300), (0.4, 300, 3000))
    """Each Gaussian's share, shift and σ."""
    oiii: float = 100.0
    iron: float = 250.0

    def continuum(self, rest_aa):
        return 5 * (rest_aa / 5100) ** -1.5

    def profile(self, rest_aa, centre_aa):
        return sum(share * gaussian(rest_aa, centre_aa, sigma, shift) for share, shift, sigma in self.broad)

    @property
    def fwhm_km_s(self):
        velocity_km_s = np.arange(-20000.0, 20000)
        profile = self.profile(5000 * (1 + velocity_km_s / C_KM_S), 5000)
        return np.ptp(velocity_km_s[profile > profile.max() / 2])

    def flux(self, rest_aa):
        total = self.continuum(rest_aa)
        for centre_aa, area in BROAD.values():
            total = total + area * self.profile(rest_aa, centre_aa)
        for centre_aa, ratio in NARROW.items():
            shape = 0.7 * gaussian(rest_aa, centre_aa, 140) + 0.3 * gaussian(rest_aa, centre_aa, 380, -150)
            total += self.oiii * ratio * shape
        for centre_aa, strength in np.loadtxt(IRON_FILE, delimiter=",", skiprows=1):
            total += self.iron * strength * centre_aa / 4560 * gaussian(rest_aa, centre_aa, 1100)
        return total


def galaxy(rest_aa, sigma_km_s=120, shift_km_s=0, gas_km_s=100, youth=0, **areas):
    """Starlight with narrow lines, whose integrals over rest wavelength are given by name."""
    tied = {
        "halpha_narrow": {6564.61: 1},
        "hbeta_narrow": {4862.68: 1},
        "oiii": {5008.24: 1, 4960.3: 1 / 2.98},
        "nii": {6585.27: 1, 6549.86: 1 / 2.96},
        "sii": {6718.29: 0.57, 6732.67: 0.43},
        "oi": {6302.05: 1, 6365.54: 1 / 3},
        "oii": {3727.09: 0.45, 3729.88: 0.55},
        "neiii": {3869.86: 1},
    }
    flux = starlight(rest_aa, sigma_km_s, shift_km_s, youth)
    for name, area in areas.items():
        for centre_aa, share in tied[name].items():
            flux = flux + area * share * gaussian(rest_aa, centre_aa, gas_km_s, shift_km_s)
    return flux


def measure(spectrum, additions=""):
    return _measurer(additions).measure(spectrum)


def lines_of(spectrum, additions=""):
    return {line.line: line for line in measure(spectrum, additions).lines}


@functools.cache
def _measurer(additions):
    return Measurer(read_line_list(additions))


def observed(flux, snr, seed=None, *, rest_aa=REST_AA, z=0.0, agn=np.nan, host=np.nan, **fraction):
    """With a seed, noise is added."""
    error = np.full_like(rest_aa, np.median(flux) / snr)
    noise = 0 if seed is None else np.random.default_rng(seed).normal(0, error)
    agn, host = (np.broadcast_to(each, rest_aa.shape) for each in (agn, host))
    return DecomposedSpectrum(rest_aa, flux + noise, error, agn, host, z, **fraction)


def starlight(rest_aa, sigma_km_s, shift_km_s=0, youth=0):
    """The mean population, broadened in pixels rather than by a Fourier transform, and tilted.

    `youth` deepens the Balmer absorption, in standard deviations of the first component.
    """
    grid_aa, modes = np.exp(stars.template_places_km_s() / C_KM_S), np.load(stars.STARS_FILE).astype(float)
    lines = modes[0] - youth * np.sign(np.interp(4862.7, grid_aa, modes[1])) * modes[1]
    blur_km_s = np.sqrt(sigma_km_s**2 - stars.TEMPLATE_SIGMA_KM_S**2)
    lines = gaussian_filter1d(lines, blur_km_s / stars.TEMPLATE_STEP_KM_S)
    return (
        5
        * (1 + np.interp(rest_aa, grid_aa * (1 + shift_km_s / C_KM_S), lines, 0, 0))
        * (rest_aa / 5000) ** 0.5
    )
