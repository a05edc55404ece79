"""`fit sed`, as a job for the runner."""

import dataclasses
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError, nearest_names
from agndb.files import explaining_scratch_errors
from agndb.fitting.filters import Filter
from agndb.fitting.sed.config import MARSHALL, Settings
from agndb.fitting.sed.loading import load_model
from agndb.jobs.runner import Job, JobRequest, Stage, hash_of
from agndb.jobs.sed.recording import record_model
from agndb.jobs.sed.work import MarshallWork, PanchromaticWork
from agndb.warehouse import Warehouse
from agndb.warehouse.results import SED
from agndb.warehouse.runs import start_run
from agndb.workers.pool import processes_worth

NATIVE_FITS_PER_START = 20  # Starting a worker takes about as long as this many.
SPOOL_BYTES_IN_MEMORY = 1 << 24
LEAST_TASKS = 200  # So that every core has work until nearly the end.
MOST_SOURCES_PER_TASK = 50
MOST_BYTES_PER_TASK = 1_800_000
MOST_TASKS_PER_COMMIT = 200


@dataclasses.dataclass
class SedJob(Job):
    """Fit the catalogue's sources, or the given ones, and count the results by family and status."""

    catalog: str
    settings: Settings
    source_ids: Sequence[str] | None
    given: Mapping[str, object]
    """Where the settings came from, which is recorded with the run."""
    template_set: str | None

    tables = SED

    @property
    def objects(self) -> str:
        return f"sources of {self.catalog}"

    def prepare(self, warehouse: Warehouse) -> None:
        with warehouse.reading() as connection:
            _require_sources(connection, self.catalog, self.source_ids)
            if self.settings.xrays:
                _require_xrays(connection, self.catalog)
        self._loaded = load_model(self.settings, self.template_set)

    def request(self, connection: Connection) -> JobRequest:
        described, checksums = dataclasses.asdict(self.settings), self._loaded.checksums
        run_id = start_run(
            connection,
            SED.command,
            {
                "catalog": self.catalog,
                "sources": self.source_ids,
                "model": self.settings.model,
                **self.given,
                **described,
            },
            seed=self.settings.seed,
            template_set=self._loaded.template_set,
            template_checksums=checksums,
        )
        record_model(connection, run_id, self._loaded.model, self.settings)
        settings_hash = hash_of(described, checksums)
        key = {"catalog": self.catalog, "settings_hash": settings_hash}
        _find_host_constraints(connection, self.catalog, joint=self.settings.joint)
        connection.execute(
            sql.step("sed/request"), key | {"source_ids": self.source_ids, "xrays": self.settings.xrays}
        )
        connection.execute(sql.step("sed/add_jobs"), key | {"run_id": run_id})
        connection.execute("insert into sed_requests select ?, job_id from requested", [run_id])
        [(is_whole,)] = connection.execute(
            "select count(*) = (select count(*) from requested) from sources where catalog = ?",
            [self.catalog],
        ).fetchall()
        return JobRequest(run_id, {self.catalog: settings_hash}, "select job_id from requested", is_whole)

    def plan(self, connection: Connection, run_id: int, cleanup: ExitStack) -> list[Stage]:
        settings, filters = self.settings, _read_filters(connection, self.catalog)
        settings.require_epochs_among(filters, self.catalog)
        spool = cleanup.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES_IN_MEMORY))  # noqa: SIM115
        with explaining_scratch_errors():
            missing = _spool_inputs(connection, self.catalog, spool)
        is_quick = settings.engine == "native" and settings.free_redshift != "all"
        work = MarshallWork if settings.model == MARSHALL else PanchromaticWork
        stage = Stage(
            work(run_id, self._loaded.model, filters, settings),
            missing,
            lambda _: [_tasks(spool, sources_per_task(missing, settings) if is_quick else 1)],
            processes=processes_worth(missing, NATIVE_FITS_PER_START if is_quick else 1),
            most_tasks_per_commit=MOST_TASKS_PER_COMMIT,
        )
        return [stage]

    def summarise(self, connection: Connection, run_id: int) -> pl.DataFrame:
        return connection.sql(sql.step("sed/summary"), params={"run_id": run_id}).pl()

    def advice(self, connection: Connection, run_id: int, summary: pl.DataFrame) -> str | None:
        if not (left_out := connection.execute(sql.step("sed/left_out"), {"run_id": run_id}).fetchall()):
            return None
        low_um, high_um = (each / 1e4 for each in self.settings.rest_range_aa)
        bands = ", ".join(f"{band} ({count:,} source{'s' * (count > 1)})" for band, count in left_out)
        return (
            f"The model spans rest {low_um:g} to {high_um:g} µm, so it left out bands beyond that: {bands}."
        )


