"""Everything that is measured on one spectrum.

The spectrum is first taken for a type 1 AGN on its decomposed host. If it then shows no broad line, it is
taken for a galaxy: all of its continuum is starlight, and its narrow lines are fitted again.
"""

import hashlib
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.spectra.quantities.break_4000 import Break, dn4000
from agndb.fitting.spectra.quantities.drawings import WindowModel, window_model
from agndb.fitting.spectra.quantities.line_list import LINES_FILE, LineList
from agndb.fitting.spectra.quantities.lines import WindowFit
from agndb.fitting.spectra.quantities.redshift_check import better_redshift
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum, is_within, joined_ends
from agndb.fitting.spectra.quantities.rows import Continuum, Line, absent, continuum_coverage, line_coverage
from agndb.fitting.spectra.quantities.solutions import WindowSolution
from agndb.fitting.spectra.quantities.starlight import (
    STARS_FILE,
    TEMPLATE_RANGE_AA,
    Starlight,
    typical_starlight,
)
from agndb.fitting.spectra.quantities.stellar_fit import Stars, fit_stars, near_strong_lines
from agndb.fitting.spectra.quantities.window_fit import Guide, fit_narrow_lines, fit_with_broad_lines
from agndb.fitting.spectra.quantities.window_pixels import WindowPixels, window_pixels
from agndb.fitting.spectra.quantities.windows import IRON_FILE, Window

RECIPE = 2
"""Raise it with any change that alters results, so that `measure` makes them again."""
MIN_HOST_FRACTION = 0.1
TYPE_1_LINES = "halpha", "hbeta", "mgii", "ciii", "civ"
_GAS_W80S, _GAS_REACH_KM_S = 1.3, (400.0, 1100.0)
_AGN_SIGMAS = 2.0
_STARS_SCATTER_KM_S = 100.0


@dataclass(frozen=True)
class SpectrumMeasurements:
    lines: list[Line]
    continua: list[Continuum]
    dn4000: Break
    stars: Stars
    is_type_1: bool = False
    better_z: float = math.nan
    starlight: Starlight | None = None
    windows: list[WindowModel] = field(default_factory=list)


def template_checksums() -> dict[str, str]:
    files: tuple[Path, ...] = IRON_FILE, STARS_FILE, LINES_FILE
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


class Measurer:
    def __init__(self, line_list: LineList) -> None:
        self.windows = [Window(each) for each in sorted(line_list.windows, key=lambda each: each.range_aa)]
        self._observed_masks_aa = joined_ends(line_list.observed_masks_aa)

    def measure(self, spectrum: DecomposedSpectrum) -> SpectrumMeasurements:
        if len(self._observed_masks_aa):
            is_masked = is_within(spectrum.rest_aa * (1 + spectrum.z), self._observed_masks_aa)
            spectrum = replace(spectrum, flux=np.where(is_masked, np.nan, spectrum.flux))
        state = _Progress(spectrum, [each for each in self.windows if _is_in_sight(spectrum, each)])
        state.fit_as_type_1()
        if not state.has_agn:
            state.fit_as_galaxy()
        state.fit_remaining_windows()
        lines, continua = [], []
        for window in self.windows:
            lines += state.lines(window)
            if rest_aa := window.listed.continuum_aa:
                continua.append(state.continuum(window, rest_aa))
        models = [window_model(state.fits[each]) for each in self.windows if each in state.fits]
        better_z = better_redshift(spectrum, lines, has_stars=not math.isnan(state.stars.stars_shift_km_s))
        return SpectrumMeasurements(
            lines, continua, state.dn4000(), state.stars, state.has_agn, better_z, state.starlight, models
        )

    def unmeasured(self, status: str) -> SpectrumMeasurements:
        """Every quantity, with one reason for its absence."""
        lines = [
            absent(line, status) for each in self.windows for line in each.lines if line.listed.is_reported
        ]
        continua = [
            Continuum(each.listed.continuum_aa, status) for each in self.windows if each.listed.continuum_aa
        ]
        return SpectrumMeasurements(lines, continua, Break(status), Stars(status))


def _is_in_sight(spectrum: DecomposedSpectrum, window: Window) -> bool:
    first_aa, last_aa = spectrum.rest_aa[0], spectrum.rest_aa[-1]
    wanted_aa = [line.listed.centre_aa for line in window.lines if line.listed.is_reported]
    return any(first_aa < each < last_aa for each in [*wanted_aa, window.listed.continuum_aa or 0])


