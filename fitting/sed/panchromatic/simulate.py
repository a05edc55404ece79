"""Photometry with a known truth, drawn from the default model's own prior and likelihood."""

import dataclasses

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
from agndb.fitting.sed.panchromatic.likelihood import DEGREES_OF_FREEDOM
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.fitting.sed.records import Source


def observe(
    fitter: PanchromaticFitter,
    blank: Source,
    rng: np.random.Generator,
    noise: float = 1.0,
    **fixed: float,
) -> tuple[Source, dict[str, float]]:
    """A source with the bands, errors and redshift of `blank`, and its true parameters and quantities.

    Parameters that are not fixed are drawn from the prior. `noise` scales the scatter, the model's own too.
    """
    posterior = fitter.posterior(dataclasses.replace(blank, flux_ujy=np.zeros(len(blank.bands))))
    point: dict[str, Floats] = {}
    for name, each in posterior.parameters.items():
        drawn = each.from_normal(rng.standard_normal((1, 1))) + each.centre(point, posterior.z)
        point[name] = np.full((1, 1), fixed[name]) if name in fixed else drawn
    point = posterior.completed(point)
    flux, model_error = posterior.predict(point, *posterior.band_light(point))
    scatter = np.hypot(posterior.photometry.sigma, model_error) * rng.standard_t(
        DEGREES_OF_FREEDOM, flux.shape
    )
    names = [band.name for band in posterior.bands]
    by_band = dict(zip(names, ((flux + noise * scatter) * posterior.photometry.unit_ujy)[:, 0], strict=True))
    truth = point | quantities(posterior.model, point, posterior.z, posterior.cosmology)
    source = dataclasses.replace(blank, flux_ujy=np.array([by_band.get(name, 0.0) for name in blank.bands]))
    return source, {name: float(np.squeeze(value)) for name, value in truth.items()}
