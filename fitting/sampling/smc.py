"""Sequential Monte Carlo (Del Moral, Doucet & Jasra 2006) for any density that a tape describes.

The target is a standard normal times exp(the tape's first output). Particles start in the normal, and are
weighted, resampled and moved as that factor is turned on. So they reach every mode, in proportion to its
mass. They then run on as Markov chains, until the tape's other outputs have enough effective draws.
"""

import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats, Floats32, Ints
from agndb.fitting.sampling.particles import Particles
from agndb.fitting.sampling.replay import LANES
from agndb.fitting.sampling.tracing import Tape
from agndb.fitting.sampling.weights import resample

PARTICLES = 512
KEPT_SHARE = 0.8  # Each stage's weights leave this share of the particles effective.
PATH_LENGTH, MOST_STEPS = 1.5, 40
FINAL_PATH_LENGTH = 3.0
MOST_STAGES = 400
MOVES_PER_CHECK, MOST_CHECKS = 2, 3
MOST_POPULATIONS = 16
_SEARCHES = 0.5 ** np.arange(0, 40, 2.0), 0.5 ** np.linspace(-2, 0, 13)  # A coarse one, then a fine one.


@dataclass(frozen=True, eq=False)
class Draws:
    points: Floats32
    """Of shape (inputs, n)."""
    outputs: Floats32
    weights: Floats
    """They sum to one."""
    lineages: Ints
    """Draws that descend from one first particle share a number."""
    log_evidence: float
    log_evidence_err: float

    @property
    def effective_size(self) -> float:
        """The least, over the watched outputs, of the variance over that of the mean.

        Lineages are nearly independent, so their scatter gives the mean's variance (Chan & Lai 2013). It
        includes the error in the weights of modes between which no chain moves.
        """
        deviations = self.outputs[1:] - (self.outputs[1:] @ self.weights)[:, None]
        variances = deviations**2 @ self.weights
        of_mean = np.array(
            [np.sum(np.bincount(self.lineages, self.weights * row) ** 2) for row in deviations]
        )
        largest_error = np.max(of_mean / np.maximum(variances, 1e-12), initial=0)
        correction = 1 - np.sum(np.bincount(self.lineages, self.weights) ** 2)
        return float(min(correction / max(largest_error, 1e-12), 1 / (self.weights @ self.weights)))


def sample(
    tape: Tape, effective_size: float, rng: np.random.Generator, n_particles: int = PARTICLES
) -> Draws:
    """Adds independent populations until the draws are worth `effective_size`, or there are too many."""
    populations: list[Draws] = []
    while True:
        populations.append(population(tape, effective_size / (1 + len(populations)), rng, n_particles))
        draws = pooled(populations)
        if draws.effective_size >= effective_size or len(populations) == MOST_POPULATIONS:
            return draws


def pooled(parts: list[Draws], log_priors: Floats | None = None) -> Draws:
    """Independent samples as one. Each counts by its evidence, and by its prior if they are of parts."""
    log_masses = np.array([part.log_evidence for part in parts])
    log_masses += -np.log(len(parts)) if log_priors is None else log_priors
    log_evidence = np.logaddexp.reduce(log_masses)
    shares = np.exp(log_masses - log_evidence)
    firsts = np.cumsum([0, *(part.lineages.max() + 1 for part in parts)])
    n_inputs = max(len(part.points) for part in parts)
    return Draws(
        np.hstack([np.pad(part.points, ((0, n_inputs - len(part.points)), (0, 0))) for part in parts]),
        np.hstack([part.outputs for part in parts]),
        np.concatenate([share * part.weights for share, part in zip(shares, parts, strict=True)]),
        np.concatenate([first + part.lineages for first, part in zip(firsts, parts, strict=False)]),
        float(log_evidence),
        float(np.linalg.norm(shares * [part.log_evidence_err for part in parts])),
    )


def rough_log_evidence(tape: Tape, rng: np.random.Generator) -> float:
    return _anneal(Particles(tape, rng.standard_normal((tape.n_inputs, LANES))), rng)[1]


def population(
    tape: Tape, effective_size: float, rng: np.random.Generator, n_particles: int = PARTICLES
) -> Draws:
    """One set of particles, whose chains stop once they are worth `effective_size`, or have run long."""
    particles = Particles(tape, rng.standard_normal((tape.n_inputs, n_particles), np.float32))
    lineages, log_evidence = _anneal(particles, rng)
    # The more unequal the lineages, the less certain the evidence (Lee & Whiteley 2018).
    log_evidence_err = float(np.linalg.norm(np.bincount(lineages) / n_particles))
    points, outputs = [], []
    for _ in range(MOST_CHECKS):
        particles.adapt(1.0)
        for _ in range(MOVES_PER_CHECK):
            particles.move(1.0, _n_steps(particles, FINAL_PATH_LENGTH), rng)
            points.append(particles.points)
            outputs.append(particles.outputs)
        weights = np.full(len(points) * n_particles, 1 / (len(points) * n_particles))
        draws = Draws(
            np.hstack(points),
            np.hstack(outputs),
            weights,
            np.tile(lineages, len(points)),
            log_evidence,
            log_evidence_err,
        )
        if draws.effective_size >= effective_size:
            break
    return draws


def _anneal(particles: Particles, rng: np.random.Generator) -> tuple[Ints, float]:
    """Bring the particles to the target. Returns their lineages, and the log evidence."""
    lineages, beta, log_evidence = np.arange(len(particles)), 0.0, 0.0
    for _ in range(MOST_STAGES):
        log_weight = particles.log_weight
        if not np.isfinite(highest := log_weight.max()):
            break
        rise = _largest_rise(log_weight - highest, 1 - beta)
        weights = np.exp(rise * (log_weight - highest), dtype=float)
        log_evidence += rise * float(highest) + math.log(weights.sum() / len(weights))
        chosen = resample(weights, len(particles), rng)
        particles.keep(chosen)
        lineages, beta = lineages[chosen], min(beta + rise, 1.0)
        particles.adapt(beta)
        particles.move(beta, _n_steps(particles, PATH_LENGTH), rng)
        if beta > 1 - 1e-9:
            return lineages, float(log_evidence)
    raise ArithmeticError("The particles did not reach the posterior.")


def _largest_rise(log_weight: Floats32, most: float) -> float:
    rise, wanted = most, KEPT_SHARE * np.count_nonzero(np.isfinite(log_weight))
    for factors in _SEARCHES:
        rises = np.minimum(rise * factors, most)
        weights = np.exp(rises.astype(np.float32)[:, None] * log_weight)
        is_allowed = weights.sum(axis=1) ** 2 >= wanted * np.vecdot(weights, weights)
        is_allowed[-1] = True
        rise = rises[is_allowed.argmax()]
    return float(rise)


def _n_steps(particles: Particles, path_length: float) -> int:
    return min(math.ceil(path_length / particles.step), MOST_STEPS)
