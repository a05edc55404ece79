"""Judging by a table's colours whether some of its bands are in another system or unit than was taken.

Each source is compared with a few rough spectra, from which it may depart smoothly, as a Student-t process in
log wavelength. The evidence for shifting some bands is how much better the typical source then fits.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_KNOTS_UM = (0.15, 0.23, 0.35, 0.47, 0.62, 0.9, 1.6, 2.2, 3.4, 4.6, 8, 12, 24)
_SHAPES_MAG = (
    (7.0, 5.5, 3.0, 1.4, 0.75, 0.1, -0.25, -0.1, 0.6, 1.25, 2.0, 2.3, 2.8),  # Passive.
    (3.2, 2.8, 1.9, 1.0, 0.5, 0.1, -0.15, 0.0, 0.5, 0.9, -0.9, -0.9, -1.3),  # A spiral.
    (1.3, 1.2, 0.9, 0.35, 0.15, 0.0, 0.0, 0.2, 0.8, 1.1, 0.0, -0.2, -1.2),  # Young and blue.
    (5.5, 4.5, 3.0, 1.9, 1.0, 0.2, -0.4, -0.35, 0.0, 0.3, -1.7, -1.8, -2.8),  # A dusty starburst.
    (0.9, 0.65, 0.35, 0.45, 0.2, 0.1, -0.4, -0.9, -1.4, -1.7, -2.1, -2.5, -3.2),  # A quasar.
    (2.6, 2.2, 1.6, 0.95, 0.5, 0.1, -0.3, -0.4, -0.5, -0.6, -1.4, -1.9, -2.8),  # A Seyfert.
    (5.0, 4.2, 3.0, 1.9, 1.0, 0.2, -0.6, -1.0, -1.6, -2.1, -3.2, -3.9, -5.2),  # An obscured quasar.
)
_STARS_K = (3000, 4300, 6000, 10000)
_SECOND_RADIATION_UM_K = 14388
_NEAREST_GALAXY_Z = 0.001
_LYMAN_ALPHA_UM = 0.135  # A band whose middle is bluer may be absorbed by any amount.
_REDDEST_UM = 30
_TRIAL_REDSHIFTS = (0.03, 0.2, 0.5, 0.9, 1.5, 2.2, 3.2, 5.0)
_SMOOTH_MAG, _SMOOTH_DEX = 0.9, 0.5
_BAND_MAG, _SURVEY_MAG = 0.12, 0.2
_ABSENT_MAG = 1e3
_DEGREES_OF_FREEDOM = 6
_MOST_SOURCES, _MOST_BANDS, _MOST_COMBINED = 200, 40, 6

# The mean log likelihood ratio that a shift must reach: a floor, since no table is a fair sample of the
# shapes, and more for few sources.
_EVIDENCE_OF_MANY, _EVIDENCE_OF_ONE = 0.7, 1.3
_EVIDENCE_FOR_EACH_SHIFT = 0.3
_BLUER_THAN_STARS_MAG = 2.0
_STARLIGHT_UM = (0.1, 6)


@dataclass(frozen=True)
class Colours:
    """AB magnitudes and their errors, of shape (sources, bands), NaN where a source is not detected."""

    magnitude: Floats
    error_mag: Floats
    z: Floats
    wavelength_um: Floats
    survey: Sequence[str]

    def best_shifts(self, candidates: Sequence[Floats]) -> tuple[list[int], float]:
        """Which candidates, each of magnitudes to add to every band, fit best together, and their evidence.

        The evidence is above 1 where the table clearly favours them, and below -1 where it favours none.
        """
        sample = self._sample()
        if sample is None:
            return [], 0.0
        bands, fit = sample
        shifts = [each[bands] for each in candidates]
        baseline = fit.log_likelihood(np.zeros(len(bands)))

        def evidence(chosen: tuple[int, ...]) -> float:
            total = sum(shifts[index] for index in chosen)
            gain = fit.log_likelihood(np.asarray(total)) - baseline
            gain = gain[fit.is_seen[:, total != 0].any(axis=1)]
            if not len(gain):
                return 0.0
            needed = _EVIDENCE_OF_MANY + _EVIDENCE_OF_ONE / np.sqrt(len(gain))
            return float((gain.mean() - _EVIDENCE_FOR_EACH_SHIFT * (len(chosen) - 1)) / needed)

        useful = [index for index, shift in enumerate(shifts) if shift.any()]
        trials: list[tuple[int, ...]] = [(index,) for index in useful]
        for size in range(2, _MOST_COMBINED + 1):
            trials += [
                chosen
                for chosen in itertools.combinations(useful[:_MOST_COMBINED], size)
                if (np.count_nonzero([shifts[index] for index in chosen], axis=0) <= 1).all()
            ]
        best, chosen = max(((evidence(each), each) for each in trials), default=(0.0, ()))
        return list(chosen), best

    def bluer_than_stars(self) -> tuple[int, int, float] | None:
        """Two bands in which nearly every source is far bluer than any star, and their median colour."""
        low, high = _STARLIGHT_UM
        order = [each for each in np.argsort(self.wavelength_um) if low < self.wavelength_um[each] < high]
        worst, found = _BLUER_THAN_STARS_MAG, None
        for blue, red in itertools.combinations(order[:: len(order) // _MOST_BANDS + 1], 2):
            colour = self.magnitude[:, blue] - self.magnitude[:, red]
            if len(colour := np.sort(colour[np.isfinite(colour)])):
                rayleigh_jeans = -5 * np.log10(self.wavelength_um[red] / self.wavelength_um[blue])
                if (excess := rayleigh_jeans - colour[len(colour) * 9 // 10]) > worst:
                    worst, found = excess, (int(blue), int(red), float(np.median(colour)))
        return found

    def _sample(self) -> tuple[NDArray[np.intp], _Fit] | None:
        rest_um = self.wavelength_um / (1 + np.nan_to_num(self.z))[:, None]
        is_seen = np.isfinite(self.magnitude) & (rest_um > _LYMAN_ALPHA_UM) & (rest_um < _REDDEST_UM)
        bands = np.argsort(-is_seen.sum(axis=0), kind="stable")[:_MOST_BANDS]
        is_seen = is_seen[:, bands]
        # Some sources for every band, so that one that few sources have is judged too.
        has_colour = is_seen.sum(axis=1) > 1
        by_band = [np.flatnonzero(has_colour & seen) for seen in is_seen.T]
        most = _MOST_SOURCES // 10
        rows = np.unique(
            np.concatenate(
                [each[:: len(each) // most + 1] for each in by_band]
                + [np.flatnonzero(has_colour)[:: has_colour.sum() // _MOST_SOURCES + 1]]
            )
        )
        if not len(rows):
            return None
        picked = np.ix_(rows, bands)
        surveys = np.array(self.survey)[bands]
        return bands, _Fit(
            self.magnitude[picked],
            self.error_mag[picked],
            is_seen[rows],
            self.z[rows],
            self.wavelength_um[bands],
            surveys,
        )


class _Fit:
    """The sources' residuals from every shape at every trial redshift, whitened once for all shifts."""

    def __init__(
        self,
        magnitude: Floats,
        error_mag: Floats,
        is_seen: NDArray[np.bool_],
        z: Floats,
        wavelength_um: Floats,
        surveys: NDArray[np.str_],
    ) -> None:
        self.is_seen = is_seen
        log_wavelength = np.log10(wavelength_um)
        apart = np.sqrt(3) * np.abs(log_wavelength[:, None] - log_wavelength) / _SMOOTH_DEX
        shared = _SMOOTH_MAG**2 * (1 + apart) * np.exp(-apart) + _SURVEY_MAG**2 * (
            surveys[:, None] == surveys
        )
        own = np.where(is_seen, _BAND_MAG**2 + error_mag**2, _ABSENT_MAG**4)
        covariance = _ABSENT_MAG**2 + shared + own[:, :, None] * np.eye(len(surveys))
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        redshifts = np.where(np.isfinite(z)[:, None], z[:, None], _TRIAL_REDSHIFTS)
        redshifts = redshifts[:, :1] if np.isfinite(z).all() else redshifts
        log_rest = log_wavelength - np.log10(1 + redshifts)[:, :, None]
        shapes = np.concatenate(
            [np.interp(log_rest, np.log10(_KNOTS_UM), each) for each in _SHAPES_MAG], axis=1
        )
        # A source without a redshift may be a star. Any other gets its first shape again in their place.
        stars = np.where(~(z > _NEAREST_GALAXY_Z)[:, None, None], _stars_mag(wavelength_um), shapes[:, :1])
        residuals = np.where(is_seen, magnitude, 0)[:, None, :] - np.concatenate([shapes, stars], axis=1)
        self._residuals = residuals @ self._whitening.transpose(0, 2, 1)

    def log_likelihood(self, shift_mag: Floats) -> Floats:
        chi2 = np.square(self._residuals + (self._whitening @ shift_mag)[:, None, :]).sum(axis=2)
        n_colours = self.is_seen.sum(axis=1, keepdims=True) - 1
        log_t = -0.5 * (_DEGREES_OF_FREEDOM + n_colours) * np.log1p(chi2 / _DEGREES_OF_FREEDOM)
        return np.asarray(np.logaddexp.reduce(log_t, axis=1))


def _stars_mag(wavelength_um: Floats) -> Floats:
    """Black bodies, of shape (stars, bands)."""
    exponent = _SECOND_RADIATION_UM_K / np.outer(_STARS_K, wavelength_um)
    return np.asarray(2.5 * np.log10(np.expm1(np.minimum(exponent, 30)) * wavelength_um**3))
