"""From a source's bands, and its spectrum's host fraction, to the terms of this model's likelihood."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sed import records
from agndb.fitting.sed.marshall.likelihood import FLUX, TERMS, Measurements
from agndb.fitting.sed.observations import HOST_BAND, HOST_WINDOW_AA, Observations, disc_variability
from agndb.fitting.sed.records import ObservedBand, Source
from agndb.fitting.sed.settings import SedSettings

HIGHEST_HOST_FRACTION = 0.999


@dataclass(frozen=True, eq=False)
class LinearObservations(Observations):
    """Here a host fraction is one more band."""

    factors: Floats
    """Of shape (bands, 2): what each multiplies the host's flux by, and the AGN's."""

    @classmethod
    def of(
        cls, source: Source, z: float | None, filters: Mapping[str, Filter], settings: SedSettings
    ) -> "LinearObservations":
        plain = Observations.of(source, z, filters, settings)
        bands, curves, epochs = list(plain.bands), list(plain.filters), list(plain.epochs)
        factors = [(1.0, 1.0)] * len(curves)
        if z and (balance := _host_balance(source, z, plain.used, settings)):
            bands.insert(len(curves), balance[0])
            factors.append(balance[1])
            curves.append(Filter(HOST_BAND, HOST_WINDOW_AA * (1 + z), np.ones(2)))
            epochs.append("#")
        return cls(bands, curves, epochs, settings.variability_mag, np.array(factors))

    def measurements(self, z: float) -> Measurements:
        flux, sigma, observed_aa = np.array(
            [(b.flux_ujy, b.sigma_ujy, b.wavelength_aa) for b in self.used]
        ).T.copy()
        terms = [TERMS.index(band.usage) if band.usage in TERMS else FLUX for band in self.used]
        return Measurements.of(
            flux, sigma, terms, disc_variability(observed_aa / (1 + z), self.variability_mag), self.epochs
        )


def _host_balance(
    source: Source, z: float, used: list[ObservedBand], settings: SedSettings
) -> tuple[ObservedBand, tuple[float, float]] | None:
    """A spectrum's host fraction F says that (1 − F) · share · host − F · AGN is zero in its window.

    That is linear in the amplitudes, like any band. Also returns the two components' factors.
    """
    window_aa = float(HOST_WINDOW_AA.mean() * (1 + z))
    detected = sorted(
        (b.wavelength_aa, b.flux_ujy)
        for b in used
        if b.usage != "upper_limit" and b.flux_ujy > 3 * b.sigma_ujy
    )
    if source.host_fraction is None or not (detected and detected[0][0] < window_aa < detected[-1][0]):
        return None
    # The photometry's total in the window sets only the size of the error.
    log_aa, log_flux = np.log(detected).T
    total_ujy = math.exp(np.interp(math.log(window_aa), log_aa, log_flux))
    (fraction, fraction_err), share = source.host_fraction, settings.fibre_host_share
    fraction = min(fraction, HIGHEST_HOST_FRACTION)
    physical = max(fraction, 0.0)
    in_fibre_ujy = total_ujy * share / (physical + share * (1 - physical))
    loss_err = physical * (1 - physical) * math.log(10) * settings.fibre_host_share_err_dex
    band = ObservedBand(
        HOST_BAND, records.HOST_BALANCE, window_aa, 0.0, in_fibre_ujy * math.hypot(fraction_err, loss_err)
    )
    return band, (share * (1 - fraction), -fraction)