def sources_per_task(n_sources: int, settings: Settings) -> int:
    most = min(MOST_BYTES_PER_TASK // settings.stored_bytes_per_source, MOST_SOURCES_PER_TASK)
    return max(min(n_sources // LEAST_TASKS, most), 1)


def _require_sources(connection: Connection, catalog: str, source_ids: Sequence[str] | None) -> None:
    catalogs = [
        name for (name,) in connection.execute("select distinct catalog from bands order by 1").fetchall()
    ]
    if catalog not in catalogs:
        remedy = (
            f"Give one of: {nearest_names(catalog, catalogs)}." if catalogs else "Run 'agndb ingest' first."
        )
        raise AgndbError(f"There is no catalogue {catalog!r} with photometry. {remedy}")
    unknown = connection.execute(
        "select unnest($ids::varchar[]) as source_id "
        "except select source_id from sources where catalog = $catalog order by source_id limit 5",
        {"ids": source_ids, "catalog": catalog},
    ).fetchall()
    if unknown:
        raise AgndbError(f"{catalog} has no source {', '.join(repr(name) for (name,) in unknown)}.")


def _require_xrays(connection: Connection, catalog: str) -> None:
    query = "from sources where catalog = ? and (xray_soft_flux > 0 or xray_hard_flux > 0) limit 1"
    if not connection.execute(query, [catalog]).fetchall():
        raise AgndbError(
            f"No source of {catalog} has an X-ray flux. Ingest it with the columns xray_soft_flux and "
            "xray_hard_flux, or leave out --xrays."
        )


def _read_filters(connection: Connection, catalog: str) -> dict[str, Filter]:
    rows = connection.execute(
        "select band, wavelength_aa, transmission from bands where catalog = ?", [catalog]
    )
    return {band: Filter(band, np.array(at_aa), np.array(curve)) for band, at_aa, curve in rows.fetchall()}


def _find_host_constraints(connection: Connection, catalog: str, *, joint: bool) -> None:
    connection.execute(
        "create temporary table host_constraints "
        "(source_id varchar, host_fit_key ubigint, host_fraction double, host_fraction_err double)"
    )
    if joint:
        connection.execute(sql.step("sed/host_constraints"), {"catalog": catalog})
        if not connection.execute("from host_constraints limit 1").fetchall():
            raise AgndbError(
                f"No source of {catalog} has a host fraction from a spectrum at its redshift. "
                "Run 'agndb ingest spectra' and 'agndb fit spectra', or leave out --joint."
            )


def _spool_inputs(connection: Connection, catalog: str, spool: IO[bytes]) -> int:
    """The inputs wait on disk, so memory stays flat and an ingest meanwhile cannot change them."""
    batches = connection.sql(sql.step("sed/missing"), params={"catalog": catalog}).to_arrow_reader(10_000)
    count = 0
    with pa.ipc.new_stream(spool, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            count += len(batch)
    spool.seek(0)
    return count


def _tasks(spool: IO[bytes], size: int) -> Generator[list[dict[str, Any]], None, None]:
    for batch in pa.ipc.open_stream(spool):
        for start in range(0, len(batch), size):
            yield batch.slice(start, size).to_pylist()
