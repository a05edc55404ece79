"""Sampling with the redshift free: particles at the centres of many bins, weighted by their evidence."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling import smc
from agndb.fitting.sampling.tracing import Tape
from agndb.fitting.sed.redshift_prior import Bin, RedshiftPrior, shares_of, surveyed

PARTICLES = 256
RARE_SHARE = 0.002  # A lighter bin is sampled only by chance, and then stands for those that were not.
POPULATIONS_PER_ROUND, MOST_ROUNDS = 24, 8


def sample(
    tape_at: Callable[[float], Tape], prior: RedshiftPrior, effective_size: float, rng: np.random.Generator
) -> tuple[smc.Draws, Floats]:
    """The draws, whose last output is the redshift; and the redshift at which each was made."""
    shares = surveyed(prior, lambda z: smc.rough_log_evidence(tape_at(z), rng))
    chances = {span: min(share / RARE_SHARE, 1.0) for span, share in shares.items()}
    log_priors = {
        span: math.log(prior.mass(span) / chance) for span, chance in chances.items() if rng.random() < chance
    }
    populations: dict[Bin, list[smc.Draws]] = {span: [] for span in log_priors}
    for rounds in range(1, MOST_ROUNDS + 1):
        for span, made in populations.items():
            while len(made) < max(round(rounds * POPULATIONS_PER_ROUND * shares[span]), 1):
                draws = smc.population(tape_at(span.centre), 0, rng, PARTICLES)
                z = prior.draw(span, len(draws.weights), rng).astype(np.float32)
                made.append(dataclasses.replace(draws, outputs=np.vstack([draws.outputs, z])))
        parts = {span: smc.pooled(made) for span, made in populations.items()}
        whole = smc.pooled(list(parts.values()), np.array(list(log_priors.values())))
        if whole.effective_size >= effective_size:
            break
        shares = shares_of({span: part.log_evidence + log_priors[span] for span, part in parts.items()})
    return whole, np.repeat([span.centre for span in parts], [len(part.weights) for part in parts.values()])
