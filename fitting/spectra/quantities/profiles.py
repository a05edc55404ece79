"""The widths and velocities of a sum of Gaussians, with their derivatives."""

import math
from typing import cast

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.spectra.quantities.gaussians import PEAK_PER_AREA

FWHM, SHIFT, PEAK, MEDIAN, DISPERSION, W80 = range(6)
"""SHIFT is midway between the outermost half-maximum points, and FWHM is their distance."""
AREA, CENTRE, SIGMA = range(3)

# As plain integers, each would make numba compile its own copy of the functions below.
_INTEGRAL, _HEIGHT, _GRADIENT = cast(list[int], list(np.arange(3)))
_TRIAL_STEP_SIGMAS = 0.2
_TRIAL_SIGMAS = _TRIAL_STEP_SIGMAS * np.arange(-10, 11)
_N_HALVINGS = 22


@kernel
def describe(parts: Floats) -> tuple[Floats, Floats]:
    """`parts` has each Gaussian's area, centre and σ. The derivatives have the shape (6, Gaussians, 3)."""
    n = len(parts)
    values, slopes = np.empty(6), np.empty((6, n, 3))
    total, mean, variance, low, high = _moments(parts)
    peak = _peak(parts)
    blue, red = _half_maximum(parts, peak, low), _half_maximum(parts, peak, high)
    first = _crossing(parts, _INTEGRAL, 0.1 * total, low, high)
    median = _crossing(parts, _INTEGRAL, 0.5 * total, low, high)
    last = _crossing(parts, _INTEGRAL, 0.9 * total, low, high)
    values[FWHM], values[SHIFT], values[PEAK] = red - blue, (blue + red) / 2, peak
    values[MEDIAN], values[DISPERSION], values[W80] = median, math.sqrt(variance), last - first
    for k in range(n):
        share, offset, sigma = parts[k, AREA] / total, parts[k, CENTRE] - mean, parts[k, SIGMA]
        for by in range(3):
            # Each point moves so that it stays at its level.
            half, area = _derivative(parts[k], peak, _HEIGHT, by) / 2, 1.0 if by == AREA else 0.0
            to_blue, to_red = (
                _motion(parts, k, by, blue, _HEIGHT, half),
                _motion(parts, k, by, red, _HEIGHT, half),
            )
            slopes[FWHM, k, by], slopes[SHIFT, k, by] = to_red - to_blue, (to_blue + to_red) / 2
            slopes[PEAK, k, by] = _motion(parts, k, by, peak, _GRADIENT, 0.0)
            slopes[MEDIAN, k, by] = _motion(parts, k, by, median, _INTEGRAL, 0.5 * area)
            slopes[W80, k, by] = _motion(parts, k, by, last, _INTEGRAL, 0.9 * area)
            slopes[W80, k, by] -= _motion(parts, k, by, first, _INTEGRAL, 0.1 * area)
        slopes[DISPERSION, k, AREA] = (sigma**2 + offset**2 - variance) / total / 2 / values[DISPERSION]
        slopes[DISPERSION, k, CENTRE] = share * offset / values[DISPERSION]
        slopes[DISPERSION, k, SIGMA] = share * sigma / values[DISPERSION]
    return values, slopes


@inner
def _moments(parts: Floats) -> tuple[float, float, float, float, float]:
    """The area, mean and variance, and two velocities beyond which there is next to no flux."""
    total, first, second, low, high = 0.0, 0.0, 0.0, math.inf, -math.inf
    for k in range(len(parts)):
        area, centre, sigma = parts[k, AREA], parts[k, CENTRE], parts[k, SIGMA]
        total, first, second = total + area, first + area * centre, second + area * (centre**2 + sigma**2)
        low, high = min(low, centre - 4 * sigma), max(high, centre + 4 * sigma)
    return total, first / total, second / total - (first / total) ** 2, low, high


@inner
def _peak(parts: Floats) -> float:
    peak, top, step = 0.0, 0.0, 0.0
    for k in range(len(parts)):
        for trial in _TRIAL_SIGMAS:
            x = parts[k, CENTRE] + trial * parts[k, SIGMA]
            height = _sum(parts, x, _HEIGHT)
            if height > top:
                peak, top, step = x, height, _TRIAL_STEP_SIGMAS * parts[k, SIGMA]
    return _crossing(parts, _GRADIENT, 0.0, peak + step, peak - step)


@inner
def _half_maximum(parts: Floats, peak: float, beyond: float) -> float:
    """The outermost such point between the peak and `beyond`."""
    half, inside = _sum(parts, peak, _HEIGHT) / 2, peak
    for k in range(len(parts)):
        for trial in _TRIAL_SIGMAS:
            x = parts[k, CENTRE] + trial * parts[k, SIGMA]
            if abs(x - beyond) < abs(inside - beyond) and _sum(parts, x, _HEIGHT) > half:
                inside = x
    return _crossing(parts, _HEIGHT, half, beyond, inside)


@inner
def _unit_gaussian(part: Floats, x: float, order: int) -> float:
    """A Gaussian's integral up to x, its height, or that height's first or second derivative."""
    u = (x - part[CENTRE]) / part[SIGMA]
    if order == _INTEGRAL:
        return (1 + math.erf(u / math.sqrt(2))) / 2
    height = PEAK_PER_AREA / part[SIGMA] * math.exp(-0.5 * u * u)
    if order == _HEIGHT:
        return height
    return -height * u / part[SIGMA] if order == _GRADIENT else height * (u * u - 1) / part[SIGMA] ** 2


@inner
def _sum(parts: Floats, x: float, order: int) -> float:
    total = 0.0
    for k in range(len(parts)):
        total += parts[k, AREA] * _unit_gaussian(parts[k], x, order)
    return total


@inner
def _derivative(part: Floats, x: float, order: int, by: int) -> float:
    if by == AREA:
        return _unit_gaussian(part, x, order)
    next_order = _unit_gaussian(part, x, order + 1)
    if by == CENTRE:
        return -part[AREA] * next_order
    return (
        -part[AREA] * (order * _unit_gaussian(part, x, order) + (x - part[CENTRE]) * next_order) / part[SIGMA]
    )


@inner
def _motion(parts: Floats, k: int, by: int, x: float, order: int, level_change: float) -> float:
    return (level_change - _derivative(parts[k], x, order, by)) / _sum(parts, x, order + 1)


@inner
def _crossing(parts: Floats, order: int, level: float, under: float, over: float) -> float:
    """By bisection, between a point that is under the level and one that is over it."""
    for _ in range(_N_HALVINGS):
        middle = (under + over) / 2
        under, over = (middle, over) if _sum(parts, middle, order) < level else (under, middle)
    return (under + over) / 2
