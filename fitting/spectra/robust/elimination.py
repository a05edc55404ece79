"""Integrating many Gaussians at once. The last axis runs over them, which lets the loops be vectorised."""

import math

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import inner, kernel


@kernel
def integrate_out(products: Floats, problems: Ints, precisions: Floats) -> tuple[Floats, Floats]:
    """Integrate each linear model over its first amplitudes, by a partial Cholesky factorisation.

    Case c has the products `products[..., problems[c]]` and the prior precisions `precisions[..., c]`.
    Returns the products that are left, and the logarithm of the factor that the integral gives.
    Only lower triangles are read and written.
    """
    width, size, n_cases = len(products), len(precisions), len(problems)
    lower, inverse_pivots = np.empty((width, width, n_cases)), np.empty((size, n_cases))
    log_factors = np.zeros(n_cases)
    for i in range(width):
        for j in range(i + 1):
            element = lower[i, j]
            for case in range(n_cases):
                element[case] = products[i, j, np.uint64(problems[case])]
            if i < size:
                for case in range(n_cases):
                    element[case] += precisions[i, j, case]
            _subtract_products(element, lower[i], lower[j], min(j, size))
            if j < min(i, size):
                for case in range(n_cases):
                    element[case] *= inverse_pivots[j, case]
            elif i < size:
                for case in range(n_cases):
                    inverse_pivots[i, case] = 1 / math.sqrt(element[case])
                    log_factors[case] += math.log(inverse_pivots[i, case])
    return lower[size:, size:].copy(), log_factors


@inner
def _subtract_products(sums: Floats, first: Floats, second: Floats, count: int) -> None:
    """Of the first `count` rows, four at a time so that the sums are stored less often."""
    for k in range(0, count - 3, 4):
        for case in range(len(sums)):
            sums[case] -= (
                first[k, case] * second[k, case]
                + first[k + 1, case] * second[k + 1, case]
                + first[k + 2, case] * second[k + 2, case]
                + first[k + 3, case] * second[k + 3, case]
            )
    for k in range(count - count % 4, count):
        for case in range(len(sums)):
            sums[case] -= first[k, case] * second[k, case]
