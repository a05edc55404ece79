"""Whether a spectrum fits a far different redshift much better than its own.

The spectrum, less a running median, is cross-correlated with a quasar, an emission-line galaxy and old stars.
"""

import functools
import math

import numpy as np
from scipy import fft, ndimage

from agndb.fitting.arrays import Floats, Floats32, Ints
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum, place_km_s
from agndb.fitting.spectra.quantities.rows import Line
from agndb.fitting.spectra.quantities.starlight import typical_lines

BIN_KM_S = 500.0
SAME_REDSHIFT_KM_S, SAME_WITH_WINDS_KM_S = 2000.0, 7000.0
"""Winds move a quasar's ultraviolet lines, and with them its survey's redshift."""
MIN_SCORE, MIN_ADVANTAGE, MIN_ADVANTAGE_OVER_STARS = 7.0, 1.3, 2.5
"""The rival's signal-to-noise, and its ratio to the given redshift's. One spike can outscore stars."""
MIN_OTHER_SCORE = 4.0
_PATTERN_LINES, _PATTERN_SIGMAS = 3, 8.0
"""So many strong lines prove a redshift, if one of them is narrow."""
_LINE_REACH_KM_S = 6000.0
REDSHIFTS = -0.005, 7.5
_MISMATCH = 0.04
_MEDIAN_BINS, _EDGE_BINS = 61, 2
_FIRST_BIN, _LAST_BIN = (place_km_s([1000.0, 22000.0]) // BIN_KM_S).astype(int).tolist()
# Rough heights of lines above the continuum, by rest wavelength.
_BROAD = {1216: 2.4, 1240: 0.8, 1304: 0.15, 1399: 0.35, 1549: 1.3, 1640: 0.2, 1664: 0.15, 1860: 0.1}
_BROAD |= {1903: 0.55, 2800: 0.7, 4103: 0.15, 4342: 0.35, 4863: 0.9, 5877: 0.15, 6565: 3.0, 10833: 1.0}
_BROAD |= {12822: 0.6, 18756: 0.8}
_NARROW = {3728: 2.0, 3870: 0.3, 4342: 0.3, 4863: 0.9, 4960: 0.6, 5008: 1.8, 6302: 0.15, 6550: 0.5, 6565: 3.5}
_NARROW |= {6585: 1.5, 6718: 0.7, 6733: 0.55, 9071: 0.3, 9533: 0.7, 10833: 0.6, 12822: 0.6, 18756: 1.5}


def better_redshift(spectrum: DecomposedSpectrum, lines: list[Line], *, has_stars: bool) -> float:
    """NaN if there is none. A rival must also fit something other than the lines that were detected."""
    seen = [line for line in lines if line.status == "ok" and line.kind != "iron"]
    strong = [line.kind for line in seen if line.flux > _PATTERN_SIGMAS * line.flux_err]
    is_proven = len(strong) >= _PATTERN_LINES and "narrow" in strong
    if is_proven or np.count_nonzero(spectrum.is_good) < _MEDIAN_BINS:
        return math.nan
    first_bin, rows = _features(spectrum)
    # A lag is how many bins to the red of the given redshift the template lies.
    to_lag = SPEED_OF_LIGHT_KM_S / BIN_KM_S
    low, high = (round(to_lag * math.log((1 + z) / (1 + spectrum.z))) for z in REDSHIFTS)
    has_winds = any(line.line == "civ" for line in seen)
    reach = int((SAME_WITH_WINDS_KM_S if has_winds else SAME_REDSHIFT_KM_S) / BIN_KM_S)
    lags = np.arange(min(low, -reach), max(high, reach) + 1)
    scores = _scores(rows, lags - first_bin)
    given, best = scores[-lags[0] - reach : -lags[0] + reach + 1].max(), scores.argmax()
    if scores[best] < max(MIN_SCORE, given * (MIN_ADVANTAGE_OVER_STARS if has_stars else MIN_ADVANTAGE)):
        return math.nan
    places_km_s = BIN_KM_S * (first_bin + 0.5 + np.arange(rows.shape[1]))
    for line in seen:
        offsets_km_s = places_km_s - place_km_s(line.wavelength_aa) - line.shift_km_s
        rows[:, np.abs(offsets_km_s) < min(line.observed_fwhm_km_s, _LINE_REACH_KM_S) + BIN_KM_S] = 0
    if _scores(rows, lags - first_bin)[best] < MIN_OTHER_SCORE:
        return math.nan
    return (1 + spectrum.z) * math.exp(lags[best] / to_lag) - 1


def _features(spectrum: DecomposedSpectrum) -> tuple[int, Floats32]:
    """The first bin's number, and two rows: each bin's weighted excess over the continuum, and its weight."""
    is_good = spectrum.is_good
    bins, error = (spectrum.place_km_s[is_good] / BIN_KM_S).astype(np.int64), spectrum.error[is_good]
    first_bin, ivar = int(bins[0]), (error[0] / error) ** 2
    weight = np.bincount(bins - first_bin, ivar)
    filled = np.flatnonzero(weight)
    flux = np.bincount(bins - first_bin, ivar * spectrum.flux[is_good])[filled] / weight[filled] / error[0]
    continuum = ndimage.median_filter(flux, _MEDIAN_BINS, mode="mirror")
    level = np.hypot(continuum, np.partition(weight[filled], len(filled) // 2)[len(filled) // 2] ** -0.5)
    rows = np.zeros((2, len(weight)), np.float32)
    rows[1, filled] = 1 / (1 / (weight[filled] * level**2) + _MISMATCH**2)
    rows[0, filled] = rows[1, filled] * np.arcsinh((flux - continuum) / level)
    rows[:, :_EDGE_BINS] = rows[:, -_EDGE_BINS:] = 0
    return first_bin, rows


def _scores(rows: Floats32, lags: Ints) -> Floats32:
    """The best template's signal-to-noise ratio at each lag."""
    size = 1024 * math.ceil((rows.shape[1] + max(len(lags), _LAST_BIN - _FIRST_BIN)) / 1024)
    products = fft.irfft(fft.rfft(rows, size)[:, None] * _templates(size), size)
    overlap, norm = products.take((lags + _FIRST_BIN) % size, -1)
    return (overlap / np.sqrt(np.maximum(norm, 0) + 1e-3 * norm.max() + 1)).max(0)


@functools.cache
def _templates(size: int) -> Floats:
    """The conjugate transforms of the templates, and of their squares."""
    places_km_s = BIN_KM_S * (np.arange(_FIRST_BIN, _LAST_BIN) + 0.5)

    def lines(heights: dict[int, float], sigma_km_s: float) -> Floats:
        offsets_km_s = places_km_s[:, None] - place_km_s(list(heights))
        return np.exp(-0.5 * (offsets_km_s / sigma_km_s) ** 2) @ list(heights.values())

    stars = np.mean(
        [typical_lines(places_km_s + offset_km_s) for offset_km_s in (-200, -100, 0, 100, 200)], 0
    )
    quasar = 0.7 * lines(_BROAD, 1500) + 0.3 * lines(_BROAD, 4000) + 0.4 * lines(_NARROW, 300)
    shapes = np.array([quasar, 0.4 * lines(_NARROW, 300) + 0.5 * stars, stars]) + 1
    templates = np.array(
        [np.arcsinh(each / ndimage.median_filter(each, _MEDIAN_BINS) - 1) for each in shapes]
    )
    return fft.rfft(np.array([templates, templates**2], np.float32), size).conj()
