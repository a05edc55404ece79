"""The native engine against brute force and planted truths."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from agndb.fitting.sed.marshall.fitter import SedFitter
from agndb.fitting.sed.marshall.interpolation import component_fluxes
from agndb.fitting.sed.marshall.likelihood import FLUX, MAGNITUDE, UPPER_LIMIT, log_likelihoods
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.parameters import (
    AMPLITUDES,
    EBV,
    LOG_L3000,
    LOG_MASS,
    Priors,
    only_free,
    with_fixed,
)
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.simulate import draw_from_prior

from support.sed import FAMILY, QUASAR_IN_OLD_HOST, filters, model, planted, posterior_of

WITH_LIMITS = [UPPER_LIMIT] * 3 + [FLUX] * 7
PRIOR_SHARE = 0.1
MOST_BATCHES, CELLS = 12, 6


def cumulative(values, weights, at):
    return (values[:, None] < at).T @ weights / weights.sum()


def cells_of(posterior, points):
    """Each point's place in a grid over the prior of the free shapes, of shape (shapes, points)."""
    low, high = posterior.bounds
    shapes = [index for index in np.flatnonzero(high > low) if index not in AMPLITUDES]
    return shapes, ((points[:, shapes] - low[shapes]) / (high[shapes] - low[shapes]) * CELLS).astype(int).T


def brute_force(posterior, count, rng, pilot=None):
    """Points, with ln of their importance weights, made without the engine.

    The shapes come from the prior, or more often from the cells where a pilot sample had weight.
    Each amplitude in turn comes either from its prior or from Student's
    t about the least-squares solution, so that a narrow mode is met wherever it lies.
    """
    (low, high), data = posterior.bounds, posterior.data
    free, present = np.flatnonzero(high > low), np.flatnonzero(np.isfinite(low[list(AMPLITUDES)]))
    points = np.tile(low, (count, 1))
    points[:, free] = rng.uniform(low[free], high[free], (count, len(free)))
    log_weights = np.zeros(count)
    if pilot:
        shapes, cells = cells_of(posterior, pilot[0])
        grid = (CELLS,) * len(shapes)
        weights = np.exp(pilot[1] - pilot[1].max())
        shares = np.sqrt(np.bincount(np.ravel_multi_index(cells, grid), weights, CELLS ** len(shapes)))
        shares = PRIOR_SHARE / len(shares) + (1 - PRIOR_SHARE) * shares / shares.sum()
        chosen = rng.choice(len(shares), count, p=shares)
        places = np.transpose(np.unravel_index(chosen, grid)) + rng.random((count, len(shapes)))
        points[:, shapes] = low[shapes] + (high[shapes] - low[shapes]) * places / CELLS
        log_weights -= np.log(shares[chosen] * len(shares))
    from_prior = 10 ** points[:, AMPLITUDES][:, present]

    varying = data.is_variable * data.variability * data.flux / 2
    sigma = np.where(data.term == UPPER_LIMIT, data.flux, np.hypot(data.sigma, varying))
    design = component_fluxes(posterior.tables, points)[0][:, present] / sigma
    norms = np.linalg.norm(design, axis=2)
    design /= norms[..., None]
    covariance = np.linalg.inv(design @ design.mT + 1e-9 * np.eye(len(present)))
    centres, factor = np.matvec(covariance, design @ (data.flux / sigma)), np.linalg.cholesky(covariance)

    for index, parameter in enumerate(np.array(AMPLITUDES)[present]):
        centre, width = centres[:, index], factor[:, index, index]
        drawn = np.where(
            rng.random(count) < PRIOR_SHARE, norms[:, index], centre + width * rng.standard_t(2, count)
        )
        t_per_dex = (2 + ((drawn - centre) / width) ** 2) ** -1.5 / width * np.abs(drawn) * np.log(10)
        log_weights -= np.log(
            PRIOR_SHARE + (1 - PRIOR_SHARE) * t_per_dex * (high[parameter] - low[parameter])
        )
        points[:, parameter] = np.log10(np.maximum(drawn / norms[:, index] * from_prior[:, index], 1e-30))
        centres = centres + factor[:, :, index] * ((drawn - centre) / factor[:, index, index])[:, None]
    return points, log_weights + log_likelihoods(posterior, points)


@pytest.mark.parametrize(
    ("terms", "variability"),
    [(FLUX, 0), (MAGNITUDE, 0), (WITH_LIMITS, 0), (FLUX, 0.15)],
    ids=["flux", "magnitude", "limits", "variable"],
)
@pytest.mark.parametrize("name", list(FAMILY))
def test_evidence_and_marginals_of_a_narrow_mode_match_brute_force(name, terms, variability):
    family, rng = FAMILY[name], np.random.default_rng(0)
    source = planted(with_fixed(only_free(QUASAR_IN_OLD_HOST, family), family))
    posterior, free = posterior_of(source, name, terms, variability), list(family.free)
    sample = engine.sample(posterior, family.monitored, rng)

    pilot = brute_force(posterior, 200_000, rng, brute_force(posterior, 200_000, rng))
    batches, brute_size = [], 0
    while brute_size <= 100 and len(batches) < MOST_BATCHES:
        batches.append(brute_force(posterior, 300_000, rng, pilot))
        points, log_weights = map(np.concatenate, zip(*batches, strict=True))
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
