"""The weighted products of modes and flux, summed over a spectrum: nearly all of a linear fit's time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agndb.fitting.arrays import Floats, Floats32
from agndb.fitting.compiled import inner
from agndb.fitting.spectra.batch import SpectrumBatch

_BLOCK_PIXELS = 256  # Few enough to keep the design matrix in the first-level cache.
_ROWS_PER_TILE = 4
_BINS_PER_KNOT = 4
_ONE = np.uint32(1)
NATURAL_LOG_PER_MAG = 0.4 * math.log(10)


class ModeTable(NamedTuple):
    """Modes that are linear between knots."""

    knots_aa: Floats
    per_step_aa: Floats
    """One over the distance to the next knot."""
    values: Floats
    """Shape (modes, knots)."""
    knot_below_bin: NDArray[np.uint32]
    """For equal bins of wavelength, the last knot before each; it spares a search."""
    bins_per_aa: float


class ProductArrays(NamedTuple):
    """The rows of `design` and `products` are the modes, the flux, and zeros up to whole tiles."""

    products: Floats
    design: Floats
    """A column for each pixel of a block."""
    knots: NDArray[np.uint32]
    """For each of those pixels, the nearest knot on its blue side."""
    weights: Floats
    red_weights: Floats
    """The part of the weight that goes to the next knot."""
    scaled_flux: Floats


def mode_table(knots_aa: Floats, modes: Floats) -> ModeTable:
    """`modes` has shape (modes, knots)."""
    edges_aa, bin_aa = np.linspace(knots_aa[0], knots_aa[-1], _BINS_PER_KNOT * len(knots_aa), retstep=True)
    below = (knots_aa.searchsorted(edges_aa) - 1).clip(0, len(knots_aa) - 2)
    return ModeTable(knots_aa, 1 / np.diff(knots_aa), modes, below.astype(np.uint32), float(1 / bin_aa))


def new_workspace(table: ModeTable) -> ProductArrays:
    height = (len(table.values) // _ROWS_PER_TILE + 1) * _ROWS_PER_TILE
    return ProductArrays(
        np.zeros((height, height)),
        np.zeros((height, _BLOCK_PIXELS)),
        np.empty(_BLOCK_PIXELS, np.uint32),
        *np.empty((3, _BLOCK_PIXELS)),
    )


@inner
def sum_products(
    batch: SpectrumBatch, row: int, table: ModeTable, low_aa: float, high_aa: float, work: ProductArrays
) -> int:
    """Fill the lower triangle of `work.products` with Σ ivar · x_i · x_j, and count the good pixels.

    x is the modes, dimmed by the Milky Way, and then the flux; which is the same as dereddening the flux.
    The rest wavelengths from `low_aa` to `high_aa` must lie within the knots.
    """
    stretch, ebv = 1 + batch.z[row], batch.ebv[row]
    pixels = slice(batch.first_pixel[row], batch.first_pixel[row] + batch.n_pixels[row])
    grid = slice(batch.first_grid_pixel[row], batch.first_grid_pixel[row] + batch.n_pixels[row])
    flux, ivar = batch.flux[pixels], batch.ivar[pixels]
    observed_aa, extinction_per_ebv = batch.grid_aa[grid], batch.extinction_per_ebv[grid]
    first, last = count_below(observed_aa, low_aa * stretch), count_below(observed_aa, high_aa * stretch)
    work.products.fill(0.0)
    n_good = 0
    for start in range(first, last, _BLOCK_PIXELS):
        stop = min(start + _BLOCK_PIXELS, last)
        block = slice(start, stop)
        n_good += _weigh(flux[block], ivar[block], extinction_per_ebv[block], ebv, work)
        _locate(observed_aa[block], 1 / stretch, table, work)
        _interpolate(table, stop - start, work)
        _add_products(work.design, stop - start, work.products)
    return n_good


@inner
def count_below(increasing: Floats, limit: float) -> int:
    low, high = 0, len(increasing)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if increasing[middle] < limit else (low, middle)
    return low


@inner
def _weigh(
    flux: Floats32, ivar: Floats32, extinction_per_ebv: Floats, ebv: float, work: ProductArrays
) -> int:
    """Find what scales the modes, and the flux, to unit noise; and count the good pixels."""
    n_good = 0
    for pixel in range(len(flux)):
        root_ivar = math.sqrt(np.float64(ivar[pixel]))
        work.weights[pixel] = root_ivar * vector_exp(-NATURAL_LOG_PER_MAG * ebv * extinction_per_ebv[pixel])
        work.scaled_flux[pixel] = root_ivar * flux[pixel]
        n_good += root_ivar > 0
    return n_good


@inner
def vector_exp(x: float) -> float:
    """To 1e-12 for |x| up to 10, as (the series in x / 256) ** 256: math.exp would not be vectorised."""
    y = x / 256
    series = 1 + y * (1 + y / 2 * (1 + y / 3 * (1 + y / 4 * (1 + y / 5 * (1 + y / 6 * (1 + y / 7))))))
    for _ in range(8):
        series *= series
    return series


@inner
def _locate(observed_aa: Floats, to_rest: float, table: ModeTable, work: ProductArrays) -> None:
    """Find each pixel's knot. Indices are unsigned, because numba tests a signed one for being negative."""
    knots_aa, last_knot = table.knots_aa, np.uint64(len(table.knots_aa) - 2)
    for pixel in range(len(observed_aa)):
        rest_aa = observed_aa[pixel] * to_rest
        knot = table.knot_below_bin[np.uint64(np.int64((rest_aa - knots_aa[0]) * table.bins_per_aa))]
        knot += np.uint32(knots_aa[knot + _ONE] < rest_aa)  # The usual step, without a branch.
        while knot < last_knot and knots_aa[knot + _ONE] < rest_aa:
            knot += _ONE
        knot = min(knot, last_knot)
        work.knots[pixel] = knot
        work.red_weights[pixel] = work.weights[pixel] * (rest_aa - knots_aa[knot]) * table.per_step_aa[knot]


@inner
def _interpolate(table: ModeTable, n_pixels: int, work: ProductArrays) -> None:
    for mode in range(len(table.values)):
        values, row = table.values[mode], work.design[mode]
        for pixel in range(n_pixels):
            knot, red_weight = work.knots[pixel], work.red_weights[pixel]
            row[pixel] = (work.weights[pixel] - red_weight) * values[knot] + red_weight * values[knot + _ONE]
    for pixel in range(n_pixels):
        work.design[len(table.values), pixel] = work.scaled_flux[pixel]


@inner
def _add_products(design: Floats, n_pixels: int, products: Floats) -> None:
    """Add design · designᵀ, four rows at a time, so that each value that is loaded is used again."""
    for i in range(0, len(design), _ROWS_PER_TILE):
        for j in range(i + _ROWS_PER_TILE):
            first = second = third = fourth = 0.0
            for pixel in range(n_pixels):
                term = design[j, pixel]
                first += design[i, pixel] * term
                second += design[i + 1, pixel] * term
                third += design[i + 2, pixel] * term
                fourth += design[i + 3, pixel] * term
            products[i, j] += first
            products[i + 1, j] += second
            products[i + 2, j] += third
            products[i + 3, j] += fourth
