"""Fitting one source with all four model families."""

import dataclasses
import functools
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from agndb.fitting.arrays import Floats
from agndb.fitting.filters import Filter
from agndb.fitting.sed import records
from agndb.fitting.sed.marshall import free_redshift
from agndb.fitting.sed.marshall.likelihood import FLUX, Measurements, Posterior, log_likelihoods
from agndb.fitting.sed.marshall.maximum import maximum_likelihood
from agndb.fitting.sed.marshall.model import SedModel
from agndb.fitting.sed.marshall.native import engine as native_engine
from agndb.fitting.sed.marshall.observations import LinearObservations
from agndb.fitting.sed.marshall.parameters import FAMILIES, Family
from agndb.fitting.sed.marshall.records import Estimates, FamilyFit, SourceFit
from agndb.fitting.sed.marshall.sample import Sample
from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.marshall.summary import FRACTION_WAVELENGTHS_AA, summarise
from agndb.fitting.sed.marshall.tables import FluxTables, TableBuilder
from agndb.fitting.sed.records import MIN_BANDS, Source
from agndb.fitting.sed.redshift_prior import RedshiftPrior

CACHED_TABLE_BANDS = 1200  # A source's tables are kept for this many bands times redshifts: about 300 MB.

Engine = Callable[[Posterior, Sequence[int], np.random.Generator], Sample]


class SedFitter:
    """Fits sources whose bands are among `filters`."""

    def __init__(self, model: SedModel, filters: Mapping[str, Filter], settings: MarshallSettings) -> None:
        self._model = dataclasses.replace(model, cosmology=settings.cosmology)
        self._filters = filters
        self._settings = settings
        self._tables = TableBuilder(self._model, settings.priors)
        self._rest_frame = self._tables.for_rest_wavelengths(FRACTION_WAVELENGTHS_AA)
        self._engine = _engine(settings)

    def fit(self, source: Source) -> SourceFit:
        """A source that cannot be fitted comes back with a status that says why."""
        prior = RedshiftPrior.of(source, self._settings)
        z = prior.median if prior else source.z if source.has_redshift else None
        observed = LinearObservations.of(source, z, self._filters, self._settings)
        if z is None:
            status = records.NO_REDSHIFT
        elif len(observed.used) < MIN_BANDS:
            status = records.TOO_FEW_BANDS
        elif self._universe_age_yr(prior.z[-1] if prior else z) <= 10 ** self._settings.priors.log_age[0]:
            status = records.EMPTY_PRIOR
        else:
            return SourceFit(
                observed.bands, prior is not None, self._fit_families(source, observed, prior or z)
            )
        return SourceFit(
            observed.bands, prior is not None, [FamilyFit(family, status) for family in FAMILIES]
        )

    def warm_up(self) -> None:
        """Compile or load every kernel, by fitting a toy source, so that no real one's time includes that."""
        ones = np.ones(len(FRACTION_WAVELENGTHS_AA))
        data, family = Measurements.of(ones, 1e45 * ones, FLUX), FAMILIES[0]  # Errors that allow any model.
        posterior = Posterior.of(self._rest_frame, data, family.bounds(self._settings.priors, np.inf))
        log_likelihoods(posterior, posterior.bounds[:1])
        self._at_known_redshift(posterior, 1.0, family, native_engine.sample, [], np.random.default_rng(0))

    def _fit_families(
        self, source: Source, observed: LinearObservations, redshift: RedshiftPrior | float
    ) -> list[FamilyFit]:
        @functools.lru_cache(CACHED_TABLE_BANDS // len(observed.used) + 1)
        def inputs_at(z: float) -> tuple[FluxTables, Measurements]:
            return self._tables.for_source(z, observed.filters, observed.factors), observed.measurements(z)

        def posterior_at(family: Family, z: float) -> Posterior:
            return Posterior.of(*inputs_at(z), family.bounds(self._settings.priors, self._universe_age_yr(z)))

        def estimate(family: Family, optima: list[Floats]) -> Estimates:
            rng = source.generator(self._settings.seed, family.name)
            if isinstance(redshift, RedshiftPrior):
                return self._at_free_redshift(
                    functools.partial(posterior_at, family), redshift, family, optima, rng
                )
            return self._at_known_redshift(
                posterior_at(family, redshift), redshift, family, self._engine, optima, rng
            )

        started = time.thread_time()
        if not isinstance(redshift, RedshiftPrior):
            inputs_at(redshift)
        table_seconds = (time.thread_time() - started) / len(FAMILIES)

        fits: dict[Family, FamilyFit] = {}
        # Simple families first. Their best fits seed the others' searches, so more freedom never fits worse.
        for family in sorted(FAMILIES, key=lambda each: len(each.free)):
            started = time.thread_time()
            nested = [fit.estimates for each, fit in fits.items() if set(each.free) < set(family.free)]
            try:
                with np.errstate(over="raise", invalid="raise"):
                    estimates = estimate(family, [np.nan_to_num(each.best) for each in nested if each])
                status = records.OK if estimates.converged else records.NOT_CONVERGED
            except (ArithmeticError, ValueError, IndexError):
                # Fluxes so far outside the priors that χ² or the weights leave floating point's range.
                estimates, status = None, records.NUMERICAL_FAILURE
            fits[family] = FamilyFit(family, status, time.thread_time() - started + table_seconds, estimates)
        return [fits[family] for family in FAMILIES]

    def _at_known_redshift(
        self,
        posterior: Posterior,
        z: float,
        family: Family,
        engine: Engine,
        optima: list[Floats],
        rng: np.random.Generator,
    ) -> Estimates:
        sample = engine(posterior, family.monitored, rng)
        best = maximum_likelihood(posterior, sample.scouts, sample.scout_chi2, optima)
        return summarise(
            posterior, family, sample, best, z, None, self._rest_frame, self._model.cosmology, rng
        )

    def _at_free_redshift(
        self,
        posterior_at: free_redshift.PosteriorAt,
        prior: RedshiftPrior,
        family: Family,
        optima: list[Floats],
        rng: np.random.Generator,
    ) -> Estimates:
        sample, candidates = free_redshift.sample(posterior_at, prior, family.monitored, rng), []
        for z, part in sample.best_bins:
            best = maximum_likelihood(posterior_at(z), part.scouts, part.scout_chi2, optima)
            candidates.append((log_likelihoods(posterior_at(z), best[None])[0], z, best))
        _, z, best = max(candidates, key=lambda each: each[0])
        return summarise(
            posterior_at(z),
            family,
            sample.whole,
            best,
            z,
            sample.z,
            self._rest_frame,
            self._model.cosmology,
            rng,
        )

    def _universe_age_yr(self, z: float) -> float:
        return float(self._model.cosmology.age_yr(z))


def _engine(settings: MarshallSettings) -> Engine:
    if settings.engine == "native":
        return native_engine.sample
    from agndb.fitting.sed.marshall import emcee_engine  # emcee imports much of scipy.

    return functools.partial(emcee_engine.sample, tempered_steps=settings.emcee_steps)
