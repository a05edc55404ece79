"""One least-squares solution of a window, and the errors of what follows from it."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.spectra.quantities.gaussians import LEVEL, LOWER, SLOPE, UPPER, Pixels, minimise
from agndb.fitting.spectra.quantities.profiles import AREA, describe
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

    @functools.cached_property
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
    def _covariance(self) -> tuple[Ints, Floats]:
        """The free parameters, and theirs. One on a bound is fixed, unless it needs an upper limit."""
        lower, upper = self.rules[LOWER], self.rules[UPPER]
        is_free = (lower < self.values) & (self.values < upper) | self.window.has_limit & (lower < upper)
        [free] = is_free.nonzero()
        precision = self.curvature.take(free, 0).take(free, 1)
        diagonal = precision.ravel()[:: len(free) + 1]
        diagonal *= 1 + 1e-10  # Two Gaussians can coincide.
        diagonal += (upper - lower)[free] ** -2.0
        return free, np.linalg.inv(precision) * self.variance_scale

    @functools.cached_property
    def parts(self) -> Floats:
        """Each Gaussian's area, velocity relative to its own line, and σ."""
        parts = self.values.take(self.window.part_indices)
        parts[:, AREA] *= self._factors
        return parts

    @functools.cached_property
    def _factors(self) -> Floats:
        return self.window.gaussians.strength * self.values[self.window.gaussians.factor]

    @functools.cached_property
    def _area_slopes(self) -> Floats:
        """The derivatives of each Gaussian's area by the parameters."""
        gaussians, slopes = self.window.gaussians, np.zeros((len(self.parts), len(self.values)))
        every = np.arange(len(slopes))
        slopes[every, gaussians.area] = self._factors
        slopes[every, gaussians.factor] = gaussians.strength * self.values[gaussians.area]
        return slopes

    @functools.cached_property
    def areas(self) -> tuple[list[float], list[float]]:
        """Of each of the window's lines, and their errors."""
        slopes = self.window.membership @ self._area_slopes
        return (self.window.membership @ self.parts[:, AREA]).tolist(), self.error(slopes).tolist()

    def error(self, slopes: Floats) -> Floats:
        """Of quantities with these derivatives, of shape (..., parameters)."""
        free, covariance = self._covariance
        slopes = slopes.take(free, -1)
        return np.sqrt(np.abs(np.vecdot(slopes.dot(covariance), slopes)))

    def profile(self, members: Ints) -> Profile:
        """Of the sum of some Gaussians, which must have some area."""
        values, by_parts = describe(self.parts.take(members, 0))
        of_parts = self.window.part_selectors.take(members, 0)
        of_parts[:, AREA] = self._area_slopes.take(members, 0)
        slopes = by_parts.dot(of_parts.reshape(-1, len(self.values)))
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
