"""The robust decomposition of a batch: host fractions or their limits, angles, magnitudes and masses."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from agndb.fitting.arrays import Bools, Floats, Ints
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.filters import Filter
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.spectra import measures
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.host_mass import LOG_WINDOWS, HostMassEstimator, window_means
from agndb.fitting.spectra.least_squares import LinearFits
from agndb.fitting.spectra.photometry import maggies_per_flux
from agndb.fitting.spectra.results import (
    MIN_CONTINUUM_SIGMA,
    STATUSES,
    Decompositions,
    StoredFits,
    absolute_magnitudes,
    first_status,
)
from agndb.fitting.spectra.robust.model import Mixture, MixtureFits
from agndb.fitting.spectra.robust.modes import LOW_Z, REGIMES, Regime, RobustBasis, binned, regime_index
from agndb.fitting.spectra.robust.priors import RobustPriors

VERSION = 2
"""Raise it with any change to this subpackage that changes a fit, so that stored fits are made again."""
DETECTION_SIGMA = 1.645
LIMIT_SIGMA = 2.0
_MIN_SEEN_SHARE = 0.5  # Of a window that is to count in the stellar mass.
_SPECTRA_PER_CALL = 64  # Each has a covariance and a model, which together should stay in the cache.


class RobustMethod:
    def __init__(
        self,
        basis: RobustBasis,
        priors: RobustPriors,
        sed_model: PanchromaticModel,
        bands: Mapping[str, Filter],
        cosmology: Cosmology,
    ) -> None:
        """Absolute magnitudes are measured in `bands`, and stellar masses with the stars of `sed_model`."""
        self._checksums, self._priors, self._cosmology = basis.checksums, priors, cosmology
        self._mixtures = {
            regime: Mixture(regime, *basis.components(regime), *priors.of(regime)) for regime in REGIMES
        }
        self._masses = HostMassEstimator(sed_model, cosmology)
        rest_aa, modes = self._mixtures[LOW_Z].host.rest_aa, self._mixtures[LOW_Z].modes
        self._maggies = {name: modes @ maggies_per_flux(rest_aa, band) for name, band in bands.items()}

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "eigenspectra": self._checksums,
            "priors": self._priors.checksum,
            "stellar_model": self._masses.checksum,
            "regimes": [asdict(regime) for regime in REGIMES],
            "detection_sigma": DETECTION_SIGMA,
            "limit_sigma": LIMIT_SIGMA,
            "min_continuum_sigma": MIN_CONTINUUM_SIGMA,
            "hubble_km_s_mpc": self._cosmology.hubble_km_s_mpc,
            "omega_matter": self._cosmology.omega_matter,
        }

    def decompose(self, batch: SpectrumBatch) -> list[Decompositions]:
        results = []
        for index, regime in enumerate(REGIMES):
            rows = np.flatnonzero(regime_index(batch.z) == index)
            for start in range(0, len(rows), _SPECTRA_PER_CALL):
                results.append(self._decompose(regime, batch, rows[start : start + _SPECTRA_PER_CALL]))
        return results

    def _decompose(self, regime: Regime, batch: SpectrumBatch, rows: Ints) -> Decompositions:
        mixture = self._mixtures[regime]
        found = mixture.fit(batch.subset(rows))
        fits, fraction, error = found.linear, found.fraction, found.fraction_err
        total = measures.weighted_sum(fits, slice(None), mixture.window_flux)
        status = first_status(
            {
                "underdetermined": np.isnan(fits.chi2 + fraction) | (fits.n_pixels <= len(mixture.modes)),
                "no_signal": ~(total.value > MIN_CONTINUUM_SIGMA * total.error),
                "upper_limit": fraction < DETECTION_SIGMA * error,
            }
        )
        has_host, is_limit = (status == STATUSES.index(name) for name in ("ok", "upper_limit"))
        is_seen = {
            "host": has_host,
            "agn": is_limit | (has_host & (1 - fraction >= DETECTION_SIGMA * error)),
            "total": has_host | is_limit,
        }
        quantities = {
            "host_fraction": np.where(has_host, fraction, np.nan),
            "host_fraction_err": np.where(has_host, error, np.nan),
            "host_fraction_limit": np.where(is_limit, np.minimum(fraction + LIMIT_SIGMA * error, 1), np.nan),
        }
        quantities |= _angles(fits, mixture, "host", has_host)
        magnitudes = {}
        # Past the paper's redshifts the quasar modes are others, and the g and r bands are out of sight.
        if regime == LOW_Z:
            quantities |= _angles(fits, mixture, "agn", is_seen["agn"])
            places = {name: place for name, (_, place) in mixture.parts.items()}
            measured = absolute_magnitudes(
                fits.coefficients, places, self._maggies, batch.z[rows], self._cosmology
            )
            magnitudes = {
                name: np.where(is_seen[name.rpartition("_")[2]], values, np.nan)
                for name, values in measured.items()
            }
        magnitudes |= self._stellar_masses(mixture, found, has_host, batch.z[rows])
        return Decompositions(rows, mixture.group_sizes, StoredFits.of(fits), status, quantities, magnitudes)

    def _stellar_masses(
        self, mixture: Mixture, found: MixtureFits, has_host: Bools, z: Floats
    ) -> dict[str, Floats]:
        host, place = mixture.parts["host"]
        of_modes = host.modes @ (means := window_means(host.rest_aa))
        is_inside = binned(means.T) > 0
        is_seen = found.is_seen @ is_inside.T.astype(np.float32) > _MIN_SEEN_SHARE * is_inside.sum(axis=1)
        masses = np.full((len(z), 2), np.nan)
        for row in np.flatnonzero(has_host):
            coefficients, covariance = (
                found.linear.coefficients[row, place],
                found.linear.covariance[row, place, place],
            )
            flux, in_window = coefficients @ of_modes, host.window_flux / (coefficients @ host.window_flux)
            # The covariance is that of one pair of classes. It lacks the rest of the host fraction's error,
            # and the other classes' colours, which are as uncertain in slope as the fraction is.
            relative_err = found.fraction_err[row] / found.fraction[row]
            lacking = relative_err**2 - in_window @ covariance @ in_window
            of_flux = of_modes.T @ covariance @ of_modes + max(lacking, 0) * np.outer(flux, flux)
            of_flux += relative_err**2 * np.outer(flux * LOG_WINDOWS, flux * LOG_WINDOWS)
            masses[row] = self._masses.log_mass(flux, of_flux, is_seen[row], z[row])
        return {"fiber_log_mass_host": masses[:, 0], "fiber_log_mass_host_err": masses[:, 1]}


def _angles(fits: LinearFits, mixture: Mixture, part: str, is_seen: Bools) -> dict[str, Floats]:
    component, place = mixture.parts[part]
    eigenspectra = slice(place.start, place.start + component.n_eigenspectra)
    columns: dict[str, Floats] = {}
    for name, measure in ("phi", measures.phi_deg), ("theta", measures.theta_deg):
        value, error = np.where(is_seen, measure(fits, eigenspectra), np.nan)
        columns |= {f"{name}_{part}": value, f"{name}_{part}_err": error}
    return columns
