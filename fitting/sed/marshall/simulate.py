"""Photometry with a known truth, from the exact model."""

from collections.abc import Sequence

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.parameters import DISC, Family, Priors
from agndb.fitting.sed.observations import disc_variability, survey_of
from agndb.fitting.sed.records import Source


def draw_from_prior(
    model: SedModel, family: Family, priors: Priors, z: float, rng: np.random.Generator
) -> Floats:
    low, high = family.bounds(priors, float(model.cosmology.age_yr(z)))
    point, free = low.copy(), list(family.free)
    point[free] = rng.uniform(low[free], high[free])
    return point


def observe(
    model: SedModel,
    source_id: str,
    truth: Floats,
    z: float,
    filters: Sequence[Filter],
    rng: np.random.Generator,
    *,
    sky_noise_ujy: Floats | float,
    relative_noise: float,
    variability_mag: float = 0.0,
) -> Source:
    """Add Gaussian noise, from the sky and in proportion to the flux, to the true parameters' fluxes."""
    components_ujy = model.band_fluxes_ujy(truth, z, filters)
    if variability_mag:  # Log-normal, as real quasars are, with an epoch for each survey.
        _, survey = np.unique([survey_of(each.name) for each in filters], return_inverse=True)
        rest_aa = np.array([each.effective_wavelength_aa for each in filters]) / (1 + z)
        sigma = disc_variability(rest_aa, variability_mag)
        components_ujy[DISC] *= np.exp(sigma * rng.standard_normal(survey.max() + 1)[survey] - sigma**2 / 2)
    flux_ujy = components_ujy.sum(axis=0)
    error_ujy = np.hypot(sky_noise_ujy, relative_noise * flux_ujy)
    bands = [each.name for each in filters]
    return Source(source_id, z, bands, rng.normal(flux_ujy, error_ujy), error_ujy, np.zeros(len(bands), bool))
