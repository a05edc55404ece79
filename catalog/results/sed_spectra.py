"""A real spectrum beside the SED fit of the same object."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from agndb.fitting.arrays import Floats
from agndb.fitting.constants import SPEED_OF_LIGHT_AA_S, UJY_PER_CGS
from agndb.fitting.spectra.photometry import FLUX_UNIT_CGS
from agndb.ingest.bands import Band, load_band
from agndb.ingest.extinction import extinction_mag
from agndb.results.sed import StoredFit
from agndb.results.spectra.pixels import read_pixels


@dataclass(frozen=True, eq=False)
class SpectrumOverFit:
    """Fluxes are in 1e-17 erg/s/cm²/Å, without Galactic extinction, and NaN at bad pixels."""

    rest_aa: Floats
    flux: Floats
    error: Floats
    best: dict[str, Floats]
    """The best fit's components."""
    draws: Floats
    """Shape (draws, pixels)."""
    i_band_scale: float | None
    """What gives the spectrum the best fit's i-band flux; None if it has none."""


def spectra_over_fits(
    connection: Connection, fits: Sequence[StoredFit], spectrum_ids: list[str]
) -> Iterator[SpectrumOverFit]:
    """Each fit with the spectrum at the same place in its list."""
    pixels = read_pixels(connection, spectrum_ids)
    query = "select spectrum_id, mw_ebv from spectrum_inputs where spectrum_id in (select unnest(?))"
    mw_ebv = dict(connection.execute(query, [spectrum_ids]).fetchall())
    for fit, spectrum_id in zip(fits, spectrum_ids, strict=True):
        yield _over_fit(fit, pixels[spectrum_id].to_numpy().T.astype(float), mw_ebv[spectrum_id] or 0.0)


def _over_fit(fit: StoredFit, pixels: Floats, mw_ebv: float) -> SpectrumOverFit:
    observed_aa, flux, ivar = pixels
    dereddening = np.where(ivar > 0, 10 ** (0.4 * extinction_mag(observed_aa, mw_ebv)), np.nan)
    flux, error = flux * dereddening, dereddening / np.sqrt(np.where(ivar > 0, ivar, np.nan))

    rest_aa = observed_aa / (1 + fit.row["z_best"])
    to_f_lambda = SPEED_OF_LIGHT_AA_S / observed_aa**2 / UJY_PER_CGS / FLUX_UNIT_CGS
    parts = {name: part * to_f_lambda for name, part in fit.spectra_ujy(rest_aa).items()}
    totals = np.sum(list(parts.values()), axis=0)

    response = np.interp(observed_aa, _i_band().wavelength_aa, _i_band().transmission, left=0, right=0)
    weights = np.where(ivar > 0, response * observed_aa * np.gradient(observed_aa), 0)
    in_spectrum = weights @ np.nan_to_num(flux)
    scale = float(weights @ totals[0] / in_spectrum) if in_spectrum > 0 else None
    return SpectrumOverFit(
        rest_aa, flux, error, {name: part[0] for name, part in parts.items()}, totals[1:], scale
    )


@functools.cache
def _i_band() -> Band:
    return load_band("sdss_i")
