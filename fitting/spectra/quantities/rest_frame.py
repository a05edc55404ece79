"""A spectrum as the measurements take it."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S

DATA_FOLDER = Path(__file__).parent / "data"
MIN_GOOD_SHARE = 0.7
MAX_PIXEL_KM_S = 300.0
FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
NARROW_LINES_AA = (
    *(3728.5, 3869.9, 3890.2, 3969.0, 4027.3, 4072.0, 4102.9, 4341.7, 4364.4, 4472.7, 4687.0, 4862.7),
    *(4960.3, 5008.2, 5200.5, 5877.3, 6088.7, 6302.0, 6365.5, 6549.9, 6564.6, 6585.3, 6680.0, 6718.3, 6732.7),
)

Coverage = Literal["ok", "not_covered", "bad_pixels", "low_resolution"]


@dataclass(frozen=True, eq=False)
class DecomposedSpectrum:
    """Dereddened f_λ per observed Å. Bad pixels are NaN, and so are the components where they are unknown."""

    rest_aa: Floats
    flux: Floats
    error: Floats
    agn: Floats
    host: Floats
    z: float
    host_fraction: float = np.nan
    host_fraction_err: float = 0.0

    @functools.cached_property
    def place_km_s(self) -> Floats:
        return place_km_s(self.rest_aa)

    @functools.cached_property
    def is_good(self) -> Bools:
        return np.isfinite(self.flux)

    def between(self, low_aa: float, high_aa: float) -> slice:
        return slice(self.rest_aa.searchsorted(low_aa), self.rest_aa.searchsorted(high_aa))

    def coverage(self, low_aa: float, high_aa: float) -> Coverage:
        """Whether the pixels between two wavelengths can be measured."""
        if self.rest_aa[0] > low_aa or self.rest_aa[-1] < high_aa:
            return "not_covered"
        is_good = self.is_good[self.between(low_aa, high_aa)]
        if len(is_good) * MAX_PIXEL_KM_S < SPEED_OF_LIGHT_KM_S * math.log(high_aa / low_aa):
            return "low_resolution"
        return "ok" if np.count_nonzero(is_good) >= MIN_GOOD_SHARE * len(is_good) else "bad_pixels"


def place_km_s(rest_aa: ArrayLike) -> Floats:
    """A logarithmic scale of wavelength, on which differences are velocities."""
    return SPEED_OF_LIGHT_KM_S * np.log(rest_aa)


def around(centre_aa: float, half_width_km_s: float) -> tuple[float, float]:
    stretch = math.exp(half_width_km_s / SPEED_OF_LIGHT_KM_S)
    return centre_aa / stretch, centre_aa * stretch


def stretches(centres_km_s: ArrayLike, half_width_km_s: float) -> Floats:
    """The rising ends of the stretches that are near any of the centres."""
    return joined_ends(np.add.outer(np.asarray(centres_km_s, float), [-half_width_km_s, half_width_km_s]))


def joined_ends(ranges: ArrayLike) -> Floats:
    """The rising ends of the union of some ranges."""
    ends: list[float] = []
    for low, high in sorted(np.asarray(ranges).tolist()):
        if ends and low <= ends[-1]:
            ends[-1] = max(ends[-1], high)
        else:
            ends += [low, high]
    return np.array(ends, float)


def is_within(rising: Floats, ends: Floats) -> Bools:
    """Whether each value is in one of the stretches that have these ends."""
    edges = np.empty(len(ends) + 2, int)
    edges[0], edges[1:-1], edges[-1] = 0, rising.searchsorted(ends), len(rising)
    return _is_odd(len(ends) + 1).repeat(edges[1:] - edges[:-1])


@functools.cache
def _is_odd(count: int) -> Bools:
    return np.arange(count) % 2 == 1
