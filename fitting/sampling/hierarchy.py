"""A population's mean, intrinsic scatter and slope, from its members' own posterior draws.

The population is y ~ N(mean + slope · (x − pivot), scatter), with x Gaussian too. Each source was fitted
under some interim prior, so its likelihood under the population is the mean, over its draws, of the
population's density divided by that prior's (Hogg, Myers & Bovy 2010).
A source that only bounds y then counts as a bound.

Other quantities, such as age, may be degenerate with y, so that their flat priors would bias it. In each,
the population is then ∝ exp(a t + b t²), with t from −1 to 1 across the prior, and a and b free.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling import adaptive
from agndb.fitting.sampling.weights import resample

Range = tuple[float, float]

STORED_DRAWS = 1000
SCATTER_PRIOR = (0.02, 5.0)  # Flat. A narrower population would fall between a source's draws.
STEEPEST_SLOPE = 20.0
SHAPE_PRIOR_SIGMA = 30.0  # Of a and b. It allows a population a twentieth as wide as the prior.
FEW_DRAWS = 5
ROUGH_DRAWS = 90
_DRAWS_PER_STEP, _POINTS_PER_STEP = 1900, 80  # So that a step's densities stay in the processor's cache.
_EXPONENT_LIMITS = -108.0, 100.0  # The floor keeps far draws from underflowing, which is slow.
_T_GRID = np.linspace(-1, 1, 801)[1::2]


@dataclass(frozen=True, eq=False)
class Quantity:
    draws: Floats
    """Shape (sources, draws)."""
    prior: Range = (-math.inf, math.inf)
    """The limits within which the sources were fitted. The population is cut off there too."""
    log_interim: Floats | None = None
    """For y: the log density at each draw of the joint prior of y and x, unless it was flat."""


@dataclass(frozen=True, eq=False)
class Nuisance:
    draws: Floats
    lowest: float
    highest: Floats
    """The upper limit of each source's prior."""


@dataclass(frozen=True, eq=False)
class PopulationFit:
    draws: Floats
    """Shape (`STORED_DRAWS`, 3): mean, scatter and slope."""
    pivot: float
    effective_size: float
    n_poorly_sampled: int
    """Sources that have fewer than `FEW_DRAWS` effective draws within the population."""


def fit_population(
    y: Quantity, x: Quantity | None, rng: np.random.Generator, nuisances: Sequence[Nuisance] = ()
) -> PopulationFit:
    model = PopulationModel(y, x, nuisances)
    rough = [model.with_draws(ROUGH_DRAWS).log_posterior] if y.draws.shape[1] > 2 * ROUGH_DRAWS else []
    sample = adaptive.sample(model.log_posterior, model.start, model.widths, STORED_DRAWS, rng, rough)
    points = sample.points[rng.permutation(resample(sample.weights, STORED_DRAWS, rng))]
    slopes = np.full(len(points), np.nan) if x is None else points[:, 2]
    draws = np.column_stack([points[:, 0] + model.y_centre, np.exp(points[:, 1]), slopes])
    poorly_sampled = int((model.effective_draws(np.median(points, axis=0)) < FEW_DRAWS).sum())
    return PopulationFit(draws, math.nan if x is None else model.pivot, sample.effective_size, poorly_sampled)


