"""`compare-lines`: real spectra beside the SED fits of the same objects."""

import dataclasses
from typing import Any

import polars as pl

from agndb import sql
from agndb.fitting.sed.line_strengths import LINE_WINDOWS, compare_line
from agndb.progress import progress_bar
from agndb.results.sed import CURVE_DRAWS, StoredFit, read_fits
from agndb.results.sed_models import run_models
from agndb.results.sed_spectra import SpectrumOverFit, spectra_over_fits
from agndb.warehouse import Warehouse
from agndb.warehouse.runs import finishing, start_run
from agndb.warehouse.writes import append

PAIRS_PER_BATCH = 100


def compare_lines(warehouse: Warehouse, *, progress: bool) -> pl.DataFrame:
    """Measure each pair of a fit and a spectrum that has not been measured, and summarise all by line."""
    with warehouse.writing(create=False) as connection:
        run_id = start_run(connection, "compare-lines", {"windows_aa": LINE_WINDOWS})
        missing, models = connection.sql(sql.step("sed/missing_lines")).pl(), run_models(connection)
    with (
        finishing(warehouse, run_id),
        progress_bar("Measuring lines", len(missing), visible=progress) as advance,
    ):
        for pairs in missing.iter_slices(PAIRS_PER_BATCH):
            with warehouse.reading() as connection:
                fits = read_fits(connection, pairs, models, CURVE_DRAWS)
                spectra = spectra_over_fits(connection, fits, pairs["spectrum_id"].to_list())
                rows = [row for pair in zip(fits, spectra, strict=True) for row in _measure(*pair)]
            with warehouse.writing() as connection:
                append(connection, "sed_job_lines", pl.DataFrame(rows, infer_schema_length=None))
            advance(len(pairs))
    with warehouse.reading() as connection:
        return connection.sql(sql.step("sed/lines_summary")).pl()


def _measure(fit: StoredFit, both: SpectrumOverFit) -> list[dict[str, Any]]:
    keys = {name: fit.row[name] for name in ("job_id", "spectrum_id", "spectrum_hash")}
    strengths = (compare_line(line, both.rest_aa, both.flux, both.error, both.draws) for line in LINE_WINDOWS)
    return [keys | dataclasses.asdict(each) | {"i_band_scale": both.i_band_scale} for each in strengths]
