"""Write the small warehouse that every later release must open whole. Run it once for each new format.

    python tools/make_warehouse_fixture.py

Its data are simulated with the builtin templates, and every table has rows.
"""

import lzma
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import agndb
from agndb import sql
from agndb.demo.simulated.field import Field, simulate_field
from agndb.demo.simulated.spectra import write_spectra
from agndb.fitting.sed.marshall.model import SedModel, locate_templates
from agndb.fitting.spectra.basis import Basis
from agndb.fitting.templates import yip
from agndb.fitting.templates.sets import BUILTIN, locate
from agndb.ingest.bands import PAPER_BANDS
from agndb.warehouse import Warehouse

FIXTURE = Path(__file__).parents[1] / "tests/warehouse/released" / f"format-{sql.format_version()}.duckdb.xz"
THINNING = """
    delete from sed_job_chains where walker > 1 or step > 5;
    delete from population_run_draws where draw >= 20;
    delete from experiment_trials where rowid % 50 != 0;
"""
PLACEHOLDERS = {"VARCHAR": "'simulated'", "BOOLEAN": "true", "BLOB": "'simulated'::blob"}


def fill(db: agndb.Database, folder: Path) -> None:
    rng, model = np.random.default_rng(0), SedModel.load(locate_templates(BUILTIN))
    field = simulate_field(model, rng, 10)
    numbered = field.sources.with_row_index()
    rows = [*numbered.filter(fate="min_z")["index"][:1], *numbered.filter(fate="kept")["index"][:6]]
    sources, objects = field.sources[rows], field.objects[rows]
    basis = Basis(*yip.read_set(locate(BUILTIN, yip.FILES)), n_host=3, n_agn=3)
    spectra = write_spectra(Field(sources[:2], objects[:2]), model, basis, folder / "spectra", rng)

    bands = objects.select(*(pl.col(f"{band}_seen").alias(band) for band in PAPER_BANDS), "^.*_err$")
    table = sources.select("id", "ra", "dec", "z", "fate", hardness_ratio=-0.5, xray_hard_flux=1e-14).hstack(
        bands
    )
    db.ingest_table(table, "simulated")
    db.ingest_table(table.select("id", "ra", "dec"), "deep")
    db.match("simulated", "deep", 1.0)
    db.counterparts("simulated", "deep", 2.0, errors_arcsec={"simulated": 0.5, "deep": 0.1}, area_deg2=1.0)
    db.sample(parent="simulated", neighbours="deep")
    db.ingest_spectra(folder / "spectra", redshifts=spectra[:1].select("spectrum_id", mw_ebv=0.03))
    options = {"model": "marshall", "templates": BUILTIN, "draws": 20}
    db.fit_sed(sources=sources["id"][1], engine="emcee", emcee_steps=50, **options)
    db.fit_sed(**options)
    db.fit_sed(name="panchromatic", xrays=True, draws=20)
    db.fit_spectra(templates=BUILTIN)
    db.measure()
    db.compare_lines()
    db.fit_population()
    db.run_experiments(realisations=2, templates=BUILTIN)
    db.sql(THINNING)


def copy_without_paths(original: Path, copy: Path) -> None:
    """Into a new file, whose free blocks hold nothing. A table that only archives fill gets a dummy row."""
    with Warehouse(copy).writing() as connection:
        connection.execute(f"attach '{original}' as original (read_only)")
        tables = connection.execute(
            "select schema_name || '.' || table_name, list(column_name order by column_index), "
            "list(data_type order by column_index) from duckdb_columns() "
            "semi join duckdb_tables() using (database_name, table_oid) "
            "where database_name = 'original' and table_name != 'warehouse_format' group by all"
        ).fetchall()
        for table, names, kinds in tables:
            cleaned = [
                f"replace(\"{name}\"::varchar, '{original.parent}/', '')"
                if kind in ("VARCHAR", "JSON")
                else f'"{name}"'
                for name, kind in zip(names, kinds, strict=True)
            ]
            connection.execute(f"create table if not exists {table} as from original.{table} limit 0")
            [(count,)] = connection.execute(
                f"insert into {table} select {', '.join(cleaned)} from original.{table}"
            ).fetchall()
            if not count:
                print(f"{table} gets a dummy row.")
                values = [
                    PLACEHOLDERS.get(kind, "[" * kind.count("[") + "1" + "]" * kind.count("["))
                    for kind in kinds
                ]
                connection.execute(f"insert into {table} values ({', '.join(values)})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        fill(db := agndb.open(folder / "original.duckdb", progress=False), folder)
        copy_without_paths(db.path, folder / "fixture.duckdb")
        contents = (folder / "fixture.duckdb").read_bytes()
        with FIXTURE.open("xb") as file:
            file.write(lzma.compress(contents, preset=9))