class _Progress:
    """One spectrum's fits so far."""

    def __init__(self, spectrum: DecomposedSpectrum, windows: list[Window]) -> None:
        self._spectrum, self._windows, self._guide = spectrum, windows, Guide()
        self.fits: dict[Window, WindowFit] = {}
        self._on_limit: dict[str, Line] = {}
        self.has_agn = self._is_all_starlight = False
        self._ruled_out: set[str] = set()
        self.stars = Stars(_why_no_host(spectrum))
        self.starlight: Starlight | None = None
        self._starlight_flux: Floats = np.full(len(spectrum.flux), np.nan)

    def fit_as_type_1(self) -> None:
        spectrum, seen = self._spectrum, set[str]()
        if starlight := typical_starlight(spectrum.place_km_s, spectrum.host, np.ones(len(spectrum.host))):
            if spectrum.host_fraction > MIN_HOST_FRACTION:
                starlight, self.stars = fit_stars(spectrum, starlight, has_agn=True)
            self._take(starlight)
        for window in self._windows:
            if window.broad_line and (given := window_pixels(spectrum, window, self._starlight_flux)):
                fit = self._keep(
                    given, fit_with_broad_lines(window, given, self._guide), is_type_1=bool(seen)
                )
                if fit.shows_broad_line and fit.broad_line.line in TYPE_1_LINES:
                    seen.add(fit.broad_line.line)
                elif (fit.broad_line.line, fit.broad_line.status) == ("halpha", "not_detected"):
                    seen.discard("hbeta")  # It is always the weaker.
        self.has_agn = bool(seen)
        broad_lines = [fit.broad_line for fit in self.fits.values()]
        self._ruled_out = {line.line for line in broad_lines if line.status == "not_detected"}

    def fit_as_galaxy(self) -> None:
        """Of the fits so far, only those of a user's own broad lines are kept."""
        spectrum, known = self._spectrum, self.starlight
        is_gas = near_strong_lines(spectrum.place_km_s - self._guide.shift_km_s, self._guide.w80_km_s)
        light = np.where(is_within(spectrum.rest_aa, np.array(TEMPLATE_RANGE_AA)), spectrum.flux, np.nan)
        if start := typical_starlight(spectrum.place_km_s, light, ~is_gas / spectrum.error):
            if known and not math.isnan(self.stars.stars_shift_km_s):
                start = replace(
                    start, width=known.width, shift_km_s=known.shift_km_s, amplitudes=known.amplitudes
                )
            without_gas = replace(spectrum, flux=np.where(is_gas, np.nan, light))
            starlight, self.stars = fit_stars(without_gas, start, has_agn=False)
            self._take(starlight)
            self._is_all_starlight = True
        for window, fit in list(self.fits.items()):
            if fit.broad_line.status == "on_limit":
                self._on_limit[fit.broad_line.line] = fit.broad_line
            if fit.broad_line.line in TYPE_1_LINES or not fit.shows_broad_line:
                del self.fits[window]

    def fit_remaining_windows(self) -> None:
        """From red to blue, so that Hα, the strongest line, guides the others."""
        for window in reversed([each for each in self._windows if each not in self.fits]):
            if given := window_pixels(self._spectrum, window, self._starlight_flux):
                is_flat = self._is_all_starlight and given.is_host_subtracted
                self._keep(given, fit_narrow_lines(window, given, self._guide, is_flat=is_flat))

    def lines(self, window: Window) -> list[Line]:
        lines = [line for line in window.lines if line.listed.is_reported]
        if (fit := self.fits.get(window)) is None:
            return [absent(line, _why_unfitted(line_coverage(self._spectrum, line))) for line in lines]
        is_guided = self._guide.signal_to_noise > 0
        return [
            self._on_limit.get(line.listed.name) or fit.line(line, is_guided=is_guided, has_agn=self.has_agn)
            for line in lines
        ]

    def continuum(self, window: Window, rest_aa: int) -> Continuum:
        if (fit := self.fits.get(window)) is None:
            return Continuum(rest_aa, _why_unfitted(continuum_coverage(self._spectrum, rest_aa)))
        return fit.continuum(rest_aa, has_agn=self.has_agn)

    def dn4000(self) -> Break:
        if not (is_galaxy := self._is_galaxy()) and not self._spectrum.host_fraction > MIN_HOST_FRACTION:
            return Break(_why_no_host(self._spectrum))
        guide, (least_km_s, most_km_s) = self._guide, _GAS_REACH_KM_S
        gas_km_s = min(max(abs(guide.shift_km_s) + _GAS_W80S * guide.w80_km_s, least_km_s), most_km_s)
        return dn4000(self._spectrum, self._starlight_flux, gas_km_s, has_agn=not is_galaxy)

    def _is_galaxy(self) -> bool:
        """Whether it surely has no AGN's light. A blazar has no lines, and broad Hβ is easily hidden."""
        has_gas = self._guide.signal_to_noise > 0 and bool(self._ruled_out)
        if not self._is_all_starlight or not (has_gas or not math.isnan(self.stars.stars_shift_km_s)):
            return False
        fraction, error = self._spectrum.host_fraction, self._spectrum.host_fraction_err
        return "halpha" in self._ruled_out or not 1 - fraction > _AGN_SIGMAS * error

    def _take(self, starlight: Starlight) -> None:
        self.starlight, self._starlight_flux = starlight, starlight.at(self._spectrum.place_km_s)
        if not self._guide.signal_to_noise and not math.isnan(self.stars.stars_shift_km_s):
            self._guide = Guide(self.stars.stars_shift_km_s, _STARS_SCATTER_KM_S)

    def _keep(self, given: WindowPixels, best: WindowSolution, *, is_type_1: bool = False) -> WindowFit:
        fit = WindowFit(self._spectrum, self.starlight, given, self._guide, best, is_type_1)
        self.fits[best.window], self._guide = fit, fit.guide()
        return fit


def _why_no_host(spectrum: DecomposedSpectrum) -> str:
    return "faint_host" if spectrum.host_fraction <= MIN_HOST_FRACTION else "no_host"


def _why_unfitted(coverage: str) -> str:
    return "bad_pixels" if coverage == "ok" else coverage
