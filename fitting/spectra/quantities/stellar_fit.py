"""Fitting the host's absorption lines: their mixture, their width and their velocity."""

import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Bools, Floats, Floats32
from agndb.fitting.compiled import kernel
from agndb.fitting.spectra.quantities.knots import KNOT_KM_S, KnotDesign, at_knots
from agndb.fitting.spectra.quantities.rest_frame import (
    MAX_PIXEL_KM_S,
    DecomposedSpectrum,
    is_within,
    joined_ends,
    place_km_s,
    stretches,
)
from agndb.fitting.spectra.quantities.starlight import (
    FIRST_KM_S,
    GAS_KM_S,
    MEAN_POPULATION,
    N_MODES,
    TEMPLATE_SIGMA_KM_S,
    TEMPLATE_STEP_KM_S,
    WIDTHS_KM_S,
    Starlight,
    broadened_modes,
)

FIT_RANGE_AA = 3900.0, 6800.0
MIN_SEEN_DELTA_CHI2, MIN_DELTA_CHI2 = 60.0, 100.0
MIN_DEPTH = 0.25
"""Of the stars' lines, relative to the mean population's."""
MAX_RELATIVE_ERROR = 0.25

_LOG_STEP = math.log(WIDTHS_KM_S[1] / WIDTHS_KM_S[0])
_MAX_STEPS, _LARGEST_SHIFT_KM_S = 8, 1200.0
_TRIAL_STEPS, _STEPS_PER_TRIAL = 30, 5
"""In the templates' steps: how far to search for the stars' velocity, and how finely."""
_PRIOR_PRECISION = np.array([0.5, *np.full(N_MODES - 1, 1.5)]) ** -2
_STRONG_GAS_KM_S = place_km_s(
    (3728.5, 4862.7, 4960.3, 5008.2, 6302.0, 6549.9, 6564.6, 6585.3, 6718.3, 6732.7)
)
_GAS_AND_BROAD_KM_S = joined_ends(
    np.concatenate(
        [GAS_KM_S, stretches(place_km_s([4862.7]), 2500), stretches(place_km_s([6564.6]), 6000)]
    ).reshape(-1, 2)
)
_MIN_SPAN_KM_S = 40_000.0
_CLIP_SIGMAS, _MOST_CLIPPED_SHARE = 4.0, 0.5
_WIDTH, _SHIFT, _AGN, _DATA = range(N_MODES, N_MODES + 4)
"""The rows of a design that follow the modes."""


@dataclass(frozen=True)
class Stars:
    """Columns of `measured_hosts`. The width includes the instrument's."""

    sigma_status: str
    observed_sigma_km_s: float = math.nan
    observed_sigma_err_km_s: float = math.nan
    stars_shift_km_s: float = math.nan
    stars_shift_err_km_s: float = math.nan


def near_strong_lines(places_km_s: Floats, w80_km_s: float) -> Bools:
    """Whether each pixel is within reach of the wings of narrow lines that have this W80."""
    return is_within(places_km_s, stretches(_STRONG_GAS_KM_S, min(1.7 * w80_km_s, 2500)))


