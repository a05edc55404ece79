"""One spectrum as read from a file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agndb.errors import AgndbError
from agndb.ingest.units import LIGHT_KM_S

MAX_PIXELS = 100_000
_FWHM_PER_SIGMA = 2.35482
_CURVE_STEPS = np.linspace(0, 1, 24)


class NotASpectrumError(AgndbError):
    """A sound file that holds something else, such as the index of a folder of spectra."""


@dataclass(frozen=True)
class Imaging:
    """What imaging says of the target. Magnitudes are rows of `imaging_magnitudes`."""

    morphology: str | None
    magnitudes: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Observed f_λ in 1e-17 erg/s/cm²/Å. The other fields are the columns of `spectra` of the same names.

    Spectra of one instrument share `grid_aa`, a vacuum wavelength grid of which they cover a stretch.
    """

    spectrum_id: str
    survey: str
    grid_aa: NDArray[np.float64]
    flux: NDArray[np.float32]
    ivar: NDArray[np.float32]
    first_grid_pixel: int = 0
    flux_calibration: str = "psf"
    is_flux_calibrated: bool = True
    has_estimated_errors: bool = False
    z: float | None = None
    z_origin: str = "file"
    z_warning: int | None = None
    ra: float | None = None
    dec: float | None = None
    plate: int | None = None
    mjd: int | None = None
    fiber: int | None = None
    target_id: str | None = None
    pipeline_class: str | None = None
    is_early_type_star: bool = False
    instrument_sigma_km_s: float | None = None
    instrument_curve_km_s: list[float] | None = None
    user_ebv: float | None = None
    survey_sfd_ebv: float | None = None
    imaging: Imaging | None = None
    notes: frozenset[str] = frozenset()
    """What the user should know of how it was read, with `{}` for the number of such spectra."""

    @property
    def wavelength_aa(self) -> NDArray[np.float64]:
        return self.grid_aa[self.first_grid_pixel : self.first_grid_pixel + len(self.flux)]


def clean_pixels(
    flux: NDArray[Any], ivar: NDArray[Any], is_flagged: NDArray[np.bool_] | bool = False
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Finite single-precision flux and inverse variance, the latter zero at every bad pixel."""
    with np.errstate(over="ignore", invalid="ignore"):
        flux, ivar = flux.astype(np.float32), ivar.astype(np.float32)
    has_flux = np.isfinite(flux)
    is_good = has_flux & np.isfinite(ivar) & (ivar > 0) & np.logical_not(is_flagged)
    return np.where(has_flux, flux, np.float32(0)), np.where(is_good, ivar, np.float32(0))


def ivar_of_errors(error: NDArray[Any]) -> NDArray[np.float64]:
    """Inverse variances, which are zero where the error is missing, zero or negative."""
    return np.divide(1.0, np.square(error, dtype=float), out=np.zeros(len(error)), where=error > 1e-150)


def require_pixel_count(n_pixels: int) -> None:
    if not 2 <= n_pixels <= MAX_PIXELS:
        raise AgndbError(f"it has {n_pixels:,} pixels, and the limits are 2 and {MAX_PIXELS:,}.")


def checked_grid(wavelength_aa: NDArray[Any]) -> NDArray[np.float64]:
    require_pixel_count(len(wavelength_aa))
    if not (np.isfinite(wavelength_aa).all() and wavelength_aa[0] > 0 and (np.diff(wavelength_aa) > 0).all()):
        raise AgndbError("its wavelengths are not positive, distinct and in order.")
    return np.asarray(wavelength_aa, float)


def resolution(span_aa: NDArray[Any], known_at_aa: NDArray[Any], sigma_km_s: NDArray[Any]) -> dict[str, Any]:
    """The fields that describe the instrument's line profile over a spectrum, from its width where known."""
    mean_km_s = number_within(float(sigma_km_s.mean()), low=1e-3) if len(sigma_km_s) else None
    if mean_km_s is None:
        return {}
    curve = np.interp(span_aa[0] * (span_aa[-1] / span_aa[0]) ** _CURVE_STEPS, known_at_aa, sigma_km_s)
    return {"instrument_sigma_km_s": mean_km_s, "instrument_curve_km_s": curve.tolist()}


def constant_resolution(
    wavelength_aa: NDArray[Any], resolving_power: float | None, fwhm_aa: float | None = None
) -> dict[str, Any]:
    """The same fields, for one λ/FWHM or one FWHM throughout."""
    if not (resolving_power or fwhm_aa):
        return {}
    inverse_powers = (
        fwhm_aa / wavelength_aa if fwhm_aa else np.full(len(wavelength_aa), 1 / (resolving_power or 1))
    )
    return resolution(wavelength_aa, wavelength_aa, LIGHT_KM_S * inverse_powers / _FWHM_PER_SIGMA)


def number_within(value: Any, low: float = -np.inf, high: float = np.inf) -> float | None:
    """A number within the limits, or None. Surveys write −9999 and the like for a missing one."""
    is_number = isinstance(value, int | float) and np.isfinite(value)
    return float(value) if is_number and low <= value <= high else None
