"""A window's pixels as they are fitted: without the starlight, and binned away from the narrow lines."""

import math
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Bools, Floats
from agndb.fitting.compiled import kernel
from agndb.fitting.spectra.quantities.gaussians import Pixels
from agndb.fitting.spectra.quantities.rest_frame import DecomposedSpectrum, is_within
from agndb.fitting.spectra.quantities.windows import Window

ERROR_FLOOR = 0.02
"""As a share of the flux. Without it the narrow lines, which are not Gaussians, would steer the fit."""
BIN_KM_S = 290.0
"""Bins this wide add about 1% to the width of the narrowest broad line."""
_MIN_PIXELS = 20
_MIN_STARLIT_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class WindowPixels:
    pixels: Pixels
    flux_unit: float
    """The flux that is 1 in `pixels`."""
    pixel_km_s: float
    pixel_weight: float
    """One over a typical pixel's error."""
    is_host_subtracted: bool


def window_pixels(spectrum: DecomposedSpectrum, window: Window, starlight: Floats) -> WindowPixels | None:
    """None if the window has too few good pixels. `starlight` is NaN where it is unknown."""
    inside = spectrum.between(*window.listed.range_aa)
    if inside.stop - inside.start < _MIN_PIXELS:
        return None
    velocity_km_s, stars = spectrum.place_km_s[inside] - window.centre_km_s, starlight[inside]
    is_good, is_starlit = spectrum.is_good[inside], np.isfinite(stars)
    if has_stars := np.count_nonzero(is_starlit) >= _MIN_STARLIT_SHARE * len(stars):
        is_good = is_good & is_starlit
    if len(window.masks_km_s):
        is_good = is_good & ~is_within(velocity_km_s, window.masks_km_s)
    if (n_good := np.count_nonzero(is_good)) < _MIN_PIXELS:
        return None
    flux, error = spectrum.flux[inside], spectrum.error[inside]
    sampled = is_good.nonzero()[0][::4]
    (sample := np.array([flux[sampled], error[sampled]])).partition(n_good // 8)
    typical_flux, typical_error = sample[:, n_good // 8].tolist()
    unit = math.hypot(typical_flux, typical_error)
    pixel_km_s = (velocity_km_s[-1] - velocity_km_s[0]) / (len(velocity_km_s) - 1)
    bins = np.zeros((3, n_good))
    n_bins = _fill_bins(
        *(velocity_km_s, flux, error, stars if has_stars else np.zeros(len(flux)), is_good),
        *(is_within(velocity_km_s, window.unbinned_km_s), unit, BIN_KM_S - pixel_km_s, bins),
    )
    ivar = bins[2, :n_bins]
    pixels = Pixels(bins[0, :n_bins] / ivar, bins[1, :n_bins] / ivar, np.sqrt(ivar))
    return WindowPixels(pixels, unit, pixel_km_s, unit / typical_error, bool(has_stars))


@kernel
def _fill_bins(
    velocity_km_s: Floats,
    flux: Floats,
    error: Floats,
    starlight: Floats,
    is_good: Bools,
    is_alone: Bools,
    unit: float,
    reach_km_s: float,
    bins: Floats,
) -> int:
    """Add up weight times velocity, weight times flux less starlight, and weight; and count the bins."""
    first_km_s, last = -math.inf, -1
    for pixel in range(len(flux)):
        if not is_good[pixel]:
            continue
        if is_alone[pixel] or velocity_km_s[pixel] > first_km_s + reach_km_s:
            last += 1
            first_km_s = -math.inf if is_alone[pixel] else velocity_km_s[pixel]
        ivar = 1 / ((error[pixel] / unit) ** 2 + (ERROR_FLOOR * flux[pixel] / unit) ** 2)
        bins[0, last] += ivar * velocity_km_s[pixel]
        bins[1, last] += ivar * (flux[pixel] - starlight[pixel]) / unit
        bins[2, last] += ivar
    return last + 1
