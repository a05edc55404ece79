"""`measure`, as a job for the runner."""

import itertools
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.fitting.spectra.quantities.line_list import read_line_list
from agndb.fitting.spectra.quantities.measure import RECIPE, template_checksums
from agndb.jobs.quantities.work import MeasurementWork, Task
from agndb.jobs.runner import Job, JobRequest, Stage, hash_of
from agndb.jobs.spectra.methods import chosen_methods
from agndb.results.spectra.measurement_inputs import read_decomposed, read_inputs
from agndb.results.spectra.names import is_every_spectrum, require_spectra
from agndb.warehouse import Warehouse
from agndb.warehouse.results import MEASUREMENTS
from agndb.warehouse.runs import start_run
from agndb.workers.pool import processes_worth

SPECTRA_PER_READ = 500
SPECTRA_PER_TASK = 50
SPECTRA_PER_START = 500
"""Fewer are measured in the time that a process takes to start."""


@dataclass
class MeasurementJob(Job):
    """Measure every spectrum, or the given ones, and count the results by method and status."""

    method: str
    spectrum_ids: Sequence[str] | None
    lines_file: Path | None = None

    tables = MEASUREMENTS
    reads_other_sets = True

    @property
    def objects(self) -> str:
        return "measurements"

    def prepare(self, warehouse: Warehouse) -> None:
        self._methods, self._checksums = list(chosen_methods(self.method)), template_checksums()
        try:
            additions = (
                self.lines_file.expanduser().read_text(encoding="utf-8-sig") if self.lines_file else ""
            )
            self._line_list = read_line_list(additions)
        except (OSError, UnicodeError, AgndbError) as error:
            raise AgndbError(f"Cannot use the list of lines {self.lines_file}: {error}") from None
        self._added = (
            {"lines": str(self.lines_file.expanduser().resolve()), "lines_text": additions}
            if self.lines_file
            else {}
        )
        self._recipe = hash_of(RECIPE, self._checksums, asdict(self._line_list))[:16]

    def request(self, connection: Connection) -> JobRequest:
        require_spectra(connection, self.spectrum_ids)
        if not connection.execute("select 1 from decomposition_requests limit 1").fetchall():
            raise AgndbError("No spectrum has been decomposed. Run 'agndb fit spectra' first.")
        settings = {"spectra": self.spectrum_ids, "methods": self._methods, "recipe": RECIPE} | self._added
        return JobRequest(
            start_run(connection, MEASUREMENTS.command, settings, template_checksums=self._checksums),
            dict.fromkeys(self._methods, self._recipe),
            "select measure_key from measurement_inputs",
            is_every_spectrum(connection, self.spectrum_ids),
        )

    def plan(self, connection: Connection, run_id: int, cleanup: ExitStack) -> list[Stage]:
        missing = read_inputs(connection, self._methods, self.spectrum_ids, only_missing=True)
        stage = Stage(
            MeasurementWork(run_id, self._recipe, self._line_list),
            len(missing),
            lambda warehouse: [_tasks(warehouse, missing)],
            processes=processes_worth(len(missing), SPECTRA_PER_START),
        )
        return [stage]

    def summarise(self, connection: Connection, run_id: int) -> pl.DataFrame:
        chosen = {"methods": self._methods, "spectrum_ids": self.spectrum_ids}
        return connection.sql(sql.step("quantities/summary"), params=chosen).pl()

    def advice(self, connection: Connection, run_id: int, summary: pl.DataFrame) -> str | None:
        if methods := summary.filter(status="not_decomposed")["method"].to_list():
            option = f" --method {methods[0]}" * (len(methods) == 1)
            return f"The spectra counted as not_decomposed need 'agndb fit spectra{option}' first."
        return None


def _tasks(warehouse: Warehouse, missing: pl.DataFrame) -> Generator[Task, None, None]:
    for inputs in missing.iter_slices(SPECTRA_PER_READ):
        with warehouse.reading() as connection:
            spectra = read_decomposed(connection, inputs)
        while task := list(itertools.islice(spectra, SPECTRA_PER_TASK)):
            yield task