class PopulationModel:
    """Its points are y's mean and ln scatter; with x, the slope and x's mean and ln scatter; each a and b."""

    def __init__(self, y: Quantity, x: Quantity | None, nuisances: Sequence[Nuisance] = ()) -> None:
        self._has_x, self._n_sources = x is not None, len(y.draws)
        x = x or Quantity(np.zeros_like(y.draws))
        x_medians, y_medians = np.median(x.draws, axis=1), np.median(y.draws, axis=1)
        self.pivot, self.y_centre = float(np.median(x_medians)), float(np.median(y_medians))
        self._x_prior, self._y_prior = np.subtract(x.prior, self.pivot), np.subtract(y.prior, self.y_centre)
        self._x_medians = x_medians - self.pivot
        # The log density is linear in these terms, so many points cost one product of matrices.
        u, v = x.draws - self.pivot, y.draws - self.y_centre
        terms = [np.ones_like(v), v, v * v, *([u, u * v, u * u] if self._has_x else [])]
        self._n_gaussian, self._last_nodes, shapes = 5 if self._has_x else 2, [], []
        for nuisance in nuisances:
            half_range = (nuisance.highest.max() - nuisance.lowest) / 2
            t, highest_t = (
                (each - nuisance.lowest) / half_range - 1 for each in (nuisance.draws, nuisance.highest)
            )
            t = t.clip(-1, highest_t[:, None])
            terms += [t, t * t]
            low, middle, high = np.percentile(np.median(t, axis=1), [16, 50, 84])
            precision = min(max((high - low) / 2, 0.01) ** -2, 3 * SHAPE_PRIOR_SIGMA)
            shapes += [middle * precision, -precision / 2]
            self._last_nodes.append(np.searchsorted(_T_GRID, highest_t).clip(1) - 1)
        self._has_interim = y.log_interim is not None
        if y.log_interim is not None:
            terms.append(y.log_interim.min(axis=1, keepdims=True) - y.log_interim)
        self._terms = np.stack(terms, axis=1).astype(np.float32)

        y_spread, x_spread = (float(np.clip(np.std(each), 0.2, 3)) for each in (y_medians, x_medians))
        dimensions = slice(self._n_gaussian)
        self.start = np.array([0, math.log(y_spread), 0, 0, math.log(x_spread)])[dimensions]
        self.widths = (
            np.array([y_spread, 1, y_spread / x_spread, x_spread, 1])[dimensions] * 2 / math.sqrt(len(v))
        )

        self.start = np.append(self.start, shapes)
        self.widths = np.append(self.widths, np.abs(shapes) / 3 + 1)

    def with_draws(self, count: int) -> "PopulationModel":
        """The same on each source's first draws."""
        model = copy.copy(self)
        model._terms = self._terms[:, :, :count].copy()
        return model

    def log_posterior(self, points: Floats) -> Floats:
        gaussian, shape = np.hsplit(points, [self._n_gaussian])
        log_scatters, (least, most) = gaussian[:, 1::3], np.log(SCATTER_PRIOR)
        allowed = ((log_scatters > least) & (log_scatters < most)).all(axis=1)
        allowed &= (np.abs(gaussian[:, 2::3]) < STEEPEST_SLOPE).all(axis=1)
        result = np.full(len(points), -np.inf)
        result[allowed] = self.log_likelihood(points[allowed]) + log_scatters[allowed].sum(axis=1)
        return result - ((shape / SHAPE_PRIOR_SIGMA) ** 2).sum(axis=1) / 2

    def log_likelihood(self, points: Floats) -> Floats:
        n_draws, total = self._terms.shape[2], np.zeros(len(points))
        mean_over_draws = np.full(n_draws, 1 / n_draws, np.float32)
        coefficients = self._coefficients(points) * np.float32(math.log2(math.e))  # exp2 is faster than exp.
        step = _DRAWS_PER_STEP // n_draws + 1
        memory = np.empty((step, _POINTS_PER_STEP, n_draws), np.float32)
        for first_source in range(0, self._n_sources, step):
            terms = self._terms[first_source : first_source + step]
            for first in range(0, len(points), _POINTS_PER_STEP):
                some = coefficients[first : first + _POINTS_PER_STEP]
                values = np.matmul(some, terms, out=memory[: len(terms), : len(some)])
                np.exp2(values.clip(*_EXPONENT_LIMITS, out=values), out=values)
                total[first : first + len(some)] += np.log(values @ mean_over_draws).sum(axis=0, dtype=float)
        return total - self._log_normalisation(points)

    def effective_draws(self, point: Floats) -> Floats:
        exponents = (self._coefficients(point[None]) @ self._terms)[:, 0].astype(float)
        weights = np.exp(exponents - exponents.max(axis=1, keepdims=True))
        return weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)

    def _unpacked(self, points: Floats) -> tuple[Floats, ...]:
        padded = np.pad(points[:, : self._n_gaussian], ((0, 0), (0, 5 - self._n_gaussian)))
        mean, log_scatter, slope, x_mean, log_x_scatter = padded.T
        return mean, np.exp(log_scatter), slope, x_mean, np.exp(log_x_scatter)

    def _coefficients(self, points: Floats) -> Floats:
        mean, scatter, slope, x_mean, x_scatter = self._unpacked(points)
        y_weight, x_weight = scatter**-2, x_scatter**-2
        by_term = (
            -(y_weight * mean**2 + x_weight * x_mean**2) / 2,
            y_weight * mean,
            -y_weight / 2,
            x_weight * x_mean - y_weight * mean * slope,
            y_weight * slope,
            -(y_weight * slope**2 + x_weight) / 2,
        )
        shape = points[:, self._n_gaussian :]
        coefficients = np.column_stack(
            [*by_term[: self._n_gaussian + 1], shape, np.ones((len(points), int(self._has_interim)))]
        )
        coefficients[:, 0] -= _log_shapes(shape).max(axis=2).sum(axis=0)  # Keeps the densities under one.
        return coefficients.astype(self._terms.dtype)

    def _log_normalisation(self, points: Floats) -> Floats:
        """The part of y's distribution within its prior is taken at each source's median x."""
        mean, scatter, slope, x_mean, x_scatter = (each[:, None] for each in self._unpacked(points))
        y_share = np.ptp(
            [ndtr((limit - mean - slope * self._x_medians) / scatter) for limit in self._y_prior], axis=0
        )
        x_share = np.ptp([ndtr((limit - x_mean) / x_scatter) for limit in self._x_prior], axis=0)
        # A population that lies almost wholly beyond the priors must not gain from being cut off.
        integrals = scatter * x_scatter * np.maximum(y_share * x_share, 0.05)
        for logs, last_nodes in zip(
            _log_shapes(points[:, self._n_gaussian :]), self._last_nodes, strict=True
        ):
            cumulative = np.cumsum(np.exp(logs - logs.max(axis=1, keepdims=True)), axis=1) / len(_T_GRID)
            integrals = integrals * cumulative[:, last_nodes]
        return np.log(integrals).sum(axis=1)


def _log_shapes(shape: Floats) -> Floats:
    """a t + b t² along the grid, of shape (nuisances, points, nodes)."""
    return shape[:, 0::2].T[..., None] * _T_GRID + shape[:, 1::2].T[..., None] * _T_GRID**2
