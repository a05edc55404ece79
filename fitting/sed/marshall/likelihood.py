"""The likelihood that both engines call. Its deviance, −2 ln L, is χ² plus a penalty for variability.

At each epoch the disc is brighter by an unknown number of its own sigmas, which has a unit Gaussian
prior and is integrated out. With r the residuals, w their inverse variances and u the disc's sigma in
each of the epoch's bands, that adds ln(1 + Σwu²) − (Σwur)² / (1 + Σwu²) to the sum over bands.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from agndb.fitting.arrays import Bools, Floats, Ints
from agndb.fitting.compiled import inner, kernel
from agndb.fitting.sed.marshall.interpolation import exp10, write_shapes
from agndb.fitting.sed.marshall.parameters import (
    AMPLITUDES,
    DISC,
    DUST,
    GALAXY,
    LOG_L3000,
    LOG_L_DUST,
    LOG_MASS,
)
from agndb.fitting.sed.marshall.tables import FluxTables
from agndb.fitting.vector3 import Vector

TERMS = ("flux", "magnitude", "upper_limit")
FLUX, MAGNITUDE, UPPER_LIMIT = range(len(TERMS))

_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_FAR_TAIL = -25.0  # erfc underflows soon after this many sigma.


class Measurements(NamedTuple):
    flux: Floats
    """The measured flux, or the upper limit."""
    sigma: Floats
    inverse_sigma: Floats
    term: Ints
    """FLUX, MAGNITUDE or UPPER_LIMIT."""
    is_gaussian: bool
    """Whether every term is FLUX."""
    variability: Floats
    """The disc's standard deviation between epochs, as a fraction of its flux."""
    ends_epoch: Bools
    """An epoch's bands are consecutive, and this marks its last."""
    is_variable: bool

    @classmethod
    def of(
        cls,
        flux: Floats,
        sigma: Floats,
        term: ArrayLike,
        variability: ArrayLike = 0.0,
        epochs: Sequence[str] = (),
    ) -> "Measurements":
        term, variability = np.full(len(flux), term, np.int64), np.full(len(flux), variability, float)
        ends_epoch = np.ones(len(flux), bool)
        ends_epoch[: max(len(epochs) - 1, 0)] = [this != following for this, following in pairwise(epochs)]
        is_gaussian, is_variable = bool((term == FLUX).all()), bool(variability.any())
        return cls(flux, sigma, 1 / sigma, term, is_gaussian, variability, ends_epoch, is_variable)


class Posterior(NamedTuple):
    """One source under one model family."""

    tables: FluxTables
    data: Measurements
    bounds: Floats
    """The priors' limits, of shape (2, 8)."""
    floor: Vector
    ceiling: Vector
    """The same for the three amplitudes, not as logarithms. Both are zero for an absent component."""

    @classmethod
    def of(cls, tables: FluxTables, data: Measurements, bounds: Floats) -> "Posterior":
        floor, ceiling = (10 ** bounds[:, AMPLITUDES]).tolist()
        data = data._replace(is_variable=data.is_variable and ceiling[DISC] > 0)
        return cls(tables, data, bounds, tuple(floor), tuple(ceiling))


@inner
def _log_normal_cdf(x: float) -> float:
    if x < _FAR_TAIL:
        return -0.5 * x * x - math.log(-x) - _LOG_SQRT_2PI + math.log1p(-1 / x**2 + 3 / x**4)
    return math.log(0.5 * math.erfc(-x / math.sqrt(2.0)))


@inner
def band_chi2(data: Measurements, band: int, model: float) -> float:
    flux, sigma = data.flux[band], data.sigma[band]
    if data.is_gaussian or data.term[band] == FLUX:
        return ((flux - model) * data.inverse_sigma[band]) ** 2
    if data.term[band] == MAGNITUDE:  # Eq. 2; the factor 2.5 / ln 10 cancels between the two magnitudes.
        return (math.log(flux / model) * flux / sigma) ** 2
    return -2 * _log_normal_cdf((flux - model) / sigma)


@inner
def gaussian_stand_in(data: Measurements, band: int, model: float) -> tuple[float, float]:
    """The flux and inverse variance of a Gaussian that behaves like the band's term near `model`."""
    flux, sigma = data.flux[band], data.sigma[band]
    if data.is_gaussian or data.term[band] == FLUX or (data.term[band] == MAGNITUDE and model == flux):
        return flux, data.inverse_sigma[band] ** 2
    if data.term[band] == MAGNITUDE:
        return model * (1 + math.log(flux / model)), (flux / (sigma * model)) ** 2
    headroom = max((flux - model) / sigma, _FAR_TAIL)
    slope = math.exp(-0.5 * headroom**2 - _LOG_SQRT_2PI - _log_normal_cdf(headroom))
    return flux - sigma * (headroom + 1 / (headroom + slope)), slope * (headroom + slope) / sigma**2


