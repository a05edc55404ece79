"""Both components with their priors, for one regime of redshift."""

import functools
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Bools, Floats, Ints
from agndb.fitting.spectra.batch import SpectrumBatch
from agndb.fitting.spectra.least_squares import LinearFits
from agndb.fitting.spectra.robust.binning import bin_spectra, pixel_chi2
from agndb.fitting.spectra.robust.modes import STEPS_PER_BIN, ModeSet, Regime, binned
from agndb.fitting.spectra.robust.posterior import Design
from agndb.fitting.spectra.robust.priors import ShapePrior
from agndb.fitting.spectra.robust.weights import Weigher

_SCALE_BELOW_AA, _SCALE_BINS = 4300.0, 87


@dataclass(frozen=True, eq=False)
class MixtureFits:
    fraction: Floats
    fraction_err: Floats
    """The posterior's standard deviation and the systematic error, in quadrature."""
    linear: LinearFits
    """The host's coefficients, and then the AGN's."""
    is_seen: Bools
    """Whether each bin has a good pixel, with shape (spectra, bins)."""


@dataclass(frozen=True, eq=False)
class Mixture:
    regime: Regime
    host: ModeSet
    agn: ModeSet
    host_prior: ShapePrior
    agn_prior: ShapePrior

    @property
    def parts(self) -> dict[str, tuple[ModeSet, slice]]:
        """Each component, and its place among the coefficients."""
        n_host = len(self.host.modes)
        return {
            "host": (self.host, slice(0, n_host)),
            "agn": (self.agn, slice(n_host, n_host + len(self.agn.modes))),
        }

    @property
    def group_sizes(self) -> dict[str, int]:
        return {
            group: size
            for name, (each, _) in self.parts.items()
            for group, size in (
                (name, each.n_eigenspectra),
                (f"{name}_adjustment", len(each.modes) - each.n_eigenspectra),
            )
        }

    @functools.cached_property
    def modes(self) -> Floats:
        return np.vstack([self.host.modes, self.agn.modes])

    @property
    def window_flux(self) -> Floats:
        return np.append(self.host.window_flux, self.agn.window_flux)

    def fit(self, batch: SpectrumBatch) -> MixtureFits:
        rest_aa, count, n_modes = self.host.rest_aa, len(batch.z), len(self.modes)
        flux, ivar, scales, n_pixels = scaled_bins(batch, rest_aa)
        fractions, errors = np.empty((2, count))
        coefficients, covariance = np.empty((count, n_modes)), np.empty((count, n_modes, n_modes))
        design, weigher = self._design, self._weigher
        for row, scale in enumerate(scales):
            rough = design.rough_model(flux[row], weigher.first(flux[row], ivar[row]))
            found = design.infer(flux[row], weigher.given(rough, flux[row], ivar[row]))
            fractions[row], errors[row] = found.fraction, found.fraction_err
            coefficients[row] = scale * found.amplitudes @ design.to_coefficients
            spread = design.to_coefficients.T @ (scale**2 * found.covariance)
            np.matmul(spread, design.to_coefficients, out=covariance[row])
        host, agn = (component.flux(coefficients[:, modes]) for component, modes in self.parts.values())
        linear = LinearFits(coefficients, covariance, pixel_chi2(batch, rest_aa, host + agn), n_pixels)
        return MixtureFits(fractions, np.hypot(errors, self.regime.systematic_error), linear, ivar > 0)

    @functools.cached_property
    def _design(self) -> Design:
        return Design(self.host_prior, self.agn_prior, binned(self.host.modes), binned(self.agn.modes))

    @functools.cached_property
    def _weigher(self) -> Weigher:
        return Weigher(binned(self.host.rest_aa), self.regime)


def scaled_bins(batch: SpectrumBatch, rest_aa: Floats) -> tuple[Floats, Floats, Floats, Ints]:
    """Flux and inverse variance in the grid's bins, over each spectrum's scale; that; and the good pixels."""
    edges_aa = np.append(rest_aa[::STEPS_PER_BIN], rest_aa[-1]) * np.sqrt(rest_aa[0] / rest_aa[1])
    edges_aa[[0, -1]] = rest_aa[[0, -1]]
    flux, ivar, n_pixels = bin_spectra(batch, edges_aa)
    scales = np.where(n_pixels > 0, _scale(binned(rest_aa), flux, ivar), 1)
    return flux / scales[:, None], ivar * scales[:, None] ** 2, scales, n_pixels


def _scale(rest_aa: Floats, flux: Floats, ivar: Floats) -> Floats:
    """Roughly the flux in the window, which sets the priors' widths; positive, even for pure noise."""
    is_near = (ivar > 0) & (rest_aa < _SCALE_BELOW_AA)
    is_near &= is_near[:, ::-1].cumsum(axis=1)[:, ::-1] <= _SCALE_BINS
    # Sorting puts NaN last, and is far faster than nanmedian.
    ordered = np.sort(np.where(is_near, flux, np.nan), axis=1)
    median = ordered[np.arange(len(flux)), np.maximum(is_near.sum(axis=1) - 1, 0) // 2]
    noise = np.maximum(ivar.max(axis=1), np.finfo(float).tiny) ** -0.5
    return np.fmax(median, noise / 10)
