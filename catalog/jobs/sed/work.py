"""What SED workers do."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from agndb.fitting.filters import Filter
from agndb.fitting.sed.marshall.parameters import FAMILIES
from agndb.fitting.sed.marshall.records import FamilyFit, SourceFit
from agndb.fitting.sed.panchromatic.records import PanchromaticFit
from agndb.fitting.sed.records import Source, XrayFlux
from agndb.fitting.sed.settings import EMCEE_STEPS
from agndb.jobs.sed.marshall_rows import marshall_rows
from agndb.jobs.sed.panchromatic_rows import panchromatic_rows
from agndb.progress import say
from agndb.warehouse.results import Rows
from agndb.workers.work import Work

EMCEE_LIMIT_SECONDS = 7200.0
COMPILING = "Compiling the sampler. This is done only once, and takes up to half a minute."

Task = list[dict[str, Any]]
"""Rows of the step `sed/missing`."""


class SedWork(Work[Task, Rows]):
    def __init__(self, run_id: int, model: Any, filters: dict[str, Filter], settings: Any) -> None:
        self._run_id, self._model, self._filters, self._settings = run_id, model, filters, settings
        if settings.engine == "emcee":
            self.time_limit_seconds = EMCEE_LIMIT_SECONDS * max(settings.emcee_steps / EMCEE_STEPS, 1)

    @contextmanager
    def prepared(self, *, announce: bool) -> Iterator[None]:
        # Only a process that fits needs numba.
        from agndb.fitting.compiled import announcing_compilation

        with announcing_compilation(lambda: say(COMPILING) if announce else None):
            self._fitter = self._fitter_class()(self._model, self._filters, self._settings)
            self._fitter.warm_up()
        yield

    def run(self, task: Task) -> Rows:
        return self._rows({row["job_id"]: self._fitter.fit(_source(row)) for row in task})

    def split(self, task: Task) -> list[Task]:
        return [[row] for row in task]

    def abandon(self, task: Task, status: str) -> Rows:
        return self._rows({row["job_id"]: self._lost(status) for row in task})

    @abstractmethod
    def _fitter_class(self) -> Any: ...

    @abstractmethod
    def _lost(self, status: str) -> Any: ...

    @abstractmethod
    def _rows(self, fits: Mapping[int, Any]) -> Rows: ...


class PanchromaticWork(SedWork):
    def _fitter_class(self) -> Any:
        from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter

        return PanchromaticFitter

    def _lost(self, status: str) -> PanchromaticFit:
        return PanchromaticFit(status, [])

    def _rows(self, fits: Mapping[int, PanchromaticFit]) -> Rows:
        return panchromatic_rows(self._run_id, fits, self._settings.stored_draws)


class MarshallWork(SedWork):
    def _fitter_class(self) -> Any:
        from agndb.fitting.sed.marshall.fitter import SedFitter

        return SedFitter

    def _lost(self, status: str) -> SourceFit:
        return SourceFit([], False, [FamilyFit(family, status) for family in FAMILIES])

    def _rows(self, fits: Mapping[int, SourceFit]) -> Rows:
        return marshall_rows(self._run_id, fits, self._settings)


def _source(row: dict[str, Any]) -> Source:
    bands, flux, error, is_limit = (
        [each[field] for each in row["measurements"]] for field in ("band", "flux", "error", "is_limit")
    )
    arrays = np.array(flux, dtype=float), np.array(error, dtype=float), np.array(is_limit, dtype=bool)
    host = None if row["host_fraction"] is None else (row["host_fraction"], row["host_fraction_err"])
    soft, hard = (_xray_flux(**each) for each in row["xrays"])
    return Source(
        row["source_id"],
        row["z"],
        bands,
        *arrays,
        row["redshift_err"],
        host,
        row["distance_mpc"],
        (soft, hard),
    )


def _xray_flux(flux: float | None, error: float | None, is_limit: bool | None) -> XrayFlux | None:
    """Catalogues write zero for a band that they did not measure."""
    return (
        XrayFlux(flux, error if error and error > 0 else None, bool(is_limit)) if flux and flux > 0 else None
    )
