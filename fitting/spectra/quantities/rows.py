"""What is stored of a line and of a continuum, and whether a spectrum covers them."""

import math
from dataclasses import dataclass

from agndb.fitting.spectra.quantities.profiles import DISPERSION, FWHM, MEDIAN, PEAK, SHIFT, W80
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum, around
from agndb.fitting.spectra.quantities.solutions import Profile
from agndb.fitting.spectra.quantities.windows import FittedLine

REACH_KM_S = {"broad": 4000.0, "narrow": 800.0, "iron": 0.0, "continuum": 1200.0}


@dataclass
class Line:
    """A row of `measured_lines`."""

    line: str
    kind: str
    wavelength_aa: float
    status: str
    is_host_subtracted: bool | None = None
    chi2_reduced: float = math.nan
    flux_limit: float = math.nan
    flux: float = math.nan
    flux_err: float = math.nan
    equivalent_width_aa: float = math.nan
    observed_fwhm_km_s: float = math.nan
    observed_fwhm_err_km_s: float = math.nan
    shift_km_s: float = math.nan
    shift_err_km_s: float = math.nan
    peak_shift_km_s: float = math.nan
    peak_shift_err_km_s: float = math.nan
    median_shift_km_s: float = math.nan
    median_shift_err_km_s: float = math.nan
    observed_dispersion_km_s: float = math.nan
    observed_dispersion_err_km_s: float = math.nan
    observed_w80_km_s: float = math.nan
    observed_w80_err_km_s: float = math.nan
    n_gaussians: int | None = None
    wing_share: float = math.nan
    wing_shift_km_s: float = math.nan
    wing_fwhm_km_s: float = math.nan
    absorbed_share: float = math.nan

    def take(self, profile: Profile) -> None:
        pairs = list(zip(*profile, strict=True))
        self.observed_fwhm_km_s, self.observed_fwhm_err_km_s = pairs[FWHM]
        self.shift_km_s, self.shift_err_km_s = pairs[SHIFT]
        self.peak_shift_km_s, self.peak_shift_err_km_s = pairs[PEAK]
        self.median_shift_km_s, self.median_shift_err_km_s = pairs[MEDIAN]
        self.observed_dispersion_km_s, self.observed_dispersion_err_km_s = pairs[DISPERSION]
        self.observed_w80_km_s, self.observed_w80_err_km_s = pairs[W80]


@dataclass(frozen=True)
class Continuum:
    """A row of `measured_continua`."""

    rest_aa: int
    status: str
    is_host_subtracted: bool | None = None
    agn_flux: float = math.nan
    agn_flux_err: float = math.nan
    total_flux: float = math.nan
    total_flux_err: float = math.nan


def absent(line: FittedLine, status: str) -> Line:
    return Line(line.listed.name, line.listed.kind, line.listed.centre_aa, status)


def line_coverage(spectrum: DecomposedSpectrum, line: FittedLine) -> str:
    wavelength_aa, reach_km_s = line.listed.wavelength_aa, REACH_KM_S[line.listed.kind]
    return spectrum.coverage(
        around(min(wavelength_aa), reach_km_s)[0], around(max(wavelength_aa), reach_km_s)[1]
    )


def continuum_coverage(spectrum: DecomposedSpectrum, rest_aa: int) -> str:
    return spectrum.coverage(*around(rest_aa, REACH_KM_S["continuum"]))
