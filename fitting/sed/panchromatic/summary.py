"""From a sampler's weighted draws to what is stored and reported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from agndb.fitting.arrays import Floats, percentiles
from agndb.fitting.sampling.smc import Draws
from agndb.fitting.sampling.weights import resample
from agndb.fitting.sed import records
from agndb.fitting.sed.components import history
from agndb.fitting.sed.components.base import Point
from agndb.fitting.sed.panchromatic import verdict
from agndb.fitting.sed.panchromatic.posterior import ACTIVITY_OUTPUT, MASS_OUTPUT, SedPosterior
from agndb.fitting.sed.panchromatic.quantities import quantities
from agndb.fitting.sed.panchromatic.records import PanchromaticFit
from agndb.fitting.sed.panchromatic.spectra import in_ujy
from agndb.fitting.sed.records import STORED_DRAWS, ObservedBand

JUDGED_DRAWS = 200
TYPICAL_IN = (
    *("log_mass", "log_sfr", "log_l_ir", "z"),
    *("log_l3000", "log_l6um", "agn_fraction_5100", "agn_fraction_1um"),
)
INFORMATIVE_ERROR = 5.0  # A band does not count if its error is this many times any likely flux.


@dataclass(frozen=True, eq=False)
class Sampled:
    draws: Draws
    made_at_z: Floats
    """Of each draw."""
    effective_size: float
    converged: bool
    has_free_redshift: bool = False


def agn_probability(draws: Draws) -> float:
    return min(float(draws.weights @ (draws.outputs[ACTIVITY_OUTPUT] > 0.5)), 1.0)


def summarised(
    posterior_at: Callable[[float], SedPosterior],
    sampled: Sampled,
    left_out: list[ObservedBand],
    rng: np.random.Generator,
) -> PanchromaticFit:
    # Resampling in order of mass loses nothing of its distribution.
    order = np.argsort(sampled.draws.outputs[MASS_OUTPUT])
    kept = rng.permutation(order[resample(sampled.draws.weights[order], STORED_DRAWS, rng)])
    made_at_z, draws, in_bands = sampled.made_at_z[kept], dict[str, Floats](), dict[str, Floats]()
    for z in np.unique(made_at_z):
        here, posterior = np.flatnonzero(made_at_z == z), posterior_at(float(z))
        latents = sampled.draws.points[:, kept[here]].astype(float)
        for whole, part in zip((draws, in_bands), _described(posterior, latents), strict=True):
            if len(here) == STORED_DRAWS:
                whole |= part
                continue
            for name, values in part.items():
                # A parameter that only some redshifts have is an epoch's change, whose mean is zero.
                whole.setdefault(name, np.zeros((*np.shape(values)[:-1], STORED_DRAWS)))[..., here] = values
    if sampled.has_free_redshift:
        draws["z"] = sampled.draws.outputs[-1, kept].astype(float)

    typical = _typical(draws)
    posterior = posterior_at(float(made_at_z[typical]))
    residuals = in_bands["residuals"]
    photometry, brightest = posterior.photometry, percentiles(in_bands["flux"], 95)
    sensitivity = np.where(photometry.is_limit, 1, photometry.sigma[:, 0])
    is_detected = photometry.signal_to_noise > 2
    is_informative = (sensitivity < INFORMATIVE_ERROR * brightest) | is_detected
    summary = {
        "n_bands": int(is_informative.sum()),
        "n_limits": int((is_informative & photometry.is_limit).sum()),
        "n_parameters": len(posterior.parameters) + sampled.has_free_redshift,
        "distance_mpc": 10 ** np.median(draws["log_distance"]),
        "z_best": posterior.z,
        "chi2": float(np.sum(residuals[:, typical] ** 2)),
        "p_value": verdict.predictive_p_value(
            residuals[is_informative | ~is_informative.any(), :JUDGED_DRAWS]
        ),
        "log_evidence": sampled.draws.log_evidence,
        "log_evidence_err": sampled.draws.log_evidence_err,
        "ess": sampled.effective_size,
        "agn_probability": agn_probability(sampled.draws),
        "host_is_seen": verdict.is_seen(in_bands["star_sigmas"]),
        "host_dust_is_seen": verdict.is_seen(in_bands["dust_sigmas"]),
    }
    prior = _prior_draws(posterior, rng)
    flags = verdict.flags_of(draws, prior, summary, residuals, int(is_detected.sum()), sampled.converged)
    point = {name: values[None, [typical]] for name, values in draws.items()}
    return PanchromaticFit(
        records.OK if sampled.converged else records.NOT_CONVERGED,
        [*posterior.bands, *left_out],
        parameters=posterior.parameters,
        draws=draws,
        typical=typical,
        summary=summary | {"flags": flags, "is_reliable": not verdict.UNRELIABLE.intersection(flags)},
        fluxes=_typical_fluxes(posterior, point) | {"residual": residuals[:, typical]},
    )


def _described(posterior: SedPosterior, latents: Floats) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each draw's parameters and quantities; and how it compares with the bands."""
    point, _, _, light, prediction = posterior.unfold(latents)
    photometry, bands = posterior.photometry, slice(posterior.n_photometric)
    host = _by_column(posterior, in_ujy(posterior.model, light, point, posterior.z))
    scales_ujy = (np.sqrt(photometry.sigma**2 + prediction.error**2) * photometry.unit_ujy)[bands]
    values = {name: (each + np.zeros_like(latents[:1]))[0] for name, each in point.items()}
    values |= quantities(posterior.model, point, posterior.z, posterior.cosmology) | {
        "log_likelihood": photometry.log_likelihood(*prediction)[0]
    }
    return values, {
        "flux": prediction.flux,
        "residuals": photometry.residuals(*prediction),
        "star_sigmas": np.linalg.norm(host["galaxy_ujy"] / scales_ujy, axis=0),
        "dust_sigmas": np.linalg.norm(host["host_dust_ujy"] / scales_ujy, axis=0),
    }


