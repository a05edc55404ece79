"""`measure`, as a job for the runner."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.fitting.spectra.quantities.measure import RECIPE, template_checksums
from agndb.jobs.quantities.inputs import read_rest_spectra
from agndb.jobs.quantities.work import MeasurementWork, Task
from agndb.jobs.runner import Job, JobRequest, Stage, hash_of
from agndb.jobs.spectra.methods import chosen_methods
from agndb.jobs.spectra.names import is_every_spectrum, require_spectra
from agndb.warehouse import Warehouse
from agndb.warehouse.results import MEASUREMENTS
from agndb.warehouse.runs import start_run
from agndb.workers.pool import processes_worth

SPECTRA_PER_READ = 500
SPECTRA_PER_TASK = 20
SPECTRA_PER_START = 250
"""Fewer are measured in the time that a process takes to start."""


@dataclass
class MeasurementJob(Job):
    """Measure every spectrum, or the given ones, and count the results by method and status."""

    method: str
    spectrum_ids: Sequence[str] | None

    tables = MEASUREMENTS
    reads_other_sets = True

    @property
    def objects(self) -> str:
        return "measurements"

    def prepare(self, warehouse: Warehouse) -> None:
        self._methods, self._checksums = list(chosen_methods(self.method)), template_checksums()
        self._recipe = hash_of(RECIPE, self._checksums)[:16]

    def request(self, connection: Connection) -> JobRequest:
        require_spectra(connection, self.spectrum_ids)
        if not connection.execute("select 1 from decomposition_requests limit 1").fetchall():
            raise AgndbError("No spectrum has been decomposed. Run 'agndb fit spectra' first.")
        settings = {"spectra": self.spectrum_ids, "methods": self._methods, "recipe": RECIPE}
        return JobRequest(
            start_run(connection, MEASUREMENTS.command, settings, template_checksums=self._checksums),
            dict.fromkeys(self._methods, self._recipe),
            "select measure_key from measurement_inputs",
            is_every_spectrum(connection, self.spectrum_ids),
        )

    def plan(self, connection: Connection, run_id: int, cleanup: ExitStack) -> list[Stage]:
        missing = self._step(connection, "missing", self.spectrum_ids)
        wanted = missing["spectrum_id"].unique(maintain_order=True)
        stage = Stage(
            MeasurementWork(run_id, self._recipe),
            len(missing),
            lambda warehouse: [self._tasks(warehouse, wanted)],
            processes=processes_worth(len(missing), SPECTRA_PER_START),
        )
        return [stage]

    def summarise(self, connection: Connection, run_id: int) -> pl.DataFrame:
        return self._step(connection, "summary", self.spectrum_ids)

    def advice(self, summary: pl.DataFrame) -> str | None:
        if "not_decomposed" in summary["status"]:
            return "To measure the spectra that are not_decomposed, run 'agndb fit spectra' first."
        return None

    def _step(self, connection: Connection, name: str, spectrum_ids: Sequence[str] | None) -> pl.DataFrame:
        chosen = {"methods": self._methods, "spectrum_ids": spectrum_ids}
        return connection.sql(sql.step(f"quantities/{name}"), params=chosen).pl()

    def _tasks(self, warehouse: Warehouse, spectrum_ids: pl.Series) -> Generator[Task, None, None]:
        """Keys are read again with their pixels, because an ingest may come between two reads."""
        for start in range(0, len(spectrum_ids), SPECTRA_PER_READ):
            some = spectrum_ids[start : start + SPECTRA_PER_READ].to_list()
            with warehouse.reading() as connection:
                spectra = read_rest_spectra(connection, self._step(connection, "missing", some).to_dicts())
            for first in range(0, len(spectra), SPECTRA_PER_TASK):
                yield spectra[first : first + SPECTRA_PER_TASK]
