"""The paper's procedure (§3.3): parallel tempering from the prior, then emcee at one temperature."""

from collections.abc import Sequence

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling import tempering
from agndb.fitting.sed.marshall.likelihood import Posterior, log_likelihoods
from agndb.fitting.sed.marshall.parameters import N_PARAMETERS
from agndb.fitting.sed.marshall.sample import REQUIRED_EFFECTIVE_DRAWS, Chains, Sample

STEPS_PER_TEMPERED_STEP = 10  # The most that the second run may take. Its steps cost a twelfth as much.
STORED_STEPS = 200


def sample(
    posterior: Posterior, monitored: Sequence[int], rng: np.random.Generator, tempered_steps: int
) -> Sample:
    low, high = posterior.bounds
    free = np.flatnonzero(low < high)
    watched = np.searchsorted(free, monitored).tolist()

    def complete(positions: Floats) -> Floats:
        points = np.empty((*positions.shape[:-1], N_PARAMETERS))
        points[...] = low
        points[..., free] = positions
        return points

    def log_likelihood(positions: Floats) -> Floats:
        return log_likelihoods(posterior, complete(positions))

    tempered = tempering.temper(log_likelihood, posterior.bounds[:, free], watched, tempered_steps, rng)
    max_steps = STEPS_PER_TEMPERED_STEP * tempered_steps
    run = tempering.run_until_effective(
        log_likelihood, tempered.walkers, watched, REQUIRED_EFFECTIVE_DRAWS, max_steps, rng
    )

    chains, stride = complete(run.chains), -(-len(run.chains) // STORED_STEPS)
    points = chains.reshape(-1, N_PARAMETERS)
    return Sample(
        points,
        np.ones(len(points)),
        run.log_likelihood.ravel(),
        run.effective_size,
        converged=tempered.settled and run.is_long_enough and run.effective_size >= REQUIRED_EFFECTIVE_DRAWS,
        log_evidence=tempered.log_evidence,
        log_evidence_err=tempered.log_evidence_err,
        scouts=points,
        scout_chi2=-2 * run.log_likelihood.ravel(),
        chains=Chains(chains[::stride], run.log_likelihood[::stride], stride * tempering.THINNING),
    )
