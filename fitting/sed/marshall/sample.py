"""What an engine returns for one source and family."""

from dataclasses import dataclass

from agndb.fitting.arrays import Floats

REQUIRED_EFFECTIVE_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Chains:
    points: Floats
    """Shape (kept steps, walkers, 8)."""
    log_likelihood: Floats
    thinning: int


@dataclass(frozen=True, eq=False)
class Sample:
    points: Floats
    """Weighted posterior draws, of shape (n, 8)."""
    weights: Floats
    log_likelihood: Floats
    effective_size: float
    converged: bool
    log_evidence: float
    log_evidence_err: float
    scouts: Floats
    """Points from all over the prior, and their χ², from which to look for the best fit."""
    scout_chi2: Floats
    chains: Chains | None = None
