"""Parallel tempering on emcee ensembles, followed by a run at one temperature.

emcee 3 has no tempered sampler, so each temperature is an ensemble of its own, and walkers are
exchanged between neighbours. The prior is flat within a box.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import emcee
import numpy as np
from scipy.special import logsumexp

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.chains import autocorrelation_steps

LogLikelihood = Callable[[Floats], Floats]
"""Takes (n, dimensions) points, and is −inf outside the prior."""

WALKERS = 64
INVERSE_TEMPERATURES = np.append(0.45 ** np.arange(11), 0.0)  # The last is the prior, for the evidence.
STEPS_PER_EXCHANGE = 5
THINNING = 10
STEPS_PER_CHECK = 2000
TRUSTED_AUTOCORRELATION_TIMES = 50  # emcee's own advice on the length of a chain.
SETTLED_DRIFT = 0.05  # The most that a cumulative distribution may move in the last half of the tempering.


@dataclass(frozen=True, eq=False)
class Tempered:
    walkers: Floats
    """Where the coldest ensemble ended."""
    settled: bool
    """Whether its distribution had stopped drifting."""
    log_evidence: float
    log_evidence_err: float


@dataclass(frozen=True, eq=False)
class EnsembleRun:
    chains: Floats
    """Every `THINNING`th step, of shape (steps, walkers, dimensions)."""
    log_likelihood: Floats
    effective_size: float
    is_long_enough: bool


def temper(
    log_likelihood: LogLikelihood,
    bounds: Floats,
    monitored: Sequence[int],
    steps: int,
    rng: np.random.Generator,
) -> Tempered:
    """Run every temperature from the prior. `bounds` has shape (2, dimensions)."""
    shape = len(INVERSE_TEMPERATURES), _n_walkers(bounds.shape[1]), bounds.shape[1]
    ensembles = [_ensemble(log_likelihood, beta, shape[2], rng) for beta in INVERSE_TEMPERATURES]
    walkers = rng.uniform(bounds[0], bounds[1], size=shape)
    coldest, log_likelihoods = [], []
    for _ in range(max(steps // STEPS_PER_EXCHANGE, 8)):
        for ensemble, positions in zip(ensembles, walkers, strict=True):
            state = ensemble.run_mcmc(
                positions, STEPS_PER_EXCHANGE, store=False, skip_initial_state_check=True
            )
            positions[:] = state.coords
        values = log_likelihood(walkers.reshape(-1, shape[2])).reshape(shape[:2])
        _exchange(walkers, values, rng)
        coldest.append(walkers[0][:, monitored])
        log_likelihoods.append(values)

    third, fourth = np.array_split(np.array(coldest), 4)[2:]
    drift = max(_cumulative_distance(third[..., each], fourth[..., each]) for each in range(len(monitored)))
    last_half = np.array(log_likelihoods[len(log_likelihoods) // 2 :])
    by_block = [_stepping_stones(block) for block in np.array_split(last_half, 4)]
    return Tempered(
        walkers[0], drift < SETTLED_DRIFT, _stepping_stones(last_half), np.std(by_block, ddof=1) / 2
    )


def run_until_effective(
    log_likelihood: LogLikelihood,
    walkers: Floats,
    monitored: Sequence[int],
    wanted: int,
    max_steps: int,
    rng: np.random.Generator,
) -> EnsembleRun:
    """Run one ensemble until the monitored dimensions have `wanted` effective draws, or for `max_steps`."""
    ensemble = _ensemble(log_likelihood, 1.0, walkers.shape[1], rng)
    state, kept_steps = walkers, max(max_steps // THINNING, 16)
    while True:
        more = min(STEPS_PER_CHECK // THINNING, kept_steps - ensemble.iteration)
        state = ensemble.run_mcmc(state, more, thin_by=THINNING, skip_initial_state_check=True)
        chains = ensemble.get_chain()
        independent = len(chains) / autocorrelation_steps(chains[..., monitored]).max()
        is_long_enough = independent >= TRUSTED_AUTOCORRELATION_TIMES
        if (is_long_enough and independent * len(walkers) >= wanted) or ensemble.iteration >= kept_steps:
            return EnsembleRun(chains, ensemble.get_log_prob(), independent * len(walkers), is_long_enough)


def _n_walkers(dimensions: int) -> int:
    return max(WALKERS, 4 * dimensions)


def _ensemble(
    log_likelihood: LogLikelihood, beta: float, dimensions: int, rng: np.random.Generator
) -> emcee.EnsembleSampler:
    def tempered(points: Floats) -> Floats:
        values = log_likelihood(points)
        return np.multiply(values, beta, out=values, where=values > -np.inf)

    ensemble = emcee.EnsembleSampler(_n_walkers(dimensions), dimensions, tempered, vectorize=True)
    ensemble.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    return ensemble


def _exchange(walkers: Floats, log_likelihood: Floats, rng: np.random.Generator) -> None:
    """Offer each walker a swap with one at the next temperature, from hot to cold."""
    for hot in range(len(walkers) - 1, 0, -1):
        cold, partners = hot - 1, rng.permutation(walkers.shape[1])
        gap = INVERSE_TEMPERATURES[cold] - INVERSE_TEMPERATURES[hot]
        accepted = -rng.standard_exponential(len(partners)) < gap * (
            log_likelihood[hot, partners] - log_likelihood[cold]
        )
        for array in (walkers, log_likelihood):
            array[cold, accepted], array[hot, partners[accepted]] = (
                array[hot, partners[accepted]],
                array[cold, accepted],
            )


def _stepping_stones(log_likelihood: Floats) -> float:
    """The log evidence from values of shape (steps, temperatures, walkers) (Xie et al. 2011)."""
    gaps = -np.diff(INVERSE_TEMPERATURES)[:, None]
    log_sums = logsumexp(gaps * log_likelihood[:, 1:], axis=(0, 2))
    return float(np.sum(log_sums - np.log(log_likelihood[:, 0].size)))


def _cumulative_distance(first: Floats, second: Floats) -> float:
    levels = np.linspace(0.02, 0.98, 49)
    reached = np.searchsorted(np.sort(second, axis=None), np.quantile(first, levels)) / second.size
    return float(np.abs(reached - levels).max())
