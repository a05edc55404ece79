"""The general sampling tools, on targets with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from agndb.fitting.sampling import tempering
from agndb.fitting.sampling.chains import autocorrelation_steps
from agndb.fitting.sampling.weights import resample, weighted_effective_size

BOX = np.array([[-10.0, -10.0], [10.0, 10.0]])
WIDTH = 0.3


def two_peaks(points):
    """Normalised Gaussians at x = −5 and x = 5, which hold a quarter and three quarters."""
    x, y = points.T / WIDTH
    along = np.logaddexp(np.log(0.25) - (x + 5 / WIDTH) ** 2 / 2, np.log(0.75) - (x - 5 / WIDTH) ** 2 / 2)
    inside = (np.abs(points) <= 10).all(axis=1)
    return np.where(inside, along - y**2 / 2 - np.log(2 * np.pi * WIDTH**2), -np.inf)


def test_tempering_weighs_two_peaks_and_finds_the_evidence(monkeypatch):
    monkeypatch.setattr(tempering, "INVERSE_TEMPERATURES", np.array([1, 0.15, 0.02, 0.003, 0]))
    tempered = tempering.temper(two_peaks, BOX, [0], 2500, np.random.default_rng(0))
    assert tempered.settled
    assert (tempered.walkers[:, 0] > 0).mean() == pytest.approx(0.75, abs=0.17)
    assert tempered.log_evidence == pytest.approx(-np.log(20 * 20), abs=0.15)


def test_one_ensemble_recovers_a_gaussian():
    rng = np.random.default_rng(0)
    start = rng.normal(size=(tempering.WALKERS, 2))
    run = tempering.run_until_effective(lambda x: -0.5 * (x**2).sum(axis=1), start, [0, 1], 1000, 9000, rng)
    assert run.is_long_enough
    assert run.effective_size >= 1000
    assert run.chains.mean() == pytest.approx(0, abs=0.05)
    assert run.chains.std() == pytest.approx(1, abs=0.05)


def test_autocorrelation_time_of_an_autoregressive_process():
    chains = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(4000, 64, 1)), axis=0)
    assert autocorrelation_steps(chains)[0] == pytest.approx(1.9 / 0.1, rel=0.25)


def test_walkers_stuck_in_different_modes_count_as_few_draws():
    chains = np.random.default_rng(0).normal(size=(1000, 64, 1))
    chains[:, :16] += 20
    assert autocorrelation_steps(chains)[0] > 400


@given(
    st.lists(st.floats(0, 1e3), min_size=1, max_size=40).filter(lambda w: sum(w) > 1e-3), st.integers(1, 500)
)
def test_resampling_gives_each_draw_its_share_to_within_one(weights, count):
    chosen = resample(np.array(weights), count, np.random.default_rng(0))
    expected = count * np.array(weights) / sum(weights)
    assert np.abs(np.bincount(chosen, minlength=len(weights)) - expected).max() < 1 + 1e-9


def test_effective_size_falls_when_large_weights_are_in_the_tails():
    values = np.random.default_rng(0).normal(size=(20_000, 1))
    assert weighted_effective_size(np.ones(20_000), values) == pytest.approx(20_000)
    weights = np.exp(0.15 * values[:, 0] ** 2)
    assert weighted_effective_size(weights, values) < 0.6 * weights.sum() ** 2 / (weights @ weights)
