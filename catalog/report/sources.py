"""The table of fitted sources, with each one's bands and model."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb import sql
from agndb.errors import AgndbError
from agndb.figures.palette import component_style
from agndb.fitting.constants import AA_PER_UM
from agndb.fitting.sed.config import MARSHALL
from agndb.report.columns import CommentedRows
from agndb.report.listings import Drawing, Listing
from agndb.report.packing import WAVELENGTH_BITS, packed
from agndb.report.reading import read
from agndb.report.wording import flag_meanings
from agndb.results.sed import StoredFit, read_fits
from agndb.results.sed_models import RunModel, run_models
from agndb.warehouse import Warehouse

KEYS = ["source_id", "catalog"]
CURVE_DRAWS = 50
_SHOWN = "z reliable status flags agn_probability log_mass_p50 log_sfr_p50 log_l_bol_p50 p_value"
_SHOWN_FOR_MARSHALL = "family chi2_reduced worst_band"
_HEADLINE = """
    agn_probability log_mass_p50 log_sfr_p50 log_l_bol_p50 log_l6um_p50 log_l3000_p50 log_l_dust_p50 ebv_p50
    log_l_x
"""
_FAMILY_COLUMNS = "family status chi2 chi2_reduced aic log_evidence log_evidence_err ess"
_ADDED_COMMENTS = {
    "wavelength_um": "The band's effective wavelength, as observed [µm]",
    "worst_band": "The band that the model misses by the most standard deviations",
    "worst_residual": "That band's flux less the model's, in standard deviations",
    **{
        f"{name}_p95": f"95th percentile of {name}, where the paper's model does not bound it from below"
        for name in ("log_mass", "log_mass_formed", "log_l3000", "log_l_bol", "log_l_dust")
    },
}


def source_listing(warehouse: Warehouse, connection: Connection) -> Listing:
    table = CommentedRows.read(connection, "sed_results", "order by job_id, catalog, source_id")
    connection.register("listed", table.rows)
    table = table.joined(CommentedRows.read(connection, "sed_xrays"), KEYS)
    bands = _bands(connection)
    worst = (
        bands.rows.drop_nulls("residual")
        .sort(pl.col("residual").abs())
        .unique(KEYS, keep="last")
        .select(*KEYS, worst_band="band", worst_residual="residual")
    )
    for added in worst, connection.sql(sql.step("report/ceilings")).pl():
        table = table.joined(CommentedRows(added, _ADDED_COMMENTS), KEYS)
    families = CommentedRows.read(connection, "sed_fits", "where aic is not null order by aic")
    connection.unregister("listed")
    return Listing(
        name="sources",
        table=table,
        id_column="source_id",
        group_column="catalog",
        shown=_SHOWN.split() + _SHOWN_FOR_MARSHALL.split() * table.rows["model"].eq(MARSHALL).any(),
        headline=_HEADLINE.split(),
        plotted=("log_l_bol_p50", "log_mass_p50"),
        drawer=partial(_drawings, warehouse, run_models(connection)),
        flags=flag_meanings(connection, "sed_flags"),
        harmless_flags=connection.sql("select flag from sed_flags where not spoils_fit")
        .pl()["flag"]
        .to_list(),
        related={
            "bands": bands,
            "families": families.with_rows(families.rows.select(*KEYS, *_FAMILY_COLUMNS.split())),
        },
    )


def _bands(connection: Connection) -> CommentedRows:
    """Those of each source's fit or, if it has none, its photometry as it was ingested."""
    fitted = CommentedRows.read(
        connection, "sed_fluxes", "semi join listed using (catalog, source_id, family)"
    )
    unfitted = connection.sql(sql.step("report/unfitted_bands")).pl()
    is_exceeded_limit = pl.col("usage").eq("upper_limit") & (pl.col("model_ujy") > pl.col("flux_ujy"))
    is_judged = pl.col("usage").is_in(["flux", "magnitude"]) | is_exceeded_limit
    rows = pl.concat([fitted.rows, unfitted], how="diagonal_relaxed").sort("wavelength_aa", "band")
    rows = rows.select(
        *KEYS,
        "band",
        (pl.col("wavelength_aa") / AA_PER_UM).alias("wavelength_um"),
        *("usage", "flux_ujy", "sigma_ujy", "model_ujy", "model_err_ujy"),
        residual=pl.when(is_judged).then("residual"),
    )
    return fitted.with_rows(rows, **_ADDED_COMMENTS)


def _drawings(warehouse: Warehouse, models: dict[int, RunModel], rows: pl.DataFrame) -> Iterator[Drawing]:
    fitted = rows.drop_nulls("family")
    fits = iter(read(warehouse, lambda connection: read_fits(connection, fitted, models, CURVE_DRAWS)))
    for family in rows["family"]:
        try:
            yield _drawing(next(fits)) if family else {}
        except AgndbError as reason:
            yield {"notDrawn": str(reason)}


def _drawing(fit: StoredFit) -> Drawing:
    curves = fit.curves()
    return {
        "wavelength": packed(curves.observed_aa / AA_PER_UM, WAVELENGTH_BITS),
        "parts": [
            {"label": component_style(name)[0], "colour": component_style(name)[1], "flux": packed(flux)}
            for name, flux in curves.components_ujy.items()
            if flux.any()
        ],
        "interval": [packed(edge) for edge in curves.interval_ujy],
    }
