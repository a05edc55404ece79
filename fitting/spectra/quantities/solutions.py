"""One least-squares solution of a window, and the errors of what follows from it."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import kernel
from agndb.fitting.spectra.quantities.gaussians import (
    LEVEL,
    LOWER,
    SLOPE,
    UPPER,
    Gaussians,
    Pixels,
    minimise,
)
from agndb.fitting.spectra.quantities.profiles import AREA, CENTRE, SIGMA, describe
from agndb.fitting.spectra.quantities.windows import Window

CONVERGED_CHI2 = 0.1


class Profile(NamedTuple):
    """The quantities that `profiles` names, and their errors."""

    values: list[float]
    errors: list[float]


@dataclass(frozen=True, eq=False)
class WindowSolution:
    window: Window
    pixels: Pixels
    rules: Floats
    values: Floats
    chi2: float
    curvature: Floats
    model: Floats
    n_fitted: int

    @functools.cached_property
    def chi2_reduced(self) -> float:
        return self.chi2 / max(int(np.count_nonzero(self.pixels.weight)) - self.n_fitted, 1)

    @property
    def variance_scale(self) -> float:
        return max(self.chi2_reduced, 1.0)

    @property
    def narrow_sigma_km_s(self) -> float:
        """The mean of the narrow lines' core and wing."""
        core, wing = self.window.core, self.window.wing
        return float(
            (self.values[core + 1] + self.values[wing] * self.values[wing + 2]) / (1 + self.values[wing])
        )

    @functools.cached_property
    def covariance(self) -> Floats:
        """Parameters on a bound count as fixed, but for amplitudes that need an upper limit."""
        lower, upper = self.rules[LOWER], self.rules[UPPER]
        is_free = (lower < self.values) & (self.values < upper) | self.window.has_limit & (lower < upper)
        precision = self.curvature * (is_free[:, None] & is_free)
        diagonal = precision.ravel()[:: len(precision) + 1]
        diagonal *= 1 + 1e-10  # Two Gaussians can coincide.
        diagonal += np.where(is_free, upper - lower, 1e-20) ** -2.0
        return np.linalg.inv(precision) * self.variance_scale

    @functools.cached_property
    def parts(self) -> Floats:
        """Each Gaussian's area, velocity relative to its own line, and σ."""
        return _parts(self.window.gaussians, self.values)

    @functools.cached_property
    def areas(self) -> tuple[list[float], list[float]]:
        """Of each of the window's lines, and their errors."""
        slopes = _area_slopes(self.window.gaussians, self.values, self.window.membership)
        return (self.window.membership @ self.parts[:, AREA]).tolist(), self.error(slopes).tolist()

    def error(self, slopes: Floats) -> Floats:
        """Of quantities with these derivatives, of shape (..., parameters)."""
        return np.sqrt(np.abs((slopes @ self.covariance * slopes).sum(-1)))

    def profile(self, members: Ints) -> Profile:
        """Of the sum of some Gaussians, which must have some area."""
        values, by_parts = describe(self.parts[members])
        slopes = _profile_slopes(self.window.gaussians, self.values, members, by_parts)
        return Profile(values.tolist(), self.error(slopes).tolist())

    def power_law(self, rest_aa: float) -> float:
        return float(self.values[LEVEL] * (rest_aa / self.window.centre_aa) ** self.values[SLOPE])

    def again(
        self, *, start: Floats | None = None, rules: Floats | None = None, pixels: Pixels | None = None
    ) -> "WindowSolution":
        start, rules = self.values if start is None else start, self.rules if rules is None else rules
        return solve(self.window, pixels or self.pixels, start, rules)


def solve(
    window: Window, pixels: Pixels, start: Floats, rules: Floats, tolerance: float = CONVERGED_CHI2
) -> WindowSolution:
    return WindowSolution(window, pixels, rules, *minimise(pixels, window.gaussians, start, rules, tolerance))


def solve_amplitudes(window: Window, pixels: Pixels, start: Floats, rules: Floats) -> WindowSolution:
    """With every shape fixed at its start."""
    fixed = rules.copy()
    clipped = np.minimum(np.maximum(start, rules[LOWER]), rules[UPPER])
    np.copyto(fixed[: UPPER + 1], clipped, where=~window.is_amplitude)
    return solve(window, pixels, start, fixed, 10 * CONVERGED_CHI2)


def without(rules: Floats, amplitudes: Ints | int) -> Floats:
    changed = rules.copy()
    changed[UPPER, amplitudes] = 0
    return changed


@kernel
def _parts(gaussians: Gaussians, values: Floats) -> Floats:
    parts = np.empty((len(gaussians.area), 3))
    for k in range(len(parts)):
        parts[k, AREA] = gaussians.strength[k] * values[gaussians.area[k]] * values[gaussians.factor[k]]
        parts[k, CENTRE], parts[k, SIGMA] = values[gaussians.shift[k]], values[gaussians.shift[k] + 1]
    return parts


@kernel
def _area_slopes(gaussians: Gaussians, values: Floats, shares: Floats) -> Floats:
    """The derivatives by the parameters of sums of areas. `shares` has the shape (sums, Gaussians)."""
    slopes = np.zeros((len(shares), len(values)))
    for row in range(len(shares)):
        for k in range(len(gaussians.area)):
            area, factor, share = (
                gaussians.area[k],
                gaussians.factor[k],
                shares[row, k] * gaussians.strength[k],
            )
            slopes[row, area] += share * values[factor]
            slopes[row, factor] += share * values[area]
    return slopes


@kernel
def _profile_slopes(gaussians: Gaussians, values: Floats, members: Ints, by_parts: Floats) -> Floats:
    slopes = np.zeros((len(by_parts), len(values)))
    for row in range(len(by_parts)):
        for place in range(len(members)):
            k = members[place]
            area, factor, shift = gaussians.area[k], gaussians.factor[k], gaussians.shift[k]
            slopes[row, area] += by_parts[row, place, AREA] * gaussians.strength[k] * values[factor]
            slopes[row, factor] += by_parts[row, place, AREA] * gaussians.strength[k] * values[area]
            slopes[row, shift] += by_parts[row, place, CENTRE]
            slopes[row, shift + 1] += by_parts[row, place, SIGMA]
    return slopes
