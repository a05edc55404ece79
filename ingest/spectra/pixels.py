"""Putting a file's pixels in order, and giving them errors where it has none."""

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError

Floats = NDArray[np.float64]

_FEWEST_IN_AN_ARM = 20
_MOST_MERGED_SHARE = 0.4
_SAME_PIXEL_IN_STEPS = 0.6
_SCATTER_WINDOW_PIXELS = 151
_FEWEST_FOR_SCATTER = 20
_SIGMA_PER_MEDIAN = 1.4826 / np.sqrt(6)  # For the absolute value of 2a − b − c.


def in_order(wavelength_aa: Floats, flux: Floats, ivar: Floats) -> tuple[Floats, Floats, Floats]:
    """Pixels by wavelength, with the weighted mean of those that arms or orders share."""
    _, first, group = np.unique(_shared_wavelengths(wavelength_aa), return_index=True, return_inverse=True)
    if len(first) == len(flux):
        return wavelength_aa[first], flux[first], ivar[first]
    if len(first) < (1 - _MOST_MERGED_SHARE) * len(flux):
        raise AgndbError(
            "its wavelengths are not distinct: it covers them more than once, as several spectra would. "
            "Save each spectrum in a file of its own."
        )
    total = np.bincount(group, ivar).astype(float)
    share = ivar / np.where(total > 0, total, 1)[group]
    mean_aa = wavelength_aa[first] + np.bincount(group, share * (wavelength_aa - wavelength_aa[first][group]))
    mean_flux = np.where(total > 0, np.bincount(group, np.where(share > 0, share * flux, 0)), flux[first])
    order = np.argsort(mean_aa)
    return mean_aa[order], mean_flux[order], total[order]


def scatter(flux: Floats, is_good: NDArray[np.bool_]) -> Floats:
    """Each good pixel's error, from the scatter about it; 0 for the others.

    This is the noise of DER_SNR (Stoehr et al. 2008) in a moving window. It compares pixels that are two
    apart, since resampling correlates neighbours.
    """
    from scipy.ndimage import median_filter

    good, error = flux[is_good], np.zeros(len(flux))
    if len(good) >= _FEWEST_FOR_SCATTER:
        differences = np.abs(2 * good[2:-2] - good[:-4] - good[4:])
        medians = median_filter(differences, min(_SCATTER_WINDOW_PIXELS, len(differences)), mode="reflect")
        error[is_good] = _SIGMA_PER_MEDIAN * np.pad(medians, 2, mode="edge")
    if is_good.any() and not error.any():
        raise AgndbError("it has no errors, and is too short or too smooth for its scatter to give them.")
    return error


def _shared_wavelengths(wavelength_aa: Floats) -> Floats:
    """Each pixel's wavelength, or that of the pixel of an earlier arm on which it falls."""
    steps = np.diff(wavelength_aa)
    starts = np.flatnonzero(steps * np.sign(np.median(steps)) < 0) + 1
    if not 0 < len(starts) < len(wavelength_aa) / _FEWEST_IN_AN_ARM:  # One arm, or rows in no order.
        return wavelength_aa
    first, *others = np.split(wavelength_aa, starts)
    arms, known_aa = [first], np.unique(first)
    for arm_aa in others:
        if len(known_aa) > 2:
            gaps_aa = np.diff(known_aa)
            steps_aa = np.pad(np.minimum(gaps_aa[:-1], gaps_aa[1:]), 1, mode="edge")
            nearest = np.searchsorted(known_aa[:-1] + gaps_aa / 2, arm_aa)
            is_shared = np.abs(arm_aa - known_aa[nearest]) < _SAME_PIXEL_IN_STEPS * steps_aa[nearest]
            arm_aa = np.where(is_shared, known_aa[nearest], arm_aa)
        arms.append(arm_aa)
        known_aa = np.union1d(known_aa, arm_aa)
    return np.concatenate(arms)
