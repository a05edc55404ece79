"""Reducing a weighted sample to the numbers that are stored."""

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sampling.weights import resample
from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.likelihood import Posterior, explain
from agndb.fitting.sed.marshall.parameters import (
    DISC,
    DUST,
    GALAXY,
    LOG_MASS,
    N_PARAMETERS,
    Family,
    only_free,
)
from agndb.fitting.sed.marshall.records import Estimates
from agndb.fitting.sed.marshall.sample import Sample
from agndb.fitting.sed.marshall.tables import FluxTables
from agndb.fitting.sed.records import PERCENTILES, STORED_DRAWS

FRACTION_WAVELENGTHS_AA = (5100.0, 1e4)
LIGHTEST_HOSTS_DEX = 0.5
NEGLIGIBLE_WEIGHT = 1e-7


def summarise(
    posterior: Posterior,
    family: Family,
    sample: Sample,
    best: Floats,
    z_best: float,
    sampled_z: Floats | None,
    rest_frame: FluxTables,
    cosmology: Cosmology,
    rng: np.random.Generator,
) -> Estimates:
    """`posterior` is that at `z_best`, and `rest_frame` holds luminosities at `FRACTION_WAVELENGTHS_AA`."""
    # Resampling in order of mass (or luminosity) loses nothing of that parameter's distribution.
    order = np.argsort(sample.points[:, family.monitored[0]])
    stored = rng.permutation(order[resample(sample.weights[order], STORED_DRAWS, rng)])
    draws, z = sample.points[stored], np.full(len(order), np.nan) if sampled_z is None else sampled_z

    luminosities, surviving = component_fluxes(rest_frame, draws)
    host, agn = luminosities[:, GALAXY], luminosities[:, DISC] + luminosities[:, DUST]
    log_mass_formed = draws[:, LOG_MASS] - np.log10(surviving)
    derived = np.column_stack([log_mass_formed, agn / (agn + host)])
    percentiles = np.full((N_PARAMETERS + 4, len(PERCENTILES)), np.nan)
    percentiles[list(family.free)] = _percentiles(sample.points.take(family.free, axis=1), sample.weights)
    if sampled_z is not None:
        percentiles[N_PARAMETERS] = _percentiles(z[:, None], sample.weights)
    percentiles[N_PARAMETERS + 1 :] = _percentiles(derived, np.ones(len(derived)))

    columns = np.column_stack(
        [only_free(draws, family), z[stored], log_mass_formed, sample.log_likelihood[stored]]
    )
    best_fluxes_ujy = component_fluxes(posterior.tables, best[None])[0][0]
    chi2, penalty, disc_changes_ujy = explain(posterior.data, best_fluxes_ujy)
    is_lightest = sample.points[:, LOG_MASS] < posterior.bounds[0, LOG_MASS] + LIGHTEST_HOSTS_DEX
    return Estimates(
        converged=sample.converged,
        chi2=chi2,
        variability_penalty=penalty,
        best=only_free(best, family),
        z_best=z_best,
        best_fluxes_ujy=np.vstack([best_fluxes_ujy, disc_changes_ujy]),
        percentiles=np.where(np.isfinite(percentiles), percentiles, np.nan),
        draws=np.where(np.isfinite(columns), columns, np.nan).astype(np.float32),
        distance_mpc=float(
            cosmology.luminosity_distance_mpc(z_best if sampled_z is None else percentiles[N_PARAMETERS, 1])
        ),
        lightest_host_probability=float(np.average(is_lightest, weights=sample.weights))
        if LOG_MASS in family.free
        else np.nan,
        effective_size=sample.effective_size,
        log_evidence=sample.log_evidence,
        log_evidence_err=sample.log_evidence_err,
        chains=sample.chains,
    )


def _percentiles(columns: Floats, weights: Floats) -> Floats:
    """Of shape (columns, `PERCENTILES`). A column with NaN or infinity gives NaN."""
    counts = weights > NEGLIGIBLE_WEIGHT * weights.max()
    rows = np.ascontiguousarray(columns[counts].T)
    found = np.percentile(rows, PERCENTILES, axis=1, weights=weights[counts], method="inverted_cdf").T
    return np.where(np.isfinite(rows).all(axis=1, keepdims=True), found, np.nan)
