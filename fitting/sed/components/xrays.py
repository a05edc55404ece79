"""X-ray fluxes: a corona that follows the disc, behind gas of unknown column, and the host's binaries."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import SPEED_OF_LIGHT_AA_S, UJY_PER_CGS
from agndb.fitting.sampling.interpolation import multilinear
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.channels import GRID_AA
from agndb.fitting.sed.components.base import LOG_L_NU_UNIT, Point, Scene, exp10, log_dilution
from agndb.fitting.sed.components.disc import log_continuum_ratio
from agndb.fitting.sed.priors import Parameter, flat, normal
from agndb.fitting.sed.records import ObservedBand, XrayFlux
from agndb.fitting.templates.panchromatic import XrayAbsorption

BANDS_KEV = {"xray_soft": (0.5, 2.0), "xray_hard": (2.0, 10.0)}
HZ_PER_KEV = 2.417989242e17
ASSUMED_ERROR, MODEL_ERROR = 0.3, 0.15  # As shares of the flux. A catalogue's flux assumes some spectrum.
CORONA_SLOPE, CORONA_INTERCEPT = 0.760, 3.508  # log L_ν at 2 keV from that at 2500 Å (Lusso et al. 2010).
SCATTERED_SHARE = 0.015
THOMSON_CM2 = 1.2 * 6.652e-25  # Per hydrogen atom.
# Binaries' log L(2–10 keV) per M☉ and per M☉/yr, and their powers of 1 + z (Lehmer et al. 2016).
PER_MASS, PER_SFR = (29.37, 2.03), (39.28, 1.31)
_PHOTON_INDICES, _LOG_COLUMNS = np.linspace(1.0, 3.0, 11), np.linspace(19.0, 25.0, 61)

PARAMETERS = (
    Parameter(
        "log_corona", "log10 of the 2 keV luminosity over the usual for the disc", normal(0, 0.37), (-3, 3)
    ),
    Parameter("photon_index", "Photon index of the corona, before absorption", normal(1.9, 0.17), (1.0, 3.0)),
    Parameter("log_n_h", "log10 of the absorbing column of hydrogen", flat(20, 24.5), (19, 25), "dex(cm-2)"),
)


class Xrays:
    response = np.zeros((0, len(GRID_AA)))

    def __init__(
        self, fluxes: Sequence[XrayFlux | None], absorption: XrayAbsorption, parameters: tuple[Parameter, ...]
    ) -> None:
        given = {name: flux for name, flux in zip(BANDS_KEV, fluxes, strict=True) if flux}
        self.parameters, self._absorption = parameters, absorption
        self.bands = [_band(name, flux) for name, flux in given.items()]
        self._edges_kev = np.array([BANDS_KEV[name] for name in given])

    def predict(self, point: Point, scene: Scene, _light: Mapping[str, Values]) -> tuple[Values, Values]:
        """As the mean flux density over each band."""
        log_l2500 = point["log_l3000"] + log_continuum_ratio(2500.0, point["disc_slope"])
        log_l_2kev = CORONA_SLOPE * (log_l2500 - math.log10(SPEED_OF_LIGHT_AA_S / 2500)) + CORONA_INTERCEPT
        dilution = log_dilution(scene.z, point["log_distance"]) - LOG_L_NU_UNIT
        positions = [
            (point[name] - nodes[0]) / (nodes[1] - nodes[0])
            for name, nodes in (("photon_index", _PHOTON_INDICES), ("log_n_h", _LOG_COLUMNS))
        ]
        log_shape = multilinear(self._log_shapes(scene.z), positions)
        corona = exp10(log_l_2kev + point["log_corona"] + dilution + log_shape)

        per_mass, per_sfr = (
            10 ** (log - PER_MASS[0]) * (1 + scene.z) ** power for log, power in (PER_MASS, PER_SFR)
        )
        # Their photon index is 2, so L_ν is L(2–10 keV) / (ν ln 5).
        mean_per_hz = (
            np.diff(np.log(self._edges_kev)) / np.diff(self._edges_kev) / (HZ_PER_KEV * (1 + scene.z))
        )
        log_binaries = point["log_mass"] + PER_MASS[0] + dilution + np.log10(mean_per_hz / math.log(5))
        flux = corona + exp10(log_binaries) * (per_mass + per_sfr * scene.specific_sfr)
        return flux, MODEL_ERROR * flux

    def _log_shapes(self, z: float) -> Floats:
        """log10 of each band's mean L_ν over the unabsorbed one at 2 keV: (bands, indices, columns)."""
        rest_kev = np.linspace(self._edges_kev[:, 0], self._edges_kev[:, 1], 60, axis=1) * (1 + z)
        cross_section = np.interp(rest_kev, self._absorption.energy_kev, self._absorption.cross_section_cm2)
        depths = np.multiply.outer(cross_section + THOMSON_CM2, 10**_LOG_COLUMNS)
        spectra = (rest_kev[:, None] / 2) ** (1 - _PHOTON_INDICES[:, None])
        return np.log10(spectra @ (np.exp(-depths) + SCATTERED_SHARE) / rest_kev.shape[1])


def _band(name: str, measured: XrayFlux) -> ObservedBand:
    low_kev, high_kev = BANDS_KEV[name]
    to_ujy = UJY_PER_CGS / (HZ_PER_KEV * (high_kev - low_kev))
    error = measured.error or ASSUMED_ERROR * measured.flux
    wavelength_aa = SPEED_OF_LIGHT_AA_S / (HZ_PER_KEV * math.sqrt(low_kev * high_kev))
    # Compared in its logarithm, a detection cannot be written off as three sigmas above nothing.
    usage = "upper_limit" if measured.is_limit else "magnitude" if measured.flux > 2 * error else "flux"
    return ObservedBand(name, usage, wavelength_aa, measured.flux * to_ujy, error * to_ujy)
