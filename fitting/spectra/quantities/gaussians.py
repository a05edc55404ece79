"""Bounded least squares for a power law plus Gaussians whose parameters are tied together."""

import math
from typing import NamedTuple

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.products import count_below, vector_exp

LEVEL, SLOPE, UNITY = range(3)
"""The first parameters: the power law at velocity 0, its index, and a constant 1."""
LOWER, UPPER, EXPECTED, PRECISION = range(4)
"""Rows of the parameters' rules: their bounds, and a Gaussian prior."""
PEAK_PER_AREA = 1 / math.sqrt(2 * math.pi)

_REACH_SIGMAS = 4.2
_MAX_STEPS = 60
_FIRST_DAMPING, _LEAST_DAMPING, _HOPELESS_DAMPING = 1e-3, 1e-7, 1e4


class Gaussians(NamedTuple):
    """A Gaussian's area is its strength times the parameters at `area` and `factor`."""

    centre_km_s: Floats
    strength: Floats
    area: Ints
    factor: Ints
    shift: Ints
    """The index of its velocity, which is followed by that of its σ."""


class Pixels(NamedTuple):
    velocity_km_s: Floats
    flux: Floats
    weight: Floats
    """One over the error; zero for a pixel to ignore."""


@kernel
def minimise(
    pixels: Pixels, gaussians: Gaussians, start: Floats, rules: Floats, tolerance: float
) -> tuple[Floats, float, Floats, Floats, int]:
    """Levenberg–Marquardt within bounds, until a step lowers χ², or promises to, by less than `tolerance`.

    Equal bounds fix a parameter, and an upper bound of zero leaves out the Gaussians that it multiplies.
    Returns the parameters, χ² with the priors', JᵀJ with the priors', the model, and the number fitted.
    """
    n, n_pixels, lower, upper = len(start), len(pixels.flux), rules[LOWER], rules[UPPER]
    model, jacobian, support = np.empty(n_pixels), np.empty((n, n_pixels)), np.empty((n, 2), np.int64)
    best_model, residual = np.empty(n_pixels), np.empty(n_pixels)
    curvature, factor, descent = np.empty((n, n)), np.empty((n, n)), np.empty(n)
    best, trial, step, free = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.int64)
    for i in range(n):
        trial[i] = min(max(start[i], lower[i]), upper[i])
        support[i, 0], support[i, 1] = 0, n_pixels
    best_chi2, damping, n_fitted = math.inf, _FIRST_DAMPING, 0
    for _ in range(_MAX_STEPS):
        _evaluate(pixels.velocity_km_s, gaussians, trial, rules, model, residual, jacobian, support)
        chi2 = _weigh_residual(pixels, model, residual)
        for i in range(n):
            chi2 += rules[PRECISION, i] * (trial[i] - rules[EXPECTED, i]) ** 2
        if chi2 < best_chi2 or best_chi2 == math.inf:
            is_converged = best_chi2 - chi2 < tolerance and damping < 1
            best_chi2, damping = chi2, max(damping / 5, _LEAST_DAMPING)
            _copy(trial, best)
            _copy(model, best_model)
            n_fitted = _normal_equations(
                pixels.weight, residual, jacobian, support, best, rules, curvature, descent
            )
            if is_converged:
                break
        else:
            damping = max(damping * 8, _FIRST_DAMPING)
            if damping > _HOPELESS_DAMPING:
                break
        n_free = 0
        for i in range(n):
            if curvature[i, i] > 0 and ((best[i] < upper[i]) if descent[i] > 0 else (best[i] > lower[i])):
                free[n_free] = i
                n_free += 1
        _copy(best, trial)
        _damped_step(curvature, descent, free[:n_free], lower, upper, damping, factor, step)
        promised = 0.0
        for k in range(n_free):
            i = free[k]
            trial[i] = min(max(best[i] + step[k], lower[i]), upper[i])
            promised += step[k] * descent[i]
        if promised < tolerance and damping <= _FIRST_DAMPING:
            break
    return best, best_chi2, curvature, best_model, n_fitted


