"""From a source's photometry to the bands of the likelihood."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sed import records
from agndb.fitting.sed.records import ObservedBand, Source
from agndb.fitting.sed.settings import SedSettings

HOST_BAND = "spectrum"
HOST_WINDOW_AA = np.array([4160.0, 4210.0])
USELESS_ERROR = 1e5
"""A band says nothing if its error is this many times the source's brightest detection."""
VARIABILITY_REFERENCE_AA, VARIABILITY_SLOPE = 4000.0, -0.479  # MacLeod et al. 2010
FRACTION_PER_MAG = math.log(10) / 2.5


@dataclass(frozen=True, eq=False)
class Observations:
    bands: list[ObservedBand]
    """Those that are used come first, in the order of `filters`."""
    filters: list[Filter]
    epochs: list[str]
    variability_mag: float

    @classmethod
    def of(
        cls, source: Source, z: float | None, filters: Mapping[str, Filter], settings: SedSettings
    ) -> "Observations":
        """`z`, the source's likeliest redshift, decides which bands are within the model."""
        detections = (
            np.where(source.flux_ujy > 2 * source.flux_err_ujy, source.flux_ujy, 0) * ~source.is_limit
        )
        useless_ujy = USELESS_ERROR * np.nanmax(detections, initial=0) or math.inf
        bands = [
            _band(source, index, filters[name], z, settings, useless_ujy)
            for index, name in enumerate(source.bands)
        ]
        chosen = {band: f"#{number}" for number, epoch in enumerate(settings.epochs) for band in epoch}
        epoch_of = {name: chosen.get(name, survey_of(name)) for name in source.bands}
        used = sorted(
            (band for band in bands if band.is_used), key=lambda band: (epoch_of[band.name], band.name)
        )
        return cls(
            used + [band for band in bands if not band.is_used],
            [filters[band.name] for band in used],
            [epoch_of[band.name] for band in used],
            settings.variability_mag,
        )

    @property
    def used(self) -> list[ObservedBand]:
        return self.bands[: len(self.filters)]


def survey_of(band: str) -> str:
    return band.partition("_")[0]


def disc_variability(rest_aa: Floats, variability_mag: float) -> Floats:
    """The disc's standard deviation between epochs, as a fraction of its flux."""
    return FRACTION_PER_MAG * variability_mag * (rest_aa / VARIABILITY_REFERENCE_AA) ** VARIABILITY_SLOPE


def _band(
    source: Source, index: int, curve: Filter, z: float | None, settings: SedSettings, useless_ujy: float
) -> ObservedBand:
    flux, error = float(source.flux_ujy[index]), float(source.flux_err_ujy[index])
    if not (math.isfinite(flux) and 0 < error < math.inf):
        usage = records.BAD_VALUE
    elif error > useless_ujy:
        usage = records.NO_INFORMATION
    elif (
        z
        and not settings.rest_range_aa[0]
        <= curve.effective_wavelength_aa / (1 + z)
        <= settings.rest_range_aa[1]
    ):
        usage = records.OUTSIDE_MODEL
    elif source.is_limit[index]:
        usage = "upper_limit"
    else:  # A flux that is not positive has no magnitude, but is still a measurement.
        usage = settings.likelihood if flux > 0 else "flux"
    sigma = max(error, settings.error_floor * abs(flux))
    return ObservedBand(source.bands[index], usage, curve.effective_wavelength_aa, flux, sigma)
