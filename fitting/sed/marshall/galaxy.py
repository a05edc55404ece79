"""The host: an exponentially declining star-formation history behind a screen of dust."""

import numpy as np
from numpy.typing import ArrayLike

from agndb.fitting.arrays import Floats
from agndb.fitting.sed.attenuation import calzetti_optical_depth
from agndb.fitting.templates.fsps import StellarGrid

YEARS_PER_GYR = 1e9

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def e_foldings(log_age: ArrayLike, log_tau: ArrayLike) -> Floats:
    """Age / τ, from log10 of the age in years and of τ in Gyr."""
    return 10.0 ** np.subtract(log_age, log_tau) / YEARS_PER_GYR


def population_weights(stars: StellarGrid, log_age: ArrayLike, age_over_tau: ArrayLike) -> Floats:
    """Each single population's share of the mass formed, with shape (..., grid ages).

    Populations are interpolated linearly in log age. Integrating by parts, a population's share is
    then the rise, from the interval before it to the one after, in the mean of the cumulative mass.
    """
    galaxy_log_age = np.asarray(log_age, dtype=float)[..., None]
    decay = np.maximum(age_over_tau, 1e-12)[..., None]
    start, width = stars.log_age[:-1], np.diff(stars.log_age)
    reached = np.clip((galaxy_log_age - start) / width, 0, 1)

    mean_cumulative = 1 - reached
    for node, weight in zip((1 + _NODES) / 2, _WEIGHTS / 2, strict=True):
        relative_age = 10 ** np.minimum(start + node * reached * width - galaxy_log_age, 0)
        younger = np.exp(decay * (relative_age - 1)) * np.expm1(-decay * relative_age) / np.expm1(-decay)
        mean_cumulative = mean_cumulative + weight * reached * younger
    return np.diff(mean_cumulative, prepend=0, append=1)


def galaxy_luminosity(stars: StellarGrid, log_age: Floats, log_tau: Floats, log_tau_v: Floats) -> Floats:
    """L_ν in erg/s/Hz per surviving solar mass, with shape (..., wavelengths)."""
    weights = population_weights(stars, log_age, e_foldings(log_age, log_tau))
    optical_depth = np.multiply.outer(10.0**log_tau_v, calzetti_optical_depth(stars.wavelength_aa))
    return (weights @ stars.luminosity) / (weights @ stars.surviving_mass)[..., None] * np.exp(-optical_depth)
