"""Working on one posterior until it has enough effective draws."""

import math
from collections.abc import Sequence

import numpy as np

from agndb.fitting.sampling.weights import weighted_effective_size
from agndb.fitting.sed.marshall.likelihood import Posterior
from agndb.fitting.sed.marshall.native.amplitudes import Workspace
from agndb.fitting.sed.marshall.native.cells import Partition, cell_centres, partition
from agndb.fitting.sed.marshall.native.proposals import propose
from agndb.fitting.sed.marshall.sample import REQUIRED_EFFECTIVE_DRAWS, Sample

# More than is required, so that few of the stored draws are repeats.
TARGET_EFFECTIVE_DRAWS = 1.5 * REQUIRED_EFFECTIVE_DRAWS
FIRST_PROPOSALS_PER_DRAW = 1.5
MIN_PROPOSALS = 200
ROUGH_SHARE = 0.1
MAX_CELLS_TIMES_BANDS = 4_000_000  # Bounds the memory, at about 200 MB.

# Each attempt: the share of the posterior that a cell may hide, the caution, the most cells and proposals.
ATTEMPTS = (
    (1e-2, 1.0, 30_000, 30_000),
    (2e-3, 1.5, 100_000, 100_000),
    (3e-4, 2.0, 200_000, 300_000),
    (1e-4, 4.0, 400_000, 1_000_000),
)


def rough_log_evidence(posterior: Posterior) -> float:
    """To within about one, from coarse cells and no draws."""
    work = Workspace.for_bands(len(posterior.data.flux))
    return partition(posterior, work, ATTEMPTS[0][2] // 5, ROUGH_SHARE, 1.0).log_volume - _log_prior_volume(
        posterior
    )


def sample(
    posterior: Posterior,
    monitored: Sequence[int],
    rng: np.random.Generator,
    target: float = TARGET_EFFECTIVE_DRAWS,
) -> Sample:
    """Sample the posterior, starting again on finer cells whenever the weights prove too uneven."""
    work = Workspace.for_bands(len(posterior.data.flux))
    for attempt in ATTEMPTS:
        finest_share, caution, max_cells, max_proposals = attempt
        capacity = min(max_cells, MAX_CELLS_TIMES_BANDS // len(posterior.data.flux))
        parts = partition(posterior, work, capacity, finest_share, caution)
        result = _draw(posterior, parts, work, monitored, target, max_proposals, attempt == ATTEMPTS[-1], rng)
        if result.effective_size >= target:
            break
    return result


def _draw(
    posterior: Posterior,
    parts: Partition,
    work: Workspace,
    monitored: Sequence[int],
    target: float,
    max_proposals: int,
    is_last_chance: bool,
    rng: np.random.Generator,
) -> Sample:
    batches, proposed, wanted = [], 0, math.ceil(FIRST_PROPOSALS_PER_DRAW * target) + MIN_PROPOSALS
    while True:
        batches.append(propose(posterior, parts, wanted - proposed, work, rng))
        proposed = wanted
        points, chi2, weights = map(np.concatenate, zip(*batches, strict=True))
        effective = weighted_effective_size(weights, points[:, monitored])
        # Aim past the target: stopping the moment it is met would favour runs that missed large weights.
        wanted = math.ceil(proposed * 1.15 * target / max(effective, 1.0))
        if is_last_chance:
            wanted = min(wanted, max_proposals)
        if effective >= target or not proposed < wanted <= max_proposals:
            break

    mean_weight = weights.sum() / proposed
    relative_variance = (
        max(weights @ weights / weights.sum() ** 2 - 1 / proposed, 0.0) if len(weights) else np.nan
    )
    return Sample(
        points,
        weights,
        -chi2 / 2,
        effective,
        converged=effective >= REQUIRED_EFFECTIVE_DRAWS,
        log_evidence=math.log(mean_weight) + parts.log_volume - _log_prior_volume(posterior)
        if len(weights)
        else np.nan,
        log_evidence_err=math.sqrt(relative_variance),
        scouts=np.concatenate([points, cell_centres(posterior, parts)]),
        scout_chi2=np.concatenate([chi2, parts.cells["chi"] ** 2]),
    )


def _log_prior_volume(posterior: Posterior) -> float:
    """Of the amplitudes' natural logarithms."""
    limits = zip(posterior.floor, posterior.ceiling, strict=True)
    return sum(math.log(math.log(ceiling / floor)) for floor, ceiling in limits if ceiling > 0)
