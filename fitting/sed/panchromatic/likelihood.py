"""How well a model's fluxes explain the measured ones.

A band's scale is its error, combined with the model's own. Residuals follow Student's t distribution, so
that one bad measurement or limit cannot drag the whole fit.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from agndb.fitting.arrays import Floats
from agndb.fitting.sampling.interpolation import JoinedLine
from agndb.fitting.sampling.tracing import Values
from agndb.fitting.sed.components.base import total
from agndb.fitting.sed.records import ObservedBand

DEGREES_OF_FREEDOM = 5.0
TERMS = ("flux", "magnitude", "upper_limit")
_SIGMAS = np.linspace(-40.0, 20.0, 601)
_LOG_SHARES_BELOW = np.log(stdtr(DEGREES_OF_FREEDOM, _SIGMAS.clip(max=19.0)))  # Level, so never above one.
log_share_below = JoinedLine((_SIGMAS[0], _SIGMAS[-1]), _LOG_SHARES_BELOW)
"""The log of the integral of Student's t up to one row of values."""


def log_student(residual: Values, variance: Values) -> Values:
    """Without its constant."""
    spread = np.log(variance + residual * residual / DEGREES_OF_FREEDOM)
    return DEGREES_OF_FREEDOM / 2 * np.log(variance) - (DEGREES_OF_FREEDOM + 1) / 2 * spread


class Photometry:
    """The bands in the likelihood. Fluxes are in `unit_ujy`, so that each is near one."""

    def __init__(self, bands: Sequence[ObservedBand]) -> None:
        flux_ujy, sigma_ujy = np.array([(band.flux_ujy, band.sigma_ujy) for band in bands]).T[..., None]
        self.unit_ujy: Floats = np.maximum(np.abs(flux_ujy), sigma_ujy)
        self.flux, self.sigma = flux_ujy / self.unit_ujy, sigma_ujy / self.unit_ujy
        self._usages = np.array([band.usage if band.usage in TERMS else "flux" for band in bands])
        self.is_limit = self._usages == "upper_limit"

    @functools.cached_property
    def signal_to_noise(self) -> Floats:
        return np.where(self.is_limit, 0, (self.flux / self.sigma)[:, 0])

    def log_likelihood(self, model: Values, model_error: Values) -> Values:
        summed = 0.0
        for usage, rows in self._groups:
            residual, variance = self._compared(usage, rows, model, model_error)
            if usage == "upper_limit":
                sigmas = residual * np.exp(-0.5 * np.log(variance))
                summed += sum(log_share_below(sigmas[row : row + 1]) for row in range(len(rows)))
            else:
                summed += total(log_student(residual, variance))
        return summed

    def residuals(self, model: Floats, model_error: Floats) -> Floats:
        """Measured minus modelled, over the band's scale. A limit counts only where the model exceeds it."""
        residuals = np.zeros_like(model)
        for usage, rows in self._groups:
            residual, variance = self._compared(usage, rows, model, model_error)
            residuals[rows] = (residual / np.sqrt(variance)).clip(max=0 if usage == "upper_limit" else None)
        return residuals

    @functools.cached_property
    def _groups(self) -> list[tuple[str, Values]]:
        return [(usage, np.flatnonzero(self._usages == usage)) for usage in np.unique(self._usages)]

    def _compared(
        self, usage: str, rows: Values, model: Values, model_error: Values
    ) -> tuple[Values, Values]:
        model, model_error = model[rows], model_error[rows]
        if usage == "magnitude":
            model = model + 1e-12
            relative_error, flux = model_error / model, self.flux[rows]
            variance = (self.sigma[rows] / flux) ** 2 + relative_error * relative_error
            return np.log(flux) - np.log(model), variance
        return self.flux[rows] - model, self.sigma[rows] ** 2 + model_error * model_error
