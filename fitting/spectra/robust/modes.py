"""Each component's eigenspectra, and the adjustments that real spectra need, on one logarithmic grid."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander

from agndb.errors import AgndbError
from agndb.fitting.arrays import Bools, Floats, Ints, each_row_times
from agndb.fitting.cosmology import SPEED_OF_LIGHT_KM_S
from agndb.fitting.spectra.basis import FIT_RANGE_AA, WINDOW_AA
from agndb.fitting.spectra.robust.galaxies import model_galaxies
from agndb.fitting.templates.yip import Eigenspectra

STEP_DEX = 1e-4
STEPS_PER_BIN = 3
OPTICAL_START_AA = 3450.0
"""The galaxy eigenspectra begin here. To the blue, the host is known from models alone."""
N_HOST_MODES = 10
N_AGN_MODES = 30
N_HOST_POLYNOMIALS = 6
N_AGN_POLYNOMIALS = 22
N_POWER_LAW_MODES = 2

_BROAD_LINES_AA = (2799.9, 4341.7, 4862.7, 6564.6)  # Mg II, Hγ, Hβ and Hα.
_BUMP_CENTRES_KM_S = (-6000, -3600, -1200, 1200, 3600, 6000)
_BUMP_SIGMA_KM_S = 1600
_SMOOTHING_STEPS = 2.5
STRONG_LINES_AA = (
    *(3426.9, 3728.5, 3869.9, 4341.7, 4364.4, 4862.7, 4960.3, 5008.2),
    *(5894.6, 6302.0, 6549.9, 6564.6, 6585.3, 6718.3, 6732.7, 7137.8),
)
_WEAK_LINES_AA = (
    3799.0,
    3836.5,
    3890.2,
    3970.0,
    4102.9,
    4472.7,
    4687.0,
    5200.0,
    6365.5,
    6680.0,
    7067.1,
    7326.0,
)
STRONG_HALF_WIDTH_KM_S, _WEAK_HALF_WIDTH_KM_S = 450, 250
_TYPICAL_SLOPE = -1.5  # Of a quasar's f_λ.


@dataclass(frozen=True)
class Regime:
    """The spectra from some redshift on, which share a set of quasar modes."""

    name: str
    from_z: float
    range_aa: tuple[float, float]
    ultraviolet_mismatch: float
    """The share of the flux by which the model may miss it, blueward of the galaxy eigenspectra."""
    systematic_error: float
    """Of the host fraction. The training quasars have faint hosts of their own, and real tails are heavy."""


LOW_Z, HIGH_Z = REGIMES = (
    Regime("low_z", 0.0, (2500.0, 7450.0), ultraviolet_mismatch=0.1, systematic_error=0.02),
    Regime("high_z", 0.752, (2000.0, 5900.0), ultraviolet_mismatch=0.04, systematic_error=0.03),
)


def regime_index(z: Floats) -> Ints:
    return (z >= HIGH_Z.from_z).astype(np.int64)


@dataclass(frozen=True, eq=False)
class ModeSet:
    """f_λ of shape (modes, wavelengths): `n_eigenspectra` of those, and then the adjustments."""

    rest_aa: Floats
    modes: Floats
    n_eigenspectra: int

    @functools.cached_property
    def window_flux(self) -> Floats:
        """Each mode's mean over the window that defines the host fraction."""
        return self.modes[:, (self.rest_aa >= WINDOW_AA[0]) & (self.rest_aa <= WINDOW_AA[1])].mean(axis=1)

    def flux(self, coefficients: Floats) -> Floats:
        """On the grid. The fit holds each bin above zero, and a step within a bin may still dip below."""
        return np.maximum(each_row_times(coefficients.astype(np.float32), self._single), 0, dtype=float)

    @functools.cached_property
    def _single(self) -> Any:
        """In single precision the modes stay in the processor's cache."""
        return self.modes.astype(np.float32)

    @functools.cached_property
    def to_orthogonal(self) -> Floats:
        """From these modes' coefficients to those of `orthogonal`."""
        compared = self.modes[:, (self.rest_aa >= FIT_RANGE_AA[0]) & (self.rest_aa < FIT_RANGE_AA[1])]
        eigenspectra, adjustments = np.split(compared, [self.n_eigenspectra])
        matrix = np.eye(len(self.modes))
        matrix[: self.n_eigenspectra, self.n_eigenspectra :] = np.linalg.lstsq(eigenspectra.T, adjustments.T)[
            0
        ]
        return matrix

    def orthogonal(self) -> "ModeSet":
        """With adjustments that leave to the eigenspectra all that those can describe, as the angles need."""
        inverse = 2 * np.eye(len(self.modes)) - self.to_orthogonal
        return ModeSet(self.rest_aa, inverse.T @ self.modes, self.n_eigenspectra)


