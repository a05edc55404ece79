"""The native engine against brute force and planted truths."""

import dataclasses

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.likelihood import FLUX, MAGNITUDE, UPPER_LIMIT, log_likelihoods
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.parameters import EBV, LOG_L3000, LOG_MASS, Priors
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.simulate import draw_from_prior

from support.sed import FAMILY, filters, model, planted, posterior_of

WITH_LIMITS = [UPPER_LIMIT] * 3 + [FLUX] * 7


def cumulative(values, weights, at):
    return (values[:, None] < at).T @ weights / weights.sum()


@pytest.mark.parametrize(
    ("terms", "variability"),
    [(FLUX, 0), (MAGNITUDE, 0), (WITH_LIMITS, 0), (FLUX, 0.5)],
    ids=["flux", "magnitude", "limits", "variable"],
)
@pytest.mark.parametrize("name", list(FAMILY))
def test_evidence_and_marginals_match_weighted_draws_from_the_prior(name, terms, variability):
    # Errors this large let plain draws from the prior find the posterior.
    source = planted()
    source = dataclasses.replace(source, flux_err_ujy=0.7 * source.flux_ujy)
    family, posterior, rng = (
        FAMILY[name],
        posterior_of(source, name, terms, variability),
        np.random.default_rng(0),
    )
    sample = engine.sample(posterior, family.monitored, rng)

    free, points = list(family.free), np.tile(posterior.bounds[0], (1_500_000, 1))
    points[:, free] = rng.uniform(*posterior.bounds[:, free], size=(len(points), len(free)))
    log_weights = log_likelihoods(posterior, points)
    weights = np.exp(log_weights - log_weights.max())
    brute_size = weights.sum() ** 2 / (weights @ weights)
    assert brute_size > 100

    error = np.hypot(sample.log_evidence_err, brute_size**-0.5)
    assert sample.log_evidence == pytest.approx(logsumexp(log_weights) - np.log(len(points)), abs=4 * error)
    for parameter in free:
        at = np.quantile(sample.points[:, parameter], [0.1, 0.3, 0.5, 0.7, 0.9])
        ours = cumulative(sample.points[:, parameter], sample.weights, at)
        tolerance = 2 * np.sqrt(1 / brute_size + 1 / sample.effective_size)
        assert ours == pytest.approx(cumulative(points[:, parameter], weights, at), abs=tolerance)


@pytest.mark.parametrize("variability_mag", [0.0, 0.13])
def test_true_values_have_uniform_ranks_among_the_draws(variability_mag):
    fitter = SedFitter(
        model(), {band.name: band for band in filters()}, MarshallSettings(variability_mag=variability_mag)
    )
    family, rng, ranks = FAMILY["agn_galaxy_lines"], np.random.default_rng(2022), []
    for index in range(80):
        z = rng.uniform(0.7, 3)
        truth = draw_from_prior(model(), family, Priors(), z, rng)
        source = planted(
            truth, z, seed=index, relative_noise=0.08, source_id=str(index), variability_mag=variability_mag
        )
        fits = fitter.fit(source).families
        assert [fit.status for fit in fits] == ["ok"] * 4
        [draws] = [fit.estimates.draws for fit in fits if fit.family == family]
        ranks.append((draws[:, : len(truth)] < truth).mean(axis=0))
    for parameter in (LOG_MASS, LOG_L3000, EBV):
        assert stats.kstest(np.array(ranks)[:, parameter], "uniform").pvalue > 0.01


def test_the_effective_size_predicts_the_scatter_between_seeds():
    posterior, pulls = posterior_of(planted(), "agn_galaxy"), []
    samples = [engine.sample(posterior, [LOG_MASS], np.random.default_rng(seed)) for seed in range(60)]
    means = np.array([np.average(each.points[:, LOG_MASS], weights=each.weights) for each in samples])
    for sample, mean in zip(samples, means, strict=True):
        variance = np.cov(sample.points[:, LOG_MASS], aweights=sample.weights)
        pulls.append((mean - means.mean()) / np.sqrt(variance / sample.effective_size))
    assert np.std(pulls) < 1.2


def test_a_sampler_that_runs_out_of_effort_says_so(monkeypatch):
    monkeypatch.setattr(engine, "ATTEMPTS", ((0.5, 1.0, 40, 5000),))
    fitter = SedFitter(model(), {band.name: band for band in filters()}, MarshallSettings())
    composite = fitter.fit(planted()).families[0]
    assert composite.status == "not_converged"
    assert composite.estimates.effective_size < 1000