@inner
def _evaluate(
    velocity_km_s: Floats,
    gaussians: Gaussians,
    values: Floats,
    rules: Floats,
    model: Floats,
    scratch: Floats,
    jacobian: Floats,
    support: Ints,
) -> None:
    """`support` receives the range of pixels outside which each parameter's derivative is zero."""
    for i in range(len(values)):
        _clear(jacobian[i, support[i, 0] : support[i, 1]])
        support[i, 0], support[i, 1] = (0, len(model)) if i < UNITY else (len(model), 0)
    by_level, by_slope, level, slope = jacobian[LEVEL], jacobian[SLOPE], values[LEVEL], values[SLOPE]
    for pixel in range(len(model)):
        by_level[pixel] = vector_exp(slope * velocity_km_s[pixel] / SPEED_OF_LIGHT_KM_S)
        model[pixel] = level * by_level[pixel]
    for pixel in range(len(model)):
        by_slope[pixel] = model[pixel] * velocity_km_s[pixel] / SPEED_OF_LIGHT_KM_S
    for k in range(len(gaussians.area)):
        area, factor, shift = gaussians.area[k], gaussians.factor[k], gaussians.shift[k]
        if rules[UPPER, area] == 0 or rules[UPPER, factor] == 0:
            continue
        centre, sigma = gaussians.centre_km_s[k] + values[shift], values[shift + 1]
        first = count_below(velocity_km_s, centre - _REACH_SIGMAS * sigma)
        last = count_below(velocity_km_s, centre + _REACH_SIGMAS * sigma)
        for i in (area, factor, shift, shift + 1):
            support[i, 0], support[i, 1] = min(support[i, 0], first), max(support[i, 1], last)
        x, total, shape = velocity_km_s[first:last], model[first:last], scratch[first:last]
        by_area, by_factor = jacobian[area, first:last], jacobian[factor, first:last]
        by_shift, by_sigma = jacobian[shift, first:last], jacobian[shift + 1, first:last]
        peak, per_sigma = gaussians.strength[k] * PEAK_PER_AREA / sigma, 1 / sigma
        area_value, factor_value = values[area], values[factor]
        # A loop that writes to more arrays than these do is not vectorised.
        for pixel in range(len(x)):
            u = (x[pixel] - centre) * per_sigma
            shape[pixel] = peak * vector_exp(-0.5 * u * u)
        for pixel in range(len(x)):
            total[pixel] += area_value * factor_value * shape[pixel]
            by_area[pixel] += factor_value * shape[pixel]
        is_moving = (
            rules[LOWER, shift] < rules[UPPER, shift] or rules[LOWER, shift + 1] < rules[UPPER, shift + 1]
        )
        for pixel in range(len(x) if is_moving else 0):
            u = (x[pixel] - centre) * per_sigma
            per_width = area_value * factor_value * shape[pixel] * per_sigma
            by_shift[pixel] += per_width * u
            by_sigma[pixel] += per_width * (u * u - 1)
        for pixel in range(len(x) if factor != UNITY else 0):
            by_factor[pixel] += area_value * shape[pixel]


@inner
def _weigh_residual(pixels: Pixels, model: Floats, residual: Floats) -> float:
    chi2 = 0.0
    for pixel in range(len(model)):
        residual[pixel] = (pixels.flux[pixel] - model[pixel]) * pixels.weight[pixel]
        chi2 += residual[pixel] ** 2
    return chi2


@inner
def _normal_equations(
    weight: Floats,
    residual: Floats,
    jacobian: Floats,
    support: Ints,
    values: Floats,
    rules: Floats,
    curvature: Floats,
    descent: Floats,
) -> int:
    """Parameters that are fixed, or that touch no pixel, get zeros. Returns the number of the others."""
    n_fitted = 0
    for i in range(len(descent)):
        if rules[LOWER, i] == rules[UPPER, i]:
            _clear(jacobian[i, support[i, 0] : support[i, 1]])
            support[i, 1] = 0
        first, last = support[i, 0], support[i, 1]
        row, weights = jacobian[i, first:last], weight[first:last]
        for pixel in range(len(row)):
            row[pixel] *= weights[pixel]
        descent[i] = _dot(row, residual[first:last])
        for j in range(i + 1):
            low, high = max(first, support[j, 0]), min(last, support[j, 1])
            product = _dot(jacobian[i, low:high], jacobian[j, low:high]) if low < high else 0.0
            curvature[i, j] = curvature[j, i] = product
        if first < last:
            n_fitted += 1
            curvature[i, i] += rules[PRECISION, i]
            descent[i] += rules[PRECISION, i] * (rules[EXPECTED, i] - values[i])
    return n_fitted


@inner
def _damped_step(
    curvature: Floats,
    descent: Floats,
    free: Ints,
    lower: Floats,
    upper: Floats,
    damping: float,
    factor: Floats,
    step: Floats,
) -> None:
    """By Cholesky's method. A prior as wide as the bounds holds parameters that the pixels do not."""
    for a in range(len(free)):
        i = free[a]
        for b in range(a):
            factor[a, b] = (curvature[i, free[b]] - _dot(factor[a, :b], factor[b, :b])) * factor[b, b]
        diagonal = curvature[i, i] * (1 + damping) + (1 + damping * 1e4) / (upper[i] - lower[i]) ** 2
        factor[a, a] = 1 / math.sqrt(diagonal - _dot(factor[a, :a], factor[a, :a]))
        step[a] = (descent[i] - _dot(factor[a, :a], step[:a])) * factor[a, a]
    for a in range(len(free) - 1, -1, -1):
        step[a] *= factor[a, a]
        for b in range(a):
            step[b] -= factor[a, b] * step[a]


@inner
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inner
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def _clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0.0