def fit_stars(spectrum: DecomposedSpectrum, start: Starlight, *, has_agn: bool) -> tuple[Starlight, Stars]:
    """Fit the stars' lines, beside a smooth correction and the AGN. A galaxy keeps that correction."""
    inside = spectrum.between(*FIT_RANGE_AA)
    places_km_s, flux, error = spectrum.place_km_s[inside], spectrum.flux[inside], spectrum.error[inside]
    if len(flux) < 2 or (span_km_s := places_km_s[-1] - places_km_s[0]) < _MIN_SPAN_KM_S:
        return start, Stars("not_covered")
    agn, pixel_km_s = spectrum.agn[inside] if has_agn else np.zeros(len(flux)), span_km_s / len(flux)
    is_used = np.isfinite(flux + agn) & ~is_within(places_km_s, _GAS_AND_BROAD_KM_S if has_agn else GAS_KM_S)
    if np.count_nonzero(is_used) * pixel_km_s < _MIN_SPAN_KM_S / 2:
        return start, Stars("bad_pixels")
    if pixel_km_s > MAX_PIXEL_KM_S:
        return start, Stars("low_resolution")
    places_km_s, flux, error, agn = (each[is_used] for each in (places_km_s, flux, error, agn))
    fit = _StellarFit(places_km_s, start.smooth_at(places_km_s), flux, 1 / error, agn)
    fit.converge(start)
    stars = fit.stars(is_coarse=pixel_km_s > MAX_PIXEL_KM_S * 0.6)
    if math.isnan(stars.stars_shift_km_s):
        fit.step(start.width, start.shift_km_s, MEAN_POPULATION, is_moving=False)
    continuum = start.continuum.copy()
    if not has_agn:
        first = int(places_km_s[0] // KNOT_KM_S - start.start_km_s // KNOT_KM_S)
        continuum[first : first + len(fit.correction)] += fit.correction
    return Starlight(
        fit.width, fit.shift_km_s, fit.amplitudes, start.start_km_s, start.stop_km_s, continuum
    ), stars


class _StellarFit:
    """Gauss–Newton steps in width and velocity, each with a linear fit of all else."""

    def __init__(
        self, places_km_s: Floats, smooth: Floats, flux: Floats, weight: Floats, agn: Floats
    ) -> None:
        self._places_km_s, self._smooth, self._weight, self._agn = places_km_s, smooth, weight, agn
        self._data = flux - agn - smooth
        self._design = KnotDesign(places_km_s, weight, _DATA + 1)

    def converge(self, start: Starlight) -> None:
        width, shift_km_s, amplitudes = start.width, start.shift_km_s, start.amplitudes
        if amplitudes is MEAN_POPULATION:
            nearest = ((self._places_km_s - FIRST_KM_S) / TEMPLATE_STEP_KM_S + 0.5).astype(int)
            mean = broadened_modes()[width, :, 0]
            weighted = np.bincount(nearest, self._data * self._smooth * self._weight**2, len(mean))
            # The fitted range keeps well clear of the templates' ends.
            scores = np.correlate(weighted, mean[_TRIAL_STEPS:-_TRIAL_STEPS].astype(float))[
                ::_STEPS_PER_TRIAL
            ]
            shift_km_s = TEMPLATE_STEP_KM_S * (scores.argmax() * _STEPS_PER_TRIAL - _TRIAL_STEPS)
        for step in range(_MAX_STEPS):
            self.step(width, shift_km_s, amplitudes, is_moving=True)
            is_clipped = step == 0 and self._clip()
            shift_km_s += min(max(self._shift_step_km_s, -150), 150)
            width = min(max(width + round(min(max(self._width_step, -5), 5)), 0), len(WIDTHS_KM_S) - 1)
            amplitudes = self.amplitudes
            is_near = abs(self._width_step) < 1 or width == self.width
            if step and is_near and abs(self._shift_step_km_s) < 20 and not is_clipped:
                break
            if abs(shift_km_s) > _LARGEST_SHIFT_KM_S or (step and self._gain < MIN_SEEN_DELTA_CHI2 / 3):
                break

    def step(self, width: int, shift_km_s: float, amplitudes: Floats, *, is_moving: bool) -> None:
        self.width, self.shift_km_s = width, shift_km_s
        _fill_design(
            self._places_km_s - shift_km_s, broadened_modes()[width], amplitudes * is_moving,
            _LOG_STEP * WIDTHS_KM_S[width] ** 2, self._smooth, self._agn, self._data, self._weight,
            self._design.rows,
        )  # fmt: skip
        matrix, knots = self._design.normal_matrix(), slice(_DATA + 1, None)
        total, overlap = matrix[_DATA, _DATA], matrix[_DATA].copy()
        matrix[_DATA], matrix[:, _DATA], overlap[_DATA] = 0, 0, 0
        prior = np.zeros(len(matrix))
        prior[:N_MODES], prior[_WIDTH : _DATA + 1] = _PRIOR_PRECISION, (30.0**-2, 1000.0**-2, 1, 1)
        pulled = overlap.copy()
        pulled[0] += prior[0]
        matrix.ravel()[:: len(matrix) + 1] += prior
        self._covariance = np.linalg.inv(matrix)
        self._solution = self._covariance @ pulled
        self.amplitudes, self.correction = self._solution[:N_MODES], self._solution[knots]
        self._width_step, self._shift_step_km_s = self._solution[[_WIDTH, _SHIFT]].tolist()
        self._variance_scale = max(
            (total + prior[0] - pulled @ self._solution) / np.count_nonzero(self._weight), 1
        )
        stars = self._solution[:N_MODES]
        self._gain = (
            stars @ np.linalg.solve(self._covariance[:N_MODES, :N_MODES], stars) - prior[:N_MODES] @ stars**2
        )
        self._gain /= self._variance_scale

    def _clip(self) -> bool:
        chi = self._design.rows[_DATA] - self._solution[: _DATA + 1] @ self._design.rows
        chi -= at_knots(self._places_km_s, self.correction, self._places_km_s[0]) * self._weight
        is_outlier: Bools = chi**2 > _CLIP_SIGMAS**2 * self._variance_scale
        if not 0 < np.count_nonzero(is_outlier) <= _MOST_CLIPPED_SHARE * len(chi):
            return False
        self._weight = self._weight * ~is_outlier
        self._design = KnotDesign(self._places_km_s, self._weight, _DATA + 1)
        return True

    def stars(self, *, is_coarse: bool) -> Stars:
        shift_km_s = self.shift_km_s + self._shift_step_km_s
        if (
            self._gain < MIN_SEEN_DELTA_CHI2
            or self.amplitudes[0] < MIN_DEPTH
            or abs(shift_km_s) > _LARGEST_SHIFT_KM_S
        ):
            return Stars("not_detected")
        steps_err, shift_err_km_s = np.sqrt(
            self._covariance.diagonal()[[_WIDTH, _SHIFT]] * self._variance_scale
        )
        steps, relative_error = self.width + self._width_step, steps_err * _LOG_STEP
        if is_coarse:
            status = "low_resolution"
        elif steps < 0.5:
            status = "unresolved"
        elif (
            self._gain < MIN_DELTA_CHI2
            or relative_error > MAX_RELATIVE_ERROR
            or steps > len(WIDTHS_KM_S) - 1.5
        ):
            status = "not_detected"
        else:
            sigma_km_s = TEMPLATE_SIGMA_KM_S * math.exp(steps * _LOG_STEP)
            return Stars("ok", sigma_km_s, sigma_km_s * relative_error, shift_km_s, shift_err_km_s)
        return Stars(status, stars_shift_km_s=shift_km_s, stars_shift_err_km_s=shift_err_km_s)


@kernel
def _fill_design(
    places_km_s: Floats,
    modes: Floats32,
    amplitudes: Floats,
    half_variance_step: float,
    smooth: Floats,
    agn: Floats,
    data: Floats,
    weight: Floats,
    design: Floats,
) -> None:
    """Weighted rows: the modes, their sum's derivatives by a step in width and by velocity, AGN and data."""
    for pixel in range(len(data)):
        position = (places_km_s[pixel] - FIRST_KM_S) / TEMPLATE_STEP_KM_S
        nearest, scale = int(position + 0.5), smooth[pixel] * weight[pixel]
        offset, total_slope, total_bend = position - nearest, 0.0, 0.0
        for mode in range(N_MODES):
            blue, middle, red = modes[nearest - 1, mode], modes[nearest, mode], modes[nearest + 1, mode]
            slope, bend = (red - blue) / 2, red + blue - 2 * middle
            design[mode, pixel] = scale * (middle + offset * (slope + offset * bend / 2))
            total_slope += amplitudes[mode] * (slope + offset * bend)
            total_bend += amplitudes[mode] * bend
        # Broadening obeys the heat equation.
        design[_WIDTH, pixel] = scale * total_bend * half_variance_step / TEMPLATE_STEP_KM_S**2
        design[_SHIFT, pixel] = -scale * total_slope / TEMPLATE_STEP_KM_S
        design[_AGN, pixel], design[_DATA, pixel] = agn[pixel] * weight[pixel], data[pixel] * weight[pixel]
