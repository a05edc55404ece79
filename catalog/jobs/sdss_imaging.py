"""`ingest sdss-imaging`: photometry, morphology and plate stars for SDSS spectra."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from agndb import sql
from agndb.errors import AgndbError
from agndb.ingest.archives import skyserver
from agndb.ingest.surveys import sdss_imaging
from agndb.ingest.tables import Table
from agndb.progress import progress_bar
from agndb.warehouse import Warehouse
from agndb.warehouse.runs import finish_run, finishing, start_run

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_COMMAND = "ingest sdss-imaging"


@dataclass(frozen=True)
class ImagingSummary:
    """What the warehouse now holds from the archive."""

    n_spectra: int
    n_stars: int
    n_plates: int

    def __str__(self) -> str:
        return f"Imaging for {self.n_spectra:,} spectra; {self.n_stars:,} stars on {self.n_plates:,} plates"


def ingest_file(warehouse: Warehouse, table: Table) -> ImagingSummary:
    imaging = sdss_imaging.imaging(table)
    with warehouse.writing() as connection:
        run_id = start_run(connection, _COMMAND, {"origin": table.origin})
        _store(connection, run_id, imaging)
        finish_run(connection, run_id)
        return _summary(connection)


def ingest_from_archive(warehouse: Warehouse, *, progress: bool) -> ImagingSummary:
    """For the ingested spectra that have not been asked about. Each few plates are one transaction."""
    with warehouse.reading() as connection:
        if not connection.execute("from spectra where plate is not null limit 1").fetchall():
            raise AgndbError("There is no SDSS spectrum to ask about. Run 'agndb ingest sdss-spectra' first.")
        wanted = connection.execute(
            "select plate, list(spectrum_id) from spectra where plate is not null and spectrum_id not in "
            "(select spectrum_id from spectrum_imaging where origin = 'archive') "
            "group by plate order by plate"
        ).fetchall()
        if not wanted:
            return _summary(connection)
    archive = skyserver.connect(progress=progress)
    with warehouse.writing() as connection:
        run_id = start_run(connection, _COMMAND, {"origin": f"SkyServer DR{skyserver.DATA_RELEASE}"})
    bar = progress_bar("Fetching plates", len(wanted), visible=progress)
    with archive, finishing(warehouse, run_id), bar as advance:
        for start in range(0, len(wanted), sdss_imaging.PLATES_PER_QUERY):
            plates = dict(wanted[start : start + sdss_imaging.PLATES_PER_QUERY])
            table = sdss_imaging.fetch(archive, list(plates))
            imaging = sdss_imaging.imaging(table, [each for ids in plates.values() for each in ids])
            with warehouse.writing() as connection:
                _store(connection, run_id, imaging)
            advance(len(plates))
    with warehouse.reading() as connection:
        return _summary(connection)


def _store(connection: Connection, run_id: int, imaging: sdss_imaging.ImagingRows) -> None:
    connection.register("incoming_targets", imaging.spectrum_imaging.with_columns(run_id=pl.lit(run_id)))
    connection.register("incoming_magnitudes", imaging.imaging_magnitudes)
    connection.register("incoming_stars", imaging.plate_stars.with_columns(run_id=pl.lit(run_id)))
    connection.execute(sql.step("surveys/replace_imaging"))


def _summary(connection: Connection) -> ImagingSummary:
    [counts] = connection.execute(
        "select (select count(distinct spectrum_id) from imaging_magnitudes where origin = 'archive'), "
        "count(distinct (plate, mjd, fiber)), count(distinct (plate, mjd)) from plate_stars"
    ).fetchall()
    return ImagingSummary(*counts)
