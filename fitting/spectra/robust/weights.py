"""How much each bin of a spectrum counts, given its noise and how well any model can follow it."""

import numpy as np

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.spectra.robust.modes import OPTICAL_START_AA, Regime, is_narrow_line

# The share of the flux by which the model may miss it.
MISMATCH = 0.035
LINE_MISMATCH = 0.05
FIRST_LINE_MISMATCH = 0.5
# The same for a narrow line's own flux, in its core and spread over its wings.
CORE_MISMATCH = 1.5
WING_MISMATCH = 0.5
_WING_SIGMA_BINS = 3.0
_WING_REACH_BINS = 12
_FAINTEST_LEVEL = 0.05  # Of the flux in the window.
_NEIGHBOUR_BINS = 8
_OUTLIER_CHI2 = 9.0


class Weigher:
    """Flux is in units of that in the host fraction's window."""

    def __init__(self, rest_aa: Floats, regime: Regime) -> None:
        self._is_line = is_narrow_line(rest_aa)
        elsewhere = np.where(rest_aa < OPTICAL_START_AA, regime.ultraviolet_mismatch, MISMATCH)
        self._first_mismatch = np.where(self._is_line, FIRST_LINE_MISMATCH, elsewhere)
        self._mismatch = np.where(self._is_line, LINE_MISMATCH, elsewhere)
        offsets = np.arange(-_WING_REACH_BINS, _WING_REACH_BINS + 1) / _WING_SIGMA_BINS
        self._wings = np.exp(-0.5 * offsets**2) / (np.sqrt(2 * np.pi) * _WING_SIGMA_BINS)

    def first(self, flux: Floats, ivar: Floats) -> Floats:
        """Before there is a model."""
        return ivar / (1 + ivar * (self._first_mismatch * np.maximum(np.abs(flux), 0.5)) ** 2)

    def given(self, model: Floats, flux: Floats, ivar: Floats) -> Floats:
        """After a first fit, which shows the narrow lines and whatever the model cannot follow."""
        return _weights(model, flux, ivar, self._is_line, self._mismatch, self._wings)


@kernel
def _weights(
    model: Floats, flux: Floats, ivar: Floats, is_line: Bools, mismatch: Floats, wings: Floats
) -> Floats:
    n_bins = len(flux)
    cores, spread, weights, chi2 = np.zeros(n_bins), np.zeros(n_bins), np.empty(n_bins), np.empty(n_bins)
    blue = 0
    for red in range(1, n_bins):
        if not is_line[red]:
            for index in range(blue + 1, red):
                continuum = min(model[blue], model[red])
                for other in range(index - 1, index + 2):
                    cores[other] = max(cores[other], model[index] - continuum)
                if ivar[index] > 0:
                    _add_around(spread, index, max(flux[index] - continuum, 0.0), wings)
            blue = red
    for index in range(n_bins):
        variance = (mismatch[index] * max(abs(model[index]), _FAINTEST_LEVEL)) ** 2
        variance += (
            is_line[index] * (CORE_MISMATCH * cores[index]) ** 2 + (WING_MISMATCH * spread[index]) ** 2
        )
        weights[index] = ivar[index] / (1 + ivar[index] * variance)
        chi2[index] = weights[index] * (flux[index] - model[index]) ** 2
    _discount_misfits(chi2, weights)
    return weights


@inner
def _add_around(sums: Floats, centre: int, factor: float, profile: Floats) -> None:
    first = centre - len(profile) // 2
    for index in range(max(first, 0), min(first + len(profile), len(sums))):
        sums[index] += factor * profile[index - first]


@inner
def _discount_misfits(chi2: Floats, weights: Floats) -> None:
    """Widen the errors of lone outliers, and of stretches that scatter more than their errors allow."""
    for index in range(len(chi2)):
        total, count = 0.0, 0
        for other in range(max(index - _NEIGHBOUR_BINS, 0), min(index + _NEIGHBOUR_BINS + 1, len(chi2))):
            total += chi2[np.uint64(other)]
            count += chi2[np.uint64(other)] > 0
        weights[index] /= max(1.0, total / max(count, 1), chi2[index] / _OUTLIER_CHI2)