def _by_column(posterior: SedPosterior, fluxes_ujy: Mapping[str, Floats]) -> dict[str, Floats]:
    """A user's components count with the host's dust or with the torus."""
    columns = dict.fromkeys(("galaxy_ujy", "host_dust_ujy", "disc_ujy", "dust_ujy"), np.zeros(1))
    for each in posterior.model.components:
        column = {"stars": "galaxy_ujy", "disc": "disc_ujy"}.get(each.name)
        column = column or ("host_dust_ujy" if each.side == "host" else "dust_ujy")
        columns[column] = columns[column] + fluxes_ujy[each.name][: posterior.n_photometric]
    return columns


def _typical(draws: Mapping[str, Floats]) -> int:
    values = np.array([draws[name] for name in TYPICAL_IN if name in draws])
    low, middle, high = percentiles(values, [16, 50, 84])[..., None]
    distances = np.sum(((values - middle) / np.maximum(high - low, 0.02)) ** 2, axis=0)
    fits_well = draws["log_likelihood"] >= np.percentile(draws["log_likelihood"], 60)
    return int(np.where(fits_well, distances, np.inf).argmin())


def _typical_fluxes(posterior: SedPosterior, point: Point) -> dict[str, Floats]:
    steady = {name: 0 * value if name.startswith("change_") else value for name, value in point.items()}
    light, scene = posterior.band_light(
        both := {name: np.hstack([point[name], steady[name]]) for name in point}
    )
    prediction, unit_ujy = posterior.predict(both, light, scene), posterior.photometry.unit_ujy[:, 0]
    columns = _by_column(posterior, in_ujy(posterior.model, light, both, posterior.z))
    fluxes = {name: values[:, 1] for name, values in columns.items()}
    fluxes["disc_change_ujy"] = columns["disc_ujy"][:, 0] - columns["disc_ujy"][:, 1]
    return fluxes | {
        "total_ujy": prediction.flux[:, 0] * unit_ujy,
        "model_err_ujy": prediction.error[:, 0] * unit_ujy,
    }


def _prior_draws(posterior: SedPosterior, rng: np.random.Generator) -> dict[str, Floats]:
    point = posterior.model.prior_points(posterior.z, JUDGED_DRAWS, rng)
    age_yr = float(posterior.cosmology.age_yr(posterior.z))
    formed = history.formed_masses(point, history.bin_edges_yr(age_yr), age_yr)
    return {
        "log_accretion": point["log_accretion"][0],
        "log_ssfr": np.log10(formed[:2].sum(axis=0) / formed.sum(axis=0)),
    }
