"""The priors under which sources were fitted, which a hierarchical model must divide out."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from agndb.fitting.arrays import Floats
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.sampling.hierarchy import Nuisance, Quantity
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.results.sed_models import PanchromaticRunModel, RunModel

# Most of Marshall et al.'s prior is on very young, light galaxies and very red, luminous quasars.
NUISANCES = ("log_age", "ebv")
MEASURED = ("log_l_x", "z")
SCALING = (
    "log_mass",
    "log_mass_formed",
    "log_sfr",
    "log_l_ir",
    "log_l3000",
    "log_l_bol",
    "log_l_dust",
    "log_l6um",
)
"""These rise together with a source's brightness, on which the default prior is flat."""
ALPHA_OX_PER_DEX = -0.384
PRIOR_DRAWS, REDSHIFT_STEP = 8000, 0.2
BINS, SMOOTHING_BINS = 80, 1.5
LEAST_DENSITY = 0.003  # Of the peak. A draw in the far tail must not outweigh all the others.


def as_fitted(
    model: RunModel, names: list[str], draws: Mapping[str, Floats]
) -> tuple[list[Quantity], list[Nuisance]]:
    """`draws` has arrays of shape (sources, draws)."""
    cosmology = model.settings.cosmology
    if isinstance(model, PanchromaticRunModel):
        return _panchromatic(model, cosmology, names, draws), []
    priors, oldest = vars(model.settings.priors), np.log10(cosmology.age_yr(draws["z"].min(axis=1)))
    nuisances = [
        Nuisance(
            draws[name],
            priors[name][0],
            np.minimum(priors[name][1], oldest if name == "log_age" else np.inf + oldest),
        )
        for name in NUISANCES
        if name not in names
    ]
    return [Quantity(draws[name], priors.get(name, Quantity.prior)) for name in names], nuisances


def _panchromatic(
    run: PanchromaticRunModel, cosmology: Cosmology, names: list[str], draws: Mapping[str, Floats]
) -> list[Quantity]:
    """The prior of derived quantities has no formula, so it is measured from draws, in steps of redshift."""
    is_scale_free = not {"log_mass", "log_l3000"} & dict(run.settings.priors).keys()
    steps = np.round(np.log1p(np.median(draws["z"], axis=1)) / REDSHIFT_STEP)
    log_interim, seen = np.zeros_like(draws["z"]), dict[str, list[Floats]]()
    for step in np.unique(steps):
        z = float(np.expm1(step * REDSHIFT_STEP))
        point = run.model.prior_points(z, PRIOR_DRAWS, np.random.default_rng(0))
        prior = {name: each[0] for name, each in point.items()} | quantities(run.model, point, z, cosmology)
        prior["alpha_ox"] = ALPHA_OX_PER_DEX * prior["log_l3000"]
        own = {name: draws[name][steps == step] for name in names}
        if "alpha_ox" in names:  # It is L3000, apart from each source's own constant.
            own["alpha_ox"] = ALPHA_OX_PER_DEX * draws["log_l3000"][steps == step]
        if shaped := _shaped(prior, names, is_scale_free):
            log_interim[steps == step] = _log_density(
                np.array(shaped), np.array(_shaped(own, names, is_scale_free))
            )
        for name in set(names) - {*MEASURED, "alpha_ox", *SCALING * is_scale_free}:
            seen.setdefault(name, []).extend([prior[name], own[name].ravel()])
    y, *x = (
        Quantity(
            draws[name],
            (min(map(np.min, seen[name])), max(map(np.max, seen[name]))) if name in seen else Quantity.prior,
        )
        for name in names
    )
    return [dataclasses.replace(y, log_interim=log_interim), *x]


def _shaped(values: Mapping[str, Floats], names: list[str], is_scale_free: bool) -> list[Floats]:
    """The combinations of the quantities in which the prior is not flat."""
    scaling = [
        values[name] / (ALPHA_OX_PER_DEX if name == "alpha_ox" else 1)
        for name in names
        if is_scale_free and name in (*SCALING, "alpha_ox")
    ]
    others = [
        values[name] for name in names if name not in (*MEASURED, *(*SCALING, "alpha_ox") * is_scale_free)
    ]
    return others + [each - scaling[0] for each in scaling[1:]]


def _log_density(sample: Floats, at: Floats) -> Floats:
    """A smoothed histogram of a (dimensions, n) sample, at points of shape (dimensions, ...)."""
    ranges = np.percentile(sample, [0.05, 99.95], axis=1).T + np.array([-1e-6, 1e-6])
    counts = gaussian_filter(
        np.histogramdd(sample.T, BINS, ranges.tolist())[0], SMOOTHING_BINS, mode="reflect"
    )
    places = [(each - low) / (high - low) * BINS - 0.5 for each, (low, high) in zip(at, ranges, strict=True)]
    return np.log(
        np.maximum(map_coordinates(counts, places, order=1, mode="nearest") / counts.max(), LEAST_DENSITY)
    )
