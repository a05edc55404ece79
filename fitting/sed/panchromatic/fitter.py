"""Fitting one source with the default model."""

import dataclasses
import functools
import time
from collections.abc import Callable, Mapping

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sampling import smc
from agndb.fitting.sampling.particles import evaluate
from agndb.fitting.sampling.tracing import Tape, record
from agndb.fitting.sed import records
from agndb.fitting.sed.components.fibre import FibreHostFraction
from agndb.fitting.sed.components.history import YOUNGEST_UNIVERSE_YR
from agndb.fitting.sed.components.xrays import Xrays
from agndb.fitting.sed.observations import Observations
from agndb.fitting.sed.panchromatic import redshifts
from agndb.fitting.sed.panchromatic.distance import hubble_redshift
from agndb.fitting.sed.panchromatic.model import PanchromaticModel
from agndb.fitting.sed.panchromatic.posterior import Constraint, SedPosterior
from agndb.fitting.sed.panchromatic.records import AGN_PROBABILITY, PanchromaticFit
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.fitting.sed.panchromatic.summary import Sampled, agn_probability, summarised
from agndb.fitting.sed.records import MIN_BANDS, Source
from agndb.fitting.sed.redshift_prior import RedshiftPrior

EFFECTIVE_DRAWS = 400
CLOSE_CALL, CLOSE_CALL_DRAWS = 0.03, 2000  # Near the threshold, chance must not decide the family.
STORED_STEPS = 100
CACHED_REDSHIFTS = 200


class PanchromaticFitter:
    """Fits sources whose bands are among `filters`."""

    def __init__(
        self, model: PanchromaticModel, filters: Mapping[str, Filter], settings: PanchromaticSettings
    ) -> None:
        self._model, self._filters, self._settings = model, filters, settings

    def fit(self, source: Source) -> PanchromaticFit:
        """A source that cannot be fitted comes back with a status that says why."""
        started = time.thread_time()
        source, prior = self._placed(source)
        z = prior.median if prior else source.z if source.has_redshift else None
        observed = self._observed(source, prior, z)
        if z is None:
            return PanchromaticFit(records.NO_REDSHIFT, observed.bands)
        if len(observed.used) < MIN_BANDS:
            return PanchromaticFit(records.TOO_FEW_BANDS, observed.bands)
        if self._settings.cosmology.age_yr(prior.z[-1] if prior else z) < YOUNGEST_UNIVERSE_YR:
            return PanchromaticFit(records.EMPTY_PRIOR, observed.bands)

        posterior_at = functools.lru_cache(CACHED_REDSHIFTS)(
            functools.partial(self._posterior, source, observed)
        )
        rng = source.generator(self._settings.seed, self._settings.model)
        try:
            with np.errstate(over="raise", invalid="raise"):
                sampled = self._sample(posterior_at, prior or z, rng)
                fit = summarised(posterior_at, sampled, observed.bands[len(observed.used) :], rng)
        except (ArithmeticError, np.linalg.LinAlgError):  # Fluxes that lie far outside every prior.
            return PanchromaticFit(records.NUMERICAL_FAILURE, observed.bands)
        chains = _chains(posterior_at(z), sampled.draws) if self._settings.engine == "emcee" else {}
        return dataclasses.replace(fit, chains=chains, cpu_seconds=time.thread_time() - started)

    def posterior(self, source: Source, z: float | None = None) -> SedPosterior:
        """The source's posterior at its own redshift, or at another."""
        source, prior = self._placed(source)
        likeliest = prior.median if prior else float(source.z or 0)
        return self._posterior(source, self._observed(source, prior, likeliest), z or likeliest)

    def warm_up(self) -> None:
        """Compile or load the kernel, so that no source's time includes that."""
        evaluate(record(np.exp, 1), np.zeros((1, 1)))

    def _placed(self, source: Source) -> tuple[Source, RedshiftPrior | None]:
        """A distance stands in for a missing redshift, and leaves no redshift to fit unless all are."""
        if source.distance_mpc and self._settings.free_redshift != "all":
            z = (
                source.z
                if source.has_redshift
                else hubble_redshift(source.distance_mpc, self._settings.cosmology)
            )
            return dataclasses.replace(source, z=z), None
        if prior := RedshiftPrior.of(source, self._settings):
            return dataclasses.replace(source, distance_mpc=None), prior
        return source, None

    def _observed(self, source: Source, prior: RedshiftPrior | None, z: float | None) -> Observations:
        # Light that the Lyman limit would have removed is evidence for a lower redshift.
        return Observations.of(source, float(prior.z[0]) if prior else z, self._filters, self._settings)

    def _posterior(self, source: Source, observed: Observations, z: float) -> SedPosterior:
        constraints: list[Constraint] = []
        if self._settings.xrays and any(source.xrays):
            constraints.append(
                Xrays(source.xrays, self._model.templates.absorption, self._model.xray_parameters)
            )
        if source.host_fraction:
            constraints.append(FibreHostFraction(*source.host_fraction, z, self._settings))
        return SedPosterior(
            self._model, observed, z, self._settings.cosmology, source.distance_mpc, constraints
        )

    def _sample(
        self,
        posterior_at: Callable[[float], SedPosterior],
        redshift: RedshiftPrior | float,
        rng: np.random.Generator,
    ) -> Sampled:
        @functools.lru_cache(CACHED_REDSHIFTS)
        def tape_at(z: float) -> Tape:
            return record(posterior_at(z).for_sampler, len(posterior_at(z).parameters))

        if isinstance(redshift, RedshiftPrior):
            draws, z = redshifts.sample(tape_at, redshift, EFFECTIVE_DRAWS, rng)
            return Sampled(draws, z, draws.effective_size, draws.effective_size >= EFFECTIVE_DRAWS, True)
        if self._settings.engine == "emcee":
            from agndb.fitting.sampling import ensemble  # emcee imports much of scipy.

            draws, size, is_trusted = ensemble.sample(
                tape_at(redshift), EFFECTIVE_DRAWS, self._settings.emcee_steps, rng
            )
        else:
            draws = smc.sample(tape_at(redshift), EFFECTIVE_DRAWS, rng)
            if abs(agn_probability(draws) - AGN_PROBABILITY) < CLOSE_CALL:
                draws = smc.sample(tape_at(redshift), CLOSE_CALL_DRAWS, rng, 2 * smc.PARTICLES)
            size, is_trusted = draws.effective_size, True
        return Sampled(
            draws, np.full(len(draws.weights), redshift), size, is_trusted and size >= EFFECTIVE_DRAWS
        )


def _chains(posterior: SedPosterior, draws: smc.Draws) -> dict[str, Floats]:
    """Some of the walkers' steps, one after another."""
    from agndb.fitting.sampling.tempering import THINNING

    step = np.arange(len(draws.weights)) // (draws.lineages.max() + 1)
    kept = step % (step[-1] // STORED_STEPS + 1) == 0
    point, *_, prediction = posterior.unfold(draws.points[:, kept].astype(float))
    values = {name: point[name][0] for name in ("log_mass", "log_tau_v", "log_l3000", "ebv")}
    place = {"walker": draws.lineages[kept], "step": step[kept] * THINNING}
    return place | values | {"log_likelihood": posterior.photometry.log_likelihood(*prediction)[0]}
