"""What a window's fit shows: which lines are real, their fluxes and widths, and the continuum."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Ints
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.quantities.gaussians import LEVEL, LOWER, PEAK_PER_AREA, SLOPE, UPPER
from agndb.fitting.spectra.quantities.profiles import (
    AREA,
    CENTRE,
    FWHM,
    PEAK,
    SIGMA,
    W80,
)
from agndb.fitting.spectra.quantities.rest_frame import FWHM_PER_SIGMA, DecomposedSpectrum
from agndb.fitting.spectra.quantities.rows import Continuum, Line, absent, continuum_coverage, line_coverage
from agndb.fitting.spectra.quantities.solutions import Profile, WindowSolution, solve_amplitudes
from agndb.fitting.spectra.quantities.starlight import Starlight
from agndb.fitting.spectra.quantities.window_fit import Guide, best_without_broad_line
from agndb.fitting.spectra.quantities.window_pixels import WindowPixels
from agndb.fitting.spectra.quantities.windows import LARGEST_AREA, FittedLine

MIN_SIGMAS, MIN_LONE_SIGMAS, MIN_GUIDE_SIGMAS = 3.0, 4.0, 6.0
"""A narrow line needs more if no other line tells where to look for it."""
MIN_BROAD_DELTA_CHI2 = 30.0
MIN_BROAD_CONTRAST = 0.1
"""Peak over continuum. Starlight and the wings of narrow lines leave weaker bumps."""
MIN_BROAD_SHARE = 0.3
"""Peak times FWHM, over the flux of the narrow lines on top. Winds and instruments' wings give less."""
STARLIGHT_ERROR_AA = 0.2
"""The equivalent width by which the model of the starlight may be wrong under a narrow line."""
LIMIT_SIGMA_KM_S = 1700.0
_LIKELY_SIGMAS, _CERTAIN_SIGMAS = 6.0, 15.0
_OUTFLOW_MARGIN, _STARBURST_PEAKS = 1.6, 4.0
_UNMISTAKABLE_AA = 50.0
_BUMP_FWHM_KM_S, _OUTFLOW_FWHM_KM_S = 5000.0, 2500.0


def _is_on_floor(line: FittedLine, row: Line) -> bool:
    return row.observed_fwhm_km_s < 1.05 * line.listed.fwhm_km_s[0]


