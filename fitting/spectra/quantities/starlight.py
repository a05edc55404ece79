"""The host's absorption lines: their width, their velocity, and the continuum under the emission lines.

Starlight is a smooth continuum times one plus the stars' lines. Those lines are a mean stellar population's,
plus principal components with a Gaussian prior, so that a noisy spectrum gets ordinary Balmer absorption.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Bools, Floats, Floats32
from agndb.fitting.compiled import kernel
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.quantities.gaussians import dot
from agndb.fitting.spectra.quantities.rest_frame import (
    DATA_FOLDER,
    MAX_PIXEL_KM_S,
    NARROW_LINES_AA,
    DecomposedSpectrum,
    is_within,
    joined_ends,
    place_km_s,
    stretches,
)

STARS_FILE = DATA_FOLDER / "stellar_modes.npy"
TEMPLATE_RANGE_AA, TEMPLATE_STEP_KM_S = (3560.0, 7380.0), 30.0
TEMPLATE_SIGMA_KM_S = 64.0
"""MILES's FWHM of 2.5 Å, in the middle of the range."""
KNOT_KM_S = 10_000.0
"""The smooth continuum is linear between knots this far apart."""
N_MODES = 8
FIT_RANGE_AA = 3900.0, 6800.0
MIN_SEEN_DELTA_CHI2, MIN_DELTA_CHI2 = 60.0, 100.0
MIN_DEPTH = 0.25
"""Of the stars' lines, relative to the mean population's."""
MAX_RELATIVE_ERROR = 0.25

