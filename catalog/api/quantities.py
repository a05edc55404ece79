"""Measuring physical quantities on decomposed spectra."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase

if TYPE_CHECKING:
    import polars as pl


class Quantities(DatabaseBase):
    def measure(
        self,
        method: str = "all",
        *,
        spectra: str | Iterable[str] | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
    ) -> pl.DataFrame:
        """Measure the AGN's lines and continuum, and the host's stars, where they lack a current result.

        The results are in `spectrum_quantities`, and in more detail in `black_hole_masses`,
        `emission_lines`, `agn_continua` and `host_quantities`. Returns their counts by method and status.

        Args:
            method: Whose components to take: "robust", "paper" or "all".
            spectra: The names to measure; by default, all.
            workers: The most processes to use; by default, one for each core.
            scheduler: The address of a Dask scheduler, whose workers then do the work.
            time_limit: The seconds after which a worker is taken to hang on an object.
        """
        from agndb.jobs.quantities.measure import MeasurementJob

        if spectra is not None:
            spectra = [spectra] if isinstance(spectra, str) else [str(each) for each in spectra]
        return self._run(MeasurementJob(method, spectra), None, workers, scheduler, time_limit)
