"""Sampling with the redshift free: a fit at the centre of each of many bins, weighted by its evidence.

A quick estimate of each bin's evidence shows which bins to divide, and how many draws each deserves.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.weights import weighted_effective_size
from agndb.fitting.sed.marshall.likelihood import Posterior
from agndb.fitting.sed.marshall.native import engine
from agndb.fitting.sed.marshall.sample import REQUIRED_EFFECTIVE_DRAWS, Sample
from agndb.fitting.sed.redshift_prior import Bin, RedshiftPrior, shares_of, surveyed

RARE_SHARE = 0.004  # A lighter bin is sampled only by chance, and then stands for those that were not.
MIN_BIN_DRAWS = 40
EFFORTS = (1.2, 4.0)
SEARCHED_BINS = 3

PosteriorAt = Callable[[float], Posterior]


@dataclass(frozen=True, eq=False)
class RedshiftSample:
    whole: Sample
    z: Floats
    """Of each of its points."""
    best_bins: list[tuple[float, Sample]]
    """The redshifts at which to look for the best fit, with their own samples."""


def sample(
    posterior_at: PosteriorAt, prior: RedshiftPrior, monitored: Sequence[int], rng: np.random.Generator
) -> RedshiftSample:
    shares = surveyed(prior, lambda z: engine.rough_log_evidence(posterior_at(z)))
    for effort in EFFORTS:
        parts, log_masses = {}, {}
        for span, share in shares.items():
            if rng.random() < (chance := min(share / RARE_SHARE, 1.0)):
                target = max(effort * engine.TARGET_EFFECTIVE_DRAWS * share / chance, MIN_BIN_DRAWS)
                parts[span] = engine.sample(posterior_at(span.centre), monitored, rng, target)
                log_masses[span] = parts[span].log_evidence + math.log(prior.mass(span) / chance)
        result = _combine(parts, log_masses, prior, monitored, rng)
        if result.whole.effective_size >= 1.5 * REQUIRED_EFFECTIVE_DRAWS:
            break
        measured = shares_of(log_masses)
        shares = {span: max(share, measured.get(span, 0.0)) for span, share in shares.items()}
    return result


def _combine(
    parts: dict[Bin, Sample],
    log_masses: dict[Bin, float],
    prior: RedshiftPrior,
    monitored: Sequence[int],
    rng: np.random.Generator,
) -> RedshiftSample:
    shares = shares_of(log_masses)
    parts = {span: part for span, part in parts.items() if shares[span] > 0}
    points = np.concatenate([part.points for part in parts.values()])
    weights = np.concatenate(
        [shares[span] * part.weights / part.weights.sum() for span, part in parts.items()]
    )
    log_likelihood = np.concatenate([part.log_likelihood for part in parts.values()])
    z = np.concatenate([prior.draw(span, len(part.points), rng) for span, part in parts.items()])
    effective = weighted_effective_size(weights, np.column_stack([points[:, monitored], z]))
    whole = Sample(
        points,
        weights,
        log_likelihood,
        effective,
        converged=effective >= REQUIRED_EFFECTIVE_DRAWS,
        log_evidence=float(np.logaddexp.reduce([log_masses[span] for span in parts])),
        log_evidence_err=math.hypot(*(shares[span] * part.log_evidence_err for span, part in parts.items())),
        scouts=points,
        scout_chi2=-2 * log_likelihood,
    )
    by_chi2 = sorted(parts, key=lambda span: parts[span].scout_chi2.min())
    return RedshiftSample(whole, z, [(span.centre, parts[span]) for span in by_chi2[:SEARCHED_BINS]])