_FIRST_KM_S = float(place_km_s(TEMPLATE_RANGE_AA[0]))
_WIDTHS_KM_S = np.geomspace(TEMPLATE_SIGMA_KM_S, 520, 25)
_LOG_STEP = math.log(_WIDTHS_KM_S[1] / _WIDTHS_KM_S[0])
_TYPICAL_WIDTH, _MAX_STEPS, _LARGEST_SHIFT_KM_S = 11, 8, 1200.0
_TRIAL_SHIFTS_KM_S = np.arange(-900.0, 901, 150)
_MEAN = np.eye(N_MODES)[0]
_PRIOR_PRECISION = np.array([0.5, *np.full(N_MODES - 1, 1.5)]) ** -2
_GAS_KM_S = stretches(place_km_s((*NARROW_LINES_AA, 5895.0)), 500)  # Sodium is partly interstellar.
_STRONG_GAS_KM_S = place_km_s(
    (3728.5, 4862.7, 4960.3, 5008.2, 6302.0, 6549.9, 6564.6, 6585.3, 6718.3, 6732.7)
)
_GAS_AND_BROAD_KM_S = joined_ends(
    np.concatenate(
        [_GAS_KM_S, stretches(place_km_s([4862.7]), 2500), stretches(place_km_s([6564.6]), 6000)]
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


@dataclass(frozen=True, eq=False)
class Starlight:
    width: int
    shift_km_s: float
    amplitudes: Floats
    start_km_s: float
    stop_km_s: float
    continuum: Floats
    """At the knots, from the last one that is blueward of the start."""

    def at(self, places_km_s: Floats) -> Floats:
        """NaN outside the range in which it is known."""
        lines = _lines(places_km_s - self.shift_km_s, _broadened()[self.width], self.amplitudes)
        is_known = (places_km_s >= self.start_km_s) & (places_km_s <= self.stop_km_s)
        return np.where(is_known, self.smooth_at(places_km_s) * (1 + lines), np.nan)

    def smooth_at(self, places_km_s: Floats) -> Floats:
        knots_km_s = KNOT_KM_S * (self.start_km_s // KNOT_KM_S + np.arange(len(self.continuum)))
        return np.interp(places_km_s, knots_km_s, self.continuum)

    def level_at(self, rest_aa: float) -> float:
        """The smooth continuum, which is constant beyond its ends."""
        position = SPEED_OF_LIGHT_KM_S * math.log(rest_aa) / KNOT_KM_S - self.start_km_s // KNOT_KM_S
        below = min(max(int(position), 0), len(self.continuum) - 2)
        blue, red = self.continuum[below : below + 2].tolist()
        return float(blue + (red - blue) * min(max(position - below, 0), 1))

    def packed(self) -> Floats:
        return np.concatenate(
            [[self.width, self.shift_km_s, self.start_km_s, self.stop_km_s], self.amplitudes, self.continuum]
        )

    @classmethod
    def unpacked(cls, values: Floats) -> "Starlight":
        (width, shift_km_s, *ends_km_s), amplitudes, continuum = np.split(
            np.asarray(values, float), [4, 4 + N_MODES]
        )
        return cls(int(width), shift_km_s, amplitudes, ends_km_s[0], ends_km_s[1], continuum)


def template_places_km_s() -> Floats:
    return np.arange(_FIRST_KM_S, float(place_km_s(TEMPLATE_RANGE_AA[1])), TEMPLATE_STEP_KM_S)


def typical_lines(places_km_s: Floats) -> Floats:
    return _lines(places_km_s, _broadened()[_TYPICAL_WIDTH], _MEAN)


def near_strong_lines(places_km_s: Floats, w80_km_s: float) -> Bools:
    """Whether each pixel is within reach of the wings of narrow lines that have this W80."""
    return is_within(places_km_s, stretches(_STRONG_GAS_KM_S, min(1.7 * w80_km_s, 2500)))


def smooth_continuum(places_km_s: Floats, values: Floats, weight: Floats) -> Floats:
    """The least-squares values at the knots. Knots without pixels follow their neighbours."""
    matrix = _normal_matrix(places_km_s, (values * weight)[None], weight)
    return np.linalg.solve(
        matrix[1:, 1:] + _stiffness(len(matrix) - 1) * matrix[1:, 1:].trace(), matrix[1:, 0]
    )


def typical_starlight(places_km_s: Floats, light: Floats, weight: Floats) -> Starlight | None:
    """An ordinary population at the level of `light`, which is NaN where it is unknown."""
    known = np.flatnonzero(np.isfinite(light))
    if len(known) < 2:
        return None
    places_km_s, light, weight = (each[known[0] : known[-1] + 1] for each in (places_km_s, light, weight))
    is_used = np.isfinite(light) & (weight > 0) & ~is_within(places_km_s, _GAS_KM_S)
    if not is_used.any():
        return None
    shape = 1 + typical_lines(places_km_s)
    continuum = smooth_continuum(
        places_km_s, np.where(is_used, light / shape, 0), np.where(is_used, weight * shape, 0)
    )
    # Whole numbers survive being stored in single precision.
    start_km_s, stop_km_s = math.floor(places_km_s[0]), math.ceil(places_km_s[-1])
    return Starlight(_TYPICAL_WIDTH, 0.0, _MEAN, start_km_s, stop_km_s, np.maximum(continuum, 0))


def fit_stars(spectrum: DecomposedSpectrum, start: Starlight, *, has_agn: bool) -> tuple[Starlight, Stars]:
    """Fit the stars' lines, beside a smooth correction and the AGN. A galaxy keeps that correction."""
    inside = spectrum.between(*FIT_RANGE_AA)
    places_km_s, flux, error = spectrum.place_km_s[inside], spectrum.flux[inside], spectrum.error[inside]
    if len(flux) < 2 or (span_km_s := places_km_s[-1] - places_km_s[0]) < _MIN_SPAN_KM_S:
        return start, Stars("not_covered")
    agn, pixel_km_s = spectrum.agn[inside] if has_agn else np.zeros(len(flux)), span_km_s / len(flux)
    is_used = np.isfinite(flux + agn) & ~is_within(places_km_s, _GAS_AND_BROAD_KM_S if has_agn else _GAS_KM_S)
    if np.count_nonzero(is_used) * pixel_km_s < _MIN_SPAN_KM_S / 2:
        return start, Stars("bad_pixels")
    if pixel_km_s > MAX_PIXEL_KM_S:
        return start, Stars("low_resolution")
    places_km_s, flux, error, agn = (each[is_used] for each in (places_km_s, flux, error, agn))
    fit = _StellarFit(places_km_s, start.smooth_at(places_km_s), flux, 1 / error, agn)
    fit.converge(start)
    stars = fit.stars(is_coarse=pixel_km_s > MAX_PIXEL_KM_S * 0.6)
    if math.isnan(stars.stars_shift_km_s):
        fit.step(start.width, start.shift_km_s, _MEAN, is_moving=False)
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

    def converge(self, start: Starlight) -> None:
        width, shift_km_s, amplitudes = start.width, start.shift_km_s, start.amplitudes
        if amplitudes is _MEAN:
            scores = _overlaps(
                self._places_km_s, _broadened()[width], self._data * self._smooth * self._weight**2
            )
            shift_km_s = _TRIAL_SHIFTS_KM_S[scores.argmax()]
        for step in range(_MAX_STEPS):
            self.step(width, shift_km_s, amplitudes, is_moving=True)
            is_clipped = step == 0 and self._clip()
            shift_km_s += min(max(self._shift_step_km_s, -150), 150)
            width = min(max(width + round(min(max(self._width_step, -5), 5)), 0), len(_WIDTHS_KM_S) - 1)
            amplitudes = self.amplitudes
            is_near = abs(self._width_step) < 1 or width == self.width
            if step and is_near and abs(self._shift_step_km_s) < 20 and not is_clipped:
                break
            if abs(shift_km_s) > _LARGEST_SHIFT_KM_S or (step and self._gain < MIN_SEEN_DELTA_CHI2 / 3):
                break

    def step(self, width: int, shift_km_s: float, amplitudes: Floats, *, is_moving: bool) -> None:
        self.width, self.shift_km_s = width, shift_km_s
        self._design = _design(
            self._places_km_s - shift_km_s, _broadened()[width], amplitudes * is_moving,
            _LOG_STEP * _WIDTHS_KM_S[width] ** 2, self._smooth, self._agn, self._data, self._weight,
        )  # fmt: skip
        matrix = _normal_matrix(self._places_km_s, self._design, self._weight)
        total, overlap = matrix[_DATA, _DATA], matrix[_DATA].copy()
        matrix[_DATA], matrix[:, _DATA], overlap[_DATA] = 0, 0, 0
        knots = slice(_DATA + 1, None)
        matrix[knots, knots] += _stiffness(len(matrix) - _DATA - 1) * matrix[knots, knots].trace()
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
        knots_km_s = KNOT_KM_S * (self._places_km_s[0] // KNOT_KM_S + np.arange(len(self.correction)))
        chi = self._design[_DATA] - self._solution[: _DATA + 1] @ self._design
        chi -= np.interp(self._places_km_s, knots_km_s, self.correction) * self._weight
        is_outlier: Bools = chi**2 > _CLIP_SIGMAS**2 * self._variance_scale
        if np.count_nonzero(is_outlier) > _MOST_CLIPPED_SHARE * len(chi):
            return False
        self._weight = self._weight * ~is_outlier
        return bool(is_outlier.any())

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
            or steps > len(_WIDTHS_KM_S) - 1.5
        ):
            status = "not_detected"
        else:
            sigma_km_s = TEMPLATE_SIGMA_KM_S * math.exp(steps * _LOG_STEP)
            return Stars("ok", sigma_km_s, sigma_km_s * relative_error, shift_km_s, shift_err_km_s)
        return Stars(status, stars_shift_km_s=shift_km_s, stars_shift_err_km_s=shift_err_km_s)


@functools.cache
def _broadened() -> Floats32:
    """The modes, with the shape (widths, wavelengths, modes)."""
    modes = np.load(STARS_FILE).astype(float)
    transformed, wavenumber = np.fft.rfft(modes, 8192), 2 * np.pi * np.fft.rfftfreq(8192, TEMPLATE_STEP_KM_S)
    table = np.empty((len(_WIDTHS_KM_S), modes.shape[1], N_MODES), np.float32)
    for row, width_km_s in zip(table, _WIDTHS_KM_S, strict=True):
        blur = np.exp(-0.5 * (width_km_s**2 - TEMPLATE_SIGMA_KM_S**2) * wavenumber**2)
        row[:] = np.fft.irfft(transformed * blur)[:, : modes.shape[1]].T
    return table


@functools.cache
def _stiffness(n_knots: int) -> Floats:
    """A slight penalty on steps between knots, as a share of the pixels' total weight."""
    steps = np.diff(np.eye(n_knots), axis=0)
    return 1e-6 * steps.T @ steps


@kernel
def _lines(places_km_s: Floats, modes: Floats32, amplitudes: Floats) -> Floats:
    """Zero beyond the ends of the modes."""
    lines = np.zeros(len(places_km_s))
    for pixel in range(len(lines)):
        position = (places_km_s[pixel] - _FIRST_KM_S) / TEMPLATE_STEP_KM_S
        if 0 <= position < len(modes) - 1:
            below, blue, red = int(position), 0.0, 0.0
            for mode in range(N_MODES):
                blue += amplitudes[mode] * modes[below, mode]
                red += amplitudes[mode] * modes[below + 1, mode]
            lines[pixel] = blue + (position - below) * (red - blue)
    return lines


@kernel
def _overlaps(places_km_s: Floats, modes: Floats32, weighted: Floats) -> Floats:
    """Of the mean population with the data, at each trial shift."""
    overlaps = np.zeros(len(_TRIAL_SHIFTS_KM_S))
    for pixel in range(len(weighted)):
        for trial in range(len(overlaps)):
            nearest = int(
                (places_km_s[pixel] - _TRIAL_SHIFTS_KM_S[trial] - _FIRST_KM_S) / TEMPLATE_STEP_KM_S + 0.5
            )
            overlaps[trial] += weighted[pixel] * modes[nearest, 0]
    return overlaps


@kernel
def _design(
    places_km_s: Floats,
    modes: Floats32,
    amplitudes: Floats,
    half_variance_step: float,
    smooth: Floats,
    agn: Floats,
    data: Floats,
    weight: Floats,
) -> Floats:
    """Weighted rows: the modes, their sum's derivatives by a step in width and by velocity, AGN and data."""
    design = np.empty((_DATA + 1, len(data)))
    for pixel in range(len(data)):
        position = (places_km_s[pixel] - _FIRST_KM_S) / TEMPLATE_STEP_KM_S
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
    return design


@kernel
def _normal_matrix(places_km_s: Floats, rows: Floats, weight: Floats) -> Floats:
    """The products of some weighted rows, followed by one row for each knot of a smooth continuum."""
    n_rows, first_knot = len(rows), math.floor(places_km_s[0] / KNOT_KM_S)
    n = n_rows + math.floor(places_km_s[-1] / KNOT_KM_S) - first_knot + 2
    matrix, blue, red, start = np.zeros((n, n)), np.empty(len(weight)), np.empty(len(weight)), 0
    for knot in range(n_rows, n - 1):
        stop, knot_km_s = start, (first_knot + knot - n_rows) * KNOT_KM_S
        while stop < len(weight) and places_km_s[stop] < knot_km_s + KNOT_KM_S:
            red[stop] = weight[stop] * (places_km_s[stop] - knot_km_s) / KNOT_KM_S
            blue[stop] = weight[stop] - red[stop]
            stop += 1
        matrix[knot, knot] += dot(blue[start:stop], blue[start:stop])
        matrix[knot + 1, knot] += dot(blue[start:stop], red[start:stop])
        matrix[knot + 1, knot + 1] += dot(red[start:stop], red[start:stop])
        for i in range(n_rows):
            matrix[knot, i] += dot(blue[start:stop], rows[i, start:stop])
            matrix[knot + 1, i] += dot(red[start:stop], rows[i, start:stop])
            for j in range(i + 1):
                matrix[i, j] += dot(rows[i, start:stop], rows[j, start:stop])
        start = stop
    for i in range(n):
        for j in range(i):
            matrix[j, i] = matrix[i, j]
    return matrix
