"""A model's parameters, and their priors."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agndb.errors import AgndbError
from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.interpolation import JoinedLine
from agndb.fitting.sampling.tracing import Values

Range = tuple[float, float]

NORMAL_REACH = 5.0
_LATENTS = np.linspace(-NORMAL_REACH, NORMAL_REACH, 161)
_LATENT_SHARES = np.array([0.5 * math.erfc(-u / math.sqrt(2)) for u in _LATENTS])
_TABLE_POINTS = 2000
_WALL_WIDTH = 0.1


@dataclass(frozen=True)
class Prior:
    """A table of (value, density) joined by straight lines, or Gaussians of (weight, mean, deviation).

    The Gaussians of a `log_normal` are in log10 of the value.
    """

    kind: Literal["table", "normal", "log_normal"]
    rows: tuple[tuple[float, ...], ...]

    def __str__(self) -> str:
        if self.kind == "table":
            if len({density for _, density in self.rows}) == 1:
                return f"Flat from {self.rows[0][0]:g} to {self.rows[-1][0]:g}"
            return "Lines through " + ", ".join(f"({value:g}, {density:g})" for value, density in self.rows)
        terms = [
            f"{weight:g} " * (len(self.rows) > 1) + f"N({mean:g}, {sd:g})" for weight, mean, sd in self.rows
        ]
        return " + ".join(terms) + " in log10" * (self.kind == "log_normal")

    def tabulated(self, limits: Range) -> tuple[Floats, Floats]:
        """Rising values within the limits, and the density at each, on any scale."""
        if self.kind == "table":
            nodes, densities = np.array(self.rows).T
            values = np.union1d(nodes, np.linspace(nodes[0], nodes[-1], _TABLE_POINTS))
            density = np.interp(values, nodes, densities)
        else:
            weights, means, deviations = np.array(self.rows).T[..., None]
            values = np.unique(means + deviations * np.linspace(-6, 6, _TABLE_POINTS))
            ends = np.log10(np.maximum(limits, 1e-300)) if self.kind == "log_normal" else np.array(limits)
            values = np.unique(values.clip(*ends))
            density = np.sum(
                weights / deviations * np.exp(-0.5 * ((values - means) / deviations) ** 2), axis=0
            )
            if self.kind == "log_normal":
                values, density = (10**values).clip(*limits), density / 10**values
        inside = (values >= limits[0]) & (values <= limits[1])
        return values[inside], density[inside]


def flat(low: float, high: float) -> Prior:
    return Prior("table", ((low, 1.0), (high, 1.0)))


def normal(mean: float, deviation: float) -> Prior:
    return Prior("normal", ((1.0, mean, deviation),))


@dataclass(frozen=True)
class Trend:
    """How a prior moves with redshift, and with parameters that were declared before its own."""

    per_log_one_plus_z: float
    per_parameter: tuple[tuple[str, float], ...] = ()

    def __str__(self) -> str:
        terms = [("log10(1 + z)", self.per_log_one_plus_z), *self.per_parameter]
        return " ".join(
            f"{'−' if slope < 0 else '+'} {abs(slope):g} {name}" for name, slope in terms if slope
        )


@dataclass(frozen=True)
class Parameter:
    """Its key in the settings file, its rows in the warehouse and its line in the manual follow from this."""

    name: str
    meaning: str
    prior: Prior
    limits: Range
    """The model holds within these, and every prior is cut off at them."""
    unit: str = ""
    trend: Trend | None = None
    """If there is one, the prior and the limits are those of the value minus this."""

    @property
    def prior_in_words(self) -> str:
        return f"{self.prior} {self.trend or ''}".strip()

    def with_prior(self, prior: Prior) -> "Parameter":
        low, high = self.limits
        values, density = prior.tabulated(self.limits)
        is_inside = prior.kind != "table" or low <= prior.rows[0][0] < prior.rows[-1][0] <= high
        if not (is_inside and len(values) > _TABLE_POINTS / 10 and density.any()):
            raise AgndbError(f"The prior on {self.name} must lie between {low:g} and {high:g}.")
        return dataclasses.replace(self, prior=prior, trend=None)

    def centre(self, earlier: Mapping[str, Values], z: float) -> Values:
        if self.trend is None:
            return 0.0
        terms = [slope * earlier[name] for name, slope in self.trend.per_parameter]
        return sum(terms, self.trend.per_log_one_plus_z * math.log10(1 + z))

    def from_normal(self, latent: Values) -> Values:
        """The value below which the prior holds as much as a standard normal does below `latent`."""
        if self.prior.kind == "normal" and len(self.prior.rows) == 1:
            _, mean, deviation = self.prior.rows[0]
            if NORMAL_REACH * deviation <= min(mean - self.limits[0], self.limits[1] - mean):
                return mean + deviation * latent
        return self._quantile_line(latent)

    def log_density(self, value: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.interp(value, *self._table, left=0, right=0))

    @functools.cached_property
    def walled_log_density(self) -> JoinedLine:
        """Like `log_density`, but beyond the prior's ends it falls steeply, and so keeps a gradient."""
        values, density = self._table
        span = values[0] - 10 * _WALL_WIDTH, values[-1] + 10 * _WALL_WIDTH
        nodes = np.linspace(*span, 400)
        inside = nodes.clip(values[0], values[-1])
        log_density = np.log(np.interp(inside, values, density) + 1e-30)
        return JoinedLine(span, log_density - 0.5 * ((nodes - inside) / _WALL_WIDTH) ** 2)

    def percentile(self, percent: float) -> float:
        return float(np.interp(percent / 100, _LATENT_SHARES, self._quantiles))

    @functools.cached_property
    def _table(self) -> tuple[Floats, Floats]:
        values, density = self.prior.tabulated(self.limits)
        return values, density / np.trapezoid(density, values)

    @functools.cached_property
    def _quantiles(self) -> Floats:
        values, density = self._table
        cumulative = np.append(0, np.cumsum(np.diff(values) * (density[1:] + density[:-1]) / 2))
        quantiles = np.interp(_LATENT_SHARES, cumulative, values)
        quantiles[[0, -1]] = quantiles[[1, -2]]  # Level ends, so that no latent leads past the limits.
        return quantiles

    @functools.cached_property
    def _quantile_line(self) -> JoinedLine:
        return JoinedLine((-NORMAL_REACH, NORMAL_REACH), self._quantiles)


def from_normals(parameters: Iterable[Parameter], latents: Values, z: float) -> dict[str, Values]:
    """Standard normal latents, a row for each parameter, become draws from the prior."""
    point: dict[str, Values] = {}
    for index, each in enumerate(parameters):
        point[each.name] = each.from_normal(latents[index : index + 1]) + each.centre(point, z)
    return point
