"""Single stellar populations from FSPS's output files, with nebular emission (Byler et al. 2017)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agndb.fitting.arrays import Floats, interpolation_weights
from agndb.fitting.constants import LYMAN_LIMIT_AA, PLANCK_ERG_S, SPEED_OF_LIGHT_AA_S
from agndb.fitting.templates.sets import STARS

SPECTRA, WAVELENGTHS, NEBULAR_LINES, NEBULAR_CONTINUUM = FILES = STARS.paper_files

SOLAR_LUMINOSITY_ERG_S = 3.839e33
GAS_LOG_METALLICITY = 0.0
GAS_LOG_IONISATION = -2.0
LINE_SIGMA_PIXELS = 2.0  # As in FSPS: wide enough for the grid to carry a line's flux.
LAST_LINE_AA = 1e5  # Pixels beyond are so wide that a line's wing would reach the near infrared.
_LOG_OF_ZERO_FLOOR = 1e-95


@dataclass(frozen=True, eq=False)
class StellarGrid:
    """Single populations of one solar mass formed."""

    wavelength_aa: Floats
    log_age: Floats
    """log10 of years, increasing."""
    luminosity: Floats
    """L_ν in erg/s/Hz, of shape (ages, wavelengths)."""
    surviving_mass: Floats
    """Stars and remnants, in solar masses."""


def read_stellar_grid(paths: dict[str, Path], *, doubled_nebular_lines: bool = False) -> StellarGrid:
    """The table of nebular continuum holds the lines too. FSPS's routine adds the table of lines to it."""
    wavelength_aa = np.loadtxt(paths[WAVELENGTHS], usecols=0)
    rows = _data_lines(paths[SPECTRA])[1:]
    # Pairs of lines, of which every second pair is an isochrone; the others are interpolated.
    log_age, log_mass = np.loadtxt(rows[0::4], usecols=(0, 1), unpack=True)
    stars = np.loadtxt(rows[1::4])

    photons_per_second = ionising_photon_rate(wavelength_aa, stars * SOLAR_LUMINOSITY_ERG_S)
    continuum_aa, continuum = _read_nebular(paths[NEBULAR_CONTINUUM], log_age)
    gas = np.array([np.interp(wavelength_aa, continuum_aa, at_age) for at_age in continuum])
    if doubled_nebular_lines:
        line_aa, lines = _read_nebular(paths[NEBULAR_LINES], log_age)
        gas += lines @ line_profiles(line_aa, wavelength_aa)

    luminosity = (stars + photons_per_second[:, None] * gas) * SOLAR_LUMINOSITY_ERG_S
    return StellarGrid(wavelength_aa, log_age, luminosity, 10**log_mass)


def ionising_photon_rate(wavelength_aa: Floats, luminosity: Floats) -> Floats:
    """Photons a second, for L_ν in erg/s/Hz of shape (..., wavelengths)."""
    ionising = wavelength_aa < LYMAN_LIMIT_AA
    return np.asarray(np.trapezoid(luminosity[..., ionising] / PLANCK_ERG_S, np.log(wavelength_aa[ionising])))


def _data_lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def _read_nebular(path: Path, log_age: Floats) -> tuple[Floats, Floats]:
    """A table's wavelengths, and its emission per ionising photon at each age; none past its last age."""
    wavelengths, *rows = _data_lines(path)
    log_metallicity, age_yr, log_ionisation = np.loadtxt(rows[0::2], unpack=True)
    ours = np.flatnonzero((log_metallicity == GAS_LOG_METALLICITY) & (log_ionisation == GAS_LOG_IONISATION))
    log_emission = np.log(np.loadtxt([rows[2 * index + 1] for index in ours]) + _LOG_OF_ZERO_FLOOR)
    table_log_age = np.log10(age_yr[ours])
    age_weights = interpolation_weights(log_age, table_log_age)
    emission = np.exp(age_weights @ log_emission) * (log_age <= table_log_age[-1])[:, None]
    return np.loadtxt([wavelengths]), emission


def line_profiles(line_aa: Floats, wavelength_aa: Floats) -> Floats:
    """Gaussians on the grid, of shape (lines, wavelengths), whose integrals over frequency are one."""
    pixel = np.searchsorted(wavelength_aa, line_aa).clip(1, len(wavelength_aa) - 1)
    sigma_aa = LINE_SIGMA_PIXELS * (wavelength_aa[pixel] - wavelength_aa[pixel - 1])
    profiles = np.exp(-0.5 * ((wavelength_aa - line_aa[:, None]) / sigma_aa[:, None]) ** 2)
    profiles /= -np.trapezoid(profiles, SPEED_OF_LIGHT_AA_S / wavelength_aa)[:, None]
    return profiles * (line_aa < LAST_LINE_AA)[:, None]
