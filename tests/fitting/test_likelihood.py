"""The compiled likelihood and its maximum against plain scipy."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from agndb.fitting.sed.marshall.branches import Scratch, best_amplitudes
from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.likelihood import (
    FLUX,
    MAGNITUDE,
    UPPER_LIMIT,
    deviance,
    log_likelihoods,
    write_slopes,
)
from agndb.fitting.sed.marshall.maximum import maximum_likelihood
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.parameters import AMPLITUDES, DISC, EBV, Priors
from agndb.fitting.sed.marshall.simulate import draw_from_prior

from support.compiled import callable_from_python
from support.sed import FAMILY, QUASAR_IN_OLD_HOST, model, planted, posterior_of

MIXED_TERMS = [UPPER_LIMIT, FLUX, MAGNITUDE, MAGNITUDE, FLUX, UPPER_LIMIT, FLUX, FLUX, MAGNITUDE, FLUX]
seeds = st.integers(0, 2**32)


@given(seeds)
def test_each_kind_of_term_matches_its_textbook_form(seed):
    source = planted()
    posterior = posterior_of(source, "agn_galaxy_lines", MIXED_TERMS)
    point = np.random.default_rng(seed).normal(QUASAR_IN_OLD_HOST, 0.3).clip(*posterior.bounds)
    predicted = component_fluxes(posterior.tables, point[None])[0][0].sum(axis=0)

    flux, error = source.flux_ujy, source.flux_err_ujy
    magnitude_error = 2.5 / np.log(10) * error / flux
    terms = {
        FLUX: -0.5 * ((flux - predicted) / error) ** 2,
        MAGNITUDE: -0.5 * (2.5 * np.log10(predicted / flux) / magnitude_error) ** 2,
        UPPER_LIMIT: stats.norm.logcdf(flux, predicted, error),
    }
    expected = sum(terms[kind][band] for band, kind in enumerate(MIXED_TERMS))
    assert log_likelihoods(posterior, point[None])[0] == pytest.approx(expected, rel=1e-8)


@given(seeds, st.sampled_from([FLUX, MAGNITUDE]))
def test_variability_is_a_covariance_within_each_survey(seed, term):
    source, rng = planted(), np.random.default_rng(seed)
    variability = rng.uniform(0, 0.3, len(source.bands))
    posterior = posterior_of(source, "agn_galaxy_lines", term, variability)
    point = rng.normal(QUASAR_IN_OLD_HOST, 0.3).clip(*posterior.bounds)
    components = component_fluxes(posterior.tables, point[None])[0][0]

    flux, predicted, error = source.flux_ujy, components.sum(axis=0), source.flux_err_ujy
    residuals, changes = flux - predicted, variability * components[DISC]
    if term == MAGNITUDE:
        residuals, changes, error = np.log(flux / predicted), changes / predicted, error / flux
    survey = np.array([band.partition("_")[0] for band in source.bands])
    covariance = np.eye(len(flux)) + np.outer(changes / error, changes / error) * (survey[:, None] == survey)
    expected = stats.multivariate_normal.logpdf(residuals / error, cov=covariance) + len(flux) / 2 * np.log(
        2 * np.pi
    )
    assert log_likelihoods(posterior, point[None])[0] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("term", [FLUX, MAGNITUDE])
@given(seeds)
def test_slopes_match_finite_differences(term, seed):
    posterior = posterior_of(planted(), "agn_galaxy_lines", term, 0.12)
    point = np.random.default_rng(seed).normal(QUASAR_IN_OLD_HOST, 0.1).clip(*posterior.bounds)
    fluxes, ones = component_fluxes(posterior.tables, point[None])[0][0], (1.0, 1.0, 1.0)
    callable_from_python(write_slopes)(posterior.data, fluxes, ones, slopes := np.zeros_like(fluxes))
    for place in np.ndindex(2, fluxes.shape[1]):
        (step := np.zeros_like(fluxes))[place] = 1e-5
        up, down = (
            callable_from_python(deviance)(posterior.data, fluxes + each, ones) for each in (step, -step)
        )
        assert slopes[place] == pytest.approx((down - up) / 4e-5, rel=1e-4, abs=1e-6)


def test_a_point_outside_the_priors_is_impossible():
    point = QUASAR_IN_OLD_HOST.copy()
    point[EBV] = 2.01
    assert log_likelihoods(posterior_of(planted(), "agn_galaxy"), point[None])[0] == -np.inf


@given(seeds)
def test_best_amplitudes_match_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    truth, trial = (draw_from_prior(model(), FAMILY["agn_galaxy"], Priors(), 1.2, rng) for _ in range(2))
    source = planted(truth, seed=seed)
    posterior = posterior_of(source, "agn_galaxy")
    trial[list(AMPLITUDES)] = 0
    shapes = component_fluxes(posterior.tables, trial[None])[0][0]
    ours = callable_from_python(best_amplitudes)(posterior, shapes, Scratch.for_bands(shapes.shape[1]), 0.0)

    design = (shapes / source.flux_err_ujy).T
    norms = np.linalg.norm(design, axis=0)
    limits = posterior.floor * norms, posterior.ceiling * norms
    theirs = optimize.lsq_linear(design / norms, source.flux_ujy / source.flux_err_ujy, limits, "bvls")
    assert ours.chi2 == pytest.approx(2 * theirs.cost, rel=1e-6, abs=1e-4)


@pytest.mark.parametrize(
    ("terms", "variability"),
    [(FLUX, 0), (MAGNITUDE, 0), (MIXED_TERMS, 0), (FLUX, 0.15)],
    ids=["flux", "magnitude", "mixed", "variable"],
)
@pytest.mark.parametrize("family", list(FAMILY))
def test_differential_evolution_finds_no_better_fit(family, terms, variability):
    posterior = posterior_of(planted(seed=3, variability_mag=2 * variability), family, terms, variability)
    sample = engine.sample(posterior, FAMILY[family].monitored, np.random.default_rng(0))
    best = maximum_likelihood(posterior, sample.scouts, sample.scout_chi2, [])

    free = list(FAMILY[family].free)

    def chi2(columns):
        points = np.tile(posterior.bounds[0], (columns.shape[1], 1))
        points[:, free] = columns.T
        return -2 * log_likelihoods(posterior, points)

    options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-5, "rng": 0}
    rival = optimize.differential_evolution(chi2, posterior.bounds[:, free].T, **options)
    assert chi2(best[free, None])[0] < rival.fun + 0.02


def test_noiseless_photometry_is_fitted_exactly():
    source = planted(relative_noise=0.05)
    posterior = posterior_of(source, "agn_galaxy")
    exact_ujy = component_fluxes(posterior.tables, QUASAR_IN_OLD_HOST[None])[0][0].sum(axis=0)
    posterior = posterior_of(dataclasses.replace(source, flux_ujy=exact_ujy), "agn_galaxy")
    sample = engine.sample(posterior, FAMILY["agn_galaxy"].monitored, np.random.default_rng(0))
    best = maximum_likelihood(posterior, sample.scouts, sample.scout_chi2, [])
    assert -2 * log_likelihoods(posterior, best[None])[0] < 0.01
