"""The model of the host's starlight, which lies under the emission lines.

Starlight is a smooth continuum times one plus the stars' lines. Those lines are a mean stellar population's,
plus principal components with a Gaussian prior, so that a noisy spectrum gets ordinary Balmer absorption.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats, Floats32
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.quantities.knots import KNOT_KM_S, at_knots, smooth_continuum
from agndb.fitting.spectra.quantities.rest_frame import (
    DATA_FOLDER,
    NARROW_LINES_AA,
    is_within,
    place_km_s,
    stretches,
)

STARS_FILE = DATA_FOLDER / "stellar_modes.npy"
TEMPLATE_RANGE_AA, TEMPLATE_STEP_KM_S = (3560.0, 7380.0), 30.0
TEMPLATE_SIGMA_KM_S = 64.0
"""MILES's FWHM of 2.5 Å, in the middle of the range."""
N_MODES = 8

FIRST_KM_S = float(place_km_s(TEMPLATE_RANGE_AA[0]))
WIDTHS_KM_S = np.geomspace(TEMPLATE_SIGMA_KM_S, 520, 25)
_TYPICAL_WIDTH = 11
MEAN_POPULATION = np.eye(N_MODES)[0]
GAS_KM_S = stretches(place_km_s((*NARROW_LINES_AA, 5895.0)), 500)  # Sodium is partly interstellar.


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
        lines = _lines(places_km_s - self.shift_km_s, broadened_modes()[self.width], self.amplitudes)
        is_known = (places_km_s >= self.start_km_s) & (places_km_s <= self.stop_km_s)
        return np.where(is_known, self.smooth_at(places_km_s) * (1 + lines), np.nan)

    def smooth_at(self, places_km_s: Floats) -> Floats:
        return at_knots(places_km_s, self.continuum, self.start_km_s)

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
    return np.arange(FIRST_KM_S, float(place_km_s(TEMPLATE_RANGE_AA[1])), TEMPLATE_STEP_KM_S)


def typical_lines(places_km_s: Floats) -> Floats:
    return _lines(places_km_s, broadened_modes()[_TYPICAL_WIDTH], MEAN_POPULATION)


def typical_starlight(places_km_s: Floats, light: Floats, weight: Floats) -> Starlight | None:
    """An ordinary population at the level of `light`, which is NaN where it is unknown."""
    known = np.flatnonzero(np.isfinite(light))
    if len(known) < 2:
        return None
    places_km_s, light, weight = (each[known[0] : known[-1] + 1] for each in (places_km_s, light, weight))
    is_used = np.isfinite(light) & (weight > 0) & ~is_within(places_km_s, GAS_KM_S)
    if not is_used.any():
        return None
    shape = 1 + typical_lines(places_km_s)
    continuum = smooth_continuum(
        places_km_s, np.where(is_used, light / shape, 0), np.where(is_used, weight * shape, 0)
    )
    # Whole numbers survive being stored in single precision.
    start_km_s, stop_km_s = math.floor(places_km_s[0]), math.ceil(places_km_s[-1])
    return Starlight(_TYPICAL_WIDTH, 0.0, MEAN_POPULATION, start_km_s, stop_km_s, np.maximum(continuum, 0))


@functools.cache
def broadened_modes() -> Floats32:
    """The modes, with the shape (widths, wavelengths, modes)."""
    modes = np.load(STARS_FILE).astype(float)
    transformed, wavenumber = np.fft.rfft(modes, 8192), 2 * np.pi * np.fft.rfftfreq(8192, TEMPLATE_STEP_KM_S)
    table = np.empty((len(WIDTHS_KM_S), modes.shape[1], N_MODES), np.float32)
    for row, width_km_s in zip(table, WIDTHS_KM_S, strict=True):
        blur = np.exp(-0.5 * (width_km_s**2 - TEMPLATE_SIGMA_KM_S**2) * wavenumber**2)
        row[:] = np.fft.irfft(transformed * blur)[:, : modes.shape[1]].T
    return table


def _lines(places_km_s: Floats, modes: Floats32, amplitudes: Floats) -> Floats:
    """Zero beyond the ends of the modes. On an even grid, this takes half as long as np.interp."""
    profile = modes[:, 0].astype(float) if amplitudes is MEAN_POPULATION else modes @ amplitudes
    position, lines = (places_km_s - FIRST_KM_S) * (1 / TEMPLATE_STEP_KM_S), np.zeros(len(places_km_s))
    inside = slice(*position.searchsorted((0, len(modes) - 1)))
    below = position[inside].astype(int)
    blue = profile.take(below)
    lines[inside] = blue + (position[inside] - below) * (profile[1:].take(below) - blue)
    return lines