@inner
def model_flux(shapes: Floats, amplitudes: Vector, band: int) -> float:
    mass, l3000, l_dust = amplitudes
    return mass * shapes[GALAXY, band] + l3000 * shapes[DISC, band] + l_dust * shapes[DUST, band]


@inner
def disc_sigma(data: Measurements, shapes: Floats, amplitudes: Vector, band: int) -> float:
    return data.variability[band] * amplitudes[DISC] * shapes[DISC, band]


@inner
def epoch_sums(
    data: Measurements, shapes: Floats, amplitudes: Vector, first: int
) -> tuple[int, float, float]:
    """For the epoch that starts at band `first`: where the next starts, Σwur and 1 + Σwu²."""
    band, pull, stiffness = first, 0.0, 1.0
    while True:
        model, sigma = model_flux(shapes, amplitudes, band), disc_sigma(data, shapes, amplitudes, band)
        target, inverse_variance = gaussian_stand_in(data, band, model)
        pull += inverse_variance * sigma * (target - model)
        stiffness += inverse_variance * sigma**2
        band += 1
        if data.ends_epoch[band - 1]:
            return band, pull, stiffness


@inner
def chi2_and_penalty(data: Measurements, shapes: Floats, amplitudes: Vector) -> tuple[float, float]:
    chi2 = 0.0
    for band in range(len(data.flux)):
        chi2 += band_chi2(data, band, model_flux(shapes, amplitudes, band))
    if not data.is_variable:
        return chi2, 0.0
    first, determinant = 0, 1.0
    while first < len(data.flux):
        first, pull, stiffness = epoch_sums(data, shapes, amplitudes, first)
        chi2 -= pull**2 / stiffness
        determinant *= stiffness
    return chi2, math.log(determinant)


@inner
def deviance(data: Measurements, shapes: Floats, amplitudes: Vector) -> float:
    chi2, penalty = chi2_and_penalty(data, shapes, amplitudes)
    return chi2 + penalty


@inner
def write_slopes(data: Measurements, shapes: Floats, amplitudes: Vector, out: Floats) -> None:
    """∂ ln L / ∂ flux, of the galaxy and of the disc, into the first two rows of (3, bands) `out`."""
    first = 0
    while first < len(data.flux):
        stop, pull, stiffness = len(data.flux), 0.0, 1.0
        if data.is_variable:
            stop, pull, stiffness = epoch_sums(data, shapes, amplitudes, first)
        for band in range(first, stop):
            model, sigma = model_flux(shapes, amplitudes, band), disc_sigma(data, shapes, amplitudes, band)
            target, inverse_variance = gaussian_stand_in(data, band, model)
            slope = inverse_variance * (target - model - sigma * pull / stiffness)
            by_varying = (slope * pull - inverse_variance * sigma) / stiffness
            if not data.is_gaussian and data.term[band] == MAGNITUDE:
                slope -= by_varying * sigma / model  # More steady light makes the magnitude vary less.
            out[GALAXY, band], out[DISC, band] = slope, slope + data.variability[band] * by_varying
        first = stop


@inner
def write_present_shapes(posterior: Posterior, point: Floats, shapes: Floats) -> None:
    """Fill the (3, bands) shapes of the components that the family has. The other rows must be finite."""
    write_shapes(posterior.tables, point, posterior.ceiling[GALAXY] > 0, posterior.ceiling[DISC] > 0, shapes)


@kernel
def log_likelihoods(posterior: Posterior, points: Floats) -> Floats:
    """ln L at each of (n, 8) points; −inf outside the priors."""
    result = np.full(len(points), -np.inf)
    shapes = np.zeros((len(AMPLITUDES), len(posterior.data.flux)))
    for index in range(len(points)):
        point, inside = points[index], True
        for parameter in range(len(point)):
            inside &= posterior.bounds[0, parameter] <= point[parameter] <= posterior.bounds[1, parameter]
        if inside:
            write_present_shapes(posterior, point, shapes)
            amplitudes = exp10(point[LOG_MASS]), exp10(point[LOG_L3000]), exp10(point[LOG_L_DUST])
            result[index] = -0.5 * deviance(posterior.data, shapes, amplitudes)
    return result


@kernel
def explain(data: Measurements, component_fluxes: Floats) -> tuple[float, float, Floats]:
    """χ², the penalty and the disc's likeliest change in each band, for one model's (3, bands) fluxes."""
    ones, changes, first = (1.0, 1.0, 1.0), np.zeros(len(data.flux)), 0
    while data.is_variable and first < len(changes):
        stop, pull, stiffness = epoch_sums(data, component_fluxes, ones, first)
        for band in range(first, stop):
            changes[band] = disc_sigma(data, component_fluxes, ones, band) * pull / stiffness
        first = stop
    chi2, penalty = chi2_and_penalty(data, component_fluxes, ones)
    return chi2, penalty, changes
