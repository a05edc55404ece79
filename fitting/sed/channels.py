"""What the light is measured in: bands, pixels of a spectrum, or single wavelengths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from agndb.fitting.arrays import Floats, Ints, pixel_means
from agndb.fitting.filters import Filter
from agndb.fitting.sampling.tracing import Values

LYMAN_ALPHA_AA = 1216.0
# Steps in ln λ: 1,200 km/s where there are lines, and coarser in the infrared. Lyα is a pixel's edge.
_EDGES_AA = LYMAN_ALPHA_AA * np.exp(
    np.concatenate([np.arange(-350, 750) * 0.004, 3 + np.arange(250) * 0.01, 5.5 + np.arange(150) * 0.04])
)
GRID_AA = np.sqrt(_EDGES_AA[1:] * _EDGES_AA[:-1])
"""The rest wavelengths of every template, from 300 Å to 1 cm."""
_LOG_EDGES = np.log(_EDGES_AA)
LOG_WIDTHS = np.diff(_LOG_EDGES)


def on_grid(wavelength_aa: Floats, curves: Floats, beyond: Floats | float = 0.0) -> Floats:
    """Curves of shape (..., wavelengths) averaged over the grid's pixels, so that lines keep their flux.

    They are zero before their first wavelength, and their last value times `beyond` after their last.
    """
    means = pixel_means(wavelength_aa, curves.reshape(-1, len(wavelength_aa)), _EDGES_AA)
    means *= np.where(wavelength_aa[-1] < GRID_AA, beyond, wavelength_aa[0] <= GRID_AA)
    return means.reshape(*curves.shape[:-1], -1)


def filter_response(grid_aa: Floats, filters: Sequence[Filter], z: float, transmission: Values) -> Floats:
    """The matrix, of shape (bands, wavelengths), that averages f_ν on a rest-frame grid over each band.

    `transmission` gives the share of the light that reaches us, from rest wavelengths and the redshift.
    """
    size = len(grid_aa)
    band = np.repeat(np.arange(len(filters)), [len(each.quadrature[0]) for each in filters])
    observed_aa, weights = np.concatenate([each.quadrature for each in filters], axis=1)
    rest_aa = observed_aa / (1 + z)
    weights *= transmission(rest_aa, z)
    # Linear interpolation shares each quadrature point's weight between two grid points.
    position = np.interp(rest_aa, grid_aa, np.arange(size))
    below = np.minimum(position.astype(np.int64), size - 2)
    above_share = (position - below) * weights
    cell, cells = band * size + below, len(filters) * size
    matrix = np.bincount(cell, weights - above_share, cells) + np.bincount(cell + 1, above_share, cells)
    return np.asarray(matrix, dtype=float).reshape(len(filters), size)


def pixels_of(rest_aa: ArrayLike) -> Ints:
    """The grid's pixel that holds each wavelength, or the nearest."""
    return np.searchsorted(_LOG_EDGES, np.log(rest_aa)).clip(1, len(GRID_AA)) - 1


def window_shares(edges_aa: ArrayLike) -> tuple[Ints, Floats]:
    """For edges of shape (windows, 2), the few pixels that each rest-frame window meets, with weights."""
    low, high = np.log(edges_aa).T[..., None]
    first, last = pixels_of(np.transpose(edges_aa)[..., None])
    reached = first + np.arange((last - first).max() + 1)
    pixels = np.minimum(reached, last)
    overlap = (np.minimum(high, _LOG_EDGES[pixels + 1]) - np.maximum(low, _LOG_EDGES[pixels])).clip(0)
    return pixels, overlap / (high - low) * (reached <= last)


def window_response(edges_aa: ArrayLike) -> Floats:
    """Means over rest-frame windows, for edges of shape (windows, 2)."""
    pixels, shares = window_shares(edges_aa)
    response = np.zeros((len(pixels), len(GRID_AA)))
    np.add.at(response, (np.arange(len(pixels))[:, None], pixels), shares)
    return response


@dataclass(frozen=True, eq=False)
class Channels:
    response: Floats
    """Of shape (channels, `GRID_AA`)."""

    def __len__(self) -> int:
        return len(self.response)

    def with_rows(self, rows: Floats) -> Self:
        return replace(self, response=np.vstack([self.response, rows]))

    def of(self, templates: Floats) -> Floats:
        """Templates of shape (n, grid) as a matrix of shape (channels, n)."""
        return self.response @ templates.T

    def means(self, curves: Floats, light: Floats) -> Floats:
        """The means of (n, grid) curves over the photons of `light` in each channel."""
        sums = self.of(np.vstack([light, light * curves]))
        return sums[:, 1:] / np.maximum(sums[:, :1], 1e-300)

    def transmitted(self, curves: Floats, depths: Values, light: Floats) -> Values:
        """The share of `light` that passes a screen whose optical depth is `depths · curves`.

        The depth varies across a band, whose clearer side then counts for more. The fraction allows for
        that to second order, with the first curve's variance, and stays bounded however thick the screen.
        """
        means = self.means(np.vstack([curves, curves[0] ** 2]), light)
        spread = (means[:, -1:] / np.maximum(means[:, :1] ** 2, 1e-300) - 1).clip(0) / 2
        depth = means[:, :-1] @ depths
        return np.exp(depth / (-1 - spread * depth))


@dataclass(frozen=True, eq=False)
class WindowChannels(Channels):
    """Hundreds of narrow windows, whose matrix would be nearly all zeros, and then any rows of `response`."""

    pixels: Ints
    shares: Floats

    def __len__(self) -> int:
        return len(self.pixels) + len(self.response)

    def of(self, templates: Floats) -> Floats:
        in_windows = (self.shares[:, None] @ np.ascontiguousarray(templates.T)[self.pixels])[:, 0]
        return np.vstack([in_windows, super().of(templates)])