@dataclass(frozen=True, eq=False)
class WindowFit:
    """A window's best solution, and what can be claimed from it."""

    spectrum: DecomposedSpectrum
    starlight: Starlight | None
    given: WindowPixels
    expected: Guide
    best: WindowSolution
    is_type_1: bool = False
    """Whether another window has shown a broad line already."""

    def line(self, line: FittedLine, *, is_guided: bool, has_agn: bool) -> Line:
        """Without an AGN, equivalent widths are against the starlight too."""
        best, kind, line_aa = self.best, line.listed.kind, line.listed.centre_aa
        if line is best.window.broad_line:
            return self.broad_line
        if (status := line_coverage(self.spectrum, line)) != "ok":
            return absent(line, status)
        area, error = self._areas[line]
        if kind == "narrow":
            needed = MIN_SIGMAS if is_guided or self._strongest_sigmas > MIN_LONE_SIGMAS else MIN_LONE_SIGMAS
        elif best.rules[UPPER, line.areas[0]] == 0:
            return self._upper_limit(line)
        else:
            needed = MIN_SIGMAS
        if area <= needed * error:
            return self._row(
                line, "not_detected", flux_limit=(area + MIN_SIGMAS * error) * self._to_flux(line_aa)
            )
        row = self._detection(line, 0.0 if has_agn else self._starlight_at(line_aa))
        if kind == "iron":  # Its width is that of one of its lines, and means nothing on a limit.
            row.n_gaussians, sigma = 1, line.areas[0] + 2
            if best.rules[LOWER, sigma] < best.values[sigma] < best.rules[UPPER, sigma]:
                row.take(best.profile(line.members[:1]))
        else:
            row.take(self._narrow_profile if kind == "narrow" else best.profile(line.members))
        if kind == "narrow" and self._has_wing:
            core, wing = sorted(best.parts[self._narrow_shape].tolist(), key=lambda part: part[SIGMA])
            row.wing_share = wing[AREA] / (core[AREA] + wing[AREA])
            row.wing_shift_km_s, row.wing_fwhm_km_s = (
                wing[CENTRE] - core[CENTRE],
                FWHM_PER_SIGMA * wing[SIGMA],
            )
        return row

    @functools.cached_property
    def broad_line(self) -> Line:
        best, line = self.best, self.best.window.broad_line
        assert line is not None
        if (status := line_coverage(self.spectrum, line)) != "ok":
            return absent(line, status)
        if self._areas[line][0] <= 0:
            return self._upper_limit(line)
        row = self._detection(line, 0.0)
        row.take(best.profile(line.members))
        parts = best.parts[line.members]
        heights = PEAK_PER_AREA * parts[:, AREA] / parts[:, SIGMA]
        heights *= np.exp(-0.5 * ((row.peak_shift_km_s - parts[:, CENTRE]) / parts[:, SIGMA]) ** 2)
        if not self._is_real(line, row, heights.sum()):
            return self._upper_limit(line)
        _, shifts, sigmas = best.window.broad.T
        is_held = (np.abs(best.values[shifts]) >= best.rules[UPPER, shifts]) | (
            best.values[sigmas] >= best.rules[UPPER, sigmas]
        )
        if _is_on_floor(line, row) or heights @ is_held > heights.sum() / 2:
            return self._row(line, "on_limit")
        velocity_km_s = best.pixels.velocity_km_s
        if (
            min(row.shift_km_s - velocity_km_s[0], velocity_km_s[-1] - row.shift_km_s)
            < 0.75 * row.observed_fwhm_km_s
        ):
            return self._row(line, "truncated")
        if best.window.listed.has_troughs:
            row.absorbed_share = self._absorbed_share(line)
        return row

    @property
    def shows_broad_line(self) -> bool:
        """A very strong and wide line counts even if its fit ends on a limit."""
        if self.broad_line.status != "on_limit" or (line := self.best.window.broad_line) is None:
            return self.broad_line.status in ("ok", "truncated")
        is_wide = self.best.profile(line.members).values[FWHM] > _BUMP_FWHM_KM_S
        return (
            is_wide
            and self._detection(line, self._starlight_at(line.listed.centre_aa)).equivalent_width_aa
            > _UNMISTAKABLE_AA
        )

    def continuum(self, rest_aa: int, *, has_agn: bool) -> Continuum:
        """The power law alone, and with the starlight. The first's error includes the host fraction's."""
        if (status := continuum_coverage(self.spectrum, rest_aa)) != "ok":
            return Continuum(rest_aa, status)
        best, ratio = self.best, rest_aa / self.best.window.centre_aa
        agn, slopes = best.power_law(rest_aa), np.zeros(len(best.values))
        slopes[LEVEL], slopes[SLOPE] = ratio ** best.values[SLOPE], agn * math.log(ratio)
        error, host, fraction = (
            float(best.error(slopes)),
            self._starlight_at(rest_aa),
            self.spectrum.host_fraction,
        )
        agn_error = math.hypot(
            error, host * self.spectrum.host_fraction_err / fraction if host and fraction > 0 else 0
        )
        is_seen = has_agn and agn > MIN_SIGMAS * agn_error and fraction != 1
        fluxes = [agn, agn_error] if is_seen else [math.nan] * 2
        fluxes += [agn + host, error] if agn + host > MIN_SIGMAS * error else [math.nan] * 2
        status = "ok" if is_seen else "not_detected" if has_agn else "no_broad_line"
        return Continuum(
            rest_aa,
            status,
            self.given.is_host_subtracted,
            *(each * self.given.flux_unit for each in fluxes),
        )

    def guide(self) -> Guide:
        """What other windows may expect of their narrow lines: this one's, if they are the stronger."""
        if self._strongest_sigmas < max(MIN_GUIDE_SIGMAS, self.expected.signal_to_noise):
            return self.expected
        values = self._narrow_profile.values
        sigma_km_s = values[FWHM] / FWHM_PER_SIGMA
        return Guide(
            values[PEAK],
            math.hypot(40, sigma_km_s / 4),
            sigma_km_s,
            sigma_km_s / 4,
            self._strongest_sigmas,
            values[W80],
        )

    @functools.cached_property
    def _narrow_shape(self) -> Ints:
        """The core and wing of the strongest narrow line. All of the window's have their profile."""
        pairs = self.best.window.narrow_pairs
        return pairs[self.best.parts[pairs[:, 0], AREA].argmax()]

    @functools.cached_property
    def _narrow_profile(self) -> Profile:
        return self.best.profile(self._narrow_shape)

    @functools.cached_property
    def _has_wing(self) -> bool:
        """Whether the second Gaussian of the narrow lines clearly differs from the first."""
        best, wing, core = self.best, self.best.window.wing, self.best.window.core
        if best.values[wing] == 0:
            return False
        slopes = np.zeros((2, len(best.values)))
        slopes[0, wing + 1], slopes[0, core], slopes[1, wing + 2], slopes[1, core + 1] = 1, -1, 1, -1
        return bool((np.abs(slopes @ best.values) > MIN_SIGMAS * best.error(slopes)).any())

    @functools.cached_property
    def _strongest_sigmas(self) -> float:
        lines = [line for line in self.best.window.narrow_lines if not line.listed.is_optional]
        return max(
            (area / error for area, error in (self._areas[line] for line in lines) if error > 0), default=0.0
        )

    @functools.cached_property
    def _areas(self) -> dict[FittedLine, tuple[float, float]]:
        """With errors. Those of narrow lines include the starlight's."""
        found = {}
        for line, area, error in zip(self.best.window.lines, *self.best.areas, strict=True):
            line_aa = line.listed.centre_aa
            starlight = self._starlight_at(line_aa) if line.listed.kind == "narrow" else 0.0
            found[line] = (
                area,
                math.hypot(error, starlight * STARLIGHT_ERROR_AA / line_aa * SPEED_OF_LIGHT_KM_S),
            )
        return found

    def _row(self, line: FittedLine, status: str, flux_limit: float = math.nan) -> Line:
        listed, is_subtracted = line.listed, self.given.is_host_subtracted
        return Line(
            listed.name,
            listed.kind,
            listed.centre_aa,
            status,
            is_subtracted,
            self.best.chi2_reduced,
            flux_limit,
        )

    def _detection(self, line: FittedLine, starlight: float) -> Line:
        row, line_aa, (area, error) = self._row(line, "ok"), line.listed.centre_aa, self._areas[line]
        row.flux, row.flux_err = area * self._to_flux(line_aa), error * self._to_flux(line_aa)
        if (level := self.best.power_law(line_aa) + starlight) > 0:
            row.equivalent_width_aa = area / level * line_aa / SPEED_OF_LIGHT_KM_S
        shape = self._narrow_shape if line.listed.kind == "narrow" else line.members
        row.n_gaussians = int(np.count_nonzero(self.best.parts[shape, AREA]))
        return row

    def _is_real(self, line: FittedLine, row: Line, peak: float) -> bool:
        best, fwhm_km_s = self.best, row.observed_fwhm_km_s
        area, error = self._areas[line]
        narrow = sum(self._areas[each][0] for each in best.window.narrow_lines if each.listed.at_most)
        level, starlight = float(best.values[LEVEL]), self._starlight_at(row.wavelength_aa)
        # Under narrow lines this tall, the decomposition may have taken young stars for an AGN.
        if (
            starlight
            and PEAK_PER_AREA * narrow / best.values[best.window.core + 1] > _STARBURST_PEAKS * peak
            and level > 0
        ):
            level, starlight = 0.0, starlight + level
        # What is left of the starlight makes wide bumps more easily than narrow ones.
        # A negative level means that too much of it was subtracted.
        doubt = max(level, 0) + starlight * max(fwhm_km_s / _BUMP_FWHM_KM_S, 1)
        if peak + min(level, 0) < MIN_BROAD_CONTRAST * doubt:
            return False
        if peak * fwhm_km_s < MIN_BROAD_SHARE * narrow:
            return False
        if self.is_type_1 and area > _LIKELY_SIGMAS * error:
            return True
        # Blended lines of an outflow can look like one broad line that is little wider than [O III].
        is_dominant, narrow_w80_km_s = area > 2 * narrow, max(self.expected.w80_km_s, self.guide().w80_km_s)
        if fwhm_km_s < _OUTFLOW_MARGIN * narrow_w80_km_s and (not is_dominant or _is_on_floor(line, row)):
            return False
        if area > _CERTAIN_SIGMAS * error and is_dominant and (fwhm_km_s > _OUTFLOW_FWHM_KM_S or not narrow):
            return True
        rival = best_without_broad_line(best, self.given, self.expected)
        return rival.chi2 - best.chi2 > MIN_BROAD_DELTA_CHI2 * best.variance_scale

    def _upper_limit(self, line: FittedLine) -> Line:
        """Three sigma above the flux of one Gaussian of a typical width, at rest."""
        best, area = self.best, line.areas[0]
        start, rules = best.values.copy(), best.rules.copy()
        start[area + 1 : area + 3], rules[UPPER, line.areas] = (0, LIMIT_SIGMA_KM_S), 0
        rules[[LOWER, UPPER], area] = -LARGEST_AREA, LARGEST_AREA
        fixed = solve_amplitudes(best.window, best.pixels, start, rules)
        place = best.window.lines.index(line)
        limit = max(fixed.areas[0][place], 0) + MIN_SIGMAS * fixed.areas[1][place]
        return self._row(line, "not_detected", limit * self._to_flux(line.listed.centre_aa))

    def _absorbed_share(self, line: FittedLine) -> float:
        velocity_km_s, _, weight = self.best.pixels
        if weight.all():
            return 0.0
        area, centre, sigma = self.best.parts[line.members].T
        flux = np.exp(-0.5 * ((velocity_km_s[:, None] - centre) / sigma) ** 2) @ (area / sigma)
        flux[1:] *= np.minimum(velocity_km_s[1:] - velocity_km_s[:-1], 500)
        return float(flux @ (weight == 0) / flux.sum())

    def _to_flux(self, line_aa: float) -> float:
        return self.given.flux_unit * line_aa * (1 + self.spectrum.z) / SPEED_OF_LIGHT_KM_S

    def _starlight_at(self, rest_aa: float) -> float:
        if self.starlight is None or not self.given.is_host_subtracted:
            return 0.0
        return max(self.starlight.level_at(rest_aa) / self.given.flux_unit, 0.0)
