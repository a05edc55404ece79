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
# At a landmark the integral is some share of the whole, the height is half the peak's, or the gradient is 0.
_PEAK, _BLUE_HALF, _RED_HALF, _TENTH, _MEDIAN, _NINE_TENTHS, _DISPERSION = range(7)
_ORDERS = np.array([_GRADIENT, _HEIGHT, _HEIGHT, _INTEGRAL, _INTEGRAL, _INTEGRAL])
_SHARES = np.array([0, 0.5, 0.5, 0.1, 0.5, 0.9])
_ROWS = np.eye(7)
_FROM_LANDMARKS = np.array(
    [
        _ROWS[_RED_HALF] - _ROWS[_BLUE_HALF],
        (_ROWS[_RED_HALF] + _ROWS[_BLUE_HALF]) / 2,
        *_ROWS[[_PEAK, _MEDIAN, _DISPERSION]],
        _ROWS[_NINE_TENTHS] - _ROWS[_TENTH],
    ]
)
_FAR_KM_S = 1e9
_TRIAL_STEP_SIGMAS = 0.2
_TRIAL_SIGMAS = _TRIAL_STEP_SIGMAS * np.arange(-10, 11)
_N_HALVINGS = 22


def describe(parts: Floats) -> tuple[Floats, Floats]:
    """`parts` has each Gaussian's area, centre and σ. The derivatives are by each of `parts.flat`."""
    table = np.empty((len(_ROWS), parts.size + 1))
    _landmarks(parts, table)
    table = _FROM_LANDMARKS.dot(table)
    return table[:, -1], table[:, :-1]


@kernel
def _landmarks(parts: Floats, table: Floats) -> None:
    """Fill in a row for each landmark and the dispersion: its derivatives, and then its value.

    One loop finds them all, so that it compiles quickly.
    """
    total, first, second, low, high = 0.0, 0.0, 0.0, math.inf, -math.inf
    for k in range(len(parts)):
        area, centre, sigma = parts[k, AREA], parts[k, CENTRE], parts[k, SIGMA]
        total, first, second = total + area, first + area * centre, second + area * (centre**2 + sigma**2)
        low, high = min(low, centre - 4 * sigma), max(high, centre + 4 * sigma)
    table[_DISPERSION, -1] = dispersion = math.sqrt(second / total - (first / total) ** 2)
    for k in range(len(parts)):
        share, offset, sigma = parts[k, AREA] / total, parts[k, CENTRE] - first / total, parts[k, SIGMA]
        table[_DISPERSION, 3 * k + AREA] = (sigma**2 + offset**2 - dispersion**2) / total / 2 / dispersion
        table[_DISPERSION, 3 * k + CENTRE] = share * offset / dispersion
        table[_DISPERSION, 3 * k + SIGMA] = share * sigma / dispersion

    for landmark in range(len(_ORDERS)):
        order, share = _ORDERS[landmark], _SHARES[landmark]
        anchor = table[_PEAK, -1] if order == _HEIGHT else _FAR_KM_S
        level, top = share * _sum(parts, anchor, order), 0.0
        # Bracket it by a point that is under the level and one that is over it, and bisect.
        under, over = high if landmark == _RED_HALF else low, anchor if order == _HEIGHT else high
        for k in range(0 if order == _INTEGRAL else len(parts)):
            step = _TRIAL_STEP_SIGMAS * parts[k, SIGMA]
            for trial in _TRIAL_SIGMAS:
                x = parts[k, CENTRE] + trial * parts[k, SIGMA]
                if order == _GRADIENT or abs(x - under) < abs(over - under):
                    height = _sum(parts, x, _HEIGHT)
                    if order == _GRADIENT and height > top:
                        top, under, over = height, x + step, x - step
                    elif order == _HEIGHT and height > level:
                        over = x
        for _ in range(_N_HALVINGS):
            x = (under + over) / 2
            under, over = (x, over) if _sum(parts, x, order) < level else (under, x)
        table[landmark, -1] = x = (under + over) / 2
        # It moves so as to stay at its level.
        gradient = _sum(parts, x, order + 1)
        for column in range(parts.size):
            of_level = share * _derivative(parts, column // 3, anchor, order, column % 3)
            table[landmark, column] = (
                of_level - _derivative(parts, column // 3, x, order, column % 3)
            ) / gradient


@inner
def _unit_gaussian(offset: float, sigma: float, order: int) -> float:
    """A Gaussian's integral up to `offset`, its height, or that height's first or second derivative."""
    u = offset / sigma
    if order == _INTEGRAL:
        return (1 + math.erf(u / math.sqrt(2))) / 2
    height = PEAK_PER_AREA / sigma * math.exp(-0.5 * u * u)
    if order == _HEIGHT:
        return height
    return -height * u / sigma if order == _GRADIENT else height * (u * u - 1) / sigma**2


@inner
def _sum(parts: Floats, x: float, order: int) -> float:
    total = 0.0
    for k in range(len(parts)):
        total += parts[k, AREA] * _unit_gaussian(x - parts[k, CENTRE], parts[k, SIGMA], order)
    return total


@inner
def _derivative(parts: Floats, k: int, x: float, order: int, by: int) -> float:
    """Of `_sum`, by one Gaussian's area, centre or σ."""
    offset, sigma = x - parts[k, CENTRE], parts[k, SIGMA]
    own = _unit_gaussian(offset, sigma, order)
    if by == AREA:
        return own
    gradient = _unit_gaussian(offset, sigma, order + 1)
    return -parts[k, AREA] * (gradient if by == CENTRE else (order * own + offset * gradient) / sigma)
