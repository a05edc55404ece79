"""The table of spectra, with each one's pixels, components and line fits."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.fitting.spectra.quantities.drawings import WindowCurves
from agndb.report.columns import CommentedRows
from agndb.report.listings import ROWS_PER_SCRIPT, Drawing, Listing
from agndb.report.packing import WAVELENGTH_BITS, packed
from agndb.report.reading import read
from agndb.report.wording import flag_meanings
from agndb.results.spectra.components import read_components
from agndb.results.spectra.curves import Fit
from agndb.results.spectra.line_fits import read_line_fits
from agndb.warehouse import Warehouse

KEYS = ["spectrum_id", "method"]
_ERROR_BITS = 5
_ROWS_PER_READ = 5 * ROWS_PER_SCRIPT  # Their pixels and curves take about 0.15 GB.
_SHOWN = "z spectral_class reliable status flags host_fraction log_mass_host log_mass_bh"
_HEADLINE = """
    host_fraction log_mass_bh mass_line log_l_bol log_eddington_ratio log_mass_host host_mass_aperture
    sigma_km_s dn4000 bpt_class
"""
_LINE_COLUMNS = "^(line|status|(log_l|fwhm|shift|equivalent_width)(_err|_limit)?(_km_s|_aa)?|chi2_reduced)$"
_MASS_COLUMNS = "line status log_mass_bh log_mass_bh_err reference"
_WORTH_LISTING = "where status not in ('not_covered', 'not_measured') order by status <> 'ok', line"
_IN_STORED_ORDER = "inner join spectra using (spectrum_id) order by first_pixel_id, method = 'paper'"


def spectrum_listing(warehouse: Warehouse, connection: Connection) -> Listing:
    table = CommentedRows.read(connection, "decompositions", _IN_STORED_ORDER)
    # A method that has never been run would only repeat every spectrum.
    methods = table.rows.drop_nulls("run_id")["method"].unique().to_list() or ["robust"]
    table = table.with_rows(table.rows.filter(pl.col("method").is_in(methods)))
    measured = CommentedRows.read(connection, "spectrum_quantities")
    rows = measured.rows.rename({"status": "measurement_status"}).drop("decomposition_status")
    comment = "ok, or why the lines and the continuum have not been measured"
    table = table.joined(measured.with_rows(rows, measurement_status=comment), KEYS)

    for relation in "host_masses", "narrow_line_ratios":
        table = table.joined(CommentedRows.read(connection, relation), KEYS)

    is_measured = rows.filter(measurement_status="ok")
    related = {}
    for name, relation, columns in [
        ("lines", "emission_lines", [_LINE_COLUMNS]),
        ("masses", "black_hole_masses", _MASS_COLUMNS.split()),
    ]:
        found = CommentedRows.read(connection, relation, _WORTH_LISTING)
        kept = found.rows.select(*KEYS, *columns).join(is_measured, KEYS, "semi", maintain_order="left")
        related[name] = found.with_rows(kept)
    return Listing(
        name="spectra",
        table=table,
        id_column="spectrum_id",
        group_column="method",
        shown=_SHOWN.split(),
        headline=_HEADLINE.split(),
        plotted=("z", "host_fraction"),
        drawer=partial(_drawings, warehouse),
        flags=flag_meanings(connection, "spectrum_flags"),
        related=related,
    )


def _drawings(warehouse: Warehouse, rows: pl.DataFrame) -> list[Drawing]:
    parts = rows.iter_slices(_ROWS_PER_READ)
    return [drawing for part in parts for drawing in read(warehouse, partial(_read_drawings, part))]


def _read_drawings(rows: pl.DataFrame, connection: Connection) -> list[Drawing]:
    fits = rows.with_columns(pl.col("z").fill_null(0)).to_dicts()
    try:
        drawings = list(_with_components(connection, fits))
    except AgndbError as reason:
        bare = _with_components(connection, [fit | {"fit_key": None} for fit in fits])
        drawings = [drawing | {"notDrawn": str(reason)} for drawing in bare]
    windows = read_line_fits(connection, rows["spectrum_id"].unique().to_list())
    return [
        drawing | {"windows": [_window(each) for each in windows.get(key, ())]}
        for key, drawing in zip(rows.select(KEYS).rows(), drawings, strict=True)
    ]


def _window(window: WindowCurves) -> Drawing:
    """Its wavelengths and errors are those of the spectrum's pixels, from `firstAa` on."""
    on_continuum = (window.continuum + part for part in window.parts.values())
    curves = window.flux, np.isfinite(window.error), window.model, window.continuum, *on_continuum
    return {
        "title": window.title,
        "isHostSubtracted": window.is_host_subtracted,
        "firstAa": float(window.rest_aa[0]),
        "labels": list(window.parts),
        "curves": packed(np.concatenate(curves)),
    }


def _with_components(connection: Connection, fits: list[Fit]) -> Iterator[Drawing]:
    previous_id = None
    for fit, pixels in read_components(connection, fits, with_unfitted=True):
        drawing: Drawing = {
            name: packed(pixels[name].to_numpy())
            for name in ("agn", "host")
            if pixels[name].null_count() < len(pixels)
        }
        # The methods of one spectrum are neighbours in one script, so the second can borrow the pixels.
        if fit["spectrum_id"] != previous_id:
            drawing["pixels"] = {
                "wavelength": packed(pixels["wavelength_aa"].to_numpy(), WAVELENGTH_BITS),
                "flux": packed(pixels["flux"].to_numpy()),
                "error": packed(pixels["flux_err"].to_numpy(), _ERROR_BITS),
            }
        previous_id = fit["spectrum_id"]
        yield drawing
