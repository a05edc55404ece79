"""`fit spectra`, as a job for the runner."""

import functools
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import polars as pl
from duckdb import DuckDBPyConnection as Connection
from threadpoolctl import threadpool_limits

from agndb import sql
from agndb.fitting.cosmology import DEFAULT_COSMOLOGY, Cosmology
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import locate
from agndb.jobs.runner import Job, JobRequest, Stage, hash_of
from agndb.jobs.spectra.fit_work import DecompositionWork, KeyedSpectra
from agndb.jobs.spectra.methods import chosen_methods, load_methods
from agndb.results.spectra.names import is_every_spectrum, require_spectra
from agndb.results.spectra.pixels import read_batches
from agndb.warehouse import Warehouse
from agndb.warehouse.results import DECOMPOSITIONS
from agndb.warehouse.runs import start_run
from agndb.workers import flow

_LAYOUT = "select count(*), max(first_pixel_id) from spectra"
SPECTRA_PER_THREAD = 200


@dataclass
class DecompositionJob(Job):
    """Decompose every spectrum, or the given ones, and count the results by method and status."""

    method: str
    spectrum_ids: Sequence[str] | None
    template_set: str
    cosmology: Cosmology = DEFAULT_COSMOLOGY

    tables = DECOMPOSITIONS

    @property
    def objects(self) -> str:
        return "decompositions"

    def prepare(self, warehouse: Warehouse) -> None:
        names = chosen_methods(self.method)
        self._templates = locate(self.template_set, yip.FILES)
        with threadpool_limits(1):  # On matrices this small, BLAS's threads only wait for each other.
            self._methods = load_methods(self._templates, names, self.cosmology)

    def request(self, connection: Connection) -> JobRequest:
        require_spectra(connection, self.spectrum_ids)
        settings = {name: method.settings for name, method in self._methods.items()}
        checksums = self._templates.checksums
        run_id = start_run(
            connection,
            DECOMPOSITIONS.command,
            {"spectra": self.spectrum_ids, "methods": settings},
            template_set=self._templates.set_name,
            template_checksums=checksums,
        )
        for name, used in settings.items():
            key = {"run_id": run_id, "method": name, "settings_hash": hash_of(name, used, checksums)[:16]}
            connection.execute(sql.step("spectra/request"), key | {"spectrum_ids": self.spectrum_ids})
        return JobRequest(
            run_id,
            dict(connection.execute(sql.step("spectra/settings_hashes"), {"run_id": run_id}).fetchall()),
            f"select fit_key from decomposition_requests where run_id = {run_id}",
            is_every_spectrum(connection, self.spectrum_ids),
        )

    def plan(self, connection: Connection, run_id: int, cleanup: ExitStack) -> list[Stage]:
        counts = dict(connection.execute(sql.step("spectra/count_missing"), {"run_id": run_id}).fetchall())
        # The kernels free the GIL, so threads are quicker than sending the pixels to a process.
        return [
            Stage(
                DecompositionWork(run_id, method),
                counts.get(name, 0),
                functools.partial(_rounds, run_id, name),
                threads=counts.get(name, 0) // SPECTRA_PER_THREAD + 1,
                rounds_hold_file=True,
            )
            for name, method in self._methods.items()
        ]

    def summarise(self, connection: Connection, run_id: int) -> pl.DataFrame:
        return connection.sql(sql.step("spectra/summary"), params={"run_id": run_id}).pl()


def _rounds(run_id: int, method: str, warehouse: Warehouse) -> Iterator[Generator[KeyedSpectra, None, None]]:
    backlog = _Backlog(warehouse, run_id, method)
    while not backlog.is_empty:
        yield backlog.next_round()


class _Backlog:
    """The spectra that one method has yet to fit. They are read in rounds, between which the file is free."""

    def __init__(self, warehouse: Warehouse, run_id: int, method: str) -> None:
        self._warehouse, self._key = warehouse, {"run_id": run_id, "method": method}
        self._layout: object = None
        self._spectra = pl.DataFrame()
        self.is_empty = False

    def next_round(self) -> Generator[KeyedSpectra, None, None]:
        with self._warehouse.reading() as connection:
            if (layout := connection.execute(_LAYOUT).fetchall()) != self._layout:  # An ingest moves pixels.
                self._layout = layout
                self._spectra = connection.sql(sql.step("spectra/missing"), params=self._key).pl()
            spectra, deadline = self._spectra, time.monotonic() + flow.COMMIT_INTERVAL_SECONDS
            keys, is_calibrated = spectra["fit_key"].to_numpy(), spectra["is_calibrated"].to_numpy()
            with closing(read_batches(connection, spectra)) as batches:
                for rows, batch in batches if len(spectra) else ():
                    self._spectra = spectra[rows.stop :]
                    yield KeyedSpectra(keys[rows], is_calibrated[rows], batch)
                    if time.monotonic() > deadline:
                        break
        self.is_empty = self._spectra.is_empty()
