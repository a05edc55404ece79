"""Weighted linear least squares of a batch of spectra on a basis, by the normal equations."""

from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats, Ints
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.spectra.basis import FIT_RANGE_AA, Basis
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.products import ModeTable, ProductArrays, new_workspace, sum_products

_SMALLEST_PIVOT = 1e-13  # Of the diagonal element. Below it a mode is a combination of the others.


@dataclass(frozen=True, eq=False)
class LinearFits:
    """Coefficients of the dereddened f_λ. All but `n_pixels` are NaN where the data do not fix them."""

    coefficients: Floats
    """Shape (spectra, modes)."""
    covariance: Floats
    """Shape (spectra, modes, modes)."""
    chi2: Floats
    n_pixels: Ints

    def subset(self, rows: Ints) -> "LinearFits":
        return LinearFits(
            self.coefficients[rows], self.covariance[rows], self.chi2[rows], self.n_pixels[rows]
        )


def solve(batch: SpectrumBatch, basis: Basis, range_aa: tuple[float, float] = FIT_RANGE_AA) -> LinearFits:
    """Fit the good pixels whose rest wavelengths are within `range_aa`."""
    return LinearFits(*_solve_all(batch, basis.table, new_workspace(basis.table), *range_aa))


@kernel
def _solve_all(
    batch: SpectrumBatch, table: ModeTable, workspace: ProductArrays, low_aa: float, high_aa: float
) -> tuple[Floats, Floats, Floats, Ints]:
    n_spectra, n_modes = len(batch.z), len(table.values)
    coefficients = np.empty((n_spectra, n_modes))
    covariance = np.empty((n_spectra, n_modes, n_modes))
    chi2 = np.empty(n_spectra)
    n_pixels = np.empty(n_spectra, np.int64)
    for row in range(n_spectra):
        n_pixels[row] = sum_products(batch, row, table, low_aa, high_aa, workspace)
        chi2[row] = _solve_products(workspace.products, coefficients[row], covariance[row])
    return coefficients, covariance, chi2, n_pixels


@inner
def _solve_products(products: Floats, coefficients: Floats, covariance: Floats) -> float:
    """Sweep each mode in turn (Goodnight 1979), and return χ².

    That leaves minus the inverse in the modes' corner, the solution in the flux's row, and χ² at its end.
    """
    n_modes = len(coefficients)
    for i in range(n_modes + 1):
        for j in range(i):
            products[j, i] = products[i, j]
    smallest_pivots = coefficients  # Borrowed until the solution is known.
    for mode in range(n_modes):
        smallest_pivots[mode] = _SMALLEST_PIVOT * products[mode, mode]
    for mode in range(n_modes):
        pivot = products[mode, mode]
        _sweep(products[: n_modes + 1], mode, 1 / pivot if pivot > smallest_pivots[mode] else np.nan)
    for i in range(n_modes):
        coefficients[i] = products[n_modes, i]
        for j in range(n_modes):
            covariance[i, j] = -products[i, j]
    return 0.0 if products[n_modes, n_modes] < 0 else products[n_modes, n_modes]


@inner
def _sweep(matrix: Floats, k: int, inverse_pivot: float) -> None:
    for i in range(len(matrix)):
        if i != k:
            factor = matrix[i, k] * inverse_pivot
            for j in range(len(matrix)):
                matrix[i, j] -= factor * matrix[k, j]
            matrix[i, k] = factor
    for j in range(len(matrix)):
        matrix[k, j] *= inverse_pivot
    matrix[k, k] = -inverse_pivot
