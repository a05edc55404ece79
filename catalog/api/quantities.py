"""Measuring physical quantities on decomposed spectra."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from agndb.api.base import DatabaseBase, listed_ids

if TYPE_CHECKING:
    import polars as pl


class Quantities(DatabaseBase):
    def measure(
        self,
        method: str = "all",
        *,
        spectra: str | Iterable[str] | None = None,
        lines: str | Path | None = None,
        name: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        time_limit: float | None = None,
    ) -> pl.DataFrame:
        """Classify the spectra, and measure their lines, the AGN's continuum and the host's stars.

        Only spectra without a current result are measured. The results are in `spectrum_quantities`, and in
        more detail in `black_hole_masses`, `emission_lines`, `narrow_line_ratios`, `agn_continua` and
        `host_quantities`. Returns their counts by method and status.

        Args:
            method: Which decomposition to start from: "robust", "paper" or "all".
            spectra: The names to measure; by default, all.
            lines: A TOML file that adds lines, windows or masks to the built-in ones, or changes them.
            name: A name under which to keep these results apart from those that the views show.
            workers: The most processes to use; by default, one for each core.
            scheduler: The address of a Dask scheduler, whose workers then do the work.
            time_limit: Give up on an object after this many seconds.
        """
        from agndb.jobs.quantities.measure import MeasurementJob

        job = MeasurementJob(method, listed_ids(spectra), None if lines is None else Path(lines))
        return self._run(job, name, workers, scheduler, time_limit)
