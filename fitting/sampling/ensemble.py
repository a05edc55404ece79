"""emcee with parallel tempering, as a slow and independent sampler of what a tape describes."""

import numpy as np
from scipy.special import ndtri

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling import tempering
from agndb.fitting.sampling.chains import autocorrelation_steps
from agndb.fitting.sampling.particles import evaluate
from agndb.fitting.sampling.smc import Draws
from agndb.fitting.sampling.tracing import Tape

STEPS_PER_TEMPERED_STEP = 10
_EDGE = 1e-9


def sample(
    tape: Tape, effective_size: int, tempered_steps: int, rng: np.random.Generator
) -> tuple[Draws, float, bool]:
    """The draws, step after step, a lineage a walker; their effective size; and whether to trust it.

    The walkers move in the unit cube, which the normal's quantiles map to the tape's inputs.
    """

    def log_weight(shares: Floats) -> Floats:
        values = evaluate(tape, ndtri(shares.clip(_EDGE, 1 - _EDGE)).T)[0]
        return np.where((np.abs(shares - 0.5) < 0.5).all(axis=1) & np.isfinite(values), values, -np.inf)

    cube, everything = np.outer([0.0, 1.0], np.ones(tape.n_inputs)), range(tape.n_inputs)
    tempered = tempering.temper(log_weight, cube, everything, tempered_steps, rng)
    run = tempering.run_until_effective(
        log_weight,
        tempered.walkers,
        everything,
        effective_size,
        STEPS_PER_TEMPERED_STEP * tempered_steps,
        rng,
    )
    chains = run.chains[len(run.chains) // 4 :]
    points = ndtri(chains.reshape(-1, tape.n_inputs)).T
    outputs, (n_steps, n_walkers, _) = evaluate(tape, points), chains.shape
    with np.errstate(invalid="ignore"):  # A walker's output may never change.
        independent = n_steps / autocorrelation_steps(outputs[1:].T.reshape(n_steps, n_walkers, -1)).max()
    draws = Draws(
        points.astype(np.float32),
        outputs.astype(np.float32),
        np.full(n_steps * n_walkers, 1 / (n_steps * n_walkers)),
        np.tile(np.arange(n_walkers), n_steps),
        tempered.log_evidence,
        tempered.log_evidence_err,
    )
    return draws, float(independent * n_walkers), tempered.settled and run.is_long_enough