@dataclass(frozen=True, eq=False)
class RobustBasis:
    galaxies: Eigenspectra
    quasars: Eigenspectra
    high_z_quasars: Eigenspectra
    checksums: tuple[str, ...] = ()
    """Of their files."""

    def plain_components(self, regime: Regime) -> tuple[ModeSet, ModeSet]:
        """The host and the AGN, with adjustments that each have a meaning."""
        quasars = self.quasars if regime == LOW_Z else self.high_z_quasars
        rest_aa = _rest_grid_aa(*np.clip(regime.range_aa, *quasars.wavelength_aa[[0, -1]]))
        return _host(self.galaxies, rest_aa), _agn(quasars, rest_aa)

    def components(self, regime: Regime) -> tuple[ModeSet, ModeSet]:
        """The same, in the form to which priors and stored coefficients refer."""
        host, agn = self.plain_components(regime)
        return host.orthogonal(), agn.orthogonal()


def _rest_grid_aa(*ends_aa: float) -> Floats:
    first, last = (int(np.log10(end_aa / OPTICAL_START_AA) / STEP_DEX) for end_aa in ends_aa)
    last -= (last - first) % STEPS_PER_BIN
    return OPTICAL_START_AA * 10 ** (STEP_DEX * np.arange(first, last))


def binned(values: Floats) -> Floats:
    """The mean over each bin of the grid, which is the last axis."""
    return values.reshape(*values.shape[:-1], -1, STEPS_PER_BIN).mean(axis=-1)


def is_near(rest_aa: Floats, lines_aa: tuple[float, ...], half_width_km_s: float) -> Bools:
    return np.min(np.abs(SPEED_OF_LIGHT_KM_S * np.log(rest_aa[:, None] / lines_aa)), axis=1) < half_width_km_s


def is_narrow_line(rest_aa: Floats) -> Bools:
    """Near the lines of ionised gas and Na D, which tell little of the stars' share."""
    is_strong = is_near(rest_aa, STRONG_LINES_AA, STRONG_HALF_WIDTH_KM_S)
    return is_strong | is_near(rest_aa, _WEAK_LINES_AA, _WEAK_HALF_WIDTH_KM_S)


def _host(galaxies: Eigenspectra, rest_aa: Floats) -> ModeSet:
    """The adjustments are the model galaxies' modes, a velocity shift, and smooth factors."""
    models, is_optical = model_galaxies(), rest_aa >= OPTICAL_START_AA
    stellar = Eigenspectra(models.rest_aa, models.modes).at(rest_aa, len(models.modes))
    eigenspectra = np.zeros((N_HOST_MODES, len(rest_aa)))
    eigenspectra[:, is_optical] = _covering(galaxies, rest_aa[is_optical], N_HOST_MODES, "galaxy")
    level = ModeSet(rest_aa, eigenspectra, N_HOST_MODES).window_flux[0]
    eigenspectra[0, ~is_optical] = level * stellar[0, ~is_optical]
    has_stars = ~is_narrow_line(rest_aa)
    starlight = np.interp(rest_aa, rest_aa[has_stars], stellar[0, has_stars])
    shift = np.gradient(smoothed(starlight)) * has_stars
    factors = polynomials(rest_aa, N_HOST_POLYNOMIALS) * starlight
    return ModeSet(
        rest_aa, np.vstack([eigenspectra, level * np.vstack([stellar, shift, factors])]), N_HOST_MODES
    )


def _agn(quasars: Eigenspectra, rest_aa: Floats) -> ModeSet:
    """The adjustments are smooth factors, bumps on the broad lines, and a power law with its slope."""
    modes = _covering(quasars, rest_aa, min(max(len(quasars.modes), 3), N_AGN_MODES), "quasar")
    bumps = [
        np.exp(
            -0.5 * ((SPEED_OF_LIGHT_KM_S * np.log(rest_aa / line_aa) - centre_km_s) / _BUMP_SIGMA_KM_S) ** 2
        )
        for line_aa in _BROAD_LINES_AA
        for centre_km_s in _BUMP_CENTRES_KM_S
        if rest_aa[0] < line_aa < rest_aa[-1]
    ]
    factors = np.vstack([polynomials(rest_aa, N_AGN_POLYNOMIALS), bumps])
    log_aa = np.log(rest_aa / np.mean(WINDOW_AA))
    power_law = ModeSet(rest_aa, modes, len(modes)).window_flux[0] * np.exp(_TYPICAL_SLOPE * log_aa)
    adjustments = [factors * smoothed(modes[0]), power_law, power_law * log_aa]
    return ModeSet(rest_aa, np.vstack([modes, *adjustments]), len(modes))


def _covering(eigenspectra: Eigenspectra, rest_aa: Floats, n_modes: int, kind: str) -> Floats:
    modes = eigenspectra.at(rest_aa, n_modes)
    if len(modes) < n_modes or np.isnan(modes).any():
        raise AgndbError(
            f"The robust method needs {n_modes} {kind} eigenspectra over "
            f"{rest_aa[0]:.0f}-{rest_aa[-1]:.0f} Angstrom."
        )
    return modes


def polynomials(rest_aa: Floats, count: int) -> Floats:
    """Legendre's, in log wavelength, from the first order."""
    return legvander(np.linspace(-1, 1, len(rest_aa)), count).T[1:].astype(float)


def smoothed(values: Floats) -> Floats:
    reach = int(4 * _SMOOTHING_STEPS)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _SMOOTHING_STEPS) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")
